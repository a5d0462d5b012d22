//! From JSON to nodes. A queue takes the place of recursion, so no chain of `$ref`s can exhaust the stack.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use indexmap::{IndexMap, IndexSet};
use schemawire_registry_core::json::Value;
use schemawire_registry_core::{Checks, Result};

use super::keywords::{Keywords, canonical};
use super::node::{self, ArrayRules, Criterion, Kind, Node, NodeId, NumberRules, ObjectRules, Rest, StringRules};
use super::resolve::{Located, Resolver, Target};
use super::{Draft, pattern};

/// The keywords that show a type to be meant although `type` does not name it.
const IMPLIED_TYPES: [(&str, &[&str]); 4] = [
    (
        "array",
        &[
            "items",
            "prefixItems",
            "additionalItems",
            "unevaluatedItems",
            "minItems",
            "maxItems",
            "uniqueItems",
            "contains",
        ],
    ),
    (
        "object",
        &[
            "properties",
            "required",
            "additionalProperties",
            "unevaluatedProperties",
            "patternProperties",
            "propertyNames",
            "minProperties",
            "maxProperties",
            "dependencies",
            "dependentRequired",
            "dependentSchemas",
        ],
    ),
    ("number", &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"]),
    ("string", &["minLength", "maxLength", "pattern"]),
];

/// The schemas that the root uses.
pub(crate) struct Loaded<'a> {
    pub(crate) nodes: Vec<Node>,
    /// Each schema that has a `$ref`, with its target.
    pub(crate) links: Vec<(&'a Value, Target<'a>)>,
    /// Each node with one that is applied to the same value, and not to a part of it.
    pub(crate) in_place: Vec<(NodeId, NodeId)>,
}

pub(crate) fn load<'a>(resolver: &Resolver<'a>, checks: Checks) -> Result<Loaded<'a>> {
    let mut loader = Loader {
        resolver,
        is_new: checks.new_schema,
        loaded: Loaded { nodes: Vec::new(), links: Vec::new(), in_place: Vec::new() },
        ids: HashMap::new(),
        pending: Vec::new(),
        current: 0,
        digests: Digests::default(),
    };
    loader.enqueue(resolver.root());
    while let Some((id, at)) = loader.pending.pop() {
        loader.current = id;
        loader.loaded.nodes[id] = Node {
            kind: loader.kind(Keywords { resolver, at, draft: resolver.draft(at) })?,
            has_default: at.value.get("default").is_some(),
            is_implied: false,
            is_connect_bytes: at.value.get("connect.type").and_then(Value::as_str) == Some("bytes"),
        };
    }
    shorten_refs(&mut loader.loaded.nodes);
    Ok(loader.loaded)
}

struct Loader<'r, 'a> {
    resolver: &'r Resolver<'a>,
    is_new: bool,
    loaded: Loaded<'a>,
    ids: HashMap<*const Value, NodeId>,
    pending: Vec<(NodeId, Located<'a>)>,
    current: NodeId,
    digests: Digests,
}

impl<'r, 'a> Loader<'r, 'a> {
    fn enqueue(&mut self, at: Located<'a>) -> NodeId {
        *self.ids.entry(at.value).or_insert_with(|| {
            self.pending.push((self.loaded.nodes.len(), at));
            self.loaded.nodes.push(Node::default());
            self.loaded.nodes.len() - 1
        })
    }

    /// A subschema for a part of the value.
    fn part(&mut self, outer: Keywords<'r, 'a>, value: &'a Value) -> NodeId {
        self.enqueue(self.resolver.inside(outer.at, value))
    }

    /// A subschema for the value itself.
    fn whole(&mut self, at: Located<'a>) -> NodeId {
        let id = self.enqueue(at);
        self.loaded.in_place.push((self.current, id));
        id
    }

    fn applied(&mut self, outer: Keywords<'r, 'a>, value: &'a Value) -> NodeId {
        self.whole(self.resolver.inside(outer.at, value))
    }

    fn combine(&mut self, criterion: Criterion, kinds: Vec<Kind>) -> Kind {
        let first = self.loaded.nodes.len();
        self.loaded.nodes.extend(kinds.into_iter().map(|kind| Node { kind, is_implied: true, ..Node::default() }));
        Kind::Combined(criterion, (first..self.loaded.nodes.len()).collect())
    }

