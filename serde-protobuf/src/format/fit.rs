//! Whether data of one message definition means the same under another.
//!
//! The wire format alone would read a `sint32` as an `int32`, or cut an `int64` short, and report nothing.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use prost_reflect::{
    Cardinality, DynamicMessage, FieldDescriptor, Kind, MapKey, MessageDescriptor, ReflectMessage, Value,
};
use schemawire_registry_core::{Error, ErrorKind, Result};

/// How deep prost and the runtimes of other languages read.
const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    /// The target must have every field that is set, and be given those that it requires.
    Writing,
    /// The target ignores fields that it lacks.
    Reading,
}

/// Integers of one encoding can read each other, within their ranges.
#[derive(PartialEq)]
enum Encoding {
    Varint,
    Zigzag,
    Fixed32,
    Fixed64,
}

fn integers(kind: &Kind) -> Option<(Encoding, RangeInclusive<i128>)> {
    let signed = |bits: u32| -(1 << (bits - 1))..=(1 << (bits - 1)) - 1;
    let unsigned = |bits: u32| 0..=(1 << bits) - 1;
    Some(match kind {
        Kind::Bool => (Encoding::Varint, unsigned(1)),
        Kind::Int32 | Kind::Enum(_) => (Encoding::Varint, signed(32)),
        Kind::Int64 => (Encoding::Varint, signed(64)),
        Kind::Uint32 => (Encoding::Varint, unsigned(32)),
        Kind::Uint64 => (Encoding::Varint, unsigned(64)),
        Kind::Sint32 => (Encoding::Zigzag, signed(32)),
        Kind::Sint64 => (Encoding::Zigzag, signed(64)),
        Kind::Fixed32 => (Encoding::Fixed32, unsigned(32)),
        Kind::Sfixed32 => (Encoding::Fixed32, signed(32)),
        Kind::Fixed64 => (Encoding::Fixed64, unsigned(64)),
        Kind::Sfixed64 => (Encoding::Fixed64, signed(64)),
        Kind::Double | Kind::Float | Kind::String | Kind::Bytes | Kind::Message(_) => return None,
    })
}

/// Whether every value of one scalar type is also one of the other.
fn scalar_always_fits(from: &Kind, to: &Kind) -> bool {
    match (integers(from), integers(to)) {
        (Some(from), Some(to)) => from.0 == to.0 && to.1.contains(from.1.start()) && to.1.contains(from.1.end()),
        _ => from == to || (from, to) == (&Kind::String, &Kind::Bytes),
    }
}

fn is_repeated(field: &FieldDescriptor) -> bool {
    field.cardinality() == Cardinality::Repeated
}

fn required_fields(message: &MessageDescriptor, direction: Direction) -> impl Iterator<Item = FieldDescriptor> {
    message.fields().filter(move |field| direction == Direction::Writing && field.is_required())
}

/// Whether no message of type `from` can fail [`check`], so that none needs it.
pub(super) fn always_fits(from: &MessageDescriptor, to: &MessageDescriptor, direction: Direction) -> bool {
    let mut seen = HashSet::new();
    let mut pending = vec![(from.clone(), to.clone())];
    while let Some((from, to)) = pending.pop() {
        if !seen.insert((from.full_name().to_owned(), to.full_name().to_owned())) {
            continue;
        }
        let always_set =
            |target: FieldDescriptor| from.get_field(target.number()).is_some_and(|field| field.is_required());
        let field_fits = |field: FieldDescriptor| match to.get_field(field.number()) {
            None => direction == Direction::Reading,
            Some(target) if is_repeated(&field) && !is_repeated(&target) => false,
            Some(target) => match (field.kind(), target.kind()) {
                (Kind::Message(from), Kind::Message(to)) => {
                    pending.push((from, to));
                    true
                }
                (from, to) => scalar_always_fits(&from, &to),
            },
        };
        if !required_fields(&to, direction).all(always_set) || !from.fields().all(field_fits) {
            return false;
        }
    }
    true
}

/// [`always_fits`] for writing dynamic messages, which may also lack a required field or nest too deep.
pub(super) fn needs_no_check(from: &MessageDescriptor, to: &MessageDescriptor) -> bool {
    let mut level = vec![from.clone()];
    for _ in 0..MAX_DEPTH {
        let fields = || level.iter().flat_map(MessageDescriptor::fields);
        if fields().any(|field| field.is_required()) {
            return false;
        }
        let mut seen = HashSet::new();
        let inner = fields().filter_map(|field| field.kind().as_message().cloned());
        level = inner.filter(|message| seen.insert(message.full_name().to_owned())).collect();
    }
    level.is_empty() && always_fits(from, to, Direction::Writing)
}

