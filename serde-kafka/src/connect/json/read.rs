//! From JSON to our values.

use std::fmt::LowerExp;
use std::str::FromStr;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use schemawire_registry_core::json::{Number, Object, Value as Json};
use schemawire_registry_core::{Error, Result};

use super::{Class, Form};
use crate::connect::schema::{Id, Node};
use crate::connect::value::each_item;
use crate::connect::view::missing_field;
use crate::connect::{BigDecimal, Field, Type, Value, decimal};

/// How far into a value to look for what tells the branches of a union apart. Each level multiplies the work.
const BRANCH_LOOKAHEAD: usize = 3;
/// No program prints a double with more significant digits.
const DOUBLE_DIGITS: u64 = 17;

#[derive(Clone, Copy)]
pub(in crate::connect) struct Reader<'a> {
    pub nodes: &'a [Node],
    pub form: &'a dyn Fn(Id) -> Form,
    pub keeps_unlisted: bool,
}

impl Reader<'_> {
    pub fn read(self, id: Id, json: Json) -> Result<Value> {
        let kind = &self.nodes[id].kind;
        match (kind, json) {
            (Type::Null | Type::Optional(_), Json::Null) => Ok(Value::Null),
            (Type::Optional(inner), json) => self.read(*inner, json),
            (Type::Json, json) => Ok(Value::Json(json.to_string())),
            (Type::Union(branches), json) => self.branch(id, branches, json),
            (Type::Boolean, Json::Bool(value)) => Ok(value.into()),
            (Type::String | Type::Enum(_) | Type::ZonedTimestamp, Json::String(text)) => Ok(Value::of_text(kind, text)),
            (Type::Bytes | Type::Fixed(_) | Type::Decimal { .. }, Json::String(text)) => {
                Value::of_bytes(kind, base64(&text)?)
            }
            (_, Json::Number(number)) if Class::of(self.nodes, id, Form::Number) == Some(Class::Number) => {
                read_number(kind, &number)
            }
            (Type::VariableDecimal, json) => {
                match (json.get("scale").and_then(Json::as_i64), json.get("value").and_then(Json::as_str)) {
                    (Some(scale), Some(unscaled)) => decimal::from_unscaled(&base64(unscaled)?, scale).map(Value::from),
                    _ => Err(Error::data("expected the `scale` and `value` of a decimal")),
                }
            }
            (Type::Array(item), Json::Array(items)) => {
                each_item(items, |each| self.read(*item, each)).map(Value::Array)
            }
            (Type::Map(key, value), Json::Array(entries)) => {
                each_item(entries, |entry| self.entry(*key, *value, entry)).map(Value::Map)
            }
            (Type::Map(_, value), Json::Object(members)) => {
                let entry = |(key, json): (String, Json)| {
                    let value = self.read(*value, json).map_err(|error| error.at_key(&key))?;
                    Ok((Value::String(key), value))
                };
                members.into_iter().map(entry).collect::<Result<_>>().map(Value::Map)
            }
            (Type::Struct(fields), Json::Object(members)) => self.structure(fields, members),
            (_, json) => Err(Error::data(format_args!("expected {}, found {}", kind.keyword(), json.describe()))),
        }
    }

    fn entry(self, key: Id, value: Id, entry: Json) -> Result<(Value, Value)> {
        let Json::Object(mut entry) = entry else { return Err(Error::data("expected a `key` and a `value`")) };
        let mut part =
            |name, id| self.read(id, entry.swap_remove(name).unwrap_or_default()).map_err(|error| error.in_field(name));
        Ok((part("key", key)?, part("value", value)?))
    }

    fn structure(self, fields: &[Field<Id>], mut members: Object) -> Result<Value> {
        let mut values = Vec::with_capacity(fields.len());
        let mut unlisted = vec![true; members.len()];
        for (position, field) in fields.iter().enumerate() {
            // Most writers keep the schema's order, which spares hashing the name.
            let is_in_place = members.get_index(position).is_some_and(|(name, _)| **name == *field.name);
            let found = if is_in_place { Some(position) } else { members.get_index_of(&*field.name) };
            let value = match (found, &field.default) {
                (Some(found), _) => {
                    unlisted[found] = false;
                    let json = std::mem::take(&mut members[found]);
                    self.read(field.schema, json).map_err(|error| error.in_field(&field.name))?
                }
                (None, Some(default)) => default.clone(),
                (None, None) if self.nodes[field.schema].kind.allows_null() => Value::Null,
                (None, None) => return Err(missing_field(&field.name)),
            };
            values.push((Arc::clone(&field.name), value));
        }
        let kept = members.iter().zip(unlisted).filter(|(_, is_unlisted)| *is_unlisted && self.keeps_unlisted);
        values.extend(kept.map(|((name, json), _)| (name.as_str().into(), Value::Json(json.to_string()))));
        Ok(Value::Struct(values))
    }

    fn branch(self, id: Id, branches: &[Field<Id>], json: Json) -> Result<Value> {
        let (branch, json) = match json {
            Json::Object(mut tagged) if (self.form)(id) == Form::Tagged && tagged.len() == 1 => {
                let (name, json) = tagged.pop().unwrap_or_default();
                (branches.iter().find(|branch| *branch.name == *name), json)
            }
            json => {
                let fitting = branches.iter().filter(|branch| self.fits(branch.schema, &json, BRANCH_LOOKAHEAD));
                let listed = |branch: &&Field<Id>| {
                    self.nodes[branch.schema]
                        .kind
                        .fields()
                        .iter()
                        .filter(|field| json.get(&field.name).is_some())
                        .count()
                };
                // Of equals, `max_by_key` gives the last.
                (fitting.rev().max_by_key(listed), json)
            }
        };
        let branch = branch.ok_or_else(|| Error::data("the value fits no branch of the union"))?;
        Ok(Value::Union(Arc::clone(&branch.name), Box::new(self.read(branch.schema, json)?)))
    }

    fn fits(self, id: Id, json: &Json, depth: usize) -> bool {
        let kind = &self.nodes[id].kind;
        let class = match (kind, json) {
            _ if depth == 0 => return true,
            (Type::Json, _) | (Type::Null | Type::Optional(_), Json::Null) => return true,
            (Type::Optional(inner), _) => return self.fits(*inner, json, depth),
            (Type::Union(branches), _) if (self.form)(id) != Form::Tagged => {
                return branches.iter().any(|branch| self.fits(branch.schema, json, depth));
            }
            (Type::Enum(symbols), Json::String(text)) => return symbols.contains(text),
            (Type::Struct(fields), Json::Object(members)) => {
                return fields.iter().all(|field| match members.get(&*field.name) {
                    Some(member) => self.fits(field.schema, member, depth - 1),
                    None => field.default.is_some() || self.nodes[field.schema].kind.allows_null(),
                });
            }
            (_, Json::Null) => return false,
            (_, Json::Number(number)) if read_number(kind, number).is_err() => return false,
            (_, Json::Number(_)) => Class::Number,
            (_, Json::Bool(_)) => Class::Boolean,
            (_, Json::String(_)) => Class::String,
            (_, Json::Array(_)) => Class::Array,
            (_, Json::Object(_)) => Class::Object,
        };
        Class::of(self.nodes, id, (self.form)(id)) == Some(class)
    }
}

