//! The parts of a JSON Schema: the schemas written in it and in its references, by JSON Pointer.

use anyhow::Result;
use indexmap::IndexMap;
use schemawire_registry_core::json::{self, Syntax, Value};
use schemawire_serde_json_schema::MAX_SCHEMA_DEPTH;

use super::{Outline, Part, Side};

/// Keywords that hold schemas by name or by position.
const COLLECTIONS: [&str; 10] = [
    "properties",
    "patternProperties",
    "definitions",
    "$defs",
    "dependentSchemas",
    "allOf",
    "anyOf",
    "oneOf",
    "prefixItems",
    "items",
];

/// The texts by name. That of the schema itself is empty.
pub type Documents = IndexMap<String, Value>;

pub fn documents(side: &Side) -> Result<Documents> {
    let own = side.schema.render(false)?;
    let texts = [("", own.as_str())].into_iter().chain(side.references.iter().map(|it| (&*it.name, &*it.text)));
    let syntax = Syntax { relaxed: false, max_depth: MAX_SCHEMA_DEPTH };
    texts.map(|(name, text)| Ok((name.to_owned(), json::parse(text, syntax)?))).collect()
}

pub fn outline(documents: &Documents) -> Outline {
    let mut parts = Outline::new();
    for (name, schema) in documents {
        add(&mut parts, format!("{name}#"), None, schema, false);
    }
    parts
}

fn add(parts: &mut Outline, key: String, parent: Option<&str>, schema: &Value, is_required: bool) {
    let mut traits = Vec::from_iter(is_required.then(|| "required".to_owned()));
    let required = schema.get("required").and_then(Value::as_array).unwrap_or_default();
    let mut inner = Vec::new();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        match (keyword.as_str(), value) {
            ("items", Value::Object(_)) => inner.push(("items".to_owned(), value, false)),
            (_, Value::Object(members)) if COLLECTIONS.contains(&keyword.as_str()) => {
                inner.extend(members.iter().map(|(name, member)| {
                    let is_required = keyword == "properties" && required.iter().any(|it| it.as_str() == Some(name));
                    (format!("{keyword}/{}", name.replace('~', "~0").replace('/', "~1")), member, is_required)
                }));
            }
            (_, Value::Array(items)) if COLLECTIONS.contains(&keyword.as_str()) => {
                inner.extend(items.iter().enumerate().map(|(at, item)| (format!("{keyword}/{at}"), item, false)));
            }
            // A listed property says itself that it is required.
            ("required", Value::Array(names)) => {
                let is_listed = |name: &Value| {
                    schema.get("properties").zip(name.as_str()).is_some_and(|(all, name)| all.get(name).is_some())
                };
                traits.extend(names.iter().filter(|name| !is_listed(name)).map(|name| format!("requires {name}")));
            }
            _ => traits.push(format!("{keyword} {value}")),
        }
    }
    traits.extend(schema.as_bool().map(|accepts| accepts.to_string()));
    parts.insert(key.clone(), Part { label: key.clone(), parent: parent.map(str::to_owned), traits });
    for (step, schema, is_required) in inner {
        add(parts, format!("{key}/{step}"), Some(&key), schema, is_required);
    }
}

/// A path leads through each `$ref` as if its target were written there. It may exist in only one of the schemas.
pub fn trail(sides: &[Documents; 2], path: &str) -> Vec<String> {
    let mut steps: Vec<_> = path.split('/').skip(1).collect();
    if let [.., keyword @ "required", _] = &mut steps[..] {
        *keyword = "properties";
    }
    let mut places = sides.each_ref().map(|documents| Some(("#".to_owned(), documents.get("")?)));
    let mut trail = vec!["#".to_owned()];
    for step in steps {
        for (documents, place) in sides.iter().zip(&mut places) {
            *place = place.take().and_then(|(mut key, mut schema)| {
                // References can lead in a circle.
                for _ in 0..MAX_SCHEMA_DEPTH {
                    if let Some(inner) = child(schema, step) {
                        trail.push(format!("{key}/{step}"));
                        return Some((format!("{key}/{step}"), inner));
                    }
                    (key, schema) = target(documents, &key, schema.get("$ref")?.as_str()?)?;
                    trail.push(key.clone());
                }
                None
            });
        }
    }
    trail
}

fn child<'a>(value: &'a Value, step: &str) -> Option<&'a Value> {
    value
        .get(&step.replace("~1", "/").replace("~0", "~"))
        .or_else(|| value.as_array()?.get(step.parse::<usize>().ok()?))
}

fn target<'a>(documents: &'a Documents, from: &str, reference: &str) -> Option<(String, &'a Value)> {
    let (name, pointer) = reference.split_once('#').unwrap_or((reference, ""));
    let name = if name.is_empty() { from.split('#').next()? } else { name };
    Some((format!("{name}#{pointer}"), pointer.split('/').skip(1).try_fold(documents.get(name)?, child)?))
}
