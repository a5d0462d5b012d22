//! What the format adds to the codec.

use std::sync::Arc;

use schemawire_registry_core::{
    Decode, Encode, ErrorKind, Format, Frame, Properties, ReaderSchema, SchemaSource, TypeSchema,
};
use schemawire_serde_avro::{Avro, AvroOptions, GenericAvro, PlainJson};

use crate::codec_support::*;

type Blob = Avro<Vec<u8>>;

fn round_trip(writer: &str, reader: &str, value: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let (writer, reader, options) = (Arc::new(schema(writer)), Arc::new(schema(reader)), AvroOptions::default());
    let mut payload = vec![0, 0, 0, 0, 1];
    Blob::encode(&Blob::write_plan(&writer, None, &options).unwrap(), value, &mut payload).unwrap();
    let plan = Blob::read_plan(&writer, ReaderSchema::Chosen(&reader), &options).unwrap();
    let frame = Frame::parse(None, &payload, false).unwrap();
    (frame.body.to_vec(), Blob::decode(&plan, frame.indexes, frame.body).unwrap())
}

#[test]
fn top_level_bytes_have_no_length_in_a_frame() {
    let (bytes, optional) = (r#""bytes""#, r#"["null","bytes"]"#);
    for value in [hex("CAFE"), Vec::new(), vec![7; 200]] {
        assert_eq!(round_trip(bytes, bytes, &value), (value.clone(), value.clone()));
        assert_eq!(round_trip(bytes, optional, &value), (value.clone(), value));
    }
    assert_eq!(round_trip(optional, bytes, &hex("CAFE")), (hex("02 04 CAFE"), hex("CAFE")));
    assert_eq!(encode(bytes, &hex("CAFE")).unwrap(), hex("04 CAFE"));
    let decimal = |scale| format!(r#"{{"type":"bytes","logicalType":"decimal","precision":5,"scale":{scale}}}"#);
    assert_eq!(round_trip(&decimal(1), &decimal(2), &[1]), (vec![1], vec![10]));
}

#[test]
fn options_are_read_from_properties() {
    let properties = Properties::from([
        ("avro.fail.on.trailing.data", "TRUE"),
        ("avro.remove.java.properties", "true"),
        ("avro.max.depth", "9"),
        ("avro.max.empty.values", "7"),
    ]);
    let all = AvroOptions::default().fail_on_trailing_data(true).remove_java_properties(true);
    assert_eq!(Blob::options(&properties).unwrap(), all.max_depth(9).max_empty_values(7));
    assert_eq!(Blob::options(&properties.with("avro.max.depth", "-1")).unwrap_err().kind(), ErrorKind::Config);
}

#[test]
fn java_properties_are_removed_on_request() {
    let text = r#"{"type":"map","values":{"type":"string","avro.java.string":"String"},"avro.java.string":"String"}"#;
    let source = SchemaSource::new(text).import("a", text);
    assert_eq!(Blob::prepare(source.clone(), &AvroOptions::default()).unwrap(), source);
    let bare = r#"{"type":"map","values":{"type":"string"}}"#;
    let prepared = Blob::prepare(source, &AvroOptions::default().remove_java_properties(true));
    assert_eq!(prepared.unwrap(), SchemaSource::new(bare).import("a", bare));
}

#[test]
fn only_static_types_have_a_schema_of_their_own() {
    assert_eq!(Blob::type_schema().unwrap().unwrap().text, r#""bytes""#);
    for dynamic in [GenericAvro::type_schema, Avro::<serde_json::Value>::type_schema, Avro::<PlainJson>::type_schema] {
        assert_eq!(dynamic().unwrap(), None);
    }
}
