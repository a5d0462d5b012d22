//! `diff`: the changes between two schemas, and the breaks that each causes.
//!
//! Each language lists a schema's parts, and says to which parts the path of a break leads. Whether something breaks is
//! decided only by the rules that the registry uses.

mod avro;
mod json;
mod protobuf;

use std::path::Path;

use anyhow::{Context, Result, bail};
use clap::Args;
use indexmap::IndexMap;
use schemawire_registry_core::blocking::wait;
use schemawire_registry_core::model::{CompatibilityPolicy, VersionRef};
use schemawire_registry_core::{AnySchema, Checks, Conflict, Deleted, Difference, Direction, Error, ResolvedReference};
use serde::Serialize;
use serde_json::json;

use crate::check::Break;
use crate::files::{is_path, load_one};
use crate::output::{Table, or_blank};
use crate::registry::{self, Location};
use crate::session::Session;

#[derive(Args)]
#[command(
    override_usage = "schemactl diff [OPTIONS] <OLD> <NEW>\n       schemactl diff [OPTIONS] <SUBJECT> [VERSION [VERSION]]"
)]
pub struct Diff {
    /// OLD and NEW are files or `SUBJECT[:VERSION]`. A subject alone means its last two versions
    #[arg(required = true, num_args = 1..=3, value_name = "SCHEMA")]
    operands: Vec<String>,
    /// STRICT or LENIENT, for JSON Schema
    #[arg(long, default_value_t)]
    policy: CompatibilityPolicy,
}

/// One of the two schemas.
struct Side {
    label: String,
    schema: AnySchema,
    references: Vec<ResolvedReference>,
}

/// A type, field or property.
struct Part {
    label: String,
    parent: Option<String>,
    /// Its type, default and the like, each in a few words.
    traits: Vec<String>,
}

/// A schema's parts, by keys that are the same for the same part in another version.
type Outline = IndexMap<String, Part>;

#[derive(Serialize)]
struct Change {
    change: &'static str,
    at: String,
    old: Option<String>,
    new: Option<String>,
    breaks: Vec<Break>,
}

impl Diff {
    pub fn run(self, session: &Session) -> Result<()> {
        let (old, new) = self.sides(session)?;
        let changes = changes(&old, &new, self.policy)?;

        let mut table = Table::with_headings(&["CHANGE", "AT", "BREAKS", "DETAIL"]);
        let mut reasons = String::new();
        for Change { change, at, old, new, breaks } in &changes {
            let detail = match (old, new) {
                (Some(old), Some(new)) => format!("{old} -> {new}"),
                _ => or_blank(old.as_ref().or(new.as_ref())),
            };
            let directions: Vec<_> = ["backward", "forward"].into_iter().filter(|it| has(breaks, it)).collect();
            table.row(&[change, at, &if breaks.is_empty() { "-".to_owned() } else { directions.join(", ") }, &detail]);
            reasons.extend(breaks.iter().map(|cause| format!("\n{at} breaks {cause}")));
        }
        let holds = |direction| !changes.iter().any(|change| has(&change.breaks, direction));
        let report = json!({
            "old": old.label,
            "new": new.label,
            "backward": holds("backward"),
            "forward": holds("forward"),
            "changes": changes,
        });
        match changes.is_empty() {
            true => session.show(&report, format!("{} and {} are the same", old.label, new.label)),
            false => session.show(&report, format!("{} -> {}\n{table}{reasons}", old.label, new.label)),
        }
    }

    fn sides(&self, session: &Session) -> Result<(Side, Side)> {
        let version =
            |subject: &str, version| Side::registered(session, &Location { subject: subject.into(), version });
        let operand = |text: &str| match is_path(text) {
            true => Side::file(session, Path::new(text)),
            false => Side::registered(session, &text.parse()?),
        };
        Ok(match &self.operands[..] {
            [subject, old, new] => (version(subject, old.parse()?)?, version(subject, new.parse()?)?),
            [first, second] => match second.parse() {
                Ok(old) => (version(first, old)?, version(first, VersionRef::Latest)?),
                Err(_) => (operand(first)?, operand(second)?),
            },
            _ => {
                let subject = self.operands.first().context("name a subject, or two schemas")?;
                let [.., old, new] = wait(registry::version_numbers(session.client()?, subject, Deleted::Exclude))?[..]
                else {
                    bail!("{subject:?} has only one live version");
                };
                (version(subject, old.into())?, version(subject, new.into())?)
            }
        })
    }
}

fn has(breaks: &[Break], direction: &str) -> bool {
    breaks.iter().any(|cause| cause.direction == direction)
}

impl Side {
    fn file(session: &Session, path: &Path) -> Result<Self> {
        let file = load_one(path, session.client_if_any()?)?;
        Ok(Self { label: path.display().to_string(), schema: file.parse(Checks::STORED)?, references: file.references })
    }

    fn registered(session: &Session, Location { subject, version }: &Location) -> Result<Self> {
        let found = registry::resolved(session.client()?, subject, *version)?;
        let label = format!("{subject}:{}", or_blank(found.registered.version));
        Ok(Self { label, schema: registry::parse_stored(&found)?, references: found.references })
    }

