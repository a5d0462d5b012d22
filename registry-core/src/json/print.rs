//! Compact printing.

use std::fmt::{self, Display, Formatter, Write};

use super::Value;
use super::number::NON_FINITE;

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => f.write_str(if *value { "true" } else { "false" }),
            Self::Number(number) if NON_FINITE.contains(&number.as_str()) => quote(number.as_str(), f),
            Self::Number(number) => f.write_str(number.as_str()),
            Self::String(text) => quote(text, f),
            Self::Array(items) => {
                f.write_char('[')?;
                for (position, item) in items.iter().enumerate() {
                    f.write_str(if position == 0 { "" } else { "," })?;
                    item.fmt(f)?;
                }
                f.write_char(']')
            }
            Self::Object(members) => {
                f.write_char('{')?;
                for (position, (key, value)) in members.iter().enumerate() {
                    f.write_str(if position == 0 { "" } else { "," })?;
                    quote(key, f)?;
                    f.write_char(':')?;
                    value.fmt(f)?;
                }
                f.write_char('}')
            }
        }
    }
}

// `serde_json` writes hexadecimal escapes in lower case and Java in upper case, which would change a schema's GUID.
fn quote(mut text: &str, f: &mut Formatter<'_>) -> fmt::Result {
    f.write_char('"')?;
    while let Some(position) = text.bytes().position(|byte| matches!(byte, b'"' | b'\\' | ..b' ')) {
        f.write_str(&text[..position])?;
        match text.as_bytes()[position] {
            b'"' => f.write_str("\\\""),
            b'\\' => f.write_str("\\\\"),
            b'\x08' => f.write_str("\\b"),
            b'\x0c' => f.write_str("\\f"),
            b'\n' => f.write_str("\\n"),
            b'\r' => f.write_str("\\r"),
            b'\t' => f.write_str("\\t"),
            control => write!(f, "\\u{control:04X}"),
        }?;
        text = &text[position + 1..];
    }
    f.write_str(text)?;
    f.write_char('"')
}
