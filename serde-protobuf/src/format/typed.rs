//! Writing and reading prost messages. Where the schemas agree, nothing stands between prost and the bytes.

use std::collections::HashMap;
use std::sync::Arc;

use prost_reflect::{DynamicMessage, MessageDescriptor};
use schemawire_registry_core::{
    Decode, Encode, Error, Format, MessageIndexes, MessagePath, Properties, ReaderSchema, Result, SchemaSource,
    TypeSchema,
};

use super::fit::{self, Direction};
use super::{Options, Protobuf, malformed, missing_message, unexpected_message};
use crate::{MessageSet, Schema, schema_source};

/// How to write each message of a [`MessageSet`] with one schema, or why the schema cannot take it.
pub struct WritePlan(Vec<Result<Route>>);

/// How to read those messages of one writer's schema that a [`MessageSet`] holds.
pub struct ReadPlan {
    routes: Vec<Route>,
    writer: Arc<Schema>,
}

/// A message that both the Rust type and the schema have.
struct Route {
    /// Its place in the [`MessageSet`].
    position: usize,
    path: MessagePath,
    positions: Vec<u32>,
    /// Present if the two definitions differ so that some values would not survive.
    guard: Option<Guard>,
}

struct Guard {
    from: MessageDescriptor,
    to: MessageDescriptor,
    direction: Direction,
}

impl Guard {
    #[cold]
    fn check(&self, body: &[u8]) -> Result<()> {
        fit::check(&DynamicMessage::decode(self.from.clone(), body).map_err(malformed)?, &self.to, self.direction)
    }
}

fn routes<T: MessageSet>(schema: &Schema, direction: Direction) -> Vec<Result<Route>> {
    let declared: HashMap<_, _> = schema.messages().into_iter().collect();
    let route = |(position, own): (usize, MessageDescriptor)| {
        let positions = declared.get(own.full_name()).ok_or_else(|| missing_message(own.full_name()))?.clone();
        // prost can serve a file that has no descriptor, as it does in other languages; there is then nothing to compare.
        let theirs = schema.descriptor().ok().and_then(|file| file.parent_pool().get_message_by_name(own.full_name()));
        let guard = theirs.and_then(|theirs| {
            let (from, to) = if direction == Direction::Writing { (own, theirs) } else { (theirs, own) };
            (!fit::always_fits(&from, &to, direction)).then_some(Guard { from, to, direction })
        });
        Ok(Route { position, path: MessagePath::new(&positions), positions, guard })
    };
    T::descriptors().into_iter().enumerate().map(route).collect()
}

#[cold]
fn names<T: MessageSet>() -> String {
    T::descriptors().iter().map(|message| format!("`{}`", message.full_name())).collect::<Vec<_>>().join(" or ")
}

impl<T: MessageSet> Format for Protobuf<T> {
    type Value = T;
    type Schema = Schema;
    type Options = Options;
    type WritePlan = WritePlan;
    type ReadPlan = ReadPlan;

    fn options(properties: &Properties) -> Result<Options> {
        Options::from_properties(properties)
    }

    fn prepare(source: SchemaSource, options: &Options) -> Result<SchemaSource> {
        options.prepare(source)
    }

    fn write_plan(schema: &Arc<Schema>, _record_name: Option<&str>, _options: &Options) -> Result<WritePlan> {
        let routes = routes::<T>(schema, Direction::Writing);
        if routes.iter().all(Result::is_err) {
            return Err(Error::schema(format_args!("the chosen schema does not define the message {}", names::<T>())));
        }
        Ok(WritePlan(routes))
    }

    // The Rust type is the reader, whatever other schema the settings choose.
    fn read_plan(writer: &Arc<Schema>, _reader: ReaderSchema<'_, Schema>, _options: &Options) -> Result<ReadPlan> {
        Ok(ReadPlan {
            routes: routes::<T>(writer, Direction::Reading).into_iter().flatten().collect(),
            writer: Arc::clone(writer),
        })
    }
}

impl<T: MessageSet> TypeSchema for Protobuf<T> {
    /// Messages from several files have no one schema.
    fn type_schema() -> Result<Option<SchemaSource>> {
        let messages = T::descriptors();
        let in_one_file = messages.windows(2).all(|pair| pair[0].parent_file() == pair[1].parent_file());
        messages.first().filter(|_| in_one_file).map(schema_source).transpose()
    }
}

impl WritePlan {
    #[inline]
    fn route(&self, value: &impl MessageSet) -> Result<&Route> {
        self.0[value.position()].as_ref().map_err(Error::clone)
    }
}

impl<T: MessageSet> Encode<T> for Protobuf<T> {
    #[inline]
    fn encode(plan: &WritePlan, value: &T, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        value.encode_body(out);
        plan.route(value)?.guard.as_ref().map_or(Ok(()), |guard| guard.check(&out[start..]))
    }

    #[inline]
    fn message_path<'p>(plan: &'p WritePlan, value: &T) -> Result<Option<&'p MessagePath>> {
        Ok(Some(&plan.route(value)?.path))
    }
}

impl<'de, T: MessageSet> Decode<'de, T> for Protobuf<T> {
    #[inline]
    fn decode(plan: &ReadPlan, indexes: MessageIndexes<'_>, body: &'de [u8]) -> Result<T> {
        let Some(route) = plan.routes.iter().find(|route| indexes.iter().eq(route.positions.iter().copied())) else {
            return Err(unexpected_message(&plan.writer, indexes, &names::<T>()));
        };
        if let Some(guard) = &route.guard {
            guard.check(body)?;
        }
        T::decode_body(route.position, body).map_err(malformed)
    }
}
