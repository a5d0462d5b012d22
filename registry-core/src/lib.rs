//! Schema registry client, framing and schema selection for Schemawire's formats.

pub mod blocking;
mod client;
mod comparison;
mod compatibility;
mod deserializer;
mod error;
#[doc(hidden)]
pub mod files;
mod format;
mod framing;
pub mod json;
mod lru;
pub mod model;
mod references;
#[doc(hidden)]
pub mod runtime;
mod schema;
mod selection;
mod serializer;
mod settings;
mod snapshot;
mod source;
mod strategy;

pub use client::{
    CacheStats, Cleanup, Client, ClientBuilder, ClientStats, Deleted, Listing, OAuthClientCredentials, ReadOptions,
    ResolvedSchema, SchemaSearch, Token, TokenProvider, WriteOptions, crypto_provider, https_config,
};
pub use comparison::Comparison;
pub use compatibility::{AnySchema, Conflict, Direction, DynSchema};
pub use deserializer::Deserializer;
pub use error::{Error, ErrorKind, Result};
pub use format::{Decode, Encode, Format, ReaderSchema, TypeSchema, schema_text};
pub use framing::{Frame, FramingError, MessageIndexes, MessagePath, SchemaKey, Side};
pub use references::{MAX_REFERENCE_DEPTH, MAX_REFERENCES, ReferenceTarget, ResolvedReference, resolve_references};
pub use schema::{Checks, Difference, ParsedSchema};
pub use selection::{Builder, DeserializerBuilder, IdPlacement, SerializerBuilder, describe_mismatch};
pub use serializer::{IdHeader, Serialized, Serializer, TopicWriter};
pub use settings::{FormatName, Identity, Jaas, Properties, Role, TlsMaterial, is_registry_key};
pub use source::{Import, SchemaSource};
pub use strategy::{
    ContextStrategy, DefaultReferenceSubjectStrategy, QualifiedReferenceSubjectStrategy, RecordNameStrategy,
    ReferenceSubjectStrategy, SubjectStrategy, TopicNameStrategy, TopicRecordNameStrategy,
};
