use protobuf_samples::{geo, shop};
use schemawire_registry_core::model::{Reference, Version};
use schemawire_registry_core::{
    ErrorKind, IdPlacement, Listing, Properties, Side, TopicRecordNameStrategy, schema_text,
};
use schemawire_registry_server::TestRegistry;
use schemawire_serde_protobuf::{Protobuf, ProtobufDeserializer, ProtobufSerializer, message_enum};

use crate::support::{framed, hex, proto3, register};

fn cart() -> shop::Cart {
    shop::Cart { id: 7, to: Some(geo::Place { city: "Oslo".into() }), at: Some(prost_types::Timestamp::default()) }
}

#[tokio::test]
async fn imports_become_references_and_built_in_ones_do_not() {
    let server = TestRegistry::start();
    let client = server.client();
    let bytes = ProtobufSerializer::<shop::Cart>::new(&client).unwrap().serialize("carts", &cart()).await.unwrap();
    let reader = ProtobufDeserializer::<shop::Cart>::new(&client).unwrap();
    assert_eq!(reader.deserialize("carts", &bytes).await.unwrap(), cart());

    let registered = client.latest("carts-value").await.unwrap();
    assert_eq!(registered.references, [Reference::new("geo/place.proto", "geo/place.proto", Version(1))]);
    assert_eq!(registered.schema, schema_text::<Protobuf<shop::Cart>>().unwrap());
    assert!(registered.schema.contains("repeated .shop.Stock.CountsEntry counts = 1;"), "{}", registered.schema);
}

#[tokio::test]
async fn built_in_imports_are_registered_on_request() {
    let server = TestRegistry::start();
    let client = server.client();
    let settings = Properties::from([("skip.known.types", "false"), ("schema.format", "serialized")]);
    let writer = ProtobufSerializer::<shop::Paid>::builder(&client).properties(&settings, Side::Value).unwrap();
    writer.build().unwrap().serialize("paid", &shop::Paid::default()).await.unwrap();
    let expected =
        ["confluent/meta.proto", "google/protobuf/descriptor.proto", "google/type/money.proto", "paid-value"];
    assert_eq!(client.subjects(&Listing::default()).await.unwrap(), expected);
    assert!(client.latest("paid-value").await.unwrap().schema.contains("\"PCI\""));
}

#[tokio::test]
async fn indexes_count_map_entries_only_where_the_registered_text_has_them() {
    let server = TestRegistry::start();
    let client = server.client();
    let bin = shop::stock::Bin { size: shop::Size::Large.into() };
    for (topic, normalize, indexes) in [("plain", false, "04 02 02"), ("normalized", true, "04 02 00")] {
        let writer =
            ProtobufSerializer::<shop::stock::Bin>::builder(&client).normalize_schemas(normalize).build().unwrap();
        let bytes = writer.serialize(topic, &bin).await.unwrap();
        assert_eq!(bytes[5..], hex(&format!("{indexes} 08 01")));
        let reader = ProtobufDeserializer::<shop::stock::Bin>::new(&client).unwrap();
        assert_eq!(reader.deserialize(topic, &bytes).await.unwrap(), bin);
    }
}

#[tokio::test]
async fn indexes_are_zigzag_with_the_count_first_and_zero_has_two_forms() {
    let server = TestRegistry::start();
    let client = server.client();
    let what = ProtobufSerializer::<shop::audit::What>::new(&client)
        .unwrap()
        .serialize("t", &shop::audit::What::default())
        .await
        .unwrap();
    assert_eq!(what[5..], hex("04 04 02"));
    let first =
        ProtobufSerializer::<shop::Cart>::new(&client).unwrap().serialize("t", &shop::Cart::default()).await.unwrap();
    assert_eq!(first[5..], hex("00"));
    let long_form = [&first[..5], &hex("02 00 08 07")].concat();
    let reader = ProtobufDeserializer::<shop::Cart>::new(&client).unwrap();
    assert_eq!(reader.deserialize("t", &long_form).await.unwrap().id, 7);
}

#[tokio::test]
async fn bad_indexes_make_a_bad_record_and_another_message_does_not() {
    let server = TestRegistry::start();
    let client = server.client();
    let id = register(&client, "t-value", &proto3("package shop; message Paid {} message Refunded {}")).await;
    let reader = ProtobufDeserializer::<shop::Paid>::new(&client).unwrap();
    for (rest, cause) in [
        ("", "missing, cut short or negative"),
        ("04 00", "missing, cut short or negative"),
        ("02 01", "missing, cut short or negative"),
        ("02 04", "no message at the indexes [2]"),
        ("04 00 00", "no message at the indexes [0, 0]"),
        ("00 08", "Paid.id"),
    ] {
        let error = reader.deserialize("t", &framed(id, rest)).await.unwrap_err();
        assert!(error.is_bad_record() && error.to_string().contains(cause), "{rest}: {error}");
    }
    let error = reader.deserialize("t", &framed(id, "02 02 08 07")).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Schema);
    assert!(error.message().contains("holds a `shop.Refunded`, and this deserializer reads `shop.Paid`"), "{error}");
}

