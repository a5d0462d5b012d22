//! The texts that a registry stores, from which ids follow.

use schemawire_registry_core::ParsedSchema;
use schemawire_registry_core::model::{EntityType, SchemaEntity, SchemaTags};

use crate::support::{parse, recorded};

#[test]
fn texts_match_those_of_confluents_registry() {
    for case in recorded("texts/json.jsonl") {
        let schema = parse(case["schema"].as_str().unwrap());
        assert_eq!(schema.stored_text(), case["stored"]);
        assert_eq!(schema.normalized_text().unwrap(), case["normalized"]);
    }
}

#[test]
fn numbers_keep_their_digits_and_the_last_of_two_keys_wins() {
    let schema =
        parse("\u{feff}{\"b\": 1, \"a\": [1.50, 1e3, 12e-1, 0.00000012, -0.0, 123456789012345678901], \"b\": 2}");
    let numbers = "[1.50,1E+3,1.2,1.2E-7,0.0,123456789012345678901]";
    assert_eq!(schema.stored_text(), format!(r#"{{"b":2,"a":{numbers}}}"#));
    assert_eq!(schema.normalized_text().unwrap(), format!(r#"{{"a":{numbers},"b":2}}"#));
}

#[test]
fn tags_are_added_listed_and_removed() {
    let plain = parse(r#"{"type":"object","properties":{"emails":{"items":{"oneOf":[{"properties":{"to":{}}}]}}}}"#);
    let edits = [(EntityType::Record, "object"), (EntityType::Field, "object.emails.array.oneof.0.object.to")].map(
        |(entity_type, path)| SchemaTags {
            schema_entity: SchemaEntity { entity_path: path.into(), entity_type },
            tags: vec!["PII".into()],
        },
    );
    let tagged = parse(plain.retagged_text(&edits, &[]).unwrap());
    assert!(tagged.stored_text().contains(r#""to":{"confluent:tags":["PII"]}"#));
    assert_eq!(tagged.tags(), edits);
    assert_eq!(tagged.retagged_text(&[], &edits).unwrap(), plain.stored_text());
    assert!(parse("{}").retagged_text(&edits[1..], &[]).unwrap_err().to_string().contains("object.emails"));
}
