//! Which of the reader's types, branches and fields reads which of the writer's.

use std::hash::{Hash, Hasher};
use std::ops::Deref;

use foldhash::HashMap;

use crate::schema::{Field, Kind, LogicalType, Node, NodeId, Schema};

/// A type in the writer's or the reader's schema.
#[derive(Clone, Copy)]
pub(super) struct Type<'s> {
    schema: &'s Schema,
    pub(super) id: NodeId,
}

impl<'s> Type<'s> {
    pub(super) fn new(schema: &'s Schema, id: NodeId) -> Self {
        Self { schema, id }
    }

    /// Another type of the same schema.
    pub(super) fn at(self, id: NodeId) -> Self {
        Self { id, ..self }
    }

    pub(super) fn node(self) -> &'s Node {
        &self.schema[self.id]
    }

    pub(super) fn is_in(self, schema: &Schema) -> bool {
        std::ptr::eq(self.schema, schema)
    }

    pub(super) fn is_union(self) -> bool {
        matches!(self.kind, Kind::Union(_))
    }

    pub(super) fn is_null(self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    /// The branches of a union, or else the type itself.
    pub(super) fn branches(self) -> Vec<Self> {
        match &self.kind {
            Kind::Union(ids) => ids.iter().map(|&id| self.at(id)).collect(),
            _ => vec![self],
        }
    }

    pub(super) fn fields(self) -> &'s [Field] {
        match &self.node().kind {
            Kind::Record(record) => &record.fields,
            _ => &[],
        }
    }
}

impl Deref for Type<'_> {
    type Target = Node;

    fn deref(&self) -> &Node {
        self.node()
    }
}

impl PartialEq for Type<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.node(), other.node())
    }
}

impl Eq for Type<'_> {}

impl Hash for Type<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.node(), state);
    }
}

/// Whether the reader's type can take the writer's, without a look at the types inside them.
///
/// As in Java, a record's name does not count here. A derived reader also takes whatever its Rust type can hold.
pub(super) fn can_read(writer: Type<'_>, reader: Type<'_>, is_derived: bool) -> bool {
    let names_match = || is_derived || writer.name().is_some_and(|name| reader.reads_name(name));
    let means_same = || match (writer.logical, reader.logical) {
        (Some(written), Some(wanted)) => written == wanted || written.is_decimal() && wanted.is_decimal(),
        _ => false,
    };
    match (&writer.kind, &reader.kind) {
        (Kind::Fixed(written), Kind::Fixed(wanted)) if written.size == wanted.size => names_match(),
        (Kind::Fixed(_), Kind::Fixed(_) | Kind::String) => is_derived && means_same(),
        (Kind::Bytes, Kind::Fixed(_)) | (Kind::Fixed(_), Kind::Bytes) => is_derived,
        (Kind::Long, Kind::Int) | (Kind::Enum(_), Kind::String) => is_derived,
        (Kind::Enum(_), Kind::Enum(_)) => names_match(),
        (Kind::Int, Kind::Long | Kind::Float | Kind::Double)
        | (Kind::Long, Kind::Float | Kind::Double)
        | (Kind::Float, Kind::Double)
        | (Kind::Bytes, Kind::String)
        | (Kind::String, Kind::Bytes) => true,
        (written, wanted) => written.keyword() == wanted.keyword(),
    }
}

