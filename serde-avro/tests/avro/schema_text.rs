//! The texts that a registry stores, from which ids follow.

use schemawire_registry_core::model::{EntityType, SchemaEntity, SchemaTags};
use schemawire_registry_core::{Checks, ParsedSchema};
use schemawire_serde_avro::Schema;

use crate::support::{record, recorded};

fn parse(text: &str) -> Schema {
    Schema::parse(text, &[], Checks::NEW).unwrap()
}

#[test]
fn texts_match_those_of_confluents_registry() {
    for case in recorded("texts/avro.jsonl") {
        let schema = parse(case["schema"].as_str().unwrap());
        let (stored, normalized) = (schema.stored_text(), schema.normalized_text().unwrap());
        assert_eq!(stored, case["stored"]);
        assert_eq!(normalized, case["normalized"]);
        assert_eq!(parse(&stored).stored_text(), stored);
        assert_eq!(parse(&normalized).normalized_text().unwrap(), normalized);
    }
}

#[test]
fn spacing_wrapped_primitives_and_repeated_namespaces_do_not_count() {
    let wordy = r#"{ "fields": [ {"type": {"type": "long"}, "name": "id", "order": "ascending"},
        {"name": "f", "type": {"type": "fixed", "name": "a.F", "size": 1}} ], "name": "a.R", "type": "record" }"#;
    let plain = r#"{"type":"record","name":"R","namespace":"a","fields":[{"name":"id","type":"long"},{"name":"f","type":{"type":"fixed","name":"F","size":1}}]}"#;
    assert_eq!(parse(wordy).stored_text(), plain);
}

#[test]
fn a_default_a_logical_type_or_a_doc_makes_another_schema() {
    let variants = [
        r#""type":"long""#,
        r#""type":"long","default":1"#,
        r#""type":"long","default":2"#,
        r#""type":"long","doc":"when""#,
        r#""type":{"type":"long","logicalType":"timestamp-millis"}"#,
    ]
    .map(|rest| parse(&record("R", &format!(r#"{{"name":"at",{rest}}}"#))));
    for (position, left) in variants.iter().enumerate() {
        for right in &variants[..position] {
            assert_ne!(left.normalized_text().unwrap(), right.normalized_text().unwrap());
            assert!(!left.is_equivalent(right));
        }
    }
}

#[test]
fn a_look_up_ignores_the_order_of_properties_and_aliases() {
    let left = parse(r#"{"type":"fixed","name":"F","size":1,"a":1,"b":{"x":1,"y":2},"aliases":["G","H"]}"#);
    let right = parse(r#"{"type":"fixed","name":"F","size":1,"b":{"y":2,"x":1},"a":1,"aliases":["H","G"]}"#);
    assert_ne!(left.stored_text(), right.stored_text());
    assert!(left.is_equivalent(&right));
}

#[test]
fn numbers_and_escapes_are_spelled_as_in_java() {
    let schema = parse(r#"{"type":"int","p":[1.50,1e3,1e10,0.0001,-0,123456789012345678901,"\u001f\/"]}"#);
    assert_eq!(
        schema.stored_text(),
        r#"{"type":"int","p":[1.5,1000.0,1.0E10,1.0E-4,0,123456789012345678901,"\u001F/"]}"#
    );
}

#[test]
fn normalizing_keeps_a_default_that_fits_a_later_branch() {
    let fields = |number: &str| {
        format!(
            r#"{{"name":"a","type":["null","double"],"default":{number}}},{{"name":"b","type":["null",{{"type":"array","items":"float"}}],"default":[{number}]}}"#
        )
    };
    assert_eq!(parse(&record("R", &fields("1"))).normalized_text().unwrap(), record("R", &fields("1.0")));
}

#[test]
fn an_alias_without_a_namespace_stays_without_one() {
    let schema = parse(r#"{"type":"fixed","name":"shop.F","size":1,"aliases":["old.G","H",".J"]}"#);
    let expected =
        |aliases| format!(r#"{{"type":"fixed","name":"F","namespace":"shop","size":1,"aliases":{aliases}}}"#);
    assert_eq!(schema.stored_text(), expected(r#"["old.G","H",".J"]"#));
    let normalized = schema.normalized_text().unwrap();
    assert_eq!(normalized, expected(r#"[".J","old.G","H"]"#));
    assert_eq!(parse(&normalized).normalized_text().unwrap(), normalized);
}

#[test]
fn tags_are_added_listed_and_removed() {
    let tags = |entity_type, path: &str| SchemaTags {
        schema_entity: SchemaEntity { entity_path: path.to_owned(), entity_type },
        tags: vec!["PII".to_owned()],
    };
    let plain = parse(&record("shop.User", r#"{"name":"email","type":"string"}"#));
    let edits = [tags(EntityType::Record, "shop.User"), tags(EntityType::Field, "shop.User.email")];
    let tagged = parse(&plain.retagged_text(&edits, &[]).unwrap());
    assert!(tagged.stored_text().contains(r#"{"name":"email","type":"string","confluent:tags":["PII"]}"#));
    assert_eq!(tagged.tags(), edits);
    assert_eq!(tagged.retagged_text(&[], &edits).unwrap(), plain.stored_text());
    let error = plain.retagged_text(&[tags(EntityType::Field, "shop.User.mail")], &[]).unwrap_err();
    assert!(error.to_string().contains("shop.User.mail"));
}
