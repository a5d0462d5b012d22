//! Regular expressions, as the validator reads them.

use jsonschema::{PatternOptions, Validator};

/// The most steps that one match may take back, and the most bytes that one compiled pattern may hold.
const MAX_BACKTRACKING: usize = 10_000;
const MAX_COMPILED_SIZE: usize = 1 << 20;

/// A pattern for the names of properties.
pub(super) struct Pattern(Validator);

impl Pattern {
    pub(super) fn compile(pattern: &str) -> Option<Self> {
        let limits = PatternOptions::fancy_regex().backtrack_limit(MAX_BACKTRACKING).size_limit(MAX_COMPILED_SIZE);
        let schema = serde_json::json!({ "pattern": pattern });
        jsonschema::options().offline().with_pattern_options(limits).build(&schema).ok().map(Self)
    }

    pub(super) fn is_match(&self, name: &str) -> bool {
        self.0.is_valid(&name.into())
    }
}

/// Why `pattern` is a regular expression in none of the dialects that clients use, if it is not.
///
/// Only the structure is judged, since Java, Python and JavaScript each have escapes and flags of their own.
pub(super) fn syntax_error(pattern: &str) -> Option<String> {
    use fancy_regex::{Error, Expr, ParseError};
    let Err(Error::ParseError(position, cause)) = Expr::parse_tree(pattern) else { return None };
    let is_structural = matches!(
        cause,
        ParseError::UnclosedOpenParen
            | ParseError::InvalidClass
            | ParseError::TrailingBackslash
            | ParseError::TargetNotRepeatable
            | ParseError::GeneralParseError(_)
            | ParseError::RecursionExceeded
    );
    // JavaScript reads `[` inside a class, `[]` and `[^]` in its own way, and Java quotes text after `\Q`.
    let is_class_closed = matches!(cause, ParseError::InvalidClass) && pattern.rfind(']') > pattern.rfind('[');
    let is_dialect = is_class_closed || pattern.contains("\\Q");
    (is_structural && !is_dialect).then(|| format!("{cause} at character {position}"))
}
