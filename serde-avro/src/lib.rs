//! Avro schemas, codec, serializer and deserializer for Schemawire.
//!
//! [`AvroSerializer`] and [`AvroDeserializer`] work with a registry. [`Encoder`] and [`Decoder`] are the codec alone:
//!
//! ```
//! use schemawire_serde_avro::{AvroSchema, Decoder, Encoder};
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Debug, PartialEq, Serialize, Deserialize, AvroSchema)]
//! struct Order {
//!     id: i64,
//!     note: Option<String>,
//! }
//!
//! let schema = Order::schema()?;
//! let bytes = Encoder::new(&schema).encode(&Order { id: 7, note: None })?;
//! assert_eq!(Decoder::new(&schema)?.decode::<Order>(&bytes)?, Order { id: 7, note: None });
//! # Ok::<(), schemawire_registry_core::Error>(())
//! ```

pub mod codegen;
mod decode;
mod describe;
mod dynamic;
mod encode;
mod format;
mod label;
mod logical;
mod options;
#[doc(hidden)]
pub mod schema;
mod wire;

pub use apache_avro;
#[doc(hidden)]
pub use codegen::embedded::Embedded;
pub use decode::{Decoder, FromAvro};
pub use describe::{AvroSchema, Definitions, Description};
pub use dynamic::{AvroJson, Generic, PlainJson};
pub use encode::{Encoder, ToAvro};
pub use format::{Avro, AvroDeserializer, AvroSerializer, GenericAvro, GenericAvroDeserializer, GenericAvroSerializer};
pub use options::AvroOptions;
pub use schema::Schema;
pub use schemawire_serde_avro_derive::AvroSchema;

/// What the derive's output and the converters use. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use schemawire_registry_core::{Result, SchemaSource};
    pub use serde::Serialize;

    pub use crate::describe::{FieldDefault, FieldSpec, Fields, Named, Refinement};
    pub use crate::encode::ValueWriter;
}
