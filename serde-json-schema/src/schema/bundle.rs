//! A schema and its references in the form that the validator loads.
//!
//! Each `$ref` is replaced by the absolute address of what [`Resolver`] found for it, so that validation and comparison
//! agree on its meaning and the validator has nothing to look for.

use std::collections::HashMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use schemawire_registry_core::json::{Object, Value};
use schemawire_registry_core::{Checks, Result};

use super::load::load;
use super::node::NodeId;
use super::resolve::{Located, Resolver, Target};
use super::walk::{edit_each, pointer_step};
use super::{Draft, Schema};

const ESCAPED_IN_FRAGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'~').remove(b'$').remove(b'_').remove(b'-');
/// Holds a schema's new `$ref` until the ones that nothing uses are removed.
const RESOLVED_REF: &str = "$schemawire:ref";

pub(crate) struct Bundle {
    pub(crate) draft: Draft,
    /// Each text under its address. The first is the schema itself.
    pub(crate) documents: Vec<(String, serde_json::Value)>,
    /// The titles and addresses of the members, if the schema is a choice of references.
    pub(crate) members: Vec<(String, String)>,
    pub(crate) reach: Reach,
}

/// The most subschemas that apply to a single value.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reach {
    /// One within another. A cycle counts once.
    pub(crate) depth: usize,
    /// In all, counting each as often as it is reached. A cycle counts without end.
    pub(crate) total: usize,
}

/// What a bundle checks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Everything,
    /// The properties that the schema lists, whatever others a newer writer has added.
    KnownProperties,
}

pub(crate) fn bundle(schema: &Schema, scope: Scope) -> Result<Bundle> {
    let resolver = Resolver::new(&schema.documents)?;
    let loaded = load(&resolver, Checks::STORED)?;
    let mut addresses: HashMap<*const Value, String> = HashMap::new();
    for (_, target) in &loaded.links {
        if let Target::Schema(at) = target {
            addresses.insert(at.value, String::new());
        }
    }
    let address_of_document = |position| format!("schemawire://bundle/{position}");
    for (position, document) in schema.documents.iter().enumerate() {
        fill_addresses(&document.value, &mut (address_of_document(position) + "#"), &mut addresses);
    }
    let address = |target: &Target<'_>| match target {
        Target::Schema(at) => addresses[&std::ptr::from_ref(at.value)].clone(),
        Target::MetaSchema(draft) => draft.uri().to_owned(),
    };
    // A `oneOf` that an address passes through must keep its name.
    let renames_choices = !addresses.values().any(|address| address.contains("/oneOf/"));
    let links: HashMap<_, _> = loaded.links.iter().map(|(from, to)| (std::ptr::from_ref(*from), address(to))).collect();

    let documents = schema.documents.iter().enumerate().map(|(position, document)| {
        let draft = resolver.draft_of(document);
        let mut copy = relinked(&document.value, &links);
        edit_each(&mut copy, |schema| {
            adapt(schema, draft);
            if scope == Scope::KnownProperties {
                open(schema, renames_choices);
            }
        });
        if let Value::Object(members) = &mut copy {
            members.insert("$schema".to_owned(), draft.uri().into());
        }
        (address_of_document(position), copy.to_serde())
    });
    let members = titled_members(&resolver).unwrap_or_default().into_iter();
    Ok(Bundle {
        draft: schema.draft(),
        documents: documents.collect(),
        members: members
            .filter_map(|(title, member)| Some((title, links.get(&std::ptr::from_ref(member))?.clone())))
            .collect(),
        reach: reach(loaded.nodes.len(), &loaded.in_place),
    })
}

fn fill_addresses(value: &Value, address: &mut String, wanted: &mut HashMap<*const Value, String>) {
    if let Some(slot) = wanted.get_mut(&std::ptr::from_ref(value)) {
        slot.clone_from(address);
    }
    let length = address.len();
    let mut descend = |step: &str, inner| {
        address.push('/');
        address.extend(utf8_percent_encode(&pointer_step(step), ESCAPED_IN_FRAGMENT));
        fill_addresses(inner, address, wanted);
        address.truncate(length);
    };
    match value {
        Value::Object(members) => members.iter().for_each(|(name, member)| descend(name, member)),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(position, item)| descend(&position.to_string(), item))
        }
        _ => {}
    }
}

