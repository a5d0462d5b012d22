//! JSON Schema, with the annotations of Connect's `JsonSchemaConverter`, and JSON without a schema.

mod export;
mod import;
mod read;
mod write;

use std::sync::Arc;

use schemawire_registry_core::json::{self, Syntax, Value as Json};
use schemawire_registry_core::{Decode, Encode, Error, Format, MessageIndexes, Result};
use schemawire_serde_json_schema::{JsonOptions, MAX_VALUE_DEPTH, Schema as JsonSchema};
use serde_json::value::RawValue;

pub(super) use self::read::Reader;
use self::write::{Writer, Written};
use super::dialect::{Dialect, Purpose, ReadPlan, WritePlan};
use super::options::Options;
use super::schema::{Id, Node};
use super::view::Target;
use super::{Data, Schema, Type, Value};

type Codec = schemawire_serde_json_schema::Json<()>;

/// The place of a property among its struct's fields.
const INDEX: &str = "connect.index";

/// Which of its spellings in JSON a type has.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Form {
    #[default]
    Usual,
    /// An optional property that is left out, since it cannot be null.
    Omitted,
    /// A decimal as a number, and not as base64.
    Number,
    /// A union as an object with the branch's name as its one property.
    Tagged,
}

/// JSON's own types.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Class {
    Boolean,
    Number,
    String,
    Array,
    Object,
}

impl Class {
    /// `None` for a type whose values are null, or of several classes.
    fn of(nodes: &[Node], id: Id, form: Form) -> Option<Self> {
        Some(match &nodes[id].kind {
            Type::Null | Type::Optional(_) | Type::Json => return None,
            Type::Union(_) => return (form == Form::Tagged).then_some(Self::Object),
            Type::Boolean => Self::Boolean,
            Type::Decimal { .. } if form != Form::Number => Self::String,
            Type::String | Type::Bytes | Type::Fixed(_) | Type::Enum(_) | Type::ZonedTimestamp => Self::String,
            Type::Map(key, _) if nodes[*key].kind == Type::String => Self::Object,
            Type::Array(_) | Type::Map(..) => Self::Array,
            Type::Struct(_) | Type::VariableDecimal => Self::Object,
            _ => Self::Number,
        })
    }
}

pub(super) struct JsonDialect {
    schema: Schema,
    /// One for each node.
    forms: Vec<Form>,
    keeps_unlisted: bool,
}

impl Dialect for JsonDialect {
    type Codec = Codec;

    fn export(schema: &Schema, options: &Options) -> Result<String> {
        export::export(schema, options)
    }

    fn import(schema: &Arc<JsonSchema>, purpose: Purpose<'_>) -> Result<Self> {
        let (schema, forms) = import::import(schema)?;
        Ok(Self { schema, forms, keeps_unlisted: purpose != Purpose::Project })
    }

    fn read(&self, plan: &ReadPlan<Self>, indexes: MessageIndexes<'_>, body: &[u8]) -> Result<Data> {
        // The codec validates. Through serde it could not also give every digit of a number.
        let text: &RawValue = Codec::decode(plan, indexes, body)?;
        let reader =
            Reader { nodes: &self.schema.nodes, form: &|id| self.forms[id], keeps_unlisted: self.keeps_unlisted };
        Ok(Data { schema: self.schema.clone(), value: reader.read(self.schema.id, parse(text.get())?)? })
    }

    fn write(&self, plan: &WritePlan<Self>, value: &Value, options: &Options, out: &mut Vec<u8>) -> Result<()> {
        let target = Target { nodes: &self.schema.nodes, replaces_nulls: options.replaces_nulls };
        let writer = Writer { target, form: &|id| self.forms[id] };
        Codec::encode(plan, &Written { writer, id: self.schema.id, value }, out)
    }
}

/// Parses a value, whose numbers keep their spelling.
pub(super) fn parse(text: &str) -> Result<Json> {
    json::parse(text, Syntax { relaxed: false, max_depth: MAX_VALUE_DEPTH })
        .map_err(|error| Error::data(error.message()))
}

/// A default as JSON, unless it has no such spelling.
pub(super) fn spell(nodes: &[Node], id: Id, value: &Value, form: &dyn Fn(Id) -> Form) -> Option<Json> {
    let writer = Writer { target: Target { nodes, replaces_nulls: false }, form };
    parse(&serde_json::to_string(&Written { writer, id, value }).ok()?).ok()
}

/// Writes values as JSON that names no schema.
pub(super) struct PlainJson {
    plan: WritePlan<JsonDialect>,
    options: Options,
}

impl PlainJson {
    pub fn new(options: Options) -> Result<Self> {
        let anything = Arc::new(JsonSchema::parse_str("{}")?);
        Ok(Self { plan: Codec::write_plan(&anything, None, &JsonOptions::default().validate(false))?, options })
    }

    pub fn write(&self, Data { schema, value }: &Data, out: &mut Vec<u8>) -> Result<()> {
        let form = if self.options.numeric_decimals { Form::Number } else { Form::Usual };
        let target = Target { nodes: &schema.nodes, replaces_nulls: self.options.replaces_nulls };
        Codec::encode(&self.plan, &Written { writer: Writer { target, form: &|_| form }, id: schema.id, value }, out)
    }
}
