//! What a registry asks of an Avro schema.

use schemawire_registry_core::model::{CompatibilityPolicy, SchemaTags, SchemaType};
use schemawire_registry_core::{Checks, Difference, ParsedSchema, ResolvedReference, Result};

use super::print::{self, Style};
use super::{Kind, Schema, compatibility, tags};

impl ParsedSchema for Schema {
    const TYPE: SchemaType = SchemaType::Avro;

    fn parse(text: &str, references: &[ResolvedReference], checks: Checks) -> Result<Self> {
        Self::parse_with(text, references, checks)
    }

    fn stored_text(&self) -> String {
        print::json(self, Style::Stored).to_string()
    }

    fn normalized_text(&self) -> Result<String> {
        Ok(print::json(self, Style::Normalized).to_string())
    }

    fn formatted_text(&self, format: &str) -> Result<Option<String>> {
        Ok(format.eq_ignore_ascii_case("resolved").then(|| self.to_string()))
    }

    fn is_equivalent(&self, stored: &Self) -> bool {
        let comparable = |schema| {
            let mut json = print::json(schema, Style::Comparable);
            json.sort_keys();
            json.to_string()
        };
        self.nodes.len() == stored.nodes.len() && comparable(self) == comparable(stored)
    }

    fn differences(&self, writer: &Self, _policy: CompatibilityPolicy) -> Result<Vec<Difference>> {
        compatibility::differences(self, writer)
    }

    fn name(&self) -> Option<String> {
        self[self.root()].name().map(ToString::to_string)
    }

    fn field_names(&self) -> Vec<String> {
        match &self[self.root()].kind {
            Kind::Record(record) => record.fields.iter().map(|field| field.name.clone()).collect(),
            _ => Vec::new(),
        }
    }

    fn tags(&self) -> Vec<SchemaTags> {
        tags::list(self)
    }

    fn retagged_text(&self, add: &[SchemaTags], remove: &[SchemaTags]) -> Result<String> {
        Ok(tags::edit(self, add, remove)?.stored_text())
    }
}
