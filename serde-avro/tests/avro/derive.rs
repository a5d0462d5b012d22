//! The schemas that `#[derive(AvroSchema)]` gives.

use std::collections::HashMap;

use schemawire_registry_core::model::CompatibilityPolicy;
use schemawire_registry_core::{ErrorKind, ParsedSchema};
use schemawire_serde_avro::AvroSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::codec_support::*;

fn derived<T: AvroSchema>() -> Value {
    serde_json::from_str(&T::schema_text().unwrap()).unwrap()
}

fn field_types<T: AvroSchema>() -> Vec<Value> {
    derived::<T>()["fields"].as_array().unwrap().iter().map(|field| field["type"].clone()).collect()
}

#[track_caller]
fn assert_no_schema<T: AvroSchema>(expected: &str) {
    let error = T::schema_text().unwrap_err();
    assert!(error.to_string().contains(expected) && error.kind() == ErrorKind::Schema, "{error:?}");
}

#[test]
fn serdes_attributes_shape_the_schema() {
    #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
    #[serde(rename = "Order", rename_all = "camelCase")]
    #[avro(namespace = "shop", doc = "A sale", alias = "Sale")]
    struct OrderV2 {
        order_id: Id,
        #[serde(alias = "comment", alias = "free-text")]
        note: Option<String>,
        #[serde(skip)]
        cache: u8,
        #[serde(flatten)]
        audit: Audit,
        #[serde(default, rename = "state")]
        status: Status,
        history: Vec<Status>,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
    struct Id(i64);
    #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
    struct Audit {
        #[avro(doc = "Who did it")]
        by: String,
    }
    #[derive(Debug, Default, PartialEq, Serialize, Deserialize, AvroSchema)]
    #[serde(rename_all = "SCREAMING_SNAKE_CASE")]
    enum Status {
        #[default]
        InCart,
        #[serde(other)]
        Unknown,
    }
    let status = json!({"type": "enum", "name": "Status", "symbols": ["IN_CART", "UNKNOWN"], "default": "UNKNOWN"});
    let expected = json!({
        "type": "record", "name": "Order", "namespace": "shop", "doc": "A sale", "aliases": ["Sale"],
        "fields": [
            {"name": "orderId", "type": "long"},
            {"name": "note", "type": ["null", "string"], "default": null, "aliases": ["comment"]},
            {"name": "by", "type": "string", "doc": "Who did it"},
            {"name": "state", "type": status, "default": "IN_CART"},
            {"name": "history", "type": {"type": "array", "items": "shop.Status"}},
        ],
    });
    assert_eq!(derived::<OrderV2>(), expected);
    let audit = Audit { by: "me".into() };
    assert_round_trip(OrderV2 {
        order_id: Id(1),
        note: None,
        cache: 0,
        audit,
        status: Status::InCart,
        history: vec![],
    });
}

#[test]
fn each_type_gets_the_schema_that_java_would_give_it() {
    #[derive(Serialize, AvroSchema)]
    struct All<'a> {
        small: u16,
        large: u32,
        text: &'a str,
        data: Vec<u8>,
        shared: bytes::Bytes,
        #[serde(with = "serde_bytes")]
        slice: &'a [u8],
        hash: [u8; 4],
        same_size: [u8; 4],
        table: HashMap<i32, f32>,
        id: uuid::Uuid,
        day: chrono::NaiveDate,
        at: jiff::Timestamp,
        #[avro(logical = "timestamp-millis")]
        seen: Vec<Option<time::OffsetDateTime>>,
        #[avro(precision = 9, scale = 2)]
        price: rust_decimal::Decimal,
        #[avro(fixed = 16)]
        key: uuid::Uuid,
        #[serde(with = "chrono::serde::ts_seconds")]
        #[avro(as = i64)]
        seconds: chrono::DateTime<chrono::Utc>,
        #[avro(schema = r#"["null", {"type": "string", "confluent:tags": ["PII"]}]"#)]
        secret: Option<String>,
    }
    let expected = json!([
        "int", "long", "string", "bytes", "bytes", "bytes",
        {"type": "fixed", "name": "Fixed4", "size": 4}, "Fixed4",
        {"type": "map", "values": "float"},
        {"type": "string", "logicalType": "uuid"},
        {"type": "int", "logicalType": "date"},
        {"type": "long", "logicalType": "timestamp-micros"},
        {"type": "array", "items": ["null", {"type": "long", "logicalType": "timestamp-millis"}]},
        {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
        {"type": "fixed", "name": "Uuid", "size": 16, "logicalType": "uuid"},
        "long",
        ["null", {"type": "string", "confluent:tags": ["PII"]}],
    ]);
    assert_eq!(Value::from(field_types::<All<'_>>()), expected);
}

#[test]
fn rust_defaults_become_avro_defaults() {
    #[derive(Serialize, AvroSchema)]
    #[serde(default)]
    struct Settings {
        retries: Option<i32>,
        marker: Vec<u8>,
        price: rust_decimal::Decimal,
        origin: Point,
        #[avro(default = "5")]
        given: i32,
        #[serde(default = "fastrand::Rng::new")]
        #[serde(skip)]
        _random: fastrand::Rng,
        #[avro(no_default)]
        required: i32,
    }
    #[derive(Default, Serialize, AvroSchema)]
    struct Point {
        x: f64,
        #[serde(skip_serializing_if = "Option::is_none")]
        y: Option<f64>,
    }
    impl Default for Settings {
        fn default() -> Self {
            let (retries, marker, price, origin) = (Some(3), vec![0xE9], Default::default(), Point::default());
            Self { retries, marker, price, origin, given: 0, _random: fastrand::Rng::new(), required: 0 }
        }
    }
    let fields = derived::<Settings>()["fields"].as_array().unwrap().clone();
    let defaults: Value = fields.iter().map(|field| field.get("default").cloned().unwrap_or("none".into())).collect();
    assert_eq!(defaults, json!([3, "é", "\u{0}", {"x": 0.0, "y": null}, 5, "none"]));
    assert_eq!(fields[0]["type"], json!(["int", "null"]));
}

#[test]
fn a_struct_evolves_under_backward() {
    #[derive(Serialize, AvroSchema)]
    #[serde(rename = "User")]
    struct Old {
        id: i32,
        dropped: Vec<String>,
        name: String,
        tier: OldTier,
    }
    #[derive(Serialize, AvroSchema)]
    #[serde(rename = "Tier")]
    enum OldTier {
        Trial,
    }
    #[derive(Debug, PartialEq, Deserialize, AvroSchema)]
    #[serde(rename = "User")]
    struct New {
        email: Option<String>,
        id: i64,
        #[serde(alias = "name")]
        full_name: Option<String>,
        tier: Tier,
        #[serde(default)]
        scores: Vec<i32>,
    }
    #[derive(Debug, PartialEq, Deserialize, AvroSchema)]
    enum Tier {
        #[serde(alias = "Trial")]
        Free,
        #[serde(other)]
        Unknown,
    }
    let differences = New::schema().unwrap().differences(&Old::schema().unwrap(), CompatibilityPolicy::default());
    assert_eq!(differences.unwrap(), []);
    let old = Old { id: 1, dropped: vec!["x".into()], name: "N".into(), tier: OldTier::Trial };
    let new = New { email: None, id: 1, full_name: Some("N".into()), tier: Tier::Free, scores: vec![] };
    assert_eq!(evolve(&old).ok(), Some(new));

    #[derive(Debug, Deserialize, AvroSchema)]
    struct Needy {
        #[serde(rename = "age")]
        _age: i32,
    }
    assert_mismatch(evolve::<_, Needy>(&old), "Needy: missing field `age`");
}

#[test]
fn generic_and_recursive_types_have_names_of_their_own() {
    #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
    struct Tree<T> {
        #[serde(default)]
        value: T,
        children: Vec<Tree<T>>,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
    struct Forest(Tree<i32>, Option<Tree<String>>);
    let types = field_types::<Forest>();
    assert_eq!((&types[0]["name"], &types[1][1]["name"]), (&json!("Tree_int"), &json!("Tree_string")));
    #[derive(AvroSchema)]
    #[serde(rename = "Page")]
    struct Page<T> {
        _items: Vec<T>,
    }
    assert_eq!(derived::<Page<i32>>()["name"], "Page");
    let leaf = Tree { value: 2, children: vec![] };
    assert_round_trip(Forest(
        Tree { value: 1, children: vec![leaf] },
        Some(Tree { value: "a".into(), children: vec![] }),
    ));
}

#[test]
fn what_avro_cannot_express_is_an_error_that_names_the_place() {
    #[derive(Serialize, AvroSchema)]
    struct Holder<T> {
        inner: T,
    }
    #[derive(Deserialize, AvroSchema)]
    #[expect(dead_code, reason = "only its schema is used")]
    enum Twins {
        A(String),
        B(String),
    }
    #[derive(Deserialize, AvroSchema)]
    #[expect(dead_code, reason = "only its schema is used")]
    enum Crossed {
        Float(f64),
        Small(f32),
    }
    #[derive(Serialize, AvroSchema)]
    #[serde(rename = "Clash")]
    struct First {
        second: Second,
    }
    #[derive(Serialize, AvroSchema)]
    #[serde(rename = "Clash")]
    struct Second;
    #[derive(Serialize, AvroSchema)]
    struct Fields {
        twice: Option<Option<i32>>,
    }
    #[derive(Serialize, AvroSchema)]
    struct Unstable {
        #[serde(default = "random")]
        id: i64,
    }
    fn random() -> i64 {
        fastrand::i64(..)
    }
    #[derive(Serialize, AvroSchema)]
    struct Misspelt {
        #[avro(logical = "timestamp")]
        at: i64,
    }
    #[derive(Serialize, AvroSchema)]
    struct Endless(Vec<Endless>);
    assert_no_schema::<Holder<Twins>>("the variants A and B hold the same Avro type");
    assert_no_schema::<Crossed>("the variant Float is named like the type that Small holds");
    assert_no_schema::<First>("both define Clash");
    assert_no_schema::<Fields>("Fields.twice: an Option of something that can itself be null");
    assert_no_schema::<Unstable>("Unstable.id: the default differs from call to call");
    assert_no_schema::<Misspelt>(r#"Misspelt.at: "timestamp" is no logical type"#);
    assert_no_schema::<Endless>("holds itself with no struct in between");
}

#[test]
fn the_derive_works_inside_a_macro() {
    macro_rules! event {
        ($item:item) => {
            #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
            $item
        };
    }
    macro_rules! holder {
        ($name:ident, $held:ident) => {
            #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
            struct $name {
                #[serde(default)]
                held: $held,
            }
        };
    }
    holder!(Count, i64);
    event! { enum Change { Counted(Count), Named { #[serde(default)] name: String } } }
    assert_round_trip(vec![Change::Counted(Count { held: 1 }), Change::Named { name: "a".into() }]);
}

#[test]
fn untagged_variants_that_could_be_read_as_each_other_are_refused() {
    #[derive(Serialize, Deserialize, AvroSchema)]
    struct Created {
        id: i32,
    }
    #[derive(Serialize, Deserialize, AvroSchema)]
    struct Cancelled {
        id: i32,
    }
    #[derive(Serialize, Deserialize, AvroSchema)]
    #[serde(untagged)]
    enum Event {
        Created(Created),
        Cancelled(Cancelled),
    }
    assert_no_schema::<Event>("the untagged variants Created and Cancelled");
}

#[test]
fn what_cannot_be_flattened_is_named() {
    #[derive(Serialize, Deserialize, AvroSchema)]
    struct Flat<T> {
        #[serde(flatten)]
        rest: T,
    }
    #[derive(Serialize, Deserialize, AvroSchema)]
    struct Inner {
        id: i32,
    }
    assert_no_schema::<Flat<HashMap<String, i32>>>("rest: a map cannot be flattened");
    assert_no_schema::<Flat<Option<Inner>>>("rest: an Option or an enum cannot be flattened");
}

#[test]
fn a_second_type_of_record_is_told_how_to_share_a_topic() {
    let [paid, refunded] = ["Paid", "Refunded"].map(|name| schema(&crate::support::record(name, "")));
    let differences = refunded.differences(&paid, CompatibilityPolicy::Strict).unwrap();
    assert!(differences[0].remedy.contains("record-name subject strategy or a union"), "{differences:?}");
}
