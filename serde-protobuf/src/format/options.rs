//! The settings that only Protobuf has.

use schemawire_registry_core::{Checks, Error, ParsedSchema, Properties, Result, SchemaSource};

use crate::Schema;
use crate::schema::with_built_in_imports;

/// The settings that only Protobuf has. Give them to a builder's `options`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    register_built_ins: bool,
    schema_format: Option<SchemaFormat>,
    pub(super) message: Option<String>,
}

/// A form in which a serializer can send its schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SchemaFormat {
    /// Without `extend` blocks, `extensions` statements and custom options other than Confluent's.
    IgnoreExtensions,
    /// As a base64 descriptor.
    Serialized,
}

impl SchemaFormat {
    fn as_str(self) -> &'static str {
        match self {
            Self::IgnoreExtensions => "ignore_extensions",
            Self::Serialized => "serialized",
        }
    }

    fn parse(name: &str) -> Result<Self> {
        let known = [Self::IgnoreExtensions, Self::Serialized];
        known.into_iter().find(|format| format.as_str().eq_ignore_ascii_case(name)).ok_or_else(|| {
            Error::config(format_args!("schema.format is {name:?}; use ignore_extensions or serialized"))
        })
    }
}

impl Options {
    /// `skip.known.types`: whether built-in imports go without a reference. On by default.
    #[must_use]
    pub fn skip_known_types(mut self, on: bool) -> Self {
        self.register_built_ins = !on;
        self
    }

    /// `schema.format`: the form in which the schema is registered or looked up.
    #[must_use]
    pub fn schema_format(mut self, format: SchemaFormat) -> Self {
        self.schema_format = Some(format);
        self
    }

    /// `protobuf.message.name`: the message that JSON values are written as, with or without its package.
    /// The default is the schema's first.
    #[must_use]
    pub fn message(mut self, name: impl Into<String>) -> Self {
        self.message = Some(name.into());
        self
    }

    pub(super) fn from_properties(properties: &Properties) -> Result<Self> {
        Ok(Self {
            register_built_ins: properties.flag("skip.known.types")? == Some(false),
            schema_format: properties.non_empty("schema.format").map(SchemaFormat::parse).transpose()?,
            message: properties.non_empty("protobuf.message.name").map(str::to_owned),
        })
    }

    pub(super) fn prepare(&self, mut source: SchemaSource) -> Result<SchemaSource> {
        if self.register_built_ins {
            source = with_built_in_imports(&source)?;
        }
        if let Some(format) = self.schema_format {
            let schema = Schema::parse(&source.text, &source.imported_texts(), Checks::STORED)
                .map_err(|error| error.context("schema.format needs the text of every import"))?;
            source.text = schema.formatted_text(format.as_str())?.unwrap_or(source.text);
        }
        Ok(source)
    }
}
