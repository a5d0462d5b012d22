//! What the targets share.

mod mutate;

pub use mutate::mutate_json;
use schemawire_registry_core::model::CompatibilityPolicy;
use schemawire_registry_core::{Checks, ParsedSchema};

/// Cuts an input at its first two 0xFF bytes, which no UTF-8 text holds, into two texts and a payload.
pub fn split(input: &[u8]) -> Option<(&str, &str, &[u8])> {
    let mut parts = input.splitn(3, |&byte| byte == 0xff);
    let mut next = || parts.next().unwrap_or_default();
    Some((str::from_utf8(next()).ok()?, str::from_utf8(next()).ok()?, next()))
}

/// Parses a schema as a stored one.
pub fn parse<S: ParsedSchema>(text: &str) -> Option<S> {
    S::parse(text, &[], Checks::STORED).ok()
}

/// Does all that the registry does with two versions of a schema, and returns the first if it is valid.
pub fn exercise<S: ParsedSchema>(text: &str, other: &str) -> Option<S> {
    let schema: S = parse(text)?;
    let _ = (schema.name(), schema.field_names(), schema.retagged_text(&[], &schema.tags()));

    // A text that the registry accepted must load again, and registering what it serves must not make a new id.
    if S::parse(text, &[], Checks::NEW).is_ok() {
        let stored = schema.stored_text();
        assert_eq!(reparse::<S>(&stored).stored_text(), stored);
        if let Ok(normalized) = schema.normalized_text() {
            assert_eq!(reparse::<S>(&normalized).normalized_text().unwrap(), normalized);
        }
    }

    let _ = S::parse(text, &[], Checks { new_schema: true, fields: true });
    if let Some(other) = parse::<S>(other) {
        let _ = schema.differences(&other, CompatibilityPolicy::Strict);
        let _ = other.differences(&schema, CompatibilityPolicy::Lenient);
    }
    Some(schema)
}

/// Parses a text that we wrote.
#[track_caller]
pub fn reparse<S: ParsedSchema>(text: &str) -> S {
    S::parse(text, &[], Checks::STORED).unwrap_or_else(|error| panic!("{error}, in our own text:\n{text}"))
}
