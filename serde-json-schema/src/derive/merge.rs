//! Objects that are put together from parts, by `#[serde(flatten)]` or an enum's internal tag.
//!
//! An object can be closed only where all its properties are listed in one place. So the parts are merged, once for
//! each combination of the variants among them.

use schemawire_registry_core::json::{Object, Value};
use schemawire_registry_core::{Error, Result};

use super::shape::unit_variants;
use crate::schema::walk::{child, step_name};

const MAX_COMBINATIONS: usize = 1_024;
const MAX_PART_DEPTH: usize = 32;

const PARTS: [&str; 4] = ["$ref", "allOf", "oneOf", "anyOf"];
const REST: [&str; 2] = ["additionalProperties", "unevaluatedProperties"];
const OWN: [&str; 4] = ["type", "properties", "patternProperties", "required"];

/// `root` is the whole schema, before any object in it was closed.
pub(super) fn merge_parts(schema: &mut Object, root: &Value) -> Result<()> {
    let is_object = schema.get("type").and_then(Value::as_str) == Some("object");
    if !is_object || !PARTS.iter().any(|&keyword| schema.contains_key(keyword)) {
        return Ok(());
    }
    let mut combinations = combinations(schema, root, 0)?;
    schema.retain(|keyword, _| ![&PARTS[..], &REST, &OWN].concat().contains(&keyword.as_str()));
    match combinations.len() {
        1 => schema.extend(combinations.remove(0)),
        _ => drop(schema.insert("anyOf".to_owned(), combinations.into_iter().map(Value::Object).collect())),
    }
    Ok(())
}

fn combinations(schema: &Object, root: &Value, depth: usize) -> Result<Vec<Object>> {
    if depth > MAX_PART_DEPTH {
        return Err(Error::schema("the type is flattened or internally tagged into itself"));
    }
    let empty = Object::from_iter([
        ("type".to_owned(), "object".into()),
        ("properties".to_owned(), Value::Object(Object::new())),
    ]);
    if let Some(names) = unit_variants(schema) {
        return Ok(names.iter().filter_map(Value::as_str).map(|name| merged(&empty, &flattened_unit(name))).collect());
    }
    let expand = |part: &Value| combinations(part.as_object().unwrap_or(&Object::new()), root, depth + 1);
    let list = |keyword| schema.get(keyword).and_then(Value::as_array);

    let referenced = schema.get("$ref").and_then(Value::as_str).and_then(|reference| local_target(reference, root));
    let mut factors =
        referenced.into_iter().chain(list("allOf").unwrap_or_default()).map(expand).collect::<Result<Vec<_>>>()?;
    for choices in [list("oneOf"), list("anyOf")].into_iter().flatten() {
        factors.push(choices.iter().map(expand).collect::<Result<Vec<_>>>()?.concat());
    }
    factors.into_iter().try_fold(vec![merged(&empty, schema)], |so_far, factor| {
        if so_far.len() * factor.len() > MAX_COMBINATIONS {
            return Err(Error::schema(format_args!(
                "the flattened enums have more than {MAX_COMBINATIONS} combinations"
            )));
        }
        Ok(so_far.iter().flat_map(|left| factor.iter().map(|right| merged(left, right))).collect())
    })
}

/// serde flattens a variant without data into a property that is null.
fn flattened_unit(name: &str) -> Object {
    let properties = Value::object([(name, Value::object([("type", "null".into())]))]);
    Object::from_iter([("properties".to_owned(), properties), ("required".to_owned(), [name].into_iter().collect())])
}

fn local_target<'r>(reference: &str, root: &'r Value) -> Option<&'r Value> {
    let pointer = percent_encoding::percent_decode_str(reference.strip_prefix('#')?).decode_utf8_lossy();
    pointer.split('/').skip(1).try_fold(root, |value, step| child(value, &step_name(step)))
}

fn merged(base: &Object, part: &Object) -> Object {
    let mut whole = base.clone();
    for (keyword, value) in part {
        match (keyword.as_str(), whole.get_mut(keyword), value) {
            ("properties" | "patternProperties", Some(Value::Object(known)), Value::Object(more)) => {
                known.extend(more.clone())
            }
            ("required", Some(Value::Array(known)), Value::Array(more)) => known.extend(more.iter().cloned()),
            ("patternProperties" | "required", None, _) => drop(whole.insert(keyword.clone(), value.clone())),
            // A part that is closed by itself is not closed to the other parts.
            (rest, ..) if REST.contains(&rest) && *value != Value::Bool(false) => {
                drop(whole.insert(REST[0].to_owned(), value.clone()))
            }
            _ => {}
        }
    }
    whole
}
