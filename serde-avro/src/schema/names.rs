//! What a text defines and what it lacks, for finding the references between files.

use schemawire_registry_core::Result;

use super::{Name, parse};

/// The named types that a text mentions.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Names {
    /// The top-level type, if the text defines it and it has a name.
    pub root: Option<Name>,
    /// All that it defines.
    pub defined: Vec<Name>,
    /// Those that a reference must define. A simple name is given in the namespace around it, though a type without a
    /// namespace would also do.
    pub needed: Vec<Name>,
}

impl Names {
    /// Reads a text without its references.
    ///
    /// # Errors
    /// A `Schema` error if no references could make it valid.
    pub fn of(text: &str) -> Result<Self> {
        parse::names(text)
    }
}
