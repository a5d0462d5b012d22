//! Schemas by id and by GUID, and the list of all.

use std::collections::HashMap;
use std::sync::Arc;

use axum::http::Method;
use schemawire_registry_core::model::{ContextId, ErrorCode, Guid, SchemaId, SchemaType, SubjectVersion};

use crate::access::Permission::Read;
use crate::error::ApiError;
use crate::http::query::{
    ALIASES, DELETED, FETCH_MAX_ID, FIND_TAGS, FORMAT, LATEST_ONLY, LIMIT, OFFSET, REFERENCE_FORMAT, REGISTERED_AT,
    RULE_TYPE, SUBJECT, SUBJECT_PREFIX, integer,
};
use crate::http::reply::{BareText, Json, SchemaView, Shape};
use crate::http::request::Request;
use crate::http::route::{Effort, Endpoint, Needs, Route};
use crate::operations::{PageLimits, Registry, Result, is_wide};
use crate::state::{Context, Entry};

pub(super) fn routes() -> Vec<Route> {
    let needs = Needs::Somewhere(Read);
    vec![
        Endpoint(Method::GET, "/schemas", "List versions with their schemas")
            .reads(needs, list)
            .query(&[SUBJECT_PREFIX, DELETED, LATEST_ONLY, ALIASES, RULE_TYPE, REGISTERED_AT, OFFSET, LIMIT])
            .effort(Effort::Slow),
        Endpoint(Method::GET, "/schemas/types", "List the schema types")
            .reads(needs, |_| Ok(Json(SchemaType::ALL.to_vec()))),
        Endpoint(Method::GET, "/schemas/ids/{id}", "Fetch a schema by id").reads(needs, by_id).query(&[
            SUBJECT,
            FORMAT,
            REFERENCE_FORMAT,
            FIND_TAGS,
            FETCH_MAX_ID,
        ]),
        Endpoint(Method::GET, "/schemas/ids/{id}/schema", "Fetch a schema's text by id")
            .reads(needs, |request| by_id(request).map(BareText))
            .query(&[SUBJECT, FORMAT]),
        Endpoint(Method::GET, "/schemas/ids/{id}/subjects", "List the subjects that hold an id")
            .reads(needs, subjects_of_id)
            .query(&[SUBJECT, DELETED, OFFSET, LIMIT])
            .effort(Effort::Slow),
        Endpoint(Method::GET, "/schemas/ids/{id}/versions", "List the versions that hold an id")
            .reads(needs, |request| versions_of_id(request, request.registry.settings.version_pages).map(Json))
            .query(&[SUBJECT, DELETED, OFFSET, LIMIT])
            .effort(Effort::Slow),
        Endpoint(Method::GET, "/schemas/guids/{guid}", "Fetch a schema by GUID").reads(needs, by_guid).query(&[FORMAT]),
        Endpoint(Method::GET, "/schemas/guids/{guid}/ids", "List the ids of a GUID").reads(needs, ids_of_guid),
    ]
}

fn list(request: &Request) -> Result<Vec<SchemaView>> {
    let Request { query, registry, .. } = request;
    let (with_deleted, latest_only, rule_type) =
        (query.flag(DELETED), query.flag(LATEST_ONLY), query.non_empty(RULE_TYPE));
    let prefix = request.subject_prefix("");
    let versions = registry.subjects(&prefix).flat_map(|(_, subject)| match (latest_only, with_deleted) {
        (true, true) => Vec::from_iter(subject.highest()),
        (true, false) => Vec::from_iter(subject.latest()),
        (false, _) => subject.versions(with_deleted),
    });
    let has_rule = |entry: &Entry| {
        let mut rules = entry.content.extras().rule_set.iter().flat_map(|rules| rules.rules());
        rules.any(|rule| rule.executor.as_deref() == rule_type)
    };
    let aliases = if query.flag(ALIASES) { aliases_by_target(registry) } else { HashMap::new() };
    let view = |entry: &Arc<Entry>| {
        let mut view = request.stored_view(entry, Shape::VERSION);
        view.aliases = aliases.get(&*entry.key.subject).cloned().unwrap_or_default();
        view
    };
    let matching = versions.filter(|entry| rule_type.is_none() || has_rule(entry));
    Ok(query.page(registry.settings.schema_pages, matching)?.map(view).collect())
}

fn aliases_by_target(registry: &Registry) -> HashMap<String, Vec<String>> {
    let mut aliases = HashMap::<_, Vec<_>>::new();
    for alias in registry.state.scopes("").into_iter().filter(|alias| registry.may_read(alias)) {
        if let Some(target) = registry.state.alias_target(alias) {
            aliases.entry(target).or_default().push(alias.to_string());
        }
    }
    aliases
}

fn holder<'a>(request: &Request<'a>) -> Result<&'a Arc<Entry>> {
    let Request { call, query, registry, .. } = request;
    let id = integer("id", &call.target.item)?;
    let id = u32::try_from(id)
        .map_err(|_| ApiError::new(ErrorCode::SCHEMA_NOT_FOUND, format_args!("Schema {id} not found")))?;
    let named = call.target.qualify(query.text(SUBJECT).unwrap_or_default());
    let subject = registry.state.alias_target(&named).map_or(named, Into::into);
    let holder = registry.holder(SchemaId(id), &subject);
    // The subject may have just been given this id in a named context, where it means another schema.
    let is_substitute = |holder: &Arc<Entry>| !is_wide(&subject) && *holder.key.subject != *subject;
    request.doubt_if(
        holder
            .as_ref()
            .map_or(true, |holder| is_substitute(holder) && registry.state.named_contexts().next().is_some()),
    );
    holder
}

fn by_id(request: &Request) -> Result<SchemaView> {
    let entry = holder(request)?;
    let mut view = request.view(entry, Shape::BY_ID)?;
    if request.query.flag(FETCH_MAX_ID) {
        view.max_id = request.registry.state.context(entry.key.context()).map(Context::highest_id);
    }
    Ok(view)
}

/// The highest version of each subject that holds the id.
fn versions_of_id(request: &Request, limits: PageLimits) -> Result<Vec<SubjectVersion>> {
    let with_deleted = request.query.flag(DELETED);
    let holders = request.registry.fellow_holders(holder(request)?).filter(|entry| with_deleted || entry.is_live());
    let keys: Vec<_> = holders.map(|entry| &entry.key).collect();
    let highest = keys.chunk_by(|a, b| a.subject == b.subject).filter_map(<[_]>::last);
    let page = request.query.page(limits, highest)?;
    Ok(page.map(|key| SubjectVersion { subject: key.subject.to_string(), version: key.version }).collect())
}

fn subjects_of_id(request: &Request) -> Result<Json<Vec<String>>> {
    let versions = versions_of_id(request, request.registry.settings.subject_pages)?;
    Ok(Json(versions.into_iter().map(|version| version.subject).collect()))
}

fn guid(request: &Request) -> Result<Guid> {
    request.call.target.item.parse().map_err(|cause| ApiError::new(ErrorCode::SCHEMA_NOT_FOUND, cause))
}

fn by_guid(request: &Request) -> Result<SchemaView> {
    request.view(request.registry.holder_of_guid(guid(request)?)?, Shape::BY_GUID)
}

fn ids_of_guid(request: &Request) -> Result<Json<Vec<ContextId>>> {
    let ids = guid(request).map(|guid| request.registry.ids_of_guid(guid)).unwrap_or_default();
    request.doubt_if(ids.is_empty());
    Ok(Json(ids))
}
