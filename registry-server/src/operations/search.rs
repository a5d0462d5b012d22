//! Finding subjects, versions and ids.

use std::sync::Arc;

use schemawire_registry_core::model::{
    ContextId, DEFAULT_CONTEXT, ErrorCode, Guid, QualifiedSubject, SchemaId, VersionRef,
};

use super::{Registry, Result, context_scope, schema_not_found, subject_not_found, version_not_found};
use crate::access::forbidden;
use crate::error::ApiError;
use crate::record::Name;
use crate::state::{Content, Context, Entry, Subject};

/// Begins a prefix that spans contexts.
pub(crate) const ALL_CONTEXTS: &str = ":*:";

impl<'a> Registry<'a> {
    /// The readable subjects that a `subjectPrefix` selects, by name.
    pub fn subjects(self, prefix: &'a str) -> impl Iterator<Item = (&'a Name, &'a Arc<Subject>)> {
        let anywhere = prefix.strip_prefix(ALL_CONTEXTS);
        let wanted = QualifiedSubject::parse(prefix);
        let start = if anywhere.is_some() { "".into() } else { wanted.to_text() };
        self.state.subjects(&start).filter(move |(name, _)| {
            let found = QualifiedSubject::parse(name);
            anywhere.map_or(found.context == wanted.context, |prefix| found.name.starts_with(prefix))
                && self.may_read(name)
        })
    }

