//! The parser. It keeps its own stack, and leaves the escapes in strings to `serde_json`.

use std::fmt::Display;
use std::mem::take;

use super::number::NON_FINITE;
use super::{Number, Object, Value};
use crate::{Error, Result};

/// The most characters in one number, as in Java's parser.
const MAX_NUMBER_LENGTH: usize = 1_000;

/// What a text may hold.
#[derive(Clone, Copy, Debug)]
pub struct Syntax {
    /// Whether `//` and `/* */` comments and the bare words `NaN`, `Infinity` and `-Infinity` are allowed.
    pub relaxed: bool,
    /// The most arrays and objects around any value.
    pub max_depth: usize,
}

/// Parses `text`, after any byte order mark. A repeated key keeps its first place and takes its last value.
///
/// # Errors
/// [`ErrorKind::Schema`](crate::ErrorKind::Schema), with the line and column.
pub fn parse(text: &str, syntax: Syntax) -> Result<Value> {
    let mut parser = Parser { text: text.strip_prefix('\u{feff}').unwrap_or(text), position: 0, syntax };
    let value = parser.value()?;
    match parser.peek()? {
        None => Ok(value),
        Some(_) => Err(parser.expected("the end of the text")),
    }
}

struct Parser<'a> {
    text: &'a str,
    position: usize,
    syntax: Syntax,
}

/// A container that has been opened; for an object, with the key whose value comes next.
enum Open {
    Array(Vec<Value>),
    Object(Object, String),
}

impl<'a> Parser<'a> {
    fn value(&mut self) -> Result<Value> {
        let mut open = Vec::new();
        loop {
            let Some(mut value) = self.begin(&mut open)? else { continue };
            loop {
                value = match open.last_mut() {
                    None => return Ok(value),
                    Some(Open::Array(items)) => {
                        items.push(value);
                        if self.continues(b']')? {
                            break;
                        }
                        Value::Array(take(items))
                    }
                    Some(Open::Object(members, key)) => {
                        members.insert(take(key), value);
                        if self.continues(b'}')? {
                            *key = self.key()?;
                            break;
                        }
                        Value::Object(take(members))
                    }
                };
                open.pop();
            }
        }
    }

    /// Reads a scalar or an empty container, or else opens a container.
    fn begin(&mut self, open: &mut Vec<Open>) -> Result<Option<Value>> {
        if matches!(self.peek()?, Some(b'[' | b'{')) && open.len() == self.syntax.max_depth {
            return Err(self.error(format_args!("the text nests more than {} deep", self.syntax.max_depth)));
        }
        if self.eat(b'[')? {
            if self.eat(b']')? {
                return Ok(Some(Value::Array(Vec::new())));
            }
            open.push(Open::Array(Vec::new()));
        } else if self.eat(b'{')? {
            if self.eat(b'}')? {
                return Ok(Some(Value::Object(Object::new())));
            }
            open.push(Open::Object(Object::new(), self.key()?));
        } else if self.peek()? == Some(b'"') {
            return Ok(Some(Value::String(self.string()?)));
        } else {
            return self.word().map(Some);
        }
        Ok(None)
    }

    fn continues(&mut self, close: u8) -> Result<bool> {
        let more = self.eat(b',')?;
        if more || self.eat(close)? { Ok(more) } else { Err(self.expected(format_args!("`,` or `{}`", close as char))) }
    }

    fn key(&mut self) -> Result<String> {
        if self.peek()? != Some(b'"') {
            return Err(self.expected("a key in double quotes"));
        }
        let key = self.string()?;
        if self.eat(b':')? { Ok(key) } else { Err(self.expected("`:`")) }
    }

    fn string(&mut self) -> Result<String> {
        let contents = &self.rest()[1..];
        match contents.bytes().enumerate().find(|(_, byte)| matches!(byte, b'"' | b'\\' | ..b' ')) {
            Some((length, b'"')) => {
                self.position += length + 2;
                Ok(contents[..length].to_owned())
            }
            _ => self.escaped_string(),
        }
    }

    fn escaped_string(&mut self) -> Result<String> {
        let mut strings = serde_json::Deserializer::from_str(self.rest()).into_iter::<String>();
        match strings.next() {
            Some(Ok(string)) => {
                self.position += strings.byte_offset();
                Ok(string)
            }
            Some(Err(error)) if !error.is_eof() => {
                let cause = error.to_string();
                Err(self.error(format_args!("{} in the string", cause.split(" at line").next().unwrap_or(&cause))))
            }
            _ => Err(self.error("no closing quote for the string")),
        }
    }

    fn word(&mut self) -> Result<Value> {
        let rest = self.rest();
        let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.');
        let word = &rest[..rest.bytes().take_while(is_in_word).count()];
        let value = match word {
            "null" => Value::Null,
            "true" | "false" => Value::Bool(word == "true"),
            _ if word.len() > MAX_NUMBER_LENGTH => {
                return Err(self.error(format_args!("a number has more than {MAX_NUMBER_LENGTH} characters")));
            }
            _ if is_number(word) || self.syntax.relaxed && NON_FINITE.contains(&word) => {
                Value::Number(Number::spelled(word))
            }
            "" => return Err(self.expected("a value")),
            _ => return Err(self.error(format_args!("expected a value, found `{word}`"))),
        };
        self.position += word.len();
        Ok(value)
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> Result<bool> {
        let found = self.peek()? == Some(byte);
        self.position += usize::from(found);
        Ok(found)
    }

    /// Moves to the next byte that is neither white space nor part of a comment.
    #[inline]
    fn peek(&mut self) -> Result<Option<u8>> {
        match self.text.as_bytes().get(self.position) {
            Some(&byte) if byte > b' ' && byte != b'/' => Ok(Some(byte)),
            _ => self.peek_past_space(),
        }
    }

    fn peek_past_space(&mut self) -> Result<Option<u8>> {
        loop {
            let rest = self.rest();
            self.position += match rest.as_bytes() {
                [b' ' | b'\t' | b'\n' | b'\r', ..] => 1,
                [b'/', b'/', ..] if self.syntax.relaxed => rest.find(['\n', '\r']).unwrap_or(rest.len()),
                [b'/', b'*', ..] if self.syntax.relaxed => {
                    rest[2..].find("*/").ok_or_else(|| self.error("no closing `*/` for the comment"))? + 4
                }
                bytes => return Ok(bytes.first().copied()),
            };
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    fn expected(&self, what: impl Display) -> Error {
        match self.rest().chars().next() {
            Some(found) => self.error(format_args!("expected {what}, found {found:?}")),
            None => self.error(format_args!("expected {what}, found the end of the text")),
        }
    }

    fn error(&self, cause: impl Display) -> Error {
        let before = &self.text[..self.position];
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        Error::schema(format_args!("invalid JSON: {cause} at line {line}, column {column}"))
    }
}

fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        && serde_json::from_str::<serde::de::IgnoredAny>(word).is_ok()
}
