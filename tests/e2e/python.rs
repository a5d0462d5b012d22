//! Records exchanged both ways with Confluent's Python client, over Kafka and our server.

use std::io::Write;
use std::process::{Command, Stdio};

use protobuf_samples::{geo, shop};
use schemawire::avro::Avro;
use schemawire::json_schema::Json;
use schemawire::kafka::{Consumer, Producer, Record};
use schemawire::protobuf::{Protobuf, TypedMessage};
use schemawire::{
    Client, Decode, Deserializer, Encode, Format, IdPlacement, Listing, SchemaSource, Serializer, Side, TypeSchema,
};
use schemawire_registry_core::ParsedSchema;
use schemawire_registry_server::TestRegistry;
use serde_json::{Value, json};

use crate::support::{brokers, client_properties, fresh_name, in_time};

trait Exchanged:
    Format<Value: PartialEq + std::fmt::Debug + Send + Sync>
    + Encode<<Self as Format>::Value>
    + for<'de> Decode<'de, <Self as Format>::Value>
{
}

impl<F> Exchanged for F where
    F: Format<Value: PartialEq + std::fmt::Debug + Send + Sync>
        + Encode<<F as Format>::Value>
        + for<'de> Decode<'de, <F as Format>::Value>
{
}

/// A key or a value, as each language holds it.
struct Part<F: Format> {
    schema: SchemaSource,
    rust: F::Value,
    python: Value,
}

impl<F: Exchanged> Part<F> {
    fn serializer(&self, client: &Client, side: Side, placement: IdPlacement) -> Serializer<F> {
        Serializer::builder(client).side(side).id_placement(placement).build_with_schema(self.schema.clone()).unwrap()
    }

    fn deserializer(&self, client: &Client, side: Side) -> Deserializer<F> {
        Deserializer::builder(client).side(side).build_without_schema().unwrap()
    }
}

/// Has Python read the topic's first record, which it returns, and then write one.
fn run_python(job: &Value) -> Value {
    let interpreter =
        std::env::var("SCHEMAWIRE_PYTHON").expect("SCHEMAWIRE_PYTHON must be what scripts/python-env prints");
    let mut command = Command::new(interpreter);
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/python/peer.py"));
    let mut python = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    python.stdin.take().unwrap().write_all(job.to_string().as_bytes()).unwrap();
    let output = python.wait_with_output().unwrap();
    assert!(output.status.success(), "{job}\n{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

async fn exchange<K: Exchanged, V: Exchanged>(key: Part<K>, value: Part<V>) {
    let server = TestRegistry::start();
    let (client, properties) = (server.client(), client_properties(server.url()));
    let mut topics = Vec::new();
    for placement in [IdPlacement::Prefix, IdPlacement::Header] {
        let topic = fresh_name("python");
        let (keys, values) =
            (key.serializer(&client, Side::Key, placement), value.serializer(&client, Side::Value, placement));
        let producer = Producer::<K, V>::new(&properties, keys, values).unwrap();
        let record = Record::to(&topic).key(&key.rust).value(&value.rust).partition(0);
        in_time(producer.send_record(record).await.unwrap()).await.unwrap();

        let job = json!({
            "brokers": brokers(), "registry": server.url(), "topic": topic, "format": V::Schema::TYPE,
            "in_header": placement == IdPlacement::Header, "message": value.schema.record_name,
            "key": key.python, "value": value.python,
        });
        let read_by_python = tokio::task::spawn_blocking(move || run_python(&job)).await.unwrap();
        assert_eq!(read_by_python, json!([key.python, value.python]));

        let subject = format!("{topic}-value");
        let versions = client.versions(&subject, &Listing::default()).await.unwrap();
        assert_eq!(versions.len(), 1, "both languages must register the same schema");
        assert_eq!(client.latest(&subject).await.unwrap().references.len(), 1);
        topics.push(topic);
    }

    let (keys, values) = (key.deserializer(&client, Side::Key), value.deserializer(&client, Side::Value));
    let mut consumer = Consumer::<K, V>::new(&properties, keys, values).unwrap();
    consumer.subscribe(&[&topics[0], &topics[1]]).unwrap();
    for _one_record_from_each_language_in_each_topic in 0..4 {
        let record = in_time(consumer.recv()).await.unwrap();
        assert_eq!((record.key.as_ref(), record.value.as_ref()), (Some(&key.rust), Some(&value.rust)));
        for side in [Side::Key, Side::Value] {
            assert_eq!(record.header(side.header_name()).is_some(), *record.position.topic == topics[1]);
        }
    }
}

async fn exchange_json<F: Exchanged<Value = Value>>(place: &str, reference_name: &str, cart: &str) {
    let part = |schema, value: Value| Part::<F> { schema, rust: value.clone(), python: value };
    let value = json!({"id": 9_007_199_254_740_993_i64, "to": {"city": "Tromsø"}, "note": "fragile"});
    // Python refuses an Avro body of five bytes or fewer, even when the id is in a header.
    let key = part(SchemaSource::new(place), json!({"city": "Arequipa"}));
    exchange(key, part(SchemaSource::new(cart).import(reference_name, place), value)).await;
}

async fn exchange_protobuf<T: TypedMessage + PartialEq + std::fmt::Debug>(message: T, python: Value) {
    fn part<T: TypedMessage>(rust: T, python: Value) -> Part<Protobuf<T>> {
        Part { schema: Protobuf::<T>::type_schema().unwrap().unwrap(), rust, python }
    }
    exchange(part(geo::Place { city: "Lima".into() }, json!({"city": "Lima"})), part(message, python)).await;
}

#[tokio::test]
#[ignore = "needs Kafka and Python: run scripts/test"]
async fn avro_records_travel_both_ways() {
    let (place, cart) = (include_str!("../python/schemas/place.avsc"), include_str!("../python/schemas/cart.avsc"));
    exchange_json::<Avro<Value>>(place, "geo.Place", cart).await;
}

#[tokio::test]
#[ignore = "needs Kafka and Python: run scripts/test"]
async fn json_records_travel_both_ways() {
    let (place, cart) = (include_str!("../python/schemas/place.json"), include_str!("../python/schemas/cart.json"));
    exchange_json::<Json<Value>>(place, "place.json", cart).await;
}

#[tokio::test]
#[ignore = "needs Kafka and Python: run scripts/test"]
async fn protobuf_records_travel_both_ways() {
    let (to, at) = (geo::Place { city: "Tromsø".into() }, "2023-11-14T22:13:20.123Z");
    let cart = shop::Cart { id: 9_007_199_254_740_993, to: Some(to), at: Some(at.parse().unwrap()) };
    exchange_protobuf(cart, json!({"id": "9007199254740993", "to": {"city": "Tromsø"}, "at": at})).await;
}

#[tokio::test]
#[ignore = "needs Kafka and Python: run scripts/test"]
async fn a_protobuf_message_nested_after_a_map_travels_both_ways() {
    exchange_protobuf(shop::stock::Bin { size: shop::Size::Large.into() }, json!({"size": "LARGE"})).await;
}
