//! The OpenAPI document, made from the routes and the types of their handlers.

use schemawire_registry_core::model::ErrorBody;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;
use utoipa::openapi::{RefOr, Schema};

use super::query::{Kind, Parameter};
use super::route::{Needs, Route};
use crate::error::MEDIA_TYPE;

type Components = Vec<(String, RefOr<Schema>)>;

/// Gives the schema of a type, and adds the named ones that it refers to.
pub(super) type Describe = fn(&mut Components) -> RefOr<Schema>;

pub(super) fn describe<T: ToSchema>(components: &mut Components) -> RefOr<Schema> {
    T::schemas(components);
    T::schema()
}

pub(super) fn document(routes: &[Route]) -> Value {
    let mut components = Components::new();
    let mut paths = json!({});
    for route in routes {
        paths[route.path][route.method.as_str().to_lowercase()] = operation(route, &mut components);
    }
    let refusal = json!({ "description": "A refusal.", "content": content(describe::<ErrorBody>, &mut components) });
    let schemas: Map<_, _> = components.into_iter().map(|(name, schema)| (name, json!(schema))).collect();
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Schemawire registry",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "Every path also works below `/contexts/{context}`, which qualifies the subjects in it.",
        },
        "servers": [{ "url": "." }],
        "paths": paths,
        "security": [{}, { "basic": [] }, { "bearer": [] }, { "certificate": [] }],
        "components": {
            "schemas": schemas,
            "responses": { "Refusal": refusal },
            "securitySchemes": {
                "basic": { "type": "http", "scheme": "basic" },
                "bearer": { "type": "http", "scheme": "bearer", "bearerFormat": "JWT" },
                "certificate": { "type": "mutualTLS" },
            },
        },
    })
}

fn operation(route: &Route, components: &mut Components) -> Value {
    let variables = route.path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
    let in_path =
        variables.map(|name| json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string" } }));
    let (Needs::Subject(permission)
    | Needs::Scope(permission)
    | Needs::Somewhere(permission)
    | Needs::Everywhere(permission)) = route.needs;
    let mut operation = json!({
        "summary": route.summary,
        "parameters": in_path.chain(route.parameters.iter().map(in_query)).collect::<Vec<_>>(),
        "responses": { "default": { "$ref": "#/components/responses/Refusal" } },
        "x-permission": permission.to_string(),
    });
    match route.gives {
        Some(gives) => {
            operation["responses"]["200"] = json!({ "description": "Success.", "content": content(gives, components) })
        }
        None => operation["responses"]["204"] = json!({ "description": "Success." }),
    }
    if let Some(takes) = route.takes {
        operation["requestBody"] = json!({ "required": true, "content": content(takes, components) });
    }
    operation
}

fn in_query(parameter: &Parameter) -> Value {
    let schema = match parameter.kind {
        Kind::Flag => json!({ "type": "boolean", "default": false }),
        Kind::Number => json!({ "type": "integer", "format": "int32" }),
        Kind::Text => json!({ "type": "string" }),
        Kind::Texts => json!({ "type": "array", "items": { "type": "string" } }),
    };
    json!({ "name": parameter.name, "in": "query", "description": parameter.description, "schema": schema })
}

fn content(describe: Describe, components: &mut Components) -> Value {
    json!({ MEDIA_TYPE: { "schema": describe(components) } })
}
