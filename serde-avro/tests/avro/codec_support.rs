//! Short forms of the codec's calls.

use std::fmt::Debug;

use schemawire_registry_core::{ErrorKind, Result};
use schemawire_serde_avro::{AvroSchema, Decoder, Encoder, FromAvro, Schema, ToAvro};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn schema(text: &str) -> Schema {
    text.parse().unwrap_or_else(|error| panic!("{error}: {text}"))
}

/// The bytes that pairs of hex digits spell. Spaces are ignored.
pub fn hex(text: &str) -> Vec<u8> {
    let digits = text.replace(' ', "");
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

pub fn encode(text: &str, value: &(impl ToAvro + ?Sized)) -> Result<Vec<u8>> {
    Encoder::new(&schema(text)).encode(value)
}

pub fn decode<'de, T: FromAvro<'de>>(text: &str, bytes: &'de [u8]) -> Result<T> {
    Decoder::new(&schema(text))?.decode(bytes)
}

pub fn resolve<'de, T: FromAvro<'de>>(writer: &str, reader: &str, bytes: &'de [u8]) -> Result<T> {
    Decoder::resolving(&schema(writer), &schema(reader))?.decode(bytes)
}

/// Checks that `value` and the bytes give each other. Reading is done twice, since a plan learns from the first time.
#[track_caller]
pub fn assert_wire<T: Serialize + DeserializeOwned + PartialEq + Debug>(text: &str, value: T, bytes: &str) {
    let (bytes, decoder) = (hex(bytes), Decoder::new(&schema(text)).unwrap());
    assert_eq!(encode(text, &value).unwrap(), bytes, "writing {value:?}");
    for _ in 0..2 {
        assert_eq!(decoder.decode::<T>(&bytes).unwrap(), value);
    }
}

/// Checks that `value` survives its derived schema, with and without that as the reader's.
#[track_caller]
pub fn assert_round_trip<T: AvroSchema + Serialize + DeserializeOwned + PartialEq + Debug>(value: T) {
    let schema = T::schema().unwrap();
    let bytes = Encoder::new(&schema).encode(&value).unwrap();
    for decoder in [Decoder::new(&schema), Decoder::for_type::<T>(&schema)] {
        assert_eq!(decoder.unwrap().decode::<T>(&bytes).unwrap(), value);
    }
}

/// Writes `value` with its derived schema and reads it with that of `T`.
pub fn evolve<W: AvroSchema + Serialize, T: AvroSchema + DeserializeOwned>(value: &W) -> Result<T> {
    let writer = W::schema()?;
    Decoder::for_type::<T>(&writer)?.decode(&Encoder::new(&writer).encode(value)?)
}

/// Checks for a `Data` error whose text holds `expected`.
#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T>, expected: &str) {
    let error = result.expect_err(expected);
    assert!(error.to_string().contains(expected), "{expected:?} is not in: {error}");
    assert_eq!(error.kind(), ErrorKind::Data);
}

/// Checks for a `Schema` error whose text holds `expected`: the reader is at fault, not the record.
#[track_caller]
pub fn assert_mismatch<T: Debug>(result: Result<T>, expected: &str) {
    let error = result.expect_err(expected);
    assert!(error.to_string().contains(expected), "{expected:?} is not in: {error}");
    assert_eq!(error.kind(), ErrorKind::Schema);
}
