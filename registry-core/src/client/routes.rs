//! A typed call for each route of the REST API.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::request::{Request, segment};
use super::transport::{parse_reply, unreadable_reply};
use super::{Cleanup, Client, Listing, ReadOptions, SchemaSearch, Selector, WriteOptions};
use crate::model::{
    CleanupReport, CleanupRule, Config, ContextId, Guid, Mode, RegisteredSchema, SchemaId, SchemaRequest, SchemaType,
    ScopeSettings, ServerId, ServerVersion, SubjectVersion, TagsRequest, Usage, Verdict, Version, VersionRef,
};
use crate::{Result, Side, runtime};

/// Subjects and versions.
impl Client {
    /// Lists subjects, sorted, in all contexts unless a prefix says otherwise.
    pub async fn subjects(&self, listing: &Listing) -> Result<Vec<String>> {
        self.call(Request::get("/subjects").queries("subjectPrefix", &listing.prefix).page(listing)).await
    }

    /// Lists a subject's versions, ascending.
    pub async fn versions(&self, subject: &str, listing: &Listing) -> Result<Vec<Version>> {
        self.call(Request::get(subject_path(subject)? + "/versions").page(listing)).await
    }

    /// Fetches one version.
    pub async fn version(
        &self,
        subject: &str,
        version: impl Into<VersionRef>,
        options: &ReadOptions,
    ) -> Result<RegisteredSchema> {
        self.schema(Request::get(version_path(subject, version)?).reading(options)).await
    }

    /// Fetches the latest live version.
    pub async fn latest(&self, subject: &str) -> Result<RegisteredSchema> {
        self.version(subject, VersionRef::Latest, &ReadOptions::default()).await
    }

    /// Fetches the bare text of one version.
    pub async fn version_text(
        &self,
        subject: &str,
        version: impl Into<VersionRef>,
        options: &ReadOptions,
    ) -> Result<String> {
        self.text(Request::get(version_path(subject, version)? + "/schema").reading(options)).await
    }

    /// Fetches the newest version whose metadata has all these properties.
    pub async fn latest_with_metadata(
        &self,
        subject: &str,
        properties: &BTreeMap<String, String>,
        options: &ReadOptions,
    ) -> Result<RegisteredSchema> {
        let request = Request::get(subject_path(subject)? + "/metadata");
        let request =
            properties.iter().fold(request, |request, (key, value)| request.query("key", key).query("value", value));
        self.schema(request.reading(options)).await
    }

    /// Lists the ids of the schemas that reference a version.
    pub async fn referenced_by(
        &self,
        subject: &str,
        version: impl Into<VersionRef>,
        listing: &Listing,
    ) -> Result<Vec<SchemaId>> {
        self.call(Request::get(version_path(subject, version)? + "/referencedby").page(listing)).await
    }

    /// Registers a schema, or finds that the subject already holds it. The reply has at least the id.
    pub async fn register(
        &self,
        subject: &str,
        schema: &SchemaRequest,
        options: &WriteOptions,
    ) -> Result<RegisteredSchema> {
        self.add_version(subject, Request::post(subject_path(subject)? + "/versions", schema).writing(options)).await
    }

    /// Registers a copy of a version with other tags, metadata or rules.
    pub async fn retag(
        &self,
        subject: &str,
        version: impl Into<VersionRef>,
        edits: &TagsRequest,
    ) -> Result<RegisteredSchema> {
        self.add_version(subject, Request::post(version_path(subject, version)? + "/tags", edits).once()).await
    }

    /// Finds the version of a subject that holds this schema.
    pub async fn look_up(
        &self,
        subject: &str,
        schema: &SchemaRequest,
        options: &WriteOptions,
    ) -> Result<RegisteredSchema> {
        self.identified(Request::post(subject_path(subject)?, schema).writing(options)).await
    }

