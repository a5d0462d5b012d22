//! From our schema to the text of an Avro one.

use std::collections::HashSet;

use schemawire_registry_core::Result;
use schemawire_registry_core::json::{Object, Value as Json};

use super::{INTERNAL_TYPE, LOGICAL_TYPE, MAP_ENTRY, TEMPORAL};
use crate::connect::annotations::{CONNECT_TYPE, FIELD_NAME, VARIABLE_DECIMAL, carrier};
use crate::connect::export::{
    Budget, DEFAULT_NAME, Declared, Scope, check_field_names, is_identifier, object, scrub, scrub_full_name,
};
use crate::connect::options::Options;
use crate::connect::schema::{Id, Node};
use crate::connect::view::{Target, View};
use crate::connect::{Annotations, Field, Schema, Type, Value, decimal};

/// Connect's precision for a decimal that has none.
const DEFAULT_PRECISION: u32 = 64;
const PRIMITIVES: [&str; 8] = ["null", "boolean", "int", "long", "float", "double", "bytes", "string"];

pub(super) fn export(schema: &Schema, options: &Options) -> Result<String> {
    let mut exporter = Exporter { schema, options, declared: Declared::default(), budget: Budget::default() };
    PRIMITIVES.iter().for_each(|word| drop(exporter.declared.scope.claim(word)));
    Ok(exporter.any(schema.id, "")?.to_string())
}

struct Exporter<'a> {
    schema: &'a Schema,
    options: &'a Options,
    declared: Declared,
    budget: Budget,
}

