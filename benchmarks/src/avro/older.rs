//! Messages from an earlier version of a record's schema.

use schemawire_registry_core::blocking::wait;
use schemawire_serde_avro::{AvroSerializer, Decoder, Encoder, Generic, Schema};
use serde_json::{Value, json};

use super::case::{Case, HEADER, Messages};
use crate::Result;
use crate::records::Record;

impl<R: Record> Case<'_, R> {
    /// The same values, written when each record had a field that has since gone and lacked its last optional one.
    pub fn written_earlier(&self) -> Result<Self> {
        let Messages { bench, name, .. } = self.messages;
        let topic = format!("{name}-earlier");
        let mut schema = serde_json::from_str(&self.messages.schema)?;
        age(&mut schema);
        let text = schema.to_string();
        let (current, earlier): (Schema, Schema) = (self.messages.schema.parse()?, text.parse()?);
        let (downgrade, upgrade) = (Decoder::resolving(&current, &earlier)?, Decoder::resolving(&earlier, &current)?);
        let serializer = AvroSerializer::<Generic>::with_schema(&bench.client, &text)?;
        let (mut values, mut frames) = (Vec::new(), Vec::new());
        for frame in &self.messages.frames {
            let value: Generic = downgrade.decode(&frame[HEADER..])?;
            values.push(upgrade.decode(&Encoder::new(&earlier).encode(&value)?)?);
            frames.push(wait(serializer.serialize(&topic, &value))?);
        }
        let (serializer, deserializer) = (self.serializer.clone(), self.deserializer.clone());
        let messages = Messages { bench, name, topic, schema: text, frames };
        Ok(Self { messages, values, serializer, deserializer, is_in_order: false })
    }
}

fn age(schema: &mut Value) {
    if let Some(fields) = schema.get_mut("fields").and_then(Value::as_array_mut) {
        fields.pop_if(|field| field.get("default").is_some());
        fields.insert(1, json!({"name": "legacy_id", "type": "long", "default": 1_234_567}));
    }
    match schema {
        Value::Array(items) => items.iter_mut().for_each(age),
        Value::Object(members) => members.values_mut().for_each(age),
        _ => {}
    }
}
