//! Decimals as Connect has them: a two's-complement integer and a scale of either sign.

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;
use schemawire_registry_core::{Error, Result};

use super::value::narrow;

/// The largest scale of either sign. Changing scale or base takes more than linear time.
const MAX_SCALE: u64 = 2_000;
/// The longest unscaled value, which holds 2,400 digits.
pub(super) const MAX_BYTES: u64 = 1_000;

pub(super) fn bounded(decimal: BigDecimal) -> Result<BigDecimal> {
    check(&decimal).map(|()| decimal)
}

pub(super) fn check(decimal: &BigDecimal) -> Result<()> {
    let (unscaled, scale) = decimal.as_bigint_and_scale();
    if scale.unsigned_abs() > MAX_SCALE || unscaled.bits() > MAX_BYTES * 8 {
        return Err(Error::data(format_args!("a decimal may have {MAX_BYTES} bytes, and a scale of ±{MAX_SCALE}")));
    }
    Ok(())
}

pub(super) fn from_unscaled(bytes: &[u8], scale: i64) -> Result<BigDecimal> {
    if bytes.is_empty() {
        return Err(Error::data("a decimal needs at least one byte"));
    }
    bounded(BigDecimal::new(BigInt::from_signed_bytes_be(bytes), scale))
}

/// The unscaled bytes, and the scale.
pub(super) fn to_unscaled(decimal: &BigDecimal) -> Result<(Vec<u8>, i32)> {
    let (unscaled, scale) = decimal.as_bigint_and_scale();
    Ok((unscaled.to_signed_bytes_be(), narrow(scale.into())?))
}

/// Every digit, with no exponent.
pub(super) fn to_text(decimal: &BigDecimal) -> Result<String> {
    check(decimal)?;
    // Zero at a scale below zero would print as `000`.
    Ok(decimal.with_scale(decimal.fractional_digit_count().max(0)).to_plain_string())
}

/// The same number with another scale.
pub(super) fn rescaled(decimal: &BigDecimal, scale: i32) -> Result<BigDecimal> {
    check(&BigDecimal::new(BigInt::ZERO, scale.into()))?;
    check(decimal)?;
    let rescaled = decimal.with_scale(scale.into());
    if rescaled != *decimal {
        return Err(Error::data(format_args!("the decimal would lose digits at the scale {scale}")));
    }
    Ok(rescaled)
}
