//! From text to nodes: the nesting of types, and the names that tie them together.

use indexmap::IndexMap;
use schemawire_registry_core::json::{self, Object, Syntax, Value};
use schemawire_registry_core::{Checks, Error, ResolvedReference, Result};

use super::attributes::{Attributes, MAX_VALUE_DEPTH, first_repeated, wrong};
use super::equality::same_definition;
use super::{Field, Kind, MAX_SCHEMA_DEPTH, Name, Names, Node, NodeId, prune};

/// Room for the deepest schema, at three levels for each record, so that whatever is printed parses again.
const SYNTAX: Syntax = Syntax { relaxed: true, max_depth: 3 * MAX_SCHEMA_DEPTH + MAX_VALUE_DEPTH };

pub(super) fn parse(text: &str, references: &[ResolvedReference], checks: Checks) -> Result<Vec<Node>> {
    let mut parser = Parser::default();
    let mut reference_roots = Vec::new();
    for reference in references {
        let in_reference = |error: Error| error.context(format_args!("in the reference {:?}", reference.name));
        reference_roots.push(parser.text(&reference.text).map_err(in_reference)?);
    }
    parser.strict = checks.new_schema;
    let root = parser.text(text)?;
    parser.check_names()?;
    for id in reference_roots {
        if let Some(node) = &mut parser.nodes[id.index()] {
            node.is_reference = true;
        }
    }
    prune::reachable(parser.nodes, root)
}

pub(super) fn names(text: &str) -> Result<Names> {
    let mut parser = Parser::default();
    let root = parser.text(text)?;
    let root = parser.nodes[root.index()].as_ref().and_then(Node::name).cloned();
    let (defined, needed) = parser.names.keys().cloned().partition(|name| parser.names[name].is_defined);
    Ok(Names { root, defined, needed })
}

#[derive(Default)]
struct Parser {
    /// A named type's place is empty from its first mention to the end of its definition.
    nodes: Vec<Option<Node>>,
    names: IndexMap<Name, Mention>,
    /// Later definitions of a name, each with the first.
    redefinitions: Vec<(NodeId, Node)>,
    /// The record and field being read.
    place: Option<(NodeId, String)>,
    strict: bool,
    depth: usize,
}

struct Mention {
    id: NodeId,
    is_defined: bool,
    first_place: Option<(NodeId, String)>,
}

impl Parser {
    fn text(&mut self, text: &str) -> Result<NodeId> {
        self.place = None;
        self.schema(&json::parse(text, SYNTAX)?, "")
    }

    fn schema(&mut self, value: &Value, namespace: &str) -> Result<NodeId> {
        if self.depth > MAX_SCHEMA_DEPTH {
            return Err(prune::too_deep());
        }
        self.depth += 1;
        let id = match value {
            Value::String(word) => Ok(self.word(word, namespace)),
            Value::Array(branches) => self.union(branches, namespace),
            Value::Object(members) => self.object(Attributes { members, strict: self.strict }, namespace),
            other => Err(wrong("a type", "a name, an object or an array", other)),
        };
        self.depth -= 1;
        id
    }

    fn word(&mut self, word: &str, namespace: &str) -> NodeId {
        if let Some(kind) = Kind::primitive(word) {
            return self.push(kind, Object::new());
        }
        let name = Name::new(word, namespace);
        // A type without a namespace has no other spelling than its simple name.
        let defined = |name: &Name| self.names.get(name).filter(|known| known.is_defined).map(|known| known.id);
        defined(&name).or_else(|| defined(&Name::new(word, ""))).unwrap_or_else(|| self.mention(name).id)
    }

    fn union(&mut self, values: &[Value], namespace: &str) -> Result<NodeId> {
        let mut branches = Vec::with_capacity(values.len());
        for (position, value) in values.iter().enumerate() {
            if value.as_array().is_some() {
                return Err(Error::schema("a union cannot hold another union").at_index(position));
            }
            branches.push(self.schema(value, namespace).map_err(|error| error.at_index(position))?);
        }
        self.check_branches(&branches)?;
        Ok(self.push(Kind::Union(branches), Object::new()))
    }

    fn check_branches(&self, branches: &[NodeId]) -> Result<()> {
        let keyword_or_id = |&id: &NodeId| match &self.nodes[id.index()] {
            Some(node) if node.name().is_none() => Ok(node.kind.keyword()),
            _ => Err(id),
        };
        let Some(repeated) = first_repeated(branches.iter().map(keyword_or_id)) else { return Ok(()) };
        Err(Error::schema(format_args!("the union holds `{}` twice", repeated.unwrap_or_else(|id| self.name_of(id)))))
    }

