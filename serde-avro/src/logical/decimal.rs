//! Decimals of any size, between text and two's-complement bytes. No digit is ever rounded away.

use std::fmt::{self, Display};

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;
use schemawire_registry_core::{Error, Result};

use super::unreadable;
use crate::schema::LogicalType;
use crate::wire;

/// The most digits, and the largest scale. Converting between bases takes quadratic time.
const MAX_DIGITS: usize = 2_000;

/// Enough for [`MAX_DIGITS`].
const MAX_BYTES: usize = 831;

/// The most digits that always fit an `i128`.
const SMALL_DIGITS: u32 = 38;

const POWERS_OF_TEN: [i128; SMALL_DIGITS as usize + 1] = {
    let (mut powers, mut exponent) = ([1; _], 1);
    while exponent < powers.len() {
        powers[exponent] = 10 * powers[exponent - 1];
        exponent += 1;
    }
    powers
};

/// A number with a fixed count of digits after the point.
pub(crate) enum Decimal {
    /// Nearly every real value, handled without allocating.
    Small {
        unscaled: i128,
        scale: u32,
    },
    Big(BigDecimal),
}

impl Decimal {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        if let Some(small) = Self::parse_small(text) {
            return Ok(small);
        }
        if text.len() > MAX_DIGITS + 2 {
            return Err(too_long());
        }
        Self::big(text.parse().map_err(|cause| unreadable(text, "a decimal", cause))?)
    }

    fn parse_small(text: &str) -> Option<Self> {
        let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
        if digits.len() > SMALL_DIGITS as usize || !digits.first()?.is_ascii_digit() {
            return None;
        }
        let (mut magnitude, mut scale) = (0, None);
        for (position, &byte) in digits.iter().enumerate() {
            match byte {
                b'0'..=b'9' => magnitude = magnitude * 10 + i128::from(byte - b'0'),
                b'.' if scale.is_none() => scale = Some((digits.len() - position - 1) as u32),
                _ => return None,
            }
        }
        let unscaled = if digits.len() < text.len() { -magnitude } else { magnitude };
        Some(Self::Small { unscaled, scale: scale.unwrap_or(0) })
    }

    fn big(value: BigDecimal) -> Result<Self> {
        if value.fractional_digit_count().unsigned_abs() > MAX_DIGITS as u64 {
            return Err(too_long());
        }
        Ok(Self::Big(value))
    }

    /// Reads the contents of a `bytes` or `fixed` of the type `logical`.
    pub(crate) fn from_bytes(mut bytes: &[u8], logical: LogicalType) -> Result<Self> {
        if let LogicalType::Decimal { scale, .. } = logical {
            return Self::from_unscaled(bytes, scale.into());
        }
        let mut split = || {
            let length = usize::try_from(wire::take_long(&mut bytes)?).ok()?;
            Some((bytes.split_off(..length)?, wire::take_long(&mut bytes)?))
        };
        let (unscaled, scale) = split().ok_or_else(|| Error::data("the big-decimal is cut short"))?;
        Self::from_unscaled(unscaled, scale)
    }

    fn from_unscaled(bytes: &[u8], scale: i64) -> Result<Self> {
        let bytes = without_sign_padding(bytes);
        match (bytes, u32::try_from(scale)) {
            ([], _) => Err(Error::data("a decimal needs at least one byte")),
            ([first, rest @ ..], Ok(scale @ ..=SMALL_DIGITS)) if rest.len() < size_of::<i128>() => {
                let unscaled = rest.iter().fold(i128::from(*first as i8), |high, &low| high << 8 | i128::from(low));
                Ok(Self::Small { unscaled, scale })
            }
            _ if bytes.len() > MAX_BYTES => Err(too_long()),
            _ => Self::big(BigDecimal::new(BigInt::from_signed_bytes_be(bytes), scale)),
        }
    }

    pub(crate) fn to_big(&self) -> BigDecimal {
        match self {
            Self::Small { unscaled, scale } => BigDecimal::new((*unscaled).into(), (*scale).into()),
            Self::Big(value) => value.clone(),
        }
    }

    /// Appends the contents of a `bytes`, or of a `fixed` of `size` bytes, of the type `logical`.
    pub(crate) fn append(&self, out: &mut Vec<u8>, logical: LogicalType, size: Option<usize>) -> Result<()> {
        let LogicalType::Decimal { precision, scale } = logical else {
            let (unscaled, scale) = self.to_big().into_bigint_and_exponent();
            wire::put_bytes(out, &unscaled.to_signed_bytes_be());
            wire::put_long(out, scale);
            return Ok(());
        };
        match self.small_at(precision, scale) {
            Some(unscaled) => {
                let padding = ((unscaled ^ (unscaled >> 127)).leading_zeros() as usize - 1) / 8;
                append_padded(out, &unscaled.to_be_bytes()[padding..], size);
            }
            None => append_padded(out, &self.big_at(precision, scale)?.to_signed_bytes_be(), size),
        }
        Ok(())
    }

    fn small_at(&self, precision: u32, wanted: u32) -> Option<i128> {
        let Self::Small { unscaled, scale } = *self else { return None };
        let added = wanted.checked_sub(scale)?;
        let limit = POWERS_OF_TEN[precision.min(SMALL_DIGITS).checked_sub(added)? as usize];
        (unscaled.unsigned_abs() < limit.unsigned_abs()).then(|| unscaled * POWERS_OF_TEN[added as usize])
    }

    fn big_at(&self, precision: u32, scale: u32) -> Result<BigInt> {
        if scale as usize > MAX_DIGITS {
            return Err(too_long());
        }
        let value = self.to_big();
        let rescaled = value.with_scale(scale.into());
        let excess = match () {
            () if rescaled != value => "digits after the point",
            () if rescaled.digits() > precision.into() => "digits",
            () => return Ok(rescaled.into_bigint_and_exponent().0),
        };
        let shown = self.to_string();
        Err(Error::data(format_args!("{shown:.80} has too many {excess} for decimal({precision}, {scale})")))
    }
}

impl Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unscaled, scale) = match self {
            Self::Small { unscaled, scale } => (*unscaled, *scale as usize),
            Self::Big(value) => return value.write_plain_string(f),
        };
        if unscaled < 0 {
            f.write_str("-")?;
        }
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(unscaled.unsigned_abs());
        match digits.len().checked_sub(scale) {
            _ if scale == 0 => f.write_str(digits),
            Some(point @ 1..) => [&digits[..point], ".", &digits[point..]].into_iter().try_for_each(|s| f.write_str(s)),
            _ => write!(f, "0.{digits:0>scale$}"),
        }
    }
}

fn without_sign_padding(mut bytes: &[u8]) -> &[u8] {
    while let [0x00, 0x00..=0x7F, ..] | [0xFF, 0x80..=0xFF, ..] = bytes {
        bytes = &bytes[1..];
    }
    bytes
}

/// A valid `fixed` decimal has room for every value of its precision.
fn append_padded(out: &mut Vec<u8>, bytes: &[u8], size: Option<usize>) {
    let sign = if bytes[0] < 0x80 { 0x00 } else { 0xFF };
    if let Some(size) = size {
        out.extend(std::iter::repeat_n(sign, size.saturating_sub(bytes.len())));
    }
    out.extend_from_slice(bytes);
}

fn too_long() -> Error {
    Error::data(format_args!("a decimal may have at most {MAX_DIGITS} digits"))
}
