//! One route: its handler, its permission and its description. Dispatch and the OpenAPI document both read this.

use axum::http::Method;
use utoipa::ToSchema;

use super::openapi::{Describe, describe};
use super::query::Parameter;
use super::reply::{Answer, Reply, SchemaView};
use super::request::Request;
use crate::access::Permission;
use crate::operations::{Registration, Result};
use crate::state::Batch;

pub(super) struct Route {
    pub method: Method,
    pub path: &'static str,
    pub summary: &'static str,
    pub needs: Needs,
    pub effort: Effort,
    pub parameters: &'static [Parameter],
    /// Tried first, on the async worker. It must not parse a schema.
    pub shortcut: Option<fn(&Request) -> Option<SchemaView>>,
    pub action: Action,
    pub takes: Option<Describe>,
    pub gives: Option<Describe>,
}

/// The permission without which a handler does not run.
#[derive(Clone, Copy)]
pub(super) enum Needs {
    /// On the subject in the path, or on the one for which it is an alias.
    Subject(Permission),
    /// On the subject, context or registry in the path. Whoever may read anything may read the registry's own.
    Scope(Permission),
    /// On some subject. The handler leaves out the others.
    Somewhere(Permission),
    /// On every subject.
    Everywhere(Permission),
}

/// How much work a handler that reads may do, which decides where it runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    /// A few look-ups, done on the async worker.
    Quick,
    /// A long list, or parsing.
    Slow,
    /// A compatibility check.
    Check,
}

type Reader = Box<dyn Fn(&Request) -> Result<Reply> + Send + Sync>;
type Writer = Box<dyn Fn(&Request, &mut Batch) -> Result<Reply> + Send + Sync>;

pub(super) enum Action {
    Read(Reader),
    /// Runs on the writer.
    Write(Writer),
    /// Checks a schema as a read does; the writer then registers it.
    Register(fn(&Request) -> Result<Registration>),
}

/// A method and a path, such as `GET /subjects`, and what it does.
pub(super) struct Endpoint(pub Method, pub &'static str, pub &'static str);

impl Endpoint {
    pub fn reads<T: Answer + 'static>(self, needs: Needs, handler: fn(&Request) -> Result<T>) -> Route {
        self.route::<T>(needs, Action::Read(Box::new(move |request| Ok(handler(request)?.into_reply()))))
    }

    pub fn writes<T: Answer + 'static>(self, needs: Needs, handler: fn(&Request, &mut Batch) -> Result<T>) -> Route {
        self.route::<T>(needs, Action::Write(Box::new(move |request, batch| Ok(handler(request, batch)?.into_reply()))))
    }

    pub fn registers(self, handler: fn(&Request) -> Result<Registration>) -> Route {
        self.route::<SchemaView>(Needs::Subject(Permission::Create), Action::Register(handler)).effort(Effort::Check)
    }

    fn route<T: Answer>(self, needs: Needs, action: Action) -> Route {
        let Self(method, path, summary) = self;
        let (effort, gives) = (Effort::Quick, T::DESCRIPTION);
        Route { method, path, summary, needs, effort, parameters: &[], shortcut: None, action, takes: None, gives }
    }
}

impl Route {
    pub fn query(self, parameters: &'static [Parameter]) -> Self {
        Self { parameters, ..self }
    }

    pub fn body<T: ToSchema>(self) -> Self {
        Self { takes: Some(describe::<T>), ..self }
    }

    pub fn effort(self, effort: Effort) -> Self {
        Self { effort, ..self }
    }

    pub fn shortcut(self, shortcut: fn(&Request) -> Option<SchemaView>) -> Self {
        Self { shortcut: Some(shortcut), ..self }
    }
}