#[tokio::test]
async fn both_placements_of_the_id_are_read_from_one_topic() {
    let server = TestRegistry::start();
    let client = server.client();
    let reader = ProtobufDeserializer::<shop::Cart>::new(&client).unwrap();
    for placement in [IdPlacement::Header, IdPlacement::Prefix] {
        let writer = ProtobufSerializer::<shop::Cart>::builder(&client).id_placement(placement).build().unwrap();
        let record = writer.serialize_record("carts", Some(&cart())).await.unwrap();
        assert_eq!(record.header.is_some(), placement == IdPlacement::Header);
        let headers = record.header.iter().map(|header| (header.name, &header.value[..]));
        assert_eq!(reader.deserialize_record("carts", record.payload.as_deref(), headers).await.unwrap(), Some(cart()));
    }
}

#[tokio::test]
async fn a_set_field_that_the_latest_schema_lacks_is_named() {
    let server = TestRegistry::start();
    let client = server.client();
    let older = proto3("package shop; message Refunded {} message Paid { int32 id = 1; }");
    let id = register(&client, "paid-value", &older).await;
    let writer = ProtobufSerializer::<shop::Paid>::builder(&client).use_latest_version(true).build().unwrap();
    let paid = shop::Paid { id: 7, ..shop::Paid::default() };
    assert_eq!(writer.serialize("paid", &paid).await.unwrap(), framed(id, "02 02 08 07"));

    let with_card = shop::Paid { card: Some(String::new()), ..paid.clone() };
    let error = writer.serialize("paid", &with_card).await.unwrap_err();
    assert_eq!(error.to_string(), "Paid.card: the chosen schema lacks this field, number 3");
    let error = writer.serialize("paid", &shop::Paid { id: 5_000_000_000, ..paid }).await.unwrap_err();
    assert_eq!(error.to_string(), "Paid.id: this int64 does not fit the int32 that the chosen schema has here");
}

#[tokio::test]
async fn a_value_is_never_read_under_another_meaning() {
    let server = TestRegistry::start();
    let client = server.client();
    let reader = ProtobufDeserializer::<shop::Refunded>::new(&client).unwrap();
    let largest = "08 ff ff ff ff ff ff ff ff ff 01";
    for (ty, body, read) in [("sint64", "08 02", None), ("uint64", largest, None), ("uint64", "08 02 10 01", Some(2))] {
        let text = proto3(&format!("package shop; message Refunded {{ {ty} id = 1; bool newer = 2; }}"));
        let id = register(&client, &format!("{ty}-value"), &text).await;
        let result = reader.deserialize(ty, &framed(id, &format!("00 {body}"))).await;
        assert_eq!(result.map(|refund| refund.id).map_err(|error| error.path()), read.ok_or("Refunded.id".to_owned()));
    }
}

#[tokio::test]
async fn a_field_of_another_type_is_the_readers_fault_and_a_value_out_of_range_the_records() {
    let server = TestRegistry::start();
    let client = server.client();
    let reader = ProtobufDeserializer::<shop::Refunded>::new(&client).unwrap();
    let cases = [
        ("sint64", "08 02", ErrorKind::Schema),
        ("string", "0a 01 37", ErrorKind::Schema),
        ("repeated int64", "0a 01 07", ErrorKind::Schema),
        ("uint64", "08 ff ff ff ff ff ff ff ff ff 01", ErrorKind::Data),
        ("string", "0a 05 37", ErrorKind::Data),
    ];
    for (ty, body, kind) in cases {
        let topic = ty.replace(' ', "-");
        let text = proto3(&format!("package shop; message Refunded {{ {ty} id = 1; }}"));
        let id = register(&client, &format!("{topic}-value"), &text).await;
        let error = reader.deserialize(&topic, &framed(id, &format!("00 {body}"))).await.unwrap_err();
        assert_eq!(error.kind(), kind, "{ty}: {error}");
    }
}

message_enum! {
    #[derive(Debug, PartialEq)]
    enum Event { Cart(shop::Cart), Refunded(shop::Refunded) }
}

#[tokio::test]
async fn events_from_several_files_are_read_into_one_enum() {
    let server = TestRegistry::start();
    let client = server.client();
    let carts = ProtobufSerializer::<shop::Cart>::builder(&client).subject_strategy(TopicRecordNameStrategy);
    let refunds = ProtobufSerializer::<shop::Refunded>::builder(&client).subject_strategy(TopicRecordNameStrategy);
    let cart_bytes = carts.build().unwrap().serialize("events", &cart()).await.unwrap();
    let mut refund_bytes = refunds.build().unwrap().serialize("events", &shop::Refunded { id: 7 }).await.unwrap();
    assert!(client.latest("events-shop.Refunded").await.is_ok());

    let reader = ProtobufDeserializer::<Event>::new(&client).unwrap();
    assert_eq!(reader.deserialize("events", &cart_bytes).await.unwrap(), Event::Cart(cart()));
    assert_eq!(reader.deserialize("events", &refund_bytes).await.unwrap(), Event::Refunded(shop::Refunded { id: 7 }));
    // The same bytes as the file's first message, which the enum lacks.
    refund_bytes[6] = 0;
    assert_eq!(reader.deserialize("events", &refund_bytes).await.unwrap_err().kind(), ErrorKind::Schema);
}
