//! Giving values to visitors in every case that the deserializer's short paths leave out.

use std::borrow::Cow;

use schemawire_registry_core::{Error, ErrorKind, Result};
use serde::de::value::{SeqDeserializer, StringDeserializer};
use serde::de::{DeserializeSeed, Deserializer, Expected, MapAccess, Visitor};

use super::byte_vec::give_bytes_as_items;
use super::guess::Guess;
use super::input::Input;
use super::plan::{Node, Op};
use super::token::{Meaning, Token};
use crate::dynamic::{base64_text, non_finite_text, widen};
use crate::label::is;
use crate::logical::decimal::Decimal;
use crate::logical::temporal::Temporal;
use crate::logical::with_text;

impl<'p, 'de> Input<'p, 'de> {
    #[cold]
    pub(super) fn wrong_type(&mut self, node: &Node, expected: &dyn Expected) -> Error {
        match &node.op {
            Op::Mismatch(mismatch) => self.lose(mismatch.error.clone()),
            _ => self.lose(node.about.unfit(format_args!("expected {expected}, found {}", node.about.label))),
        }
    }

    /// Gives a single value as it is.
    fn give<V: Visitor<'de>>(&mut self, node: &Node, token: Token<'p, 'de>, visitor: V) -> Result<V::Value> {
        let given: Result<V::Value> = match token.underlying(node)? {
            Token::Null => visitor.visit_unit(),
            Token::Boolean(value) => visitor.visit_bool(value),
            Token::Int(value) => visitor.visit_i32(value),
            Token::Long(value) => visitor.visit_i64(value),
            Token::Float(value) => visitor.visit_f32(value),
            Token::Double(value) => visitor.visit_f64(value),
            Token::Bytes(Cow::Borrowed(bytes)) => visitor.visit_borrowed_bytes(bytes),
            Token::Bytes(Cow::Owned(bytes)) => visitor.visit_byte_buf(bytes),
            Token::Text(text) => visitor.visit_borrowed_str(text),
            Token::Symbol(_, symbol) => visitor.visit_str(symbol),
            Token::Array(_) | Token::Map(_) | Token::Record(_) => return Err(self.wrong_type(node, &visitor)),
        };
        given.map_err(|error| if node.about.is_one_of_several() { error.with_kind(ErrorKind::Data) } else { error })
    }

    #[inline]
    fn next(&mut self, node: &'p Node) -> Result<(&'p Node, Token<'p, 'de>)> {
        let node = self.settle(node)?;
        Ok((node, self.token(node)?))
    }

    #[inline(never)]
    pub(super) fn visit_scalar<V: Visitor<'de>>(&mut self, node: &'p Node, visitor: V) -> Result<V::Value> {
        let (node, token) = self.next(node)?;
        self.give(node, token, visitor)
    }

    /// `time::Timestamp` takes 128 bits for nanoseconds, so it must not get a count of another unit.
    pub(super) fn visit_wide_integer<V: Visitor<'de>>(&mut self, node: &'p Node, visitor: V) -> Result<V::Value> {
        match self.next(node)? {
            (node, _) if node.about.logical.and_then(Temporal::of).is_some() => Err(self.wrong_type(node, &visitor)),
            (node, token) => self.give(node, token, visitor),
        }
    }

    #[inline(never)]
    pub(super) fn visit_float<V: Visitor<'de>>(&mut self, node: &'p Node, visitor: V) -> Result<V::Value> {
        let (node, token) = self.next(node)?;
        let (value, is_finite) = match (token.meaning(node)?, &token) {
            (Some(Meaning::Decimal(decimal)), _) => (with_text(&decimal, str::parse).map_err(Error::data)?, true),
            (_, &Token::Double(value)) => (value, value.is_finite()),
            _ => return self.give(node, token, visitor),
        };
        // Serde would turn a number that is too large into infinity.
        if is_finite && (value.is_infinite() || is::<V::Value, f32>() && (value as f32).is_infinite()) {
            return Err(Error::data(format_args!(
                "the {} is out of range for {}",
                node.about.label, &visitor as &dyn Expected
            )));
        }
        visitor.visit_f64(value)
    }

    #[inline(never)]
    pub(super) fn visit_text<V: Visitor<'de>>(&mut self, node: &'p Node, visitor: V) -> Result<V::Value> {
        let (node, token) = self.next(node)?;
        match (token.meaning(node)?, &token) {
            (Some(meaning), _) => give_text(&meaning, visitor),
            (None, Token::Int(_) | Token::Long(_)) if node.about.logical.is_some() => Err(off_the_calendar(node)),
            (None, _) => self.give(node, token, visitor),
        }
    }

    #[inline(never)]
    pub(super) fn visit_bytes<V: Visitor<'de>>(&mut self, node: &'p Node, visitor: V) -> Result<V::Value> {
        match self.next(node)? {
            (_, Token::Array(item)) => self.visit_items(item, visitor),
            (node, token) => self.give(node, token, visitor),
        }
    }

    /// A type without fields also reads a record, as an older version of it.
    pub(super) fn visit_unit<V: Visitor<'de>>(&mut self, node: &'p Node, visitor: V) -> Result<V::Value> {
        match self.next(node)? {
            (node, Token::Record(_)) => self.skip(node).and_then(|()| visitor.visit_unit()),
            (node, token) => self.give(node, token, visitor),
        }
    }

    /// For `Vec<u8>` and `[u8; N]`, which ask for a sequence. The node is settled.
    #[inline(never)]
    pub(super) fn visit_bytes_as_items<V: Visitor<'de>>(&mut self, node: &'p Node, visitor: V) -> Result<V::Value> {
        match self.underlying(node)? {
            Token::Bytes(bytes) => give_bytes_as_items(bytes, visitor),
            _ => Err(self.wrong_type(node, &visitor)),
        }
    }

    pub(super) fn visit_tuple<V: Visitor<'de>>(
        &mut self,
        node: &'p Node,
        length: usize,
        visitor: V,
    ) -> Result<V::Value> {
        let node = self.settle(node)?;
        let is_duration = node.about.logical == Some(crate::schema::LogicalType::Duration) && length == 2;
        match &node.op {
            Op::Array(item) => self.visit_items(item, visitor),
            Op::Record(slot) => self.visit_fields_in_order(self.record(*slot), visitor),
            _ if is_duration || node.about.logical.and_then(Temporal::of).is_some() => {
                self.visit_parts(node, Some(length), visitor)
            }
            _ => self.visit_bytes_as_items(node, visitor),
        }
    }

    /// Gives a date, time or duration as a tuple of integers. The node is settled.
    pub(super) fn visit_parts<V: Visitor<'de>>(
        &mut self,
        node: &'p Node,
        length: Option<usize>,
        visitor: V,
    ) -> Result<V::Value> {
        let meaning = self.token(node)?.meaning(node)?;
        match meaning.map(|meaning| meaning.parts(length)).transpose()? {
            Some(Some(parts)) if length.is_none_or(|length| length == parts.len()) => {
                give_items(parts.into_iter(), visitor)
            }
            None if node.about.logical.and_then(Temporal::of).is_some() => Err(off_the_calendar(node)),
            _ => Err(self.wrong_type(node, &visitor)),
        }
    }

    pub(super) fn visit_any<V: Visitor<'de>>(&mut self, node: &'p Node, visitor: V) -> Result<V::Value> {
        let is_json = is::<V::Value, serde_json::Value>();
        let is_guessing = !is_json && !is_decimal::<V::Value>();
        let is_bare = std::mem::take(&mut self.is_bare);
        let node = self.settle(node)?;
        // The usual decimal needs no token, which would cost as much as its digits.
        if is_decimal::<V::Value>()
            && let (Op::Bytes, Some(logical), false) =
                (node.op.as_written(), node.about.logical, node.about.is_unit_unknown)
            && logical.is_decimal()
        {
            return give_text(&Meaning::Decimal(Decimal::from_bytes(self.bytes()?, logical)?), visitor);
        }
        if let Some(length) = tuple_length::<V::Value>().filter(|_| node.about.logical.is_some()) {
            return self.visit_parts(node, Some(length), visitor);
        }
        let is_choice = node.about.has_rivals && !matches!(node.op, Op::Null);
        if is_guessing && is_choice && !is_bare && self.guesses.make(Guess::TaggedUnion) {
            self.unused_readers = self.unused_readers.wrapping_add(1);
            return visitor.visit_map(Tagged { input: self, node, has_key: true });
        }
        let token = self.token(node)?;
        if let Some(meaning) = token.meaning(node)? {
            // A decimal's bytes could be taken for something else, so only a time can be a guess.
            let can_guess = is_guessing && matches!(meaning, Meaning::Moment(_) | Meaning::Duration(_));
            if can_guess && self.guesses.make(Guess::Parts) {
                return give_items(meaning.parts(None)?.unwrap_or_default().into_iter(), visitor);
            }
            if !(can_guess && self.guesses.make(Guess::Underlying)) {
                return give_text(&meaning, visitor);
            }
        }
        match token {
            Token::Array(item) => self.visit_items(item, visitor),
            Token::Map(value) => self.visit_entries(value, visitor),
            Token::Record(record) => self.visit_fields(record, visitor),
            Token::Bytes(bytes) if is_json => visitor.visit_string(base64_text(&bytes)),
            Token::Bytes(bytes) if self.guesses.make(Guess::ByteSequence) => give_items(bytes.iter().copied(), visitor),
            Token::Float(value) if is_json => give_json_number(widen(value), visitor),
            Token::Double(value) if is_json => give_json_number(value, visitor),
            token => self.give(node, token, visitor),
        }
    }
}

