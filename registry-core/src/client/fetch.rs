//! What serializers ask of the client: cached answers, with references resolved.
//!
//! The futures are boxed so that their code is compiled here, and not in every build of a user's program.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::{BoxFuture, try_join_all};

use super::transport::unreadable_reply;
use super::{Client, ReadOptions, WriteOptions};
use crate::model::{
    DEFAULT_CONTEXT, ErrorCode, Guid, QualifiedSubject, Reference, RegisteredSchema, SchemaRequest, SchemaType,
    VersionRef,
};
use crate::references::too_many_references;
use crate::{
    Checks, Error, ErrorKind, MAX_REFERENCES, ParsedSchema, ReferenceTarget, ResolvedReference, Result, SchemaKey,
    Side, resolve_references,
};

/// A registered schema with the text of everything that it references.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResolvedSchema {
    /// The registry's answer.
    pub registered: RegisteredSchema,
    /// The transitive references, each after those that it uses.
    pub references: Vec<ResolvedReference>,
}

impl ResolvedSchema {
    /// Parses the schema.
    ///
    /// # Errors
    /// A `Schema` error if it is invalid, or in another language than `S`.
    pub fn parse<S: ParsedSchema>(&self) -> Result<S> {
        match self.registered.schema_type {
            found if found == S::TYPE => S::parse(&self.registered.schema, &self.references, Checks::STORED),
            found => Err(Error::schema(format_args!("the schema is {found}, not {}", S::TYPE))),
        }
    }
}

/// A choice among a subject's versions whose answer can change. Even a number can, after a hard delete.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Selector {
    Version(VersionRef),
    Metadata(BTreeMap<String, String>),
}

#[derive(Clone)]
pub(crate) struct Selected {
    pub schema: Arc<ResolvedSchema>,
    pub refresh_at: Option<Instant>,
}

/// How the program's own schema gets its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Enrolment {
    pub register: bool,
    pub normalize: bool,
}

