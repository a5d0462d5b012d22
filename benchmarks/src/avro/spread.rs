//! A small record spread over many schema ids, topics and threads, where finding the plan is much of the work.

use std::hint::black_box;

use schemawire_registry_core::blocking::wait;
use schemawire_serde_avro::{AvroDeserializer, AvroSchema, AvroSerializer};
use serde_avro_fast::Schema;
use serde_avro_fast::ser::SerializerConfig;

use super::Bench;
use super::case::HEADER;
use super::codec::peer_decode;
use super::table::{Measure, Table};
use crate::records::{Payment, Record};
use crate::report::{Figure, Report, Target};
use crate::timing::{Contender, race};
use crate::{Result, agree};

/// Enough that starting a thread does not count.
const CALLS_OF_A_THREAD: usize = 200_000;

struct Message<'s> {
    topic: String,
    value: Payment,
    frame: Vec<u8>,
    /// The peer has no cache, so it is handed the schema.
    schema: &'s Schema,
}

/// One message for each topic and serializer, in random order.
fn messages<'s>(
    places: impl Iterator<Item = (String, &'s AvroSerializer<Payment>, &'s Schema)>,
) -> Result<Vec<Message<'s>>> {
    let mut messages = Vec::new();
    for ((topic, serializer, schema), value) in places.zip(Payment::samples().into_iter().cycle()) {
        messages.push(Message { frame: wait(serializer.serialize(&topic, &value))?, topic, value, schema });
    }
    fastrand::Rng::with_seed(7).shuffle(&mut messages);
    Ok(messages)
}

fn topic_name(number: usize) -> String {
    format!("payments.tenant-{number}")
}

pub fn many_ids(bench: &Bench, table: &mut Table) -> Result<()> {
    let mut schema: serde_json::Value = Payment::<String>::schema_text()?.parse()?;
    let mut versions = Vec::new();
    for version in 0..200 {
        schema["doc"] = format!("Version {version}").into();
        let text = schema.to_string();
        versions.push((AvroSerializer::with_schema(&bench.client, &text)?, text.parse::<Schema>()?));
    }
    let messages = messages(versions.iter().map(|(serializer, schema)| ("versions".to_owned(), serializer, schema)))?;
    decode(bench, &messages, "200 ids on one topic", table)
}

pub fn many_topics(bench: &Bench, table: &mut Table) -> Result<()> {
    const NAME: &str = "1,000 topics";
    let (serializer, schema) = (AvroSerializer::new(&bench.client)?, Payment::<String>::schema_text()?.parse()?);
    let messages = messages((0..1000).map(|number| (topic_name(number), &serializer, &schema)))?;
    let (serializer, mut config) = (serializer.clone().blocking(), SerializerConfig::new(&schema));
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for Message { value, frame, .. } in &messages {
        theirs.clear();
        serde_avro_fast::to_datum(value, &mut theirs, &mut config)?;
        agree("serde_avro_fast", theirs == frame[HEADER..])?;
    }
    let times = race([
        Contender::new(&messages, |message| {
            ours.clear();
            serializer.serialize_into(&message.topic, &message.value, &mut ours)
        }),
        Contender::new(&messages, |message| {
            theirs.clear();
            serde_avro_fast::to_datum(&message.value, &mut theirs, &mut config).map(drop)
        }),
    ]);
    table.add(Measure::Encode, NAME, times);
    decode(bench, &messages, NAME, table)
}

fn decode(bench: &Bench, messages: &[Message<'_>], name: &'static str, table: &mut Table) -> Result<()> {
    let (runtime, deserializer) = (&bench.runtime, AvroDeserializer::<Payment>::new(&bench.client)?);
    for Message { topic, value, frame, schema } in messages {
        agree("Schemawire", wait(deserializer.deserialize(topic, frame))? == *value)?;
        agree("serde_avro_fast", peer_decode::<Payment>(frame, schema)? == *value)?;
        let borrowed: Payment<&str> = wait(deserializer.deserialize_as(topic, frame))?;
        agree("serde_avro_fast", borrowed == peer_decode(frame, schema)?)?;
    }
    let [owned, peer_owned, borrowed, peer_borrowed] = race([
        Contender::awaiting(runtime, messages, |it| deserializer.deserialize(&it.topic, &it.frame)),
        Contender::new(messages, |it| peer_decode::<Payment>(&it.frame, it.schema)),
        Contender::awaiting(runtime, messages, |it| deserializer.deserialize_as::<Payment<&str>>(&it.topic, &it.frame)),
        Contender::new(messages, |it| peer_decode::<Payment<&str>>(&it.frame, it.schema)),
    ]);
    table.add(Measure::Owned, name, [owned, peer_owned]);
    table.add(Measure::Borrowed, name, [borrowed, peer_borrowed]);
    Ok(())
}

pub fn two_threads(bench: &Bench, report: &mut Report) -> Result<()> {
    let schema = Payment::<String>::schema_text()?.parse()?;
    for (topics, name) in [(1, "one topic"), (1000, "1,000 topics")] {
        let serializer = AvroSerializer::<Payment>::new(&bench.client)?;
        let messages = messages((0..1000).map(|number| (topic_name(number % topics), &serializer, &schema)))?;
        let serializer = serializer.clone().blocking();
        let deserializer = AvroDeserializer::<Payment>::new(&bench.client)?.blocking();
        for Message { topic, value, frame, .. } in &messages {
            agree("Schemawire", deserializer.deserialize(topic, frame)? == *value)?;
        }
        let calls = || messages.iter().cycle().take(CALLS_OF_A_THREAD);
        scale(report, &format!("serialize, {name}"), &|| {
            calls().for_each(|it| _ = black_box(serializer.serialize(&it.topic, &it.value)));
        });
        scale(report, &format!("deserialize, {name}"), &|| {
            calls().for_each(|it| _ = black_box(deserializer.deserialize(&it.topic, &it.frame)));
        });
    }
    Ok(())
}

fn scale(report: &mut Report, measure: &str, work: &(dyn Fn() + Sync)) {
    let on_threads = |threads: usize| {
        Contender::batched(move |times| {
            let run = || {
                let _held = black_box(inherited_blocks());
                (0..times).for_each(|_| work());
            };
            std::thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(run)));
        })
    };
    let [two, one] = race([on_threads(2), on_threads(1)]);
    let rate = |threads: usize, nanos: f64| Figure::PerSecond((threads * CALLS_OF_A_THREAD) as f64 * 1e9 / nanos);
    report.compare(measure, rate(2, two), rate(1, one), Target::Times(1.8));
}

/// A new thread frees what its parent allocated to start it, and glibc gives it those blocks again first. Two threads
/// then often write to one cache line, and even a bare loop of allocations runs slower than on one thread.
fn inherited_blocks() -> Vec<Vec<u8>> {
    const CACHED_OF_A_SIZE: usize = 7;
    (24..256).step_by(16).flat_map(|size| [size; CACHED_OF_A_SIZE]).map(Vec::with_capacity).collect()
}
