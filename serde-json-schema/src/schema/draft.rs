//! The releases of JSON Schema.

use schemawire_registry_core::json::Value;

/// A release of JSON Schema.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Draft {
    /// Draft 4.
    Draft4,
    /// Draft 6.
    Draft6,
    /// Draft 7, which applies where `$schema` is absent or unknown.
    #[default]
    Draft7,
    /// Draft 2019-09.
    Draft2019_09,
    /// Draft 2020-12.
    Draft2020_12,
}

impl Draft {
    /// The value of `$schema` that selects it.
    pub fn uri(self) -> &'static str {
        match self {
            Self::Draft4 => "http://json-schema.org/draft-04/schema#",
            Self::Draft6 => "http://json-schema.org/draft-06/schema#",
            Self::Draft7 => "http://json-schema.org/draft-07/schema#",
            Self::Draft2019_09 => "https://json-schema.org/draft/2019-09/schema",
            Self::Draft2020_12 => "https://json-schema.org/draft/2020-12/schema",
        }
    }

    pub(crate) fn from_uri(uri: &str) -> Option<Self> {
        fn essence(uri: &str) -> Option<&str> {
            uri.trim_end_matches('#').strip_prefix("http")?.trim_start_matches('s').strip_prefix("://")
        }
        let all = [Self::Draft4, Self::Draft6, Self::Draft7, Self::Draft2019_09, Self::Draft2020_12];
        all.into_iter().find(|draft| essence(draft.uri()) == essence(uri))
    }

    /// The draft that a schema's `$schema` names.
    pub(crate) fn of(schema: &Value) -> Option<Self> {
        Self::from_uri(schema.get("$schema")?.as_str()?)
    }

    /// Whether it has `unevaluatedProperties`, `dependentRequired`, `$anchor` and keywords beside a `$ref`.
    pub(crate) fn is_modern(self) -> bool {
        self >= Self::Draft2019_09
    }

    pub(crate) fn id_keyword(self) -> &'static str {
        if self == Self::Draft4 { "id" } else { "$id" }
    }
}
