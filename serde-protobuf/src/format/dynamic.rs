//! Writing and reading messages whose types are known only at run time, as [`DynamicMessage`] or as JSON.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use prost::Message;
use prost_reflect::{DynamicMessage, MessageDescriptor, ReflectMessage};
use schemawire_registry_core::{
    Decode, Encode, Error, ErrorKind, Format, MessageIndexes, MessagePath, Properties, ReaderSchema, Result,
    SchemaSource, TypeSchema,
};
use serde_json::Value;

use super::fit::{self, Direction};
use super::{Options, Protobuf, json, malformed, missing_message, unexpected_message};
use crate::Schema;

/// How to write any message of one schema.
pub struct WritePlan {
    routes: IndexMap<String, Route>,
    /// The position among the routes of the message that JSON is written as.
    for_json: usize,
}

struct Route {
    message: MessageDescriptor,
    path: MessagePath,
    /// The type of the first message written, which is nearly always that of the rest, and whether it needs no check.
    usual: OnceLock<(MessageDescriptor, bool)>,
}

/// How to read any message of one writer's schema.
pub struct ReadPlan {
    /// In the order of their positions.
    messages: Vec<Written>,
    writer: Arc<Schema>,
    reader: Option<Arc<Schema>>,
}

struct Written {
    positions: Vec<u32>,
    message: MessageDescriptor,
    /// The reader's message of that name, and whether every value fits it. Most of a file's messages never need this.
    target: OnceLock<Result<(MessageDescriptor, bool)>>,
    needs_text: OnceLock<bool>,
}

fn described_messages(schema: &Schema) -> Result<impl Iterator<Item = (MessageDescriptor, Vec<u32>)>> {
    let pool = schema.descriptor()?.parent_pool();
    Ok(schema
        .messages()
        .into_iter()
        .filter_map(|(name, positions)| Some((pool.get_message_by_name(&name)?, positions))))
}

impl WritePlan {
    fn new(schema: &Schema, json_message: Option<&str>) -> Result<Self> {
        let route = |(message, positions): (MessageDescriptor, Vec<u32>)| {
            (
                message.full_name().to_owned(),
                Route { message, path: MessagePath::new(&positions), usual: OnceLock::new() },
            )
        };
        let routes: IndexMap<_, _> = described_messages(schema)?.map(route).collect();
        let package = schema.descriptor()?.package_name();
        let for_json = match json_message.map(|name| name.trim_start_matches('.')) {
            None if routes.is_empty() => return Err(Error::schema("the chosen schema defines no message")),
            None => 0,
            Some(name) => {
                routes.get_index_of(name).or(routes.get_index_of(&format!("{package}.{name}"))).ok_or_else(|| {
                    let known: Vec<_> = routes.keys().take(20).collect();
                    Error::schema(format_args!(
                        "the chosen schema does not define the message `{name}`; it has {known:?}"
                    ))
                })?
            }
        };
        Ok(Self { routes, for_json })
    }

    fn route(&self, message: &DynamicMessage) -> Result<&Route> {
        let descriptor = message.descriptor();
        self.routes.get(descriptor.full_name()).ok_or_else(|| missing_message(descriptor.full_name()))
    }
}

impl Route {
    fn write(&self, message: &DynamicMessage, out: &mut Vec<u8>) -> Result<()> {
        let own = message.descriptor();
        let (usual, fits) = self.usual.get_or_init(|| (own.clone(), fit::needs_no_check(&own, &self.message)));
        if !fits || own != *usual {
            fit::check(message, &self.message, Direction::Writing)?;
        }
        // `encode` first walks the whole message to learn whether it fits, which it always does in a `Vec`.
        message.encode_raw(out);
        Ok(())
    }
}

impl ReadPlan {
    fn new(writer: &Arc<Schema>, reader: ReaderSchema<'_, Schema>) -> Result<Self> {
        let reader = match reader {
            ReaderSchema::Chosen(reader) | ReaderSchema::Derived(reader) => Some(Arc::clone(reader)),
            ReaderSchema::Writer => None,
        };
        let unusable = |error| Error::data(format_args!("no message can follow the writer's schema: {error}"));
        let messages = described_messages(writer).map_err(unusable)?;
        let messages = messages.map(|(message, positions)| Written {
            positions,
            message,
            target: OnceLock::new(),
            needs_text: OnceLock::new(),
        });
        Ok(Self { messages: messages.collect(), writer: Arc::clone(writer), reader })
    }

