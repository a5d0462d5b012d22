//! Avro schemas: the model, its text, and the rules for evolving it.

mod attributes;
mod compatibility;
mod defaults;
mod equality;
mod logical;
mod name;
mod names;
mod node;
mod parse;
mod print;
mod prune;
mod registry;
mod tags;

use std::fmt;
use std::ops::Index;
use std::str::FromStr;

pub use logical::LogicalType;
pub use name::Name;
pub use names::Names;
pub use node::{Enum, Field, Fixed, Kind, Node, NodeId, Order, Record};
use schemawire_registry_core::json::Value;
use schemawire_registry_core::{Checks, Error, ResolvedReference, Result};

/// How deep types may nest in a schema, whether written inside each other or chained by name.
pub const MAX_SCHEMA_DEPTH: usize = 256;

/// A parsed Avro schema, for an [`Encoder`](crate::Encoder) or a [`Decoder`](crate::Decoder).
#[derive(Clone, Debug)]
pub struct Schema {
    /// The types that the root can reach, those from references included, in order of first use. A named type is one
    /// node however often it is used, so a recursive type is a cycle of ids.
    nodes: Vec<Node>,
}

impl Schema {
    /// Parses a text that has no references, accepting whatever a registry may hold.
    ///
    /// # Errors
    /// [`ErrorKind::Schema`](schemawire_registry_core::ErrorKind::Schema), naming the cause and the place.
    pub fn parse_str(text: &str) -> Result<Self> {
        Self::parse_with(text, &[], Checks::STORED)
    }

    /// Parses a text that uses types from `references`, which may come in any order.
    ///
    /// # Errors
    /// [`ErrorKind::Schema`](schemawire_registry_core::ErrorKind::Schema), naming the cause and the place.
    #[doc(hidden)]
    pub fn parse_with(text: &str, references: &[ResolvedReference], checks: Checks) -> Result<Self> {
        let schema = Self { nodes: parse::parse(text, references, checks)? };
        if checks.new_schema {
            defaults::check(&schema)?;
        }
        Ok(schema)
    }

    /// The top-level type.
    #[doc(hidden)]
    pub fn root(&self) -> NodeId {
        NodeId(0)
    }

    /// Every type, in order of id.
    #[doc(hidden)]
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = (NodeId, &Node)> {
        self.nodes.iter().enumerate().map(|(index, node)| (NodeId::at(index), node))
    }

    /// The named type with this full name.
    #[doc(hidden)]
    pub fn find(&self, full_name: &str) -> Option<NodeId> {
        self.nodes().find(|(_, node)| node.name().is_some_and(|name| name.full() == full_name)).map(|(id, _)| id)
    }

    /// The type that the default `value` has in a field of type `id`: `id` itself or, in a union, the first branch
    /// that it fits. `None` if it does not fit, which only a schema parsed without [`Checks::NEW`] allows.
    #[doc(hidden)]
    pub fn type_of_default(&self, id: NodeId, value: &Value) -> Option<NodeId> {
        defaults::Fitting::new(self).type_of(id, value).ok().flatten()
    }
}

#[doc(hidden)]
impl Index<NodeId> for Schema {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl FromStr for Schema {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse_str(text)
    }
}

/// Prints a compact text that stands alone, with the types from references written in.
impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        print::json(self, print::Style::Resolved).fmt(f)
    }
}
