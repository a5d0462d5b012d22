//! Reading `.avsc` files, and finding which of them imports which.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use indexmap::IndexSet;
use schemawire_registry_core::{Error, Import, MAX_REFERENCE_DEPTH, Result, SchemaSource};

use crate::schema::{Name, Names};

/// A file with its imports.
pub(super) struct File {
    pub(super) path: PathBuf,
    /// The full name of its top-level type, or else the stem of its path.
    pub(super) name: String,
    pub(super) source: Arc<SchemaSource>,
}

/// The file at `path` or the files below it, each after those that it imports.
pub(super) fn read(path: &Path) -> Result<Vec<File>> {
    let (texts, wanted) = if path.is_dir() {
        let texts = schema_files(path)?.into_iter().map(Text::read).collect::<Result<Vec<_>>>()?;
        if texts.is_empty() {
            return Err(Error::config("the folder has no .avsc file").context(path.display()));
        }
        let wanted = texts.len();
        (texts, wanted)
    } else {
        (with_neighbours(Text::read(path.to_owned())?)?, 1)
    };
    let mut linker = Linker::new(&texts);
    (0..wanted).try_for_each(|place| linker.link(place).map(drop))?;
    Ok(linker.files)
}

struct Text {
    path: PathBuf,
    text: String,
    names: Names,
}

impl Text {
    fn read(path: PathBuf) -> Result<Self> {
        let text = fs::read_to_string(&path).map_err(unreadable(&path))?;
        let names = Names::of(&text).map_err(|error| error.context(path.display()))?;
        Ok(Self { path, text, names })
    }
}

/// A neighbour that is invalid is no concern of this file's.
fn with_neighbours(text: Text) -> Result<Vec<Text>> {
    let folder = text.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
    let paths = if text.names.needed.is_empty() { Vec::new() } else { schema_files(folder)? };
    Ok([text].into_iter().chain(paths.into_iter().filter_map(|path| Text::read(path).ok())).collect())
}

fn schema_files(root: &Path) -> Result<Vec<PathBuf>> {
    let (mut folders, mut seen, mut files) = (vec![root.to_owned()], HashSet::new(), Vec::new());
    while let Some(folder) = folders.pop() {
        // Links can lead in a circle.
        if !seen.insert(folder.canonicalize().map_err(unreadable(&folder))?) {
            continue;
        }
        for entry in fs::read_dir(&folder).map_err(unreadable(&folder))? {
            let entry = entry.map_err(unreadable(&folder))?;
            match entry.path() {
                _ if entry.file_name().as_encoded_bytes().starts_with(b".") => {}
                path if path.is_dir() => folders.push(path),
                path if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("avsc")) => files.push(path),
                _ => {}
            }
        }
    }
    files.sort();
    Ok(files)
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::config(cause).context(path.display())
}

struct Linker<'t> {
    texts: &'t [Text],
    /// The text to import for each name.
    homes: HashMap<&'t Name, usize>,
    /// For each text that is done, its place in `files`.
    done: HashMap<usize, usize>,
    /// For each of `files`, its longest chain of imports.
    depths: Vec<usize>,
    trail: IndexSet<usize>,
    files: Vec<File>,
}

impl<'t> Linker<'t> {
    fn new(texts: &'t [Text]) -> Self {
        let roots = texts.iter().zip(0..).filter_map(|(text, place)| Some((text.names.root.as_ref()?, place)));
        let inner =
            texts.iter().zip(0..).flat_map(|(text, place)| text.names.defined.iter().map(move |it| (it, place)));
        let mut homes = HashMap::new();
        for (name, place) in roots.chain(inner) {
            homes.entry(name).or_insert(place);
        }
        Self { texts, homes, done: HashMap::new(), depths: Vec::new(), trail: IndexSet::new(), files: Vec::new() }
    }

    fn link(&mut self, place: usize) -> Result<usize> {
        if let Some(&done) = self.done.get(&place) {
            return Ok(done);
        }
        let Text { path, text, names } = &self.texts[place];
        let refuse = |cause: &str| Err(Error::schema(cause).context(path.display()));
        if !self.trail.insert(place) {
            return refuse("its imports lead back to it; define types that hold each other in one file");
        }
        let too_deep = format!("imports nest more than {MAX_REFERENCE_DEPTH} deep");
        if self.trail.len() > MAX_REFERENCE_DEPTH + 1 {
            return refuse(&too_deep);
        }
        // A name that no file defines is left for the parser, which says where it is used.
        let home =
            |name: &Name| self.homes.get(name).or_else(|| self.homes.get(&Name::new(name.simple(), ""))).copied();
        let homes: IndexSet<usize> = names.needed.iter().filter_map(home).filter(|&home| home != place).collect();
        let (mut source, mut depth) = (SchemaSource::new(text), 0);
        for home in homes {
            let imported = self.link(home)?;
            let File { name, source: imported_source, .. } = &self.files[imported];
            source.imports.push(Import { name: name.clone(), source: Arc::clone(imported_source) });
            depth = depth.max(self.depths[imported] + 1);
        }
        if depth > MAX_REFERENCE_DEPTH {
            return refuse(&too_deep);
        }
        self.trail.pop();
        let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let name = names.root.as_ref().map_or_else(stem, Name::to_string);
        self.done.insert(place, self.files.len());
        self.depths.push(depth);
        self.files.push(File { path: path.clone(), name, source: source.into() });
        Ok(self.files.len() - 1)
    }
}
