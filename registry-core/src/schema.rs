//! What a schema language must provide. The server and the serializers share each implementation.

use std::fmt;

use crate::Result;
use crate::framing::MessageIndexes;
use crate::model::{CompatibilityPolicy, SchemaTags, SchemaType};
use crate::references::ResolvedReference;

/// A schema that has been parsed together with everything that it references.
///
/// No method panics, overflows a 2 MiB stack or runs unboundedly long on any text, and none does I/O.
pub trait ParsedSchema: Sized + Send + Sync + 'static {
    /// The language.
    const TYPE: SchemaType;

    /// Parses `text`. `references` holds the transitive references, each once and after those that it uses.
    ///
    /// # Errors
    /// [`ErrorKind::Schema`](crate::ErrorKind::Schema), naming the cause and the place.
    fn parse(text: &str, references: &[ResolvedReference], checks: Checks) -> Result<Self>;

    /// The text that the registry stores, and from which ids and GUIDs follow.
    fn stored_text(&self) -> String;

    /// The text that the registry stores under `normalize`.
    fn normalized_text(&self) -> Result<String>;

    /// The text for a `format=` parameter, or `None` if this language has no such format.
    fn formatted_text(&self, _format: &str) -> Result<Option<String>> {
        Ok(None)
    }

    /// Whether a look-up of `self` finds `stored` although their texts differ.
    fn is_equivalent(&self, _stored: &Self) -> bool {
        false
    }

    /// Every reason why `self`, as the reader, cannot read data written with `writer`.
    ///
    /// # Errors
    /// [`ErrorKind::Schema`](crate::ErrorKind::Schema) if the comparison exceeds its limit of work.
    fn differences(&self, writer: &Self, policy: CompatibilityPolicy) -> Result<Vec<Difference>>;

    /// The name that the record strategies use: the Avro full name, the JSON `title` or the first message's full name.
    fn name(&self) -> Option<String>;

    /// The name of the message at `indexes`, in a language whose schemas hold several.
    fn name_at(&self, _indexes: MessageIndexes<'_>) -> Option<String> {
        self.name()
    }

    /// The names of the top-level fields, which `confluent:reserved` constrains.
    fn field_names(&self) -> Vec<String>;

    /// The tags written in the text.
    fn tags(&self) -> Vec<SchemaTags>;

    /// The stored text with tags added, then removed.
    ///
    /// # Errors
    /// [`ErrorKind::Schema`](crate::ErrorKind::Schema) if a path names nothing in the schema.
    fn retagged_text(&self, add: &[SchemaTags], remove: &[SchemaTags]) -> Result<String>;
}

/// Checks beyond those without which a schema cannot be used at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Checks {
    /// Those that the registry applies to new schemas under `validateNewSchemas`.
    pub new_schema: bool,
    /// Those that it applies under `validateFields`.
    pub fields: bool,
}

impl Checks {
    /// For schemas that a registry already holds.
    pub const STORED: Self = Self { new_schema: false, fields: false };
    /// For new schemas, as a registry with default settings checks them.
    pub const NEW: Self = Self { new_schema: true, fields: false };
}

/// One reason why a reader's schema cannot read a writer's data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// Confluent's name for it, such as `READER_FIELD_MISSING_DEFAULT_VALUE`.
    pub kind: &'static str,
    /// Where it is, such as `/fields/0/type` or `#/properties/a`.
    pub path: String,
    /// What differs, in terms of the reader and the writer, since either may be the newer schema.
    pub description: String,
    /// What would mend it, such as ``give `email` a default``.
    pub remedy: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at {}: {}; {}", self.path, self.description, self.remedy)
    }
}
