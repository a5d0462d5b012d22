//! Protobuf schemas, serializer and deserializer for Schemawire.
//!
//! [`ProtobufSerializer<T>`] and [`ProtobufDeserializer<T>`] work with four kinds of `T`:
//!
//! | `T` | Its schema |
//! |---|---|
//! | A prost message from [`include_protos!`] | Its own file, with the imports as references |
//! | An enum of such messages, from [`message_enum!`] | The file that holds them all |
//! | [`DynamicMessage`] | Given as text or by [`schema_source`], or else the registry's |
//! | `serde_json::Value`, in Protobuf's canonical JSON | The same |

mod format;
mod message;
mod schema;

pub use format::{Options, Protobuf, ProtobufDeserializer, ProtobufSerializer, SchemaFormat, to_json};
pub use message::{MessageSet, TypedMessage};
pub use prost_reflect::DynamicMessage;
pub use schema::schema_source;
#[doc(hidden)]
pub use schema::{MAX_NESTING, Schema, imports, is_built_in};
pub use {prost, prost_reflect, prost_types};
