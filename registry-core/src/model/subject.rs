//! Subject names and the contexts that qualify them.

use std::borrow::Cow;
use std::fmt;

/// The context of every subject that names none.
#[doc(hidden)]
pub const DEFAULT_CONTEXT: &str = ".";

/// A subject split into its context and its name: `:.eu:orders` is `orders` in `.eu`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[doc(hidden)]
pub struct QualifiedSubject<'a> {
    /// The context, with its leading dot.
    pub context: &'a str,
    /// The name within the context. Empty where the context itself is meant.
    pub name: &'a str,
}

impl<'a> QualifiedSubject<'a> {
    /// Splits a subject. One that names no context lies in the default context.
    pub fn parse(subject: &'a str) -> Self {
        Self::parse_in(DEFAULT_CONTEXT, subject)
    }

    /// Splits a subject. One that names no context lies in `context`.
    pub fn parse_in(context: &'a str, subject: &'a str) -> Self {
        match subject.strip_prefix(':').filter(|rest| rest.starts_with('.')) {
            Some(rest) => {
                let (context, name) = rest.split_once(':').unwrap_or((rest, ""));
                Self { context, name }
            }
            None => Self { context, name: subject },
        }
    }

    /// The registry's spelling, which leaves the default context out.
    pub fn to_text(self) -> Cow<'a, str> {
        match self.context {
            DEFAULT_CONTEXT => self.name.into(),
            context => format!(":{context}:{}", self.name).into(),
        }
    }
}

impl fmt::Display for QualifiedSubject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_text())
    }
}
