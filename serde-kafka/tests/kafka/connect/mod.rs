//! Converters, against our own registry.

mod avro;
mod exactness;
mod json;
mod protobuf;
mod round_trips;
mod settings;

use schemawire_registry_core::blocking::wait;
use schemawire_registry_core::model::{Reference, SchemaRequest, SchemaType};
use schemawire_registry_core::{Properties, Result, Side, WriteOptions};
use schemawire_registry_server::TestRegistry;
use schemawire_serde_kafka::connect::{Converter, Data, Value};

const AVRO: &str = "io.confluent.connect.avro.AvroConverter";
const JSON: &str = "io.confluent.connect.json.JsonSchemaConverter";
const PROTOBUF: &str = "io.confluent.connect.protobuf.ProtobufConverter";

struct Bench(TestRegistry);

impl Bench {
    fn start() -> Self {
        Self(TestRegistry::start())
    }

    fn try_converter(&self, class: &str, keys: &[(&str, &str)]) -> Result<Converter> {
        let mut properties = Properties::from([("value.converter", class)]);
        properties.set("value.converter.schema.registry.url", self.0.url());
        properties.extend(keys.iter().map(|(key, value)| (format!("value.converter.{key}"), value)));
        Converter::from_properties(&properties, Side::Value)
    }

    fn converter(&self, class: &str, keys: &[(&str, &str)]) -> Converter {
        self.try_converter(class, keys).unwrap()
    }

    /// Registers a schema for a topic's values, and gives the start of its frames.
    fn register(&self, topic: &str, kind: SchemaType, text: &str, references: &[Reference]) -> Vec<u8> {
        let request = SchemaRequest { references: references.to_vec(), ..SchemaRequest::new(kind, text) };
        let registered = wait(self.0.client().register(&format!("{topic}-value"), &request, &WriteOptions::default()));
        [&[0][..], &registered.unwrap().id.unwrap().0.to_be_bytes()].concat()
    }

    /// Writes to a new topic, and reads back.
    fn round_trip(&self, class: &str, keys: &[(&str, &str)], data: &Data) -> Result<Data> {
        let (converter, topic) = (self.converter(class, keys), format!("topic-{}", fastrand::u64(..)));
        read(&converter, &topic, &write(&converter, &topic, data)?)
    }

    /// The text that the registry holds for the id in a frame.
    fn schema_of(&self, frame: &[u8]) -> String {
        let id = schemawire_registry_core::Frame::parse(None, frame, false).unwrap().schema;
        wait(self.0.client().resolve(id, None)).unwrap().registered.schema.clone()
    }
}

fn read(converter: &Converter, topic: &str, frame: &[u8]) -> Result<Data> {
    wait(converter.to_data(topic, Some(frame), &[])).map(Option::unwrap)
}

fn write(converter: &Converter, topic: &str, data: &Data) -> Result<Vec<u8>> {
    wait(converter.to_bytes(topic, Some(data))).map(|written| written.payload.unwrap())
}

fn decimal(text: &str) -> Value {
    Value::Decimal(text.parse().unwrap())
}

fn branch(name: &str, value: impl Into<Value>) -> Value {
    Value::Union(name.into(), Box::new(value.into()))
}

#[track_caller]
fn assert_bad<T: std::fmt::Debug>(outcome: Result<T>, words: &str) {
    let error = outcome.unwrap_err();
    assert!(error.is_bad_record() && error.to_string().contains(words), "{error:?}");
}
