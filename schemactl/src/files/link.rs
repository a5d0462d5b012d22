//! Following references from file to file, which also puts the files in order.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use indexmap::IndexMap;
use schemawire_registry_core::blocking::wait;
use schemawire_registry_core::files::folder_of;
use schemawire_registry_core::model::{Reference, SchemaType, VersionRef};
use schemawire_registry_core::{Client, MAX_REFERENCE_DEPTH, MAX_REFERENCES, ResolvedReference};

use super::search::{Search, schema_files};
use super::text::{Text, type_of};
use super::{FileOptions, Link, SchemaFile};
use crate::registry::if_held;

pub struct Linker<'a> {
    options: &'a FileOptions,
    client: Option<&'a Client>,
    search: Search,
    wanted: Vec<Rc<Text>>,
    /// The files being linked, outermost first.
    trail: Vec<Rc<Text>>,
    /// By identity, each after those that it references.
    done: IndexMap<PathBuf, (Rc<Text>, SchemaFile)>,
    /// By position, the name under which a file was first referenced.
    used_as: HashMap<usize, String>,
}

impl<'a> Linker<'a> {
    pub fn new(options: &'a FileOptions, client: Option<&'a Client>) -> Self {
        let search = Search::new(options.include.clone());
        Self { options, client, search, wanted: vec![], trail: vec![], done: IndexMap::new(), used_as: HashMap::new() }
    }

