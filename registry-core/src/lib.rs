//! Schema registry client, framing and schema selection for Schemawire's formats.

mod comparison;
mod error;
mod format;
mod framing;
pub mod json;
pub mod model;
mod references;
mod schema;
mod settings;
mod source;

pub use comparison::Comparison;
pub use error::{Error, ErrorKind, Result};
pub use format::{Decode, Encode, Format, ReaderSchema, TypeSchema};
pub use framing::{Frame, FramingError, MessageIndexes, MessagePath, SchemaKey, Side};
pub use references::{MAX_REFERENCE_DEPTH, MAX_REFERENCES, ReferenceTarget, ResolvedReference, resolve_references};
pub use schema::{Checks, Difference, ParsedSchema};
pub use settings::Properties;
pub use source::{Import, SchemaSource};
