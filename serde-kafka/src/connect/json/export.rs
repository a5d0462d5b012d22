//! From our schema to the text of a JSON Schema.

use std::collections::{HashMap, HashSet};

use schemawire_registry_core::Result;
use schemawire_registry_core::json::{Object, Value as Json};

use super::{Class, Form, INDEX, spell};
use crate::connect::annotations::{CONNECT_TYPE, FIELD_NAME, carrier};
use crate::connect::export::{Budget, Scope, check_distinct, object, scrub};
use crate::connect::options::Options;
use crate::connect::schema::Id;
use crate::connect::{Field, Schema, Type};

pub(super) fn export(schema: &Schema, options: &Options) -> Result<String> {
    let mut exporter = Exporter {
        schema,
        options,
        budget: Budget::default(),
        open: HashSet::new(),
        recursive: HashMap::new(),
        scope: Scope::default(),
        definitions: Object::new(),
    };
    let mut root = exporter.any(schema.id)?;
    if !exporter.definitions.is_empty() {
        root.insert("definitions".to_owned(), Json::Object(exporter.definitions));
    }
    Ok(Json::Object(root).to_string())
}

struct Exporter<'a> {
    schema: &'a Schema,
    options: &'a Options,
    budget: Budget,
    /// The types that are being written.
    open: HashSet<Id>,
    /// The names of those that were met inside themselves. Connect writes any other out wherever it is used.
    recursive: HashMap<Id, String>,
    scope: Scope,
    definitions: Object,
}

fn typed(word: &str, connect_type: Option<&str>) -> Object {
    let mut json = object([("type", word.into())]);
    json.extend(connect_type.map(|word| (CONNECT_TYPE.to_owned(), word.into())));
    json
}

