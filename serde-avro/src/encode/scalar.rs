//! Writing single values in every case that the serializer's short paths leave out.

use std::fmt::Display;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use schemawire_registry_core::{Error, Result};
use uuid::Uuid;

use super::plan::Op;
use super::{Output, SequenceWriter, Style};
use crate::label::{Class, Form, Label};
use crate::logical::decimal::Decimal;
use crate::logical::duration::Duration;
use crate::logical::temporal::Temporal;
use crate::logical::{unreadable, with_text};
use crate::schema::LogicalType;
use crate::wire;

impl<'p> Output<'p> {
    pub(crate) fn null(&mut self, op: &'p Op) -> Result<()> {
        self.write_as(op, Class::Null, |to| match to.op {
            Op::Null => Ok(()),
            op => Err(to.out.mismatch(op, "null")),
        })
    }

    pub(crate) fn boolean(&mut self, op: &'p Op, value: bool) -> Result<()> {
        self.write_as(op, Class::Boolean, |to| match to.op {
            Op::Boolean => to.out.append(&[value.into()]),
            op => Err(to.out.mismatch(op, "boolean")),
        })
    }

    pub(crate) fn integer(&mut self, op: &'p Op, value: i128, class: Class) -> Result<()> {
        self.write_as(op, class, |to| {
            let (out, op) = (to.out, to.op);
            // JSON spells a large floating-point number as an integer.
            let may_round = out.style != Style::Typed;
            let written = match op {
                Op::Int(_) => i32::try_from(value).map(|value| wire::put_long(&mut out.bytes, value.into())),
                Op::Long(_) => i64::try_from(value).map(|value| wire::put_long(&mut out.bytes, value)),
                Op::Byte => u8::try_from(value).map(|value| out.bytes.push(value)),
                Op::Float if may_round || value as f32 as i128 == value => {
                    return out.append(&(value as f32).to_le_bytes());
                }
                Op::Double if may_round || value as f64 as i128 == value => {
                    return out.append(&(value as f64).to_le_bytes());
                }
                Op::Float | Op::Double => return Err(out.mismatch(op, format_args!("{value}, which it would round"))),
                Op::Capture => return out.append(itoa::Buffer::new().format(value).as_bytes()),
                Op::Rescaled(held, op) => return out.rescaled_integer(*held, op, value, class),
                _ => return out.number_as_decimal(op, &value, class),
            };
            written.map_err(|_| out.mismatch(op, format_args!("{value}, which is out of range")))
        })
    }

    /// Writes a count of the unit `held`. A default is already in the schema's, and a whole number suits any scale.
    fn rescaled_integer(&mut self, held: LogicalType, op: &'p Op, value: i128, class: Class) -> Result<()> {
        match (Temporal::of(held).zip(op.temporal()), i64::try_from(value)) {
            (Some((from, to)), Ok(count)) if self.style != Style::Default => {
                self.integer(op, from.convert(count, to)?.into(), class)
            }
            _ => self.integer(op, value, class),
        }
    }

    /// `digits` prints the number as its source had it, which a decimal keeps.
    pub(crate) fn float(&mut self, op: &'p Op, value: f64, digits: &dyn Display, class: Class) -> Result<()> {
        self.write_as(op, class, |to| match to.op {
            Op::Double => to.out.append(&value.to_le_bytes()),
            // Going by the digits rounds once, where a cast would round a second time.
            Op::Float => match with_text(digits, str::parse::<f32>) {
                Ok(single) if single.is_finite() == value.is_finite() => to.out.append(&single.to_le_bytes()),
                _ => Err(to.out.mismatch(to.op, format_args!("{value:e}, which is out of range"))),
            },
            op => to.out.number_as_decimal(op, digits, class),
        })
    }

    fn number_as_decimal(&mut self, op: &'p Op, digits: &dyn Display, class: Class) -> Result<()> {
        match op.in_schema_unit() {
            Op::Binary(label) if self.takes_meanings() && label.rank(class).is_some() => {
                with_text(digits, |text| self.meaningful_bytes(label, text))
            }
            _ => Err(self.mismatch(op, class.noun())),
        }
    }

    pub(crate) fn text(&mut self, op: &'p Op, text: &str, class: Class) -> Result<()> {
        self.write_as(op, class, |to| to.out.text_as(to.op, text))
    }

