//! The schemas of Rust types.

mod defaults;
mod definitions;
mod description;
mod libraries;
mod standard;

pub use definitions::{Definitions, FieldDefault, FieldSpec, Fields, Named};
pub use description::{Description, Refinement};
pub(crate) use libraries::is_default_unit;
use schemawire_registry_core::json::{self, Syntax, Value};
use schemawire_registry_core::{Checks, Error, Result, SchemaSource};
use serde::ser::{Error as _, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::Schema;
use crate::schema::MAX_SCHEMA_DEPTH;

/// A Rust type that has an Avro schema. Derive it beside serde's traits.
///
/// A type with hand-written serde implementations names the type that it is written as, or gives its schema:
///
/// ```
/// use schemawire_registry_core::Result;
/// use schemawire_serde_avro::{AvroSchema, Definitions, Description};
///
/// struct Sku(u64);
///
/// impl AvroSchema for Sku {
///     fn describe(definitions: &mut Definitions) -> Result<Description> {
///         String::describe(definitions)
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no Avro schema",
    note = "derive `AvroSchema` for it, turn on the feature named after its crate, or put \
            `#[avro(as = Type)]` or `#[avro(schema = \"...\")]` on the field"
)]
pub trait AvroSchema {
    /// Whether sequences of this type are `bytes`.
    #[doc(hidden)]
    const IS_BYTE: bool = false;

    /// Describes this type, adding any named types in it to `definitions`.
    ///
    /// # Errors
    /// A `Schema` error if Avro cannot express the type.
    fn describe(definitions: &mut Definitions) -> Result<Description>;

    /// The schema as indented JSON, ready to be checked in.
    ///
    /// # Errors
    /// A `Schema` error if Avro cannot express the type, naming the place.
    fn schema_text() -> Result<String> {
        let mut definitions = Definitions::new();
        let root = Self::describe(&mut definitions)?;
        definitions.evaluate_defaults()?;
        let text = serde_json::to_string_pretty(&InOrder(&definitions.print(&root))).map_err(Error::schema)?;
        Schema::parse_with(&text, &[], Checks::NEW)?;
        Ok(text)
    }

    /// The schema, parsed.
    ///
    /// # Errors
    /// As for [`schema_text`](Self::schema_text).
    fn schema() -> Result<Schema> {
        Self::schema_text()?.parse()
    }

    /// What a serializer registers: the text alone, unless the type was generated from a schema with references.
    ///
    /// # Errors
    /// As for [`schema_text`](Self::schema_text).
    fn schema_source() -> Result<SchemaSource> {
        Self::schema_text().map(SchemaSource::new)
    }
}

/// A text laid out as a derived one is, if it is plain JSON.
pub(crate) fn indented(text: &str) -> Option<String> {
    let value = json::parse(text, Syntax { relaxed: false, max_depth: MAX_SCHEMA_DEPTH }).ok()?;
    serde_json::to_string_pretty(&InOrder(&value)).ok()
}

/// Lends a value to serde_json's indenter with its members in order and its numbers as written.
struct InOrder<'v>(&'v Value);

impl Serialize for InOrder<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => serializer.collect_seq(items.iter().map(Self)),
            Value::Object(members) => serializer.collect_map(members.iter().map(|(key, value)| (key, Self(value)))),
            scalar => RawValue::from_string(scalar.to_string()).map_err(S::Error::custom)?.serialize(serializer),
        }
    }
}
