//! Between the codec's messages and our values.

use std::collections::HashMap;
use std::sync::Arc;

use bigdecimal::ToPrimitive;
use schemawire_registry_core::{Error, Result};
use schemawire_serde_protobuf::DynamicMessage;
use schemawire_serde_protobuf::prost_reflect::{
    FieldDescriptor, Kind, MessageDescriptor, ReflectMessage, Value as Proto,
};

use super::Layout;
use crate::connect::schema::{Id, required};
use crate::connect::value::{each_item, narrow};
use crate::connect::view::{Target, View, missing_field, out_of_step};
use crate::connect::{Type, Value, decimal};

#[derive(Clone, Copy)]
pub(super) struct Mapping<'a> {
    pub target: Target<'a>,
    pub layouts: &'a HashMap<String, Layout>,
    /// Whether a field that no type stands for is an error.
    pub keeps_everything: bool,
}

fn field_of(message: &DynamicMessage, number: u32) -> Result<FieldDescriptor> {
    message.descriptor().get_field(number).ok_or_else(out_of_step)
}

impl<'a> Mapping<'a> {
    fn kind(self, id: Id) -> &'a Type<Id> {
        &self.target.nodes[required(self.target.nodes, id)].kind
    }

    fn layout(self, message: &MessageDescriptor) -> Result<Layout> {
        self.layouts.get(message.full_name()).copied().ok_or_else(out_of_step)
    }

    pub fn read_message(self, id: Id, message: &DynamicMessage) -> Result<Value> {
        let unknown = message.unknown_fields().map(|field| field.number());
        if let Some(number) = unknown.chain(message.extensions().map(|(field, _)| field.number())).next()
            && self.keeps_everything
        {
            return Err(Error::data(format_args!("the message has a field {number}, which its schema does not list")));
        }
        match self.layout(&message.descriptor())? {
            Layout::WellKnown(known) => known.read(message),
            Layout::Wrapper(number) => self.read_field(id, message, number),
            Layout::Struct(id) => {
                let fields = self.kind(id).fields();
                let mut values = Vec::with_capacity(fields.len());
                for field in fields {
                    let value = match self.read_field(field.schema, message, field.number) {
                        Ok(Value::Null) if !self.target.nodes[field.schema].kind.allows_null() => {
                            return Err(missing_field(&field.name));
                        }
                        read => read.map_err(|error| error.in_field(&field.name))?,
                    };
                    values.push((Arc::clone(&field.name), value));
                }
                Ok(Value::Struct(values))
            }
        }
    }

    /// Reads the field with this number, or else the `oneof` that `id` stands for.
    fn read_field(self, id: Id, message: &DynamicMessage, number: Option<u32>) -> Result<Value> {
        let Some(number) = number else {
            let is_set = |number| message.has_field_by_number(number);
            let Some(branch) = self.kind(id).fields().iter().find(|branch| branch.number.is_some_and(is_set)) else {
                return Ok(Value::Null);
            };
            let value = self.read_field(branch.schema, message, branch.number)?;
            return Ok(Value::Union(Arc::clone(&branch.name), Box::new(value)));
        };
        let field = field_of(message, number)?;
        if field.supports_presence() && !message.has_field(&field) {
            return Ok(Value::Null);
        }
        self.read(id, &message.get_field(&field), &field.kind())
    }

    fn read(self, id: Id, value: &Proto, proto: &Kind) -> Result<Value> {
        let kind = self.kind(id);
        match (value, kind, proto) {
            (Proto::Message(message), ..) => self.read_message(id, message),
            (Proto::List(items), Type::Array(item), _) => {
                each_item(items, |each| self.read(*item, each, proto)).map(Value::Array)
            }
            (Proto::List(entries), Type::Map(key, value), _) => each_item(entries, |entry| {
                let entry = entry.as_message().ok_or_else(out_of_step)?;
                Ok((self.read_field(*key, entry, Some(1))?, self.read_field(*value, entry, Some(2))?))
            })
            .map(Value::Map),
            (Proto::Map(entries), Type::Map(key_id, value_id), Kind::Message(entry)) => {
                let values = entry.map_entry_value_field().kind();
                let entries = entries.iter().map(|(key, value)| {
                    Ok((self.read(*key_id, &key.clone().into(), proto)?, self.read(*value_id, value, &values)?))
                });
                entries.collect::<Result<_>>().map(Value::sorted_map)
            }
            (Proto::EnumNumber(number), _, Kind::Enum(values)) => match values.get_value(*number) {
                Some(value) => Ok(value.name().into()),
                None => Err(Error::data(format_args!("the enum `{}` has no value {number}", values.full_name()))),
            },
            (Proto::Bool(value), ..) => Ok((*value).into()),
            (Proto::I32(number), ..) => Value::of_integer(kind, (*number).into()),
            (Proto::U32(number), ..) => Value::of_integer(kind, (*number).into()),
            (Proto::I64(number), ..) => Value::of_integer(kind, *number),
            (Proto::U64(number), ..) => Ok(Value::Decimal((*number).into())),
            (Proto::F32(number), ..) => Ok((*number).into()),
            (Proto::F64(number), ..) => Ok((*number).into()),
            (Proto::String(text), ..) => Ok(Value::of_text(kind, text.clone())),
            (Proto::Bytes(bytes), ..) => Value::of_bytes(kind, bytes.to_vec()),
            _ => Err(out_of_step()),
        }
    }

    pub fn write_message(self, id: Id, descriptor: &MessageDescriptor, value: &'a Value) -> Result<DynamicMessage> {
        let mut message = DynamicMessage::new(descriptor.clone());
        match self.layout(descriptor)? {
            Layout::WellKnown(known) => return known.write(descriptor, self.kind(id), self.target.view(id, value)?),
            Layout::Wrapper(number) => self.write_field(id, &mut message, number, value)?,
            Layout::Struct(id) => {
                let View::Struct(members) = self.target.view(id, value)? else { return Err(out_of_step()) };
                for (field, value) in members.closed()? {
                    self.write_field(field.schema, &mut message, field.number, value)
                        .map_err(|error| error.in_field(&field.name))?;
                }
            }
        }
        Ok(message)
    }

    fn write_field(self, id: Id, message: &mut DynamicMessage, number: Option<u32>, value: &'a Value) -> Result<()> {
        let (id, number, value) = match number {
            _ if matches!(value, Value::Null) && self.target.nodes[id].kind.allows_null() => return Ok(()),
            Some(number) => (id, number, value),
            None => match self.target.view(id, value)? {
                View::Branch(_, branch, value) => (branch.schema, branch.number.ok_or_else(out_of_step)?, value),
                _ => return Err(out_of_step()),
            },
        };
        let field = field_of(message, number)?;
        let value = match field.kind() {
            kind if field.is_list() || field.is_map() => self.write_repeated(id, &kind, value)?,
            kind => self.write(id, &kind, value)?,
        };
        message.try_set_field(&field, value).map_err(Error::data)
    }

    fn write_repeated(self, id: Id, proto: &Kind, value: &'a Value) -> Result<Proto> {
        match (self.target.view(id, value)?, proto) {
            (View::Array(item, items), _) => each_item(items, |each| self.write(item, proto, each)).map(Proto::List),
            (View::Map(key_id, value_id, entries), Kind::Message(entry)) if entry.is_map_entry() => {
                let (keys, values) = (entry.map_entry_key_field().kind(), entry.map_entry_value_field().kind());
                let mut map = HashMap::with_capacity(entries.len());
                each_item(entries, |(key, value)| {
                    let key = self.write(key_id, &keys, key)?.into_map_key().ok_or_else(out_of_step)?;
                    let earlier = map.insert(key, self.write(value_id, &values, value)?);
                    earlier.map_or(Ok(()), |_| Err(Error::data("the map has this key twice")))
                })?;
                Ok(Proto::Map(map))
            }
            (View::Map(key_id, value_id, entries), Kind::Message(entry)) => each_item(entries, |(key, value)| {
                let mut entry = DynamicMessage::new(entry.clone());
                self.write_field(key_id, &mut entry, Some(1), key)?;
                self.write_field(value_id, &mut entry, Some(2), value)?;
                Ok(Proto::Message(entry))
            })
            .map(Proto::List),
            _ => Err(out_of_step()),
        }
    }

    fn write(self, id: Id, proto: &Kind, value: &'a Value) -> Result<Proto> {
        if let Kind::Message(descriptor) = proto {
            return self.write_message(id, descriptor, value).map(Proto::Message);
        }
        Ok(match (self.target.view(id, value)?, proto) {
            (View::Boolean(value), _) => Proto::Bool(value),
            (View::Integer(number), Kind::Int32 | Kind::Sint32 | Kind::Sfixed32) => Proto::I32(narrow(number)?),
            (View::Integer(number), Kind::Uint32 | Kind::Fixed32) => Proto::U32(narrow(number)?),
            (View::Integer(number), _) => Proto::I64(narrow(number)?),
            (View::Float32(number), _) => Proto::F32(number),
            (View::Float64(number), _) => Proto::F64(number),
            (View::Text(symbol), Kind::Enum(values)) => match values.get_value_by_name(symbol) {
                Some(value) => Proto::EnumNumber(value.number()),
                None => return Err(Error::data(format_args!("the enum `{}` has no {symbol:?}", values.full_name()))),
            },
            (View::Text(text), _) => Proto::String(text.to_owned()),
            (View::Bytes(bytes), _) => Proto::Bytes(bytes.to_vec().into()),
            (View::Decimal(number), Kind::Bytes) => Proto::Bytes(decimal::to_unscaled(&number)?.0.into()),
            (View::Decimal(number), _) => {
                Proto::U64(number.to_u64().ok_or_else(|| Error::data("the number does not fit u64"))?)
            }
            _ => return Err(out_of_step()),
        })
    }
}
