//! Whether a reader's schema accepts a writer's data.

use schemawire_registry_core::ParsedSchema;
use schemawire_registry_core::model::CompatibilityPolicy::{Lenient, Strict};
use schemawire_serde_json_schema::Draft;
use serde_json::{Value, json};

use crate::support::{differences, parse, recorded};

#[test]
fn verdicts_match_those_of_confluents_registry() {
    let mut wrong = Vec::new();
    for case in recorded("verdicts/json.jsonl") {
        let (old, new) = (case["old"].as_str().unwrap(), case["new"].as_str().unwrap());
        for (reader, writer, direction) in [(new, old, "backward"), (old, new, "forward")] {
            let found = differences(reader, writer);
            if found.is_empty() != case[direction] {
                wrong.push(format!("reader {reader}\nwriter {writer}\n{found:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n\n"));
}

#[test]
fn adding_a_property_to_an_open_object_is_refused_with_the_remedy() {
    let (old, new) =
        (json!({"type": "object"}), json!({"type": "object", "properties": {"email": {"type": "string"}}}));
    let [difference] = &differences(&new, &old)[..] else { panic!("one difference expected") };
    assert_eq!(
        (difference.kind, &*difference.path),
        ("OPTIONAL_PROPERTY_ADDED_TO_OPEN_CONTENT_MODEL", "#/properties/email")
    );
    assert!(difference.remedy.contains(r#""additionalProperties": false"#));
    assert_eq!(differences(&new, json!({"type": "object", "additionalProperties": false})), []);
}

#[test]
fn the_lenient_policy_allows_changes_to_content_models_but_not_to_types() {
    let string = json!({"type": "string"});
    for (reader, writer, passes) in [
        (json!({"properties": {"a": string}}), json!({"properties": {}}), true),
        (json!({"additionalProperties": false}), json!({"properties": {"a": string}}), true),
        (json!({"additionalProperties": string}), json!({"properties": {}}), true),
        (json!({"properties": {"a": string}, "required": ["a"]}), json!({"properties": {}}), false),
        (json!({"properties": {"a": string}}), json!({"additionalProperties": {"type": "null"}}), false),
        (json!({"items": [string]}), json!({"items": []}), false),
    ] {
        assert_ne!(differences(&reader, &writer), []);
        assert_eq!(parse(&reader).differences(&parse(&writer), Lenient).unwrap().is_empty(), passes, "{reader}");
    }
}

#[test]
fn each_difference_has_its_kind_and_path() {
    let (string, modern) = (json!({"type": "string"}), Draft::Draft2020_12.uri());
    let cases: [(Value, Value, &[&str]); 17] = [
        (
            json!({"exclusiveMaximum": 1}),
            json!({"exclusiveMaximum": 2}),
            &["EXCLUSIVE_MAXIMUM_DECREASED #/exclusiveMaximum"],
        ),
        (
            json!({"maximum": 9007199254740992_u64}),
            json!({"maximum": 9007199254740993_u64}),
            &["MAXIMUM_DECREASED #/maximum"],
        ),
        (json!({"multipleOf": 0.01}), json!({"multipleOf": 0.1}), &[]),
        (json!({"multipleOf": 0.1}), json!({"multipleOf": 0.01}), &["MULTIPLE_OF_EXPANDED #/multipleOf"]),
        (json!({"multipleOf": 2}), json!({"multipleOf": 2.5}), &["MULTIPLE_OF_CHANGED #/multipleOf"]),
        (json!({"enum": [1.0, {"a": 1, "b": 2}]}), json!({"enum": [{"b": 2, "a": 1}, 1]}), &[]),
        (json!({"enum": [1]}), json!({"const": 1}), &["TYPE_CHANGED #/"]),
        (json!({"type": "string", "connect.type": "bytes"}), json!({"type": "number", "connect.type": "bytes"}), &[]),
        (json!({"not": {"type": "number"}}), json!({"not": {"type": "integer"}}), &["NOT_TYPE_EXTENDED #/not"]),
        (json!({"contains": string}), json!({"type": "array"}), &["MIN_CONTAINS_ADDED #/minContains"]),
        (json!({"items": [string, string]}), json!({"items": [string], "additionalItems": false}), &[]),
        (
            json!({"$schema": modern, "prefixItems": [string], "items": false}),
            json!({"$schema": modern, "prefixItems": [string, string], "items": false}),
            &["ITEM_REMOVED_FROM_CLOSED_CONTENT_MODEL #/items/1"],
        ),
        (
            json!({"$schema": modern, "properties": {"a": string}, "unevaluatedProperties": false}),
            json!({"$schema": modern, "unevaluatedProperties": false}),
            &[],
        ),
        (json!({"oneOf": [string]}), json!({"oneOf": [string, string]}), &[]),
        (json!({"type": ["string"]}), json!({"type": ["string", "null"]}), &["SUM_TYPE_NARROWED #/"]),
        (
            json!({"anyOf": [{"type": "number"}, {"type": "integer"}]}),
            json!({"anyOf": [{"type": "integer"}, {"type": "number"}]}),
            &[],
        ),
        (
            json!({"oneOf": [{"type": "null"}, {"type": "string", "maxLength": 1}]}),
            json!({"oneOf": [{"type": "null"}, string]}),
            &["COMBINED_TYPE_SUBSCHEMAS_CHANGED #/", "MAX_LENGTH_ADDED #/oneOf/1/maxLength"],
        ),
    ];
    for (reader, writer, expected) in cases {
        let found: Vec<_> = differences(&reader, &writer).iter().map(|d| format!("{} {}", d.kind, d.path)).collect();
        assert_eq!(found, expected, "{reader} reading {writer}");
    }
}

#[test]
fn a_recursive_schema_is_compatible_with_itself_and_its_changes_are_found() {
    let list = |word: &str| json!({"properties": {"next": {"$ref": "#"}, "value": {"type": word}}});
    assert_eq!(differences(list("string"), list("string")), []);
    assert_eq!(differences(list("integer"), list("number"))[0].path, "#/properties/value");
    assert!(parse(list("null")).normalized_text().unwrap().contains(r##""next":{"$ref":"#"}"##));
    assert_eq!(differences(json!({"allOf": [{"$ref": "#"}]}), json!({"$ref": "#"})), []);
}

#[test]
fn long_lists_of_choices_pass_and_too_much_work_is_refused() {
    let choices = |values: &mut dyn Iterator<Item = i32>| {
        parse(json!({"oneOf": values.map(|value| json!({"const": value})).collect::<Value>()}))
    };
    let old = choices(&mut (0..5_000));
    assert_eq!(choices(&mut (-1..5_001)).differences(&old, Strict).unwrap(), []);
    assert!(choices(&mut (5_000..10_000)).differences(&old, Strict).unwrap_err().to_string().contains("steps"));
}
