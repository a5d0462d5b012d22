//! What operators set on a registry, a context or a subject.

use serde::{Deserialize, Serialize};

use super::{Metadata, RuleSet, word_enum};

word_enum! {
    /// Which schemas a new version must get along with.
    #[derive(Default)]
    CompatibilityLevel, "a compatibility level" {
        /// Any valid schema passes.
        None = "NONE",
        /// The new schema reads data written with the latest version.
        #[default]
        Backward = "BACKWARD",
        /// The new schema reads data written with any live version.
        BackwardTransitive = "BACKWARD_TRANSITIVE",
        /// The latest version reads data written with the new schema.
        Forward = "FORWARD",
        /// Every live version reads data written with the new schema.
        ForwardTransitive = "FORWARD_TRANSITIVE",
        /// Backward and forward.
        Full = "FULL",
        /// Backward and forward, with every live version.
        FullTransitive = "FULL_TRANSITIVE",
    }
}

impl CompatibilityLevel {
    /// Whether the new schema must read old data.
    pub(crate) fn is_backward(self) -> bool {
        matches!(self, Self::Backward | Self::BackwardTransitive | Self::Full | Self::FullTransitive)
    }

    /// Whether old schemas must read new data.
    pub(crate) fn is_forward(self) -> bool {
        matches!(self, Self::Forward | Self::ForwardTransitive | Self::Full | Self::FullTransitive)
    }

    /// Whether every live version counts, and not only the latest.
    pub(crate) fn is_transitive(self) -> bool {
        matches!(self, Self::BackwardTransitive | Self::ForwardTransitive | Self::FullTransitive)
    }
}

word_enum! {
    /// How strictly changes to the properties of a JSON Schema are judged.
    #[derive(Default)]
    #[non_exhaustive]
    CompatibilityPolicy, "a compatibility policy" {
        /// The reader must accept everything that the writer's schema allows.
        #[default]
        Strict = "STRICT",
        /// Writers are trusted to send only the properties that they declare.
        Lenient = "LENIENT",
    }
}

word_enum! {
    /// Which writes are allowed.
    #[derive(Default)]
    #[non_exhaustive]
    Mode, "a mode" {
        /// Every write but an import.
        #[default]
        ReadWrite = "READWRITE",
        /// No write but a change of mode.
        ReadOnly = "READONLY",
        /// The same as `ReadOnly`.
        ReadOnlyOverride = "READONLY_OVERRIDE",
        /// New versions must bring their own ids.
        Import = "IMPORT",
        /// The same as `Import`, and valid only on `:.__GLOBAL:`.
        Forward = "FORWARD",
    }
}

/// The config of a registry, context or subject. An absent field is inherited.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Config {
    /// The subject that this one stands for. Never inherited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alias: Option<String>,
    /// Stored for encryption clients.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alias_for_deks: Option<String>,
    /// Whether requests are normalized without asking.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub normalize: Option<bool>,
    /// Whether reserved names and further format rules are enforced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub validate_fields: Option<bool>,
    /// Whether new schemas get the strict checks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub validate_new_schemas: Option<bool>,
    /// Stored for clients.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub validate_rules: Option<bool>,
    /// The compatibility level.
    #[serde(alias = "compatibility", default, skip_serializing_if = "Option::is_none")]
    pub compatibility_level: Option<CompatibilityLevel>,
    /// The policy for JSON Schema.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compatibility_policy: Option<CompatibilityPolicy>,
    /// A metadata property; only versions that agree on it are compared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compatibility_group: Option<String>,
    /// Metadata that a new version's own overrides.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default_metadata: Option<Metadata>,
    /// Metadata that overrides a new version's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub override_metadata: Option<Metadata>,
    /// Rules that a new version's own override.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default_rule_set: Option<RuleSet>,
    /// Rules that override a new version's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub override_rule_set: Option<RuleSet>,
}

impl From<CompatibilityLevel> for Config {
    fn from(level: CompatibilityLevel) -> Self {
        Self { compatibility_level: Some(level), ..Self::default() }
    }
}
