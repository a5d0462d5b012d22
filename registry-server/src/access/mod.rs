//! Access control: who sent a request, and what they may do.

mod permissions;
mod settings;
mod tokens;
mod users;

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use moka::future::Cache;
pub(crate) use permissions::{Caller, Permission};
use permissions::{Grant, Principal};
use schemawire_registry_core::model::ErrorCode;
use schemawire_registry_core::{Error, Properties};
use sha2::{Digest, Sha256};
pub use users::hash_password;

use crate::error::ApiError;
use crate::listener::ClientCertificate;

/// Confluent's code for a caller who is known and not allowed.
const FORBIDDEN: ErrorCode = ErrorCode(40301);

/// The server's access control. The default one lets anyone do anything.
#[derive(Clone, Default)]
pub(crate) struct Access(Option<Arc<Guard>>);

struct Guard {
    users: Option<users::Users>,
    tokens: Option<tokens::Tokens>,
    accepts_certificates: bool,
    /// If there are any, a caller needs one of these to get in at all.
    required_roles: Vec<String>,
    grants: Vec<Arc<Grant>>,
    challenges: Vec<HeaderValue>,
    /// By the SHA-256 of the `Authorization` header. Failures are not kept.
    verified: Cache<[u8; 32], Verified, foldhash::fast::RandomState>,
}

/// What credentials prove.
struct Proof {
    /// The names under which the permissions file may know the caller. The first goes into the log.
    names: Vec<String>,
    roles: Vec<String>,
    expires: Option<SystemTime>,
}

#[derive(Clone)]
struct Verified {
    principal: Arc<Principal>,
    expires: Option<SystemTime>,
}

impl Access {
    /// Finds out who sent a request. An `Authorization` header counts before a certificate.
    pub async fn authenticate(&self, parts: &Parts) -> Result<Caller, ApiError> {
        let certificate = || parts.extensions.get::<ClientCertificate>().map(Proof::of_certificate);
        let Some(guard) = &self.0 else {
            // The listener may still demand certificates, and the log of changes should say whose it was.
            let named =
                |mut proof: Proof| Principal { name: proof.names.swap_remove(0), grants: vec![Grant::unlimited()] };
            let is_read = parts.method == axum::http::Method::GET;
            return Ok(if is_read { None } else { certificate() }
                .map(named)
                .map(Arc::new)
                .map(Caller::new)
                .unwrap_or_default());
        };
        let verified = match parts.headers.get(header::AUTHORIZATION) {
            Some(credentials) => guard.verify_once(credentials).await?,
            None => guard.admit(certificate().filter(|_| guard.accepts_certificates).ok_or_else(|| guard.demand())?)?,
        };
        if verified.expires.is_some_and(|expiry| expiry < SystemTime::now()) {
            return Err(unauthenticated("The token has expired"));
        }
        Ok(Caller::new(verified.principal))
    }

    /// The response for an error, which for a 401 says how to authenticate.
    pub fn refusal(&self, error: ApiError) -> Response {
        let mut response = error.into_response();
        if let Some(guard) = self.0.as_ref().filter(|_| response.status() == StatusCode::UNAUTHORIZED) {
            for challenge in &guard.challenges {
                response.headers_mut().append(header::WWW_AUTHENTICATE, challenge.clone());
            }
        }
        response
    }
}

impl Guard {
    async fn verify_once(&self, credentials: &HeaderValue) -> Result<Verified, ApiError> {
        let key = Sha256::digest(credentials).into();
        match self.verified.get(&key).await {
            Some(verified) => Ok(verified),
            None => {
                Box::pin(self.verified.try_get_with(key, self.verify(credentials))).await.map_err(Arc::unwrap_or_clone)
            }
        }
    }

    async fn verify(&self, credentials: &HeaderValue) -> Result<Verified, ApiError> {
        let (scheme, secret) = credentials.to_str().ok().and_then(|text| text.split_once(' ')).unwrap_or_default();
        let proof = match (scheme.to_ascii_lowercase().as_str(), &self.users, &self.tokens) {
            ("basic", Some(users), _) => users.verify(secret.trim()).await?,
            ("bearer", _, Some(tokens)) => tokens.verify(secret.trim()).await?,
            _ => return Err(self.demand()),
        };
        self.admit(proof)
    }

    fn admit(&self, Proof { mut names, roles, expires }: Proof) -> Result<Verified, ApiError> {
        if !self.required_roles.is_empty() && !roles.iter().any(|role| self.required_roles.contains(role)) {
            return Err(forbidden(format_args!("{} has none of the roles in authentication.roles", names[0])));
        }
        names.extend(roles.iter().map(|role| format!("role:{role}")));
        let grants = self.grants.iter().filter(|grant| grant.is_for(&names)).cloned().collect();
        Ok(Verified { principal: Arc::new(Principal { name: names.swap_remove(0), grants }), expires })
    }

    fn demand(&self) -> ApiError {
        let ways = [
            (self.users.is_some(), "a user name and password"),
            (self.tokens.is_some(), "a bearer token"),
            (self.accepts_certificates, "a client certificate and no Authorization header"),
        ];
        let ways: Vec<_> = ways.into_iter().filter_map(|(is_on, way)| is_on.then_some(way)).collect();
        unauthenticated(format_args!("Unauthorized: send {}", ways.join(", or ")))
    }
}

impl Proof {
    fn of_certificate(certificate: &ClientCertificate) -> Self {
        // A common name that looks like a distinguished one must not pass for it.
        let common_name = certificate.common_name.iter().filter(|name| !name.contains('='));
        let names = [&certificate.subject].into_iter().chain(common_name).map(|name| format!("certificate:{name}"));
        Self { names: names.collect(), roles: Vec::new(), expires: None }
    }
}

pub(crate) fn forbidden(reason: impl Display) -> ApiError {
    ApiError::new(FORBIDDEN, reason)
}

fn unauthenticated(reason: impl Display) -> ApiError {
    ApiError::http(StatusCode::UNAUTHORIZED, reason)
}

/// The items of a comma-separated setting.
fn list(properties: &Properties, key: &str) -> Vec<String> {
    let items = properties.get(key).unwrap_or_default().split(',').map(str::trim);
    items.filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

/// Reads the file that a setting names.
fn read_file<T>(key: &str, path: &Path, parse: impl FnOnce(&str) -> Result<T, Error>) -> Result<T, Error> {
    let text = std::fs::read_to_string(path).map_err(Error::config);
    let parsed = text.and_then(|text| parse(text.trim_start_matches('\u{feff}')));
    parsed.map_err(|error| error.context(format_args!("cannot use {path:?} for {key}")))
}
