//! A tape as serde sees it. Values map to Rust types as they do in `serde_json`, which reads the rare ones itself.

use schemawire_registry_core::{Error, ErrorKind, Result};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::forward_to_deserialize_any;

use super::{Item, Items, Kind, Members, in_member};
use crate::write::SERDE_JSON_PRIVATE;

/// A double holds every decimal of this many characters.
const EXACT_LENGTH: usize = 15;

/// Implements methods of `Deserializer` by calling them on another one.
macro_rules! forward_deserialize {
    (|$this:ident| $inner:expr => $($method:ident($($argument:ident: $type:ty),*))*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>($this, $($argument: $type,)* visitor: V) -> Result<V::Value> {
            $inner.$method($($argument,)* visitor)
        }
    )*};
}
pub(crate) use forward_deserialize;

/// Implements methods of `Deserializer` by having `serde_json` read a text.
macro_rules! read_text {
    (|$this:ident| $text:expr => $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>($this, visitor: V) -> Result<V::Value> {
            by_serde_json($text, |json| json.$method(visitor))
        }
    )*};
}

type TextReader<'de> = serde_json::Deserializer<serde_json::de::StrRead<'de>>;

fn by_serde_json<'de, T>(
    text: &'de str,
    read: impl FnOnce(&mut TextReader<'de>) -> serde_json::Result<T>,
) -> Result<T> {
    let mut json = serde_json::Deserializer::from_str(text);
    read(&mut json).and_then(|value| json.end().map(|()| value)).map_err(|error| {
        let message = error.to_string();
        Error::data(message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause))
    })
}

impl<'de> Item<'_, 'de> {
    #[inline]
    fn visit_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.kind() {
            Kind::Plain => visitor.visit_borrowed_str(self.written()),
            _ => visitor.visit_str(self.string()),
        }
    }

    #[inline]
    fn visit_array<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let mut elements = Elements { items: self.items(), position: 0 };
        let value = visitor.visit_seq(&mut elements)?;
        if elements.items.left == 0 { Ok(value) } else { Err(self.too_long()) }
    }

    #[inline]
    fn visit_object<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let mut entries = self.entries();
        let value = visitor.visit_map(&mut entries)?;
        if entries.members.0.left == 0 { Ok(value) } else { Err(self.too_long()) }
    }

    #[cold]
    fn too_long(self) -> Error {
        de::Error::invalid_length(self.token().data as usize, &"fewer elements")
    }

    /// Whether a double holds all that was written. A program may have had `serde_json` keep more digits than that.
    fn fits_double(self, double: f64) -> bool {
        self.written().len() <= EXACT_LENGTH
            || serde_json::Number::from_f64(double).is_some_and(|number| number.to_string() == self.written())
    }

    /// Reads a value of any kind. It is apart from the expected kinds so that those stay small enough to inline.
    #[inline(never)]
    fn visit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let data = self.token().data;
        match self.kind() {
            Kind::Null => visitor.visit_unit(),
            Kind::False | Kind::True => visitor.visit_bool(self.kind() == Kind::True),
            Kind::Unsigned => visitor.visit_u64(data),
            Kind::Negative => visitor.visit_i64(data as i64),
            Kind::Float if self.fits_double(f64::from_bits(data)) => visitor.visit_f64(f64::from_bits(data)),
            Kind::Float => by_serde_json(self.json(), |json| json.deserialize_any(visitor)),
            Kind::Plain | Kind::Escaped => self.visit_string(visitor),
            Kind::Array => self.visit_array(visitor),
            Kind::Object => self.visit_object(visitor),
        }
    }

    #[inline]
    fn visit_number<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.kind() {
            Kind::Unsigned => visitor.visit_u64(self.token().data),
            Kind::Negative => visitor.visit_i64(self.token().data as i64),
            // An integer type that refuses a fraction may still hold the schema's other numbers.
            Kind::Float => visitor
                .visit_f64(f64::from_bits(self.token().data))
                .map_err(|error: Error| error.with_kind(ErrorKind::Data)),
            _ => self.visit(visitor),
        }
    }
}

impl<'t, 'de> Item<'t, 'de> {
    #[inline]
    fn entries(self) -> Entries<'t, 'de> {
        Entries { members: self.members(), current: (self, self) }
    }
}

macro_rules! read_number {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.visit_number(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Item<'_, 'de> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.visit(visitor)
    }

    forward_to_deserialize_any!(bool char unit unit_struct seq tuple tuple_struct map struct identifier);
    read_number!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_f64);
    read_number!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    read_text!(|self| self.json() => deserialize_i128 deserialize_u128 deserialize_f32 deserialize_bytes deserialize_byte_buf);

    #[inline]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.kind() == Kind::Plain { visitor.visit_borrowed_str(self.written()) } else { self.visit(visitor) }
    }

    #[inline]
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.kind() == Kind::Null { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value> {
        if name.starts_with(SERDE_JSON_PRIVATE) {
            return by_serde_json(self.json(), |json| json.deserialize_newtype_struct(name, visitor));
        }
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &'static [&'static str], visitor: V) -> Result<V::Value> {
        match self.kind() {
            Kind::Plain | Kind::Escaped => visitor.visit_enum(self.string().into_deserializer()),
            Kind::Object if self.token().data == 1 => visitor.visit_enum(MapAccessDeserializer::new(self.entries())),
            _ => Err(Error::data("expected a variant of an enum: a string, or an object with one property")),
        }
    }

    #[inline]
    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.tape.refuses_unknown {
            return Err(Error::data("the Rust type has no such field, and json.fail.unknown.properties is on"));
        }
        visitor.visit_unit()
    }
}

struct Elements<'t, 'de> {
    items: Items<'t, 'de>,
    position: usize,
}

impl<'de> SeqAccess<'de> for Elements<'_, 'de> {
    type Error = Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(item) = self.items.next() else { return Ok(None) };
        self.position += 1;
        seed.deserialize(item).map(Some).map_err(|error| error.at_index(self.position - 1))
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.items.left)
    }
}

struct Entries<'t, 'de> {
    members: Members<'t, 'de>,
    current: (Item<'t, 'de>, Item<'t, 'de>),
}

impl<'de> MapAccess<'de> for Entries<'_, 'de> {
    type Error = Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(member) = self.members.next() else { return Ok(None) };
        self.current = member;
        seed.deserialize(Key(member.0)).map(Some).map_err(|error| in_member(error, member.0.string()))
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let (key, value) = self.current;
        seed.deserialize(value).map_err(|error| in_member(error, key.string()))
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.members.0.left)
    }
}

/// A member's name, which may spell a number or a boolean.
struct Key<'t, 'de>(Item<'t, 'de>);

impl<'de> Deserializer<'de> for Key<'_, 'de> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.0.visit_string(visitor)
    }

    forward_to_deserialize_any!(char str string unit unit_struct seq tuple tuple_struct map struct identifier ignored_any);
    forward_deserialize!(|self| self.0 => deserialize_bytes() deserialize_byte_buf());
    forward_deserialize!(|self| self.0 => deserialize_enum(name: &'static str, variants: &'static [&'static str]));
    read_text!(|self| self.0.written() => deserialize_bool deserialize_f32 deserialize_f64);
    read_text!(|self| self.0.written() => deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    read_text!(|self| self.0.written() => deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value> {
        match name.starts_with(SERDE_JSON_PRIVATE) {
            true => self.0.deserialize_newtype_struct(name, visitor),
            false => visitor.visit_newtype_struct(self),
        }
    }
}
