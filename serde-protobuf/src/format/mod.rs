//! Protobuf as a format of the generic serializer and deserializer.

mod dynamic;
mod fit;
mod json;
mod options;
mod typed;

use std::marker::PhantomData;

use schemawire_registry_core::{Deserializer, Error, MessageIndexes, ParsedSchema, Serializer};

pub use self::json::to_json;
pub use self::options::{Options, SchemaFormat};
use crate::{MAX_NESTING, Schema};

/// The Protobuf format for values of type `T`. The [crate's page](crate) lists the types.
#[derive(Debug)]
pub struct Protobuf<T>(PhantomData<fn() -> T>);

/// Writes Protobuf messages, each after its schema id and message indexes.
pub type ProtobufSerializer<T> = Serializer<Protobuf<T>>;

/// Reads Protobuf messages. One of another type than `T` holds is an error.
pub type ProtobufDeserializer<T> = Deserializer<Protobuf<T>>;

#[cold]
fn unexpected_message(writer: &Schema, indexes: MessageIndexes<'_>, expected: &str) -> Error {
    match writer.name_at(indexes) {
        Some(name) => {
            Error::schema(format_args!("the record holds a `{name}`, and this deserializer reads {expected}"))
        }
        None => {
            let positions: Vec<_> = indexes.iter().take(MAX_NESTING + 1).collect();
            Error::data(format_args!("the writer's schema has no message at the indexes {positions:?}"))
        }
    }
}

#[cold]
fn missing_message(name: &str) -> Error {
    Error::data(format_args!("the chosen schema does not define the message `{name}`"))
}

#[cold]
fn malformed(cause: prost::DecodeError) -> Error {
    Error::data(&cause).with_source(cause)
}
