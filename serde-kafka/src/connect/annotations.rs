//! The names and parameters by which Connect and Debezium give a plain type a meaning, in any format.

use std::str::FromStr;

use schemawire_registry_core::json::{Object, Value as Json};
use schemawire_registry_core::{Error, Result};

use super::TimeUnit::{Micros, Millis, Nanos};
use super::schema::{Id, Node};
use super::{Annotations, Type};

pub(super) const DECIMAL: &str = "org.apache.kafka.connect.data.Decimal";
pub(super) const VARIABLE_DECIMAL: &str = "io.debezium.data.VariableScaleDecimal";
/// Narrows a type, or marks a struct as standing for something else.
pub(super) const CONNECT_TYPE: &str = "connect.type";
/// The true name of a field whose format cannot spell it.
pub(super) const FIELD_NAME: &str = "connect.field";
const SCALE: &str = "scale";
pub(super) const PRECISION: &str = "connect.decimal.precision";
const FIXED_SIZE: &str = "connect.fixed.size";

/// A type with no name of its own is written with the first here. Only we use those under `schemawire`.
static LOGICAL: [(&str, Type<Id>); 14] = [
    ("org.apache.kafka.connect.data.Date", Type::Date),
    ("org.apache.kafka.connect.data.Time", Type::Time(Millis)),
    ("org.apache.kafka.connect.data.Timestamp", Type::Timestamp(Millis)),
    ("io.debezium.time.Date", Type::Date),
    ("io.debezium.time.Time", Type::Time(Millis)),
    ("io.debezium.time.MicroTime", Type::Time(Micros)),
    ("io.debezium.time.NanoTime", Type::Time(Nanos)),
    ("io.debezium.time.Timestamp", Type::LocalTimestamp(Millis)),
    ("io.debezium.time.MicroTimestamp", Type::LocalTimestamp(Micros)),
    ("io.debezium.time.NanoTimestamp", Type::LocalTimestamp(Nanos)),
    ("io.debezium.time.ZonedTimestamp", Type::ZonedTimestamp),
    ("schemawire.MicroInstant", Type::Timestamp(Micros)),
    ("schemawire.NanoInstant", Type::Timestamp(Nanos)),
    ("schemawire.Json", Type::Json),
];

impl Annotations {
    /// Reads `connect.version` and `connect.parameters`.
    pub(super) fn read(name: Option<&str>, doc: Option<&str>, properties: &Object) -> Self {
        let parameters = properties.get("connect.parameters").and_then(Json::as_object).into_iter().flatten();
        let text = |value: &Json| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        Self {
            name: name.map(str::to_owned),
            doc: doc.map(str::to_owned),
            version: properties.get("connect.version").and_then(|version| version.as_i64()?.try_into().ok()),
            parameters: parameters.map(|(key, value)| (key.clone(), text(value))).collect(),
        }
    }

    /// Writes `connect.version` and `connect.parameters`.
    pub(super) fn write(&self, properties: &mut Object) {
        properties.extend(self.version.map(|version| ("connect.version".to_owned(), i64::from(version).into())));
        if !self.parameters.is_empty() {
            let parameters = self.parameters.iter().map(|(key, value)| (key, value.as_str().into()));
            properties.insert("connect.parameters".to_owned(), Json::object(parameters));
        }
    }

    pub(super) fn is_named(&self, name: &str) -> bool {
        self.name.as_deref() == Some(name)
    }

    pub(super) fn is_debezium(&self) -> bool {
        self.name.as_ref().is_some_and(|name| name.starts_with("io.debezium."))
    }

