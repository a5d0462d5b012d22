//! The parts of a Protobuf schema: its messages, oneofs, enums and fields, and those of its imports.

use anyhow::Result;
use schemawire_serde_protobuf::prost_reflect::{Cardinality, FieldDescriptor, FileDescriptor, Kind};
use schemawire_serde_protobuf::{Schema, is_built_in};

use super::{Outline, Part};

pub fn outline(schema: &Schema) -> Result<Outline> {
    let own = schema.descriptor()?;
    let mut parts = Outline::new();
    let mut traits = vec![format!("package {:?}", own.package_name()), format!("{:?}", own.syntax())];
    traits.extend(own.dependencies().map(|import| format!("import {:?}", import.name())));
    parts.insert(String::new(), Part { label: "file".to_owned(), parent: None, traits });

    // Fields go by number, as they do on the wire.
    let mut add = |name: &str, step: Option<(String, &str)>, traits| {
        let owner = format!("/{}", name.replace('.', "/"));
        let (key, label) = match step {
            Some((step, label)) => (format!("{owner}/{step}"), format!("{name}.{label}")),
            None => (owner, name.to_owned()),
        };
        let parent = key.rsplit_once('/').map(|(parent, _)| parent.to_owned());
        parts.entry(key).or_insert(Part { label, parent, traits });
    };
    let pool = own.parent_pool();
    let is_shown = |file: &FileDescriptor| !is_built_in(file.name());
    let mut messages =
        Vec::from_iter(pool.all_messages().filter(|it| !it.is_map_entry() && is_shown(&it.parent_file())));
    messages.sort_by_key(|message| message.parent_file() != *own);
    for message in messages {
        let name = local_name(message.full_name(), message.package_name());
        add(name, None, vec!["message".to_owned()]);
        for field in message.fields() {
            add(name, Some((field.number().to_string(), field.name())), field_traits(&field));
        }
        for oneof in message.oneofs().filter(|oneof| !oneof.fields().any(|field| is_marked_optional(&field))) {
            let members = oneof.fields().map(|field| format!("member {}", field.number()));
            add(
                name,
                Some((oneof.name().to_owned(), oneof.name())),
                ["oneof".to_owned()].into_iter().chain(members).collect(),
            );
        }
    }
    for values in pool.all_enums().filter(|values| is_shown(&values.parent_file())) {
        let traits = values.values().map(|value| format!("{} = {}", value.name(), value.number()));
        add(
            local_name(values.full_name(), values.package_name()),
            None,
            ["enum".to_owned()].into_iter().chain(traits).collect(),
        );
    }
    Ok(parts)
}

fn local_name<'a>(full_name: &'a str, package: &str) -> &'a str {
    full_name[package.len()..].trim_start_matches('.')
}

/// Descriptors put such a field of proto3 in a oneof of its own.
fn is_marked_optional(field: &FieldDescriptor) -> bool {
    field.field_descriptor_proto().proto3_optional()
}

fn field_traits(field: &FieldDescriptor) -> Vec<String> {
    let label = match field.cardinality() {
        Cardinality::Required => "required ",
        Cardinality::Repeated if !field.is_map() => "repeated ",
        _ if is_marked_optional(field) => "optional ",
        _ => "",
    };
    let mut traits = vec![format!("{label}{} {} = {}", type_text(&field.kind()), field.name(), field.number())];
    let oneof = field.containing_oneof().filter(|_| !is_marked_optional(field));
    traits.extend(oneof.map(|oneof| format!("in {}", oneof.name())));
    traits.extend(field.field_descriptor_proto().default_value.iter().map(|default| format!("default {default}")));
    traits
}

fn type_text(kind: &Kind) -> String {
    match kind {
        Kind::Message(entry) if entry.is_map_entry() => {
            let [key, value] =
                [entry.map_entry_key_field(), entry.map_entry_value_field()].map(|it| type_text(&it.kind()));
            format!("map<{key}, {value}>")
        }
        Kind::Message(message) => local_name(message.full_name(), message.package_name()).to_owned(),
        Kind::Enum(values) => local_name(values.full_name(), values.package_name()).to_owned(),
        scalar => format!("{scalar:?}"),
    }
}

/// A path names messages, then perhaps a oneof, then perhaps a field's number.
pub fn trail(path: &str) -> Vec<String> {
    let steps: Vec<_> = path.split('/').skip(1).collect();
    let key = |steps: &[&str]| steps.iter().map(|step| format!("/{step}")).collect::<String>();
    let mut trail: Vec<_> = (0..=steps.len()).map(|length| key(&steps[..length])).collect();
    if let [messages @ .., _oneof, number] = &steps[..] {
        // This is the key only if the step before the number is no message, so that the path itself is no key.
        trail.insert(trail.len() - 1, format!("{}/{number}", key(messages)));
    }
    trail
}
