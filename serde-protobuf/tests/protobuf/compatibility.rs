use schemawire_registry_core::ParsedSchema;
use schemawire_registry_core::model::CompatibilityPolicy;
use schemawire_serde_protobuf::Schema;

use crate::support::{cases, parse, parse_with, proto3, text};

fn found(writer: &Schema, reader: &Schema) -> Vec<String> {
    let differences = reader.differences(writer, CompatibilityPolicy::Strict).unwrap();
    differences.iter().map(|difference| format!("{} {}", difference.kind, difference.path)).collect()
}

#[test]
fn verdicts_match_those_of_confluent() {
    for case in cases("verdicts/protobuf.jsonl") {
        let (old, new) = (parse(text(&case, "old")), parse(text(&case, "new")));
        let (backward, forward) = (found(&old, &new), found(&new, &old));
        assert_eq!(backward.is_empty(), case["backward"], "backward {backward:?}\n{old:?}\n{new:?}");
        assert_eq!(forward.is_empty(), case["forward"], "forward {forward:?}\n{old:?}\n{new:?}");
    }
}

#[test]
fn fields_are_judged_by_number_and_wire_type() {
    let entry = "message E { option map_entry = true; optional string key = 1; optional int64 value = 2; }";
    let changes: [(&str, &str, &[&str]); 13] = [
        ("optional int32 a = 1;", "optional int32 b = 1;", &[]),
        ("optional int32 a = 1;", "optional int64 a = 1;", &[]),
        ("optional string a = 1;", "repeated bytes a = 1;", &[]),
        (&format!("repeated E a = 1; {entry}"), "map<string, int32> a = 1;", &[]),
        ("map<string, int32> a = 1;", "map<string, float> a = 1;", &["FIELD_SCALAR_KIND_CHANGED #/M/1"]),
        ("optional int32 a = 1;", "optional M a = 1;", &["FIELD_KIND_CHANGED #/M/1"]),
        ("optional int32 a = 1;", "repeated int32 a = 1;", &["FIELD_NUMERIC_LABEL_CHANGED #/M/1"]),
        ("optional M a = 1;", "optional N a = 1; message N {}", &["FIELD_NAMED_TYPE_CHANGED #/M/1"]),
        ("message N {}", "", &["MESSAGE_REMOVED #/M/N"]),
        (
            "required bool a = 1;",
            "required bool a = 2;",
            &["REQUIRED_FIELD_REMOVED #/M/1", "REQUIRED_FIELD_ADDED #/M/2"],
        ),
        ("oneof o { bool a = 1; bool b = 2; }", "oneof o { bool a = 1; }", &["ONEOF_FIELD_REMOVED #/M/o/2"]),
        (
            "optional bool a = 1; optional bool b = 2;",
            "oneof o { bool a = 1; bool b = 2; }",
            &["MULTIPLE_FIELDS_MOVED_TO_ONEOF #/M/o"],
        ),
        (
            "optional bool a = 1; oneof o { bool b = 2; }",
            "oneof o { bool a = 1; bool b = 2; }",
            &["FIELD_MOVED_TO_EXISTING_ONEOF #/M/o"],
        ),
    ];
    let message = |body| parse(&format!("message M {{ {body} }}"));
    for (writer, reader, expected) in changes {
        assert_eq!(found(&message(writer), &message(reader)), expected, "{writer} to {reader}");
    }
}

#[test]
fn a_difference_says_what_would_mend_it() {
    let (writer, reader) = (parse("message M {}"), parse("message M { required string email = 4; }"));
    let differences = reader.differences(&writer, CompatibilityPolicy::Strict).unwrap();
    let expected = "at #/M/4: the reader requires `email`, which the writer may leave out; make `email` optional";
    assert_eq!(differences[0].to_string(), expected);
}

#[test]
fn a_change_at_the_end_of_a_long_cycle_of_imported_messages_is_found() {
    let with_last_field = |last: &str| {
        let links: String = (0..5000).map(|n| format!("message L{n} {{ L{} next = 1; }}", n + 1)).collect();
        let import = proto3(&format!("{links} message L5000 {{ L0 first = 1; {last} end = 2; }}"));
        parse_with(&proto3("import 'links.proto'; message M { L0 head = 7; }"), &[("links.proto", &import)])
    };
    let writer = with_last_field("int32");
    assert_eq!(found(&writer, &with_last_field("int64")), [""; 0]);
    let differences = found(&writer, &with_last_field("string"));
    assert_eq!(differences[0], "FIELD_NAMED_TYPE_CHANGED #/M/7");
    assert_eq!(differences.last().unwrap(), "FIELD_SCALAR_KIND_CHANGED #/L5000/2");
}
