//! One space of ids, and the versions that hold each.

use std::sync::Arc;

use imbl::{OrdMap, OrdSet};
use schemawire_registry_core::model::{Guid, SchemaId, Version};

use super::Entry;
use crate::record::{Name, VersionKey};

/// It outlives its subjects, to remember the highest id.
#[derive(Clone, Default)]
pub(crate) struct Context {
    ids: OrdMap<SchemaId, Holders>,
    guids: OrdSet<(Guid, SchemaId)>,
    pub(super) highest_id: u32,
    /// The highest id that a record of its own protects from compaction.
    pub(super) recorded_id: u32,
    /// Whether a `CONTEXT` record announces it.
    pub(super) announced: bool,
}

/// The versions that hold one id. Most ids have one, which then costs no map.
#[derive(Clone)]
enum Holders {
    One(Arc<Entry>),
    Several(Box<Entries>),
}

type Entries = OrdMap<VersionKey, Arc<Entry>>;

impl Context {
    /// The highest id ever issued, or 0.
    pub fn highest_id(&self) -> SchemaId {
        SchemaId(self.highest_id)
    }

    /// Whether it has no version, live or not.
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// The first of [`Self::holders`], found without setting up an iterator.
    pub fn holder(&self, id: SchemaId) -> Option<&Arc<Entry>> {
        match self.ids.get(&id)? {
            Holders::One(entry) => Some(entry),
            Holders::Several(entries) => entries.get_min().map(|(_, entry)| entry),
        }
    }

    /// The versions that hold an id, by subject and version.
    pub fn holders(&self, id: SchemaId) -> impl Iterator<Item = &Arc<Entry>> + use<'_> {
        let (one, several) = self.one_or_several(id);
        one.into_iter().chain(several.into_iter().flat_map(OrdMap::values))
    }

    /// The versions of one subject that hold an id, in ascending order.
    pub fn holders_in(&self, id: SchemaId, subject: &Name) -> impl DoubleEndedIterator<Item = &Arc<Entry>> + use<'_> {
        let (one, several) = self.one_or_several(id);
        let at = |version| VersionKey { subject: subject.clone(), version: Version(version) };
        let several = several.map(|entries| entries.range(at(0)..=at(u32::MAX)).map(|(_, entry)| entry));
        one.filter(|entry| entry.key.subject == *subject).into_iter().chain(several.into_iter().flatten())
    }

    /// The ids with a GUID, in ascending order. Only imports make more than one.
    pub fn ids(&self, guid: Guid) -> impl DoubleEndedIterator<Item = SchemaId> + use<'_> {
        self.guids.range((guid, SchemaId(0))..=(guid, SchemaId(u32::MAX))).map(|&(_, id)| id)
    }

    pub(super) fn insert(&mut self, entry: &Arc<Entry>) {
        self.highest_id = self.highest_id.max(entry.id.0);
        self.guids.insert((entry.content.guid, entry.id));
        let keyed = |entry: &Arc<Entry>| (entry.key.clone(), entry.clone());
        match self.ids.get_mut(&entry.id) {
            None => drop(self.ids.insert(entry.id, Holders::One(entry.clone()))),
            Some(Holders::Several(entries)) => entries.extend([keyed(entry)]),
            Some(holders) => {
                if let Holders::One(first) = holders {
                    *holders = Holders::Several(Box::new(Entries::from_iter([keyed(first), keyed(entry)])));
                }
            }
        }
    }

    pub(super) fn remove(&mut self, entry: &Entry) {
        match self.ids.get_mut(&entry.id) {
            Some(Holders::Several(entries)) if entries.len() > 1 => drop(entries.remove(&entry.key)),
            _ => drop(self.ids.remove(&entry.id)),
        }
        if !self.holders(entry.id).any(|holder| holder.content.guid == entry.content.guid) {
            self.guids.remove(&(entry.content.guid, entry.id));
        }
    }

    fn one_or_several(&self, id: SchemaId) -> (Option<&Arc<Entry>>, Option<&Entries>) {
        match self.ids.get(&id) {
            Some(Holders::One(entry)) => (Some(entry), None),
            Some(Holders::Several(entries)) => (None, Some(entries)),
            None => (None, None),
        }
    }
}
