//! Parsing schemas together with what they reference. Nothing here may run on an async worker.

use std::collections::HashSet;
use std::sync::Arc;

use schemawire_registry_core::model::{ErrorCode, QualifiedSubject, Reference, SchemaTags, SchemaType, VersionRef};
use schemawire_registry_core::{AnySchema, Checks, ReferenceTarget, ResolvedReference, resolve_references};

use super::{Registry, Result, invalid_schema};
use crate::access::forbidden;
use crate::error::ApiError;
use crate::state::Entry;

/// The most text that one schema's references may hold together. A small request can name a large text many times.
const MAX_REFERENCED_BYTES: usize = 16 << 20;
/// The most parts in a submitted schema and its references. Parsing takes up to some 300 bytes for each, so a body
/// that holds nothing but `0,0,0` would otherwise cost over a gigabyte.
const MAX_PARTS: usize = 1_000_000;
/// The longest text that is stored. Indentation can make it many times longer than the submitted one.
const MAX_STORED_BYTES: usize = 16 << 20;

/// A schema and the texts that it was parsed with.
pub(super) struct Parsed {
    pub schema: AnySchema,
    pub references: Vec<ResolvedReference>,
}

pub(super) fn parse(
    schema_type: SchemaType,
    text: &str,
    references: &[ResolvedReference],
    checks: Checks,
) -> Result<AnySchema> {
    let parse = match schema_type {
        SchemaType::Avro => AnySchema::parse::<schemawire_serde_avro::Schema>,
        SchemaType::Json => AnySchema::parse::<schemawire_serde_json_schema::Schema>,
        SchemaType::Protobuf => AnySchema::parse::<schemawire_serde_protobuf::Schema>,
    };
    Ok(parse(text, references, checks)?)
}

/// Refuses a submitted text that would take too much memory to parse. Every language marks its parts with these bytes.
pub(super) fn check_parts(text: &str, references: &[ResolvedReference]) -> Result<()> {
    let texts = references.iter().map(|reference| &*reference.text).chain([text]);
    if texts.clone().map(str::len).sum::<usize>() <= MAX_PARTS {
        return Ok(());
    }
    if texts.flat_map(str::bytes).filter(|byte| matches!(byte, b',' | b';' | b'[' | b'{')).count() > MAX_PARTS {
        return Err(invalid_schema(format_args!(
            "with its references it has more than {MAX_PARTS} parts, counting commas, semicolons and opening brackets"
        )));
    }
    Ok(())
}

/// The text as the registry would store it.
pub(super) fn stored_text(schema: &AnySchema, normalize: bool) -> Result<String> {
    let text = schema.render(normalize)?;
    if text.len() > MAX_STORED_BYTES {
        let message = format!("The schema would be stored as more than {} MiB of text", MAX_STORED_BYTES >> 20);
        return Err(ApiError::new(ErrorCode::SCHEMA_TOO_LARGE, message));
    }
    Ok(text)
}

impl<'a> Registry<'a> {
    /// The version that a qualified subject and a version name, for use in a schema that a request brings.
    pub(super) fn reference_target(&self, subject: &str, version: VersionRef) -> Result<&'a Arc<Entry>> {
        if !self.may_read(subject) {
            return Err(unreadable_reference());
        }
        self.any_target(subject, version)
    }

    fn any_target(&self, subject: &str, version: VersionRef) -> Result<&'a Arc<Entry>> {
        self.state.subject(subject).and_then(|versions| versions.find(version)).ok_or_else(|| {
            if !self.may_read(subject) {
                return unreadable_reference();
            }
            invalid_schema(format_args!("it references version {version} of subject '{subject}', which does not exist"))
        })
    }

    /// Whether each direct reference names a version that this snapshot has.
    pub fn knows_references(&self, subject: &str, references: &[Reference]) -> bool {
        let context = QualifiedSubject::parse(subject).context;
        let target = |reference: &Reference| QualifiedSubject::parse_in(context, &reference.subject).to_string();
        references.iter().all(|reference| self.any_target(&target(reference), reference.version).is_ok())
    }

    /// The transitive references, whether or not the caller may read them.
    pub(super) fn resolve(
        &self,
        schema_type: SchemaType,
        context: &str,
        references: &[Reference],
    ) -> Result<Vec<ResolvedReference>> {
        let (mut all_readable, mut walked) = (true, HashSet::new());
        let resolved = resolve_references(schema_type, context, references, |subject, version| {
            all_readable &= self.may_read(subject);
            let Entry { key, content, .. } = &**self.any_target(subject, version)?;
            // What lies below a version is known after one walk, and copying it for every referrer would be cubic.
            let references = if walked.insert(key) { content.extras().references.clone() } else { Vec::new() };
            Ok(ReferenceTarget { version: key.version, text: content.text.clone(), references })
        });
        let resolved = resolved.map_err(|error| if all_readable { error } else { unreadable_reference() })?;
        if resolved.iter().map(|reference| reference.text.len()).sum::<usize>() > MAX_REFERENCED_BYTES {
            return Err(invalid_schema(format_args!(
                "its references, direct and indirect, hold more than {} MiB of text",
                MAX_REFERENCED_BYTES >> 20
            )));
        }
        Ok(resolved)
    }

    pub(super) fn may_read_all(&self, references: &[ResolvedReference]) -> bool {
        references.iter().flat_map(|reference| &reference.origin).all(|(subject, _)| self.may_read(subject))
    }

    pub(super) fn parse_stored(&self, entry: &Entry) -> Result<Parsed> {
        let content = &entry.content;
        let references = self.resolve(content.schema_type, entry.key.context(), &content.extras().references)?;
        let schema = parse(content.schema_type, &content.text, &references, Checks::STORED).map_err(|error| {
            if !self.may_read_all(&references) {
                return unreadable_reference();
            }
            ApiError::new(error.code, format_args!("The stored {} cannot be used. {error}", entry.key))
        })?;
        Ok(Parsed { schema, references })
    }

    /// A version's text in a `format`, or `None` if its language has no such format.
    pub fn formatted_text(&self, entry: &Entry, format: &str) -> Result<Option<String>> {
        let parsed = self.parse_stored(entry)?;
        let text = parsed.schema.render_as(format)?;
        // A format may copy from the references into the text.
        if text.is_some() && !self.may_read_all(&parsed.references) {
            return Err(unreadable_reference());
        }
        Ok(text)
    }

    /// The tags in a version's text that are among `wanted`, where `*` stands for all.
    pub fn find_tags(&self, entry: &Entry, wanted: &[&str]) -> Result<Vec<SchemaTags>> {
        let parsed = self.parse_stored(entry)?;
        if !self.may_read_all(&parsed.references) {
            return Err(unreadable_reference());
        }
        let mut found = parsed.schema.inline_tags();
        if !wanted.contains(&"*") {
            found.iter_mut().for_each(|entity| entity.tags.retain(|tag| wanted.contains(&tag.as_str())));
        }
        found.retain(|entity| !entity.tags.is_empty());
        Ok(found)
    }
}

pub(super) fn unreadable_reference() -> ApiError {
    forbidden("The schema references, directly or not, a subject that you may not read")
}
