//! A program's own schema, before the registry has seen it.

use std::collections::HashSet;
use std::sync::Arc;

use crate::ResolvedReference;
use crate::model::Reference;

/// A schema's text with what it needs from other schemas. A plain string converts into one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SchemaSource {
    /// The text.
    pub text: String,
    /// Schemas that it uses and that the registry already holds.
    pub references: Vec<Reference>,
    /// Schemas that it uses and that the program holds. A serializer registers or looks up each, deepest first.
    pub imports: Vec<Import>,
    /// The name for the record strategies, where it is not the first one in the text.
    pub record_name: Option<String>,
}

/// A schema that another uses, held by the program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    /// What the importing text calls it. The reference-subject strategy makes its subject from this.
    pub name: String,
    /// The schema.
    pub source: Arc<SchemaSource>,
}

impl SchemaSource {
    /// A text that stands alone.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), references: Vec::new(), imports: Vec::new(), record_name: None }
    }

    /// Adds a schema that the registry already holds.
    #[must_use]
    pub fn reference(mut self, reference: Reference) -> Self {
        self.references.push(reference);
        self
    }

    /// Adds a schema that the program holds, under the name by which the text uses it.
    #[must_use]
    pub fn import(mut self, name: impl Into<String>, source: impl Into<SchemaSource>) -> Self {
        self.imports.push(Import { name: name.into(), source: Arc::new(source.into()) });
        self
    }

    /// The texts of all imports, direct or not, in the form that [`ParsedSchema::parse`](crate::ParsedSchema::parse) takes.
    #[doc(hidden)]
    pub fn imported_texts(&self) -> Vec<ResolvedReference> {
        let local = |import: &Import| ResolvedReference::local(&import.name, import.source.text.as_str());
        self.imports_deepest_first().into_iter().map(local).collect()
    }

    /// All imports, direct or not, each once and after those that it uses.
    pub(crate) fn imports_deepest_first(&self) -> Vec<&Import> {
        fn visit<'a>(source: &'a SchemaSource, seen: &mut HashSet<(&'a str, &'a str)>, order: &mut Vec<&'a Import>) {
            for import in &source.imports {
                if seen.insert((&import.name, &import.source.text)) {
                    visit(&import.source, seen, order);
                    order.push(import);
                }
            }
        }
        let mut order = Vec::new();
        visit(self, &mut HashSet::new(), &mut order);
        order
    }
}

impl From<&str> for SchemaSource {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<String> for SchemaSource {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

impl From<&String> for SchemaSource {
    fn from(text: &String) -> Self {
        Self::new(text)
    }
}
