//! The words, strings and punctuation of `.proto` text.

use std::fmt::Display;

use schemawire_registry_core::{Error, Result};

use super::{MAX_NAME_LENGTH, MAX_NESTING};

/// The characters that strings escape, each with the letter that follows the backslash.
pub(super) const ESCAPES: [(char, char); 10] = [
    ('\x07', 'a'),
    ('\x08', 'b'),
    ('\x0c', 'f'),
    ('\n', 'n'),
    ('\r', 'r'),
    ('\t', 't'),
    ('\x0b', 'v'),
    ('\\', '\\'),
    ('\'', '\''),
    ('"', '"'),
];

pub(super) struct Scanner<'a> {
    text: &'a str,
    /// Starts at a token, or is empty.
    rest: &'a str,
    /// Where the token last read began.
    previous: &'a str,
    depth: usize,
}

pub(super) fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-' | '.')
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        let mut scanner = Self { text, rest: text, previous: text, depth: 0 };
        scanner.advance(0);
        scanner
    }

    /// Moves past `length` bytes and the blanks and comments after them. An unclosed comment stays, and fits no rule.
    fn advance(&mut self, length: usize) {
        self.previous = self.rest;
        let mut rest = &self.rest[length..];
        self.rest = loop {
            rest = rest.trim_start_matches([' ', '\t', '\r', '\n', '\x0b', '\x0c']);
            if rest.starts_with("//") {
                rest = rest.find('\n').map_or("", |end| &rest[end..]);
            } else if let Some((_, after)) = rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
                rest = after;
            } else {
                break rest;
            }
        };
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn eat(&mut self, punctuation: char) -> bool {
        let found = self.rest.starts_with(punctuation);
        if found {
            self.advance(1);
        }
        found
    }

    pub fn expect(&mut self, punctuation: char) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected(format_args!("`{punctuation}`"))) }
    }

    fn peek_word(&self) -> &'a str {
        let is_number = self.rest.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '-' | '.'));
        let end = self.rest.find(|next| !(is_word_character(next) || is_number && next == '+'));
        &self.rest[..end.unwrap_or(self.rest.len())]
    }

    pub fn eat_word(&mut self, keyword: &str) -> bool {
        let found = self.peek_word() == keyword;
        if found {
            self.advance(keyword.len());
        }
        found
    }

    /// A name, dotted or not, or a number. `what` says which is wanted.
    pub fn word(&mut self, what: &str) -> Result<&'a str> {
        let word = self.peek_word();
        if word.is_empty() {
            return Err(self.expected(what));
        }
        self.advance(word.len());
        if word.len() > MAX_NAME_LENGTH {
            return Err(self.error(format_args!("{what} is longer than {MAX_NAME_LENGTH} characters")));
        }
        Ok(word)
    }

    pub fn integer(&mut self) -> Result<i32> {
        let word = self.word("a number")?;
        let number = match word.to_ascii_lowercase().split_once("0x") {
            Some((sign @ ("" | "-"), digits)) => i32::from_str_radix(&format!("{sign}{digits}"), 16),
            _ => word.parse(),
        };
        number.map_err(|_| self.error(format_args!("expected a 32-bit integer, found `{word}`")))
    }

    pub fn at_string(&self) -> bool {
        self.rest.starts_with(['"', '\''])
    }

    /// One string, or several in a row joined.
    pub fn string(&mut self) -> Result<String> {
        if !self.at_string() {
            return Err(self.expected("a quoted string"));
        }
        let mut value = String::new();
        while let Some(quote @ ('"' | '\'')) = self.peek() {
            let after = unescape(&self.rest[1..], Some(quote), &mut value);
            let after =
                after.ok_or_else(|| self.error_at(self.rest, "the string is not closed, or has a bad escape"))?;
            self.advance(self.rest.len() - after.len());
        }
        Ok(value)
    }

    /// Counts `levels` more levels of nesting, until [`Self::leave`].
    pub fn enter(&mut self, levels: usize) -> Result<()> {
        self.depth += levels;
        if self.depth > MAX_NESTING {
            return Err(self.error(format_args!("the schema nests more than {MAX_NESTING} deep")));
        }
        Ok(())
    }

    pub fn leave(&mut self, levels: usize) {
        self.depth -= levels;
    }

    /// An error about the next token.
    pub fn expected(&self, what: impl Display) -> Error {
        let found = match (self.peek(), self.peek_word()) {
            (None, _) => "the end of the text".to_owned(),
            _ if self.rest.starts_with("/*") => "a comment that is not closed".to_owned(),
            (Some(character), "") => format!("`{}`", character.escape_debug()),
            (_, word) => format!("`{word:.40}`"),
        };
        self.error_at(self.rest, format_args!("expected {what}, found {found}"))
    }

    /// An error about the token last read.
    pub fn error(&self, message: impl Display) -> Error {
        self.error_at(self.previous, message)
    }

    fn error_at(&self, place: &str, message: impl Display) -> Error {
        let before = &self.text[..self.text.len() - place.len()];
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|&character| character != '\n').count() + 1;
        Error::schema(format_args!("line {line}, column {column}: {message}"))
    }
}

/// Appends the characters of `text` up to `quote`, or all of them, and returns what follows.
///
/// A numeric escape gives the character with that code, as it does in Confluent's registry.
pub(super) fn unescape<'a>(text: &'a str, quote: Option<char>, out: &mut String) -> Option<&'a str> {
    let mut characters = text.chars();
    loop {
        match characters.next() {
            end if end == quote => return Some(characters.as_str()),
            Some('\\') => {
                let escape = characters.as_str();
                let (digits, radix, most) = match characters.next()? {
                    'x' | 'X' => (characters.as_str(), 16, 2),
                    '0'..='7' => (escape, 8, 3),
                    letter => {
                        out.push(ESCAPES.iter().find(|(_, known)| *known == letter).map_or(letter, |(raw, _)| *raw));
                        continue;
                    }
                };
                let length = digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
                out.push(char::from_u32(u32::from_str_radix(&digits[..length], radix).ok()?)?);
                characters = digits[length..].chars();
            }
            other => out.push(other?),
        }
    }
}
