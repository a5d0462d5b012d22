//! The settings that only converters have.

use schemawire_registry_core::{Error, Properties, Result, is_registry_key};

/// The keys of Connect's converters that serializers do not know.
const OWN_KEYS: [&str; 2] = ["converter.encoding", "replace.null.with.default"];

/// Switches of Connect's converters that we have in one position. Asking for the other is an error.
const FIXED: [(&str, bool); 12] = [
    ("allow.optional.map.keys", false),
    ("discard.type.doc.default", false),
    ("flatten.singleton.unions", false),
    ("flatten.unions", false),
    ("generalized.sum.type.support", false),
    ("generate.index.for.unions", false),
    ("generate.struct.for.nulls", false),
    ("int.for.enums", false),
    ("optional.for.nullables", true),
    ("use.optional.for.nonrequired", true),
    ("wrapper.for.nullables", false),
    ("wrapper.for.raw.primitives", true),
];

#[derive(Clone, Copy, Default)]
pub(super) struct Options {
    pub numeric_decimals: bool,
    pub replaces_nulls: bool,
    pub scrubs_names: bool,
    pub omits_metadata: bool,
    pub closes_objects: bool,
    pub enums_as_strings: bool,
}

impl Options {
    /// `keys` are those of one side, without prefixes.
    pub fn read(keys: &Properties) -> Result<Self> {
        for (key, ours) in FIXED {
            if keys.flag(key)? == Some(!ours) {
                return Err(Error::config(format_args!("{key} can only be {ours} with these converters")));
            }
        }
        let is_utf8 = |encoding: &&str| encoding.replace('-', "").eq_ignore_ascii_case("UTF8");
        if let Some(encoding) = keys.non_empty("converter.encoding").filter(|encoding| !is_utf8(encoding)) {
            return Err(Error::config(format_args!("converter.encoding cannot be {encoding:?}, only UTF-8")));
        }
        let is = |key, value| keys.flag(key).map(|flag| flag == Some(value));
        Ok(Self {
            numeric_decimals: is_second(keys, "decimal.format", ["BASE64", "NUMERIC"])?,
            replaces_nulls: is("ignore.default.for.nullables", false)? || is("replace.null.with.default", true)?,
            scrubs_names: is("scrub.invalid.names", true)?,
            omits_metadata: is("connect.meta.data", false)?,
            closes_objects: is("object.additional.properties", false)?,
            enums_as_strings: is("enhanced.avro.schema.support", false)?
                || is("enhanced.protobuf.schema.support", false)?,
        })
    }
}

/// Refuses a key that starts with `prefix` and that we do not know. The first `skipped` bytes are no part of its name.
pub(super) fn check_keys(settings: &Properties, prefix: &str, skipped: usize) -> Result<()> {
    let is_known = |name: &str| is_registry_key(name) || OWN_KEYS.contains(&name);
    match settings.iter().find(|(key, _)| key.starts_with(prefix) && !is_known(&key[skipped..])) {
        Some((key, _)) => Err(Error::config(format_args!("the setting {:?} is unknown", settings.printable(key)))),
        None => Ok(()),
    }
}

/// The settings without those that a serializer would refuse as unknown.
pub(super) fn for_serializers(properties: &Properties) -> Properties {
    properties.without(|key| OWN_KEYS.iter().any(|own| key.ends_with(own)))
}

/// Which of two words a key has, in any letter case. The first is the default.
pub(super) fn is_second(keys: &Properties, key: &str, [first, second]: [&str; 2]) -> Result<bool> {
    match keys.non_empty(key).unwrap_or(first) {
        word if word.eq_ignore_ascii_case(first) => Ok(false),
        word if word.eq_ignore_ascii_case(second) => Ok(true),
        word => Err(Error::config(format_args!("{key} cannot be {word:?}: use {first} or {second}"))),
    }
}
