//! Protobuf beside bare prost, and beside bare prost-reflect for dynamic messages and JSON.
//!
//! Our figures include framing and the cache. The peers get bare bodies.

use schemawire_registry_core::{Client, TypeSchema};
use schemawire_registry_server::TestRegistry;
use schemawire_serde_protobuf::prost::Message;
use schemawire_serde_protobuf::{DynamicMessage, Protobuf, ProtobufDeserializer, ProtobufSerializer, TypedMessage};
use serde::Serialize;
use serde_json::Value;
use tokio::runtime::Runtime;

use self::generated::records as proto;
use crate::records::{Change, Order, Payment, Record};
use crate::report::{Figure, Report, Target};
use crate::timing::{Contender, race};
use crate::{Result, agree, extremes};

mod generated {
    schemawire_serde_protobuf::include_protos!();
}

/// A typed call may cost this many times as much as prost's, or this many nanoseconds more.
const TIMES: f64 = 1.1;
const NANOS: f64 = 30.0;

/// Our nanoseconds and the peer's.
type Times = [f64; 2];

/// The figures for one input in one direction.
struct Figures {
    typed: Times,
    blocking: Times,
    dynamic: Times,
    json: Times,
}

/// Messages of one type, as each contender takes them.
struct Case<'b, T> {
    runtime: &'b Runtime,
    client: &'b Client,
    topic: String,
    values: Vec<T>,
    messages: Vec<DynamicMessage>,
    trees: Vec<Value>,
    bodies: Vec<Vec<u8>>,
    frames: Vec<Vec<u8>>,
}

impl<'b, T: TypedMessage + PartialEq> Case<'b, T> {
    fn measure(runtime: &'b Runtime, client: &'b Client, records: &[impl Serialize]) -> Result<[Figures; 2]> {
        let descriptor = T::default().descriptor();
        let topic = descriptor.name().to_owned();
        let convert = |record| DynamicMessage::deserialize(descriptor.clone(), serde_json::to_value(record)?);
        let values = records.iter().map(|record| Ok(convert(record)?.transcode_to())).collect::<Result<Vec<_>>>()?;
        let values: Vec<T> = values.into_iter().collect::<Result<_, _>>()?;
        let messages: Vec<_> = values.iter().map(T::transcode_to_dynamic).collect();
        let trees = messages.iter().map(serde_json::to_value).collect::<Result<_, _>>()?;
        let bodies = values.iter().map(T::encode_to_vec).collect();
        let serializer = ProtobufSerializer::<T>::new(client)?.blocking();
        let frames = values.iter().map(|value| serializer.serialize(&topic, value)).collect::<Result<_, _>>()?;
        let case = Self { runtime, client, topic, values, messages, trees, bodies, frames };
        Ok([case.write()?, case.read()?])
    }

    fn write(&self) -> Result<Figures> {
        let Self { runtime, client, topic, values, messages, trees, bodies, frames } = self;
        let (descriptor, schema) = (T::default().descriptor(), Protobuf::<T>::type_schema()?.ok_or("no schema")?);
        let typed = ProtobufSerializer::<T>::new(client)?;
        let blocking = typed.clone().blocking();
        let dynamic = ProtobufSerializer::<DynamicMessage>::with_schema(client, schema.clone())?;
        let json = ProtobufSerializer::<Value>::with_schema(client, schema)?;
        let their_json =
            |tree: &Value| DynamicMessage::deserialize(descriptor.clone(), tree).map(|it| it.encode_to_vec());
        for (at, value) in values.iter().enumerate() {
            let (tree, body, frame) = (&trees[at], &bodies[at], &frames[at]);
            agree("prost", frame.ends_with(body))?;
            // prost-reflect writes a map's entries in any order.
            agree("prost-reflect", T::decode(&*their_json(tree)?)? == *value)?;
            let ours = [
                runtime.block_on(dynamic.serialize(topic, &messages[at]))?,
                runtime.block_on(json.serialize(topic, tree))?,
            ];
            for ours in ours {
                let (prefix, rest) = ours.split_at(frame.len() - body.len());
                agree("Schemawire", frame.starts_with(prefix) && T::decode(rest)? == *value)?;
            }
        }
        let [typed, blocking, peer, dynamic, dynamic_peer, json, json_peer] = race([
            Contender::awaiting(runtime, values, |value| typed.serialize(topic, value)),
            Contender::new(values, |value| blocking.serialize(topic, value)),
            Contender::new(values, T::encode_to_vec),
            Contender::awaiting(runtime, messages, |message| dynamic.serialize(topic, message)),
            Contender::new(messages, DynamicMessage::encode_to_vec),
            Contender::awaiting(runtime, trees, |tree| json.serialize(topic, tree)),
            Contender::new(trees, their_json),
        ]);
        Ok(Figures {
            typed: [typed, peer],
            blocking: [blocking, peer],
            dynamic: [dynamic, dynamic_peer],
            json: [json, json_peer],
        })
    }

