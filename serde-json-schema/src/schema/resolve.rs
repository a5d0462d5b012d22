//! What each `$ref` points at. Only the schema and its declared references are searched: nothing is fetched.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use schemawire_registry_core::json::Value;
use schemawire_registry_core::{Error, Result};
use url::Url;

use super::walk::{child, pointer_to, step_name, subschemas};
use super::{Document, Draft};

/// The address of a text without an `$id`, against which relative names are compared.
const DEFAULT_BASE: &str = "schemawire://local/";
/// The longest `$id`, once it is absolute. Each `$ref` and `$id` inside its schema is joined to it.
const MAX_ID_LENGTH: usize = 2_048;

/// A schema, with the resource that its `$ref`s are relative to.
#[derive(Clone, Copy)]
pub(crate) struct Located<'a> {
    pub(crate) value: &'a Value,
    resource: usize,
}

/// What a `$ref` names.
#[derive(Clone, Copy)]
pub(crate) enum Target<'a> {
    Schema(Located<'a>),
    /// The schema of schemas, which is built in.
    MetaSchema(Draft),
}

/// A whole text, or a schema with an `$id` of its own.
struct Resource<'a> {
    value: &'a Value,
    base: Url,
    draft: Draft,
    document: usize,
}

/// The names by which the schemas in a set of texts can be reached.
pub(crate) struct Resolver<'a> {
    documents: &'a [Document],
    resources: Vec<Resource<'a>>,
    /// Resources by absolute address, and references also by their names as declared.
    by_name: HashMap<String, usize>,
    by_value: HashMap<*const Value, usize>,
    anchors: HashMap<(usize, &'a str), &'a Value>,
    /// Every schema with a `$ref`, used or not.
    referrers: Vec<(Located<'a>, &'a str)>,
}

impl<'a> Resolver<'a> {
    /// The first document is the schema itself.
    pub(crate) fn new(documents: &'a [Document]) -> Result<Self> {
        let default_base = Url::parse(DEFAULT_BASE).map_err(Error::schema)?;
        let mut resolver = Self {
            documents,
            resources: Vec::new(),
            by_name: HashMap::new(),
            by_value: HashMap::new(),
            anchors: HashMap::new(),
            referrers: Vec::new(),
        };
        for (document, Document { name, value }) in documents.iter().enumerate() {
            let (root_base, root_draft) =
                resolver.resources.first().map_or((&default_base, Draft::default()), |root| (&root.base, root.draft));
            let base = join(root_base, name).or_else(|| join(&default_base, name)).unwrap_or(default_base.clone());
            let draft = Draft::of(value).unwrap_or(root_draft);
            let resource = resolver.add(Resource { value, base, draft, document });
            for alias in join(&default_base, name).map(String::from).into_iter().chain([name.clone()]) {
                resolver.by_name.entry(alias).or_insert(resource);
            }
            resolver.index(Located { value, resource })?;
        }
        Ok(resolver)
    }

    fn add(&mut self, resource: Resource<'a>) -> usize {
        let position = self.resources.len();
        self.by_name.entry(resource.base.to_string()).or_insert(position);
        self.by_value.insert(resource.value, position);
        self.resources.push(resource);
        position
    }

    fn index(&mut self, root: Located<'a>) -> Result<()> {
        let mut pending = vec![root];
        while let Some(mut at) = pending.pop() {
            let Some(schema) = at.value.as_object() else { continue };
            let text = |keyword: &str| schema.get(keyword).and_then(Value::as_str);
            let (address, fragment) = split_fragment(text(self.draft(at).id_keyword()).unwrap_or_default());
            let outer = &self.resources[at.resource];
            if let Some(base) = join(&outer.base, address).filter(|_| !address.is_empty()) {
                if base.as_str().len() > MAX_ID_LENGTH {
                    return Err(self.error(at, format_args!("the `$id` is longer than {MAX_ID_LENGTH} bytes")));
                }
                if std::ptr::eq(at.value, root.value) {
                    self.by_name.entry(base.to_string()).or_insert(at.resource);
                    self.resources[at.resource].base = base;
                } else {
                    let draft = Draft::of(at.value).unwrap_or(outer.draft);
                    at.resource = self.add(Resource { value: at.value, base, draft, document: outer.document });
                }
            }
            for anchor in [Some(fragment), text("$anchor"), text("$dynamicAnchor")].into_iter().flatten() {
                if !anchor.is_empty() {
                    self.anchors.entry((at.resource, anchor)).or_insert(at.value);
                }
            }
            self.referrers.extend(text("$ref").map(|reference| (at, reference)));
            pending.extend(subschemas(schema).into_iter().rev().map(|(.., value)| Located { value, ..at }));
        }
        Ok(())
    }

