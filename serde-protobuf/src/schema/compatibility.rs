//! Why a reader's file cannot read a writer's data. Messages and oneofs pair by name, and fields by number.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use schemawire_registry_core::{Difference, Error, Result};

use super::MAX_COMPARED_FIELDS;
use super::ast::*;
use super::symbols::{Shape, Symbol, Symbols};

pub(super) fn differences(
    (reader, reader_symbols): (&File, &Symbols<'_>),
    (writer, writer_symbols): (&File, &Symbols<'_>),
) -> Result<Vec<Difference>> {
    let mut comparison = Comparison {
        symbols: Both { reader: reader_symbols, writer: writer_symbols },
        imported: IndexMap::new(),
        findings: Vec::new(),
        current: OWN_FILE,
        work: 0,
    };
    if reader.package() != writer.package() {
        let (reader, writer) = (reader.package(), writer.package());
        let description = format!("the reader's package is `{reader}` and the writer's is `{writer}`");
        comparison.report("PACKAGE_CHANGED", "#/", description, "keep the package, or use a new subject".to_owned());
    }
    let scopes = Both { reader: reader_symbols.package(reader), writer: writer_symbols.package(writer) };
    comparison.message_lists("#", scopes, Both { reader: &reader.messages, writer: &writer.messages })?;

    // A queue, because a chain of imported messages can be longer than the stack is deep.
    while let Some((&scopes, &messages)) = comparison.imported.get_index(comparison.current) {
        comparison.current += 1;
        let path = format!("#/{}", writer_symbols.local_name(scopes.writer).replace('.', "/"));
        comparison.message(&path, scopes, messages)?;
    }
    Ok(comparison.into_differences())
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Both<T> {
    reader: T,
    writer: T,
}

/// Findings belong to the schema's own file, or to the pair of imported messages with that number, counted from 1.
const OWN_FILE: usize = 0;

struct Finding {
    part: usize,
    /// The difference holds only if this other part has one.
    depends_on: Option<usize>,
    difference: Difference,
}

struct Comparison<'s, 'a> {
    symbols: Both<&'s Symbols<'a>>,
    /// Pairs of messages that have one name and come from different imports.
    imported: IndexMap<Both<Symbol>, Both<&'a Message>>,
    findings: Vec<Finding>,
    current: usize,
    work: usize,
}

impl<'a> Comparison<'_, 'a> {
    fn report(&mut self, kind: &'static str, path: &str, description: String, remedy: String) {
        let difference = Difference { kind, path: path.to_owned(), description, remedy };
        self.findings.push(Finding { part: self.current, depends_on: None, difference });
    }

    fn into_differences(self) -> Vec<Difference> {
        let mut users = HashMap::<_, Vec<_>>::new();
        let mut pending = Vec::new();
        for finding in &self.findings {
            match finding.depends_on {
                Some(part) => users.entry(part).or_default().push(finding.part),
                None => pending.push(finding.part),
            }
        }
        let mut broken = HashSet::new();
        while let Some(part) = pending.pop() {
            broken.insert(part);
            pending.extend(users.remove(&part).unwrap_or_default());
        }
        let holds = |finding: &Finding| finding.depends_on.is_none_or(|part| broken.contains(&part));
        self.findings.into_iter().filter(holds).map(|finding| finding.difference).collect()
    }

    fn message_lists(&mut self, path: &str, scopes: Both<Symbol>, lists: Both<&'a [Message]>) -> Result<()> {
        let readers: HashMap<_, _> = lists.reader.iter().map(|message| (&message.name, message)).collect();
        for writer in lists.writer {
            let name = &writer.name;
            let path = format!("{path}/{name}");
            match readers.get(name) {
                Some(&reader) => {
                    let scopes = Both {
                        reader: self.symbols.reader.inside(scopes.reader, name),
                        writer: self.symbols.writer.inside(scopes.writer, name),
                    };
                    self.message(&path, scopes, Both { reader, writer })?;
                }
                None if writer.as_map_entry().is_some() => {}
                None => {
                    let description = format!("the reader lacks the writer's message `{name}`");
                    self.report("MESSAGE_REMOVED", &path, description, format!("keep `{name}`, even if it is unused"));
                }
            }
        }
        Ok(())
    }

    fn message(&mut self, path: &str, scopes: Both<Symbol>, messages: Both<&'a Message>) -> Result<()> {
        let Both { reader, writer } = messages;
        let size = |message: &Message| message.all_fields().count() + message.oneofs.len() + message.messages.len();
        self.work += size(reader).max(size(writer));
        if self.work > MAX_COMPARED_FIELDS {
            return Err(Error::schema(format_args!("the comparison covers more than {MAX_COMPARED_FIELDS} fields")));
        }
        self.plain_fields(path, scopes, messages);
        self.oneofs(path, scopes, messages);
        self.message_lists(path, scopes, Both { reader: &reader.messages, writer: &writer.messages })
    }

    fn plain_fields(&mut self, path: &str, scopes: Both<Symbol>, Both { reader, writer }: Both<&'a Message>) {
        let (read, written) = (by_number(&reader.fields), by_number(&writer.fields));
        let read_anywhere = by_number(reader.all_fields());
        for (number, &field) in &written {
            match read.get(number) {
                Some(&reader) => self.field(path, scopes, Both { reader, writer: field }),
                None if field.label == Some(Label::Required) && !read_anywhere.contains_key(number) => {
                    let description = format!("the reader lacks the writer's required field `{}`", field.name);
                    let remedy = format!("keep `{}` with the number {number}", field.name);
                    self.report("REQUIRED_FIELD_REMOVED", &format!("{path}/{number}"), description, remedy);
                }
                None => {}
            }
        }
        for (number, field) in read {
            if field.label == Some(Label::Required) && !written.contains_key(&number) {
                let description = format!("the reader requires `{}`, which the writer may leave out", field.name);
                let remedy = format!("make `{}` optional", field.name);
                self.report("REQUIRED_FIELD_ADDED", &format!("{path}/{number}"), description, remedy);
            }
        }
    }

    fn oneofs(&mut self, path: &str, scopes: Both<Symbol>, Both { reader, writer }: Both<&'a Message>) {
        let plain = by_number(&writer.fields);
        let in_oneofs = by_number(writer.oneofs.iter().flat_map(|oneof| &oneof.fields));
        let mut namesakes: HashMap<_, _> = writer.oneofs.iter().map(|oneof| (&oneof.name, oneof)).collect();
        for oneof in &reader.oneofs {
            let name = &oneof.name;
            let path = format!("{path}/{name}");
            let members = by_number(&oneof.fields);
            let moved = members.iter().filter(|(number, _)| plain.contains_key(*number));
            let moved: Vec<_> = moved.map(|(_, field)| format!("`{}`", field.name)).collect();
            let names = moved.join(", ");
            if moved.len() > 1 {
                let description = format!("the writer can set {names} together, but the reader's `{name}` keeps one");
                let remedy = format!("move at most one existing field into `{name}`");
                self.report("MULTIPLE_FIELDS_MOVED_TO_ONEOF", &path, description, remedy);
            } else if moved.len() == 1 && members.keys().any(|number| in_oneofs.contains_key(number)) {
                let description = format!("the writer can set {names} beside another field of the reader's `{name}`");
                let remedy = format!("leave {names} outside `{name}`, or give it a new oneof");
                self.report("FIELD_MOVED_TO_EXISTING_ONEOF", &path, description, remedy);
            }
            for field in namesakes.remove(name).into_iter().flat_map(|oneof| &oneof.fields) {
                match members.get(&field.number) {
                    Some(&reader) => self.field(&path, scopes, Both { reader, writer: field }),
                    None => {
                        let description = format!("the reader's `{name}` lacks the writer's field `{}`", field.name);
                        let remedy = format!("keep `{}` in `{name}`", field.name);
                        self.report("ONEOF_FIELD_REMOVED", &format!("{path}/{}", field.number), description, remedy);
                    }
                }
            }
        }
    }

    fn field(&mut self, path: &str, scopes: Both<Symbol>, fields: Both<&'a Field>) {
        let Both { reader, writer } = fields;
        let path = format!("{path}/{}", writer.number);
        let shapes = Both {
            reader: self.symbols.reader.shape(scopes.reader, &reader.ty),
            writer: self.symbols.writer.shape(scopes.writer, &writer.ty),
        };
        self.shapes(&path, fields, shapes);
        let numeric = |shape| wire_family(shape).is_some_and(|family| family != Scalar::Bytes);
        if let (Some(read), Some(written)) = (reader.label, writer.label)
            && read != written
            && numeric(shapes.reader)
            && numeric(shapes.writer)
        {
            let (name, read, written) = (&reader.name, label_name(read), label_name(written));
            let description = format!("`{name}` is {read} for the reader and {written} for the writer");
            self.report("FIELD_NUMERIC_LABEL_CHANGED", &path, description, new_number("label", name));
        }
    }

    fn shapes(&mut self, path: &str, fields: Both<&Field>, shapes: Both<Shape<'a>>) {
        let Both { reader: readers, writer: writers } = self.symbols;
        let kind = match (shapes.reader, shapes.writer) {
            (Shape::Map(read_key, read, read_scope), Shape::Map(written_key, written, written_scope)) => {
                self.shapes(path, fields, Both { reader: Shape::Scalar(read_key), writer: Shape::Scalar(written_key) });
                let (reader, writer) =
                    (readers.element_shape(read_scope, read), writers.element_shape(written_scope, written));
                return self.shapes(path, fields, Both { reader, writer });
            }
            (Shape::Message(read, reader), Shape::Message(written, writer))
                if readers.local_name(read) == writers.local_name(written) =>
            {
                return self.namesakes(path, fields, Both { reader: read, writer: written }, Both { reader, writer });
            }
            (Shape::Unknown(read), Shape::Unknown(written)) if read == written => return,
            (Shape::Message(..) | Shape::Unknown(_), Shape::Message(..) | Shape::Unknown(_)) => {
                "FIELD_NAMED_TYPE_CHANGED"
            }
            (reader, writer) => match (wire_family(reader), wire_family(writer)) {
                (Some(read), Some(written)) if read == written => return,
                (Some(_), Some(_)) => "FIELD_SCALAR_KIND_CHANGED",
                _ => "FIELD_KIND_CHANGED",
            },
        };
        let (name, read, written) =
            (&fields.reader.name, describe(readers, shapes.reader), describe(writers, shapes.writer));
        let description = format!("`{name}` holds {read} for the reader and {written} for the writer");
        self.report(kind, path, description, new_number("type", name));
    }

    /// Queues two messages of one name for comparison, unless they are the same or the walk of the file meets them.
    fn namesakes(&mut self, path: &str, fields: Both<&Field>, symbols: Both<Symbol>, messages: Both<&'a Message>) {
        let (reader, writer) = (self.symbols.reader.unit(symbols.reader), self.symbols.writer.unit(symbols.writer));
        let same_version = reader.origin.is_some() && reader.origin == writer.origin;
        if same_version || std::ptr::eq(reader, writer) || reader.is_root && writer.is_root {
            return;
        }
        let (position, _) = self.imported.insert_full(symbols, messages);
        let (name, type_name) = (&fields.reader.name, &messages.reader.name);
        let difference = Difference {
            kind: "FIELD_NAMED_TYPE_CHANGED",
            path: path.to_owned(),
            description: format!("the reader's `{type_name}`, the type of `{name}`, cannot read the writer's"),
            remedy: format!("refer to a compatible version of `{type_name}`"),
        };
        self.findings.push(Finding { part: self.current, depends_on: Some(position + 1), difference });
    }
}

fn by_number<'a>(fields: impl IntoIterator<Item = &'a Field>) -> IndexMap<i32, &'a Field> {
    fields.into_iter().map(|field| (field.number, field)).collect()
}

fn new_number(what: &str, field: &str) -> String {
    format!("keep the {what} of `{field}`, or give the field a new number")
}

/// One scalar stands for each group of types that can read each other.
fn wire_family(shape: Shape<'_>) -> Option<Scalar> {
    use Scalar::*;
    match shape {
        Shape::Enum(_) | Shape::Scalar(Int32 | Int64 | Uint32 | Uint64 | Bool) => Some(Int64),
        Shape::Scalar(Sint32) => Some(Sint64),
        Shape::Scalar(String) => Some(Bytes),
        Shape::Scalar(Sfixed32) => Some(Fixed32),
        Shape::Scalar(Sfixed64) => Some(Fixed64),
        Shape::Scalar(other) => Some(other),
        Shape::Message(..) | Shape::Map(..) | Shape::Unknown(_) => None,
    }
}

fn describe(symbols: &Symbols<'_>, shape: Shape<'_>) -> String {
    match shape {
        Shape::Scalar(scalar) => scalar_name(scalar).to_owned(),
        Shape::Enum(symbol) | Shape::Message(symbol, _) => format!("`{}`", symbols.full_name(symbol)),
        Shape::Map(..) => "a map".to_owned(),
        Shape::Unknown(name) => format!("`{name}`"),
    }
}
