//! Our values as serde sees them, for the JSON codec to write.

use base64::prelude::{BASE64_STANDARD, Engine};
use schemawire_registry_core::Error;
use serde::ser::{Error as _, Serialize, SerializeMap, Serializer};
use serde_json::value::RawValue;

use super::Form;
use crate::connect::schema::{Id, required};
use crate::connect::view::{Members, Target, View};
use crate::connect::{BigDecimal, Type, Value, decimal};

#[derive(Clone, Copy)]
pub(super) struct Writer<'a> {
    pub target: Target<'a>,
    pub form: &'a dyn Fn(Id) -> Form,
}

pub(super) struct Written<'a> {
    pub writer: Writer<'a>,
    pub id: Id,
    pub value: &'a Value,
}

/// An entry of a map whose keys are not strings.
struct Entry<'a>([(&'static str, Written<'a>); 2]);

/// JSON text, which is checked as it is written.
struct Raw<'a>(&'a str);

impl Serialize for Written<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Writer { target, form } = self.writer;
        let id = required(target.nodes, self.id);
        let kind = &target.nodes[id].kind;
        let inner = |id, value| Written { writer: self.writer, id, value };
        if let (Type::Int64 | Type::Float32 | Type::Float64, Value::Decimal(number)) = (kind, self.value) {
            return write_number(number, out);
        }
        match target.view(self.id, self.value).map_err(S::Error::custom)? {
            View::Null => out.serialize_unit(),
            View::Boolean(value) => out.serialize_bool(value),
            View::Integer(number) => out.serialize_i128(number),
            View::Float32(number) if number.is_finite() => out.serialize_f32(number),
            View::Float64(number) if number.is_finite() => out.serialize_f64(number),
            View::Float32(_) | View::Float64(_) => Err(S::Error::custom("JSON has only finite numbers")),
            View::Text(text) if *kind == Type::Json => Raw(text).serialize(out),
            View::Text(text) => out.serialize_str(text),
            View::Bytes(bytes) => out.serialize_str(&BASE64_STANDARD.encode(bytes)),
            View::Decimal(number) if *kind != Type::VariableDecimal && form(id) == Form::Number => {
                write_number(&number, out)
            }
            View::Decimal(number) => {
                let (unscaled, scale) = decimal::to_unscaled(&number).map_err(S::Error::custom)?;
                let unscaled = BASE64_STANDARD.encode(unscaled);
                if *kind != Type::VariableDecimal {
                    return out.serialize_str(&unscaled);
                }
                let mut parts = out.serialize_map(Some(2))?;
                parts.serialize_entry("scale", &scale)?;
                parts.serialize_entry("value", &unscaled)?;
                parts.end()
            }
            View::Array(item, items) => out.collect_seq(items.iter().map(|each| inner(item, each))),
            View::Map(key_id, value_id, entries) if target.nodes[key_id].kind == Type::String => {
                out.collect_map(entries.iter().map(|(key, value)| (inner(key_id, key), inner(value_id, value))))
            }
            View::Map(key_id, value_id, entries) => out.collect_seq(
                entries
                    .iter()
                    .map(|(key, value)| Entry([("key", inner(key_id, key)), ("value", inner(value_id, value))])),
            ),
            View::Struct(members) => self.writer.structure(members, out),
            View::Branch(_, branch, value) if form(id) == Form::Tagged => {
                out.collect_map([(&*branch.name, inner(branch.schema, value))])
            }
            View::Branch(_, branch, value) => inner(branch.schema, value).serialize(out),
        }
    }
}

impl<'a> Writer<'a> {
    fn structure<S: Serializer>(self, members: Members<'a>, out: S) -> Result<S::Ok, S::Error> {
        let mut object = out.serialize_map(None)?;
        for (field, value) in members.listed() {
            if !matches!(value, Value::Null) || (self.form)(field.schema) != Form::Omitted {
                object.serialize_entry(&*field.name, &Written { writer: self, id: field.schema, value })?;
            }
        }
        for (name, value) in members.unlisted {
            let Value::Json(text) = value else {
                return Err(S::Error::custom(Error::data("the schema has no such field").in_field(name)));
            };
            object.serialize_entry(&**name, &Raw(text))?;
        }
        object.end()
    }
}

fn write_number<S: Serializer>(number: &BigDecimal, out: S) -> Result<S::Ok, S::Error> {
    Raw(&decimal::to_text(number).map_err(S::Error::custom)?).serialize(out)
}

impl Serialize for Entry<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().map(|(name, part)| (name, part)))
    }
}

impl Serialize for Raw<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(self.0).map_err(S::Error::custom)?.serialize(out)
    }
}
