//! Writing results, tables and messages.

use std::fmt::{self, Display};
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};

/// Prints a result. If nobody reads it any more, the command still finishes and keeps its exit status.
pub fn print(text: impl Display) -> Result<()> {
    let mut text = text.to_string();
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    write_out(text.as_bytes()).map(drop)
}

/// Writes to standard output, and says whether that is still open.
pub fn write_out(bytes: &[u8]) -> Result<bool> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(error).context("cannot write to standard output"),
    }
}

/// Prints a line on standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn note(text: impl Display) {
    io::stderr().write_all(format!("{text}\n").as_bytes()).ok();
}

/// Writes `text` to `path`, or without one to standard output. A failure leaves an earlier file as it was.
pub fn save(path: Option<&Path>, text: &str) -> Result<()> {
    let Some(path) = path.filter(|path| *path != Path::new("-")) else { return print(text) };
    let replace = || {
        // Renaming must not replace a link, or a device such as /dev/stdout.
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let earlier = fs::metadata(&path).ok();
        if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
            return fs::write(path, text);
        }
        let folder = path.parent().unwrap_or(Path::new(""));
        let mut file = tempfile::Builder::new().make_in(folder, |fresh| fs::File::create_new(fresh))?;
        earlier.map(|earlier| file.as_file().set_permissions(earlier.permissions())).transpose()?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

/// An error with its causes. The SDK's errors already quote theirs.
pub fn explain(error: &anyhow::Error) -> String {
    let is_last = |cause: &(dyn std::error::Error + 'static)| cause.is::<schemawire_registry_core::Error>();
    let length = error.chain().position(is_last).map_or(usize::MAX, |last| last + 1);
    error.chain().take(length).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// `1 version` or `2 versions`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The value, or nothing.
pub fn or_blank(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Rows whose columns line up.
#[derive(Default)]
pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn with_headings(headings: &[&str]) -> Self {
        Self(vec![headings.iter().map(ToString::to_string).collect()])
    }

    pub fn row(&mut self, cells: &[&dyn Display]) {
        // Schemas are other people's text, which must not steer the terminal.
        let plain = |cell: &&dyn Display| cell.to_string().replace(char::is_control, " ");
        self.0.push(cells.iter().map(plain).collect());
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// A longer cell sticks out, so that it does not widen every row.
        const WIDEST: usize = 72;
        let width = |column: usize| {
            let widths = self.0.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count());
            widths.filter(|&width| width <= WIDEST).max().unwrap_or(0)
        };
        let widths: Vec<_> = (0..self.0.first().map_or(0, Vec::len)).map(width).collect();
        for row in &self.0 {
            let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}")).collect();
            writeln!(f, "{}", cells.join("  ").trim_end())?;
        }
        Ok(())
    }
}
