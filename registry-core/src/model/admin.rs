//! Cleanup, usage and the server's description of itself.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::{Config, Mode, SchemaId, Version, null_as_default, word_enum};

/// Which versions a cleanup removes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CleanupRule {
    /// Those registered longer ago than this.
    OlderThan(Duration),
    /// Those registered before this instant.
    Before(SystemTime),
    /// All but each subject's latest live version.
    AllButLatest,
}

/// What a cleanup removed and spared, or would in a dry run. Each list is sorted by subject and version.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct CleanupReport {
    /// The versions removed for good.
    pub deleted: Vec<VersionEntry>,
    /// The versions that matched the rule and stay.
    pub kept: Vec<KeptVersion>,
}

/// A version and its id.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct VersionEntry {
    /// The qualified subject.
    pub subject: String,
    /// The version.
    pub version: Version,
    /// Its id.
    pub id: SchemaId,
}

/// A version that a cleanup spared.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct KeptVersion {
    /// The qualified subject.
    pub subject: String,
    /// The version.
    pub version: Version,
    /// Its id.
    pub id: SchemaId,
    /// Why it stays.
    pub reason: KeepReason,
}

word_enum! {
    /// Why a cleanup spared a version.
    #[non_exhaustive]
    KeepReason, "a reason" {
        /// A surviving version references it.
        Referenced = "referenced",
        /// Its subject is read-only.
        ReadOnly = "readonly",
    }
}

/// How many versions the registry holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// Versions that are not deleted.
    pub live: u64,
    /// Soft-deleted versions.
    pub soft_deleted: u64,
    /// Their sum, which counts against the quota.
    pub used: u64,
    /// What the quota leaves, if there is one.
    pub available: Option<u64>,
}

/// A schema's id in one context.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct ContextId {
    /// The context.
    pub context: String,
    /// The id there.
    pub id: SchemaId,
}

/// What is set on one subject, context or registry itself, with nothing inherited.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ScopeSettings {
    /// The qualified subject, or a context such as `:.eu:`. Absent for the registry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// Its config.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config: Option<Config>,
    /// Its mode.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
}

/// Which clusters a server belongs to.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct ServerId {
    /// The clusters.
    pub scope: ClusterScope,
}

/// The clusters of a [`ServerId`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct ClusterScope {
    /// Enclosing scopes.
    #[serde(default, deserialize_with = "null_as_default")]
    pub path: Vec<String>,
    /// The ids of `kafka-cluster` and `schema-registry-cluster`.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "BTreeMap::is_empty")]
    pub clusters: BTreeMap<String, String>,
}

/// Which build a server runs.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct ServerVersion {
    /// The release.
    pub version: String,
    /// The source revision.
    #[serde(default, deserialize_with = "null_as_default")]
    pub commit_id: String,
}
