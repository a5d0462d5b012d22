use schemawire_registry_core::ParsedSchema;
use schemawire_registry_core::model::{EntityType, SchemaEntity, SchemaTags};

use crate::support::{parse, proto3};

fn tagged(entity_type: EntityType, path: &str, tags: &[&str]) -> SchemaTags {
    let schema_entity = SchemaEntity { entity_path: path.to_owned(), entity_type };
    SchemaTags { schema_entity, tags: tags.iter().map(|&tag| tag.to_owned()).collect() }
}

const USER: &str = "package p; message User {
    option (confluent.message_meta) = { doc: 'd', tags: ['A', 'B'] };
    string name = 1 [(confluent.field_meta).tags = 'PII', (confluent.field_meta).tags = 'C'];
    message Card { oneof o { string number = 1 [json_name = 'n']; } }
}";

#[test]
fn tags_are_found_in_braced_and_dotted_options() {
    let expected =
        [tagged(EntityType::Record, "User", &["A", "B"]), tagged(EntityType::Field, "User.name", &["PII", "C"])];
    assert_eq!(parse(&proto3(USER)).tags(), expected);
}

#[test]
fn tags_are_added_then_removed_and_other_settings_stay() {
    let add = [tagged(EntityType::Field, ".p.User.Card.number", &["PCI", "X"])];
    let remove = [
        tagged(EntityType::Field, "User.Card.number", &["X"]),
        tagged(EntityType::Field, "User.name", &["PII", "C"]),
        tagged(EntityType::Record, "User", &["A", "B"]),
    ];
    let expected = "package p; message User {
        option (confluent.message_meta) = { doc: 'd' };
        string name = 1;
        message Card { oneof o { string number = 1 [(confluent.field_meta) = { tags: ['PCI'] }, json_name = 'n']; } }
    }";
    assert_eq!(parse(&proto3(USER)).retagged_text(&add, &remove).unwrap(), parse(&proto3(expected)).stored_text());
}

#[test]
fn a_path_that_names_nothing_is_refused() {
    let error = parse(&proto3(USER)).retagged_text(&[tagged(EntityType::Field, "User.Card", &["A"])], &[]).unwrap_err();
    assert_eq!(error.to_string(), "the schema has no field \"User.Card\" to tag");
}
