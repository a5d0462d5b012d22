//! Schemas as they travel to and from the registry.

use serde::{Deserialize, Serialize};

use super::{Guid, Metadata, RuleSet, SchemaId, Version, VersionRef, null_as_default, word_enum};

word_enum! {
    /// The language of a schema.
    #[derive(Default)]
    SchemaType, "a schema type" {
        /// Apache Avro, which the registry assumes where no type is named.
        #[default]
        Avro = "AVRO",
        /// JSON Schema.
        Json = "JSON",
        /// Protocol Buffers.
        Protobuf = "PROTOBUF",
    }
}

/// A schema's use of another registered schema.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Reference {
    /// What the referring text calls it: an Avro full name, a `$ref` URI or an import path.
    pub name: String,
    /// Where it is registered. Without a context, the referrer's context is meant.
    pub subject: String,
    /// Its version. The registry stores `Latest` as the number that it had at the time.
    #[cfg_attr(feature = "openapi", schema(value_type = i32))]
    pub version: VersionRef,
}

impl Reference {
    /// A reference to one version of a subject.
    pub fn new(name: impl Into<String>, subject: impl Into<String>, version: impl Into<VersionRef>) -> Self {
        Self { name: name.into(), subject: subject.into(), version: version.into() }
    }
}

/// A schema to register, look up or check.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct SchemaRequest {
    /// The text. Registering an empty one copies that of the latest version.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "String::is_empty")]
    pub schema: String,
    /// The language of the text.
    #[serde(default, deserialize_with = "null_as_default")]
    pub schema_type: SchemaType,
    /// The schemas that the text uses.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Vec::is_empty")]
    pub references: Vec<Reference>,
    /// Tags and properties. If absent, those of the latest version are inherited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Metadata>,
    /// Rules. If absent, those of the latest version are inherited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule_set: Option<RuleSet>,
    /// The id to keep, in IMPORT mode.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<SchemaId>,
    /// The version to keep in IMPORT mode; otherwise the version that it must become.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<i32>))]
    pub version: Option<VersionRef>,
    /// Tags to write into the text.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Vec::is_empty")]
    pub schema_tags_to_add: Vec<SchemaTags>,
    /// Tags to take out of the text.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Vec::is_empty")]
    pub schema_tags_to_remove: Vec<SchemaTags>,
    /// Whether to carry over the tags in the text of the latest version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub propagate_schema_tags: Option<bool>,
    /// The registration time to keep, in IMPORT mode, in milliseconds since 1970. Only Schemawire's server reads it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub registered_at: Option<i64>,
}

impl SchemaRequest {
    /// A request for a text that has no references.
    pub fn new(schema_type: SchemaType, schema: impl Into<String>) -> Self {
        Self { schema: schema.into(), schema_type, ..Self::default() }
    }
}

/// A schema as the registry returns it. Each route leaves out what the request named, and older registries more.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct RegisteredSchema {
    /// A subject that holds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// Its version in that subject.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<Version>,
    /// Its id in the subject's context.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<SchemaId>,
    /// The digest of its content.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guid: Option<Guid>,
    /// The language of the text.
    #[serde(default, deserialize_with = "null_as_default")]
    pub schema_type: SchemaType,
    /// The schemas that the text uses.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Vec::is_empty")]
    pub references: Vec<Reference>,
    /// Tags and properties.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Metadata>,
    /// Rules.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule_set: Option<RuleSet>,
    /// The stored text.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "String::is_empty")]
    pub schema: String,
    /// The tags in the text that `findTags` asked for.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Vec::is_empty")]
    pub schema_tags: Vec<SchemaTags>,
    /// Other names of the subject, if asked for.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// The highest id issued in its context, if asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_id: Option<SchemaId>,
    /// When its record was written, in milliseconds since 1970.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ts: Option<i64>,
    /// When the version was registered, if Schemawire's server was asked. Unlike `ts`, a soft delete leaves it alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub registered_at: Option<i64>,
    /// Whether the version is soft-deleted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deleted: Option<bool>,
}

impl RegisteredSchema {
    /// A request with the same content, and no id or version.
    pub(crate) fn to_request(&self) -> SchemaRequest {
        let Self { schema, schema_type, references, metadata, rule_set, .. } = self.clone();
        SchemaRequest { schema, schema_type, references, metadata, rule_set, ..SchemaRequest::default() }
    }
}

/// One version of one subject.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct SubjectVersion {
    /// The qualified subject.
    pub subject: String,
    /// The version.
    pub version: Version,
}

/// The answer to a compatibility check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Verdict {
    /// Whether the schema passes.
    pub is_compatible: bool,
    /// Each difference, if asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub messages: Option<Vec<String>>,
}

word_enum! {
    /// What a tag in a schema's text sits on.
    #[non_exhaustive]
    EntityType, "an entity type" {
        /// A record, object or message.
        Record = "sr_record",
        /// A field or property.
        Field = "sr_field",
    }
}

/// A record or field in a schema's text.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct SchemaEntity {
    /// Its dotted path.
    pub entity_path: String,
    /// What it is.
    pub entity_type: EntityType,
}

/// The tags on one record or field.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct SchemaTags {
    /// The record or field.
    pub schema_entity: SchemaEntity,
    /// The tags.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
}

/// Edits that make a new version from an existing one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct TagsRequest {
    /// The version that the copy must become.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new_version: Option<Version>,
    /// Tags to write into the text.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Vec::is_empty")]
    pub tags_to_add: Vec<SchemaTags>,
    /// Tags to take out of the text.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Vec::is_empty")]
    pub tags_to_remove: Vec<SchemaTags>,
    /// The copy's metadata.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Metadata>,
    /// The copy's rules.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule_set: Option<RuleSet>,
    /// Rules to add, or to replace by name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules_to_merge: Option<RuleSet>,
    /// The names of rules to take out.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Vec::is_empty")]
    pub rules_to_remove: Vec<String>,
}
