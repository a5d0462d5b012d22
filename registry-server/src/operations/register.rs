//! Registration, in two steps. Parsing and checking run beside the writer, on a snapshot. The writer only hands out
//! the id, unless something that the check relied on has changed meanwhile.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use schemawire_registry_core::Checks;
use schemawire_registry_core::model::{Config, Mode, QualifiedSubject, SchemaId, Version, VersionRef};

use super::compatibility::incompatible;
use super::contract::{self, VERSION_PROPERTY};
use super::lookup::Candidate;
use super::{Found, Registry, Result, Submission, check_new_name, invalid_schema, invalid_subject, not_permitted};
use crate::record::{self, MAX_NUMBER, VersionKey};
use crate::state::{Batch, Content, Context, Entry, GLOBAL_CONTEXT, Status, Subject};

/// A submission to one subject, and what checking it against a snapshot gave.
pub(crate) struct Registration {
    subject: String,
    submission: Submission,
    basis: Basis,
    outcome: Result<Outcome>,
}

enum Outcome {
    Exists(Found),
    New(Version, Arc<Content>),
}

/// All that a check reads. A change to a subject replaces its `Arc`, since this holds the old one.
struct Basis {
    config: Config,
    mode: Mode,
    /// The subject itself, then those that it references.
    subjects: Vec<Option<Arc<Subject>>>,
}

impl Basis {
    fn is_same(&self, other: &Self) -> bool {
        let address = |subject: &Option<Arc<Subject>>| subject.as_ref().map(Arc::as_ptr);
        let same_subjects = self.subjects.iter().map(address).eq(other.subjects.iter().map(address));
        same_subjects && self.config == other.config && self.mode == other.mode
    }
}

impl Registration {
    pub fn submission(&self) -> &Submission {
        &self.submission
    }

    /// The live version that already holds the schema, in which case nothing needs writing.
    pub fn existing(&self) -> Option<&Found> {
        match &self.outcome {
            Ok(Outcome::Exists(found)) => Some(found),
            _ => None,
        }
    }
}

impl Submission {
    /// Whether registering can answer with an existing version before it merges metadata or checks the mode.
    fn is_plain(&self, config: &Config) -> bool {
        self.edits.is_none() && !self.propagate_tags && !contract::config_adds_extras(config)
    }
}