    fn outline(&self) -> Result<Outline> {
        Ok(match (self.schema.downcast(), self.schema.downcast()) {
            (Some(schema), _) => avro::outline(schema),
            (_, Some(schema)) => protobuf::outline(schema)?,
            _ => json::outline(&json::documents(self)?),
        })
    }
}

/// For each conflict, the keys of the parts that its path passes, outermost first.
fn trails(old: &Side, new: &Side, conflicts: &[Conflict]) -> Result<Vec<Vec<String>>> {
    let paths = conflicts.iter().map(|conflict| (conflict.direction, conflict.difference.path.as_str()));
    if let (Some(old), Some(new)) = (old.schema.downcast(), new.schema.downcast()) {
        let trail = |(direction, path)| match direction {
            Direction::Backward => avro::trail(new, old, path),
            Direction::Forward => avro::trail(old, new, path),
        };
        return Ok(paths.map(trail).collect());
    }
    if old.schema.downcast::<schemawire_serde_protobuf::Schema>().is_some() {
        return Ok(paths.map(|(_, path)| protobuf::trail(path)).collect());
    }
    let documents = [json::documents(old)?, json::documents(new)?];
    Ok(paths.map(|(_, path)| json::trail(&documents, path)).collect())
}

fn conflicts(old: &Side, new: &Side, policy: CompatibilityPolicy) -> Result<Vec<Conflict>, Error> {
    let mut conflicts = Vec::new();
    for (direction, reader, writer) in [(Direction::Backward, new, old), (Direction::Forward, old, new)] {
        let differences = reader.schema.reading(&writer.schema, policy)?;
        let mut differences = differences.into_iter().peekable();
        while let Some(difference) = differences.next() {
            // Avro blames a union too for each break inside one of its branches, and that break comes next.
            let is_inside = |next: &Difference| next.path.starts_with(&format!("{}/", difference.path));
            if difference.kind != "MISSING_UNION_BRANCH" || !differences.peek().is_some_and(is_inside) {
                conflicts.push(Conflict { direction, difference });
            }
        }
    }
    Ok(conflicts)
}

fn changes(old: &Side, new: &Side, policy: CompatibilityPolicy) -> Result<Vec<Change>> {
    let conflicts = conflicts(old, new, policy)?;
    let (old_language, new_language) = (old.schema.language(), new.schema.language());
    if old_language != new_language {
        let (old, new) = (Some(old_language.to_string()), Some(new_language.to_string()));
        let breaks = conflicts.into_iter().map(Break::from).collect();
        return Ok(vec![Change { old, new, breaks, ..Change::bare("changed", "schema type") }]);
    }
    let (before, after) = (old.outline()?, new.outline()?);
    let mut changes = changed_parts(&before, &after);
    let mut unexplained = Vec::new();
    for (trail, conflict) in trails(old, new, &conflicts)?.into_iter().zip(conflicts) {
        match trail.iter().rev().find_map(|key| changes.get_index_of(key)) {
            Some(position) => changes[position].breaks.push(conflict.into()),
            None => unexplained.push(Break::from(conflict)),
        }
    }
    let mut changes: Vec<_> = changes.into_values().collect();
    let affected = |cause: Break| Change { breaks: vec![cause.clone()], ..Change::bare("affected", &cause.path) };
    changes.extend(unexplained.into_iter().map(affected));
    if changes.is_empty() && old.schema.render(false)? != new.schema.render(false)? {
        changes.push(Change::bare("changed", "order, options or layout"));
    }
    Ok(changes)
}

/// What lies inside a part that was added or removed is not listed again.
fn changed_parts(before: &Outline, after: &Outline) -> IndexMap<String, Change> {
    let is_outermost = |part: &Part, other: &Outline| part.parent.as_ref().is_none_or(|it| other.contains_key(it));
    let only_in = |part: &Part, other: &Part| {
        let traits: Vec<_> = part.traits.iter().filter(|it| !other.traits.contains(it)).map(String::as_str).collect();
        Some(if traits.is_empty() { "(none)".to_owned() } else { traits.join(", ") })
    };
    let mut changes = IndexMap::new();
    for (key, part) in before.iter().filter(|(key, part)| !after.contains_key(*key) && is_outermost(part, after)) {
        changes
            .insert(key.clone(), Change { old: Some(part.traits.join(", ")), ..Change::bare("removed", &part.label) });
    }
    for (key, part) in after {
        let change = match before.get(key) {
            None if is_outermost(part, before) => {
                Change { new: Some(part.traits.join(", ")), ..Change::bare("added", &part.label) }
            }
            Some(earlier) if only_in(earlier, part) != only_in(part, earlier) => Change {
                old: only_in(earlier, part),
                new: only_in(part, earlier),
                ..Change::bare("changed", &part.label)
            },
            _ => continue,
        };
        changes.insert(key.clone(), change);
    }
    changes
}

impl Change {
    fn bare(change: &'static str, at: &str) -> Self {
        Self { change, at: at.to_owned(), old: None, new: None, breaks: Vec::new() }
    }
}
