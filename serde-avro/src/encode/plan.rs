//! The plan for writing: the schema with every look-up prepared.

use std::collections::hash_map::Entry;
use std::fmt::{self, Display};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use schemawire_registry_core::json;

use crate::decode::Holding;
use crate::label::{Class, Form, Label};
use crate::schema::{self, Kind, LogicalType, NodeId, Schema};

/// How to write one type.
#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Op {
    Null,
    Boolean,
    Int(Arc<Label>),
    Long(Arc<Label>),
    Float,
    Double,
    String,
    /// `bytes` or `fixed`.
    Binary(Arc<Label>),
    Enum(Arc<Symbols>),
    Array(Box<Op>),
    Map(Box<Op>),
    /// A place among the plan's records, which may be recursive.
    Record(usize),
    /// A union of `null` and one other type, with the byte that selects `null`.
    Nullable {
        null_tag: u8,
        value: Arc<Op>,
        union: Box<Union>,
    },
    Union(Box<Union>),
    /// A time or a decimal whose raw values come in this unit or scale, which is not that of the op.
    Rescaled(LogicalType, Box<Op>),
    /// One byte of a `bytes` or `fixed` that serde passes as a sequence.
    Byte,
    /// A map's key, or a number in a tuple, appended bare for the caller to take back.
    Capture,
}

#[derive(Debug)]
pub(crate) struct Symbols {
    pub(crate) label: Arc<Label>,
    pub(crate) in_order: Box<[Box<str>]>,
    pub(crate) positions: HashMap<Box<str>, usize>,
}

#[derive(Debug)]
pub(crate) struct Record {
    pub(crate) label: Arc<Label>,
    pub(crate) fields: Box<[Field]>,
    /// By name, and by alias.
    pub(crate) positions: HashMap<Box<str>, usize>,
    /// The record as the one, untagged branch of a union, so that a variant must name it as it must name a branch.
    pub(crate) alone: Op,
}

#[derive(Debug)]
pub(crate) struct Field {
    pub(crate) op: Op,
    pub(crate) name: Box<str>,
    pub(crate) default: Option<Box<FieldDefault>>,
}

#[derive(Debug)]
pub(crate) struct FieldDefault {
    pub(crate) value: json::Value,
    /// Filled on first use, since a stored schema may hold a default that does not fit and is never needed.
    pub(crate) encoded: OnceLock<Box<[u8]>>,
}

#[derive(Debug)]
pub(crate) struct Union {
    pub(crate) branches: Box<[Branch]>,
    /// By [`Label::rust_names`], with the place in that list. `None` where two branches have an equal claim.
    names: HashMap<String, (usize, Option<usize>)>,
    /// For each class, the ranks and positions of the branches that suit it, best first.
    candidates: [Box<[(u8, usize)]>; Class::ALL.len()],
}

#[derive(Debug)]
pub(crate) struct Branch {
    pub(crate) op: Arc<Op>,
    pub(crate) label: Arc<Label>,
    /// The index to write.
    pub(crate) tag: Option<usize>,
}

impl Union {
    fn new(branches: Box<[Branch]>) -> Box<Self> {
        let mut names = HashMap::default();
        for (position, branch) in branches.iter().enumerate() {
            for (place, name) in branch.label.rust_names().into_iter().enumerate() {
                match names.entry(name) {
                    Entry::Vacant(entry) => _ = entry.insert((place, Some(position))),
                    Entry::Occupied(mut entry) if place < entry.get().0 => _ = entry.insert((place, Some(position))),
                    Entry::Occupied(mut entry) if place == entry.get().0 => _ = entry.insert((place, None)),
                    Entry::Occupied(_) => {}
                }
            }
        }
        let candidates = Class::ALL.map(|class| {
            let ranks = branches.iter().enumerate().filter_map(|(at, branch)| Some((branch.label.rank(class)?, at)));
            let mut ranks: Box<[_]> = ranks.collect();
            ranks.sort_unstable();
            ranks
        });
        Box::new(Self { branches, names, candidates })
    }

    /// The one branch that answers to `name`.
    pub(crate) fn named(&self, name: &str) -> Option<&Branch> {
        Some(&self.branches[self.names.get(name)?.1?])
    }

    /// The branches that suit `class` with their ranks, best first.
    pub(crate) fn candidates(&self, class: Class) -> impl ExactSizeIterator<Item = (u8, &Branch)> {
        self.candidates[class as usize].iter().map(|&(rank, position)| (rank, &self.branches[position]))
    }
}

impl Display for Union {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 10;
        for (position, branch) in self.branches.iter().take(SHOWN).enumerate() {
            write!(f, "{}{}", if position == 0 { "" } else { " or " }, branch.label)?;
        }
        match self.branches.len() {
            0 => f.write_str("an empty union"),
            1..=SHOWN => Ok(()),
            count => write!(f, " or {} more", count - SHOWN),
        }
    }
}

