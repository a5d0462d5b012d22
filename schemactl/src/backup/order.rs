//! An order in which a registry accepts the versions of a backup.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, bail};
use schemawire_registry_core::model::{QualifiedSubject, VersionRef};

use super::Entry;

/// Versions to register, and then to soft-delete where the backup says so.
///
/// A version references only those in earlier layers or stages. All are registered before any is deleted, since
/// registering a schema again removes its soft-deleted versions.
pub type Stage<'a> = Vec<Vec<&'a Entry>>;

/// There is one stage, unless a live version references a soft-deleted one: once there, it would block that deletion.
pub fn stages(entries: &[Entry]) -> Result<Vec<Stage<'_>>> {
    let positions: HashMap<_, _> = entries.iter().map(Entry::key).zip(0..).collect();
    let mut referrers = vec![Vec::new(); entries.len()];
    for (position, entry) in entries.iter().enumerate() {
        for reference in &entry.references {
            let subject = QualifiedSubject::parse_in(entry.context(), &reference.subject).to_text();
            let target: Option<&usize> = match reference.version {
                VersionRef::Number(version) => positions.get(&(&*subject, version)),
                // Confluent's registry once stored -1 as it was sent.
                VersionRef::Latest => {
                    positions.iter().filter(|(key, _)| key.0 == subject).max().map(|(_, position)| position)
                }
            };
            let missing =
                || format!("{entry} references version {} of {subject:?}, which is missing", reference.version);
            referrers[*target.with_context(missing)?].push(position);
        }
    }

    let mut waiting_for: Vec<_> = entries.iter().map(|entry| entry.references.len()).collect();
    let mut ready: Vec<_> = (0..entries.len()).filter(|&position| waiting_for[position] == 0).collect();
    let mut places = vec![(0, 0); entries.len()];
    while let Some(target) = ready.pop() {
        let (stage, layer) = places[target];
        for &referrer in &referrers[target] {
            let must_wait = entries[target].deleted && !entries[referrer].deleted;
            places[referrer] = places[referrer].max(if must_wait { (stage + 1, 0) } else { (stage, layer + 1) });
            waiting_for[referrer] -= 1;
            ready.extend((waiting_for[referrer] == 0).then_some(referrer));
        }
    }
    if let Some(stuck) = waiting_for.iter().position(|&count| count > 0) {
        bail!("the references of {} lead to a cycle", entries[stuck]);
    }

    let mut stages: BTreeMap<usize, BTreeMap<usize, Vec<&Entry>>> = BTreeMap::new();
    for (entry, (stage, layer)) in entries.iter().zip(places) {
        stages.entry(stage).or_default().entry(layer).or_default().push(entry);
    }
    Ok(stages.into_values().map(|layers| layers.into_values().collect()).collect())
}
