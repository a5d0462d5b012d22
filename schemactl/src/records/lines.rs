//! Lines in, lines out, and an account of the bad ones.

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Read};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use memchr::memchr2;
use schemawire_registry_core::Error;

use crate::input::{MAX_BYTES, decoded};
use crate::output::{count, note, write_out};

const BUFFER_SIZE: usize = 64 << 10;

/// The lines of standard input that are not blank.
pub struct Lines {
    input: BufReader<Box<dyn Read>>,
    line: Vec<u8>,
    number: usize,
    follows_return: bool,
    has_ended: bool,
}

/// Where a line is, and its text without the space around it.
pub type Line<'a> = (LineNumber, Result<&'a [u8], Error>);

#[derive(Clone, Copy)]
pub struct LineNumber(usize);

impl Display for LineNumber {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "line {}", self.0)
    }
}

impl Lines {
    pub fn new() -> Self {
        let input = BufReader::with_capacity(BUFFER_SIZE, Box::new(decoded(io::stdin())) as _);
        Self { input, line: Vec::new(), number: 0, follows_return: false, has_ended: false }
    }

    /// `on_idle` runs before each read that may have to wait, and ends the lines by returning false.
    pub fn next(&mut self, mut on_idle: impl FnMut() -> Result<bool>) -> Result<Option<Line<'_>>> {
        while !self.has_ended {
            self.line.clear();
            self.number += 1;
            let number = LineNumber(self.number);
            loop {
                if self.input.buffer().is_empty() && !on_idle()? {
                    return Ok(None);
                }
                if self.read_more().with_context(|| format!("cannot read {number}"))? {
                    break;
                }
            }
            if self.line.len() as u64 > MAX_BYTES {
                let cause = Error::data(format_args!("it is longer than {} MiB", MAX_BYTES >> 20));
                return Ok(Some((number, Err(cause))));
            }
            if !self.line.trim_ascii().is_empty() {
                return Ok(Some((number, Ok(self.line.trim_ascii()))));
            }
        }
        Ok(None)
    }

    /// Says whether the line is complete. It ends at LF, CRLF or CR.
    fn read_more(&mut self) -> io::Result<bool> {
        let chunk = self.input.fill_buf()?;
        self.has_ended = chunk.is_empty();
        let start = usize::from(self.follows_return && chunk.first() == Some(&b'\n'));
        let end = memchr2(b'\n', b'\r', &chunk[start..]).map(|length| start + length);
        if self.line.len() as u64 <= MAX_BYTES {
            self.line.extend_from_slice(&chunk[start..end.unwrap_or(chunk.len())]);
        }
        self.follows_return = end.is_some_and(|end| chunk[end] == b'\r');
        let used = end.map_or(chunk.len(), |end| end + 1);
        self.input.consume(used);
        Ok(end.is_some() || self.has_ended)
    }
}

pub fn text(line: &[u8]) -> Result<&str, Error> {
    str::from_utf8(line).map_err(|cause| Error::data(format_args!("it is not UTF-8: {cause}")))
}

/// Whole lines on their way to standard output.
#[derive(Default)]
pub struct Printer(Vec<u8>);

impl Printer {
    /// Adds the line that `write` appends, or nothing if that fails.
    #[inline]
    pub fn line(&mut self, write: impl FnOnce(&mut Vec<u8>) -> Result<(), Error>) -> Result<(), Error> {
        let start = self.0.len();
        write(&mut self.0).map(|()| self.0.push(b'\n')).inspect_err(|_| self.0.truncate(start))
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= BUFFER_SIZE
    }

    /// Says whether anybody is still reading.
    pub fn flush(&mut self) -> Result<bool> {
        let is_open = self.0.is_empty() || write_out(&self.0)?;
        self.0.clear();
        Ok(is_open)
    }
}

/// What to do about bad records, and how many there were.
#[derive(Args)]
pub struct Faults {
    /// Stop at the first bad record. By default each is reported and the rest go on
    #[arg(long)]
    fail_fast: bool,
    #[arg(skip)]
    count: usize,
}

impl Faults {
    /// Fails if the work must stop here. An outage or a wrong setting is no fault of one record, so it always does.
    #[cold]
    pub fn report(&mut self, place: impl Display, error: Error) -> Result<()> {
        if self.fail_fast || !error.is_bad_record() {
            bail!("{place}: {error}\nStopped there; nothing after it was read.");
        }
        self.count_in(place, error);
        Ok(())
    }

    pub fn count_in(&mut self, place: impl Display, error: Error) {
        note(format_args!("{place}: {error}"));
        self.count += 1;
    }

    pub fn finish(&self, noun: &str) -> Result<()> {
        ensure!(self.count == 0, "{} failed", count(self.count, noun));
        Ok(())
    }
}

/// Prints what `convert` makes of each line of standard input.
pub fn convert_each(
    mut faults: Faults,
    mut convert: impl FnMut(&[u8], &mut Vec<u8>) -> Result<(), Error>,
) -> Result<()> {
    let (mut lines, mut printer) = (Lines::new(), Printer::default());
    while let Some((number, line)) = lines.next(|| printer.flush())? {
        let outcome = line.and_then(|line| printer.line(|out| convert(line, out)));
        if (outcome.is_err() || printer.is_full()) && !printer.flush()? {
            break;
        }
        outcome.or_else(|error| faults.report(number, error))?;
    }
    printer.flush()?;
    faults.finish("line")
}
