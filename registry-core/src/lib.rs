//! Schema registry client, framing and schema selection for Schemawire's formats.
//!
//! What is hidden from this documentation serves Schemawire's other crates, and may change in any release.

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
#[doc(hidden)]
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
    ResolvedSchema, SchemaSearch, Token, TokenProvider, WriteOptions,
};
pub use deserializer::Deserializer;
pub use error::{Error, ErrorKind, Result};
pub use format::{Decode, Encode, Format, TypeSchema, schema_text};
pub use framing::{Frame, FramingError, MessageIndexes, SchemaKey, Side};
pub use references::ResolvedReference;
pub use selection::{Builder, Built, DeserializerBuilder, IdPlacement, SerializerBuilder};
pub use serializer::{IdHeader, Serialized, Serializer, TopicWriter};
pub use settings::{Identity, Properties, TlsMaterial};
pub use source::{Import, SchemaSource};
pub use strategy::{
    ContextStrategy, DefaultReferenceSubjectStrategy, QualifiedReferenceSubjectStrategy, RecordNameStrategy,
    ReferenceSubjectStrategy, SubjectStrategy, TopicNameStrategy, TopicRecordNameStrategy,
};
#[doc(hidden)]
pub use {
    client::{crypto_provider, https_config},
    comparison::Comparison,
    compatibility::{AnySchema, Conflict, Direction, DynSchema},
    format::ReaderSchema,
    framing::MessagePath,
    references::{MAX_REFERENCE_DEPTH, MAX_REFERENCES, ReferenceTarget, resolve_references},
    schema::{Checks, Difference, ParsedSchema},
    selection::describe_mismatch,
    settings::{FormatName, Jaas, Role, is_registry_key},
};
