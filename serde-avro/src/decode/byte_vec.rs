//! Filling a `Vec<u8>` with one copy, where serde would push each byte.

use std::any::TypeId;
use std::borrow::Cow;

use schemawire_registry_core::Result;
use serde::de::{Deserialize, Deserializer, Visitor, value};
use serde::forward_to_deserialize_any;

use super::general::give_items;

pub(super) fn give_bytes_as_items<'de, V: Visitor<'de>>(bytes: Cow<'_, [u8]>, visitor: V) -> Result<V::Value> {
    // Any other visitor may do something with the bytes, even one that also makes a `Vec<u8>`.
    let mut serdes_own = None;
    _ = Vec::<u8>::deserialize(NoteVisitor(&mut serdes_own));
    if serdes_own != Some(typeid::of::<V>()) {
        return give_items(bytes.iter().copied(), visitor);
    }
    let mut value = give_items(std::iter::empty::<u8>(), visitor)?;
    if let Ok(empty) = castaway::cast!(&mut value, &mut Vec<u8>) {
        *empty = bytes.into_owned();
    }
    Ok(value)
}

/// Finds the type of a visitor that has no public name.
struct NoteVisitor<'a>(&'a mut Option<TypeId>);

impl<'de> Deserializer<'de> for NoteVisitor<'_> {
    type Error = value::Error;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, value::Error> {
        *self.0 = Some(typeid::of::<V>());
        visitor.visit_seq(value::SeqDeserializer::new(std::iter::empty::<u8>()))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
