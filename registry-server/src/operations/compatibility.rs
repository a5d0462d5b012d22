//! Checking a schema against a subject's versions, and saying why it fails.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use schemawire_registry_core::model::{Config, ErrorCode, SchemaType, VersionRef};
use schemawire_registry_core::{AnySchema, Checks, Conflict, Direction};

use super::{Registry, Result, Submission, invalid_schema, version_not_found};
use crate::state::{Entry, Extras};

/// How long one check may go on drawing further versions. Each comparison has a limit of its own.
const MAX_CHECK_TIME: Duration = Duration::from_secs(30);
/// How many characters of the conflicting version a refusal quotes.
const MAX_QUOTED_TEXT: usize = 10_240;
/// The metadata property that lists names which no top-level field may have.
const RESERVED_PROPERTY: &str = "confluent:reserved";

impl Registry<'_> {
    /// Answers `POST /compatibility/…`: every reason why the schema would be refused.
    pub fn check(&self, subject: &str, version: Option<VersionRef>, submission: &Submission) -> Result<Vec<String>> {
        let versions = self.state.subject(subject);
        let chosen = version.and_then(|version| versions?.find(version)).filter(|entry| entry.is_live());
        if let (Some(version @ VersionRef::Number(_)), None) = (version, chosen) {
            return Err(version_not_found(version));
        }
        let config = self.state.config(subject);
        let candidate = self.candidate(subject, submission, &config, self.checks(&config))?;
        let (schema, extras) = (&candidate.parsed.schema, &candidate.extras);
        match version {
            Some(_) => self.objections(schema, extras, &config, chosen.into_iter()),
            None => self.objections_in(subject, schema, extras, &config),
        }
    }

    /// The checks that a new schema gets.
    pub(super) fn checks(&self, config: &Config) -> Checks {
        let defaults = &self.settings.defaults;
        Checks {
            new_schema: config.validate_new_schemas.unwrap_or(defaults.validate_new_schemas),
            fields: config.validate_fields.unwrap_or(defaults.validate_fields),
        }
    }

    pub(super) fn objections_in(
        &self,
        subject: &str,
        schema: &AnySchema,
        extras: &Extras,
        config: &Config,
    ) -> Result<Vec<String>> {
        let newest_first = self.state.subject(subject).into_iter().flat_map(|versions| versions.live.values().rev());
        self.objections(schema, extras, config, newest_first)
    }

    fn objections<'e>(
        &self,
        schema: &AnySchema,
        extras: &Extras,
        config: &Config,
        newest_first: impl Iterator<Item = &'e Arc<Entry>>,
    ) -> Result<Vec<String>> {
        let mut newest_first = newest_first.peekable();
        let level = config.compatibility_level.unwrap_or(self.settings.defaults.level);
        let validate_fields = self.checks(config).fields;
        let mut messages = Vec::new();
        if validate_fields {
            messages = reserved_name_faults(schema, extras, newest_first.peek().map(|entry| entry.content.extras()));
        }

        let group = config.compatibility_group.as_deref();
        let in_group =
            |entry: &&Arc<Entry>| group.is_none_or(|by| entry.content.extras().property(by) == extras.property(by));
        let started = Instant::now();
        let earlier = newest_first.filter(in_group).map(|entry| {
            if started.elapsed() > MAX_CHECK_TIME {
                return Err(invalid_schema(format_args!(
                    "comparing it with every version takes more than {MAX_CHECK_TIME:?}; \
                     delete old versions, or use a level that is not transitive"
                )));
            }
            let parsed = self.parse_stored(entry)?;
            Ok(((entry, self.may_read_all(&parsed.references)), parsed.schema))
        });
        match schema.check(earlier, level, config.compatibility_policy.unwrap_or_default())? {
            Some(((entry, true), conflicts)) => {
                messages.extend(conflicts.iter().map(|conflict| describe(conflict, entry)));
                messages.extend([format!("{{oldSchemaVersion: {}}}", entry.key.version), quote(&entry.content.text)]);
            }
            Some(((entry, false), _)) => messages.push(format!(
                "It conflicts with version {}, which references a subject that you may not read",
                entry.key.version
            )),
            None => {}
        }
        if !messages.is_empty() {
            messages.push(format!("{{validateFields: '{validate_fields}', compatibility: '{level}'}}"));
        }
        Ok(messages)
    }
}

pub(super) fn incompatible(subject: &str, objections: &[String]) -> crate::error::ApiError {
    // Clients and scripts look for the opening words.
    let opening = "Schema being registered is incompatible with an earlier schema";
    let message = format!("{opening} for subject \"{subject}\", details: [{}]", objections.join(", "));
    crate::error::ApiError::new(ErrorCode::INCOMPATIBLE_SCHEMA, message)
}

/// In the shape of Confluent's messages, which resemble JSON without being it.
fn describe(Conflict { direction, difference }: &Conflict, old: &Entry) -> String {
    let version = old.key.version;
    let roles = match direction {
        Direction::Backward => format!("The new schema (reader) cannot read version {version} (writer)"),
        Direction::Forward => format!("Version {version} (reader) cannot read the new schema (writer)"),
    };
    let (kind, remedy) = (difference.kind, &difference.remedy);
    let description = format!("{roles} at path '{}': {}", difference.path, difference.description);
    match old.content.schema_type {
        SchemaType::Avro => format!("{{errorType:'{kind}', description:'{description}', additionalInfo:'{remedy}'}}"),
        _ => format!("{{errorType:\"{kind}\", description:\"{description}; {remedy}\"}}"),
    }
}

fn quote(text: &str) -> String {
    match text.char_indices().nth(MAX_QUOTED_TEXT) {
        Some((end, _)) => format!("{{oldSchema: <truncated> '{}...'}}", &text[..end]),
        None => format!("{{oldSchema: '{text}'}}"),
    }
}

fn reserved_name_faults(schema: &AnySchema, extras: &Extras, latest: Option<&Extras>) -> Vec<String> {
    fn reserved(extras: &Extras) -> BTreeSet<&str> {
        let names = extras.property(RESERVED_PROPERTY).unwrap_or_default().split(',');
        names.map(str::trim).filter(|name| !name.is_empty()).collect()
    }
    let (names, earlier) = (reserved(extras), latest.map(reserved).unwrap_or_default());
    let dropped = earlier.difference(&names).map(|name| {
        format!("The new schema no longer reserves the field name '{name}'; keep it in {RESERVED_PROPERTY}")
    });
    let used = schema.top_level_fields().into_iter().filter(|name| names.contains(name.as_str()));
    dropped.chain(used.map(|name| format!("The field '{name}' has a reserved name; rename it"))).collect()
}
