//! How the time of an operation grows with ten times the versions, subjects or fields.

use super::corpus::{self, Corpus, USUAL_COLUMNS, Version};
use super::load::{self, Request};
use super::registry::{Registry, delete, fetch_by_id, register_new, set_level, submit};
use super::{Bench, Filled, writes};
use crate::Result;
use crate::report::{Figure, Report, Target};

/// The versions of a subject, or the fields of a schema.
const COUNTS: [u32; 2] = [500, 5_000];
const ROUNDS: u32 = 7;

/// Times one request at each size, in turns. `request` is given the index of the size, and the round.
fn row(
    report: &mut Report,
    measure: &str,
    registries: [&Registry; 2],
    request: impl Fn(usize, u32) -> Request,
) -> Result<()> {
    let mut best = [f64::INFINITY; 2];
    for round in 0..ROUNDS {
        for (size, best) in best.iter_mut().enumerate() {
            *best = registries[size].time(&request(size, round))?.min(*best);
        }
    }
    report.growth(measure, best);
    Ok(())
}

pub fn of_the_registry(both: &[Filled; 2], report: &mut Report) -> Result<()> {
    report.growth("subjects: start", both.each_ref().map(|filled| filled.start));
    let registries = both.each_ref().map(|filled| &filled.registry);
    let mut row = |measure: &str, request: fn(&Corpus) -> Request| {
        row(report, &format!("subjects: {measure}"), registries, |size, _| request(&both[size].corpus))
    };
    row("fetch by id", |corpus| fetch_by_id(corpus.typical()))?;
    row("list subjects", |_| Request::get("/subjects"))?;
    row("last page of /schemas", |corpus| Request::get(&format!("/schemas?offset={}", corpus.versions.len() - 1000)))?;
    row("cleanup, dry run", |_| delete("/cleanup/by/latest/version?dryRun=true"))
}

/// Deletes nine tenths of each corpus, so it is timed only once.
pub fn of_a_cleanup(both: &[Filled; 2], report: &mut Report) -> Result<()> {
    let clean_up = |filled: &Filled| filled.registry.time(&delete("/cleanup/by/latest/version?subjectPrefix=table-"));
    report.growth("subjects: cleanup", [clean_up(&both[0])?, clean_up(&both[1])?]);
    Ok(())
}

pub fn of_a_subject(bench: &Bench, report: &mut Report) -> Result<()> {
    // Each round has subjects of its own, since some operations happen only once.
    let subject = |size: usize, round: u32| format!("history-{}-{round}", COUNTS[size]);
    let history = |size: usize, round| {
        (1..=COUNTS[size]).map(move |number| Version {
            subject: subject(size, round),
            number,
            id: number,
            text: corpus::avro(number.into(), USUAL_COLUMNS),
        })
    };
    let versions = (0..ROUNDS).flat_map(|round| history(0, round).chain(history(1, round)));
    let corpus = Corpus { versions: versions.chain(history(1, ROUNDS)).collect() };
    let registry = Registry::start(bench, corpus.publish(&bench.broker)?)?;

    let long = subject(1, ROUNDS);
    let to_long = || registry.per_second(1, writes::SPELL, || register_new(&long));
    let to_new = || registry.per_second(1, writes::SPELL, writes::newcomer);
    let [to_long, to_new] = load::best_rates(writes::ROUNDS, [&to_long, &to_new])?.map(Figure::PerSecond);
    report.compare("register in a subject of 5,000 versions / in a new one", to_long, to_new, Target::Times(0.9));

    let mut row = |measure: &str, request: fn(&str) -> Request| {
        row(report, &format!("versions: {measure}"), [&registry; 2], |size, round| request(&subject(size, round)))
    };
    row("first registration after a start", register_new)?;
    row("list versions", |subject| Request::get(&format!("/subjects/{subject}/versions")))?;
    row("set the level", |subject| set_level(subject, "FULL_TRANSITIVE"))?;
    row("register under FULL_TRANSITIVE", register_new)?;
    row("soft-delete the subject", |subject| delete(&format!("/subjects/{subject}")))?;
    row("delete it for good", |subject| delete(&format!("/subjects/{subject}?permanent=true")))
}

pub fn of_a_schema(bench: &Bench, report: &mut Report) -> Result<()> {
    let registry = Registry::start(bench, Corpus { versions: Vec::new() }.publish(&bench.broker)?)?;
    type Text = fn(u64, u32) -> String;
    let formats: [(_, Text); 3] =
        [("AVRO", corpus::avro), ("JSON", corpus::json_schema), ("PROTOBUF", corpus::protobuf)];
    for (schema_type, text) in formats {
        // Each operation is a path, after the subject, and how many columns its schema has above the count.
        for (measure, rest, added) in [
            ("register", "/versions", 0),
            ("register a second version", "/versions", 1),
            ("normalized look-up", "?normalize=true", 1),
        ] {
            row(report, &format!("fields: {schema_type}, {measure}"), [&registry; 2], |size, round| {
                let path = format!("/subjects/{schema_type}-{size}-{round}{rest}");
                submit(&path, schema_type, &text(round.into(), COUNTS[size] + added))
            })?;
        }
    }
    Ok(())
}
