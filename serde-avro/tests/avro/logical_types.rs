//! Logical types with the plain serde implementations of the usual crates.

use std::str::FromStr;

use bigdecimal::BigDecimal;
use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};
use rust_decimal::Decimal;
use schemawire_serde_avro::{AvroJson, AvroSchema, Decoder, PlainJson};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::codec_support::*;
use crate::support::record;

fn logical(kind: &str, name: &str) -> String {
    format!(r#"{{"type":"{kind}","logicalType":"{name}"}}"#)
}

fn decimal(precision: u32, scale: u32) -> String {
    format!(r#"{{"type":"bytes","logicalType":"decimal","precision":{precision},"scale":{scale}}}"#)
}

fn parse<T: FromStr<Err: std::fmt::Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

const FIXED_DECIMAL: &str = r#"{"type":"fixed","name":"D","size":3,"logicalType":"decimal","precision":6,"scale":2}"#;
const FIXED_UUID: &str = r#"{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}"#;
const DURATION: &str = r#"{"type":"fixed","name":"T","size":12,"logicalType":"duration"}"#;

#[test]
fn decimals_are_twos_complement_with_the_sign_extended() {
    for (text, value, wire) in [
        (&*decimal(6, 2), "-0.05", "02 FB"),
        (&decimal(6, 2), "1.28", "04 0080"),
        (&decimal(6, 2), "0", "02 00"),
        (&decimal(6, 2), "1.2800", "04 0080"),
        (FIXED_DECIMAL, "-0.05", "FFFFFB"),
        (FIXED_DECIMAL, "1.28", "000080"),
    ] {
        assert_wire(text, parse::<Decimal>(value), wire);
        assert_wire(text, parse::<BigDecimal>(value), wire);
    }
    assert_wire(&decimal(6, 2), 1.28, "04 0080");
    assert_wire(&logical("bytes", "big-decimal"), parse::<BigDecimal>("-0.05"), "06 02FB 04");
    assert_refused(encode(FIXED_DECIMAL, &parse::<Decimal>("10000")), "10000 has too many digits for decimal(6, 2)");
    assert_refused(encode(FIXED_DECIMAL, &parse::<Decimal>("0.001")), "too many digits after the point");
    assert_refused(encode(FIXED_DECIMAL, "1e999999999"), "at most 2000 digits");
    assert_refused(decode::<Decimal>(&decimal(6, 2), &[0]), "at least one byte");
}

#[test]
fn a_decimal_is_never_rounded() {
    let (text, digits) = (decimal(60, 30), "123456789012345678901234567890.123456789012345678901234567891");
    let bytes = encode(&text, &parse::<BigDecimal>(digits)).unwrap();
    assert_eq!(decode(&text, &bytes).ok(), Some(parse::<BigDecimal>(digits)));
    assert_eq!(encode(&text, &PlainJson(digits)).unwrap(), bytes);
    let long_fraction = encode(&text, "1.000000000000000000000000000001").unwrap();
    assert_refused(decode::<Decimal>(&text, &long_fraction), "too many digits for rust_decimal");
    assert_round_trip(vec![Decimal::MAX, Decimal::MIN, Decimal::new(1, 9)]);
}

#[test]
fn another_scale_gives_the_true_value_or_an_error() {
    let bytes = hex("04 0080");
    assert_eq!(resolve(&decimal(6, 2), &decimal(8, 4), &bytes).ok(), Some(parse::<Decimal>("1.28")));
    assert_eq!(resolve(&decimal(6, 2), &decimal(8, 4), &bytes).ok(), Some(12_800_i16.to_be_bytes()));
    assert_eq!(resolve(&decimal(6, 2), &decimal(6, 1), &bytes).ok(), Some(parse::<Decimal>("1.28")));
    assert_refused(
        resolve::<AvroJson>(&decimal(6, 2), &decimal(6, 1), &bytes),
        "1.28 has too many digits after the point",
    );
}

#[test]
fn another_unit_gives_the_true_value_or_an_error() {
    let [millis, micros, local] =
        ["timestamp-millis", "timestamp-micros", "local-timestamp-millis"].map(|name| logical("long", name));
    assert_eq!(resolve(&millis, &micros, &[2]).ok(), Some(1000_i64));
    assert_eq!(resolve(&micros, &millis, &hex("D00F")).ok(), Some(1_i64));
    assert_eq!(resolve(&micros, &millis, &[2]).ok(), DateTime::from_timestamp_micros(1));
    assert_eq!(resolve(&logical("int", "time-millis"), &logical("long", "time-micros"), &[2]).ok(), Some(1000_i64));
    assert_refused(
        resolve::<i64>(&micros, &millis, &[2]),
        "the timestamp-micros 1 has no exact value as timestamp-millis",
    );
    assert_refused(resolve::<i64>(&millis, &micros, &encode(&millis, &i64::MAX).unwrap()), "no exact value");
    assert_mismatch(
        resolve::<i64>(&millis, &local, &[2]),
        "expected local-timestamp-millis, but the writer's schema has",
    );
    assert_mismatch(resolve::<i64>(&logical("int", "date"), &millis, &[2]), "the writer's schema has date");
    assert_refused(encode(&millis, &time::Timestamp::UNIX_EPOCH), "128-bit");
}

#[test]
fn times_before_1970_round_towards_the_past() {
    let text = "1969-12-31T23:59:59.750Z";
    for (unit, wire) in [("millis", "F303"), ("micros", "9FC21E"), ("nanos", "FFC9B5EE01")] {
        let (instant, local) =
            (logical("long", &format!("timestamp-{unit}")), logical("long", &format!("local-timestamp-{unit}")));
        let moment = time::OffsetDateTime::from_unix_timestamp_nanos(-250_000_000).unwrap();
        assert_wire(&instant, parse::<DateTime<Utc>>(text), wire);
        assert_wire(&instant, parse::<DateTime<FixedOffset>>("1970-01-01T01:29:59.750+01:30"), wire);
        assert_wire(&instant, parse::<jiff::Timestamp>(text), wire);
        assert_wire(&instant, moment.to_offset(time::UtcOffset::from_hms(-3, -30, 0).unwrap()), wire);
        assert_wire(&instant, moment.to_utc(), wire);
        assert_wire(&local, parse::<NaiveDateTime>(&text[..23]), wire);
        assert_wire(&local, parse::<jiff::civil::DateTime>(&text[..23]), wire);
        assert_wire(&local, time::PrimitiveDateTime::new(moment.date(), moment.time()), wire);
    }
    let millis = logical("long", "timestamp-millis");
    assert_eq!(encode(&millis, &DateTime::from_timestamp_nanos(-1)).unwrap(), [1]);
    assert_eq!(encode(&millis, "1969-12-31 23:59:59.75 +00:00:00").unwrap(), hex("F303"));
    assert_wire(&millis, -250_i64, "F303");
    assert_wire(&millis, parse::<DateTime<Utc>>("9999-12-31T23:59:59.999Z"), "FEEFFEA1FA9D73");
    assert_refused(encode(&millis, &parse::<NaiveDateTime>(&text[..23])), "it has no offset from UTC");
    assert_refused(decode::<DateTime<Utc>>(&millis, &encode(&millis, &i64::MIN).unwrap()), "out of range");
    assert_refused(encode(&logical("long", "timestamp-nanos"), "9999-01-01T00:00:00Z"), "out of range");
}

#[test]
fn dates_and_times_of_day_have_natural_types() {
    let (date, millis, micros) =
        (logical("int", "date"), logical("int", "time-millis"), logical("long", "time-micros"));
    assert_wire(&date, parse::<NaiveDate>("1969-12-31"), "01");
    assert_wire(&date, parse::<jiff::civil::Date>("1969-12-31"), "01");
    assert_wire(&date, time::Date::from_ordinal_date(1969, 365).unwrap(), "01");
    for (text, wire) in [(&millis, "B817"), (&micros, "C08DB701")] {
        assert_wire(text, parse::<NaiveTime>("00:00:01.5"), wire);
        assert_wire(text, parse::<jiff::civil::Time>("00:00:01.5"), wire);
        assert_wire(text, time::Time::from_hms_milli(0, 0, 1, 500).unwrap(), wire);
    }
    assert_refused(encode(&date, &DateTime::UNIX_EPOCH), "it has a time of day");
    assert_refused(encode(&millis, &DateTime::UNIX_EPOCH), "it has a date or an offset");
    assert_refused(decode::<NaiveTime>(&millis, &[1]), "out of range");
}

#[test]
fn a_uuid_is_text_or_sixteen_bytes_as_the_schema_says() {
    let (id, bytes) = (Uuid::from_u128(0xAB), format!("{}AB", "00".repeat(15)));
    assert_wire(FIXED_UUID, id, &bytes);
    assert_wire(FIXED_UUID, id.to_string(), &bytes);
    assert_wire(&format!(r#"["null",{FIXED_UUID}]"#), Some(id), &format!("02{bytes}"));
    assert_wire(r#"["null","bytes"]"#, id, &format!("02 20{bytes}"));
    let text = encode(&logical("string", "uuid"), &id).unwrap();
    assert_eq!(text[1..], *id.to_string().as_bytes());
    assert_eq!(decode(&logical("string", "uuid"), &text).ok(), Some(id));
}

#[test]
fn durations_have_natural_types() {
    let elapsed = "00000000 00000000 DC050000";
    assert_wire(DURATION, std::time::Duration::from_millis(1500), elapsed);
    assert_wire(DURATION, TimeDelta::milliseconds(1500), elapsed);
    assert_wire(DURATION, time::Duration::milliseconds(1500), elapsed);
    assert_wire(DURATION, jiff::SignedDuration::from_millis(1500), elapsed);
    assert_wire(DURATION, TimeDelta::days(100), "00000000 64000000 00000000");
    let calendar = hex("0E000000 02000000 DC050000");
    assert_eq!(encode(DURATION, &parse::<jiff::Span>("P1Y2M2DT1.5S")).unwrap(), calendar);
    assert_eq!(decode::<jiff::Span>(DURATION, &calendar).unwrap().to_string(), "P14M2DT1.5S");
    assert_refused(decode::<TimeDelta>(DURATION, &calendar), "has months");
    assert_refused(encode(DURATION, &TimeDelta::seconds(-1)), "neither negative");
    assert_round_trip(Some(std::time::Duration::from_secs(3)));
}

#[test]
fn an_unknown_invalid_or_misplaced_logical_type_is_its_underlying_type() {
    assert_wire(&logical("long", "fortnights"), 1_i64, "02");
    assert_wire(&decimal(3, 9), vec![0xFB_u8], "02 FB");
    assert_eq!(decode(&decimal(3, 9), &hex("02 FB")).ok(), Some(PlainJson(r#""+w==""#.to_owned())));
    let on_the_field = record("R", r#"{"name":"at","type":"long","logicalType":"timestamp-millis"}"#);
    assert_eq!(decode(&on_the_field, &[2]).ok(), Some(serde_json::json!({"at": 1})));
}

#[test]
fn a_derived_reader_takes_the_other_forms_of_its_types() {
    let read = |text: &str| Decoder::for_type::<Option<Decimal>>(&schema(text)).unwrap();
    assert_eq!(read(FIXED_DECIMAL).decode(&hex("FFFFFB")).ok(), Some(Some(parse::<Decimal>("-0.05"))));
    assert_eq!(Decoder::for_type::<Uuid>(&schema(FIXED_UUID)).unwrap().decode(&[0; 16]).ok(), Some(Uuid::nil()));
}

#[test]
fn the_bytes_of_a_decimal_are_never_taken_for_its_text() {
    let (number, text) = (decimal(6, 2), r#""string""#);
    let as_string = Decoder::for_type::<String>(&schema(&number)).unwrap();
    assert_eq!(as_string.decode::<String>(&hex("02 41")).unwrap(), "0.65");
    assert_eq!(evolve(&"0.65").ok(), Some(parse::<Decimal>("0.65")));
    assert_mismatch(resolve::<String>(&number, text, &hex("02 41")), "the writer's schema has decimal(6, 2)");
    assert_mismatch(resolve::<Decimal>(text, &number, &hex("02 41")), "the writer's schema has string");
}

#[test]
fn a_unit_that_nobody_chose_is_not_applied_to_a_plain_value() {
    #[derive(Debug, PartialEq, Deserialize, AvroSchema)]
    struct Millis(#[avro(logical = "timestamp-millis")] DateTime<Utc>);
    #[derive(Debug, PartialEq, Deserialize, AvroSchema)]
    struct Count(#[avro(logical = "timestamp-micros")] i64);
    assert_mismatch(evolve::<_, DateTime<Utc>>(&1_i64), "no unit or scale");
    assert_mismatch(evolve::<_, time::OffsetDateTime>(&1_i64), "no unit or scale");
    assert_mismatch(evolve::<_, Decimal>(&vec![1_u8]), "no unit or scale");
    assert_eq!(evolve(&1_i64).ok(), DateTime::from_timestamp_millis(1).map(Millis));
    assert_eq!(evolve(&1_i64).ok(), Some(Count(1)));
    let chosen = resolve(r#""long""#, &logical("long", "timestamp-micros"), &[2]);
    assert_eq!(chosen.ok(), DateTime::from_timestamp_micros(1));
}

#[test]
fn flattened_fields_get_the_form_that_their_types_need() {
    #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
    struct Outer<T> {
        id: i32,
        #[serde(flatten)]
        inner: T,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
    struct Rich {
        at: DateTime<Utc>,
        price: Option<Decimal>,
        key: Uuid,
        data: Vec<u8>,
        payer: Payer,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
    enum Payer {
        Person { id: i32 },
        Company { id: i32 },
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
    struct Raw {
        #[avro(logical = "timestamp-millis")]
        at: i64,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
    struct Tuples {
        day: time::Date,
    }
    let (at, price, payer) = (DateTime::UNIX_EPOCH, Some(Decimal::ONE), Payer::Company { id: 2 });
    assert_round_trip(Outer { id: 1, inner: Rich { at, price, key: Uuid::max(), data: vec![1], payer } });
    assert_round_trip(Outer { id: 1, inner: Raw { at: 5 } });
    assert_round_trip(Outer { id: 1, inner: Tuples { day: time::Date::MAX } });
}
