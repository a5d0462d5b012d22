//! The converter of one side of a record.
//!
//! Its futures are boxed so that the three formats are compiled here, and not in every build of a user's program.

use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use schemawire_registry_core::model::{ErrorCode, SchemaType};
use schemawire_registry_core::{Error, FormatName, Properties, Result, Role, Serialized, Side};

use super::Data;
use super::avro::AvroDialect;
use super::dialect::Registered;
use super::json::JsonDialect;
use super::options::{Options, check_keys};
use super::plain::Plain;
use super::protobuf::ProtobufDialect;
use crate::Header;
use crate::record::last_header;

const DEFAULT_CACHE_SIZE: u64 = 1_000;

/// Turns the keys or the values of records into [`Data`], and back. Clones share everything.
///
/// # Errors
/// [`Error::is_bad_record`] tells a record that cannot be converted from a failure that says nothing about it.
#[derive(Clone)]
pub struct Converter(Arc<Shared>);

struct Shared {
    class: String,
    side: Side,
    backend: Backend,
}

enum Backend {
    Avro(Registered<AvroDialect>),
    JsonSchema(Registered<JsonDialect>),
    Protobuf(Registered<ProtobufDialect>),
    Plain(Plain),
}

impl Converter {
    /// The converter whose class `key.converter` or `value.converter` names, configured by the keys below that one.
    /// Keys without a prefix count for both sides.
    ///
    /// # Errors
    /// A `Config` error naming the key that is missing, misspelt or invalid.
    pub fn from_properties(properties: &Properties, side: Side) -> Result<Self> {
        let class_key = Role::Converter.class_key(side);
        let class = properties
            .non_empty(&class_key)
            .ok_or_else(|| Error::config(format_args!("the setting {class_key} is required")))?;
        let keys = properties.for_side(side, Role::Converter);
        let options = Options::read(&keys)?;
        let capacity = keys.parsed("schemas.cache.size")?.or(keys.parsed("schemas.cache.config")?);
        let capacity = capacity.unwrap_or(DEFAULT_CACHE_SIZE).max(1);
        let backend = match FormatName::of_class(class) {
            Some(FormatName::Registry(SchemaType::Avro)) => {
                Backend::Avro(Registered::new(properties, side, options, capacity)?)
            }
            Some(FormatName::Registry(SchemaType::Json)) => {
                Backend::JsonSchema(Registered::new(properties, side, options, capacity)?)
            }
            Some(FormatName::Registry(SchemaType::Protobuf)) => {
                Backend::Protobuf(Registered::new(properties, side, options, capacity)?)
            }
            _ => {
                let prefix = format!("{class_key}.");
                check_keys(properties, &prefix, prefix.len())?;
                Backend::Plain(Plain::new(class, &keys, options).map_err(|error| error.context(&class_key))?)
            }
        };
        Ok(Self(Arc::new(Shared { class: class.to_owned(), side, backend })))
    }

    /// Reads one side of a record, whose schema id may be in `headers`. Null gives `None`.
    pub fn to_data<'a>(
        &'a self,
        topic: &'a str,
        payload: Option<&'a [u8]>,
        headers: &'a [Header],
    ) -> BoxFuture<'a, Result<Option<Data>>> {
        Box::pin(async move {
            let Some(payload) = payload else { return Ok(None) };
            let id = last_header(headers, self.0.side.header_name());
            match &self.0.backend {
                Backend::Avro(format) => format.deserializer.deserialize_with_header(topic, payload, id).await,
                Backend::JsonSchema(format) => format.deserializer.deserialize_with_header(topic, payload, id).await,
                Backend::Protobuf(format) => format.deserializer.deserialize_with_header(topic, payload, id).await,
                Backend::Plain(format) => format.read(payload),
            }
            .map(Some)
        })
    }

    /// Writes one side of a record, and registers or looks up its schema at first use. `None` gives null.
    pub fn to_bytes<'a>(&'a self, topic: &'a str, data: Option<&'a Data>) -> BoxFuture<'a, Result<Serialized>> {
        Box::pin(async move {
            let Some(data) = data else { return Ok(Serialized::default()) };
            match &self.0.backend {
                Backend::Avro(format) => format.write(topic, data).await,
                Backend::JsonSchema(format) => {
                    format.write(topic, data).await.map_err(|error| explain_open_objects(error, &format.options))
                }
                Backend::Protobuf(format) => format.write(topic, data).await,
                Backend::Plain(format) => Ok(Serialized { payload: format.write(data)?, header: None }),
            }
        })
    }

    pub(super) fn side(&self) -> Side {
        self.0.side
    }

    pub(super) fn class(&self) -> &str {
        &self.0.class
    }

    pub(super) fn uses_registry(&self) -> bool {
        !matches!(self.0.backend, Backend::Plain(_))
    }
}

/// Adding a field is the usual change, and the registry's refusal cannot know of the setting that allows it.
fn explain_open_objects(error: Error, options: &Options) -> Error {
    if options.closes_objects || error.code() != Some(ErrorCode::INCOMPATIBLE_SCHEMA) {
        return error;
    }
    error.context("a JSON Schema can gain fields only if it was registered with object.additional.properties=false")
}

impl fmt::Debug for Converter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Converter").field("class", &self.0.class).field("side", &self.0.side).finish_non_exhaustive()
    }
}
