//! Schema files: which there are, what each references, and the subjects that they go to.

mod link;
mod search;
mod text;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use schemawire_registry_core::model::{
    DEFAULT_CONTEXT, QualifiedSubject, Reference, SchemaRequest, SchemaType, Version,
};
use schemawire_registry_core::{AnySchema, Checks, Client, ResolvedReference, SchemaSource};

use self::link::Linker;
use crate::output::{explain, note};
use crate::registry::{self, Location, context_name};

/// Whether an argument that could also be a subject means a file or folder. `x.proto:latest` is always a subject.
pub fn is_path(argument: &str) -> bool {
    Path::new(argument).exists() || text::type_of(Path::new(argument)).is_some()
}

/// How files become schemas and subjects.
#[derive(Args, Clone, Default)]
pub struct FileOptions {
    /// The subject of the file, or of the one file that no other references
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub subject: Option<String>,
    /// The context of every subject
    #[arg(long, value_parser = context_name)]
    context: Option<String>,
    /// AVRO, JSON or PROTOBUF, where the extension does not say it
    #[arg(long = "type", value_name = "TYPE")]
    schema_type: Option<SchemaType>,
    /// Another folder in which to look for references
    #[arg(long, short = 'I', value_name = "FOLDER")]
    include: Vec<PathBuf>,
    /// Take a reference from the registry, and not from a file
    #[arg(long, value_name = "NAME=SUBJECT[:VERSION]", value_parser = named_location)]
    pub reference: Vec<(String, Location)>,
}

fn named_location(text: &str) -> Result<(String, Location)> {
    let (name, location) = text.split_once('=').context("write it as NAME=SUBJECT or NAME=SUBJECT:VERSION")?;
    Ok((name.to_owned(), location.parse()?))
}

/// A schema file with everything that it references.
pub struct SchemaFile {
    pub path: PathBuf,
    /// Qualified with its context.
    pub subject: String,
    pub schema_type: SchemaType,
    pub text: String,
    links: Vec<Link>,
    /// The texts that `links` lead to, directly or not, each after those that it uses.
    pub references: Vec<ResolvedReference>,
    /// The names that neither a file nor the registry has. The parser decides whether they matter.
    missing: Vec<String>,
}

enum Link {
    /// The name that the text uses, and the position of a file that comes earlier in the list.
    File(String, usize),
    Registered(Reference),
}

impl FileOptions {
    /// The files at or below `paths` and those that they reference, each after those that it references.
    ///
    /// A reference that no file has is looked for in the registry, if there is one.
    pub fn load(&self, paths: &[PathBuf], client: Option<&Client>) -> Result<Vec<SchemaFile>> {
        let mut linker = Linker::new(self, client);
        for path in paths {
            linker.add(path)?;
        }
        let mut files = linker.finish()?;
        if let Some(subject) = &self.subject {
            let top = only_top(&files)?;
            files[top].subject = self.qualified(subject);
        }
        Ok(files)
    }

    /// [`load`](Self::load), for files that each need a subject of their own.
    pub fn load_distinct(&self, paths: &[PathBuf], client: Option<&Client>) -> Result<Vec<SchemaFile>> {
        let files = self.load(paths, client)?;
        let mut owners = HashMap::new();
        for SchemaFile { subject, path, .. } in &files {
            if let Some(other) = owners.insert(subject, path) {
                let (first, second) = (other.display(), path.display());
                bail!("{first} and {second} would both go to the subject {subject:?}; give them one at a time");
            }
        }
        Ok(files)
    }

    fn context(&self) -> &str {
        let context = self.context.as_deref().unwrap_or(DEFAULT_CONTEXT);
        self.subject.as_deref().map_or(context, |subject| QualifiedSubject::parse_in(context, subject).context)
    }

    fn qualified(&self, subject: &str) -> String {
        QualifiedSubject::parse_in(self.context(), subject).to_string()
    }
}

/// One file, with its references found by the default rules.
pub fn load_one(path: &Path, client: Option<&Client>) -> Result<SchemaFile> {
    ensure!(!path.is_dir(), "{} is a folder, where a schema file is needed", path.display());
    FileOptions::default().load(&[path.to_owned()], client)?.pop().context("there is no schema file")
}

/// The position of the one file that no other references.
fn only_top(files: &[SchemaFile]) -> Result<usize> {
    let mut is_top = vec![true; files.len()];
    for link in files.iter().flat_map(|file| &file.links) {
        if let Link::File(_, position) = link {
            is_top[*position] = false;
        }
    }
    match Vec::from_iter((0..files.len()).filter(|&position| is_top[position]))[..] {
        [first, second, ..] => bail!(
            "--subject could mean {} or {}; give one file, or leave it out to name each subject after its file",
            files[first].path.display(),
            files[second].path.display()
        ),
        [only] => Ok(only),
        [] => bail!("there is no schema file"),
    }
}

impl SchemaFile {
    pub fn parse(&self, checks: Checks) -> Result<AnySchema> {
        let parsed = registry::parse(self.schema_type, &self.text, &self.references, checks);
        let parsed = parsed.with_context(|| self.path.display().to_string());
        match (parsed, self.missing.first()) {
            (Err(error), Some(name)) => bail!(
                "{}\nNo file or subject has {name:?}; add --include FOLDER or --reference NAME=SUBJECT",
                explain(&error)
            ),
            (parsed, _) => parsed,
        }
    }

    /// Avro's rule is to ignore a logical type that is misspelt or invalid, so that a decimal turns into bare bytes.
    pub fn warn_of_ignored_types(&self) {
        let parsed = (self.schema_type == SchemaType::Avro).then(|| self.parse(Checks::STORED).ok()).flatten();
        let nodes = parsed.iter().filter_map(AnySchema::downcast).flat_map(schemawire_serde_avro::Schema::nodes);
        for (_, node) in nodes.filter(|(_, node)| node.logical.is_none() && !node.is_reference) {
            if let Some(name) = node.properties.get("logicalType") {
                let (path, plain) = (self.path.display(), node.kind.keyword());
                note(format_args!(
                    "warning: {path}: the logical type {name} is unknown or invalid, so it is plain {plain}"
                ));
            }
        }
    }

    /// The request that registers it, unless a file that it references has no version in `versions` yet.
    pub fn request(&self, files: &[Self], versions: &[Option<Version>]) -> Option<SchemaRequest> {
        let reference = |link: &Link| match link {
            Link::Registered(reference) => Some(reference.clone()),
            Link::File(name, position) => Some(Reference::new(
                name,
                QualifiedSubject::parse(&files[*position].subject).name,
                versions[*position]?,
            )),
        };
        let references = self.links.iter().map(reference).collect::<Option<_>>()?;
        Some(SchemaRequest { references, ..SchemaRequest::new(self.schema_type, &self.text) })
    }

    /// The schema as a deserializer takes it.
    pub fn source(&self) -> SchemaSource {
        let import = |source: SchemaSource, it: &ResolvedReference| source.import(&it.name, &*it.text);
        self.references.iter().fold(SchemaSource::new(&self.text), import)
    }
}
