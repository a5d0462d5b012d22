//! When two definitions of one name agree.

use super::{Kind, Node, NodeId};

/// Whether `again` defines the same type as the node `first`. As in Java, docs and aliases may differ.
pub(super) fn same_definition(nodes: &[Option<Node>], first: NodeId, again: &Node) -> bool {
    let Some(first) = &nodes[first.index()] else { return false };
    let same_type = |(left, right): (NodeId, NodeId)| {
        left == right
            || matches!(&nodes[right.index()], Some(node) if node.name().is_none() && same_definition(nodes, left, node))
    };
    first.properties == again.properties
        && same_outline(&first.kind, &again.kind)
        && first.kind.children().zip(again.kind.children()).all(same_type)
}

fn same_outline(left: &Kind, right: &Kind) -> bool {
    match (left, right) {
        (Kind::Record(left), Kind::Record(right)) => {
            left.fields.len() == right.fields.len()
                && left.fields.iter().zip(&right.fields).all(|(left, right)| {
                    (&left.name, &left.default, left.order, &left.properties)
                        == (&right.name, &right.default, right.order, &right.properties)
                })
        }
        (Kind::Enum(left), Kind::Enum(right)) => left.symbols == right.symbols && left.default == right.default,
        (Kind::Fixed(left), Kind::Fixed(right)) => left.size == right.size,
        (Kind::Union(left), Kind::Union(right)) => left.len() == right.len(),
        _ => left.keyword() == right.keyword(),
    }
}
