//! apache-avro's values and JSON text, beside schema_registry_converter.

use schemawire_registry_core::blocking::wait;
use schemawire_serde_avro::{
    AvroDeserializer, AvroSerializer, GenericAvroDeserializer, GenericAvroSerializer, PlainJson,
};
use serde_json::Value as Json;

use super::Times;
use super::case::Messages;
use super::sdk::PEER;
use super::table::{Measure, Table};
use crate::timing::{Contender, race};
use crate::{Result, agree};

impl Messages<'_> {
    pub fn measure_dynamic(&self, table: &mut Table) -> Result<()> {
        let (runtime, topic) = (&self.bench.runtime, &self.topic);
        let serializer = GenericAvroSerializer::with_schema(&self.bench.client, &self.schema)?;
        let deserializer = GenericAvroDeserializer::new(&self.bench.client)?;
        let ((encoder, subject), decoder) = (self.peer_encoder(), self.peer_decoder());
        let (mut values, mut peer_values) = (Vec::new(), Vec::new());
        for frame in &self.frames {
            let value = wait(deserializer.deserialize(topic, frame))?;
            let peer_value = runtime.block_on(decoder.decode(Some(frame)))?.value;
            // The two use different versions of apache-avro.
            agree(PEER, Json::try_from(value.clone())? == Json::try_from(peer_value.clone())?)?;
            let ours = wait(serializer.serialize(topic, &value))?;
            agree("Schemawire", wait(deserializer.deserialize(topic, &ours))? == value)?;
            let theirs = runtime.block_on(encoder.encode_value(peer_value.clone(), &subject))?;
            agree(PEER, wait(deserializer.deserialize(topic, &theirs))? == value)?;
            values.push(value);
            peer_values.push(peer_value);
        }

        // The peer consumes its value, and is not charged for the copy or for dropping it.
        let [ours, peer, copy] = race([
            Contender::awaiting(runtime, &values, |value| serializer.serialize(topic, value)),
            Contender::awaiting(runtime, &peer_values, |value| encoder.encode_value(value.clone(), &subject)),
            Contender::new(&peer_values, Clone::clone),
        ]);
        table.add(Measure::FromDynamic, self.name, [ours, peer - copy]);
        let times = race([
            Contender::awaiting(runtime, &self.frames, |frame| deserializer.deserialize(topic, frame)),
            Contender::awaiting(runtime, &self.frames, |frame| decoder.decode(Some(frame))),
        ]);
        table.add(Measure::ToDynamic, self.name, times);

        // The peer prints bytes and decimals as arrays of numbers, which is another job than ours.
        if !self.schema.contains(r#""bytes""#) {
            table.add(Measure::ToJson, self.name, self.decode_json()?);
        }
        Ok(())
    }

    fn decode_json(&self) -> Result<Times> {
        let (runtime, topic, decoder) = (&self.bench.runtime, &self.topic, self.peer_decoder());
        let deserializer = AvroDeserializer::<PlainJson>::new(&self.bench.client)?;
        let theirs = async |frame: &Vec<u8>| -> Result<String> {
            Ok(serde_json::to_string(&Json::try_from(decoder.decode(Some(frame)).await?.value)?)?)
        };
        for frame in &self.frames {
            let PlainJson(ours) = wait(deserializer.deserialize(topic, frame))?;
            agree(PEER, runtime.block_on(theirs(frame))?.parse::<Json>()? == ours.parse::<Json>()?)?;
        }
        Ok(race([
            Contender::awaiting(runtime, &self.frames, |frame| deserializer.deserialize(topic, frame)),
            Contender::awaiting(runtime, &self.frames, theirs),
        ]))
    }

    pub fn encode_json(&self) -> Result<Times> {
        let (runtime, topic, (encoder, subject)) = (&self.bench.runtime, &self.topic, self.peer_encoder());
        let serializer = AvroSerializer::<PlainJson>::with_schema(&self.bench.client, &self.schema)?;
        let deserializer = AvroDeserializer::<PlainJson>::new(&self.bench.client)?;
        let read = |frame: &[u8]| wait(deserializer.deserialize(topic, frame));
        let schema = peer_avro::Schema::parse_str(&self.schema)?;
        let theirs = async |text: &PlainJson| -> Result<Vec<u8>> {
            let value = peer_avro::types::Value::try_from(text.0.parse::<Json>()?)?.resolve(&schema)?;
            Ok(encoder.encode_value(value, &subject).await?)
        };
        let texts = self.frames.iter().map(|frame| read(frame)).collect::<Result<Vec<_>, _>>()?;
        for (text, frame) in texts.iter().zip(&self.frames) {
            agree("Schemawire", wait(serializer.serialize(topic, text))? == *frame)?;
            agree(PEER, read(&runtime.block_on(theirs(text))?)?.0.parse::<Json>()? == text.0.parse::<Json>()?)?;
        }
        Ok(race([
            Contender::awaiting(runtime, &texts, |text| serializer.serialize(topic, text)),
            Contender::awaiting(runtime, &texts, theirs),
        ]))
    }
}
