//! Avro's variable-length integers.

/// The top bit of each byte in a word, which says that another byte follows.
const CONTINUATIONS: u64 = 0x8080_8080_8080_8080;

/// Appends an `int` or a `long`.
#[inline]
pub(crate) fn put_long(out: &mut Vec<u8>, value: i64) {
    put_unsigned(out, zigzag(value));
}

#[inline]
fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

/// Appends a length, a count or an index.
#[inline]
pub(crate) fn put_count(out: &mut Vec<u8>, count: usize) {
    put_unsigned(out, (count as u64) << 1);
}

/// Appends a `string` or `bytes`.
#[inline]
pub(crate) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_count(out, bytes.len());
    out.extend_from_slice(bytes);
}

/// [`put_long`], if it fits a word and `out` need not grow. With no call in it, its caller saves no registers.
#[inline]
pub(crate) fn try_put_long(out: &mut Vec<u8>, value: i64) -> bool {
    let zigzag = zigzag(value);
    let fits = out.capacity() - out.len() >= 8 && zigzag >> 56 == 0;
    if fits {
        put_unsigned(out, zigzag);
    }
    fits
}

/// The same for [`put_bytes`]. A few bytes are copied faster by two overlapping moves than by a call.
#[inline]
pub(crate) fn try_put_bytes(out: &mut Vec<u8>, bytes: &[u8]) -> bool {
    const MOST: usize = 32;
    let (start, length) = (out.len(), bytes.len());
    if length > MOST || out.capacity() - start <= MOST {
        return false;
    }
    out.extend_from_slice(&[2 * length as u8; MOST + 1]);
    let room = &mut out[start..][1..=length];
    match length {
        16.. => copy_ends::<16>(bytes, room),
        8.. => copy_ends::<8>(bytes, room),
        4.. => copy_ends::<4>(bytes, room),
        2.. => copy_ends::<2>(bytes, room),
        1 => room[0] = bytes[0],
        0 => {}
    }
    out.truncate(start + 1 + length);
    true
}

/// Copies between slices of one length, which is from `N` to twice that.
#[inline]
fn copy_ends<const N: usize>(from: &[u8], to: &mut [u8]) {
    let tail = from.len() - N;
    to[..N].copy_from_slice(&from[..N]);
    to[tail..][..N].copy_from_slice(&from[tail..][..N]);
}

/// Puts a count in front of what was appended from `start` on.
pub(crate) fn insert_count(out: &mut Vec<u8>, start: usize, count: usize) {
    if count < 64 {
        return out.insert(start, 2 * count as u8);
    }
    let end = out.len();
    put_count(out, count);
    let width = out.len() - end;
    out[start..].rotate_right(width);
}

#[inline]
fn put_unsigned(out: &mut Vec<u8>, value: u64) {
    if value < 0x80 { out.extend_from_slice(&[value as u8]) } else { put_wide(out, value) }
}

/// Spreads the value over a whole word and cuts the word to length, which needs no branch for each byte.
#[inline]
fn put_wide(out: &mut Vec<u8>, value: u64) {
    if value >> 56 != 0 {
        return put_widest(out, value);
    }
    let last = (value | 1).ilog2() as usize / 7;
    let end = out.len() + last + 1;
    out.extend_from_slice(&(spread(value) | (CONTINUATIONS & ((1 << (8 * last)) - 1))).to_le_bytes());
    out.truncate(end);
}

fn put_widest(out: &mut Vec<u8>, value: u64) {
    out.extend_from_slice(&(spread(value) | CONTINUATIONS).to_le_bytes());
    out.push((value >> 56) as u8);
    if value >> 63 != 0 {
        out.push(1);
    }
}

/// Moves each of the low eight groups of seven bits into a byte of its own.
#[inline]
fn spread(value: u64) -> u64 {
    let halves = (value & 0x0FFF_FFFF) | (value & 0x00FF_FFFF_F000_0000) << 4;
    let quarters = (halves & 0x0000_3FFF_0000_3FFF) | (halves & 0x0FFF_C000_0FFF_C000) << 2;
    (quarters & 0x007F_007F_007F_007F) | (quarters & 0x3F80_3F80_3F80_3F80) << 1
}

/// The inverse of [`spread`].
#[inline]
fn gather(word: u64) -> u64 {
    let quarters = (word & 0x007F_007F_007F_007F) | (word & 0x7F00_7F00_7F00_7F00) >> 1;
    let halves = (quarters & 0x0000_3FFF_0000_3FFF) | (quarters & 0x3FFF_0000_3FFF_0000) >> 2;
    (halves & 0x0FFF_FFFF) | (halves & 0x0FFF_FFFF_0000_0000) >> 4
}

/// Takes an `int` or a `long` off the front. `None` if it is cut short or exceeds 64 bits.
#[inline]
pub(crate) fn take_long(bytes: &mut &[u8]) -> Option<i64> {
    let zigzag = match **bytes {
        [first @ ..0x80, ref rest @ ..] => {
            *bytes = rest;
            u64::from(first)
        }
        _ => take_wide(bytes)?,
    };
    Some((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
}

#[inline]
fn take_wide(bytes: &mut &[u8]) -> Option<u64> {
    if let Some(&chunk) = bytes.first_chunk() {
        let word = u64::from_le_bytes(chunk);
        let stops = !word & CONTINUATIONS;
        if stops != 0 {
            *bytes = &bytes[stops.trailing_zeros() as usize / 8 + 1..];
            return Some(gather(word & (stops ^ (stops - 1))));
        }
    }
    take_bytewise(bytes)
}

fn take_bytewise(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for (position, &byte) in bytes.iter().take(10).enumerate() {
        value |= u64::from(byte & 0x7F) << (7 * position);
        if byte < 0x80 && (position < 9 || byte <= 1) {
            *bytes = &bytes[position + 1..];
            return Some(value);
        }
    }
    None
}
