//! Avro's schema resolution, done once to compile a plan.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::{HashMap, HashSet};
use schemawire_registry_core::{Error, ErrorKind, Result};

use super::holding::{Holding, is_convertible, is_same_unit};
use super::matching::{self, Pairing, Type};
use super::memo::Memo;
use super::plan::{About, Action, Field, Mismatch, Node, Op, Prepared, Record, Symbol};
use crate::label::Label;
use crate::schema::{self, Kind, LogicalType, NodeId, Schema};
use crate::{Encoder, describe};

/// The most steps in one plan. Two recursive schemas can pair every record of one with every record of the other.
const MAX_STEPS: usize = 2_000_000;

/// The most bytes of distinct defaults that a process keeps.
const MAX_INTERNED_BYTES: usize = 64 << 20;

/// Compiles the plan for the root, and one for each pair of records that it reaches.
///
/// `is_derived` says that nobody chose the reader's names and forms: they only describe a Rust type.
pub(super) fn compile(
    writer: &Schema,
    reader: &Schema,
    is_derived: bool,
    holding: &Holding,
) -> Result<(Node, Box<[Record]>)> {
    let mut resolver = Resolver {
        is_derived,
        holding,
        empty: [writer, reader].into_iter().flat_map(empty_types).collect(),
        reader,
        defaults: None,
        labels: HashMap::default(),
        enums: HashMap::default(),
        pairings: HashMap::default(),
        slots: HashMap::default(),
        queue: Vec::new(),
        steps: 0,
    };
    let root = resolver.node(Type::new(writer, writer.root()), Type::new(reader, reader.root()))?;
    // A queue, since recursion over pairs of records could go as deep as the product of the two schemas.
    let mut records = Vec::new();
    while let Some(&pair) = resolver.queue.get(records.len()) {
        records.push(resolver.record(pair)?);
    }
    Ok((root, records.into()))
}

type Pair<'s> = (Type<'s>, Type<'s>);

struct Resolver<'s> {
    is_derived: bool,
    holding: &'s Holding,
    /// The types whose values take no bytes.
    empty: HashSet<Type<'s>>,
    reader: &'s Schema,
    /// An encoder for the reader's defaults, with the slot of each record in it.
    defaults: Option<(Encoder, HashMap<NodeId, usize>)>,
    labels: HashMap<Type<'s>, Arc<Label>>,
    enums: HashMap<Pair<'s>, Arc<[Symbol]>>,
    pairings: HashMap<Pair<'s>, Arc<Pairing>>,
    slots: HashMap<Pair<'s>, usize>,
    queue: Vec<Pair<'s>>,
    steps: usize,
}

