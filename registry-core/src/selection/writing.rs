//! Which schema a serializer writes a topic with.

use std::collections::HashMap;
use std::sync::Arc;

use super::own::{OwnSchema, Parsed};
use super::rules::Use;
use super::settings::{IdPlacement, Settings};
use super::{Content, mismatch};
use crate::client::{Enrolment, Selector};
use crate::lru::Lru;
use crate::model::{
    CompatibilityPolicy, ErrorCode, QualifiedSubject, Reference, RegisteredSchema, SchemaRequest, SchemaType,
    VersionRef,
};
use crate::snapshot::{Answer, Resolve};
use crate::{
    Client, Error, ErrorKind, Format, ParsedSchema, ResolvedReference, ResolvedSchema, Result, SchemaKey, SchemaSource,
};

/// All that writing to one topic needs.
pub(crate) struct WriteTarget<P> {
    pub key: SchemaKey,
    pub plan: Arc<P>,
}

pub(crate) type WriteSelection<F> = Writing<<F as Format>::Schema, <F as Format>::Options, <F as Format>::WritePlan>;

/// It does not depend on the type of the values, so a program compiles it once for each format.
pub(crate) struct Writing<S, O, P> {
    pub client: Client,
    pub settings: Settings,
    options: O,
    write_plan: Compile<S, O, P>,
    write_plan_in_place_of: CompileInPlaceOf<S, O, P>,
    own: Option<OwnSchema<S>>,
    plans: Lru<PlanKey, Arc<P>>,
}

type Compile<S, O, P> = fn(&Arc<S>, Option<&str>, &O) -> Result<P>;
type CompileInPlaceOf<S, O, P> = fn(&S, &Arc<S>, Option<&str>, &O) -> Result<P>;

#[derive(Clone, PartialEq, Eq, Hash)]
struct PlanKey {
    /// `None` for the program's own schema.
    registered: Option<Content>,
    own_references: Vec<ResolvedReference>,
    /// The setting that demands a compatibility check, if one does.
    strict: Option<&'static str>,
}

/// One topic's share of the selection.
struct Request<'a, S, O, P> {
    selection: &'a Writing<S, O, P>,
    topic: &'a str,
    own: Option<Parsed<S>>,
    record_name: Option<String>,
}

impl<S: ParsedSchema, O: Send + Sync + 'static, P: Send + Sync + 'static> Writing<S, O, P> {
    pub(super) fn new(
        client: Client,
        settings: Settings,
        options: O,
        (write_plan, write_plan_in_place_of): (Compile<S, O, P>, CompileInPlaceOf<S, O, P>),
        own: Option<OwnSchema<S>>,
    ) -> Result<Self> {
        if settings.auto_register == Some(true) {
            let choices = [
                (settings.use_latest, "use.latest.version"),
                (settings.latest_with_metadata.is_some(), "use.latest.with.metadata"),
                (matches!(settings.fixed_schema, Some(SchemaKey::Id(_))), "use.schema.id"),
                (matches!(settings.fixed_schema, Some(SchemaKey::Guid(_))), "use.schema.guid"),
                (own.is_none(), "a serializer that has no schema of its own"),
            ];
            if let Some((_, choice)) = choices.iter().find(|(chosen, _)| *chosen) {
                return Err(Error::config(format_args!(
                    "auto.register.schemas=true contradicts {choice}; drop one of them"
                )));
            }
        }
        let plans = Lru::new(client.cache_capacity(), None);
        Ok(Self { client, settings, options, write_plan, write_plan_in_place_of, own, plans })
    }
}

impl<S: ParsedSchema, O: Send + Sync + 'static, P: Send + Sync + 'static> Resolve for Writing<S, O, P> {
    type Key = ();
    type Value = WriteTarget<P>;

    #[tracing::instrument(name = "choose_writer_schema", level = "debug", skip(self, _key))]
    async fn resolve(&self, topic: &str, _key: (), _first_seen: &crate::MessagePath) -> Result<Answer<WriteTarget<P>>> {
        let settings = &self.settings;
        let own = match &self.own {
            Some(own) => Some(own.parse(&self.client, &settings.context(topic)).await?),
            None => None,
        };
        let record_name = self.own.as_ref().zip(own.as_ref()).and_then(|(own, parsed)| own.record_name(&parsed.schema));
        let subject = settings.subject(&self.client, topic, record_name.as_deref()).await?;
        let request = Request { selection: self, topic, own, record_name };

        let pin = subject.as_deref().and_then(|subject| settings.pin(topic, subject));
        if let (None, Some(key)) = (&pin, settings.fixed_schema) {
            return request.fixed(key, subject.as_deref()).await.map(Answer::lasting);
        }
        let subject = subject.ok_or_else(|| settings.unnamed_subject(topic))?;
        match (pin.or_else(|| settings.latest()), self.own.as_ref().zip(request.own.as_ref())) {
            (None, Some((own, parsed))) => {
                request.enrolled(&subject, &own.source, &parsed.schema).await.map(Answer::lasting)
            }
            (selector, _) => {
                request.selected(&subject, &selector.unwrap_or(Selector::Version(VersionRef::Latest))).await
            }
        }
    }
}