    /// The readable subjects in named contexts to which a miss on an unqualified subject falls through.
    pub(super) fn namesakes<'s>(&'s self, subject: &'s str) -> impl Iterator<Item = &'a Name> + 's {
        self.subjects_named(subject).filter(|name| self.may_read(name))
    }

    fn subjects_named<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'a Name> + 's {
        let is_unqualified = QualifiedSubject::parse(name).context == DEFAULT_CONTEXT;
        self.state.named_contexts().take_while(move |_| is_unqualified).filter_map(move |(context, _)| {
            Some(&self.state.subject(&QualifiedSubject { context, name }.to_text())?.highest()?.key.subject)
        })
    }

    pub fn versions(&self, subject: &str, with_deleted: bool) -> Result<Vec<&'a Arc<Entry>>> {
        let versions = self.state.subject(subject).filter(|_| self.has_subject(subject, with_deleted));
        Ok(versions.ok_or_else(|| subject_not_found(subject))?.versions(with_deleted))
    }

    /// A version of exactly this subject.
    pub fn own_version(&self, subject: &str, version: VersionRef, with_deleted: bool) -> Result<&'a Arc<Entry>> {
        let found = self.state.subject(subject).and_then(|versions| versions.find(version));
        let visible = found.filter(|entry| with_deleted || entry.is_live());
        visible.ok_or_else(|| self.not_found(subject, with_deleted, version_not_found(version)))
    }

    /// A version of this subject, or else of its first namesake that has one.
    pub fn version(&self, subject: &str, version: VersionRef, with_deleted: bool) -> Result<&'a Arc<Entry>> {
        self.own_version(subject, version, with_deleted).or_else(|error| {
            self.namesakes(subject).find_map(|name| self.own_version(name, version, with_deleted).ok()).ok_or(error)
        })
    }

    /// The newest version whose metadata has all these properties.
    pub fn version_with(
        &self,
        subject: &str,
        properties: &[(&str, &str)],
        with_deleted: bool,
    ) -> Result<&'a Arc<Entry>> {
        let has_all = |entry: &&Arc<Entry>| {
            properties.iter().all(|&(key, value)| entry.content.extras().property(key) == Some(value))
        };
        self.versions(subject, with_deleted)?.into_iter().rfind(has_all).ok_or_else(schema_not_found)
    }

    /// The subject's newest acceptable version with this content, a live one if there is any.
    pub(super) fn holder_of(
        &self,
        subject: &str,
        content: &Content,
        accept: impl Fn(&Entry) -> bool,
    ) -> Option<&'a Arc<Entry>> {
        let key = &self.state.subject(subject)?.highest()?.key;
        let context = self.state.context(key.context())?;
        let holders = context.ids(content.guid).flat_map(|id| context.holders_in(id, &key.subject));
        let holders = holders.filter(|entry| entry.content.has_identity_of(content) && accept(entry));
        holders.max_by_key(|entry| (entry.is_live(), entry.key.version))
    }

    /// A readable version that holds an id. `subject` says in which context to look, and is empty for the default one.
    ///
    /// What the caller may read plays no part in choosing the context, or the id would mean another schema to them.
    pub fn holder(&self, id: SchemaId, subject: &str) -> Result<&'a Arc<Entry>> {
        let scope = QualifiedSubject::parse(subject);
        let held_by = |subject: &str| {
            let key = &self.state.subject(subject)?.highest()?.key;
            self.state.context(key.context())?.holders_in(id, &key.subject).next_back()
        };
        let any_holder = || self.state.context(scope.context)?.holder(id);
        let found = match scope {
            QualifiedSubject { name: "", .. } => any_holder(),
            QualifiedSubject { context: DEFAULT_CONTEXT, .. } => held_by(subject)
                .or_else(|| self.subjects_named(subject).find_map(|name| held_by(name)))
                .or_else(any_holder),
            _ => held_by(subject),
        };
        let found =
            found.ok_or_else(|| ApiError::new(ErrorCode::SCHEMA_NOT_FOUND, format_args!("Schema {id} not found")))?;
        if self.may_read(&found.key.subject) {
            return Ok(found);
        }
        self.fellow_holders(found).next().ok_or_else(unreadable_schema)
    }

    /// The readable versions that hold the same id as `entry`, by subject and version.
    pub fn fellow_holders(self, entry: &'a Entry) -> impl Iterator<Item = &'a Arc<Entry>> {
        let holders = self.state.context(entry.key.context()).into_iter().flat_map(|context| context.holders(entry.id));
        holders.filter(move |holder| self.may_read(&holder.key.subject))
    }

    /// For each context and id with this GUID, a readable holder if there is one.
    fn holders_of_guid(self, guid: Guid) -> impl Iterator<Item = Option<&'a Arc<Entry>>> {
        let readable = move |entry: &&Arc<Entry>| entry.content.guid == guid && self.may_read(&entry.key.subject);
        let in_context =
            move |context: &'a Context| context.ids(guid).map(move |id| context.holders(id).find(readable));
        self.state.contexts().flat_map(move |(_, context)| in_context(context))
    }

    pub fn holder_of_guid(&self, guid: Guid) -> Result<&'a Arc<Entry>> {
        let mut holders = self.holders_of_guid(guid).peekable();
        holders.peek().ok_or_else(schema_not_found)?;
        holders.flatten().next().ok_or_else(unreadable_schema)
    }

    pub fn ids_of_guid(&self, guid: Guid) -> Vec<ContextId> {
        let holders = self.holders_of_guid(guid).flatten();
        holders.map(|entry| ContextId { context: entry.key.context().to_owned(), id: entry.id }).collect()
    }

    /// The ids of the readable versions that reference `target`, by context and then id.
    pub fn referrer_ids(&self, target: &'a Entry, with_deleted: bool) -> Vec<SchemaId> {
        let referrers = self.state.referrers(&target.key);
        let visible = referrers.filter(|entry| (with_deleted || entry.is_live()) && self.may_read(&entry.key.subject));
        let mut ids: Vec<_> = visible.map(|entry| (entry.key.context(), entry.id)).collect();
        ids.sort_unstable();
        ids.dedup();
        ids.into_iter().map(|(_, id)| id).collect()
    }

    /// The default context, and the named ones in which the caller may read something.
    pub fn contexts(self) -> impl Iterator<Item = &'a str> {
        let is_visible = move |context: &&str| {
            let scope = context_scope(context);
            self.may_read(&scope) || self.state.subjects(&scope).any(|(name, _)| self.may_read(name))
        };
        [DEFAULT_CONTEXT].into_iter().chain(self.state.named_contexts().map(|(name, _)| &**name).filter(is_visible))
    }
}

/// Not "not found": a consumer would take its records for bad ones, and might skip them.
fn unreadable_schema() -> ApiError {
    forbidden("You may not read any subject that holds this schema")
}
