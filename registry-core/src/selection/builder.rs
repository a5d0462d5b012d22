//! The typed settings of serializers and deserializers.

use std::marker::PhantomData;
use std::sync::Arc;

use super::own::OwnSchema;
use super::settings::{IdPlacement, Settings};
use super::{ReadSelection, WriteSelection};
use crate::model::{Guid, SchemaId, VersionRef};
use crate::{
    Client, ContextStrategy, Deserializer, Format, FormatName, MessagePath, ParsedSchema, Properties,
    ReferenceSubjectStrategy, Result, Role, SchemaKey, SchemaSource, Serializer, Side, SubjectStrategy, TypeSchema,
};

/// The settings of a [`Serializer`].
pub type SerializerBuilder<F> = Builder<F, Serializer<F>>;
/// The settings of a [`Deserializer`].
pub type DeserializerBuilder<F> = Builder<F, Deserializer<F>>;

/// The settings of a serializer or deserializer `T` in the format `F`. Each method names the key that it stands for.
#[must_use]
pub struct Builder<F: Format, T> {
    client: Client,
    settings: Settings,
    options: F::Options,
    built: PhantomData<fn() -> T>,
}

/// What a [`Builder`] builds: a [`Serializer`] or a [`Deserializer`]. It is the bound for code that sets up either.
pub trait Built<F: Format>: Sized {
    #[doc(hidden)]
    const ROLE: Role;

    /// The flag beside the schema says whether it was derived.
    #[doc(hidden)]
    fn build(builder: Builder<F, Self>, schema: Option<(SchemaSource, bool)>) -> Result<Self>;
}

impl<F: Format> Built<F> for Serializer<F> {
    const ROLE: Role = Role::Serializer;

    fn build(builder: Builder<F, Self>, schema: Option<(SchemaSource, bool)>) -> Result<Self> {
        let own = builder.own_schema(schema)?;
        WriteSelection::<F>::new(
            builder.client,
            builder.settings,
            builder.options,
            (F::write_plan, F::write_plan_in_place_of),
            own,
        )
        .map(Self::from_selection)
    }
}

impl<F: Format> Built<F> for Deserializer<F> {
    const ROLE: Role = Role::Deserializer;

    fn build(builder: Builder<F, Self>, schema: Option<(SchemaSource, bool)>) -> Result<Self> {
        let own = builder.own_schema(schema)?;
        Self::from_selection(ReadSelection::<F>::new(
            builder.client,
            builder.settings,
            builder.options,
            (F::read_plan, F::read_plan_in_place_of),
            own,
        ))
    }
}

impl<F: Format, T: Built<F>> Builder<F, T> {
    pub(crate) fn new(client: &Client) -> Self {
        Self {
            client: client.clone(),
            settings: Settings::default(),
            options: F::Options::default(),
            built: PhantomData,
        }
    }

    /// Starts from Confluent's keys for one side of the record, with a client of its own from the same keys.
    ///
    /// # Errors
    /// A `Config` error naming the key that is missing, misspelt or invalid.
    pub fn from_properties(properties: &Properties, side: Side) -> Result<Self> {
        Self::new(&Client::from_properties(&properties.for_side(side, T::ROLE))?).properties(properties, side)
    }

    /// Applies Confluent's keys for one side of the record. They replace the format's options set so far.
    ///
    /// # Errors
    /// A `Config` error naming a key that is misspelt or invalid, or a class of another format.
    pub fn properties(mut self, properties: &Properties, side: Side) -> Result<Self> {
        crate::settings::check_keys(properties)?;
        FormatName::Registry(F::Schema::TYPE).check(properties, side, T::ROLE)?;
        let properties = properties.for_side(side, T::ROLE);
        self.settings.side = side;
        self.settings.read(&properties)?;
        self.options = F::options(&properties)?;
        Ok(self)
    }

    /// Works on keys or on values. Values by default.
    pub fn side(mut self, side: Side) -> Self {
        self.settings.side = side;
        self
    }

    /// Sets the format's own options.
    pub fn options(mut self, options: F::Options) -> Self {
        self.options = options;
        self
    }

    /// `use.latest.version`: writes or reads with the subject's latest version, refreshed in the background.
    pub fn use_latest_version(mut self, on: bool) -> Self {
        self.settings.use_latest = on;
        self
    }

    /// `use.latest.with.metadata`: writes or reads with the newest version that has all these properties.
    pub fn use_latest_with_metadata<K: Into<String>, V: Into<String>>(
        mut self,
        properties: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        self.settings.latest_with_metadata =
            Some(properties.into_iter().map(|(key, value)| (key.into(), value.into())).collect());
        self
    }

    /// `<subject>.version`: writes or reads this subject with one version. For values, `-value` may be left out.
    pub fn pin_version(mut self, subject: impl Into<String>, version: impl Into<VersionRef>) -> Self {
        self.settings.pins.insert(subject.into(), version.into());
        self
    }

    /// `key.subject.name.strategy` and `value.subject.name.strategy`. The topic's name by default.
    pub fn subject_strategy(mut self, strategy: impl SubjectStrategy) -> Self {
        self.settings.strategy = Arc::new(strategy);
        self.settings.associations = None;
        self
    }

