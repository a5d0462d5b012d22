//! Keys that no schema describes.

use anyhow::{Context, Result};
use clap::ValueEnum;
use schemawire_registry_core::{Error, FormatName, Properties, Role, Side};
use schemawire_serde_kafka::{Integer, Long, PlainFormat};
use serde::Serialize;

use super::hex::{append_hex, parse_hex};
use super::lines::text;
use super::writer::parse;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum KeyFormat {
    /// A frame, as values are
    Schema,
    /// UTF-8 text
    String,
    /// Java's LongSerializer
    Long,
    /// Java's IntegerSerializer
    Int,
    /// Any bytes, as a string of hex digits
    Hex,
}

impl KeyFormat {
    /// The format of the Java class that the settings name for keys.
    pub fn from_properties(properties: &Properties, role: Role) -> Result<Option<Self>> {
        let setting = role.class_key(Side::Key);
        let Some(class) = properties.non_empty(&setting) else { return Ok(None) };
        let name = FormatName::of_class(class).with_context(|| format!("{setting} is unknown; add --key-format"))?;
        Ok(Some(match name {
            FormatName::Registry(_) => Self::Schema,
            FormatName::String | FormatName::Uuid => Self::String,
            FormatName::Long => Self::Long,
            FormatName::Integer => Self::Int,
            FormatName::ByteArray => Self::Hex,
        }))
    }

    /// Appends the bytes for a JSON value. A frame can be given as hex, like any bytes.
    pub fn write(self, json: &str, out: &mut Vec<u8>) -> Result<(), Error> {
        match self {
            Self::String => out.extend_from_slice(parse::<String>(json)?.as_bytes()),
            Self::Long => Long::encode(&parse(json)?, out),
            Self::Int => Integer::encode(&parse(json)?, out),
            Self::Hex | Self::Schema => parse_hex(parse::<String>(json)?.as_bytes(), out)?,
        }
        Ok(())
    }

    /// Appends the JSON value for some bytes.
    pub fn read(self, bytes: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
        match self {
            Self::String => append_json(text(bytes)?, out),
            Self::Long => append_json(&Long::decode(bytes)?, out),
            Self::Int => append_json(&Integer::decode(bytes)?, out),
            Self::Hex | Self::Schema => {
                out.push(b'"');
                append_hex(bytes, out).map(|()| out.push(b'"'))
            }
        }
    }
}

pub fn append_json(value: &(impl Serialize + ?Sized), out: &mut Vec<u8>) -> Result<(), Error> {
    serde_json::to_writer(out, value).map_err(Error::data)
}
