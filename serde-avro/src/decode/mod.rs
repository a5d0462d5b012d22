//! Reading: a serde `Deserializer` that walks a plan.

mod access;
mod byte_vec;
mod deserializer;
mod general;
mod guess;
mod holding;
mod input;
mod key;
mod matching;
mod memo;
mod owned_text;
mod plan;
mod probe;
mod resolve;
mod token;
mod variant;

use std::sync::atomic::{AtomicBool, Ordering};

use schemawire_registry_core::{Error, Result};
use serde::Deserialize;

pub use deserializer::ValueReader;
pub(crate) use holding::Holding;
pub(crate) use input::Input;
pub(crate) use plan::Node;
pub(crate) use token::{Meaning, Token};

use self::guess::Guesses;
use self::plan::{Op, Record};
use crate::label::Form;
use crate::schema::Kind;
use crate::{AvroOptions, AvroSchema, Schema};

/// Reads Avro binary that was written with one schema, and that has no framing.
///
/// Build it once and share it: all work that depends on the schemas alone is done here.
///
/// ```
/// use schemawire_serde_avro::{Decoder, Schema};
///
/// let schema: Schema = r#"{"type": "array", "items": "string"}"#.parse()?;
/// let words: Vec<&str> = Decoder::new(&schema)?.decode(b"\x02\x04hi\x00")?;
/// assert_eq!(words, ["hi"]);
/// # Ok::<(), schemawire_registry_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Decoder {
    root: Node,
    records: Box<[Record]>,
    options: AvroOptions,
    shapes: probe::Shapes,
}

impl Decoder {
    /// Reads values as they were written.
    ///
    /// # Errors
    /// A `Schema` error if the schema is too large to compile.
    pub fn new(writer: &Schema) -> Result<Self> {
        Self::resolving(writer, writer)
    }

    /// Reads values as the `reader` schema has them, by Avro's rules of resolution.
    ///
    /// A type that does not resolve is an error only when a value of it occurs.
    ///
    /// # Errors
    /// A `Schema` error if the schemas are too large to compile.
    pub fn resolving(writer: &Schema, reader: &Schema) -> Result<Self> {
        Self::compile(writer, reader, false, &Holding::default())
    }

    /// Reads values as the schema of `T` has them, and also takes other forms that `T` can hold, such as a `fixed` for
    /// `bytes` or an enum of another name.
    ///
    /// # Errors
    /// A `Schema` error if `T` has no valid schema, or the schemas are too large to compile.
    pub fn for_type<T: AvroSchema + ?Sized>(writer: &Schema) -> Result<Self> {
        Self::compile(writer, &T::schema()?, true, &Holding::default())
    }

    pub(crate) fn compile(writer: &Schema, reader: &Schema, is_derived: bool, holding: &Holding) -> Result<Self> {
        let (root, records) = resolve::compile(writer, reader, is_derived, holding)?;
        Ok(Self { root, records, options: AvroOptions::default(), shapes: probe::Shapes::default() })
    }

    /// Replaces the limits and switches.
    #[must_use]
    pub fn with_options(self, options: AvroOptions) -> Self {
        Self { options, ..self }
    }

    /// Reads the body of a frame, in which top-level `bytes` have no length.
    pub(crate) fn framed(mut self, writer: &Schema) -> Self {
        if let Kind::Bytes = writer[writer.root()].kind {
            match &mut self.root.op {
                Op::Rescaled(op) => **op = Op::Remainder,
                op @ (Op::Bytes | Op::String) => *op = Op::Remainder,
                _ => {}
            }
        }
        self
    }

    /// Reads one value, which may borrow from `payload`.
    ///
    /// # Errors
    /// A `Data` error with the path of the part that is malformed, exceeds a limit or does not fit `T`. A `Schema`
    /// error, also with the path, if the reader's schema or `T` could read no value of that part.
    #[inline]
    pub fn decode<'de, T: FromAvro<'de>>(&self, payload: &'de [u8]) -> Result<T> {
        let mut input = Input::new(self, payload);
        let result = T::read(input.reader(&self.root));
        if result.is_ok() && input.is_clean() {
            return result;
        }
        drop(result);
        self.decode_by_name(payload, input.suspect)
    }

    /// The first pass hands structs their values by position, and keeps no account of errors. Whenever it is in any
    /// doubt, this one has the last word.
    #[cold]
    fn decode_by_name<'de, T: FromAvro<'de>>(&self, payload: &'de [u8], suspect: Option<&AtomicBool>) -> Result<T> {
        let mut guesses = Guesses::default();
        let (mut first_error, mut has_probed) = (None, false);
        loop {
            let mut input = Input::new(self, payload);
            (input.by_name, input.guesses) = (true, guesses);
            match T::read(input.reader(&self.root)).and_then(|value| input.verdict().map(|()| value)) {
                _ if input.has_probed => has_probed = true,
                Ok(value) => {
                    if let Some(is_positional) = suspect.filter(|_| guesses.are_first() && !has_probed) {
                        is_positional.store(false, Ordering::Relaxed);
                    }
                    return Ok(value);
                }
                Err(error) => {
                    let error = first_error.take().unwrap_or(error);
                    match input.guesses.next() {
                        Some(next) => (guesses, first_error) = (next, Some(error)),
                        None => return Err(self.at_root(error.for_valid_payload())),
                    }
                }
            }
        }
    }

    fn at_root(&self, error: Error) -> Error {
        let label = &self.root.about.label;
        if label.form == Form::Record { error.in_field(&label.variant_name()) } else { error }
    }
}

impl Input<'_, '_> {
    #[inline]
    fn is_clean(&self) -> bool {
        !self.is_lost && self.unused_readers == 0 && (self.rest.is_empty() || !self.plan.options.fail_on_trailing_data)
    }

    fn verdict(&self) -> Result<()> {
        match self.rest.len() {
            _ if self.is_clean() => Ok(()),
            _ if self.is_lost || self.unused_readers != 0 => {
                Err(Error::data("a Deserialize implementation went on without reading its whole value"))
            }
            left => Err(Error::data(format_args!("{left} bytes follow the value (avro.fail.on.trailing.data)"))),
        }
    }
}

/// A value that can be read from Avro: any `Deserialize` type, [`PlainJson`](crate::PlainJson),
/// [`AvroJson`](crate::AvroJson) or [`Generic`](crate::Generic).
pub trait FromAvro<'de>: Sized {
    #[doc(hidden)]
    fn read(reader: ValueReader<'_, '_, 'de>) -> Result<Self>;
}

impl<'de, T: Deserialize<'de>> FromAvro<'de> for T {
    #[inline]
    fn read(reader: ValueReader<'_, '_, 'de>) -> Result<Self> {
        Self::deserialize(reader)
    }
}
