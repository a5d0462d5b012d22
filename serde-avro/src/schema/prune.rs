//! Keeps the types that the root reaches, and bounds how deep they nest.

use schemawire_registry_core::{Error, Result};

use super::{Kind, MAX_SCHEMA_DEPTH, Node, NodeId};

/// Renumbers the nodes that `root` reaches in order of first use, and drops the rest.
pub(super) fn reachable(mut nodes: Vec<Option<Node>>, root: NodeId) -> Result<Vec<Node>> {
    let mut walk = Walk { nodes: &nodes, order: Vec::new(), heights: vec![None; nodes.len()] };
    walk.height(root, 1)?;
    let order = walk.order;

    let mut new_ids = vec![root; nodes.len()];
    for (index, old) in order.iter().enumerate() {
        new_ids[old.index()] = NodeId::at(index);
    }
    let renumber = |id: &mut NodeId| *id = new_ids[id.index()];
    let mut kept: Vec<Node> = order.iter().filter_map(|id| nodes[id.index()].take()).collect();
    for node in &mut kept {
        match &mut node.kind {
            Kind::Array(id) | Kind::Map(id) => renumber(id),
            Kind::Union(branches) => branches.iter_mut().for_each(renumber),
            Kind::Record(record) => record.fields.iter_mut().for_each(|field| renumber(&mut field.schema)),
            _ => {}
        }
    }
    Ok(kept)
}

pub(super) fn too_deep() -> Error {
    Error::schema(format_args!("types nest more than {MAX_SCHEMA_DEPTH} deep"))
}

struct Walk<'a> {
    nodes: &'a [Option<Node>],
    order: Vec<NodeId>,
    /// The longest chain from each node seen. It is zero while the node is being visited, so a cycle counts once.
    heights: Vec<Option<usize>>,
}

impl Walk<'_> {
    fn height(&mut self, id: NodeId, depth: usize) -> Result<usize> {
        let known = self.heights[id.index()];
        if depth + known.unwrap_or(1) > MAX_SCHEMA_DEPTH + 1 {
            return Err(too_deep());
        }
        let (None, Some(node)) = (known, &self.nodes[id.index()]) else { return Ok(known.unwrap_or(0)) };
        self.heights[id.index()] = Some(0);
        self.order.push(id);
        let mut below = 0;
        for child in node.kind.children() {
            below = below.max(self.height(child, depth + 1).map_err(|error| match node.name() {
                Some(name) => error.in_field(name.simple()),
                None => error,
            })?);
        }
        self.heights[id.index()] = Some(below + 1);
        Ok(below + 1)
    }
}
