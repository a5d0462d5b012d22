//! The formats of Kafka's own Java serializers, which use no registry.

use schemawire_registry_core::{Error, FormatName, IdHeader, Properties, Result, Role, Side};

use crate::{ReadFormat, ReadFormatFromProperties, WriteFormat, WriteFormatFromProperties};

/// A format with no schema.
pub trait PlainFormat {
    /// What is written.
    type Input: ?Sized;
    /// What is read.
    type Output;
    /// The Java classes that it matches.
    const NAME: FormatName;

    /// Appends the bytes.
    fn encode(value: &Self::Input, out: &mut Vec<u8>);

    /// Reads the bytes.
    ///
    /// # Errors
    /// A `Data` error if they are not of this format.
    fn decode(payload: &[u8]) -> Result<Self::Output>;
}

/// Text, as Java's `StringSerializer` writes it. Bytes that are not UTF-8 are an error, where Java would replace them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Utf8;

/// Bytes as they are.
#[derive(Clone, Copy, Debug, Default)]
pub struct ByteArray;

/// An `i64`, as Java's `LongSerializer` writes it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Long;

/// An `i32`, as Java's `IntegerSerializer` writes it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Integer;

/// A [`uuid::Uuid`] as text, as Java's `UUIDSerializer` writes it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Uuid;

impl PlainFormat for Utf8 {
    type Input = str;
    type Output = String;
    const NAME: FormatName = FormatName::String;

    fn encode(value: &str, out: &mut Vec<u8>) {
        out.extend_from_slice(value.as_bytes());
    }

    fn decode(payload: &[u8]) -> Result<String> {
        str::from_utf8(payload)
            .map(str::to_owned)
            .map_err(|cause| Error::data(format_args!("the text is not UTF-8: {cause}")))
    }
}

impl PlainFormat for ByteArray {
    type Input = [u8];
    type Output = Vec<u8>;
    const NAME: FormatName = FormatName::ByteArray;

    fn encode(value: &[u8], out: &mut Vec<u8>) {
        out.extend_from_slice(value);
    }

    fn decode(payload: &[u8]) -> Result<Vec<u8>> {
        Ok(payload.to_vec())
    }
}

impl PlainFormat for Long {
    type Input = i64;
    type Output = i64;
    const NAME: FormatName = FormatName::Long;

    fn encode(value: &i64, out: &mut Vec<u8>) {
        out.extend_from_slice(&value.to_be_bytes());
    }

    fn decode(payload: &[u8]) -> Result<i64> {
        exactly(payload).map(i64::from_be_bytes)
    }
}

impl PlainFormat for Integer {
    type Input = i32;
    type Output = i32;
    const NAME: FormatName = FormatName::Integer;

    fn encode(value: &i32, out: &mut Vec<u8>) {
        out.extend_from_slice(&value.to_be_bytes());
    }

    fn decode(payload: &[u8]) -> Result<i32> {
        exactly(payload).map(i32::from_be_bytes)
    }
}

impl PlainFormat for Uuid {
    type Input = uuid::Uuid;
    type Output = uuid::Uuid;
    const NAME: FormatName = FormatName::Uuid;

    fn encode(value: &uuid::Uuid, out: &mut Vec<u8>) {
        Utf8::encode(value.hyphenated().encode_lower(&mut uuid::Uuid::encode_buffer()), out);
    }

    fn decode(payload: &[u8]) -> Result<uuid::Uuid> {
        uuid::Uuid::try_parse_ascii(payload).map_err(|_| Error::data("the bytes are not a UUID in text form"))
    }
}

fn exactly<const N: usize>(payload: &[u8]) -> Result<[u8; N]> {
    payload
        .try_into()
        .map_err(|_| Error::data(format_args!("the number must have {N} bytes, and has {}", payload.len())))
}

pub(crate) fn check_settings(name: FormatName, properties: &Properties, side: Side, role: Role) -> Result<()> {
    name.check(properties, side, role)?;
    let own_key = format!("{}.encoding", role.class_key(side));
    let shared_key = own_key.split_once('.').map_or("", |(_, rest)| rest);
    let encoding = properties.non_empty(&own_key).or(properties.non_empty(shared_key));
    match encoding.filter(|_| matches!(name, FormatName::String | FormatName::Uuid)) {
        Some(encoding) if !encoding.replace('-', "").eq_ignore_ascii_case("UTF8") => {
            Err(Error::config(format_args!("{own_key} cannot be {encoding:?}: only UTF-8 is supported")))
        }
        _ => Ok(()),
    }
}

// The registry formats have the one blanket implementation that coherence allows.
macro_rules! record_formats {
    ($($format:ident),+) => {$(
        impl WriteFormat for $format {
            type Input = <Self as PlainFormat>::Input;
            type Serializer = Self;

            #[inline]
            async fn write(_: &Self, _topic: &str, value: &Self::Input, out: &mut Vec<u8>) -> Result<Option<IdHeader>> {
                Self::encode(value, out);
                Ok(None)
            }

            fn side(_: &Self) -> Option<Side> {
                None
            }
        }

        impl WriteFormatFromProperties for $format {
            fn serializer(properties: &Properties, side: Side) -> Result<Self> {
                check_settings(Self::NAME, properties, side, Role::Serializer).map(|()| Self)
            }
        }

        impl ReadFormat for $format {
            type Output = <Self as PlainFormat>::Output;
            type Deserializer = Self;

            #[inline]
            fn read_now(_: &Self, _topic: &str, payload: &[u8], _id_header: Option<&[u8]>) -> Option<Result<Self::Output>> {
                Some(Self::decode(payload))
            }

            async fn read(_: &Self, _topic: &str, payload: &[u8], _id_header: Option<&[u8]>) -> Result<Self::Output> {
                Self::decode(payload)
            }

            fn side(_: &Self) -> Option<Side> {
                None
            }
        }

        impl ReadFormatFromProperties for $format {
            fn deserializer(properties: &Properties, side: Side) -> Result<Self> {
                check_settings(Self::NAME, properties, side, Role::Deserializer).map(|()| Self)
            }
        }
    )+};
}

record_formats!(Utf8, ByteArray, Long, Integer, Uuid);