    /// Checks a schema against one version, or with `None` as registering it would. The verdict lists each difference.
    pub async fn check_compatibility(
        &self,
        subject: &str,
        version: Option<VersionRef>,
        schema: &SchemaRequest,
        options: &WriteOptions,
    ) -> Result<Verdict> {
        let path = match version {
            Some(version) => version_path(subject, version)?,
            None => subject_path(subject)? + "/versions",
        };
        self.call(Request::post(format!("/compatibility{path}"), schema).writing(options).flag("verbose", true)).await
    }
}

/// Schemas by id and by GUID.
impl Client {
    /// Lists schemas by subject and version.
    pub async fn schemas(&self, search: &SchemaSearch) -> Result<Vec<RegisteredSchema>> {
        let request = Request::get("/schemas").queries("subjectPrefix", &search.listing.prefix).page(&search.listing);
        let request = request.flag("latestOnly", search.latest_only).flag("aliases", search.aliases);
        self.call(request.queries("ruleType", &search.rule_type).flag("registeredAt", search.registered_at)).await
    }

    /// Lists the schema types that the registry supports.
    pub async fn schema_types(&self) -> Result<Vec<SchemaType>> {
        self.call(Request::get("/schemas/types")).await
    }

    /// Fetches a schema by id. `subject`, or a bare context such as `:.eu:`, says where to look.
    pub async fn schema_by_id(
        &self,
        id: SchemaId,
        subject: Option<&str>,
        options: &ReadOptions,
    ) -> Result<RegisteredSchema> {
        self.schema(id_request(id, "", subject).reading(options)).await
    }

    /// Fetches the bare text of a schema by id.
    pub async fn text_by_id(&self, id: SchemaId, subject: Option<&str>, options: &ReadOptions) -> Result<String> {
        self.text(id_request(id, "/schema", subject).reading(options)).await
    }

    /// Lists the subjects that hold an id.
    pub async fn subjects_of_id(&self, id: SchemaId, subject: Option<&str>, listing: &Listing) -> Result<Vec<String>> {
        self.call(id_request(id, "/subjects", subject).page(listing)).await
    }

    /// Lists the versions that hold an id.
    pub async fn versions_of_id(
        &self,
        id: SchemaId,
        subject: Option<&str>,
        listing: &Listing,
    ) -> Result<Vec<SubjectVersion>> {
        self.call(id_request(id, "/versions", subject).page(listing)).await
    }

    /// Fetches a schema by GUID.
    pub async fn schema_by_guid(&self, guid: Guid, options: &ReadOptions) -> Result<RegisteredSchema> {
        self.schema(Request::get(format!("/schemas/guids/{guid}")).reading(options)).await
    }

    /// Lists a GUID's id in each context that holds it.
    pub async fn ids_of_guid(&self, guid: Guid) -> Result<Vec<ContextId>> {
        self.call(Request::get(format!("/schemas/guids/{guid}/ids"))).await
    }
}

/// Deletion. These calls are repeated only if the registry cannot have acted on them.
impl Client {
    /// Soft-deletes a version, or with `permanent` removes a soft-deleted one for good. Returns its number.
    pub async fn delete_version(
        &self,
        subject: &str,
        version: impl Into<VersionRef>,
        permanent: bool,
    ) -> Result<Version> {
        self.remove(Request::delete(version_path(subject, version)?).flag("permanent", permanent)).await
    }

    /// Soft-deletes a subject, or with `permanent` removes a soft-deleted one for good. Returns its versions.
    pub async fn delete_subject(&self, subject: &str, permanent: bool) -> Result<Vec<Version>> {
        self.remove(Request::delete(subject_path(subject)?).flag("permanent", permanent)).await
    }

