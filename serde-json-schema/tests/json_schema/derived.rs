//! The schemas of Rust types, and how they evolve.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use schemawire_registry_core::{TypeSchema, schema_text};
use schemawire_serde_json_schema::{Json, JsonSchema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{Codec, differences};

fn text<T: JsonSchema + 'static>() -> String {
    schema_text::<Json<T>>().unwrap()
}

fn schema<T: JsonSchema + 'static>() -> Value {
    serde_json::from_str(&text::<T>()).unwrap()
}

fn assert_round_trip<T: JsonSchema + Serialize + DeserializeOwned + PartialEq + Debug + 'static>(value: T) {
    let codec = Codec::new(text::<T>());
    let body = codec.write(&value).unwrap_or_else(|error| panic!("{error}\n{}", text::<T>()));
    assert_eq!(codec.read::<T>(&body).unwrap(), value);
}

/// One release of a program's types. A later one adds `$field` to every struct and `$variant` to every enum.
macro_rules! release {
    ($name:ident { $($field:tt)* } { $($variant:tt)* }) => {
        mod $name {
            use super::*;

            #[derive(Serialize, Deserialize, JsonSchema, Debug, PartialEq)]
            pub struct Order {
                id: u64,
                /// Where it goes.
                address: Option<Address>,
                lines: Vec<(Address, Empty)>,
                by_name: BTreeMap<String, Address>,
                status: Status,
                payment: Payment,
                tagged: Vec<Tagged>,
                parent: Option<Box<Order>>,
                #[serde(flatten)]
                audit: Audit,
                #[serde(flatten)]
                channel: Channel,
                $($field)*
            }

            #[derive(Serialize, Deserialize, JsonSchema, Debug, PartialEq)]
            struct Address { city: String, $($field)* }

            #[derive(Serialize, Deserialize, JsonSchema, Debug, PartialEq)]
            struct Empty { $($field)* }

            #[derive(Serialize, Deserialize, JsonSchema, Debug, PartialEq)]
            struct Audit { by: String, weight: f64 }

            #[derive(Serialize, Deserialize, JsonSchema, Debug, PartialEq)]
            enum Status { Open, Closed, $($variant)* }

            #[derive(Serialize, Deserialize, JsonSchema, Debug, PartialEq)]
            enum Payment { Cash, Card { digits: u16, $($field)* }, $($variant)* }

            #[derive(Serialize, Deserialize, JsonSchema, Debug, PartialEq)]
            #[serde(tag = "kind")]
            enum Tagged { Home(Address), Locker { number: u8, $($field)* }, $($variant)* }

            #[derive(Serialize, Deserialize, JsonSchema, Debug, PartialEq)]
            #[serde(tag = "channel")]
            enum Channel { Web { page: String }, Shop, $($variant)* }
        }
    };
}

release!(first {} {});
release!(second {
    note: Option<String>,
    #[serde(default)]
    count: u32,
    extra: Option<Value>,
} {
    /// It is new, and documented.
    Other,
});

fn first_order() -> Value {
    let (address, parent) = (json!({"city": "Oslo"}), Value::Null);
    let mut order = json!({
        "id": 1, "address": address, "lines": [[address, {}]], "by_name": {"a": address}, "status": "Open",
        "payment": {"Card": {"digits": 4}}, "tagged": [{"kind": "Home", "city": "Oslo"}, {"kind": "Locker", "number": 2}],
        "parent": parent, "by": "me", "weight": 0.30000000000000004, "channel": "Web", "page": "/",
    });
    order["parent"] = order.clone();
    order
}

