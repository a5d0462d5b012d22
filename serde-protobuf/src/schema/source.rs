//! A program's own schemas, with their imports, ready to be registered.

use std::collections::HashMap;
use std::sync::Arc;

use prost_reflect::{FileDescriptor, MessageDescriptor};
use schemawire_registry_core::{Import, Result, SchemaSource};

use super::{builtins, descriptor, in_import, print, read};

/// Each import is built once, however many files use it.
type Built = HashMap<String, Arc<SchemaSource>>;

/// The schema of a message's file as Confluent's Java client registers it, with the imports that are not built in.
///
/// # Errors
/// A `Schema` error if the file uses editions or exceeds a limit.
pub fn schema_source(message: &MessageDescriptor) -> Result<SchemaSource> {
    let mut source = file_source(&message.parent_file(), &mut Built::new())?;
    source.record_name = Some(message.full_name().to_owned());
    Ok(source)
}

fn file_source(file: &FileDescriptor, built: &mut Built) -> Result<SchemaSource> {
    let mut source = SchemaSource::new(print(&descriptor::raise_compiled(file)?));
    for import in file.dependencies().filter(|import| !builtins::is_built_in(import.name())) {
        source.imports.push(import_once(import.name(), built, |built| file_source(&import, built))?);
    }
    Ok(source)
}

fn import_once(
    name: &str,
    built: &mut Built,
    build: impl FnOnce(&mut Built) -> Result<SchemaSource>,
) -> Result<Import> {
    if !built.contains_key(name) {
        let source = build(built).map_err(|error| in_import(name, error))?;
        built.insert(name.to_owned(), Arc::new(source));
    }
    Ok(Import { name: name.to_owned(), source: Arc::clone(&built[name]) })
}

/// Makes the built-in files that `source` and its imports use imports like any other.
pub(crate) fn with_built_in_imports(source: &SchemaSource) -> Result<SchemaSource> {
    add_built_ins(source, &mut Built::new())
}

fn add_built_ins(source: &SchemaSource, built: &mut Built) -> Result<SchemaSource> {
    let given: HashMap<_, _> = source.imports.iter().map(|import| (import.name.as_str(), &import.source)).collect();
    let mut imports = Vec::new();
    for path in read(&source.text)?.all_imports() {
        let import = match (given.get(path), builtins::find(path)) {
            (Some(&import), _) => Arc::clone(import),
            (None, Some(file)) if source.references.iter().all(|reference| reference.name != path) => {
                Arc::new(SchemaSource::new(print(file)))
            }
            _ => continue,
        };
        imports.push(import_once(path, built, |built| add_built_ins(&import, built))?);
    }
    let mut completed = source.clone();
    completed.imports = imports;
    Ok(completed)
}
