//! From nodes to text, laid out as Apache Avro for Java lays it out.

use std::collections::HashSet;

use schemawire_registry_core::json::{Number, Object, Value, java_order};

use super::defaults::Fitting;
use super::{Field, Kind, LogicalType, Name, Node, NodeId, Order, Schema};

/// Which text to print.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    /// The top-level type of each reference appears by name alone.
    Stored,
    /// As stored, in one order and spelling.
    Normalized,
    /// Every type is defined.
    Resolved,
    /// As resolved, with the aliases sorted.
    Comparable,
}

pub(super) fn json(schema: &Schema, style: Style) -> Value {
    let by_name = matches!(style, Style::Stored | Style::Normalized);
    let known = schema.nodes().map(|(_, node)| by_name && node.is_reference).collect();
    let names = schema.nodes().filter_map(|(_, node)| node.name().map(Name::full)).collect();
    Printer { schema, style, known, names, fitting: Fitting::new(schema) }.schema(schema.root(), "")
}

struct Printer<'a> {
    schema: &'a Schema,
    style: Style,
    /// For each named type, whether its name is enough.
    known: Vec<bool>,
    names: HashSet<&'a str>,
    fitting: Fitting<'a>,
}

impl<'a> Printer<'a> {
    fn schema(&mut self, id: NodeId, namespace: &str) -> Value {
        let node = &self.schema[id];
        if let Some(name) = node.name()
            && std::mem::replace(&mut self.known[id.index()], true)
        {
            return self.mention(name, namespace);
        }
        let inner = match &node.kind {
            Kind::Union(branches) => {
                let mut values = Vec::with_capacity(branches.len());
                for &branch in branches {
                    values.push(self.schema(branch, namespace));
                }
                return Value::Array(values);
            }
            Kind::Array(items) => Some(("items", self.schema(*items, namespace))),
            Kind::Map(values) => Some(("values", self.schema(*values, namespace))),
            Kind::Record(record) => {
                let mut fields = Vec::with_capacity(record.fields.len());
                for field in &record.fields {
                    let schema = self.schema(field.schema, record.name.namespace());
                    fields.push(self.field(field, schema));
                }
                Some(("fields", Value::Array(fields)))
            }
            _ => None,
        };
        self.definition(node, namespace, inner)
    }

    fn mention(&self, name: &Name, namespace: &str) -> Value {
        // Without the dot, this would be read as the type of the same name in the enclosing namespace.
        if name.namespace().is_empty() && !namespace.is_empty() && self.names.contains(&*format!("{namespace}.{name}"))
        {
            return format!(".{name}").into();
        }
        relative(name, namespace).into()
    }

    fn definition(&self, node: &Node, namespace: &str, inner: Option<(&str, Value)>) -> Value {
        let mut members = Object::new();
        let mut put = |key: &str, value: Value| members.insert(key.to_owned(), value);
        let is_error = matches!(&node.kind, Kind::Record(record) if record.is_error);
        put("type", if is_error { "error" } else { node.kind.keyword() }.into());
        if let Some(name) = node.name() {
            put("name", name.simple().into());
            if name.namespace() != namespace {
                put("namespace", name.namespace().into());
            }
        }
        if let Some(doc) = node.doc().filter(|doc| self.style != Style::Normalized || !doc.is_empty()) {
            put("doc", doc.into());
        }
        if let Some((key, value)) = inner {
            put(key, value);
        }
        if let Kind::Fixed(fixed) = &node.kind {
            put("size", (fixed.size as i64).into());
        }
        if let Kind::Enum(enumeration) = &node.kind {
            put("symbols", enumeration.symbols.iter().map(String::as_str).collect());
            if let Some(default) = enumeration.default {
                put("default", enumeration.symbols[default].as_str().into());
            }
        }
        members.extend(self.properties(&node.properties, node.logical));
        if let Some(name) = node.name() {
            let shown = |alias: &Name| match (alias.namespace(), name.namespace()) {
                // Without the dot, it would be read as an alias in the type's own namespace.
                ("", own) if !own.is_empty() => format!(".{alias}"),
                (_, own) => relative(alias, own).to_owned(),
            };
            let aliases = node.aliases().iter().map(|alias| (alias.full(), shown(alias)));
            members.extend(self.aliases(aliases.collect()));
        }
        if members.len() == 1 { node.kind.keyword().into() } else { Value::Object(members) }
    }

