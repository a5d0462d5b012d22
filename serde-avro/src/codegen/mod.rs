//! Rust types from Avro schemas.
//!
//! ```no_run
//! // build.rs
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     Ok(schemawire_serde_avro::codegen::compile("schemas")?)
//! }
//! ```
//!
//! [`include_schemas!`](crate::include_schemas) then declares the types.

mod cycles;
mod defaults;
mod document;
pub(crate) mod embedded;
mod files;
mod identifiers;
mod items;
mod library;
mod mapping;
mod module;
mod text;

use std::path::{Path, PathBuf};

pub use library::Library;
use schemawire_registry_core::{Error, ResolvedSchema, Result, SchemaSource};

use self::document::Documents;

/// For `build.rs`: generates the types of one `.avsc` file, or of all those in and below a folder.
///
/// # Errors
/// Those of [`Codegen::path`] and [`Codegen::compile`].
pub fn compile(path: impl AsRef<Path>) -> Result<()> {
    Codegen::new().path(path)?.compile()
}

/// Collects schemas, and writes one Rust module with each of their types.
///
/// The types implement `Serialize`, `Deserialize` and [`AvroSchema`](trait@crate::AvroSchema). A schema's top-level
/// type registers that very schema, with its references.
#[derive(Debug)]
#[must_use]
pub struct Codegen {
    documents: Documents,
    libraries: Vec<Library>,
    crate_path: String,
    paths: Vec<PathBuf>,
}

impl Default for Codegen {
    fn default() -> Self {
        Self::new()
    }
}

impl Codegen {
    /// Starts with no schemas, and with only the standard library's types.
    pub fn new() -> Self {
        let crate_path = "schemawire::avro".to_owned();
        Self { documents: Documents::default(), libraries: Vec::new(), crate_path, paths: Vec::new() }
    }

    /// Uses a crate's types for the logical types that it covers. Where two cover one, the first chosen wins.
    pub fn library(mut self, library: Library) -> Self {
        self.libraries.push(library);
        self
    }

    /// Where the generated code finds this crate. `schemawire::avro` by default.
    pub fn crate_path(self, path: impl Into<String>) -> Self {
        Self { crate_path: path.into(), ..self }
    }

    /// Adds a file, or every `.avsc` file in and below a folder.
    ///
    /// A type that a file uses and does not define is imported from the file that does: another one in the folder, or
    /// for a single file one in or below its own folder.
    ///
    /// # Errors
    /// A `Config` error if there is nothing to read, or a `Schema` error naming the file that is invalid.
    pub fn path(mut self, path: impl AsRef<Path>) -> Result<Self> {
        for file in files::read(path.as_ref())? {
            let in_file = |error: Error| error.context(file.path.display());
            self.documents.add(&file.name, &file.source, &[]).map_err(in_file)?;
            self.paths.push(file.path);
        }
        self.paths.push(path.as_ref().to_owned());
        Ok(self)
    }

    /// Adds a text with its imports. `name` names the top-level type if the schema does not.
    ///
    /// # Errors
    /// A `Schema` error if it is invalid, or uses a type that only a registry has.
    pub fn source(mut self, name: &str, source: impl Into<SchemaSource>) -> Result<Self> {
        self.documents.add(name, &source.into().into(), &[])?;
        Ok(self)
    }

    /// Adds a schema from a registry. Its subject names the top-level type if the schema does not.
    ///
    /// # Errors
    /// A `Schema` error if it is invalid, or is not Avro.
    pub fn registered(mut self, schema: &ResolvedSchema) -> Result<Self> {
        schema.parse::<crate::Schema>()?;
        let ResolvedSchema { registered, references } = schema;
        let source =
            registered.references.iter().cloned().fold(SchemaSource::new(&registered.schema), SchemaSource::reference);
        self.documents.add(registered.subject.as_deref().unwrap_or_default(), &source.into(), references)?;
        Ok(self)
    }

    /// The code, for a file of its own or for `include!`.
    ///
    /// # Errors
    /// A `Schema` error if two schemas give one name to different types.
    pub fn generate(&self) -> Result<String> {
        module::write(self.documents.all(), &self.libraries, &self.crate_path)
    }

    /// For `build.rs`: writes the code where [`include_schemas!`](crate::include_schemas) looks for it, and has Cargo
    /// run the script again when a file changes.
    ///
    /// # Errors
    /// Those of [`generate`](Self::generate), or a `Config` error if `OUT_DIR` is unset or cannot be written.
    pub fn compile(&self) -> Result<()> {
        let folder = std::env::var_os("OUT_DIR");
        let folder = folder.ok_or_else(|| Error::config("OUT_DIR is not set; call this from build.rs"))?;
        for path in &self.paths {
            println!("cargo::rerun-if-changed={}", path.display());
        }
        let output = Path::new(&folder).join("schemawire_avro.rs");
        std::fs::write(&output, self.generate()?).map_err(|cause| Error::config(cause).context(output.display()))
    }
}

/// Declares the types that [`codegen::compile`](crate::codegen::compile) generated. Give it a module of its own.
#[macro_export]
macro_rules! include_schemas {
    () => {
        include!(concat!(env!("OUT_DIR"), "/schemawire_avro.rs"));
    };
}