fn give_json_number<'de, V: Visitor<'de>>(value: f64, visitor: V) -> Result<V::Value> {
    match non_finite_text(value) {
        Some(text) => visitor.visit_str(text),
        None => visitor.visit_f64(value),
    }
}

#[inline]
pub(super) fn give_items<'de, V: Visitor<'de>>(
    items: impl Iterator<Item: serde::de::IntoDeserializer<'de, Error>>,
    visitor: V,
) -> Result<V::Value> {
    SeqDeserializer::new(items).deserialize_any(visitor)
}

fn give_text<'de, V: Visitor<'de>>(meaning: &Meaning, visitor: V) -> Result<V::Value> {
    with_text(meaning, |text| {
        // rust_decimal rounds what it parses to 28 digits, and says nothing.
        #[cfg(feature = "rust_decimal")]
        if is::<V::Value, rust_decimal::Decimal>() && text.len() > 28 {
            let significant = if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text };
            rust_decimal::Decimal::from_str_exact(significant)
                .map_err(|_| Error::data(format_args!("{text:.80} has too many digits for rust_decimal")))?;
        }
        visitor.visit_str(text)
    })
}

fn is_decimal<T>() -> bool {
    #[cfg(feature = "rust_decimal")]
    if is::<T, rust_decimal::Decimal>() {
        return true;
    }
    is::<T, bigdecimal::BigDecimal>()
}

