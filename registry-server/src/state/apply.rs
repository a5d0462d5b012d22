//! How each record changes the state, in replay and in live traffic alike.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use schemawire_registry_core::model::{QualifiedSubject, Version};

use super::decoded::{Change, Decoded, Meaning, NewVersion};
use super::{Context, Entry, GLOBAL_SCOPE, REGISTRY_SCOPE, State, Status};
use crate::log::Record;
use crate::record::{Key, MAX_NUMBER, Name, Salvage, VersionKey};

/// Why a record was left out of the state.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Unreadable(String);

impl State {
    /// Applies the next record of the log. No schema is parsed.
    ///
    /// # Errors
    /// The record is unreadable, or gives a used id to another text. It is left out, but its id is never issued.
    pub fn apply(&mut self, record: &Record) -> Result<(), Unreadable> {
        self.apply_decoded(Decoded::new(record.clone()))
    }

    pub(super) fn apply_decoded(&mut self, Decoded { record, meaning }: Decoded) -> Result<(), Unreadable> {
        meaning.and_then(|meaning| self.apply_readable(&record, meaning)).map_err(|cause| {
            if let Some(Salvage { context, id }) = Salvage::from(&record) {
                let highest = &mut self.context_mut(&context).highest_id;
                // A record whose id is lost most likely took the next one.
                *highest = id.map_or(*highest + 1, |id| id.0).clamp(*highest, MAX_NUMBER);
            }
            Unreadable(cause)
        })
    }

    fn apply_readable(&mut self, record: &Record, meaning: Meaning) -> Result<(), String> {
        let Meaning { key, is_spelt_as_usual, change } = meaning;
        if matches!(change, Ok(Change::Nothing)) {
            return Ok(());
        }
        self.note_spelling(&key, record, is_spelt_as_usual);
        // A refused claim to an id stays a danger until a sound record replaces it under each spelling of its key.
        if change.is_ok() && !self.spellings.contains_key(&key) {
            self.unsettled.remove(&key);
        }
        change.and_then(|change| self.change(&key, change, record.timestamp)).inspect_err(|_| {
            // Compaction would keep this record and drop the good one before it.
            if self.has_value(&key) {
                self.unsettled.insert(key);
            }
        })
    }

    fn note_spelling(&mut self, key: &Key, record: &Record, is_spelt_as_usual: bool) {
        let is_empty = record.value.as_ref().is_some_and(Bytes::is_empty);
        let known = self.spellings.remove(key);
        if known.is_none() && is_spelt_as_usual && !is_empty {
            return;
        }
        let usual = key.encode();
        let mut spellings =
            known.unwrap_or_else(|| Vec::from_iter(self.has_value(key).then(|| Bytes::copy_from_slice(&usual))));
        spellings.retain(|spelling| *spelling != record.key);
        if record.value.is_some() {
            spellings.push(Bytes::copy_from_slice(&record.key));
        }
        let is_ordinary = !is_empty && is_spelt_as_usual && spellings.iter().all(|spelling| *spelling == usual);
        if !is_ordinary && !spellings.is_empty() {
            spellings.shrink_to_fit();
            self.spellings.insert(key.clone(), spellings);
        }
    }

    pub(super) fn has_value(&self, key: &Key) -> bool {
        match key {
            Key::Schema(version) => self.entry(version).is_some(),
            Key::Config(scope) => self.configs.contains_key(scope),
            Key::Mode(scope) => self.modes.contains_key(scope),
            Key::DeleteSubject(subject) => self.subject_deletions.contains_key(subject),
            Key::Context(name) => self.context(name).is_some_and(|context| context.announced),
            _ => false,
        }
    }

    fn change(&mut self, key: &Key, change: Change, timestamp: i64) -> Result<(), String> {
        match change {
            Change::Nothing => {}
            Change::Delete => {
                self.delete(key);
                if self.spellings.contains_key(key) {
                    self.unsettled.insert(key.clone());
                }
            }
            Change::Version(key, version) => self.put_version(key, version, timestamp)?,
            Change::Config(scope, config) => drop(self.configs.insert(scope, config)),
            Change::Mode(scope, mode) => drop(self.modes.insert(scope, mode)),
            Change::DeleteSubject(subject, up_to) => self.delete_subject(&subject, up_to),
            Change::ClearSubject(scope) => self.forget_deleted(&scope),
            Change::Context(name) => self.context_mut(&name).announced = true,
            Change::HighestId(name, id) => {
                let context = self.context_mut(&name);
                context.recorded_id = id.0;
                context.highest_id = context.highest_id.max(id.0);
            }
            Change::Leader(address) => self.leader = Some(address),
        }
        Ok(())
    }

