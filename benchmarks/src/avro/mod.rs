//! Avro beside serde_avro_fast, the fastest bare codec, schema_registry_converter, the fastest SDK, and code that is
//! written by hand for each struct.
//!
//! Our figures include framing and the cache. serde_avro_fast and the hand-written code get bare bodies, and
//! serde_avro_fast a reused configuration.

mod by_hand;
mod case;
mod codec;
mod dynamic;
mod inputs;
mod older;
mod sdk;
mod spread;
mod table;
mod wide;

use schemawire_registry_core::Client;
use schemawire_registry_server::TestRegistry;
use schemawire_serde_avro::AvroSchema;
use tokio::runtime::Runtime;

use crate::Result;
use crate::records::{Change, Order, Payment, Record};
use crate::report::Report;
use by_hand::ByHand;
use case::Case;
pub use inputs::Batch;
use inputs::{Attachment, Journal, Reply, Series, Trade};
use table::{Measure, Table};
use wide::Wide;

/// Our nanoseconds and the peer's.
type Times = [f64; 2];

/// What every measure works with.
struct Bench {
    runtime: Runtime,
    registry: TestRegistry,
    client: Client,
}

pub fn run(report: &mut Report) -> Result<()> {
    let registry = TestRegistry::start();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let bench = Bench { runtime, client: registry.client(), registry };

    let mut usual = Table::default();
    let calls = usual_record::<Payment>(&bench, &mut usual)?
        + usual_record::<Order>(&bench, &mut usual)?
        + usual_record::<Change>(&bench, &mut usual)?;
    report.check("encode into a reused buffer: calls to the allocator", calls, "", "0", calls == 0);
    usual.print(report, Measure::usual_target);

    report.heading("avro, on unusual inputs");
    let unusual = unusual_inputs(&bench)?;
    unusual.print(report, Measure::unusual_target);
    Table::print_overall(report, [&usual, &unusual]);

    report.heading("avro, two threads sharing one instance / one thread");
    spread::two_threads(&bench, report)
}

/// Takes every measure, and gives the number of calls that encoding made to the allocator.
fn usual_record<R: Record + AvroSchema + ByHand>(bench: &Bench, table: &mut Table) -> Result<u32> {
    let case = Case::<R>::derived(bench)?;
    every_path(&case, table)?;
    table.add(Measure::Older, R::NAME, case.written_earlier()?.decode_owned()?);
    table.add(Measure::FromJson, R::NAME, case.messages.encode_json()?);
    sdk::measure(&case, table)?;
    case.allocator_calls()
}

fn unusual_inputs(bench: &Bench) -> Result<Table> {
    let mut table = Table::default();
    every_path(&Case::<Batch>::derived(bench)?, &mut table)?;
    every_path(&Case::<Attachment>::derived(bench)?, &mut table)?;
    every_path(&Case::<Series>::derived(bench)?, &mut table)?;
    every_path(&Case::<Wide>::derived(bench)?, &mut table)?;
    every_path(&Case::<Reply>::derived(bench)?, &mut table)?;
    every_path(&inputs::non_ascii_orders(bench)?, &mut table)?;
    every_path(&Journal::case(bench)?, &mut table)?;
    every_path(&Case::<Trade>::derived(bench)?, &mut table)?;
    every_path(&inputs::orders_with_fields_reversed(bench)?, &mut table)?;
    spread::many_ids(bench, &mut table)?;
    spread::many_topics(bench, &mut table)?;
    Ok(table)
}

fn every_path<R: Record + ByHand>(case: &Case<'_, R>, table: &mut Table) -> Result<()> {
    let measured = case.measure_codec(table).and_then(|()| case.messages.measure_dynamic(table));
    measured.map_err(|error| format!("{}: {error}", case.messages.name).into())
}
