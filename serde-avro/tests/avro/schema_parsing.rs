//! Which texts are schemas, and what they mean.

use schemawire_registry_core::model::CompatibilityPolicy;
use schemawire_registry_core::{Checks, ParsedSchema, ResolvedReference};
use schemawire_serde_avro::Schema;
use schemawire_serde_avro::schema::{Field, Kind, LogicalType, MAX_SCHEMA_DEPTH};

use crate::support::record;

fn fields(schema: &Schema) -> &[Field] {
    let Kind::Record(record) = &schema[schema.root()].kind else { panic!("not a record") };
    &record.fields
}

fn refusal(text: &str) -> String {
    Schema::parse(text, &[], Checks::NEW).unwrap_err().to_string()
}

#[test]
fn comments_and_a_byte_order_mark_are_skipped() {
    let text =
        "\u{feff}// a list\r\n{\"type\": /* of */ \"array\", \"items\": \"int\", \"see\": \"http://a/*b*/\"} // end";
    let stored = Schema::parse_str(text).unwrap().stored_text();
    assert_eq!(stored, r#"{"type":"array","items":"int","see":"http://a/*b*/"}"#);
}

#[test]
fn defaults_keep_long_integers_and_non_finite_numbers() {
    let text = record(
        "R",
        r#"{"name":"a","type":"long","default":9223372036854775807},{"name":"b","type":"double","default":"NaN"},
           {"name":"c","type":"float","default":-Infinity}"#,
    );
    let schema = Schema::parse(&text, &[], Checks::NEW).unwrap();
    let default = |position: usize| fields(&schema)[position].default.as_ref().unwrap();
    assert_eq!(default(0).as_i64(), Some(i64::MAX));
    assert!(default(1).as_f64().unwrap().is_nan());
    assert_eq!(default(2).as_f64(), Some(f64::NEG_INFINITY));
    assert!(schema.stored_text().ends_with(r#""default":"-Infinity"}]}"#));
}

#[test]
fn an_invalid_logical_type_leaves_the_underlying_type_and_stays_in_the_text() {
    for text in [
        r#"{"type":"bytes","logicalType":"decimal","precision":3,"scale":9}"#,
        r#"{"type":"fixed","name":"F","size":2,"logicalType":"decimal","precision":5}"#,
        r#"{"type":"string","logicalType":"postcode"}"#,
        r#"{"type":"int","logicalType":"timestamp-millis"}"#,
        &record("R", r#"{"name":"at","type":"long","logicalType":"timestamp-millis"}"#),
    ] {
        let schema = Schema::parse(text, &[], Checks::NEW).unwrap();
        assert!(schema.nodes().all(|(_, node)| node.logical.is_none()), "{text}");
        assert_eq!(schema.stored_text(), text);
    }
    let valid =
        Schema::parse_str(r#"{"type":"fixed","name":"F","size":2,"logicalType":"decimal","precision":4}"#).unwrap();
    assert_eq!(valid[valid.root()].logical, Some(LogicalType::Decimal { precision: 4, scale: 0 }));
}

#[test]
fn a_name_is_the_same_node_as_its_definition_even_before_it() {
    let point = record("geo.Point", r#"{"name":"next","type":["null","Point"]}"#);
    let text = record(
        "Map",
        &format!(r#"{{"name":"a","type":"geo.Point"}},{{"name":"b","type":{point}}},{{"name":"c","type":{point}}}"#),
    );
    let schema = Schema::parse_str(&text).unwrap();
    let id = schema.find("geo.Point").unwrap();
    assert!(fields(&schema).iter().all(|field| field.schema == id));
    assert!(schema.stored_text().contains(r#"{"name":"a","type":{"type":"record","name":"Point","namespace":"geo""#));
}

#[test]
fn full_names_survive_printing() {
    let text = r#"{"type":"record","name":"a.R","fields":[
        {"name":"inherited","type":{"type":"fixed","name":"F","size":1}},
        {"name":"changed","type":{"type":"fixed","name":"F","namespace":"b","size":2}},
        {"name":"cleared","type":{"type":"fixed","name":"F","namespace":"","size":3}},
        {"name":"again","type":["F","b.F",".F"]}]}"#;
    let schema = Schema::parse_str(text).unwrap();
    for printed in [schema.stored_text(), schema.normalized_text().unwrap()] {
        let again = Schema::parse_str(&printed).unwrap();
        let names: Vec<_> = again[fields(&again)[3].schema].kind.children().map(|id| again[id].type_name()).collect();
        assert_eq!(names, ["a.F", "b.F", "F"]);
    }
}

#[test]
fn references_load_in_any_order_and_a_shared_one_once() {
    let uses = |name: &str| ResolvedReference::local(name, record(name, r#"{"name":"d","type":"a.D"}"#));
    let mut references = [ResolvedReference::local("a.D", record("a.D", "")), uses("a.X"), uses("a.Y")];
    for _ in 0..3 {
        references.rotate_left(1);
        let schema = Schema::parse(r#"["a.X", "a.Y"]"#, &references, Checks::NEW).unwrap();
        assert_eq!(schema.stored_text(), r#"["a.X","a.Y"]"#);
        let resolved = schema.formatted_text("resolved").unwrap().unwrap();
        assert_eq!(resolved.matches(r#""name":"D""#).count(), 1);
        assert!(Schema::parse_str(&resolved).unwrap().is_equivalent(&schema));
    }
}

#[test]
fn errors_name_the_cause_and_the_place() {
    let field = |field: &str| record("R", field);
    for (text, expected) in [
        ("{\n  \"type\": }".to_owned(), "expected a value, found '}' at line 2, column 11"),
        (r#""int" x"#.to_owned(), "expected the end of the text"),
        (field(r#"{"name":"a","type":"Missing"}"#), "R.a: unknown type `Missing`"),
        (field(r#"{"name":"a"}"#), "R.a: `type` is missing"),
        (field(r#"{"type":"int"}"#), "R.fields[0]: `name` is missing"),
        (field(r#"{"name":"a-b","type":"int"}"#), "\"a-b\" is not a valid field name"),
        (field(r#"{"name":"a","type":"int"},{"name":"a","type":"int"}"#), "R: two fields are named `a`"),
        (field(r#"{"name":"a","type":["R","R"]}"#), "R.a: the union holds `R` twice"),
        (field(r#"{"name":"a","type":["int",["long"]]}"#), "R.a[1]: a union cannot hold another union"),
        (field(r#"{"name":"a","type":"int","default":2147483648}"#), "R.a: the default 2147483648 is not a valid int"),
        (field(r#"{"name":"a","type":"R","default":{}}"#), "R.a: the default {} is not a valid R"),
        (field(&format!(r#"{{"name":"a","type":{}}}"#, record("R", ""))), "`R` has two different definitions"),
        (r#"{"type":"enum","name":"E","symbols":["A"],"default":"B"}"#.to_owned(), "E: the default \"B\" is not one"),
        (r#"{"type":"fixed","name":"F","size":-1}"#.to_owned(), "F: `size` must be a whole number"),
    ] {
        assert!(refusal(&text).contains(expected), "{text}: {}", refusal(&text));
    }
}

#[test]
fn stored_schemas_are_spared_the_checks_on_names_and_defaults() {
    for text in [record("Größe", ""), record("my-shop.R", ""), record("R", r#"{"name":"a","type":"int","default":""}"#)]
    {
        assert!(Schema::parse(&text, &[], Checks::NEW).is_err(), "{text}");
        assert!(Schema::parse(&text, &[], Checks::STORED).is_ok(), "{text}");
    }
}

fn nested_records(count: usize, innermost: &str) -> String {
    let open: String =
        (0..count).map(|n| format!(r#"{{"type":"record","name":"R{n}","fields":[{{"name":"f","type":"#)).collect();
    format!("{open}{innermost}{}", "}]}".repeat(count))
}

#[test]
fn the_deepest_schema_fits_the_stack_of_a_thread() {
    let property = format!("{}{}", "[".repeat(128), "]".repeat(128));
    let parse = |word: &str| {
        let text = nested_records(MAX_SCHEMA_DEPTH - 1, &format!(r#"{{"type":"{word}","p":{property}}}"#));
        Schema::parse(&text, &[], Checks::NEW).unwrap()
    };
    let schema = parse("int");
    assert!(Schema::parse_str(&schema.normalized_text().unwrap()).unwrap().is_equivalent(&schema));
    assert_eq!(schema.differences(&parse("long"), CompatibilityPolicy::Strict).unwrap().len(), 1);
}

#[test]
fn deeper_nesting_and_long_chains_of_names_are_refused() {
    let link = |n: usize, next: usize| record(&format!("R{n}"), &format!(r#"{{"name":"f","type":"R{next}"}}"#));
    let forward: Vec<_> = (0..5_000).map(|n| link(n, (n + 1) % 5_000)).collect();
    let backward: Vec<_> = (0..5_000).map(|n| link(n, n.max(1) - 1)).collect();
    for text in [
        nested_records(100_000, r#""int""#),
        nested_records(MAX_SCHEMA_DEPTH, r#""int""#),
        format!(r#"{}"int"{}"#, r#"{"type":"array","items":"#.repeat(800), "}".repeat(800)),
        format!("[{}]", forward.join(",")),
        format!("[{}]", backward.join(",")),
    ] {
        assert!(refusal(&text).contains(" deep"), "{}", refusal(&text));
    }
}
