//! Whether one schema reads another's data, and every reason why not.

use std::collections::{HashMap, HashSet};

use schemawire_registry_core::{Comparison, Difference, Result};

use super::{Enum, Field, Kind, MAX_SCHEMA_DEPTH, Name, Node, NodeId, Record, Schema};

/// A reader's type and a writer's.
type Pair = (NodeId, NodeId);

pub(super) fn differences(reader: &Schema, writer: &Schema) -> Result<Vec<Difference>> {
    let mut check = Check {
        reader,
        writer,
        comparison: Comparison::new(2 * MAX_SCHEMA_DEPTH),
        branches: HashMap::new(),
        explained: HashSet::new(),
        found: Vec::new(),
    };
    check.explain((reader.root(), writer.root()), "")?;
    Ok(check.found)
}

/// One thing that a pair of types needs, at a path below theirs.
enum Need {
    /// Something that they lack.
    Unmet(Difference),
    /// That this pair is compatible too.
    Pair(Step, Pair),
    /// That some branch of the reader's union reads the writer's type.
    Branch(Step, Pair),
}

#[derive(Clone, Copy)]
enum Step {
    Here,
    Key(&'static str),
    Field(usize),
    WriterBranch(usize),
}

impl Step {
    fn below(self, path: &str) -> String {
        match self {
            Self::Here => path.to_owned(),
            Self::Key(key) => format!("{path}/{key}"),
            Self::Field(position) => format!("{path}/fields/{position}/type"),
            Self::WriterBranch(position) => format!("{path}/{position}"),
        }
    }
}

struct Check<'a> {
    reader: &'a Schema,
    writer: &'a Schema,
    comparison: Comparison<Pair>,
    /// The branches of each of the reader's unions, by the simple names that they answer to. Unnamed ones are under "".
    branches: HashMap<NodeId, HashMap<&'a str, Vec<NodeId>>>,
    explained: HashSet<Pair>,
    found: Vec<Difference>,
}

