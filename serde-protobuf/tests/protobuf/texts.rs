use schemawire_registry_core::ParsedSchema;
use schemawire_serde_protobuf::imports;

use crate::support::{cases, parse, parse_with, proto3, text};

pub const EVERY_CONSTRUCT: &str = include_str!("texts/every_construct.proto");
pub const BASE: [(&str, &str); 1] = [("base.proto", "message Base {}")];

#[test]
fn texts_match_those_that_confluent_stores() {
    for case in cases("texts/protobuf.jsonl") {
        let (stored, normalized) = (text(&case, "stored"), text(&case, "normalized"));
        let schema = parse(text(&case, "schema"));
        assert_eq!(schema.stored_text(), stored);
        assert_eq!(schema.normalized_text().unwrap(), normalized);
        assert_eq!(parse(stored).stored_text(), stored);
        assert_eq!(parse(normalized).normalized_text().unwrap(), normalized);
    }
}

#[test]
fn every_construct_has_its_layout() {
    let (stored, normalized) = (include_str!("texts/stored.proto"), include_str!("texts/normalized.proto"));
    for text in [EVERY_CONSTRUCT, stored] {
        assert_eq!(parse_with(text, &BASE).stored_text(), stored);
    }
    for text in [EVERY_CONSTRUCT, stored, normalized] {
        assert_eq!(parse_with(text, &BASE).normalized_text().unwrap(), normalized);
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let saved_on_windows = format!("\u{feff}{}", EVERY_CONSTRUCT.replace('\n', "\r\n"));
    assert_eq!(parse_with(&saved_on_windows, &BASE).stored_text(), parse_with(EVERY_CONSTRUCT, &BASE).stored_text());
}

#[test]
fn a_file_without_syntax_or_package_starts_with_a_blank_line() {
    assert_eq!(parse("message M {}").stored_text(), "\nmessage M {}\n");
}

#[test]
fn ignoring_extensions_keeps_only_standard_options_and_those_of_confluent() {
    let schema = parse(
        "option (mine) = 1;
         message M { optional int32 a = 1 [(mine) = 2, (confluent.field_meta).doc = 'x']; extensions 5; }
         extend M { optional int32 b = 5; }",
    );
    let expected = "\nmessage M {\n  optional int32 a = 1 [(confluent.field_meta).doc = \"x\"];\n}\n";
    assert_eq!(schema.formatted_text("ignore_extensions").unwrap().unwrap(), expected);
    assert_eq!(schema.formatted_text("resolved").unwrap(), None);
}

#[test]
fn imports_that_need_references_are_listed_once() {
    let text = proto3(
        "import 'b.proto'; import 'google/type/money.proto'; import public 'a.proto'; import 'b.proto';
         import 'google/api/http.proto'; message M { Elsewhere e = 1; }",
    );
    assert_eq!(imports(&text).unwrap(), ["b.proto", "google/api/http.proto", "a.proto"]);
}
