//! apache-avro's `Value` and `Schema`.

use apache_avro::types::Value;
use schemawire_registry_core::{Error, Result};
use uuid::Uuid;

use crate::Schema;
use crate::decode::{FromAvro, Input, Meaning, Node, Token, ValueReader};
use crate::encode::{Op, SequenceWriter, ToAvro, ValueWriter};
use crate::label::{Class, Form};
use crate::logical::temporal::Temporal;
use crate::logical::with_text;
use crate::schema::LogicalType;

/// apache-avro's [`Value`], owned or borrowed, for an [`Encoder`](crate::Encoder) or a [`Decoder`](crate::Decoder).
///
/// [`GenericAvro`](crate::GenericAvro) is the format that takes and gives the value without this wrapper.
#[derive(Clone, Debug, PartialEq)]
pub struct Generic<T = Value>(pub T);

impl TryFrom<&apache_avro::Schema> for Schema {
    type Error = Error;

    fn try_from(schema: &apache_avro::Schema) -> Result<Self> {
        serde_json::to_string(schema).map_err(Error::schema)?.parse()
    }
}

impl ToAvro for Generic {
    fn write(&self, writer: ValueWriter<'_, '_>) -> Result<()> {
        Generic(&self.0).write(writer)
    }
}

impl ToAvro for Generic<&Value> {
    fn write(&self, writer: ValueWriter<'_, '_>) -> Result<()> {
        let ValueWriter { out, op } = writer;
        let mut time = |count: i64, logical| write_time(out.writer(op), count, logical);
        match self.0 {
            Value::Date(days) => time((*days).into(), LogicalType::Date),
            Value::TimeMillis(count) => time((*count).into(), LogicalType::TimeMillis),
            Value::TimeMicros(count) => time(*count, LogicalType::TimeMicros),
            Value::TimestampMillis(count) => time(*count, LogicalType::TimestampMillis),
            Value::TimestampMicros(count) => time(*count, LogicalType::TimestampMicros),
            Value::TimestampNanos(count) => time(*count, LogicalType::TimestampNanos),
            Value::LocalTimestampMillis(count) => time(*count, LogicalType::LocalTimestampMillis),
            Value::LocalTimestampMicros(count) => time(*count, LogicalType::LocalTimestampMicros),
            Value::LocalTimestampNanos(count) => time(*count, LogicalType::LocalTimestampNanos),
            Value::Null => out.null(op),
            Value::Boolean(value) => value.write(out.writer(op)),
            Value::Int(value) => value.write(out.writer(op)),
            Value::Long(value) => value.write(out.writer(op)),
            Value::Float(value) => value.write(out.writer(op)),
            Value::Double(value) => value.write(out.writer(op)),
            Value::String(text) => text.write(out.writer(op)),
            Value::Enum(_, symbol) => out.text(op, symbol, Class::Symbol),
            Value::Bytes(bytes) | Value::Fixed(_, bytes) => out.binary(op, bytes),
            Value::Uuid(uuid) => out.write_as(op, Class::Formatted, |to| uuid.write(to)),
            Value::BigDecimal(decimal) => with_text(decimal, |text| out.text(op, text, Class::Formatted)),
            Value::Duration(duration) => out.binary(op, &<[u8; 12]>::from(duration)),
            Value::Decimal(decimal) => {
                let unscaled = Vec::try_from(decimal).map_err(Error::data)?;
                out.write_as(op, Class::Formatted, |to| to.out.unscaled_decimal(to.op, &unscaled))
            }
            Value::Array(items) => {
                out.write_as(op, Class::Sequence, |to| SequenceWriter::write_all(to, items.iter().map(Generic)))
            }
            Value::Map(entries) => {
                let op = op.as_union().and_then(|union| union.named("map")).map_or(op, |branch| out.select(branch));
                out.write_as(op, Class::Map, |to| to.map(entries.iter().map(|(k, v)| Ok((&**k, Generic(v))))))
            }
            Value::Record(fields) => {
                out.write_as(op, Class::Map, |to| to.map(fields.iter().map(|(k, v)| Ok((&**k, Generic(v))))))
            }
            Value::Union(_, value) if matches!(**value, Value::Union(..)) => {
                Err(out.mismatch(op, "a union in a union"))
            }
            Value::Union(index, value) => {
                // With one type to choose from, the index adds nothing and may be that of another version.
                let writer = out.writer(op);
                Generic(&**value).write(if let Op::Union(_) = op { writer.branch(*index as usize)? } else { writer })
            }
        }
    }
}

/// Writes a count in the schema's unit, which may not be the value's.
fn write_time(writer: ValueWriter<'_, '_>, count: i64, logical: LogicalType) -> Result<()> {
    if matches!(logical, LogicalType::TimeMillis | LogicalType::TimeMicros)
        && Temporal::of(logical).and_then(|time| time.moment(count)).is_none()
    {
        return Err(Error::data(format_args!("the {} {count} is not within a day", logical.keyword())));
    }
    let is_union = writer.op.as_union().is_some_and(|union| union.candidates(Class::Formatted).len() > 0);
    let class = if is_union { Class::Formatted } else { Class::Long };
    writer.out.write_as(writer.op, class, |to| match Temporal::of(logical).zip(to.op.temporal()) {
        Some((given, wanted)) => given.convert(count, wanted)?.write(to.out.writer(to.op.in_schema_unit())),
        None if to.op.logical().is_none() => count.write(to),
        None => Err(to.out.mismatch(to.op, logical.keyword())),
    })
}

