//! The value of `sasl.jaas.config`.

use std::collections::BTreeMap;

use super::{Properties, simple_name};
use crate::{Error, Result};

/// One JAAS login module and its options: `…PlainLoginModule required username="a" password="b";`.
pub struct Jaas {
    module: String,
    options: BTreeMap<String, String>,
}

impl Jaas {
    /// Parses `sasl.jaas.config`, if it is set.
    ///
    /// # Errors
    /// A `Config` error that quotes nothing of the value.
    pub fn from_properties(properties: &Properties) -> Result<Option<Self>> {
        let parse = |text| {
            Self::parse(text).ok_or_else(|| {
                Error::config(
                    "sasl.jaas.config must be one login module, such as \
                     `org.apache.kafka.common.security.plain.PlainLoginModule required username=\"…\" password=\"…\";`",
                )
            })
        };
        properties.non_empty("sasl.jaas.config").map(parse).transpose()
    }

    fn parse(text: &str) -> Option<Self> {
        let mut rest = text;
        let module = take_word(&mut rest)?;
        let flag = take_word(&mut rest)?;
        ["required", "requisite", "sufficient", "optional"].iter().find(|known| flag.eq_ignore_ascii_case(known))?;
        let mut options = BTreeMap::new();
        while !matches!(rest.trim(), "" | ";") {
            let name = take_word(&mut rest)?;
            rest = rest.trim_start().strip_prefix('=')?;
            options.insert(name, take_word(&mut rest)?);
        }
        Some(Self { module, options })
    }

    /// The module's class, without its package.
    pub fn module(&self) -> &str {
        simple_name(&self.module)
    }

    /// Every option and its value.
    pub fn options(&self) -> impl Iterator<Item = (&str, &str)> {
        self.options.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The value of an option.
    pub fn get(&self, option: &str) -> Option<&str> {
        self.options.get(option).map(String::as_str)
    }

    /// The value of an option that must be there.
    ///
    /// # Errors
    /// A `Config` error naming the option.
    pub fn require(&self, option: &str) -> Result<&str> {
        self.get(option).ok_or_else(|| Error::config(format_args!("sasl.jaas.config has no {option} option")))
    }
}

impl std::fmt::Debug for Jaas {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Jaas").field("module", &self.module).finish_non_exhaustive()
    }
}

/// Takes a bare or quoted word, with the escapes of Java's `StreamTokenizer`, which Kafka parses it with.
fn take_word(rest: &mut &str) -> Option<String> {
    let text = rest.trim_start();
    let Some(quote) = text.chars().next().filter(|first| matches!(first, '"' | '\'')) else {
        let end = text.find(|c: char| c.is_whitespace() || matches!(c, '=' | ';')).unwrap_or(text.len());
        *rest = &text[end..];
        return (end > 0).then(|| text[..end].to_owned());
    };
    let mut word = String::new();
    let mut chars = text[1..].chars();
    loop {
        let next = match chars.next()? {
            closing if closing == quote => break,
            '\\' => take_escape(&mut chars)?,
            plain => plain,
        };
        word.push(next);
    }
    *rest = chars.as_str();
    Some(word)
}

fn take_escape(chars: &mut std::str::Chars<'_>) -> Option<char> {
    let text = chars.as_str();
    let most_digits = if text.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
    let digits = text.bytes().take(most_digits).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
    if digits > 0 {
        *chars = text[digits..].chars();
        return u8::from_str_radix(&text[..digits], 8).ok().map(char::from);
    }
    Some(match chars.next()? {
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        other => other,
    })
}
