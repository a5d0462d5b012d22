//! `schemactl decode` and `consume` beside a script on Confluent's Python client.
//!
//! Our time is that of the whole process. The script's leaves out its start, and so it can be given fewer records.

mod growth;

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use schemawire_registry_core::schema_text;
use schemawire_registry_server::TestRegistry;
use schemawire_serde_avro::Avro;
use schemawire_serde_json_schema::Json;
use serde_json::Value;
use tempfile::TempDir;
use test_support::output;

use crate::broker::Broker;
use crate::programs::{ROOT, build};
use crate::records::{Order, Record};
use crate::report::{Figure, Report, Target};
use crate::{Result, agree};

const OUR_RECORDS: usize = 100_000;
const PEER_RECORDS: usize = 2_000;
const ROUNDS: usize = 2;
const TARGET: Target = Target::Times(5.0);

pub fn run(report: &mut Report) -> Result<()> {
    let (schemactl, broker, registry) = (build("schemactl")?, Broker::start()?, TestRegistry::start());
    let python = output(&mut Command::new(format!("{ROOT}/scripts/python-env")))?.0;
    let ours = |arguments: &[&str]| {
        let mut command = Command::new(&schemactl);
        command.args(["--registry", registry.url()]).args(arguments).env("KAFKA_BOOTSTRAP_SERVERS", broker.address());
        command
    };
    let peer = |arguments: &[&str]| {
        let mut command = Command::new(python.trim());
        command.arg(format!("{ROOT}/benchmarks/src/schemactl/peer.py")).arg(registry.url()).args(arguments);
        command
    };

    let folder = TempDir::new()?;
    let file = |name: &str, text: &str| {
        let path = folder.path().join(name);
        fs::write(&path, text).map(|()| path)
    };
    let repeated = |lines: &str, count| lines.split_inclusive('\n').cycle().take(count).collect::<String>();
    let samples =
        Order::samples().iter().map(|it| Ok(serde_json::to_string(it)? + "\n")).collect::<Result<String>>()?;
    let (few_lines, lines) = (file("few.jsonl", &samples)?, file("all.jsonl", &repeated(&samples, OUR_RECORDS))?);
    let schemas = [
        ("Avro", file("order.avsc", &schema_text::<Avro<Order>>()?)?),
        ("JSON Schema", file("order.json", &schema_text::<Json<Order>>()?)?),
        ("Protobuf", Path::new(ROOT).join("benchmarks/proto/records.proto")),
    ];
    for (language, schema) in schemas {
        let topic = broker.topic("schemactl", 1, &[])?;
        let (topic, subject) = (topic.name(), &format!("{}-value", topic.name()));
        output(ours(&["register", "--subject", subject]).arg(schema))?;
        output(ours(&["produce", topic, "--message", "Order"]).stdin(File::open(&lines)?))?;
        let frames =
            output(ours(&["encode", "--subject", subject, "--message", "Order"]).stdin(File::open(&few_lines)?))?.0;
        let our_frames = file("ours.hex", &repeated(&frames, OUR_RECORDS))?;
        let peer_frames = file("peer.hex", &repeated(&frames, PEER_RECORDS))?;

        let [our_time, peer_time] = race(|| {
            let (mut ours, mut peer) = (ours(&["decode"]), peer(&[topic]));
            ours.stdin(File::open(&our_frames)?);
            peer.stdin(File::open(&peer_frames)?);
            Ok([ours, peer])
        })?;
        report.compare(&format!("decode, {language} / Confluent's Python client"), our_time, peer_time, TARGET);
        let [our_time, peer_time] = race(|| {
            let ours = ours(&["consume", topic, "--from-beginning", "--max-messages", &OUR_RECORDS.to_string()]);
            Ok([ours, peer(&[topic, broker.address(), &PEER_RECORDS.to_string()])])
        })?;
        report.compare(&format!("consume, {language} / Confluent's Python client"), our_time, peer_time, TARGET);
    }
    growth::run(&schemactl, report)
}

/// Each contender's best time for one record.
fn race(commands: impl Fn() -> Result<[Command; 2]>) -> Result<[Figure; 2]> {
    let mut best = [f64::INFINITY; 2];
    for _ in 0..ROUNDS {
        let [mut ours, mut peer] = commands()?;
        let started = Instant::now();
        let (our_lines, _) = output(&mut ours)?;
        best[0] = best[0].min(started.elapsed().as_nanos() as f64 / OUR_RECORDS as f64);
        let (peer_lines, messages) = output(&mut peer)?;
        best[1] = best[1].min(messages.lines().last().ok_or("the script gave no time")?.parse()?);

        let values =
            |lines: &str| lines.lines().take(PEER_RECORDS).map(serde_json::from_str).collect::<Result<Vec<Value>, _>>();
        agree("the script", values(&our_lines)? == values(&peer_lines)?)?;
        agree("schemactl", our_lines.lines().count() == OUR_RECORDS)?;
    }
    Ok(best.map(Figure::Nanos))
}
