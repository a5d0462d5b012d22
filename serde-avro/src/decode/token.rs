//! Reading any value without knowing its Rust type. Every path but the shortest goes through here.

use std::borrow::Cow;
use std::fmt::{self, Display};

use schemawire_registry_core::{Error, Result};
use uuid::Uuid;

use super::input::{Blocks, Input, utf8};
use super::plan::{About, Action, Field, Node, Op, Record, Symbol};
use crate::label::Form;
use crate::logical::Parts;
use crate::logical::decimal::Decimal;
use crate::logical::duration::Duration;
use crate::logical::temporal::{Moment, Temporal};
use crate::schema::LogicalType;

/// A single value, or the start of one that holds others.
pub(crate) enum Token<'p, 'de> {
    Null,
    Boolean(bool),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Bytes(Cow<'de, [u8]>),
    Text(&'de str),
    /// The reader's position and symbol.
    Symbol(u32, &'p str),
    Array(&'p Node),
    Map(&'p Node),
    Record(&'p Record),
}

/// The value of a logical type. It prints as the text that Rust's libraries parse.
pub(crate) enum Meaning {
    Decimal(Decimal),
    Uuid(Uuid),
    Moment(Moment),
    Duration(Duration),
}

impl<'p, 'de> Input<'p, 'de> {
    /// Does what must come first and reads a union's index, which leaves the node of the value itself.
    #[inline]
    pub(crate) fn settle(&mut self, node: &'p Node) -> Result<&'p Node> {
        if let Op::Prepared(_) | Op::Nullable(..) | Op::Union(_) = node.op { self.unwrap(node) } else { Ok(node) }
    }

    /// The same, or `None` if the value is null.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn non_null(&mut self, node: &'p Node) -> Result<Option<&'p Node>> {
        match (&node.op, self.rest) {
            (Op::Nullable(null_tag, _), [tag, rest @ ..]) if tag == null_tag => {
                self.rest = rest;
                Ok(None)
            }
            (Op::Nullable(null_tag, pair), [tag, rest @ ..]) if *tag == null_tag ^ 2 => {
                self.rest = rest;
                Ok(Some(&pair[1]))
            }
            _ => Ok(Some(self.settle(node)?).filter(|value| !matches!(value.op, Op::Null))),
        }
    }

    fn unwrap(&mut self, mut node: &'p Node) -> Result<&'p Node> {
        loop {
            node = match &node.op {
                Op::Prepared(prepared) => {
                    self.perform(&prepared.actions)?;
                    &prepared.then
                }
                Op::Nullable(null_tag, pair) => {
                    let index = *self.pick(&[0, 1], "a union's index")?;
                    &pair[index ^ usize::from(null_tag / 2)]
                }
                Op::Union(branches) => self.pick(branches, "a union's index")?,
                _ => return Ok(node),
            }
        }
    }

    pub(super) fn perform(&mut self, actions: &'p [Action]) -> Result<()> {
        for action in actions {
            match action {
                Action::Skip(field) => self.skip(&field.node).map_err(|error| error.in_field(&field.name))?,
                Action::Substitute(default) => {
                    self.suspended.get_or_insert(self.rest);
                    self.rest = default;
                }
                Action::Resume => self.rest = self.suspended.take().unwrap_or_default(),
                Action::CountEmpty => {
                    let left = self.empty_values_left.checked_sub(1);
                    self.empty_values_left = left.ok_or_else(|| self.too_many_empty_values())?;
                }
            }
        }
        Ok(())
    }

    /// Passes over a value.
    #[inline]
    pub(super) fn skip(&mut self, node: &'p Node) -> Result<()> {
        let node = self.settle(node)?;
        match node.op {
            Op::Null => Ok(()),
            Op::String | Op::Bytes => self.bytes().map(drop),
            Op::Int | Op::Long => self.long().map(drop),
            _ => self.skip_other(node),
        }
    }

    #[inline(never)]
    fn skip_other(&mut self, node: &'p Node) -> Result<()> {
        match &node.op {
            Op::Enum(symbols) => self.symbol(symbols).map(drop),
            Op::Array(item) => self.each_item(|input| input.skip(item)),
            Op::Map(value) => self.each_entry(|input, _| input.skip(value)),
            Op::Record(slot) => self.each_field(self.record(*slot), |input, field| input.skip(&field.node)),
            op => self.token_for(op, &node.about).map(drop),
        }
    }

    /// The value of a settled node, in the writer's unit or scale.
    #[inline]
    pub(crate) fn token(&mut self, node: &'p Node) -> Result<Token<'p, 'de>> {
        self.token_for(&node.op, &node.about)
    }

    /// The same if the node is one of the usual scalars and has no logical type. Inlined into a `match`, the token
    /// never goes through memory.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn plain_token(&mut self, node: &'p Node) -> Result<Option<Token<'p, 'de>>> {
        Ok(Some(match node.op {
            _ if node.about.logical.is_some() => return Ok(None),
            Op::Null => Token::Null,
            Op::Boolean => Token::Boolean(self.boolean()?),
            Op::Int => Token::Int(self.int()?),
            Op::Long => Token::Long(self.long()?),
            Op::Double => Token::Double(f64::from_le_bytes(self.array()?)),
            Op::String => Token::Text(self.text()?),
            _ => return Ok(None),
        }))
    }

    /// The value of a settled node, as the reader's underlying type has it.
    #[inline]
    pub(crate) fn underlying(&mut self, node: &'p Node) -> Result<Token<'p, 'de>> {
        self.token(node)?.underlying(node)
    }

    fn token_for(&mut self, op: &'p Op, about: &About) -> Result<Token<'p, 'de>> {
        let form = about.label.form;
        Ok(match op {
            Op::Null => Token::Null,
            Op::Boolean => Token::Boolean(self.boolean()?),
            Op::Int => Token::Int(self.int()?),
            Op::Long => Token::Long(self.long()?),
            Op::Float => Token::Float(f32::from_le_bytes(self.array()?)),
            Op::Double => Token::Double(f64::from_le_bytes(self.array()?)),
            Op::Bytes => Token::Bytes(self.bytes()?.into()),
            Op::Fixed(size) => Token::Bytes(self.take(*size as i64)?.into()),
            Op::String => Token::Text(self.text()?),
            Op::Remainder if form == Form::String => Token::Text(utf8(std::mem::take(&mut self.rest))?),
            Op::Remainder => Token::Bytes(std::mem::take(&mut self.rest).into()),
            Op::Enum(symbols) => {
                let (position, symbol) = self.symbol(symbols)?.resolved(about)?;
                Token::Symbol(position, symbol)
            }
            Op::Array(item) => Token::Array(item),
            Op::Map(value) => Token::Map(value),
            Op::Record(slot) => Token::Record(self.record(*slot)),
            Op::Rescaled(op) => self.token_for(op, about)?,
            Op::Promoted(op) => match self.token_for(op, about)? {
                Token::Long(value) if form == Form::Float => Token::Float(value as f32),
                Token::Long(value) => Token::Double(value as f64),
                Token::Float(value) => Token::Double(value.into()),
                token => token,
            },
            Op::Mismatch(mismatch) => return Err(self.lose(mismatch.error.clone())),
            Op::Nullable(..) | Op::Union(_) | Op::Prepared(_) => unreachable!("the node is settled"),
        })
    }

    #[inline]
    pub(super) fn symbol(&mut self, symbols: &'p [Symbol]) -> Result<&'p Symbol> {
        self.pick(symbols, "an enum's index")
    }

    pub(crate) fn each_item(&mut self, mut read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut blocks = Blocks::open(self)?;
        while blocks.advance(self)? {
            read(self).map_err(|error| self.lose(error.at_index(blocks.index)))?;
        }
        blocks.close(self)
    }

    pub(crate) fn each_entry(&mut self, mut read: impl FnMut(&mut Self, &'de str) -> Result<()>) -> Result<()> {
        let mut blocks = Blocks::open(self)?;
        while blocks.advance(self)? {
            let key = self.text().map_err(|error| self.lose(error))?;
            read(self, key).map_err(|error| self.lose(error.at_key(key)))?;
        }
        blocks.close(self)
    }

    pub(crate) fn each_field(
        &mut self,
        record: &'p Record,
        mut read: impl FnMut(&mut Self, &'p Field) -> Result<()>,
    ) -> Result<()> {
        self.descend()?;
        for field in &record.fields {
            read(self, field).map_err(|error| self.lose(error.in_field(&field.name)))?;
        }
        self.close_record(record)
    }

    #[inline]
    pub(super) fn close_record(&mut self, record: &'p Record) -> Result<()> {
        let result = if record.trailer.is_empty() { Ok(()) } else { self.perform(&record.trailer) };
        self.ascend();
        result
    }
}

impl Symbol {
    pub(super) fn resolved(&self, about: &About) -> Result<(u32, &str)> {
        let unknown = || Error::data(format_args!("the reader's {} has no symbol {}", about.label, self.written));
        self.read.as_ref().map(|(position, symbol)| (*position, &**symbol)).ok_or_else(unknown)
    }
}

impl Token<'_, '_> {
    /// Converts to the reader's unit or scale, or fails if that would change the value.
    #[inline]
    pub(crate) fn underlying(self, node: &Node) -> Result<Self> {
        match (&node.op, node.about.logical, node.about.label.logical) {
            (Op::Rescaled(_), Some(written), Some(wanted)) => self.rescaled(written, wanted, node.about.label.form),
            _ => Ok(self),
        }
    }

    fn rescaled(self, written: LogicalType, wanted: LogicalType, form: Form) -> Result<Self> {
        match (self, Temporal::of(written).zip(Temporal::of(wanted))) {
            (Self::Long(count), Some((from, to))) => Ok(Self::Long(from.convert(count, to)?)),
            (Self::Int(count), Some((from, to))) => Ok(Self::Long(from.convert(count.into(), to)?)),
            (Self::Bytes(bytes), _) => {
                let mut rescaled = Vec::new();
                Decimal::from_bytes(&bytes, written)?.append(&mut rescaled, wanted, form.size())?;
                Ok(Self::Bytes(rescaled.into()))
            }
            (token, _) => Ok(token),
        }
    }

    /// What the value means, unless its type is plain or it is a time beyond the calendar.
    pub(crate) fn meaning(&self, node: &Node) -> Result<Option<Meaning>> {
        let Some(logical) = node.about.logical else { return Ok(None) };
        if node.about.is_unit_unknown {
            return Err(Error::schema(format_args!(
                "the writer's schema gives this value no unit or scale; if it is a {}, give the reader's schema as text",
                node.about.label
            )));
        }
        let moment = |count: i64| Temporal::of(logical)?.moment(count).map(Meaning::Moment);
        Ok(match (self, logical) {
            (Self::Int(count), _) => moment((*count).into()),
            (Self::Long(count), _) => moment(*count),
            (Self::Bytes(bytes), LogicalType::Uuid) => Uuid::from_slice(bytes).ok().map(Meaning::Uuid),
            (Self::Bytes(bytes), LogicalType::Duration) => {
                bytes[..].try_into().ok().map(Duration::from_bytes).map(Meaning::Duration)
            }
            (Self::Bytes(bytes), _) => Some(Meaning::Decimal(Decimal::from_bytes(bytes, logical)?)),
            _ => None,
        })
    }
}

impl Meaning {
    /// The tuple that the `time` crate, or any type of duration, reads.
    pub(super) fn parts(&self, length: Option<usize>) -> Result<Option<Parts>> {
        match self {
            Self::Moment(moment) => Ok(Some(moment.parts(length))),
            Self::Duration(duration) if length.is_none_or(|length| length == 2) => duration.parts().map(Some),
            _ => Ok(None),
        }
    }
}

impl Display for Meaning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decimal(decimal) => decimal.fmt(f),
            Self::Uuid(uuid) => uuid.fmt(f),
            Self::Moment(moment) => moment.fmt(f),
            Self::Duration(duration) => duration.fmt(f),
        }
    }
}
