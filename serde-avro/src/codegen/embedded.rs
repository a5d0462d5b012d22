//! What generated code calls when it runs.

use std::collections::HashMap;
use std::sync::Arc;

use schemawire_registry_core::json::Value;
use schemawire_registry_core::model::{Reference, VersionRef};
use schemawire_registry_core::{Checks, Import, ResolvedReference, Result, SchemaSource};

use crate::Schema;
use crate::describe::indented;

/// The schema that types were generated from.
#[doc(hidden)]
#[derive(Debug)]
pub struct Embedded {
    pub text: &'static str,
    /// Each with its name.
    pub imports: &'static [(&'static str, &'static Embedded)],
    /// The name, subject and version of each.
    pub references: &'static [(&'static str, &'static str, i64)],
    /// The texts that `references` lead to.
    pub referenced: &'static [&'static str],
}

impl Embedded {
    /// The schema as it was given or, with the full name of a type `inside` it, that type alone.
    pub fn source(&self, inside: Option<&str>) -> Result<SchemaSource> {
        match inside {
            Some(_) => self.standalone_text(inside).map(SchemaSource::new),
            None => self.with_imports(&mut HashMap::new()),
        }
    }

    /// The same with every type written in.
    pub fn standalone_text(&self, inside: Option<&str>) -> Result<String> {
        let local = |text: &&str| ResolvedReference::local("", *text);
        let mut texts: Vec<_> = self.referenced.iter().map(local).collect();
        texts.extend(self.source(None)?.imported_texts());
        texts.extend(inside.map(|_| local(&self.text)));
        let text = inside.map_or_else(|| self.text.to_owned(), |name| Value::from(name).to_string());
        let compact = Schema::parse_with(&text, &texts, Checks::STORED)?.to_string();
        Ok(indented(&compact).unwrap_or(compact))
    }

    /// An import that is reached in many ways is built once.
    fn with_imports(&self, built: &mut HashMap<*const Self, Arc<SchemaSource>>) -> Result<SchemaSource> {
        let mut source = SchemaSource::new(self.text);
        for &(name, subject, version) in self.references {
            source.references.push(Reference::new(name, subject, VersionRef::try_from(version)?));
        }
        for &(name, import) in self.imports {
            let key = std::ptr::from_ref(import);
            if !built.contains_key(&key) {
                let imported = import.with_imports(built)?;
                built.insert(key, imported.into());
            }
            source.imports.push(Import { name: name.to_owned(), source: Arc::clone(&built[&key]) });
        }
        Ok(source)
    }
}

/// Implements `AvroSchema` with an `Embedded` schema, or with the type of a given name inside it.
#[doc(hidden)]
#[macro_export]
macro_rules! impl_schema {
    ($type:ty, $schema:path) => {
        $crate::impl_schema!(@ $type, $schema, None);
    };
    ($type:ty, $schema:path, $inside:literal) => {
        $crate::impl_schema!(@ $type, $schema, Some($inside));
    };
    (@ $type:ty, $schema:path, $inside:expr) => {
        impl $crate::AvroSchema for $type {
            fn describe(_: &mut $crate::Definitions) -> $crate::__private::Result<$crate::Description> {
                $crate::Description::parse(&$schema.standalone_text($inside)?)
            }

            fn schema_text() -> $crate::__private::Result<String> {
                $schema.standalone_text($inside)
            }

            fn schema_source() -> $crate::__private::Result<$crate::__private::SchemaSource> {
                $schema.source($inside)
            }
        }
    };
}
