//! Protobuf schemas as a registry sees them.

mod ast;
mod builtins;
mod compatibility;
mod descriptor;
mod normalize;
mod parser;
mod printer;
mod scanner;
mod source;
mod symbols;
mod tags;
mod validate;

use std::fmt;
use std::sync::OnceLock;

use indexmap::IndexSet;
use prost_reflect::FileDescriptor;
use schemawire_registry_core::model::{CompatibilityPolicy, SchemaTags, SchemaType, Version};
use schemawire_registry_core::{Checks, Difference, Error, MessageIndexes, ParsedSchema, ResolvedReference, Result};

use self::ast::{File, Message};
pub use self::builtins::is_built_in;
use self::printer::WithExtensions;
pub use self::source::schema_source;
pub(crate) use self::source::with_built_in_imports;
use self::symbols::Symbols;

/// How deep messages and option values may nest in a schema, and how many parts its package may have.
pub const MAX_NESTING: usize = 64;
/// The longest name in a schema, with its package and the messages around it.
const MAX_NAME_LENGTH: usize = 1024;
/// The most fields, oneofs and nested messages that one compatibility check compares.
const MAX_COMPARED_FIELDS: usize = 500_000;

/// A `.proto` file with the files that it imports. [`ParsedSchema`] has most of its methods.
///
/// It is parsed from text or from a base64 `FileDescriptorProto`. Imports are never read from disk.
pub struct Schema {
    root: Unit,
    references: Vec<Unit>,
    descriptor: OnceLock<Result<FileDescriptor>>,
}

/// One file of a schema.
struct Unit {
    /// Whether it is the schema's own file, which has no import path.
    is_root: bool,
    name: String,
    origin: Option<(String, Version)>,
    file: File,
}

impl Unit {
    fn locate(&self, error: Error) -> Error {
        if self.is_root { error } else { in_import(&self.name, error) }
    }
}

fn in_import(name: &str, error: Error) -> Error {
    error.context(format_args!("in the import {name:?}"))
}

fn print(file: &File) -> String {
    printer::print(file, WithExtensions::Yes)
}

fn read(text: &str) -> Result<File> {
    parser::parse(text).or_else(|error| descriptor::raise_base64(text).unwrap_or(Err(error)))
}

/// The imports of a schema that are not built in, and so need references, in the order written.
///
/// # Errors
/// A `Schema` error if the text is malformed. Its types need not resolve.
pub fn imports(text: &str) -> Result<Vec<String>> {
    let file = read(text)?;
    let paths: IndexSet<_> = file.all_imports().filter(|path| !builtins::is_built_in(path)).collect();
    Ok(paths.into_iter().map(str::to_owned).collect())
}

/// The full name of a message of `text`, which `name` may give without the package.
pub(crate) fn full_message_name(text: &str, name: &str) -> Result<String> {
    let name = name.trim_start_matches('.');
    Ok(match read(text)?.package {
        Some(package) if !name.starts_with(&format!("{package}.")) => format!("{package}.{name}"),
        _ => name.to_owned(),
    })
}

impl Schema {
    /// The file's descriptor, for dynamic messages. Its pool holds the imports too.
    ///
    /// # Errors
    /// A `Schema` error for a file that a registry accepts and no message can follow, such as one that gives two
    /// fields one number.
    pub fn descriptor(&self) -> Result<&FileDescriptor> {
        self.descriptor.get_or_init(|| descriptor::link(&self.root, &self.symbols()?)).as_ref().map_err(Error::clone)
    }

    fn symbols(&self) -> Result<Symbols<'_>> {
        Symbols::new(&self.root, &self.references)
    }

    /// The full name and the positions of each message that a payload can name, in the order written.
    pub(crate) fn messages(&self) -> Vec<(String, Vec<u32>)> {
        fn collect(messages: &[Message], prefix: &str, outer: &[u32], found: &mut Vec<(String, Vec<u32>)>) {
            for (message, position) in messages.iter().zip(0..).filter(|(message, _)| message.as_map_entry().is_none())
            {
                let (name, positions) = (format!("{prefix}{}", message.name), [outer, &[position]].concat());
                found.push((name.clone(), positions.clone()));
                collect(&message.messages, &format!("{name}."), &positions, found);
            }
        }
        let mut found = Vec::new();
        let prefix = self.root.file.package.as_ref().map(|package| format!("{package}.")).unwrap_or_default();
        collect(&self.root.file.messages, &prefix, &[], &mut found);
        found
    }

    fn first_message(&self) -> Option<&Message> {
        self.root.file.messages.first()
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Schema").field(&self.stored_text()).finish()
    }
}

impl ParsedSchema for Schema {
    const TYPE: SchemaType = SchemaType::Protobuf;

    fn parse(text: &str, references: &[ResolvedReference], checks: Checks) -> Result<Self> {
        let unit = |ResolvedReference { name, origin, text, .. }: &ResolvedReference| {
            let file = read(text).map_err(|error| in_import(name, error))?;
            Ok(Unit { is_root: false, name: name.clone(), origin: origin.clone(), file })
        };
        let schema = Self {
            root: Unit { is_root: true, name: String::new(), origin: None, file: read(text)? },
            references: references.iter().map(unit).collect::<Result<_>>()?,
            descriptor: OnceLock::new(),
        };
        validate::validate(&schema.root, &schema.symbols()?, checks)?;
        Ok(schema)
    }

    fn stored_text(&self) -> String {
        print(&self.root.file)
    }

    fn normalized_text(&self) -> Result<String> {
        Ok(print(&normalize::normalize(&self.root.file, &self.symbols()?)))
    }

    fn formatted_text(&self, format: &str) -> Result<Option<String>> {
        Ok(match format.to_ascii_lowercase().as_str() {
            "serialized" => Some(descriptor::to_base64(self)?),
            "ignore_extensions" => Some(printer::print(&self.root.file, WithExtensions::No)),
            _ => None,
        })
    }

    // Some compilers give every field its `json_name`. Confluent's registry stores those from a descriptor; we do not.
    fn is_equivalent(&self, stored: &Self) -> bool {
        let mut file = stored.root.file.clone();
        descriptor::drop_generated_json_names(&mut file);
        file == self.root.file
    }

    fn differences(&self, writer: &Self, _policy: CompatibilityPolicy) -> Result<Vec<Difference>> {
        compatibility::differences((&self.root.file, &self.symbols()?), (&writer.root.file, &writer.symbols()?))
    }

    fn name(&self) -> Option<String> {
        self.name_at(MessageIndexes::FIRST)
    }

    fn name_at(&self, indexes: MessageIndexes<'_>) -> Option<String> {
        let mut parts = Vec::from_iter(self.root.file.package.as_deref());
        let mut messages = &self.root.file.messages;
        for position in indexes.iter() {
            let message = messages.get(position as usize)?;
            parts.push(&message.name);
            messages = &message.messages;
        }
        Some(parts.join("."))
    }

    fn field_names(&self) -> Vec<String> {
        self.first_message().into_iter().flat_map(Message::all_fields).map(|field| field.name.clone()).collect()
    }

    fn tags(&self) -> Vec<SchemaTags> {
        tags::list(&self.root.file)
    }

    fn retagged_text(&self, add: &[SchemaTags], remove: &[SchemaTags]) -> Result<String> {
        Ok(print(&tags::edit(&self.root.file, add, remove)?))
    }
}
