//! Reading with another schema than the writer's.

use schemawire_registry_core::{Checks, ResolvedReference};
use schemawire_serde_avro::{AvroJson, Decoder, Encoder, Generic, Schema};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::codec_support::*;
use crate::support::record;

fn read(writer: &str, reader: &str, bytes: &str) -> schemawire_registry_core::Result<Value> {
    resolve(writer, reader, &hex(bytes)).map(|AvroJson(value)| value)
}

#[test]
fn a_default_of_bytes_has_one_byte_for_each_character() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Added {
        bytes: Vec<u8>,
        id: i32,
        fixed: [u8; 1],
    }
    let id = r#"{"name":"id","type":"int"}"#;
    let reader = format!(
        r#"{{"name":"bytes","type":"bytes","default":"\u00e9"}},{id},
           {{"name":"fixed","type":{{"type":"fixed","name":"F","size":1}},"default":"é"}}"#
    );
    let added = resolve(&record("R", id), &record("R", &reader), &[2]);
    assert_eq!(added.ok(), Some(Added { bytes: vec![0xE9], id: 1, fixed: [0xE9] }));
}

#[test]
fn defaults_may_be_records_and_any_branch_of_a_union() {
    let inner = record("Inner", r#"{"name":"a","type":["null","int"]},{"name":"b","type":"double","default":1}"#);
    let fields = format!(r#"{{"name":"inner","type":{inner},"default":{{"a":5,"other":0}}}}"#);
    let value = read(&record("R", ""), &record("R", &fields), "").unwrap();
    assert_eq!(value, json!({"inner": {"a": {"int": 5}, "b": 1.0}}));
    let invalid = record("R", r#"{"name":"a","type":"int","default":"one"}"#);
    assert_mismatch(read(&record("R", ""), &invalid, ""), "R.a: the reader's default is invalid");
    let endless = record("R", r#"{"name":"next","type":"R","default":{}}"#);
    assert_mismatch(read(&record("R", ""), &endless, ""), "nests more than 128 deep");
}

#[test]
fn symbols_are_mapped_by_name() {
    let level = |rest: &str| format!(r#"{{"type":"enum","name":"Level","symbols":{rest}}}"#);
    let (writer, reader) = (level(r#"["LOW","MID","TOP"]"#), level(r#"["TOP","LOW"]"#));
    assert_eq!(read(&writer, &reader, "00").unwrap(), "LOW");
    assert_eq!(resolve(&writer, &reader, &[4]).ok(), Some(Generic(apache_avro::types::Value::Enum(0, "TOP".into()))));
    assert_refused(read(&writer, &reader, "02"), "the reader's enum Level has no symbol MID");
    assert_eq!(read(&writer, &level(r#"["TOP","LOW"],"default":"LOW""#), "02").unwrap(), "LOW");
}

#[test]
fn the_branch_that_was_written_is_the_one_resolved() {
    assert_eq!(read(r#""int""#, r#"["null","long"]"#, "02").unwrap(), json!({"long": 1}));
    assert_eq!(read(r#"["string","int"]"#, r#""double""#, "02 02").unwrap(), json!(1.0));
    assert_refused(
        read(r#"["string","int"]"#, r#""double""#, "00 00"),
        "expected double, but the writer's schema has string",
    );
    assert_refused(read(r#"["null","int"]"#, r#""int""#, "00"), "the writer's schema has null");

    let id = r#"{"name":"id","type":"int"}"#;
    let renamed =
        r#"{"type":"record","name":"New","aliases":["Old"],"fields":[{"name":"key","aliases":["id"],"type":"int"}]}"#;
    let reader = format!("[{},{renamed}]", record("Other", id));
    assert_eq!(read(&record("Old", id), &reader, "02").unwrap(), json!({"New": {"key": 1}}));
    assert_mismatch(read(&record("Third", id), &reader, "02"), "no branch for the writer's record Third");
}

#[test]
fn a_renamed_record_needs_an_alias_for_those_of_its_fields_to_apply_unless_it_is_derived() {
    #[derive(Debug, PartialEq, Deserialize, schemawire_serde_avro::AvroSchema)]
    struct Renamed {
        #[avro(alias = "id")]
        key: i32,
    }
    let (writer, key) =
        (record("a.R", r#"{"name":"id","type":"int"}"#), r#"{"name":"key","aliases":["id"],"type":"int"}"#);
    assert_eq!(read(&writer, &record("a.R", key), "02").unwrap(), json!({"key": 1}));
    assert_mismatch(read(&writer, &record("b.R", key), "02"), "R.key: the writer's schema lacks this field");
    let derived = Decoder::for_type::<Renamed>(&schema(&writer)).unwrap();
    assert_eq!(derived.decode(&[2]).ok(), Some(Renamed { key: 1 }));
}

#[test]
fn reordered_fields_keep_their_values_and_the_readers_order() {
    use apache_avro::types::Value::{Int, Record};
    let field = |name: &str| format!(r#"{{"name":"{name}","type":"int","default":9}}"#);
    let [writer, reader] =
        [["a", "gone", "b"], ["b", "new", "a"]].map(|names| record("R", &names.map(field).join(",")));
    let expected = Record(vec![("b".into(), Int(3)), ("new".into(), Int(9)), ("a".into(), Int(1))]);
    assert_eq!(resolve(&writer, &reader, &[2, 4, 6]).ok(), Some(Generic(expected)));
    assert_mismatch(resolve::<(i32, i32, i32)>(&writer, &reader, &[2, 4, 6]), "whose fields have moved");
}

#[test]
fn a_name_acts_as_its_definition() {
    let shape = |extra: &str| {
        let point = record("geo.Point", &format!(r#"{{"name":"next","type":["null","geo.Point"]}}{extra}"#));
        let fields = format!(
            r#"{{"name":"one","type":{point}}},{{"name":"list","type":{{"type":"array","items":"geo.Point"}}}},
               {{"name":"table","type":{{"type":"map","values":"geo.Point"}}}}"#
        );
        record("Shape", &fields)
    };
    let value = json!({"one": {"next": {"next": null}}, "list": [{"next": null}], "table": {"a": {"next": null}}});
    let bytes = encode(&shape(""), &value).unwrap();
    let end = json!({"next": null, "z": 7});
    let expected = json!({"one": {"next": end, "z": 7}, "list": [end], "table": {"a": end}});
    assert_eq!(resolve(&shape(""), &shape(r#",{"name":"z","type":"int","default":7}"#), &bytes).ok(), Some(expected));
}

#[test]
fn types_from_a_diamond_of_references_are_written_and_read() {
    let holder = |name: &str| record(name, r#"{"name":"d","type":"a.D"}"#);
    let texts =
        [("a.X", holder("a.X")), ("a.D", record("a.D", r#"{"name":"id","type":"int"}"#)), ("a.Y", holder("a.Y"))];
    let references = texts.each_ref().map(|(name, text)| ResolvedReference::local(*name, text.as_str()));
    let schema = Schema::parse_with(r#"["a.X","a.Y"]"#, &references, Checks::NEW).unwrap();
    let value = AvroJson(json!({"a.Y": {"d": {"id": 1}}}));
    assert_eq!(Encoder::new(&schema).encode(&value).unwrap(), [2, 2]);
    assert_eq!(Decoder::new(&schema).unwrap().decode(&[2, 2]).ok(), Some(value));
}

#[test]
fn a_mismatch_is_the_records_fault_only_if_other_values_can_be_read() {
    let holder = |of: &str| record("R", &format!(r#"{{"name":"a","type":{of}}}"#));
    assert_mismatch(read(&holder(r#""string""#), &holder(r#""long""#), "00"), "R.a: expected long");
    assert_mismatch(read(r#"["null","string"]"#, r#"["null","long"]"#, "02 00"), "the writer's schema has string");
    let events = |first: &str| format!("[{first},{}]", record("Other", ""));
    assert_mismatch(read(&events(&record("R", "")), &events(&holder(r#""int""#)), "00"), "lacks this field");

    assert_mismatch(decode::<String>(r#""int""#, &[2]), "invalid type");
    assert_mismatch(decode::<Vec<i32>>(r#""int""#, &[2]), "found int");
    assert_refused(decode::<String>(r#"["string","int"]"#, &[2, 2]), "invalid type");
    assert_refused(decode::<String>(r#"["null","string"]"#, &[0]), "invalid type");
}
