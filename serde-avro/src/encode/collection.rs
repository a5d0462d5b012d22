//! Writing sequences, tuples and maps.

use schemawire_registry_core::{Error, Result};
use serde::Serialize;
use serde::ser::{SerializeMap, SerializeSeq, SerializeTuple, SerializeTupleStruct, SerializeTupleVariant};

use super::plan::Op;
use super::{Output, RecordWriter, ToAvro, ValueWriter};
use crate::label::{Class, Label, is};
use crate::logical::Parts;
use crate::schema::LogicalType;
use crate::wire;

/// The one block in which an array or a map is written.
struct Block {
    start: usize,
    /// The count written in front, if serde knew it.
    announced: Option<usize>,
    count: usize,
}

impl Block {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn open(out: &mut Output<'_>, announced: Option<usize>) -> Result<Self> {
        out.descend()?;
        if let Some(count @ 1..) = announced {
            wire::put_count(&mut out.bytes, count);
        }
        Ok(Self { start: out.bytes.len(), announced, count: 0 })
    }

    #[inline]
    fn close(self, out: &mut Output<'_>) -> Result<()> {
        match self.announced {
            Some(announced) if announced != self.count => return Err(miscounted(announced, self.count)),
            None if self.count != 0 => wire::insert_count(&mut out.bytes, self.start, self.count),
            _ => {}
        }
        out.ascend();
        out.append(&[0])
    }
}

#[cold]
fn miscounted(announced: usize, count: usize) -> Error {
    Error::data(format_args!("the collection announced {announced} items and gave {count}"))
}

pub struct SequenceWriter<'a, 'p> {
    out: &'a mut Output<'p>,
    item: &'p Op,
    block: Block,
    /// The `bytes` or `fixed` being written, if it is not an array.
    binary: Option<&'p Label>,
}

impl<'a, 'p> SequenceWriter<'a, 'p> {
    #[inline]
    pub(super) fn open(ValueWriter { out, op }: ValueWriter<'a, 'p>, length: Option<usize>) -> Result<Self> {
        match op {
            Op::Array(item) => Ok(Self { block: Block::open(out, length)?, out, item, binary: None }),
            Op::Binary(label) => {
                let block = Block { start: out.bytes.len(), announced: None, count: 0 };
                Ok(Self { out, item: &Op::Byte, block, binary: Some(label) })
            }
            _ => Err(out.mismatch(op, Class::Sequence.noun())),
        }
    }

    pub(crate) fn write_all(
        writer: ValueWriter<'a, 'p>,
        items: impl IntoIterator<Item: ToAvro, IntoIter: ExactSizeIterator>,
    ) -> Result<()> {
        let mut items = items.into_iter();
        let mut sequence = Self::open(writer, Some(items.len()))?;
        items.try_for_each(|item| sequence.item(&item))?;
        sequence.finish()
    }

    #[inline]
    pub(super) fn item(&mut self, value: &(impl ToAvro + ?Sized)) -> Result<()> {
        let index = self.block.count;
        self.block.count += 1;
        value.write(self.out.writer(self.item)).map_err(|error| error.at_index(index))
    }

    #[inline]
    pub(super) fn finish(self) -> Result<()> {
        match self.binary {
            None => self.block.close(self.out),
            Some(label) => self.out.close_binary(label, self.block.start),
        }
    }
}

impl SerializeSeq for SequenceWriter<'_, '_> {
    type Ok = ();
    type Error = Error;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.item(value)
    }

    #[inline]
    fn end(self) -> Result<()> {
        self.finish()
    }
}

pub struct TupleWriter<'a, 'p>(Tuple<'a, 'p>);

enum Tuple<'a, 'p> {
    Items(SequenceWriter<'a, 'p>),
    /// A record's fields by position, with the next one.
    Fields(RecordWriter<'a, 'p>, usize),
    /// A date, a time or a duration.
    Parts(ValueWriter<'a, 'p>, Parts),
}

impl<'a, 'p> TupleWriter<'a, 'p> {
    pub(super) fn open(writer: ValueWriter<'a, 'p>, length: usize) -> Result<Self> {
        let is_duration = writer.op.logical() == Some(LogicalType::Duration) && length == 2;
        Ok(Self(match writer.op {
            Op::Record(_) => Tuple::Fields(RecordWriter::open(writer)?, 0),
            op if is_duration || op.temporal().is_some() => Tuple::Parts(writer, Parts::new()),
            _ => Tuple::Items(SequenceWriter::open(writer, Some(length))?),
        }))
    }

