//! The config of the registry, a context or a subject.

use axum::http::Method;
use schemawire_registry_core::model::{CompatibilityLevel, CompatibilityPolicy, Config, ErrorCode};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::access::Permission::{Configure, Read};
use crate::error::ApiError;
use crate::http::body::{Lenient, malformed};
use crate::http::query::DEFAULT_TO_GLOBAL;
use crate::http::reply::Json;
use crate::http::request::Request;
use crate::http::route::{Endpoint, Needs, Route};
use crate::operations::Result;
use crate::state::Batch;

pub(super) fn routes() -> Vec<Route> {
    let at = |path| {
        [
            Endpoint(Method::GET, path, "Read a config").reads(Needs::Scope(Read), read).query(&[DEFAULT_TO_GLOBAL]),
            Endpoint(Method::PUT, path, "Set some fields of a config; null clears one")
                .writes(Needs::Scope(Configure), update)
                .body::<ConfigUpdate>(),
            Endpoint(Method::DELETE, path, "Remove a config").writes(Needs::Scope(Configure), delete),
        ]
    };
    ["/config", "/config/{subject}"].into_iter().flat_map(at).collect()
}

/// A config as PUT takes and returns it, with `compatibility` in place of `compatibilityLevel`.
#[derive(Serialize, ToSchema)]
struct ConfigUpdate {
    #[serde(skip_serializing_if = "Option::is_none")]
    compatibility: Option<CompatibilityLevel>,
    #[serde(flatten)]
    rest: Config,
}

fn read(Request { query, registry, subject, .. }: &Request) -> Result<Json<Config>> {
    registry.config(subject, query.flag(DEFAULT_TO_GLOBAL)).map(Json)
}

fn delete(request: &Request, batch: &mut Batch) -> Result<Json<Config>> {
    request.registry.delete_config(&request.subject, batch).map(Json)
}

fn update(request: &Request, batch: &mut Batch) -> Result<Json<ConfigUpdate>> {
    let fields: Map<String, Value> = request.body()?;
    let edit = |mut config| {
        fields.iter().try_for_each(|(name, value)| set_field(&mut config, name, value))?;
        Ok(config)
    };
    let mut rest = request.registry.update_config(&request.subject, edit, batch)?;
    Ok(Json(ConfigUpdate { compatibility: rest.compatibility_level.take(), rest }))
}

fn set_field(config: &mut Config, name: &str, value: &Value) -> Result<()> {
    fn read<'a, T: Deserialize<'a>>(name: &str, value: impl Deserializer<'a>) -> Result<Option<T>> {
        Option::deserialize(value).map_err(|cause| malformed(format_args!("{name}: {cause}")))
    }
    let text = || read::<String>(name, value).map(|text| text.filter(|text| !text.is_empty()));
    let flag = || read(name, value).map(|flag| flag.map(|Lenient(flag)| flag));
    match name {
        "compatibility" => {
            let level = read::<String>(name, value)?.map(|level| level.parse()).transpose();
            config.compatibility_level =
                level.map_err(|cause| ApiError::new(ErrorCode::INVALID_COMPATIBILITY_LEVEL, cause))?;
        }
        "compatibilityPolicy" => {
            config.compatibility_policy = text()?.and_then(|policy| policy.parse::<CompatibilityPolicy>().ok());
        }
        "compatibilityGroup" => config.compatibility_group = text()?,
        "alias" => config.alias = text()?,
        "aliasForDeks" => config.alias_for_deks = text()?,
        "normalize" => config.normalize = flag()?,
        "validateFields" => config.validate_fields = flag()?,
        "validateNewSchemas" => config.validate_new_schemas = flag()?,
        "validateRules" => config.validate_rules = flag()?,
        "defaultMetadata" => config.default_metadata = read(name, value)?,
        "overrideMetadata" => config.override_metadata = read(name, value)?,
        "defaultRuleSet" => config.default_rule_set = read(name, value)?,
        "overrideRuleSet" => config.override_rule_set = read(name, value)?,
        _ => {}
    }
    Ok(())
}
