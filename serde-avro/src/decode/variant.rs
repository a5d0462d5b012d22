//! Reading Rust enums from Avro enums and from the branches of unions.

use schemawire_registry_core::{Error, Result};
use serde::de::value::{StrDeserializer, U64Deserializer};
use serde::de::{DeserializeSeed, Deserializer, EnumAccess, VariantAccess, Visitor};

use super::ValueReader;
use super::input::Input;
use super::plan::{EnumKey, Names, Node, Op, Symbol};
use super::probe::Shape;
use super::token::Token;
use crate::label::{Class, Form, Label};

/// The variant that reads a type.
#[derive(Clone, Copy, Debug)]
pub(super) enum Choice {
    /// The one that the value itself names.
    Symbol,
    Name(&'static str),
    /// The index under which the variant was probed.
    Index(u64),
    /// None, unless one is marked `#[serde(other)]`.
    Unknown,
    Ambiguous,
}

impl<'p, 'de> Input<'p, 'de> {
    #[inline]
    pub(super) fn visit_variant<V: Visitor<'de>>(
        &mut self,
        mut node: &'p Node,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        if !matches!(node.op, Op::Enum(_)) {
            node = self.settle(node)?;
        }
        let key = (Names::of(variants), typeid::of::<V>());
        let choice = match node.about.variants.get(key) {
            Some(choice) => *choice,
            None => match self.choose(node, key, variants) {
                Ok(choice) => choice,
                Err(unprobed) => {
                    self.plan.shapes.probe(key, unprobed, visitor);
                    self.has_probed = true;
                    return Err(self.fail("the variants are being probed"));
                }
            },
        };
        let symbol = match (choice, &node.op) {
            (Choice::Symbol, Op::Enum(symbols)) => match self.symbol(symbols)? {
                Symbol { written, is_known: true, .. } => written,
                symbol => symbol.stand_in(node, variants)?,
            },
            (Choice::Symbol, _) => match self.token(node)? {
                Token::Text(text) => text,
                _ => return Err(self.wrong_type(node, &visitor)),
            },
            _ => return self.visit_branch(node, choice, variants, visitor),
        };
        visitor.visit_enum(StrDeserializer::new(symbol))
    }

    fn visit_branch<V: Visitor<'de>>(
        &mut self,
        node: &'p Node,
        choice: Choice,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.descend()?;
        self.unused_readers = self.unused_readers.wrapping_add(1);
        let result = visitor.visit_enum(Branch { input: self, node, choice, variants });
        self.ascend();
        result
    }

    /// The choice, or else the index of a variant that must be probed first.
    #[cold]
    fn choose(&self, node: &Node, key: EnumKey, variants: &'static [&'static str]) -> Result<Choice, usize> {
        let label = &node.about.label;
        let names = label.rust_names();
        let by_name = names.iter().find_map(|name| variants.iter().find(|variant| *variant == name));
        let has_variant = |symbol: &Symbol| variants.contains(&&*symbol.written);
        let choice = match (&node.op, by_name) {
            (Op::Mismatch(_), _) => Choice::Unknown,
            (Op::Enum(symbols), _) if symbols.iter().any(has_variant) && !node.about.has_rivals => Choice::Symbol,
            (_, Some(name)) if label.is_named() || label.form == Form::Null => Choice::Name(name),
            _ => {
                let shapes = self.plan.shapes.get(key, variants.len())?;
                match by_name {
                    Some(name) if shapes.iter().any(|shape| shape.class.is_some()) => Choice::Name(name),
                    _ => match by_shape(label, &names, &shapes) {
                        Choice::Unknown if matches!(label.form, Form::String | Form::Enum) => Choice::Symbol,
                        choice => choice,
                    },
                }
            }
        };
        node.about.variants.get_or_insert(key, || choice);
        Ok(choice)
    }
}

fn by_shape(label: &Label, names: &[String], shapes: &[Shape]) -> Choice {
    let rank = |shape: &Shape| match (label.form, shape.class) {
        _ if label.is_named() && names.iter().any(|name| shape.names.contains(&name.as_str())) => Some(0),
        (Form::Record, _) | (Form::Enum, Some(Class::Text | Class::Formatted)) => None,
        // Only JSON puts bytes and numbers in strings.
        (form, Some(Class::Text)) if form != Form::String && label.logical.is_none() => None,
        (Form::Fixed(size), Some(Class::Tuple)) if label.logical.is_none() && shape.length != Some(size) => None,
        (_, class) => Some(1 + label.rank(class?)?),
    };
    let mut ranked: Vec<(u8, u64)> =
        shapes.iter().zip(0..).filter_map(|(shape, at)| Some((rank(shape)?, at))).collect();
    ranked.sort_unstable();
    match ranked[..] {
        [] => Choice::Unknown,
        [(best, _), (next, _), ..] if best == next => Choice::Ambiguous,
        [(_, index), ..] => Choice::Index(index),
    }
}

impl Symbol {
    /// For a symbol that the reader's schema lacks: a variant's alias, or else the schema's default.
    #[cold]
    fn stand_in(&self, node: &Node, variants: &[&str]) -> Result<&str> {
        if variants.contains(&&*self.written) {
            return Ok(&self.written);
        }
        self.resolved(&node.about).map(|(_, symbol)| symbol)
    }
}

struct Branch<'a, 'p, 'de> {
    input: &'a mut Input<'p, 'de>,
    node: &'p Node,
    choice: Choice,
    variants: &'static [&'static str],
}

impl<'a, 'p, 'de> Branch<'a, 'p, 'de> {
    #[cold]
    fn no_variant(&self) -> Error {
        let label = &self.node.about.label;
        match (&self.node.op, self.choice) {
            (Op::Mismatch(mismatch), _) => mismatch.error.clone(),
            (_, Choice::Ambiguous) => Error::schema(format_args!(
                "several of the variants {:?} could hold {label}; name the right one {}",
                self.variants,
                label.variant_name()
            )),
            _ => self.node.about.unfit(format_args!("none of the variants {:?} holds {label}", self.variants)),
        }
    }

    /// The reader for the variant's data.
    #[inline]
    fn content(self) -> Result<ValueReader<'a, 'p, 'de>> {
        match self.choice {
            Choice::Name(_) | Choice::Index(_) => Ok(ValueReader { input: self.input, node: self.node }),
            _ => Err(self.no_variant()),
        }
    }
}

impl<'de> EnumAccess<'de> for Branch<'_, '_, 'de> {
    type Error = Error;
    type Variant = Self;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        let variant = match self.choice {
            Choice::Name(name) => seed.deserialize(StrDeserializer::<Error>::new(name))?,
            Choice::Index(index) => seed.deserialize(U64Deserializer::<Error>::new(index))?,
            // No Avro type is called this, so only `#[serde(other)]` accepts it.
            Choice::Unknown => seed.deserialize(StrDeserializer::<Error>::new("?")).map_err(|_| self.no_variant())?,
            Choice::Symbol | Choice::Ambiguous => return Err(self.no_variant()),
        };
        Ok((variant, self))
    }
}

impl<'de> VariantAccess<'de> for Branch<'_, '_, 'de> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        let (input, node) = ValueReader { input: self.input, node: self.node }.open();
        match &node.op {
            Op::Mismatch(mismatch) => input.skip(mismatch.written.as_ref().unwrap_or(node)),
            _ => input.skip(node),
        }
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self.content()?)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        self.content()?.deserialize_tuple(length, visitor)
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(self, fields: &'static [&'static str], visitor: V) -> Result<V::Value> {
        self.content()?.deserialize_struct("", fields, visitor)
    }
}
