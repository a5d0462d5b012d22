use schemawire_registry_core::{Properties, Side};
use schemawire_serde_kafka::{Integer, Long, PlainFormat, Utf8, Uuid, WriteFormatFromProperties};

fn encoded<F: PlainFormat>(value: &F::Input) -> Vec<u8> {
    let mut out = Vec::new();
    F::encode(value, &mut out);
    out
}

#[test]
fn plain_formats_have_javas_bytes() {
    assert_eq!(encoded::<Long>(&-2), [255, 255, 255, 255, 255, 255, 255, 254]);
    assert_eq!(encoded::<Integer>(&258), [0, 0, 1, 2]);
    assert_eq!(Integer::decode(&[0, 0, 1, 2]).unwrap(), 258);
    let text = b"123e4567-e89b-12d3-a456-426614174000";
    assert_eq!(encoded::<Uuid>(&Uuid::decode(text).unwrap()), text);
}

#[test]
fn bytes_of_another_format_are_a_bad_record() {
    assert!(Long::decode(&[0, 0, 0, 1]).unwrap_err().is_bad_record());
    assert!(Utf8::decode(&[0xff]).unwrap_err().is_bad_record());
    assert!(Uuid::decode(&[7; 16]).unwrap_err().is_bad_record());
}

#[test]
fn a_class_or_encoding_that_disagrees_with_the_type_is_refused() {
    let long_keys = Properties::from([("key.serializer", "org.apache.kafka.common.serialization.LongSerializer")]);
    Long::serializer(&long_keys, Side::Key).unwrap();
    Utf8::serializer(&long_keys, Side::Value).unwrap();
    assert!(Utf8::serializer(&long_keys, Side::Key).unwrap_err().message().starts_with("key.serializer cannot be"));
    assert!(Utf8::serializer(&Properties::from([("serializer.encoding", "UTF-16")]), Side::Key).is_err());
}