impl Client {
    /// The schema that a record names, with its references. Cached.
    ///
    /// `subject` says in which context to look, and may be a bare context such as `:.eu:`.
    ///
    /// # Errors
    /// [`ErrorKind::UnknownSchema`] if the registry says that there is none.
    pub fn resolve<'a>(
        &'a self,
        key: SchemaKey,
        subject: Option<&'a str>,
    ) -> BoxFuture<'a, Result<Arc<ResolvedSchema>>> {
        Box::pin(async move {
            let load = async {
                let asked_context = subject.map_or(DEFAULT_CONTEXT, |subject| QualifiedSubject::parse(subject).context);
                let registered = match key {
                    SchemaKey::Id(id) => self.schema_by_id(id, subject, &ReadOptions::default()).await,
                    SchemaKey::Guid(guid) => self.schema_by_guid(guid, &ReadOptions::default()).await,
                };
                let mut registered = registered.map_err(|error| match error.code() {
                    Some(ErrorCode::SCHEMA_NOT_FOUND) => {
                        error.with_kind(ErrorKind::UnknownSchema).context(format_args!("no schema has the {key}"))
                    }
                    _ => error,
                })?;
                let mut context = asked_context.to_owned();
                match key {
                    SchemaKey::Id(id) => registered.id = Some(id),
                    SchemaKey::Guid(guid) => {
                        registered.guid = Some(guid);
                        if !registered.references.is_empty() {
                            context = self.context_holding(guid, asked_context).await?;
                        }
                    }
                }
                self.with_references(registered, &context).await
            };
            self.caches.schemas.get((key, subject.map(str::to_owned)), load).await
        })
    }

    /// One GUID can lie in several contexts, where its references name different schemas.
    async fn context_holding(&self, guid: Guid, preferred: &str) -> Result<String> {
        let holders = self.ids_of_guid(guid).await?;
        let holder = holders.iter().find(|holder| holder.context == preferred).or(holders.first());
        Ok(holder.map_or(preferred, |holder| &holder.context).to_owned())
    }

    /// Fetches the transitive `references` of a schema in `context`.
    ///
    /// Nothing is cached, because a version number can return with other content after a hard delete.
    ///
    /// # Errors
    /// A cycle, too many or too deep references, one name for two texts, and any refusal or outage.
    pub fn fetch_references<'a>(
        &'a self,
        schema_type: SchemaType,
        context: &'a str,
        references: &'a [Reference],
    ) -> BoxFuture<'a, Result<Vec<ResolvedReference>>> {
        Box::pin(async move {
            let locate = |context: &str, reference: &Reference| {
                (QualifiedSubject::parse_in(context, &reference.subject).to_string(), reference.version)
            };
            let mut targets: HashMap<(String, VersionRef), ReferenceTarget> = HashMap::new();
            let mut wanted: Vec<_> = references.iter().map(|reference| locate(context, reference)).collect();
            while !wanted.is_empty() {
                wanted.sort();
                wanted.dedup();
                if targets.len() + wanted.len() > MAX_REFERENCES {
                    return Err(too_many_references());
                }
                let found =
                    try_join_all(wanted.iter().map(|(subject, version)| self.reference_target(subject, *version)))
                        .await?;
                let mut deeper = Vec::new();
                for (place, target) in wanted.into_iter().zip(found) {
                    let context = QualifiedSubject::parse(&place.0).context;
                    deeper.extend(target.references.iter().map(|reference| locate(context, reference)));
                    targets.insert(place, target);
                }
                deeper.retain(|place| !targets.contains_key(place));
                wanted = deeper;
            }
            resolve_references(schema_type, context, references, |subject, version| {
                let target = targets.get(&(subject.to_owned(), version)).cloned();
                target.ok_or_else(|| Error::schema(format_args!("the reference to {subject:?} is malformed")))
            })
        })
    }

    async fn reference_target(&self, subject: &str, version: VersionRef) -> Result<ReferenceTarget> {
        let found = self.version(subject, version, &ReadOptions { deleted: true, ..ReadOptions::default() }).await;
        let found = found.map_err(|error| error.context("cannot fetch a referenced schema"))?;
        let version = found.version.ok_or_else(|| unreadable_reply("it has no version"))?;
        Ok(ReferenceTarget { version, text: found.schema.into(), references: found.references })
    }

    async fn with_references(&self, registered: RegisteredSchema, asked_context: &str) -> Result<Arc<ResolvedSchema>> {
        // The registry may have fallen through to another context than the one asked for.
        let holder = QualifiedSubject::parse_in(asked_context, registered.subject.as_deref().unwrap_or(""));
        let references = self.fetch_references(registered.schema_type, holder.context, &registered.references).await?;
        Ok(Arc::new(ResolvedSchema { registered, references }))
    }

    pub(crate) fn select<'a>(&'a self, subject: &'a str, selector: &'a Selector) -> BoxFuture<'a, Result<Selected>> {
        Box::pin(async move {
            let load = async {
                let options = ReadOptions::default();
                let registered = match selector {
                    Selector::Version(version) => self.version(subject, *version, &options).await?,
                    Selector::Metadata(properties) => self.latest_with_metadata(subject, properties, &options).await?,
                };
                let schema = self.with_references(registered, QualifiedSubject::parse(subject).context).await?;
                Ok(Selected { schema, refresh_at: self.caches.latest_refresh.map(|period| Instant::now() + period) })
            };
            self.caches.latest.get((subject.to_owned(), selector.clone()), load).await
        })
    }

    /// Registers or looks up a schema of the program's own.
    pub(crate) fn enrol<'a>(
        &'a self,
        subject: &'a str,
        request: Arc<SchemaRequest>,
        how: Enrolment,
    ) -> BoxFuture<'a, Result<Arc<RegisteredSchema>>> {
        Box::pin(async move {
            let key = (subject.to_owned(), Arc::clone(&request), how);
            let load = async {
                let options = WriteOptions { normalize: how.normalize, ..WriteOptions::default() };
                match how.register {
                    true => self.register(subject, &request, &options).await.map(Arc::new),
                    false => self.look_up(subject, &request, &options).await.map(Arc::new),
                }
            };
            self.caches.ids.get(key, load).await
        })
    }

    /// The subject that the registry associates with one side of a topic.
    pub(crate) fn associated_subject<'a>(
        &'a self,
        cluster: &'a str,
        topic: &'a str,
        side: Side,
    ) -> BoxFuture<'a, Result<Option<String>>> {
        Box::pin(async move {
            let load = async {
                match self.associations(cluster, topic, side).await {
                    Ok(subjects) if subjects.len() > 1 => {
                        Err(Error::config(format_args!("the {side} of {topic:?} is associated with several subjects")))
                    }
                    Ok(mut subjects) => Ok(subjects.pop()),
                    Err(error) if error.status() == Some(404) => Ok(None),
                    Err(error) => Err(error),
                }
            };
            self.caches.associations.get((cluster.to_owned(), topic.to_owned(), side), load).await
        })
    }
}
