//! The Rust type of each type in a schema.

use std::collections::HashMap;

use super::identifiers::{Scope, pascal_case, snake_case};
use super::{Library, cycles};
use crate::label::Label;
use crate::schema::{Kind, LogicalType, Node, NodeId, Record, Schema};

/// The longest array that serde supports.
const MAX_ARRAY: usize = 32;

/// The names of the types in a module, which may come from several schemas.
pub(super) struct TypeNames {
    scope: Scope,
    /// By full name or, for a type without one, by the way to it.
    given: HashMap<String, String>,
}

impl TypeNames {
    /// Gives each named type its simple name or, if that would not be clear, its full one.
    pub(super) fn new<'s>(nodes: impl Iterator<Item = &'s Node>) -> Self {
        let mut names: Vec<_> = nodes.filter_map(|node| Some((node.name()?, node.kind.keyword()))).collect();
        names.sort();
        names.dedup_by_key(|(name, _)| *name);
        let mut uses: HashMap<String, usize> = HashMap::new();
        names.iter().for_each(|(name, _)| *uses.entry(pascal_case(name.simple())).or_default() += 1);

        let mut all = Self { scope: Scope::of_types(), given: HashMap::new() };
        let (clear, unclear): (Vec<_>, Vec<_>) = names.into_iter().partition(|(name, _)| {
            let simple = pascal_case(name.simple());
            uses[&simple] == 1 && all.scope.is_free(&simple)
        });
        for (name, _) in clear {
            all.get(name.full(), pascal_case(name.simple()));
        }
        for (name, keyword) in unclear {
            let full = pascal_case(name.full());
            all.get(name.full(), if all.scope.is_free(&full) { full } else { full + &pascal_case(keyword) });
        }
        all
    }

    fn get(&mut self, key: &str, wanted: String) -> String {
        self.given.entry(key.to_owned()).or_insert_with(|| self.scope.claim(wanted)).clone()
    }
}

/// A branch of a union as a variant.
pub(super) struct Variant {
    pub(super) branch: NodeId,
    pub(super) identifier: String,
    /// The name by which the codec finds the branch.
    pub(super) serde_name: String,
}

/// The Rust types of one schema.
pub(super) struct Mapping<'a> {
    pub(super) schema: &'a Schema,
    libraries: &'a [Library],
    /// Of the nodes that become a struct or an enum.
    names: HashMap<NodeId, String>,
    /// Of the unions that become an enum.
    pub(super) variants: HashMap<NodeId, Vec<Variant>>,
    /// The names of each record's fields, and of the variants for each enum's symbols.
    pub(super) members: HashMap<NodeId, Vec<String>>,
    components: Vec<usize>,
}

impl<'a> Mapping<'a> {
    /// `root_key` sets a top-level type without a name apart from those of other schemas.
    pub(super) fn new(
        schema: &'a Schema,
        libraries: &'a [Library],
        all: &mut TypeNames,
        (root_key, root_name): (&str, &str),
    ) -> Self {
        let members = schema.nodes().filter_map(|(id, node)| match &node.kind {
            Kind::Record(record) => Some((id, field_names(record))),
            Kind::Enum(enumeration) => Some((id, symbol_names(&enumeration.symbols))),
            _ => None,
        });
        let (names, variants, members) = (HashMap::new(), HashMap::new(), members.collect());
        let mut mapping = Self { schema, libraries, names, variants, members, components: cycles::components(schema) };
        for (id, node) in schema.nodes() {
            if let Some(name) = node.name().filter(|_| id == schema.root() || mapping.logical_type(id).is_none()) {
                mapping.names.insert(id, all.given[name.full()].clone());
            }
        }
        if schema[schema.root()].name().is_none() {
            let name = all.get(root_key, pascal_case(root_name));
            mapping.names.insert(schema.root(), name.clone());
            mapping.name_unions(schema.root(), all, root_key, &name);
        }
        for (id, node) in schema.nodes() {
            let Kind::Record(record) = &node.kind else { continue };
            for field in &record.fields {
                let wanted = mapping.names[&id].clone() + &pascal_case(&field.name);
                mapping.name_unions(field.schema, all, &format!("{} {}", record.name, field.name), &wanted);
            }
        }
        mapping
    }

    fn name_unions(&mut self, id: NodeId, all: &mut TypeNames, key: &str, wanted: &str) {
        let schema = self.schema;
        let step = match &schema[id].kind {
            Kind::Array(_) => "Item",
            Kind::Map(_) => "Value",
            Kind::Union(branches) => {
                if branches.is_empty() || self.values(branches).nth(1).is_some() {
                    self.names.insert(id, all.get(key, wanted.to_owned()));
                    self.variants.insert(id, self.name_variants(id, branches));
                }
                ""
            }
            _ => return,
        };
        for child in schema[id].kind.children() {
            self.name_unions(child, all, &format!("{key} {}", schema[id].kind.keyword()), &format!("{wanted}{step}"));
        }
    }