    fn read(&self) -> Result<Figures> {
        let Self { runtime, client, topic, values, trees, bodies, frames, .. } = self;
        let descriptor = T::default().descriptor();
        let typed = ProtobufDeserializer::<T>::new(client)?;
        let blocking = typed.clone().blocking();
        let dynamic = ProtobufDeserializer::<DynamicMessage>::new(client)?;
        let json = ProtobufDeserializer::<Value>::new(client)?;
        let their_message = |body: &Vec<u8>| DynamicMessage::decode(descriptor.clone(), &**body);
        let their_json = |body: &Vec<u8>| -> Result<Value> { Ok(serde_json::to_value(their_message(body)?)?) };
        for (at, value) in values.iter().enumerate() {
            let (tree, body, frame) = (&trees[at], &bodies[at], &frames[at]);
            agree("Schemawire", blocking.deserialize(topic, frame)? == *value)?;
            agree("Schemawire", runtime.block_on(dynamic.deserialize(topic, frame))?.transcode_to::<T>()? == *value)?;
            agree("Schemawire", runtime.block_on(json.deserialize(topic, frame))? == *tree)?;
            agree("prost", T::decode(&**body)? == *value)?;
            agree("prost-reflect", their_json(body)? == *tree)?;
        }
        let [typed, blocking, peer, dynamic, dynamic_peer, json, json_peer] = race([
            Contender::awaiting(runtime, frames, |frame| typed.deserialize(topic, frame)),
            Contender::new(frames, |frame| blocking.deserialize(topic, frame)),
            Contender::new(bodies, |body| T::decode(&**body)),
            Contender::awaiting(runtime, frames, |frame| dynamic.deserialize(topic, frame)),
            Contender::new(bodies, their_message),
            Contender::awaiting(runtime, frames, |frame| json.deserialize(topic, frame)),
            Contender::new(bodies, their_json),
        ]);
        Ok(Figures {
            typed: [typed, peer],
            blocking: [blocking, peer],
            dynamic: [dynamic, dynamic_peer],
            json: [json, json_peer],
        })
    }
}

pub fn run(report: &mut Report) -> Result<()> {
    let registry = TestRegistry::start();
    let (runtime, client) = (&tokio::runtime::Builder::new_current_thread().build()?, &registry.client());
    let mut inputs = vec![
        (<Payment>::NAME, Case::<proto::Payment>::measure(runtime, client, &Payment::samples())?),
        (<Order>::NAME, Case::<proto::Order>::measure(runtime, client, &Order::samples())?),
        (<Change>::NAME, Case::<proto::Change>::measure(runtime, client, &Change::samples())?),
    ];
    for (name, orders) in extremes::orders() {
        inputs.push((name, Case::<proto::Order>::measure(runtime, client, &orders)?));
    }
    inputs.push((extremes::DEEP, Case::<proto::Reply>::measure(runtime, client, &extremes::replies())?));

    for (side, verb) in ["write", "read"].into_iter().enumerate() {
        let mut row = |path: &str, has_target: bool, pick: fn(&Figures) -> Times| {
            for (name, figures) in &inputs {
                let [ours, peer] = pick(&figures[side]);
                let target = if has_target { Target::Within(TIMES.max((peer + NANOS) / peer)) } else { Target::None };
                report.compare(&format!("{verb}, {path}: {name}"), Figure::Nanos(ours), Figure::Nanos(peer), target);
            }
        };
        row("typed / prost", true, |it| it.typed);
        row("typed, blocking / prost", true, |it| it.blocking);
        row("dynamic / prost-reflect", false, |it| it.dynamic);
        row("as JSON / prost-reflect", false, |it| it.json);
    }
    Ok(())
}
