//! A version, the content that it holds, and the versions of one subject.

use std::sync::{Arc, OnceLock};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use imbl::OrdMap;
use schemawire_registry_core::model::{
    Guid, Metadata, QualifiedSubject, Reference, RuleSet, SchemaId, SchemaType, Version, VersionRef,
};

use super::texts;
use crate::record::VersionKey;

/// What a GUID covers besides the text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Extras {
    pub references: Vec<Reference>,
    pub metadata: Option<Metadata>,
    pub rule_set: Option<RuleSet>,
    /// The GUID in base64, where Confluent encrypted properties that went into it.
    pub md5: Option<String>,
}

static NO_EXTRAS: Extras = Extras { references: Vec::new(), metadata: None, rule_set: None, md5: None };

impl Extras {
    pub fn property(&self, name: &str) -> Option<&str> {
        self.metadata.as_ref()?.properties.get(name).map(String::as_str)
    }

    fn recorded_guid(&self) -> Option<Guid> {
        Some(Guid::from_bytes(BASE64_STANDARD.decode(self.md5.as_ref()?).ok()?.try_into().ok()?))
    }
}

/// What an id stands for.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Content {
    pub guid: Guid,
    pub schema_type: SchemaType,
    pub text: Arc<str>,
    pub(super) text_hash: u64,
    /// Boxed and optional because most schemas have none.
    extras: Option<Box<Extras>>,
}

impl Content {
    pub(super) fn new(schema_type: SchemaType, text: Arc<str>, extras: Extras) -> Self {
        let computed = || Guid::of(&text, &extras.references, extras.metadata.as_ref(), extras.rule_set.as_ref());
        let guid = extras.recorded_guid().unwrap_or_else(computed);
        Self {
            guid,
            schema_type,
            text_hash: texts::hash(&text),
            text,
            extras: (extras != NO_EXTRAS).then(|| Box::new(extras)),
        }
    }

    pub fn extras(&self) -> &Extras {
        self.extras.as_deref().unwrap_or(&NO_EXTRAS)
    }

    /// Whether all that the GUID covers is equal. Equal GUIDs alone prove nothing, since MD5 collisions can be made.
    pub fn has_identity_of(&self, other: &Self) -> bool {
        self.guid == other.guid && self.text == other.text && self.extras == other.extras
    }
}

/// Whether a version is soft-deleted, and by which record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Live,
    Deleted,
    /// Its own record still says that it is live; a later `DELETE_SUBJECT` says otherwise.
    DeletedWithSubject,
}

/// One version of one subject.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub key: VersionKey,
    pub id: SchemaId,
    pub content: Arc<Content>,
    pub status: Status,
    /// The timestamp of its latest record.
    pub written_at: i64,
    pub registered_at: i64,
    /// A hash that equivalent schemas share, kept from the first look-up that had to parse this one.
    pub likeness: OnceLock<Option<u32>>,
}

impl Entry {
    pub fn is_live(&self) -> bool {
        self.status == Status::Live
    }

    /// The versions that it references directly.
    pub fn targets(&self) -> impl Iterator<Item = VersionKey> {
        self.content.extras().references.iter().filter_map(|reference| {
            let VersionRef::Number(version) = reference.version else { return None };
            let subject = QualifiedSubject::parse_in(self.key.context(), &reference.subject).to_text().into();
            Some(VersionKey { subject, version })
        })
    }
}

/// The versions of one subject. It has at least one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Subject {
    pub live: OrdMap<Version, Arc<Entry>>,
    pub deleted: OrdMap<Version, Arc<Entry>>,
}

impl Subject {
    pub fn get(&self, version: Version) -> Option<&Arc<Entry>> {
        self.live.get(&version).or_else(|| self.deleted.get(&version))
    }

    /// The highest live version.
    pub fn latest(&self) -> Option<&Arc<Entry>> {
        self.live.get_max().map(|(_, entry)| entry)
    }

    /// The highest version, live or not.
    pub fn highest(&self) -> Option<&Arc<Entry>> {
        let tops = [self.live.get_max(), self.deleted.get_max()];
        tops.into_iter().flatten().max_by_key(|(version, _)| *version).map(|(_, entry)| entry)
    }

    pub fn find(&self, version: VersionRef) -> Option<&Arc<Entry>> {
        match version {
            VersionRef::Latest => self.latest(),
            VersionRef::Number(version) => self.get(version),
        }
    }

    /// The versions in ascending order.
    pub fn versions(&self, with_deleted: bool) -> Vec<&Arc<Entry>> {
        let mut versions: Vec<_> = self.live.values().collect();
        if with_deleted && !self.deleted.is_empty() {
            versions.extend(self.deleted.values());
            versions.sort_by_key(|entry| entry.key.version);
        }
        versions
    }

    pub fn len(&self) -> usize {
        self.live.len() + self.deleted.len()
    }
}
