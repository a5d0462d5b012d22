//! Metadata and rules: what a data contract adds to a schema's text.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{null_as_default, word_enum};

/// Tags and properties stored beside a schema.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Metadata {
    /// Tags by the path of what they mark.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "BTreeMap::is_empty")]
    pub tags: BTreeMap<String, BTreeSet<String>>,
    /// Free-form properties.
    #[serde(default, deserialize_with = "scalars_as_text", skip_serializing_if = "BTreeMap::is_empty")]
    pub properties: BTreeMap<String, String>,
    /// The names of properties that hold secrets.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "BTreeSet::is_empty")]
    pub sensitive: BTreeSet<String>,
}

/// The rules stored beside a schema. The registry keeps them; clients run them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct RuleSet {
    /// Rules that convert between versions.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Vec::is_empty")]
    pub migration_rules: Vec<Rule>,
    /// Rules on values.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Vec::is_empty")]
    pub domain_rules: Vec<Rule>,
    /// Rules on encoded bytes.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Vec::is_empty")]
    pub encoding_rules: Vec<Rule>,
    /// Where the rules run: `ALL`, `CLIENT`, `GATEWAY`, `SERVER` or `NONE`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub enable_at: Option<String>,
}

impl RuleSet {
    /// The migration, domain and encoding rules, in that order.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.migration_rules.iter().chain(&self.domain_rules).chain(&self.encoding_rules)
    }
}

/// One rule of a data contract.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Rule {
    /// Unique within the rule set.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// What it is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doc: Option<String>,
    /// Whether it checks or changes.
    #[serde(default, deserialize_with = "null_as_default")]
    pub kind: RuleKind,
    /// When it runs.
    #[serde(default, deserialize_with = "null_as_default")]
    pub mode: RuleMode,
    /// What runs it, such as `CEL` or `ENCRYPT`.
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub executor: Option<String>,
    /// The tags of the fields to which it applies.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "BTreeSet::is_empty")]
    pub tags: BTreeSet<String>,
    /// The executor's parameters.
    #[serde(default, deserialize_with = "scalars_as_text", skip_serializing_if = "BTreeMap::is_empty")]
    pub params: BTreeMap<String, String>,
    /// The executor's expression.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expr: Option<String>,
    /// The action after it passes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_success: Option<String>,
    /// The action after it fails.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_failure: Option<String>,
    /// Whether it is switched off.
    #[serde(default, deserialize_with = "null_as_default")]
    pub disabled: bool,
}

word_enum! {
    /// Whether a rule checks a value or changes it.
    #[derive(Default)]
    #[non_exhaustive]
    RuleKind, "a rule kind" {
        /// It changes the value.
        #[default]
        Transform = "TRANSFORM",
        /// It checks the value.
        Condition = "CONDITION",
    }
}

word_enum! {
    /// When a rule runs.
    #[derive(Default)]
    #[non_exhaustive]
    RuleMode, "a rule mode" {
        /// When reading with a newer version.
        Upgrade = "UPGRADE",
        /// When reading with an older version.
        Downgrade = "DOWNGRADE",
        /// When reading with any other version.
        UpDown = "UPDOWN",
        /// When writing.
        Write = "WRITE",
        /// When reading.
        Read = "READ",
        /// When writing and when reading.
        #[default]
        WriteRead = "WRITEREAD",
    }
}

/// Confluent reads a number or a boolean in a map of strings as its text.
fn scalars_as_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, String>, D::Error> {
    let as_text = |(key, value)| match value {
        Value::Null => None,
        Value::String(text) => Some(Ok((key, text))),
        Value::Bool(_) | Value::Number(_) => Some(Ok((key, value.to_string()))),
        _ => Some(Err(D::Error::custom(format_args!("the value of {key:?} must be a string")))),
    };
    null_as_default::<D, BTreeMap<String, Value>>(deserializer)?.into_iter().filter_map(as_text).collect()
}
