//! The schema texts that code is generated for.

use std::collections::HashMap;
use std::sync::Arc;

use schemawire_registry_core::model::Reference;
use schemawire_registry_core::{Checks, ResolvedReference, Result, SchemaSource};

use crate::Schema;

/// One text.
#[derive(Debug)]
pub(super) struct Document {
    /// What to call the top-level type if it has no name.
    pub(super) name: String,
    pub(super) text: String,
    /// The name of each import, and its place among the documents.
    pub(super) imports: Vec<(String, usize)>,
    pub(super) references: Vec<Reference>,
    /// What `references` lead to, directly or not.
    pub(super) referenced: Vec<ResolvedReference>,
    pub(super) schema: Schema,
}

/// Each text once, and after those that it imports.
#[derive(Debug, Default)]
pub(super) struct Documents {
    list: Vec<Document>,
    places: HashMap<(String, String), usize>,
}

impl Documents {
    pub(super) fn all(&self) -> &[Document] {
        &self.list
    }

    /// Gives the place of the document.
    pub(super) fn add(
        &mut self,
        name: &str,
        source: &Arc<SchemaSource>,
        referenced: &[ResolvedReference],
    ) -> Result<usize> {
        let key = (name.to_owned(), source.text.clone());
        if let Some(&place) = self.places.get(&key) {
            return Ok(place);
        }
        let schema =
            Schema::parse_with(&source.text, &[referenced, &source.imported_texts()].concat(), Checks::STORED)?;
        let mut imports = Vec::new();
        for import in &source.imports {
            imports.push((import.name.clone(), self.add(&import.name, &import.source, &[])?));
        }
        self.places.insert(key, self.list.len());
        self.list.push(Document {
            name: name.to_owned(),
            text: source.text.clone(),
            imports,
            references: source.references.clone(),
            referenced: referenced.to_vec(),
            schema,
        });
        Ok(self.list.len() - 1)
    }
}
