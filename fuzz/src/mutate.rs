//! Edits JSON as a tree. Edits of bytes alone seldom get past the parser.

use std::sync::LazyLock;

use fastrand::Rng;
use serde_json::Value;

static PIECES: LazyLock<Vec<Value>> = LazyLock::new(|| serde_json::from_str(include_str!("pieces.json")).unwrap());

/// For `fuzz_mutator!`: half of the time, edits one of the JSON parts of an input as [`split`](crate::split) cuts it.
pub fn mutate_json(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    match rng.bool().then(|| edited(&data[..size], &mut rng)).flatten() {
        Some(input) if input.len() <= max_size => {
            data[..input.len()].copy_from_slice(&input);
            input.len()
        }
        _ => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
}

fn edited(input: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let mut parts: Vec<&[u8]> = input.splitn(3, |&byte| byte == 0xff).collect();
    let to = rng.usize(..parts.len());
    // The second schema is of most interest when it is nearly the first.
    let from = if to == 1 && rng.bool() { 0 } else { to };
    let mut root: Value = serde_json::from_slice(parts[from]).ok()?;
    let piece = if rng.u8(..4) == 0 { any_node(&mut root, rng).clone() } else { rng.choice(PIECES.iter())?.clone() };
    match (any_node(&mut root, rng), piece, rng.u8(..4)) {
        (Value::Object(members), _, 0) => members.retain(|_, _| rng.u8(..4) > 0),
        (Value::Object(members), Value::Object(more), 1 | 2) => members.extend(more),
        (Value::Array(items), _, 0) => rng.shuffle(items),
        (Value::Array(items), piece, 1 | 2) => items.push(piece),
        (node, piece, _) => *node = piece,
    }
    let text = root.to_string();
    parts[to] = text.as_bytes();
    Some(parts.join(&0xff))
}

fn any_node<'v>(node: &'v mut Value, rng: &mut Rng) -> &'v mut Value {
    let children = node.as_array().map(Vec::len).or(node.as_object().map(|members| members.len())).unwrap_or(0);
    if children == 0 || rng.u8(..5) == 0 {
        return node;
    }
    let at = rng.usize(..children);
    match node {
        Value::Array(items) => any_node(&mut items[at], rng),
        Value::Object(members) => any_node(members.values_mut().nth(at).unwrap(), rng),
        scalar => scalar,
    }
}