impl Registry<'_> {
    /// The live version that registering `submission` would return, if `text` is how it is stored. This parses nothing.
    pub fn registered_already(&self, subject: &str, submission: &Submission, text: &str) -> Option<Found> {
        let found = self.find_stored(subject, submission, text, false)?;
        let is_plain = submission.is_plain(&self.state.config(subject));
        (is_plain && self.is_asked_for(submission, &found.entry)).then_some(found)
    }

    /// The first step. Its refusals wait for the second, since only the leader's state is sure to be current.
    pub fn prepare(&self, subject: &str, submission: Submission) -> Registration {
        let basis = self.basis(subject, &submission);
        let outcome = self.judge(subject, &submission, &basis);
        Registration { subject: subject.to_owned(), submission, basis, outcome }
    }

    /// The second step, on the writer.
    pub fn register(&self, registration: Registration, batch: &mut Batch) -> Result<Found> {
        let Registration { subject, submission, basis, outcome } = registration;
        let current = self.basis(&subject, &submission);
        let outcome = if current.is_same(&basis) { outcome } else { self.judge(&subject, &submission, &current) };
        let (version, content) = match outcome? {
            Outcome::Exists(found) => return Ok(found),
            Outcome::New(version, content) => (version, content),
        };
        let key = VersionKey { subject: subject.into(), version };
        let context = self.state.context(key.context());
        let id = choose_id(context, &key, &content, submission.id)?;

        let earlier = context.into_iter().flat_map(|context| context.holders_in(id, &key.subject));
        let superseded: Vec<_> = earlier
            .filter(|entry| !entry.is_live() && entry.key.version < version)
            .filter(|entry| self.state.referrers(&entry.key).next().is_none())
            .collect();
        if self.state.entry(&key).is_none() && superseded.is_empty() {
            self.check_quota()?;
        }
        batch.register(&key, id, &content, submission.registered_at);
        superseded.iter().for_each(|entry| batch.hard_delete(&entry.key));

        let written_at = record::now();
        let registered_at = submission.registered_at.unwrap_or(written_at);
        let entry =
            Entry { key, id, content, status: Status::Live, written_at, registered_at, likeness: OnceLock::new() };
        Ok(Found { entry: Arc::new(entry), is_exact: true })
    }

    fn basis(&self, subject: &str, submission: &Submission) -> Basis {
        let context = QualifiedSubject::parse(subject).context;
        let referenced = submission.extras.references.iter();
        let referenced = referenced.map(|reference| QualifiedSubject::parse_in(context, &reference.subject).to_text());
        let names = [subject.into()].into_iter().chain(referenced);
        let subjects = names.map(|name: Cow<str>| self.state.subject(&name).cloned()).collect();
        Basis { config: self.state.config(subject), mode: self.state.mode(subject), subjects }
    }

    fn judge(&self, subject: &str, submission: &Submission, Basis { config, mode, .. }: &Basis) -> Result<Outcome> {
        self.check_subject(subject)?;
        let importing = matches!(mode, Mode::Import | Mode::Forward);
        let checks = if importing { Checks::STORED } else { self.checks(config) };
        let candidate = self
            .edited(subject, submission, config, importing)
            .and_then(|edited| self.candidate(subject, &edited, config, checks));

        if !submission.is_plain(config) {
            check_mode(subject, *mode, submission)?;
        }
        if submission.edits.is_none() {
            // A version that is registered stays registered, even if it would fail today's stricter checks.
            let lenient = candidate.is_err().then(|| self.candidate(subject, submission, config, Checks::STORED));
            let known = candidate.as_ref().ok().or(lenient.as_ref().and_then(|lenient| lenient.as_ref().ok()));
            if let Some(found) = known.and_then(|known| self.duplicate(subject, submission, known, config, importing)) {
                return Ok(Outcome::Exists(found));
            }
        }
        check_mode(subject, *mode, submission)?;
        if importing {
            return self.import(subject, submission, candidate?);
        }
        self.evolve(subject, submission, candidate?, config)
    }

    fn check_subject(&self, subject: &str) -> Result<()> {
        check_new_name(subject)?;
        match QualifiedSubject::parse(subject) {
            QualifiedSubject { context: GLOBAL_CONTEXT, .. } => {
                Err(invalid_subject(subject, "the context is reserved"))
            }
            QualifiedSubject { name: "", .. } if self.settings.rejects_empty_subject => {
                Err(invalid_subject(subject, "the name is empty"))
            }
            _ => Ok(()),
        }
    }

    /// The submission with the latest version's text if it brings none, and with its tags edited.
    fn edited<'s>(
        &self,
        subject: &str,
        submission: &'s Submission,
        config: &Config,
        importing: bool,
    ) -> Result<Cow<'s, Submission>> {
        let mut edited = Cow::Borrowed(submission);
        let latest = self.state.subject(subject).and_then(|versions| versions.latest()).filter(|_| !importing);
        if let Some(latest) = latest.filter(|_| submission.text.trim().is_empty()) {
            let edited = edited.to_mut();
            edited.schema_type = latest.content.schema_type;
            edited.text = latest.content.text.to_string();
            edited.extras.references.clone_from(&latest.content.extras().references);
        }
        let mut edits = submission.edits.clone().unwrap_or_default();
        if let Some(latest) = latest.filter(|_| submission.propagate_tags) {
            edits.add.splice(..0, self.find_tags(latest, &["*"])?);
        }
        if !edits.add.is_empty() || !edits.remove.is_empty() {
            let schema = self.candidate(subject, &edited, config, Checks::STORED)?.parsed.schema;
            edited.to_mut().text = schema.render_retagged(&edits.add, &edits.remove)?;
        }
        Ok(edited)
    }

    fn duplicate(
        &self,
        subject: &str,
        submission: &Submission,
        candidate: &Candidate,
        config: &Config,
        importing: bool,
    ) -> Option<Found> {
        let own = &candidate.extras;
        let inherited = contract::inherit(own, self.latest_extras(subject), config);
        let variants: &[_] = match (importing, contract::config_adds_extras(config)) {
            (true, _) => &[own],
            (false, true) => &[&inherited],
            (false, false) => &[own, &inherited],
        };
        self.find(subject, candidate, variants, false, |entry| self.is_asked_for(submission, entry))
    }

    /// Whether a version has the id and the number that a submission asks for, if it asks.
    fn is_asked_for(&self, submission: &Submission, entry: &Entry) -> bool {
        let is_version = |version| {
            let asked = self.state.subject(&entry.key.subject).and_then(|versions| versions.find(version));
            asked.is_some_and(|asked| asked.key.version == entry.key.version)
        };
        submission.id.is_none_or(|id| id == entry.id) && submission.version.is_none_or(is_version)
    }

    fn import(&self, subject: &str, submission: &Submission, candidate: Candidate) -> Result<Outcome> {
        let content = self.state.content(candidate.parsed.schema.language(), &candidate.text, candidate.extras);
        let version = match submission.version {
            Some(VersionRef::Number(version)) => version,
            _ => self.next_version(subject)?,
        };
        match self.state.subject(subject).and_then(|versions| versions.get(version)) {
            Some(held) if Some(held.id) != submission.id || held.content != content => {
                Err(not_permitted(format_args!("Cannot overwrite {}, which holds another schema or id", held.key)))
            }
            _ => Ok(Outcome::New(version, content)),
        }
    }

    fn evolve(&self, subject: &str, submission: &Submission, candidate: Candidate, config: &Config) -> Result<Outcome> {
        let latest = self.latest_extras(subject);
        let extras = contract::inherit(&candidate.extras, latest, config);
        let objections = self.objections_in(subject, &candidate.parsed.schema, &extras, config)?;
        if !objections.is_empty() {
            return Err(incompatible(subject, &objections));
        }

        let source = if candidate.extras.metadata.is_some() { Some(&extras) } else { latest };
        let records_version = submission.version.is_some()
            || submission.edits.is_some()
            || source.is_some_and(|source| source.property(VERSION_PROPERTY).is_some());
        let content_as = |version| {
            let extras = if records_version { contract::with_version(extras.clone(), version) } else { extras.clone() };
            self.state.content(candidate.parsed.schema.language(), &candidate.text, extras)
        };
        let is_allowed = |version| !matches!(submission.version, Some(VersionRef::Number(asked)) if asked != version);

        let highest = self.state.subject(subject).and_then(|versions| versions.highest());
        if let Some(undone) = highest.filter(|highest| !highest.is_live() && latest.is_some())
            && is_allowed(undone.key.version)
            && content_as(undone.key.version) == undone.content
        {
            return Ok(Outcome::New(undone.key.version, undone.content.clone()));
        }
        let version = self.next_version(subject)?;
        if !is_allowed(version) {
            return Err(invalid_schema(format_args!("the next version of subject '{subject}' is {version}")));
        }
        Ok(Outcome::New(version, content_as(version)))
    }

    fn next_version(&self, subject: &str) -> Result<Version> {
        match self.state.subject(subject).and_then(|versions| versions.highest()).map_or(0, |top| top.key.version.0) {
            MAX_NUMBER => {
                Err(not_permitted(format_args!("Subject '{subject}' has reached version {MAX_NUMBER}, the last")))
            }
            highest => Ok(Version(highest + 1)),
        }
    }

    fn check_quota(&self) -> Result<()> {
        let usage = self.state.usage(self.settings.quota);
        if usage.available != Some(0) {
            return Ok(());
        }
        Err(not_permitted(format_args!(
            "The registry holds {} versions, which is all that max.schemas allows; delete some permanently, \
             since soft-deleted versions count",
            usage.used
        )))
    }
}

