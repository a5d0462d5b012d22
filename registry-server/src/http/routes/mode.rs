//! The mode of the registry, a context or a subject.

use axum::http::Method;
use schemawire_registry_core::model::{ErrorCode, Mode};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::access::Permission::{Admin, Read};
use crate::error::ApiError;
use crate::http::query::{DEFAULT_TO_GLOBAL, FORCE, RECURSIVE};
use crate::http::reply::Json;
use crate::http::request::Request;
use crate::http::route::{Endpoint, Needs, Route};
use crate::operations::Result;
use crate::state::Batch;

pub(super) fn routes() -> Vec<Route> {
    let at = |path| {
        [
            Endpoint(Method::GET, path, "Read a mode").reads(Needs::Scope(Read), read).query(&[DEFAULT_TO_GLOBAL]),
            Endpoint(Method::PUT, path, "Set a mode; null clears it")
                .writes(Needs::Scope(Admin), update)
                .query(&[FORCE])
                .body::<ModeBody>(),
            Endpoint(Method::DELETE, path, "Remove a mode").writes(Needs::Scope(Admin), delete).query(&[RECURSIVE]),
        ]
    };
    ["/mode", "/mode/{subject}"].into_iter().flat_map(at).collect()
}

#[derive(Serialize, ToSchema)]
struct ModeBody {
    /// READWRITE, READONLY, READONLY_OVERRIDE or IMPORT, in any letter case.
    #[serde(skip_serializing_if = "Option::is_none")]
    mode: Option<String>,
}

/// Tells a null mode, which clears one, from a missing or misspelt field, which must not.
#[derive(Deserialize)]
struct ModeUpdate {
    #[serde(default = "no_mode")]
    mode: Option<String>,
}

fn no_mode() -> Option<String> {
    Some(String::new())
}

fn shown(mode: Mode) -> Json<ModeBody> {
    Json(ModeBody { mode: Some(mode.to_string()) })
}

fn read(Request { query, registry, subject, .. }: &Request) -> Result<Json<ModeBody>> {
    registry.mode(subject, query.flag(DEFAULT_TO_GLOBAL)).map(shown)
}

fn update(request: &Request, batch: &mut Batch) -> Result<Json<ModeBody>> {
    let ModeUpdate { mode: spelling } = request.body()?;
    let mode = spelling.as_deref().map(str::parse).transpose();
    let mode = mode.map_err(|cause| ApiError::new(ErrorCode::INVALID_MODE, cause))?;
    request.registry.set_mode(&request.subject, mode, request.query.flag(FORCE), batch)?;
    Ok(Json(ModeBody { mode: spelling }))
}

fn delete(Request { query, registry, subject, .. }: &Request, batch: &mut Batch) -> Result<Json<ModeBody>> {
    registry.delete_mode(subject, query.flag(RECURSIVE), batch).map(shown)
}
