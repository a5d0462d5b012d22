//! Reading `.avsc` files, and finding which of them imports which.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;
use schemawire_registry_core::files::{self, Home, best_home, folder_of, identity};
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
    let is_folder = path.is_dir();
    let mut texts = if is_folder {
        let read = |found: std::io::Result<_>| Text::read(found.map_err(Error::config)?);
        schema_files(path).map(read).collect::<Result<Vec<_>>>()?
    } else {
        with_neighbours(Text::read(path.to_owned())?)
    };
    if texts.is_empty() {
        return Err(Error::config("the folder has no .avsc file").context(path.display()));
    }
    let mut seen = HashSet::new();
    texts.retain(|text| seen.insert(text.identity.clone()));
    let wanted = if is_folder { texts.len() } else { 1 };
    let mut linker = Linker::new(&texts, is_folder);
    (0..wanted).try_for_each(|place| linker.link(place).map(drop))?;
    Ok(linker.files)
}

struct Text {
    path: PathBuf,
    identity: PathBuf,
    text: String,
    names: Names,
}

impl Text {
    fn read(path: PathBuf) -> Result<Self> {
        let text = fs::read_to_string(&path).map_err(|cause| Error::config(cause).context(path.display()))?;
        let names = Names::of(&text).map_err(|error| error.context(path.display()))?;
        Ok(Self { identity: identity(&path), path, text, names })
    }
}

/// A neighbour that is invalid is no concern of this file's.
fn with_neighbours(text: Text) -> Vec<Text> {
    let folder = (!text.names.needed.is_empty()).then(|| folder_of(&text.path).to_owned());
    let paths = folder.iter().flat_map(|folder| schema_files(folder)).flatten();
    [text].into_iter().chain(paths.filter_map(|path| Text::read(path).ok())).collect()
}

fn schema_files(folder: &Path) -> impl Iterator<Item = std::io::Result<PathBuf>> {
    files::below(folder, |path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("avsc")))
}

struct Linker<'t> {
    texts: &'t [Text],
    /// Whether code is generated for every text, which compares their definitions of each name.
    takes_all: bool,
    /// The texts that define each name.
    homes: HashMap<&'t Name, Vec<usize>>,
    /// For each text that is done, its place in `files`.
    done: HashMap<usize, usize>,
    /// For each of `files`, its longest chain of imports.
    depths: Vec<usize>,
    trail: IndexSet<usize>,
    files: Vec<File>,
}

impl<'t> Linker<'t> {
    fn new(texts: &'t [Text], takes_all: bool) -> Self {
        let mut homes = HashMap::<_, Vec<_>>::new();
        for (place, text) in texts.iter().enumerate() {
            text.names.defined.iter().for_each(|name| homes.entry(name).or_default().push(place));
        }
        Self {
            texts,
            takes_all,
            homes,
            done: HashMap::new(),
            depths: Vec::new(),
            trail: IndexSet::new(),
            files: Vec::new(),
        }
    }

    /// A name that no file defines is left for the parser, which says where it is used.
    fn home(&self, from: &Text, name: &Name) -> Result<Option<usize>> {
        let simple = Name::new(name.simple(), "");
        let Some((&name, homes)) = self.homes.get_key_value(name).or(self.homes.get_key_value(&simple)) else {
            return Ok(None);
        };
        let best = best_home(&from.identity, homes, |&place| {
            let Text { identity, names, text, .. } = &self.texts[place];
            Home { identity, is_whole: names.root.as_ref() == Some(name), text }
        });
        match best {
            Ok(home) => Ok(home.copied()),
            Err([&first, _]) if self.takes_all => Ok(Some(first)),
            Err(rivals) => {
                let [first, rival] = rivals.map(|&place| self.texts[place].path.display());
                let error =
                    Error::schema(format_args!("it uses {name}, which both {first} and {rival} define; keep one"));
                Err(error.context(from.path.display()))
            }
        }
    }

    fn link(&mut self, place: usize) -> Result<usize> {
        if let Some(&done) = self.done.get(&place) {
            return Ok(done);
        }
        let from @ Text { path, text, names, .. } = &self.texts[place];
        let refuse = |cause: &str| Err(Error::schema(cause).context(path.display()));
        if !self.trail.insert(place) {
            return refuse("its imports lead back to it; define types that hold each other in one file");
        }
        let too_deep = format!("imports nest more than {MAX_REFERENCE_DEPTH} deep");
        if self.trail.len() > MAX_REFERENCE_DEPTH + 1 {
            return refuse(&too_deep);
        }
        let mut homes = IndexSet::new();
        for name in &names.needed {
            homes.extend(self.home(from, name)?.filter(|&home| home != place));
        }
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
