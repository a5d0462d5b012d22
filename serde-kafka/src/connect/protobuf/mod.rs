//! Protobuf, with Connect's annotations in the options of `confluent/meta.proto`.

mod export;
mod import;
mod meta;
mod values;
mod well_known;

use std::collections::HashMap;
use std::sync::Arc;

use schemawire_registry_core::{Decode, Encode, Error, MessageIndexes, MessagePath, ParsedSchema, Result};
use schemawire_serde_protobuf::prost_reflect::{MessageDescriptor, ReflectMessage};
use schemawire_serde_protobuf::{DynamicMessage, Protobuf, Schema as ProtobufSchema};

use self::values::Mapping;
use self::well_known::WellKnown;
use super::dialect::{Dialect, Purpose, ReadPlan, WritePlan};
use super::options::Options;
use super::schema::{Id, Node};
use super::view::Target;
use super::{Data, Schema, Value};

type Codec = Protobuf<DynamicMessage>;

const NAME: &str = "connect.name";
const VERSION: &str = "connect.version";
/// A field's default, as JSON.
const DEFAULT: &str = "connect.default";
/// On its branches, the true name of a `oneof`.
const ONEOF_NAME: &str = "connect.oneof";
/// The parameter that keeps an integer's encoding, such as `sint64`.
const INTEGER_TYPE: &str = "protobuf.type";
/// The parameter that marks a scalar as held in one of Google's wrappers, such as `Int32Value`.
const IS_WRAPPED: &str = "protobuf.wrapped";
const GOOGLES_WRAPPERS: &str = "google/protobuf/wrappers.proto";
/// The parameter that keeps an enum's numbers, unless they count from 0.
const ENUM_NUMBERS: &str = "protobuf.numbers";
/// The `connect.type` of a message that only holds what cannot stand in its place, such as a list in a list.
const WRAPPER: &str = "wrapper";
/// The `connect.type` of the entries of a map whose keys Protobuf does not allow.
const ENTRY: &str = "entry";

/// What a message stands for.
#[derive(Clone, Copy)]
enum Layout {
    Struct(Id),
    /// The value of the field with this number, or else of its `oneof`.
    Wrapper(Option<u32>),
    WellKnown(WellKnown),
}

pub(super) struct ProtobufDialect {
    nodes: Arc<[Node]>,
    /// By the message's full name.
    layouts: HashMap<String, Layout>,
    /// The node of each message that a record may hold.
    roots: HashMap<String, Id>,
    /// The message to write.
    written: Option<MessageDescriptor>,
    keeps_everything: bool,
}

impl ProtobufDialect {
    fn mapping(&self, replaces_nulls: bool) -> Mapping<'_> {
        let target = Target { nodes: &self.nodes, replaces_nulls };
        Mapping { target, layouts: &self.layouts, keeps_everything: self.keeps_everything }
    }

    fn root(&self, message: &MessageDescriptor) -> Result<Id> {
        let name = message.full_name();
        self.roots.get(name).copied().ok_or_else(|| Error::data(format_args!("the schema does not define `{name}`")))
    }
}

impl Dialect for ProtobufDialect {
    type Codec = Codec;

    fn export(schema: &Schema, options: &Options) -> Result<String> {
        export::export(schema, options)
    }

    fn import(schema: &Arc<ProtobufSchema>, purpose: Purpose<'_>) -> Result<Self> {
        let file = schema.descriptor()?;
        let written = match purpose {
            Purpose::Write(name) => {
                name.map(str::to_owned).or(schema.name()).and_then(|name| file.parent_pool().get_message_by_name(&name))
            }
            _ => None,
        };
        let import::Imported { nodes, layouts, roots } = import::import(schema)?;
        Ok(Self { nodes: nodes.into(), layouts, roots, written, keeps_everything: purpose != Purpose::Project })
    }

    fn read(&self, plan: &ReadPlan<Self>, indexes: MessageIndexes<'_>, body: &[u8]) -> Result<Data> {
        let message: DynamicMessage = Codec::decode(plan, indexes, body)?;
        let id = self.root(&message.descriptor())?;
        let value = self.mapping(false).read_message(id, &message)?;
        Ok(Data { schema: Schema { nodes: Arc::clone(&self.nodes), id }, value })
    }

    fn write(&self, plan: &WritePlan<Self>, value: &Value, options: &Options, out: &mut Vec<u8>) -> Result<()> {
        let descriptor = self.written.as_ref().ok_or_else(|| Error::schema("the schema has no message to write"))?;
        let message = self.mapping(options.replaces_nulls).write_message(self.root(descriptor)?, descriptor, value)?;
        Codec::encode(plan, &message, out)
    }

    fn message_path<'p>(&self, plan: &'p WritePlan<Self>) -> Result<Option<&'p MessagePath>> {
        self.written
            .as_ref()
            .map_or(Ok(None), |message| Codec::message_path(plan, &DynamicMessage::new(message.clone())))
    }
}
