//! From text to tokens. `serde_json` says what is wrong with a text that is refused.

use std::collections::HashSet;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use schemawire_registry_core::{Error, Result};

use super::{Buffers, Kind, Token, too_deep};

/// The most members for which repeated names are sought without a hash table.
const FEW_MEMBERS: usize = 128;

/// Fills `buffers` from `body`, and returns the text that the tokens point into.
pub(super) fn scan<'de>(body: &'de [u8], max_depth: usize, buffers: &mut Buffers) -> Result<&'de str> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    if u32::try_from(body.len()).is_err() {
        return Err(Error::data("the payload is larger than 4 GiB"));
    }
    let text = simdutf8::basic::from_utf8(body).map_err(|_| refusal(body))?;
    buffers.tokens.clear();
    buffers.unescaped.clear();
    let mut scanner = Scanner { text, buffers, is_too_deep: false };
    match scanner.value(0, max_depth) {
        Some(end) if scanner.next_byte(end).is_none() => Ok(text),
        _ if scanner.is_too_deep => Err(too_deep(max_depth)),
        _ => Err(refusal(body)),
    }
}

#[cold]
fn refusal(body: &[u8]) -> Error {
    match serde_json::from_slice::<serde_json::Value>(body) {
        Err(error) => Error::data(format_args!("invalid JSON: {error}")),
        Ok(_) => Error::data("invalid JSON: number out of range"),
    }
}

/// The number of bytes before the first that a JSON string cannot hold as it is.
#[inline]
pub(crate) fn plain_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 0xff;
    let (words, rest) = bytes.as_chunks::<8>();
    for (position, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        // Subtracting sets the high bit of the first ASCII byte that is lower than what it takes away.
        let equal = |byte: u8| (word ^ (ONES * u64::from(byte))).wrapping_sub(ONES);
        let found = (word.wrapping_sub(ONES * 0x20) | equal(b'"') | equal(b'\\')) & !word & (ONES << 7);
        if found != 0 {
            return position * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + rest.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..b' ')).unwrap_or(rest.len())
}

/// The character that follows a backslash at the start of `escape`, and the bytes that it takes.
#[inline]
fn unescape(escape: &str) -> Option<(char, usize)> {
    let unit = |at: usize| {
        escape
            .as_bytes()
            .get(at..at + 4)?
            .iter()
            .try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)?))
    };
    Some(match escape.as_bytes().first()? {
        &same @ (b'"' | b'\\' | b'/') => (same.into(), 1),
        b'n' => ('\n', 1),
        b'r' => ('\r', 1),
        b't' => ('\t', 1),
        b'b' => ('\x08', 1),
        b'f' => ('\x0c', 1),
        b'u' => match unit(1)? {
            high @ 0xd800..0xdc00 => {
                let low = unit(7).filter(|low| (0xdc00..0xe000).contains(low) && escape[5..].starts_with("\\u"))?;
                (char::from_u32(0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00))?, 11)
            }
            alone => (char::from_u32(alone)?, 5),
        },
        _ => return None,
    })
}

/// Each method takes the position to read at and returns the one after what it read, or `None` if the text is invalid.
struct Scanner<'b, 'de> {
    text: &'de str,
    buffers: &'b mut Buffers,
    is_too_deep: bool,
}

