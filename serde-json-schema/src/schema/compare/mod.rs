//! Whether one schema accepts what another does, by Confluent's structural rules, and every reason why not.

mod arrays;
mod combinations;
mod objects;
mod scalars;

use std::collections::{HashMap, HashSet};

use schemawire_registry_core::model::CompatibilityPolicy;
use schemawire_registry_core::{Comparison, Difference, Result};

use self::combinations::Choice;
use super::node::{Kind, Node, NodeId, Rest, target};
use super::pattern::Pattern;

/// How deep pairs of subschemas may nest, through `$ref`s too.
const MAX_DEPTH: usize = 600;

/// A reader's node and a writer's.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Pair {
    reader: NodeId,
    writer: NodeId,
    /// Under `not` the two schemas change roles.
    is_swapped: bool,
}

impl Pair {
    fn with(self, reader: NodeId, writer: NodeId) -> Self {
        Self { reader, writer, ..self }
    }
}

/// One thing that a pair needs. Paths start from the pair's own.
enum Need {
    /// Something that it lacks.
    Unmet(Difference),
    /// That the pair at this path is compatible too. If not, that is also the given difference.
    Pair(String, Pair, Option<Difference>),
    /// That members of combinations can be paired off. If not, that is the given difference.
    Choice(Choice, Difference),
}

pub(super) fn differences(reader: &[Node], writer: &[Node], policy: CompatibilityPolicy) -> Result<Vec<Difference>> {
    let mut check = Check {
        schemas: [reader, writer],
        is_lenient: policy == CompatibilityPolicy::Lenient,
        comparison: Comparison::new(MAX_DEPTH),
        patterns: HashMap::new(),
        explained: HashSet::new(),
        found: Vec::new(),
    };
    check.explain(Pair { reader: 0, writer: 0, is_swapped: false }, "#")?;
    Ok(check.found)
}

struct Check<'a> {
    schemas: [&'a [Node]; 2],
    is_lenient: bool,
    comparison: Comparison<Pair>,
    patterns: HashMap<&'a str, Option<Pattern>>,
    explained: HashSet<Pair>,
    found: Vec<Difference>,
}

impl<'a> Check<'a> {
    /// The reader's table and the writer's.
    fn tables(&self, pair: Pair) -> (&'a [Node], &'a [Node]) {
        (self.schemas[usize::from(pair.is_swapped)], self.schemas[usize::from(!pair.is_swapped)])
    }

    fn follow_refs(&self, pair: Pair) -> Pair {
        let (readers, writers) = self.tables(pair);
        pair.with(target(readers, pair.reader), target(writers, pair.writer))
    }

    fn accepts(&mut self, pair: Pair) -> Result<bool> {
        let pair = self.follow_refs(pair);
        if let Some(known) = self.comparison.begin(pair)? {
            return Ok(known);
        }
        let mut accepts = true;
        for need in &self.needs(pair)? {
            accepts = accepts
                && match need {
                    Need::Unmet(_) => false,
                    Need::Pair(_, inner, _) => self.accepts(*inner)?,
                    Need::Choice(choice, _) => self.unpaired(choice)?.is_none(),
                };
        }
        Ok(self.comparison.end(pair, accepts))
    }

    /// Lists the differences of a pair, at the first place where it occurs.
    fn explain(&mut self, pair: Pair, path: &str) -> Result<()> {
        let pair = self.follow_refs(pair);
        if self.accepts(pair)? || !self.explained.insert(pair) {
            return Ok(());
        }
        self.comparison.descend()?;
        for need in self.needs(pair)? {
            if let Some((step, inner)) = self.report(need, path)? {
                self.explain(inner, &format!("{path}{step}"))?;
            }
        }
        self.comparison.ascend();
        Ok(())
    }

    /// Reports a need that is not met, and returns the pair whose own differences say what to mend.
    fn report(&mut self, need: Need, path: &str) -> Result<Option<(String, Pair)>> {
        let (difference, cause) = match need {
            Need::Unmet(difference) => (Some(difference), None),
            Need::Pair(_, inner, _) if self.accepts(inner)? => (None, None),
            // The differences of an operand of `not` would name the reader and the writer the wrong way round.
            Need::Pair(step, inner, difference) => (difference, (!inner.is_swapped).then_some((step, inner))),
            Need::Choice(choice, difference) => match self.unpaired(&choice)? {
                None => (None, None),
                Some(unpaired) => (Some(difference), self.nearest(&choice, &unpaired)),
            },
        };
        if let Some(mut difference) = difference {
            difference.path =
                format!("{path}{}", if path == "#" && difference.path.is_empty() { "/" } else { &difference.path });
            self.comparison.spend_on(&difference)?;
            self.found.push(difference);
        }
        Ok(cause)
    }

