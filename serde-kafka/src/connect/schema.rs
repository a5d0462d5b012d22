//! Schemas that belong to no one format.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::Value;

/// The place of a node in its graph.
pub(super) type Id = usize;

/// The type of a [`Value`], whichever format it came from. It may be recursive, and is cheap to clone.
///
/// A converter prepares each schema once and knows its clones again, so build one once and not for each record.
#[derive(Clone)]
pub struct Schema {
    pub(super) nodes: Arc<[Node]>,
    pub(super) id: Id,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Node {
    pub kind: Type<Id>,
    pub notes: Annotations,
}

/// What a schema describes. Each variant names the [`Value`] that goes with it, unless the two have one name.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Type<S = Schema> {
    /// Only null.
    Null,
    /// True or false.
    Boolean,
    /// A [`Value::Integer`] of 8 bits.
    Int8,
    /// A [`Value::Integer`] of 16 bits.
    Int16,
    /// A [`Value::Integer`] of 32 bits.
    Int32,
    /// A [`Value::Integer`] of 64 bits.
    Int64,
    /// A floating-point number of 32 bits.
    Float32,
    /// A floating-point number of 64 bits.
    Float64,
    /// Text.
    String,
    /// Bytes of any length.
    Bytes,
    /// [`Value::Bytes`] of one length.
    Fixed(usize),
    /// A decimal with one scale.
    Decimal {
        /// The digits after the point. If negative, the zeros before it.
        scale: i32,
        /// The most digits, if the schema says.
        precision: Option<u32>,
    },
    /// A [`Value::Decimal`] that carries its own scale.
    VariableDecimal,
    /// A day.
    Date,
    /// A time of day.
    Time(TimeUnit),
    /// An instant.
    Timestamp(TimeUnit),
    /// A date and time in no zone, as Debezium's `Timestamp`, `MicroTimestamp` and `NanoTimestamp` are.
    LocalTimestamp(TimeUnit),
    /// An instant with its offset from UTC.
    ZonedTimestamp,
    /// A [`Value::String`] that is one of these symbols.
    Enum(Vec<String>),
    /// Any JSON, where a JSON Schema says too little for another type.
    Json,
    /// Null, or a value of this schema.
    Optional(S),
    /// Items of this schema.
    Array(S),
    /// Keys of the first schema, and values of the second.
    Map(S, S),
    /// All of these fields.
    Struct(Vec<Field<S>>),
    /// One of these branches.
    Union(Vec<Field<S>>),
}

/// How finely a type counts time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeUnit {
    /// Milliseconds.
    Millis,
    /// Microseconds.
    Micros,
    /// Nanoseconds.
    Nanos,
}

/// A field of a struct, or a branch of a union.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Field<S = Schema> {
    /// Its name.
    pub name: Arc<str>,
    /// Its schema.
    pub schema: S,
    /// What is written for a struct that lacks it.
    pub default: Option<Value>,
    /// Its documentation.
    pub doc: Option<String>,
    /// Its number in a Protobuf message.
    pub number: Option<u32>,
}

/// What Connect records about a schema besides its type.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Annotations {
    /// The full name of a struct or enum, or that of a logical type, such as `io.debezium.time.MicroTimestamp`.
    pub name: Option<String>,
    /// The documentation.
    pub doc: Option<String>,
    /// `connect.version`.
    pub version: Option<i32>,
    /// `connect.parameters`, without those that the [`Type`] holds.
    pub parameters: BTreeMap<String, String>,
}

impl Schema {
    /// A schema with no name.
    pub fn new(kind: Type) -> Self {
        Self::annotated(kind, Annotations::default())
    }

    /// A schema with a name, such as `shop.Order`.
    pub fn named(name: impl Into<String>, kind: Type) -> Self {
        Self::annotated(kind, Annotations { name: Some(name.into()), ..Annotations::default() })
    }

    /// A schema with any annotations.
    pub fn annotated(kind: Type, notes: Annotations) -> Self {
        if let Type::Optional(inner) = &kind
            && inner.is_optional()
        {
            return inner.clone();
        }
        let mut copier = Copier::default();
        let kind = kind.map(|child| copier.place(&child.nodes, child.id));
        let mut nodes = copier.finish();
        nodes.push(Node { kind, notes });
        Self { id: nodes.len() - 1, nodes: nodes.into() }
    }