impl<S: ParsedSchema, O: Send + Sync + 'static, P: Send + Sync + 'static> Request<'_, S, O, P> {
    async fn fetch(&self, key: SchemaKey, subject: Option<&str>) -> Result<Arc<ResolvedSchema>> {
        let Writing { client, settings, .. } = self.selection;
        // When writing, an unknown id is no fault of the record.
        let not_the_record = |error: Error| match error.kind() {
            ErrorKind::UnknownSchema => error.with_kind(ErrorKind::Rejected),
            _ => error,
        };
        client.resolve(key, settings.id_scope(self.topic, subject).as_deref()).await.map_err(not_the_record)
    }

    async fn fixed(&self, key: SchemaKey, subject: Option<&str>) -> Result<WriteTarget<P>> {
        let Writing { client, settings, .. } = self.selection;
        let schema = self.fetch(key, subject).await?;
        let mut identity = schema.registered.clone();
        if identity.id.is_none() && settings.placement == IdPlacement::Prefix {
            let subject = subject.ok_or_else(|| settings.unnamed_subject(self.topic))?;
            let request = identity.to_request();
            identity.id =
                client.enrol(subject, Arc::new(request), Enrolment { register: false, normalize: false }).await?.id;
        }
        self.target(&identity, Some(&schema), settings.id_strict.then_some("id.compatibility.strict")).await
    }

    async fn selected(&self, subject: &str, selector: &Selector) -> Result<Answer<WriteTarget<P>>> {
        let Writing { client, settings, .. } = self.selection;
        let selected = client.select(subject, selector).await?;
        let strict = settings.latest_strict && matches!(selector, Selector::Version(_));
        let registered = &selected.schema.registered;
        let target =
            self.target(registered, Some(&selected.schema), strict.then_some("latest.compatibility.strict")).await;
        let value =
            target.map_err(|error| error.context(format_args!("cannot write with the chosen version of {subject:?}")));
        Ok(Answer { value, refresh_at: selected.refresh_at })
    }

    async fn enrolled(&self, subject: &str, source: &SchemaSource, parsed: &S) -> Result<WriteTarget<P>> {
        let Writing { client, settings, .. } = self.selection;
        let how = Enrolment { register: settings.auto_register.unwrap_or(true), normalize: settings.normalize };
        let imports = self.enrol_imports(QualifiedSubject::parse(subject).context, source, how).await?;
        let mut request = request_for::<S>(source, &imports);
        request.propagate_schema_tags = (how.register && settings.propagate_tags).then_some(true);
        let registered = match client.enrol(subject, Arc::new(request), how).await {
            Ok(registered) => registered,
            Err(error) if how.register || error.kind() != ErrorKind::Rejected => return Err(error),
            Err(error) => return Err(self.explain_failed_lookup(error, subject, parsed).await),
        };
        // Readers count message indexes in the registry's text, and normalizing it can move them.
        let stored = match registered.id.filter(|_| S::TYPE == SchemaType::Protobuf) {
            Some(id) => Some(self.fetch(SchemaKey::Id(id), Some(subject)).await?),
            None => None,
        };
        self.target(&registered, stored.as_deref(), None).await
    }

    /// Gives each import, by name, the reference that stands for it.
    async fn enrol_imports(
        &self,
        context: &str,
        source: &SchemaSource,
        how: Enrolment,
    ) -> Result<HashMap<String, Reference>> {
        let Writing { client, settings, .. } = self.selection;
        let mut references = HashMap::new();
        for import in source.imports_deepest_first() {
            let name = settings.reference_strategy.subject(&import.name, self.topic, settings.side);
            let subject = QualifiedSubject::parse_in(context, &name).to_string();
            let request = Arc::new(request_for::<S>(&import.source, &references));
            let enrol = async {
                let mut version = None;
                if how.register && !settings.look_up_imports_only {
                    version = client.enrol(&subject, Arc::clone(&request), how).await?.version;
                }
                // Older registries answer a registration with the id alone.
                if version.is_none() {
                    version = client.enrol(&subject, request, Enrolment { register: false, ..how }).await?.version;
                }
                version.ok_or_else(|| Error::new(ErrorKind::Unavailable, "the registry's reply has no version"))
            };
            let version = enrol.await.map_err(|error| error.context(format_args!("the import {:?}", import.name)))?;
            references.insert(import.name.clone(), Reference::new(&import.name, name, version));
        }
        Ok(references)
    }

    async fn explain_failed_lookup(&self, error: Error, subject: &str, own: &S) -> Error {
        let differences = async {
            let latest =
                self.selection.client.select(subject, &Selector::Version(VersionRef::Latest)).await.ok()?.schema;
            let lines = mismatch::describe_mismatch(own, &latest.parse().ok()?, "the registry").ok()?;
            Some(format!("\nIt differs from the latest version, {}:{lines}", latest.registered.version?))
        };
        let differences = if error.code() == Some(ErrorCode::SCHEMA_NOT_FOUND) { differences.await } else { None };
        let error =
            error.context(format_args!("auto.register.schemas is off, and {subject:?} does not hold this schema"));
        error.followed_by(&differences.unwrap_or_default())
    }

    /// A miss falls through to a namesake in another context, and only a reader that sends the subject follows it there.
    async fn check_readers_find(&self, identity: &RegisteredSchema) -> Result<()> {
        let Writing { client, settings, .. } = self.selection;
        let (context, holder) = (settings.context(self.topic), identity.subject.as_deref().unwrap_or_default());
        let is_elsewhere = QualifiedSubject::parse_in(&context, holder).context != context;
        if is_elsewhere && settings.subject(client, self.topic, None).await?.is_none() {
            return Err(Error::config(format_args!(
                "the schema is in {holder:?}, but with this subject strategy readers look for its id in the context \
                 {context:?}; set the context on both sides"
            )));
        }
        Ok(())
    }

    /// `registered` is the schema to write with, unless that is the program's own.
    async fn target(
        &self,
        identity: &RegisteredSchema,
        registered: Option<&ResolvedSchema>,
        strict: Option<&'static str>,
    ) -> Result<WriteTarget<P>> {
        let Writing { settings, plans, .. } = self.selection;
        settings.rules.check(identity, Use::Write)?;
        let key = match settings.placement {
            IdPlacement::Prefix => {
                self.check_readers_find(identity).await?;
                let no_id = || Error::new(ErrorKind::Unavailable, "the registry's reply has no id");
                SchemaKey::Id(identity.id.ok_or_else(no_id)?)
            }
            IdPlacement::Header => {
                let no_guid = || Error::config("this registry gives no GUIDs, so the schema id cannot go in a header");
                SchemaKey::Guid(identity.guid.ok_or_else(no_guid)?)
            }
        };
        let own_references = self.own.as_ref().map(|own| own.fetched.clone()).unwrap_or_default();
        let plan_key = PlanKey { registered: registered.map(Content::of), own_references, strict };
        let plan = plans.get_or_load(plan_key, async { self.compile(registered, strict) }).await?;
        Ok(WriteTarget { key, plan })
    }

    fn compile(&self, registered: Option<&ResolvedSchema>, strict: Option<&str>) -> Result<Arc<P>> {
        let own = self.own.as_ref().map(|own| &own.schema);
        let registered = registered.map(ResolvedSchema::parse::<S>).transpose()?.map(Arc::new);
        if let (Some(setting), Some(registered), Some(own)) = (strict, &registered, own) {
            let differences = registered.differences(own, CompatibilityPolicy::Strict)?;
            if !differences.is_empty() {
                return Err(Error::schema(format_args!(
                    "the registered schema cannot read data of this program's schema, as {setting} demands:{}",
                    mismatch::list(&differences)
                )));
            }
        }
        let Writing { write_plan, write_plan_in_place_of, options, .. } = self.selection;
        let record_name = self.record_name.as_deref();
        let plan = match (registered.as_ref(), own) {
            (Some(chosen), Some(own)) => write_plan_in_place_of(own, chosen, record_name, options),
            (Some(schema), None) | (None, Some(schema)) => write_plan(schema, record_name, options),
            (None, None) => Err(Error::config("there is no schema to write with")),
        };
        plan.map(Arc::new)
    }
}

fn request_for<S: ParsedSchema>(source: &SchemaSource, imports: &HashMap<String, Reference>) -> SchemaRequest {
    let imported = source.imports.iter().filter_map(|import| imports.get(&import.name));
    let references = source.references.iter().chain(imported).cloned().collect();
    SchemaRequest { references, ..SchemaRequest::new(S::TYPE, &source.text) }
}