    pub fn add(&mut self, path: &Path) -> Result<()> {
        let root = if path.is_dir() { path } else { folder_of(path) };
        if !self.search.roots.iter().any(|known| known == root) {
            self.search.roots.push(root.to_owned());
        }
        let files = if path.is_dir() {
            schema_files(path).collect::<Result<Vec<_>, _>>()?
        } else {
            let unknown = || format!("{} is not an .avsc, .json or .proto file; add --type", path.display());
            ensure!(path.exists(), "there is no file or folder {}", path.display());
            vec![(path.to_owned(), self.options.schema_type.or(type_of(path)).with_context(unknown)?)]
        };
        ensure!(!files.is_empty(), "{} has no .avsc, .json or .proto file", path.display());
        for (path, schema_type) in files {
            self.wanted.push(Text::read(&path, self.options.schema_type.unwrap_or(schema_type))?.into());
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<SchemaFile>> {
        for text in std::mem::take(&mut self.wanted) {
            self.link(text)?;
        }
        let roots: Vec<_> = self.search.roots.iter().filter_map(|root| root.canonicalize().ok()).collect();
        let named = self.done.into_values().enumerate().map(|(position, (text, file))| {
            let subject = subject_of(&text, self.used_as.get(&position), &roots);
            SchemaFile { subject: self.options.qualified(&subject), ..file }
        });
        Ok(named.collect())
    }

    /// Returns the file's position.
    fn link(&mut self, text: Rc<Text>) -> Result<usize> {
        if let Some(position) = self.done.get_index_of(&text.identity) {
            return Ok(position);
        }
        if let Some(start) = self.trail.iter().position(|outer| outer.identity == text.identity) {
            let circle: Vec<_> =
                self.trail[start..].iter().chain([&text]).map(|it| it.path.to_string_lossy()).collect();
            bail!("references form a cycle, which no registry takes: {}", circle.join(" -> "));
        }
        let path = text.path.display();
        ensure!(
            self.trail.len() <= MAX_REFERENCE_DEPTH,
            "{path}: references nest more than {MAX_REFERENCE_DEPTH} deep"
        );
        self.trail.push(Rc::clone(&text));
        let (mut links, mut missing) = (Vec::new(), Vec::new());
        for name in &text.needed {
            if !self.follow(&text, name, &mut links)? {
                missing.push(name.clone());
            }
        }
        self.trail.pop();
        let references = self.texts_behind(&links, text.schema_type).with_context(|| path.to_string())?;
        let (path, schema_type) = (text.path.clone(), text.schema_type);
        let file = SchemaFile {
            path,
            subject: String::new(),
            schema_type,
            text: text.text.clone(),
            links,
            references,
            missing,
        };
        Ok(self.done.insert_full(text.identity.clone(), (text, file)).0)
    }

    /// Adds the link that `name` needs, if it needs one, and says whether the name was found.
    fn follow(&mut self, from: &Text, name: &str, links: &mut Vec<Link>) -> Result<bool> {
        if let Some((_, location)) = self.options.reference.iter().find(|(given, _)| given == name) {
            links.push(Link::Registered(Reference::new(name, &location.subject, location.version)));
            return Ok(true);
        }
        let has_name =
            |link: &Link| matches!(link, Link::File(_, at) if self.done[*at].0.defined.iter().any(|it| it == name));
        if links.iter().any(has_name) {
            return Ok(true);
        }
        match self.search.find(from, name)? {
            Some(home) if home.identity == from.identity => {}
            Some(home) => {
                let name =
                    home.name.as_deref().filter(|_| from.schema_type == SchemaType::Avro).unwrap_or(name).to_owned();
                let position = self.link(home)?;
                self.used_as.entry(position).or_insert_with(|| name.clone());
                links.push(Link::File(name, position));
            }
            None => {
                let Some(reference) = self.in_registry(name)? else { return Ok(false) };
                links.push(Link::Registered(reference));
            }
        }
        Ok(true)
    }

    /// The latest version of the subject that a file of this name would have gone to.
    fn in_registry(&self, name: &str) -> Result<Option<Reference>> {
        let Some(client) = self.client else { return Ok(None) };
        let subject = self.options.qualified(without_dots(name));
        let latest = if_held(&subject, wait(client.latest(&subject)))?;
        let version = latest.map(|latest| latest.version.map_or(VersionRef::Latest, VersionRef::from));
        Ok(version.map(|version| Reference::new(name, without_dots(name), version)))
    }

    fn texts_behind(&self, links: &[Link], schema_type: SchemaType) -> Result<Vec<ResolvedReference>> {
        let mut texts = IndexMap::new();
        for link in links {
            let found = match link {
                Link::File(name, position) => {
                    let (_, file) = &self.done[*position];
                    file.references.iter().cloned().chain([ResolvedReference::local(name, &*file.text)]).collect()
                }
                Link::Registered(reference) => {
                    let client = self.client.context("--reference needs a registry")?;
                    wait(client.fetch_references(schema_type, self.options.context(), std::slice::from_ref(reference)))?
                }
            };
            for text in found {
                let known: &ResolvedReference = texts.entry(text.name.clone()).or_insert_with(|| text.clone());
                // A file and the registry's rendering of it differ in their texts, so only files are compared.
                let is_clash = known.origin.is_none() && text.origin.is_none() && known.text != text.text;
                ensure!(!is_clash, "the reference {:?} means two different files; rename one", text.name);
            }
            ensure!(texts.len() <= MAX_REFERENCES, "it has more than {MAX_REFERENCES} references, direct and indirect");
        }
        Ok(texts.into_values().collect())
    }
}

fn without_dots(path: &str) -> &str {
    path.trim_start_matches("./").trim_start_matches("../")
}

/// A topic's subject if the file is named as one, and else the name by which other schemas know the file.
fn subject_of(text: &Text, used_as: Option<&String>, roots: &[PathBuf]) -> String {
    let stem = text.path.file_stem().unwrap_or_default().to_string_lossy();
    let stem = stem.strip_suffix(".schema").unwrap_or(&stem);
    if stem.ends_with("-value") || stem.ends_with("-key") {
        return stem.to_owned();
    }
    let below_root = roots.iter().find_map(|root| text.identity.strip_prefix(root).ok());
    let below_root = below_root.map(|path| Vec::from_iter(path.iter().map(|part| part.to_string_lossy())).join("/"));
    let used_as = used_as.map(|name| without_dots(name).to_owned());
    let name = match text.schema_type {
        SchemaType::Avro => return text.name.clone().unwrap_or_else(|| stem.to_owned()),
        SchemaType::Protobuf => used_as.or(below_root),
        SchemaType::Json => below_root.or(used_as),
    };
    name.unwrap_or_else(|| text.path.file_name().unwrap_or_default().to_string_lossy().into_owned())
}
