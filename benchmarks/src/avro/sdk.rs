//! The one-call paths: async beside schema_registry_converter, and blocking beside async.

use schema_registry_converter::async_impl::avro::{AvroDecoder, AvroEncoder};
use schema_registry_converter::async_impl::schema_registry::SrSettings;
use schema_registry_converter::schema_registry_common::SubjectNameStrategy;

use super::case::{Case, Messages};
use super::table::{Measure, Table};
use crate::records::Record;
use crate::timing::{Contender, race};
use crate::{Result, agree};

pub const PEER: &str = "schema_registry_converter";

impl Messages<'_> {
    /// It writes with the subject's latest version, which is the only one.
    pub fn peer_encoder(&self) -> (AvroEncoder, SubjectNameStrategy) {
        (AvroEncoder::new(self.peer_settings()), SubjectNameStrategy::TopicNameStrategy(self.topic.clone(), false))
    }

    pub fn peer_decoder(&self) -> AvroDecoder {
        AvroDecoder::new(self.peer_settings())
    }

    fn peer_settings(&self) -> SrSettings {
        SrSettings::new(self.bench.registry.url().to_owned())
    }
}

pub fn measure<R: Record>(case: &Case<'_, R>, table: &mut Table) -> Result<()> {
    let Messages { bench, name, topic, frames, .. } = &case.messages;
    let runtime = &bench.runtime;
    let (serializer, deserializer) = (case.serializer.clone().blocking(), case.deserializer.clone().blocking());
    let ((encoder, subject), decoder) = (case.messages.peer_encoder(), case.messages.peer_decoder());
    let peer_decode =
        async |frame: &Vec<u8>| -> Result<R> { Ok(peer_avro::from_value(&decoder.decode(Some(frame)).await?.value)?) };
    for (value, frame) in case.pairs() {
        agree("Schemawire", serializer.serialize(topic, value)? == *frame)?;
        // The peer writes a map's entries in any order.
        let theirs = runtime.block_on(encoder.encode_struct(value, &subject))?;
        agree(PEER, deserializer.deserialize(topic, &theirs)? == *value)?;
        agree(PEER, runtime.block_on(peer_decode(frame))? == *value)?;
    }

    let [ours, blocking, peer] = race([
        Contender::awaiting(runtime, &case.values, |value| case.serializer.serialize(topic, value)),
        Contender::new(&case.values, |value| serializer.serialize(topic, value)),
        Contender::awaiting(runtime, &case.values, |value| encoder.encode_struct(value, &subject)),
    ]);
    table.add(Measure::Serialize, name, [ours, peer]);
    table.add(Measure::BlockingSerialize, name, [blocking, ours]);

    let [ours, blocking, peer] = race([
        Contender::awaiting(runtime, frames, |frame| case.deserializer.deserialize(topic, frame)),
        Contender::new(frames, |frame| deserializer.deserialize(topic, frame)),
        Contender::awaiting(runtime, frames, peer_decode),
    ]);
    table.add(Measure::Deserialize, name, [ours, peer]);
    table.add(Measure::BlockingDeserialize, name, [blocking, ours]);
    Ok(())
}
