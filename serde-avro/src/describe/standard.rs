//! The schemas of the standard library's types.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, LinkedList, VecDeque};
use std::num::NonZero;
use std::rc::Rc;
use std::sync::Arc;

use schemawire_registry_core::Result;

use super::description::Outline;
use super::{AvroSchema, Definitions, Description};
use crate::schema::LogicalType;

/// Gives each of the types a description that needs no definitions.
macro_rules! describe_as {
    ($($description:expr => $($type:ty),+;)*) => {$($(
        impl $crate::AvroSchema for $type {
            fn describe(_: &mut $crate::Definitions) -> schemawire_registry_core::Result<$crate::Description> {
                Ok($description)
            }
        }
    )+)*};
}

pub(super) use describe_as;

describe_as! {
    Description::primitive("null") => ();
    Description::primitive("boolean") => bool;
    Description::primitive("int") => i8, i16, i32, u16, NonZero<i8>, NonZero<i16>, NonZero<i32>, NonZero<u8>, NonZero<u16>;
    Description::primitive("long") => i64, isize, u32, u64, usize, NonZero<i64>, NonZero<u32>, NonZero<u64>, NonZero<usize>;
    Description::primitive("float") => f32;
    Description::primitive("double") => f64;
    Description::primitive("string") => str, String, char, std::path::PathBuf, std::net::IpAddr, std::net::SocketAddr;
    Description::primitive("string") => std::net::Ipv4Addr, std::net::Ipv6Addr;
    Description::logical(LogicalType::Duration) => std::time::Duration;
}

impl AvroSchema for u8 {
    const IS_BYTE: bool = true;

    fn describe(definitions: &mut Definitions) -> Result<Description> {
        i32::describe(definitions)
    }
}

impl<T: AvroSchema> AvroSchema for Option<T> {
    fn describe(definitions: &mut Definitions) -> Result<Description> {
        T::describe(definitions)?.nullable()
    }
}

impl<T: AvroSchema> AvroSchema for [T] {
    fn describe(definitions: &mut Definitions) -> Result<Description> {
        if T::IS_BYTE {
            return Ok(Description::primitive("bytes"));
        }
        Ok(Description(Outline::Array(T::describe(definitions)?.0.into())))
    }
}

impl<T: AvroSchema, const N: usize> AvroSchema for [T; N] {
    fn describe(definitions: &mut Definitions) -> Result<Description> {
        if T::IS_BYTE { Ok(Description(Outline::Fixed(N, None))) } else { <[T]>::describe(definitions) }
    }
}

/// Keys are always strings on the wire.
impl<K, V: AvroSchema> AvroSchema for BTreeMap<K, V> {
    fn describe(definitions: &mut Definitions) -> Result<Description> {
        Ok(Description(Outline::Map(V::describe(definitions)?.0.into())))
    }
}

macro_rules! describe_like {
    ($([$($parameters:tt)*] $type:ty => $model:ty;)*) => {$(
        impl<$($parameters)*> AvroSchema for $type {
            fn describe(definitions: &mut Definitions) -> Result<Description> {
                <$model>::describe(definitions)
            }
        }
    )*};
}

describe_like! {
    [T: AvroSchema + ?Sized] &T => T;
    [T: AvroSchema + ?Sized] Box<T> => T;
    [T: AvroSchema + ?Sized] Rc<T> => T;
    [T: AvroSchema + ?Sized] Arc<T> => T;
    [T: AvroSchema + ToOwned + ?Sized] Cow<'_, T> => T;
    [T: AvroSchema] Vec<T> => [T];
    [T: AvroSchema] VecDeque<T> => [T];
    [T: AvroSchema] LinkedList<T> => [T];
    [T: AvroSchema] BTreeSet<T> => [T];
    [T: AvroSchema, S] HashSet<T, S> => [T];
    [T: AvroSchema, S] indexmap::IndexSet<T, S> => [T];
    [K, V: AvroSchema, S] HashMap<K, V, S> => BTreeMap<K, V>;
    [K, V: AvroSchema, S] indexmap::IndexMap<K, V, S> => BTreeMap<K, V>;
}
