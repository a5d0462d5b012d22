//! JSON Schemas: loading them with their references, their stored text, and the rules for evolving them.

pub(crate) mod bundle;
mod compare;
mod draft;
mod keywords;
mod load;
mod node;
mod pattern;
mod resolve;
mod tags;
pub(crate) mod walk;

pub use draft::Draft;
use schemawire_registry_core::json::{self, Syntax, Value};
use schemawire_registry_core::model::{CompatibilityPolicy, SchemaTags, SchemaType};
use schemawire_registry_core::{Checks, Difference, Error, ParsedSchema, ResolvedReference, Result};

use self::node::{Kind, Node, target};
use self::resolve::{Resolver, Target};

/// How deep the JSON of a schema's text may nest.
pub const MAX_SCHEMA_DEPTH: usize = 400;

/// A JSON Schema of any draft from 4 to 2020-12, with the schemas that it references.
///
/// A `$ref` resolves only within those. No address or file is ever fetched.
#[derive(Debug)]
pub struct Schema {
    /// The schema's own text comes first.
    documents: Vec<Document>,
    nodes: Vec<Node>,
}

#[derive(Debug, PartialEq)]
struct Document {
    /// The reference's name, which is empty for the schema itself.
    name: String,
    value: Value,
}

impl Document {
    fn parse(name: &str, text: &str) -> Result<Self> {
        let mut value = json::parse(text, Syntax { relaxed: false, max_depth: MAX_SCHEMA_DEPTH })?;
        value.for_each_mut(|part| {
            if let Value::Number(number) = part {
                *number = number.through_java_decimal();
            }
        });
        Ok(Self { name: name.to_owned(), value })
    }
}

impl Schema {
    /// Parses a text that has no references, accepting whatever a registry may hold.
    ///
    /// # Errors
    /// [`ErrorKind::Schema`](schemawire_registry_core::ErrorKind::Schema), naming the cause and the place.
    pub fn parse_str(text: &str) -> Result<Self> {
        Self::parse(text, &[], Checks::STORED)
    }

    /// The schema's own text, as JSON.
    pub fn json(&self) -> &Value {
        &self.documents[0].value
    }

    /// The draft that the schema follows.
    pub fn draft(&self) -> Draft {
        Draft::of(self.json()).unwrap_or_default()
    }

    /// Each subschema that has a `$ref`, with its target, unless that is a meta-schema.
    pub fn links(&self) -> Result<Vec<(&Value, &Value)>> {
        let links = load::load(&Resolver::new(&self.documents)?, Checks::STORED)?.links.into_iter();
        Ok(links
            .filter_map(|(from, to)| if let Target::Schema(to) = to { Some((from, to.value)) } else { None })
            .collect())
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        self.documents == other.documents
    }

    /// Whether it describes an object and offers no choices.
    pub(crate) fn is_record(&self) -> bool {
        matches!(self.nodes[target(&self.nodes, 0)].kind, Kind::Object(_))
    }
}

impl ParsedSchema for Schema {
    const TYPE: SchemaType = SchemaType::Json;

    fn parse(text: &str, references: &[ResolvedReference], checks: Checks) -> Result<Self> {
        let mut documents = vec![Document::parse("", text)?];
        for ResolvedReference { name, text, .. } in references {
            let in_reference = |error: Error| error.context(format_args!("in the reference {name:?}"));
            documents.push(Document::parse(name, text).map_err(in_reference)?);
        }
        let resolver = Resolver::new(&documents)?;
        let nodes = load::load(&resolver, checks)?.nodes;
        if checks.new_schema {
            resolver.check_addresses()?;
        }
        let schema = Self { documents, nodes };
        if checks.fields
            && let Some(name) = schema.field_names().iter().find(|name| name.starts_with("$$"))
        {
            return Err(Error::schema(format_args!("the property {name:?} starts with `$$`, which is reserved")));
        }
        Ok(schema)
    }

    fn stored_text(&self) -> String {
        self.json().to_string()
    }

    fn normalized_text(&self) -> Result<String> {
        let mut sorted = self.json().clone();
        sorted.sort_keys();
        Ok(sorted.to_string())
    }

    fn differences(&self, writer: &Self, policy: CompatibilityPolicy) -> Result<Vec<Difference>> {
        compare::differences(&self.nodes, &writer.nodes, policy)
    }

    fn name(&self) -> Option<String> {
        self.json().get("title")?.as_str().map(str::to_owned)
    }

    fn field_names(&self) -> Vec<String> {
        match (&self.nodes[target(&self.nodes, 0)].kind, self.json().get("properties")) {
            (Kind::Object(rules), _) => rules.properties.keys().cloned().collect(),
            (_, Some(Value::Object(properties))) => properties.keys().cloned().collect(),
            _ => Vec::new(),
        }
    }

    fn tags(&self) -> Vec<SchemaTags> {
        tags::list(self.json())
    }

    fn retagged_text(&self, add: &[SchemaTags], remove: &[SchemaTags]) -> Result<String> {
        Ok(tags::edit(self.json(), add, remove)?.to_string())
    }
}
