//! Judging a new schema against earlier ones, whatever their languages.

use std::any::Any;
use std::fmt;
use std::ops::Deref;

use crate::model::{CompatibilityLevel, CompatibilityPolicy, SchemaTags, SchemaType};
use crate::{Checks, Difference, Error, ParsedSchema, ResolvedReference, Result};

/// A parsed schema of any language. It dereferences to [`DynSchema`].
pub struct AnySchema(Box<dyn DynSchema>);

/// The methods of [`ParsedSchema`], in a form that does not name the language.
pub trait DynSchema: Any + Send + Sync {
    /// The language.
    fn language(&self) -> SchemaType;
    /// [`ParsedSchema::normalized_text`] or [`ParsedSchema::stored_text`].
    ///
    /// # Errors
    /// The schema cannot be normalized.
    fn render(&self, normalize: bool) -> Result<String>;
    /// [`ParsedSchema::formatted_text`].
    ///
    /// # Errors
    /// The schema cannot be written in that format.
    fn render_as(&self, format: &str) -> Result<Option<String>>;
    /// [`ParsedSchema::retagged_text`].
    ///
    /// # Errors
    /// A path names nothing in the schema.
    fn render_retagged(&self, add: &[SchemaTags], remove: &[SchemaTags]) -> Result<String>;
    /// [`ParsedSchema::is_equivalent`], which never holds between languages.
    fn finds(&self, stored: &AnySchema) -> bool;
    /// [`ParsedSchema::differences`], where another language is one difference.
    ///
    /// # Errors
    /// The comparison exceeds its limit of work.
    fn reading(&self, writer: &AnySchema, policy: CompatibilityPolicy) -> Result<Vec<Difference>>;
    /// [`ParsedSchema::field_names`].
    fn top_level_fields(&self) -> Vec<String>;
    /// [`ParsedSchema::tags`].
    fn inline_tags(&self) -> Vec<SchemaTags>;
}

impl<S: ParsedSchema> DynSchema for S {
    fn language(&self) -> SchemaType {
        S::TYPE
    }

    fn render(&self, normalize: bool) -> Result<String> {
        if normalize { self.normalized_text() } else { Ok(self.stored_text()) }
    }

    fn render_as(&self, format: &str) -> Result<Option<String>> {
        self.formatted_text(format)
    }

    fn render_retagged(&self, add: &[SchemaTags], remove: &[SchemaTags]) -> Result<String> {
        self.retagged_text(add, remove)
    }

    fn finds(&self, stored: &AnySchema) -> bool {
        stored.downcast().is_some_and(|stored| self.is_equivalent(stored))
    }

    fn reading(&self, writer: &AnySchema, policy: CompatibilityPolicy) -> Result<Vec<Difference>> {
        let Some(writer) = writer.downcast() else {
            return Ok(vec![Difference {
                kind: "SCHEMA_TYPE_CHANGED",
                path: "/".to_owned(),
                description: format!("the reader's schema is {} and the writer's is {}", S::TYPE, writer.language()),
                remedy: "keep the schema type, or use another subject".to_owned(),
            }]);
        };
        self.differences(writer, policy)
    }

    fn top_level_fields(&self) -> Vec<String> {
        self.field_names()
    }

    fn inline_tags(&self) -> Vec<SchemaTags> {
        self.tags()
    }
}

impl AnySchema {
    /// Parses a text in the language of `S`.
    ///
    /// # Errors
    /// Those of [`ParsedSchema::parse`].
    pub fn parse<S: ParsedSchema>(text: &str, references: &[ResolvedReference], checks: Checks) -> Result<Self> {
        Ok(Self(Box::new(S::parse(text, references, checks)?)))
    }

    /// The schema as its own type, if that is `S`.
    pub fn downcast<S: ParsedSchema>(&self) -> Option<&S> {
        (&*self.0 as &dyn Any).downcast_ref()
    }

    /// Checks this new schema against `earlier` ones, given newest first, each under a label such as its version.
    ///
    /// Only as many are drawn as `level` needs, so the iterator can parse lazily. The answer is the first that
    /// conflicts, with every conflict, or `None` if the schema is compatible.
    ///
    /// # Errors
    /// Those of `earlier`, and a comparison that exceeds its limit of work.
    pub fn check<Label, E: From<Error>>(
        &self,
        earlier: impl IntoIterator<Item = Result<(Label, Self), E>>,
        level: CompatibilityLevel,
        policy: CompatibilityPolicy,
    ) -> Result<Option<(Label, Vec<Conflict>)>, E> {
        let count = if level.is_transitive() { usize::MAX } else { usize::from(level != CompatibilityLevel::None) };
        for item in earlier.into_iter().take(count) {
            let (label, old) = item?;
            let mut conflicts = Vec::new();
            let directions = [
                (level.is_forward(), Direction::Forward, &old, self),
                (level.is_backward(), Direction::Backward, self, &old),
            ];
            for (_, direction, reader, writer) in directions.into_iter().filter(|(required, ..)| *required) {
                let differences = reader.reading(writer, policy)?;
                conflicts.extend(differences.into_iter().map(|difference| Conflict { direction, difference }));
            }
            if !conflicts.is_empty() {
                return Ok(Some((label, conflicts)));
            }
        }
        Ok(None)
    }
}

impl Deref for AnySchema {
    type Target = dyn DynSchema;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl fmt::Debug for AnySchema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AnySchema").field(&self.language()).finish()
    }
}

/// Which of two schemas is the reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// The new schema reads data written with the old one.
    Backward,
    /// The old schema reads data written with the new one.
    Forward,
}

/// One way in which a new schema breaks a compatibility level.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// The direction that fails.
    pub direction: Direction,
    /// Where and why, and what would mend it.
    pub difference: Difference,
}
