//! The values of the log, with their fields in Confluent's order.

use std::sync::Arc;

use schemawire_registry_core::model::{Config, Metadata, Mode, Reference, RuleSet, SchemaId, SchemaType, Version};
use serde::{Deserialize, Serialize};

/// The key decides subject and version, as it does for compaction, so the value's are written and never read.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SchemaValue<'a> {
    #[serde(skip_deserializing)]
    pub subject: &'a str,
    #[serde(skip_deserializing)]
    pub version: u32,
    pub id: SchemaId,
    /// The GUID in base64, present where Confluent encrypted properties that went into it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub md5: Option<String>,
    pub schema_type: Option<SchemaType>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub references: Option<Vec<Reference>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Metadata>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule_set: Option<RuleSet>,
    pub schema: Arc<str>,
    pub deleted: Option<bool>,
    /// Ours, present where the record's timestamp is not the time of registration. Confluent ignores it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registered_at: Option<i64>,
}

#[derive(Serialize)]
pub(crate) struct ConfigValue<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    pub subject: &'a str,
    #[serde(flatten)]
    pub config: &'a Config,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ModeValue<'a> {
    #[serde(skip_deserializing, skip_serializing_if = "str::is_empty")]
    pub subject: &'a str,
    pub mode: Mode,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct DeleteSubjectValue<'a> {
    #[serde(skip_deserializing)]
    pub subject: &'a str,
    pub version: Version,
}

#[derive(Serialize)]
pub(crate) struct ContextValue<'a> {
    pub tenant: &'a str,
    pub context: &'a str,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct HighestIdValue {
    pub id: SchemaId,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct LeaderValue {
    pub address: String,
}