fn check_mode(subject: &str, mode: Mode, submission: &Submission) -> Result<()> {
    let fault = match mode {
        Mode::ReadOnly | Mode::ReadOnlyOverride => "is in read-only mode",
        Mode::ReadWrite if submission.id.is_some() || submission.registered_at.is_some() => {
            "is not in import mode, so a request cannot choose the id or the registration time"
        }
        Mode::Import | Mode::Forward if submission.id.is_none() => "is in import mode, so a request must give the id",
        _ => return Ok(()),
    };
    Err(not_permitted(format_args!("Subject '{subject}' {fault}")))
}

/// The id asked for, else the one that this content has already, else one that was never issued.
fn choose_id(
    context: Option<&Context>,
    key: &VersionKey,
    content: &Content,
    asked: Option<SchemaId>,
) -> Result<SchemaId> {
    let Some(context) = context else { return Ok(asked.unwrap_or(SchemaId(1))) };
    let holds_content = |&id: &SchemaId| context.holders(id).any(|holder| holder.content.has_identity_of(content));
    let own_holder = |&id: &SchemaId| context.holders_in(id, &key.subject).next().is_some();
    let known = || context.ids(content.guid).rev().filter(holds_content);
    let Some(id) = asked.or_else(|| known().find(own_holder)).or_else(|| known().next()) else {
        return match context.highest_id().0 {
            MAX_NUMBER => Err(not_permitted(format_args!(
                "Context '{}' has issued id {MAX_NUMBER}, the last; register in another context",
                key.context()
            ))),
            highest => Ok(SchemaId(highest + 1)),
        };
    };
    match context.holder(id) {
        Some(_) if !holds_content(&id) => Err(not_permitted(format_args!("Id {id} belongs to another schema"))),
        Some(holder) if holder.content.schema_type != content.schema_type => Err(not_permitted(format_args!(
            "The same text is registered as {} with id {id}; change it, for example by adding a description",
            holder.content.schema_type
        ))),
        _ => Ok(id),
    }
}
