//! Avro beside serde_avro_fast, the fastest bare codec, and schema_registry_converter, the fastest SDK.
//!
//! Our figures include framing and the cache. serde_avro_fast gets bare bodies and a reused configuration.

mod codec;
mod older;
mod sdk;

use schemawire_registry_core::Client;
use schemawire_registry_server::TestRegistry;
use schemawire_serde_avro::AvroSchema;
use tokio::runtime::Runtime;

use crate::Result;
use crate::records::{Change, Order, Payment, Record};
use crate::report::{Report, Target};
use codec::Case;

/// Our nanoseconds and the peer's.
type Times = [f64; 2];

/// What every measure works with.
struct Bench {
    runtime: Runtime,
    registry: TestRegistry,
    client: Client,
}

/// The figures for one record.
struct Figures {
    name: &'static str,
    encode: Times,
    allocator_calls: u32,
    owned: Times,
    older: Times,
    borrowed: Times,
    serialize: Times,
    deserialize: Times,
}

impl Figures {
    fn measure<R: Record + AvroSchema>(bench: &Bench) -> Result<Self> {
        let case = Case::<R>::new(bench)?;
        Ok(Self {
            name: R::NAME,
            encode: case.encode()?,
            allocator_calls: case.allocator_calls()?,
            owned: case.decode_owned()?,
            older: case.written_earlier()?.decode_owned()?,
            borrowed: case.decode_borrowed()?,
            serialize: sdk::serialize(&case)?,
            deserialize: sdk::deserialize(&case)?,
        })
    }
}

pub fn run(report: &mut Report) -> Result<()> {
    let registry = TestRegistry::start();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let bench = Bench { runtime, client: registry.client(), registry };
    let all =
        [Figures::measure::<Payment>(&bench)?, Figures::measure::<Order>(&bench)?, Figures::measure::<Change>(&bench)?];
    let calls: u32 = all.iter().map(|figures| figures.allocator_calls).sum();
    report.check("encode into a reused buffer: calls to the allocator", calls, "", "0", calls == 0);
    let mut row = |measure: &str, times: f64, pick: fn(&Figures) -> Times| {
        report.mean(measure, &all.each_ref().map(|it| (it.name, pick(it))), Target::Times(times), Target::None);
    };
    row("encode into a reused buffer / serde_avro_fast", 4.0, |it| it.encode);
    row("decode, owned / serde_avro_fast", 2.0, |it| it.owned);
    row("decode, owned, from an older schema / serde_avro_fast", 1.7, |it| it.older);
    row("decode, borrowed / serde_avro_fast", 2.5, |it| it.borrowed);
    row("async serialize / schema_registry_converter", 6.0, |it| it.serialize);
    row("async deserialize / schema_registry_converter", 6.0, |it| it.deserialize);
    Ok(())
}
