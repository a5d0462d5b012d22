//! The tags written on records and fields.

use std::collections::HashMap;

use schemawire_registry_core::json::{self, Object};
use schemawire_registry_core::model::{EntityType, SchemaEntity, SchemaTags};
use schemawire_registry_core::{Error, Result};

use super::{Kind, NodeId, Record, Schema};

/// A record, or one of its fields by position.
type Place = (NodeId, Option<usize>);

pub(super) fn list(schema: &Schema) -> Vec<SchemaTags> {
    let tagged = |(schema_entity, _, properties): (_, _, &Object)| {
        Some(SchemaTags { schema_entity, tags: json::tags(properties) }).filter(|found| !found.tags.is_empty())
    };
    entities(schema).filter_map(tagged).collect()
}

pub(super) fn edit(schema: &Schema, add: &[SchemaTags], remove: &[SchemaTags]) -> Result<Schema> {
    let places: HashMap<_, _> = entities(schema).map(|(entity, place, _)| (entity, place)).collect();
    let mut edited = schema.clone();
    json::retag(&mut edited, add, remove, |edited, entity| {
        let entity_path = entity.entity_path.trim_start_matches('.').to_owned();
        let Some(&(id, field)) = places.get(&SchemaEntity { entity_path, entity_type: entity.entity_type }) else {
            return Err(Error::schema(format_args!(
                "the schema has no {} at {:?}; a path is a record's full name, then a dot and a field's name",
                entity.entity_type, entity.entity_path
            )));
        };
        let node = &mut edited.nodes[id.index()];
        Ok(match (&mut node.kind, field) {
            (Kind::Record(record), Some(position)) => &mut record.fields[position].properties,
            _ => &mut node.properties,
        })
    })?;
    Ok(edited)
}

fn entities(schema: &Schema) -> impl Iterator<Item = (SchemaEntity, Place, &Object)> {
    own_records(schema).into_iter().flat_map(move |(id, record)| {
        let entity = |entity_type, entity_path| SchemaEntity { entity_path, entity_type };
        let fields = record.fields.iter().enumerate().map(move |(position, field)| {
            let path = format!("{}.{}", record.name, field.name);
            (entity(EntityType::Field, path), (id, Some(position)), &field.properties)
        });
        [(entity(EntityType::Record, record.name.to_string()), (id, None), &schema[id].properties)]
            .into_iter()
            .chain(fields)
    })
}

/// The records that the stored text defines, which leaves out those inside references.
fn own_records(schema: &Schema) -> Vec<(NodeId, &Record)> {
    let mut is_own = vec![false; schema.nodes.len()];
    let mut pending = vec![schema.root()];
    while let Some(id) = pending.pop() {
        let is_foreign = schema[id].is_reference && schema[id].name().is_some();
        if !is_foreign && !std::mem::replace(&mut is_own[id.index()], true) {
            pending.extend(schema[id].kind.children());
        }
    }
    let own = schema.nodes().filter(|(id, _)| is_own[id.index()]);
    own.filter_map(|(id, node)| if let Kind::Record(record) = &node.kind { Some((id, record)) } else { None }).collect()
}
