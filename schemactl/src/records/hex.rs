//! `encode` and `decode`.

use anyhow::Result;
use clap::Args;
use schemawire_registry_core::{Error, Side};

use super::lines::{Faults, convert_each, text};
use super::reader::{FrameReader, ReadOptions};
use super::writer::{FrameWriter, WriteOptions};
use crate::session::Session;

#[derive(Args)]
pub struct Encode {
    /// The subject whose schema to write with
    #[arg(long)]
    subject: String,
    #[command(flatten)]
    options: WriteOptions,
    #[command(flatten)]
    faults: Faults,
}

impl Encode {
    pub fn run(self, session: &Session) -> Result<()> {
        let writer = FrameWriter::new(session, &self.subject, Side::Value, &self.options)?;
        let mut frame = Vec::new();
        convert_each(self.faults, |line, out| {
            frame.clear();
            match writer.write(text(line)?, &mut frame)? {
                Some(_) => {
                    Err(Error::config("value.schema.id.serializer puts the id in a header, and a line has none"))
                }
                None => append_hex(&frame, out),
            }
        })
    }
}

#[derive(Args)]
pub struct Decode {
    #[command(flatten)]
    options: ReadOptions,
    #[command(flatten)]
    faults: Faults,
}

impl Decode {
    pub fn run(self, session: &Session) -> Result<()> {
        let mut reader = FrameReader::new(session, None, Side::Value, &self.options)?;
        let mut frame = Vec::new();
        convert_each(self.faults, |line, out| {
            parse_hex(line, &mut frame)?;
            reader.read(&frame, None, out)
        })
    }
}

pub fn append_hex(bytes: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
    let start = out.len();
    out.resize(start + 2 * bytes.len(), 0);
    const_hex::encode_to_slice(bytes, &mut out[start..]).map_err(Error::data)
}

/// Replaces `bytes` with those that `digits` spell, which may follow `0x` and have spaces between bytes.
pub fn parse_hex(digits: &[u8], bytes: &mut Vec<u8>) -> Result<(), Error> {
    let digits = digits.strip_prefix(b"0x").or(digits.strip_prefix(b"0X")).unwrap_or(digits);
    bytes.resize(digits.len() / 2, 0);
    if const_hex::decode_to_slice(digits, bytes.as_mut_slice()).is_ok() {
        return Ok(());
    }
    if let Some(stray) = digits.iter().find(|digit| !digit.is_ascii_hexdigit() && !digit.is_ascii_whitespace()) {
        return Err(Error::data(format_args!("it is not hex: it holds `{}`", stray.escape_ascii())));
    }
    // Two frames on a line would read as the first, since bytes after an Avro value are ignored.
    let words: Vec<_> = digits.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect();
    if words.len() > 1 && words.iter().any(|word| word.len() != 2) {
        return Err(Error::data("it holds several runs of hex digits; give each frame a line"));
    }
    *bytes = const_hex::decode(words.concat()).map_err(|_| Error::data("it has an odd number of hex digits"))?;
    Ok(())
}
