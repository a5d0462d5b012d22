//! The parts of an Avro schema: its named types and their fields.

use schemawire_registry_core::json::Object;
use schemawire_serde_avro::Schema;
use schemawire_serde_avro::schema::{Field, Kind, NodeId};

use super::{Outline, Part};

pub fn outline(schema: &Schema) -> Outline {
    let mut parts = Outline::new();
    for (id, node) in schema.nodes() {
        let Some(key) = key(schema, id) else { continue };
        let label = node.name().map_or("schema", |name| name.simple());
        let mut traits = vec![type_text(schema, id)];
        if let Some(name) = node.name() {
            traits[0] = format!("{} {name}", node.kind.keyword());
            traits.extend(annotations(node.aliases(), node.doc(), &node.properties));
        }
        match &node.kind {
            Kind::Enum(symbols) => {
                traits.extend(symbols.symbols.iter().map(|symbol| format!("symbol {symbol}")));
                traits.extend(symbols.default.map(|default| format!("default {}", symbols.symbols[default])));
            }
            Kind::Fixed(fixed) => traits.push(format!("size {}", fixed.size)),
            _ => {}
        }
        parts.insert(key.clone(), Part { label: label.to_owned(), parent: None, traits });
        for field in fields(schema, id) {
            let mut traits = vec![type_text(schema, field.schema)];
            traits.extend(field.default.iter().map(|default| format!("default {default}")));
            traits.extend(annotations(&field.aliases, field.doc.as_deref(), &field.properties));
            let part = Part { label: format!("{label}.{}", field.name), parent: Some(key.clone()), traits };
            parts.insert(format!("{key}/{}", field.name), part);
        }
    }
    parts
}

/// The top-level type is the same part under any name, and a type beside it in any namespace that it moves to.
fn key(schema: &Schema, id: NodeId) -> Option<String> {
    if id == schema.root() {
        return Some(String::new());
    }
    let name = schema[id].name()?;
    let namespace = schema[schema.root()].name().and_then(|top| top.full().strip_suffix(top.simple()));
    Some(name.full().strip_prefix(namespace.unwrap_or("")).unwrap_or(name.full()).to_owned())
}

fn fields(schema: &Schema, id: NodeId) -> &[Field] {
    if let Kind::Record(record) = &schema[id].kind { &record.fields } else { &[] }
}

fn annotations(aliases: &[impl ToString], doc: Option<&str>, properties: &Object) -> Vec<String> {
    let aliases = aliases.iter().map(|alias| format!("alias {}", alias.to_string()));
    let properties = properties.iter().map(|(name, value)| format!("{name} {value}"));
    aliases.chain(doc.map(|doc| format!("doc {doc:?}"))).chain(properties).collect()
}

fn type_text(schema: &Schema, id: NodeId) -> String {
    let node = &schema[id];
    let inner = Vec::from_iter(node.kind.children());
    let inner = || Vec::from_iter(inner.iter().map(|&child| type_text(schema, child))).join(" | ");
    let text = match (&node.kind, node.name()) {
        (_, Some(name)) => return name.simple().to_owned(),
        (Kind::Union(_), _) => inner(),
        (Kind::Array(_) | Kind::Map(_), _) => format!("{}<{}>", node.kind.keyword(), inner()),
        _ => node.kind.keyword().to_owned(),
    };
    let properties = annotations(&[""; 0], None, &node.properties);
    if properties.is_empty() { text } else { format!("{text} ({})", properties.join(", ")) }
}

/// A path counts the reader's fields and the writer's branches, so both schemas are walked.
pub fn trail(reader: &Schema, writer: &Schema, path: &str) -> Vec<String> {
    let (mut read, mut written) = (reader.root(), writer.root());
    let mut trail = vec![String::new()];
    let mut steps = path.split('/').skip(1);
    while let Some(step) = steps.next() {
        if let (Kind::Union(branches), Ok(position)) = (&writer[written].kind, step.parse::<usize>()) {
            written = branches.get(position).copied().unwrap_or(written);
            continue;
        }
        if let Kind::Union(branches) = &reader[read].kind {
            let is_alike = |&&branch: &&NodeId| {
                reader[branch].kind.keyword() == writer[written].kind.keyword()
                    && writer[written].name().is_none_or(|name| reader[branch].reads_name(name))
            };
            read = branches.iter().find(is_alike).copied().unwrap_or(read);
        }
        let owners = [key(writer, written), key(reader, read)];
        match (step, &reader[read].kind, &writer[written].kind) {
            ("items", Kind::Array(left), Kind::Array(right)) | ("values", Kind::Map(left), Kind::Map(right)) => {
                (read, written) = (*left, *right);
            }
            ("fields", ..) => {
                let Some(field) = steps.next().and_then(|at| fields(reader, read).get(at.parse::<usize>().ok()?))
                else {
                    break;
                };
                trail.extend(owners.iter().flatten().cloned());
                trail.extend(owners.iter().flatten().map(|owner| format!("{owner}/{}", field.name)));
                let is_source = |source: &&Field| source.name == field.name || field.aliases.contains(&source.name);
                let (Some(source), Some("type")) = (fields(writer, written).iter().find(is_source), steps.next())
                else {
                    break;
                };
                (read, written) = (field.schema, source.schema);
            }
            _ => trail.extend(owners.into_iter().flatten()),
        }
    }
    trail
}
