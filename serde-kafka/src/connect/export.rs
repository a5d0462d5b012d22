//! What every format needs when it writes a schema as text: valid names that do not clash, and limits.

use std::collections::{HashMap, HashSet};

use schemawire_registry_core::json::{Object, Value as Json};
use schemawire_registry_core::{Error, Result};

use super::options::Options;
use super::schema::Id;
use super::{Field, Schema};

/// How deep the types of a schema may nest.
pub(super) const MAX_DEPTH: usize = 200;
/// The most types in one text. A type without a name is written out wherever it is used.
const MAX_TYPES: usize = 200_000;
/// Connect's name for a struct that has none.
pub(super) const DEFAULT_NAME: &str = "ConnectDefault";

#[derive(Default)]
pub(super) struct Budget {
    depth: usize,
    types: usize,
}

impl Budget {
    pub fn enter(&mut self) -> Result<()> {
        (self.depth, self.types) = (self.depth + 1, self.types + 1);
        if self.depth > MAX_DEPTH || self.types > MAX_TYPES {
            return Err(Error::schema(format_args!(
                "the schema nests more than {MAX_DEPTH} deep, or unfolds to more than {MAX_TYPES} types"
            )));
        }
        Ok(())
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }
}

/// The names that are taken in one scope.
#[derive(Default)]
pub(super) struct Scope(HashMap<String, usize>);

impl Scope {
    /// `wanted`, followed by a number if it is taken.
    pub fn claim(&mut self, wanted: &str) -> String {
        loop {
            let uses = self.0.entry(wanted.to_owned()).or_default();
            *uses += 1;
            if *uses == 1 {
                return wanted.to_owned();
            }
            let numbered = format!("{wanted}{uses}");
            if !self.0.contains_key(&numbered) {
                self.0.insert(numbered.clone(), 1);
                return numbered;
            }
        }
    }
}

/// The types that a text has declared so far.
#[derive(Default)]
pub(super) struct Declared {
    pub scope: Scope,
    by_id: HashMap<Id, String>,
    first_by_name: HashMap<String, Id>,
}

impl Declared {
    /// The name under which this type, or an equal one of the same name, was declared.
    pub fn find(&mut self, schema: &Schema, id: Id) -> Option<String> {
        if !self.by_id.contains_key(&id) {
            let twin = *self.first_by_name.get(schema.nodes[id].notes.name.as_ref()?)?;
            let name = (schema.at(twin) == schema.at(id)).then(|| self.by_id[&twin].clone())?;
            self.by_id.insert(id, name);
        }
        self.by_id.get(&id).cloned()
    }

    pub fn declare(&mut self, schema: &Schema, id: Id, wanted: &str) -> String {
        let name = self.scope.claim(wanted);
        self.by_id.insert(id, name.clone());
        if let Some(own) = &schema.nodes[id].notes.name {
            self.first_by_name.entry(own.clone()).or_insert(id);
        }
        name
    }
}

pub(super) fn is_identifier(word: &str) -> bool {
    scrub(word) == word
}

/// The nearest word that Avro and Protobuf take as a name.
pub(super) fn scrub(word: &str) -> String {
    let lead = if word.starts_with(|first: char| !first.is_ascii_digit()) { "" } else { "_" };
    lead.chars().chain(word.chars().map(|next| if next.is_ascii_alphanumeric() { next } else { '_' })).collect()
}

pub(super) fn scrub_full_name(name: &str) -> String {
    name.split('.').map(scrub).collect::<Vec<_>>().join(".")
}

/// A struct's fields are renamed only where the user has allowed it, since readers depend on their names.
pub(super) fn check_field_names(fields: &[Field<Id>], options: &Options) -> Result<()> {
    match fields.iter().find(|field| !options.scrubs_names && !is_identifier(&field.name)) {
        Some(Field { name, .. }) => Err(Error::schema(format_args!(
            "a field cannot be called {name:?} in this format; set scrub.invalid.names=true to rename it"
        ))),
        None => check_distinct(fields),
    }
}

pub(super) fn check_distinct(fields: &[Field<Id>]) -> Result<()> {
    let mut seen = HashSet::new();
    match fields.iter().find(|field| !seen.insert(&field.name)) {
        Some(Field { name, .. }) => Err(Error::schema(format_args!("a struct has two fields called {name:?}"))),
        None => Ok(()),
    }
}

pub(super) fn object<const N: usize>(members: [(&str, Json); N]) -> Object {
    members.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}
