//! From our schema to the text of a proto3 file, whose first message is the value's.

use std::collections::{BTreeSet, HashSet};

use schemawire_registry_core::Result;

use super::import::{UNSIGNED, zero};
use super::well_known::WellKnown;
use super::{
    DEFAULT, ENTRY, ENUM_NUMBERS, GOOGLES_WRAPPERS, INTEGER_TYPE, IS_WRAPPED, NAME, ONEOF_NAME, VERSION, WRAPPER,
};
use crate::connect::annotations::{CONNECT_TYPE, FIELD_NAME, PRECISION, carrier};
use crate::connect::export::{
    Budget, DEFAULT_NAME, Declared, Scope, check_field_names, is_identifier, scrub, scrub_full_name,
};
use crate::connect::json::{self, Form};
use crate::connect::options::Options;
use crate::connect::schema::{Id, Node, required};
use crate::connect::{Annotations, Field, Schema, Type, Value};

/// The field numbers that Protobuf keeps for itself.
const RESERVED: std::ops::Range<u32> = 19_000..20_000;

pub(super) fn export(schema: &Schema, options: &Options) -> Result<String> {
    let root = required(&schema.nodes, schema.id);
    let is_struct = matches!(schema.nodes[root].kind, Type::Struct(_));
    let name = schema.nodes[root].notes.name.as_deref().filter(|_| is_struct).map(scrub_full_name).unwrap_or_default();
    let package = name.rsplit_once('.').map(|(package, _)| package);
    let mut exporter = Exporter {
        schema,
        options,
        prefix: package.map(|package| format!("{package}.")).unwrap_or_default(),
        declared: Declared::default(),
        declarations: Vec::new(),
        imports: BTreeSet::new(),
        budget: Budget::default(),
    };
    if is_struct { exporter.structure(root) } else { exporter.wrapper(schema.id) }?;
    let package = package.map(|package| format!("package {package};\n")).unwrap_or_default();
    let imports: String = exporter.imports.iter().map(|file| format!("import \"{file}\";\n")).collect();
    Ok(format!("syntax = \"proto3\";\n{package}{imports}{}", exporter.declarations.concat()))
}

struct Exporter<'a> {
    schema: &'a Schema,
    options: &'a Options,
    /// The package and its dot. Every type is declared directly in it.
    prefix: String,
    declared: Declared,
    declarations: Vec<String>,
    imports: BTreeSet<String>,
    budget: Budget,
}

/// The names and numbers that a message has given out.
struct Members {
    names: Scope,
    /// Those that fields bring with them.
    kept: HashSet<u32>,
    given: HashSet<u32>,
    last_free: u32,
}

impl Members {
    fn number(&mut self, own: Option<u32>) -> u32 {
        own.filter(|own| self.given.insert(*own)).unwrap_or_else(|| {
            self.last_free += 1;
            while self.kept.contains(&self.last_free) || RESERVED.contains(&self.last_free) {
                self.last_free += 1;
            }
            self.last_free
        })
    }
}

fn marked(connect_type: &str) -> Annotations {
    Annotations { parameters: [(CONNECT_TYPE.to_owned(), connect_type.to_owned())].into(), ..Annotations::default() }
}