    /// The schema that also allows null.
    #[must_use]
    pub fn optional(self) -> Self {
        Self::new(Type::Optional(self))
    }

    /// The schema inside an optional one, or else this one.
    #[must_use]
    pub fn required(&self) -> Self {
        self.at(required(&self.nodes, self.id))
    }

    /// Whether it allows null.
    pub fn is_optional(&self) -> bool {
        self.nodes[self.id].kind.allows_null()
    }

    /// Its type, with the schemas inside it.
    pub fn kind(&self) -> Type {
        self.nodes[self.id].kind.map(|id| self.at(*id))
    }

    /// Its name, documentation, version and parameters. Those of an optional schema are those of the one inside.
    pub fn annotations(&self) -> &Annotations {
        &self.nodes[required(&self.nodes, self.id)].notes
    }

    /// The schema of a field or branch, also where this schema is optional.
    pub fn field(&self, name: &str) -> Option<Self> {
        let fields = self.nodes[required(&self.nodes, self.id)].kind.fields();
        fields.iter().find(|field| *field.name == *name).map(|field| self.at(field.schema))
    }

    pub(super) fn at(&self, id: Id) -> Self {
        Self { nodes: Arc::clone(&self.nodes), id }
    }

    /// Equal for clones. It is unique only while the schema lives.
    pub(super) fn identity(&self) -> (usize, Id) {
        (self.nodes.as_ptr().addr(), self.id)
    }

    /// The nodes that it reaches, its own first.
    pub(super) fn reachable(&self) -> Vec<Node> {
        let mut copier = Copier::default();
        copier.place(&self.nodes, self.id);
        copier.finish()
    }
}

/// Schemas are equal if they unfold alike, however they share their parts.
impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        let mut assumed = std::collections::HashSet::new();
        let mut pending = vec![(self.id, other.id)];
        while let Some(pair) = pending.pop() {
            if !assumed.insert(pair) {
                continue;
            }
            let (left, right) = (&self.nodes[pair.0], &other.nodes[pair.1]);
            if left.notes != right.notes || left.kind.map(|_| ()) != right.kind.map(|_| ()) {
                return false;
            }
            pending.extend(left.kind.children().into_iter().zip(right.kind.children()));
        }
        true
    }
}

impl std::fmt::Debug for Schema {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_map().entries(self.reachable().iter().enumerate()).finish()
    }
}

impl From<Type> for Schema {
    fn from(kind: Type) -> Self {
        Self::new(kind)
    }
}

/// Gathers what some nodes reach into one new graph.
#[derive(Default)]
struct Copier {
    places: HashMap<(usize, Id), Id>,
    sources: Vec<(Arc<[Node]>, Id)>,
}

impl Copier {
    fn place(&mut self, nodes: &Arc<[Node]>, id: Id) -> Id {
        *self.places.entry((nodes.as_ptr().addr(), id)).or_insert_with(|| {
            self.sources.push((Arc::clone(nodes), id));
            self.sources.len() - 1
        })
    }

    fn finish(mut self) -> Vec<Node> {
        let mut copies = Vec::new();
        while let Some((nodes, id)) = self.sources.get(copies.len()).cloned() {
            let kind = nodes[id].kind.map(|child| self.place(&nodes, *child));
            copies.push(Node { kind, notes: nodes[id].notes.clone() });
        }
        copies
    }
}

pub(super) fn required(nodes: &[Node], id: Id) -> Id {
    if let Type::Optional(inner) = nodes[id].kind { inner } else { id }
}

/// Adds a node to a graph that is being built.
pub(super) fn add(nodes: &mut Vec<Node>, kind: Type<Id>, notes: Annotations) -> Id {
    nodes.push(Node { kind, notes });
    nodes.len() - 1
}

pub(super) fn add_optional(nodes: &mut Vec<Node>, id: Id) -> Id {
    if nodes[id].kind.allows_null() { id } else { add(nodes, Type::Optional(id), Annotations::default()) }
}

