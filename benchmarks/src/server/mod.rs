//! The server on real Kafka, beside floors: programs that do nothing but move the same bytes.
//!
//! The server and the floors are child processes, so their memory and start-up are their own. One thread of this
//! process makes all the load.

mod children;
mod corpus;
mod floors;
mod growth;
mod load;
mod process;
mod reads;
mod registry;
mod writes;

use tokio::runtime::Runtime;

pub use self::children::run_if_floor;
use self::corpus::{Corpus, VERSIONS_PER_SUBJECT};
use self::registry::Registry;
use crate::Result;
use crate::broker::Broker;
use crate::report::{Figure, Report, Target};

/// The numbers of versions. The second is ten times the first.
const SIZES: [u32; 2] = [10_000, 100_000];
const START_ROUNDS: usize = 3;

/// What every measure works with.
struct Bench {
    /// The path of `registry-server`.
    binary: String,
    broker: Broker,
    runtime: Runtime,
}

impl Bench {
    fn new() -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { binary: crate::programs::build("registry-server")?, broker: Broker::start()?, runtime })
    }
}

/// A registry that holds a corpus.
struct Filled<'a> {
    registry: Registry<'a>,
    corpus: Corpus,
    /// The nanoseconds from its start to its first answer.
    start: f64,
}

impl Filled<'_> {
    fn label(&self, measure: &str) -> String {
        format!("{},000 versions: {measure}", self.corpus.versions.len() / 1000)
    }
}

pub fn run(report: &mut Report) -> Result<()> {
    let bench = Bench::new()?;
    let mut read = |versions| -> Result<_> {
        let filled = start(&bench, versions, report)?;
        reads::rates(&bench, &filled, report)?;
        reads::authenticated(&bench, &filled, report)?;
        memory(&filled, report)?;
        Ok(filled)
    };
    let both = [read(SIZES[0])?, read(SIZES[1])?];
    growth::of_the_registry(&both, report)?;
    // These come late, since they change the number of versions.
    for filled in &both {
        writes::rates(&bench, filled, report)?;
        writes::read_latency(&bench, filled, report)?;
    }
    growth::of_a_cleanup(&both, report)?;
    drop(both);
    growth::of_a_subject(&bench, report)?;
    growth::of_a_schema(&bench, report)
}

/// Fills a topic and starts a registry on it, several times over.
fn start<'a>(bench: &'a Bench, versions: u32, report: &mut Report) -> Result<Filled<'a>> {
    let corpus = Corpus::of_subjects(versions / VERSIONS_PER_SUBJECT);
    let topic = corpus.publish(&bench.broker)?;
    let (mut ours, mut floor) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..START_ROUNDS {
        floor = floor.min(children::time_bare_read(bench, &topic, versions)?);
        ours = ours.min(registry::time_start(bench, &topic, &corpus)?);
    }
    let filled = Filled { registry: Registry::start(bench, topic)?, corpus, start: ours };
    let allowed = 2.0 * floor + 0.3e9;
    report.compare(
        &filled.label("start to first answer / bare read"),
        Figure::Nanos(ours),
        Figure::Nanos(floor),
        Target::None,
    );
    let measure = filled.label("    / twice that, plus 0.3 s");
    report.compare(&measure, Figure::Nanos(ours), Figure::Nanos(allowed), Target::Times(1.0));
    Ok(filled)
}

fn memory(filled: &Filled, report: &mut Report) -> Result<()> {
    let text: usize = filled.corpus.versions.iter().map(|version| version.text.len()).sum();
    let allowed = Figure::Megabytes(30.0 + 1.5 * text as f64 / 1e6);
    let resident = Figure::Megabytes(filled.registry.server.resident_bytes()? as f64 / 1e6);
    report.compare(&filled.label("memory / 30 MB + 1.5 times the text"), resident, allowed, Target::Times(1.0));
    Ok(())
}