    fn kind(&mut self, schema: Keywords<'r, 'a>) -> Result<Kind> {
        match schema.at.value {
            Value::Bool(accepts) => return Ok(if *accepts { Kind::Any } else { Kind::Never }),
            Value::Object(_) => {}
            other => {
                return Err(schema.error(format_args!("a schema is an object or a boolean, not {}", other.describe())));
            }
        }
        for keyword in ["title", "description"].into_iter().filter(|_| self.is_new) {
            schema.text(keyword)?;
        }
        let mut kinds = self.references(schema)?;
        if kinds.is_empty() || schema.draft.is_modern() {
            kinds.extend(self.applicators(schema)?);
            kinds.extend(self.types(schema)?);
        }
        Ok(if kinds.len() > 1 { self.combine(Criterion::All, kinds) } else { kinds.pop().unwrap_or_default() })
    }

    /// A dynamic reference is compared as the plain one that it starts from.
    fn references(&mut self, schema: Keywords<'r, 'a>) -> Result<Vec<Kind>> {
        let mut kinds = Vec::new();
        for keyword in ["$ref", "$recursiveRef", "$dynamicRef"] {
            let Some(reference) = schema.text(keyword)? else { continue };
            let target = self.resolver.resolve(schema.at, reference)?;
            if keyword == "$ref" {
                self.loaded.links.push((schema.at.value, target));
            }
            kinds.push(match target {
                Target::Schema(at) => Kind::Ref(self.whole(at)),
                Target::MetaSchema(draft) => Kind::MetaSchema(draft),
            });
        }
        Ok(kinds)
    }

    /// The kinds that do not depend on the value's type.
    fn applicators(&mut self, schema: Keywords<'r, 'a>) -> Result<Vec<Kind>> {
        let mut kinds = Vec::new();
        kinds.extend(schema.array("enum")?.map(|values| Kind::Enum(values.iter().map(canonical).collect())));
        kinds.extend(schema.get("const").map(|value| Kind::Const(canonical(value))));
        for criterion in [Criterion::All, Criterion::Any, Criterion::One] {
            let Some(values) = schema.array(criterion.keyword())? else { continue };
            let mut distinct = IndexMap::new();
            for value in values {
                let id = self.applied(schema, value);
                distinct.entry(self.digests.of(value)).or_insert(id);
            }
            kinds.push(Kind::Combined(criterion, distinct.into_values().collect()));
        }
        kinds.extend(schema.get("not").map(|value| Kind::Not(self.applied(schema, value))));
        let branches =
            ["if", "then", "else"].map(|keyword| schema.get(keyword).map(|value| self.applied(schema, value)));
        kinds.extend(branches.iter().any(Option::is_some).then_some(Kind::Conditional));
        Ok(kinds)
    }

    fn types(&mut self, schema: Keywords<'r, 'a>) -> Result<Vec<Kind>> {
        let declared = schema.get("type");
        let names = match declared {
            None => IndexSet::new(),
            Some(Value::String(name)) => IndexSet::from([name.clone()]),
            Some(names) => schema.names("type", names)?,
        };
        let mut kinds = names.iter().map(|name| self.typed(schema, name)).collect::<Result<Vec<_>>>()?;
        if let Some(Value::Array(_)) = declared {
            kinds = vec![self.combine(Criterion::Any, kinds)];
        }
        for (name, keywords) in IMPLIED_TYPES {
            let is_declared = names.contains(name) || name == "number" && names.contains("integer");
            if !is_declared && schema.has_any(keywords) {
                kinds.push(self.typed(schema, name)?);
            }
        }
        Ok(kinds)
    }

    fn typed(&mut self, schema: Keywords<'r, 'a>, name: &str) -> Result<Kind> {
        Ok(match name {
            "null" => Kind::Null,
            "boolean" => Kind::Boolean,
            "string" => {
                let pattern = schema.text("pattern")?.map(|pattern| self.pattern(schema, pattern)).transpose()?;
                Kind::String(Box::new(StringRules { limits: schema.counts(node::LENGTH_BOUNDS)?, pattern }))
            }
            "integer" | "number" => {
                if self.is_new {
                    schema.check_positive("multipleOf")?;
                }
                let (limits, multiple_of) = (schema.limits(node::VALUE_BOUNDS)?, schema.number("multipleOf")?);
                Kind::Number(Box::new(NumberRules { limits, multiple_of, is_integer: name == "integer" }))
            }
            "object" => Kind::Object(Box::new(self.object(schema)?)),
            "array" => Kind::Array(Box::new(self.array(schema)?)),
            _ => {
                let known = "null, boolean, string, integer, number, object and array";
                return Err(schema.error(format_args!("unknown `type` {name:?}; the types are {known}")));
            }
        })
    }

    fn pattern(&self, schema: Keywords<'r, 'a>, pattern: &str) -> Result<String> {
        match self.is_new.then(|| pattern::syntax_error(pattern)).flatten() {
            Some(cause) => Err(schema.error(format_args!("the pattern {pattern:?} is invalid: {cause}"))),
            None => Ok(pattern.to_owned()),
        }
    }