    /// `null` is a variant at the top level, where there is no field to be an `Option`.
    fn name_variants(&self, union: NodeId, branches: &[NodeId]) -> Vec<Variant> {
        let mut answering: HashMap<String, usize> = HashMap::new();
        for &branch in branches {
            let mut names = Label::of(&self.schema[branch]).rust_names();
            names.sort();
            names.dedup();
            names.into_iter().for_each(|name| *answering.entry(name).or_default() += 1);
        }
        let mut scope = Scope::of_variants();
        let variant = |&branch: &NodeId| {
            let node = &self.schema[branch];
            let keyword = node.logical.map_or(node.kind.keyword(), LogicalType::keyword);
            let short = node.name().map_or_else(|| pascal_case(keyword), |name| name.simple().to_owned());
            let is_clear = answering.get(&short) == Some(&1);
            let serde_name = if is_clear { short } else { node.type_name().to_owned() };
            Variant { branch, identifier: scope.claim(pascal_case(&serde_name)), serde_name }
        };
        branches.iter().filter(|&&branch| union == self.schema.root() || !self.is_null(branch)).map(variant).collect()
    }

    pub(super) fn is_null(&self, id: NodeId) -> bool {
        matches!(self.schema[id].kind, Kind::Null)
    }

    fn values(&self, branches: &[NodeId]) -> impl Iterator<Item = NodeId> {
        branches.iter().copied().filter(|&branch| !self.is_null(branch))
    }

    /// The name of the struct or enum that the node becomes, if it does.
    pub(super) fn name(&self, id: NodeId) -> Option<&str> {
        self.names.get(&id).map(String::as_str)
    }

    /// The type of a value of `id` that lies in `holder`.
    pub(super) fn type_in(&self, holder: NodeId, id: NodeId) -> String {
        match (&self.schema[id].kind, self.name(id)) {
            (Kind::Record(_), Some(name)) if self.is_boxed(holder, id) => format!("Box<{name}>"),
            (Kind::Record(_) | Kind::Enum(_) | Kind::Fixed(_), Some(name)) => name.to_owned(),
            _ => self.content(id),
        }
    }

    /// The type of `id`, or of what lies inside its newtype.
    pub(super) fn content(&self, id: NodeId) -> String {
        if let Some(logical) = self.logical_type(id) {
            return logical.to_owned();
        }
        match &self.schema[id].kind {
            Kind::Null => "()".to_owned(),
            Kind::Boolean => "bool".to_owned(),
            Kind::Int => "i32".to_owned(),
            Kind::Long => "i64".to_owned(),
            Kind::Float => "f32".to_owned(),
            Kind::Double => "f64".to_owned(),
            Kind::String => "String".to_owned(),
            Kind::Fixed(fixed) if self.is_array(id) => format!("[u8; {}]", fixed.size),
            Kind::Bytes | Kind::Fixed(_) => "Vec<u8>".to_owned(),
            Kind::Array(item) => format!("Vec<{}>", self.type_in(id, *item)),
            Kind::Map(value) => format!("BTreeMap<String, {}>", self.type_in(id, *value)),
            Kind::Record(_) | Kind::Enum(_) => self.names[&id].clone(),
            Kind::Union(branches) => {
                let value = match self.values(branches).next() {
                    _ if self.variants.contains_key(&id) => self.names[&id].clone(),
                    Some(only) => self.type_in(id, only),
                    None => return "()".to_owned(),
                };
                if branches.iter().any(|&branch| self.is_null(branch)) { format!("Option<{value}>") } else { value }
            }
        }
    }

    pub(super) fn is_boxed(&self, holder: NodeId, record: NodeId) -> bool {
        self.components[holder.index()] == self.components[record.index()]
    }

    pub(super) fn is_array(&self, id: NodeId) -> bool {
        matches!(&self.schema[id].kind, Kind::Fixed(fixed) if fixed.size <= MAX_ARRAY)
    }

    pub(super) fn library_type(&self, id: NodeId) -> Option<&'static str> {
        let logical = self.schema[id].logical?;
        self.libraries.iter().find_map(|library| library.type_for(logical))
    }

    /// Without a library a decimal is text, which keeps every digit.
    fn logical_type(&self, id: NodeId) -> Option<&'static str> {
        self.library_type(id).or(self.schema[id].logical.is_some_and(LogicalType::is_decimal).then_some("String"))
    }
}

/// A field that needs no change keeps its name.
fn field_names(record: &Record) -> Vec<String> {
    let mut scope = Scope::default();
    let mut names: Vec<_> = record.fields.iter().map(|field| snake_case(&field.name)).collect();
    let (same, changed): (Vec<_>, Vec<_>) = (0..names.len()).partition(|&at| names[at] == record.fields[at].name);
    for position in same.into_iter().chain(changed) {
        names[position] = scope.claim(std::mem::take(&mut names[position]));
    }
    names
}

fn symbol_names(symbols: &[String]) -> Vec<String> {
    let mut scope = Scope::of_variants();
    symbols.iter().map(|symbol| scope.claim(pascal_case(symbol))).collect()
}
