//! JSON as a format of the registry's serializers.

use std::marker::PhantomData;
use std::sync::Arc;

use schemars::JsonSchema;
use schemawire_registry_core::{
    Decode, Deserializer, Encode, Error, Format, MessageIndexes, Properties, ReaderSchema, Result, SchemaSource,
    Serializer, TypeSchema,
};
use serde::{Deserialize, Serialize};

use crate::derive::derive;
use crate::events::Payload;
use crate::schema::bundle::Scope;
use crate::tape::with_tape;
use crate::validator::{Compiled, Validator};
use crate::write::{Writer, indent};
use crate::{JsonOptions, Schema};

/// How deep the arrays and objects of a value may nest.
pub const MAX_VALUE_DEPTH: usize = 128;

/// The JSON Schema format, for values of type `T`: any serde type, or `serde_json::Value` for any schema.
pub struct Json<T>(PhantomData<fn() -> T>);

/// Writes values of type `T` as JSON.
pub type JsonSerializer<T> = Serializer<Json<T>>;
/// Reads values of type `T` from JSON.
pub type JsonDeserializer<T> = Deserializer<Json<T>>;

/// What writing or reading with one schema needs.
pub struct Plan {
    writer: Compiled,
    /// A reader's schema that was given or chosen, and is not the writer's.
    reader: Option<Validator>,
    options: JsonOptions,
}

impl<T: 'static> Format for Json<T> {
    type Value = T;
    type Schema = Schema;
    type Options = JsonOptions;
    type WritePlan = Plan;
    type ReadPlan = Plan;

    fn options(properties: &Properties) -> Result<JsonOptions> {
        JsonOptions::from_properties(properties)
    }

    fn write_plan(schema: &Arc<Schema>, _record_name: Option<&str>, options: &JsonOptions) -> Result<Plan> {
        Plan::new(schema, None, options)
    }

    fn read_plan(writer: &Arc<Schema>, reader: ReaderSchema<'_, Schema>, options: &JsonOptions) -> Result<Plan> {
        match reader {
            ReaderSchema::Chosen(reader) if options.validates && !reader.is_same(writer) => {
                Plan::new(writer, Some(reader), options)
            }
            // Deserializing holds a value to its Rust type, which is all that a derived schema says.
            _ => Plan::new(writer, None, options),
        }
    }
}

impl Plan {
    fn new(writer: &Schema, reader: Option<&Schema>, options: &JsonOptions) -> Result<Self> {
        let mut writer = Compiled::new(writer, Scope::Everything, options.validates)?;
        let reader = reader.map(|reader| Compiled::new(reader, Scope::KnownProperties, true)).transpose()?;
        writer.max_depth = reader.iter().fold(writer.max_depth, |depth, reader| depth.min(reader.max_depth));
        Ok(Self { writer, reader: reader.and_then(|reader| reader.validator), options: options.clone() })
    }

    #[inline]
    fn write<T: Serialize + ?Sized>(&self, value: &T, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        let mut writer = Writer::new(out, &self.writer.events, self.options.omits_nulls);
        value.serialize(&mut writer)?;
        let member = writer.event.and_then(|event| event.member.as_ref());
        if let Some(validator) = &self.writer.validator {
            self.check_written(&out[start..], member, validator)?;
        }
        if self.options.indents {
            indent(out, start);
        }
        Ok(())
    }

    fn check_written(&self, body: &[u8], member: Option<&Validator>, whole: &Validator) -> Result<()> {
        with_tape(body, self.writer.max_depth, |tape| {
            member.into_iter().chain([whole]).try_for_each(|validator| validator.check(tape.root()))
        })
    }

    #[inline]
    fn read<'de, T: Deserialize<'de>>(&self, body: &'de [u8]) -> Result<T> {
        with_tape(body, self.writer.max_depth, |tape| {
            tape.refuses_unknown = self.options.refuses_unknown;
            let value = tape.root();
            if let Some(validator) = &self.writer.validator {
                validator.check(value)?;
            }
            if let Some(validator) = &self.reader {
                validator.check_as_reader(value)?;
            }
            T::deserialize(Payload { value, events: &self.writer.events })
        })
    }
}

/// Starts the path at `$`, the whole value.
#[cold]
fn from_root(error: Error) -> Error {
    error.in_field("$")
}

impl<T: JsonSchema + 'static> TypeSchema for Json<T> {
    fn type_schema() -> Result<Option<SchemaSource>> {
        Self::type_schema_with(&JsonOptions::default())
    }

    fn type_schema_with(options: &JsonOptions) -> Result<Option<SchemaSource>> {
        let is_dynamic = T::schema_id() == serde_json::Value::schema_id();
        (!is_dynamic).then(|| derive::<T>(options).map(SchemaSource::new)).transpose()
    }
}

impl<T: 'static, V: Serialize + ?Sized> Encode<V> for Json<T> {
    #[inline]
    fn encode(plan: &Plan, value: &V, out: &mut Vec<u8>) -> Result<()> {
        plan.write(value, out).map_err(from_root)
    }
}

impl<'de, T: 'static, V: Deserialize<'de>> Decode<'de, V> for Json<T> {
    #[inline]
    fn decode(plan: &Plan, _: MessageIndexes<'_>, body: &'de [u8]) -> Result<V> {
        plan.read(body)
            .map_err(|error| from_root(if plan.options.validates { error.for_valid_payload() } else { error }))
    }
}
