//! From a Protobuf file to our schemas. A field keeps its number, and a `oneof` is a field that has none.

use std::collections::{HashMap, HashSet};

use schemawire_registry_core::Result;
use schemawire_serde_protobuf::Schema;
use schemawire_serde_protobuf::prost_reflect::{
    EnumDescriptor, FieldDescriptor, Kind, MessageDescriptor, OneofDescriptor,
};

use super::well_known::WellKnown;
use super::{
    DEFAULT, ENTRY, ENUM_NUMBERS, GOOGLES_WRAPPERS, INTEGER_TYPE, IS_WRAPPED, Layout, ONEOF_NAME, WRAPPER, meta,
};
use crate::connect::annotations::{CONNECT_TYPE, FIELD_NAME, carrier};
use crate::connect::export::{Budget, DEFAULT_NAME};
use crate::connect::json::{self, Form, Reader};
use crate::connect::schema::{Id, Node, add, add_optional};
use crate::connect::{Annotations, BigDecimal, Field, Type, Value};

/// A 64-bit integer without a sign.
pub(super) const UNSIGNED: Type<Id> = Type::Decimal { scale: 0, precision: Some(20) };

#[derive(Default)]
pub(super) struct Imported {
    pub nodes: Vec<Node>,
    pub layouts: HashMap<String, Layout>,
    pub roots: HashMap<String, Id>,
}

pub(super) fn import(schema: &Schema) -> Result<Imported> {
    let mut importer = Importer { annotations: meta::annotations(schema)?, ..Importer::default() };
    let mut messages: Vec<_> = schema.descriptor()?.messages().collect();
    while let Some(message) = messages.pop() {
        messages.extend(message.child_messages().filter(|child| !child.is_map_entry()));
        let id = importer.message(&message, Annotations::default())?;
        importer.done.roots.insert(message.full_name().to_owned(), id);
    }
    while let Some((id, message)) = importer.pending.pop() {
        importer.done.nodes[id].kind = Type::Struct(importer.fields(&message)?);
    }
    let Importer { mut done, defaults, .. } = importer;
    let reader = Reader { nodes: &done.nodes, form: &|_| Form::Tagged, keeps_unlisted: false };
    let read = |(id, text): (Id, String)| Some((id, reader.read(id, json::parse(&text).ok()?).ok()?));
    let defaults: HashMap<_, _> = defaults.into_iter().filter_map(read).collect();
    for field in done.nodes.iter_mut().flat_map(|node| node.kind.fields_mut()) {
        field.default = defaults.get(&field.schema).cloned().or(field.default.take());
    }
    Ok(done)
}

#[derive(Default)]
struct Importer {
    annotations: HashMap<String, Annotations>,
    done: Imported,
    /// Structs whose fields are still to come.
    pending: Vec<(Id, MessageDescriptor)>,
    /// As JSON, by the node that only their field has.
    defaults: Vec<(Id, String)>,
    budget: Budget,
}

/// The `oneof` around a field, unless that only stands for proto3's `optional`.
fn oneof(field: &FieldDescriptor) -> Option<OneofDescriptor> {
    field.containing_oneof().filter(|_| !field.field_descriptor_proto().proto3_optional())
}

impl Importer {
    fn add(&mut self, kind: Type<Id>, notes: Annotations) -> Id {
        add(&mut self.done.nodes, kind, notes)
    }

    fn notes(&self, full_name: &str) -> Annotations {
        self.annotations.get(full_name).cloned().unwrap_or_default()
    }

    fn connect_type(&self, message: &MessageDescriptor) -> Option<&str> {
        if message.parent_file().name() == GOOGLES_WRAPPERS {
            return Some(WRAPPER);
        }
        self.annotations.get(message.full_name())?.parameters.get(CONNECT_TYPE).map(String::as_str)
    }

    fn fields(&mut self, message: &MessageDescriptor) -> Result<Vec<Field<Id>>> {
        let mut fields = Vec::new();
        let mut seen = HashSet::new();
        // They come by number, which stays the same when a registry moves each `oneof` to the end of the text.
        for field in message.fields() {
            match oneof(&field) {
                None => fields.push(self.field(&field)?),
                Some(oneof) if seen.insert(oneof.name().to_owned()) => {
                    let branches = oneof.fields().map(|branch| self.field(&branch)).collect::<Result<_>>()?;
                    let union = self.add(Type::Union(branches), Annotations::default());
                    let name = self.notes(field.full_name()).parameters.remove(ONEOF_NAME);
                    let schema = add_optional(&mut self.done.nodes, union);
                    fields.push(Field::of(name.as_deref().unwrap_or(oneof.name()), schema));
                }
                Some(_) => {}
            }
        }
        Ok(fields)
    }

