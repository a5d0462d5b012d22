//! How the program holds the values of a schema that was chosen from the registry in place of its own.

use foldhash::{HashMap, HashSet};
use schemawire_registry_core::{Error, Result};

use super::matching::{self, Type};
use crate::logical::temporal::Temporal;
use crate::schema::{Field, Kind, LogicalType, NodeId, Schema};

/// The units, scales and field names that the program's own schema has for the parts of the chosen one.
#[derive(Default)]
pub(crate) struct Holding {
    units: HashMap<NodeId, LogicalType>,
    /// By record and position: the program's name for the field, then its aliases.
    names: HashMap<(NodeId, usize), Vec<String>>,
}

impl Holding {
    /// Fails if the program holds one part of `chosen` in two ways.
    pub(crate) fn new(own: &Schema, chosen: &Schema) -> Result<Self> {
        let mut holding = Self::default();
        let mut queue = vec![(Type::new(own, own.root()), Type::new(chosen, chosen.root()))];
        let mut seen = HashSet::default();
        while let Some((own, chosen)) = queue.pop() {
            for (own, chosen) in counterparts(own, chosen).into_iter().filter(|pair| seen.insert(*pair)) {
                match (&own.kind, &chosen.kind) {
                    (Kind::Array(held), Kind::Array(inner)) | (Kind::Map(held), Kind::Map(inner)) => {
                        queue.push((own.at(*held), chosen.at(*inner)));
                    }
                    (Kind::Record(_), Kind::Record(_)) => {
                        for (held, position) in fields(own.fields(), chosen.fields()) {
                            holding.note_names(held, chosen, position)?;
                            queue.push((own.at(held.schema), chosen.at(chosen.fields()[position].schema)));
                        }
                    }
                    _ => holding.note_unit(own, chosen)?,
                }
            }
        }
        holding.units.retain(|&id, held| !chosen[id].logical.is_some_and(|logical| is_same_unit(logical, *held)));
        Ok(holding)
    }

    /// What a raw number or raw bytes of this type mean to the program, unless that is what the chosen schema says.
    pub(crate) fn unit(&self, id: NodeId) -> Option<LogicalType> {
        self.units.get(&id).copied()
    }

    /// The program's name for a field and then its aliases, or nothing if it has no such field.
    pub(crate) fn names(&self, record: NodeId, position: usize) -> &[String] {
        self.names.get(&(record, position)).map_or(&[], Vec::as_slice)
    }

    fn note_unit(&mut self, own: Type<'_>, chosen: Type<'_>) -> Result<()> {
        let applies = |held: &LogicalType| match chosen.kind {
            Kind::Int | Kind::Long => Temporal::of(*held).is_some(),
            Kind::Bytes | Kind::Fixed(_) => held.is_decimal() && chosen.logical.is_none_or(LogicalType::is_decimal),
            _ => false,
        };
        let Some(held) = own.logical.filter(applies) else { return Ok(()) };
        if is_same_unit(*self.units.entry(chosen.id).or_insert(held), held) {
            return Ok(());
        }
        Err(Error::schema(format_args!(
            "the chosen schema has one {} where the program's has several that differ in unit or scale",
            chosen.logical.map_or(chosen.type_name(), |logical| logical.keyword())
        )))
    }

    fn note_names(&mut self, held: &Field, record: Type<'_>, position: usize) -> Result<()> {
        let known = self.names.entry((record.id, position)).or_default();
        known.extend(names(held).cloned());
        if known[0] == held.name {
            return Ok(());
        }
        Err(Error::schema(format_args!(
            "the program has both `{}` and `{}` for one field of the chosen schema's {}",
            known[0],
            held.name,
            record.type_name()
        )))
    }
}

/// Whether a number, or some bytes, mean the same under both.
pub(super) fn is_same_unit(one: LogicalType, other: LogicalType) -> bool {
    match (one, other) {
        (LogicalType::Decimal { scale, .. }, LogicalType::Decimal { scale: same, .. }) => scale == same,
        _ => one == other,
    }
}

/// Whether the two differ at most in their unit or scale.
pub(super) fn is_convertible(one: LogicalType, other: LogicalType) -> bool {
    let times = Temporal::of(one).zip(Temporal::of(other));
    one.is_decimal() && other.is_decimal() || times.is_some_and(|(one, other)| one.measures_same(other))
}

/// Each of the program's branches with each of the chosen ones that its values may be written to or read from.
fn counterparts<'s>(own: Type<'s>, chosen: Type<'s>) -> Vec<(Type<'s>, Type<'s>)> {
    let (held, offered) = (own.branches(), chosen.branches());
    let is_record = |branch: Type<'_>| matches!(branch.kind, Kind::Record(_));
    // A plain struct reads a record of any name.
    let is_plain_struct = held.iter().filter(|branch| is_record(**branch)).count() == 1;
    let mut pairs = Vec::new();
    for (&branch, choice) in held.iter().zip(matching::branches(&held, &offered, chosen.is_union(), true)) {
        let choice = choice.map(|position| offered[position]);
        let converts =
            |other: Type<'_>| branch.logical.zip(other.logical).is_some_and(|(one, other)| is_convertible(one, other));
        let is_counterpart = |other: &&Type<'s>| match other.name() {
            _ if choice == Some(**other) => true,
            Some(name) if is_record(branch) => is_plain_struct || choice.is_none() && branch.reads_name(name),
            _ => converts(**other) && !choice.is_some_and(converts),
        };
        pairs.extend(offered.iter().filter(is_counterpart).map(|&other| (branch, other)));
    }
    pairs
}

/// The program's fields with their places among the chosen ones: by name, and then by the aliases of either.
fn fields<'s>(own: &'s [Field], chosen: &[Field]) -> Vec<(&'s Field, usize)> {
    let mut by_name: HashMap<&String, usize> = chosen.iter().map(|field| &field.name).zip(0..).collect();
    let places: Vec<_> = own.iter().map(|field| by_name.remove(&field.name)).collect();
    let mut unclaimed: HashSet<usize> = by_name.values().copied().collect();
    for (position, field) in chosen.iter().enumerate().filter(|(position, _)| unclaimed.contains(position)) {
        field.aliases.iter().for_each(|alias| _ = by_name.entry(alias).or_insert(position));
    }
    let mut by_alias =
        |field| names(field).filter_map(|name| by_name.get(name).copied()).find(|at| unclaimed.remove(at));
    own.iter().zip(places).filter_map(|(field, place)| Some((field, place.or_else(|| by_alias(field))?))).collect()
}

fn names(field: &Field) -> impl Iterator<Item = &String> {
    std::iter::once(&field.name).chain(&field.aliases)
}
