//! JSON with validation beside schema_registry_converter, and without it beside serde_json.
//!
//! Our figures include framing and the cache. serde_json gets bare bodies.

use std::fmt::Debug;

use schema_registry_converter::async_impl::json::{JsonDecoder, JsonEncoder};
use schema_registry_converter::async_impl::schema_registry::SrSettings;
use schema_registry_converter::schema_registry_common::SubjectNameStrategy;
use schemawire_registry_server::TestRegistry;
use schemawire_serde_json_schema::{JsonDeserializer, JsonOptions, JsonSchema, JsonSerializer};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::runtime::Runtime;

use crate::records::{Change, Order, Payment, Record};
use crate::report::{Report, Target};
use crate::timing::{Contender, race};
use crate::{Result, agree, extremes};

/// The magic byte and the id.
const HEADER: usize = 5;

/// Our nanoseconds and the peer's.
type Times = [f64; 2];

/// The figures for one input in one direction.
struct Figures {
    typed: Times,
    blocking: Times,
    dynamic: Times,
    unvalidated: Times,
}

trait Typed: Serialize + DeserializeOwned + JsonSchema + PartialEq + Debug + 'static {}

impl<T: Serialize + DeserializeOwned + JsonSchema + PartialEq + Debug + 'static> Typed for T {}

/// Values of one type, as each contender takes them.
struct Case<'b, T> {
    runtime: &'b Runtime,
    registry: &'b TestRegistry,
    topic: String,
    values: Vec<T>,
    trees: Vec<Value>,
    frames: Vec<Vec<u8>>,
}

impl<'b, T: Typed> Case<'b, T> {
    fn measure(runtime: &'b Runtime, registry: &'b TestRegistry, values: Vec<T>) -> Result<[Figures; 2]> {
        let topic = T::schema_name().into_owned();
        let serializer = JsonSerializer::<T>::new(&registry.client())?.blocking();
        let frames = values.iter().map(|value| serializer.serialize(&topic, value)).collect::<Result<_, _>>()?;
        let trees = values.iter().map(serde_json::to_value).collect::<Result<_, _>>()?;
        let case = Self { runtime, registry, topic, values, trees, frames };
        Ok([case.write()?, case.read()?])
    }

    fn settings(&self) -> SrSettings {
        SrSettings::new(self.registry.url().to_owned())
    }

    fn write(&self) -> Result<Figures> {
        let Self { runtime, topic, values, trees, frames, .. } = self;
        let client = self.registry.client();
        let (typed, dynamic) = (JsonSerializer::<T>::new(&client)?, JsonSerializer::<Value>::new(&client)?);
        let blocking = typed.clone().blocking();
        let unvalidated = JsonSerializer::<T>::builder(&client).options(JsonOptions::default().validate(false));
        let unvalidated = unvalidated.build()?.blocking().for_topic(topic)?;
        let encoder = JsonEncoder::new(self.settings());
        let their_tree = |tree| encoder.encode(tree, SubjectNameStrategy::TopicNameStrategy(topic.clone(), false));
        let theirs = async |value: &T| -> Result<_> {
            let subject = SubjectNameStrategy::TopicNameStrategy(topic.clone(), false);
            Ok(encoder.encode(&serde_json::to_value(value)?, subject).await?)
        };
        for ((value, tree), frame) in values.iter().zip(trees).zip(frames) {
            let mut ours = Vec::new();
            unvalidated.write(value, &mut ours)?;
            agree("serde_json", ours == *frame && serde_json::to_vec(value)? == frame[HEADER..])?;
            // A `Value` has its properties in another order than the struct.
            let sorted = runtime.block_on(dynamic.serialize(topic, tree))?;
            agree("Schemawire", serde_json::from_slice::<T>(&sorted[HEADER..])? == *value)?;
            agree("schema_registry_converter", runtime.block_on(theirs(value))? == sorted)?;
        }
        let (mut our_buffer, mut their_buffer) = (Vec::new(), Vec::new());
        let [typed, blocking, peer, dynamic, dynamic_peer, unvalidated, bare] = race([
            Contender::awaiting(runtime, values, |value| typed.serialize(topic, value)),
            Contender::new(values, |value| blocking.serialize(topic, value)),
            Contender::awaiting(runtime, values, theirs),
            Contender::awaiting(runtime, trees, |tree| dynamic.serialize(topic, tree)),
            Contender::awaiting(runtime, trees, their_tree),
            Contender::new(values, |value| {
                our_buffer.clear();
                unvalidated.write(value, &mut our_buffer)
            }),
            Contender::new(values, |value| {
                their_buffer.clear();
                serde_json::to_writer(&mut their_buffer, value)
            }),
        ]);
        Ok(Figures {
            typed: [typed, peer],
            blocking: [blocking, peer],
            dynamic: [dynamic, dynamic_peer],
            unvalidated: [unvalidated, bare],
        })
    }

