//! The typed paths, beside serde_avro_fast.

use schemawire_serde_avro::{AvroDeserializer, AvroSchema, AvroSerializer};
use serde_avro_fast::ser::SerializerConfig;

use super::{Bench, Times};
use crate::Result;
use crate::records::Record;
use crate::timing::{Contender, allocator_calls, race};

/// The magic byte and the id.
pub const HEADER: usize = 5;

/// Messages of one writer's schema, with the values that they read as.
pub struct Case<'b, R: Record> {
    pub bench: &'b Bench,
    pub values: Vec<R>,
    pub frames: Vec<Vec<u8>>,
    /// The writer's schema.
    pub schema: String,
    pub serializer: AvroSerializer<R>,
    pub deserializer: AvroDeserializer<R>,
}

/// Fails unless a contender gave what it should.
pub fn agree(contender: &str, is_same: bool) -> Result<()> {
    if is_same { Ok(()) } else { Err(format!("{contender} gives another value").into()) }
}

impl<'b, R: Record> Case<'b, R> {
    pub fn new(bench: &'b Bench) -> Result<Self>
    where
        R: AvroSchema,
    {
        Self::with_schema(bench, R::schema_text()?, AvroDeserializer::new(&bench.client)?)
    }

    pub fn with_schema(bench: &'b Bench, schema: String, deserializer: AvroDeserializer<R>) -> Result<Self> {
        let (values, serializer) = (R::samples(), AvroSerializer::with_schema(&bench.client, &schema)?);
        let frames = values.iter().map(|value| bench.runtime.block_on(serializer.serialize(R::NAME, value)));
        Ok(Self { bench, frames: frames.collect::<Result<_, _>>()?, values, schema, serializer, deserializer })
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&R, &Vec<u8>)> {
        self.values.iter().zip(&self.frames)
    }

    pub fn encode(&self) -> Result<Times> {
        let writer = self.bench.runtime.block_on(self.serializer.for_topic(R::NAME))?;
        let schema = self.schema.parse()?;
        let mut config = SerializerConfig::new(&schema);
        for (value, frame) in self.pairs() {
            agree("serde_avro_fast", serde_avro_fast::to_datum_vec(value, &mut config)? == frame[HEADER..])?;
        }
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        Ok(race([
            Contender::new(&self.values, |value| {
                ours.clear();
                writer.write(value, &mut ours)
            }),
            Contender::new(&self.values, |value| {
                theirs.clear();
                serde_avro_fast::to_datum(value, &mut theirs, &mut config).map(drop)
            }),
        ]))
    }

    pub fn allocator_calls(&self) -> Result<u32> {
        let writer = self.bench.runtime.block_on(self.serializer.for_topic(R::NAME))?;
        let mut buffer = Vec::with_capacity(1 << 20);
        let mut outcome = Ok(());
        let calls = allocator_calls(|| outcome = self.values.iter().try_for_each(|it| writer.write(it, &mut buffer)));
        agree("the allocation count", allocator_calls(|| drop(std::hint::black_box(Box::new(0)))) > 0)?;
        Ok(outcome.map(|()| calls)?)
    }

    pub fn decode_owned(&self) -> Result<Times> {
        let (runtime, schema) = (&self.bench.runtime, self.schema.parse()?);
        let ours = |frame| self.deserializer.deserialize(R::NAME, frame);
        let theirs = |frame: &Vec<u8>| serde_avro_fast::from_datum_slice::<R>(&frame[HEADER..], &schema);
        for (value, frame) in self.pairs() {
            agree("Schemawire", runtime.block_on(ours(frame))? == *value)?;
            agree("serde_avro_fast", theirs(frame)? == *value)?;
        }
        Ok(race([
            Contender::awaiting(runtime, &self.frames, |frame| ours(frame)),
            Contender::new(&self.frames, theirs),
        ]))
    }

    pub fn decode_borrowed<'a>(&'a self) -> Result<Times> {
        let (runtime, schema) = (&self.bench.runtime, self.schema.parse()?);
        let ours = |frame: &'a Vec<u8>| self.deserializer.deserialize_as::<R::Borrowed<'a>>(R::NAME, frame);
        let theirs =
            |frame: &'a Vec<u8>| serde_avro_fast::from_datum_slice::<R::Borrowed<'a>>(&frame[HEADER..], &schema);
        for (value, frame) in self.pairs() {
            let expected = serde_json::to_value(value)?;
            agree("Schemawire", serde_json::to_value(runtime.block_on(ours(frame))?)? == expected)?;
            agree("serde_avro_fast", serde_json::to_value(theirs(frame)?)? == expected)?;
        }
        let frames: Vec<_> = self.frames.iter().collect();
        Ok(race([
            Contender::awaiting(runtime, &frames, |frame| ours(frame)),
            Contender::new(&frames, |frame| theirs(frame)),
        ]))
    }
}
