//! A whole Kafka record as a JSON line, which `consume` prints and `produce` reads.

use schemawire_registry_core::Error;
use schemawire_serde_kafka::{Header, RawRecord};
use serde::de::{Error as _, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::hex::parse_hex;
use super::plain::append_json;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"{"key": …, "value": …}"#)]
pub struct Envelope<'a> {
    #[serde(borrow, default)]
    pub key: Option<&'a RawValue>,
    /// It must be there even as null, so that a slip cannot send a tombstone.
    #[serde(borrow, deserialize_with = "Option::deserialize")]
    pub value: Option<&'a RawValue>,
    pub partition: Option<u16>,
    pub timestamp: Option<i64>,
    #[serde(default, deserialize_with = "header_list")]
    pub headers: Vec<HeaderText>,
    /// The broker chooses a new one.
    #[serde(rename = "offset")]
    _offset: Option<IgnoredAny>,
}

fn header_list<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<HeaderText>, D::Error> {
    let explain = |cause| D::Error::custom(format_args!(r#"headers must be [{{"name": …, "value": …}}]: {cause}"#));
    Vec::deserialize(list).map_err(explain)
}

/// A header has `hex` in place of `value` if its bytes are not text, and neither if it is null.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HeaderText {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hex: Option<String>,
}

impl From<&Header> for HeaderText {
    fn from(Header { name, value: bytes }: &Header) -> Self {
        let value = bytes.as_deref().and_then(|bytes| str::from_utf8(bytes).ok()).map(str::to_owned);
        let hex = bytes.as_ref().filter(|_| value.is_none()).map(const_hex::encode);
        Self { name: name.clone(), value, hex }
    }
}

impl TryFrom<HeaderText> for Header {
    type Error = Error;

    fn try_from(HeaderText { name, value, hex }: HeaderText) -> Result<Self, Error> {
        let value = match (value, hex) {
            (Some(_), Some(_)) => Err(Error::data("it has both a value and hex")),
            (value, None) => Ok(value.map(String::into_bytes)),
            (None, Some(hex)) => {
                let mut bytes = Vec::new();
                parse_hex(hex.as_bytes(), &mut bytes).map(|()| Some(bytes))
            }
        };
        Ok(Self { value: value.map_err(|error| error.at_key(&name).in_field("headers"))?, name })
    }
}

/// Appends the members that follow the key and the value.
pub fn append_metadata(record: &RawRecord, out: &mut Vec<u8>) -> Result<(), Error> {
    out.extend_from_slice(br#","partition":"#);
    append_json(&record.position.partition, out)?;
    out.extend_from_slice(br#","offset":"#);
    append_json(&record.position.offset, out)?;
    out.extend_from_slice(br#","timestamp":"#);
    append_json(&record.timestamp.to_millis(), out)?;
    out.extend_from_slice(br#","headers":"#);
    append_json(&Vec::from_iter(record.headers.iter().map(HeaderText::from)), out)
}