/// Fails, naming the field, unless `to` holds the values of `message` with the same meaning.
pub(super) fn check(message: &DynamicMessage, to: &MessageDescriptor, direction: Direction) -> Result<()> {
    Check { direction, depth: 0 }.message(message, to).map_err(|error| error.in_field(message.descriptor().name()))
}

#[derive(Clone, Copy)]
struct Check {
    direction: Direction,
    depth: usize,
}

impl Check {
    fn target(self) -> &'static str {
        if self.direction == Direction::Writing { "the chosen schema" } else { "the reader" }
    }

    /// The class of a failure that every value of the field would meet. A consumer must not skip record after record.
    fn clash(self) -> ErrorKind {
        if self.direction == Direction::Writing { ErrorKind::Data } else { ErrorKind::Schema }
    }

    fn message(self, message: &DynamicMessage, to: &MessageDescriptor) -> Result<()> {
        if self.depth > MAX_DEPTH {
            return Err(Error::data(format_args!("the message nests more than {MAX_DEPTH} deep")));
        }
        if let Some(unset) =
            required_fields(to, self.direction).find(|field| !message.has_field_by_number(field.number()))
        {
            return Err(Error::data("the field is required, and is not set").in_field(unset.name()));
        }
        let inner = Self { depth: self.depth + 1, ..self };
        message.fields().try_for_each(|(field, value)| {
            inner.field(value, &field, to.get_field(field.number())).map_err(|error| error.in_field(field.name()))
        })
    }

    fn field(self, value: &Value, field: &FieldDescriptor, target: Option<FieldDescriptor>) -> Result<()> {
        let target = match target {
            None if self.direction == Direction::Reading => return Ok(()),
            None => {
                return Err(Error::data(format_args!("{} lacks this field, number {}", self.target(), field.number())));
            }
            Some(target) if is_repeated(field) && !is_repeated(&target) => {
                return Err(Error::new(
                    self.clash(),
                    format_args!("the field is repeated, and is not so for {}", self.target()),
                ));
            }
            Some(target) => target,
        };
        self.value(value, &field.kind(), &target.kind())
    }

    fn value(self, value: &Value, from: &Kind, to: &Kind) -> Result<()> {
        match (value, from, to) {
            (Value::Message(message), _, Kind::Message(to)) => self.message(message, to),
            (Value::Map(map), Kind::Message(entry), Kind::Message(to)) => map.iter().try_for_each(|(key, value)| {
                self.field(&key.clone().into(), &entry.map_entry_key_field(), to.get_field(1))
                    .and_then(|()| self.field(value, &entry.map_entry_value_field(), to.get_field(2)))
                    .map_err(|error| error.at_key(&key_text(key)))
            }),
            (Value::List(items), ..) => (items.iter().enumerate())
                .try_for_each(|(index, item)| self.value(item, from, to).map_err(|error| error.at_index(index))),
            _ if scalar_always_fits(from, to) => Ok(()),
            (Value::Bytes(bytes), _, Kind::String) if str::from_utf8(bytes).is_ok() => Ok(()),
            _ => {
                let kind = match (integer(value), integers(from), integers(to)) {
                    (Some(number), Some((from, _)), Some((to, range))) if from == to => {
                        if range.contains(&number) {
                            return Ok(());
                        }
                        ErrorKind::Data
                    }
                    _ if (from, to) == (&Kind::Bytes, &Kind::String) => ErrorKind::Data,
                    _ => self.clash(),
                };
                Err(Error::new(
                    kind,
                    format_args!("this {from:?} does not fit the {to:?} that {} has here", self.target()),
                ))
            }
        }
    }
}

fn integer(value: &Value) -> Option<i128> {
    match *value {
        Value::I32(number) | Value::EnumNumber(number) => Some(number.into()),
        Value::I64(number) => Some(number.into()),
        Value::U32(number) => Some(number.into()),
        Value::U64(number) => Some(number.into()),
        Value::Bool(flag) => Some(flag.into()),
        _ => None,
    }
}

fn key_text(key: &MapKey) -> String {
    match key {
        MapKey::String(text) => text.clone(),
        number => integer(&number.clone().into()).unwrap_or_default().to_string(),
    }
}
