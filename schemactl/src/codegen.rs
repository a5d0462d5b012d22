//! `codegen`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use schemawire_serde_avro::codegen::{Codegen, Library};

use crate::files::is_path;
use crate::output;
use crate::registry::{self, Location};
use crate::session::Session;

#[derive(Args)]
pub struct CodegenCommand {
    /// An .avsc file, a folder of them, or `SUBJECT[:VERSION]`
    #[arg(required_unless_present = "subject", value_name = "SOURCE")]
    sources: Vec<String>,
    /// A subject, even if a file has the same name
    #[arg(long, value_name = "SUBJECT[:VERSION]")]
    subject: Vec<Location>,
    /// Use the types of chrono, jiff, time, rust_decimal, bigdecimal or uuid for logical types
    #[arg(long, value_name = "CRATE", value_delimiter = ',')]
    library: Vec<Library>,
    /// Where the code finds Schemawire's Avro module
    #[arg(long, value_name = "PATH", default_value = "schemawire::avro")]
    crate_path: String,
    /// The file to write. Standard output by default
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl CodegenCommand {
    pub fn run(mut self, session: &Session) -> Result<()> {
        let mut codegen = self.library.into_iter().fold(Codegen::new().crate_path(self.crate_path), Codegen::library);
        for source in &self.sources {
            match is_path(source) {
                true => codegen = codegen.path(Path::new(source))?,
                false => self.subject.push(source.parse()?),
            }
        }
        for Location { subject, version } in &self.subject {
            codegen = codegen.registered(&registry::resolved(session.client()?, subject, *version)?)?;
        }
        output::save(self.output.as_deref(), &codegen.generate()?)
    }
}
