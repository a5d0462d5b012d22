//! Protobuf's canonical JSON mapping, with bounded depth and errors that give the place.

use std::collections::HashSet;
use std::io;

use prost_reflect::{DynamicMessage, Kind, MessageDescriptor};
use schemawire_registry_core::{Error, Result};
use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter};
use serde_json::{Number, Value};
use serde_path_to_error::{Segment, Track};

/// How deep serde_json reads.
const MAX_DEPTH: usize = 127;

fn too_deep() -> String {
    format!("the JSON nests more than {MAX_DEPTH} deep")
}

pub(super) fn to_message(value: &Value, descriptor: &MessageDescriptor) -> Result<DynamicMessage> {
    // Copying the value and tracking the path cost as much as converting it, so only a second try does them.
    if is_plain(value, MAX_DEPTH)
        && let Ok(message) = DynamicMessage::deserialize(descriptor.clone(), value)
    {
        return Ok(message);
    }
    let message = convert(plain(value, 0, Value::Number)?, descriptor, Error::data)?;
    // An integer field takes any whole double. Only such a field refuses one as a string, which is how they are found.
    let quote_rounded = |real: Number| match real.as_f64() {
        Some(double) if is_rounded(double) => format!("{double:e}").into(),
        _ => Value::Number(real),
    };
    let inexact = |_| Error::data("an integer this large must be in range, and in plain digits or a string");
    convert(plain(value, 0, quote_rounded)?, descriptor, inexact).map(|_| message)
}

fn convert(
    value: Value,
    descriptor: &MessageDescriptor,
    explain: fn(serde_json::Error) -> Error,
) -> Result<DynamicMessage> {
    let mut track = Track::new();
    let deserializer = serde_path_to_error::Deserializer::new(value, &mut track);
    DynamicMessage::deserialize(descriptor.clone(), deserializer).map_err(|cause| {
        let locate = |error: Error, segment: &Segment| match segment {
            Segment::Seq { index } => error.at_index(*index),
            Segment::Map { key } => error.in_field(key),
            Segment::Enum { .. } | Segment::Unknown => error,
        };
        track.path().iter().rev().fold(explain(cause), locate).in_field(descriptor.name())
    })
}

/// Whether several integers share this double, so that it may not be the one that was written.
fn is_rounded(double: f64) -> bool {
    double.abs() >= (1_u64 << f64::MANTISSA_DIGITS) as f64
}

/// Whether [`plain`] would give the same value, and no double in it is rounded.
fn is_plain(value: &Value, depth: usize) -> bool {
    match value {
        Value::Array(items) => depth > 0 && items.iter().all(|item| is_plain(item, depth - 1)),
        Value::Object(entries) => depth > 0 && entries.values().all(|item| is_plain(item, depth - 1)),
        Value::Number(number) if !number.is_i64() && !number.is_u64() => {
            number.as_f64().filter(|&double| !is_rounded(double)).and_then(Number::from_f64).as_ref() == Some(number)
        }
        _ => true,
    }
}

/// A copy of bounded depth whose numbers are machine numbers, also under serde_json's `arbitrary_precision`.
///
/// `real` gives the value of each number that is no 64-bit integer.
fn plain(value: &Value, depth: usize, real: fn(Number) -> Value) -> Result<Value> {
    let inner = |item| plain(item, depth + 1, real);
    Ok(match value {
        _ if depth > MAX_DEPTH => return Err(Error::data(too_deep())),
        Value::Array(items) => items.iter().map(inner).collect::<Result<_>>()?,
        Value::Object(entries) => {
            entries.iter().map(|(key, item)| Ok((key.as_str(), inner(item)?))).collect::<Result<_>>()?
        }
        Value::Number(number) if !number.is_i64() && !number.is_u64() => {
            let double = number.as_f64().and_then(Number::from_f64);
            real(double.ok_or_else(|| Error::data(format_args!("{number} is out of range")))?)
        }
        other => other.clone(),
    })
}

/// Whether a message of this type can become a `Value` only by way of [`to_json`].
///
/// Made directly, a `float` of 0.1 would gain digits, and nothing would bound a chain of `Any`s.
pub(super) fn needs_text(message: &MessageDescriptor) -> bool {
    let (mut seen, mut pending) = (HashSet::new(), vec![message.clone()]);
    while let Some(message) = pending.pop() {
        let kinds = || message.fields().map(|field| field.kind()).chain(message.extensions().map(|field| field.kind()));
        if message.full_name() == "google.protobuf.Any" || kinds().any(|kind| kind == Kind::Float) {
            return true;
        }
        let inner = kinds().filter_map(|kind| kind.as_message().cloned());
        pending.extend(inner.filter(|inner| seen.insert(inner.full_name().to_owned())));
    }
    false
}

/// A message as canonical JSON on one line, with its fields in the order of their numbers.
///
/// # Errors
/// A `Data` error if a value has no JSON form, such as an `Any` of a type that the message's pool lacks.
pub fn to_json(message: &DynamicMessage) -> Result<String> {
    let mut text = Vec::new();
    message
        .serialize(&mut serde_json::Serializer::with_formatter(&mut text, Bounded { depth: 0 }))
        .map_err(Error::data)?;
    String::from_utf8(text).map_err(Error::data)
}

/// Each `Any` is decoded afresh while it is printed, so prost's own limit does not bound a chain of them.
struct Bounded {
    depth: usize,
}

impl Formatter for Bounded {
    fn begin_object<W: io::Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(io::Error::other(too_deep())) } else { CompactFormatter.begin_object(writer) }
    }

    fn end_object<W: io::Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.depth -= 1;
        CompactFormatter.end_object(writer)
    }
}
