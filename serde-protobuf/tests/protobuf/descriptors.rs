use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use prost::Message;
use prost_reflect::DescriptorPool;
use prost_types::FileDescriptorProto;
use schemawire_registry_core::{Checks, ParsedSchema};
use schemawire_serde_protobuf::Schema;

use crate::support::{cases, parse, parse_with, proto3, text};
use crate::texts::{BASE, EVERY_CONSTRUCT};

const STOCK: &str = "package shop; import 'google/protobuf/timestamp.proto'; message Stock {
    map<string, Bin> bins_by_name = 1; optional string long_note = 2 [json_name = 'note']; message Bin {}
    oneof when { google.protobuf.Timestamp at = 3; } }";

fn serialized(schema: &Schema) -> String {
    schema.formatted_text("serialized").unwrap().unwrap()
}

/// What a real compiler makes of the text.
fn compiled(text: &str) -> FileDescriptorProto {
    let file = protox::file::File::from_source("stock.proto", text).unwrap();
    let mut pool = DescriptorPool::global();
    pool.add_file_descriptor_proto(file.file_descriptor_proto().clone()).unwrap();
    pool.get_file_by_name("stock.proto").unwrap().file_descriptor_proto().clone()
}

fn base64(file: &FileDescriptorProto) -> String {
    STANDARD.encode(file.encode_to_vec())
}

#[test]
fn text_and_descriptor_keep_maps_and_presence_and_normalize_alike() {
    let from_text = parse(&proto3(STOCK));
    let from_descriptor = parse(&base64(&compiled(&proto3(STOCK))));
    assert_eq!(from_descriptor.normalized_text().unwrap(), from_text.normalized_text().unwrap());
    assert!(from_descriptor.stored_text().contains("repeated .shop.Stock.BinsByNameEntry bins_by_name = 1;"));
    for schema in [from_text, from_descriptor] {
        let mut pool = DescriptorPool::global();
        pool.decode_file_descriptor_proto(&STANDARD.decode(serialized(&schema)).unwrap()[..]).unwrap();
        let stock = pool.get_message_by_name("shop.Stock").unwrap();
        let (bins, note) = (stock.get_field(1).unwrap(), stock.get_field(2).unwrap());
        assert_eq!(stock.parent_file().name(), "default");
        assert!(bins.is_map() && note.supports_presence());
        assert_eq!((bins.json_name(), note.json_name()), ("binsByName", "note"));
    }
}

#[test]
fn recorded_schemas_normalize_alike_as_descriptors() {
    for case in cases("texts/protobuf.jsonl") {
        let source = text(&case, "schema");
        for descriptor in [serialized(&parse(source)), base64(&compiled(source))] {
            assert_eq!(parse(&descriptor).normalized_text().unwrap(), text(&case, "normalized"));
        }
    }
}

#[test]
fn options_survive_in_the_serialized_form() {
    let schema = parse_with(EVERY_CONSTRUCT, &BASE);
    let mut pool = DescriptorPool::new();
    for import in schema.descriptor().unwrap().dependencies() {
        pool.decode_file_descriptor_proto(&import.encode_to_vec()[..]).unwrap();
    }
    pool.decode_file_descriptor_proto(&STANDARD.decode(serialized(&schema)).unwrap()[..]).unwrap();
    let id = pool.get_message_by_name("a.b.Outer").unwrap().get_field(1).unwrap();
    assert_eq!(id.options().to_text_format(), r#"[a.b.marks]:[2,1],[a.b.limits]{most:16,names:["n"]}"#);

    let tagged = parse(&proto3(
        "message M { string a = 1 [(confluent.field_meta) = { tags: 'PII' params: { key: 'k' value: 'v' } }]; }",
    ));
    assert_eq!(parse(&serialized(&tagged)).normalized_text().unwrap(), tagged.normalized_text().unwrap());
}

#[test]
fn the_serialized_form_lists_exactly_the_imports_that_a_pool_needs() {
    let text = proto3("import 'gone.proto'; message M { google.type.Money price = 1; }");
    let schema = Schema::parse(&text, &[], Checks::STORED).unwrap();
    let file = FileDescriptorProto::decode(&STANDARD.decode(serialized(&schema)).unwrap()[..]).unwrap();
    assert_eq!(file.dependency, ["google/type/money.proto"]);
}

#[test]
fn a_descriptor_finds_a_stored_text_that_spells_out_every_json_name() {
    let stored = parse(&proto3("message M { int32 user_id = 1 [json_name = 'userId']; }"));
    assert!(parse(&base64(&compiled(&proto3("message M { int32 user_id = 1; }")))).is_equivalent(&stored));
    assert!(!parse(&proto3("message M { int64 user_id = 1; }")).is_equivalent(&stored));
}

#[test]
fn a_name_in_a_descriptor_cannot_spell_other_declarations() {
    let mut file = compiled(&proto3("message M {}"));
    file.message_type[0].name = Some("A {} message B".to_owned());
    let error = Schema::parse(&base64(&file), &[], Checks::NEW).unwrap_err();
    assert!(error.to_string().contains("is not a valid name"), "{error}");
}
