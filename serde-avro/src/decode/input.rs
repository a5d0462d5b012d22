//! The state of one pass over a payload, and the reading of its primitives.

use std::fmt::Display;
use std::sync::atomic::AtomicBool;

use schemawire_registry_core::{Error, Result};

use super::guess::Guesses;
use super::plan::{Node, Record};
use super::{Decoder, ValueReader};
use crate::wire;

pub(crate) struct Input<'p, 'de> {
    pub(super) rest: &'de [u8],
    pub(super) plan: &'p Decoder,
    /// The rest of the payload, while a default is read in its place.
    pub(super) suspended: Option<&'de [u8]>,
    pub(super) empty_values_left: usize,
    depth_left: u32,
    /// Readers handed out and not used. A `Deserialize` that drops one leaves its value in the way of the next.
    pub(super) unused_readers: u32,
    /// Whether reading stopped inside a value. It outlives the error, which a `Deserialize` may swallow.
    pub(super) is_lost: bool,
    /// Whether structs must get their fields by name.
    pub(super) by_name: bool,
    /// Whether the pass was given up to learn the shape of a variant.
    pub(super) has_probed: bool,
    /// Whether the next value has already been wrapped in the name of its branch.
    pub(super) is_bare: bool,
    pub(super) guesses: Guesses,
    /// The first struct that did not take all its values by position.
    pub(super) suspect: Option<&'p AtomicBool>,
}

impl<'p, 'de> Input<'p, 'de> {
    #[inline]
    pub(super) fn new(plan: &'p Decoder, payload: &'de [u8]) -> Self {
        Self {
            rest: payload,
            plan,
            suspended: None,
            empty_values_left: plan.options.max_empty_values,
            depth_left: plan.options.max_depth,
            unused_readers: 0,
            is_lost: false,
            by_name: false,
            has_probed: false,
            is_bare: false,
            guesses: Guesses::default(),
            suspect: None,
        }
    }

    #[inline]
    pub(crate) fn reader<'a>(&'a mut self, node: &'p Node) -> ValueReader<'a, 'p, 'de> {
        self.unused_readers = self.unused_readers.wrapping_add(1);
        ValueReader { input: self, node }
    }

    /// The bytes still to read.
    pub(crate) fn len(&self) -> usize {
        self.rest.len()
    }

    /// How many items to make room for in the array that comes next, whose count may be a lie.
    pub(crate) fn likely_items(&self) -> usize {
        const MOST: usize = 1 << 14;
        let count = wire::take_long(&mut { self.rest }).map_or(0, i64::unsigned_abs);
        count.min(self.rest.len().min(MOST) as u64) as usize
    }

    #[inline]
    pub(super) fn record(&self, slot: usize) -> &'p Record {
        &self.plan.records[slot]
    }

    /// Marks an error after which the position is no longer between two values.
    #[cold]
    pub(crate) fn lose(&mut self, error: Error) -> Error {
        self.is_lost = true;
        error
    }

    #[cold]
    pub(super) fn fail(&mut self, message: impl Display) -> Error {
        self.lose(Error::data(message))
    }

    #[inline]
    pub(super) fn descend(&mut self) -> Result<()> {
        self.depth_left = self.depth_left.checked_sub(1).ok_or_else(|| self.lose(self.plan.options.too_deep()))?;
        Ok(())
    }

    #[inline]
    pub(super) fn ascend(&mut self) {
        self.depth_left += 1;
    }

    #[cold]
    pub(super) fn too_many_empty_values(&mut self) -> Error {
        let limit = self.plan.options.max_empty_values;
        self.fail(format_args!("the message has more than {limit} values that take no bytes (avro.max.empty.values)"))
    }

    #[inline]
    pub(super) fn long(&mut self) -> Result<i64> {
        wire::take_long(&mut self.rest).ok_or_else(|| self.bad_integer())
    }

    #[cold]
    fn bad_integer(&mut self) -> Error {
        self.fail(if self.rest.len() < 10 { "the payload is cut short" } else { "an integer is longer than 64 bits" })
    }

    #[inline]
    pub(super) fn int(&mut self) -> Result<i32> {
        let value = self.long()?;
        i32::try_from(value).map_err(|_| self.out_of_range(value, "an int"))
    }

    #[cold]
    fn out_of_range(&mut self, value: i64, what: &str) -> Error {
        self.fail(format_args!("{value} is out of range for {what}"))
    }

    /// One of `choices`, by the index that comes next.
    #[inline]
    pub(super) fn pick<T>(&mut self, choices: &'p [T], what: &str) -> Result<&'p T> {
        let index = self.long()?;
        usize::try_from(index).ok().and_then(|index| choices.get(index)).ok_or_else(|| self.out_of_range(index, what))
    }

    #[inline]
    pub(super) fn boolean(&mut self) -> Result<bool> {
        match self.array()? {
            [byte @ ..=1] => Ok(byte == 1),
            [byte] => Err(self.out_of_range(byte.into(), "a boolean")),
        }
    }

    #[inline]
    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let Some((bytes, rest)) = self.rest.split_first_chunk() else { return Err(self.bad_length(N as i64)) };
        self.rest = rest;
        Ok(*bytes)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn take(&mut self, length: i64) -> Result<&'de [u8]> {
        let split = usize::try_from(length).ok().and_then(|length| self.rest.split_at_checked(length));
        let Some((bytes, rest)) = split else { return Err(self.bad_length(length)) };
        self.rest = rest;
        Ok(bytes)
    }

    #[cold]
    fn bad_length(&mut self, length: i64) -> Error {
        match self.rest.len() {
            _ if length < 0 => self.fail(format_args!("the length {length} is negative")),
            left => self.fail(format_args!("the payload is cut short: {length} bytes are needed and {left} are left")),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn bytes(&mut self) -> Result<&'de [u8]> {
        // Most lengths take one byte, whose lowest bit is the sign.
        let length = match *self.rest {
            [short, ref rest @ ..] if short & 0x81 == 0 => {
                self.rest = rest;
                i64::from(short / 2)
            }
            _ => self.long()?,
        };
        self.take(length)
    }

    #[inline]
    pub(super) fn text(&mut self) -> Result<&'de str> {
        utf8(self.bytes()?)
    }
}

