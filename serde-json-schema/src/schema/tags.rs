//! The tags written on objects and properties.
//!
//! A path is a property's name under each object in turn, with `array` for `items`, `allof`, `anyof` or `oneof` and a
//! position for a member, `definitions` or `$defs` and a name, `not`, and `conditional` before `if`, `then` or `else`.
//! A record's path ends in `object`, and a field's in `object` and its name.

use std::collections::HashMap;

use schemawire_registry_core::json::{self, Object, Value};
use schemawire_registry_core::model::{EntityType, SchemaEntity, SchemaTags};
use schemawire_registry_core::{Error, Result};

use super::walk::subschemas;

pub(super) fn list(root: &Value) -> Vec<SchemaTags> {
    let mut found = Vec::new();
    visit(root, &mut Trail::default(), &mut |trail, entity_type, members| {
        let tags = json::tags(members);
        if !tags.is_empty() {
            found.push(SchemaTags {
                schema_entity: SchemaEntity { entity_path: trail.path.clone(), entity_type },
                tags,
            });
        }
    });
    found
}

pub(super) fn edit(root: &Value, add: &[SchemaTags], remove: &[SchemaTags]) -> Result<Value> {
    let wanted = add.iter().chain(remove).map(|edit| &edit.schema_entity);
    let key = |entity: &'_ SchemaEntity| (entity.entity_path.trim_start_matches('.').to_owned(), entity.entity_type);
    let mut places: HashMap<_, Option<Vec<String>>> = wanted.map(|entity| (key(entity), None)).collect();
    visit(root, &mut Trail::default(), &mut |trail, entity_type, _| {
        if let Some(place) = places.get_mut(&(trail.path.clone(), entity_type)) {
            place.get_or_insert_with(|| trail.steps.clone());
        }
    });
    let mut edited = root.clone();
    json::retag(&mut edited, add, remove, |edited, entity| {
        places[&key(entity)].as_ref().and_then(|steps| object_at(edited, steps)).ok_or_else(|| {
            Error::schema(format_args!(
                "the schema has no {} at {:?}; the top-level object is `object`, and its property `a` is `object.a`",
                entity.entity_type, entity.entity_path
            ))
        })
    })?;
    Ok(edited)
}

fn object_at<'v>(root: &'v mut Value, steps: &[String]) -> Option<&'v mut Object> {
    let found = steps.iter().try_fold(root, |value, step| match value {
        Value::Object(members) => members.get_mut(step),
        Value::Array(items) => items.get_mut(step.parse::<usize>().ok()?),
        _ => None,
    });
    if let Value::Object(members) = found? { Some(members) } else { None }
}

/// The way to a schema, as a tag's path and as keys in the JSON.
#[derive(Default)]
struct Trail {
    path: String,
    steps: Vec<String>,
}

impl Trail {
    fn extend(&mut self, word: &str) {
        self.path.extend([if self.path.is_empty() { "" } else { "." }, word]);
    }
}

fn visit(value: &Value, trail: &mut Trail, found: &mut dyn FnMut(&Trail, EntityType, &Object)) {
    let Some(schema) = value.as_object() else { return };
    let (path_length, step_count) = (trail.path.len(), trail.steps.len());
    if schema.contains_key("properties") || schema.get("type").and_then(Value::as_str) == Some("object") {
        trail.extend("object");
        found(trail, EntityType::Record, schema);
    }
    for (keyword, place, inner) in subschemas(schema) {
        trail.path.truncate(path_length);
        trail.steps.truncate(step_count);
        match keyword {
            "properties" => trail.extend("object"),
            "items" | "prefixItems" => trail.extend("array"),
            "allOf" | "anyOf" | "oneOf" => trail.extend(&keyword.to_ascii_lowercase()),
            "definitions" | "$defs" | "not" => trail.extend(keyword),
            "if" | "then" | "else" => trail.extend(&format!("conditional.{keyword}")),
            _ => continue,
        }
        place.iter().for_each(|place| trail.extend(place));
        trail.steps.extend([keyword.to_owned()].into_iter().chain(place));
        if let ("properties", Some(members)) = (keyword, inner.as_object()) {
            found(trail, EntityType::Field, members);
        }
        visit(inner, trail, found);
    }
}
