//! The tags that `confluent.message_meta` and `confluent.field_meta` put on messages and fields.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use schemawire_registry_core::model::{EntityType, SchemaEntity, SchemaTags};
use schemawire_registry_core::{Error, Result};

use super::ast::*;

const TAGS: &str = "tags";

pub(super) fn list(file: &File) -> Vec<SchemaTags> {
    let mut found = Vec::new();
    visit(&mut file.messages.clone(), "", &mut |schema_entity, options| {
        let tags: Vec<_> = tags_in(options, schema_entity.entity_type).into_iter().collect();
        if !tags.is_empty() {
            found.push(SchemaTags { schema_entity, tags });
        }
    });
    found
}

pub(super) fn edit(original: &File, add: &[SchemaTags], remove: &[SchemaTags]) -> Result<File> {
    let mut entities = HashSet::new();
    let mut file = original.clone();
    visit(&mut file.messages, "", &mut |entity, _| entities.extend([entity]));

    let mut edits = HashMap::<_, [Vec<&String>; 2]>::new();
    for (step, requests) in [add, remove].into_iter().enumerate() {
        for request in requests {
            let entity = find(&entities, file.package(), &request.schema_entity)?;
            edits.entry(entity).or_default()[step].extend(&request.tags);
        }
    }
    visit(&mut file.messages, "", &mut |entity, options| {
        if let Some([added, removed]) = edits.remove(&entity) {
            let removed: HashSet<_> = removed.into_iter().collect();
            let mut tags = tags_in(options, entity.entity_type);
            tags.extend(added.into_iter().cloned());
            tags.retain(|tag| !removed.contains(tag));
            set_tags(options, entity.entity_type, tags);
        }
    });
    Ok(file)
}

/// A path may start with a dot, and with the package.
fn find(entities: &HashSet<SchemaEntity>, package: &str, wanted: &SchemaEntity) -> Result<SchemaEntity> {
    let path = wanted.entity_path.trim_start_matches('.');
    let local_path = path.strip_prefix(package).and_then(|rest| rest.strip_prefix('.'));
    let candidate = |path: &str| SchemaEntity { entity_path: path.to_owned(), entity_type: wanted.entity_type };
    [path].into_iter().chain(local_path).map(candidate).find(|entity| entities.contains(entity)).ok_or_else(|| {
        let what = if wanted.entity_type == EntityType::Record { "message" } else { "field" };
        Error::schema(format_args!("the schema has no {what} {:?} to tag", wanted.entity_path))
    })
}

fn visit(messages: &mut [Message], prefix: &str, action: &mut impl FnMut(SchemaEntity, &mut Vec<Setting>)) {
    for message in messages {
        let path = format!("{prefix}{}", message.name);
        action(SchemaEntity { entity_path: path.clone(), entity_type: EntityType::Record }, &mut message.options);
        for field in message.all_fields_mut() {
            let entity_path = format!("{path}.{}", field.name);
            action(SchemaEntity { entity_path, entity_type: EntityType::Field }, &mut field.options);
        }
        visit(&mut message.messages, &format!("{path}."), action);
    }
}

fn meta_name(entity_type: EntityType) -> &'static str {
    if entity_type == EntityType::Record { "confluent.message_meta" } else { "confluent.field_meta" }
}

fn is_meta(option: &Setting, entity_type: EntityType) -> bool {
    option.custom && option.name.trim_start_matches('.') == meta_name(entity_type)
}

/// All settings of the meta option as one braced value.
fn meta_in(options: &[Setting], entity_type: EntityType) -> IndexMap<String, Value> {
    let mut meta = IndexMap::new();
    for option in options.iter().filter(|option| is_meta(option, entity_type)) {
        if let Value::Message(entries) = option.braced_value() {
            entries.into_iter().for_each(|(key, value)| put(&mut meta, key, value, Value::append));
        }
    }
    meta
}

fn tags_in(options: &[Setting], entity_type: EntityType) -> IndexSet<String> {
    let text = |value: &Value| if let Value::Text(tag) = value { Some(tag.clone()) } else { None };
    meta_in(options, entity_type).get(TAGS).into_iter().flat_map(Value::items).filter_map(text).collect()
}

fn set_tags(options: &mut Vec<Setting>, entity_type: EntityType, tags: IndexSet<String>) {
    let mut meta = meta_in(options, entity_type);
    match tags.is_empty() {
        true => meta.shift_remove(TAGS),
        false => meta.insert(TAGS.to_owned(), Value::List(tags.into_iter().map(Value::Text).collect())),
    };
    let comes_after = |option: &Setting| option.is_standard("default") || option.is_standard("json_name");
    let place = options.iter().take_while(|option| !is_meta(option, entity_type) && !comes_after(option)).count();
    options.retain(|option| !is_meta(option, entity_type));
    if !meta.is_empty() {
        let name = meta_name(entity_type).to_owned();
        options.insert(place, Setting { name, custom: true, path: Vec::new(), value: Value::Message(meta) });
    }
}
