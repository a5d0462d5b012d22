//! Request bodies, read as leniently as Confluent reads them and refused with its codes.

use std::str::FromStr;

use axum::http::StatusCode;
use schemawire_registry_core::model::{
    ErrorCode, Metadata, Reference, RuleSet, SchemaId, SchemaTags, SchemaType, VersionRef,
};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::query::NORMALIZE;
use super::request::Request;
use crate::error::ApiError;
use crate::operations::{Result, Submission, TagEdits, invalid_schema};
use crate::state::Extras;

/// A `SchemaRequest` whose faults are still to be told apart: some are a 400, and others an invalid schema.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SchemaBody {
    schema: Option<String>,
    schema_type: Option<String>,
    references: Option<Vec<ReferenceBody>>,
    metadata: Option<Metadata>,
    rule_set: Option<RuleSet>,
    id: Option<Lenient<i32>>,
    version: Option<Lenient<i32>>,
    registered_at: Option<i64>,
    schema_tags_to_add: Option<Vec<SchemaTags>>,
    schema_tags_to_remove: Option<Vec<SchemaTags>>,
    propagate_schema_tags: Option<Lenient<bool>>,
}

#[derive(Deserialize)]
struct ReferenceBody {
    name: Option<String>,
    subject: Option<String>,
    version: Option<Lenient<i32>>,
}

/// A number or a boolean that may be written as a string.
pub(super) struct Lenient<T>(pub T);

impl<'de, T: FromStr<Err: std::fmt::Display>> Deserialize<'de> for Lenient<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let text = match Value::deserialize(deserializer)? {
            Value::String(text) => text,
            other => other.to_string(),
        };
        text.trim().to_lowercase().parse().map(Self).map_err(D::Error::custom)
    }
}

impl Request<'_> {
    /// The body's bytes, without the byte order mark that some editors put in front of a file.
    pub fn body_bytes(&self) -> &[u8] {
        let body = &self.call.body;
        body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii()
    }

    pub fn body<T: DeserializeOwned>(&self) -> Result<T> {
        match self.body_bytes() {
            b"" | b"null" => Err(ApiError::http(StatusCode::UNPROCESSABLE_ENTITY, "The request needs a body")),
            body @ [b'{', ..] => serde_json::from_slice(body).map_err(malformed),
            _ => Err(malformed("it must be a JSON object")),
        }
    }

    pub fn submission(&self) -> Result<Submission> {
        let body: SchemaBody = self.body()?;
        let references = body.references.into_iter().flatten().map(reference).collect::<Result<_>>()?;
        let edits = TagEdits {
            add: body.schema_tags_to_add.unwrap_or_default(),
            remove: body.schema_tags_to_remove.unwrap_or_default(),
        };
        Ok(Submission {
            schema_type: body.schema_type.as_deref().map(schema_type).transpose()?.unwrap_or_default(),
            text: body.schema.unwrap_or_default(),
            extras: Extras { references, metadata: body.metadata, rule_set: body.rule_set, md5: None },
            normalize: self.query.flag(NORMALIZE),
            // Java clients send -1 for no id, and 0 for no version.
            id: body.id.and_then(|Lenient(id)| u32::try_from(id).ok()).map(SchemaId),
            version: body.version.filter(|Lenient(version)| *version != 0).map(version).transpose()?,
            registered_at: body.registered_at,
            edits: (!edits.add.is_empty() || !edits.remove.is_empty()).then_some(edits),
            propagate_tags: body.propagate_schema_tags.is_some_and(|Lenient(flag)| flag),
        })
    }
}

pub(super) fn malformed(cause: impl std::fmt::Display) -> ApiError {
    ApiError::new(ErrorCode(400), format_args!("The body is not valid: {cause}"))
}

fn schema_type(name: &str) -> Result<SchemaType> {
    let known = SchemaType::ALL.iter().copied().find(|known| known.as_str() == name);
    known.ok_or_else(|| invalid_schema(format_args!("{name:?} is not a schema type; use AVRO, JSON or PROTOBUF")))
}

fn version(Lenient(number): Lenient<i32>) -> Result<VersionRef> {
    Ok(i64::from(number).try_into()?)
}

fn reference(body: ReferenceBody) -> Result<Reference> {
    match body {
        ReferenceBody { name: Some(name), subject: Some(subject), version: Some(number) } => {
            Ok(Reference { name, subject, version: version(number)? })
        }
        _ => Err(invalid_schema("each reference needs a name, a subject and a version")),
    }
}
