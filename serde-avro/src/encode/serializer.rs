//! The serde `Serializer`. Each method handles the likely op inline and leaves the rest to a call.

use std::fmt::Display;

use schemawire_registry_core::{Error, Result};
use serde::{Serialize, Serializer};

use super::collection::TupleWriter;
use super::output::Detour;
use super::plan::Op;
use super::{MapWriter, Output, RecordWriter, SequenceWriter, Style, ToAvro};
use crate::label::{Class, Form, is};
use crate::logical::with_text;
use crate::schema::LogicalType;
use crate::wire;

/// How serde_json names the structs in which it passes raw text, and numbers under `arbitrary_precision`.
const SERDE_JSON_TOKEN: &str = "$serde_json::private::";

/// Writes one value.
pub struct ValueWriter<'a, 'p> {
    pub(crate) out: &'a mut Output<'p>,
    pub(crate) op: &'p Op,
}

impl<'p> ValueWriter<'_, 'p> {
    /// Whether `key` is anything but a field that the record lacks.
    pub(crate) fn accepts_key(&self, key: &str) -> bool {
        !matches!(self.op, Op::Record(slot) if !self.out.plan.records[*slot].positions.contains_key(key))
    }

    #[inline]
    fn narrow(self, to: impl FnOnce(&mut Output<'p>, &'p Op) -> Result<&'p Op>) -> Result<Self> {
        Ok(Self { op: to(self.out, self.op)?, out: self.out })
    }

    #[inline]
    fn integer(self, value: i64, class: Class) -> Result<()> {
        let fits = matches!(self.op, Op::Long(_)) || matches!(self.op, Op::Int(_)) && i32::try_from(value).is_ok();
        if fits && wire::try_put_long(&mut self.out.bytes, value) { Ok(()) } else { self.other_integer(value, class) }
    }

    #[inline(never)]
    fn other_integer(self, value: i64, class: Class) -> Result<()> {
        match self.op {
            Op::Long(_) => {}
            Op::Int(_) if i32::try_from(value).is_ok() => {}
            op => {
                // JSON does not tell an int from a long.
                let class = if self.out.style == Style::Typed { class } else { Class::Int };
                return self.out.integer(op, value.into(), class);
            }
        }
        wire::put_long(&mut self.out.bytes, value);
        Ok(())
    }

    #[inline(never)]
    fn other_text(self, value: &str) -> Result<()> {
        match self.op {
            Op::String => {
                wire::put_bytes(&mut self.out.bytes, value.as_bytes());
                Ok(())
            }
            Op::Capture => self.out.append(value.as_bytes()),
            op => self.out.text(op, value, Class::Text),
        }
    }

    /// `time::Timestamp` passes nanoseconds in 128 bits, which must not be taken for a count of another unit.
    fn wide_integer(self, value: Option<i128>) -> Result<()> {
        let value = value.ok_or_else(|| self.out.mismatch(self.op, "an integer that is out of range"))?;
        self.out.write_as(self.op, Class::Long, |to| match to.op.temporal() {
            Some(_) => Err(to.out.mismatch(to.op, "a 128-bit integer")),
            None => to.out.integer(to.op, value, Class::Long),
        })
    }

    #[inline(never)]
    fn struct_op(out: &mut Output<'p>, op: &'p Op, name: &str) -> Result<&'p Op> {
        if name.starts_with(SERDE_JSON_TOKEN) || name == "Duration" && op.logical() == Some(LogicalType::Duration) {
            return Err(out.take_detour(Detour::Json));
        }
        out.narrow_to_struct(op, name)
    }

    #[inline(never)]
    fn unit_variant(self, name: &str, variant: &str) -> Result<()> {
        let writer = self.narrow(|out, op| out.narrow_to_unit_variant(op, name, variant))?;
        match writer.op {
            Op::Null if variant.eq_ignore_ascii_case("null") => Ok(()),
            Op::Record(_) => RecordWriter::open(writer)?.finish(),
            op => writer.out.text(op, variant, Class::Text),
        }
    }
}

