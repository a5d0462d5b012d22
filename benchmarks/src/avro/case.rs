//! An input, as values and as messages.

use schemawire_registry_core::blocking::wait;
use schemawire_serde_avro::{AvroDeserializer, AvroSchema, AvroSerializer};

use super::Bench;
use crate::Result;
use crate::records::Record;

/// The magic byte and the id.
pub const HEADER: usize = 5;

/// The messages of one topic and one writer's schema.
pub struct Messages<'b> {
    pub bench: &'b Bench,
    /// How rows call them.
    pub name: &'static str,
    pub topic: String,
    pub schema: String,
    pub frames: Vec<Vec<u8>>,
}

/// Messages with the values that they read as.
pub struct Case<'b, R: Record> {
    pub messages: Messages<'b>,
    pub values: Vec<R>,
    pub serializer: AvroSerializer<R>,
    pub deserializer: AvroDeserializer<R>,
    /// Whether the schema has the fields in the struct's order, which the hand-written code relies on.
    pub is_in_order: bool,
}

impl<'b, R: Record> Case<'b, R> {
    /// The record's samples with its derived schema.
    pub fn derived(bench: &'b Bench) -> Result<Self>
    where
        R: AvroSchema,
    {
        Self::new(bench, R::NAME, R::schema_text()?, R::samples(), AvroDeserializer::new(&bench.client)?)
    }

    pub fn new(
        bench: &'b Bench,
        name: &'static str,
        schema: String,
        values: Vec<R>,
        deserializer: AvroDeserializer<R>,
    ) -> Result<Self> {
        let topic = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        let serializer = AvroSerializer::with_schema(&bench.client, &schema)?;
        let writer = wait(serializer.for_topic(&topic))?;
        let mut frames = vec![Vec::new(); values.len()];
        values.iter().zip(&mut frames).try_for_each(|(value, frame)| writer.write(value, frame))?;
        let messages = Messages { bench, name, topic, schema, frames };
        Ok(Self { messages, values, serializer, deserializer, is_in_order: true })
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&R, &Vec<u8>)> {
        self.values.iter().zip(&self.messages.frames)
    }
}
