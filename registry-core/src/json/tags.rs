//! The `confluent:tags` member, which Avro and JSON Schema texts share.

use indexmap::IndexSet;

use super::{Object, Value};
use crate::Result;
use crate::model::{SchemaEntity, SchemaTags};

const KEY: &str = "confluent:tags";

/// The tags among an object's members, each once.
pub fn tags(members: &Object) -> Vec<String> {
    let written = members.get(KEY).and_then(Value::as_array).unwrap_or_default();
    written.iter().filter_map(Value::as_str).collect::<IndexSet<_>>().into_iter().map(str::to_owned).collect()
}

/// Adds tags and then removes tags, on the objects of `schema` that `find` gives for their entities.
///
/// # Errors
/// Those of `find`.
pub fn retag<S>(
    schema: &mut S,
    add: &[SchemaTags],
    remove: &[SchemaTags],
    find: impl for<'s> Fn(&'s mut S, &SchemaEntity) -> Result<&'s mut Object>,
) -> Result<()> {
    for (edit, is_added) in add.iter().map(|edit| (edit, true)).chain(remove.iter().map(|edit| (edit, false))) {
        let members = find(schema, &edit.schema_entity)?;
        let old: IndexSet<_> = tags(members).into_iter().collect();
        let edited: IndexSet<_> = edit.tags.iter().cloned().collect();
        let new = if is_added { &old | &edited } else { &old - &edited };
        if new.is_empty() {
            members.shift_remove(KEY);
        } else {
            members.insert(KEY.to_owned(), new.into_iter().collect());
        }
    }
    Ok(())
}