/// The class of text that `T` passes with `serialize_str`, which alone would not tell it from a string.
fn is_formatted<T: ?Sized>() -> bool {
    #[cfg(feature = "rust_decimal")]
    if is::<T, rust_decimal::Decimal>() {
        return true;
    }
    is::<T, uuid::Uuid>()
}

macro_rules! serialize_integers {
    ($($method:ident($type:ty) => $class:ident,)*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<()> {
            self.integer(value.into(), Class::$class)
        }
    )*};
}

impl<'a, 'p> Serializer for ValueWriter<'a, 'p> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = SequenceWriter<'a, 'p>;
    type SerializeTuple = TupleWriter<'a, 'p>;
    type SerializeTupleStruct = TupleWriter<'a, 'p>;
    type SerializeTupleVariant = TupleWriter<'a, 'p>;
    type SerializeMap = MapWriter<'a, 'p>;
    type SerializeStruct = RecordWriter<'a, 'p>;
    type SerializeStructVariant = RecordWriter<'a, 'p>;

    serialize_integers! {
        serialize_i8(i8) => Int,
        serialize_i16(i16) => Int,
        serialize_i32(i32) => Int,
        serialize_i64(i64) => Long,
        serialize_u16(u16) => Int,
        serialize_u32(u32) => Long,
    }

    #[inline]
    fn serialize_u8(self, value: u8) -> Result<()> {
        match self.op {
            Op::Byte => self.out.append(&[value]),
            _ => self.integer(value.into(), Class::Int),
        }
    }

    #[inline]
    fn serialize_u64(self, value: u64) -> Result<()> {
        match i64::try_from(value) {
            Ok(value) => self.integer(value, Class::Long),
            Err(_) => self.out.integer(self.op, value.into(), Class::Long),
        }
    }

    fn serialize_i128(self, value: i128) -> Result<()> {
        self.wide_integer(Some(value))
    }

    fn serialize_u128(self, value: u128) -> Result<()> {
        self.wide_integer(value.try_into().ok())
    }

    #[inline]
    fn serialize_bool(self, value: bool) -> Result<()> {
        match self.op {
            Op::Boolean => self.out.append(&[value.into()]),
            op => self.out.boolean(op, value),
        }
    }

    #[inline]
    fn serialize_f32(self, value: f32) -> Result<()> {
        match self.op {
            Op::Float => self.out.append(&value.to_le_bytes()),
            op => self.out.float(op, value.into(), &{ value }, Class::Float),
        }
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Result<()> {
        match self.op {
            Op::Double => self.out.append(&value.to_le_bytes()),
            op => self.out.float(op, value, &{ value }, Class::Double),
        }
    }

    fn serialize_char(self, value: char) -> Result<()> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Result<()> {
        let is_done = matches!(self.op, Op::String) && wire::try_put_bytes(&mut self.out.bytes, value.as_bytes());
        if is_done { Ok(()) } else { self.other_text(value) }
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result<()> {
        with_text(value, |text| self.out.text(self.op, text, Class::Formatted))
    }

    #[inline]
    fn serialize_bytes(self, value: &[u8]) -> Result<()> {
        self.out.binary(self.op, value)
    }

    #[inline]
    fn serialize_none(self) -> Result<()> {
        match self.op {
            Op::Nullable { null_tag, .. } => self.out.append(&[*null_tag]),
            op => self.out.null(op),
        }
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        let op = match self.op {
            Op::Nullable { null_tag, value: op, .. } => {
                self.out.in_variant = false;
                self.out.bytes.push(null_tag ^ 2);
                op
            }
            op => op,
        };
        value.write(self.out.writer(op))
    }

    #[inline]
    fn serialize_unit(self) -> Result<()> {
        self.serialize_none()
    }

    fn serialize_unit_struct(self, name: &'static str) -> Result<()> {
        match self.op {
            Op::Null => Ok(()),
            _ => self.serialize_struct(name, 0)?.finish(),
        }
    }

    #[inline]
    fn serialize_unit_variant(self, name: &'static str, index: u32, variant: &'static str) -> Result<()> {
        match self.op {
            Op::Enum(symbols) if symbols.in_order.get(index as usize).is_some_and(|symbol| **symbol == *variant) => {
                wire::put_count(&mut self.out.bytes, index as usize);
                Ok(())
            }
            _ => self.unit_variant(name, variant),
        }
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Result<()> {
        let branch = self.op.as_union().and_then(|union| union.named(name)).filter(|branch| branch.label.is_named());
        let op = branch.map_or(self.op, |branch| self.out.select(branch));
        value.write(self.out.writer(op))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _name: &'static str,
        _index: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<()> {
        let (out, mut op) = (self.out, self.op);
        op = out.as_branches(op);
        if let Some(union) = op.as_union() {
            match union.named(variant) {
                Some(branch) => op = out.select(branch),
                None if is_formatted::<T>() => return out.choose(union, Class::Formatted, &mut |to| value.write(to)),
                None => out.in_variant = true,
            }
        }
        value.write(out.writer(op))
    }

    #[inline]
    fn serialize_seq(self, length: Option<usize>) -> Result<Self::SerializeSeq> {
        let writer =
            if let Op::Array(_) = self.op { self } else { self.narrow(|out, op| out.narrow(op, Class::Sequence))? };
        SequenceWriter::open(writer, length)
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<()> {
        let mut items = items.into_iter();
        let (least, most) = items.size_hint();
        let length = most.filter(|&most| most == least);
        let mut sequence = if is::<I::Item, &u8>() {
            SequenceWriter::open(self.narrow(|out, op| out.narrow(op, Class::Bytes))?, length)?
        } else {
            self.serialize_seq(length)?
        };
        items.try_for_each(|item| sequence.item(&item))?;
        sequence.finish()
    }

    fn serialize_tuple(self, length: usize) -> Result<Self::SerializeTuple> {
        TupleWriter::open(self.narrow(|out, op| out.narrow(op, Class::Tuple))?, length)
    }

    fn serialize_tuple_struct(self, name: &'static str, length: usize) -> Result<Self::SerializeTupleStruct> {
        TupleWriter::open(self.narrow(|out, op| out.narrow_to_struct(op, name))?, length)
    }

    fn serialize_tuple_variant(
        self,
        name: &'static str,
        _index: u32,
        variant: &'static str,
        length: usize,
    ) -> Result<Self::SerializeTupleVariant> {
        TupleWriter::open(self.narrow(|out, op| out.narrow_to_variant(op, name, variant))?, length)
    }

    #[inline]
    fn serialize_map(self, length: Option<usize>) -> Result<Self::SerializeMap> {
        let writer = if let Op::Map(_) = self.op { self } else { self.narrow(|out, op| out.narrow(op, Class::Map))? };
        MapWriter::open(writer, length)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_struct(self, name: &'static str, _length: usize) -> Result<Self::SerializeStruct> {
        let writer =
            if let Op::Record(_) = self.op { self } else { self.narrow(|out, op| Self::struct_op(out, op, name))? };
        RecordWriter::open(writer)
    }

    fn serialize_struct_variant(
        self,
        name: &'static str,
        _index: u32,
        variant: &'static str,
        _length: usize,
    ) -> Result<Self::SerializeStructVariant> {
        RecordWriter::open(self.narrow(|out, op| out.narrow_to_variant(op, name, variant))?)
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        match self.op {
            Op::Binary(label) => !label.is_binary(),
            // A UUID can reach a branch of bare bytes only in its binary form.
            Op::Nullable { union, .. } | Op::Union(union) => {
                let takes_text = union.candidates(Class::Formatted).any(|(_, branch)| branch.label.form != Form::Enum);
                takes_text || !union.branches.iter().any(|branch| branch.label.is_binary())
            }
            _ => true,
        }
    }
}