/// For each of the writer's branches, the place of the reader's branch that reads it.
///
/// Java gives a record that no branch names to the first record of a fitting shape, and so reads `Refunded` as `Paid`.
/// Here a type can change its name only where there is nothing to confuse it with.
pub(super) fn branches(
    written: &[Type<'_>],
    wanted: &[Type<'_>],
    is_union: bool,
    is_derived: bool,
) -> Vec<Option<usize>> {
    let mut by_full_name: HashMap<(&str, &str), usize> = HashMap::default();
    let mut by_simple_name: HashMap<(&str, &str), Option<usize>> = HashMap::default();
    for (position, branch) in wanted.iter().map(|branch| branch.node()).enumerate() {
        let keyword = branch.kind.keyword();
        by_full_name.insert((keyword, branch.type_name()), position);
        for alias in branch.aliases() {
            by_full_name.entry((keyword, alias.full())).or_insert(position);
        }
        if let Some(name) = branch.name() {
            by_simple_name.entry((keyword, name.simple())).and_modify(|first| *first = None).or_insert(Some(position));
        }
    }
    let mut choices = vec![None; written.len()];
    let mut is_claimed = vec![false; wanted.len()];
    let mut settle = |find: &dyn Fn(Type<'_>, &[bool]) -> Option<usize>| {
        let claims = is_claimed.clone();
        for (choice, &branch) in choices.iter_mut().zip(written) {
            *choice = choice.or_else(|| find(branch, &claims));
            choice.inspect(|&position| is_claimed[position] = true);
        }
    };
    settle(&|branch, _| by_full_name.get(&(branch.kind.keyword(), branch.type_name())).copied());
    settle(&|branch, is_claimed| {
        let position = (*by_simple_name.get(&(branch.kind.keyword(), branch.name()?.simple()))?)?;
        (!is_claimed[position]).then_some(position)
    });
    let only_value = only(wanted.iter().map(|branch| !branch.is_null()));
    let only_record = only(wanted.iter().map(|branch| matches!(branch.kind, Kind::Record(_))));
    let has_one_record = only(written.iter().map(|branch| matches!(branch.kind, Kind::Record(_)))).is_some();
    let unnamed: Vec<usize> = (0..wanted.len()).filter(|&position| wanted[position].name().is_none()).collect();
    // A derived union of one type stands for an enum with one variant, to which other events do not belong.
    let is_optional = !is_union || wanted.len() == 2 && only_value.is_some();
    settle(&|branch, is_claimed| match branch.kind {
        Kind::Record(_) => only_record.filter(|&at| has_one_record && !is_claimed[at] && (is_optional || !is_derived)),
        _ if is_optional && !branch.is_null() => only_value.filter(|&at| !is_claimed[at] || branch.name().is_none()),
        _ => {
            let promotes = |at: &usize| can_read(branch, wanted[*at], false);
            let is_same_logical = |at: &usize| {
                let is_binary = |logical: LogicalType| logical.is_decimal() || logical == LogicalType::Uuid;
                is_derived && wanted[*at].logical.is_some_and(is_binary) && can_read(branch, wanted[*at], true)
            };
            unnamed
                .iter()
                .copied()
                .find(promotes)
                .or_else(|| unnamed.iter().copied().filter(|_| branch.logical.is_some()).find(is_same_logical))
        }
    });
    choices
}

/// The position of the one `true`.
fn only(flags: impl Iterator<Item = bool>) -> Option<usize> {
    let mut positions = flags.enumerate().filter_map(|(position, flag)| flag.then_some(position));
    positions.next().filter(|_| positions.next().is_none())
}

/// The fields of two records, matched by name and then by the reader's aliases.
pub(super) struct Pairing {
    /// For each of the reader's fields, the place of the writer's.
    pub(super) sources: Vec<Option<usize>>,
    /// The first of the reader's fields that has neither a source nor a default.
    pub(super) unfilled: Option<usize>,
}

impl Pairing {
    /// `held` gives the program's names for each of the reader's fields, which count last.
    pub(super) fn new<'h>(
        writer: Type<'_>,
        reader: Type<'_>,
        is_derived: bool,
        held: impl Fn(usize) -> &'h [String],
    ) -> Self {
        let wanted = reader.fields();
        let mut unused: HashMap<&String, usize> = writer.fields().iter().map(|field| &field.name).zip(0..).collect();
        let mut sources: Vec<_> = wanted.iter().map(|field| unused.remove(&field.name)).collect();
        // Java applies the aliases of fields only in a record that has the writer's full name, or has it as an alias.
        let is_same_record =
            writer.name().is_some_and(|name| reader.name() == Some(name) || reader.aliases().contains(name));
        for (source, field) in sources.iter_mut().zip(wanted).filter(|_| is_same_record || is_derived) {
            *source = source.or_else(|| field.aliases.iter().find_map(|alias| unused.remove(alias)));
        }
        for (position, source) in sources.iter_mut().enumerate() {
            *source = source.or_else(|| held(position).iter().find_map(|name| unused.remove(name)));
        }
        let unfilled =
            sources.iter().zip(wanted).position(|(source, field)| source.is_none() && field.default.is_none());
        Self { sources, unfilled }
    }
}
