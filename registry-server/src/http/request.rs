//! A request on its way to a handler, and the check of its caller's permission.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::http::StatusCode;
use bytes::Bytes;
use schemawire_registry_core::model::{ErrorCode, VersionRef};

use super::Shared;
use super::query::{FIND_TAGS, FORMAT, Query, SUBJECT_PREFIX};
use super::route::Needs;
use super::target::Target;
use crate::access::{Caller, Permission, forbidden};
use crate::error::ApiError;
use crate::operations::{Registry, Result};
use crate::state::{REGISTRY_SCOPE, State};

/// All that a request brought. It may be tried against more than one snapshot, and on any thread.
pub(super) struct Call {
    pub api: Arc<Shared>,
    pub caller: Caller,
    pub target: Target,
    pub query: Query,
    pub body: Bytes,
    doubted: AtomicBool,
}

/// A permitted call and the snapshot that it is answered from.
pub(super) struct Request<'a> {
    pub call: &'a Call,
    pub query: &'a Query,
    pub registry: Registry<'a>,
    /// The qualified subject or scope in the path, after any alias.
    pub subject: Cow<'a, str>,
}

impl Call {
    pub fn new(api: Arc<Shared>, caller: Caller, target: Target, query: Query, body: Bytes) -> Self {
        Self { api, caller, target, query, body, doubted: AtomicBool::new(false) }
    }

    /// The only way to a [`Request`], so that no handler runs without the permission of its route.
    pub fn against<'a>(&'a self, state: &'a State) -> Result<Request<'a>> {
        let registry = Registry { state, settings: &self.api.settings, caller: &self.caller };
        let mut request = Request { call: self, query: &self.query, registry, subject: (&self.target.subject).into() };
        match self.target.route.needs {
            Needs::Subject(permission) => request.subject = self.follow_alias(state, permission)?,
            Needs::Scope(Permission::Read) if request.subject == REGISTRY_SCOPE => {
                self.caller.require_somewhere(Permission::Read)?;
            }
            Needs::Scope(permission) => self.caller.require(permission, &request.subject)?,
            Needs::Somewhere(permission) => self.caller.require_somewhere(permission)?,
            Needs::Everywhere(permission) => self.caller.require(permission, REGISTRY_SCOPE)?,
        }
        Ok(request)
    }

    fn follow_alias(&self, state: &State, permission: Permission) -> Result<Cow<'_, str>> {
        let named = &self.target.subject;
        match state.alias_target(named).filter(|_| self.caller.may(Permission::Read, named)) {
            Some(target) if self.caller.may(permission, &target) => Ok(target.into()),
            Some(_) => {
                Err(forbidden(format_args!("You lack the {permission} permission on the target of alias '{named}'")))
            }
            None => self.caller.require(permission, named).map(|()| named.into()),
        }
    }

    pub fn run<T>(&self, state: &State, handler: &impl Fn(&Request) -> Result<T>) -> Result<T> {
        handler(&self.against(state)?)
    }

    /// Whether a record that this node has yet to read could change the answer from a miss to a hit.
    pub fn is_doubtful<T>(&self, answer: &Result<T>) -> bool {
        let is_miss = |error: &ApiError| error.status() == StatusCode::NOT_FOUND && error.code != ErrorCode(404);
        self.doubted.load(Ordering::Relaxed) || answer.as_ref().is_err_and(is_miss)
    }

    /// Whether the reply shows a schema in a way that takes parsing it.
    pub fn needs_parsing(&self) -> bool {
        self.query.non_empty(FORMAT).is_some() || self.query.text(FIND_TAGS).is_some()
    }
}

impl Request<'_> {
    /// Notes, if `missed`, that the answer rests on something not being there.
    pub fn doubt_if(&self, missed: bool) {
        if missed {
            self.call.doubted.store(true, Ordering::Relaxed);
        }
    }

    pub fn version(&self) -> Result<VersionRef> {
        self.call.target.item.parse().map_err(|cause| ApiError::new(ErrorCode::INVALID_VERSION, cause))
    }

    /// The qualified `subjectPrefix`. Without one, the path's context, or else `usual`.
    pub fn subject_prefix(&self, usual: &'static str) -> Cow<'_, str> {
        let target = &self.call.target;
        target.qualify(self.query.text(SUBJECT_PREFIX).unwrap_or(if target.has_context() { "" } else { usual }))
    }
}
