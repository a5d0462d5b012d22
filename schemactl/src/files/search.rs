//! Finding the file that a reference means.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, bail};
use percent_encoding::percent_decode_str;
use schemawire_registry_core::files::{self, Home, best_home};
use schemawire_registry_core::model::SchemaType;
use url::Url;

use super::text::{Text, type_of};

/// The schema files in and below a folder, sorted, without hidden ones.
pub fn schema_files(folder: &Path) -> impl Iterator<Item = io::Result<(PathBuf, SchemaType)>> {
    let typed = |path: PathBuf| type_of(&path).map(|schema_type| (path, schema_type));
    files::below(folder, |path| type_of(path).is_some()).filter_map(move |path| path.map(typed).transpose())
}

type Homes = HashMap<String, Vec<Rc<Text>>>;

pub struct Search {
    /// The folders that were given, and those of the files that were.
    pub roots: Vec<PathBuf>,
    /// For each language, the files that define each name. Read when first needed.
    homes: HashMap<SchemaType, Homes>,
}

impl Search {
    pub fn new(roots: Vec<PathBuf>) -> Self {
        Self { roots, homes: HashMap::new() }
    }

    pub fn find(&mut self, from: &Text, name: &str) -> Result<Option<Rc<Text>>> {
        let read = |path: PathBuf| Text::read(&path, from.schema_type).map(Rc::new);
        let is_schema = |path: &PathBuf| path.is_file() && type_of(path) == Some(from.schema_type);
        match from.schema_type {
            // A simple name is given in the namespace around it, though a type without a namespace also does.
            SchemaType::Avro => self.defining(from, [name, name.rsplit('.').next().unwrap_or(name)]),
            SchemaType::Protobuf => {
                let folders = self.roots.iter().map(PathBuf::as_path).chain(from.identity.ancestors().skip(1));
                folders.map(|folder| folder.join(name)).find(is_schema).map(read).transpose()
            }
            SchemaType::Json => {
                let relative = percent_decode_str(name.trim_start_matches("./")).decode_utf8_lossy();
                let folders = [from.folder()].into_iter().chain(self.roots.iter().map(PathBuf::as_path));
                let beside = folders.map(|folder| folder.join(relative.trim_start_matches('/'))).find(is_schema);
                if let Some(path) = beside {
                    return read(path).map(Some);
                }
                let absolute = from.name.as_deref().and_then(|id| Url::parse(id).ok()?.join(name).ok());
                self.defining(from, [absolute.as_ref().map_or(name, Url::as_str), name])
            }
        }
    }

    /// The best home of the first spelling that has any.
    fn defining(&mut self, from: &Text, spellings: [&str; 2]) -> Result<Option<Rc<Text>>> {
        let homes = self.homes.entry(from.schema_type).or_insert_with(|| index(&self.roots, from.schema_type));
        let Some((name, homes)) = spellings.into_iter().find_map(|name| homes.get_key_value(name)) else {
            return Ok(None);
        };
        let best = best_home(&from.identity, homes, |home| Home {
            identity: &home.identity,
            is_whole: home.name.as_ref() == Some(name),
            text: &home.text,
        });
        match best {
            Ok(home) => Ok(home.cloned()),
            Err([first, rival]) => {
                let [from, first, rival] = [&from.path, &first.path, &rival.path].map(|path| path.display());
                bail!("{from} uses {name:?}, which both {first} and {rival} define; keep one, or add --reference")
            }
        }
    }
}

/// A neighbour that is unreadable or invalid matters only if it was asked for, and is reported then.
fn index(roots: &[PathBuf], schema_type: SchemaType) -> Homes {
    let paths = roots.iter().flat_map(|root| schema_files(root)).flatten().filter(|(_, found)| *found == schema_type);
    let mut homes = Homes::new();
    for text in paths.filter_map(|(path, _)| Text::read(&path, schema_type).ok()).map(Rc::new) {
        for name in text.name.iter().chain(&text.defined) {
            homes.entry(name.clone()).or_default().push(Rc::clone(&text));
        }
    }
    homes
}
