use protobuf_samples::{geo, shop};
use schemawire_registry_core::model::SchemaRequest;
use schemawire_registry_core::{Client, IdHeader, Properties, Serialized, Side, WriteOptions};
use schemawire_registry_server::TestRegistry;
use schemawire_serde_protobuf::{Options, ProtobufDeserializer, ProtobufSerializer, message_enum};
use serde_json::Value;

use crate::support::{cases, hex, text};

message_enum! {
    enum Recorded {
        Place(geo::Place),
        Cart(shop::Cart),
        Stock(shop::Stock),
        Bin(shop::stock::Bin),
        What(shop::audit::What),
    }
}

async fn fill(client: &Client) {
    for case in cases("frames/registry.jsonl").into_iter().filter(|case| case["method"] == "POST") {
        let subject = text(&case, "path").split('/').nth(2).unwrap().replace("%2F", "/");
        let request: SchemaRequest = serde_json::from_value(case["body"].clone()).unwrap();
        let registered = client.register(&subject, &request, &WriteOptions::default()).await.unwrap();
        assert_eq!(registered.id.unwrap().0, case["reply"]["id"]);
    }
}

#[tokio::test]
async fn frames_that_java_wrote_are_read_and_written_byte_for_byte() {
    let server = TestRegistry::start();
    let client = server.client();
    fill(&client).await;
    let recorded: Vec<_> =
        cases("frames/frames.jsonl").into_iter().filter(|case| case["schemaType"] == "PROTOBUF").collect();
    assert!(!recorded.is_empty());
    for case in recorded {
        let (topic, about) = (text(&case, "topic"), text(&case, "about"));
        let side = if case["side"] == "key" { Side::Key } else { Side::Value };
        let mut settings = Properties::new().with("use.latest.version", "true");
        case["settings"]
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(key, value)| settings.set(key, value.as_str().unwrap()));
        let name = side.header_name();
        let header = case["headers"][name].as_str().map(|digits| IdHeader { name, value: hex(digits) });
        let expected = Serialized { payload: Some(hex(text(&case, "hex"))), header };
        let payload = expected.payload.as_deref();
        let headers = || expected.header.iter().map(|header| (header.name, &header.value[..]));

        let reader = ProtobufDeserializer::<Value>::builder(&client).side(side).build().unwrap();
        assert_eq!(
            reader.deserialize_record(topic, payload, headers()).await.unwrap().unwrap(),
            case["json"],
            "{about}"
        );
        let writer = ProtobufSerializer::<Value>::builder(&client).properties(&settings, side).unwrap();
        let writer = writer.options(Options::default().message(text(&case, "message"))).build().unwrap();
        assert_eq!(writer.serialize_record(topic, Some(&case["json"])).await.unwrap(), expected, "{about}");

        let reader = ProtobufDeserializer::<Recorded>::builder(&client).side(side).build().unwrap();
        let message = reader.deserialize_record(topic, payload, headers()).await.unwrap();
        let writer =
            ProtobufSerializer::<Recorded>::builder(&client).properties(&settings, side).unwrap().build().unwrap();
        assert_eq!(writer.serialize_record(topic, message.as_ref()).await.unwrap(), expected, "{about}");
    }
}
