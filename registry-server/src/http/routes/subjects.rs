//! Listing, fetching and deleting subjects and their versions.

use std::sync::Arc;

use axum::http::Method;
use schemawire_registry_core::model::{SchemaId, Version};

use crate::access::Permission::{Delete, Read};
use crate::http::query::{
    DELETED, DELETED_AS_NEGATIVE, DELETED_ONLY, FIND_TAGS, FORMAT, KEY, LIMIT, OFFSET, PERMANENT, REFERENCE_FORMAT,
    REGISTERED_AT, SUBJECT_PREFIX, VALUE,
};
use crate::http::reply::{BareText, Json, SchemaView, Shape};
use crate::http::request::Request;
use crate::http::route::{Effort, Endpoint, Needs, Route};
use crate::operations::{ALL_CONTEXTS, Result};
use crate::state::{Batch, Entry};

pub(super) fn routes() -> Vec<Route> {
    vec![
        Endpoint(Method::GET, "/subjects", "List subjects")
            .reads(Needs::Somewhere(Read), list_subjects)
            .query(&[SUBJECT_PREFIX, DELETED, DELETED_ONLY, OFFSET, LIMIT])
            .effort(Effort::Slow),
        Endpoint(Method::DELETE, "/subjects/{subject}", "Delete a subject")
            .writes(Needs::Subject(Delete), delete_subject)
            .query(&[PERMANENT]),
        Endpoint(Method::GET, "/subjects/{subject}/metadata", "Fetch the newest version with the given properties")
            .reads(Needs::Subject(Read), by_metadata)
            .query(&[KEY, VALUE, DELETED, FORMAT])
            .effort(Effort::Slow),
        Endpoint(Method::GET, "/subjects/{subject}/versions", "List a subject's versions")
            .reads(Needs::Subject(Read), list_versions)
            .query(&[DELETED, DELETED_ONLY, DELETED_AS_NEGATIVE, OFFSET, LIMIT]),
        Endpoint(Method::GET, "/subjects/{subject}/versions/{version}", "Fetch a version")
            .reads(Needs::Subject(Read), version)
            .query(&[DELETED, FORMAT, REFERENCE_FORMAT, FIND_TAGS, REGISTERED_AT]),
        Endpoint(Method::DELETE, "/subjects/{subject}/versions/{version}", "Delete a version")
            .writes(Needs::Subject(Delete), delete_version)
            .query(&[PERMANENT]),
        Endpoint(Method::GET, "/subjects/{subject}/versions/{version}/schema", "Fetch a version's text")
            .reads(Needs::Subject(Read), |request| version(request).map(BareText))
            .query(&[DELETED, FORMAT]),
        Endpoint(Method::GET, "/subjects/{subject}/versions/{version}/referencedby", "List the ids that use a version")
            .reads(Needs::Subject(Read), referenced_by)
            .query(&[DELETED, OFFSET, LIMIT])
            .effort(Effort::Slow),
    ]
}

fn list_subjects(request: &Request) -> Result<Json<Vec<String>>> {
    let Request { query, registry, .. } = request;
    let (deleted_only, with_deleted) = (query.flag(DELETED_ONLY), query.flag(DELETED));
    let prefix = request.subject_prefix(ALL_CONTEXTS);
    let subjects = registry.subjects(&prefix).filter(|(_, subject)| match subject.live.is_empty() {
        true => deleted_only || with_deleted,
        false => !deleted_only,
    });
    Ok(Json(query.page(registry.settings.subject_pages, subjects)?.map(|(name, _)| name.to_string()).collect()))
}

fn list_versions(Request { query, registry, subject, .. }: &Request) -> Result<Json<Vec<i64>>> {
    let as_negative = query.flag(DELETED_AS_NEGATIVE);
    let deleted_only = query.flag(DELETED_ONLY) && !as_negative;
    let mut versions = registry.versions(subject, as_negative || deleted_only || query.flag(DELETED))?;
    versions.retain(|entry| !(deleted_only && entry.is_live()));
    let number =
        |entry: &Arc<Entry>| i64::from(entry.key.version.0) * if as_negative && !entry.is_live() { -1 } else { 1 };
    Ok(Json(query.page(registry.settings.version_pages, versions)?.map(number).collect()))
}

fn find_version<'a>(request: &Request<'a>, with_deleted: bool) -> Result<&'a Arc<Entry>> {
    let entry = request.registry.version(&request.subject, request.version()?, with_deleted)?;
    request.doubt_if(*entry.key.subject != *request.subject);
    Ok(entry)
}

fn version(request: &Request) -> Result<SchemaView> {
    request.view(find_version(request, request.query.flag(DELETED))?, Shape::VERSION)
}

fn by_metadata(request: &Request) -> Result<SchemaView> {
    let Request { query, registry, subject, .. } = request;
    let properties: Vec<_> = query.all(KEY).zip(query.all(VALUE)).collect();
    request.view(registry.version_with(subject, &properties, query.flag(DELETED))?, Shape::VERSION)
}

fn referenced_by(request: &Request) -> Result<Json<Vec<SchemaId>>> {
    let Request { query, registry, .. } = request;
    let ids = registry.referrer_ids(find_version(request, true)?, query.flag(DELETED));
    Ok(Json(query.page(registry.settings.schema_pages, ids)?.collect()))
}

fn delete_subject(Request { query, registry, subject, .. }: &Request, batch: &mut Batch) -> Result<Json<Vec<Version>>> {
    registry.delete_subject(subject, query.flag(PERMANENT), batch).map(Json)
}

fn delete_version(request: &Request, batch: &mut Batch) -> Result<Json<Version>> {
    request
        .registry
        .delete_version(&request.subject, request.version()?, request.query.flag(PERMANENT), batch)
        .map(Json)
}
