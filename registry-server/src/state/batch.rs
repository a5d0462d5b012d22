//! Turns changes into records that mean the same however much of the log is later compacted.

use std::collections::HashSet;

use bytes::Bytes;
use schemawire_registry_core::model::{Config, DEFAULT_CONTEXT, Mode, SchemaId, Version};
use serde::Serialize;

use super::{Content, Entry, State};
use crate::log::Record;
use crate::record::{
    self, ConfigValue, ContextValue, DeleteSubjectValue, HighestIdValue, Key, LeaderValue, ModeValue, Name,
    SchemaValue, VersionKey,
};

/// The records of one operation, which the log appends atomically.
pub(crate) struct Batch<'a> {
    state: &'a State,
    timestamp: i64,
    records: Vec<Record>,
    /// The contexts whose highest id is among the records.
    protected: HashSet<String>,
}

impl<'a> Batch<'a> {
    pub fn new(state: &'a State) -> Self {
        Self { state, timestamp: record::now(), records: Vec::new(), protected: HashSet::new() }
    }

    pub fn into_records(self) -> Vec<Record> {
        self.records
    }

    /// Adds a live version, registered now unless another time is given.
    pub fn register(&mut self, key: &VersionKey, id: SchemaId, content: &Content, registered_at: Option<i64>) {
        let context = Key::Context(key.context().into());
        if key.context() != DEFAULT_CONTEXT && !self.state.has_value(&context) {
            self.put(&context, &ContextValue { tenant: "default", context: key.context() });
        }
        self.put_version(key, id, content, false, registered_at);
    }

    pub fn soft_delete(&mut self, entry: &Entry) {
        self.put_version(&entry.key, entry.id, &entry.content, true, Some(entry.registered_at));
    }

    pub fn soft_delete_subject(&mut self, subject: &Name, latest: Version) {
        // This record replaces the subject's earlier one, so it must cover what that one deleted.
        let highest = self.state.subject(subject).and_then(|subject| subject.highest()).map(|entry| entry.key.version);
        let earlier = self.state.subject_deletions.get(subject).copied().min(highest);
        let version = earlier.map_or(latest, |earlier| earlier.max(latest));
        self.put(&Key::DeleteSubject(subject.clone()), &DeleteSubjectValue { subject, version });
    }

    pub fn hard_delete(&mut self, key: &VersionKey) {
        self.protect_highest_id(key.context());
        self.erase(&Key::Schema(key.clone()));
    }

    pub fn set_config(&mut self, scope: &str, config: &Config) {
        self.put(&Key::Config(scope.into()), &ConfigValue { subject: scope, config });
    }

    pub fn set_mode(&mut self, scope: &str, mode: Mode) {
        self.put(&Key::Mode(scope.into()), &ModeValue { subject: scope, mode });
    }

    pub fn set_highest_id(&mut self, context: &str, id: SchemaId) {
        self.put(&Key::HighestId(context.into()), &HighestIdValue { id });
    }

    /// Deletes the key's value, if it has one.
    pub fn unset(&mut self, key: &Key) {
        if self.state.has_value(key) {
            self.erase(key);
        }
    }

    fn protect_highest_id(&mut self, name: &str) {
        let exposed = self.state.context(name).filter(|context| context.highest_id > context.recorded_id);
        if let Some(context) = exposed
            && self.protected.insert(name.to_owned())
        {
            self.set_highest_id(name, context.highest_id());
        }
    }

    /// Makes the key's latest record say what the state holds, and leaves no other spelling with a value.
    fn restate(&mut self, key: &Key) {
        let state = self.state;
        self.erase(key);
        match key {
            Key::Schema(key) => {
                if let Some(entry) = state.entry(key) {
                    self.put_version(key, entry.id, &entry.content, !entry.is_live(), Some(entry.registered_at));
                }
            }
            Key::Config(scope) => state.own_config(scope).into_iter().for_each(|config| self.set_config(scope, config)),
            Key::Mode(scope) => state.own_mode(scope).into_iter().for_each(|mode| self.set_mode(scope, mode)),
            // Repeating it would also delete the versions registered since.
            Key::DeleteSubject(subject) => {
                let deleted = state.subject(subject).into_iter().flat_map(|subject| subject.deleted.values());
                deleted.for_each(|entry| self.soft_delete(entry));
            }
            _ => {}
        }
    }

    fn put_version(&mut self, key: &VersionKey, id: SchemaId, content: &Content, deleted: bool, at: Option<i64>) {
        let extras = content.extras().clone();
        let value = SchemaValue {
            subject: &key.subject,
            version: key.version.0,
            id,
            md5: extras.md5,
            schema_type: Some(content.schema_type),
            references: Some(extras.references).filter(|references| !references.is_empty()),
            metadata: extras.metadata,
            rule_set: extras.rule_set,
            schema: content.text.clone(),
            deleted: Some(deleted),
            registered_at: at,
        };
        self.put(&Key::Schema(key.clone()), &value);
    }

    fn put(&mut self, key: &Key, value: &impl Serialize) {
        let value = serde_json::to_vec(value).expect("log values have only strings as keys");
        self.records.push(Record { key: key.encode().into(), value: Some(value.into()), timestamp: self.timestamp });
    }

    /// A tombstone removes only the records whose keys have its very bytes, so each spelling gets one.
    fn erase(&mut self, key: &Key) {
        let usual = Bytes::from(key.encode());
        let others = self.state.spellings.get(key).into_iter().flatten().filter(|spelling| **spelling != usual);
        let keys = others.chain([&usual]).cloned();
        self.records.extend(keys.map(|key| Record { key, value: None, timestamp: self.timestamp }));
    }
}

impl State {
    /// What a node writes before anything else when it starts to lead: each context's highest id, repairs of
    /// whatever compaction would change in a log that others wrote, and its own address if it has one.
    pub fn leadership_records(&self, address: Option<&str>) -> Vec<Record> {
        let mut batch = Batch::new(self);
        self.contexts.keys().for_each(|context| batch.protect_highest_id(context));
        self.unsettled.iter().for_each(|key| batch.restate(key));
        if let Some(address) = address {
            batch.put(&Key::Leader, &LeaderValue { address: address.to_owned() });
        }
        batch.into_records()
    }
}
