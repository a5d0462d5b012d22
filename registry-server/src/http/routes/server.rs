//! What the server says about itself.

use axum::http::Method;
use schemawire_registry_core::model::{ClusterScope, ServerId, ServerVersion};
use serde_json::{Value, json};

use super::ROUTES;
use crate::access::Permission::Read;
use crate::http::openapi;
use crate::http::reply::Json;
use crate::http::request::Request;
use crate::http::route::{Effort, Endpoint, Needs, Route};
use crate::operations::Result;

pub(super) fn routes() -> Vec<Route> {
    let needs = Needs::Somewhere(Read);
    // Newer clients ask for associations first, and fall back to topic names if there are none.
    let no_associations =
        |path| Endpoint(Method::GET, path, "List no associations").reads(needs, |_| Ok(Json(json!([]))));
    vec![
        Endpoint(Method::GET, "/", "Answer with an empty object").reads(needs, |_| Ok(Json(json!({})))),
        Endpoint(Method::POST, "/", "Answer with an empty object").reads(needs, |_| Ok(Json(json!({})))),
        Endpoint(Method::GET, "/v1/usage", "Count versions").reads(Needs::Everywhere(Read), |request| {
            Ok(Json(request.registry.state.usage(request.registry.settings.quota)))
        }),
        Endpoint(Method::GET, "/v1/metadata/id", "Name the clusters").reads(needs, clusters),
        Endpoint(Method::GET, "/v1/metadata/version", "Name the release").reads(needs, release),
        Endpoint(Method::GET, "/v1/metadata/deployment", "List no attributes")
            .reads(needs, |_| Ok(Json(json!({ "attributes": [] })))),
        Endpoint(Method::GET, "/openapi.json", "Describe this API").reads(needs, description).effort(Effort::Slow),
        no_associations("/associations/resources/{resource}"),
        no_associations("/associations/resources/{resource}/{name}"),
        no_associations("/associations/subjects/{subject}"),
    ]
}

fn clusters(request: &Request) -> Result<Json<ServerId>> {
    let identity = &request.call.api.identity;
    let named =
        [("kafka-cluster", identity.kafka_cluster.as_ref()), ("schema-registry-cluster", Some(&identity.group))];
    let clusters = named.into_iter().filter_map(|(kind, id)| Some((kind.to_owned(), id?.clone()))).collect();
    Ok(Json(ServerId { scope: ClusterScope { path: Vec::new(), clusters } }))
}

fn release(_: &Request) -> Result<Json<ServerVersion>> {
    let commit_id = option_env!("SCHEMAWIRE_COMMIT").unwrap_or("unknown").to_owned();
    Ok(Json(ServerVersion { version: env!("CARGO_PKG_VERSION").to_owned(), commit_id }))
}

fn description(_: &Request) -> Result<Json<Value>> {
    Ok(Json(openapi::document(&ROUTES)))
}
