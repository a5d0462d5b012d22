//! The generated types, through the codec.

use std::collections::BTreeMap;
use std::fmt::Debug;

use schemawire_registry_core::Checks;
use schemawire_serde_avro::{AvroJson, AvroSchema, Decoder, Encoder, Schema};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{here, logical, odd, shop};
use crate::support::record;

/// The value is written as `avro_json` is, and is read back.
#[track_caller]
fn assert_round_trip<T: AvroSchema + Serialize + DeserializeOwned + PartialEq + Debug>(value: T, avro_json: Value) {
    let schema = T::schema().unwrap();
    let encoder = Encoder::new(&schema);
    let bytes = encoder.encode(&value).unwrap();
    assert_eq!(bytes, encoder.encode(&AvroJson(avro_json)).unwrap());
    assert_eq!(Decoder::new(&schema).unwrap().decode::<T>(&bytes).unwrap(), value);
    assert_eq!(Decoder::for_type::<T>(&schema).unwrap().decode::<T>(&bytes).unwrap(), value);
}

fn read_as<T: AvroSchema + DeserializeOwned>(writer: &str, avro_json: Value) -> T {
    let writer: Schema = writer.parse().unwrap();
    let bytes = Encoder::new(&writer).encode(&AvroJson(avro_json)).unwrap();
    Decoder::for_type::<T>(&writer).unwrap().decode(&bytes).unwrap()
}

fn customer() -> (shop::Customer, Value) {
    let home = shop::Address { street: "Mill Lane".into(), post_code: Some("N1".into()) };
    let json = json!({"name": "Ann", "home": {"street": "Mill Lane", "postCode": {"string": "N1"}}});
    (shop::Customer { name: "Ann".into(), home }, json)
}

#[test]
fn records_enums_unions_and_decimals_round_trip() {
    let (customer, customer_json) = customer();
    let order = shop::Order {
        id: i64::MAX,
        customer,
        deliver_to: None,
        status: shop::Status::InTransit,
        total: "2.58".into(),
        payment: Some(shop::OrderPayment::Card(shop::Card { last_digits: shop::Digits(*b"1234") })),
        labels: BTreeMap::from([("gift".into(), "yes".into())]),
    };
    let json = json!({
        "id": i64::MAX, "customer": customer_json, "deliverTo": null, "status": "IN_TRANSIT", "total": "\u{1}\u{2}",
        "payment": {"shop.Card": {"lastDigits": "1234"}}, "labels": {"gift": "yes"},
    });
    assert_round_trip(order.clone(), json.clone());
    assert_round_trip(shop::Event::Order(order), json!({"shop.Order": json}));
}

#[test]
fn any_top_level_type_and_any_named_one_inside_it_round_trips() {
    let (customer, json) = customer();
    assert_round_trip(shop::Event::Customer(customer), json!({"shop.Customer": json}));
    assert_round_trip(shop::Event::Null, json!(null));
    let items = vec![shop::EventItem::String("7".into()), shop::EventItem::Int(7)];
    assert_round_trip(shop::Event::Array(items), json!({"array": [{"string": "7"}, {"int": 7}]}));
    assert_round_trip(shop::OrderKey(-3), json!(-3));
    assert_round_trip(shop::Status::New, json!("NEW"));
    assert_round_trip(shop::Digits(*b"0042"), json!("0042"));
}

#[test]
fn names_that_rust_refuses_or_confuses_keep_their_meaning() {
    use odd::{APoint, BPoint, CString, OptionRecord, OptionRecordFooBar as Either, SelfEnum};
    let cases = [
        (SelfEnum::Self2, "Self", Either::APoint(APoint {}), json!({"a.Point": {}})),
        (SelfEnum::Self3, "self", Either::BPoint(BPoint {}), json!({"b.Point": {}})),
        (SelfEnum::AB2, "A_B", Either::String("x".repeat(40)), json!({"string": "x".repeat(40)})),
        (SelfEnum::Value, "_", Either::CString(CString(vec![b'x'; 40])), json!({"c.String": "x".repeat(40)})),
    ];
    for (r#type, symbol, foo_bar, branch) in cases {
        assert_round_trip(
            OptionRecord { r#type, self_: APoint {}, foo_bar2: BPoint {}, foo_bar, field: (), gruf6udfe: 3 },
            json!({"type": symbol, "self": {}, "fooBar": {}, "foo_bar": branch, "_": null, "größe": {"int": 3}}),
        );
    }
}

#[test]
fn recursive_types_round_trip() {
    let leaf = odd::Tree { next: None, children: Vec::new(), value: odd::TreeValue::Long(1) };
    let json = json!({"next": null, "children": [], "value": {"long": 1}});
    let value = odd::TreeValue::Graft(odd::Graft { tree: leaf.clone().into() }.into());
    assert_round_trip(
        odd::Tree { next: Some(leaf.clone().into()), children: vec![leaf], value },
        json!({"next": {"Tree": json}, "children": [json], "value": {"Graft": {"tree": json}}}),
    );
}

#[test]
fn logical_types_take_the_types_of_the_chosen_libraries() {
    let reading = logical::Reading {
        id: uuid::Uuid::from_u128(1),
        day: "1970-01-03".parse().unwrap(),
        at: chrono::DateTime::from_timestamp_millis(1500),
        price: "0.07".parse().unwrap(),
        mass: 5.into(),
        when: logical::ReadingWhen::TimeMicros("00:00:02".parse().unwrap()),
    };
    let json = json!({
        "id": "00000000-0000-0000-0000-000000000001", "day": 2, "at": {"long": 1500},
        "price": "\0\0\0\0\0\0\0\u{7}", "mass": "\u{5}", "when": {"long": 2_000_000},
    });
    assert_round_trip(reading, json);
}

#[test]
fn rust_defaults_are_those_that_resolution_gives() {
    assert_eq!(read_as::<odd::Settings>(&record("Settings", ""), json!({})), odd::Settings::default());
}

#[test]
fn aliases_and_enum_defaults_apply_though_only_the_schema_has_them() {
    let older = record("geo.Address", r#"{"name":"zip","type":"string"},{"name":"street","type":"string"}"#);
    assert_eq!(read_as::<shop::Address>(&older, json!({"zip": "N1", "street": "Mill Lane"})), customer().0.home);
    let newer = r#"{"type":"enum","name":"shop.Status","symbols":["LOST"]}"#;
    assert_eq!(read_as::<shop::Status>(newer, json!("LOST")), shop::Status::Unknown);
}

#[test]
fn a_type_registers_its_own_file_with_its_imports() {
    let source = shop::Order::schema_source().unwrap();
    let file = std::fs::read_to_string(here("schemas/shop/order.avsc")).unwrap();
    assert_eq!(source.text, file.replace("\r\n", "\n").trim_end());
    assert_eq!(source.imports.iter().map(|import| &import.name).collect::<Vec<_>>(), ["shop.Customer", "geo.Address"]);
    Schema::parse_with(&source.text, &source.imported_texts(), Checks::NEW).unwrap();
}

#[test]
fn a_derived_type_can_hold_generated_ones_that_share_a_type() {
    #[derive(Debug, PartialEq, Serialize, serde::Deserialize, AvroSchema)]
    struct Move {
        who: shop::Customer,
        to: shop::Address,
    }
    let (who, json) = customer();
    assert_round_trip(Move { to: who.home.clone(), who }, json!({"who": json, "to": json["home"]}));
}
