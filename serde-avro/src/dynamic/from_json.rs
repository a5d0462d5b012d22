//! Writing JSON as Avro.

use schemawire_registry_core::json::{self, Number, Object, Syntax, Value};
use schemawire_registry_core::{Error, Result};

use super::{AvroJson, PlainJson};
use crate::encode::{Op, SequenceWriter, Style, ToAvro, ValueWriter};
use crate::label::Class;
use crate::schema::LogicalType;

/// A JSON value whose numbers still have all their digits. The output's [`Style`] says what it means.
pub(crate) struct JsonNode<'j>(pub(crate) &'j Value);

impl ToAvro for JsonNode<'_> {
    fn write(&self, writer: ValueWriter<'_, '_>) -> Result<()> {
        let ValueWriter { out, op } = writer;
        if let Some(union) = op.as_union().filter(|_| out.style == Style::AvroJson && !self.0.is_null()) {
            let Some((name, value)) = self.0.as_object().filter(|members| members.len() == 1).and_then(Object::first)
            else {
                return Err(
                    out.mismatch(op, format_args!(r#"{} without {{"branch": …}} around it"#, self.0.describe()))
                );
            };
            let branch = union.named(name).ok_or_else(|| out.mismatch(op, format_args!("the branch {name:?}")))?;
            let op = out.select(branch);
            return Self(value).write(out.writer(op));
        }
        match self.0 {
            Value::Null => out.null(op),
            Value::Bool(value) => out.boolean(op, *value),
            Value::Number(number) => write_number(out.writer(op), number),
            Value::String(text) => out.text(op, text, Class::Text),
            Value::Array(items) => {
                out.write_as(op, Class::Sequence, |to| SequenceWriter::write_all(to, items.iter().map(Self)))
            }
            Value::Object(members) => out.write_as(op, Class::Map, |to| write_object(to, members)),
        }
    }
}

fn write_number(ValueWriter { out, op }: ValueWriter<'_, '_>, number: &Number) -> Result<()> {
    let digits = number.as_str();
    match digits.parse::<i128>() {
        // The integers have no negative zero.
        Ok(0) if digits == "-0" && matches!(op, Op::Float | Op::Double) => out.float(op, -0.0, &digits, Class::Double),
        Ok(integer) => out.integer(op, integer, Class::Int),
        Err(_) if number.as_f64().is_infinite() && out.style != Style::Default && op.logical().is_none() => {
            Err(out.mismatch(op, format_args!("{digits:.40}, which is out of range")))
        }
        Err(_) => out.float(op, number.as_f64(), &digits, Class::Double),
    }
}

fn write_object(writer: ValueWriter<'_, '_>, members: &Object) -> Result<()> {
    // This is how serde writes `std::time::Duration`.
    let part = |name: &str| members.get(name).and_then(Value::as_i64);
    if writer.op.logical() == Some(LogicalType::Duration)
        && let (Some(seconds), Some(nanos), 2) = (part("secs"), part("nanos"), members.len())
    {
        return writer.out.parts(writer.op, &[seconds, nanos]);
    }
    // As in Java, a record's default may have members that are not its fields.
    let ignores_unknown = writer.out.style == Style::Default;
    let known: Vec<_> = members.iter().filter(|(name, _)| !ignores_unknown || writer.accepts_key(name)).collect();
    writer.map(known.into_iter().map(|(name, value)| Ok((&**name, JsonNode(value)))))
}

fn write_value(writer: ValueWriter<'_, '_>, value: &Value, style: Style) -> Result<()> {
    let outer = std::mem::replace(&mut writer.out.style, style);
    let result = JsonNode(value).write(writer.out.writer(writer.op));
    writer.out.style = outer;
    result
}

fn write_text(writer: ValueWriter<'_, '_>, text: &str, style: Style) -> Result<()> {
    // Each level of a value may be wrapped in the name of a branch.
    let syntax = Syntax { relaxed: false, max_depth: 2 * writer.out.max_depth() + 1 };
    let value = json::parse(text, syntax).map_err(|error| Error::data(error.message()))?;
    write_value(writer, &value, style)
}

impl<T: AsRef<str>> ToAvro for PlainJson<T> {
    fn write(&self, writer: ValueWriter<'_, '_>) -> Result<()> {
        write_text(writer, self.0.as_ref(), Style::PlainJson)
    }
}

impl ToAvro for AvroJson<&str> {
    fn write(&self, writer: ValueWriter<'_, '_>) -> Result<()> {
        write_text(writer, self.0, Style::AvroJson)
    }
}

impl ToAvro for AvroJson<String> {
    fn write(&self, writer: ValueWriter<'_, '_>) -> Result<()> {
        AvroJson(self.0.as_str()).write(writer)
    }
}

impl ToAvro for AvroJson<serde_json::Value> {
    fn write(&self, writer: ValueWriter<'_, '_>) -> Result<()> {
        write_value(writer, &Value::from(&self.0), Style::AvroJson)
    }
}
