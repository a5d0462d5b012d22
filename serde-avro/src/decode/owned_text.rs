//! A short way into fields of the types `String` and `Option<String>`.
//!
//! On the usual way a string is returned through memory by two calls. Each copy is loaded in wider pieces than it was
//! just stored in, which stalls the processor for as long as reading the text takes.

use schemawire_registry_core::{Error, Result};
use serde::de::{Deserialize, Deserializer, Visitor};

use super::input::Input;
use super::plan::{Node, Op};
use crate::label::is;

/// Whether [`Input::owned_text`] can read `node` as a `T`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn holds_owned_text<T>(node: &Node) -> bool {
    is::<T, String>() && matches!(node.op, Op::String)
        || is::<T, Option<String>>() && matches!(&node.op, Op::Nullable(_, pair) if matches!(pair[1].op, Op::String))
}

impl<'p, 'de> Input<'p, 'de> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn owned_text<T: Deserialize<'de>>(&mut self, node: &'p Node) -> Result<T> {
        T::deserialize(Text(if is::<T, String>() { Some(self.text()?) } else { self.nullable_text(node)? }))
    }

    #[inline(never)]
    fn nullable_text(&mut self, node: &'p Node) -> Result<Option<&'de str>> {
        if self.non_null(node)?.is_some() { self.text().map(Some) } else { Ok(None) }
    }
}

struct Text<'de>(Option<&'de str>);

impl<'de> Deserializer<'de> for Text<'de> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_str(self.0.unwrap_or_default())
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.0.is_some() { visitor.visit_some(self) } else { visitor.visit_none() }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct newtype_struct seq
        tuple tuple_struct map struct enum identifier ignored_any
    }
}
