//! Avro, with the annotations of Connect's `AvroConverter`.

mod export;
mod import;
mod read;
mod write;

use std::sync::Arc;

use apache_avro::types::Value as Datum;
use schemawire_registry_core::{Decode, Encode, MessageIndexes, Result};
use schemawire_serde_avro::schema::{LogicalType, NodeId};
use schemawire_serde_avro::{Avro, GenericAvro, Schema as AvroSchema};

use self::write::Written;
use super::TimeUnit::{Micros, Millis, Nanos};
use super::dialect::{Dialect, Purpose, ReadPlan, WritePlan};
use super::options::Options;
use super::schema::Id;
use super::view::{Target, out_of_step};
use super::{Data, Schema, Type, Value};

const MAP_ENTRY: &str = "io.confluent.connect.avro.MapEntry";
const INTERNAL_TYPE: &str = "connect.internal.type";
/// Also the parameter that keeps a logical type for which there is no [`Type`], such as `uuid`.
const LOGICAL_TYPE: &str = "logicalType";

static TEMPORAL: [(LogicalType, Type<Id>); 9] = [
    (LogicalType::Date, Type::Date),
    (LogicalType::TimeMillis, Type::Time(Millis)),
    (LogicalType::TimeMicros, Type::Time(Micros)),
    (LogicalType::TimestampMillis, Type::Timestamp(Millis)),
    (LogicalType::TimestampMicros, Type::Timestamp(Micros)),
    (LogicalType::TimestampNanos, Type::Timestamp(Nanos)),
    (LogicalType::LocalTimestampMillis, Type::LocalTimestamp(Millis)),
    (LogicalType::LocalTimestampMicros, Type::LocalTimestamp(Micros)),
    (LogicalType::LocalTimestampNanos, Type::LocalTimestamp(Nanos)),
];

pub(super) struct AvroDialect {
    avro: Arc<AvroSchema>,
    /// Each of Avro's nodes has its counterpart at the same position.
    schema: Schema,
}

#[derive(Clone, Copy)]
struct Mapping<'a> {
    avro: &'a AvroSchema,
    target: Target<'a>,
}

impl Mapping<'_> {
    /// The types of the key and the value in a record that stands for the entry of a map.
    fn entry(self, id: NodeId) -> Result<(NodeId, NodeId)> {
        let mut children = self.avro[id].kind.children();
        children.next().zip(children.next()).ok_or_else(out_of_step)
    }
}

impl AvroDialect {
    fn mapping(&self, replaces_nulls: bool) -> Mapping<'_> {
        Mapping { avro: &self.avro, target: Target { nodes: &self.schema.nodes, replaces_nulls } }
    }
}

impl Dialect for AvroDialect {
    type Codec = GenericAvro;

    fn export(schema: &Schema, options: &Options) -> Result<String> {
        export::export(schema, options)
    }

    fn import(avro: &Arc<AvroSchema>, _: Purpose<'_>) -> Result<Self> {
        let schema = Schema { nodes: import::import(avro)?.into(), id: avro.root().index() };
        Ok(Self { avro: Arc::clone(avro), schema })
    }

    fn read(&self, plan: &ReadPlan<Self>, indexes: MessageIndexes<'_>, body: &[u8]) -> Result<Data> {
        let datum: Datum = GenericAvro::decode(plan, indexes, body)?;
        Ok(Data { schema: self.schema.clone(), value: self.mapping(false).read(self.avro.root(), datum)? })
    }

    fn write(&self, plan: &WritePlan<Self>, value: &Value, options: &Options, out: &mut Vec<u8>) -> Result<()> {
        let mapping = &self.mapping(options.replaces_nulls);
        Avro::<()>::encode(plan, &Written { mapping, id: self.avro.root(), value }, out)
    }
}
