//! From the codec's values to ours.

use std::sync::Arc;

use apache_avro::types::Value as Datum;
use schemawire_registry_core::{Error, Result};
use schemawire_serde_avro::schema::{self as avro, Kind, NodeId};

use super::Mapping;
use crate::connect::schema::required;
use crate::connect::value::each_item;
use crate::connect::view::out_of_step;
use crate::connect::{Type, Value, decimal};

impl Mapping<'_> {
    pub fn read(self, id: NodeId, datum: Datum) -> Result<Value> {
        let kind = &self.target.nodes[id.index()].kind;
        match (datum, &self.avro[id].kind) {
            (Datum::Union(position, inner), Kind::Union(branches)) => self.read_branch(id, branches, position, *inner),
            (Datum::Record(fields), Kind::Record(record)) => self.read_record(id, record, fields),
            (Datum::Array(entries), Kind::Array(entry)) if matches!(kind, Type::Map(..)) => {
                let (key_id, value_id) = self.entry(*entry)?;
                let read_entry = |entry| {
                    let Datum::Record(pair) = entry else { return Err(out_of_step()) };
                    let [(_, key), (_, value)] = <[_; 2]>::try_from(pair).map_err(|_| out_of_step())?;
                    Ok((self.read(key_id, key)?, self.read(value_id, value)?))
                };
                each_item(entries, read_entry).map(Value::Map)
            }
            (Datum::Array(items), Kind::Array(item)) => {
                each_item(items, |each| self.read(*item, each)).map(Value::Array)
            }
            (Datum::Map(entries), Kind::Map(value_id)) => {
                let read_entry = |(key, value): (String, _)| {
                    let value = self.read(*value_id, value).map_err(|error| error.at_key(&key))?;
                    Ok((Value::String(key), value))
                };
                entries.into_iter().map(read_entry).collect::<Result<_>>().map(Value::sorted_map)
            }
            (scalar, _) => read_scalar(kind, scalar),
        }
    }

    fn read_branch(self, id: NodeId, branches: &[NodeId], position: u32, datum: Datum) -> Result<Value> {
        let branch = *branches.get(position as usize).ok_or_else(out_of_step)?;
        let value = self.read(branch, datum)?;
        let inner = required(self.target.nodes, id.index());
        let choices = if inner == branch.index() { &[] } else { self.target.nodes[inner].kind.fields() };
        Ok(match choices.iter().find(|choice| choice.schema == branch.index()) {
            Some(choice) => Value::Union(Arc::clone(&choice.name), Box::new(value)),
            None => value,
        })
    }

    fn read_record(self, id: NodeId, record: &avro::Record, given: Vec<(String, Datum)>) -> Result<Value> {
        let kind = &self.target.nodes[id.index()].kind;
        if let (Type::VariableDecimal, [(_, scale), (_, Datum::Bytes(unscaled))]) = (kind, &given[..]) {
            let scale = read_scalar(&Type::Int32, scale.clone())?.as_i64().ok_or_else(out_of_step)?;
            return decimal::from_unscaled(unscaled, scale).map(Value::Decimal);
        }
        let mut fields = Vec::with_capacity(given.len());
        for ((ours, theirs), (_, datum)) in kind.fields().iter().zip(&record.fields).zip(given) {
            let value = self.read(theirs.schema, datum).map_err(|error| error.in_field(&ours.name))?;
            fields.push((Arc::clone(&ours.name), value));
        }
        if let Type::Union(_) = kind { Value::only_branch(fields) } else { Ok(Value::Struct(fields)) }
    }
}

fn read_scalar(kind: &Type<usize>, datum: Datum) -> Result<Value> {
    match datum {
        Datum::Null => Ok(Value::Null),
        Datum::Boolean(value) => Ok(value.into()),
        Datum::Float(number) => Ok(number.into()),
        Datum::Double(number) => Ok(number.into()),
        Datum::Int(number) | Datum::Date(number) | Datum::TimeMillis(number) => Value::of_integer(kind, number.into()),
        Datum::Long(number)
        | Datum::TimeMicros(number)
        | Datum::TimestampMillis(number)
        | Datum::TimestampMicros(number)
        | Datum::TimestampNanos(number)
        | Datum::LocalTimestampMillis(number)
        | Datum::LocalTimestampMicros(number)
        | Datum::LocalTimestampNanos(number) => Value::of_integer(kind, number),
        Datum::String(text) | Datum::Enum(_, text) => Ok(Value::of_text(kind, text)),
        Datum::Uuid(uuid) => Ok(uuid.to_string().into()),
        Datum::Bytes(bytes) | Datum::Fixed(_, bytes) => Value::of_bytes(kind, bytes),
        Datum::Decimal(unscaled) => Value::of_bytes(kind, Vec::try_from(&unscaled).map_err(Error::data)?),
        Datum::BigDecimal(number) => Ok(number.into()),
        Datum::Duration(duration) => Ok(Value::Bytes(<[u8; 12]>::from(&duration).into())),
        Datum::Union(..) | Datum::Array(_) | Datum::Map(_) | Datum::Record(_) => Err(out_of_step()),
    }
}