impl<'a> Exporter<'a> {
    fn node(&self, id: Id) -> &'a Node {
        &self.schema.nodes[id]
    }

    /// `namespace` is that of the record around it.
    fn any(&mut self, id: Id, namespace: &str) -> Result<Json> {
        if let Some(name) = self.declared.find(self.schema, id) {
            // A leading dot keeps a name that has no namespace out of the surrounding one.
            return Ok(if name.contains('.') || namespace.is_empty() { name } else { format!(".{name}") }.into());
        }
        self.budget.enter()?;
        let node = self.node(id);
        let json = match &node.kind {
            Type::Optional(inner) => nullable(self.any(*inner, namespace)?, true),
            Type::Union(branches) if self.is_native(branches) => {
                branches.iter().map(|branch| self.any(branch.schema, namespace)).collect::<Result<_>>()?
            }
            Type::Union(_) | Type::Struct(_) | Type::VariableDecimal => self.record(id, namespace)?,
            Type::Array(item) => {
                let items = self.any(*item, namespace)?;
                self.finish(object([("type", "array".into()), ("items", items)]), &node.notes)
            }
            Type::Map(key, value) => self.map(node, *key, *value, namespace)?,
            _ => self.scalar(id, namespace),
        };
        self.budget.leave();
        Ok(json)
    }

    /// Whether Avro's own union can tell the branches apart, and would give them the same names.
    fn is_native(&self, branches: &[Field<Id>]) -> bool {
        let mut seen = HashSet::new();
        branches.iter().all(|branch| {
            let node = self.node(branch.schema);
            let keeps_its_name = match &node.kind {
                Type::Null | Type::Optional(_) | Type::Union(_) => false,
                Type::Map(key, _) => self.node(*key).kind == Type::String,
                Type::Enum(symbols) => self.is_enum(symbols) && has_valid_name(node),
                Type::Struct(_) | Type::Fixed(_) => has_valid_name(node),
                _ => true,
            };
            keeps_its_name && *branch.name == *node.branch_name() && seen.insert(&branch.name)
        })
    }

    fn is_enum(&self, symbols: &[String]) -> bool {
        !self.options.enums_as_strings && symbols.iter().all(|symbol| is_identifier(symbol))
    }

    /// Starts a named type, and gives its namespace.
    fn declare(&mut self, keyword: &str, id: Id, outer: &str) -> (Object, String) {
        let Node { kind, notes } = self.node(id);
        let wanted = match (kind, &notes.name) {
            (Type::VariableDecimal, _) => VARIABLE_DECIMAL.to_owned(),
            (_, Some(name)) => scrub_full_name(name),
            (_, None) => format!("io.confluent.connect.avro.{DEFAULT_NAME}"),
        };
        header(keyword, &self.declared.declare(self.schema, id, &wanted), outer)
    }

    fn record(&mut self, id: Id, outer: &str) -> Result<Json> {
        let node = self.node(id);
        let (mut json, namespace) = self.declare("record", id, outer);
        let (mut fields, mut scope) = (Vec::new(), Scope::default());
        let is_union = matches!(node.kind, Type::Union(_));
        match &node.kind {
            Type::VariableDecimal => fields.extend([pair("scale", "int".into()), pair("value", "bytes".into())]),
            Type::Struct(fields) => check_field_names(fields, self.options)?,
            _ => drop(json.insert(CONNECT_TYPE.to_owned(), "union".into())),
        }
        for field in node.kind.fields() {
            let name = scope.claim(&scrub(&field.name));
            let default = if is_union { Some(Json::Null) } else { self.field_default(field) };
            let kind = match self.node(field.schema).kind {
                // A default belongs to the first branch.
                Type::Optional(inner) => {
                    nullable(self.any(inner, &namespace)?, default.as_ref().is_none_or(Json::is_null))
                }
                _ if is_union => nullable(self.any(field.schema, &namespace)?, true),
                _ => self.any(field.schema, &namespace)?,
            };
            let mut json = object([("name", name.as_str().into()), ("type", kind)]);
            json.extend(field.doc.clone().map(|doc| ("doc".to_owned(), doc.into())));
            json.extend(default.map(|default| ("default".to_owned(), default)));
            json.extend((*name != *field.name).then(|| (FIELD_NAME.to_owned(), (*field.name).into())));
            fields.push(Json::Object(json));
        }
        json.insert("fields".to_owned(), Json::Array(fields));
        Ok(self.finish(json, &node.spelled_out()))
    }

    fn map(&mut self, node: &Node, key: Id, value: Id, outer: &str) -> Result<Json> {
        if self.node(key).kind == Type::String {
            let values = self.any(value, outer)?;
            return Ok(self.finish(object([("type", "map".into()), ("values", values)]), &node.notes));
        }
        let name = self.declared.scope.claim(MAP_ENTRY);
        let (mut entry, namespace) = header("record", &name, outer);
        let fields = [pair("key", self.any(key, &namespace)?), pair("value", self.any(value, &namespace)?)];
        entry.insert("fields".to_owned(), fields.into_iter().collect());
        entry.extend((name != MAP_ENTRY).then(|| (INTERNAL_TYPE.to_owned(), "MapEntry".into())));
        Ok(self.finish(object([("type", "array".into()), ("items", Json::Object(entry))]), &node.notes))
    }

    fn scalar(&mut self, id: Id, outer: &str) -> Json {
        let node = self.node(id);
        let mut notes = node.spelled_out();
        let mut logical = notes.parameters.remove(LOGICAL_TYPE);
        let plain = Node { kind: carrier(&node.kind), notes: Annotations::default() };
        let mut json = object([("type", plain.branch_name().into())]);
        let temporal = TEMPORAL.iter().find(|(_, temporal)| *temporal == node.kind);
        match &node.kind {
            Type::Enum(symbols) if self.is_enum(symbols) => {
                json = self.declare("enum", id, outer).0;
                json.insert("symbols".to_owned(), symbols.iter().map(String::as_str).collect());
            }
            Type::Fixed(size) => {
                json = self.declare("fixed", id, outer).0;
                json.insert("size".to_owned(), (*size as i64).into());
                notes.parameters.retain(|key, _| node.notes.parameters.contains_key(key));
            }
            Type::Int8 | Type::Int16 if !self.options.omits_metadata => {
                json.insert(CONNECT_TYPE.to_owned(), node.kind.keyword().into());
            }
            Type::Decimal { scale, precision } => {
                let precision = i64::from(precision.unwrap_or(DEFAULT_PRECISION));
                if precision > 0 && (0..=precision).contains(&i64::from(*scale)) {
                    json.extend(object([("scale", i64::from(*scale).into()), ("precision", precision.into())]));
                    logical = Some("decimal".to_owned());
                }
            }
            _ if node.notes.is_debezium() && !self.options.omits_metadata => {}
            _ => logical = temporal.map(|(logical, _)| logical.keyword().to_owned()).or(logical),
        }
        // Without a logical type, only the annotations say what the value means.
        let needs_notes = logical.is_none() && node.kind != plain.kind && notes.name.is_some();
        if logical.is_some() && notes.name.as_ref().is_some_and(|name| !name.starts_with("org.apache.")) {
            (notes.name, notes.version) = (node.notes.name.clone(), node.notes.version);
        }
        json.extend(logical.map(|logical| (LOGICAL_TYPE.to_owned(), logical.into())));
        if needs_notes && !json.contains_key("name") { annotated(json, &notes) } else { self.finish(json, &notes) }
    }

    fn finish(&self, json: Object, notes: &Annotations) -> Json {
        if self.options.omits_metadata { annotated(json, &Annotations::default()) } else { annotated(json, notes) }
    }

    fn field_default(&self, field: &'a Field<Id>) -> Option<Json> {
        let implied = self.node(field.schema).kind.allows_null().then_some(Json::Null);
        let Some(default) = &field.default else { return implied };
        let id = if let Type::Optional(inner) = self.node(field.schema).kind { inner } else { field.schema };
        if *default == Value::Null { implied } else { self.default(id, default) }
    }

    /// `None` if Avro cannot spell it, as for any branch of a union but the first.
    fn default(&self, id: Id, value: &'a Value) -> Option<Json> {
        let target = Target { nodes: &self.schema.nodes, replaces_nulls: false };
        let latin = |bytes: &[u8]| Json::String(bytes.iter().copied().map(char::from).collect());
        let kind = &self.node(id).kind;
        Some(match target.view(id, value).ok()? {
            View::Null => Json::Null,
            _ if kind.allows_null() => return None,
            View::Boolean(value) => value.into(),
            View::Integer(number) => i64::try_from(number).ok()?.into(),
            View::Float32(number) => number.to_string().parse::<f64>().ok().filter(|_| number.is_finite())?.into(),
            View::Float64(number) => number.is_finite().then_some(number)?.into(),
            View::Text(text) => text.into(),
            View::Bytes(bytes) => latin(bytes),
            View::Decimal(number) => match (decimal::to_unscaled(&number).ok()?, kind) {
                ((unscaled, _), Type::Decimal { .. }) => latin(&unscaled),
                ((unscaled, scale), _) => {
                    Json::object([("scale", i64::from(scale).into()), ("value", latin(&unscaled))])
                }
            },
            View::Array(item, items) => items.iter().map(|each| self.default(item, each)).collect::<Option<_>>()?,
            View::Map(key_id, value_id, entries) if self.node(key_id).kind == Type::String => {
                let entry =
                    |(key, value): &'a (Value, Value)| Some((key.as_str()?.into(), self.default(value_id, value)?));
                Json::Object(entries.iter().map(entry).collect::<Option<_>>()?)
            }
            View::Map(.., []) => Json::Array(Vec::new()),
            View::Struct(members) => {
                let mut scope = Scope::default();
                let member = |(field, value): (&'a Field<Id>, &'a Value)| {
                    let is_own = field.default.as_ref() == Some(value);
                    let json = if is_own { self.field_default(field) } else { self.default(field.schema, value) };
                    Some((scope.claim(&scrub(&field.name)), json?))
                };
                Json::Object(members.closed().ok()?.map(member).collect::<Option<_>>()?)
            }
            View::Branch(0, branch, value) if self.is_native(kind.fields()) => self.default(branch.schema, value)?,
            View::Map(..) | View::Branch(..) => return None,
        })
    }
}

