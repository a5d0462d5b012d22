//! From a method and a path to a route and the names in it.

use std::borrow::Cow;
use std::sync::LazyLock;

use axum::http::{Method, StatusCode};
use percent_encoding::percent_decode_str;
use schemawire_registry_core::model::{DEFAULT_CONTEXT, QualifiedSubject};

use super::route::Route;
use super::routes::ROUTES;
use crate::error::ApiError;
use crate::operations::{ALL_CONTEXTS, Result, invalid_subject};

static ROUTER: LazyLock<matchit::Router<Vec<&'static Route>>> = LazyLock::new(|| {
    let mut by_path = std::collections::BTreeMap::<_, Vec<_>>::new();
    ROUTES.iter().for_each(|route| by_path.entry(route.path).or_default().push(route));
    let mut router = matchit::Router::new();
    for (path, routes) in by_path {
        router.insert(path, routes).expect("the routes do not conflict");
    }
    router
});

pub(super) struct Target {
    pub route: &'static Route,
    /// The context named by a `/contexts/{context}/` in front of the route.
    context: Option<String>,
    /// The qualified `{subject}`. On a route without one, the scope of the context.
    pub subject: String,
    /// The route's other variable, such as `{version}` or `{id}`.
    pub item: String,
}

impl Target {
    pub fn find(method: &Method, path: &str) -> Result<Self> {
        if path.as_bytes().windows(2).any(|pair| pair == b"//") {
            return Err(bad_path("it has an empty segment; write a / in a subject as %2F"));
        }
        let path = path.strip_suffix('/').unwrap_or(path);
        let (context, path) = match path.strip_prefix("/contexts/") {
            // A client whose base URL ends in a context may ask for the root, to test its connection.
            Some(rest) if rest.contains('/') || method != Method::DELETE => {
                let (context, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
                (Some(context_name(&decode(context)?)?), rest)
            }
            _ => (None, path),
        };
        let path = if path.is_empty() { "/" } else { path };
        let found = ROUTER.at(path).map_err(|_| ApiError::http(StatusCode::NOT_FOUND, "HTTP 404 Not Found"))?;
        let method = if method == Method::HEAD { &Method::GET } else { method };
        let Some(route) = found.value.iter().find(|route| route.method == method) else {
            let allowed: Vec<_> = found.value.iter().map(|route| route.method.as_str()).collect();
            let message = format!("HTTP 405 Method Not Allowed; use {}", allowed.join(" or "));
            return Err(ApiError::http(StatusCode::METHOD_NOT_ALLOWED, message));
        };

        let mut target = Self { route, context, subject: String::new(), item: String::new() };
        let mut subject = Cow::Borrowed("");
        for (name, value) in found.params.iter() {
            match name {
                "subject" => subject = decode(value)?,
                _ => target.item = decode(value)?.into_owned(),
            }
        }
        if subject.bytes().any(|byte| byte.is_ascii_control()) {
            return Err(invalid_subject(&subject, "it holds a control character"));
        }
        target.subject = target.qualify(&subject).into_owned();
        Ok(target)
    }

    /// A subject or a prefix in the registry's spelling, in the path's context unless it names one itself.
    pub fn qualify<'a>(&'a self, subject: &'a str) -> Cow<'a, str> {
        if subject.starts_with(ALL_CONTEXTS) {
            return subject.into();
        }
        QualifiedSubject::parse_in(self.context.as_deref().unwrap_or(DEFAULT_CONTEXT), subject).to_text()
    }

    pub fn has_context(&self) -> bool {
        self.context.is_some()
    }
}

/// `.a`, given `a`, `.a` or `:.a:`.
pub(super) fn context_name(given: &str) -> Result<String> {
    let name = given.strip_prefix(':').unwrap_or(given);
    let name = name.strip_suffix(':').unwrap_or(name);
    if name.contains(':') {
        return Err(ApiError::http(
            StatusCode::BAD_REQUEST,
            format_args!("The context {given:?} has a colon in its name"),
        ));
    }
    Ok(format!(".{}", name.strip_prefix('.').unwrap_or(name)))
}

fn decode(segment: &str) -> Result<Cow<'_, str>> {
    let is_escape =
        |rest: &str| rest.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
    if !segment.split('%').skip(1).all(is_escape) {
        return Err(bad_path("it has a % that begins no escape; write a % in a subject as %25"));
    }
    let text = percent_decode_str(segment).decode_utf8().map_err(|_| bad_path("it is not UTF-8"))?;
    if text.contains('\\') {
        return Err(bad_path("it holds a backslash"));
    }
    Ok(text)
}

fn bad_path(reason: &str) -> ApiError {
    ApiError::http(StatusCode::BAD_REQUEST, format_args!("The path is not valid: {reason}"))
}
