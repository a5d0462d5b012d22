//! Finding the version that holds a submitted schema.

use std::cell::OnceCell;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::quality::FixedState;
use schemawire_registry_core::model::{
    Config, QualifiedSubject, Reference, SchemaId, SchemaTags, SchemaType, VersionRef,
};
use schemawire_registry_core::{AnySchema, Checks};

use super::parse::{Parsed, check_parts, parse, stored_text, unreadable_reference};
use super::{Registry, Result, contract, invalid_schema, schema_not_found};
use crate::state::{Entry, Extras, Subject};

/// A schema as a request brings it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Submission {
    pub schema_type: SchemaType,
    pub text: String,
    pub extras: Extras,
    /// Whether the request itself asks for normalization.
    pub normalize: bool,
    pub id: Option<SchemaId>,
    pub version: Option<VersionRef>,
    pub registered_at: Option<i64>,
    pub edits: Option<TagEdits>,
    pub propagate_tags: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct TagEdits {
    pub add: Vec<SchemaTags>,
    pub remove: Vec<SchemaTags>,
}

/// The version that holds a submitted schema.
pub(crate) struct Found {
    pub entry: Arc<Entry>,
    /// Whether it holds the very text that the submission would be stored as, and not merely an equivalent.
    pub is_exact: bool,
}

/// A valid submission, in the form in which it would be stored.
pub(super) struct Candidate {
    pub parsed: Parsed,
    pub text: String,
    /// With each reference to the latest version turned into a number.
    pub extras: Extras,
    likeness: OnceCell<Option<u32>>,
}

impl Candidate {
    fn likeness(&self) -> Option<u32> {
        *self.likeness.get_or_init(|| likeness(&self.parsed))
    }
}

impl Submission {
    pub(super) fn normalizes(&self, config: &Config) -> bool {
        self.normalize || config.normalize == Some(true)
    }
}

impl<'a> Registry<'a> {
    /// Whether a submission to `subject` is normalized, at its own request or the config's.
    pub fn normalizes(&self, subject: &str, submission: &Submission) -> bool {
        submission.normalizes(&self.state.config(subject))
    }

    /// Answers `POST /subjects/{subject}`.
    pub fn look_up(&self, subject: &str, submission: &Submission, with_deleted: bool) -> Result<Found> {
        let found_in = |subject: &str| -> Result<Option<Found>> {
            let config = self.state.config(subject);
            let candidate = self.candidate(subject, submission, &config, Checks::STORED)?;
            let inherited = contract::inherit(&candidate.extras, self.latest_extras(subject), &config);
            let found = self.find(subject, &candidate, &[&candidate.extras, &inherited], with_deleted, |_| true);
            // A text that the registry returned is found again even where normalizing it changes it.
            let verbatim = || self.find_stored(subject, submission, &submission.text, with_deleted);
            Ok(found.or_else(|| Some(Found { is_exact: false, ..verbatim()? })))
        };
        let own = found_in(subject);
        if let Ok(Some(found)) = own {
            return Ok(found);
        }
        match self.namesakes(subject).find_map(|namesake| found_in(namesake).ok()?) {
            Some(found) => Ok(found),
            None => Err(own.err().unwrap_or_else(|| self.not_found(subject, with_deleted, schema_not_found()))),
        }
    }

    /// The version that holds `text` as it stands, with the submission's references, metadata and rules.
    /// This parses nothing.
    pub fn find_stored(&self, subject: &str, submission: &Submission, text: &str, with_deleted: bool) -> Option<Found> {
        let content = self.state.content_of_held_text(submission.schema_type, text, &submission.extras)?;
        let entry = self.holder_of(subject, &content, |entry| with_deleted || entry.is_live())?;
        (entry.content.schema_type == submission.schema_type).then(|| Found { entry: entry.clone(), is_exact: true })
    }