impl Field {
    /// A field with no default.
    pub fn new(name: &str, schema: impl Into<Schema>) -> Self {
        Self::of(name, schema.into())
    }

    /// Gives it a default.
    #[must_use]
    pub fn with_default(self, default: impl Into<Value>) -> Self {
        Self { default: Some(default.into()), ..self }
    }
}

impl<S> Field<S> {
    pub(super) fn of(name: &str, schema: S) -> Self {
        Self { name: name.into(), schema, default: None, doc: None, number: None }
    }
}

impl TimeUnit {
    pub(super) fn nanos(self) -> i128 {
        match self {
            Self::Millis => 1_000_000,
            Self::Micros => 1_000,
            Self::Nanos => 1,
        }
    }
}

impl Type<Id> {
    pub(super) fn children(&self) -> Vec<Id> {
        let mut children = Vec::new();
        self.map(|id| children.push(*id));
        children
    }
}

impl<S> Type<S> {
    pub(super) fn allows_null(&self) -> bool {
        matches!(self, Self::Null | Self::Optional(_))
    }

    pub(super) fn fields(&self) -> &[Field<S>] {
        if let Self::Struct(fields) | Self::Union(fields) = self { fields } else { &[] }
    }

    pub(super) fn fields_mut(&mut self) -> &mut [Field<S>] {
        if let Self::Struct(fields) | Self::Union(fields) = self { fields } else { &mut [] }
    }

    fn map<T>(&self, mut convert: impl FnMut(&S) -> T) -> Type<T> {
        let mut field = |Field { name, schema, default, doc, number }: &Field<S>| Field {
            name: Arc::clone(name),
            schema: convert(schema),
            default: default.clone(),
            doc: doc.clone(),
            number: *number,
        };
        match self {
            Self::Struct(fields) => Type::Struct(fields.iter().map(&mut field).collect()),
            Self::Union(branches) => Type::Union(branches.iter().map(&mut field).collect()),
            Self::Optional(inner) => Type::Optional(convert(inner)),
            Self::Array(item) => Type::Array(convert(item)),
            Self::Map(key, value) => Type::Map(convert(key), convert(value)),
            Self::Null => Type::Null,
            Self::Boolean => Type::Boolean,
            Self::Int8 => Type::Int8,
            Self::Int16 => Type::Int16,
            Self::Int32 => Type::Int32,
            Self::Int64 => Type::Int64,
            Self::Float32 => Type::Float32,
            Self::Float64 => Type::Float64,
            Self::String => Type::String,
            Self::Bytes => Type::Bytes,
            Self::Fixed(size) => Type::Fixed(*size),
            Self::Decimal { scale, precision } => Type::Decimal { scale: *scale, precision: *precision },
            Self::VariableDecimal => Type::VariableDecimal,
            Self::Date => Type::Date,
            Self::Time(unit) => Type::Time(*unit),
            Self::Timestamp(unit) => Type::Timestamp(*unit),
            Self::LocalTimestamp(unit) => Type::LocalTimestamp(*unit),
            Self::ZonedTimestamp => Type::ZonedTimestamp,
            Self::Enum(symbols) => Type::Enum(symbols.clone()),
            Self::Json => Type::Json,
        }
    }

    /// Connect's word for it, where Connect has one.
    pub(super) fn keyword(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "boolean",
            Self::Int8 => "int8",
            Self::Int16 => "int16",
            Self::Int32 => "int32",
            Self::Int64 => "int64",
            Self::Float32 => "float32",
            Self::Float64 => "float64",
            Self::String => "string",
            Self::Bytes => "bytes",
            Self::Fixed(_) => "fixed",
            Self::Decimal { .. } | Self::VariableDecimal => "decimal",
            Self::Date => "date",
            Self::Time(_) => "time",
            Self::Timestamp(_) => "timestamp",
            Self::LocalTimestamp(_) => "local timestamp",
            Self::ZonedTimestamp => "zoned timestamp",
            Self::Enum(_) => "enum",
            Self::Json => "JSON",
            Self::Optional(_) => "optional",
            Self::Array(_) => "array",
            Self::Map(..) => "map",
            Self::Struct(_) => "struct",
            Self::Union(_) => "union",
        }
    }
}
