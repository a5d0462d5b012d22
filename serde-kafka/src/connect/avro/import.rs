//! From an Avro schema to ours.

use apache_avro::types::Value as Datum;
use schemawire_registry_core::Result;
use schemawire_registry_core::json::{Object, Value as Json};
use schemawire_serde_avro::Schema as AvroSchema;
use schemawire_serde_avro::schema::{self as avro, Kind, LogicalType, NodeId};

use super::{INTERNAL_TYPE, LOGICAL_TYPE, MAP_ENTRY, Mapping, TEMPORAL};
use crate::connect::annotations::{CONNECT_TYPE, DECIMAL, FIELD_NAME, VARIABLE_DECIMAL};
use crate::connect::export::DEFAULT_NAME;
use crate::connect::schema::{Id, Node, add};
use crate::connect::view::Target;
use crate::connect::{Annotations, Field, Type};

/// Gives a node for each of Avro's, at the same position, and then any others that they need.
pub(super) fn import(schema: &AvroSchema) -> Result<Vec<Node>> {
    let mut nodes = vec![Node { kind: Type::Null, notes: Annotations::default() }; schema.nodes().len()];
    for (id, node) in schema.nodes() {
        let mut notes = annotations(node);
        let kind = match &node.kind {
            Kind::Union(branches) => union(schema, branches, &mut nodes),
            Kind::Record(record) => structure(schema, node, record, &notes),
            Kind::Array(item) => entry(&schema[*item]).unwrap_or(Type::Array(item.index())),
            Kind::Map(value) => Type::Map(add(&mut nodes, Type::String, Annotations::default()), value.index()),
            Kind::Enum(symbols) => Type::Enum(symbols.symbols.clone()),
            _ => scalar(node, &mut notes)?,
        };
        nodes[id.index()] = Node { kind, notes };
    }
    for (id, node) in schema.nodes() {
        let (Kind::Record(record), Type::Struct(_)) = (&node.kind, &nodes[id.index()].kind) else { continue };
        for (position, field) in record.fields.iter().enumerate() {
            let mapping = Mapping { avro: schema, target: Target { nodes: &nodes, replaces_nulls: false } };
            let datum = field.default.as_ref().and_then(|json| default(schema, field.schema, json));
            let default = datum.and_then(|datum| mapping.read(field.schema, datum).ok());
            nodes[id.index()].kind.fields_mut()[position].default = default;
        }
    }
    Ok(nodes)
}

fn text<'a>(properties: &'a Object, key: &str) -> Option<&'a str> {
    properties.get(key)?.as_str()
}

fn annotations(node: &avro::Node) -> Annotations {
    let is_made_up =
        |name: &&avro::Name| name.namespace() == "io.confluent.connect.avro" && name.simple().starts_with(DEFAULT_NAME);
    let name =
        text(&node.properties, "connect.name").or(node.name().filter(|name| !is_made_up(name)).map(avro::Name::full));
    Annotations::read(name, text(&node.properties, "connect.doc").or(node.doc()), &node.properties)
}

fn not_null<'a>(schema: &'a AvroSchema, branches: &'a [NodeId]) -> impl Iterator<Item = NodeId> {
    branches.iter().copied().filter(|branch| !matches!(schema[*branch].kind, Kind::Null))
}

fn union(schema: &AvroSchema, branches: &[NodeId], nodes: &mut Vec<Node>) -> Type<Id> {
    let branch = |id: NodeId| Field::of(schema[id].type_name(), id.index());
    let choices: Vec<_> = not_null(schema, branches).map(branch).collect();
    match &choices[..] {
        _ if choices.len() == branches.len() => Type::Union(choices),
        [] => Type::Null,
        [only] => Type::Optional(only.schema),
        _ => Type::Optional(add(nodes, Type::Union(choices), Annotations::default())),
    }
}

fn structure(schema: &AvroSchema, node: &avro::Node, record: &avro::Record, notes: &Annotations) -> Type<Id> {
    let field = |field: &avro::Field, id: NodeId| Field {
        doc: field.doc.clone(),
        ..Field::of(text(&field.properties, FIELD_NAME).unwrap_or(&field.name), id.index())
    };
    let branch = |branch: &avro::Field| match &schema[branch.schema].kind {
        Kind::Union(pair) if pair.len() == 2 && not_null(schema, pair).count() == 1 => {
            Some(field(branch, not_null(schema, pair).next()?))
        }
        _ => None,
    };
    let shape = record.fields.iter().map(|field| (field.name.as_str(), schema[field.schema].kind.keyword()));
    if notes.is_named(VARIABLE_DECIMAL) && shape.eq([("scale", "int"), ("value", "bytes")]) {
        return Type::VariableDecimal;
    }
    if text(&node.properties, CONNECT_TYPE) == Some("union")
        && let Some(branches) = record.fields.iter().map(branch).collect()
    {
        return Type::Union(branches);
    }
    Type::Struct(record.fields.iter().map(|each| field(each, each.schema)).collect())
}

