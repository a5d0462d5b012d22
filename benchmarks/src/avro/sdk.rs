//! The one-call async paths, beside schema_registry_converter.

use schema_registry_converter::async_impl::avro::{AvroDecoder, AvroEncoder};
use schema_registry_converter::async_impl::schema_registry::SrSettings;
use schema_registry_converter::schema_registry_common::SubjectNameStrategy;

use super::codec::{Case, agree};
use super::{Bench, Times};
use crate::Result;
use crate::records::Record;
use crate::timing::{Contender, race};

fn settings(bench: &Bench) -> SrSettings {
    SrSettings::new(bench.registry.url().to_owned())
}

pub fn serialize<R: Record>(case: &Case<'_, R>) -> Result<Times> {
    let runtime = &case.bench.runtime;
    // The peer writes with a subject's latest version, so it gets a subject that has just this one.
    let topic = format!("{}-current", R::NAME);
    runtime.block_on(case.serializer.for_topic(&topic))?;
    let (encoder, subject) =
        (AvroEncoder::new(settings(case.bench)), SubjectNameStrategy::TopicNameStrategy(topic, false));
    for value in &case.values {
        // It writes a map's entries in any order.
        let frame = runtime.block_on(encoder.encode_struct(value, &subject))?;
        agree(
            "schema_registry_converter",
            runtime.block_on(case.deserializer.deserialize(R::NAME, &frame))? == *value,
        )?;
    }
    Ok(race([
        Contender::awaiting(runtime, &case.values, |value| case.serializer.serialize(R::NAME, value)),
        Contender::awaiting(runtime, &case.values, |value| encoder.encode_struct(value, &subject)),
    ]))
}

pub fn deserialize<R: Record>(case: &Case<'_, R>) -> Result<Times> {
    let (runtime, decoder) = (&case.bench.runtime, AvroDecoder::new(settings(case.bench)));
    let theirs =
        async |frame: &Vec<u8>| -> Result<R> { Ok(peer_avro::from_value(&decoder.decode(Some(frame)).await?.value)?) };
    for (value, frame) in case.pairs() {
        agree("schema_registry_converter", runtime.block_on(theirs(frame))? == *value)?;
    }
    Ok(race([
        Contender::awaiting(runtime, &case.frames, |frame| case.deserializer.deserialize(R::NAME, frame)),
        Contender::awaiting(runtime, &case.frames, |frame| theirs(frame)),
    ]))
}
