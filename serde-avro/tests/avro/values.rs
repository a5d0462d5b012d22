//! Numbers, bytes, arrays and maps.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::{Deserialize, Serialize, Serializer};

use crate::codec_support::*;
use crate::support::record;

const INTS: &str = r#"{"type":"array","items":"int"}"#;

#[test]
fn integers_of_every_width_match_apache_avro() {
    let long = apache_avro::Schema::Long;
    let writer = apache_avro::writer::datum::GenericDatumWriter::builder(&long).build().unwrap();
    for value in (0..64).flat_map(|shift| [1_i64 << shift, (1_i64 << shift).wrapping_sub(1)]).flat_map(|it| [it, !it]) {
        let bytes = writer.write_value_to_vec(value).unwrap();
        assert_eq!(encode(r#""long""#, &value).unwrap(), bytes);
        for padding in [0, 12] {
            assert_eq!(decode(r#""long""#, &[&bytes[..], &vec![0xFF; padding]].concat()).ok(), Some(value));
        }
    }
}

#[test]
fn a_number_that_does_not_fit_is_a_range_error_with_its_path() {
    #[derive(Debug, Serialize, Deserialize)]
    struct Counter<T> {
        count: T,
    }
    let of = |kind: &str| record("Counter", &format!(r#"{{"name":"count","type":"{kind}"}}"#));
    let bytes = encode(&of("long"), &Counter { count: 5_000_000_000_i64 }).unwrap();
    assert_refused(decode::<Counter<i32>>(&of("long"), &bytes), "Counter.count: invalid value: integer `5000000000`");
    assert_refused(decode::<Counter<i64>>(&of("int"), &bytes), "Counter.count: 5000000000 is out of range for an int");
    assert_refused(decode::<Counter<u64>>(&of("long"), &[1]), "Counter.count: invalid value: integer `-1`");
    assert_refused(encode(&of("long"), &Counter { count: u64::MAX }), "Counter.count: expected long, found 1844");
    assert_refused(encode(&of("int"), &Counter { count: 1_i64 << 31 }), "2147483648, which is out of range");
    assert_refused(encode(&of("float"), &Counter { count: 1e300 }), "1e300, which is out of range");
    let huge = 1e300_f64.to_le_bytes();
    assert_refused(decode::<Counter<f32>>(&of("double"), &huge), "Counter.count: the double is out of range for f32");
    assert_eq!(decode(r#""double""#, &f64::INFINITY.to_le_bytes()).ok(), Some(f32::INFINITY));
    assert_refused(encode(&of("long"), &Counter { count: 1.5 }), "expected long, found floating-point number");
}

#[test]
fn an_error_names_each_step_of_its_path() {
    let text = record("Order", r#"{"name":"lines","type":{"type":"array","items":{"type":"map","values":"int"}}}"#);
    let value = serde_json::json!({"lines": [{}, {"price": "high"}]});
    assert_refused(encode(&text, &value), r#"Order.lines[1]["price"]: expected int, found string"#);
    #[derive(Debug, Deserialize)]
    struct Order {
        #[serde(rename = "lines")]
        _lines: Vec<BTreeMap<String, bool>>,
    }
    assert_mismatch(decode::<Order>(&text, &hex("04 00 02 0241 02 00 00")), r#"Order.lines[1]["A"]: invalid type"#);
}

#[test]
fn sized_blocks_are_read_and_skipped() {
    assert_eq!(decode(INTS, &hex("03 04 02 04 00")).ok(), Some(vec![1, 2]));
    assert_eq!(decode(INTS, &hex("02 02 01 02 04 02 06 00")).ok(), Some([1, 2, 3]));
    let map = r#"{"type":"map","values":"int"}"#;
    assert_eq!(decode(map, &hex("01 06 0241 02 00")).ok(), Some(BTreeMap::from([("A", 1)])));
    let kept = r#"{"name":"kept","type":"int"}"#;
    let writer = record("R", &format!(r#"{{"name":"a","type":{INTS}}},{{"name":"m","type":{map}}},{kept}"#));
    let bytes = hex("03 04 02 04 02 06 00  01 06 0241 02 00  0E");
    assert_eq!(resolve(&writer, &record("R", kept), &bytes).ok(), Some(BTreeMap::from([("kept".to_owned(), 7)])));
}

#[test]
fn the_schema_decides_how_bytes_are_written() {
    const FIXED: &str = r#"{"type":"fixed","name":"Four","size":4}"#;
    for (text, wire) in [(r#""bytes""#, "08 01020304"), (FIXED, "01020304"), (INTS, "08 02040608 00")] {
        assert_wire(text, [1_u8, 2, 3, 4], wire);
        assert_wire(text, vec![1_u8, 2, 3, 4], wire);
        assert_wire(text, Bytes::from_static(&[1, 2, 3, 4]), wire);
        assert_wire(text, serde_bytes::ByteBuf::from([1, 2, 3, 4]), wire);
        assert_eq!(encode(text, &[1_u8, 2, 3, 4][..]).unwrap(), hex(wire));
    }
    assert_wire(r#""bytes""#, vec![7_u8; 100], &format!("C801{}", "07".repeat(100)));
    assert_refused(encode(FIXED, &[1_u8, 2, 3]), "expected fixed Four of 4 bytes, found 3 bytes");
    assert_refused(encode(r#""bytes""#, &[1, 256]), "[1]: expected a byte, found 256");
    assert_refused(decode::<[u8; 3]>(FIXED, &hex("01020304")), "invalid length 4");
    assert_refused(decode::<[i32; 1]>(INTS, &hex("04 02 04 00")), "expected 1 items, found more");
}

#[test]
fn a_visitor_of_the_programs_own_sees_each_byte() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Inverted(#[serde(deserialize_with = "invert")] Vec<u8>);
    struct Invert;
    impl<'de> serde::de::Visitor<'de> for Invert {
        type Value = Vec<u8>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("bytes")
        }

        fn visit_seq<A: serde::de::SeqAccess<'de>>(self, mut bytes: A) -> Result<Vec<u8>, A::Error> {
            std::iter::from_fn(|| bytes.next_element::<u8>().transpose()).map(|byte| Ok(!byte?)).collect()
        }
    }
    fn invert<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
        from.deserialize_seq(Invert)
    }
    assert_eq!(decode(r#""bytes""#, &hex("04 00F0")).ok(), Some(Inverted(vec![0xFF, 0x0F])));
}

#[test]
fn a_sequence_of_unknown_length_gets_its_count() {
    struct Evens(i32);
    impl Serialize for Evens {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_seq((0..self.0).filter(|number| number % 2 == 0))
        }
    }
    for end in [0, 3, 500] {
        let expected: Vec<i32> = (0..end).step_by(2).collect();
        assert_eq!(encode(INTS, &Evens(end)).unwrap(), encode(INTS, &expected).unwrap());
    }
}

#[test]
fn keys_may_be_long_or_integers_or_enums() {
    #[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
    enum Side {
        L,
    }
    let map = r#"{"type":"map","values":"boolean"}"#;
    assert_wire(map, BTreeMap::from([(-7_i64, true)]), "02 042D37 01 00");
    assert_wire(map, BTreeMap::from([(Side::L, true)]), "02 024C 01 00");
    assert_wire(map, BTreeMap::from([("a".repeat(64), true)]), &format!("02 8001{} 01 00", "61".repeat(64)));
    assert_wire(map, BTreeMap::<String, bool>::new(), "00");
    assert_refused(encode(map, &BTreeMap::from([([1], true)])), "expected a string or an integer");
}

#[test]
fn newtypes_units_and_tuples_have_natural_forms() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Id(i64);
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Point(i32, String);
    let pair = record("Point", r#"{"name":"x","type":"int"},{"name":"y","type":"string"}"#);
    assert_wire(r#""long""#, Id(-1), "01");
    assert_wire(r#""null""#, (), "");
    assert_wire(r#""string""#, 'é', "04 C3A9");
    assert_wire(&pair, Point(1, "A".into()), "02 0241");
    assert_refused(encode(&pair, &(1, "A", 2)), "record Point has only 2 fields");
}

#[test]
fn strings_of_every_short_length_survive_whatever_room_the_buffer_has() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Texts {
        plain: String,
        optional: Option<String>,
        keyed: BTreeMap<String, i64>,
    }
    let fields = r#"{"name":"plain","type":"string"},{"name":"optional","type":["string","null"]},
        {"name":"keyed","type":{"type":"map","values":"long"}}"#;
    let text = record("Texts", fields);
    let theirs = apache_avro::Schema::parse_str(&text).unwrap();
    let theirs = apache_avro::writer::datum::GenericDatumWriter::builder(&theirs).build().unwrap();
    let encoder = schemawire_serde_avro::Encoder::new(&schema(&text));
    for length in 0..70 {
        let plain: String = ('0'..).take(length).collect();
        let optional = (length % 3 != 0).then(|| plain.clone());
        let value = Texts { optional, keyed: [(plain.clone(), 1 << 40)].into(), plain };
        let expected = theirs.write_value_to_vec(serde_json::to_value(&value).map(resolved(&text)).unwrap()).unwrap();
        for room in 0..expected.len() + 40 {
            let mut out = Vec::with_capacity(room + 1);
            out.push(0xEE);
            encoder.encode_into(&value, &mut out).unwrap();
            assert_eq!(out.split_first(), Some((&0xEE, &expected[..])), "{length} bytes with room for {room}");
        }
        assert_eq!(decode::<Texts>(&text, &expected).unwrap(), value);
    }
}

fn resolved(text: &str) -> impl Fn(serde_json::Value) -> apache_avro::types::Value {
    let schema = apache_avro::Schema::parse_str(text).unwrap();
    move |json| apache_avro::types::Value::try_from(json).unwrap().resolve(&schema).unwrap()
}

#[test]
fn an_integer_becomes_a_floating_point_number_only_if_that_is_exact() {
    assert_eq!(encode(r#""float""#, &16_777_216).unwrap(), 16_777_216_f32.to_le_bytes());
    assert_refused(encode(r#""float""#, &16_777_217), "16777217, which it would round");
    assert_refused(encode(r#""double""#, &i64::MAX), "which it would round");
    assert_refused(encode(r#"["int","double"]"#, &9_007_199_254_740_993_i64), "9007199254740993");
    assert_eq!(encode(r#""float""#, &serde_json::json!(16_777_217)).unwrap(), 16_777_216_f32.to_le_bytes());
}

#[test]
fn keys_that_would_merge_as_integers_are_refused() {
    let map = r#"{"type":"map","values":"int"}"#;
    for key in ["01", "+1", "-0"] {
        let bytes = encode(map, &BTreeMap::from([("1", 1), (key, 2)])).unwrap();
        assert_refused(decode::<BTreeMap<i32, i32>>(map, &bytes), "a plus sign or a leading zero");
    }
    assert_wire(map, BTreeMap::from([(-1, 1), (0, 2)]), "04 042d31 02 0230 04 00");
}
