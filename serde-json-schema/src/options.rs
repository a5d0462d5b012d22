//! The settings that only JSON has.

use schemawire_registry_core::{Error, Properties, Result};

use crate::Draft;

/// The settings of JSON serializers and deserializers. Each method names the key that it stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct JsonOptions {
    pub(crate) validates: bool,
    pub(crate) refuses_unknown: bool,
    pub(crate) omits_nulls: bool,
    pub(crate) indents: bool,
    pub(crate) draft: Draft,
    pub(crate) one_of_for_nullables: bool,
}

impl Default for JsonOptions {
    fn default() -> Self {
        Self {
            validates: true,
            refuses_unknown: false,
            omits_nulls: false,
            indents: false,
            draft: Draft::default(),
            one_of_for_nullables: false,
        }
    }
}

impl JsonOptions {
    /// `json.fail.invalid.schema`: validates each value written or read. On by default.
    pub fn validate(self, on: bool) -> Self {
        Self { validates: on, ..self }
    }

    /// `json.fail.unknown.properties`: refuses a property for which the struct has no field. Off by default, so that an
    /// old struct reads newer messages.
    pub fn fail_unknown_properties(self, on: bool) -> Self {
        Self { refuses_unknown: on, ..self }
    }

    /// `json.default.property.inclusion=NON_NULL`: leaves out each property whose value is null.
    pub fn omit_nulls(self, on: bool) -> Self {
        Self { omits_nulls: on, ..self }
    }

    /// `json.indent.output`: writes a line for each property and item.
    pub fn indent(self, on: bool) -> Self {
        Self { indents: on, ..self }
    }

    /// `json.schema.spec.version`: the draft of a derived schema. Draft 7 by default.
    pub fn draft(self, draft: Draft) -> Self {
        Self { draft, ..self }
    }

    /// `json.oneof.for.nullables`: derives an `Option` as a `oneOf` with null, as Java does by default.
    pub fn one_of_for_nullables(self, on: bool) -> Self {
        Self { one_of_for_nullables: on, ..self }
    }

    /// Reads the `json.*` keys.
    ///
    /// # Errors
    /// A `Config` error naming the key whose value is invalid.
    pub fn from_properties(properties: &Properties) -> Result<Self> {
        let drafts = [
            ("draft_4", Draft::Draft4),
            ("draft_6", Draft::Draft6),
            ("draft_7", Draft::Draft7),
            ("draft_2019_09", Draft::Draft2019_09),
            ("draft_2020_12", Draft::Draft2020_12),
        ];
        let inclusions = [("ALWAYS", false), ("USE_DEFAULTS", false), ("NON_NULL", true), ("NON_ABSENT", true)];
        let is_on = |key| properties.flag(key).map(|flag| flag.unwrap_or(false));
        Ok(Self {
            validates: properties.flag("json.fail.invalid.schema")?.unwrap_or(true),
            refuses_unknown: is_on("json.fail.unknown.properties")?,
            omits_nulls: choice(properties, "json.default.property.inclusion", &inclusions)?,
            indents: is_on("json.indent.output")?,
            draft: choice(properties, "json.schema.spec.version", &drafts)?,
            one_of_for_nullables: is_on("json.oneof.for.nullables")?,
        })
    }
}

fn choice<T: Copy + Default>(properties: &Properties, key: &str, choices: &[(&str, T)]) -> Result<T> {
    let Some(given) = properties.non_empty(key) else { return Ok(T::default()) };
    choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(given)).map(|&(_, value)| value).ok_or_else(|| {
        let words: Vec<_> = choices.iter().map(|&(word, _)| word).collect();
        Error::config(format_args!("{key} is {given:?}, and must be one of {}", words.join(", ")))
    })
}