    fn object(&mut self, attributes: Attributes<'_>, namespace: &str) -> Result<NodeId> {
        match attributes.text("type")? {
            keyword @ ("record" | "error" | "enum" | "fixed") => self.named(keyword, attributes, namespace),
            "array" => {
                let items = self.schema(attributes.required("items")?, namespace)?;
                self.unnamed(Kind::Array(items), attributes)
            }
            "map" => {
                let values = self.schema(attributes.required("values")?, namespace)?;
                self.unnamed(Kind::Map(values), attributes)
            }
            word => match Kind::primitive(word) {
                Some(kind) => self.unnamed(kind, attributes),
                None => Ok(self.word(word, namespace)),
            },
        }
    }

    fn unnamed(&mut self, kind: Kind, attributes: Attributes<'_>) -> Result<NodeId> {
        let properties = attributes.type_properties(&kind)?;
        Ok(self.push(kind, properties))
    }

    fn named(&mut self, keyword: &str, attributes: Attributes<'_>, namespace: &str) -> Result<NodeId> {
        let name = attributes.name(namespace)?;
        let mention = self.mention(name.clone());
        let (id, was_defined) = (mention.id, std::mem::replace(&mut mention.is_defined, true));
        let fields = match keyword {
            "record" | "error" => self.fields(id, attributes, name.namespace()),
            _ => Ok(Vec::new()),
        };
        let defined = fields.and_then(|fields| self.define(id, was_defined, attributes, &name, fields));
        defined.map(|()| id).map_err(|error| error.in_field(name.simple()))
    }

    fn define(
        &mut self,
        id: NodeId,
        was_defined: bool,
        attributes: Attributes<'_>,
        name: &Name,
        fields: Vec<Field>,
    ) -> Result<()> {
        let kind = match attributes.text("type")? {
            "enum" => attributes.enumeration(name.clone()),
            "fixed" => attributes.fixed(name.clone()),
            _ => attributes.record(name.clone(), fields),
        }?;
        let properties = attributes.type_properties(&kind)?;
        let node = Node::new(kind, properties);
        if was_defined {
            self.redefinitions.push((id, node));
        } else {
            self.nodes[id.index()] = Some(node);
        }
        Ok(())
    }

    fn fields(&mut self, record: NodeId, attributes: Attributes<'_>, namespace: &str) -> Result<Vec<Field>> {
        let outer = self.place.take();
        let mut fields = Vec::new();
        for (position, value) in attributes.array("fields")?.iter().enumerate() {
            let (name, attributes) =
                field_name(value, self.strict).map_err(|e| e.at_index(position).in_field("fields"))?;
            self.place = Some((record, name.to_owned()));
            self.field(name, attributes, namespace, &mut fields).map_err(|error| error.in_field(name))?;
        }
        self.place = outer;
        Ok(fields)
    }

    fn field(&mut self, name: &str, attributes: Attributes<'_>, namespace: &str, out: &mut Vec<Field>) -> Result<()> {
        let id = self.schema(attributes.required("type")?, namespace)?;
        let is_floating = matches!(self.nodes[id.index()], Some(Node { kind: Kind::Float | Kind::Double, .. }));
        attributes.field(name, id, is_floating).map(|field| out.push(field))
    }

    fn push(&mut self, kind: Kind, properties: Object) -> NodeId {
        self.nodes.push(Some(Node::new(kind, properties)));
        NodeId::at(self.nodes.len() - 1)
    }

    fn mention(&mut self, name: Name) -> &mut Mention {
        self.names.entry(name).or_insert_with(|| {
            self.nodes.push(None);
            Mention { id: NodeId::at(self.nodes.len() - 1), is_defined: false, first_place: self.place.clone() }
        })
    }

    fn name_of(&self, id: NodeId) -> &str {
        self.names.iter().find(|(_, mention)| mention.id == id).map_or("", |(name, _)| name.full())
    }

    fn check_names(&self) -> Result<()> {
        if let Some((name, mention)) = self.names.iter().find(|(_, mention)| !mention.is_defined) {
            let error = Error::schema(format_args!(
                "unknown type `{name}`: it is not a primitive, and neither the schema nor a reference defines it"
            ));
            return Err(match &mention.first_place {
                Some((record, field)) => error.in_field(field).in_field(self.name_of(*record)),
                None => error,
            });
        }
        for (id, again) in &self.redefinitions {
            if !same_definition(&self.nodes, *id, again) {
                let name = again.type_name();
                return Err(Error::schema(format_args!("`{name}` has two different definitions; rename one of them")));
            }
        }
        Ok(())
    }
}

fn field_name(value: &Value, strict: bool) -> Result<(&str, Attributes<'_>)> {
    let attributes =
        Attributes { members: value.as_object().ok_or_else(|| wrong("a field", "an object", value))?, strict };
    Ok((attributes.text("name")?, attributes))
}