    fn delete(&mut self, key: &Key) {
        match key {
            Key::Schema(version) => self.remove(version),
            Key::Config(scope) => drop(self.configs.remove(scope)),
            Key::Mode(scope) => drop(self.modes.remove(scope)),
            Key::DeleteSubject(subject) => {
                self.subject_deletions.remove(subject);
                self.unsettle_deletions_above(subject, Version(0));
            }
            Key::Context(name) => self.context_mut(name).announced = false,
            Key::HighestId(name) => self.context_mut(name).recorded_id = 0,
            Key::Leader => self.leader = None,
            Key::ClearSubject(_) | Key::Noop | Key::Association => {}
        }
    }

    fn put_version(&mut self, key: VersionKey, new: NewVersion, timestamp: i64) -> Result<(), String> {
        let NewVersion { id, content, status, registered_at } = new;
        let holder = self.context(key.context()).and_then(|context| context.holder(id));
        if let Some(holder) = holder.filter(|holder| holder.content.text != content.text) {
            let cause = format!("{key} claims id {id}, which {} holds with another text", holder.key);
            self.unsettled.insert(Key::Schema(key));
            return Err(cause);
        }
        let known = self.subjects.get_key_value(&key.subject);
        let previous = known.and_then(|(_, subject)| subject.get(key.version));
        // Confluent's soft delete repeats the record without saying when the version was registered.
        let soft_deleted = previous.filter(|previous| previous.id == id && status != Status::Live);
        let registered_at = registered_at.or(soft_deleted.map(|entry| entry.registered_at)).unwrap_or(timestamp);
        let key = VersionKey { subject: known.map_or(key.subject, |(name, _)| name.clone()), version: key.version };
        if previous.is_some() {
            self.remove(&key);
        }
        self.insert(Entry {
            key,
            id,
            content,
            status,
            written_at: timestamp,
            registered_at,
            likeness: OnceLock::new(),
        });
        Ok(())
    }

    fn delete_subject(&mut self, name: &Name, up_to: Version) {
        let live = self.subject(name).map(|subject| subject.live.clone()).unwrap_or_default();
        for (_, entry) in live.range(..=up_to) {
            self.remove(&entry.key);
            self.insert(Entry { status: Status::DeletedWithSubject, ..Entry::clone(entry) });
        }
        if self.subject_deletions.insert(name.clone(), up_to).is_some_and(|earlier| earlier > up_to) {
            self.unsettle_deletions_above(name, up_to);
        }
    }

    /// Marks the versions whose soft delete rests on a `DELETE_SUBJECT` record that compaction will drop.
    fn unsettle_deletions_above(&mut self, name: &str, version: Version) {
        let Some(subject) = self.subjects.get(name) else { return };
        let exposed = |entry: &&Arc<Entry>| entry.key.version > version && entry.status == Status::DeletedWithSubject;
        self.unsettled.extend(subject.deleted.values().filter(exposed).map(|entry| Key::Schema(entry.key.clone())));
    }

    fn forget_deleted(&mut self, scope: &str) {
        let prefix = if scope == GLOBAL_SCOPE { REGISTRY_SCOPE } else { scope };
        let is_wide = QualifiedSubject::parse(scope).name.is_empty();
        let in_scope = self.subjects(prefix).take_while(|(name, _)| is_wide || ***name == *scope);
        let deleted: Vec<_> = in_scope.flat_map(|(_, subject)| subject.deleted.values().cloned()).collect();
        for entry in deleted {
            self.remove(&entry.key);
            self.unsettled.insert(Key::Schema(entry.key.clone()));
        }
    }

    fn insert(&mut self, entry: Entry) {
        let entry = Arc::new(Entry { content: self.texts.hold(entry.content), ..entry });
        let key = &entry.key;
        self.references.extend(entry.targets().map(|target| (target, key.clone())));
        self.context_mut(key.context()).insert(&entry);

        let subject = Arc::make_mut(match self.subjects.get_mut(&key.subject) {
            Some(subject) => subject,
            None => self.subjects.entry(key.subject.clone()).or_default(),
        });
        let (versions, count) = match entry.status {
            Status::Live => (&mut subject.live, &mut self.live),
            _ => (&mut subject.deleted, &mut self.soft_deleted),
        };
        *count += 1;
        versions.insert(key.version, entry);
    }

    fn remove(&mut self, key: &VersionKey) {
        let Some(subject) = self.subjects.get_mut(&key.subject).map(Arc::make_mut) else { return };
        let Some(entry) = subject.live.remove(&key.version).or_else(|| subject.deleted.remove(&key.version)) else {
            return;
        };
        if subject.len() == 0 {
            self.subjects.remove(&key.subject);
        }
        *(if entry.is_live() { &mut self.live } else { &mut self.soft_deleted }) -= 1;
        self.texts.release(&entry.content);
        for target in entry.targets() {
            self.references.remove(&(target, key.clone()));
        }
        self.context_mut(key.context()).remove(&entry);
    }

    fn context_mut(&mut self, name: &str) -> &mut Context {
        let name = self.contexts.get_key_value(name).map_or_else(|| name.into(), |(name, _)| name.clone());
        self.contexts.entry(name).or_default()
    }
}
