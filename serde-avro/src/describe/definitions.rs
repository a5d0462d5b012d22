//! The named types of a schema that is being derived.

use std::any::TypeId;
use std::collections::HashSet;

use indexmap::IndexMap;
use schemawire_registry_core::json::Value;
use schemawire_registry_core::{Error, Result};

use super::description::{Outline, Printer};
use super::{AvroSchema, Description};
use crate::encode::ValueWriter;
use crate::schema::{MAX_SCHEMA_DEPTH, Name};

/// The records and enums met so far while a type is described.
#[derive(Debug)]
pub struct Definitions {
    /// A record is entered before the types in its fields.
    pub(super) by_name: IndexMap<Name, Definition>,
    /// That of the enclosing type, which a type without its own takes.
    namespace: String,
    depth: usize,
}

#[derive(Debug)]
pub(super) struct Definition {
    /// The Rust type, which for a variant is its enum.
    owner: (TypeId, &'static str),
    aliases: &'static [&'static str],
    doc: Option<&'static str>,
    pub(super) body: Body,
}

#[derive(Debug)]
pub(super) enum Body {
    /// Its fields are being described.
    Unfinished,
    Record(Vec<(FieldSpec, Outline, Option<Value>)>),
    Enum {
        symbols: &'static [&'static str],
        default: Option<&'static str>,
    },
}

/// What a record or an enum is called.
pub struct Named {
    /// Serde's name for it.
    pub name: String,
    /// From `#[avro(alias)]`, and a variant's `#[serde(alias)]`.
    pub aliases: &'static [&'static str],
    /// From `#[avro(doc)]`.
    pub doc: Option<&'static str>,
}

/// A field without its type.
#[derive(Clone, Copy, Debug)]
pub struct FieldSpec {
    /// Serde's name for it.
    pub name: &'static str,
    /// From `#[serde(alias)]` and `#[avro(alias)]`.
    pub aliases: &'static [&'static str],
    /// From `#[avro(doc)]`.
    pub doc: Option<&'static str>,
    /// Where its default comes from.
    pub default: FieldDefault,
}

/// Where a field's default comes from.
#[derive(Clone, Copy, Debug)]
pub enum FieldDefault {
    /// It is null for an `Option`, and otherwise there is none.
    Implied,
    /// `#[avro(no_default)]`.
    Absent,
    /// `#[avro(default)]`.
    Json(&'static str),
    /// `#[serde(default)]`, as a function that serializes the value.
    Serde(fn(ValueWriter<'_, '_>) -> Result<()>),
}

/// The fields of the record being described.
pub struct Fields<'d> {
    definitions: &'d mut Definitions,
    list: Vec<(FieldSpec, Outline, Option<Value>)>,
}

type Describe = fn(&mut Definitions) -> Result<Description>;

impl Fields<'_> {
    /// Adds a field.
    pub fn add(&mut self, field: FieldSpec, describe: Describe) -> Result<()> {
        let Description(outline) = describe(self.definitions).map_err(|error| error.in_field(field.name))?;
        self.list.push((field, outline, None));
        Ok(())
    }

    /// Adds the fields of a struct marked `#[serde(flatten)]`.
    pub fn flatten(&mut self, field: &str, describe: Describe) -> Result<()> {
        let Description(outline) = describe(self.definitions).map_err(|error| error.in_field(field))?;
        let body = if let Outline::Named(name) = &outline { Some(&self.definitions.by_name[name].body) } else { None };
        let problem = match (body, &outline) {
            (Some(Body::Record(fields)), _) => {
                self.list.extend(fields.iter().cloned());
                return Ok(());
            }
            (Some(Body::Unfinished), _) => "a struct that holds this one cannot be flattened into it",
            (_, Outline::Map(_)) => "a map cannot be flattened, since a record's fields are fixed; remove `flatten`",
            (_, Outline::Union(_)) => {
                "an Option or an enum cannot be flattened, since a record always has all its fields; remove `flatten`"
            }
            _ => "only a struct that derives AvroSchema can be flattened",
        };
        Err(Error::schema(problem).in_field(field))
    }
}

impl Definitions {
    pub(super) fn new() -> Self {
        Self { by_name: IndexMap::new(), namespace: String::new(), depth: 0 }
    }

    /// Runs `describe` inside a namespace.
    #[doc(hidden)]
    pub fn within(
        &mut self,
        namespace: Option<&str>,
        describe: impl FnOnce(&mut Self) -> Result<Description>,
    ) -> Result<Description> {
        if self.depth == MAX_SCHEMA_DEPTH {
            return Err(Error::schema("the type nests too deep, or holds itself with no struct in between"));
        }
        let outer = namespace.map(|namespace| std::mem::replace(&mut self.namespace, namespace.to_owned()));
        self.depth += 1;
        let description = describe(self);
        self.depth -= 1;
        if let Some(outer) = outer {
            self.namespace = outer;
        }
        description
    }

