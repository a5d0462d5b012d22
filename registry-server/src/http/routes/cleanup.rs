//! Cleanup. It deletes for good, so unlike every other route it refuses whatever it does not understand.

use std::collections::HashSet;
use std::time::{Duration, UNIX_EPOCH};

use axum::http::{Method, StatusCode};
use schemawire_registry_core::model::{CleanupReport, CleanupRule};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use utoipa::ToSchema;

use crate::access::Permission::Admin;
use crate::error::ApiError;
use crate::http::query::{DRY_RUN, SUBJECT_PREFIX};
use crate::http::reply::Json;
use crate::http::request::Request;
use crate::http::route::{Endpoint, Needs, Route};
use crate::operations::{ALL_CONTEXTS, Result};
use crate::state::Batch;

pub(super) fn routes() -> Vec<Route> {
    let needs = Needs::Somewhere(Admin);
    let routes = [
        Endpoint(Method::DELETE, "/cleanup/by/retention", "Remove versions above an age")
            .writes(needs, by_retention)
            .body::<Retention>(),
        Endpoint(Method::DELETE, "/cleanup/by/timestamp", "Remove versions registered before an instant")
            .writes(needs, by_timestamp)
            .body::<Timestamp>(),
        Endpoint(Method::DELETE, "/cleanup/by/latest/version", "Remove all but each subject's latest live version")
            .writes(needs, all_but_latest),
    ];
    routes.map(|route| route.query(&[DRY_RUN, SUBJECT_PREFIX])).into()
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Retention {
    /// The age in milliseconds.
    #[serde(rename = "retention.ms")]
    millis: u64,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Timestamp {
    /// Milliseconds since 1970.
    timestamp: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Nothing {}

fn by_retention(request: &Request, batch: &mut Batch) -> Result<Json<CleanupReport>> {
    let Retention { millis } = body(request, r#"{"retention.ms": N}, where N is not negative"#)?;
    clean_up(request, CleanupRule::OlderThan(Duration::from_millis(millis)), batch)
}

fn by_timestamp(request: &Request, batch: &mut Batch) -> Result<Json<CleanupReport>> {
    let Timestamp { timestamp } = body(request, r#"{"timestamp": N}, where N counts milliseconds since 1970"#)?;
    let instant = UNIX_EPOCH.checked_add(Duration::from_millis(timestamp));
    clean_up(request, CleanupRule::Before(instant.ok_or_else(|| refusal("the timestamp is out of range"))?), batch)
}

fn all_but_latest(request: &Request, batch: &mut Batch) -> Result<Json<CleanupReport>> {
    if !request.body_bytes().is_empty() {
        let Nothing {} = body(request, "no body, and put dryRun and subjectPrefix in the query")?;
    }
    clean_up(request, CleanupRule::AllButLatest, batch)
}

fn clean_up(request: &Request, rule: CleanupRule, batch: &mut Batch) -> Result<Json<CleanupReport>> {
    let mut seen = HashSet::new();
    for (name, value) in request.query.pairs() {
        let is_flag = ["true", "false"].iter().any(|flag| value.eq_ignore_ascii_case(flag));
        if !(name == SUBJECT_PREFIX.name || (name == DRY_RUN.name && is_flag)) || !seen.insert(name) {
            let usage = "the query takes dryRun=true or false and subjectPrefix, each once";
            return Err(refusal(format_args!("{usage}, not {:?}", format!("{name}={value}"))));
        }
    }
    let batch = (!request.query.flag(DRY_RUN)).then_some(batch);
    Ok(Json(request.registry.clean_up(rule, &request.subject_prefix(ALL_CONTEXTS), batch)))
}

fn body<T: DeserializeOwned>(request: &Request, usage: &str) -> Result<T> {
    request.body().map_err(|error| refusal(format_args!("send {usage}. {error}")))
}

fn refusal(reason: impl std::fmt::Display) -> ApiError {
    ApiError::http(StatusCode::UNPROCESSABLE_ENTITY, format_args!("Nothing was deleted: {reason}"))
}
