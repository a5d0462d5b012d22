//! Writing records. Fields are matched by name and leave in the schema's order, whatever order they arrive in.

use std::num::NonZeroUsize;
use std::ops::Range;

use schemawire_registry_core::{Error, Result};
use serde::Serialize;
use serde::ser::{SerializeStruct, SerializeStructVariant};

use super::plan::{Field, Op, Record};
use super::{Output, ToAvro, ValueWriter};

/// In [`Output::spans`], a field that has not arrived.
const MISSING: Range<usize> = usize::MAX..usize::MAX;

/// In [`Output::spans`], a field that arrived in order and stays where it is.
const IN_PLACE: Range<usize> = 0..0;

pub struct RecordWriter<'a, 'p> {
    pub(super) out: &'a mut Output<'p>,
    record: &'p Record,
    /// The fields still to come, as long as all have come in order.
    pending: &'p [Field],
    /// Otherwise, where this record's entries begin in [`Output::spans`].
    frame: Option<Frame>,
}

/// The index of a record's first span. The entry before it starts where the bytes out of order start.
type Frame = NonZeroUsize;

impl<'a, 'p> RecordWriter<'a, 'p> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn open(ValueWriter { out, op }: ValueWriter<'a, 'p>) -> Result<Self> {
        let Op::Record(slot) = op else { return Err(out.mismatch(op, "record")) };
        let record = &out.records[*slot];
        out.descend()?;
        Ok(Self { out, record, pending: &record.fields, frame: None })
    }

    // Inlined into a derived `serialize`, the name is a constant, and comparing it takes a word or two.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn field(&mut self, name: &str, value: &(impl ToAvro + ?Sized)) -> Result<()> {
        match self.pending {
            [field, rest @ ..] if *field.name == *name => {
                self.pending = rest;
                value.write(self.out.writer(&field.op)).map_err(|error| error.in_field(&field.name))
            }
            _ => {
                let position = self.record.position(name)?;
                self.field_out_of_order(position, value)
            }
        }
    }

    pub(super) fn field_at(&mut self, position: usize, value: &(impl ToAvro + ?Sized)) -> Result<()> {
        match self.pending {
            [field, rest @ ..] if position + self.pending.len() == self.record.fields.len() => {
                self.pending = rest;
                value.write(self.out.writer(&field.op)).map_err(|error| error.in_field(&field.name))
            }
            _ => self.field_out_of_order(position, value),
        }
    }

    // The work is done on copies of this writer's fields, so that they can stay in registers.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn field_out_of_order(&mut self, position: usize, value: &(impl ToAvro + ?Sized)) -> Result<()> {
        let pending = std::mem::take(&mut self.pending).len();
        self.frame = Some(self.out.set_aside(self.record, pending, self.frame, position, value)?);
        Ok(())
    }

    pub(super) fn position(&mut self, key: &(impl ToAvro + ?Sized)) -> Result<usize> {
        self.out.capture(key, |name| self.record.position(name))?
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn finish(self) -> Result<()> {
        if !self.pending.is_empty() || self.frame.is_some() {
            self.out.complete(self.record, self.pending, self.frame)?;
        }
        self.out.ascend();
        Ok(())
    }
}

impl Record {
    #[inline(never)]
    fn position(&self, name: &str) -> Result<usize> {
        let unknown = || Error::data(format_args!("{} has no such field", self.label)).in_field(name);
        self.positions.get(name).copied().ok_or_else(unknown)
    }
}

impl<'p> Output<'p> {
    /// Writes a field at the end for now, and notes where.
    #[cold]
    fn set_aside(
        &mut self,
        record: &'p Record,
        pending: usize,
        frame: Option<Frame>,
        position: usize,
        value: &(impl ToAvro + ?Sized),
    ) -> Result<Frame> {
        let too_many = || Error::data(format_args!("{} has only {} fields", record.label, record.fields.len()));
        let field = record.fields.get(position).ok_or_else(too_many)?;
        let frame = frame.unwrap_or_else(|| self.open_frame(record, pending));
        let start = self.bytes.len();
        if self.spans[frame.get() + position] != MISSING {
            return Err(Error::data("the field is given twice").in_field(&field.name));
        }
        value.write(self.writer(&field.op)).map_err(|error| error.in_field(&field.name))?;
        self.spans[frame.get() + position] = start..self.bytes.len();
        Ok(frame)
    }

    fn open_frame(&mut self, record: &Record, pending: usize) -> Frame {
        let frame = Frame::MIN.saturating_add(self.spans.len());
        self.spans.reserve(record.fields.len() + 1);
        self.spans.push(self.bytes.len()..self.bytes.len());
        self.spans.resize(frame.get() + record.fields.len() - pending, IN_PLACE);
        self.spans.resize(frame.get() + record.fields.len(), MISSING);
        frame
    }

    /// Puts the fields in order, with defaults for those that never came.
    fn complete(&mut self, record: &'p Record, pending: &'p [Field], frame: Option<Frame>) -> Result<()> {
        let Some(frame) = frame.map(Frame::get) else {
            return pending.iter().try_for_each(|field| self.append_default(field));
        };
        let unordered = self.spans[frame - 1].start..self.bytes.len();
        for (field, entry) in record.fields.iter().zip(frame..) {
            match self.spans[entry].clone() {
                MISSING => self.append_default(field)?,
                span => self.bytes.extend_from_within(span),
            }
        }
        self.bytes.drain(unordered);
        self.spans.truncate(frame - 1);
        Ok(())
    }

    fn append_default(&mut self, field: &'p Field) -> Result<()> {
        self.defaults_used += 1;
        self.append(self.default_of(field).map_err(|error| error.in_field(&field.name))?)
    }
}

/// Serde has one trait for structs and a twin for variants with fields.
macro_rules! serialize_fields {
    ($($trait:ident),*) => {$(
        impl $trait for RecordWriter<'_, '_> {
            type Ok = ();
            type Error = Error;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<()> {
                self.field(name, value)
            }

            #[inline]
            fn skip_field(&mut self, name: &'static str) -> Result<()> {
                match self.pending {
                    [field, rest @ ..] if *field.name == *name => {
                        self.pending = rest;
                        self.out.append_default(field)
                    }
                    _ => Ok(()),
                }
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn end(self) -> Result<()> {
                self.finish()
            }
        }
    )*};
}

serialize_fields!(SerializeStruct, SerializeStructVariant);