    fn element(&mut self, value: &(impl ToAvro + ?Sized)) -> Result<()> {
        match &mut self.0 {
            Tuple::Items(sequence) => sequence.item(value),
            Tuple::Fields(record, next) => record.field_at(std::mem::replace(next, *next + 1), value),
            Tuple::Parts(ValueWriter { out, op }, parts) => {
                let part = out.capture(value, str::parse)?.ok();
                part.and_then(|part| parts.try_push(part).ok()).ok_or_else(|| out.mismatch(op, "tuple"))
            }
        }
    }

    fn finish(self) -> Result<()> {
        match self.0 {
            Tuple::Items(sequence) => sequence.finish(),
            Tuple::Fields(record, _) => record.finish(),
            Tuple::Parts(ValueWriter { out, op }, parts) => out.parts(op, &parts),
        }
    }
}

/// Serde has three traits for tuples, which differ in the name of one method.
macro_rules! serialize_elements {
    ($($trait:ident::$method:ident),*) => {$(
        impl $trait for TupleWriter<'_, '_> {
            type Ok = ();
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
                self.element(value)
            }

            fn end(self) -> Result<()> {
                self.finish()
            }
        }
    )*};
}

serialize_elements!(
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field
);

pub struct MapWriter<'a, 'p>(Map<'a, 'p>);

enum Map<'a, 'p> {
    /// With the place of the latest key, for errors.
    Entries { out: &'a mut Output<'p>, value: &'p Op, block: Block, key_start: usize },
    /// A record's fields by name, as JSON objects and flattened structs give them, with the latest one's position.
    Fields(RecordWriter<'a, 'p>, usize),
}

impl<'a, 'p> MapWriter<'a, 'p> {
    #[inline]
    pub(super) fn open(writer: ValueWriter<'a, 'p>, length: Option<usize>) -> Result<Self> {
        Ok(Self(match writer.op {
            Op::Map(value) => {
                Map::Entries { block: Block::open(writer.out, length)?, out: writer.out, value, key_start: 0 }
            }
            Op::Record(_) => Map::Fields(RecordWriter::open(writer)?, 0),
            op => return Err(writer.out.mismatch(op, Class::Map.noun())),
        }))
    }

    #[inline]
    pub(super) fn entry(&mut self, key: &str, value: &impl ToAvro) -> Result<()> {
        match &mut self.0 {
            Map::Fields(record, _) => record.field(key, value),
            Map::Entries { .. } => self.key(key).and_then(|()| self.value(value)),
        }
    }

    #[inline]
    fn key<K: Serialize + ?Sized>(&mut self, key: &K) -> Result<()> {
        match &mut self.0 {
            Map::Entries { out, block, key_start, .. } => {
                block.count += 1;
                *key_start = out.bytes.len();
                if is::<K, &String>() || is::<K, &&str>() || is::<K, String>() || is::<K, str>() {
                    return key.serialize(out.writer(&Op::String));
                }
                out.bytes.push(0);
                key.serialize(out.writer(&Op::Capture))?;
                match out.bytes.len() - *key_start - 1 {
                    short @ ..64 => out.bytes[*key_start] = 2 * short as u8,
                    long => {
                        out.bytes.remove(*key_start);
                        wire::insert_count(&mut out.bytes, *key_start, long);
                    }
                }
            }
            Map::Fields(record, position) => *position = record.position(key)?,
        }
        Ok(())
    }

    #[inline]
    fn value(&mut self, value: &(impl ToAvro + ?Sized)) -> Result<()> {
        match &mut self.0 {
            Map::Entries { out, value: op, key_start, .. } => {
                value.write(out.writer(op)).map_err(|error| at_written_key(error, &out.bytes[*key_start..]))
            }
            Map::Fields(record, position) => record.field_at(*position, value),
        }
    }

    #[inline]
    pub(super) fn finish(self) -> Result<()> {
        match self.0 {
            Map::Entries { out, block, .. } => block.close(out),
            Map::Fields(record, _) => record.finish(),
        }
    }
}

#[cold]
fn at_written_key(error: Error, mut entry: &[u8]) -> Error {
    let key = wire::take_long(&mut entry).and_then(|length| entry.get(..length as usize));
    error.at_key(&String::from_utf8_lossy(key.unwrap_or_default()))
}

impl SerializeMap for MapWriter<'_, '_> {
    type Ok = ();
    type Error = Error;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.key(key)
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.value(value)
    }

    #[inline]
    fn end(self) -> Result<()> {
        self.finish()
    }
}
