//! Between syntax trees and descriptors.

mod lower;
mod options;
mod proto;
mod raise;

use std::collections::HashSet;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use prost::Message as _;
use prost_reflect::{DescriptorPool, FileDescriptor};
use schemawire_registry_core::{Checks, Error, ParsedSchema, Result};

use self::lower::{Purpose, lower};
use super::ast::{File, Message, Value, default_json_name, standard_option};
use super::symbols::Symbols;
use super::{Schema, Unit, parser, print};

/// What Confluent's registry calls a schema's own file.
const ROOT_NAME: &str = "default";

/// Knows the standard options and Confluent's.
fn standard_pool() -> &'static DescriptorPool {
    static POOL: LazyLock<DescriptorPool> = LazyLock::new(|| {
        let schema = Schema::parse("import 'confluent/meta.proto';", &[], Checks::NEW);
        schema.and_then(|schema| Ok(schema.descriptor()?.parent_pool().clone())).expect("built-ins are valid")
    });
    &POOL
}

/// Reads a base64 `FileDescriptorProto`, or gives `None` if `text` is not one.
pub(super) fn raise_base64(text: &str) -> Option<Result<File>> {
    let digits: String = text.trim_start_matches('\u{feff}').split_ascii_whitespace().collect();
    let bytes = STANDARD_NO_PAD.decode(digits.trim_end_matches('=')).ok()?;
    let file = proto::File::decode(&bytes[..]).ok().filter(|file| *file != proto::File::default())?;
    Some(raise_checked(&file, standard_pool()).map_err(|error| error.context("in the base64 descriptor")))
}

/// Reads a file that a compiler has linked, with the custom options that its pool knows.
pub(super) fn raise_compiled(file: &FileDescriptor) -> Result<File> {
    let encoded = proto::File::decode(&file.encode_to_vec()[..]).map_err(Error::schema)?;
    raise_checked(&encoded, file.parent_pool())
}

fn raise_checked(encoded: &proto::File, pool: &DescriptorPool) -> Result<File> {
    let mut file = raise::raise(encoded, pool)?;
    drop_generated_json_names(&mut file);
    // The text is what gets stored, so it must pass the parser's rules and limits.
    parser::parse(&print(&file))
}

/// If every field has a `json_name`, a compiler filled them in: drops those that say nothing.
pub(super) fn drop_generated_json_names(file: &mut File) {
    fn all_named(messages: &[Message]) -> bool {
        messages.iter().all(|message| {
            message.all_fields().all(|field| standard_option(&field.options, "json_name").is_some())
                && all_named(&message.messages)
        })
    }
    fn strip(messages: &mut [Message]) {
        for message in messages {
            for field in message.all_fields_mut() {
                let implied = Value::Text(default_json_name(&field.name));
                field.options.retain(|option| !option.is_standard("json_name") || option.value != implied);
            }
            strip(&mut message.messages);
        }
    }
    if all_named(&file.messages) {
        strip(&mut file.messages);
    }
}

/// The schema's own file as `format=serialized` gives it.
pub(super) fn to_base64(schema: &Schema) -> Result<String> {
    let file = lower(&schema.root, &schema.symbols()?, Purpose::Export(schema))?;
    Ok(STANDARD.encode(file.encode_to_vec()))
}

/// Builds a pool of `root` and the files that it needs, each after its own imports.
pub(super) fn link(root: &Unit, symbols: &Symbols<'_>) -> Result<FileDescriptor> {
    let mut pool = DescriptorPool::new();
    let mut seen = HashSet::new();
    let mut trail = vec![(root, lower(root, symbols, Purpose::Messages)?, 0)];
    while let Some((unit, file, next)) = trail.last_mut() {
        if let Some(path) = file.dependency.get(*next) {
            *next += 1;
            if let Some(import) = symbols.imported(path).filter(|import| seen.insert(&import.name)) {
                trail.push((
                    import,
                    lower(import, symbols, Purpose::Messages).map_err(|error| import.locate(error))?,
                    0,
                ));
            }
        } else {
            let added = pool.decode_file_descriptor_proto(&file.encode_to_vec()[..]);
            added.map_err(|error| unit.locate(Error::schema(error)))?;
            trail.pop();
        }
    }
    match seen.iter().any(|name| *name == ROOT_NAME) {
        false => pool.get_file_by_name(ROOT_NAME),
        true => None,
    }
    .ok_or_else(|| Error::schema(format_args!("an import cannot be called {ROOT_NAME:?}")))
}
