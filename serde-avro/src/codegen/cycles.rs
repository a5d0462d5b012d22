//! Which types hold each other with no array or map in between, and so need a `Box`.

use crate::schema::{Kind, Schema};

/// A number for each node, which two nodes share if each holds the other. Kosaraju's algorithm, without recursion.
pub(super) fn components(schema: &Schema) -> Vec<usize> {
    let count = schema.nodes().len();
    let (mut held, mut holders) = (vec![Vec::new(); count], vec![Vec::new(); count]);
    for (id, node) in schema.nodes().filter(|(_, node)| matches!(node.kind, Kind::Record(_) | Kind::Union(_))) {
        for child in node.kind.children() {
            held[id.index()].push(child.index());
            holders[child.index()].push(id.index());
        }
    }

    let (mut finished, mut is_seen) = (Vec::with_capacity(count), vec![false; count]);
    let mut steps: Vec<(usize, bool)> = (0..count).map(|node| (node, false)).collect();
    while let Some((node, is_leaving)) = steps.pop() {
        if is_leaving {
            finished.push(node);
        } else if !std::mem::replace(&mut is_seen[node], true) {
            steps.push((node, true));
            steps.extend(held[node].iter().map(|&child| (child, false)));
        }
    }

    let mut components = vec![None; count];
    let mut steps: Vec<(usize, usize)> = finished.into_iter().map(|node| (node, node)).collect();
    while let Some((node, component)) = steps.pop() {
        if components[node].is_none() {
            components[node] = Some(component);
            steps.extend(holders[node].iter().map(|&holder| (holder, component)));
        }
    }
    components.into_iter().flatten().collect()
}
