//! Kafka's own converters, which use no registry.

use schemawire_registry_core::{Error, FormatName, Properties, Result};

use super::json::{self, PlainJson};
use super::options::Options;
use super::value::narrow;
use super::view::{Target, View, out_of_step};
use super::{Data, Schema, Type, Value, decimal};
use crate::{Integer, Long, PlainFormat, Utf8};

pub(super) struct Plain {
    /// That of everything it reads, which tells the classes apart.
    schema: Schema,
    json: PlainJson,
}

impl Plain {
    pub fn new(class: &str, keys: &Properties, options: Options) -> Result<Self> {
        let is_json = class.rsplit('.').next() == Some("JsonConverter");
        let kind = match FormatName::of_class(class) {
            Some(FormatName::String) => Type::String,
            Some(FormatName::ByteArray) => Type::Bytes,
            Some(FormatName::Long) => Type::Int64,
            Some(FormatName::Integer) => Type::Int32,
            _ if is_json && keys.flag("schemas.enable")? == Some(false) => Type::Json,
            _ if is_json => {
                return Err(Error::config(
                    "JsonConverter needs schemas.enable=false; to keep schemas, use JsonSchemaConverter",
                ));
            }
            _ => {
                return Err(Error::config(format_args!(
                    "{class:?} is none of AvroConverter, JsonSchemaConverter, ProtobufConverter, JsonConverter, \
                     StringConverter, ByteArrayConverter, LongConverter and IntegerConverter"
                )));
            }
        };
        Ok(Self { schema: kind.into(), json: PlainJson::new(options)? })
    }

    fn kind(&self) -> &Type<usize> {
        &self.schema.nodes[self.schema.id].kind
    }

    pub fn read(&self, payload: &[u8]) -> Result<Data> {
        let value = match self.kind() {
            Type::String => Utf8::decode(payload)?.into(),
            Type::Int64 => Long::decode(payload)?.into(),
            Type::Int32 => Integer::decode(payload)?.into(),
            Type::Json => Value::Json(json::parse(&Utf8::decode(payload)?)?.to_string()),
            _ => payload.to_vec().into(),
        };
        Ok(Data { schema: self.schema.clone(), value })
    }

    pub fn write(&self, data: &Data) -> Result<Option<Vec<u8>>> {
        let mut out = Vec::new();
        let view = || Target { nodes: &self.schema.nodes, replaces_nulls: false }.view(self.schema.id, &data.value);
        match (self.kind(), &data.value) {
            (_, Value::Null) => return Ok(None),
            (Type::String, Value::Decimal(number)) => Utf8::encode(&decimal::to_text(number)?, &mut out),
            (Type::String, _) if view().is_err() => self.json.write(data, &mut out)?,
            (Type::Json, _) => self.json.write(data, &mut out)?,
            (kind, _) => match (kind, view()?) {
                (_, View::Text(text)) => Utf8::encode(text, &mut out),
                (_, View::Bytes(bytes)) => out.extend_from_slice(bytes),
                (Type::Int32, View::Integer(number)) => Integer::encode(&narrow(number)?, &mut out),
                (_, View::Integer(number)) => Long::encode(&narrow(number)?, &mut out),
                _ => return Err(out_of_step()),
            },
        }
        Ok(Some(out))
    }
}
