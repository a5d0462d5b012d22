//! Rust names for Avro names.

use std::collections::HashMap;

use heck::{ToSnakeCase, ToUpperCamelCase};

/// What the generated code itself calls by a simple name.
const RESERVED_TYPES: &str =
    "BTreeMap Box Default Deserialize Err None Ok Option Result Self Serialize Some String Vec";

/// The keywords of every edition that `r#` can escape.
const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum extern false final fn \
    for gen if impl in let loop macro match mod move mut override priv pub ref return static struct trait true try type \
    typeof unsafe unsized use virtual where while yield";

/// Names that must differ from each other.
#[derive(Default)]
pub(super) struct Scope {
    /// Each name in use, with the last number that was added to it to make another.
    taken: HashMap<String, usize>,
}

impl Scope {
    pub(super) fn of_types() -> Self {
        Self::without(RESERVED_TYPES)
    }

    pub(super) fn of_variants() -> Self {
        Self::without("Self")
    }

    fn without(words: &str) -> Self {
        Self { taken: words.split(' ').map(|word| (word.to_owned(), 1)).collect() }
    }

    pub(super) fn is_free(&self, name: &str) -> bool {
        !self.taken.contains_key(name)
    }

    /// `wanted`, with a number after it if it is taken.
    pub(super) fn claim(&mut self, wanted: String) -> String {
        let mut name = wanted.clone();
        while !self.is_free(&name) {
            let number = self.taken.entry(wanted.clone()).and_modify(|number| *number += 1).or_default();
            name = format!("{wanted}{number}");
        }
        self.taken.insert(name.clone(), 1);
        name
    }
}

/// The name of a type or a variant.
pub(super) fn pascal_case(name: &str) -> String {
    match ascii(name).to_upper_camel_case() {
        name if name.starts_with(|c: char| c.is_ascii_alphabetic()) => name,
        name => format!("Value{name}"),
    }
}

/// The name of a field, which may still be a keyword.
pub(super) fn snake_case(name: &str) -> String {
    match ascii(name).to_snake_case() {
        name if name.is_empty() => "field".to_owned(),
        name if name.starts_with(|c: char| c.is_ascii_digit()) => format!("field_{name}"),
        name if ["crate", "self", "super"].contains(&name.as_str()) => name + "_",
        name => name,
    }
}

pub(super) fn escape_keyword(name: &str) -> String {
    if KEYWORDS.split(' ').any(|keyword| keyword == name) { format!("r#{name}") } else { name.to_owned() }
}

/// Older registries took letters that Rust does not take, or warns of.
fn ascii(name: &str) -> String {
    name.chars().map(|c| if c.is_ascii() { c.to_string() } else { format!("u{:x}", u32::from(c)) }).collect()
}

/// What serde's `rename_all = "camelCase"` makes of a field.
pub(super) fn as_camel_case(field: &str) -> String {
    let mut words = field.split('_').filter(|word| !word.is_empty());
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
}

/// What serde's `rename_all = "SCREAMING_SNAKE_CASE"` makes of a variant.
pub(super) fn as_screaming_snake_case(variant: &str) -> String {
    let mut name = String::new();
    for c in variant.chars() {
        name.extend((c.is_uppercase() && !name.is_empty()).then_some('_'));
        name.push(c.to_ascii_uppercase());
    }
    name
}
