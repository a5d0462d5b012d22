//! The keys of maps, which are strings on the wire and may be integers, enums or newtypes in Rust.

use std::fmt::Display;
use std::str::FromStr;

use schemawire_registry_core::{Error, Result};
use serde::de::value::BorrowedStrDeserializer;
use serde::de::{Deserializer, Visitor};
use serde::forward_to_deserialize_any;

pub(super) struct KeyReader<'de>(pub(super) &'de str);

impl KeyReader<'_> {
    /// Only the usual spelling counts, or the entries of `1`, `01` and `+1` would silently become one.
    fn integer<T: FromStr<Err: Display> + itoa::Integer>(&self) -> Result<T> {
        let number = self.0.parse().map_err(|cause| Error::data(format_args!("invalid key: {cause}")))?;
        let is_usual = itoa::Buffer::new().format(number) == self.0;
        if is_usual { Ok(number) } else { Err(Error::data("invalid key: it has a plus sign or a leading zero")) }
    }
}

macro_rules! parse_integers {
    ($($method:ident => $visit:ident,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit(self.integer()?)
        }
    )*};
}

impl<'de> Deserializer<'de> for KeyReader<'de> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_borrowed_str(self.0)
    }

    parse_integers! {
        deserialize_i8 => visit_i8,
        deserialize_i16 => visit_i16,
        deserialize_i32 => visit_i32,
        deserialize_i64 => visit_i64,
        deserialize_i128 => visit_i128,
        deserialize_u8 => visit_u8,
        deserialize_u16 => visit_u16,
        deserialize_u32 => visit_u32,
        deserialize_u64 => visit_u64,
        deserialize_u128 => visit_u128,
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _name: &'static str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_enum(BorrowedStrDeserializer::new(self.0))
    }

    forward_to_deserialize_any! {
        bool f32 f64 char str string bytes byte_buf option unit unit_struct seq tuple tuple_struct map struct
        identifier ignored_any
    }
}
