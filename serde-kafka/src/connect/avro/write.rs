//! Our values, handed to the codec piece by piece.

use apache_avro::types::Value as Datum;
use schemawire_registry_core::{Error, Result};
use schemawire_serde_avro::__private::ValueWriter;
use schemawire_serde_avro::schema::{self as avro, Kind, LogicalType, NodeId};
use schemawire_serde_avro::{Generic, ToAvro};

use super::Mapping;
use crate::connect::schema::required;
use crate::connect::value::narrow;
use crate::connect::view::{View, out_of_step};
use crate::connect::{BigDecimal, Value, decimal};

#[derive(Clone, Copy)]
pub(super) struct Written<'a> {
    pub mapping: &'a Mapping<'a>,
    pub id: NodeId,
    pub value: &'a Value,
}

/// The record that stands for an entry of a map.
struct Entry<'a>([Written<'a>; 2]);

impl ToAvro for Written<'_> {
    fn write(&self, out: ValueWriter<'_, '_>) -> Result<()> {
        let Self { mapping, id, value } = *self;
        let node = &mapping.avro[id];
        let inner = |id, value| Written { mapping, id, value };
        if let Kind::Union(branches) = &node.kind {
            let (position, value) = self.branch(branches)?;
            return inner(branches[position], value).write(out.branch(position)?);
        }
        match (mapping.target.view(id.index(), value)?, &node.kind) {
            (View::Null, _) => ().write(out),
            (View::Boolean(value), _) => value.write(out),
            (View::Integer(count), _) if node.logical == Some(LogicalType::TimeMillis) => {
                Generic(Datum::TimeMillis(narrow(count)?)).write(out)
            }
            (View::Integer(count), _) if node.logical == Some(LogicalType::TimeMicros) => {
                Generic(Datum::TimeMicros(narrow(count)?)).write(out)
            }
            (View::Integer(number), Kind::Int) => narrow::<i32>(number)?.write(out),
            (View::Integer(number), _) => narrow::<i64>(number)?.write(out),
            (View::Float32(number), _) => number.write(out),
            (View::Float64(number), _) => number.write(out),
            (View::Text(text), _) => text.write(out),
            (View::Bytes(bytes), _) => serde::Serializer::serialize_bytes(out, bytes),
            (View::Decimal(number), _) => Generic(decimal_datum(node, &number)?).write(out),
            (View::Array(_, items), Kind::Array(item)) => out.array(items.iter().map(|each| inner(*item, each))),
            (View::Map(.., entries), Kind::Array(entry)) => {
                let (key_id, value_id) = mapping.entry(*entry)?;
                out.array(entries.iter().map(|(key, value)| Entry([inner(key_id, key), inner(value_id, value)])))
            }
            (View::Map(key_id, _, entries), Kind::Map(value_id)) => out.map(
                entries.iter().map(|(key, value)| Ok((mapping.target.key(key_id, key)?, inner(*value_id, value)))),
            ),
            (View::Struct(members), Kind::Record(record)) => out.record(
                record.fields.iter().zip(members.closed()?).map(|(field, (_, value))| inner(field.schema, value)),
            ),
            (View::Branch(_, branch, Value::Null), _) => {
                Err(Error::data("Avro cannot tell a branch that holds null from the others").in_field(&branch.name))
            }
            (View::Branch(chosen, _, value), Kind::Record(record)) => {
                let values = (0..).map(|position| if position == chosen { value } else { &Value::Null });
                out.record(record.fields.iter().zip(values).map(|(field, value)| inner(field.schema, value)))
            }
            _ => Err(out_of_step()),
        }
    }
}

impl<'a> Written<'a> {
    /// The position of the branch that takes the value, and what it takes.
    fn branch(&self, branches: &[NodeId]) -> Result<(usize, &'a Value)> {
        let Self { mapping: Mapping { avro, target }, id, value } = *self;
        let find = |wanted| branches.iter().position(|branch| branch.index() == wanted);
        let (position, value) = match find(required(target.nodes, id.index())) {
            Some(only) if !matches!(value, Value::Null) => (Some(only), value),
            _ => match target.view(id.index(), value)? {
                View::Branch(_, choice, value) => (find(choice.schema), value),
                _ => (branches.iter().position(|branch| matches!(avro[*branch].kind, Kind::Null)), value),
            },
        };
        Ok((position.ok_or_else(out_of_step)?, value))
    }
}

impl ToAvro for Entry<'_> {
    fn write(&self, out: ValueWriter<'_, '_>) -> Result<()> {
        out.record(self.0.into_iter())
    }
}

fn decimal_datum(node: &avro::Node, number: &BigDecimal) -> Result<Datum> {
    let (mut unscaled, scale) = decimal::to_unscaled(number)?;
    Ok(match (&node.kind, node.logical) {
        (_, Some(LogicalType::BigDecimal)) => Datum::BigDecimal(number.clone()),
        (_, Some(_)) => Datum::Decimal(apache_avro::Decimal::new(unscaled).map_err(Error::data)?),
        (Kind::Record(_), None) => {
            Datum::Record(vec![("scale".to_owned(), Datum::Int(scale)), ("value".to_owned(), Datum::Bytes(unscaled))])
        }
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
