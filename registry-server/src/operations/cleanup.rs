//! Removing many old versions for good.

use std::collections::HashMap;
use std::time::UNIX_EPOCH;

use schemawire_registry_core::model::{CleanupReport, CleanupRule, KeepReason, KeptVersion, VersionEntry};

use super::Registry;
use crate::access::Permission;
use crate::record::{self, VersionKey};
use crate::state::{Batch, Entry, Subject};

impl<'a> Registry<'a> {
    /// Covers the subjects under `prefix` that the caller administers. Without a batch it is a dry run.
    pub fn clean_up(&self, rule: CleanupRule, prefix: &'a str, batch: Option<&mut Batch>) -> CleanupReport {
        let is_old = age_test(rule);
        let mut matches = Vec::new();
        let mut fates: HashMap<&VersionKey, Option<KeepReason>> = HashMap::new();
        for (name, subject) in self.subjects(prefix).filter(|(name, _)| self.caller.may(Permission::Admin, name)) {
            let fate = self.is_read_only(name).then_some(KeepReason::ReadOnly);
            for entry in subject.versions(true).into_iter().filter(|entry| is_old(subject, entry)) {
                matches.push(&**entry);
                fates.insert(&entry.key, fate);
            }
        }
        self.spare_referenced(&matches, &mut fates);

        let mut report = CleanupReport::default();
        for entry in &matches {
            let (subject, version, id) = (entry.key.subject.to_string(), entry.key.version, entry.id);
            match fates[&entry.key] {
                Some(reason) => report.kept.push(KeptVersion { subject, version, id, reason }),
                None => report.deleted.push(VersionEntry { subject, version, id }),
            }
        }
        if let Some(batch) = batch {
            matches.retain(|entry| fates[&entry.key].is_none());
            for doomed in matches.chunk_by(|a, b| a.key.subject == b.key.subject) {
                doomed.iter().for_each(|entry| batch.hard_delete(&entry.key));
                let live = doomed.iter().filter(|entry| entry.is_live()).count();
                self.retire(&doomed[0].key.subject, live, doomed.len(), batch);
            }
        }
        report
    }

    /// Keeps whatever a surviving version references, directly or through others that are thereby kept.
    fn spare_referenced(&self, matches: &[&'a Entry], fates: &mut HashMap<&'a VersionKey, Option<KeepReason>>) {
        let survives = |key: &VersionKey| fates.get(key) != Some(&None);
        let is_needed = |entry: &&Entry| self.state.referrers(&entry.key).any(|referrer| survives(&referrer.key));
        let mut needed: Vec<&Entry> = matches.iter().copied().filter(is_needed).collect();
        while let Some(entry) = needed.pop() {
            if let Some(fate @ None) = fates.get_mut(&entry.key) {
                *fate = Some(KeepReason::Referenced);
                needed.extend(entry.targets().filter_map(|target| self.state.entry(&target)).map(|target| &**target));
            }
        }
    }
}

fn age_test(rule: CleanupRule) -> impl Fn(&Subject, &Entry) -> bool {
    let cutoff = match rule {
        CleanupRule::OlderThan(age) => Some(i128::from(record::now()) - age.as_millis() as i128),
        CleanupRule::Before(instant) => Some(instant.duration_since(UNIX_EPOCH).map_or(0, |at| at.as_millis() as i128)),
        CleanupRule::AllButLatest => None,
    };
    move |subject, entry| match cutoff {
        // Kafka gives -1 for a record without a timestamp, and a version of unknown age is not known to be old.
        Some(cutoff) => (0..cutoff).contains(&entry.registered_at.into()),
        None => subject.latest().is_none_or(|latest| latest.key.version != entry.key.version),
    }
}
