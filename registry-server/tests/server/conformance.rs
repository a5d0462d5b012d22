//! The server gives the answers that Confluent's gave.

use crate::fixtures::{Server, compact, recorded_log};
use crate::recordings::{files, replay};

fn replay_folder(kind: &str) {
    files(kind).iter().for_each(|file| replay(&Server::start(), file));
}

#[test]
fn recorded_requests_get_the_recorded_answers() {
    replay_folder("rest");
}

#[test]
fn recorded_changes_get_the_recorded_verdicts() {
    replay_folder("verdicts");
}

#[test]
fn recorded_schemas_are_stored_as_the_recorded_texts() {
    replay_folder("texts");
}

#[test]
fn a_log_that_confluent_wrote_gives_its_answers_however_far_it_is_compacted() {
    replay(&Server::on_log(recorded_log()), "takeover/answers.jsonl");
    // Only what we add on first leading keeps the highest id, whose schema was deleted, through compaction.
    let log = Server::on_log(recorded_log()).records();
    for cleaned in [log.len() / 2, log.len()] {
        replay(&Server::on_log(compact(&log, cleaned)), "takeover/answers.jsonl");
    }
}