    pub(crate) fn root(&self) -> Located<'a> {
        Located { value: &self.documents[0].value, resource: 0 }
    }

    pub(crate) fn draft(&self, at: Located<'a>) -> Draft {
        self.resources[at.resource].draft
    }

    /// The draft of a whole text.
    pub(crate) fn draft_of(&self, document: &'a Document) -> Draft {
        self.draft(self.inside(self.root(), &document.value))
    }

    /// Locates `value`, which is written inside `outer`.
    pub(crate) fn inside(&self, outer: Located<'a>, value: &'a Value) -> Located<'a> {
        Located { value, resource: self.by_value.get(&std::ptr::from_ref(value)).copied().unwrap_or(outer.resource) }
    }

    pub(crate) fn resolve(&self, from: Located<'a>, reference: &str) -> Result<Target<'a>> {
        let (address, fragment) = split_fragment(reference);
        let Some(resource) = self.resource(from, address) else {
            return Draft::from_uri(address).map(Target::MetaSchema).ok_or_else(|| self.undeclared(from, reference));
        };
        let start = Located { value: self.resources[resource].value, resource };
        let decoded = percent_decode_str(fragment).decode_utf8_lossy();
        let anchored = || self.anchors.get(&(resource, fragment)).map(|&value| Located { value, resource });
        // Tools that give every subschema an `$id` still point from the top of the text.
        let from_top = || {
            let top = self.inside(start, &self.documents[self.resources[resource].document].value);
            self.follow(top, &decoded).filter(|_| address.is_empty())
        };
        let found = self.follow(start, &decoded).or_else(anchored).or_else(from_top);
        found
            .map(Target::Schema)
            .ok_or_else(|| self.error(from, format_args!("unresolved $ref {reference:?}: nothing is there")))
    }

    fn resource(&self, from: Located<'a>, address: &str) -> Option<usize> {
        if address.is_empty() {
            return Some(from.resource);
        }
        let absolute = join(&self.resources[from.resource].base, address);
        absolute.and_then(|url| self.by_name.get(url.as_str())).or_else(|| self.by_name.get(address)).copied()
    }

    fn follow(&self, start: Located<'a>, pointer: &str) -> Option<Located<'a>> {
        if pointer.is_empty() {
            return Some(start);
        }
        let walk = |pointer: &str| {
            let mut steps = pointer.strip_prefix('/')?.split('/');
            steps.try_fold(start, |at, step| Some(self.inside(at, child(at.value, &step_name(step))?)))
        };
        walk(pointer).or_else(|| walk(&format!("/definitions/{}", pointer.strip_prefix("/$defs/")?)))
    }

    /// Refuses a `$ref` to an undeclared text, even in a definition that nothing uses.
    pub(crate) fn check_addresses(&self) -> Result<()> {
        for &(at, reference) in self.referrers.iter().filter(|(at, _)| self.resources[at.resource].document == 0) {
            let (address, _) = split_fragment(reference);
            if self.resource(at, address).is_none() && Draft::from_uri(address).is_none() {
                return Err(self.undeclared(at, reference));
            }
        }
        Ok(())
    }

    fn undeclared(&self, at: Located<'a>, reference: &str) -> Error {
        let advice = "declare it as a reference, since no address or file is ever fetched";
        self.error(at, format_args!("unresolved $ref {reference:?}: {advice}"))
    }

    /// An error that says where in which text `at` is.
    pub(crate) fn error(&self, at: Located<'a>, cause: impl std::fmt::Display) -> Error {
        let document = &self.documents[self.resources[at.resource].document];
        let pointer = pointer_to(&document.value, at.value).unwrap_or_default();
        Error::schema(format_args!("at {}#{}: {cause}", document.name.escape_debug(), pointer.escape_debug()))
    }
}

fn split_fragment(reference: &str) -> (&str, &str) {
    reference.split_once('#').unwrap_or((reference, ""))
}

fn join(base: &Url, address: &str) -> Option<Url> {
    let mut url = base.join(address).ok()?;
    url.set_fragment(None);
    Some(url)
}