    /// Removes old versions for good. Only Schemawire's server has this.
    pub async fn clean_up(&self, cleanup: &Cleanup) -> Result<CleanupReport> {
        let millis = |duration: Duration| i64::try_from(duration.as_millis()).unwrap_or(i64::MAX);
        let request = match cleanup.rule {
            CleanupRule::OlderThan(age) => {
                Request::delete("/cleanup/by/retention").json(&json!({"retention.ms": millis(age)}))
            }
            CleanupRule::Before(instant) => {
                let timestamp = millis(instant.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default());
                Request::delete("/cleanup/by/timestamp").json(&json!({"timestamp": timestamp}))
            }
            CleanupRule::AllButLatest => Request::delete("/cleanup/by/latest/version"),
        };
        self.remove(request.flag("dryRun", cleanup.dry_run).queries("subjectPrefix", &cleanup.subject_prefix)).await
    }
}

/// Config and mode. `scope` is a subject, a context such as `:.eu:`, or `None` for the registry.
impl Client {
    /// Fetches the config that is set on `scope`, or with `inherited` the one in effect there.
    pub async fn config(&self, scope: Option<&str>, inherited: bool) -> Result<Config> {
        self.call(Request::get(scoped("/config", scope)?).flag("defaultToGlobal", inherited)).await
    }

    /// Sets the fields that `config` has, and keeps the others. Returns the result.
    ///
    /// To clear a field, call [`delete_config`](Self::delete_config), which returns the old config, and set the rest again.
    pub async fn set_config(&self, scope: Option<&str>, config: &Config) -> Result<Config> {
        // This one route calls the level `compatibility`.
        let mut body = json!(Config { compatibility_level: None, ..config.clone() });
        if let Some(level) = config.compatibility_level {
            body["compatibility"] = json!(level);
        }
        self.call(Request::put(scoped("/config", scope)?, &body)).await
    }

    /// Removes the config of `scope`, and returns it.
    pub async fn delete_config(&self, scope: Option<&str>) -> Result<Config> {
        self.call(Request::delete(scoped("/config", scope)?)).await
    }

    /// Fetches the mode that is set on `scope`, or with `inherited` the one in effect there.
    pub async fn mode(&self, scope: Option<&str>, inherited: bool) -> Result<Mode> {
        self.mode_call(Request::get(scoped("/mode", scope)?).flag("defaultToGlobal", inherited)).await
    }

    /// Sets a mode. `force` enters IMPORT although `scope` holds schemas.
    pub async fn set_mode(&self, scope: Option<&str>, mode: Mode, force: bool) -> Result<Mode> {
        self.mode_call(Request::put(scoped("/mode", scope)?, &json!({"mode": mode})).flag("force", force)).await
    }

    /// Removes the mode of `scope`, and returns it. On a context, `recursive` also removes its subjects' modes.
    pub async fn delete_mode(&self, scope: Option<&str>, recursive: bool) -> Result<Mode> {
        self.mode_call(Request::delete(scoped("/mode", scope)?).flag("recursive", recursive)).await
    }
}

/// Contexts and the server itself.
impl Client {
    /// Lists contexts, the default one first.
    pub async fn contexts(&self, listing: &Listing) -> Result<Vec<String>> {
        self.call(Request::get("/contexts").queries("contextPrefix", &listing.prefix).page(listing)).await
    }

    /// Deletes a context that holds no version.
    pub async fn delete_context(&self, context: &str) -> Result<()> {
        self.send(Request::delete(format!("/contexts/{}", segment(context)?))).await.map(drop)
    }