impl Check<'_> {
    fn reads(&mut self, pair: Pair) -> Result<bool> {
        if let Some(known) = self.comparison.begin(pair)? {
            return Ok(known);
        }
        let mut reads = true;
        for need in self.needs(pair)? {
            reads = reads
                && match need {
                    Need::Unmet(_) => false,
                    Need::Pair(_, inner) => self.reads(inner)?,
                    Need::Branch(_, inner) => self.some_branch_reads(inner)?,
                };
        }
        Ok(self.comparison.end(pair, reads))
    }

    fn some_branch_reads(&mut self, (union, written): Pair) -> Result<bool> {
        for branch in self.candidates((union, written)) {
            if self.reads((branch, written))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn candidates(&mut self, (union, written): Pair) -> Vec<NodeId> {
        let reader = self.reader;
        let by_name = self.branches.entry(union).or_insert_with(|| {
            let mut by_name = HashMap::<_, Vec<_>>::new();
            for id in reader[union].kind.children() {
                for name in reader[id].aliases().iter().map(Name::simple).chain([simple_name(&reader[id])]) {
                    by_name.entry(name).or_default().push(id);
                }
            }
            by_name
        });
        by_name.get(simple_name(&self.writer[written])).cloned().unwrap_or_default()
    }

    /// Lists the differences of a pair, at the first place where it occurs.
    fn explain(&mut self, pair: Pair, path: &str) -> Result<()> {
        if self.reads(pair)? || !self.explained.insert(pair) {
            return Ok(());
        }
        self.comparison.descend()?;
        for need in self.needs(pair)? {
            match need {
                Need::Unmet(difference) => self.report(difference, path)?,
                Need::Pair(step, inner) => self.explain(inner, &step.below(path))?,
                Need::Branch(_, inner) if self.some_branch_reads(inner)? => {}
                Need::Branch(step, inner) => {
                    let path = step.below(path);
                    if let Some(nearest) = self.report_branch(inner, &path)? {
                        self.explain((nearest, inner.1), &path)?;
                    }
                }
            }
        }
        self.comparison.ascend();
        Ok(())
    }

    /// Returns the branch that was probably meant to read the writer's type, whose own differences say what to mend.
    fn report_branch(&mut self, (union, written): Pair, path: &str) -> Result<Option<NodeId>> {
        let writer = &self.writer[written];
        let is_alike = |&id: &NodeId| self.reader[id].kind.keyword() == writer.kind.keyword();
        let nearest = self.candidates((union, written)).into_iter().find(is_alike);
        let name = writer.type_name();
        let remedy = match nearest {
            Some(id) => format!("make the union's `{}` branch able to read it", self.reader[id].type_name()),
            None => format!("add `{name}` to the reader's union"),
        };
        let description = format!("no branch of the reader's union can read the writer's `{name}`");
        self.report(difference("MISSING_UNION_BRANCH", "", description, remedy), path)?;
        Ok(nearest)
    }

    fn report(&mut self, mut difference: Difference, path: &str) -> Result<()> {
        difference.path.insert_str(0, path);
        if difference.path.is_empty() {
            difference.path.push('/');
        }
        self.comparison.spend_on(&difference)?;
        self.found.push(difference);
        Ok(())
    }

    fn needs(&mut self, pair: Pair) -> Result<Vec<Need>> {
        let (reader, writer) = (&self.reader[pair.0], &self.writer[pair.1]);
        self.comparison
            .spend(breadth(writer) + if matches!(reader.kind, Kind::Union(_)) { 0 } else { breadth(reader) })?;
        let mut needs = Vec::new();
        if let Some(name) = writer.name()
            && reader.kind.keyword() == writer.kind.keyword()
            && !reader.reads_name(name)
        {
            let description = format!("the reader's type is named `{}` and the writer's `{name}`", reader.type_name());
            let mut remedy = format!("keep the name, or add \"{name}\" to the `aliases` of `{}`", reader.type_name());
            if pair == (self.reader.root(), self.writer.root()) && matches!(reader.kind, Kind::Record(_)) {
                remedy += "; for a second type of record, use a record-name subject strategy or a union of the two";
            }
            needs.push(Need::Unmet(difference("NAME_MISMATCH", "/name", description, remedy)));
        }
        match (&reader.kind, &writer.kind) {
            (_, Kind::Union(branches)) => {
                let need = if matches!(reader.kind, Kind::Union(_)) { Need::Branch } else { Need::Pair };
                let each = branches.iter().enumerate();
                needs.extend(each.map(|(position, &branch)| need(Step::WriterBranch(position), (pair.0, branch))));
            }
            (Kind::Union(_), _) => needs.push(Need::Branch(Step::Here, pair)),
            (Kind::Array(read), Kind::Array(written)) => needs.push(Need::Pair(Step::Key("items"), (*read, *written))),
            (Kind::Map(read), Kind::Map(written)) => needs.push(Need::Pair(Step::Key("values"), (*read, *written))),
            (Kind::Record(read), Kind::Record(written)) => needs.extend(self.field_needs(read, written)),
            (Kind::Enum(read), Kind::Enum(written)) => needs.extend(missing_symbols(read, written).map(Need::Unmet)),
            (Kind::Fixed(read), Kind::Fixed(written)) if read.size != written.size => {
                let (name, size) = (&read.name, written.size);
                let description = format!("the reader's `{name}` has {} bytes and the writer's {size}", read.size);
                let remedy = format!("keep the size at {size}");
                needs.push(Need::Unmet(difference("FIXED_SIZE_MISMATCH", "/size", description, remedy)));
            }
            (read, written) if read.keyword() == written.keyword() || promotes(written, read) => {}
            _ => {
                let (read, written) = (reader.type_name(), writer.type_name());
                let description = format!("the reader's `{read}` cannot read the writer's `{written}`");
                let remedy = format!("keep `{written}`, or make the reader's type a union that holds it");
                needs.push(Need::Unmet(difference("TYPE_MISMATCH", "", description, remedy)));
            }
        }
        Ok(needs)
    }

    fn field_needs(&self, read: &Record, written: &Record) -> Vec<Need> {
        let by_name: HashMap<_, _> = written.fields.iter().map(|field| (field.name.as_str(), field)).collect();
        let need = |(position, field): (usize, &Field)| {
            let names = [&field.name].into_iter().chain(field.aliases.iter().filter(|&alias| *alias != field.name));
            let mut sources = names.filter_map(|name| by_name.get(name.as_str()));
            let name = &field.name;
            let (kind, description, remedy) = match (sources.next(), sources.next()) {
                (Some(source), None) => return Some(Need::Pair(Step::Field(position), (field.schema, source.schema))),
                (None, _) if field.default.is_some() => return None,
                (Some(first), Some(second)) => (
                    "NAME_MISMATCH",
                    format!("the reader's `{name}` matches both `{}` and `{}` of the writer", first.name, second.name),
                    format!("remove \"{}\" from the `aliases` of `{name}`", second.name),
                ),
                (None, _) => (
                    match &self.reader[field.schema].kind {
                        Kind::Enum(Enum { default: Some(_), .. }) => "TYPE_MISMATCH",
                        _ => "READER_FIELD_MISSING_DEFAULT_VALUE",
                    },
                    format!("the reader's field `{name}` has no default, and the writer's `{}` lacks it", written.name),
                    format!("give `{name}` a default"),
                ),
            };
            Some(Need::Unmet(difference(kind, &format!("/fields/{position}"), description, remedy)))
        };
        read.fields.iter().enumerate().filter_map(need).collect()
    }
}

fn missing_symbols(read: &Enum, written: &Enum) -> Option<Difference> {
    let known: HashSet<_> = read.symbols.iter().collect();
    let missing: Vec<_> = written.symbols.iter().filter(|symbol| !known.contains(symbol)).map(String::as_str).collect();
    (read.default.is_none() && !missing.is_empty()).then(|| {
        let description = format!("the reader's `{}` lacks the writer's symbols {}", read.name, missing.join(", "));
        let remedy = format!("keep those symbols, or give the reader's `{}` a `default` symbol", read.name);
        difference("MISSING_ENUM_SYMBOLS", "/symbols", description, remedy)
    })
}

fn promotes(written: &Kind, read: &Kind) -> bool {
    matches!(
        (written, read),
        (Kind::Int, Kind::Long | Kind::Float | Kind::Double)
            | (Kind::Long, Kind::Float | Kind::Double)
            | (Kind::Float, Kind::Double)
            | (Kind::String, Kind::Bytes)
            | (Kind::Bytes, Kind::String)
    )
}

fn simple_name(node: &Node) -> &str {
    node.name().map_or("", Name::simple)
}

/// The work of looking once at a type's own parts.
fn breadth(node: &Node) -> usize {
    node.aliases().len()
        + match &node.kind {
            Kind::Record(record) => record.fields.iter().map(|field| 1 + field.aliases.len()).sum(),
            Kind::Enum(enumeration) => enumeration.symbols.len(),
            Kind::Union(branches) => branches.len(),
            _ => 0,
        }
}

fn difference(kind: &'static str, path: &str, description: String, remedy: String) -> Difference {
    Difference { kind, path: path.to_owned(), description, remedy }
}
