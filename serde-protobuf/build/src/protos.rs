//! Finding and compiling the files.

use std::io::{Error, Result};
use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use proc_macro_crate::{FoundCrate, crate_name};
use protox::file::{ChainFileResolver, File, FileResolver, GoogleFileResolver, IncludeFileResolver};

use crate::{built_in, generate};

/// Compiles every `.proto` file in and below `folder`, to which import paths are relative.
///
/// # Errors
/// Those of [`Protos::compile`].
pub fn compile(folder: impl Into<PathBuf>) -> Result<()> {
    Protos::new(folder).compile()
}

/// [`compile`] with other settings.
#[derive(Debug)]
pub struct Protos {
    folder: PathBuf,
    includes: Vec<PathBuf>,
    config: prost_build::Config,
}

impl Protos {
    /// Starts with every `.proto` file in and below `folder`.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), includes: Vec::new(), config: prost_build::Config::new() }
    }

    /// Also looks for imports in `folder`.
    #[must_use]
    pub fn include(mut self, folder: impl Into<PathBuf>) -> Self {
        self.includes.push(folder.into());
        self
    }

    /// Changes what prost generates, for example with `config.btree_map(["."])`.
    #[must_use]
    pub fn configure(mut self, change: impl FnOnce(&mut prost_build::Config) -> &mut prost_build::Config) -> Self {
        change(&mut self.config);
        self
    }

    /// Writes the code where `include_protos!` looks for it, and has Cargo run the script again when a file changes.
    ///
    /// # Errors
    /// Those of [`generate`](Self::generate), or one from writing to `OUT_DIR`.
    pub fn compile(self) -> Result<()> {
        let out_dir =
            env::var_os("OUT_DIR").ok_or_else(|| Error::other("OUT_DIR is not set; call this from build.rs"))?;
        for folder in self.folders() {
            println!("cargo::rerun-if-changed={}", folder.display());
        }
        fs::write(Path::new(&out_dir).join("schemawire_protos.rs"), self.generate()?)
    }

    /// Gives the Rust code, which needs no other file.
    ///
    /// # Errors
    /// The folder cannot be read or has no `.proto` file; a file is invalid, which the error locates; or the package
    /// being built does not depend on Schemawire.
    pub fn generate(self) -> Result<String> {
        let mut files = Vec::new();
        let in_folder = |cause: &dyn fmt::Display| Error::other(format!("{}: {cause}", self.folder.display()));
        find_protos(&self.folder, &mut files).map_err(|cause| in_folder(&cause))?;
        if files.is_empty() {
            return Err(in_folder(&"the folder has no .proto file"));
        }
        files.sort();

        let mut resolver = ChainFileResolver::new();
        self.folders().for_each(|folder| resolver.add(Folder(folder.clone())));
        resolver.add(GoogleFileResolver::new());
        resolver.add(BuiltIn);
        let mut compiler = protox::Compiler::with_file_resolver(resolver);
        // Only protox's `Debug` form has the file and the line.
        compiler.include_imports(true).open_files(files).map_err(|cause| Error::other(format!("{cause:?}")))?;
        generate::rust(&mut compiler, self.config, &runtime_path()?)
    }

    fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.folder].into_iter().chain(&self.includes)
    }
}

fn find_protos(folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        if path.is_dir() {
            find_protos(&path, files)?;
        } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("proto")) {
            files.push(path);
        }
    }
    Ok(())
}

/// How the package being built names the Protobuf crate, whose prost the generated code uses.
fn runtime_path() -> Result<String> {
    let path = |(package, module): (&str, &str)| match crate_name(package).ok()? {
        FoundCrate::Name(name) => Some(format!("::{name}{module}")),
        FoundCrate::Itself => Some(format!("::{}{module}", package.replace('-', "_"))),
    };
    let found = [("schemawire-serde-protobuf", ""), ("schemawire", "::protobuf")].into_iter().find_map(path);
    found.ok_or_else(|| Error::other("the generated code needs `schemawire` under [dependencies] in Cargo.toml"))
}

/// protox's own resolver, which refuses a byte order mark, made to skip one.
struct Folder(PathBuf);

impl FileResolver for Folder {
    fn resolve_path(&self, path: &Path) -> Option<String> {
        IncludeFileResolver::new(self.0.clone()).resolve_path(path)
    }

    fn open_file(&self, name: &str) -> std::result::Result<File, protox::Error> {
        let path = self.0.join(name);
        match fs::read_to_string(&path).ok().as_deref().and_then(|text| text.strip_prefix('\u{feff}')) {
            Some(text) => File::from_source(name, text),
            None => File::open(name, &path),
        }
    }
}

struct BuiltIn;

impl FileResolver for BuiltIn {
    fn open_file(&self, name: &str) -> std::result::Result<File, protox::Error> {
        File::from_source(name, &built_in::text(name).ok_or_else(|| protox::Error::file_not_found(name))?)
    }
}