impl<'a> Exporter<'a> {
    fn node(&self, id: Id) -> &'a Node {
        &self.schema.nodes[id]
    }

    fn reference(&self, name: &str) -> String {
        format!(".{}{name}", self.prefix)
    }

    /// Names a type, and gives what its declaration must note.
    fn declare(&mut self, id: Id, unnamed: &str) -> (String, Annotations) {
        let mut notes = self.node(id).notes.clone();
        let wanted = notes.name.as_deref().and_then(|name| name.rsplit('.').next()).map_or(unnamed.to_owned(), scrub);
        let name = self.declared.declare(self.schema, id, &wanted);
        notes.name.take_if(|own| *own == format!("{}{name}", self.prefix));
        (name, notes)
    }

    fn structure(&mut self, id: Id) -> Result<String> {
        if let Some(name) = self.declared.find(self.schema, id) {
            return Ok(self.reference(&name));
        }
        let fields = self.node(id).kind.fields();
        check_field_names(fields, self.options)?;
        let (name, notes) = self.declare(id, DEFAULT_NAME);
        self.message(&name, notes, fields)
    }

    fn wrapper(&mut self, id: Id) -> Result<String> {
        let name = self.declared.scope.claim("ConnectWrapper");
        self.message(&name, marked(WRAPPER), &[Field::of("value", id)])
    }

    /// Declares a message, and gives the name by which fields refer to it.
    fn message(&mut self, name: &str, notes: Annotations, fields: &[Field<Id>]) -> Result<String> {
        self.budget.enter()?;
        let place = self.declarations.len();
        self.declarations.push(String::new());
        let branches = fields.iter().flat_map(|field| self.branches(field.schema).unwrap_or_default());
        let kept = fields.iter().chain(branches).filter_map(|field| field.number).collect();
        let mut members = Members { names: Scope::default(), kept, given: HashSet::new(), last_free: 0 };
        // These come first, so that no branch takes the name of a field.
        let names: Vec<_> = fields.iter().map(|field| members.names.claim(&scrub(&field.name))).collect();
        let mut body = self.meta("message", notes).map(|meta| format!("option {meta};\n")).unwrap_or_default();
        for (field, name) in fields.iter().zip(names) {
            body += &match self.branches(field.schema) {
                Some(branches) => self.oneof(field, &name, branches, &mut members)?,
                None => {
                    let described = self.labelled(field.schema)?;
                    self.line(field, &name, described, &mut members)
                }
            };
        }
        self.declarations[place] = format!("message {name} {{\n{body}}}\n");
        self.budget.leave();
        Ok(self.reference(name))
    }

    fn branches(&self, id: Id) -> Option<&'a [Field<Id>]> {
        if let Type::Union(branches) = &self.node(required(&self.schema.nodes, id)).kind {
            Some(branches)
        } else {
            None
        }
    }

    fn oneof(
        &mut self,
        field: &Field<Id>,
        name: &str,
        branches: &[Field<Id>],
        members: &mut Members,
    ) -> Result<String> {
        let mut body = String::new();
        for branch in branches {
            let wanted = match (branch.number, branch.name.rsplit('.').next()) {
                (None, Some(simple)) => format!("{name}_{simple}"),
                _ => branch.name.to_string(),
            };
            let (kind, mut notes) = self.single(branch.schema)?;
            notes.parameters.extend((*name != *field.name).then(|| (ONEOF_NAME.to_owned(), field.name.to_string())));
            let name = members.names.claim(&scrub(&wanted));
            body += &self.line(branch, &name, (kind, notes), members);
        }
        Ok(format!("oneof {name} {{\n{body}}}\n"))
    }

    fn line(
        &mut self,
        field: &Field<Id>,
        name: &str,
        described: (String, Annotations),
        members: &mut Members,
    ) -> String {
        let (kind, mut notes) = described;
        let implied = zero(&self.node(field.schema).kind).unwrap_or(Value::Null);
        let default = field.default.as_ref().filter(|default| **default != implied);
        let default = default.and_then(|value| json::spell(&self.schema.nodes, field.schema, value, &|_| Form::Tagged));
        notes.parameters.extend(default.map(|default| (DEFAULT.to_owned(), default.to_string())));
        notes.parameters.extend((*name != *field.name).then(|| (FIELD_NAME.to_owned(), field.name.to_string())));
        notes.doc = field.doc.clone().or(notes.doc);
        let options = self.meta("field", notes).map(|meta| format!(" [{meta}]")).unwrap_or_default();
        format!("{kind} {name} = {}{options};\n", members.number(field.number))
    }

    /// The label and type of a field, and what the field must note.
    fn labelled(&mut self, id: Id) -> Result<(String, Annotations)> {
        let (label, (kind, notes)) = match self.node(id).kind {
            Type::Null => ("optional ", ("bool".to_owned(), marked("null"))),
            Type::Optional(inner) => ("optional ", self.single(inner)?),
            Type::Array(item) => ("repeated ", self.single(item)?),
            Type::Map(key, value)
                if matches!(self.node(key).kind, Type::String | Type::Int32 | Type::Int64 | Type::Boolean)
                    || self.integer_type(key).is_some() =>
            {
                let (key, (value, notes)) = (self.scalar(key).0, self.single(value)?);
                ("", (format!("map<{key}, {value}>"), notes))
            }
            Type::Map(key, value) => {
                let name = self.declared.scope.claim("ConnectEntry");
                ("repeated ", (self.entry(&name, key, value)?, Annotations::default()))
            }
            _ => ("", self.single(id)?),
        };
        Ok((format!("{label}{kind}"), notes))
    }

    /// Its key and value are the fields 1 and 2, even where they are unions.
    fn entry(&mut self, name: &str, key: Id, value: Id) -> Result<String> {
        self.budget.enter()?;
        let mut body = format!("option {};\n", self.meta("message", marked(ENTRY)).unwrap_or_default());
        for (part, id, number) in [("key", key, 1), ("value", value, 2)] {
            let (kind, notes) = self.single(id)?;
            let options = self.meta("field", notes).map(|meta| format!(" [{meta}]")).unwrap_or_default();
            body += &format!("{kind} {part} = {number}{options};\n");
        }
        self.declarations.push(format!("message {name} {{\n{body}}}\n"));
        self.budget.leave();
        Ok(self.reference(name))
    }

    /// The type of exactly one value, and what its field must note.
    fn single(&mut self, id: Id) -> Result<(String, Annotations)> {
        let node = self.node(id);
        let declared = match &node.kind {
            Type::Struct(_) => Some(self.structure(id)?),
            Type::Null | Type::Optional(_) | Type::Array(_) | Type::Map(..) | Type::Union(_) => Some(self.wrapper(id)?),
            Type::Enum(symbols) => self.enumeration(id, symbols),
            _ => self.googles_wrapper(id),
        };
        Ok(declared.map_or_else(|| self.scalar(id), |name| (name, Annotations::default())))
    }

    /// The wrapper that a scalar had in the Protobuf schema that it came from.
    fn googles_wrapper(&mut self, id: Id) -> Option<String> {
        self.node(id).notes.parameters.get(IS_WRAPPED)?;
        let stem = match (&self.node(id).kind, self.integer_type(id)) {
            (_, Some("uint32")) => "UInt32",
            (_, Some("uint64")) => "UInt64",
            (Type::Int32, None) => "Int32",
            (Type::Int64, None) => "Int64",
            (Type::Boolean, _) => "Bool",
            (Type::Float32, _) => "Float",
            (Type::Float64, _) => "Double",
            (Type::String, _) => "String",
            (Type::Bytes, _) => "Bytes",
            _ => return None,
        };
        self.imports.insert(GOOGLES_WRAPPERS.to_owned());
        Some(format!(".google.protobuf.{stem}Value"))
    }

    /// The encoding that an integer had in the Protobuf schema that it came from.
    fn integer_type(&self, id: Id) -> Option<&'a str> {
        let Node { kind, notes } = self.node(id);
        let allowed: &[&str] = match kind {
            Type::Int32 => &["sint32", "sfixed32"],
            Type::Int64 => &["uint32", "fixed32", "sint64", "sfixed64"],
            unsigned if *unsigned == UNSIGNED => &["uint64", "fixed64"],
            _ => &[],
        };
        notes.parameters.get(INTEGER_TYPE).map(String::as_str).filter(|word| allowed.contains(word))
    }

    fn scalar(&mut self, id: Id) -> (String, Annotations) {
        let node = self.node(id);
        if let Some(word) = self.integer_type(id) {
            return (word.to_owned(), Annotations::default());
        }
        let mut notes = node.spelled_out();
        // Debezium's times stay the integers that its consumers expect.
        let known = WellKnown::of(&node.kind).filter(|known| *known == WellKnown::Decimal || !node.notes.is_debezium());
        if let Some(known) = known {
            self.imports.insert(known.file());
            if node.kind == known.widest() || known == WellKnown::Decimal {
                (notes.name, notes.version) = (node.notes.name.clone(), node.notes.version);
            }
            let precision = notes.parameters.remove(PRECISION);
            notes.parameters.extend(precision.map(|digits| ("precision".to_owned(), digits)));
            return (format!(".{}", known.name()), notes);
        }
        let word = match carrier(&node.kind) {
            small @ (Type::Int8 | Type::Int16) => {
                notes.parameters.insert(CONNECT_TYPE.to_owned(), small.keyword().to_owned());
                "int32"
            }
            Type::Boolean => "bool",
            Type::Float32 => "float",
            Type::Float64 => "double",
            plain => plain.keyword(),
        };
        (word.to_owned(), notes)
    }

    /// `None` if it must be a string, since proto3 cannot have these symbols or numbers.
    fn enumeration(&mut self, id: Id, symbols: &[String]) -> Option<String> {
        if let Some(name) = self.declared.find(self.schema, id) {
            return Some(self.reference(&format!("{name}.{name}")));
        }
        let numbers: Vec<i32> = match self.node(id).notes.parameters.get(ENUM_NUMBERS) {
            Some(numbers) => numbers.split(',').map(|number| number.parse().ok()).collect::<Option<_>>()?,
            None => (0..).take(symbols.len()).collect(),
        };
        let is_usable = |symbol: &String| is_identifier(symbol) && !matches!(&**symbol, "option" | "reserved");
        if self.options.enums_as_strings
            || numbers.first() != Some(&0)
            || numbers.len() != symbols.len()
            || !symbols.iter().all(is_usable)
        {
            return None;
        }
        let (name, mut notes) = self.declare(id, "ConnectEnum");
        notes.parameters.remove(ENUM_NUMBERS);
        notes.name = self.node(id).notes.name.clone();
        let mut body = self.meta("enum", notes).map(|meta| format!("option {meta};\n")).unwrap_or_default();
        if numbers.iter().collect::<HashSet<_>>().len() < numbers.len() {
            body += "option allow_alias = true;\n";
        }
        body.extend(symbols.iter().zip(numbers).map(|(symbol, number)| format!("{symbol} = {number};\n")));
        // Symbols belong to the scope around their enum, so each enum gets a scope of its own.
        self.declarations.push(format!("message {name} {{\nenum {name} {{\n{body}}}\n}}\n"));
        Some(self.reference(&format!("{name}.{name}")))
    }

    /// The option that holds `notes`, for a `field`, `message` or `enum`.
    fn meta(&mut self, owner: &str, notes: Annotations) -> Option<String> {
        let Annotations { name, doc, version, mut parameters } = notes;
        parameters.extend(name.map(|name| (NAME.to_owned(), name)));
        parameters.extend(version.map(|version| (VERSION.to_owned(), version.to_string())));
        let pair = |(key, value): (&String, &String)| format!("{{key: {}, value: {}}}", quoted(key), quoted(value));
        let params = format!("params: [{}]", parameters.iter().map(pair).collect::<Vec<_>>().join(", "));
        let doc = doc.map(|doc| format!("doc: {}", quoted(&doc)));
        let parts: Vec<_> = doc.into_iter().chain((!parameters.is_empty()).then_some(params)).collect();
        (!parts.is_empty()).then(|| {
            self.imports.insert("confluent/meta.proto".to_owned());
            format!("(confluent.{owner}_meta) = {{{}}}", parts.join(", "))
        })
    }
}

fn quoted(text: &str) -> String {
    let escape = |next: char| match next {
        '"' | '\\' => format!("\\{next}"),
        _ if next.is_ascii_control() => format!("\\{:03o}", u32::from(next)),
        _ => next.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
