//! Walking a schema's references, for the client and the server alike.

use std::collections::HashMap;
use std::sync::Arc;

use crate::model::{QualifiedSubject, Reference, SchemaType, Version, VersionRef};
use crate::{Error, Result};

/// The longest chain of references below a schema.
pub const MAX_REFERENCE_DEPTH: usize = 100;
/// The most schemas that one schema may reference, directly or not.
pub const MAX_REFERENCES: usize = 5_000;

/// A referenced schema's text, under the name by which others use it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ResolvedReference {
    /// An Avro full name, a `$ref` URI or an import path.
    pub name: String,
    /// The qualified subject and the version, unless the text is a local one.
    pub origin: Option<(String, Version)>,
    /// The text.
    pub text: Arc<str>,
}

impl ResolvedReference {
    /// A text that does not come from a registry.
    #[doc(hidden)]
    pub fn local(name: impl Into<String>, text: impl Into<Arc<str>>) -> Self {
        Self { name: name.into(), origin: None, text: text.into() }
    }
}

/// What [`resolve_references`] needs to know of one registered version.
#[derive(Clone, Debug)]
pub struct ReferenceTarget {
    /// Its number.
    pub version: Version,
    /// Its stored text.
    pub text: Arc<str>,
    /// Its own references.
    pub references: Vec<Reference>,
}

/// Lists the transitive `references` of a schema in `context`, each once and after those that it uses.
///
/// `find` is given a qualified subject and a version.
///
/// # Errors
/// Those of `find`; a cycle; a limit exceeded; one name for two different texts. Protobuf tolerates the last, as its
/// wire format does and as files that import two releases of a common file need: the first text wins, as in Java.
pub fn resolve_references<E: From<Error>>(
    schema_type: SchemaType,
    context: &str,
    references: &[Reference],
    find: impl FnMut(&str, VersionRef) -> Result<ReferenceTarget, E>,
) -> Result<Vec<ResolvedReference>, E> {
    let mut walk = Walk { schema_type, find, trail: Vec::new(), positions: HashMap::new(), resolved: Vec::new() };
    walk.visit(context, references)?;
    Ok(walk.resolved)
}

struct Walk<F> {
    schema_type: SchemaType,
    find: F,
    /// The versions from the root to the one being visited.
    trail: Vec<(String, Version)>,
    positions: HashMap<String, usize>,
    resolved: Vec<ResolvedReference>,
}

impl<E: From<Error>, F: FnMut(&str, VersionRef) -> Result<ReferenceTarget, E>> Walk<F> {
    fn visit(&mut self, context: &str, references: &[Reference]) -> Result<(), E> {
        for reference in references {
            let subject = QualifiedSubject::parse_in(context, &reference.subject);
            let target = (self.find)(&subject.to_text(), reference.version)?;
            let origin = (subject.to_string(), target.version);
            if self.is_known(&reference.name, &origin, &target)? {
                continue;
            }
            self.enter(origin.clone())?;
            self.visit(subject.context, &target.references)?;
            self.trail.pop();
            // One of its own references may have taken the name meanwhile.
            if !self.is_known(&reference.name, &origin, &target)? {
                self.positions.insert(reference.name.clone(), self.resolved.len());
                let name = reference.name.clone();
                self.resolved.push(ResolvedReference { name, origin: Some(origin), text: target.text });
            }
        }
        Ok(())
    }

    fn is_known(&self, name: &str, origin: &(String, Version), target: &ReferenceTarget) -> Result<bool> {
        let Some(known) = self.positions.get(name).map(|&position| &self.resolved[position]) else {
            return Ok(false);
        };
        match &known.origin {
            Some(first) if known.text != target.text && self.schema_type != SchemaType::Protobuf => {
                Err(Error::schema(format_args!(
                    "the reference {name:?} names two different schemas, {} and {}; make all referrers use one version",
                    describe(first),
                    describe(origin)
                )))
            }
            _ => Ok(true),
        }
    }

    fn enter(&mut self, origin: (String, Version)) -> Result<()> {
        if let Some(start) = self.trail.iter().position(|step| *step == origin) {
            let cycle: Vec<_> = self.trail[start..].iter().chain([&origin]).map(describe).collect();
            return Err(Error::schema(format_args!("the references form a cycle: {}", cycle.join(" -> "))));
        }
        if self.trail.len() == MAX_REFERENCE_DEPTH {
            let at = describe(&origin);
            return Err(Error::schema(format_args!("references nest more than {MAX_REFERENCE_DEPTH} deep, at {at}")));
        }
        if self.resolved.len() + self.trail.len() >= MAX_REFERENCES {
            return Err(too_many_references());
        }
        self.trail.push(origin);
        Ok(())
    }
}

pub(crate) fn too_many_references() -> Error {
    Error::schema(format_args!("the schema has more than {MAX_REFERENCES} references, direct and indirect"))
}

fn describe((subject, version): &(String, Version)) -> String {
    format!("{subject:?} version {version}")
}
