//! The blocking front, with and without a runtime around it.

use schemawire::avro::{AvroDeserializer, AvroSerializer};
use schemawire::blocking::wait;
use schemawire::testing::TestRegistry;

use crate::orders::{ORDER, Order};

fn round_trip() {
    let registry = TestRegistry::start();
    let client = registry.client();
    let serializer = AvroSerializer::<Order>::new(&client).unwrap().blocking();
    let deserializer = AvroDeserializer::<Order>::new(&client).unwrap().blocking();
    // More cold calls than a tokio task's budget allows between two yields.
    for topic in (0..100).map(|number| format!("t{number}")) {
        assert_eq!(deserializer.deserialize(&topic, &serializer.serialize(&topic, &ORDER).unwrap()).unwrap(), ORDER);
    }
    assert_eq!(wait(client.usage()).unwrap().live, 100);
}

#[test]
fn works_without_a_runtime() {
    round_trip();
}

#[tokio::test]
async fn works_on_the_only_thread_of_a_runtime() {
    tokio::spawn(async { round_trip() }).await.unwrap();
}

#[test]
fn a_client_outlives_the_runtime_that_first_used_it() {
    let registry = TestRegistry::start();
    let client = registry.client();
    for _ in 0..2 {
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(client.ping()).unwrap();
    }
}