    /// Describes a record of the Rust type `T`.
    #[doc(hidden)]
    pub fn record<T: ?Sized>(
        &mut self,
        named: Named,
        fields: fn(&mut Fields<'_>) -> Result<()>,
    ) -> Result<Description> {
        self.define::<T>(named, |definitions| {
            let mut collected = Fields { definitions, list: Vec::new() };
            fields(&mut collected).map(|()| Body::Record(collected.list))
        })
    }

    /// Describes an enum of the Rust type `T`.
    #[doc(hidden)]
    pub fn symbols<T: ?Sized>(
        &mut self,
        named: Named,
        symbols: &'static [&'static str],
        default: Option<&'static str>,
    ) -> Result<Description> {
        self.define::<T>(named, |_| Ok(Body::Enum { symbols, default }))
    }

    /// Refuses `untagged` variants that serde, which goes by their fields alone, could take for each other.
    #[doc(hidden)]
    pub fn check_untagged(&self, variants: &[(&'static str, Description)], untagged: &[&str]) -> Result<()> {
        let has_fields = |outline: &Outline| match outline {
            Outline::Named(name) => !matches!(self.by_name[name].body, Body::Enum { .. }),
            Outline::Given(schema) => matches!(schema.get("type").and_then(Value::as_str), Some("record" | "map")),
            other => matches!(other, Outline::Map(_)),
        };
        let mut alike = variants.iter().filter(|(name, held)| untagged.contains(name) && has_fields(&held.0));
        let Some(((first, _), (second, _))) = alike.next().zip(alike.next()) else { return Ok(()) };
        Err(Error::schema(format_args!(
            "the untagged variants {first} and {second} both hold a struct or a map, so one could be read as the \
             other; remove #[serde(untagged)], which changes neither the schema nor the bytes"
        )))
    }

    /// The part of a generic type's name that stands for its parameter `T`.
    #[doc(hidden)]
    pub fn suffix<T: AvroSchema + ?Sized>(&mut self) -> Result<String> {
        fn words(outline: &Outline) -> String {
            match outline {
                Outline::Primitive(keyword, logical) => logical.map_or(*keyword, |it| it.keyword()).replace('-', "_"),
                Outline::Fixed(size, _) => format!("fixed{size}"),
                Outline::Array(item) => format!("array_{}", words(item)),
                Outline::Map(value) => format!("map_{}", words(value)),
                Outline::Union(branches) => branches.iter().map(words).collect::<Vec<_>>().join("_or_"),
                Outline::Named(name) => name.simple().to_owned(),
                Outline::Given(_) => "value".to_owned(),
            }
        }
        Ok(format!("_{}", words(&T::describe(self)?.0)))
    }

    fn define<T: ?Sized>(&mut self, named: Named, body: impl FnOnce(&mut Self) -> Result<Body>) -> Result<Description> {
        let name = Name::new(&named.name, &self.namespace);
        let owner = (typeid::of::<T>(), std::any::type_name::<T>());
        let description = Description(Outline::Named(name.clone()));
        match self.by_name.get(&name) {
            Some(known) if known.owner.0 == owner.0 => Ok(description),
            Some(known) => Err(Error::schema(format_args!(
                "{} and {} both define {name}; give one #[serde(rename = \"...\")] or #[avro(namespace = \"...\")]",
                known.owner.1, owner.1
            ))),
            None => self.within(Some(name.namespace()), |this| {
                let definition = Definition { owner, aliases: named.aliases, doc: named.doc, body: Body::Unfinished };
                let (index, _) = this.by_name.insert_full(name.clone(), definition);
                let is_outermost = index == 0;
                let place = |error: Error| if is_outermost { error.in_field(name.simple()) } else { error };
                this.by_name[index].body = body(this).map_err(place)?;
                Ok(description)
            }),
        }
    }

    pub(super) fn print(&self, Description(root): &Description) -> Value {
        Printer { definitions: self, printed: HashSet::new() }.print(root, "")
    }
}

impl Printer<'_> {
    pub(super) fn definition(&mut self, name: &Name, outer_namespace: &str) -> Value {
        let definition = &self.definitions.by_name[name];
        let (keyword, parts, default) = match &definition.body {
            Body::Enum { symbols, default } => ("enum", ("symbols", symbols.iter().copied().collect()), *default),
            Body::Record(fields) => {
                let fields = fields.iter().map(|(field, outline, default)| {
                    let members = [
                        ("name", Some(field.name.into())),
                        ("type", Some(self.print(outline, name.namespace()))),
                        ("doc", field.doc.map(Value::from)),
                        ("default", default.clone()),
                        ("aliases", aliases(field.aliases)),
                    ];
                    present(members)
                });
                ("record", ("fields", fields.collect()), None)
            }
            Body::Unfinished => ("record", ("fields", Value::Array(Vec::new())), None),
        };
        present([
            ("type", Some(keyword.into())),
            ("name", Some(name.simple().into())),
            ("namespace", (name.namespace() != outer_namespace).then(|| name.namespace().into())),
            ("doc", definition.doc.map(Value::from)),
            (parts.0, Some(parts.1)),
            ("default", default.map(Value::from)),
            ("aliases", aliases(definition.aliases)),
        ])
    }
}

fn present(members: impl IntoIterator<Item = (&'static str, Option<Value>)>) -> Value {
    Value::object(members.into_iter().filter_map(|(key, value)| Some((key, value?))))
}

fn aliases(names: &[&str]) -> Option<Value> {
    (!names.is_empty()).then(|| names.iter().copied().collect())
}
