//! Fitting a value to the schema that it is written with, one level at a time. Every format writes what this gives.
//!
//! That schema need not be the value's own: `use.latest.version` and `use.schema.id` choose another.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use bigdecimal::{BigDecimal, ToPrimitive};
use schemawire_registry_core::{Error, Result};

use super::schema::{Id, Node};
use super::value::narrow;
use super::{Field, TimeUnit, Type, Value, decimal};

/// The names of branches that say nothing but their type.
const TYPE_WORDS: [&str; 10] =
    ["boolean", "int", "long", "float", "double", "string", "bytes", "array", "map", "struct"];

/// The schemas that values are written with.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub nodes: &'a [Node],
    pub replaces_nulls: bool,
}

/// A value as its type has it on the wire.
pub(super) enum View<'a> {
    Null,
    Boolean(bool),
    /// Also a date or a time, in its type's unit.
    Integer(i128),
    Float32(f32),
    Float64(f64),
    Text(&'a str),
    Bytes(&'a [u8]),
    /// At its type's scale.
    Decimal(Cow<'a, BigDecimal>),
    Array(Id, &'a [Value]),
    Map(Id, Id, &'a [(Value, Value)]),
    Struct(Members<'a>),
    /// With its position in the union.
    Branch(usize, &'a Field<Id>, &'a Value),
}

pub(super) struct Members<'a> {
    target: Target<'a>,
    fields: &'a [Field<Id>],
    given: &'a [(Arc<str>, Value)],
    /// The value of each field. Empty if they are given in order, which is usual and so allocates nothing.
    rearranged: Vec<&'a Value>,
    /// The value's other fields.
    pub unlisted: Vec<&'a (Arc<str>, Value)>,
}

impl<'a> Members<'a> {
    /// Each of the type's fields, in order.
    pub fn listed(&self) -> impl Iterator<Item = (&'a Field<Id>, &'a Value)> {
        self.fields.iter().enumerate().map(|(position, field)| {
            let value = self.rearranged.get(position).copied().unwrap_or_else(|| &self.given[position].1);
            (field, self.target.or_default(field, value))
        })
    }

    /// The same, for a format that can write no others.
    pub fn closed(&self) -> Result<impl Iterator<Item = (&'a Field<Id>, &'a Value)>> {
        match self.unlisted.first() {
            Some((name, _)) => Err(Error::data("the schema has no such field").in_field(name)),
            None => Ok(self.listed()),
        }
    }
}

impl<'a> Target<'a> {
    pub fn view(self, id: Id, value: &'a Value) -> Result<View<'a>> {
        let kind = &self.nodes[id].kind;
        Ok(match (kind, value) {
            (Type::Null | Type::Optional(_), Value::Null) => View::Null,
            (Type::Optional(inner), _) => return self.view(*inner, value),
            (Type::Union(branches), _) => return self.branch(branches, value),
            (Type::Struct(_), Value::Union(name, _))
                if self.nodes[id].notes.name.is_some() && !self.answers_to(id, name) =>
            {
                return Err(no_such_branch(name));
            }
            (_, Value::Union(_, inner)) => return self.view(id, inner),
            (Type::Boolean, Value::Boolean(value)) => View::Boolean(*value),
            (Type::Int8, Value::Integer(number)) => View::Integer(narrow::<i8>((*number).into())?.into()),
            (Type::Int16, Value::Integer(number)) => View::Integer(narrow::<i16>((*number).into())?.into()),
            (Type::Int32, Value::Integer(number)) => View::Integer(narrow::<i32>((*number).into())?.into()),
            (Type::Int64, Value::Integer(number)) => View::Integer((*number).into()),
            (Type::Int64, Value::Decimal(number)) => {
                let too_large = || Error::data("the number does not fit i64");
                View::Integer(decimal::rescaled(number, 0)?.to_i64().ok_or_else(too_large)?.into())
            }
            (Type::Float32, Value::Float32(number)) => View::Float32(*number),
            (Type::Float64, Value::Float64(number)) => View::Float64(*number),
            (Type::Float64, Value::Float32(number)) => View::Float64((*number).into()),
            (Type::Float32, Value::Float64(number)) if f64::from(*number as f32) == *number => {
                View::Float32(*number as f32)
            }
            (Type::Float32, Value::Integer(number)) if *number as f32 as i128 == i128::from(*number) => {
                View::Float32(*number as f32)
            }
            (Type::Float64, Value::Integer(number)) if *number as f64 as i128 == i128::from(*number) => {
                View::Float64(*number as f64)
            }
            (Type::Float32 | Type::Float64, Value::Integer(_) | Value::Float64(_) | Value::Decimal(_)) => {
                return Err(Error::data(format_args!("the number would lose digits as {}", kind.keyword())));
            }
            (Type::String | Type::Enum(_) | Type::ZonedTimestamp, Value::String(text))
            | (Type::String | Type::ZonedTimestamp, Value::ZonedTimestamp(text))
            | (Type::String | Type::Json, Value::Json(text)) => View::Text(text),
            (Type::Bytes, Value::Bytes(bytes)) => View::Bytes(bytes),
            (Type::Fixed(size), Value::Bytes(bytes)) if bytes.len() == *size => View::Bytes(bytes),
            (Type::Fixed(size), Value::Bytes(bytes)) => {
                return Err(Error::data(format_args!("expected {size} bytes, found {}", bytes.len())));
            }
            (Type::Decimal { scale, .. }, Value::Decimal(number))
                if number.fractional_digit_count() != i64::from(*scale) =>
            {
                View::Decimal(Cow::Owned(decimal::rescaled(number, *scale)?))
            }
            (Type::Decimal { .. } | Type::VariableDecimal, Value::Decimal(number)) => {
                decimal::check(number)?;
                View::Decimal(Cow::Borrowed(number))
            }
            (Type::Decimal { scale, .. }, Value::Integer(number)) => {
                View::Decimal(Cow::Owned(decimal::rescaled(&(*number).into(), *scale)?))
            }
            (Type::VariableDecimal, Value::Integer(number)) => View::Decimal(Cow::Owned((*number).into())),
            (Type::Date, Value::Date(days)) => View::Integer((*days).into()),
            (Type::Time(unit), Value::Time(nanos))
            | (Type::Timestamp(unit), Value::Timestamp(nanos))
            | (Type::LocalTimestamp(unit), Value::LocalTimestamp(nanos)) => count(*nanos, *unit)?,
            (Type::Array(item), Value::Array(items)) => View::Array(*item, items),
            (Type::Map(key, value), Value::Map(entries)) => View::Map(*key, *value, entries),
            (Type::Struct(fields), Value::Struct(given)) => View::Struct(self.members(fields, given)?),
            _ => return Err(Error::data(format_args!("expected {}, found {}", kind.keyword(), value.noun()))),
        })
    }

    /// The text of a key, for a format whose maps have only strings there.
    pub fn key(self, id: Id, key: &'a Value) -> Result<&'a str> {
        match self.view(id, key)? {
            View::Text(text) => Ok(text),
            _ => Err(Error::data(format_args!("expected a string as the key, found {}", key.noun()))),
        }
    }

    /// Whether a branch of this name may be written as this type. Shape alone would turn `Refunded` into `Paid`.
    fn answers_to(self, id: Id, name: &str) -> bool {
        TYPE_WORDS.contains(&name) || is_namesake(name, self.nodes[id].branch_name())
    }

    /// The branch that the value names, or else the only one that it fits and whose name does not contradict its own.
    fn branch(self, branches: &'a [Field<Id>], value: &'a Value) -> Result<View<'a>> {
        let (name, value) = if let Value::Union(name, inner) = value { (Some(name), &**inner) } else { (None, value) };
        if let Some(position) = branches.iter().position(|branch| Some(&branch.name) == name) {
            return Ok(View::Branch(position, &branches[position], value));
        }
        let fits = |(_, branch): &(usize, &Field<Id>)| match self.view(branch.schema, value) {
            Ok(View::Struct(members)) => members.unlisted.is_empty(),
            view => view.is_ok(),
        };
        let may_be_meant = |(_, branch): &(usize, &Field<Id>)| {
            name.is_none_or(|name| is_namesake(name, &branch.name) || self.answers_to(branch.schema, name))
        };
        let mut candidates = branches.iter().enumerate().filter(may_be_meant).peekable();
        if let (Some(name), None) = (name, candidates.peek()) {
            return Err(no_such_branch(name));
        }
        let mut fitting = candidates.filter(fits);
        match (fitting.next(), fitting.next()) {
            (Some((position, branch)), None) => Ok(View::Branch(position, branch, value)),
            (Some((_, first)), Some((_, second))) => Err(Error::data(format_args!(
                "the value fits the branches {:?} and {:?}; name one with Value::Union",
                first.name, second.name
            ))),
            (None, _) => Err(Error::data(format_args!("no branch of the union holds {}", value.noun()))),
        }
    }

    fn members(self, fields: &'a [Field<Id>], given: &'a [(Arc<str>, Value)]) -> Result<Members<'a>> {
        if is_in_order(fields, given) {
            return Ok(Members { target: self, fields, given, rearranged: Vec::new(), unlisted: Vec::new() });
        }
        let mut by_name = HashMap::with_capacity(given.len());
        if let Some((name, _)) = given.iter().find(|(name, value)| by_name.insert(&**name, value).is_some()) {
            return Err(Error::data("the struct has this field twice").in_field(name));
        }
        let member = |field: &'a Field<Id>| match by_name.remove(&*field.name).or(field.default.as_ref()) {
            Some(value) => Ok(value),
            None if self.nodes[field.schema].kind.allows_null() => Ok(&Value::Null),
            None => Err(missing_field(&field.name)),
        };
        let rearranged = fields.iter().map(member).collect::<Result<_>>()?;
        let unlisted = given.iter().filter(|(name, _)| by_name.contains_key(&**name)).collect();
        Ok(Members { target: self, fields, given, rearranged, unlisted })
    }

    fn or_default(self, field: &'a Field<Id>, value: &'a Value) -> &'a Value {
        match (value, &field.default) {
            // The nulls inside a default of a recursive type would be replaced without end.
            (Value::Null, Some(default)) if self.replaces_nulls && !holds_struct(default) => default,
            _ => value,
        }
    }
}

/// A format's schema and ours are mapped to each other, so only a fault of ours leads here.
pub(super) fn out_of_step() -> Error {
    Error::schema("the value does not follow the format's schema")
}

/// Whether a struct has exactly these fields, in their order.
pub(super) fn is_in_order(fields: &[Field<Id>], given: &[(Arc<str>, Value)]) -> bool {
    fields.len() == given.len() && fields.iter().zip(given).all(|(field, (name, _))| field.name == *name)
}

fn no_such_branch(name: &str) -> Error {
    Error::data(format_args!("the schema has no branch {name:?}"))
}

/// Formats differ in namespaces and letter case: `shop.Paid` in Avro is `paid` in a `oneof`.
fn is_namesake(left: &str, right: &str) -> bool {
    let simple = |name| str::rsplit(name, '.').next().unwrap_or(name);
    simple(left).eq_ignore_ascii_case(simple(right))
}

pub(super) fn missing_field(name: &str) -> Error {
    Error::data("the field is missing, and has no default").in_field(name)
}

fn holds_struct(value: &Value) -> bool {
    match value {
        Value::Struct(_) => true,
        Value::Union(_, inner) => holds_struct(inner),
        Value::Array(items) => items.iter().any(holds_struct),
        Value::Map(entries) => entries.iter().any(|(key, value)| holds_struct(key) || holds_struct(value)),
        _ => false,
    }
}

fn count(nanos: i128, unit: TimeUnit) -> Result<View<'static>> {
    if nanos % unit.nanos() != 0 {
        return Err(Error::data(format_args!("the time is finer than the schema's unit, {unit:?}")));
    }
    Ok(View::Integer(nanos / unit.nanos()))
}