    pub(super) fn latest_extras(&self, subject: &str) -> Option<&'a Extras> {
        Some(self.state.subject(subject)?.latest()?.content.extras())
    }

    pub(super) fn candidate(
        &self,
        subject: &str,
        submission: &Submission,
        config: &Config,
        checks: Checks,
    ) -> Result<Candidate> {
        if submission.text.trim().is_empty() {
            return Err(invalid_schema("the schema is empty"));
        }
        let context = QualifiedSubject::parse(subject).context;
        let normalize = submission.normalizes(config);
        let mut extras = submission.extras.clone();
        for reference in &mut extras.references {
            self.pin(context, reference, checks)?;
        }
        if normalize {
            extras.references.sort_by(|a, b| (&a.subject, a.version, &a.name).cmp(&(&b.subject, b.version, &b.name)));
            extras.references.dedup();
        }
        let references = self.resolve(submission.schema_type, context, &extras.references)?;
        if !self.may_read_all(&references) {
            return Err(unreadable_reference());
        }
        check_parts(&submission.text, &references)?;
        let schema = parse(submission.schema_type, &submission.text, &references, checks)?;
        let text = stored_text(&schema, normalize)?;
        Ok(Candidate { parsed: Parsed { schema, references }, text, extras, likeness: OnceCell::new() })
    }

    fn pin(&self, context: &str, reference: &mut Reference, checks: Checks) -> Result<()> {
        let subject = QualifiedSubject::parse_in(context, &reference.subject).to_text();
        let target = self.reference_target(&subject, reference.version)?;
        if checks.new_schema && !target.is_live() {
            return Err(invalid_schema(format_args!("it references {}, which is deleted", target.key)));
        }
        reference.version = target.key.version.into();
        Ok(())
    }

    /// The acceptable version that holds the candidate, or its equivalent, with the first of `variants` to match.
    pub(super) fn find(
        &self,
        subject: &str,
        candidate: &Candidate,
        variants: &[&Extras],
        with_deleted: bool,
        accept: impl Fn(&Entry) -> bool,
    ) -> Option<Found> {
        let versions = self.state.subject(subject)?;
        let accept = |entry: &Entry| (with_deleted || entry.is_live()) && accept(entry);
        let alike = OnceCell::new();
        variants.iter().find_map(|extras| {
            let content = self.state.content_of_held_text(candidate.parsed.schema.language(), &candidate.text, extras);
            if let Some(entry) = content.and_then(|content| self.holder_of(subject, &content, accept)) {
                return Some(Found { entry: entry.clone(), is_exact: true });
            }
            let alike = alike.get_or_init(|| self.alike(versions, candidate, with_deleted));
            let described = |entry: &Entry| contract::describes(extras, entry.content.extras(), entry.key.version);
            let found =
                alike.iter().find(|entry| accept(entry) && described(entry) && self.is_equivalent(candidate, entry));
            found.map(|&entry| Found { entry: entry.clone(), is_exact: false })
        })
    }

    /// The versions that may be equivalent to the candidate, newest first. Each is parsed once in its life for this.
    fn alike(&self, versions: &'a Subject, candidate: &Candidate, with_deleted: bool) -> Vec<&'a Arc<Entry>> {
        let Some(wanted) = candidate.likeness() else { return Vec::new() };
        let deleted = versions.deleted.values().take_while(|_| with_deleted);
        let likeness_of = |entry: &Entry| *entry.likeness.get_or_init(|| likeness(&self.parse_stored(entry).ok()?));
        let mut alike: Vec<_> =
            versions.live.values().chain(deleted).filter(|entry| likeness_of(entry) == Some(wanted)).collect();
        alike.sort_by_key(|entry| std::cmp::Reverse(entry.key.version));
        alike
    }

    /// A stored text may differ from today's rendering of it, if Karapace or an older Confluent wrote it.
    fn is_equivalent(&self, candidate: &Candidate, entry: &Entry) -> bool {
        let Ok(stored) = self.parse_stored(entry) else { return false };
        let schema = &candidate.parsed.schema;
        if candidate.extras.references == entry.content.extras().references {
            schema.finds(&stored.schema) || stored.schema.render(false).is_ok_and(|text| text == candidate.text)
        } else {
            candidate.extras.references.is_empty()
                && self.may_read_all(&stored.references)
                && schema.finds(&stored.schema)
        }
    }
}

/// A hash on which equivalent schemas agree: that of the normalized text, with referenced types written in place.
fn likeness(parsed: &Parsed) -> Option<u32> {
    let inlined = |schema: &AnySchema| {
        let text = schema.render_as("resolved").ok()??;
        parse(schema.language(), &text, &[], Checks::STORED).ok()
    };
    let inlined = if parsed.references.is_empty() { None } else { inlined(&parsed.schema) };
    let schema = inlined.as_ref().unwrap_or(&parsed.schema);
    let text = schema.render(true).or_else(|_| schema.render(false)).ok()?;
    Some(FixedState::default().hash_one((schema.language(), text)) as u32)
}
