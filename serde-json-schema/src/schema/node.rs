//! A schema as the compatibility rules see it: a table of nodes, each of one kind.

use bigdecimal::BigDecimal;
use indexmap::{IndexMap, IndexSet};

use super::Draft;

/// A position in the table. The whole schema is the first.
pub(crate) type NodeId = usize;

#[derive(Debug, Default)]
pub(crate) struct Node {
    pub(crate) kind: Kind,
    pub(crate) has_default: bool,
    /// Whether it is marked as Kafka Connect's bytes, which have had more than one JSON type.
    pub(crate) is_connect_bytes: bool,
    /// Whether it stands for some keywords of a schema that has several kinds, and has no place of its own in the text.
    pub(crate) is_implied: bool,
}

#[derive(Debug, Default)]
pub(crate) enum Kind {
    /// `true` or `{}`.
    #[default]
    Any,
    /// `false`.
    Never,
    Null,
    Boolean,
    String(Box<StringRules>),
    Number(Box<NumberRules>),
    Object(Box<ObjectRules>),
    Array(Box<ArrayRules>),
    /// Values, each in a spelling that equal values share.
    Enum(IndexSet<String>),
    Const(String),
    Combined(Criterion, Vec<NodeId>),
    Not(NodeId),
    /// `if`, `then` and `else`, which are never compared.
    Conditional,
    /// A `$ref`. After loading, its target is no `$ref` itself.
    Ref(NodeId),
    MetaSchema(Draft),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Criterion {
    All,
    Any,
    One,
}

/// A keyword that sets a limit, and Confluent's names for adding and for tightening it.
#[derive(Debug)]
pub(crate) struct Bound {
    pub(crate) keyword: &'static str,
    pub(crate) is_upper: bool,
    pub(crate) added: &'static str,
    pub(crate) tightened: &'static str,
}

macro_rules! bounds {
    ($(($lower:literal, $lower_kind:literal, $upper:literal, $upper_kind:literal)),+) => {
        &[$(
            Bound {
                keyword: $lower,
                is_upper: false,
                added: concat!($lower_kind, "_ADDED"),
                tightened: concat!($lower_kind, "_INCREASED"),
            },
            Bound {
                keyword: $upper,
                is_upper: true,
                added: concat!($upper_kind, "_ADDED"),
                tightened: concat!($upper_kind, "_DECREASED"),
            },
        )+]
    };
}

pub(crate) const LENGTH_BOUNDS: &[Bound] = bounds![("minLength", "MIN_LENGTH", "maxLength", "MAX_LENGTH")];
pub(crate) const VALUE_BOUNDS: &[Bound] = bounds![
    ("minimum", "MINIMUM", "maximum", "MAXIMUM"),
    ("exclusiveMinimum", "EXCLUSIVE_MINIMUM", "exclusiveMaximum", "EXCLUSIVE_MAXIMUM")
];
pub(crate) const PROPERTY_BOUNDS: &[Bound] =
    bounds![("minProperties", "MIN_PROPERTIES", "maxProperties", "MAX_PROPERTIES")];
pub(crate) const ITEM_BOUNDS: &[Bound] = bounds![("minItems", "MIN_ITEMS", "maxItems", "MAX_ITEMS")];
pub(crate) const CONTAINS_BOUNDS: &[Bound] = bounds![("minContains", "MIN_CONTAINS", "maxContains", "MAX_CONTAINS")];

/// The limits that a schema sets.
pub(crate) type Limits = Vec<(&'static Bound, BigDecimal)>;

#[derive(Debug)]
pub(crate) struct StringRules {
    pub(crate) limits: Limits,
    pub(crate) pattern: Option<String>,
}

#[derive(Debug)]
pub(crate) struct NumberRules {
    pub(crate) limits: Limits,
    pub(crate) multiple_of: Option<BigDecimal>,
    pub(crate) is_integer: bool,
}

#[derive(Debug)]
pub(crate) struct ObjectRules {
    pub(crate) limits: Limits,
    pub(crate) properties: IndexMap<String, NodeId>,
    pub(crate) required: IndexSet<String>,
    pub(crate) patterns: IndexMap<String, NodeId>,
    pub(crate) additional: Rest,
    pub(crate) unevaluated: Rest,
    pub(crate) dependent_required: IndexMap<String, IndexSet<String>>,
    pub(crate) dependent_schemas: IndexMap<String, NodeId>,
}

#[derive(Debug)]
pub(crate) struct ArrayRules {
    pub(crate) limits: Limits,
    pub(crate) is_unique: bool,
    /// The schema of every item, in an array that is no tuple.
    pub(crate) items: Option<NodeId>,
    pub(crate) tuple: Vec<NodeId>,
    pub(crate) additional: Rest,
    pub(crate) unevaluated: Rest,
}

/// What is allowed beside the properties or positions that a schema lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rest {
    Open,
    Closed,
    Schema(NodeId),
}

impl Rest {
    pub(crate) fn or(self, other: Self) -> Self {
        if self == Self::Open { other } else { self }
    }
}

impl Criterion {
    pub(crate) fn keyword(self) -> &'static str {
        match self {
            Self::All => "allOf",
            Self::Any => "anyOf",
            Self::One => "oneOf",
        }
    }
}

impl Kind {
    /// What it accepts, for messages.
    pub(crate) fn describe(&self) -> &'static str {
        match self {
            Self::Any => "any value",
            Self::Never => "no value",
            Self::Null => "null",
            Self::Boolean => "a boolean",
            Self::String(_) => "a string",
            Self::Number(rules) if rules.is_integer => "an integer",
            Self::Number(_) => "a number",
            Self::Object(_) => "an object",
            Self::Array(_) => "an array",
            Self::Enum(_) => "an `enum`",
            Self::Const(_) => "a `const`",
            Self::Combined(Criterion::All, _) => "several constraints at once",
            Self::Combined(..) => "a choice of schemas",
            Self::Not(_) => "a `not`",
            Self::Conditional => "an `if`",
            Self::Ref(_) => "a `$ref`",
            Self::MetaSchema(_) => "a JSON Schema",
        }
    }

    pub(crate) fn is_like(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }
}

/// The node that `id` stands for, which differs from it if it is a `$ref`.
pub(crate) fn target(nodes: &[Node], id: NodeId) -> NodeId {
    if let Kind::Ref(target) = nodes[id].kind { target } else { id }
}