impl Exporter<'_> {
    fn form(&self, id: Id) -> Form {
        match &self.schema.nodes[id].kind {
            Type::Decimal { .. } if self.options.numeric_decimals => Form::Number,
            Type::Union(branches) if !self.differ_in_class(branches) => Form::Tagged,
            _ => Form::Usual,
        }
    }

    /// Whether a bare value shows its branch.
    fn differ_in_class(&self, branches: &[Field<Id>]) -> bool {
        let decimal = if self.options.numeric_decimals { Form::Number } else { Form::Usual };
        let classes: Option<HashSet<_>> =
            branches.iter().map(|branch| Class::of(&self.schema.nodes, branch.schema, decimal)).collect();
        branches.len() > 1 && classes.is_some_and(|classes| classes.len() == branches.len())
    }

    fn any(&mut self, id: Id) -> Result<Object> {
        let node = &self.schema.nodes[id];
        let is_inside_itself = self.open.contains(&id);
        if is_inside_itself && id == self.schema.id {
            return Ok(object([("$ref", "#".into())]));
        }
        if is_inside_itself && !self.recursive.contains_key(&id) {
            self.recursive.insert(id, self.scope.claim(&scrub(node.branch_name())));
        }
        if !self.recursive.contains_key(&id) {
            self.budget.enter()?;
            // An optional type is written anew around a reference to the type inside it.
            self.open.extend((!node.kind.allows_null()).then_some(id));
            let json = self.describe(id)?;
            self.open.remove(&id);
            self.budget.leave();
            let Some(name) = self.recursive.get(&id) else { return Ok(json) };
            self.definitions.insert(name.clone(), Json::Object(json));
        }
        Ok(object([("$ref", format!("#/definitions/{}", self.recursive[&id]).into())]))
    }

    fn describe(&mut self, id: Id) -> Result<Object> {
        let nodes = &self.schema.nodes;
        let mut json = match &nodes[id].kind {
            Type::Optional(inner) => return self.nullable(*inner),
            Type::Json => Object::new(),
            Type::Union(branches) if self.form(id) == Form::Tagged => {
                let mut json = self.structure(branches, Some("union"))?;
                json.extend(object([("minProperties", 1.into()), ("maxProperties", 1.into())]));
                json
            }
            Type::Union(branches) => {
                object([("oneOf", branches.iter().map(|branch| self.branch(branch)).collect::<Result<_>>()?)])
            }
            Type::Struct(fields) => self.structure(fields, None)?,
            Type::VariableDecimal => {
                pair([("scale", typed("integer", Some("int32"))), ("value", typed("string", Some("bytes")))])
            }
            Type::Array(item) => with(typed("array", None), "items", self.any(*item)?),
            Type::Map(key, value) if nodes[*key].kind == Type::String => {
                with(typed("object", Some("map")), "additionalProperties", self.any(*value)?)
            }
            Type::Map(key, value) => with(
                typed("array", Some("map")),
                "items",
                pair([("key", self.any(*key)?), ("value", self.any(*value)?)]),
            ),
            Type::Enum(symbols) => {
                object([("type", "string".into()), ("enum", symbols.iter().map(String::as_str).collect())])
            }
            scalar => match carrier(scalar) {
                Type::Bytes => typed(if self.form(id) == Form::Number { "number" } else { "string" }, Some("bytes")),
                plain @ (Type::Float32 | Type::Float64) => typed("number", Some(plain.keyword())),
                plain @ (Type::Null | Type::Boolean | Type::String) => typed(plain.keyword(), None),
                integer => typed("integer", Some(integer.keyword())),
            },
        };
        let notes = nodes[id].spelled_out();
        json.extend(notes.name.clone().map(|name| ("title".to_owned(), name.into())));
        json.extend(notes.doc.clone().map(|doc| ("description".to_owned(), doc.into())));
        notes.write(&mut json);
        Ok(json)
    }

    fn nullable(&mut self, inner: Id) -> Result<Object> {
        let null = Json::Object(typed("null", None));
        let mut json = self.any(inner)?;
        if let Some(Json::Array(branches)) = json.get_mut("oneOf") {
            branches.insert(0, null);
            return Ok(json);
        }
        // Null is also any JSON, and would fit both choices.
        let keyword = if self.schema.nodes[inner].kind == Type::Json { "anyOf" } else { "oneOf" };
        Ok(object([(keyword, Json::Array(vec![null, Json::Object(json)]))]))
    }

    fn branch(&mut self, branch: &Field<Id>) -> Result<Json> {
        let mut json = self.any(branch.schema)?;
        if *branch.name != *self.schema.nodes[branch.schema].branch_name() {
            json.insert(FIELD_NAME.to_owned(), (*branch.name).into());
        }
        Ok(Json::Object(json))
    }

    fn structure(&mut self, fields: &[Field<Id>], connect_type: Option<&str>) -> Result<Object> {
        check_distinct(fields)?;
        let mut properties = Object::new();
        for (field, position) in fields.iter().zip(0_i64..) {
            let mut json = self.any(field.schema)?;
            json.insert(INDEX.to_owned(), position.into());
            if let Some(doc) = &field.doc {
                json.entry("description".to_owned()).or_insert_with(|| doc.as_str().into());
            }
            let spelled = |default| spell(&self.schema.nodes, field.schema, default, &|id| self.form(id));
            let default = field.default.as_ref().and_then(spelled).filter(|default| !default.is_null());
            json.extend(default.map(|default| ("default".to_owned(), default)));
            properties.insert(field.name.to_string(), Json::Object(json));
        }
        let mut json = with(typed("object", connect_type), "properties", properties);
        if self.options.closes_objects || connect_type.is_some() {
            json.insert("additionalProperties".to_owned(), false.into());
        }
        Ok(json)
    }
}

fn with(mut json: Object, keyword: &str, value: Object) -> Object {
    json.insert(keyword.to_owned(), Json::Object(value));
    json
}

/// An object of two properties.
fn pair(parts: [(&str, Object); 2]) -> Object {
    let indexed = parts.into_iter().zip(0_i64..).map(|((name, mut json), position)| {
        json.insert(INDEX.to_owned(), position.into());
        (name.to_owned(), Json::Object(json))
    });
    with(typed("object", None), "properties", indexed.collect())
}
