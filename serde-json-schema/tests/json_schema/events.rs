//! Several event types on one topic.

use schemawire_registry_core::{Checks, ParsedSchema, ResolvedReference};
use schemawire_serde_json_schema::{JsonOptions, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{Codec, parse};

#[derive(Serialize, Deserialize, Debug, PartialEq)]
struct Payment {
    id: u32,
}

#[derive(Serialize, Deserialize, Debug, PartialEq)]
enum Event {
    Paid(Payment),
    Refunded(Payment),
    #[serde(rename = "Order Closed")]
    Closed {
        reason: String,
    },
}

fn titled(title: &str, property: &str) -> Value {
    json!({"title": title, "type": "object", "required": [property]})
}

fn union(keyword: &str, members: &[Value], options: &JsonOptions) -> Codec {
    let name = |position| format!("{position}.json");
    let references: Vec<_> =
        members.iter().enumerate().map(|(n, member)| ResolvedReference::local(name(n), member.to_string())).collect();
    let text = json!({ keyword: (0..members.len()).map(|n| json!({"$ref": name(n)})).collect::<Value>() });
    Codec::with(Schema::parse(&text.to_string(), &references, Checks::NEW).unwrap(), None, options)
}

#[test]
fn the_writers_title_chooses_between_variants_of_one_shape() {
    for options in [JsonOptions::default(), JsonOptions::default().validate(false)] {
        let codec = |title| Codec::with(parse(titled(title, "id")), None, &options);
        assert_eq!(codec("Paid").read::<Event>(r#"{"id":1}"#).unwrap(), Event::Paid(Payment { id: 1 }));
        assert_eq!(codec("Refunded").read::<Event>(r#"{"id":1}"#).unwrap(), Event::Refunded(Payment { id: 1 }));
        assert_eq!(codec("Paid").write(&Event::Paid(Payment { id: 1 })).unwrap(), r#"{"id":1}"#);
        assert!(codec("Paid").write(&Event::Refunded(Payment { id: 1 })).unwrap_err().message().contains("`Refunded`"));
    }
}

#[test]
fn an_unknown_title_is_an_error_unless_the_enum_has_a_catch_all() {
    #[derive(Deserialize, Debug, PartialEq)]
    enum Wanted {
        Paid(Payment),
        #[serde(other)]
        Other,
    }
    let codec = Codec::new(titled("Shipped", "Paid"));
    let body = r#"{"Paid":{"id":1}}"#;
    let error = codec.read::<Event>(body).unwrap_err();
    assert!(error.message().contains("unknown variant `Shipped`") && !error.is_bad_record(), "{error:?}");
    assert_eq!(codec.read::<Wanted>(body).unwrap(), Wanted::Other);
}

#[test]
fn a_choice_of_references_carries_events_without_a_wrapper() {
    for options in [JsonOptions::default(), JsonOptions::default().validate(false)] {
        let codec = union("oneOf", &[titled("Paid", "id"), titled("Order Closed", "reason")], &options);
        for (event, body) in [
            (Event::Paid(Payment { id: 1 }), r#"{"id":1}"#),
            (Event::Closed { reason: "x".into() }, r#"{"reason":"x"}"#),
        ] {
            assert_eq!(codec.write(&event).unwrap(), body);
            assert_eq!(codec.read::<Event>(body).unwrap(), event);
        }
        assert!(codec.write(&Event::Refunded(Payment { id: 1 })).is_err());
    }
}

#[test]
fn an_event_is_never_taken_for_another_of_the_same_shape() {
    let alike = union("anyOf", &[titled("Paid", "id"), titled("Refunded", "id")], &JsonOptions::default());
    assert!(alike.read::<Event>(r#"{"id":1}"#).unwrap_err().message().contains("more than one event type"));
    let crossed = union("oneOf", &[titled("Paid", "amount"), titled("Refunded", "id")], &JsonOptions::default());
    assert!(crossed.write(&Event::Paid(Payment { id: 1 })).unwrap_err().message().contains("amount"));
}
