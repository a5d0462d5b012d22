//! Which texts are schemas, and what their `$ref`s find.

use std::io::ErrorKind;
use std::net::TcpListener;

use schemawire_registry_core::model::CompatibilityPolicy::Strict;
use schemawire_registry_core::{Checks, ParsedSchema, ResolvedReference};
use schemawire_serde_json_schema::{Draft, MAX_SCHEMA_DEPTH, Schema};
use serde_json::{Value, json};

use crate::support::{differences, parse};

fn refusal(text: impl ToString) -> String {
    Schema::parse(&text.to_string(), &[], Checks::NEW).unwrap_err().to_string()
}

#[test]
fn the_draft_follows_the_schema_keyword() {
    for (uri, draft) in [
        ("https://json-schema.org/draft-04/schema", Draft::Draft4),
        ("http://json-schema.org/draft/2020-12/schema#", Draft::Draft2020_12),
        ("http://example.com/ours", Draft::Draft7),
    ] {
        assert_eq!(parse(json!({"$schema": uri})).draft(), draft);
    }
}

#[test]
fn an_undeclared_address_or_file_is_unresolved_and_never_fetched() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), "{}").unwrap();
    let remote = format!("http://{}/a.json", listener.local_addr().unwrap());
    for address in [remote.clone(), format!("file://{}", file.path().display()), "a.json".to_owned()] {
        let used = json!({"$id": remote.replace("a.json", "root.json"), "properties": {"a": {"$ref": address}}});
        assert!(
            Schema::parse_str(&used.to_string()).unwrap_err().to_string().contains("#/properties/a: unresolved $ref")
        );
        assert!(refusal(json!({"definitions": {"unused": {"$ref": address}}})).contains("unresolved $ref"));
    }
    parse(json!({"$schema": remote}));
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_ref_finds_pointers_anchors_ids_and_declared_references() {
    let references = [
        ResolvedReference::local("common/text.json", r#"{"type":"string"}"#),
        ResolvedReference::local("common/all.json", r#"{"definitions":{"text":{"$ref":"text.json"}}}"#),
        ResolvedReference::local("my text", r#"{"$id":"urn:acme:text","type":"string"}"#),
    ];
    let text = json!({"type": "string"});
    for schema in [
        json!({"$ref": "#/definitions/a~1b%20c", "definitions": {"a/b c": text}}),
        json!({"$ref": "#/$defs/a", "definitions": {"a": text}}),
        json!({"$ref": "#a", "definitions": {"a": {"$id": "#a", "type": "string"}}}),
        json!({"$schema": Draft::Draft2020_12.uri(), "$ref": "#a", "$defs": {"a": {"$anchor": "a", "type": "string"}}}),
        json!({"$ref": "inner.json", "definitions": {"a": {"$id": "inner.json", "type": "string"}}}),
        json!({"$ref": "./common/all.json#/definitions/text"}),
        json!({"$id": "https://acme.test/root.json", "allOf": [{"$ref": "https://acme.test/common/text.json"}]}),
        json!({"$id": "urn:acme:root", "allOf": [{"$ref": "my text"}]}),
        json!({"$ref": "urn:acme:text"}),
    ] {
        let schema = Schema::parse(&schema.to_string(), &references, Checks::NEW).unwrap();
        assert_eq!(parse(&text).differences(&schema, Strict).unwrap(), [], "{}", schema.stored_text());
    }
}

#[test]
fn errors_name_the_cause_and_the_place() {
    for (property, expected) in [
        (json!({"type": "text"}), "unknown `type` \"text\""),
        (json!("string"), "a schema is an object or a boolean, not a string"),
        (json!({"required": true}), "`required` must list names"),
        (json!({"minLength": 1.5}), "`minLength` must be a whole number"),
        (json!({"maximum": "9"}), "`maximum` must be a number"),
        (json!({"multipleOf": 0}), "`multipleOf` must be above zero"),
        (json!({"pattern": "(a"}), "the pattern \"(a\" is invalid"),
        (json!({"pattern": "[a"}), "the pattern \"[a\" is invalid"),
        (json!({"$ref": "#/definitions/gone"}), "unresolved $ref \"#/definitions/gone\""),
    ] {
        let message = refusal(json!({"properties": {"a": property}}));
        assert!(message.starts_with(&format!("at #/properties/a: {expected}")), "{message}");
    }
    assert!(refusal("{\n/* no */}").contains("line 2, column 1"));
    let reserved = json!({"properties": {"$$a": {}}}).to_string();
    assert!(Schema::parse(&reserved, &[], Checks { new_schema: true, fields: true }).is_err());
}

#[test]
fn patterns_of_other_dialects_are_accepted() {
    for pattern in
        [r"^\p{Alpha}++$", r"\Q(\E", r"^(?=.*\d)[\w-.]+$", r"[^]", r"\cJ\u00e9", r"(?<year>\d{4})\k<year>", r"a{,"]
    {
        assert_eq!(differences(json!({"pattern": pattern}), json!({"pattern": pattern})), []);
    }
}

#[test]
fn the_deepest_schema_fits_the_stack_of_a_thread_and_a_deeper_one_is_refused() {
    let nested = |open: &str, close: &str, count: usize, word: &str| {
        format!(r#"{}{{"type":"{word}"}}{}"#, open.repeat(count), close.repeat(count))
    };
    for (open, close, levels) in [(r#"{"items":"#, "}", 1), (r#"{"type":"array","anyOf":[false,"#, "]}", 2)] {
        let deepest = |word| parse(nested(open, close, (MAX_SCHEMA_DEPTH - 1) / levels, word));
        let schema = deepest("string");
        assert_eq!(schema.normalized_text().unwrap().len(), schema.retagged_text(&[], &[]).unwrap().len());
        assert_ne!(schema.differences(&deepest("null"), Strict).unwrap(), []);
        assert!(refusal(nested(open, close, 100_000, "null")).contains("nests more than 400 deep"));
    }
}

#[test]
fn long_chains_of_refs_load_and_end_in_a_verdict_or_a_limit() {
    let chain = |link: fn(Value) -> Value| {
        let links =
            (0..10_000).map(|n| (n.to_string(), link(json!({"$ref": format!("#/definitions/{}", (n + 1) % 10_000)}))));
        parse(json!({"$ref": "#/definitions/0", "definitions": links.collect::<Value>()}))
    };
    let aliases = chain(|next| next);
    assert_eq!(aliases.differences(&aliases, Strict).unwrap(), []);
    for nested in [chain(|next| json!({"items": next})), chain(|next| json!({"anyOf": [next, false]}))] {
        assert!(nested.differences(&nested, Strict).unwrap_err().to_string().contains("nests more than"));
    }
}
