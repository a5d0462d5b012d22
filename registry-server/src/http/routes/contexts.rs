//! Contexts, and what a backup needs to know of them.

use axum::http::Method;
use schemawire_registry_core::model::ContextId;

use crate::access::Permission::{Admin, Read};
use crate::http::query::{CONTEXT_PREFIX, LIMIT, OFFSET};
use crate::http::reply::Json;
use crate::http::request::Request;
use crate::http::route::{Effort, Endpoint, Needs, Route};
use crate::http::target::context_name;
use crate::operations::Result;
use crate::state::Batch;

pub(super) fn routes() -> Vec<Route> {
    vec![
        Endpoint(Method::GET, "/contexts", "List contexts")
            .reads(Needs::Somewhere(Read), list)
            .query(&[CONTEXT_PREFIX, OFFSET, LIMIT])
            .effort(Effort::Slow),
        Endpoint(Method::DELETE, "/contexts/{context}", "Delete an empty context")
            .writes(Needs::Somewhere(Admin), delete),
        Endpoint(Method::GET, "/v1/highest-ids", "List the highest id ever issued in each context")
            .reads(Needs::Somewhere(Read), |request| Ok(Json(request.registry.highest_ids()))),
        Endpoint(Method::PUT, "/v1/highest-ids", "Raise the highest id of a context that is in IMPORT mode")
            .writes(Needs::Somewhere(Admin), raise_highest_id)
            .body::<ContextId>(),
        Endpoint(Method::GET, "/v1/scopes", "List every config and mode as it is stored")
            .reads(Needs::Somewhere(Read), |request| Ok(Json(request.registry.scopes())))
            .effort(Effort::Slow),
    ]
}

fn list(Request { query, registry, .. }: &Request) -> Result<Json<Vec<String>>> {
    let prefix = context_name(query.text(CONTEXT_PREFIX).unwrap_or_default())?;
    let contexts = registry.contexts().filter(|context| context.starts_with(&prefix));
    Ok(Json(query.page(registry.settings.context_pages, contexts)?.map(str::to_owned).collect()))
}

fn delete(request: &Request, batch: &mut Batch) -> Result<()> {
    request.registry.delete_context(&context_name(&request.call.target.item)?, batch)
}

fn raise_highest_id(request: &Request, batch: &mut Batch) -> Result<Json<ContextId>> {
    let ContextId { context, id } = request.body()?;
    request.registry.raise_highest_id(ContextId { context: context_name(&context)?, id }, batch).map(Json)
}
