//! Avro, JSON Schema and Protobuf serializers for Kafka, compatible with Confluent's schema registry.
//!
//! A [`Client`] talks to the registry. A [`Serializer`] or [`Deserializer`] pairs it with a format, and each format's
//! module names that pair: `avro::AvroSerializer<T>`, `json_schema::JsonSerializer<T>`, `protobuf::ProtobufSerializer<T>`.
//! The `kafka` module has producers and consumers over the same formats.
//!
//! ```no_run
//! use schemawire::avro::{AvroSchema, AvroSerializer};
//!
//! #[derive(serde::Serialize, AvroSchema)]
//! struct Order {
//!     id: i64,
//! }
//!
//! # async fn run() -> schemawire::Result<()> {
//! let registry = schemawire::Client::new("http://localhost:8081")?;
//! let bytes = AvroSerializer::<Order>::new(&registry)?.serialize("orders", &Order { id: 7 }).await?;
//! # Ok(()) }
//! ```
//!
//! The manual is in the repository's `docs/` folder. What is hidden from this documentation may change in any release.

#[cfg(feature = "testing")]
pub mod testing;

pub use schemawire_registry_core::{
    Builder, Built, CacheStats, Cleanup, Client, ClientBuilder, ClientStats, ContextStrategy, Decode,
    DefaultReferenceSubjectStrategy, Deleted, Deserializer, DeserializerBuilder, Encode, Error, ErrorKind, Format,
    Frame, FramingError, IdHeader, IdPlacement, Identity, Import, Listing, MessageIndexes, OAuthClientCredentials,
    Properties, QualifiedReferenceSubjectStrategy, ReadOptions, RecordNameStrategy, ReferenceSubjectStrategy,
    ResolvedReference, ResolvedSchema, Result, SchemaKey, SchemaSearch, SchemaSource, Serialized, Serializer,
    SerializerBuilder, Side, SubjectStrategy, TlsMaterial, Token, TokenProvider, TopicNameStrategy,
    TopicRecordNameStrategy, TopicWriter, TypeSchema, WriteOptions, blocking, model, schema_text,
};
#[cfg(feature = "avro")]
pub use schemawire_serde_avro as avro;
#[cfg(feature = "json-schema")]
pub use schemawire_serde_json_schema as json_schema;
#[cfg(feature = "kafka")]
pub use schemawire_serde_kafka as kafka;
#[cfg(feature = "protobuf")]
pub use schemawire_serde_protobuf as protobuf;

/// Compiles and runs the manual's examples.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident: $file:literal,)*) => {$(
            #[doc = include_str!(concat!("../docs/", $file))]
            mod $name {}
        )*};
    }

    pages! {
        json_schema: "json-schema.md",
        avro: "avro.md",
        protobuf: "protobuf.md",
        readme: "../README.md",
        getting_started: "getting-started.md",
        kafka: "kafka.md",
        connect: "connect.md",
        codegen: "codegen.md",
        settings: "settings.md",
    }
}