#[test]
fn optional_fields_and_new_variants_are_backward_compatible_at_every_level() {
    assert_eq!(differences(text::<second::Order>(), text::<first::Order>()), []);

    let (old_codec, new_codec) = (Codec::new(text::<first::Order>()), Codec::new(text::<second::Order>()));
    let old_body = first_order().to_string();
    let old: first::Order = old_codec.read(&old_body).unwrap();
    let new: second::Order = new_codec.read(&old_body).unwrap();
    let new_body = new_codec.write(&new).unwrap();
    assert!(new_body.contains(r#""note":null"#));
    assert_eq!(new_codec.read::<first::Order>(&new_body).unwrap(), old);
    assert!(old_codec.write(&new).unwrap_err().message().contains("note"));
}

#[test]
fn a_required_field_is_not_backward_compatible() {
    #[derive(JsonSchema, Serialize)]
    struct Old {}
    #[derive(JsonSchema, Serialize)]
    struct New {
        id: u8,
    }
    assert_eq!(differences(text::<New>(), text::<Old>())[0].kind, "REQUIRED_PROPERTY_ADDED_TO_UNOPEN_CONTENT_MODEL");
}

#[test]
fn a_struct_is_a_closed_object_with_its_name_as_the_title() {
    #[derive(JsonSchema, Serialize)]
    #[serde(rename_all = "camelCase")]
    struct User {
        user_name: String,
        email: Option<String>,
        #[serde(skip)]
        _cache: u8,
    }
    let expected = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "User",
        "type": "object",
        "properties": {"userName": {"type": "string"}, "email": {"type": ["string", "null"]}},
        "required": ["userName"],
        "additionalProperties": false,
    });
    assert_eq!(schema::<User>(), expected);
    assert_eq!(Json::<Value>::type_schema().unwrap(), None);
}

#[test]
fn every_way_of_flattening_and_tagging_validates() {
    #[derive(Serialize, Deserialize, JsonSchema, Debug, PartialEq)]
    enum External {
        Nothing,
        Number(u8),
        Pair { left: u8 },
    }
    #[derive(Serialize, Deserialize, JsonSchema, Debug, PartialEq)]
    #[serde(tag = "t", content = "c")]
    enum Adjacent {
        A(Option<u8>),
        B,
    }
    #[derive(Serialize, Deserialize, JsonSchema, Debug, PartialEq)]
    #[serde(untagged)]
    enum Untagged {
        Named(Named),
        Other { other: u8 },
    }
    #[derive(Serialize, Deserialize, JsonSchema, Debug, PartialEq)]
    struct Named {
        name: String,
    }
    #[derive(Serialize, Deserialize, JsonSchema, Debug, PartialEq)]
    struct Both<A, B> {
        #[serde(skip_serializing_if = "Vec::is_empty", default)]
        list: Vec<u8>,
        #[serde(flatten)]
        first: A,
        #[serde(flatten)]
        second: B,
    }
    fn both<A, B>(first: A, second: B) -> Both<A, B> {
        Both { list: Vec::new(), first, second }
    }
    let named = || Named { name: "n".into() };
    assert_round_trip(both(External::Number(1), Adjacent::B));
    assert_round_trip(both(External::Pair { left: 1 }, Adjacent::A(None)));
    assert_round_trip(both(External::Nothing, Untagged::Other { other: 1 }));
    assert_round_trip(both(Untagged::Named(named()), None::<Adjacent>));
    assert_round_trip(both(None::<Named>, Some(Adjacent::B)));
    assert_round_trip(both(named(), BTreeMap::from([("more".to_owned(), 1_u8)])));
    assert_round_trip(both(External::Number(1), BTreeMap::from([("more".to_owned(), json!([]))])));
    assert_round_trip(External::Number(1));
    assert_round_trip(Untagged::Named(named()));
    assert_round_trip(BTreeMap::from([(1_u8, Ok::<_, ()>(Adjacent::A(Some(1))))]));
    assert_round_trip("key".to_owned());
}

#[test]
fn a_default_that_changes_does_not_change_the_schema() {
    fn next() -> u32 {
        static COUNTER: AtomicU32 = AtomicU32::new(0);
        COUNTER.fetch_add(1, Relaxed)
    }
    #[derive(Serialize, Deserialize, JsonSchema)]
    struct Ticket {
        #[serde(default = "next")]
        number: u32,
        #[serde(default)]
        urgent: bool,
    }
    assert_eq!(text::<Ticket>(), text::<Ticket>());
    assert_eq!(schema::<Ticket>()["properties"]["urgent"]["default"], false);
    assert_eq!(schema::<Ticket>().get("required"), None);
}
