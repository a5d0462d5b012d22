//! Reading files and standard input as text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// The longest schema file, properties file or line of records.
pub const MAX_BYTES: u64 = 64 << 20;

/// UTF-8, or the UTF-16 that a byte order mark announces. Bytes that are not UTF-8 pass, for the reader to refuse.
pub fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

pub fn read_file(path: &Path) -> Result<String> {
    let read = || {
        let mut bytes = Vec::new();
        decoded(File::open(path)?).take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_BYTES, "it is larger than {} MiB", MAX_BYTES >> 20);
        // Protobuf's comments end only at LF, so in a file with CR alone the first would swallow the rest.
        Ok(String::from_utf8(bytes).context("it is not UTF-8")?.replace("\r\n", "\n").replace('\r', "\n"))
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Asks on standard error, and takes anything but yes for no.
pub fn confirm(question: &str) -> Result<()> {
    crate::output::note(format_args!("{question} [y/N]"));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).context("cannot read the answer")?;
    let is_yes = ["y", "yes"].iter().any(|yes| answer.trim().eq_ignore_ascii_case(yes));
    ensure!(is_yes, "nothing was deleted; answer yes, or add --yes");
    Ok(())
}