impl Scanner<'_, '_> {
    /// The first byte from `at` on that is not white space, and its position.
    #[inline(always)]
    fn next_byte(&self, mut at: usize) -> Option<(u8, usize)> {
        loop {
            match *self.text.as_bytes().get(at)? {
                byte @ b'!'.. => return Some((byte, at)),
                b' ' | b'\n' | b'\r' | b'\t' => at += 1,
                byte => return Some((byte, at)),
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, kind: Kind, start: usize, end: usize, data: u64) {
        self.buffers.tokens.push(Token { kind, start: start as u32, end: end as u32, span: 1, data });
    }

    #[inline(always)]
    fn value(&mut self, at: usize, depth_left: usize) -> Option<usize> {
        match self.next_byte(at)? {
            (b'"', at) => self.string(at),
            (b'n', at) => self.word(at, b"null", Kind::Null),
            (b't', at) => self.word(at, b"true", Kind::True),
            (b'f', at) => self.word(at, b"false", Kind::False),
            (b'{', at) => self.container::<b'}'>(at, Kind::Object, depth_left),
            (b'[', at) => self.container::<b']'>(at, Kind::Array, depth_left),
            (_, at) => self.number(at),
        }
    }

    #[inline(always)]
    fn word<const N: usize>(&mut self, at: usize, word: &[u8; N], kind: Kind) -> Option<usize> {
        self.push(kind, at, at + N, 0);
        (self.text.as_bytes()[at..].first_chunk() == Some(word)).then_some(at + N)
    }

    #[inline(never)]
    fn container<const CLOSE: u8>(&mut self, start: usize, kind: Kind, depth_left: usize) -> Option<usize> {
        self.is_too_deep = depth_left == 0;
        let depth_left = depth_left.checked_sub(1)?;
        let index = self.buffers.tokens.len();
        self.push(kind, start, start, 0);
        let mut count = 0;
        let (first, mut at) = self.next_byte(start + 1)?;
        let mut is_open = first != CLOSE;
        while is_open {
            if CLOSE == b'}' {
                let (b'"', quote) = self.next_byte(at)? else { return None };
                let after_key = self.string(quote)?;
                let (b':', colon) = self.next_byte(after_key)? else { return None };
                at = colon + 1;
            }
            let after_value = self.value(at, depth_left)?;
            count += 1;
            (is_open, at) = match self.next_byte(after_value)? {
                (b',', comma) => (true, comma + 1),
                (byte, close) if byte == CLOSE => (false, close),
                _ => return None,
            };
        }
        if CLOSE == b'}' && count > 1 && (count > FEW_MEMBERS || self.repeats_a_name(index + 1)) {
            count = self.keep_last_members(index + 1);
        }
        let span = (self.buffers.tokens.len() - index) as u32;
        self.buffers.tokens[index] = Token { kind, start: start as u32, end: at as u32 + 1, span, data: count as u64 };
        Some(at + 1)
    }

    /// The name and the tokens of each member of the object that has just ended.
    #[inline(always)]
    fn members(&self, first: usize) -> impl Iterator<Item = (&str, &[Token])> {
        let mut rest = &self.buffers.tokens[first..];
        std::iter::from_fn(move || {
            let [key, value, ..] = rest else { return None };
            Some((key.string(self.text, &self.buffers.unescaped), rest.split_off(..1 + value.span as usize)?))
        })
    }

    #[inline]
    fn repeats_a_name(&self, first: usize) -> bool {
        let mut seen = [0_u64; 16];
        self.members(first).enumerate().any(|(position, (name, _))| {
            let hash = FixedState::default().hash_one(name) as usize;
            let (word, bit) = (&mut seen[hash / 64 % 16], 1 << (hash % 64));
            let is_suspect = *word & bit != 0;
            *word |= bit;
            is_suspect && self.members(first).take(position).any(|(earlier, _)| earlier == name)
        })
    }

    /// Drops each member whose name comes again, and returns how many are left.
    #[cold]
    fn keep_last_members(&mut self, first: usize) -> usize {
        let members: Vec<_> = self.members(first).collect();
        let mut names = HashSet::with_capacity(members.len());
        let kept: Vec<_> = members.iter().rev().filter(|(name, _)| names.insert(name)).collect();
        let count = kept.len();
        if count < members.len() {
            let tokens: Vec<_> = kept.into_iter().rev().flat_map(|(_, tokens)| tokens.iter().copied()).collect();
            self.buffers.tokens.splice(first.., tokens);
        }
        count
    }

    #[inline(always)]
    fn string(&mut self, quote: usize) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let end = quote + 1 + plain_length(&bytes[quote + 1..]);
        if bytes.get(end) != Some(&b'"') {
            return self.escaped_string(quote);
        }
        self.push(Kind::Plain, quote + 1, end, 0);
        Some(end + 1)
    }

    #[inline(never)]
    fn escaped_string(&mut self, quote: usize) -> Option<usize> {
        let unescaped = &mut self.buffers.unescaped;
        let start = unescaped.len() as u64;
        let mut rest = &self.text[quote + 1..];
        loop {
            let (plain, after) = rest.split_at(plain_length(rest.as_bytes()));
            unescaped.push_str(plain);
            rest = after;
            let Some(escape) = after.strip_prefix('\\') else { break };
            let (character, length) = unescape(escape)?;
            unescaped.push(character);
            rest = &escape[length..];
        }
        let (end, data) = (self.text.len() - rest.len(), start << 32 | unescaped.len() as u64);
        self.push(Kind::Escaped, quote + 1, end, data);
        rest.starts_with('"').then_some(end + 1)
    }

    #[inline]
    fn number(&mut self, start: usize) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let is_negative = bytes[start] == b'-';
        let first = start + usize::from(is_negative);
        let (end, magnitude) = self.digits(first, 0);
        if end == first || end > first + 1 && bytes[first] == b'0' {
            return None;
        }
        if bytes.get(end) == Some(&b'.') {
            return self.decimal(start, end, magnitude);
        }
        // Eighteen digits always fit. Negative zero is a float, as in `serde_json`.
        if end - first > 18 || matches!(bytes.get(end), Some(b'e' | b'E')) || is_negative && magnitude == 0 {
            return self.long_number(start, end);
        }
        match is_negative {
            true => self.push(Kind::Negative, start, end, magnitude.wrapping_neg()),
            false => self.push(Kind::Unsigned, start, end, magnitude),
        }
        Some(end)
    }

