//! Avro as a format of the registry's serializers and deserializers.

use std::marker::PhantomData;
use std::sync::Arc;

use apache_avro::types::Value;
use schemawire_registry_core::json::{self, Syntax};
use schemawire_registry_core::{
    Decode, Deserializer, Encode, Format, Import, MessageIndexes, Properties, ReaderSchema, Result, SchemaSource,
    Serializer, TypeSchema,
};

use crate::decode::Holding;
use crate::schema::{Kind, MAX_SCHEMA_DEPTH};
use crate::{AvroJson, AvroOptions, AvroSchema, Decoder, Encoder, FromAvro, Generic, PlainJson, Schema, ToAvro, wire};

/// The Avro format for values of type `T`: a serde type, `serde_json::Value`, [`PlainJson`] or [`AvroJson`].
pub struct Avro<T>(PhantomData<fn(T) -> T>);

/// The Avro format for apache-avro's [`Value`], which takes whatever schema it is given or meets.
pub struct GenericAvro(());

/// Writes values of type `T` as framed Avro.
pub type AvroSerializer<T> = Serializer<Avro<T>>;

/// Reads framed Avro as values of type `T`.
pub type AvroDeserializer<T> = Deserializer<Avro<T>>;

/// Writes apache-avro's [`Value`] as framed Avro.
pub type GenericAvroSerializer = Serializer<GenericAvro>;

/// Reads framed Avro as apache-avro's [`Value`].
pub type GenericAvroDeserializer = Deserializer<GenericAvro>;

/// An [`Encoder`] for the body of a frame.
#[derive(Debug)]
pub struct WritePlan {
    encoder: Encoder,
    /// Java writes top-level `bytes` without their length.
    is_bare_bytes: bool,
}

impl WritePlan {
    fn new(schema: &Schema, holding: &Holding, options: &AvroOptions) -> Self {
        let is_bare_bytes = matches!(schema[schema.root()].kind, Kind::Bytes);
        Self { encoder: Encoder::compile(schema, holding).with_options(*options), is_bare_bytes }
    }
}

impl<T: 'static> Format for Avro<T> {
    type Value = T;
    type Schema = Schema;
    type Options = AvroOptions;
    type WritePlan = WritePlan;
    type ReadPlan = Decoder;

    fn options(properties: &Properties) -> Result<AvroOptions> {
        AvroOptions::from_properties(properties)
    }

    fn prepare(source: SchemaSource, options: &AvroOptions) -> Result<SchemaSource> {
        if options.remove_java_properties { without_java_properties(source) } else { Ok(source) }
    }

    fn write_plan(schema: &Arc<Schema>, _record_name: Option<&str>, options: &AvroOptions) -> Result<WritePlan> {
        Ok(WritePlan::new(schema, &Holding::default(), options))
    }

    fn write_plan_in_place_of(
        own: &Schema,
        chosen: &Arc<Schema>,
        _record_name: Option<&str>,
        options: &AvroOptions,
    ) -> Result<WritePlan> {
        Ok(WritePlan::new(chosen, &Holding::new(own, chosen)?, options))
    }

    fn read_plan(writer: &Arc<Schema>, reader: ReaderSchema<'_, Schema>, options: &AvroOptions) -> Result<Decoder> {
        let decoder = match reader {
            ReaderSchema::Chosen(reader) => Decoder::resolving(writer, reader),
            ReaderSchema::Derived(reader) => Decoder::compile(writer, reader, true, &Holding::default()),
            ReaderSchema::Writer => Decoder::new(writer),
        };
        Ok(decoder?.with_options(*options).framed(writer))
    }

    fn read_plan_in_place_of(
        own: &Schema,
        writer: &Arc<Schema>,
        chosen: &Arc<Schema>,
        options: &AvroOptions,
    ) -> Result<Decoder> {
        Ok(Decoder::compile(writer, chosen, false, &Holding::new(own, chosen)?)?.with_options(*options).framed(writer))
    }
}