fn has_valid_name(node: &Node) -> bool {
    let is_valid = |name: &String| scrub_full_name(name) == *name && !PRIMITIVES.contains(&name.as_str());
    node.notes.name.as_ref().is_some_and(is_valid)
}

fn header(keyword: &str, full_name: &str, outer: &str) -> (Object, String) {
    let (namespace, name) = full_name.rsplit_once('.').unwrap_or(("", full_name));
    let mut json = object([("type", keyword.into()), ("name", name.into())]);
    json.extend((namespace != outer).then(|| ("namespace".to_owned(), namespace.into())));
    (json, namespace.to_owned())
}

fn annotated(mut json: Object, notes: &Annotations) -> Json {
    let doc_key = if json.contains_key("name") { "doc" } else { "connect.doc" };
    json.extend(notes.doc.clone().map(|doc| (doc_key.to_owned(), doc.into())));
    notes.write(&mut json);
    json.extend(notes.name.clone().map(|name| ("connect.name".to_owned(), name.into())));
    if json.len() == 1 { json["type"].clone() } else { Json::Object(json) }
}

fn nullable(inner: Json, null_first: bool) -> Json {
    let mut branches = if let Json::Array(branches) = inner { branches } else { vec![inner] };
    if !branches.contains(&"null".into()) {
        branches.insert(if null_first { 0 } else { branches.len() }, "null".into());
    }
    Json::Array(branches)
}

fn pair(name: &str, kind: Json) -> Json {
    Json::object([("name", name.into()), ("type", kind)])
}
