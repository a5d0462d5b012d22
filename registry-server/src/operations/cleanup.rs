//! Removing many old versions for good.

use std::time::UNIX_EPOCH;

use schemawire_registry_core::model::{CleanupReport, CleanupRule, KeepReason, KeptVersion, VersionEntry};

use super::Registry;
use crate::access::Permission;
use crate::record::{self, VersionKey};
use crate::state::{Batch, Entry, Subject};

/// A version that the rule selects.
struct Match<'a> {
    entry: &'a Entry,
    kept: Option<KeepReason>,
}

impl<'a> Registry<'a> {
    /// Covers the subjects under `prefix` that the caller administers. Without a batch it is a dry run.
    pub fn clean_up(&self, rule: CleanupRule, prefix: &'a str, batch: Option<&mut Batch>) -> CleanupReport {
        let is_old = age_test(rule);
        let mut matches = Vec::new();
        for (name, subject) in self.subjects(prefix).filter(|(name, _)| self.caller.may(Permission::Admin, name)) {
            let kept = self.is_read_only(name).then_some(KeepReason::ReadOnly);
            let old = subject.versions(true).into_iter().filter(|entry| is_old(subject, entry));
            matches.extend(old.map(|entry| Match { entry, kept }));
        }
        self.spare_referenced(&mut matches);

        let mut report = CleanupReport::default();
        for Match { entry, kept } in &matches {
            let (subject, version, id) = (entry.key.subject.to_string(), entry.key.version, entry.id);
            match *kept {
                Some(reason) => report.kept.push(KeptVersion { subject, version, id, reason }),
                None => report.deleted.push(VersionEntry { subject, version, id }),
            }
        }
        if let Some(batch) = batch {
            let doomed: Vec<_> = matches.iter().filter(|it| it.kept.is_none()).map(|it| it.entry).collect();
            for doomed in doomed.chunk_by(|a, b| a.key.subject == b.key.subject) {
                doomed.iter().for_each(|entry| batch.hard_delete(&entry.key));
                let live = doomed.iter().filter(|entry| entry.is_live()).count();
                self.retire(&doomed[0].key.subject, live, doomed.len(), batch);
            }
        }
        report
    }

    /// Keeps whatever a surviving version references, directly or through others that are thereby kept.
    /// `matches` is in the order of its keys.
    fn spare_referenced(&self, matches: &mut [Match]) {
        let doomed = |matches: &[Match], key: &VersionKey| {
            matches.binary_search_by(|it| it.entry.key.cmp(key)).ok().filter(|&at| matches[at].kept.is_none())
        };
        let is_needed =
            |key: &VersionKey| self.state.referrers(key).any(|referrer| doomed(matches, &referrer.key).is_none());
        let mut needed: Vec<_> = matches.iter().map(|it| &it.entry.key).filter(|key| is_needed(key)).cloned().collect();
        while let Some(key) = needed.pop() {
            if let Some(at) = doomed(matches, &key) {
                matches[at].kept = Some(KeepReason::Referenced);
                needed.extend(matches[at].entry.targets());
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
