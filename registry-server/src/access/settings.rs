//! From settings to access control. A setting that cannot be honoured is refused, never ignored.

use std::sync::Arc;

use axum::http::HeaderValue;
use moka::future::Cache;
use schemawire_registry_core::{Error, Properties, Result};

use super::tokens::{JWKS_URL, KEY_LIFETIME, Tokens};
use super::users::Users;
use super::{Access, Grant, Guard, list, read_file};

const METHOD: &str = "authentication.method";
const REALM: &str = "authentication.realm";
const ROLES: &str = "authentication.roles";
const SKIP_PATHS: &str = "authentication.skip.paths";
const USERS_FILE: &str = "authentication.users.file";
const PERMISSIONS_FILE: &str = "authorization.permissions.file";

const MAX_VERIFIED_CREDENTIALS: u64 = 10_000;

impl Access {
    /// The keys that [`Self::from_properties`] reads.
    pub const KEYS: &[&str] = &[
        METHOD,
        REALM,
        ROLES,
        SKIP_PATHS,
        USERS_FILE,
        PERMISSIONS_FILE,
        JWKS_URL,
        "oauthbearer.expected.audience",
        "oauthbearer.expected.issuer",
        "oauthbearer.groups.claim.name",
        "oauthbearer.sub.claim.name",
    ];

    pub fn from_properties(properties: &Properties) -> Result<Self> {
        let path = |key| properties.non_empty(key).map(std::path::Path::new);
        let users = path(USERS_FILE).map(|path| read_file(USERS_FILE, path, Users::parse)).transpose()?;
        let grants =
            path(PERMISSIONS_FILE).map(|path| read_file(PERMISSIONS_FILE, path, Grant::parse_all)).transpose()?;
        let tokens = Tokens::from_properties(properties)?;
        let accepts_certificates = check_methods(properties, users.is_some(), tokens.is_some(), grants.is_some())?;
        let roles = list(properties, ROLES);
        let is_open_to_all = roles.iter().any(|role| role == "*" || role == "**");

        if users.is_none() && tokens.is_none() && !accepts_certificates {
            let idle = [(grants.is_some(), PERMISSIONS_FILE), (!roles.is_empty() && !is_open_to_all, ROLES)];
            return match idle.into_iter().find(|(is_set, _)| *is_set) {
                Some((_, key)) => refuse(format_args!(
                    "{key} has no effect without authentication; set {USERS_FILE}, {JWKS_URL} or ssl.client.authentication"
                )),
                None => Ok(Self::default()),
            };
        }
        if let Some(path) = list(properties, SKIP_PATHS).iter().find(|path| !path.starts_with("/health/")) {
            return refuse(format_args!(
                "{SKIP_PATHS} cannot open {path}; only /health/live and /health/ready are open"
            ));
        }
        let grants = match grants {
            Some(grants) => grants,
            // As in Confluent, where whoever has one of the roles may do anything.
            None if !roles.is_empty() => vec![Grant::unlimited()],
            None => {
                return refuse(format_args!(
                    "nobody would be allowed anything; set {PERMISSIONS_FILE}, or set {ROLES} to the roles that may do \
                     everything (** for anyone who is authenticated)"
                ));
            }
        };
        let schemes = [(users.is_some(), "Basic"), (tokens.is_some(), "Bearer")];
        let challenges =
            schemes.into_iter().filter(|(is_on, _)| *is_on).map(|(_, scheme)| challenge(scheme, properties));
        let verified = Cache::builder().max_capacity(MAX_VERIFIED_CREDENTIALS).time_to_live(KEY_LIFETIME);
        Ok(Self(Some(Arc::new(Guard {
            challenges: challenges.collect::<Result<_>>()?,
            users,
            tokens,
            accepts_certificates,
            required_roles: if is_open_to_all { Vec::new() } else { roles },
            grants,
            verified: verified.build_with_hasher(Default::default()),
        }))))
    }
}

/// Checks that `authentication.method`, if it is set, agrees with the other settings, and says whether a client
/// certificate identifies a caller.
fn check_methods(properties: &Properties, has_users: bool, has_keys: bool, has_grants: bool) -> Result<bool> {
    let client_authentication = properties.non_empty("ssl.client.authentication");
    let asks_for_certificates = client_authentication.is_some_and(|value| !value.eq_ignore_ascii_case("none"))
        || properties.flag("ssl.client.auth")? == Some(true);
    let named: Vec<_> = list(properties, METHOD).iter().map(|method| method.to_ascii_uppercase()).collect();
    if named.is_empty() {
        return Ok(asks_for_certificates && has_grants);
    }
    if let Some(unknown) =
        named.iter().find(|method| !["NONE", "BASIC", "BEARER", "CERTIFICATE"].contains(&method.as_str()))
    {
        return refuse(format_args!(
            "{METHOD} cannot be {unknown:?}; use NONE, or any of BASIC, BEARER and CERTIFICATE"
        ));
    }
    let is_named = |method| named.iter().any(|named| named == method);
    for (method, is_set_up, key) in [("BASIC", has_users, USERS_FILE), ("BEARER", has_keys, JWKS_URL)] {
        if is_set_up && !is_named(method) {
            return refuse(format_args!("{key} is set, but {METHOD} does not name {method}"));
        }
    }
    let remedies = [
        (
            "BASIC",
            has_users,
            format!(
                "{USERS_FILE}, a file of NAME:HASH lines, since JAAS login modules cannot run here; make each hash with registry-server --hash-password"
            ),
        ),
        ("BEARER", has_keys, JWKS_URL.to_owned()),
        ("CERTIFICATE", asks_for_certificates, "ssl.client.authentication=REQUIRED or REQUESTED".to_owned()),
    ];
    match remedies.into_iter().find(|(method, is_set_up, _)| is_named(method) && !is_set_up) {
        Some((method, _, remedy)) => refuse(format_args!("{METHOD}={method} needs {remedy}")),
        None => Ok(is_named("CERTIFICATE")),
    }
}

fn challenge(scheme: &str, properties: &Properties) -> Result<HeaderValue> {
    let realm = properties.non_empty(REALM).unwrap_or("schema-registry").replace('\\', "\\\\").replace('"', "\\\"");
    format!("{scheme} realm=\"{realm}\"")
        .try_into()
        .or_else(|_| refuse(format_args!("{REALM} holds a control character")))
}

fn refuse<T>(reason: impl std::fmt::Display) -> Result<T> {
    Err(Error::config(reason))
}