impl<'s> Resolver<'s> {
    fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        if self.steps > MAX_STEPS {
            return Err(Error::schema(format_args!("resolving the two schemas takes more than {MAX_STEPS} steps")));
        }
        Ok(())
    }

    fn label(&mut self, of: Type<'s>) -> Arc<Label> {
        self.labels.entry(of).or_insert_with(|| Arc::new(Label::of(&of))).clone()
    }

    fn with_op(&mut self, op: Op, reader: Type<'s>) -> Node {
        let (label, logical) = (self.label(reader), reader.logical);
        let about =
            About { label, logical, is_unit_unknown: false, branch: None, has_rivals: false, variants: Memo::new() };
        Node { op, about: Box::new(about) }
    }

    fn node(&mut self, writer: Type<'s>, reader: Type<'s>) -> Result<Node> {
        let (written, wanted) = (writer.branches(), reader.branches());
        self.spend(written.len() + wanted.len())?;
        let mut nodes = Vec::with_capacity(written.len());
        let choices = matching::branches(&written, &wanted, reader.is_union(), self.is_derived);
        for (&branch, &choice) in written.iter().zip(&choices) {
            let Some(position) = choice else {
                let mut node = self.mismatch(branch, reader);
                if let Op::Mismatch(mismatch) = &mut node.op {
                    mismatch.written = Some(self.single(branch, branch)?);
                }
                nodes.push(node);
                continue;
            };
            let mut node = self.single(branch, wanted[position])?;
            node.about.branch = reader.is_union().then_some(position as u32);
            node.about.has_rivals = wanted.iter().filter(|other| !other.is_null()).nth(1).is_some();
            nodes.push(node);
        }
        if !writer.is_union() {
            return Ok(nodes.remove(0));
        }
        // Where other values can be read, a branch that the reader does not know is a matter of the one value.
        if nodes.iter().any(|node| !matches!(node.op, Op::Null | Op::Mismatch(_))) {
            for ((node, branch), choice) in nodes.iter_mut().zip(&written).zip(&choices) {
                let is_known_record = choice.is_some() && matches!(branch.kind, Kind::Record(_));
                if let (Op::Mismatch(mismatch), false) = (&mut node.op, is_known_record) {
                    mismatch.error = mismatch.error.clone().with_kind(ErrorKind::Data);
                }
            }
        }
        let is_null = |node: &Node| matches!(node.op, Op::Null);
        let op = match <[Node; 2]>::try_from(nodes) {
            Ok([null, value]) if is_null(&null) => Op::Nullable(0, Box::new([null, value])),
            Ok([value, null]) if is_null(&null) => Op::Nullable(2, Box::new([null, value])),
            Ok(pair) => Op::Union(pair.into()),
            Err(nodes) => Op::Union(nodes.into()),
        };
        Ok(self.with_op(op, reader))
    }

    /// A field or an item. Unlike a branch, it may take no bytes at all.
    fn member(&mut self, writer: Type<'s>, reader: Type<'s>, mut actions: Vec<Action>) -> Result<Node> {
        if self.empty.contains(&writer) {
            actions.push(Action::CountEmpty);
        }
        let then = self.node(writer, reader)?;
        if actions.is_empty() {
            return Ok(then);
        }
        Ok(self.with_op(Op::Prepared(Box::new(Prepared { actions: actions.into(), then })), reader))
    }

    /// For two types that are not unions.
    fn single(&mut self, writer: Type<'s>, reader: Type<'s>) -> Result<Node> {
        if !matching::can_read(writer, reader, self.is_derived) {
            return Ok(self.mismatch(writer, reader));
        }
        let op = match (&writer.node().kind, &reader.node().kind) {
            (Kind::Null, _) => Op::Null,
            (Kind::Boolean, _) => Op::Boolean,
            (Kind::Int, Kind::Int) => Op::Int,
            (Kind::Int | Kind::Long, Kind::Int | Kind::Long) => Op::Long,
            (Kind::Int | Kind::Long, _) => Op::Promoted(Box::new(Op::Long)),
            (Kind::Float, Kind::Float) => Op::Float,
            (Kind::Float, _) => Op::Promoted(Box::new(Op::Float)),
            (Kind::Double, _) => Op::Double,
            (Kind::Bytes | Kind::String, Kind::String) => Op::String,
            (Kind::Bytes | Kind::String, _) => Op::Bytes,
            (Kind::Fixed(fixed), _) => Op::Fixed(fixed.size),
            (Kind::Enum(written), Kind::Enum(wanted)) => Op::Enum(self.symbols((writer, reader), written, wanted)?),
            (Kind::Enum(written), _) => Op::Enum(self.symbols((writer, writer), written, written)?),
            (Kind::Array(written), Kind::Array(wanted)) => {
                Op::Array(Box::new(self.member(writer.at(*written), reader.at(*wanted), Vec::new())?))
            }
            (Kind::Map(written), Kind::Map(wanted)) => {
                Op::Map(Box::new(self.node(writer.at(*written), reader.at(*wanted))?))
            }
            _ => self.record_op((writer, reader))?,
        };
        let node = self.with_meaning(op, writer, reader);
        Ok(self.in_held_unit(node, writer, reader))
    }

    /// Has `node` give raw values in the unit or scale of the program's own schema, where that is not the reader's.
    fn in_held_unit(&mut self, mut node: Node, writer: Type<'s>, reader: Type<'s>) -> Node {
        let held = self.holding.unit(reader.id).filter(|_| reader.is_in(self.reader));
        let Some((written, held)) = node.about.logical.or(writer.logical).zip(held) else { return node };
        let mut label = Label::of(&reader);
        label.logical = Some(held);
        node.op = match node.op {
            op @ Op::Mismatch(_) => op,
            _ if !is_convertible(written, held) => {
                let written = written.keyword();
                let error =
                    Error::schema(format_args!("the program's schema has {label}, but the value is a {written}"));
                Op::Mismatch(Box::new(Mismatch { error, written: None }))
            }
            Op::Rescaled(op) if is_same_unit(written, held) => *op,
            op if is_same_unit(written, held) || matches!(op, Op::Rescaled(_)) => op,
            op => Op::Rescaled(Box::new(op)),
        };
        (node.about.label, node.about.logical) = (Arc::new(label), Some(written));
        node
    }

    /// The program's name for a field of the reader's `record`, and then its aliases.
    fn held_names(&self, record: Type<'s>, position: usize) -> &'s [String] {
        if record.is_in(self.reader) { self.holding.names(record.id, position) } else { &[] }
    }

    /// Keeps `op` from giving the writer's number or bytes another meaning than they had.
    fn with_meaning(&mut self, op: Op, writer: Type<'s>, reader: Type<'s>) -> Node {
        let is_decimal = |side: Type<'_>| side.logical.is_some_and(LogicalType::is_decimal);
        let is_string = |side: Type<'_>| matches!(side.kind, Kind::String) && side.logical.is_none();
        // Avro promotes between bytes and strings, but the bytes of a decimal are not its text.
        let is_recast = is_decimal(writer) && is_string(reader) || is_string(writer) && is_decimal(reader);
        let op = match (writer.logical, reader.logical) {
            _ if is_recast && !self.is_derived => return self.mismatch(writer, reader),
            _ if is_recast && is_string(writer) => Op::String,
            _ if is_recast => Op::Bytes,
            (Some(written), Some(wanted)) if is_same_unit(written, wanted) => op,
            (Some(written), Some(wanted)) if is_convertible(written, wanted) => Op::Rescaled(Box::new(op)),
            (Some(_), Some(_)) => return self.mismatch(writer, reader),
            (None, Some(wanted)) => {
                let mut node = self.with_op(op, reader);
                node.about.is_unit_unknown = self.is_derived && describe::is_default_unit(wanted);
                return node;
            }
            (_, None) => return self.with_op(op, reader),
        };
        let mut node = self.with_op(op, reader);
        node.about.logical = writer.logical;
        node
    }

    fn mismatch(&mut self, writer: Type<'s>, reader: Type<'s>) -> Node {
        let (written, wanted) = (self.label(writer), self.label(reader));
        let error = if reader.is_union() {
            Error::schema(format_args!("the reader's union has no branch for the writer's {written}"))
        } else {
            Error::schema(format_args!("expected {wanted}, but the writer's schema has {written}"))
        };
        self.with_op(Op::Mismatch(Box::new(Mismatch { error, written: None })), reader)
    }

    fn symbols(&mut self, pair: Pair<'s>, written: &schema::Enum, wanted: &schema::Enum) -> Result<Arc<[Symbol]>> {
        if let Some(symbols) = self.enums.get(&pair) {
            return Ok(symbols.clone());
        }
        self.spend(written.symbols.len() + wanted.symbols.len())?;
        let positions: HashMap<&String, usize> = wanted.symbols.iter().zip(0..).collect();
        let symbol = |symbol: &String| {
            let own = positions.get(symbol).copied();
            let read = own.or(wanted.default).map(|position| (position as u32, wanted.symbols[position][..].into()));
            Symbol { written: symbol[..].into(), read, is_known: own.is_some() }
        };
        Ok(self.enums.entry(pair).or_insert(written.symbols.iter().map(symbol).collect()).clone())
    }

    fn pairing(&mut self, pair @ (writer, reader): Pair<'s>) -> Result<Arc<Pairing>> {
        if let Some(pairing) = self.pairings.get(&pair) {
            return Ok(pairing.clone());
        }
        self.spend(writer.fields().len() + reader.fields().len())?;
        let pairing = Pairing::new(writer, reader, self.is_derived, |position| self.held_names(reader, position));
        Ok(self.pairings.entry(pair).or_insert(Arc::new(pairing)).clone())
    }

    fn record_op(&mut self, pair @ (_, reader): Pair<'s>) -> Result<Op> {
        // A Rust type may have a default that its schema cannot express, and serde reports the field if it has none.
        if let Some(position) = self.pairing(pair)?.unfilled.filter(|_| !self.is_derived) {
            let error = Error::schema("the writer's schema lacks this field, and the reader's gives it no default");
            let error = error.in_field(&reader.fields()[position].name);
            return Ok(Op::Mismatch(Box::new(Mismatch { error, written: None })));
        }
        Ok(Op::Record(*self.slots.entry(pair).or_insert_with(|| {
            self.queue.push(pair);
            self.queue.len() - 1
        })))
    }

    fn record(&mut self, pair @ (writer, reader): Pair<'s>) -> Result<Record> {
        let pairing = self.pairing(pair)?;
        let (written, wanted) = (writer.fields(), reader.fields());
        let is_reordered = !pairing.sources.iter().flatten().is_sorted();
        let mut order: Vec<usize> = (0..wanted.len()).collect();
        if is_reordered {
            order.sort_by_key(|&position| pairing.sources[position].unwrap_or(usize::MAX));
        }
        let (mut fields, mut consumed, mut is_substituted) = (Vec::with_capacity(order.len()), 0, false);
        for position in order {
            let (field, wanted_type) = (&wanted[position], reader.at(wanted[position].schema));
            let node = match pairing.sources[position] {
                Some(source) => {
                    let actions = self.catch_up(writer, consumed..source, std::mem::take(&mut is_substituted))?;
                    consumed = source + 1;
                    self.member(writer.at(written[source].schema), wanted_type, actions)?
                }
                None if field.default.is_none() => continue,
                None => self.default(reader, position, &mut is_substituted)?,
            };
            let name = self.held_names(reader, position).first().unwrap_or(&field.name);
            fields.push(Field { node, name: name[..].into(), position });
        }
        let trailer = self.catch_up(writer, consumed..written.len(), is_substituted)?.into();
        Ok(Record { fields: fields.into(), trailer, positional: Memo::new(), is_reordered })
    }

    /// What brings the input to the next field that the reader wants.
    fn catch_up(&mut self, writer: Type<'s>, skipped: std::ops::Range<usize>, resume: bool) -> Result<Vec<Action>> {
        let mut actions = Vec::from_iter(resume.then_some(Action::Resume));
        for position in skipped {
            let field = &writer.fields()[position];
            let node = self.member(writer.at(field.schema), writer.at(field.schema), Vec::new())?;
            actions.push(Action::Skip(Field { node, name: field.name[..].into(), position }));
        }
        Ok(actions)
    }

    fn default(&mut self, record: Type<'s>, position: usize, is_substituted: &mut bool) -> Result<Node> {
        let field = &record.fields()[position];
        let wanted = record.at(field.schema);
        // The usual default, null, needs no bytes to read from.
        let null = wanted.branches().into_iter().find(|branch| branch.is_null());
        if let Some(null) = null.filter(|_| field.default.as_ref().is_some_and(|value| value.is_null())) {
            return self.node(null, wanted);
        }
        let (encoder, slots) = self.defaults.get_or_insert_with(|| {
            let records = self.reader.nodes().filter(|(_, node)| matches!(node.kind, Kind::Record(_)));
            (Encoder::new(self.reader), records.map(|(id, _)| id).zip(0..).collect())
        });
        match encoder.default_of(slots[&record.id], position).and_then(intern) {
            Ok(bytes) => {
                *is_substituted = true;
                self.member(wanted, wanted, vec![Action::Substitute(bytes)])
            }
            Err(error) => {
                let error = error.context("the reader's default is invalid").with_kind(ErrorKind::Schema);
                Ok(self.with_op(Op::Mismatch(Box::new(Mismatch { error, written: None })), wanted))
            }
        }
    }
}

