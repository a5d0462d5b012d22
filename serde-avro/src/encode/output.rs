//! The state of one call to the encoder.

use std::fmt::Display;
use std::ops::Range;

use schemawire_registry_core::{Error, ErrorKind, Result};
use serde::Serialize;

use super::plan::{Field, Op, Record};
use super::{Encoder, ToAvro, ValueWriter};
use crate::dynamic::{JsonNode, PlainJson};
use crate::label::Class;

/// The largest encoded default. Defaults that leave out fields can double in size at each level.
const MAX_DEFAULT_BYTES: usize = 1 << 20;

/// The conventions that values follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    /// Rust types.
    Typed,
    /// Bare unions, bytes in base64 and logical types as text.
    PlainJson,
    /// Wrapped unions, bytes as U+0000 to U+00FF and logical types as their underlying values.
    AvroJson,
    /// A default in a schema: like Avro's JSON encoding, but with bare unions.
    Default,
}

/// A serializer sees a value only once, piece by piece. Where that is not enough it fails and leaves one of these for
/// the caller, which still holds the value.
#[derive(Clone, Copy)]
pub(super) enum Detour {
    /// Try the value against each branch of the union that suits this class.
    Branches(Class),
    /// Write the value's JSON text instead.
    Json,
}

pub(crate) struct Output<'p> {
    pub(crate) bytes: Vec<u8>,
    pub(super) plan: &'p Encoder,
    /// The plan's, one step nearer.
    pub(super) records: &'p [Record],
    pub(crate) style: Style,
    pub(super) depth_left: u32,
    pub(super) detour: Option<Detour>,
    /// Whether the union about to be written got its value from a variant, which no record of another name may take.
    pub(super) in_variant: bool,
    /// Where the fields of records that arrive out of order were put, as a stack.
    pub(super) spans: Vec<Range<usize>>,
    pub(super) defaults_used: usize,
    /// The work thrown away on branches that did not fit.
    pub(super) wasted: usize,
}

impl<'p> Output<'p> {
    #[inline]
    pub(super) fn new(plan: &'p Encoder, bytes: Vec<u8>, style: Style) -> Self {
        let depth_left = plan.options.max_depth;
        let spans = Vec::new();
        Self {
            bytes,
            plan,
            records: &plan.records,
            style,
            depth_left,
            detour: None,
            in_variant: false,
            spans,
            defaults_used: 0,
            wasted: 0,
        }
    }

    #[inline]
    pub(crate) fn writer<'a>(&'a mut self, op: &'p Op) -> ValueWriter<'a, 'p> {
        ValueWriter { out: self, op }
    }

    #[inline]
    pub(super) fn descend(&mut self) -> Result<()> {
        self.depth_left = self.depth_left.checked_sub(1).ok_or_else(|| self.plan.options.too_deep())?;
        Ok(())
    }

    #[inline]
    pub(super) fn ascend(&mut self) {
        self.depth_left += 1;
    }

    pub(crate) fn max_depth(&self) -> usize {
        self.plan.options.max_depth as usize
    }

    pub(super) fn take_detour(&mut self, detour: Detour) -> Error {
        self.detour = Some(detour);
        Error::data("the value needs a second look")
    }

    #[cold]
    pub(super) fn follow_detour<T: Serialize + ?Sized>(&mut self, op: &'p Op, value: &T, error: Error) -> Result<()> {
        match (self.detour.take(), op.as_union()) {
            (Some(Detour::Branches(class)), Some(union)) => {
                self.choose(union, class, &mut |writer| value.write(writer))
            }
            (Some(Detour::Json), _) => {
                PlainJson(serde_json::to_string(value).map_err(Error::data)?).write(self.writer(op))
            }
            _ => Err(error),
        }
    }

    /// The encoded default of a field that the value lacks.
    pub(super) fn default_of(&self, field: &'p Field) -> Result<&'p [u8]> {
        let default = field.default.as_ref().ok_or_else(|| Error::data("the field is missing and has no default"))?;
        if let Some(bytes) = default.encoded.get() {
            return Ok(bytes);
        }
        let mut scratch = Output { depth_left: self.depth_left, ..Output::new(self.plan, Vec::new(), Style::Default) };
        JsonNode(&default.value).write(scratch.writer(&field.op)).map_err(|error| match self.style {
            Style::Default => error,
            _ => error.context("the schema's default is invalid"),
        })?;
        if scratch.bytes.len() > MAX_DEFAULT_BYTES {
            return Err(Error::data(format_args!("the default takes more than {MAX_DEFAULT_BYTES} bytes")));
        }
        Ok(default.encoded.get_or_init(|| scratch.bytes.into()))
    }

    #[cold]
    pub(crate) fn mismatch(&self, op: &Op, found: impl Display) -> Error {
        let expected: &dyn Display = match op {
            Op::Rescaled(held, op) if held.is_decimal() => {
                let error = self.mismatch(op, found).with_kind(ErrorKind::Schema);
                return error.context(
                    "the program's schema has another scale than the chosen one, so only a decimal type fits",
                );
            }
            Op::Rescaled(_, op) => return self.mismatch(op, found),
            Op::Null => &"null",
            Op::Boolean => &"boolean",
            Op::Float => &"float",
            Op::Double => &"double",
            Op::String => &"string",
            Op::Array(_) => &"array",
            Op::Map(_) => &"map",
            Op::Byte => &"a byte",
            Op::Capture => &"a string or an integer",
            Op::Int(label) | Op::Long(label) | Op::Binary(label) => label,
            Op::Enum(symbols) => &symbols.label,
            Op::Record(slot) => &self.plan.records[*slot].label,
            Op::Nullable { union, .. } | Op::Union(union) => union,
        };
        Error::data(format_args!("expected {expected}, found {found}"))
    }

    /// Lends the text of a key or an integer to `use_text`.
    pub(super) fn capture<R>(&mut self, value: &(impl ToAvro + ?Sized), use_text: impl FnOnce(&str) -> R) -> Result<R> {
        let start = self.bytes.len();
        value.write(self.writer(&Op::Capture))?;
        let result = use_text(&String::from_utf8_lossy(&self.bytes[start..]));
        self.bytes.truncate(start);
        Ok(result)
    }
}