    /// The type that `plain` stands for. The parameters that go into it are removed.
    pub(super) fn interpret(&mut self, plain: Type<Id>, connect_type: Option<&str>) -> Result<Type<Id>> {
        let is_integer = |kind: &Type<Id>| matches!(kind, Type::Int32 | Type::Int64);
        let carries = |logical: &Type<Id>| {
            let carrier = carrier(logical);
            carrier == plain || is_integer(&carrier) && is_integer(&plain)
        };
        if let Some((_, logical)) = LOGICAL.iter().find(|(name, logical)| self.is_named(name) && carries(logical)) {
            return Ok(logical.clone());
        }
        Ok(match (plain, connect_type) {
            (Type::Bytes | Type::Fixed(_), _) if self.is_named(DECIMAL) => {
                self.take_decimal()?.ok_or_else(|| Error::schema("a Connect decimal needs the parameter `scale`"))?
            }
            (Type::Bytes, _) => self.take(FIXED_SIZE)?.map_or(Type::Bytes, Type::Fixed),
            (Type::Int32 | Type::Int64, Some("int8")) => Type::Int8,
            (Type::Int32 | Type::Int64, Some("int16")) => Type::Int16,
            (Type::Int64, Some("int32")) => Type::Int32,
            (Type::Float64, Some("float32")) => Type::Float32,
            (plain, _) => plain,
        })
    }

    /// The decimal that the parameters describe, if they have a scale.
    pub(super) fn take_decimal(&mut self) -> Result<Option<Type<Id>>> {
        // Connect's Protobuf converter has the shorter key.
        let precision = self.take(PRECISION)?.or(self.take("precision")?);
        Ok(self.take(SCALE)?.map(|scale| Type::Decimal { scale, precision }))
    }

    fn take<T: FromStr>(&mut self, key: &str) -> Result<Option<T>> {
        let invalid = |text| Error::schema(format_args!("the Connect parameter `{key}` cannot be {text:?}"));
        self.parameters.remove(key).map(|text| text.parse().map_err(|_| invalid(text))).transpose()
    }
}

/// The plain type that carries a type's values.
pub(super) fn carrier(kind: &Type<Id>) -> Type<Id> {
    match kind {
        Type::Date | Type::Time(Millis) => Type::Int32,
        Type::Time(_) | Type::Timestamp(_) | Type::LocalTimestamp(_) => Type::Int64,
        Type::Decimal { .. } | Type::Fixed(_) => Type::Bytes,
        Type::ZonedTimestamp | Type::Json | Type::Enum(_) => Type::String,
        plain => plain.clone(),
    }
}

impl Node {
    /// The annotations from which [`Annotations::interpret`] finds this type again, given its [`carrier`].
    pub fn spelled_out(&self) -> Annotations {
        let mut notes = self.notes.clone();
        let mut names = LOGICAL.iter().filter(|(_, logical)| *logical == self.kind).map(|(name, _)| *name);
        let name = match self.kind {
            Type::Decimal { scale, precision } => {
                notes.parameters.insert(SCALE.to_owned(), scale.to_string());
                notes.parameters.extend(precision.map(|digits| (PRECISION.to_owned(), digits.to_string())));
                Some(DECIMAL)
            }
            Type::Fixed(size) => {
                notes.parameters.insert(FIXED_SIZE.to_owned(), size.to_string());
                None
            }
            Type::VariableDecimal => Some(VARIABLE_DECIMAL),
            _ => names.clone().find(|name| notes.is_named(name)).or_else(|| names.next()),
        };
        if let Some(name) = name.filter(|name| !notes.is_named(name)) {
            (notes.name, notes.version) = (Some(name.to_owned()), Some(1));
        }
        notes
    }

    /// What a union calls a branch of this type, unless it says otherwise. These are Avro's names.
    pub fn branch_name(&self) -> &str {
        match (&self.kind, &self.notes.name) {
            (Type::Struct(_) | Type::Enum(_) | Type::Fixed(_), Some(name)) => name,
            (Type::VariableDecimal, _) => VARIABLE_DECIMAL,
            (Type::Struct(_), None) => "struct",
            (kind, _) => match carrier(kind) {
                Type::Int8 | Type::Int16 | Type::Int32 => "int",
                Type::Int64 => "long",
                Type::Float32 => "float",
                Type::Float64 => "double",
                plain => plain.keyword(),
            },
        }
    }
}