/// Gives a default a lifetime that `&str` and `&[u8]` fields can borrow. Equal defaults are kept once.
fn intern(bytes: &[u8]) -> Result<&'static [u8]> {
    static INTERNED: Mutex<(BTreeSet<&'static [u8]>, usize)> = Mutex::new((BTreeSet::new(), 0));
    let (known, total) = &mut *INTERNED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = known.get(bytes) {
        return Ok(known);
    }
    if *total + bytes.len() > MAX_INTERNED_BYTES {
        return Err(Error::data(format_args!("the defaults in use exceed {MAX_INTERNED_BYTES} bytes")));
    }
    let kept: &'static [u8] = bytes.to_vec().leak();
    *total += kept.len();
    known.insert(kept);
    Ok(kept)
}

/// The types whose values take no bytes: `null`, an empty `fixed`, and records of nothing else.
fn empty_types(schema: &Schema) -> Vec<Type<'_>> {
    let mut holders: HashMap<NodeId, Vec<NodeId>> = HashMap::default();
    let mut unsettled_fields = vec![0; schema.nodes().len()];
    let mut empty = Vec::new();
    for (id, node) in schema.nodes() {
        match &node.kind {
            Kind::Record(record) if !record.fields.is_empty() => {
                unsettled_fields[id.index()] = record.fields.len();
                record.fields.iter().for_each(|field| holders.entry(field.schema).or_default().push(id));
            }
            Kind::Null | Kind::Record(_) | Kind::Fixed(schema::Fixed { size: 0, .. }) => empty.push(id),
            _ => {}
        }
    }
    let mut next = 0;
    while let Some(id) = empty.get(next) {
        for holder in holders.remove(id).unwrap_or_default() {
            unsettled_fields[holder.index()] -= 1;
            if unsettled_fields[holder.index()] == 0 {
                empty.push(holder);
            }
        }
        next += 1;
    }
    empty.into_iter().map(|id| Type::new(schema, id)).collect()
}
