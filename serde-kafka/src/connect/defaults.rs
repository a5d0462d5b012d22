//! Giving the fields that a struct lacks the defaults of the value's own schema.
//!
//! The schema that is written with cannot stand in for this. A format may be unable to spell a default, and a version
//! from the registry may have another.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use super::export::MAX_DEPTH;
use super::schema::{Id, Node};
use super::view::{Target, View, is_in_order};
use super::{Field, Schema, Type, Value};

impl Schema {
    /// Whether [`with_defaults`](Self::with_defaults) can change a value.
    pub(super) fn has_defaults(&self) -> bool {
        self.nodes.iter().flat_map(|node| node.kind.fields()).any(|field| default(field).is_some())
    }

    pub(super) fn with_defaults<'v>(&self, value: &'v Value) -> Cow<'v, Value> {
        Filler { nodes: &self.nodes, depth_left: MAX_DEPTH }
            .filled(self.id, value)
            .map_or(Cow::Borrowed(value), Cow::Owned)
    }
}

/// A field whose default is null is left out, so that a schema which lacks it can still be written with.
fn default(field: &Field<Id>) -> Option<&Value> {
    field.default.as_ref().filter(|default| **default != Value::Null)
}

#[derive(Clone, Copy)]
struct Filler<'a> {
    nodes: &'a [Node],
    /// No format writes a value that goes deeper.
    depth_left: usize,
}

impl Filler<'_> {
    /// `None` if the value lacks nothing, which is usual and so copies nothing.
    fn filled(self, id: Id, value: &Value) -> Option<Value> {
        let inner = Self { depth_left: self.depth_left.checked_sub(1)?, ..self };
        match (&self.nodes[id].kind, value) {
            (Type::Optional(id), _) => self.filled(*id, value),
            (Type::Union(_), _) => match (Target { nodes: self.nodes, replaces_nulls: false }).view(id, value).ok()? {
                View::Branch(_, branch, held) => {
                    inner.filled(branch.schema, held).map(|held| labelled_like(value, held))
                }
                _ => None,
            },
            (_, Value::Union(_, held)) => inner.filled(id, held).map(|held| labelled_like(value, held)),
            (Type::Array(item), Value::Array(items)) => {
                replaced(items, |_, each| inner.filled(*item, each)).map(Value::Array)
            }
            (Type::Map(_, id), Value::Map(entries)) => {
                replaced(entries, |_, (key, value)| inner.filled(*id, value).map(|value| (key.clone(), value)))
                    .map(Value::Map)
            }
            (Type::Struct(fields), Value::Struct(given)) => inner.members(fields, given).map(Value::Struct),
            _ => None,
        }
    }

    fn members(self, fields: &[Field<Id>], given: &[(Arc<str>, Value)]) -> Option<Vec<(Arc<str>, Value)>> {
        let member = |field: &Field<Id>, value: &Value| {
            self.filled(field.schema, value).map(|value| (Arc::clone(&field.name), value))
        };
        if is_in_order(fields, given) {
            return replaced(given, |position, (_, value)| member(&fields[position], value));
        }
        let mut lacking: HashMap<_, _> = fields.iter().map(|field| (&field.name, field)).collect();
        let mut members = replaced(given, |_, (name, value)| member(lacking.remove(name)?, value));
        for field in fields.iter().filter(|field| lacking.contains_key(&field.name)) {
            if let Some(default) = default(field) {
                members.get_or_insert_with(|| given.to_vec()).push((Arc::clone(&field.name), default.clone()));
            }
        }
        members
    }
}

/// `held` under the name of the branch that `original` gave, if it gave one.
fn labelled_like(original: &Value, held: Value) -> Value {
    if let Value::Union(name, _) = original { Value::Union(Arc::clone(name), Box::new(held)) } else { held }
}

/// A copy of `items` with the replacements that `replace` gives, or `None` if it gives none.
fn replaced<'a, T: Clone>(items: &'a [T], mut replace: impl FnMut(usize, &'a T) -> Option<T>) -> Option<Vec<T>> {
    let mut copy = None;
    for (position, item) in items.iter().enumerate() {
        if let Some(replacement) = replace(position, item) {
            copy.get_or_insert_with(|| items.to_vec())[position] = replacement;
        }
    }
    copy
}
