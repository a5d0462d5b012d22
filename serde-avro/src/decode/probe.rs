//! Finding out what each variant of a Rust enum holds.
//!
//! Serde lists only the names of variants, and `Note(String)` does not say that it stands for the branch `string`. So
//! each variant is offered once to a deserializer that notes what is asked of it. That uses up the visitor, and the
//! decoder starts the message again. The answers are kept, so only the first message pays.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use serde::de::value::U64Deserializer;
use serde::de::{DeserializeSeed, Deserializer, EnumAccess, VariantAccess, Visitor};

use super::plan::EnumKey;
use crate::label::{Class, is};

/// What a variant holds.
#[derive(Clone, Debug, Default)]
pub(super) struct Shape {
    /// The names of the type, and of the types that it wraps.
    pub(super) names: Vec<&'static str>,
    pub(super) class: Option<Class>,
    /// The length of a tuple.
    pub(super) length: Option<usize>,
}

/// The shapes of the variants probed so far, for each enum.
#[derive(Debug, Default)]
pub(super) struct Shapes(Mutex<HashMap<EnumKey, Vec<Shape>>>);

impl Shapes {
    /// The shapes by variant index, or else the index to probe next.
    pub(super) fn get(&self, key: EnumKey, count: usize) -> Result<Vec<Shape>, usize> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = all.entry(key).or_default();
        if known.len() == count { Ok(known.clone()) } else { Err(known.len()) }
    }

    #[cold]
    pub(super) fn probe<'de, V: Visitor<'de>>(&self, key: EnumKey, index: usize, visitor: V) {
        let shape = visitor.visit_enum(Probe { index, wrappers: 0 }).err().unwrap_or_default();
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = all.entry(key).or_default();
        // Another thread may have got there first.
        if known.len() == index {
            known.push(shape);
        }
    }
}

// The shape travels up as the error, which ends the visit at the first question.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for Shape {}

impl serde::de::Error for Shape {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self::default()
    }
}

impl Shape {
    fn of<T>(class: Class) -> Result<T, Self> {
        Err(Self { class: Some(class), ..Self::default() })
    }

    fn named<T>(name: &'static str) -> Result<T, Self> {
        Err(Self { names: vec![name], ..Self::default() })
    }
}

struct Probe {
    index: usize,
    /// How many newtypes and options have been looked through. A type may wrap itself without end.
    wrappers: usize,
}

impl Probe {
    fn unwrap_once(self) -> Result<Self, Shape> {
        if self.wrappers < 16 { Ok(Self { wrappers: self.wrappers + 1, ..self }) } else { Err(Shape::default()) }
    }
}

impl<'de> EnumAccess<'de> for Probe {
    type Error = Shape;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Shape> {
        Ok((seed.deserialize(U64Deserializer::new(self.index as u64))?, self))
    }
}

impl<'de> VariantAccess<'de> for Probe {
    type Error = Shape;

    fn unit_variant(self) -> Result<(), Shape> {
        Err(Shape::default())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Shape> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, _: V) -> Result<V::Value, Shape> {
        Err(Shape::default())
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &'static [&'static str], _: V) -> Result<V::Value, Shape> {
        Err(Shape::default())
    }
}

macro_rules! note_classes {
    ($($class:ident: $($method:ident)+;)*) => {$($(
        fn $method<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Shape> {
            Shape::of(Class::$class)
        }
    )+)*};
}

macro_rules! note_names {
    ($($method:ident($($ignored:ty)?))*) => {$(
        fn $method<V: Visitor<'de>>(self, name: &'static str, $(_: $ignored,)? _: V) -> Result<V::Value, Shape> {
            Shape::named(name)
        }
    )*};
}

impl<'de> Deserializer<'de> for Probe {
    type Error = Shape;

    note_classes! {
        Null: deserialize_unit deserialize_ignored_any;
        Boolean: deserialize_bool;
        Int: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_u8 deserialize_u16;
        Long: deserialize_i64 deserialize_u32 deserialize_u64 deserialize_i128 deserialize_u128;
        Float: deserialize_f32;
        Double: deserialize_f64;
        Text: deserialize_string deserialize_char deserialize_identifier;
        Formatted: deserialize_any;
        Bytes: deserialize_bytes deserialize_byte_buf;
    }

    note_names! {
        deserialize_unit_struct()
        deserialize_tuple_struct(usize)
        deserialize_struct(&'static [&'static str])
        deserialize_enum(&'static [&'static str])
    }

    fn deserialize_str<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Shape> {
        Shape::of(if is::<V::Value, &str>() || is::<V::Value, Cow<'_, str>>() { Class::Text } else { Class::Formatted })
    }

    fn deserialize_seq<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Shape> {
        Shape::of(if is::<V::Value, Vec<u8>>() { Class::Bytes } else { Class::Sequence })
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, _: V) -> Result<V::Value, Shape> {
        Err(Shape { names: Vec::new(), class: Some(Class::Tuple), length: Some(length) })
    }

    /// A struct with a flattened field asks for a map, and gives no name but that of its Rust type.
    fn deserialize_map<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Shape> {
        let path = std::any::type_name::<V::Value>().split('<').next();
        let names = Vec::from_iter(path.and_then(|path| path.rsplit("::").next()));
        Err(Shape { names, class: Some(Class::Map), length: None })
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Shape> {
        visitor.visit_some(self.unwrap_once()?)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Shape> {
        visitor.visit_newtype_struct(self.unwrap_once()?).map_err(|mut shape| {
            shape.names.push(name);
            shape
        })
    }
}