    fn rest(&mut self, schema: Keywords<'r, 'a>, keyword: &str) -> Rest {
        match schema.get(keyword) {
            None | Some(Value::Bool(true)) => Rest::Open,
            Some(Value::Bool(false)) => Rest::Closed,
            Some(value) => Rest::Schema(self.part(schema, value)),
        }
    }

    fn object(&mut self, schema: Keywords<'r, 'a>) -> Result<ObjectRules> {
        let mut rules = ObjectRules {
            limits: schema.counts(node::PROPERTY_BOUNDS)?,
            properties: schema
                .members("properties")?
                .map(|(name, value)| (name.clone(), self.part(schema, value)))
                .collect(),
            required: schema
                .get("required")
                .map(|names| schema.names("required", names))
                .transpose()?
                .unwrap_or_default(),
            patterns: IndexMap::new(),
            additional: self.rest(schema, "additionalProperties"),
            unevaluated: self.rest(schema, "unevaluatedProperties"),
            dependent_required: IndexMap::new(),
            dependent_schemas: IndexMap::new(),
        };
        for (pattern, value) in schema.members("patternProperties")? {
            rules.patterns.insert(self.pattern(schema, pattern)?, self.part(schema, value));
        }
        for keyword in ["dependencies", "dependentRequired", "dependentSchemas"] {
            for (name, value) in schema.members(keyword)? {
                if keyword == "dependentRequired" || keyword == "dependencies" && value.as_array().is_some() {
                    rules.dependent_required.insert(name.clone(), schema.names(keyword, value)?);
                } else {
                    rules.dependent_schemas.insert(name.clone(), self.applied(schema, value));
                }
            }
        }
        // It is never compared, but it must load.
        self.rest(schema, "propertyNames");
        Ok(rules)
    }

    fn array(&mut self, schema: Keywords<'r, 'a>) -> Result<ArrayRules> {
        let (tuple, items, additional) = match (schema.array("prefixItems")?, schema.get("items")) {
            (Some(tuple), _) => (tuple, None, "items"),
            (None, Some(Value::Array(tuple))) if schema.draft < Draft::Draft2020_12 => {
                (tuple.as_slice(), None, "additionalItems")
            }
            (None, items) => (&[][..], items, "additionalItems"),
        };
        let mut limits = schema.counts(node::ITEM_BOUNDS)?;
        if let Some(contains) = schema.get("contains") {
            self.part(schema, contains);
            limits.extend(schema.counts(node::CONTAINS_BOUNDS)?);
            limits.extend(schema.get("minContains").is_none().then(|| (&node::CONTAINS_BOUNDS[0], 1.into())));
        }
        Ok(ArrayRules {
            limits,
            is_unique: schema.flag("uniqueItems")?,
            items: items.map(|value| self.part(schema, value)),
            tuple: tuple.iter().map(|value| self.part(schema, value)).collect(),
            additional: self.rest(schema, additional),
            unevaluated: self.rest(schema, "unevaluatedItems"),
        })
    }
}

/// Points each `$ref` at the end of its chain. A chain that only leads back to itself constrains nothing.
fn shorten_refs(nodes: &mut [Node]) {
    for start in 0..nodes.len() {
        let mut chain = Vec::new();
        let mut end = start;
        while let Kind::Ref(next) = nodes[end].kind {
            nodes[end].kind = Kind::Any;
            chain.push(end);
            end = next;
        }
        chain.into_iter().filter(|&id| id != end).for_each(|id| nodes[id].kind = Kind::Ref(end));
    }
}

/// Keyed hashes that tell the members of a combination apart, whatever their order of keys. Each is computed once.
#[derive(Default)]
struct Digests {
    hasher: RandomState,
    known: HashMap<*const Value, u64>,
}

impl Digests {
    fn of(&mut self, value: &Value) -> u64 {
        if let Some(&known) = self.known.get(&std::ptr::from_ref(value)) {
            return known;
        }
        let mut sum = 0_u64;
        match value {
            Value::Array(items) => {
                for (position, item) in items.iter().enumerate() {
                    let digest = self.of(item);
                    sum = sum.wrapping_add(self.hasher.hash_one((position, digest)));
                }
            }
            Value::Object(members) => {
                for (name, member) in members {
                    let digest = self.of(member);
                    sum = sum.wrapping_add(self.hasher.hash_one((name, digest)));
                }
            }
            scalar => return self.hasher.hash_one(scalar.to_string()),
        }
        *self.known.entry(value).or_insert(self.hasher.hash_one((value.describe(), sum)))
    }
}
