//! From a JSON Schema to ours. Whatever has no one type, or none that tells its values apart, becomes [`Type::Json`].

use std::collections::{HashMap, HashSet};
use std::ptr;

use schemawire_registry_core::Result;
use schemawire_registry_core::json::{Object, Value as Json};
use schemawire_serde_json_schema::Schema as JsonSchema;

use super::{Class, Form, INDEX, Reader};
use crate::connect::annotations::{CONNECT_TYPE, FIELD_NAME, VARIABLE_DECIMAL};
use crate::connect::export::{MAX_DEPTH, Scope};
use crate::connect::schema::{Id, Node, add, required};
use crate::connect::{Annotations, Field, Schema, Type};

static ANYTHING: Json = Json::Bool(true);

/// Gives the schema, and the form of each of its nodes.
pub(super) fn import(schema: &JsonSchema) -> Result<(Schema, Vec<Form>)> {
    let links = schema.links()?.into_iter().map(|(from, to)| (ptr::from_ref(from), to)).collect();
    let mut importer = Importer { links, ..Importer::default() };
    let id = importer.place(schema.json());
    // A queue takes the place of recursion, so that no chain of `$ref`s can exhaust the stack.
    while let Some((id, json)) = importer.pending.pop() {
        importer.define(id, json)?;
    }
    importer.settle_unions();
    importer.settle_optionals();
    importer.settle_fields();
    Ok((Schema { nodes: importer.nodes.into(), id }, importer.forms))
}

#[derive(Default)]
struct Importer<'a> {
    links: HashMap<*const Json, &'a Json>,
    ids: HashMap<*const Json, Id>,
    pending: Vec<(Id, &'a Json)>,
    nodes: Vec<Node>,
    forms: Vec<Form>,
    /// Each with its struct, and the position of its field.
    defaults: Vec<(Id, usize, &'a Json)>,
}

fn text<'a>(json: &'a Json, keyword: &str) -> Option<&'a str> {
    json.get(keyword)?.as_str()
}

fn list<'a>(json: &'a Json, keyword: &str) -> Option<&'a [Json]> {
    json.get(keyword)?.as_array()
}

fn choices(json: &Json) -> Option<&[Json]> {
    list(json, "oneOf").or(list(json, "anyOf")).filter(|_| json.get("properties").is_none())
}

impl<'a> Importer<'a> {
    fn add(&mut self, kind: Type<Id>, notes: Annotations, form: Form) -> Id {
        self.forms.push(form);
        add(&mut self.nodes, kind, notes)
    }