    /// Lists the subjects associated with one side of a topic. `cluster` is a Kafka cluster's id, or `-` for any.
    pub async fn associations(&self, cluster: &str, topic: &str, side: Side) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct Association {
            subject: String,
        }
        let request = Request::get(format!("/associations/resources/{}/{}", segment(cluster)?, segment(topic)?));
        let found: Vec<Association> =
            self.call(request.query("resourceType", "topic").query("associationType", side)).await?;
        Ok(found.into_iter().map(|association| association.subject).collect())
    }

    /// Counts versions against the quota. Only Schemawire's server has this.
    pub async fn usage(&self) -> Result<Usage> {
        self.call(Request::get("/v1/usage")).await
    }

    /// Lists the highest id ever issued in each context. Only Schemawire's server has this.
    pub async fn highest_ids(&self) -> Result<Vec<ContextId>> {
        self.call(Request::get("/v1/highest-ids")).await
    }

    /// Makes a context in IMPORT mode issue only ids above this one. Only Schemawire's server has this.
    pub async fn raise_highest_id(&self, highest: &ContextId) -> Result<ContextId> {
        self.call(Request::put("/v1/highest-ids", highest)).await
    }

    /// Lists every config and mode as it is stored, with nothing inherited. Only Schemawire's server has this.
    pub async fn scopes(&self) -> Result<Vec<ScopeSettings>> {
        self.call(Request::get("/v1/scopes")).await
    }

    /// Fetches the ids of the registry's clusters.
    pub async fn server_id(&self) -> Result<ServerId> {
        self.call(Request::get("/v1/metadata/id")).await
    }

    /// Fetches the server's version.
    pub async fn server_version(&self) -> Result<ServerVersion> {
        self.call(Request::get("/v1/metadata/version")).await
    }

    /// Fetches the attributes of the deployment.
    pub async fn deployment(&self) -> Result<Value> {
        self.call(Request::get("/v1/metadata/deployment")).await
    }

    /// Fetches the OpenAPI document. Only Schemawire's server has this.
    pub async fn openapi(&self) -> Result<Value> {
        self.call(Request::get("/openapi.json")).await
    }

    /// Checks that the registry answers.
    pub async fn ping(&self) -> Result<()> {
        self.send(Request::get("/")).await.map(drop)
    }
}

impl Client {
    async fn send(&self, request: Request) -> Result<Vec<u8>> {
        let transport = Arc::clone(&self.transport);
        runtime::run(async move { transport.send(request).await }).await
    }

    async fn call<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        parse_reply(&self.send(request).await?)
    }

    async fn text(&self, request: Request) -> Result<String> {
        String::from_utf8(self.send(request).await?).map_err(unreadable_reply)
    }

    // Every field of a schema is optional on some route, so any JSON object would parse as one.
    async fn schema(&self, request: Request) -> Result<RegisteredSchema> {
        let reply: RegisteredSchema = self.call(request).await?;
        if reply.schema.is_empty() { Err(unreadable_reply("it has no schema")) } else { Ok(reply) }
    }

    async fn identified(&self, request: Request) -> Result<RegisteredSchema> {
        let reply: RegisteredSchema = self.call(request).await?;
        if reply.id.is_none() { Err(unreadable_reply("it has no id")) } else { Ok(reply) }
    }

    async fn add_version(&self, subject: &str, request: Request) -> Result<RegisteredSchema> {
        let reply = self.identified(request).await;
        self.caches.latest.forget(&(subject.to_owned(), Selector::Version(VersionRef::Latest))).await;
        reply
    }

    async fn remove<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        let reply = self.call(request).await;
        self.caches.forget_subjects();
        reply
    }

    async fn mode_call(&self, request: Request) -> Result<Mode> {
        #[derive(Deserialize)]
        struct Reply {
            mode: Mode,
        }
        self.call(request).await.map(|Reply { mode }| mode)
    }
}

fn subject_path(subject: &str) -> Result<String> {
    scoped("/subjects", Some(subject))
}

fn version_path(subject: &str, version: impl Into<VersionRef>) -> Result<String> {
    Ok(format!("{}/versions/{}", subject_path(subject)?, version.into()))
}

fn scoped(path: &str, scope: Option<&str>) -> Result<String> {
    scope.map_or(Ok(path.to_owned()), |scope| Ok(format!("{path}/{}", segment(scope)?)))
}

fn id_request(id: SchemaId, suffix: &str, subject: Option<&str>) -> Request {
    Request::get(format!("/schemas/ids/{id}{suffix}")).queries("subject", subject)
}