impl FromAvro<'_> for Generic {
    fn read(reader: ValueReader<'_, '_, '_>) -> Result<Self> {
        let (input, node) = reader.open();
        let mut value = Value::Null;
        read_value(input, node, &mut value)?;
        Ok(Self(value))
    }
}

/// Replaces the null in `place`. Returning a value and moving it there would cost more than reading it.
#[inline]
fn read_value<'p>(input: &mut Input<'p, '_>, node: &'p Node, place: &mut Value) -> Result<()> {
    let node = input.settle(node)?;
    let Some(index) = node.about.branch else { return read_bare_value(input, node, place) };
    let mut value = Box::new(Value::Null);
    read_bare_value(input, node, &mut value)?;
    fill(place, Value::Union(index, value));
    Ok(())
}

fn read_bare_value<'p>(input: &mut Input<'p, '_>, node: &'p Node, place: &mut Value) -> Result<()> {
    match input.plain_token(node)? {
        Some(Token::Null) => {}
        Some(Token::Boolean(value)) => fill(place, Value::Boolean(value)),
        Some(Token::Int(value)) => fill(place, Value::Int(value)),
        Some(Token::Long(value)) => fill(place, Value::Long(value)),
        Some(Token::Double(value)) => fill(place, Value::Double(value)),
        Some(Token::Text(text)) => fill(place, Value::String(text.to_owned())),
        _ => fill(place, read_other_value(input, node)?),
    }
    Ok(())
}

/// A null owns nothing, so the call that would drop it is spared.
#[inline]
fn fill(null: &mut Value, value: Value) {
    std::mem::forget(std::mem::replace(null, value));
}

#[inline(never)]
fn read_other_value<'p>(input: &mut Input<'p, '_>, node: &'p Node) -> Result<Value> {
    use LogicalType as L;
    let label = &node.about.label;
    let token = input.token(node)?;
    if matches!(label.logical, Some(L::BigDecimal | L::Uuid)) {
        match (token.meaning(node)?, &token) {
            (Some(Meaning::Decimal(decimal)), _) => return Ok(Value::BigDecimal(decimal.to_big())),
            (Some(Meaning::Uuid(uuid)), _) => return Ok(Value::Uuid(uuid)),
            // Other writers check no such string, and an empty one is a common default.
            (_, Token::Text(text)) => return Ok(Uuid::try_parse(text).map_or_else(|_| (*text).into(), Value::Uuid)),
            _ => {}
        }
    }
    Ok(match (token.underlying(node)?, label.logical) {
        (Token::Null, _) => Value::Null,
        (Token::Boolean(value), _) => Value::Boolean(value),
        (Token::Int(days), Some(L::Date)) => Value::Date(days),
        (Token::Int(count), Some(L::TimeMillis)) => Value::TimeMillis(count),
        (Token::Int(value), _) => Value::Int(value),
        (Token::Long(count), Some(L::TimeMicros)) => Value::TimeMicros(count),
        (Token::Long(count), Some(L::TimestampMillis)) => Value::TimestampMillis(count),
        (Token::Long(count), Some(L::TimestampMicros)) => Value::TimestampMicros(count),
        (Token::Long(count), Some(L::TimestampNanos)) => Value::TimestampNanos(count),
        (Token::Long(count), Some(L::LocalTimestampMillis)) => Value::LocalTimestampMillis(count),
        (Token::Long(count), Some(L::LocalTimestampMicros)) => Value::LocalTimestampMicros(count),
        (Token::Long(count), Some(L::LocalTimestampNanos)) => Value::LocalTimestampNanos(count),
        (Token::Long(value), _) => Value::Long(value),
        (Token::Float(value), _) => Value::Float(value),
        (Token::Double(value), _) => Value::Double(value),
        (Token::Text(text), _) => Value::String(text.to_owned()),
        (Token::Symbol(position, symbol), _) => Value::Enum(position, symbol.to_owned()),
        (Token::Bytes(bytes), Some(L::Decimal { .. })) => {
            Value::Decimal(apache_avro::Decimal::new(bytes).map_err(Error::data)?)
        }
        (Token::Bytes(bytes), Some(L::Duration)) => {
            Value::Duration(<[u8; 12]>::try_from(&*bytes).map_err(Error::data)?.into())
        }
        (Token::Bytes(bytes), _) if label.form == Form::Bytes => Value::Bytes(bytes.into_owned()),
        (Token::Bytes(bytes), _) => Value::Fixed(bytes.len(), bytes.into_owned()),
        (Token::Array(item), _) => {
            let mut items = Vec::with_capacity(input.likely_items());
            input.each_item(|input| {
                let index = items.len();
                items.push(Value::Null);
                read_value(input, item, &mut items[index])
            })?;
            Value::Array(items)
        }
        (Token::Map(value), _) => {
            let mut entries = std::collections::HashMap::new();
            input.each_entry(|input, key| {
                read_value(input, value, entries.entry(key.to_owned()).insert_entry(Value::Null).into_mut())
            })?;
            Value::Map(entries)
        }
        (Token::Record(record), _) => {
            let mut fields = Vec::with_capacity(record.fields.len());
            input.each_field(record, |input, field| {
                let index = fields.len();
                fields.push((String::from(&*field.name), Value::Null));
                read_value(input, &field.node, &mut fields[index].1)
            })?;
            if record.is_reordered {
                let mut placed: Vec<_> = record.fields.iter().map(|field| field.position).zip(fields).collect();
                placed.sort_unstable_by_key(|(position, _)| *position);
                fields = placed.into_iter().map(|(_, field)| field).collect();
            }
            Value::Record(fields)
        }
    })
}
