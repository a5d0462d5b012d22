//! Reading Avro as JSON text, with no value in between.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use schemawire_registry_core::json::{self, Syntax};
use schemawire_registry_core::{Error, Result};
use serde::Serialize;

use super::{AvroJson, PlainJson};
use crate::decode::{FromAvro, Input, Node, Token, ValueReader};
use crate::encode::Style;
use crate::label::Form;
use crate::logical::with_text;

pub(crate) fn base64_text(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(bytes)
}

/// JSON has no numbers for these. The names are Java's.
pub(crate) fn non_finite_text(value: f64) -> Option<&'static str> {
    match value {
        f64::INFINITY => Some("Infinity"),
        f64::NEG_INFINITY => Some("-Infinity"),
        _ => value.is_nan().then_some("NaN"),
    }
}

/// The `f64` that prints as `value` does: 0.1 and not 0.10000000149011612.
pub(crate) fn widen(value: f32) -> f64 {
    with_text(&value, str::parse).unwrap_or(value.into())
}

pub(crate) fn json_text(reader: ValueReader<'_, '_, '_>, style: Style) -> Result<String> {
    let (input, node) = reader.open();
    let mut printer = Printer { text: Vec::with_capacity(3 * input.len() + 64), style };
    printer.value(input, node)?;
    String::from_utf8(printer.text).map_err(Error::data)
}

struct Printer {
    text: Vec<u8>,
    style: Style,
}

impl Printer {
    fn value<'p>(&mut self, input: &mut Input<'p, '_>, node: &'p Node) -> Result<()> {
        let node = input.settle(node)?;
        let about = &node.about;
        if self.style != Style::AvroJson || about.branch.is_none() || about.label.form == Form::Null {
            return self.bare_value(input, node);
        }
        self.text.push(b'{');
        self.name(about.label.type_name());
        self.bare_value(input, node)?;
        self.close(b'}')
    }

    fn bare_value<'p>(&mut self, input: &mut Input<'p, '_>, node: &'p Node) -> Result<()> {
        match input.plain_token(node)? {
            Some(Token::Null) => self.scalar(&()),
            Some(Token::Boolean(value)) => self.scalar(&value),
            Some(Token::Int(value)) => self.scalar(&value),
            Some(Token::Long(value)) => self.scalar(&value),
            Some(Token::Double(value)) if value.is_finite() => self.scalar(&value),
            Some(Token::Double(value)) => self.scalar(&non_finite_text(value)),
            Some(Token::Text(text)) => self.scalar(text),
            _ => self.other_value(input, node),
        }
    }

    #[inline(never)]
    fn other_value<'p>(&mut self, input: &mut Input<'p, '_>, node: &'p Node) -> Result<()> {
        let token = input.token(node)?;
        if self.style == Style::PlainJson
            && let Some(meaning) = token.meaning(node)?
        {
            return with_text(&meaning, |text| self.scalar(text));
        }
        match token.underlying(node)? {
            Token::Null => self.scalar(&()),
            Token::Boolean(value) => self.scalar(&value),
            Token::Int(value) => self.scalar(&value),
            Token::Long(value) => self.scalar(&value),
            Token::Float(value) if value.is_finite() => self.scalar(&value),
            Token::Double(value) if value.is_finite() => self.scalar(&value),
            Token::Float(value) => self.scalar(&non_finite_text(value.into())),
            Token::Double(value) => self.scalar(&non_finite_text(value)),
            Token::Bytes(bytes) if self.style == Style::PlainJson => self.scalar(&base64_text(&bytes)),
            Token::Bytes(bytes) => self.scalar(&bytes.iter().copied().map(char::from).collect::<String>()),
            Token::Text(text) => self.scalar(text),
            Token::Symbol(_, symbol) => self.scalar(symbol),
            Token::Array(item) => {
                self.text.push(b'[');
                input.each_item(|input| self.element(input, item))?;
                self.close(b']')
            }
            Token::Map(value) => {
                self.text.push(b'{');
                input.each_entry(|input, key| {
                    self.scalar(key)?;
                    self.text.push(b':');
                    self.element(input, value)
                })?;
                self.close(b'}')
            }
            Token::Record(record) => {
                self.text.push(b'{');
                input.each_field(record, |input, field| {
                    self.name(&field.name);
                    self.element(input, &field.node)
                })?;
                self.close(b'}')
            }
        }
    }

    fn element<'p>(&mut self, input: &mut Input<'p, '_>, node: &'p Node) -> Result<()> {
        self.value(input, node)?;
        self.text.push(b',');
        Ok(())
    }

    /// Ends an array or an object, in place of the comma after its last element.
    fn close(&mut self, bracket: u8) -> Result<()> {
        self.text.pop_if(|last| *last == b',');
        self.text.push(bracket);
        Ok(())
    }

    fn name(&mut self, name: &str) {
        _ = self.scalar(name);
        self.text.push(b':');
    }

    fn scalar(&mut self, value: &(impl Serialize + ?Sized)) -> Result<()> {
        serde_json::to_writer(&mut self.text, value).map_err(Error::data)
    }
}

impl FromAvro<'_> for PlainJson {
    fn read(reader: ValueReader<'_, '_, '_>) -> Result<Self> {
        json_text(reader, Style::PlainJson).map(Self)
    }
}

impl FromAvro<'_> for AvroJson {
    fn read(reader: ValueReader<'_, '_, '_>) -> Result<Self> {
        json_text(reader, Style::AvroJson).map(Self)
    }
}

impl FromAvro<'_> for AvroJson<serde_json::Value> {
    fn read(reader: ValueReader<'_, '_, '_>) -> Result<Self> {
        // The decoder has bounded the depth already, and serde_json's own limit is lower.
        let syntax = Syntax { relaxed: false, max_depth: usize::MAX };
        Ok(Self(json::parse(&json_text(reader, Style::AvroJson)?, syntax)?.to_serde()))
    }
}
