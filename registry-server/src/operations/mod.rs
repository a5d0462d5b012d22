//! What the API does, as plain functions from a snapshot of the state to an answer or to records.

mod cleanup;
mod compatibility;
mod contract;
mod delete;
mod lookup;
mod parse;
mod register;
mod scopes;
mod search;
mod settings;

pub(crate) use contract::edit_rules;
pub(crate) use lookup::{Found, Submission, TagEdits};
pub(crate) use register::Registration;
use schemawire_registry_core::model::{ErrorCode, QualifiedSubject, VersionRef};
pub(crate) use search::ALL_CONTEXTS;
pub(crate) use settings::{PageLimits, RegistrySettings};

use crate::access::{Caller, Permission};
use crate::error::ApiError;
use crate::state::State;

pub(crate) type Result<T> = std::result::Result<T, ApiError>;

/// One snapshot of a registry, as one caller may use it.
///
/// The route has checked the caller's permission on the subject that a request names. Operations check every other
/// subject that they come to reveal or change.
#[derive(Clone, Copy)]
pub(crate) struct Registry<'a> {
    pub state: &'a State,
    pub settings: &'a RegistrySettings,
    pub caller: &'a Caller,
}

impl Registry<'_> {
    pub fn may_read(&self, subject: &str) -> bool {
        self.caller.may(Permission::Read, subject)
    }

    /// Whether a subject has a version that a request sees.
    pub fn has_subject(&self, subject: &str, with_deleted: bool) -> bool {
        self.state.subject(subject).is_some_and(|subject| with_deleted || !subject.live.is_empty())
    }

    /// `missing`, unless the whole subject is missing.
    fn not_found(&self, subject: &str, with_deleted: bool, missing: ApiError) -> ApiError {
        if self.has_subject(subject, with_deleted) { missing } else { subject_not_found(subject) }
    }
}

pub(crate) fn subject_not_found(subject: &str) -> ApiError {
    ApiError::new(ErrorCode::SUBJECT_NOT_FOUND, format_args!("Subject '{subject}' not found."))
}

fn version_not_found(version: VersionRef) -> ApiError {
    ApiError::new(ErrorCode::VERSION_NOT_FOUND, format_args!("Version {version} not found."))
}

fn schema_not_found() -> ApiError {
    ApiError::new(ErrorCode::SCHEMA_NOT_FOUND, "Schema not found")
}

fn not_permitted(reason: impl std::fmt::Display) -> ApiError {
    ApiError::new(ErrorCode::OPERATION_NOT_PERMITTED, reason)
}

pub(crate) fn invalid_schema(reason: impl std::fmt::Display) -> ApiError {
    schemawire_registry_core::Error::schema(reason).into()
}

pub(crate) fn invalid_subject(subject: &str, reason: &str) -> ApiError {
    ApiError::new(ErrorCode::INVALID_SUBJECT, format_args!("The subject {subject:?} is not valid: {reason}"))
}

/// Refuses a name that nothing may be stored under.
fn check_new_name(subject: &str) -> Result<()> {
    let parts = QualifiedSubject::parse(subject);
    let reason = if subject.chars().any(char::is_control) {
        "it holds a control character"
    } else if matches!(parts.name, "__GLOBAL" | "__EMPTY") || subject.starts_with(ALL_CONTEXTS) {
        "the name is reserved"
    } else if parts.to_text() != subject {
        "it names more than one context"
    } else {
        return Ok(());
    };
    Err(invalid_subject(subject, reason))
}

/// Whether a scope is a whole context or registry, and no single subject.
pub(crate) fn is_wide(scope: &str) -> bool {
    QualifiedSubject::parse(scope).name.is_empty()
}

/// The scope of a context: `:.eu:` for `.eu`, and the registry's for the default context.
pub(crate) fn context_scope(context: &str) -> String {
    QualifiedSubject { context, name: "" }.to_string()
}
