//! A field's default as a Rust expression.

use schemawire_registry_core::json::Value;

use super::identifiers::escape_keyword;
use super::mapping::Mapping;
use crate::logical::decimal::Decimal;
use crate::schema::{Field, Kind, NodeId};

/// The most values in one expression. A record's default can call for those of its fields, and so grow without end.
const MAX_VALUES: usize = 100;

/// What `Default::default()` gives.
const EMPTY: [&str; 8] = ["None", "()", "false", "0", "0.0", "String::new()", "Vec::new()", "BTreeMap::new()"];

pub(super) enum Default {
    /// That of the Rust type.
    Empty(String),
    Other(String),
}

/// `None` also if the default is invalid, very large, or of a library's type. Reading applies it all the same, since it
/// is in the schema.
pub(super) fn of(mapping: &Mapping<'_>, record: NodeId, field: &Field) -> Option<Default> {
    let expression =
        Writer { mapping, values_left: MAX_VALUES }.value(record, field.schema, field.default.as_ref()?)?;
    Some(if EMPTY.contains(&expression.as_str()) { Default::Empty(expression) } else { Default::Other(expression) })
}

struct Writer<'a> {
    mapping: &'a Mapping<'a>,
    values_left: usize,
}

impl Writer<'_> {
    fn value(&mut self, holder: NodeId, id: NodeId, value: &Value) -> Option<String> {
        self.values_left = self.values_left.checked_sub(1).filter(|_| self.mapping.library_type(id).is_none())?;
        let (mapping, node) = (self.mapping, &self.mapping.schema[id]);
        Some(match &node.kind {
            Kind::Null => value.is_null().then_some("()")?.to_owned(),
            Kind::Boolean => value.as_bool()?.to_string(),
            Kind::Int => i32::try_from(value.as_i64()?).ok()?.to_string(),
            Kind::Long => value.as_i64()?.to_string(),
            Kind::Float => float("f32", value.as_f64()? as f32),
            Kind::Double => float("f64", value.as_f64()?),
            Kind::String => string(value.as_str()?),
            Kind::Bytes | Kind::Fixed(_) => self.bytes(id, value.as_str()?)?,
            Kind::Enum(enumeration) => {
                let position = enumeration.symbols.iter().position(|symbol| Some(symbol.as_str()) == value.as_str())?;
                format!("{}::{}", mapping.name(id)?, mapping.members[&id][position])
            }
            Kind::Array(item) => match joined(value.as_array()?.iter().map(|value| self.value(id, *item, value)))? {
                items if items.is_empty() => "Vec::new()".to_owned(),
                items => format!("vec![{items}]"),
            },
            Kind::Map(values) => {
                let entry = |(key, value): (&String, _)| {
                    Some(format!("({}, {})", string(key), self.value(id, *values, value)?))
                };
                match joined(value.as_object()?.iter().map(entry))? {
                    entries if entries.is_empty() => "BTreeMap::new()".to_owned(),
                    entries => format!("BTreeMap::from([{entries}])"),
                }
            }
            Kind::Record(record) => {
                let given = value.as_object()?;
                let member = |(field, name): (&Field, &String)| {
                    let value = self.value(id, field.schema, given.get(&field.name).or(field.default.as_ref())?)?;
                    Some(format!("{}: {value}", escape_keyword(name)))
                };
                let members = joined(record.fields.iter().zip(&mapping.members[&id]).map(member))?;
                let literal = format!("{} {{ {members} }}", mapping.name(id)?);
                if mapping.is_boxed(holder, id) { format!("Box::new({literal})") } else { literal }
            }
            Kind::Union(branches) => self.branch(id, branches, value)?,
        })
    }

    fn branch(&mut self, union: NodeId, branches: &[NodeId], value: &Value) -> Option<String> {
        let mapping = self.mapping;
        let branch = mapping.schema.type_of_default(union, value)?;
        if mapping.is_null(branch) {
            return Some(if branches.len() == 1 { "()" } else { "None" }.to_owned());
        }
        let mut expression = self.value(union, branch, value)?;
        if let Some(variants) = mapping.variants.get(&union) {
            let variant = variants.iter().find(|variant| variant.branch == branch)?;
            expression = format!("{}::{}({expression})", mapping.name(union)?, variant.identifier);
        }
        Some(if branches.iter().any(|&it| mapping.is_null(it)) { format!("Some({expression})") } else { expression })
    }

    fn bytes(&self, id: NodeId, text: &str) -> Option<String> {
        let node = &self.mapping.schema[id];
        let bytes: Vec<u8> = text.chars().map(u8::try_from).collect::<Result<_, _>>().ok()?;
        let escaped = bytes.escape_ascii();
        let content = match (node.logical.filter(|logical| logical.is_decimal()), &node.kind) {
            (_, Kind::Fixed(fixed)) if fixed.size != bytes.len() => return None,
            (Some(decimal), _) => string(&Decimal::from_bytes(&bytes, decimal).ok()?.to_string()),
            _ if self.mapping.is_array(id) => format!("*b\"{escaped}\""),
            _ if bytes.is_empty() => "Vec::new()".to_owned(),
            _ => format!("b\"{escaped}\".to_vec()"),
        };
        Some(self.mapping.name(id).map_or(content.clone(), |name| format!("{name}({content})")))
    }
}

fn joined(parts: impl Iterator<Item = Option<String>>) -> Option<String> {
    Some(parts.collect::<Option<Vec<_>>>()?.join(", "))
}

fn string(text: &str) -> String {
    if text.is_empty() { "String::new()".to_owned() } else { format!("{text:?}.to_owned()") }
}

fn float(type_name: &str, value: impl std::fmt::Debug) -> String {
    match format!("{value:?}").as_str() {
        "NaN" => format!("{type_name}::NAN"),
        "inf" => format!("{type_name}::INFINITY"),
        "-inf" => format!("{type_name}::NEG_INFINITY"),
        digits => digits.to_owned(),
    }
}
