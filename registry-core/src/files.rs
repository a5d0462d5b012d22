//! Finding schema files, so that code generation and `schemactl` take a name to mean the same file.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// The files in and below `folder` that `is_wanted` chooses, sorted, without hidden ones.
pub fn below(folder: &Path, is_wanted: fn(&Path) -> bool) -> impl Iterator<Item = io::Result<PathBuf>> {
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let visible = walk.filter_entry(move |entry| entry.depth() == 0 || !is_hidden(entry.path()));
    visible.filter_map(move |entry| match entry {
        Ok(entry) => (entry.file_type().is_file() && is_wanted(entry.path())).then(|| Ok(entry.into_path())),
        // What a circle of links leads to has been seen already.
        Err(error) if error.loop_ancestor().is_some() => None,
        Err(error) => {
            // An editor's lock file is a link that leads nowhere.
            let is_other = |path: &Path| is_hidden(path) || !is_wanted(path) && !path.is_dir();
            (error.depth() == 0 || !error.path().is_some_and(is_other)).then(|| Err(error.into()))
        }
    })
}

/// The folder that holds a file.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A path that is absolute and without links, so that a file reached in two ways is one file.
pub fn identity(path: &Path) -> PathBuf {
    // A pipe, such as that of `<(git show …)`, has no canonical path.
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// A file that defines a name.
pub struct Home<'a> {
    /// Its [`identity`].
    pub identity: &'a Path,
    /// Whether the name is that of the whole file, and not of a type inside it.
    pub is_whole: bool,
    /// Its content.
    pub text: &'a str,
}

/// The best of `homes` for the file whose identity is `from`: one that is that very type, and then the nearest.
///
/// # Errors
/// Two that are equally good, and whose texts differ.
pub fn best_home<'a, T>(
    from: &Path,
    homes: &'a [T],
    describe: impl Fn(&'a T) -> Home<'a>,
) -> Result<Option<&'a T>, [&'a T; 2]> {
    let rank = |home: &'a T| {
        let Home { identity, is_whole, .. } = describe(home);
        let shared = identity.iter().zip(from).take_while(|(left, right)| left == right).count();
        (is_whole, shared, identity.parent() == from.parent())
    };
    let best = homes.iter().map(rank).max();
    let mut best = homes.iter().filter(|&home| Some(rank(home)) == best);
    let Some(first) = best.next() else { return Ok(None) };
    match best.find(|&rival| describe(rival).text != describe(first).text) {
        Some(rival) => Err([first, rival]),
        None => Ok(Some(first)),
    }
}