#[inline]
pub(super) fn utf8(bytes: &[u8]) -> Result<&str> {
    // Below one of its blocks, simdutf8 falls back on the standard library, which takes short text a byte at a time.
    let text = if bytes.len() < 64 { smoothutf8::from_utf8(bytes) } else { simdutf8::basic::from_utf8(bytes).ok() };
    text.ok_or_else(not_utf8)
}

#[cold]
fn not_utf8() -> Error {
    Error::data("the string is not valid UTF-8")
}

/// A position among the blocks of an array or a map.
pub(super) struct Blocks {
    /// Items left in this block. Zero only at the end.
    left: usize,
    /// Whether an item has been handed out since `left` was last brought up to date.
    is_stale: bool,
    pub(super) index: usize,
}

impl Blocks {
    #[inline]
    pub(super) fn open(input: &mut Input<'_, '_>) -> Result<Self> {
        input.descend()?;
        Ok(Self { left: input.block()?, is_stale: false, index: 0 })
    }

    /// Whether another item follows.
    #[inline]
    pub(super) fn advance(&mut self, input: &mut Input<'_, '_>) -> Result<bool> {
        if self.is_stale {
            self.index += 1;
            self.left -= 1;
            if self.left == 0 {
                self.is_stale = false;
                self.left = input.block()?;
            }
        }
        self.is_stale = self.left != 0;
        Ok(self.is_stale)
    }

    /// How many items to make room for, which the payload's length bounds.
    #[inline]
    pub(super) fn size_hint(&self, input: &Input<'_, '_>) -> usize {
        self.left.min(input.rest.len())
    }

    /// Ends the collection, which a reader of fixed length may have left before its last block.
    #[inline]
    pub(super) fn close(&mut self, input: &mut Input<'_, '_>) -> Result<()> {
        if self.left != 0 && self.advance(input)? {
            return Err(input.fail(format_args!("expected {} items, found more", { self.index })));
        }
        input.ascend();
        Ok(())
    }
}

impl Input<'_, '_> {
    /// The count of the next block.
    #[inline]
    fn block(&mut self) -> Result<usize> {
        match self.long()? {
            count if count as u64 <= self.rest.len() as u64 => Ok(count as usize),
            count => self.unusual_block(count),
        }
    }

    #[cold]
    fn unusual_block(&mut self, signed: i64) -> Result<usize> {
        if signed < 0 {
            // A negative count is followed by the block's size in bytes.
            let size = self.long()?;
            if size as u64 > self.rest.len() as u64 {
                return Err(self.bad_length(size));
            }
        }
        let (count, left) = (signed.unsigned_abs(), self.rest.len());
        let limit = self.plan.options.max_empty_values;
        usize::try_from(count).ok().filter(|&count| count <= left.saturating_add(self.empty_values_left)).ok_or_else(
            || {
                self.fail(format_args!(
                    "a block claims {count} items, but {left} bytes are left and at most {limit} values may take none \
                 (avro.max.empty.values)"
                ))
            },
        )
    }
}