fn base64(text: &str) -> Result<Vec<u8>> {
    BASE64_STANDARD.decode(text).map_err(|cause| Error::data(format_args!("the bytes are not base64: {cause}")))
}

fn read_number(kind: &Type<Id>, number: &Number) -> Result<Value> {
    let text = number.as_str();
    let exact = || text.parse().map_err(Error::data).and_then(decimal::bounded);
    match (kind, number.as_i64()) {
        (Type::Float32, _) => read_float::<f32>(text, f32::DIGITS, exact),
        (Type::Float64, _) => read_float::<f64>(text, f64::DIGITS, exact),
        (Type::Decimal { scale, .. }, _) => {
            exact().map(|number| decimal::rescaled(&number, *scale).unwrap_or(number).into())
        }
        (_, Some(number)) => Value::of_integer(kind, number),
        _ => {
            let whole = decimal::rescaled(&exact()?, 0).map_err(|_| Error::data("expected an integer"))?;
            match bigdecimal::ToPrimitive::to_i64(&whole) {
                Some(number) => Value::of_integer(kind, number),
                None if *kind == Type::Int64 => Ok(whole.into()),
                None => Err(Error::data(format_args!("the number is out of range for {}", kind.keyword()))),
            }
        }
    }
}

/// The float of which `text` is a printout, or else a decimal with all its digits.
fn read_float<F>(text: &str, safe_digits: u32, exact: impl Fn() -> Result<BigDecimal>) -> Result<Value>
where
    F: FromStr<Err: std::fmt::Display> + LowerExp + Into<Value>,
{
    let float: F = text.parse().map_err(Error::data)?;
    if text.len() <= safe_digits as usize && !text.contains(['e', 'E']) {
        return Ok(float.into());
    }
    let exact = exact()?;
    let is_exact = |printed: String| printed.parse::<BigDecimal>().is_ok_and(|printed| printed == exact);
    let decimals = exact.digits().min(DOUBLE_DIGITS) as usize - 1;
    let is_printout = is_exact(format!("{float:e}")) || is_exact(format!("{float:.decimals$e}"));
    Ok(if is_printout { float.into() } else { exact.into() })
}