/// The map that an array of this type stands for.
fn entry(item: &avro::Node) -> Option<Type<Id>> {
    let Kind::Record(record) = &item.kind else { return None };
    let is_entry = record.name.full() == MAP_ENTRY || text(&item.properties, INTERNAL_TYPE) == Some("MapEntry");
    match &record.fields[..] {
        [key, value] if is_entry && key.name == "key" && value.name == "value" => {
            Some(Type::Map(key.schema.index(), value.schema.index()))
        }
        _ => None,
    }
}

fn scalar(node: &avro::Node, notes: &mut Annotations) -> Result<Type<Id>> {
    if let Some((_, temporal)) = TEMPORAL.iter().find(|(logical, _)| Some(*logical) == node.logical) {
        return Ok(temporal.clone());
    }
    let plain = match (&node.kind, node.logical) {
        (_, Some(LogicalType::BigDecimal)) => return Ok(Type::VariableDecimal),
        (Kind::Boolean, _) => Type::Boolean,
        (Kind::Int, _) => Type::Int32,
        (Kind::Long, _) => Type::Int64,
        (Kind::Float, _) => Type::Float32,
        (Kind::Double, _) => Type::Float64,
        (Kind::String, _) | (_, Some(LogicalType::Uuid)) => Type::String,
        (Kind::Bytes, _) => Type::Bytes,
        (Kind::Fixed(fixed), _) => Type::Fixed(fixed.size),
        _ => Type::Null,
    };
    let number = |key: &str| node.properties.get(key).and_then(Json::as_i64);
    match text(&node.properties, LOGICAL_TYPE) {
        // Connect also writes the scales that Avro calls invalid: below zero, and above the precision.
        Some("decimal") if matches!(plain, Type::Bytes | Type::Fixed(_)) => {
            let by_parameters = notes.take_decimal()?.filter(|_| notes.is_named(DECIMAL));
            let precision = number("precision").and_then(|digits| digits.try_into().ok());
            let scale = number("scale").map_or(node.logical.map(|_| 0), |scale| scale.try_into().ok());
            return Ok(scale.map(|scale| Type::Decimal { scale, precision }).or(by_parameters).unwrap_or(plain));
        }
        Some(other) => drop(notes.parameters.insert(LOGICAL_TYPE.to_owned(), other.to_owned())),
        None => {}
    }
    notes.interpret(plain, text(&node.properties, CONNECT_TYPE))
}

/// A default as the codec would give it, but for logical types, which stay plain.
fn default(schema: &AvroSchema, id: NodeId, json: &Json) -> Option<Datum> {
    let bytes = || json.as_str()?.chars().map(|byte| u8::try_from(byte).ok()).collect::<Option<Vec<_>>>();
    Some(match &schema[id].kind {
        Kind::Null => json.is_null().then_some(Datum::Null)?,
        Kind::Boolean => Datum::Boolean(json.as_bool()?),
        Kind::Int | Kind::Long => Datum::Long(json.as_i64()?),
        Kind::Float => Datum::Float(json.as_f64()? as f32),
        Kind::Double => Datum::Double(json.as_f64()?),
        Kind::String | Kind::Enum(_) => Datum::String(json.as_str()?.to_owned()),
        Kind::Bytes | Kind::Fixed(_)
            if matches!(schema[id].logical, Some(LogicalType::BigDecimal | LogicalType::Uuid)) =>
        {
            return None;
        }
        Kind::Bytes | Kind::Fixed(_) => Datum::Bytes(bytes()?),
        Kind::Array(item) => {
            Datum::Array(json.as_array()?.iter().map(|json| default(schema, *item, json)).collect::<Option<_>>()?)
        }
        Kind::Map(value) => {
            let entry = |(key, json): (&String, _)| Some((key.clone(), default(schema, *value, json)?));
            Datum::Map(json.as_object()?.iter().map(entry).collect::<Option<_>>()?)
        }
        Kind::Record(record) => {
            let field = |field: &avro::Field| {
                // Only a scalar is taken from the field's own default, since records could refer to each other.
                let own = field.default.as_ref().filter(|own| own.depth() == 0);
                Some((field.name.clone(), default(schema, field.schema, json.get(&field.name).or(own)?)?))
            };
            Datum::Record(record.fields.iter().map(field).collect::<Option<_>>()?)
        }
        Kind::Union(branches) => {
            let chosen = schema.type_of_default(id, json)?;
            let position = branches.iter().position(|branch| *branch == chosen)?;
            Datum::Union(position as u32, Box::new(default(schema, chosen, json)?))
        }
    })
}
