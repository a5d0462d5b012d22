//! Holding values to their schemas.

use std::sync::Arc;

use schemawire_registry_core::{Checks, ErrorKind, Format, ParsedSchema, ResolvedReference};
use schemawire_serde_json_schema::{Draft, Json, JsonOptions, Schema};
use serde_json::{Value, json};

use crate::support::{Codec, parse, recorded};

#[test]
fn both_directions_give_the_path_and_the_rule_but_not_the_value() {
    let line = json!({"properties": {"price": {"type": "number"}}, "type": "object"});
    let codec = Codec::new(json!({"properties": {"lines": {"items": {"anyOf": [line, {"type": "null"}]}}}}));
    let value = json!({"lines": [null, {"price": "secret"}]});
    for error in [codec.write(&value).unwrap_err(), codec.read::<Value>(&value.to_string()).unwrap_err()] {
        assert_eq!(error.kind(), ErrorKind::Data);
        assert_eq!(error.to_string(), r#"$.lines[1].price: the value is not of type "number""#);
    }
}

#[test]
fn validation_can_be_turned_off() {
    let codec = Codec::with(parse("false"), None, &JsonOptions::default().validate(false));
    assert_eq!(codec.read::<u8>(&codec.write(&1).unwrap()).unwrap(), 1);
}

#[test]
fn each_draft_is_validated_by_its_own_rules() {
    let string = json!({"type": "string"});
    for (draft, mut schema, good, bad) in [
        (Draft::Draft4, json!({"maximum": 3, "exclusiveMaximum": true, "required": []}), json!(2), json!(3)),
        (
            Draft::Draft6,
            json!({"const": {"a": [1]}, "if": true, "then": false}),
            json!({"a": [1.0]}),
            json!({"a": [2]}),
        ),
        (
            Draft::Draft7,
            json!({"$ref": "#/$defs/a", "maxLength": 0, "definitions": {"a": string}}),
            json!("é"),
            json!(1),
        ),
        (Draft::Draft7, json!({"format": "date", "$id": "not a uri"}), json!("2024-02-29"), json!("today")),
        (Draft::Draft7, json!({"$ref": Draft::Draft7.uri()}), string.clone(), json!({"type": 1})),
        (Draft::Draft7, json!({"propertyNames": {"maxLength": 1}}), json!({"é": 1}), json!({"a\n": 1})),
        (Draft::Draft7, json!({"uniqueItems": true}), json!([1, 2]), json!([1, 1.0])),
        (
            Draft::Draft2019_09,
            json!({"$recursiveAnchor": true, "allOf": [{"properties": {"a": {"$recursiveRef": "#"}}}], "unevaluatedProperties": false}),
            json!({"a": {"a": {}}}),
            json!({"a": {"b": 1}}),
        ),
        (
            Draft::Draft2020_12,
            json!({"$id": "https://acme.test/a", "$dynamicAnchor": "n", "prefixItems": [{"$ref": "b"}], "items": {"$dynamicRef": "#n"},
                   "$defs": {"b": {"$id": "b", "type": "string"}}}),
            json!(["a", ["b"]]),
            json!(["a", [1]]),
        ),
    ] {
        schema["$schema"] = draft.uri().into();
        let codec = Codec::new(&schema);
        assert_eq!(codec.write(&good).unwrap(), good.to_string(), "{schema}");
        assert!(codec.write(&bad).is_err(), "{schema}");
    }
}

#[test]
fn references_are_validated_each_by_its_own_draft() {
    let references = [
        ResolvedReference::local(
            "old price.json",
            json!({"$schema": Draft::Draft4.uri(), "minimum": 0, "exclusiveMinimum": true}).to_string(),
        ),
        ResolvedReference::local(
            "line.json",
            json!({"definitions": {"a/b": {"items": {"$ref": "old price.json"}}}}).to_string(),
        ),
    ];
    let text = json!({"$ref": "line.json#/definitions/a~1b", "definitions": {"unused": {"$ref": "gone.json"}}});
    let schema = Schema::parse(&text.to_string(), &references, Checks::STORED).unwrap();
    let codec = Codec::with(schema, None, &JsonOptions::default());
    assert_eq!(codec.write(&[1, 0]).unwrap_err().path(), "$[1]");
}

#[test]
fn every_recorded_schema_compiles() {
    for case in recorded("texts/json.jsonl") {
        assert!(Codec::new(case["schema"].as_str().unwrap()).write(&1).is_err(), "{case}");
    }
}

#[test]
fn a_repeated_name_counts_once_with_its_last_value() {
    let codec = Codec::new(json!({"required": ["a", "b"], "properties": {"a": {"type": "integer"}, "b": {}}}));
    assert!(codec.read::<Value>(r#"{"a":1,"a":1}"#).is_err());
    assert!(codec.read::<Value>(r#"{"a":1,"b":1,"\u0061":"x"}"#).is_err());
    assert_eq!(codec.read::<Value>(r#"{"a":[["x"]],"b":{"c":1},"a":2}"#).unwrap(), json!({"a": 2, "b": {"c": 1}}));
    let many: String = (0..50_000).map(|n| format!(r#""k{n}":0,"#)).collect();
    assert!(codec.read::<Value>(&format!(r#"{{"a":1,{many}"a":1}}"#)).is_err());
}

#[test]
fn a_chosen_reader_schema_checks_the_properties_that_it_knows() {
    let closed = |properties: Value| parse(json!({"properties": properties, "additionalProperties": false}));
    let (writer, reader) = (closed(json!({"a": {}, "b": {}})), closed(json!({"a": {"minimum": 1}})));
    let codec = Codec::with(writer, Some(reader), &JsonOptions::default());
    assert_eq!(codec.read::<Value>(r#"{"a":1,"b":2}"#).unwrap(), json!({"a": 1, "b": 2}));
    assert!(codec.read::<Value>(r#"{"a":0}"#).unwrap_err().to_string().starts_with("$.a: by the reader's schema"));
    assert!(codec.read::<Value>(r#"{"c":0}"#).is_err());
}

fn chain(length: usize, link: impl Fn(Value) -> Value, last: Value) -> Value {
    let links = (0..length).map(|n| (n.to_string(), link(json!({"$ref": format!("#/definitions/{}", n + 1)}))));
    json!({"$ref": "#/definitions/0", "definitions": links.chain([(length.to_string(), last)]).collect::<Value>()})
}

#[test]
fn recursion_and_shared_subschemas_end() {
    let list = Codec::new(json!({"type": "object", "properties": {"next": {"$ref": "#"}}}));
    assert_eq!(list.write(&json!({"next": {"next": 1}})).unwrap_err().path(), "$.next.next");
    assert!(Codec::new(json!({"allOf": [{"$ref": "#"}], "type": "string"})).write(&1).is_err());

    let doubling = Codec::new(chain(60, |next| json!({"allOf": [next, next]}), json!({"type": "string"})));
    assert_eq!(doubling.write(&"a").unwrap(), r#""a""#);
    assert!(doubling.write(&1).is_err());
    let doubling = Codec::new(chain(60, |next| json!({"anyOf": [next, next]}), json!({"type": "string"})));
    assert!(doubling.write(&1).is_err());
}

#[test]
fn explaining_a_fault_deep_in_a_recursive_choice_takes_bounded_work() {
    let operation = |name| json!({"properties": {"op": {"const": name}, "of": {"$ref": "#"}}, "type": "object"});
    let codec =
        Codec::new(json!({"oneOf": [operation("not"), operation("neg"), operation("abs"), {"type": "number"}]}));
    let nested = |depth| (0..depth).fold(json!("x"), |of, _| json!({"op": "neg", "of": of}));
    assert_eq!(codec.write(&nested(3)).unwrap_err().path(), "$.of.of.of");
    assert!(codec.write(&nested(100)).unwrap_err().is_bad_record());
}

#[test]
fn long_chains_of_subschemas_cannot_exhaust_the_stack() {
    let cyclic = |length| {
        chain(length, |next| json!({"anyOf": [false, next]}), json!({"type": "array", "items": {"$ref": "#"}}))
    };
    for length in [1, 3, 50, 250] {
        let codec = Codec::new(cyclic(length));
        for depth in [1, 9, 100, 127] {
            assert!(codec.read::<Value>(&format!("{}1{}", "[".repeat(depth), "]".repeat(depth))).is_err());
        }
    }
    let refusal =
        Json::<()>::write_plan(&Arc::new(parse(cyclic(10_000))), None, &JsonOptions::default()).err().unwrap();
    assert!(refusal.message().contains("chain of"));
    let deep = Codec::new(format!("{}false{}", r#"{"items":"#.repeat(399), "}".repeat(399)));
    assert_eq!(deep.write(&[[1]]).unwrap(), "[[1]]");
}

#[test]
fn a_reader_schema_of_another_shape_makes_no_record_bad() {
    let reader = parse(json!({"properties": {"a": {"type": "integer", "minimum": 1}}, "required": ["a"]}));
    let codec = Codec::with(parse("{}"), Some(reader), &JsonOptions::default());
    let kind = |body: &str| codec.read::<Value>(body).unwrap_err().kind();
    assert_eq!(["{}", r#"{"a":"x"}"#].map(kind), [ErrorKind::Schema; 2]);
    assert_eq!([r#"{"a":0}"#, r#"{"a":null}"#, r#"{"a":1.5}"#].map(kind), [ErrorKind::Data; 3]);
}
