//! The Java class names that choose a format.

use std::fmt;

use super::{Properties, Role, invalid_value};
use crate::model::SchemaType;
use crate::{Result, Side};

/// A format as a properties file names it: `value.serializer=io.confluent.kafka.serializers.KafkaAvroSerializer`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FormatName {
    /// One of the registry's formats.
    Registry(SchemaType),
    /// UTF-8 text.
    String,
    /// Bytes as they are.
    ByteArray,
    /// A big-endian integer of 64 bits.
    Long,
    /// A big-endian integer of 32 bits.
    Integer,
    /// A UUID as text.
    Uuid,
}

impl FormatName {
    /// The format of a Java serializer, deserializer or converter class, with or without its package.
    pub fn of_class(class: &str) -> Option<Self> {
        let name = simple_name(class);
        let stem = ["Serializer", "Deserializer", "Converter"].iter().find_map(|suffix| name.strip_suffix(suffix))?;
        Some(match stem {
            "KafkaAvro" | "Avro" => Self::Registry(SchemaType::Avro),
            "KafkaJsonSchema" | "JsonSchema" => Self::Registry(SchemaType::Json),
            "KafkaProtobuf" | "Protobuf" => Self::Registry(SchemaType::Protobuf),
            "String" => Self::String,
            "ByteArray" | "ByteBuffer" | "Bytes" => Self::ByteArray,
            "Long" => Self::Long,
            "Integer" => Self::Integer,
            "UUID" => Self::Uuid,
            _ => return None,
        })
    }

    /// Checks that `properties` names no other format for this side.
    ///
    /// # Errors
    /// A `Config` error naming the key.
    pub fn check(self, properties: &Properties, side: Side, role: Role) -> Result<()> {
        let keys = [role, Role::Converter].map(|role| role.class_key(side));
        match keys.iter().find_map(|key| Some((key, properties.non_empty(key)?))) {
            Some((key, class)) if Self::of_class(class) != Some(self) => {
                Err(invalid_value(key, class, format_args!("the program's type for the {side} uses {self}")))
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Display for FormatName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Registry(schema_type) => schema_type.fmt(f),
            plain => write!(f, "plain {plain:?}"),
        }
    }
}

/// A Java class's name without its package.
pub(crate) fn simple_name(class: &str) -> &str {
    class.rsplit_once('.').map_or(class, |(_, name)| name)
}
