//! The annotations in options such as `(confluent.field_meta)`.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use schemawire_registry_core::{Error, ParsedSchema, Result};
use schemawire_serde_protobuf::prost_reflect::Value as Proto;
use schemawire_serde_protobuf::{DynamicMessage, Schema};

use super::{NAME, VERSION};
use crate::connect::Annotations;

/// Those of the schema's own file, by the full name of their message, field or enum.
pub(super) fn annotations(schema: &Schema) -> Result<HashMap<String, Annotations>> {
    let (mut found, file) = (HashMap::new(), schema.descriptor()?);
    let pool = file.parent_pool();
    let descriptor = pool.get_message_by_name("google.protobuf.FileDescriptorProto");
    let Some(descriptor) = descriptor.filter(|_| pool.get_message_by_name("confluent.Meta").is_some()) else {
        return Ok(found);
    };
    // The descriptors that messages follow leave options out. The serialized form has them.
    let bytes = BASE64_STANDARD.decode(schema.formatted_text("serialized")?.unwrap_or_default());
    let serialized = DynamicMessage::decode(descriptor, &*bytes.map_err(Error::schema)?).map_err(Error::schema)?;
    collect(&serialized, file.package_name(), &mut found);
    Ok(found)
}

fn collect(scope: &DynamicMessage, scope_name: &str, found: &mut HashMap<String, Annotations>) {
    let lists = ["message_type", "nested_type", "enum_type", "field"].map(|list| scope.get_field_by_name(list));
    for member in lists.iter().flatten().filter_map(|list| list.as_list()).flatten().filter_map(Proto::as_message) {
        let name = text(member, "name").unwrap_or_default();
        let name = if scope_name.is_empty() { name } else { format!("{scope_name}.{name}") };
        collect(member, &name, found);
        found.extend(read(member).map(|notes| (name, notes)));
    }
}

fn read(member: &DynamicMessage) -> Option<Annotations> {
    let options = member.get_field_by_name("options")?;
    let (_, meta) = options.as_message()?.extensions().find(|(option, _)| option.package_name() == "confluent")?;
    let params = meta.as_message()?.get_field_by_name("params")?;
    let params =
        params.as_map()?.iter().filter_map(|(key, value)| Some((key.as_str()?.into(), value.as_str()?.into())));
    let mut notes =
        Annotations { doc: text(meta.as_message()?, "doc"), parameters: params.collect(), ..Annotations::default() };
    notes.name = notes.parameters.remove(NAME);
    notes.version = notes.parameters.remove(VERSION).and_then(|version| version.parse().ok());
    Some(notes)
}

fn text(message: &DynamicMessage, field: &str) -> Option<String> {
    message.get_field_by_name(field)?.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}