/// With its `serde-human-readable` feature the `time` crate asks for anything, but reads only tuples and its own text.
#[cfg(feature = "time")]
fn tuple_length<T>() -> Option<usize> {
    [
        (is::<T, time::Date>() || is::<T, time::Duration>(), 2),
        (is::<T, time::Time>(), 4),
        (is::<T, time::PrimitiveDateTime>() || is::<T, time::UtcDateTime>(), 6),
        (is::<T, time::OffsetDateTime>(), 9),
    ]
    .into_iter()
    .find_map(|(matches, length)| matches.then_some(length))
}

#[cfg(not(feature = "time"))]
#[expect(clippy::extra_unused_type_parameters, reason = "it mirrors the function above")]
fn tuple_length<T>() -> Option<usize> {
    None
}

fn off_the_calendar(node: &Node) -> Error {
    Error::data(format_args!("the {} is out of range; read it as an integer", node.about.label))
}

/// A branch of a union as a map of one entry, which is how serde buffers a variant.
struct Tagged<'a, 'p, 'de> {
    input: &'a mut Input<'p, 'de>,
    node: &'p Node,
    has_key: bool,
}

impl<'de> MapAccess<'de> for Tagged<'_, '_, 'de> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let name = std::mem::take(&mut self.has_key).then(|| self.node.about.label.variant_name());
        name.map(|name| seed.deserialize(StringDeserializer::new(name))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        self.input.unused_readers = self.input.unused_readers.wrapping_sub(1);
        self.input.is_bare = true;
        seed.deserialize(self.input.reader(self.node))
    }
}