    /// The position after the digits at `at`, and the number that they make after those of `magnitude`, if it fits.
    #[inline(always)]
    fn digits(&self, mut at: usize, mut magnitude: u64) -> (usize, u64) {
        while let Some(digit @ b'0'..=b'9') = self.text.as_bytes().get(at) {
            magnitude = magnitude.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
            at += 1;
        }
        (at, magnitude)
    }

    /// Up to 15 digits and their power of ten are both exact as doubles, so dividing them rounds correctly.
    #[inline]
    fn decimal(&mut self, start: usize, point: usize, whole: u64) -> Option<usize> {
        const POWERS: [f64; 15] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
        let bytes = self.text.as_bytes();
        let (end, digits) = self.digits(point + 1, whole);
        if end == point + 1 || end - start > 16 || matches!(bytes.get(end), Some(b'e' | b'E')) {
            return self.long_number(start, point);
        }
        let size = digits as i64 as f64 / POWERS[end - point - 1];
        self.push(Kind::Float, start, end, if bytes[start] == b'-' { -size } else { size }.to_bits());
        Some(end)
    }

    #[inline(never)]
    fn long_number(&mut self, start: usize, integer_end: usize) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let digits = |at: usize| match bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count() {
            0 => None,
            count => Some(at + count),
        };
        let mut end = integer_end;
        if bytes.get(end) == Some(&b'.') {
            end = digits(end + 1)?;
        }
        if let Some(b'e' | b'E') = bytes.get(end) {
            end = digits(end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-'))))?;
        }
        let written = &self.text[start..end];
        let integer = (end == integer_end).then(|| (written.parse::<u64>(), written.parse::<i64>()));
        let (kind, data) = match integer {
            Some((Ok(unsigned), _)) => (Kind::Unsigned, unsigned),
            Some((_, Ok(negative @ ..0))) => (Kind::Negative, negative as u64),
            _ => (Kind::Float, written.parse::<f64>().ok().filter(|float| float.is_finite())?.to_bits()),
        };
        self.push(kind, start, end, data);
        Some(end)
    }
}