    fn read(&self) -> Result<Figures> {
        let Self { runtime, topic, values, trees, frames, .. } = self;
        let client = self.registry.client();
        let (typed, dynamic) = (JsonDeserializer::<T>::new(&client)?, JsonDeserializer::<Value>::new(&client)?);
        let blocking = typed.clone().blocking();
        let unvalidated = JsonDeserializer::<T>::builder(&client).options(JsonOptions::default().validate(false));
        let unvalidated = unvalidated.build()?;
        let decoder = JsonDecoder::new(self.settings());
        let their_tree = async |frame: &Vec<u8>| -> Result<Value> {
            let decoded = decoder.decode(Some(frame)).await?.ok_or("a frame was read as a tombstone")?;
            decoder.validate(&decoded.schema, &decoded.value)?;
            Ok(decoded.value)
        };
        let theirs = async |frame: &Vec<u8>| -> Result<T> { Ok(serde_json::from_value(their_tree(frame).await?)?) };
        // Checking UTF-8 once is faster than `from_slice`, which checks each string.
        let bare = |frame: &Vec<u8>| -> Result<T> { Ok(serde_json::from_str(str::from_utf8(&frame[HEADER..])?)?) };
        for ((value, tree), frame) in values.iter().zip(trees).zip(frames) {
            agree("Schemawire", blocking.deserialize(topic, frame)? == *value)?;
            agree("Schemawire", runtime.block_on(unvalidated.deserialize(topic, frame))? == *value)?;
            agree("Schemawire", runtime.block_on(dynamic.deserialize(topic, frame))? == *tree)?;
            agree("schema_registry_converter", runtime.block_on(theirs(frame))? == *value)?;
            agree("serde_json", bare(frame)? == *value)?;
        }
        let [typed, blocking, peer, dynamic, dynamic_peer, unvalidated, bare] = race([
            Contender::awaiting(runtime, frames, |frame| typed.deserialize(topic, frame)),
            Contender::new(frames, |frame| blocking.deserialize(topic, frame)),
            Contender::awaiting(runtime, frames, |frame| theirs(frame)),
            Contender::awaiting(runtime, frames, |frame| dynamic.deserialize(topic, frame)),
            Contender::awaiting(runtime, frames, their_tree),
            Contender::awaiting(runtime, frames, |frame| unvalidated.deserialize(topic, frame)),
            Contender::new(frames, bare),
        ]);
        Ok(Figures {
            typed: [typed, peer],
            blocking: [blocking, peer],
            dynamic: [dynamic, dynamic_peer],
            unvalidated: [unvalidated, bare],
        })
    }
}

pub fn run(report: &mut Report) -> Result<()> {
    let (runtime, registry) =
        (&tokio::runtime::Builder::new_current_thread().enable_all().build()?, &TestRegistry::start());
    let records = [
        (<Payment>::NAME, Case::measure(runtime, registry, Payment::samples())?),
        (<Order>::NAME, Case::measure(runtime, registry, Order::samples())?),
        (<Change>::NAME, Case::measure(runtime, registry, Change::samples())?),
    ];
    rows(report, "", &records, [Target::Times(2.0), Target::Within(1.1)]);
    let mut others = Vec::new();
    for (name, orders) in extremes::orders() {
        others.push((name, Case::measure(runtime, registry, orders)?));
    }
    others.push((extremes::DEEP, Case::measure(runtime, registry, extremes::replies())?));
    rows(report, "extremes: ", &others, [Target::None; 2]);
    Ok(())
}

fn rows(report: &mut Report, prefix: &str, inputs: &[(&str, [Figures; 2])], [validated, unvalidated]: [Target; 2]) {
    for (side, verb) in ["write", "read"].into_iter().enumerate() {
        let mut row = |path: &str, target, pick: fn(&Figures) -> Times| {
            let times: Vec<_> = inputs.iter().map(|(name, figures)| (*name, pick(&figures[side]))).collect();
            report.mean(&format!("{prefix}{verb}, {path}"), &times, Target::None, target);
        };
        row("validated / schema_registry_converter", validated, |it| it.typed);
        row("validated, blocking / the same", validated, |it| it.blocking);
        row("validated, as a Value / the same", Target::None, |it| it.dynamic);
        row("not validated / serde_json", unvalidated, |it| it.unvalidated);
    }
}