    /// Gives one topic a strategy of its own.
    pub fn subject_strategy_for(mut self, topic: impl Into<String>, strategy: impl SubjectStrategy) -> Self {
        self.settings.topic_strategies.insert(topic.into(), Arc::new(strategy));
        self
    }

    /// `context.name.strategy`: puts each topic's subjects in a context.
    pub fn context_strategy(mut self, strategy: impl ContextStrategy) -> Self {
        self.settings.context_strategy = Some(Arc::new(strategy));
        self
    }

    /// Puts all subjects in one context.
    pub fn context(self, context: impl Into<String>) -> Self {
        let context = context.into();
        self.context_strategy(move |_: &str| Some(context.clone()))
    }

    /// `rule.executors.<name>.disabled`: goes on without a rule of the schema, which would otherwise be an error.
    pub fn disable_rule(mut self, name: &str) -> Self {
        self.settings.rules.set(name, true);
        self
    }

    /// Finishes, with the schema of the Rust type. A dynamic type has none; see [`build_without_schema`](Self::build_without_schema).
    ///
    /// # Errors
    /// A `Schema` error if the type has no valid schema; a `Config` error if settings contradict each other.
    pub fn build(self) -> Result<T>
    where
        F: TypeSchema,
    {
        let schema = F::type_schema_with(&self.options)?;
        T::build(self, schema.map(|source| (source, true)))
    }

    /// Finishes, with a schema given as text or as a [`SchemaSource`].
    ///
    /// # Errors
    /// A `Schema` error if it is invalid; a `Config` error if settings contradict each other.
    pub fn build_with_schema(self, schema: impl Into<SchemaSource>) -> Result<T> {
        T::build(self, Some((schema.into(), false)))
    }

    /// Finishes without a schema of the program's own. Unless the settings choose another, a serializer then uses the
    /// subject's latest version, and a deserializer the writer's schema.
    ///
    /// # Errors
    /// A `Config` error if settings contradict each other.
    pub fn build_without_schema(self) -> Result<T> {
        T::build(self, None)
    }

    fn own_schema(&self, schema: Option<(SchemaSource, bool)>) -> Result<Option<OwnSchema<F::Schema>>> {
        schema.map(|(source, derived)| OwnSchema::new(F::prepare(source, &self.options)?, derived)).transpose()
    }
}

impl<F: Format> SerializerBuilder<F> {
    /// `auto.register.schemas`: registers the program's schema (the default), or only looks it up.
    pub fn auto_register(mut self, on: bool) -> Self {
        self.settings.auto_register = Some(on);
        self
    }

    /// `use.schema.id`: writes with this registered schema.
    pub fn use_schema_id(mut self, id: SchemaId) -> Self {
        self.settings.fixed_schema = Some(SchemaKey::Id(id));
        self
    }

    /// `use.schema.guid`: writes with this registered schema.
    pub fn use_schema_guid(mut self, guid: Guid) -> Self {
        self.settings.fixed_schema = Some(SchemaKey::Guid(guid));
        self
    }

    /// `id.compatibility.strict`: whether a schema chosen by id must be able to read the program's. On by default.
    pub fn id_compatibility_strict(mut self, on: bool) -> Self {
        self.settings.id_strict = on;
        self
    }

    /// `latest.compatibility.strict`: the same for the latest or a pinned version. On by default.
    pub fn latest_compatibility_strict(mut self, on: bool) -> Self {
        self.settings.latest_strict = on;
        self
    }

    /// `normalize.schemas`: has the registry normalize the schema when registering or looking it up.
    pub fn normalize_schemas(mut self, on: bool) -> Self {
        self.settings.normalize = on;
        self
    }

    /// `propagate.schema.tags`: has a new version inherit the tags in the text of the one before.
    pub fn propagate_schema_tags(mut self, on: bool) -> Self {
        self.settings.propagate_tags = on;
        self
    }

    /// `key.schema.id.serializer` and `value.schema.id.serializer`: where the schema is named.
    pub fn id_placement(mut self, placement: IdPlacement) -> Self {
        self.settings.placement = placement;
        self
    }

    /// `reference.subject.name.strategy`. The import's name by default.
    pub fn reference_subject_strategy(mut self, strategy: impl ReferenceSubjectStrategy) -> Self {
        self.settings.reference_strategy = Arc::new(strategy);
        self
    }

    /// `reference.lookup.only`: never registers an import.
    pub fn reference_lookup_only(mut self, on: bool) -> Self {
        self.settings.look_up_imports_only = on;
        self
    }
}

impl<F: Format> DeserializerBuilder<F> {
    /// `ConfigSchemaIdDeserializer`: takes each payload without an id header for a bare body of this schema.
    /// `message_indexes` locates a Protobuf message; `&[0]` is the first.
    pub fn bare_bodies(mut self, schema: SchemaKey, message_indexes: &[u32]) -> Self {
        self.settings.fixed_schema = Some(schema);
        self.settings.bare_bodies = Some(MessagePath::new(message_indexes));
        self
    }
}

impl<F: Format, T> Clone for Builder<F, T> {
    fn clone(&self) -> Self {
        Self {
            client: self.client.clone(),
            settings: self.settings.clone(),
            options: self.options.clone(),
            built: PhantomData,
        }
    }
}

impl<F: Format, T> std::fmt::Debug for Builder<F, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Builder")
            .field("client", &self.client)
            .field("side", &self.settings.side)
            .finish_non_exhaustive()
    }
}
