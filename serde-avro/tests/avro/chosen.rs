//! Writing and reading with a schema from the registry in place of the program's own.

use std::sync::Arc;

use apache_avro::types::Value;
use chrono::{DateTime, Utc};
use rust_decimal::Decimal;
use schemawire_registry_core::{Decode, Encode, Format, MessagePath, Result};
use schemawire_serde_avro::{Avro, AvroOptions, AvroSchema, FromAvro, Generic, ToAvro};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::codec_support::*;
use crate::support::record;

const MILLIS: &str = r#"{"type":"long","logicalType":"timestamp-millis"}"#;
const MICROS: &str = r#"{"type":"long","logicalType":"timestamp-micros"}"#;

fn write(own: &str, chosen: &str, value: &impl ToAvro) -> Result<Vec<u8>> {
    let plan =
        Avro::<()>::write_plan_in_place_of(&schema(own), &Arc::new(schema(chosen)), None, &AvroOptions::default())?;
    let mut body = Vec::new();
    Avro::<()>::encode(&plan, value, &mut body).map(|()| body)
}

/// Reads `value` after it was written with `writer`.
fn read<T: for<'de> FromAvro<'de>>(own: &str, chosen: &str, writer: &str, value: &impl ToAvro) -> Result<T> {
    let body = encode(writer, value).unwrap();
    let [own, chosen, writer] = [own, chosen, writer].map(|text| Arc::new(schema(text)));
    let plan = Avro::<()>::read_plan_in_place_of(&own, &writer, &chosen, &AvroOptions::default())?;
    Avro::<()>::decode(&plan, MessagePath::new(&[0]).indexes(), &body)
}

fn holder(of: &str) -> String {
    record("E", &format!(r#"{{"name":"at","type":{of}}}"#))
}

#[test]
fn a_count_is_in_the_unit_of_the_programs_schema() {
    assert_eq!(write(MILLIS, MICROS, &5_i64).unwrap(), encode(MICROS, &5000).unwrap());
    assert_eq!(read::<i64>(MILLIS, MICROS, MILLIS, &5).unwrap(), 5);
    assert_eq!(read::<i64>(MILLIS, MICROS, MICROS, &5000).unwrap(), 5);
    assert_eq!(read::<i64>(MILLIS, r#""long""#, MICROS, &5000).unwrap(), 5);
    assert_refused(read::<i64>(MILLIS, MICROS, MICROS, &5001), "no exact value");
    assert_refused(write(MICROS, MILLIS, &5001_i64), "no exact value");
    let local = MILLIS.replace("timestamp", "local-timestamp");
    assert_mismatch(read::<i64>(MILLIS, &local, &local, &5), "the program's schema has timestamp-millis");

    let (narrow, wide) =
        (r#"{"type":"int","logicalType":"time-millis"}"#, r#"{"type":"long","logicalType":"time-micros"}"#);
    assert_eq!(read::<i64>(wide, narrow, narrow, &5).unwrap(), 5000);
    assert_eq!(read::<i32>(narrow, wide, wide, &5000).unwrap(), 5);
}

#[test]
fn units_are_followed_into_unions_and_collections() {
    #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
    struct E {
        #[avro(logical = "timestamp-millis")]
        at: Vec<Option<i64>>,
    }
    let own = E::schema_text().unwrap();
    let chosen = format!("[{},{}]", record("Other", ""), own.replace("millis", "micros"));
    let (held, stored) = (E { at: vec![Some(5), None] }, E { at: vec![Some(5000), None] });
    assert_eq!(write(&own, &chosen, &held).unwrap(), encode(&chosen, &stored).unwrap());
    assert_eq!(read::<E>(&own, &chosen, &chosen, &stored).unwrap(), held);
}

#[test]
fn a_default_is_in_the_unit_of_the_chosen_schema() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct E {
        at: i64,
    }
    let (own, chosen) = (holder(MILLIS), holder(&format!(r#"{MICROS},"default":5000"#)));
    assert_eq!(write(&own, &chosen, &json!({})).unwrap(), encode(MICROS, &5000).unwrap());
    assert_eq!(read::<E>(&own, &chosen, &record("E", ""), &json!({})).unwrap(), E { at: 5 });
}

#[test]
fn types_that_carry_their_meaning_suit_any_unit() {
    let (at, stored) = (DateTime::from_timestamp_micros(5001).unwrap(), encode(MICROS, &5001).unwrap());
    assert_eq!(write(MILLIS, MICROS, &at).unwrap(), stored);
    assert_eq!(write(MILLIS, MICROS, &Generic(Value::TimestampMicros(5001))).unwrap(), stored);
    assert_eq!(read::<DateTime<Utc>>(MILLIS, MICROS, MICROS, &5001).unwrap(), at);
    let at = time::OffsetDateTime::from_unix_timestamp_nanos(5_000_000).unwrap();
    assert_eq!(write(MICROS, MILLIS, &at).unwrap(), encode(MILLIS, &5).unwrap());
    assert_eq!(read::<time::OffsetDateTime>(MICROS, MILLIS, r#""long""#, &5).unwrap(), at);
}

#[test]
fn the_bytes_of_a_decimal_keep_their_scale() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct E<T> {
        at: T,
    }
    let [own, chosen] = [1, 2]
        .map(|scale| holder(&format!(r#"{{"type":"bytes","logicalType":"decimal","precision":9,"scale":{scale}}}"#)));
    let (raw, number) = (E { at: vec![12_u8] }, E { at: Decimal::new(12, 1) });
    assert_mismatch(write(&own, &chosen, &raw), "E.at: the program's schema has another scale");
    assert_eq!(read::<E<Vec<u8>>>(&own, &chosen, &chosen, &number).unwrap(), raw);
    assert_eq!(write(&own, &chosen, &number).unwrap(), [2, 120]);
    assert_eq!(read::<E<Decimal>>(&own, &chosen, &chosen, &number).unwrap(), number);
}

#[test]
fn a_renamed_field_keeps_its_value_whichever_version_is_chosen() {
    #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
    #[serde(rename = "Order")]
    struct Old {
        comment: Option<String>,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
    #[serde(rename = "Order")]
    struct New {
        #[avro(alias = "comment")]
        note: Option<String>,
    }
    let (first, second) = (Old::schema_text().unwrap(), New::schema_text().unwrap());
    let (old, new) = (Old { comment: Some("gift".into()) }, New { note: Some("gift".into()) });
    assert_eq!(read::<Old>(&first, &second, &first, &old).unwrap(), old);
    assert_eq!(read::<Old>(&first, &second, &second, &new).unwrap(), old);
    assert_eq!(read::<New>(&second, &first, &first, &old).unwrap(), new);
    assert_eq!(read::<New>(&second, &first, &second, &new).unwrap(), new);
    assert_eq!(write(&second, &first, &new).unwrap(), encode(&first, &old).unwrap());
    assert_eq!(read::<Old>(&first, &record("Order", ""), &first, &old).unwrap(), Old { comment: None });
}
