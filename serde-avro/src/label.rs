//! What a plan remembers of a type, and how well each class of Rust value suits it.
//!
//! Writing and reading choose union branches by the same rules, so a variant comes back as it went.

use std::fmt;

use crate::schema::{Kind, LogicalType, Name, Node};

/// Whether `A` and `B` are the same type, lifetimes aside. It compiles to a constant.
#[inline]
pub(crate) fn is<A: ?Sized, B: ?Sized>() -> bool {
    typeid::of::<A>() == typeid::of::<B>()
}

/// A type's [`Kind`] without the types inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Array,
    Map,
    Union,
    Record,
    Enum,
    Fixed(usize),
}

impl Form {
    /// The length of a `fixed`.
    pub(crate) fn size(self) -> Option<usize> {
        if let Self::Fixed(size) = self { Some(size) } else { None }
    }
}

/// What serde says about a value that has no name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    /// A string.
    Text,
    /// A value that serde passes as text, such as a date or a decimal.
    Formatted,
    /// The symbol of an enum.
    Symbol,
    Bytes,
    Sequence,
    Tuple,
    Map,
}

impl Class {
    pub(crate) const ALL: [Self; 13] = [
        Self::Null,
        Self::Boolean,
        Self::Int,
        Self::Long,
        Self::Float,
        Self::Double,
        Self::Text,
        Self::Formatted,
        Self::Symbol,
        Self::Bytes,
        Self::Sequence,
        Self::Tuple,
        Self::Map,
    ];

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "boolean",
            Self::Int | Self::Long => "integer",
            Self::Float | Self::Double => "floating-point number",
            Self::Text | Self::Formatted => "string",
            Self::Symbol => "symbol",
            Self::Bytes => "bytes",
            Self::Sequence => "sequence",
            Self::Tuple => "tuple",
            Self::Map => "map",
        }
    }
}

/// The name and nature of a type.
#[derive(Debug)]
pub(crate) struct Label {
    pub(crate) form: Form,
    pub(crate) logical: Option<LogicalType>,
    keyword: &'static str,
    name: Option<Name>,
    aliases: Box<[Name]>,
}

impl Label {
    pub(crate) fn of(node: &Node) -> Self {
        let form = match &node.kind {
            Kind::Null => Form::Null,
            Kind::Boolean => Form::Boolean,
            Kind::Int => Form::Int,
            Kind::Long => Form::Long,
            Kind::Float => Form::Float,
            Kind::Double => Form::Double,
            Kind::Bytes => Form::Bytes,
            Kind::String => Form::String,
            Kind::Array(_) => Form::Array,
            Kind::Map(_) => Form::Map,
            Kind::Union(_) => Form::Union,
            Kind::Record(_) => Form::Record,
            Kind::Enum(_) => Form::Enum,
            Kind::Fixed(fixed) => Form::Fixed(fixed.size),
        };
        let (name, aliases) = (node.name().cloned(), node.aliases().into());
        Self { form, logical: node.logical, keyword: node.kind.keyword(), name, aliases }
    }

    /// What Avro's JSON encoding calls this branch of a union.
    pub(crate) fn type_name(&self) -> &str {
        self.name.as_ref().map_or(self.keyword, Name::full)
    }

    pub(crate) fn is_named(&self) -> bool {
        self.name.is_some()
    }

    /// The names by which a variant or a struct picks this type. Where two types share one, the earlier place wins.
    pub(crate) fn rust_names(&self) -> Vec<String> {
        match &self.name {
            Some(name) => std::iter::once(name)
                .chain(&self.aliases)
                .flat_map(|name| [name.full(), name.simple()])
                .map(str::to_owned)
                .collect(),
            None => self
                .logical
                .map(LogicalType::keyword)
                .into_iter()
                .chain([self.keyword])
                .flat_map(|word| [word.to_owned(), pascal_case(word), word.to_uppercase()])
                .collect(),
        }
    }

    /// The name that a Rust variant for this branch most likely has.
    pub(crate) fn variant_name(&self) -> String {
        self.name.as_ref().map_or_else(|| pascal_case(self.keyword), |name| name.simple().to_owned())
    }

    /// Whether types that have both a text form and a binary one should use the binary one here.
    pub(crate) fn is_binary(&self) -> bool {
        matches!(self.form, Form::Bytes | Form::Fixed(_)) && matches!(self.logical, None | Some(LogicalType::Uuid))
    }

    /// How well values of `class` suit this type: lower is better, and `None` is not at all.
    pub(crate) fn rank(&self, class: Class) -> Option<u8> {
        let has_meaning = self.logical.is_some();
        let is_decimal = self.logical.is_some_and(LogicalType::is_decimal);
        // A bare number or bare bytes belong in a plain branch before one that would give them a meaning.
        let bare = |rank: u8| if has_meaning { rank + 2 } else { rank };
        Some(match (class, self.form) {
            (Class::Null, Form::Null) | (Class::Boolean, Form::Boolean) => 0,
            (Class::Int, Form::Int) | (Class::Long, Form::Long) => bare(0),
            (Class::Int, Form::Long) | (Class::Long, Form::Int) => bare(1),
            (Class::Float, Form::Float) | (Class::Double, Form::Double) => 0,
            (Class::Int | Class::Long | Class::Float, Form::Double) => 4,
            (Class::Int | Class::Long | Class::Double, Form::Float) => 5,
            (Class::Int | Class::Long | Class::Float | Class::Double, _) if is_decimal => 6,
            (Class::Text, Form::String) | (Class::Symbol, Form::Enum) => 0,
            (Class::Formatted, _) if has_meaning => 0,
            (Class::Formatted | Class::Symbol, Form::String) | (Class::Text, Form::Enum) => 1,
            (Class::Formatted, Form::Enum) => 2,
            (Class::Text, _) if has_meaning => 2,
            (Class::Text, Form::Fixed(_)) => 3,
            (Class::Text, Form::Bytes) => 4,
            (Class::Text, Form::Double) => 5,
            (Class::Text, Form::Float) => 6,
            (Class::Bytes, Form::Bytes) | (Class::Tuple, Form::Fixed(_)) => bare(0),
            (Class::Bytes, Form::Fixed(_)) | (Class::Sequence, Form::Bytes) => bare(1),
            (Class::Tuple, _) if has_meaning && !is_decimal => 1,
            (Class::Sequence, Form::Array) | (Class::Map, Form::Record) => 0,
            (Class::Bytes | Class::Tuple, Form::Array) | (Class::Sequence, Form::Fixed(_)) => 4,
            (Class::Tuple, Form::Bytes) => 5,
            (Class::Map, Form::Map) => 1,
            _ => return None,
        })
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.logical, &self.name, self.form) {
            (Some(LogicalType::Decimal { precision, scale }), ..) => write!(f, "decimal({precision}, {scale})"),
            (Some(logical), ..) => f.write_str(logical.keyword()),
            (None, Some(name), Form::Fixed(size)) => write!(f, "fixed {name} of {size} bytes"),
            (None, Some(name), _) => write!(f, "{} {name}", self.keyword),
            (None, None, _) => f.write_str(self.keyword),
        }
    }
}

fn pascal_case(keyword: &str) -> String {
    keyword.split('-').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}