    fn written(&self, indexes: MessageIndexes<'_>) -> Result<&Written> {
        let place = self.messages.binary_search_by(|written| written.positions.iter().copied().cmp(indexes.iter()));
        place
            .map(|place| &self.messages[place])
            .map_err(|_| unexpected_message(&self.writer, indexes, "no map entries").with_kind(ErrorKind::Data))
    }

    fn read_json(&self, indexes: MessageIndexes<'_>, body: &[u8]) -> Result<Value> {
        let message = self.read(indexes, body)?;
        match self.written(indexes)?.needs_text.get_or_init(|| json::needs_text(&message.descriptor())) {
            true => serde_json::from_str(&json::to_json(&message)?).map_err(Error::data),
            false => serde_json::to_value(&message).map_err(Error::data),
        }
    }

    fn read(&self, indexes: MessageIndexes<'_>, body: &[u8]) -> Result<DynamicMessage> {
        let Written { message, target, .. } = self.written(indexes)?;
        let decode =
            |descriptor: &MessageDescriptor| DynamicMessage::decode(descriptor.clone(), body).map_err(malformed);
        let Some(reader) = &self.reader else { return decode(message) };
        let target = target.get_or_init(|| {
            let target = reader.descriptor()?.parent_pool().get_message_by_name(message.full_name());
            let target =
                target.ok_or_else(|| unexpected_message(&self.writer, indexes, "with a schema that lacks it"))?;
            let fits = fit::always_fits(message, &target, Direction::Reading);
            Ok((target, fits))
        });
        let (target, fits) = target.as_ref().map_err(Error::clone)?;
        if !fits {
            fit::check(&decode(message)?, target, Direction::Reading)?;
        }
        decode(target)
    }
}

/// Both dynamic formats write and read both kinds of value. They differ only in which is the usual one.
macro_rules! dynamic_format {
    ($value:ty) => {
        impl Format for Protobuf<$value> {
            type Value = $value;
            type Schema = Schema;
            type Options = Options;
            type WritePlan = WritePlan;
            type ReadPlan = ReadPlan;

            fn options(properties: &Properties) -> Result<Options> {
                Options::from_properties(properties)
            }

            fn prepare(mut source: SchemaSource, options: &Options) -> Result<SchemaSource> {
                if let Some(name) = &options.message {
                    source.record_name = Some(crate::schema::full_message_name(&source.text, name)?);
                }
                options.prepare(source)
            }

            fn write_plan(schema: &Arc<Schema>, record_name: Option<&str>, options: &Options) -> Result<WritePlan> {
                WritePlan::new(schema, options.message.as_deref().or(record_name))
            }

            fn read_plan(writer: &Arc<Schema>, reader: ReaderSchema<'_, Schema>, _: &Options) -> Result<ReadPlan> {
                ReadPlan::new(writer, reader)
            }
        }

        impl TypeSchema for Protobuf<$value> {
            fn type_schema() -> Result<Option<SchemaSource>> {
                Ok(None)
            }
        }

        impl Encode<DynamicMessage> for Protobuf<$value> {
            fn encode(plan: &WritePlan, message: &DynamicMessage, out: &mut Vec<u8>) -> Result<()> {
                plan.route(message)?.write(message, out)
            }

            fn message_path<'p>(plan: &'p WritePlan, message: &DynamicMessage) -> Result<Option<&'p MessagePath>> {
                Ok(Some(&plan.route(message)?.path))
            }
        }

        impl Encode<Value> for Protobuf<$value> {
            fn encode(plan: &WritePlan, value: &Value, out: &mut Vec<u8>) -> Result<()> {
                let route = &plan.routes[plan.for_json];
                route.write(&json::to_message(value, &route.message)?, out)
            }

            fn message_path<'p>(plan: &'p WritePlan, _: &Value) -> Result<Option<&'p MessagePath>> {
                Ok(Some(&plan.routes[plan.for_json].path))
            }
        }

        impl<'de> Decode<'de, DynamicMessage> for Protobuf<$value> {
            fn decode(plan: &ReadPlan, indexes: MessageIndexes<'_>, body: &'de [u8]) -> Result<DynamicMessage> {
                plan.read(indexes, body)
            }
        }

        impl<'de> Decode<'de, Value> for Protobuf<$value> {
            fn decode(plan: &ReadPlan, indexes: MessageIndexes<'_>, body: &'de [u8]) -> Result<Value> {
                plan.read_json(indexes, body)
            }
        }
    };
}

dynamic_format!(DynamicMessage);
dynamic_format!(Value);
