//! Who may do what: the rules in the permissions file, and a caller's share of them.

use std::fmt;
use std::sync::Arc;

use schemawire_registry_core::model::QualifiedSubject;
use schemawire_registry_core::{Error, Result};
use serde::Deserialize;

use super::forbidden;
use crate::error::ApiError;
use crate::state::{GLOBAL_SCOPE, REGISTRY_SCOPE};

/// Every permission includes `Read`, since a write's reply shows the subject. `Admin` includes them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Permission {
    Read,
    Create,
    Delete,
    Configure,
    Admin,
}

impl fmt::Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// One entry of the permissions file.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Grant {
    who: Vec<String>,
    allow: Vec<Permission>,
    subjects: Vec<String>,
    /// Patterns over the names of named registries. Without any, the grant is for the registry at the root.
    #[serde(default)]
    registries: Vec<String>,
}

impl Grant {
    pub fn parse_all(text: &str) -> Result<Vec<Arc<Self>>> {
        let mut grants: Vec<Self> = serde_json::from_str(text).map_err(Error::config)?;
        for (grant, number) in grants.iter_mut().zip(1..) {
            let is_known =
                |who: &str| matches!(who.split_once(':'), Some(("user" | "token" | "certificate" | "role", _)));
            if let Some(who) = grant.who.iter().find(|who| *who != "*" && !is_known(who)) {
                let kinds = "user:NAME, token:SUBJECT, certificate:NAME, role:NAME or *";
                return Err(Error::config(format_args!("rule {number} is for {who:?}; write {kinds}")));
            }
            for pattern in &mut grant.subjects {
                *pattern = pattern.strip_prefix(":.:").unwrap_or(pattern).to_owned();
            }
        }
        Ok(grants.into_iter().map(Arc::new).collect())
    }

    /// Everything, for everyone who gets in.
    pub fn unlimited() -> Arc<Self> {
        let all = || vec!["*".to_owned()];
        Arc::new(Self { who: all(), allow: vec![Permission::Admin], subjects: all(), registries: all() })
    }

    /// Whether it is for someone with these names, such as `user:alice` and `role:ops`.
    pub fn is_for(&self, names: &[String]) -> bool {
        self.who.iter().any(|who| who == "*" || names.contains(who))
    }

    fn allows(&self, permission: Permission, registry: &str) -> bool {
        let includes =
            |&held: &Permission| held == permission || held == Permission::Admin || permission == Permission::Read;
        let in_registry = match self.registries.as_slice() {
            [] => registry.is_empty(),
            patterns => patterns.iter().any(|pattern| matches(pattern, registry)),
        };
        in_registry && self.allow.iter().any(includes)
    }

    fn covers(&self, scope: &str) -> bool {
        let scope = if scope == GLOBAL_SCOPE { REGISTRY_SCOPE } else { scope };
        // What is set on a context reaches all its subjects, so the pattern must match whatever name may follow.
        let is_wide = QualifiedSubject::parse(scope).name.is_empty();
        self.subjects.iter().any(|pattern| (!is_wide || pattern.ends_with('*')) && matches(pattern, scope))
    }
}

/// Whether `text` is `pattern` with each `*` replaced by any text.
fn matches(pattern: &str, text: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(rest) = pieces.next().and_then(|first| text.strip_prefix(first)) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    let rest = pieces.try_fold(rest, |rest, piece| rest.split_once(piece).map(|(_, after)| after));
    rest.is_some_and(|rest| rest.ends_with(last))
}

/// Someone who has proved who they are.
#[derive(Debug)]
pub(super) struct Principal {
    pub name: String,
    pub grants: Vec<Arc<Grant>>,
}

/// Whoever sent a request, within one registry.
#[derive(Clone, Debug, Default)]
pub(crate) struct Caller {
    /// `None` on a server without authentication, where everything is allowed.
    principal: Option<Arc<Principal>>,
    /// Empty for the registry at the root.
    registry: String,
}

impl Caller {
    pub(super) fn new(principal: Arc<Principal>) -> Self {
        Self { principal: Some(principal), registry: String::new() }
    }

    /// The same caller in a named registry.
    pub fn within(self, registry: Option<&str>) -> Self {
        Self { registry: registry.unwrap_or_default().to_owned(), ..self }
    }

    pub fn name(&self) -> &str {
        self.principal.as_ref().map_or("anonymous", |principal| &principal.name)
    }

    /// `scope` is a qualified subject, a context such as `:.eu:`, or empty for the whole registry.
    pub fn may(&self, permission: Permission, scope: &str) -> bool {
        self.holds(|grant| grant.allows(permission, &self.registry) && grant.covers(scope))
    }

    pub fn require(&self, permission: Permission, scope: &str) -> Result<(), ApiError> {
        match (self.may(permission, scope), QualifiedSubject::parse(scope).name) {
            (true, _) => Ok(()),
            (false, "") => Err(self.lacks(permission, format_args!("all of '{scope}*'"))),
            (false, _) => Err(self.lacks(permission, format_args!("subject '{scope}'"))),
        }
    }

    pub fn require_somewhere(&self, permission: Permission) -> Result<(), ApiError> {
        let allowed = self.holds(|grant| grant.allows(permission, &self.registry));
        allowed.then_some(()).ok_or_else(|| self.lacks(permission, "any subject of this registry"))
    }

    pub fn sees_registry(&self, name: &str) -> bool {
        self.holds(|grant| grant.allows(Permission::Read, name))
    }

    /// Metrics count what every subject holds, so they take the permission to read them all.
    pub fn require_metrics(&self) -> Result<(), ApiError> {
        self.require(Permission::Read, REGISTRY_SCOPE)
    }

    fn holds(&self, test: impl Fn(&Grant) -> bool) -> bool {
        self.principal.as_ref().is_none_or(|principal| principal.grants.iter().any(|grant| test(grant)))
    }

    fn lacks(&self, permission: Permission, on: impl fmt::Display) -> ApiError {
        forbidden(format_args!("{} lacks the {permission} permission on {on}", self.name()))
    }
}