    /// The schema that `json` only points at.
    fn follow(&self, mut json: &'a Json) -> &'a Json {
        for _ in 0..MAX_DEPTH {
            json = match (self.links.get(&ptr::from_ref(json)), list(json, "allOf")) {
                (Some(target), _) => target,
                (None, Some([only])) if json.get("type").or(json.get("properties")).is_none() => only,
                _ => return json,
            };
        }
        &ANYTHING
    }

    fn place(&mut self, json: &'a Json) -> Id {
        let json = self.follow(json);
        self.ids.get(&ptr::from_ref(json)).copied().unwrap_or_else(|| {
            let id = self.add(Type::Json, Annotations::default(), Form::Usual);
            self.ids.insert(json, id);
            self.pending.push((id, json));
            id
        })
    }

    fn define(&mut self, id: Id, json: &'a Json) -> Result<()> {
        let Json::Object(keywords) = json else { return Ok(()) };
        let notes = Annotations::read(text(json, "title"), text(json, "description"), keywords);
        let mut words = type_words(json);
        let choices = choices(json).filter(|_| words.is_empty() || words == ["object"]);
        let is_null = |choice: &&'a Json| type_words(self.follow(choice)) == ["null"];
        let (nulls, others): (Vec<_>, Vec<_>) = choices.unwrap_or_default().iter().partition(is_null);
        let is_optional = !nulls.is_empty() || words.len() > 1 && words.contains(&"null");
        if is_optional && others.len() == 1 && text(others[0], FIELD_NAME).is_none() {
            self.nodes[id].kind = Type::Optional(self.place(others[0]));
            return Ok(());
        }
        let mut inner = id;
        if is_optional {
            words.retain(|word| *word != "null");
            inner = self.add(Type::Json, Annotations::default(), Form::Usual);
            self.nodes[id].kind = Type::Optional(inner);
        }
        self.nodes[inner].notes = notes;
        self.nodes[inner].kind = match words[..] {
            _ if choices.is_some() => {
                let branch = |choice| Field::of(text(choice, FIELD_NAME).unwrap_or_default(), self.place(choice));
                Type::Union(others.into_iter().map(branch).collect())
            }
            [] => Type::Json,
            [word] => self.typed(inner, json, word)?,
            _ => {
                let branch = |word| {
                    let id = self.add(Type::Json, Annotations::default(), Form::Usual);
                    self.nodes[id].kind = self.typed(id, json, word)?;
                    Ok(Field::of("", id))
                };
                Type::Union(words.into_iter().map(branch).collect::<Result<_>>()?)
            }
        };
        Ok(())
    }

    fn typed(&mut self, id: Id, json: &'a Json, word: &str) -> Result<Type<Id>> {
        let connect_type = text(json, CONNECT_TYPE);
        let plain = match word {
            "string" | "number" if connect_type == Some("bytes") => {
                self.forms[id] = if word == "number" { Form::Number } else { Form::Usual };
                Type::Bytes
            }
            "string" if constants(json).is_some() => {
                let symbols = constants(json).unwrap_or_default().iter().filter_map(Json::as_str);
                return Ok(Type::Enum(symbols.map(str::to_owned).collect()));
            }
            "null" => Type::Null,
            "boolean" => Type::Boolean,
            "string" => Type::String,
            "integer" => Type::Int64,
            "number" => Type::Float64,
            "array" => return Ok(self.array(json)),
            "object" => return Ok(self.object(id, json)),
            _ => Type::Json,
        };
        self.nodes[id].notes.interpret(plain, connect_type)
    }

    fn array(&mut self, json: &'a Json) -> Type<Id> {
        let items = json.get("items").unwrap_or(&ANYTHING);
        let part = |name| items.get("properties")?.get(name).filter(|_| text(json, CONNECT_TYPE) == Some("map"));
        match (part("key"), part("value")) {
            (Some(key), Some(value)) => Type::Map(self.place(key), self.place(value)),
            _ if items.as_array().is_some() || json.get("prefixItems").is_some() => Type::Json,
            _ => Type::Array(self.place(items)),
        }
    }

    fn object(&mut self, id: Id, json: &'a Json) -> Type<Id> {
        match (json.get("properties").and_then(Json::as_object), json.get("additionalProperties")) {
            (Some(branches), _) if text(json, CONNECT_TYPE) == Some("union") => {
                self.forms[id] = Form::Tagged;
                Type::Union(in_order(branches).map(|(name, branch)| Field::of(name, self.place(branch))).collect())
            }
            (Some(parts), _)
                if self.nodes[id].notes.is_named(VARIABLE_DECIMAL)
                    && in_order(parts).map(|(name, _)| name).eq(["scale", "value"]) =>
            {
                Type::VariableDecimal
            }
            (Some(properties), _) => self.structure(id, json, properties),
            (None, Some(values @ Json::Object(_))) if json.get("patternProperties").is_none() => {
                Type::Map(self.add(Type::String, Annotations::default(), Form::Usual), self.place(values))
            }
            (None, _) => Type::Json,
        }
    }

    fn structure(&mut self, id: Id, json: &'a Json, properties: &'a Object) -> Type<Id> {
        let required: HashSet<_> = list(json, "required").unwrap_or_default().iter().filter_map(Json::as_str).collect();
        let field = |(position, (name, property)): (usize, (&str, &'a Json))| {
            let mut schema = self.place(property);
            // Connect writes every field, and lists none as required.
            if !required.contains(name) && property.get(INDEX).is_none() {
                schema = self.add(Type::Optional(schema), Annotations::default(), Form::Omitted);
            }
            let mut places = std::iter::once(property).chain(choices(property).unwrap_or_default());
            self.defaults.extend(places.find_map(|place| place.get("default")).map(|json| (id, position, json)));
            let is_about_the_field = property.get("type").is_none();
            let doc = text(property, "description").filter(|_| is_about_the_field).map(str::to_owned);
            Field { doc, ..Field::of(name, schema) }
        };
        Type::Struct(in_order(properties).enumerate().map(field).collect())
    }

    /// Names the branches, where a value shows which it belongs to.
    fn settle_unions(&mut self) {
        let is_clear = |branches: &[Field<Id>]| {
            let mut seen = HashSet::new();
            branches.iter().all(|&Field { schema, .. }| {
                let kind = &self.nodes[schema].kind;
                Class::of(&self.nodes, schema, self.forms[schema]).is_some_and(|class| {
                    matches!(kind, Type::Struct(_)) || seen.insert((class, *kind == Type::Float64))
                })
            })
        };
        let bare = (0..self.nodes.len()).filter(|id| self.forms[*id] != Form::Tagged);
        let unions = bare.filter_map(|id| match &self.nodes[id].kind {
            Type::Union(branches) => Some((id, is_clear(branches).then(|| branches.clone()))),
            _ => None,
        });
        for (id, branches) in unions.collect::<Vec<_>>() {
            let mut scope = Scope::default();
            let named = |Field { name, schema, .. }: Field<Id>| {
                Field::of(&scope.claim(if name.is_empty() { self.nodes[schema].branch_name() } else { &name }), schema)
            };
            let branches = branches.map(|branches| branches.into_iter().map(named).collect());
            self.nodes[id].kind = branches.map_or(Type::Json, Type::Union);
        }
    }

    /// Leaves no optional type directly inside another.
    fn settle_optionals(&mut self) {
        for id in 0..self.nodes.len() {
            let Type::Optional(first) = self.nodes[id].kind else { continue };
            if !self.nodes[first].kind.allows_null() {
                continue;
            }
            let inner = (0..MAX_DEPTH).fold(first, |inner, _| required(&self.nodes, inner));
            self.forms[id] = Form::Usual;
            self.nodes[id].kind = match self.nodes[inner].kind {
                Type::Null => Type::Null,
                Type::Optional(_) => Type::Optional(self.add(Type::Json, Annotations::default(), Form::Usual)),
                _ => Type::Optional(inner),
            };
        }
    }

    /// Gives the fields those defaults that are values of their types.
    fn settle_fields(&mut self) {
        let reader = Reader { nodes: &self.nodes, form: &|id| self.forms[id], keeps_unlisted: true };
        // All are read before any is set, or defaults that hold each other's could grow exponentially.
        let read = |&(id, position, json): &(Id, usize, &Json)| {
            (id, position, reader.read(self.nodes[id].kind.fields()[position].schema, json.clone()).ok())
        };
        for (id, position, default) in self.defaults.iter().map(read).collect::<Vec<_>>() {
            self.nodes[id].kind.fields_mut()[position].default = default;
        }
    }
}

fn constants(json: &Json) -> Option<&[Json]> {
    list(json, "enum").or(json.get("const").map(std::slice::from_ref))
}

/// The types that a schema names, or else implies.
fn type_words(json: &Json) -> Vec<&str> {
    match (json.get("type"), constants(json)) {
        (Some(Json::String(word)), _) => vec![word],
        (Some(Json::Array(words)), _) => words.iter().filter_map(Json::as_str).collect(),
        (_, Some(values)) if values.iter().all(|value| value.as_str().is_some()) => vec!["string"],
        (_, Some(values)) if values.iter().all(|value| value.as_str().is_some() || value.is_null()) => {
            vec!["string", "null"]
        }
        _ if json.get("properties").is_some() => vec!["object"],
        _ => Vec::new(),
    }
}

fn in_order(properties: &Object) -> impl Iterator<Item = (&str, &Json)> {
    let mut properties: Vec<_> = properties.iter().map(|(name, property)| (name.as_str(), property)).collect();
    properties.sort_by_key(|(_, property)| property.get(INDEX).and_then(Json::as_i64).unwrap_or(i64::MAX));
    properties.into_iter()
}
