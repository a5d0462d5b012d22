//! New registrations, and what they and a long compatibility check do to readers.

use std::borrow::Cow;
use std::time::Duration;

use super::corpus::{self, USUAL_COLUMNS};
use super::floors::Transactions;
use super::load::{self, CONNECTIONS, Request};
use super::registry::{fetch_by_id, register_new, set_level, submit};
use super::{Bench, Filled};
use crate::Result;
use crate::broker::fresh_name;
use crate::report::{Figure, Report, Target};

/// Long enough to hold several of the slow commits, which are about one in a hundred.
pub const SPELL: Duration = Duration::from_secs(1);
pub const ROUNDS: usize = 4;
const WRITERS: usize = 32;
const LATENCY_SPELL: Duration = Duration::from_millis(500);
/// The huge check compares a schema of this many fields, in both directions, with this many versions.
const HUGE_COLUMNS: u32 = 10_000;
const HUGE_VERSIONS: u64 = 20;

/// A new schema under a new subject.
pub fn newcomer() -> Request {
    register_new(&fresh_name("new"))
}

pub fn rates(bench: &Bench, filled: &Filled, report: &mut Report) -> Result<()> {
    let registry = &filled.registry;
    if registry.send(&newcomer())?["id"] != filled.corpus.versions.len() + 1 {
        return Err("a new schema did not get the next id".into());
    }
    let transactions = Transactions::new(&bench.broker)?;
    let value = serde_json::to_string(&corpus::avro(0, USUAL_COLUMNS))?;
    let bare = || transactions.per_second(SPELL, &value);
    let [one, many] = [1, WRITERS].map(|writers| move || registry.per_second(writers, SPELL, newcomer));
    let [bare, one, many] = load::best_rates(ROUNDS, [&bare, &one, &many])?.map(Figure::PerSecond);
    report.compare(&filled.label("register, 1 writer / bare transactions"), one, bare, Target::Times(0.75));
    report.compare(&filled.label("register, 32 writers / 1 writer"), many, one, Target::Times(8.0));
    Ok(())
}

pub fn read_latency(bench: &Bench, filled: &Filled, report: &mut Report) -> Result<()> {
    let Filled { registry, corpus, .. } = filled;
    let huge = |path, serial| submit(path, "AVRO", &corpus::avro(serial, HUGE_COLUMNS));
    for serial in 0..HUGE_VERSIONS {
        registry.send(&huge("/subjects/huge/versions", serial))?;
    }
    registry.send(&set_level("huge", "FULL_TRANSITIVE"))?;
    let check = [huge("/compatibility/subjects/huge/versions", HUGE_VERSIONS)];
    if registry.send(&check[0])?["is_compatible"] != true {
        return Err("the huge check stopped early".into());
    }

    let fetches: Vec<_> = corpus.versions.iter().map(fetch_by_id).collect();
    let drive = |connections, next| load::drive(registry.server.address, connections, LATENCY_SPELL, next);
    let read = || drive(CONNECTIONS, load::any_of(&fetches));
    let mut lowest = [f64::INFINITY; 3];
    for _ in 0..ROUNDS {
        let samples = bench.runtime.block_on(async {
            let idle = read().await?;
            let write = load::drive(registry.server.address, WRITERS, LATENCY_SPELL, || Cow::Owned(newcomer()));
            let (_, under_writers) = tokio::try_join!(write, read())?;
            let (_, during_check) = tokio::try_join!(drive(1, load::any_of(&check)), read())?;
            Result::<_>::Ok([idle, under_writers, during_check])
        })?;
        lowest.iter_mut().zip(samples).for_each(|(lowest, sample)| *lowest = sample.p99_nanos().min(*lowest));
    }
    let [idle, under_writers, during_check] = lowest.map(Figure::Nanos);
    report.compare(&filled.label("fetch p99 under 32 writers / idle"), under_writers, idle, Target::Within(3.0));
    report.compare(&filled.label("fetch p99 during a huge check / idle"), during_check, idle, Target::Within(3.0));
    Ok(())
}