    fn field(&mut self, field: &FieldDescriptor) -> Result<Field<Id>> {
        let mut notes = self.notes(field.full_name());
        let [name, default, _] = [FIELD_NAME, DEFAULT, ONEOF_NAME].map(|key| notes.parameters.remove(key));
        let doc = notes.doc.take();
        let kind = field.kind();
        let is_entry = |message: &&MessageDescriptor| field.is_map() || self.connect_type(message) == Some(ENTRY);
        let entry = kind.as_message().filter(is_entry).and_then(|entry| entry.get_field(1).zip(entry.get_field(2)));
        self.budget.enter()?;
        let (schema, zero) = match entry {
            Some((key, value)) if field.is_map() => {
                let map =
                    Type::Map(self.single(&key.kind(), Annotations::default())?, self.single(&value.kind(), notes)?);
                (self.add(map, Annotations::default()), Some(Value::Map(Vec::new())))
            }
            Some((key, value)) if field.is_list() => {
                let map = Type::Map(self.field(&key)?.schema, self.field(&value)?.schema);
                (self.add(map, Annotations::default()), Some(Value::Map(Vec::new())))
            }
            _ if field.is_list() => {
                let array = Type::Array(self.single(&kind, notes)?);
                (self.add(array, Annotations::default()), Some(Value::Array(Vec::new())))
            }
            _ => {
                let id = self.single(&kind, notes)?;
                match field.supports_presence() {
                    true if field.is_required() || oneof(field).is_some() => (id, None),
                    true => (add_optional(&mut self.done.nodes, id), None),
                    false => (id, zero(&self.done.nodes[id].kind)),
                }
            }
        };
        self.budget.leave();
        self.defaults.extend(default.map(|default| (schema, default)));
        let name = name.as_deref().unwrap_or(field.name());
        Ok(Field { default: zero, doc, number: Some(field.number()), ..Field::of(name, schema) })
    }

    /// The type of one value. `notes` are those on its field.
    fn single(&mut self, kind: &Kind, mut notes: Annotations) -> Result<Id> {
        let connect_type = notes.parameters.remove(CONNECT_TYPE);
        let (plain, integer_type) = match kind {
            Kind::Message(message) => return self.message(message, notes),
            Kind::Enum(values) => return Ok(self.enumeration(values)),
            Kind::Bool if connect_type.as_deref() == Some("null") => (Type::Null, None),
            Kind::Bool => (Type::Boolean, None),
            Kind::Float => (Type::Float32, None),
            Kind::Double => (Type::Float64, None),
            Kind::String => (Type::String, None),
            Kind::Bytes => (Type::Bytes, None),
            Kind::Int32 => (Type::Int32, None),
            Kind::Int64 => (Type::Int64, None),
            Kind::Sint32 => (Type::Int32, Some("sint32")),
            Kind::Sfixed32 => (Type::Int32, Some("sfixed32")),
            Kind::Uint32 => (Type::Int64, Some("uint32")),
            Kind::Fixed32 => (Type::Int64, Some("fixed32")),
            Kind::Sint64 => (Type::Int64, Some("sint64")),
            Kind::Sfixed64 => (Type::Int64, Some("sfixed64")),
            Kind::Uint64 => (UNSIGNED, Some("uint64")),
            Kind::Fixed64 => (UNSIGNED, Some("fixed64")),
        };
        notes.parameters.extend(integer_type.map(|word| (INTEGER_TYPE.to_owned(), word.to_owned())));
        let kind = notes.interpret(plain, connect_type.as_deref())?;
        Ok(self.add(kind, notes))
    }

    fn enumeration(&mut self, descriptor: &EnumDescriptor) -> Id {
        let mut notes = self.notes(descriptor.full_name());
        notes.name.get_or_insert_with(|| descriptor.full_name().to_owned());
        let values = &descriptor.enum_descriptor_proto().value;
        if !values.iter().zip(0..).all(|(value, position)| value.number() == position) {
            let numbers: Vec<_> = values.iter().map(|value| value.number().to_string()).collect();
            notes.parameters.insert(ENUM_NUMBERS.to_owned(), numbers.join(","));
        }
        self.add(Type::Enum(values.iter().map(|value| value.name().to_owned()).collect()), notes)
    }

    fn message(&mut self, message: &MessageDescriptor, mut notes: Annotations) -> Result<Id> {
        let name = message.full_name();
        if let Some(Layout::Struct(id)) = self.done.layouts.get(name) {
            return Ok(*id);
        }
        let (id, layout) = if let Some(known) = WellKnown::named(name) {
            let narrower = match known {
                WellKnown::Decimal => notes.take_decimal()?,
                _ => Some(notes.interpret(carrier(&known.widest()), None)?),
            };
            let kind = narrower.filter(|kind| WellKnown::of(kind) == Some(known)).unwrap_or(known.widest());
            (self.add(kind, notes), Layout::WellKnown(known))
        } else if self.connect_type(message) == Some(WRAPPER)
            && let [only] = &self.fields(message)?[..]
        {
            if message.parent_file().name() == GOOGLES_WRAPPERS {
                self.done.nodes[only.schema].notes.parameters.insert(IS_WRAPPED.to_owned(), "true".to_owned());
            }
            (only.schema, Layout::Wrapper(only.number))
        } else {
            let mut notes = self.notes(message.full_name());
            notes.name = notes.name.or_else(|| (!message.name().starts_with(DEFAULT_NAME)).then(|| name.to_owned()));
            notes.parameters.remove(CONNECT_TYPE);
            let id = self.add(Type::Struct(Vec::new()), notes);
            self.pending.push((id, message.clone()));
            (id, Layout::Struct(id))
        };
        self.done.layouts.insert(name.to_owned(), layout);
        Ok(id)
    }
}

/// What a field without presence holds when it is not on the wire. As a default, it lets other formats add the field.
pub(super) fn zero(kind: &Type<Id>) -> Option<Value> {
    Some(match kind {
        Type::Boolean => false.into(),
        Type::Int8 | Type::Int16 | Type::Int32 | Type::Int64 => 0.into(),
        Type::Float32 => 0_f32.into(),
        Type::Float64 => 0_f64.into(),
        Type::String => "".into(),
        Type::Bytes => Value::Bytes(Vec::new()),
        Type::Enum(symbols) => symbols.first()?.as_str().into(),
        Type::Array(_) => Value::Array(Vec::new()),
        Type::Map(..) => Value::Map(Vec::new()),
        unsigned if *unsigned == UNSIGNED => BigDecimal::from(0).into(),
        _ => return None,
    })
}
