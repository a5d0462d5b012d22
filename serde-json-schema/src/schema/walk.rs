//! Finding the schemas written inside a schema.

use schemawire_registry_core::json::{Object, Value};

/// Keywords whose members are schemas under names of the author's choice.
const NAMED: [&str; 6] =
    ["properties", "patternProperties", "definitions", "$defs", "dependencies", "dependentSchemas"];
/// Keywords that hold data, which may look like schemas.
const DATA: [&str; 5] = ["enum", "const", "default", "examples", "dependentRequired"];

/// The objects directly inside `schema` that may be schemas: each with its keyword, and its name or position there.
///
/// Unknown keywords count, since a `$ref` can point into them.
pub(crate) fn subschemas(schema: &Object) -> Vec<(&str, Option<String>, &Value)> {
    let mut found = Vec::new();
    for (keyword, value) in schema.iter().filter(|(keyword, _)| !DATA.contains(&keyword.as_str())) {
        let mut push = |place, inner| found.push((keyword.as_str(), place, inner));
        match value {
            Value::Object(members) if NAMED.contains(&keyword.as_str()) => {
                members.iter().for_each(|(name, member)| push(Some(name.clone()), member));
            }
            Value::Array(items) => items.iter().enumerate().for_each(|(at, item)| push(Some(at.to_string()), item)),
            _ => push(None, value),
        }
    }
    found.retain(|(.., inner)| inner.as_object().is_some());
    found
}

/// Calls `edit` on `root` and on each schema inside it, outermost first.
pub(crate) fn edit_each(root: &mut Value, mut edit: impl FnMut(&mut Object)) {
    let mut pending = vec![root];
    while let Some(value) = pending.pop() {
        let Value::Object(schema) = value else { continue };
        edit(schema);
        for (keyword, value) in schema.iter_mut().filter(|(keyword, _)| !DATA.contains(&keyword.as_str())) {
            match (NAMED.contains(&keyword.as_str()), value) {
                (true, Value::Object(members)) => pending.extend(members.values_mut()),
                (_, Value::Array(items)) => pending.extend(items),
                (_, value) => pending.push(value),
            }
        }
    }
}

/// A name as one step of a JSON Pointer.
pub(crate) fn pointer_step(name: &str) -> String {
    name.replace('~', "~0").replace('/', "~1")
}

/// The name that one step of a JSON Pointer stands for.
pub(crate) fn step_name(step: &str) -> String {
    step.replace("~1", "/").replace("~0", "~")
}

/// The member or item of `value` at one step of a JSON Pointer, already unescaped.
pub(crate) fn child<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    value.get(name).or_else(|| value.as_array()?.get(name.parse::<usize>().ok()?))
}

/// The JSON Pointer from `root` to `target`, which is found by its address.
pub(crate) fn pointer_to(root: &Value, target: &Value) -> Option<String> {
    if std::ptr::eq(root, target) {
        return Some(String::new());
    }
    match root {
        Value::Object(members) => members
            .iter()
            .find_map(|(name, member)| pointer_to(member, target).map(|rest| format!("/{}{rest}", pointer_step(name)))),
        Value::Array(items) => {
            items.iter().enumerate().find_map(|(at, item)| pointer_to(item, target).map(|rest| format!("/{at}{rest}")))
        }
        _ => None,
    }
}
