//! The schema of a Rust type.
//!
//! schemars describes what the type writes. That description is then reshaped so that the registry's structural rules
//! let it evolve: under them a property can be added only to an object that was closed.

mod merge;
mod shape;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemawire_registry_core::json::Value;
use schemawire_registry_core::{Error, Result};

use crate::schema::walk::edit_each;
use crate::write::indent;
use crate::{Draft, JsonOptions};

/// The schema of `T`, indented for the files in which users keep it.
pub(crate) fn derive<T: JsonSchema + ?Sized>(options: &JsonOptions) -> Result<String> {
    let generate = || reshape(&generator(options.draft).into_generator().into_root_schema_for::<T>(), options);
    let (mut schema, again) = (generate()?, generate()?);
    drop_changing_defaults(&mut schema, &again);
    let mut text = schema.to_string().into_bytes();
    indent(&mut text, 0);
    String::from_utf8(text).map_err(Error::schema)
}

fn generator(draft: Draft) -> SchemaSettings {
    SchemaSettings::draft2020_12().for_serialize().with(|settings| {
        settings.meta_schema = Some(draft.uri().into());
        settings.definitions_path = format!("/{}", definitions_keyword(draft)).into();
    })
}

fn definitions_keyword(draft: Draft) -> &'static str {
    if draft.is_modern() { "$defs" } else { "definitions" }
}

fn reshape(generated: &schemars::Schema, options: &JsonOptions) -> Result<Value> {
    let mut schema = Value::from(generated.as_value());
    // The order of keys would otherwise depend on the features of `serde_json`, and the schema's id with it.
    schema.sort_keys();
    shape::mark_empty_structs(&mut schema, definitions_keyword(options.draft));
    let original = schema.clone();
    let mut merged = Ok(());
    edit_each(&mut schema, |part| {
        if merged.is_ok() {
            merged = merge::merge_parts(part, &original);
        }
        shape::gather_unit_variants(part);
        shape::relax_required(part);
        shape::close(part);
    });
    if options.one_of_for_nullables {
        edit_each(&mut schema, shape::nullable_as_one_of);
    }
    edit_each(&mut schema, |part| shape::for_draft(part, options.draft));
    schema.sort_keys();
    merged.map(|()| schema)
}

/// A default such as the present time would make a new version at each start of the program.
fn drop_changing_defaults(schema: &mut Value, again: &Value) {
    let mut defaults = Vec::new();
    edit_each(&mut again.clone(), |part| defaults.push(part.get("default").cloned()));
    let mut defaults = defaults.into_iter();
    edit_each(schema, |part| {
        if part.get("default") != defaults.next().flatten().as_ref() {
            part.shift_remove("default");
        }
    });
}