impl<T: 'static, U: ToAvro + ?Sized> Encode<U> for Avro<T> {
    #[inline]
    fn encode(plan: &WritePlan, value: &U, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        plan.encoder.encode_into(value, out)?;
        if plan.is_bare_bytes {
            remove_length(out, start);
        }
        Ok(())
    }
}

fn remove_length(out: &mut Vec<u8>, start: usize) {
    let mut bytes = &out[start..];
    wire::take_long(&mut bytes);
    out.drain(start..out.len() - bytes.len());
}

impl<'de, T: 'static, U: FromAvro<'de>> Decode<'de, U> for Avro<T> {
    #[inline]
    fn decode(plan: &Decoder, _indexes: MessageIndexes<'_>, body: &'de [u8]) -> Result<U> {
        plan.decode(body)
    }
}

impl<T: AvroSchema + 'static> TypeSchema for Avro<T> {
    fn type_schema() -> Result<Option<SchemaSource>> {
        T::schema_source().map(Some)
    }
}

macro_rules! without_type_schema {
    ($($format:ty),*) => {$(
        impl TypeSchema for $format {
            fn type_schema() -> Result<Option<SchemaSource>> {
                Ok(None)
            }
        }
    )*};
}

without_type_schema!(
    GenericAvro,
    Avro<Generic>,
    Avro<serde_json::Value>,
    Avro<PlainJson>,
    Avro<AvroJson>,
    Avro<AvroJson<serde_json::Value>>
);

impl Format for GenericAvro {
    type Value = Value;
    type Schema = Schema;
    type Options = AvroOptions;
    type WritePlan = WritePlan;
    type ReadPlan = Decoder;

    fn options(properties: &Properties) -> Result<AvroOptions> {
        Avro::<Generic>::options(properties)
    }

    fn prepare(source: SchemaSource, options: &AvroOptions) -> Result<SchemaSource> {
        Avro::<Generic>::prepare(source, options)
    }

    fn write_plan(schema: &Arc<Schema>, record_name: Option<&str>, options: &AvroOptions) -> Result<WritePlan> {
        Avro::<Generic>::write_plan(schema, record_name, options)
    }

    fn write_plan_in_place_of(
        own: &Schema,
        chosen: &Arc<Schema>,
        record_name: Option<&str>,
        options: &AvroOptions,
    ) -> Result<WritePlan> {
        Avro::<Generic>::write_plan_in_place_of(own, chosen, record_name, options)
    }

    fn read_plan(writer: &Arc<Schema>, reader: ReaderSchema<'_, Schema>, options: &AvroOptions) -> Result<Decoder> {
        Avro::<Generic>::read_plan(writer, reader, options)
    }
}

impl Encode<Value> for GenericAvro {
    fn encode(plan: &WritePlan, value: &Value, out: &mut Vec<u8>) -> Result<()> {
        Avro::<Generic>::encode(plan, &Generic(value), out)
    }
}

impl Decode<'_, Value> for GenericAvro {
    fn decode(plan: &Decoder, _indexes: MessageIndexes<'_>, body: &[u8]) -> Result<Value> {
        plan.decode(body).map(|Generic(value)| value)
    }
}

fn without_java_properties(mut source: SchemaSource) -> Result<SchemaSource> {
    const PROPERTY: &str = "avro.java.string";
    if source.text.contains(PROPERTY) {
        let mut schema = json::parse(&source.text, Syntax { relaxed: true, max_depth: 4 * MAX_SCHEMA_DEPTH })?;
        schema.for_each_mut(|value| {
            if let json::Value::Object(members) = value
                && members.contains_key("type")
            {
                members.shift_remove(PROPERTY);
            }
        });
        source.text = schema.to_string();
    }
    for Import { source, .. } in &mut source.imports {
        *source = Arc::new(without_java_properties(SchemaSource::clone(source))?);
    }
    Ok(source)
}
