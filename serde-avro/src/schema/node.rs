//! The types in a schema.

use schemawire_registry_core::json::{Object, Value};

use super::{LogicalType, Name};

/// The place of a type in its [`Schema`](super::Schema).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub(super) u32);

impl NodeId {
    pub(super) fn at(index: usize) -> Self {
        Self(index as u32)
    }

    /// The position among the schema's nodes, for tables kept beside it.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One type.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Node {
    /// What it is on the wire.
    pub kind: Kind,
    /// What it means, if it has a logical type that is known and valid.
    pub logical: Option<LogicalType>,
    /// The attributes that Avro does not reserve, in the order written, `logicalType` and its parameters included.
    pub properties: Object,
    /// Whether it is the top-level type of a reference.
    pub is_reference: bool,
}

/// A type as it is on the wire.
#[derive(Clone, Debug)]
pub enum Kind {
    /// No value.
    Null,
    /// A boolean.
    Boolean,
    /// A 32-bit integer.
    Int,
    /// A 64-bit integer.
    Long,
    /// A 32-bit floating-point number.
    Float,
    /// A 64-bit floating-point number.
    Double,
    /// Bytes of any length.
    Bytes,
    /// UTF-8 text.
    String,
    /// An array with items of this type.
    Array(NodeId),
    /// A map from strings to values of this type.
    Map(NodeId),
    /// One of these types, none of which is a union.
    Union(Vec<NodeId>),
    /// A record.
    Record(Record),
    /// An enum.
    Enum(Enum),
    /// Bytes of one length.
    Fixed(Fixed),
}

/// A record type.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Record {
    /// Its name.
    pub name: Name,
    /// The names of writers' types that it also reads.
    pub aliases: Vec<Name>,
    /// Its documentation.
    pub doc: Option<String>,
    /// Its fields, in wire order.
    pub fields: Vec<Field>,
    /// Whether it was declared as an `error`.
    pub is_error: bool,
}

/// A field of a record.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Field {
    /// Its name.
    pub name: String,
    /// The names of writers' fields that it also reads.
    pub aliases: Vec<String>,
    /// Its documentation.
    pub doc: Option<String>,
    /// Its type.
    pub schema: NodeId,
    /// The value that a reader takes when the writer lacks the field. Bytes are the characters U+0000 to U+00FF.
    pub default: Option<Value>,
    /// How it sorts.
    pub order: Order,
    /// The attributes that Avro does not reserve, in the order written.
    pub properties: Object,
}

/// A field's part in the sort order of its record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Lowest first.
    Ascending,
    /// Highest first.
    Descending,
    /// None.
    Ignore,
}

/// An enum type.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Enum {
    /// Its name.
    pub name: Name,
    /// The names of writers' types that it also reads.
    pub aliases: Vec<Name>,
    /// Its documentation.
    pub doc: Option<String>,
    /// Its symbols, in wire order.
    pub symbols: Vec<String>,
    /// The position of the symbol that stands in for those that only the writer knows.
    pub default: Option<usize>,
}

/// A fixed type.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fixed {
    /// Its name.
    pub name: Name,
    /// The names of writers' types that it also reads.
    pub aliases: Vec<Name>,
    /// Its documentation.
    pub doc: Option<String>,
    /// Its length in bytes.
    pub size: usize,
}

impl Kind {
    pub(super) fn primitive(word: &str) -> Option<Self> {
        [Self::Null, Self::Boolean, Self::Int, Self::Long, Self::Float, Self::Double, Self::Bytes, Self::String]
            .into_iter()
            .find(|kind| kind.keyword() == word)
    }

    /// Avro's word for it, such as `long` or `record`.
    pub fn keyword(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "boolean",
            Self::Int => "int",
            Self::Long => "long",
            Self::Float => "float",
            Self::Double => "double",
            Self::Bytes => "bytes",
            Self::String => "string",
            Self::Array(_) => "array",
            Self::Map(_) => "map",
            Self::Union(_) => "union",
            Self::Record(_) => "record",
            Self::Enum(_) => "enum",
            Self::Fixed(_) => "fixed",
        }
    }

    /// The types directly inside it.
    pub fn children(&self) -> impl Iterator<Item = NodeId> {
        let (ids, fields): (&[NodeId], &[Field]) = match self {
            Self::Array(id) | Self::Map(id) => (std::slice::from_ref(id), &[]),
            Self::Union(branches) => (branches, &[]),
            Self::Record(record) => (&[], &record.fields),
            _ => (&[], &[]),
        };
        ids.iter().copied().chain(fields.iter().map(|field| field.schema))
    }
}

impl Node {
    pub(super) fn new(kind: Kind, properties: Object) -> Self {
        Self { logical: LogicalType::of(&kind, &properties), kind, properties, is_reference: false }
    }

    fn identity(&self) -> Option<(&Name, &[Name], Option<&str>)> {
        match &self.kind {
            Kind::Record(Record { name, aliases, doc, .. })
            | Kind::Enum(Enum { name, aliases, doc, .. })
            | Kind::Fixed(Fixed { name, aliases, doc, .. }) => Some((name, aliases, doc.as_deref())),
            _ => None,
        }
    }

    /// The name of a record, enum or fixed type.
    pub fn name(&self) -> Option<&Name> {
        self.identity().map(|(name, ..)| name)
    }

    /// The aliases of a named type.
    pub fn aliases(&self) -> &[Name] {
        self.identity().map_or(&[], |(_, aliases, _)| aliases)
    }

    /// The documentation of a named type.
    pub fn doc(&self) -> Option<&str> {
        self.identity()?.2
    }

    /// What a union calls this branch: the full name of a named type, or else the keyword.
    pub fn type_name(&self) -> &str {
        self.name().map_or(self.kind.keyword(), Name::full)
    }

    /// Whether this named type, as the reader's, answers to the `writer`'s name: by simple name or by an alias.
    pub fn reads_name(&self, writer: &Name) -> bool {
        self.name().is_some_and(|name| name.simple() == writer.simple()) || self.aliases().contains(writer)
    }
}