    fn field(&mut self, field: &'a Field, schema: Value) -> Value {
        let default = field.default.as_ref().map(|default| match self.style {
            Style::Normalized => sorted(self.typed_default(field.schema, default)),
            _ => default.clone(),
        });
        let order = match field.order {
            Order::Ascending => None,
            Order::Descending => Some("descending"),
            Order::Ignore => Some("ignore"),
        };
        let reserved = [
            ("name", Some(field.name.as_str().into())),
            ("type", Some(schema)),
            ("doc", field.doc.as_deref().map(Value::from)),
            ("default", default),
            ("order", order.map(Value::from)),
        ];
        let reserved = reserved.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
        let aliases = self.aliases(field.aliases.iter().map(|alias| (alias.as_str(), alias.clone())).collect());
        Value::object(reserved.chain(aliases).chain(self.properties(&field.properties, None)))
    }

    /// Each alias comes as the name to sort by and the name to print.
    fn aliases(&self, mut aliases: Vec<(&str, String)>) -> Option<(String, Value)> {
        if matches!(self.style, Style::Normalized | Style::Comparable) {
            aliases.sort_by(|left, right| java_order(left.0, right.0));
        }
        (!aliases.is_empty()).then(|| ("aliases".to_owned(), aliases.into_iter().map(|(_, shown)| shown).collect()))
    }

    fn properties(&self, properties: &Object, logical: Option<LogicalType>) -> Object {
        let mut properties = properties.clone();
        if self.style == Style::Normalized {
            let leading: &[&str] = match logical {
                None => &[],
                Some(LogicalType::Decimal { scale: 0, .. }) => &["logicalType", "precision"],
                Some(LogicalType::Decimal { .. }) => &["logicalType", "precision", "scale"],
                Some(_) => &["logicalType"],
            };
            let trails = |key: &str| !leading.contains(&key);
            properties.sort_by(|left, _, right, _| trails(left).cmp(&trails(right)).then(java_order(left, right)));
            properties.values_mut().for_each(Value::sort_keys);
        }
        properties
    }

    /// The default with each floating-point number spelled as its type spells it.
    fn typed_default(&mut self, id: NodeId, value: &'a Value) -> Value {
        let id = match self.schema[id].kind {
            Kind::Union(_) => self.fitting.type_of(id, value).ok().flatten().unwrap_or(id),
            _ => id,
        };
        match (&self.schema[id].kind, value) {
            (Kind::Double, Value::Number(number)) => number.as_f64().into(),
            (Kind::Float, Value::Number(number)) => Value::Number(Number::java_float(number.as_f64() as f32)),
            (Kind::Array(id), Value::Array(items)) => items.iter().map(|item| self.typed_default(*id, item)).collect(),
            (Kind::Map(id), Value::Object(entries)) => {
                Value::object(entries.iter().map(|(key, entry)| (key, self.typed_default(*id, entry))))
            }
            (Kind::Record(record), Value::Object(members)) => {
                let mut typed = members.clone();
                for field in &record.fields {
                    if let Some(member) = members.get(&field.name) {
                        typed.insert(field.name.clone(), self.typed_default(field.schema, member));
                    }
                }
                Value::Object(typed)
            }
            _ => value.clone(),
        }
    }
}

fn sorted(mut value: Value) -> Value {
    value.sort_keys();
    value
}

/// The shortest spelling of `name` inside `namespace` that is not also one of Avro's own words.
fn relative<'n>(name: &'n Name, namespace: &str) -> &'n str {
    let simple = name.simple();
    let is_keyword =
        Kind::primitive(simple).is_some() || ["record", "enum", "array", "map", "union", "fixed"].contains(&simple);
    if name.namespace() == namespace && !is_keyword { simple } else { name.full() }
}
