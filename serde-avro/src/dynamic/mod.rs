//! Values whose shape is known only at run time: JSON, and apache-avro's `Value`.

mod from_json;
mod generic;
mod to_json;

pub(crate) use from_json::JsonNode;
pub use generic::Generic;
pub(crate) use to_json::{base64_text, json_text, non_finite_text, widen};

/// JSON as people write it: a union is its bare value, bytes are base64, a decimal is a string with every digit, and
/// dates, times and durations are ISO 8601.
///
/// It is read as a `String` and written from any text. `serde_json::Value` follows the same rules with no wrapper.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PlainJson<T = String>(pub T);

/// Avro's JSON encoding, as Java's console tools use it: a union is `{"branch": value}`, bytes are the characters
/// U+0000 to U+00FF, and a logical type is its underlying value.
///
/// `T` is text or a `serde_json::Value`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AvroJson<T = String>(pub T);
