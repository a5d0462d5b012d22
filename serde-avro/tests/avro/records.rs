//! Structs and records: a value never lands in another field than its own.

use std::collections::BTreeMap;
use std::fmt;

use schemawire_serde_avro::{Decoder, Encoder};
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::codec_support::*;
use crate::support::record;

fn strings(names: &[&str]) -> String {
    let fields: Vec<_> = names.iter().map(|name| format!(r#"{{"name":"{name}","type":"string"}}"#)).collect();
    record("Address", &fields.join(","))
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Address {
    city: String,
    zip: String,
}

fn address() -> Address {
    Address { city: "C".into(), zip: "Z".into() }
}

#[test]
fn fields_are_matched_by_name_and_written_in_schema_order() {
    assert_wire(&strings(&["city", "zip"]), address(), "0243 025A");
    assert_wire(&strings(&["zip", "city"]), address(), "025A 0243");
}

#[test]
fn records_out_of_order_nest() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Trip {
        id: i32,
        stops: Vec<Address>,
        home: Address,
        days: i32,
    }
    let fields = format!(
        r#"{{"name":"id","type":"int"}},{{"name":"days","type":"int"}},{{"name":"home","type":{}}},
           {{"name":"stops","type":{{"type":"array","items":"Address"}}}}"#,
        strings(&["zip", "city"])
    );
    let trip = Trip { id: 1, stops: vec![address(), address()], home: address(), days: 3 };
    assert_wire(&record("Trip", &fields), trip, "02 06 025A0243 04 025A0243 025A0243 00");
}

#[test]
fn a_skipped_field_takes_its_default_or_is_named_in_the_error() {
    #[derive(Serialize)]
    struct Sparse {
        #[serde(skip_serializing_if = "String::is_empty")]
        a: String,
        #[serde(skip)]
        _b: String,
        c: i32,
    }
    let sparse = Sparse { a: String::new(), _b: "ignored".into(), c: 1 };
    let with_defaults = r#"{"name":"a","type":"string","default":"A"},{"name":"_b","type":"string","default":"B"},
        {"name":"c","type":"int"},{"name":"d","type":["null","int"],"default":null}"#;
    assert_eq!(encode(&record("R", with_defaults), &sparse).unwrap(), hex("0241 0242 02 00"));
    for (default, name) in [(r#","default":"A""#, "R.a"), (r#","default":"B""#, "R._b"), (r#","default":null"#, "R.d")]
    {
        let refused = encode(&record("R", &with_defaults.replace(default, "")), &sparse);
        assert_refused(refused, &format!("{name}: the field is missing and has no default"));
    }
}

#[test]
fn a_flattened_struct_fills_the_outer_record() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Person {
        name: String,
        #[serde(flatten)]
        address: Address,
    }
    assert_wire(&strings(&["zip", "name", "city"]), Person { name: "N".into(), address: address() }, "025A 024E 0243");
}

#[test]
fn a_field_that_the_schema_lacks_is_named_and_leaves_the_buffer_unchanged() {
    let mut buffer = vec![9];
    let refused = Encoder::new(&schema(&strings(&["city"]))).encode_into(&address(), &mut buffer);
    assert_refused(refused, "Address.zip: record Address has no such field");
    assert_eq!(buffer, [9]);
}

#[test]
fn a_field_given_twice_is_refused() {
    #[derive(Serialize)]
    struct Twice {
        city: String,
        #[serde(flatten)]
        address: Address,
    }
    let twice = Twice { city: "X".into(), address: address() };
    assert_refused(encode(&strings(&["city", "zip"]), &twice), "Address.city: the field is given twice");
}

#[test]
fn an_alias_never_shifts_values_into_later_fields() {
    // Serde lists the names a, b and c for this struct, which is exactly the record's list.
    #[derive(Debug, PartialEq, Deserialize)]
    struct Aliased {
        #[serde(alias = "b")]
        a: String,
        c: String,
    }
    assert_refused(decode::<Aliased>(&strings(&["a", "b", "c"]), &hex("0241 0242 0243")), "duplicate field `a`");
    for names in [["a", "c"], ["b", "c"]] {
        assert_eq!(decode(&strings(&names), &hex("0241 0243")).ok(), Some(Aliased { a: "A".into(), c: "C".into() }));
    }
}

#[test]
fn a_swallowed_error_never_lets_later_fields_read_from_the_wrong_place() {
    fn or_none<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Option<T>, D::Error> {
        Ok(T::deserialize(from).ok())
    }
    fn unread<'de, D: Deserializer<'de>>(_: D) -> Result<(), D::Error> {
        Ok(())
    }
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(bound = "T: Deserialize<'de>")]
    struct Lenient<T> {
        #[serde(deserialize_with = "or_none")]
        first: Option<T>,
        last: String,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    struct Lazy {
        #[serde(deserialize_with = "unread")]
        first: (),
        last: String,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    struct Numbers {
        city: i32,
        zip: i32,
    }
    let (flat, bytes) = (strings(&["first", "last"]), hex("0241 0242"));
    assert_eq!(decode(&flat, &bytes).ok(), Some(Lenient::<i32> { first: None, last: "B".into() }));
    assert_refused(decode::<Lazy>(&flat, &bytes), "without reading its whole value");
    let nested =
        format!(r#"{{"name":"first","type":{}}},{{"name":"last","type":"string"}}"#, strings(&["city", "zip"]));
    let refused = decode::<Lenient<Numbers>>(&record("R", &nested), &hex("0241 0242 0243"));
    assert_refused(refused, "without reading its whole value");
}

/// Reads a record through a visitor that takes only maps, offering the given list of names.
fn read_as_map<'de, D: Deserializer<'de>>(
    from: D,
    names: &'static [&'static str],
) -> Result<BTreeMap<String, String>, D::Error> {
    struct OnlyMaps;
    impl<'de> Visitor<'de> for OnlyMaps {
        type Value = BTreeMap<String, String>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a map")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }
    from.deserialize_struct("Address", names, OnlyMaps)
}

#[derive(Debug, PartialEq)]
struct ByHand(BTreeMap<String, String>);

impl<'de> Deserialize<'de> for ByHand {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        read_as_map(from, &["city", "zip"]).map(Self)
    }
}

#[test]
fn types_that_share_a_plan_each_get_their_own_fields() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Reversed<'a> {
        zip: &'a str,
        city: &'a str,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    struct Partial {
        zip: String,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Strict {
        zip: String,
    }
    let (decoder, bytes) = (Decoder::new(&schema(&strings(&["city", "zip"]))).unwrap(), hex("0243 025A"));
    let by_hand = BTreeMap::from([("city".into(), "C".into()), ("zip".into(), "Z".into())]);
    for _ in 0..3 {
        assert_eq!(decoder.decode(&bytes).ok(), Some(address()));
        assert_eq!(decoder.decode(&bytes).ok(), Some(Reversed { zip: "Z", city: "C" }));
        assert_eq!(decoder.decode(&bytes).ok(), Some(ByHand(by_hand.clone())));
        assert_eq!(decoder.decode(&bytes).ok(), Some(Partial { zip: "Z".into() }));
        assert_eq!(decoder.decode(&bytes).ok(), Some(by_hand.clone()));
        assert_refused(decoder.decode::<Strict>(&bytes), "unknown field `city`");
        decoder.decode::<IgnoredAny>(&bytes).unwrap();
    }
}

#[test]
fn a_list_of_names_may_move_or_be_the_start_of_another() {
    /// Takes values by position if offered, and pairs them with a list that is at a new address each time.
    #[derive(Debug)]
    struct Moving(BTreeMap<String, String>);
    struct Either(&'static [&'static str]);
    impl<'de> Visitor<'de> for Either {
        type Value = BTreeMap<String, String>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a record")
        }

        fn visit_seq<A: serde::de::SeqAccess<'de>>(self, mut values: A) -> Result<Self::Value, A::Error> {
            self.0.iter().map(|name| Ok((name.to_string(), values.next_element()?.unwrap()))).collect()
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }
    impl<'de> Deserialize<'de> for Moving {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            static SHARED: [&str; 3] = ["city", "zip", "extra"];
            let names: &'static [&str] = match fastrand::u8(..4) {
                0 => vec!["city", "zip"].leak(),
                1 => vec!["zip", "city"].leak(),
                2 => &SHARED[..2],
                _ => &SHARED,
            };
            from.deserialize_struct("Address", names, Either(names)).map(Self)
        }
    }
    fastrand::seed(1);
    let decoder = Decoder::new(&schema(&strings(&["city", "zip"]))).unwrap();
    for _ in 0..300 {
        let Moving(fields) = decoder.decode(&hex("0243 025A")).unwrap();
        assert_eq!(Vec::from_iter(fields), [("city".into(), "C".into()), ("zip".into(), "Z".into())]);
    }
}

#[test]
fn strings_and_bytes_are_borrowed_even_from_defaults() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct View<'a> {
        text: &'a str,
        data: &'a [u8],
        added: &'a str,
    }
    let fields = r#"{"name":"text","type":"string"},{"name":"data","type":"bytes"}"#;
    let reader = record("R", &format!(r#"{fields},{{"name":"added","type":"string","default":"new"}}"#));
    let bytes = hex("0241 02FF");
    let view: View<'_> = resolve(&record("R", fields), &reader, &bytes).unwrap();
    assert_eq!(view, View { text: "A", data: &[0xFF], added: "new" });
    assert!(std::ptr::eq(view.text.as_ptr(), &bytes[1]));
}
