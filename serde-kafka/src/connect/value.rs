//! Values that belong to no one format.

use std::sync::Arc;

use bigdecimal::BigDecimal;
use schemawire_registry_core::{Error, Result};

use super::schema::Id;
use super::{Schema, Type, decimal};

/// One side of a record.
#[derive(Clone, Debug, PartialEq)]
pub struct Data {
    /// What the value was read with, or is to be written with.
    pub schema: Schema,
    /// The value.
    pub value: Value,
}

/// A value of any [`Type`]. Writing converts it to the schema's width, scale or unit exactly, or fails.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// Null.
    #[default]
    Null,
    /// True or false.
    Boolean(bool),
    /// An integer of any width.
    Integer(i64),
    /// A floating-point number of 32 bits.
    Float32(f32),
    /// A floating-point number of 64 bits.
    Float64(f64),
    /// Text, or the symbol of an enum.
    String(String),
    /// Bytes.
    Bytes(Vec<u8>),
    /// A decimal. Also a JSON number with more digits than its integer or floating-point type holds.
    Decimal(BigDecimal),
    /// Days since 1970.
    Date(i32),
    /// Nanoseconds since midnight.
    Time(i128),
    /// Nanoseconds since 1970 in UTC.
    Timestamp(i128),
    /// Nanoseconds since 1970 in no zone.
    LocalTimestamp(i128),
    /// ISO 8601 text with an offset, as it was written.
    ZonedTimestamp(String),
    /// The text of any JSON value.
    Json(String),
    /// Items.
    Array(Vec<Value>),
    /// Keys and their values.
    Map(Vec<(Value, Value)>),
    /// Fields by name. Properties that a JSON Schema allows without listing them come last, as [`Value::Json`].
    Struct(Vec<(Arc<str>, Value)>),
    /// The name of a branch, and its value.
    Union(Arc<str>, Box<Value>),
}

impl Data {
    /// A value with its schema.
    pub fn new(schema: impl Into<Schema>, value: impl Into<Value>) -> Self {
        Self { schema: schema.into(), value: value.into() }
    }

    /// One field of a struct, with its schema. `None` if there is no such field, or it is null.
    pub fn into_field(mut self, name: &str) -> Option<Self> {
        let value = std::mem::take(self.value.get_mut(name)?);
        (value != Value::Null).then_some(Self { schema: self.schema.field(name)?.required(), value })
    }
}

impl Value {
    /// A struct with these fields.
    pub fn structure<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Struct(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }

    /// The value of a struct's field.
    pub fn get(&self, name: &str) -> Option<&Self> {
        let Self::Struct(fields) = self else { return None };
        fields.iter().find(|(field, _)| **field == *name).map(|(_, value)| value)
    }

    /// The value of a struct's field, to change it.
    pub fn get_mut(&mut self, name: &str) -> Option<&mut Self> {
        let Self::Struct(fields) = self else { return None };
        fields.iter_mut().find(|(field, _)| **field == *name).map(|(_, value)| value)
    }

    /// The text, if this is a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// The number, if this is an integer.
    pub fn as_i64(&self) -> Option<i64> {
        if let Self::Integer(number) = self { Some(*number) } else { None }
    }

    /// Nanoseconds since 1970 in UTC, if this is a timestamp or a well-formed zoned one.
    pub fn unix_nanos(&self) -> Option<i128> {
        match self {
            Self::Timestamp(nanos) => Some(*nanos),
            Self::ZonedTimestamp(text) => text.parse().ok().map(jiff::Timestamp::as_nanosecond),
            _ => None,
        }
    }

