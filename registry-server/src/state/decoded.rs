//! The part of applying a record that needs no state. It is most of the work, and any thread can do it.

use std::sync::Arc;

use schemawire_registry_core::model::{Config, Mode, SchemaId, Version};
use serde::Deserialize;

use super::{Content, Extras, Status};
use crate::log::Record;
use crate::record::{
    DeleteSubjectValue, HighestIdValue, Key, LeaderValue, MAX_NUMBER, ModeValue, Name, SchemaValue, VersionKey,
};

/// A record, and what it says. No schema is parsed for this.
pub(super) struct Decoded {
    pub record: Record,
    /// The error says why the key is unreadable.
    pub meaning: Result<Meaning, String>,
}

pub(super) struct Meaning {
    pub key: Key,
    /// Whether the key's bytes are those that we would write.
    pub is_spelt_as_usual: bool,
    /// The error says why the value is unreadable.
    pub change: Result<Change, String>,
}

pub(super) enum Change {
    Nothing,
    Delete,
    Version(VersionKey, NewVersion),
    Config(Name, Arc<Config>),
    Mode(Name, Mode),
    DeleteSubject(Name, Version),
    ClearSubject(Name),
    Context(Name),
    HighestId(Name, SchemaId),
    Leader(Name),
}

pub(super) struct NewVersion {
    pub id: SchemaId,
    pub content: Arc<Content>,
    pub status: Status,
    pub registered_at: Option<i64>,
}

impl Decoded {
    pub fn new(record: Record) -> Self {
        let meaning = Key::decode(&record.key).map(|key| Meaning {
            is_spelt_as_usual: record.key == key.encode(),
            change: Change::decode(&key, record.value.as_deref().unwrap_or_default()),
            key,
        });
        Self { record, meaning }
    }
}

impl Change {
    fn decode(key: &Key, value: &[u8]) -> Result<Self, String> {
        Ok(match key.clone() {
            Key::Noop | Key::Association => Self::Nothing,
            // Karapace deletes with an empty value, and all others with a null one.
            _ if value.is_empty() => Self::Delete,
            Key::Schema(key) => Self::Version(key, NewVersion::decode(value)?),
            Key::Config(scope) => Self::Config(scope, decode(value)?),
            Key::Mode(scope) => Self::Mode(scope, decode::<ModeValue>(value)?.mode),
            Key::DeleteSubject(subject) => Self::DeleteSubject(subject, decode::<DeleteSubjectValue>(value)?.version),
            Key::ClearSubject(scope) => Self::ClearSubject(scope),
            Key::Context(name) => Self::Context(name),
            Key::HighestId(context) => Self::HighestId(context, valid_id(decode::<HighestIdValue>(value)?.id)?),
            Key::Leader => Self::Leader(decode::<LeaderValue>(value)?.address.into()),
        })
    }
}

impl NewVersion {
    fn decode(value: &[u8]) -> Result<Self, String> {
        let value: SchemaValue = decode(value)?;
        let references = value.references.unwrap_or_default();
        let extras = Extras { references, metadata: value.metadata, rule_set: value.rule_set, md5: value.md5 };
        Ok(Self {
            id: valid_id(value.id)?,
            content: Arc::new(Content::new(value.schema_type.unwrap_or_default(), value.schema, extras)),
            status: if value.deleted == Some(true) { Status::Deleted } else { Status::Live },
            registered_at: value.registered_at,
        })
    }
}

fn decode<'a, T: Deserialize<'a>>(value: &'a [u8]) -> Result<T, String> {
    serde_json::from_slice(value).map_err(|cause| format!("its value is malformed: {cause}"))
}

fn valid_id(id: SchemaId) -> Result<SchemaId, String> {
    if id.0 > MAX_NUMBER { Err(format!("its id {id} is above {MAX_NUMBER}")) } else { Ok(id) }
}