fn relinked(value: &Value, links: &HashMap<*const Value, String>) -> Value {
    match value {
        Value::Object(members) => {
            let members = members.iter().map(|(name, member)| (name.as_str(), relinked(member, links)));
            let link = links.get(&std::ptr::from_ref(value)).map(|address| (RESOLVED_REF, address.as_str().into()));
            Value::object(members.chain(link))
        }
        Value::Array(items) => items.iter().map(|item| relinked(item, links)).collect(),
        scalar => scalar.clone(),
    }
}

fn adapt(schema: &mut Object, draft: Draft) {
    // Only dynamic references still depend on `$id`, and the older drafts have none.
    let is_obsolete =
        |keyword: &str| matches!(keyword, "$ref" | "$schema") || !draft.is_modern() && keyword == draft.id_keyword();
    let inner_draft = schema.get("$schema").and_then(Value::as_str).and_then(Draft::from_uri);
    schema.retain(|keyword, value| !(is_obsolete(keyword) && value.as_str().is_some()));
    schema.extend(inner_draft.map(|draft| ("$schema".to_owned(), draft.uri().into())));
    if let Some(address) = schema.swap_remove(RESOLVED_REF) {
        schema.insert("$ref".to_owned(), address);
    }
}

fn open(schema: &mut Object, renames_choices: bool) {
    let closing = ["additionalProperties", "unevaluatedProperties"];
    schema.retain(|keyword, value| !(closing.contains(&keyword.as_str()) && *value == Value::Bool(false)));
    // Choices that only their closedness told apart now overlap.
    if renames_choices
        && !schema.contains_key("anyOf")
        && let Some(choices) = schema.swap_remove("oneOf")
    {
        schema.insert("anyOf".to_owned(), choices);
    }
}

/// The members of a top-level `oneOf` or `anyOf`, if each is a `$ref` to a schema with a title.
fn titled_members<'a>(resolver: &Resolver<'a>) -> Option<Vec<(String, &'a Value)>> {
    let root = resolver.root();
    let title = |at: Located<'a>| at.value.get("title")?.as_str();
    let titled = |member: &'a Value| {
        let member = resolver.inside(root, member);
        let Target::Schema(target) = resolver.resolve(member, member.value.get("$ref")?.as_str()?).ok()? else {
            return None;
        };
        Some((title(target).or(title(member))?.to_owned(), member.value))
    };
    root.value.get("oneOf").or(root.value.get("anyOf"))?.as_array()?.iter().map(titled).collect()
}

fn reach(node_count: usize, edges: &[(NodeId, NodeId)]) -> Reach {
    let mut unvisited = vec![Vec::new(); node_count];
    edges.iter().for_each(|&(from, to)| unvisited[from].push(to));
    // Zero until a node is reached.
    let mut reaches = vec![Reach::default(); node_count];
    for start in 0..node_count {
        let mut path = vec![start];
        while let Some(&node) = path.last() {
            let Reach { depth, total } = reaches[node];
            match unvisited[node].last() {
                _ if depth == 0 => reaches[node] = Reach { depth: 1, total: 1 },
                Some(&next) if reaches[next].depth == 0 => path.push(next),
                Some(&next) => {
                    let below = if unvisited[next].is_empty() { reaches[next].total } else { usize::MAX };
                    reaches[node] =
                        Reach { depth: depth.max(reaches[next].depth + 1), total: total.saturating_add(below) };
                    unvisited[node].pop();
                }
                None => drop(path.pop()),
            }
        }
    }
    reaches.into_iter().fold(Reach::default(), |most, reach| Reach {
        depth: most.depth.max(reach.depth),
        total: most.total.max(reach.total),
    })
}
