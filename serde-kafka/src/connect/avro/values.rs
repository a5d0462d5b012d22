//! Between the codec's values and ours.

use std::sync::Arc;

use apache_avro::types::Value as Datum;
use schemawire_registry_core::{Error, Result};
use schemawire_serde_avro::Schema as AvroSchema;
use schemawire_serde_avro::schema::{self as avro, Kind, LogicalType, NodeId};

use crate::connect::schema::required;
use crate::connect::value::{each_item, narrow};
use crate::connect::view::{Target, View, out_of_step};
use crate::connect::{BigDecimal, Type, Value, decimal};

#[derive(Clone, Copy)]
pub(super) struct Mapping<'a> {
    pub avro: &'a AvroSchema,
    pub target: Target<'a>,
}

impl<'a> Mapping<'a> {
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

    /// The types of the key and the value in a record that stands for the entry of a map.
    fn entry(self, id: NodeId) -> Result<(NodeId, NodeId)> {
        let mut children = self.avro[id].kind.children();
        children.next().zip(children.next()).ok_or_else(out_of_step)
    }

    pub fn write(self, id: NodeId, value: &'a Value) -> Result<Datum> {
        let node = &self.avro[id];
        if let Kind::Union(branches) = &node.kind {
            return self.write_branch(id, branches, value);
        }
        Ok(match (self.target.view(id.index(), value)?, &node.kind) {
            (View::Null, _) => Datum::Null,
            (View::Boolean(value), _) => Datum::Boolean(value),
            (View::Integer(number), Kind::Int) => Datum::Int(narrow(number)?),
            (View::Integer(number), _) => Datum::Long(narrow(number)?),
            (View::Float32(number), _) => Datum::Float(number),
            (View::Float64(number), _) => Datum::Double(number),
            (View::Text(text), _) => Datum::String(text.to_owned()),
            (View::Bytes(bytes), _) => Datum::Bytes(bytes.to_vec()),
            (View::Decimal(number), _) => write_decimal(node, &number)?,
            (View::Array(_, items), Kind::Array(item)) => {
                Datum::Array(each_item(items, |each| self.write(*item, each))?)
            }
            (View::Map(.., entries), Kind::Array(entry)) => {
                let (key_id, value_id) = self.entry(*entry)?;
                Datum::Array(each_item(entries, |(key, value)| {
                    Ok(record([("key", self.write(key_id, key)?), ("value", self.write(value_id, value)?)]))
                })?)
            }
            // The codec writes a record's fields as a map's entries too, and only this way in their order.
            (View::Map(key_id, _, entries), Kind::Map(value_id)) => {
                let write_entry = |(key, value): &'a (Value, Value)| {
                    let key = self.target.key(key_id, key)?;
                    Ok((key.to_owned(), self.write(*value_id, value).map_err(|error| error.at_key(key))?))
                };
                Datum::Record(entries.iter().map(write_entry).collect::<Result<_>>()?)
            }
            (View::Struct(members), Kind::Record(record)) => {
                self.write_record(record, members.closed()?.into_iter().map(|(_, value)| value))?
            }
            (View::Branch(chosen, _, value), Kind::Record(record)) => {
                let values = (0..).map(|position| if position == chosen { value } else { &Value::Null });
                self.write_record(record, values)?
            }
            _ => return Err(out_of_step()),
        })
    }

    fn write_record(self, record: &avro::Record, values: impl Iterator<Item = &'a Value>) -> Result<Datum> {
        let mut fields = Vec::with_capacity(record.fields.len());
        for (field, value) in record.fields.iter().zip(values) {
            let datum = self.write(field.schema, value).map_err(|error| error.in_field(&field.name))?;
            fields.push((field.name.clone(), datum));
        }
        Ok(Datum::Record(fields))
    }

    fn write_branch(self, id: NodeId, branches: &[NodeId], value: &'a Value) -> Result<Datum> {
        let find = |wanted| branches.iter().position(|branch| branch.index() == wanted);
        let (position, value) = match find(required(self.target.nodes, id.index())) {
            Some(only) if !matches!(value, Value::Null) => (Some(only), value),
            _ => match self.target.view(id.index(), value)? {
                View::Branch(_, choice, value) => (find(choice.schema), value),
                _ => (branches.iter().position(|branch| matches!(self.avro[*branch].kind, Kind::Null)), value),
            },
        };
        let position = position.ok_or_else(out_of_step)?;
        Ok(Datum::Union(position as u32, Box::new(self.write(branches[position], value)?)))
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

fn write_decimal(node: &avro::Node, number: &BigDecimal) -> Result<Datum> {
    let (mut unscaled, scale) = decimal::to_unscaled(number)?;
    Ok(match (&node.kind, node.logical) {
        (_, Some(LogicalType::BigDecimal)) => Datum::BigDecimal(number.clone()),
        (_, Some(_)) => Datum::Decimal(apache_avro::Decimal::new(unscaled).map_err(Error::data)?),
        (Kind::Record(_), None) => record([("scale", Datum::Int(scale)), ("value", Datum::Bytes(unscaled))]),
        (Kind::Fixed(fixed), None) if fixed.size > decimal::MAX_BYTES as usize => {
            return Err(Error::data(format_args!("a decimal cannot fill {} bytes", fixed.size)));
        }
        (Kind::Fixed(fixed), None) => {
            let sign = if unscaled[0] < 0x80 { 0x00 } else { 0xFF };
            unscaled.splice(..0, std::iter::repeat_n(sign, fixed.size.saturating_sub(unscaled.len())));
            Datum::Bytes(unscaled)
        }
        _ => Datum::Bytes(unscaled),
    })
}

fn record(fields: [(&str, Datum); 2]) -> Datum {
    Datum::Record(fields.map(|(name, datum)| (name.to_owned(), datum)).into())
}
