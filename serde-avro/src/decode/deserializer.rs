//! The serde `Deserializer`. Each method handles the likely op inline and leaves the rest to a call.

use schemawire_registry_core::{Error, Result};
use serde::de::{Deserializer, Visitor};

use super::input::Input;
use super::plan::{Node, Op};
use crate::label::is;

/// Reads one value.
pub struct ValueReader<'a, 'p, 'de> {
    pub(super) input: &'a mut Input<'p, 'de>,
    pub(super) node: &'p Node,
}

impl<'a, 'p, 'de> ValueReader<'a, 'p, 'de> {
    /// Takes on the duty of reading the value.
    #[inline]
    pub(crate) fn open(self) -> (&'a mut Input<'p, 'de>, &'p Node) {
        self.input.unused_readers = self.input.unused_readers.wrapping_sub(1);
        (self.input, self.node)
    }
}

/// Methods that read one op directly, also behind a union or a skipped field, and give any other to a method of
/// [`Input`].
macro_rules! deserialize_scalars {
    ($($($method:ident)|+: $op:pat => |$input:ident, $visitor:ident| $read:expr, else $general:ident;)*) => {$($(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $visitor: V) -> Result<V::Value> {
            #[inline(never)]
            fn indirect<'p, 'de, V: Visitor<'de>>(
                $input: &mut Input<'p, 'de>,
                node: &'p Node,
                $visitor: V,
            ) -> Result<V::Value> {
                let node = $input.settle(node)?;
                if let $op = node.op { $read } else { $input.$general(node, $visitor) }
            }

            let ($input, node) = self.open();
            if let $op = node.op { $read } else { indirect($input, node, $visitor) }
        }
    )+)*};
}

impl<'de> Deserializer<'de> for ValueReader<'_, '_, 'de> {
    type Error = Error;

    deserialize_scalars! {
        deserialize_bool: Op::Boolean => |input, visitor| visitor.visit_bool(input.boolean()?), else visit_scalar;
        deserialize_i8 | deserialize_i16 | deserialize_i32 | deserialize_u8 | deserialize_u16:
            Op::Int => |input, visitor| visitor.visit_i32(input.int()?), else visit_scalar;
        deserialize_i64 | deserialize_u32 | deserialize_u64:
            Op::Long => |input, visitor| visitor.visit_i64(input.long()?), else visit_scalar;
        deserialize_f32:
            Op::Float => |input, visitor| visitor.visit_f32(f32::from_le_bytes(input.array()?)), else visit_float;
        deserialize_f64:
            Op::Double => |input, visitor| visitor.visit_f64(f64::from_le_bytes(input.array()?)), else visit_float;
        deserialize_char | deserialize_str | deserialize_string | deserialize_identifier:
            Op::String => |input, visitor| visitor.visit_borrowed_str(input.text()?), else visit_text;
        deserialize_bytes | deserialize_byte_buf:
            Op::Bytes => |input, visitor| visitor.visit_borrowed_bytes(input.bytes()?), else visit_bytes;
        deserialize_unit: Op::Null => |input, visitor| visitor.visit_unit(), else visit_unit;
    }

    fn deserialize_i128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let (input, node) = self.open();
        input.visit_wide_integer(node, visitor)
    }

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_i128(visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let (input, node) = self.open();
        input.visit_any(node, visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let (input, node) = self.open();
        input.skip(node)?;
        visitor.visit_unit()
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let (input, node) = self.open();
        match input.non_null(node)? {
            Some(value) => visitor.visit_some(input.reader(value)),
            None => visitor.visit_none(),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _name: &'static str, visitor: V) -> Result<V::Value> {
        self.deserialize_unit(visitor)
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _name: &'static str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let (input, mut node) = self.open();
        if !matches!(node.op, Op::Array(_)) {
            node = input.settle(node)?;
        }
        match &node.op {
            Op::Array(item) => input.visit_items(item, visitor),
            _ => input.visit_bytes_as_items(node, visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        let (input, node) = self.open();
        input.visit_tuple(node, length, visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(length, visitor)
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let (input, mut node) = self.open();
        if !matches!(node.op, Op::Map(_)) {
            node = input.settle(node)?;
        }
        match &node.op {
            Op::Map(value) => input.visit_entries(value, visitor),
            Op::Record(slot) => input.visit_fields(input.record(*slot), visitor),
            _ => Err(input.wrong_type(node, &visitor)),
        }
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let (input, mut node) = self.open();
        if !matches!(node.op, Op::Record(_)) {
            node = input.settle(node)?;
        }
        match node.op {
            Op::Record(slot) => input.visit_struct(input.record(slot), fields, visitor),
            _ if is::<V::Value, std::time::Duration>() => input.visit_parts(node, Some(2), visitor),
            _ => Err(input.wrong_type(node, &visitor)),
        }
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let (input, node) = self.open();
        input.visit_variant(node, variants, visitor)
    }

    /// Types such as `Uuid` ask in order to choose between text and bytes, and take bytes in either case.
    #[inline]
    fn is_human_readable(&self) -> bool {
        let mut node = self.node;
        while let Op::Prepared(prepared) = &node.op {
            node = &prepared.then;
        }
        !node.about.label.is_binary()
    }
}
