//! The state machine without a server around it, for fuzzing.

use crate::log::Record;
use crate::state::State;

/// A description of each version that a log holds, and the records that a node writes on starting to lead it.
#[doc(hidden)]
pub fn replay(log: &[Record]) -> (Vec<String>, Vec<Record>) {
    let mut state = State::default();
    // As in the server, an unreadable record is left out.
    log.iter().for_each(|record| drop(state.apply(record)));
    let entries = state.subjects("").flat_map(|(_, subject)| subject.live.values().chain(subject.deleted.values()));
    let versions = entries
        .map(|entry| format!("{}, id {}, live {}: {}", entry.key, entry.id, entry.is_live(), &*entry.content.text));
    (versions.collect(), state.leadership_records(None))
}
