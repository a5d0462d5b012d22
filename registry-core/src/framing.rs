//! The bytes that say which schema a payload was written with.

use std::fmt;

use byteorder::{BigEndian, ByteOrder};

use crate::model::{Guid, SchemaId};
use crate::{Error, ErrorKind, Result};

const ID_MAGIC: u8 = 0;
const GUID_MAGIC: u8 = 1;
const ID_LENGTH: usize = 5;
const GUID_LENGTH: usize = 17;

/// The key or the value of a Kafka record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Side {
    /// The key.
    Key,
    /// The value.
    #[default]
    Value,
}

impl Side {
    /// `key` or `value`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Key => "key",
            Self::Value => "value",
        }
    }

    /// The name of the record header that can carry this side's schema id.
    pub fn header_name(self) -> &'static str {
        match self {
            Self::Key => "__key_schema_id",
            Self::Value => "__value_schema_id",
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// Why bytes do not name a schema: the source of an [`ErrorKind::Framing`] error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FramingError {
    /// There are no bytes at all.
    #[error("it is empty, so it names no schema (a tombstone is null, not empty)")]
    Empty,
    /// The bytes end inside the id.
    #[error("it has {found} bytes, and its schema id alone needs {needed}")]
    Truncated {
        /// How many bytes there are.
        found: usize,
        /// How many the magic byte and the id take.
        needed: usize,
    },
    /// The first byte is neither 0 nor 1.
    #[error("it starts with the unknown magic byte {0:#04x}, so no schema registry serializer wrote it")]
    UnknownMagicByte(u8),
    /// The Protobuf message indexes are missing, cut short or negative.
    #[error("its Protobuf message indexes are missing, cut short or negative")]
    MessageIndexes,
}

impl FramingError {
    #[cold]
    fn of(self, part: &str) -> Error {
        Error::new(ErrorKind::Framing, format_args!("cannot read the {part}: {self}")).with_source(self)
    }
}

/// How a record names its schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SchemaKey {
    /// By id, after the magic byte 0.
    Id(SchemaId),
    /// By GUID, after the magic byte 1.
    Guid(Guid),
}

impl SchemaKey {
    /// Appends the magic byte and the id or GUID.
    #[inline]
    pub fn write(self, out: &mut Vec<u8>) {
        match self {
            Self::Id(id) => {
                let mut bytes = [ID_MAGIC; ID_LENGTH];
                BigEndian::write_u32(&mut bytes[1..], id.0);
                out.extend_from_slice(&bytes);
            }
            Self::Guid(guid) => {
                out.push(GUID_MAGIC);
                out.extend_from_slice(guid.as_bytes());
            }
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn split(bytes: &[u8]) -> Result<(Self, &[u8]), FramingError> {
        let truncated = |needed| FramingError::Truncated { found: bytes.len(), needed };
        match bytes {
            [ID_MAGIC, rest @ ..] => {
                let (id, rest) = rest.split_first_chunk::<4>().ok_or(truncated(ID_LENGTH))?;
                Ok((Self::Id(SchemaId(BigEndian::read_u32(id))), rest))
            }
            [GUID_MAGIC, rest @ ..] => {
                let (guid, rest) = rest.split_first_chunk().ok_or(truncated(GUID_LENGTH))?;
                Ok((Self::Guid(Guid::from_bytes(*guid)), rest))
            }
            [other, ..] => Err(FramingError::UnknownMagicByte(*other)),
            [] => Err(FramingError::Empty),
        }
    }
}

impl fmt::Display for SchemaKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => write!(f, "id {id}"),
            Self::Guid(guid) => write!(f, "GUID {guid}"),
        }
    }
}

/// A payload taken apart. `'p` borrows the payload, and `'i` whichever of header and payload holds the id.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Frame<'i, 'p> {
    /// The writer's schema.
    pub schema: SchemaKey,
    /// The message within a Protobuf schema.
    pub indexes: MessageIndexes<'i>,
    /// The encoded value.
    pub body: &'p [u8],
}

impl<'i, 'p: 'i> Frame<'i, 'p> {
    /// Reads the id from `header` if there is one, and otherwise from the front of `payload`.
    /// With `indexed`, Protobuf message indexes follow the id.
    ///
    /// # Errors
    /// [`ErrorKind::Framing`]. A malformed header is an error even if the payload has an id.
    #[inline]
    pub fn parse(header: Option<&'i [u8]>, payload: &'p [u8], indexed: bool) -> Result<Self> {
        match header {
            None => Frame::split(payload, indexed).map_err(|fault| fault.of("payload")),
            Some(header) => match Frame::split(header, indexed) {
                Ok(Frame { schema, indexes, .. }) => Ok(Self { schema, indexes, body: payload }),
                Err(fault) => Err(fault.of("schema id header")),
            },
        }
    }
}

impl<'a> Frame<'a, 'a> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn split(bytes: &'a [u8], indexed: bool) -> Result<Self, FramingError> {
        let (schema, rest) = SchemaKey::split(bytes)?;
        let (indexes, body) = match indexed {
            true => MessageIndexes::split(rest).ok_or(FramingError::MessageIndexes)?,
            false => (MessageIndexes::FIRST, rest),
        };
        Ok(Self { schema, indexes, body })
    }
}

/// The place of a Protobuf message in its file, as read: one position for each level of nesting, outermost first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MessageIndexes<'a>(
    /// Zigzag varints, already checked, without their count.
    &'a [u8],
);

impl<'a> MessageIndexes<'a> {
    /// The file's first message.
    pub const FIRST: Self = Self(&[0]);

    #[inline]
    fn split(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let (count, positions) = read_index(bytes)?;
        if count == 0 {
            return Some((Self::FIRST, positions));
        }
        let mut rest = positions;
        for _ in 0..count {
            (_, rest) = read_index(rest)?;
        }
        Some((Self(&positions[..positions.len() - rest.len()]), rest))
    }

    /// The positions, of which there is at least one.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = u32> + 'a {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let (position, after) = read_index(rest)?;
            rest = after;
            Some(position)
        })
    }
}

/// The place of a Protobuf message in its file, ready to be written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MessagePath(Box<[u8]>);

impl MessagePath {
    /// The path with these positions, outermost first.
    pub fn new(positions: &[u32]) -> Self {
        // Java writes the path [0] as a lone zero. Match it, or equal keys hash to different partitions.
        let positions = if positions == [0] { &[] } else { positions };
        let mut bytes = Vec::new();
        for &number in [positions.len() as u32].iter().chain(positions) {
            let mut zigzag = u64::from(number) << 1;
            while zigzag >= 0x80 {
                bytes.push(zigzag as u8 | 0x80);
                zigzag >>= 7;
            }
            bytes.push(zigzag as u8);
        }
        Self(bytes.into())
    }

    /// The count and the positions, as they follow the schema id.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The same path as a reader sees it.
    pub fn indexes(&self) -> MessageIndexes<'_> {
        MessageIndexes::split(&self.0).map_or(MessageIndexes::FIRST, |(indexes, _)| indexes)
    }
}

/// Reads one zigzag varint of 32 bits that is not negative.
#[inline]
fn read_index(bytes: &[u8]) -> Option<(u32, &[u8])> {
    let mut zigzag = 0u64;
    for (position, &byte) in bytes.iter().take(5).enumerate() {
        zigzag |= u64::from(byte & 0x7f) << (7 * position);
        if byte < 0x80 {
            let zigzag = u32::try_from(zigzag).ok().filter(|zigzag| zigzag & 1 == 0)?;
            return Some((zigzag >> 1, &bytes[position + 1..]));
        }
    }
    None
}