    fn needs(&mut self, pair: Pair) -> Result<Vec<Need>> {
        let (readers, writers) = self.tables(pair);
        let (reader, writer) = (&readers[pair.reader], &writers[pair.writer]);
        self.comparison.spend(breadth(&reader.kind) + breadth(&writer.kind))?;
        let type_changed = || {
            let (read, written) = (reader.kind.describe(), writer.kind.describe());
            let description = format!("the reader expects {read} where the writer has {written}");
            difference(
                "TYPE_CHANGED",
                "",
                description,
                "keep the writer's schema here, alone or as one choice of an `anyOf`",
            )
        };
        Ok(match (&reader.kind, &writer.kind) {
            (Kind::Any, _) | (_, Kind::Never) => Vec::new(),
            (read, written) if !read.is_like(written) && reader.is_connect_bytes && writer.is_connect_bytes => {
                Vec::new()
            }
            (Kind::Combined(read, readers), Kind::Combined(written, writers)) => {
                combinations::both(pair, (*read, readers), (*written, writers))
            }
            (Kind::Combined(..), _) | (_, Kind::Combined(..)) => {
                vec![combinations::one_sided(pair, &reader.kind, &writer.kind, type_changed())]
            }
            (Kind::String(read), Kind::String(written)) => scalars::strings(read, written),
            (Kind::Number(read), Kind::Number(written)) => scalars::numbers(read, written),
            (Kind::Enum(read), Kind::Enum(written)) => scalars::enums(read, written),
            (Kind::Const(read), Kind::Const(written)) => scalars::constants(read, written),
            (Kind::Object(read), Kind::Object(written)) => self.objects(pair, read, written)?,
            (Kind::Array(read), Kind::Array(written)) => self.arrays(pair, read, written),
            (Kind::Not(read), Kind::Not(written)) => {
                let swapped = Pair { reader: *written, writer: *read, is_swapped: !pair.is_swapped };
                let description = "the reader's `not` excludes values that the writer's does not";
                let extended =
                    difference("NOT_TYPE_EXTENDED", "/not", description, "exclude no more than the writer does");
                vec![Need::Pair("/not".to_owned(), swapped, Some(extended))]
            }
            (Kind::MetaSchema(read), Kind::MetaSchema(written)) if read != written => vec![Need::Unmet(type_changed())],
            (read, written) if read.is_like(written) => Vec::new(),
            _ => vec![Need::Unmet(type_changed())],
        })
    }
}

fn accepts_anything(table: &[Node], id: NodeId) -> bool {
    matches!(table[target(table, id)].kind, Kind::Any)
}

fn accepts_nothing(table: &[Node], id: NodeId) -> bool {
    matches!(table[target(table, id)].kind, Kind::Never)
}

/// A keyword such as `additionalProperties`, and Confluent's names for setting it to `false` and to a schema.
struct RestKeyword {
    keyword: &'static str,
    removed: &'static str,
    narrowed: &'static str,
}

impl RestKeyword {
    fn need(&self, pair: Pair, read: Rest, written: Rest) -> Option<Need> {
        let keyword = self.keyword;
        let (kind, description) = match (read, written) {
            (Rest::Open, _) | (_, Rest::Closed) => return None,
            (Rest::Schema(read), Rest::Schema(written)) => {
                return Some(Need::Pair(format!("/{keyword}"), pair.with(read, written), None));
            }
            (Rest::Closed, _) => (self.removed, format!("the reader's `{keyword}` is false and the writer's is not")),
            (Rest::Schema(_), Rest::Open) => (self.narrowed, format!("only the reader restricts `{keyword}`")),
        };
        Some(unmet(kind, format!("/{keyword}"), description, format!("keep `{keyword}` as the writer has it")))
    }
}

/// The work of looking once at a node's own parts.
fn breadth(kind: &Kind) -> usize {
    let text = |text: &String| text.len() / 64;
    let name = |name: &String| 1 + text(name);
    match kind {
        Kind::Object(rules) => {
            let dependents = rules.dependent_required.iter().flat_map(|(name, others)| others.iter().chain([name]));
            rules.properties.keys().chain(rules.dependent_schemas.keys()).chain(dependents).map(name).sum()
        }
        Kind::Array(rules) => rules.tuple.len(),
        Kind::Enum(values) => values.iter().map(name).sum(),
        Kind::Const(value) => text(value),
        Kind::String(rules) => rules.pattern.as_ref().map_or(0, text),
        Kind::Combined(_, members) => members.len(),
        _ => 0,
    }
}

fn difference(
    kind: &'static str,
    path: impl Into<String>,
    description: impl Into<String>,
    remedy: impl Into<String>,
) -> Difference {
    Difference { kind, path: path.into(), description: description.into(), remedy: remedy.into() }
}

fn unmet(
    kind: &'static str,
    path: impl Into<String>,
    description: impl Into<String>,
    remedy: impl Into<String>,
) -> Need {
    Need::Unmet(difference(kind, path, description, remedy))
}
