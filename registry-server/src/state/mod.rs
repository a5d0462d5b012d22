//! A registry's state: a pure function of its log.
//!
//! Every map is persistent, so a clone is a snapshot that costs a few reference counts.

mod apply;
mod batch;
mod context;
mod decoded;
mod entry;
mod replay;
mod scopes;
mod texts;

use std::ops::Bound;
use std::sync::Arc;

pub(crate) use apply::Unreadable;
pub(crate) use batch::Batch;
use bytes::Bytes;
pub(crate) use context::Context;
use decoded::Decoded;
pub(crate) use entry::{Content, Entry, Extras, Status, Subject};
use imbl::{OrdMap, OrdSet};
pub(crate) use replay::Replay;
use schemawire_registry_core::model::{Config, DEFAULT_CONTEXT, Mode, SchemaType, Usage, Version};
pub(crate) use scopes::{Defaults, GLOBAL_CONTEXT, GLOBAL_SCOPE, REGISTRY_SCOPE};

use crate::record::{Key, Name, VersionKey};

#[derive(Clone, Default)]
pub(crate) struct State {
    subjects: OrdMap<Name, Arc<Subject>>,
    contexts: OrdMap<Name, Context>,
    configs: OrdMap<Name, Arc<Config>>,
    modes: OrdMap<Name, Mode>,
    /// Pairs of a target and a version, live or not, that references it.
    references: OrdSet<(VersionKey, VersionKey)>,
    texts: texts::Texts,
    live: u64,
    soft_deleted: u64,
    leader: Option<Name>,
    /// The version in each subject's latest `DELETE_SUBJECT` record.
    subject_deletions: OrdMap<Name, Version>,
    /// For a key that the log also holds in other bytes than we write, every spelling that has a value.
    spellings: OrdMap<Key, Vec<Bytes>>,
    /// Keys that would replay differently once the log is compacted. A leader writes them afresh.
    unsettled: OrdSet<Key>,
}

impl State {
    pub fn subject(&self, name: &str) -> Option<&Arc<Subject>> {
        self.subjects.get(name)
    }

    /// The subjects whose qualified names start with `prefix`, by name.
    pub fn subjects<'a>(&'a self, prefix: &str) -> impl Iterator<Item = (&'a Name, &'a Arc<Subject>)> + use<'a> {
        starting_with(&self.subjects, prefix)
    }

    pub fn entry(&self, key: &VersionKey) -> Option<&Arc<Entry>> {
        self.subject(&key.subject)?.get(key.version)
    }

    pub fn context(&self, name: &str) -> Option<&Context> {
        self.contexts.get(name)
    }

    /// Every context that the log mentions, the default one first.
    pub fn contexts(&self) -> impl Iterator<Item = (&Name, &Context)> {
        self.contexts.iter()
    }

    /// The named contexts that lists and searches cover.
    pub fn named_contexts(&self) -> impl Iterator<Item = (&Name, &Context)> {
        self.contexts().filter(|(name, context)| context.announced && ***name != *DEFAULT_CONTEXT)
    }

    /// The versions, live or not, that reference `target` directly.
    pub fn referrers<'a>(&'a self, target: &'a VersionKey) -> impl Iterator<Item = &'a Arc<Entry>> {
        let following = self.references.range((target.clone(), VersionKey::lowest())..);
        following.take_while(move |(key, _)| key == target).filter_map(|(_, referrer)| self.entry(referrer))
    }

    /// Builds a content, sharing what it can with those already held.
    pub fn content(&self, schema_type: SchemaType, text: &str, extras: Extras) -> Arc<Content> {
        self.texts.content(schema_type, text, extras)
    }

    /// Like [`Self::content`], but only for a text that some version holds, so that a miss costs no digest.
    pub fn content_of_held_text(&self, schema_type: SchemaType, text: &str, extras: &Extras) -> Option<Arc<Content>> {
        Some(texts::variant(self.texts.find(text)?, schema_type, extras.clone()))
    }

    /// The address that the latest leader announced.
    pub fn leader(&self) -> Option<&str> {
        self.leader.as_deref()
    }

    pub fn usage(&self, quota: Option<u64>) -> Usage {
        let used = self.live + self.soft_deleted;
        let available = quota.map(|quota| quota.saturating_sub(used));
        Usage { live: self.live, soft_deleted: self.soft_deleted, used, available }
    }
}

fn starting_with<'a, V>(
    map: &'a OrdMap<Name, V>,
    prefix: &str,
) -> impl Iterator<Item = (&'a Name, &'a V)> + use<'a, V> {
    let following = map.range::<_, str>((Bound::Included(prefix), Bound::Unbounded));
    let prefix = prefix.to_owned();
    following.take_while(move |(name, _)| name.starts_with(&prefix))
}