    fn text_as(&mut self, op: &'p Op, text: &str) -> Result<()> {
        match op {
            Op::String => wire::put_bytes(&mut self.bytes, text.as_bytes()),
            Op::Capture => self.bytes.extend_from_slice(text.as_bytes()),
            Op::Enum(symbols) => {
                let unknown = || unreadable(text, "a symbol", format_args!("{} lacks it", symbols.label));
                wire::put_count(&mut self.bytes, *symbols.positions.get(text).ok_or_else(unknown)?);
            }
            Op::Int(label) | Op::Long(label) if self.takes_meanings() => {
                let temporal = label.logical.and_then(Temporal::of).ok_or_else(|| self.mismatch(op, "string"))?;
                wire::put_long(&mut self.bytes, temporal.parse(text)?);
            }
            Op::Binary(label) if self.takes_meanings() && label.logical.is_some() => {
                return self.meaningful_bytes(label, text);
            }
            Op::Binary(_) if self.style == Style::PlainJson => {
                let bytes = STANDARD_PAD_INDIFFERENT.decode(text);
                return self.binary(op, &bytes.map_err(|cause| unreadable(text, "base64", cause))?);
            }
            Op::Binary(_) if self.style != Style::Typed => {
                let bytes: Result<Vec<u8>, _> = text.chars().map(u8::try_from).collect();
                return self.binary(op, &bytes.map_err(|_| unreadable(text, "bytes", "a character exceeds U+00FF"))?);
            }
            Op::Rescaled(_, op) if self.style != Style::AvroJson => return self.text_as(op, text),
            // JSON has no numbers for these.
            Op::Float | Op::Double
                if self.style != Style::Typed && matches!(text, "NaN" | "Infinity" | "-Infinity") =>
            {
                return self.float(op, text.parse().map_err(Error::data)?, &text, Class::Double);
            }
            _ => return Err(self.mismatch(op, "string")),
        }
        Ok(())
    }

    /// Writes a decimal, UUID or duration that was given as text.
    fn meaningful_bytes(&mut self, label: &Label, text: &str) -> Result<()> {
        let start = self.bytes.len();
        match label.logical {
            Some(LogicalType::Uuid) => {
                self.bytes.extend(Uuid::try_parse(text).map_err(|cause| unreadable(text, "a UUID", cause))?.as_bytes());
            }
            Some(LogicalType::Duration) => Duration::parse(text)?.append(&mut self.bytes),
            Some(logical) => Decimal::parse(text)?.append(&mut self.bytes, logical, label.form.size())?,
            None => return Err(Error::data(format_args!("expected {label}, found string"))),
        }
        self.close_binary(label, start)
    }

    /// Gives the bytes appended from `start` on their length, or checks it against that of the `fixed`.
    pub(super) fn close_binary(&mut self, label: &Label, start: usize) -> Result<()> {
        let length = self.bytes.len() - start;
        match label.form {
            Form::Fixed(size) if size != length => {
                return Err(Error::data(format_args!("expected {label}, found {length} bytes")));
            }
            Form::Fixed(_) => {}
            _ => wire::insert_count(&mut self.bytes, start, length),
        }
        Ok(())
    }

    pub(crate) fn binary(&mut self, op: &'p Op, bytes: &[u8]) -> Result<()> {
        self.write_as(op, Class::Bytes, |to| match to.op {
            Op::Binary(label) if label.form == Form::Fixed(bytes.len()) => to.out.append(bytes),
            Op::Binary(label) if label.form == Form::Bytes => {
                wire::put_bytes(&mut to.out.bytes, bytes);
                Ok(())
            }
            Op::Array(_) => SequenceWriter::write_all(to, bytes),
            op => Err(to.out.mismatch(op, format_args!("{} bytes", bytes.len()))),
        })
    }

    /// Writes a decimal that was given as its unscaled bytes, which may be padded for another type.
    pub(crate) fn unscaled_decimal(&mut self, op: &'p Op, unscaled: &[u8]) -> Result<()> {
        match (op, op.logical()) {
            (Op::Binary(label), Some(logical @ LogicalType::Decimal { .. })) => {
                let start = self.bytes.len();
                Decimal::from_bytes(unscaled, logical)?.append(&mut self.bytes, logical, label.form.size())?;
                self.close_binary(label, start)
            }
            _ => Err(self.mismatch(op, "decimal")),
        }
    }

    /// Writes a date, time or duration that was given as a tuple of integers.
    pub(crate) fn parts(&mut self, op: &'p Op, parts: &[i64]) -> Result<()> {
        match op {
            Op::Binary(label) if label.logical == Some(LogicalType::Duration) => {
                Duration::assemble(parts)?.append(&mut self.bytes);
            }
            _ => {
                let temporal = op.temporal().ok_or_else(|| self.mismatch(op, "tuple"))?;
                wire::put_long(&mut self.bytes, temporal.assemble(parts)?);
            }
        }
        Ok(())
    }

    /// Whether logical types arrive as text rather than as their underlying values.
    fn takes_meanings(&self) -> bool {
        matches!(self.style, Style::Typed | Style::PlainJson)
    }

    #[inline]
    pub(super) fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }
}

impl Op {
    pub(crate) fn logical(&self) -> Option<LogicalType> {
        match self {
            Self::Int(label) | Self::Long(label) | Self::Binary(label) => label.logical,
            Self::Rescaled(_, op) => op.logical(),
            _ => None,
        }
    }

    pub(crate) fn temporal(&self) -> Option<Temporal> {
        Temporal::of(self.logical()?)
    }
}
