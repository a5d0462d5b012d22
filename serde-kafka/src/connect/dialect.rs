//! A registry format as a converter uses it. Choosing schemas, caching and framing stay with the serializers.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::Arc;

use moka::sync::Cache;
use schemawire_registry_core::{
    Decode, Deserializer, DeserializerBuilder, Encode, Format, MessageIndexes, MessagePath, Properties, ReaderSchema,
    Result, Role, SchemaSource, Serialized, Serializer, SerializerBuilder, Side,
};

use super::options::{Options, for_serializers};
use super::schema::Id;
use super::{Data, Schema, Value};

pub(super) type NativeSchema<D> = <<D as Dialect>::Codec as Format>::Schema;
pub(super) type ReadPlan<D> = <<D as Dialect>::Codec as Format>::ReadPlan;
pub(super) type WritePlan<D> = <<D as Dialect>::Codec as Format>::WritePlan;

/// One schema of a format, mapped to a [`Schema`]. It converts values between the two.
pub(super) trait Dialect: Sized + Send + Sync + 'static {
    /// What encodes and decodes.
    type Codec: Format;

    /// The text of the format's schema for `schema`. Importing it gives types that hold the same values.
    fn export(schema: &Schema, options: &Options) -> Result<String>;

    fn import(schema: &Arc<NativeSchema<Self>>, purpose: Purpose<'_>) -> Result<Self>;

    fn read(&self, plan: &ReadPlan<Self>, indexes: MessageIndexes<'_>, body: &[u8]) -> Result<Data>;

    fn write(&self, plan: &WritePlan<Self>, value: &Value, options: &Options, out: &mut Vec<u8>) -> Result<()>;

    fn message_path<'p>(&self, _plan: &'p WritePlan<Self>) -> Result<Option<&'p MessagePath>> {
        Ok(None)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose<'a> {
    /// Reading what this schema wrote.
    Read,
    /// Reading what another wrote, of which the user wants only what this one has.
    Project,
    /// Writing the record of this name.
    Write(Option<&'a str>),
}

pub(super) struct Dynamic<D>(PhantomData<D>);

impl<D: Dialect> Format for Dynamic<D> {
    type Value = Value;
    type Schema = NativeSchema<D>;
    type Options = (<D::Codec as Format>::Options, Options);
    type WritePlan = (WritePlan<D>, D, Options);
    type ReadPlan = (ReadPlan<D>, D);

    fn options(keys: &Properties) -> Result<Self::Options> {
        Ok((D::Codec::options(keys)?, Options::read(keys)?))
    }

    fn prepare(source: SchemaSource, options: &Self::Options) -> Result<SchemaSource> {
        D::Codec::prepare(source, &options.0)
    }

    fn write_plan(schema: &Arc<Self::Schema>, name: Option<&str>, options: &Self::Options) -> Result<Self::WritePlan> {
        Ok((D::Codec::write_plan(schema, name, &options.0)?, D::import(schema, Purpose::Write(name))?, options.1))
    }

    fn read_plan(
        writer: &Arc<Self::Schema>,
        reader: ReaderSchema<'_, Self::Schema>,
        options: &Self::Options,
    ) -> Result<Self::ReadPlan> {
        let dialect = match reader {
            ReaderSchema::Chosen(reader) | ReaderSchema::Derived(reader) => D::import(reader, Purpose::Project)?,
            ReaderSchema::Writer => D::import(writer, Purpose::Read)?,
        };
        Ok((D::Codec::read_plan(writer, reader, &options.0)?, dialect))
    }
}

impl<D: Dialect> Encode<Value> for Dynamic<D> {
    fn encode((plan, dialect, options): &Self::WritePlan, value: &Value, out: &mut Vec<u8>) -> Result<()> {
        dialect.write(plan, value, options, out)
    }

    fn message_path<'p>((plan, dialect, _): &'p Self::WritePlan, _: &Value) -> Result<Option<&'p MessagePath>> {
        dialect.message_path(plan)
    }
}

impl<D: Dialect> Decode<'_, Data> for Dynamic<D> {
    fn decode((plan, dialect): &Self::ReadPlan, indexes: MessageIndexes<'_>, body: &[u8]) -> Result<Data> {
        dialect.read(plan, indexes, body)
    }
}

/// What has been worked out for each schema, found again by its clones.
pub(super) struct PerSchema<T>(Cache<(usize, Id), (Schema, T)>);

impl<T: Clone + Send + Sync + 'static> PerSchema<T> {
    pub fn new(capacity: u64) -> Self {
        Self(Cache::new(capacity))
    }

    pub fn get(&self, schema: &Schema, work_out: impl FnOnce() -> Result<T>) -> Result<T> {
        // The entry holds the schema, so that no other can take its address.
        let entry = self.0.try_get_with(schema.identity(), || work_out().map(|made| (schema.clone(), made)));
        entry.map(|(_, made)| made).map_err(Arc::unwrap_or_clone)
    }
}

/// Reads and writes one side of a record in one registry format.
pub(super) struct Registered<D: Dialect> {
    pub deserializer: Deserializer<Dynamic<D>>,
    builder: SerializerBuilder<Dynamic<D>>,
    pub options: Options,
    /// With whether the schema has defaults.
    by_schema: PerSchema<(Serializer<Dynamic<D>>, bool)>,
    by_text: Cache<String, Serializer<Dynamic<D>>>,
}

impl<D: Dialect> Registered<D> {
    pub fn new(properties: &Properties, side: Side, options: Options, capacity: u64) -> Result<Self> {
        let codec = D::Codec::options(&properties.for_side(side, Role::Converter))?;
        let properties = &for_serializers(properties);
        let deserializer = DeserializerBuilder::from_properties(properties, side)?.build_without_schema()?;
        let builder =
            Serializer::builder(deserializer.client()).properties(properties, side)?.options((codec, options));
        Ok(Self { deserializer, builder, options, by_schema: PerSchema::new(capacity), by_text: Cache::new(capacity) })
    }

    pub async fn write(&self, topic: &str, Data { schema, value }: &Data) -> Result<Serialized> {
        let (serializer, has_defaults) = self.by_schema.get(schema, || {
            let text = D::export(schema, &self.options)?;
            let build = || self.builder.clone().build_with_schema(&text);
            Ok((self.by_text.try_get_with_by_ref(&text, build).map_err(Arc::unwrap_or_clone)?, schema.has_defaults()))
        })?;
        let value = if has_defaults { schema.with_defaults(value) } else { Cow::Borrowed(value) };
        serializer.serialize_record(topic, Some(&value)).await
    }
}
