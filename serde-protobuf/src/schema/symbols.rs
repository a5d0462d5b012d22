//! What each name means in a file, its references and the built-in imports.

use std::collections::{HashMap, HashSet};

use schemawire_registry_core::{Error, Result};

use super::ast::*;
use super::{MAX_NAME_LENGTH, Unit, builtins};

/// A package, a type or an extension. Each is also the scope of the names inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Symbol(usize);

#[derive(Clone, Copy)]
enum Definition<'a> {
    Package,
    Message(&'a Message),
    Enum,
    Extension(&'a Field),
}

/// A field's type with its names resolved. An explicit entry message and its `map<>` form are the same shape.
#[derive(Clone, Copy)]
pub(super) enum Shape<'a> {
    Scalar(Scalar),
    Enum(Symbol),
    Message(Symbol, &'a Message),
    /// The key, and the value with the scope in which it is written.
    Map(Scalar, &'a Type, Symbol),
    Unknown(&'a str),
}

struct Node<'a> {
    parent: Option<Symbol>,
    name: &'a str,
    full_length: usize,
    definition: Definition<'a>,
    unit: &'a Unit,
    /// Known once, because finding out takes a pass over the message's options.
    map_entry: Option<(Scalar, &'a Type)>,
}

/// A tree of scopes. Where files disagree on a name, the schema's own wins, then a reference's, then a built-in one.
pub(super) struct Symbols<'a> {
    nodes: Vec<Node<'a>>,
    children: HashMap<(Symbol, &'a str), Symbol>,
    units: HashMap<&'a str, &'a Unit>,
}

const TOP: Symbol = Symbol(0);

impl<'a> Symbols<'a> {
    pub fn new(root: &'a Unit, references: &'a [Unit]) -> Result<Self> {
        let definition = Definition::Package;
        let top = Node { parent: None, name: "", full_length: 0, definition, unit: root, map_entry: None };
        let mut symbols = Self { nodes: vec![top], children: HashMap::new(), units: HashMap::new() };
        symbols.add_file(root)?;
        for unit in references.iter().chain(builtins::units()) {
            if !symbols.units.contains_key(unit.name.as_str()) {
                symbols.units.insert(&unit.name, unit);
                symbols.add_file(unit).map_err(|error| unit.locate(error))?;
            }
        }
        Ok(symbols)
    }

    fn add_file(&mut self, unit: &'a Unit) -> Result<()> {
        let mut scope = TOP;
        for part in package_parts(&unit.file) {
            scope = self.add(scope, part, Definition::Package, unit)?;
        }
        self.add_members(scope, unit.file.messages.iter().collect(), &unit.file.enums, &unit.file.extends, unit)
    }

    fn add_members(
        &mut self,
        scope: Symbol,
        messages: Vec<&'a Message>,
        enums: &'a [Enum],
        extends: &'a [Extend],
        unit: &'a Unit,
    ) -> Result<()> {
        let mut type_names = HashSet::new();
        let mut add_type = |symbols: &mut Self, name: &'a str, definition| {
            let symbol = symbols.add(scope, name, definition, unit)?;
            match type_names.insert(name) {
                true => Ok(symbol),
                false => Err(Error::schema(format_args!("`{}` is defined twice", symbols.full_name(symbol)))),
            }
        };
        for message in messages {
            let symbol = add_type(self, &message.name, Definition::Message(message))?;
            self.add_members(symbol, message.inner_messages().collect(), &message.enums, &message.extends, unit)?;
        }
        for enumeration in enums {
            add_type(self, &enumeration.name, Definition::Enum)?;
        }
        for field in extends.iter().flat_map(|extend| &extend.fields) {
            self.add(scope, &field.name, Definition::Extension(field), unit)?;
        }
        Ok(())
    }

    fn add(&mut self, parent: Symbol, name: &'a str, definition: Definition<'a>, unit: &'a Unit) -> Result<Symbol> {
        let full_length = self.nodes[parent.0].full_length + 1 + name.len();
        if full_length > MAX_NAME_LENGTH {
            let message = format_args!("the full name of `{name:.40}` is longer than {MAX_NAME_LENGTH} characters");
            return Err(Error::schema(message));
        }
        let map_entry = if let Definition::Message(message) = definition { message.as_map_entry() } else { None };
        let node = Node { parent: Some(parent), name, full_length, definition, unit, map_entry };
        let symbol = *self.children.entry((parent, name)).or_insert(Symbol(self.nodes.len()));
        match self.nodes.get_mut(symbol.0) {
            None => self.nodes.push(node),
            Some(known) if matches!(known.definition, Definition::Package) => *known = node,
            Some(_) => {}
        }
        Ok(symbol)
    }

    /// The reference or built-in file that an import statement names.
    pub fn imported(&self, path: &str) -> Option<&'a Unit> {
        self.units.get(path).copied()
    }

    /// The files that `file` imports, and those that they pass on with `import public`.
    pub fn visible_files(&self, file: &'a File) -> HashSet<&'a str> {
        let mut visible = HashSet::new();
        let mut pending: Vec<_> = file.all_imports().collect();
        while let Some(path) = pending.pop() {
            if let (true, Some(unit)) = (visible.insert(path), self.imported(path)) {
                pending.extend(unit.file.public_imports.iter().map(String::as_str));
            }
        }
        visible
    }

    /// The scope of a file's top-level declarations.
    pub fn package(&self, file: &File) -> Symbol {
        package_parts(file).fold(TOP, |scope, part| self.inside(scope, part))
    }

    /// The scope of a declaration that `scope` is known to hold.
    pub fn inside(&self, scope: Symbol, name: &str) -> Symbol {
        self.children.get(&(scope, name)).copied().unwrap_or(scope)
    }

    pub fn unit(&self, symbol: Symbol) -> &'a Unit {
        self.nodes[symbol.0].unit
    }

    fn outwards(&self, scope: Symbol) -> impl Iterator<Item = Symbol> {
        std::iter::successors(Some(scope), |scope| self.nodes[scope.0].parent)
    }

    /// The dotted name with its package, and no leading dot.
    pub fn full_name(&self, symbol: Symbol) -> String {
        let mut parts: Vec<_> = self.outwards(symbol).map(|scope| self.nodes[scope.0].name).collect();
        parts.pop();
        parts.reverse();
        parts.join(".")
    }

    /// The dotted name without its package.
    pub fn local_name(&self, symbol: Symbol) -> String {
        let full_name = self.full_name(symbol);
        let package = self.unit(symbol).file.package();
        full_name.strip_prefix(package).unwrap_or(&full_name).trim_start_matches('.').to_owned()
    }

    /// The innermost definition of `name` that `pick` accepts.
    fn find<T>(&self, scope: Symbol, name: &str, pick: impl Fn(Definition<'a>) -> Option<T>) -> Option<(Symbol, T)> {
        let (scope, name) = name.strip_prefix('.').map_or((scope, name), |absolute| (TOP, absolute));
        self.outwards(scope).find_map(|scope| {
            let symbol = name.split('.').try_fold(scope, |scope, part| self.children.get(&(scope, part)).copied())?;
            Some((symbol, pick(self.nodes[symbol.0].definition)?))
        })
    }

    /// A message, with its definition, or an enum.
    pub fn find_type(&self, scope: Symbol, name: &str) -> Option<(Symbol, Option<&'a Message>)> {
        self.find(scope, name, |definition| match definition {
            Definition::Message(message) => Some(Some(message)),
            Definition::Enum => Some(None),
            Definition::Package | Definition::Extension(_) => None,
        })
    }

    pub fn find_extension(&self, scope: Symbol, name: &str) -> Option<(Symbol, &'a Field)> {
        self.find(
            scope,
            name,
            |definition| if let Definition::Extension(field) = definition { Some(field) } else { None },
        )
    }

    pub fn shape<'t>(&self, scope: Symbol, ty: &'t Type) -> Shape<'t>
    where
        'a: 't,
    {
        match self.element_shape(scope, ty) {
            plain @ Shape::Message(symbol, _) => {
                self.nodes[symbol.0].map_entry.map_or(plain, |(key, value)| Shape::Map(key, value, symbol))
            }
            other => other,
        }
    }

    /// The shape of a map's value, where an entry message is only a message. That keeps maps from nesting for ever.
    pub fn element_shape<'t>(&self, scope: Symbol, ty: &'t Type) -> Shape<'t>
    where
        'a: 't,
    {
        match ty {
            Type::Scalar(scalar) => Shape::Scalar(*scalar),
            Type::Map(key, value) => Shape::Map(*key, value, scope),
            Type::Named(name) => match self.find_type(scope, name) {
                Some((symbol, Some(message))) => Shape::Message(symbol, message),
                Some((symbol, None)) => Shape::Enum(symbol),
                None => Shape::Unknown(name),
            },
        }
    }
}

fn package_parts(file: &File) -> impl Iterator<Item = &str> {
    file.package().split('.').filter(|part| !part.is_empty())
}