    /// What an integer on the wire stands for.
    pub(super) fn of_integer(kind: &Type<Id>, number: i64) -> Result<Self> {
        let count = i128::from(number);
        Ok(match kind {
            Type::Int8 => Self::Integer(narrow::<i8>(count)?.into()),
            Type::Int16 => Self::Integer(narrow::<i16>(count)?.into()),
            Type::Int32 => Self::Integer(narrow::<i32>(count)?.into()),
            Type::Date => Self::Date(narrow(count)?),
            Type::Time(unit) => Self::Time(count * unit.nanos()),
            Type::Timestamp(unit) => Self::Timestamp(count * unit.nanos()),
            Type::LocalTimestamp(unit) => Self::LocalTimestamp(count * unit.nanos()),
            _ => Self::Integer(number),
        })
    }

    /// What bytes on the wire stand for.
    pub(super) fn of_bytes(kind: &Type<Id>, bytes: Vec<u8>) -> Result<Self> {
        match kind {
            Type::Decimal { scale, .. } => decimal::from_unscaled(&bytes, (*scale).into()).map(Self::Decimal),
            _ => Ok(Self::Bytes(bytes)),
        }
    }

    /// What a string on the wire stands for.
    pub(super) fn of_text(kind: &Type<Id>, text: String) -> Self {
        match kind {
            Type::ZonedTimestamp => Self::ZonedTimestamp(text),
            Type::Json => Self::Json(text),
            _ => Self::String(text),
        }
    }

    /// A map from a codec that has lost the order of its keys, so that equal maps come out equal.
    pub(super) fn sorted_map(mut entries: Vec<(Self, Self)>) -> Self {
        fn rank(key: &Value) -> (Option<&str>, Option<i64>, Option<&BigDecimal>, bool) {
            let wide = if let Value::Decimal(wide) = key { Some(wide) } else { None };
            (key.as_str(), key.as_i64(), wide, *key == Value::Boolean(true))
        }
        entries.sort_unstable_by(|(left, _), (right, _)| rank(left).cmp(&rank(right)));
        Self::Map(entries)
    }

    /// The union that a struct with a nullable field for each branch stands for.
    pub(super) fn only_branch(fields: Vec<(Arc<str>, Self)>) -> Result<Self> {
        let mut set = fields.into_iter().filter(|(_, value)| *value != Self::Null);
        match (set.next(), set.next()) {
            (Some((name, value)), None) => Ok(Self::Union(name, Box::new(value))),
            _ => Err(Error::data("exactly one branch of a union must be set")),
        }
    }

    pub(super) fn noun(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean(_) => "a boolean",
            Self::Integer(_) => "an integer",
            Self::Float32(_) | Self::Float64(_) => "a floating-point number",
            Self::String(_) => "a string",
            Self::Bytes(_) => "bytes",
            Self::Decimal(_) => "a decimal",
            Self::Date(_) => "a date",
            Self::Time(_) => "a time",
            Self::Timestamp(_) => "a timestamp",
            Self::LocalTimestamp(_) => "a local timestamp",
            Self::ZonedTimestamp(_) => "a zoned timestamp",
            Self::Json(_) => "JSON",
            Self::Array(_) => "an array",
            Self::Map(_) => "a map",
            Self::Struct(_) => "a struct",
            Self::Union(..) => "a union",
        }
    }
}

pub(super) fn narrow<T: TryFrom<i128>>(number: i128) -> Result<T> {
    T::try_from(number).map_err(|_| Error::data(format_args!("{number} does not fit {}", std::any::type_name::<T>())))
}

/// Converts each item, and puts its position in the path of an error.
pub(super) fn each_item<T, U>(
    items: impl IntoIterator<Item = T>,
    mut convert: impl FnMut(T) -> Result<U>,
) -> Result<Vec<U>> {
    let items = items.into_iter();
    let mut converted = Vec::with_capacity(items.size_hint().0);
    for item in items {
        converted.push(convert(item).map_err(|error| error.at_index(converted.len()))?);
    }
    Ok(converted)
}

macro_rules! conversions {
    ($($source:ty => $variant:ident),+) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )+};
}

conversions!(bool => Boolean, i32 => Integer, i64 => Integer, f32 => Float32, f64 => Float64);
conversions!(&str => String, String => String, Vec<u8> => Bytes, BigDecimal => Decimal);
