//! Changes to one schema object of a derived schema.

use schemawire_registry_core::json::{Object, Value};

use crate::Draft;

/// The keywords that constrain nothing.
const ANNOTATIONS: [&str; 10] = [
    "$schema",
    "$defs",
    "definitions",
    "title",
    "description",
    "default",
    "examples",
    "deprecated",
    "readOnly",
    "writeOnly",
];

fn put(schema: &mut Object, keyword: &str, value: impl Into<Value>) {
    schema.insert(keyword.to_owned(), value.into());
}

fn has_type(schema: &Object, name: &str) -> bool {
    schema.get("type").and_then(Value::as_str) == Some(name)
}

/// Takes the keywords that constrain something out of `schema`.
fn take_constraints(schema: &mut Object) -> Object {
    let (annotations, constraints) =
        std::mem::take(schema).into_iter().partition(|(keyword, _)| ANNOTATIONS.contains(&&**keyword));
    *schema = annotations;
    constraints
}

/// Gives `properties` to each struct without fields, which tells it from a field that holds any object.
pub(super) fn mark_empty_structs(root: &mut Value, definitions: &str) {
    let mark = |schema: &mut Object| {
        if has_type(schema, "object")
            && schema.keys().all(|keyword| keyword == "type" || ANNOTATIONS.contains(&&**keyword))
        {
            put(schema, "properties", Value::Object(Object::new()));
        }
    };
    let Value::Object(root) = root else { return };
    mark(root);
    let Some(Value::Object(named)) = root.get_mut(definitions) else { return };
    for definition in named.values_mut() {
        if let Value::Object(schema) = definition {
            mark(schema);
        }
    }
}

pub(super) fn close(schema: &mut Object) {
    let rest = schema.shift_remove("unevaluatedProperties");
    if rest.is_some() || schema.contains_key("properties") {
        schema.entry("additionalProperties".to_owned()).or_insert(rest.unwrap_or(false.into()));
    }
}

/// Makes a field optional if a reader can do without it: if it is an `Option` or has a default.
pub(super) fn relax_required(schema: &mut Object) {
    let Some(Value::Array(mut required)) = schema.shift_remove("required") else { return };
    let properties = schema.get("properties").and_then(Value::as_object);
    let names_a_variant =
        properties.is_some_and(|all| all.len() == 1) && schema.get("additionalProperties") == Some(&false.into());
    let can_be_absent = |name: &Value| {
        let property = properties.zip(name.as_str()).and_then(|(all, name)| all.get(name));
        property.is_some_and(|property| property.get("default").is_some() || is_nullable(property))
    };
    required.retain(|name| names_a_variant || !can_be_absent(name));
    required.sort_by(|left, right| left.as_str().cmp(&right.as_str()));
    required.dedup();
    if !required.is_empty() {
        put(schema, "required", Value::Array(required));
    }
}

fn is_null(schema: &Value) -> bool {
    schema.as_object().is_some_and(|schema| has_type(schema, "null"))
}

fn is_nullable(schema: &Value) -> bool {
    let list = |keyword| schema.get(keyword).and_then(Value::as_array).unwrap_or_default();
    let is_unconstrained =
        schema.as_object().is_none_or(|all| all.keys().all(|keyword| ANNOTATIONS.contains(&&**keyword)));
    is_unconstrained || list("type").contains(&"null".into()) || list("anyOf").iter().any(is_null)
}

/// The names of the variants without data that `schema` stands for.
pub(super) fn unit_variants(schema: &Object) -> Option<&[Value]> {
    let names = schema.get("enum").and_then(Value::as_array).or_else(|| schema.get("const").map(std::slice::from_ref));
    names.filter(|_| has_type(schema, "string"))
}

/// Lists an enum's variants without data in one `enum`. schemars sets each documented one apart, so a new doc comment
/// would be an incompatible change.
pub(super) fn gather_unit_variants(schema: &mut Object) {
    let Some(Value::Array(variants)) = schema.get_mut("oneOf") else { return };
    let mut names = Vec::new();
    variants.retain(|variant| {
        variant.as_object().and_then(unit_variants).map(|units| names.extend_from_slice(units)).is_none()
    });
    if names.is_empty() {
        return;
    }
    let units = [("type".to_owned(), "string".into()), ("enum".to_owned(), Value::Array(names))];
    if variants.is_empty() {
        schema.shift_remove("oneOf");
        schema.extend(units);
    } else {
        variants.insert(0, Value::object(units));
    }
}

pub(super) fn nullable_as_one_of(schema: &mut Object) {
    let null = Value::from("null");
    let list = |keyword| schema.get(keyword).and_then(Value::as_array).unwrap_or_default();
    let present = match (list("type"), list("anyOf")) {
        ([name, last], _) if *last == null => {
            let name = name.clone();
            let mut present = take_constraints(schema);
            put(&mut present, "type", name);
            Value::Object(present)
        }
        (_, [present, last]) if is_null(last) => {
            let present = present.clone();
            schema.shift_remove("anyOf");
            present
        }
        _ => return,
    };
    put(schema, "oneOf", Value::Array(vec![Value::object([("type", null)]), present]));
}

/// Respells the keywords of draft 2020-12 that `draft` lacks.
pub(super) fn for_draft(schema: &mut Object, draft: Draft) {
    if draft < Draft::Draft2020_12
        && let Some(tuple) = schema.shift_remove("prefixItems")
    {
        let rest = schema.insert("items".to_owned(), tuple);
        schema.extend(rest.map(|rest| ("additionalItems".to_owned(), rest)));
    }
    let is_constraint = |keyword: &String| keyword != "$ref" && !ANNOTATIONS.contains(&&**keyword);
    if !draft.is_modern()
        && schema.keys().any(is_constraint)
        && let Some(reference) = schema.shift_remove("$ref")
    {
        let members = [Value::object([("$ref", reference)]), Value::Object(take_constraints(schema))];
        put(schema, "allOf", Value::from_iter(members));
    }
    if draft == Draft::Draft4 {
        for_draft_4(schema);
    }
}

fn for_draft_4(schema: &mut Object) {
    if let Some(only) = schema.shift_remove("const") {
        put(schema, "enum", Value::Array(vec![only]));
    }
    for (exclusive, inclusive) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if let Some(limit @ Value::Number(_)) = schema.get(exclusive).cloned() {
            put(schema, inclusive, limit);
            put(schema, exclusive, true);
        }
    }
    for (keyword, value) in schema {
        let subschemas: Vec<_> = match (keyword.as_str(), value) {
            ("properties" | "patternProperties" | "definitions", Value::Object(members)) => {
                members.values_mut().collect()
            }
            ("items" | "allOf" | "anyOf" | "oneOf", Value::Array(items)) => items.iter_mut().collect(),
            ("items" | "not", value) => vec![value],
            _ => continue,
        };
        for subschema in subschemas {
            if let Value::Bool(accepts) = *subschema {
                *subschema = Value::object((!accepts).then(|| ("not", Value::Object(Object::new()))));
            }
        }
    }
}
