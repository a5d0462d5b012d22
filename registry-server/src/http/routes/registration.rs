//! Registering a schema, and looking one up.

use std::sync::Arc;

use axum::http::Method;
use schemawire_registry_core::model::{ErrorCode, SchemaRequest, TagsRequest, VersionRef};

use crate::access::Permission::Read;
use crate::error::ApiError;
use crate::http::query::{DELETED, FORMAT, NORMALIZE};
use crate::http::reply::{SchemaView, Shape};
use crate::http::request::Request;
use crate::http::route::{Effort, Endpoint, Needs, Route};
use crate::operations::{Found, Registration, Result, Submission, TagEdits, edit_rules};
use crate::state::{Entry, Extras};

pub(super) fn routes() -> Vec<Route> {
    vec![
        Endpoint(Method::POST, "/subjects/{subject}", "Find the version that holds a schema")
            .reads(Needs::Subject(Read), look_up)
            .shortcut(look_up_unparsed)
            .query(&[NORMALIZE, DELETED, FORMAT])
            .body::<SchemaRequest>()
            .effort(Effort::Slow),
        Endpoint(Method::POST, "/subjects/{subject}/versions", "Register a schema")
            .registers(register)
            .shortcut(register_unparsed)
            .query(&[NORMALIZE, FORMAT])
            .body::<SchemaRequest>(),
        Endpoint(
            Method::POST,
            "/subjects/{subject}/versions/{version}/tags",
            "Register a copy with other tags or rules",
        )
        .registers(retag)
        .body::<TagsRequest>(),
    ]
}

/// The reply to a registration.
pub(in crate::http) fn registered(request: &Request, entry: &Arc<Entry>) -> Result<SchemaView> {
    request.view(entry, Shape::REGISTERED)
}

fn look_up(request: &Request) -> Result<SchemaView> {
    let Request { query, registry, subject, .. } = request;
    let submission = request.submission()?;
    request.doubt_if(!registry.knows_references(subject, &submission.extras.references));
    let found = registry.look_up(subject, &submission, query.flag(DELETED))?;
    request.doubt_if(*found.entry.key.subject != **subject);
    remember_spelling(request, &submission, &found);
    request.view(&found.entry, if found.is_exact { Shape::EXACT_MATCH } else { Shape::VERSION })
}

fn look_up_unparsed(request: &Request) -> Option<SchemaView> {
    let Request { query, registry, subject, .. } = request;
    let found = find_unparsed(request, |submission, text| {
        registry.find_stored(subject, submission, text, query.flag(DELETED))
    })?;
    request.view(&found.entry, Shape::EXACT_MATCH).ok()
}

fn register(request: &Request) -> Result<Registration> {
    let registration = request.registry.prepare(&request.subject, request.submission()?);
    if let Some(found) = registration.existing() {
        remember_spelling(request, registration.submission(), found);
    }
    Ok(registration)
}

fn register_unparsed(request: &Request) -> Option<SchemaView> {
    let found = find_unparsed(request, |submission, text| {
        request.registry.registered_already(&request.subject, submission, text)
    })?;
    registered(request, &found.entry).ok()
}

/// Tries the submitted text as it stands, and then the stored text that it came to before.
fn find_unparsed(request: &Request, find: impl Fn(&Submission, &str) -> Option<Found>) -> Option<Found> {
    let submission = request.submission().ok()?;
    let normalizes = request.registry.normalizes(&request.subject, &submission);
    let as_it_stands = if normalizes { None } else { find(&submission, &submission.text) };
    as_it_stands.or_else(|| find(&submission, &request.call.api.spellings.get(&submission, normalizes)?))
}

fn remember_spelling(request: &Request, submission: &Submission, found: &Found) {
    let Entry { key, content, .. } = &*found.entry;
    if found.is_exact && content.schema_type == submission.schema_type {
        request.call.api.spellings.insert(
            submission,
            request.registry.normalizes(&key.subject, submission),
            &content.text,
        );
    }
}

fn retag(request: &Request) -> Result<Registration> {
    let body: TagsRequest = request.body()?;
    let original = &request.registry.own_version(&request.subject, request.version()?, false)?.content;
    let rule_set = if body.rules_to_merge.is_none() && body.rules_to_remove.is_empty() {
        body.rule_set
    } else if body.rule_set.is_none() {
        edit_rules(original.extras().rule_set.clone(), body.rules_to_merge, &body.rules_to_remove)?
    } else {
        return Err(ApiError::new(
            ErrorCode::INVALID_RULE_SET,
            "Give either ruleSet, or rulesToMerge and rulesToRemove",
        ));
    };
    let submission = Submission {
        schema_type: original.schema_type,
        text: original.text.to_string(),
        extras: Extras {
            references: original.extras().references.clone(),
            metadata: body.metadata,
            rule_set,
            md5: None,
        },
        version: body.new_version.map(VersionRef::Number),
        edits: Some(TagEdits { add: body.tags_to_add, remove: body.tags_to_remove }),
        ..Submission::default()
    };
    Ok(request.registry.prepare(&request.subject, submission))
}
