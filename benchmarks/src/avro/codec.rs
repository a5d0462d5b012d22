//! The typed paths, beside serde_avro_fast and hand-written code.

use schemawire_registry_core::blocking::wait;
use serde::Deserialize;
use serde_avro_fast::Schema;
use serde_avro_fast::de::read::SliceRead;
use serde_avro_fast::de::{DeError, DeserializerConfig, DeserializerState};
use serde_avro_fast::ser::SerializerConfig;

use super::Times;
use super::by_hand::ByHand;
use super::case::{Case, HEADER};
use super::table::{Measure, Table};
use crate::records::Record;
use crate::timing::{Contender, allocator_calls, race};
use crate::{Result, agree};

/// serde_avro_fast's reading, with room for the deepest input.
pub fn peer_decode<'de, T: Deserialize<'de>>(frame: &'de [u8], schema: &Schema) -> Result<T, DeError> {
    let mut config = DeserializerConfig::new(schema);
    config.allowed_depth = 1000;
    T::deserialize(DeserializerState::with_config(SliceRead::new(&frame[HEADER..]), config).deserializer())
}

impl<R: Record + ByHand> Case<'_, R> {
    pub fn measure_codec(&self, table: &mut Table) -> Result<()> {
        let name = self.messages.name;
        let [ours, peer, by_hand] = self.encode()?;
        table.add(Measure::Encode, name, [ours, peer]);
        let schema = self.messages.schema.parse()?;
        let [our_reading, peers_reading] = self.owned_contenders(&schema)?;
        if self.is_in_order {
            table.add(Measure::EncodeByHand, name, [ours, by_hand]);
            let take = |frame: &Vec<u8>| R::take(&mut &frame[HEADER..]);
            for (value, frame) in self.pairs() {
                let mut body = Vec::new();
                value.put(&mut body);
                agree("the hand-written code", body == frame[HEADER..] && take(frame).as_ref() == Some(value))?;
            }
            let [ours, peer, by_hand] = race([our_reading, peers_reading, Contender::new(&self.messages.frames, take)]);
            table.add(Measure::Owned, name, [ours, peer]);
            table.add(Measure::DecodeByHand, name, [ours, by_hand]);
        } else {
            table.add(Measure::Owned, name, race([our_reading, peers_reading]));
        }
        if R::BORROWS {
            table.add(Measure::Borrowed, name, self.decode_borrowed()?);
        }
        Ok(())
    }

    fn encode(&self) -> Result<[f64; 3]> {
        let writer = wait(self.serializer.for_topic(&self.messages.topic))?;
        let schema = self.messages.schema.parse()?;
        let mut config = SerializerConfig::new(&schema);
        let (mut ours, mut theirs, mut by_hand) = (Vec::new(), Vec::new(), Vec::new());
        for (value, frame) in self.pairs() {
            theirs.clear();
            serde_avro_fast::to_datum(value, &mut theirs, &mut config)?;
            agree("serde_avro_fast", theirs == frame[HEADER..])?;
        }
        Ok(race([
            Contender::new(&self.values, |value| {
                ours.clear();
                writer.write(value, &mut ours)
            }),
            Contender::new(&self.values, |value| {
                theirs.clear();
                serde_avro_fast::to_datum(value, &mut theirs, &mut config).map(drop)
            }),
            Contender::new(&self.values, |value| {
                by_hand.clear();
                value.put(std::hint::black_box(&mut by_hand));
            }),
        ]))
    }
}

impl<R: Record> Case<'_, R> {
    pub fn allocator_calls(&self) -> Result<u32> {
        let writer = wait(self.serializer.for_topic(&self.messages.topic))?;
        let mut buffer = Vec::with_capacity(1 << 20);
        let mut outcome = Ok(());
        let calls = allocator_calls(|| outcome = self.values.iter().try_for_each(|it| writer.write(it, &mut buffer)));
        Ok(outcome.map(|()| calls)?)
    }

    pub fn decode_owned(&self) -> Result<Times> {
        Ok(race(self.owned_contenders(&self.messages.schema.parse()?)?))
    }

    fn owned_contenders<'a>(&'a self, schema: &'a Schema) -> Result<[Contender<'a>; 2]> {
        let ours = |frame: &'a Vec<u8>| self.deserializer.deserialize(&self.messages.topic, frame);
        let theirs = |frame: &'a Vec<u8>| peer_decode::<R>(frame, schema);
        for (value, frame) in self.pairs() {
            agree("Schemawire", wait(ours(frame))? == *value)?;
            agree("serde_avro_fast", theirs(frame)? == *value)?;
        }
        let frames = &self.messages.frames;
        Ok([Contender::awaiting(&self.messages.bench.runtime, frames, ours), Contender::new(frames, theirs)])
    }

    fn decode_borrowed<'a>(&'a self) -> Result<Times> {
        let (frames, schema) = (&self.messages.frames, self.messages.schema.parse()?);
        let ours =
            |frame: &'a Vec<u8>| self.deserializer.deserialize_as::<R::Borrowed<'a>>(&self.messages.topic, frame);
        let theirs = |frame: &'a Vec<u8>| peer_decode::<R::Borrowed<'a>>(frame, &schema);
        for (value, frame) in self.pairs() {
            let expected = serde_json::to_vec(value)?;
            agree("Schemawire", serde_json::to_vec(&wait(ours(frame))?)? == expected)?;
            agree("serde_avro_fast", serde_json::to_vec(&theirs(frame)?)? == expected)?;
        }
        let frames: Vec<_> = frames.iter().collect();
        let runtime = &self.messages.bench.runtime;
        Ok(race([Contender::awaiting(runtime, &frames, |it| ours(it)), Contender::new(&frames, |it| theirs(it))]))
    }
}
