//! Checking a schema without registering it.

use axum::http::Method;
use schemawire_registry_core::model::{ErrorCode, SchemaRequest, Verdict, VersionRef};

use crate::access::Permission::Read;
use crate::http::query::{NORMALIZE, VERBOSE};
use crate::http::reply::Json;
use crate::http::request::Request;
use crate::http::route::{Effort, Endpoint, Needs, Route};
use crate::operations::Result;

pub(super) fn routes() -> Vec<Route> {
    let routes = [
        Endpoint(Method::POST, "/compatibility/subjects/{subject}/versions", "Check a schema as registering it would")
            .reads(Needs::Subject(Read), |request| check(request, None)),
        Endpoint(
            Method::POST,
            "/compatibility/subjects/{subject}/versions/{version}",
            "Check a schema against one version",
        )
        .reads(Needs::Subject(Read), |request| check(request, Some(request.version()?))),
    ];
    routes.map(|route| route.query(&[NORMALIZE, VERBOSE]).body::<SchemaRequest>().effort(Effort::Check)).into()
}

fn check(request: &Request, version: Option<VersionRef>) -> Result<Json<Verdict>> {
    let Request { query, registry, subject, .. } = request;
    let verbose = query.flag(VERBOSE);
    let objections = request.submission().and_then(|submission| {
        let knows_all = registry.knows_references(subject, &submission.extras.references);
        request.doubt_if(!knows_all || !registry.has_subject(subject, false));
        registry.check(subject, version, &submission)
    });
    let objections = match objections {
        Err(error) if verbose && error.code == ErrorCode::INVALID_SCHEMA => vec![error.message],
        other => other?,
    };
    Ok(Json(Verdict { is_compatible: objections.is_empty(), messages: verbose.then_some(objections) }))
}
