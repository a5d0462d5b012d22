use schemawire_registry_core::{Checks, ErrorKind, ParsedSchema};
use schemawire_serde_protobuf::{MAX_NESTING, Schema, is_built_in};

use crate::support::{parse, parse_with, proto3};
use crate::texts::EVERY_CONSTRUCT;

const FIELDS: Checks = Checks { new_schema: true, fields: true };

#[track_caller]
fn assert_refused(text: &str, checks: Checks, cause: &str) {
    let error = Schema::parse(text, &[], checks).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Schema);
    assert!(error.to_string().contains(cause), "{error}");
}

#[test]
fn malformed_files_are_refused_with_cause_and_place() {
    for (text, cause) in [
        ("message M {\n  optional int32 a = ;\n}", "line 2, column 22: expected a number, found `;`"),
        ("edition = \"2023\";", "editions are not supported"),
        ("message M {} message M {}", "`M` is defined twice"),
        ("message M { int32 a = 1; }", "needs a label"),
        ("syntax = 'proto3'; message M { required int32 a = 1; }", "no `required`"),
        ("message M { map<float, int32> a = 1; }", "`float` cannot be the key"),
        ("package p; message M { optional Gone a = 1; }", "`p.M.a`: the type `Gone` is not defined"),
        ("message M {} service S { rpc R (M) returns (Gone); }", "`Gone` is not defined"),
        ("extend Gone { optional int32 a = 1; }", "`Gone` is not defined"),
        ("message M {} /* open", "a comment that is not closed"),
        ("option a = \"open", "the string is not closed"),
        ("nonsense", "expected a declaration"),
    ] {
        assert_refused(text, Checks::STORED, cause);
    }
}

#[test]
fn some_faults_are_refused_only_when_fields_are_validated() {
    for (fields, cause) in [
        ("int32 a = 1; int32 a = 2;", "the same name"),
        ("int32 a = 1; oneof o { int32 b = 1; }", "the number 1"),
        ("int32 a = 0;", "field numbers run from 1"),
        ("map<string, Gone> a = 1;", "`Gone` is not defined"),
        ("google.type.Money a = 1;", "needs `import \"google/type/money.proto\";`"),
    ] {
        let text = proto3(&format!("message M {{ {fields} }}"));
        parse(&text);
        assert_refused(&text, FIELDS, cause);
    }
}

#[test]
fn faults_that_only_compilers_mind_pass() {
    let text = proto3("message M { reserved 1; int32 a = 1 [default = 3]; int32 b = 19000; } enum E { ONE = 1; }");
    assert!(Schema::parse(&text, &[], FIELDS).unwrap().formatted_text("serialized").is_ok());
}

#[test]
fn an_import_is_never_read_from_disk() {
    let text = format!("import '{}/tests/protobuf/texts/stored.proto';", env!("CARGO_MANIFEST_DIR"));
    assert_refused(&text, Checks::NEW, "no reference has that name");
    assert!(Schema::parse(&text, &[], Checks::STORED).is_ok());
    assert_refused(&format!("{text} message M {{ optional a.b.Outer o = 1; }}"), Checks::STORED, "is not defined");
}

#[test]
fn common_imports_need_no_reference() {
    let folders = [
        (
            "google/protobuf",
            "any api descriptor duration empty field_mask source_context struct timestamp type wrappers",
        ),
        ("google/type", "calendar_period color date datetime dayofweek decimal expr fraction interval latlng money"),
        ("google/type", "month phone_number postal_address quaternion timeofday"),
        ("confluent", "meta type/decimal type/variant"),
    ];
    let paths =
        folders.iter().flat_map(|(folder, stems)| stems.split(' ').map(move |stem| format!("{folder}/{stem}.proto")));
    let imports: String =
        paths.inspect(|path| assert!(is_built_in(path))).map(|path| format!("import '{path}';")).collect();
    let text = proto3(&format!("{imports} message M {{ google.protobuf.Duration d = 1; google.type.Money m = 2; }}"));
    assert_eq!(Schema::parse(&text, &[], FIELDS).unwrap().descriptor().unwrap().dependencies().len(), 30);
}

#[test]
fn a_reference_replaces_the_built_in_file_of_its_name() {
    let own_money = [("google/type/money.proto", "package google.type; message Money { optional string text = 1; }")];
    let schema = parse_with("import 'google/type/money.proto';", &own_money);
    let money = schema.descriptor().unwrap().parent_pool().get_message_by_name("google.type.Money").unwrap();
    assert_eq!(money.fields().len(), 1);
}

#[test]
fn nesting_and_names_are_limited() {
    let nested = |depth| format!("{}{}", "message M {".repeat(depth), "}".repeat(depth));
    let deepest = parse(&nested(MAX_NESTING));
    deepest.descriptor().unwrap();
    let serialized = deepest.formatted_text("serialized").unwrap().unwrap();
    assert_eq!(parse(&serialized).normalized_text().unwrap(), deepest.stored_text());
    for text in [
        nested(100_000),
        format!("option (a) = {}", "{ a: [".repeat(100_000)),
        format!("option (a){} = 1;", ".(b)".repeat(100_000)),
        format!("message M {{ {}", "optional group G = 1 {".repeat(100_000)),
    ] {
        assert_refused(&text, Checks::STORED, "nests more than 64 deep");
    }
    assert_refused(&format!("message {0} {{ message {0} {{}} }}", "M".repeat(600)), Checks::STORED, "longer than 1024");
}

#[test]
fn whatever_is_accepted_with_a_character_missing_has_texts_that_parse() {
    let original = EVERY_CONSTRUCT.replace("stream Base", "stream Outer");
    let mut accepted = 0;
    for position in 0..original.len() {
        let mut text = original.clone();
        text.remove(position);
        let Ok(schema) = Schema::parse(&text, &[], Checks::STORED) else { continue };
        accepted += 1;
        let (stored, normalized) = (schema.stored_text(), schema.normalized_text().unwrap());
        assert_eq!(Schema::parse(&stored, &[], Checks::STORED).unwrap().stored_text(), stored);
        assert_eq!(Schema::parse(&normalized, &[], Checks::STORED).unwrap().normalized_text().unwrap(), normalized);
    }
    assert!(accepted > 100);
}
