//! Full names, and the rules for spelling them.

use std::fmt;

/// The full name of a record, enum or fixed type.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(String);

impl Name {
    /// The name that `written` has inside `namespace`. A dot makes it a full name already.
    pub fn new(written: &str, namespace: &str) -> Self {
        match written.rsplit_once('.').unwrap_or((namespace, written)) {
            ("", simple) => Self(simple.to_owned()),
            (namespace, simple) => Self(format!("{namespace}.{simple}")),
        }
    }

    /// The name with its namespace, such as `shop.Order`.
    pub fn full(&self) -> &str {
        &self.0
    }

    /// The name without its namespace.
    pub fn simple(&self) -> &str {
        self.0.rsplit_once('.').map_or(&self.0, |(_, simple)| simple)
    }

    /// The namespace, which is empty if there is none.
    pub fn namespace(&self) -> &str {
        self.0.rsplit_once('.').map_or("", |(namespace, _)| namespace)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Whether `word` can name a type, field or symbol. Older registries took the letters and digits of any script.
pub(super) fn is_identifier(word: &str, ascii_only: bool) -> bool {
    word.starts_with(|c: char| c == '_' || c.is_alphabetic())
        && word.chars().all(|c| c == '_' || c.is_alphanumeric())
        && (!ascii_only || word.is_ascii())
}
