//! Which schemas a deserializer reads a record with.

use std::sync::Arc;

use super::own::{OwnSchema, Parsed};
use super::rules::Use;
use super::settings::Settings;
use super::{Content, migration};
use crate::client::Selected;
use crate::lru::Lru;
use crate::model::RegisteredSchema;
use crate::snapshot::{Answer, Resolve};
use crate::{
    Client, Error, ErrorKind, Format, MessagePath, ParsedSchema, ReaderSchema, ResolvedReference, ResolvedSchema,
    Result, SchemaKey,
};

pub(crate) type ReadSelection<F> = Reading<<F as Format>::Schema, <F as Format>::Options, <F as Format>::ReadPlan>;

/// It does not depend on the type of the values, so a program compiles it once for each format.
pub(crate) struct Reading<S, O, P> {
    pub client: Client,
    pub settings: Settings,
    options: O,
    read_plan: Compile<S, O, P>,
    read_plan_in_place_of: CompileInPlaceOf<S, O, P>,
    own: Option<OwnSchema<S>>,
    /// A pair that cannot be read will never be, so that error is kept too.
    plans: Lru<(Content, ReaderKey), Result<Arc<P>>>,
}

type Compile<S, O, P> = fn(&Arc<S>, ReaderSchema<'_, S>, &O) -> Result<P>;
type CompileInPlaceOf<S, O, P> = fn(&S, &Arc<S>, &Arc<S>, &O) -> Result<P>;

#[derive(Clone, PartialEq, Eq, Hash)]
enum ReaderKey {
    /// With what was fetched to parse the program's own schema.
    Registered(Content, Vec<ResolvedReference>),
    Own(Vec<ResolvedReference>),
    Writer,
}

impl<S: ParsedSchema, O: Send + Sync + 'static, P: Send + Sync + 'static> Reading<S, O, P> {
    pub(super) fn new(
        client: Client,
        settings: Settings,
        options: O,
        (read_plan, read_plan_in_place_of): (Compile<S, O, P>, CompileInPlaceOf<S, O, P>),
        own: Option<OwnSchema<S>>,
    ) -> Self {
        let plans = Lru::new(client.cache_capacity(), None);
        Self { client, settings, options, read_plan, read_plan_in_place_of, own, plans }
    }

    async fn choose(&self, topic: &str, key: SchemaKey, path: &MessagePath) -> Result<Answer<Arc<P>>> {
        let subject = self.settings.subject(&self.client, topic, None).await?;
        let writer = self.client.resolve(key, self.settings.id_scope(topic, subject.as_deref()).as_deref()).await?;
        let (found, expected) = (writer.registered.schema_type, S::TYPE);
        if found != expected {
            return Err(Error::schema(format_args!(
                "the schema with the {key} is {found}, and this deserializer reads {expected}"
            )));
        }
        self.settings.rules.check(&writer.registered, Use::Read)?;

        let own = match &self.own {
            Some(own) => Some(own.parse(&self.client, &self.settings.context(topic)).await?),
            None => None,
        };
        if let Some((subject, Selected { schema: reader, refresh_at })) =
            self.registered_reader(topic, subject, &writer, path).await?
        {
            let steps = migration::steps(&self.client, &subject, &writer.registered, &reader.registered).await?;
            return Ok(Answer { value: self.plan_with_registered(&writer, &reader, own, &steps).await, refresh_at });
        }
        let value = match self.own.as_ref().zip(own) {
            Some((own, parsed)) => {
                let reader = if own.derived {
                    ReaderSchema::Derived(&parsed.schema)
                } else {
                    ReaderSchema::Chosen(&parsed.schema)
                };
                self.plan(&writer, ReaderKey::Own(parsed.fetched), |writer| {
                    (self.read_plan)(writer, reader, &self.options)
                })
                .await
            }
            None => {
                self.plan(&writer, ReaderKey::Writer, |writer| {
                    (self.read_plan)(writer, ReaderSchema::Writer, &self.options)
                })
                .await
            }
        };
        Ok(Answer { value, refresh_at: None })
    }

    /// The subject and its latest or pinned version, if the settings ask for one and the program gave no text.
    async fn registered_reader(
        &self,
        topic: &str,
        subject: Option<String>,
        writer: &ResolvedSchema,
        path: &MessagePath,
    ) -> Result<Option<(String, Selected)>> {
        let settings = &self.settings;
        if self.own.as_ref().is_some_and(|own| !own.derived)
            || (settings.latest().is_none() && settings.pins.is_empty())
        {
            return Ok(None);
        }
        let subject = match subject {
            Some(subject) => Some(subject),
            None => {
                settings.subject(&self.client, topic, writer.parse::<S>()?.name_at(path.indexes()).as_deref()).await?
            }
        };
        let pin = subject.as_deref().and_then(|subject| settings.pin(topic, subject));
        let Some(selector) = pin.or_else(|| settings.latest()) else { return Ok(None) };
        let subject = subject.ok_or_else(|| settings.unnamed_subject(topic))?;
        let selected = self.client.select(&subject, &selector).await?;
        Ok(Some((subject, selected)))
    }

    async fn plan_with_registered(
        &self,
        writer: &ResolvedSchema,
        reader: &ResolvedSchema,
        own: Option<Parsed<S>>,
        steps: &[RegisteredSchema],
    ) -> Result<Arc<P>> {
        let rules = &self.settings.rules;
        rules.check(&reader.registered, Use::Read)?;
        steps.iter().try_for_each(|step| rules.check(step, Use::Migrate))?;
        let (own, fetched) = own.map(|own| (own.schema, own.fetched)).unzip();
        let compile = |writer: &_| {
            let chosen = Arc::new(reader.parse::<S>()?);
            match &own {
                Some(own) => (self.read_plan_in_place_of)(own, writer, &chosen, &self.options),
                None => (self.read_plan)(writer, ReaderSchema::Chosen(&chosen), &self.options),
            }
        };
        self.plan(writer, ReaderKey::Registered(Content::of(reader), fetched.unwrap_or_default()), compile).await
    }

    async fn plan(
        &self,
        writer: &ResolvedSchema,
        reader: ReaderKey,
        compile: impl FnOnce(&Arc<S>) -> Result<P> + Send,
    ) -> Result<Arc<P>> {
        let compile = async { Ok(writer.parse().and_then(|writer| compile(&Arc::new(writer))).map(Arc::new)) };
        self.plans.get_or_load((Content::of(writer), reader), compile).await?
    }
}

impl<S: ParsedSchema, O: Send + Sync + 'static, P: Send + Sync + 'static> Resolve for Reading<S, O, P> {
    type Key = SchemaKey;
    type Value = Arc<P>;

    #[tracing::instrument(name = "choose_reader_schema", level = "debug", skip(self, first_seen))]
    async fn resolve(&self, topic: &str, key: SchemaKey, first_seen: &MessagePath) -> Result<Answer<Self::Value>> {
        // Only "no such schema" speaks of the record. Any other refusal may come from a wrong address or a lagging node.
        self.choose(topic, key, first_seen).await.map_err(|error| match error.kind() {
            ErrorKind::Rejected => error.with_kind(ErrorKind::Unavailable),
            _ => error,
        })
    }
}