impl Op {
    /// The op for a value that says itself what unit or scale it has.
    #[inline]
    pub(crate) fn in_schema_unit(&self) -> &Self {
        if let Self::Rescaled(_, op) = self { op } else { self }
    }

    #[inline]
    pub(crate) fn as_union(&self) -> Option<&Union> {
        match self {
            Self::Nullable { union, .. } | Self::Union(union) => Some(union),
            _ => None,
        }
    }
}

/// The plan for the schema's root, and one for each of its records in order of id.
pub(super) fn compile(schema: &Schema, holding: &Holding) -> (Op, Box<[Record]>) {
    let mut compiler =
        Compiler { schema, holding, labels: Vec::new(), slots: HashMap::default(), enums: HashMap::default() };
    let mut records = Vec::new();
    for (id, node) in schema.nodes() {
        let label = Arc::new(Label::of(node));
        match &node.kind {
            Kind::Record(record) => {
                compiler.slots.insert(id, records.len());
                records.push((id, record));
            }
            Kind::Enum(enumeration) => {
                let in_order: Box<[Box<str>]> = enumeration.symbols.iter().map(|symbol| symbol[..].into()).collect();
                let positions = in_order.iter().cloned().zip(0..).collect();
                compiler.enums.insert(id, Arc::new(Symbols { label: label.clone(), in_order, positions }));
            }
            _ => {}
        }
        compiler.labels.push(label);
    }
    (compiler.op(schema.root()), records.into_iter().map(|(id, record)| compiler.record(id, record)).collect())
}

struct Compiler<'s> {
    schema: &'s Schema,
    holding: &'s Holding,
    labels: Vec<Arc<Label>>,
    slots: HashMap<NodeId, usize>,
    enums: HashMap<NodeId, Arc<Symbols>>,
}

impl Compiler<'_> {
    fn label(&self, id: NodeId) -> Arc<Label> {
        self.labels[id.index()].clone()
    }

    fn op(&self, id: NodeId) -> Op {
        match self.holding.unit(id).filter(|_| self.schema[id].logical.is_some()) {
            Some(held) => Op::Rescaled(held, Box::new(self.plain_op(id))),
            None => self.plain_op(id),
        }
    }

    fn plain_op(&self, id: NodeId) -> Op {
        match &self.schema[id].kind {
            Kind::Null => Op::Null,
            Kind::Boolean => Op::Boolean,
            Kind::Int => Op::Int(self.label(id)),
            Kind::Long => Op::Long(self.label(id)),
            Kind::Float => Op::Float,
            Kind::Double => Op::Double,
            Kind::String => Op::String,
            Kind::Bytes | Kind::Fixed(_) => Op::Binary(self.label(id)),
            Kind::Enum(_) => Op::Enum(self.enums[&id].clone()),
            Kind::Array(item) => Op::Array(Box::new(self.op(*item))),
            Kind::Map(value) => Op::Map(Box::new(self.op(*value))),
            Kind::Record(_) => Op::Record(self.slots[&id]),
            Kind::Union(ids) => {
                let union = Union::new(ids.iter().enumerate().map(|(tag, &id)| self.branch(id, Some(tag))).collect());
                match union.branches.iter().position(|branch| branch.label.form == Form::Null) {
                    Some(null) if ids.len() == 2 => {
                        Op::Nullable { null_tag: 2 * null as u8, value: union.branches[1 - null].op.clone(), union }
                    }
                    _ => Op::Union(union),
                }
            }
        }
    }

    fn branch(&self, id: NodeId, tag: Option<usize>) -> Branch {
        Branch { op: Arc::new(self.op(id)), label: self.label(id), tag }
    }

    fn record(&self, id: NodeId, record: &schema::Record) -> Record {
        let numbered = || record.fields.iter().zip(0..);
        let aliases = numbered().flat_map(|(field, at)| field.aliases.iter().map(move |alias| (alias, at)));
        let held = numbered().filter_map(|(_, at)| Some((self.holding.names(id, at).first()?, at)));
        let names = numbered().map(|(field, at)| (&field.name, at));
        let field = |field: &schema::Field| Field {
            op: self.op(field.schema),
            name: field.name[..].into(),
            default: field.default.clone().map(|value| Box::new(FieldDefault { value, encoded: OnceLock::new() })),
        };
        Record {
            label: self.label(id),
            fields: record.fields.iter().map(field).collect(),
            positions: aliases.chain(held).chain(names).map(|(name, at)| (name[..].into(), at)).collect(),
            alone: Op::Union(Union::new([self.branch(id, None)].into())),
        }
    }
}
