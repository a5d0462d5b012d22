//! The program's own schema.

use std::sync::Arc;

use crate::{Checks, Client, ParsedSchema, ResolvedReference, Result, SchemaSource};

pub(super) struct OwnSchema<S> {
    pub source: SchemaSource,
    /// Whether it came from the Rust type rather than from text.
    pub derived: bool,
    /// Present if parsing needs nothing from the registry, so that a mistake in the text shows at once.
    parsed: Option<Arc<S>>,
}

pub(super) struct Parsed<S> {
    pub schema: Arc<S>,
    /// What was fetched to parse it. It can differ from one context to another.
    pub fetched: Vec<ResolvedReference>,
}

impl<S: ParsedSchema> OwnSchema<S> {
    pub fn new(source: SchemaSource, derived: bool) -> Result<Self> {
        let mut own = Self { source, derived, parsed: None };
        if own.registered_references().is_empty() {
            own.parsed = Some(own.parse_with(&[])?);
        }
        Ok(own)
    }

    pub async fn parse(&self, client: &Client, context: &str) -> Result<Parsed<S>> {
        if let Some(schema) = &self.parsed {
            return Ok(Parsed { schema: Arc::clone(schema), fetched: Vec::new() });
        }
        let fetched = client.fetch_references(S::TYPE, context, &self.registered_references()).await?;
        Ok(Parsed { schema: self.parse_with(&fetched)?, fetched })
    }

    pub fn record_name(&self, parsed: &S) -> Option<String> {
        self.source.record_name.clone().or_else(|| parsed.name())
    }

    fn parse_with(&self, fetched: &[ResolvedReference]) -> Result<Arc<S>> {
        let references = [fetched, &self.source.imported_texts()].concat();
        S::parse(&self.source.text, &references, Checks::STORED).map(Arc::new)
    }

    fn registered_references(&self) -> Vec<crate::model::Reference> {
        let imported = self.source.imports_deepest_first().into_iter().map(|import| &*import.source);
        imported.chain([&self.source]).flat_map(|source| source.references.iter().cloned()).collect()
    }
}
