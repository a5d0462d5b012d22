//! One request to the registry, described apart from how it is sent.

use std::fmt::{Display, Write};

use bytes::Bytes;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use serde::Serialize;

use crate::{Error, Result};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(super) struct Request {
    pub method: Method,
    /// The path and the query, escaped.
    pub target: String,
    pub body: Option<Bytes>,
    /// Whether sending it twice does no more than sending it once.
    pub repeatable: bool,
}

impl Request {
    /// `path` must already be escaped; see [`segment`].
    pub fn new(method: Method, path: impl Into<String>) -> Self {
        // A second `DELETE …/versions/latest` would delete a second version.
        let repeatable = method != Method::DELETE;
        Self { method, target: path.into(), body: None, repeatable }
    }

    pub fn get(path: impl Into<String>) -> Self {
        Self::new(Method::GET, path)
    }

    pub fn delete(path: impl Into<String>) -> Self {
        Self::new(Method::DELETE, path)
    }

    pub fn post(path: impl Into<String>, body: &impl Serialize) -> Self {
        Self::new(Method::POST, path).json(body)
    }

    pub fn put(path: impl Into<String>, body: &impl Serialize) -> Self {
        Self::new(Method::PUT, path).json(body)
    }

    pub fn json(mut self, body: &impl Serialize) -> Self {
        self.body = Some(serde_json::to_vec(body).expect("REST values have only string keys").into());
        self
    }

    pub fn once(mut self) -> Self {
        self.repeatable = false;
        self
    }

    pub fn query(mut self, name: &str, value: impl Display) -> Self {
        let separator = if self.target.contains('?') { '&' } else { '?' };
        let _ = write!(self.target, "{separator}{name}={}", utf8_percent_encode(&value.to_string(), RESERVED));
        self
    }

    /// Adds the parameter once for each of `values`, which may be an `Option`.
    pub fn queries(self, name: &str, values: impl IntoIterator<Item = impl Display>) -> Self {
        values.into_iter().fold(self, |request, value| request.query(name, value))
    }

    pub fn flag(self, name: &str, on: bool) -> Self {
        self.queries(name, on.then_some(true))
    }
}

/// Escapes a subject, context or topic as one path segment.
pub(super) fn segment(name: &str) -> Result<String> {
    match name {
        // `/config/` would address the whole registry.
        "" => Err(Error::config("a subject, context or topic cannot be empty")),
        // URL parsers resolve these even when escaped; qualified by the default context, they mean the same subject.
        "." | ".." => segment(&format!(":.:{name}")),
        _ => Ok(utf8_percent_encode(name, RESERVED).to_string()),
    }
}
