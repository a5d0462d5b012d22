//! Writing: a serde `Serializer` that walks a plan.

mod collection;
mod output;
mod plan;
mod positional;
mod record;
mod scalar;
mod serializer;
mod union;

use schemawire_registry_core::Result;
use serde::Serialize;

use collection::MapWriter;
pub(crate) use collection::SequenceWriter;
pub(crate) use output::{Output, Style};
pub(crate) use plan::Op;
use record::RecordWriter;
pub use serializer::ValueWriter;

use crate::decode::Holding;
use crate::label::is;
use crate::{AvroOptions, Schema};

/// Writes values as Avro binary with one schema, and with no framing or registry.
///
/// Build it once and share it: all work that depends on the schema alone is done here.
///
/// ```
/// use schemawire_serde_avro::{Encoder, Schema};
///
/// let schema: Schema = r#"{"type": "array", "items": "int"}"#.parse()?;
/// assert_eq!(Encoder::new(&schema).encode(&[1, 2])?, [4, 2, 4, 0]);
/// # Ok::<(), schemawire_registry_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Encoder {
    root: Op,
    records: Box<[plan::Record]>,
    options: AvroOptions,
}

impl Encoder {
    /// An encoder with the default limits.
    pub fn new(schema: &Schema) -> Self {
        Self::compile(schema, &Holding::default())
    }

    pub(crate) fn compile(schema: &Schema, holding: &Holding) -> Self {
        let (root, records) = plan::compile(schema, holding);
        Self { root, records, options: AvroOptions::default() }
    }

    /// Replaces the limits.
    #[must_use]
    pub fn with_options(self, options: AvroOptions) -> Self {
        Self { options, ..self }
    }

    /// The bytes of `value`.
    ///
    /// # Errors
    /// A `Data` error with the path of the part that does not fit the schema.
    pub fn encode<T: ToAvro + ?Sized>(&self, value: &T) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(128);
        self.encode_into(value, &mut bytes)?;
        Ok(bytes)
    }

    /// Appends the bytes of `value`. After an error `out` is as it was.
    ///
    /// # Errors
    /// A `Data` error with the path of the part that does not fit the schema.
    #[inline]
    pub fn encode_into<T: ToAvro + ?Sized>(&self, value: &T, out: &mut Vec<u8>) -> Result<()> {
        let style = if is::<T, serde_json::Value>() { Style::PlainJson } else { Style::Typed };
        self.run(style, out, |writer| value.write(writer))
    }

    #[inline]
    pub(crate) fn run(
        &self,
        style: Style,
        out: &mut Vec<u8>,
        write: impl FnOnce(ValueWriter<'_, '_>) -> Result<()>,
    ) -> Result<()> {
        let start = out.len();
        let mut output = Output::new(self, std::mem::take(out), style);
        let result = write(output.writer(&self.root));
        // What was left in its place owns nothing, so the check before dropping it is spared.
        std::mem::forget(std::mem::replace(out, output.bytes));
        result.map_err(|error| {
            out.truncate(start);
            match self.root {
                Op::Record(slot) => error.in_field(&self.records[slot].label.variant_name()),
                _ => error,
            }
        })
    }

    /// The default of a field, encoded. `slot` counts the schema's records in order of id.
    pub(crate) fn default_of(&self, slot: usize, field: usize) -> Result<&[u8]> {
        Output::new(self, Vec::new(), Style::Default).default_of(&self.records[slot].fields[field])
    }
}

/// A value that can be written as Avro: any `Serialize` type, [`PlainJson`](crate::PlainJson),
/// [`AvroJson`](crate::AvroJson) or [`Generic`](crate::Generic).
pub trait ToAvro {
    #[doc(hidden)]
    fn write(&self, writer: ValueWriter<'_, '_>) -> Result<()>;
}

impl<T: Serialize + ?Sized> ToAvro for T {
    #[inline]
    fn write(&self, ValueWriter { out, op }: ValueWriter<'_, '_>) -> Result<()> {
        // Serde would pass the bytes one at a time.
        if let Ok(bytes) = castaway::cast!(self, &Vec<u8>) {
            return out.binary(op, bytes);
        }
        if is_scalar::<T>() {
            return self.serialize(out.writer(op));
        }
        match self.serialize(out.writer(op)) {
            Ok(()) => Ok(()),
            Err(error) => out.follow_detour(op, self, error),
        }
    }
}

/// Whether `T` is one of the usual types of a field that never take a detour, so that nothing need follow their call.
#[inline]
fn is_scalar<T: ?Sized>() -> bool {
    #[inline]
    fn is_perhaps_optional<T: ?Sized, S>() -> bool {
        is::<T, S>() || is::<T, Option<S>>()
    }
    is_perhaps_optional::<T, String>()
        || is_perhaps_optional::<T, &str>()
        || is_perhaps_optional::<T, i64>()
        || is_perhaps_optional::<T, i32>()
        || is_perhaps_optional::<T, f64>()
        || is_perhaps_optional::<T, bool>()
}
