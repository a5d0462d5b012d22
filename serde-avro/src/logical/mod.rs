//! Conversions between logical types and the text or tuples that Rust's libraries hand to serde.

pub(crate) mod decimal;
pub(crate) mod duration;
pub(crate) mod temporal;

use std::fmt::{Display, Write};

use arrayvec::{ArrayString, ArrayVec};
use schemawire_registry_core::Error;

use crate::schema::LogicalType;

/// The integers of a tuple, as the `time` crate writes dates and times and `chrono` writes durations.
pub(crate) type Parts = ArrayVec<i64, 9>;

/// Lends out the text of `value`, without allocating if it is short.
pub(crate) fn with_text<R>(value: &(impl Display + ?Sized), use_text: impl FnOnce(&str) -> R) -> R {
    let mut short = ArrayString::<96>::new();
    if write!(short, "{value}").is_ok() { use_text(&short) } else { use_text(&value.to_string()) }
}

#[cold]
pub(crate) fn unreadable(text: &str, expected: &str, cause: impl Display) -> Error {
    let shown: String = text.chars().take(60).collect();
    Error::data(format_args!("{shown:?} is not {expected}: {:.200}", cause.to_string()))
}

impl LogicalType {
    pub(crate) fn is_decimal(self) -> bool {
        matches!(self, Self::Decimal { .. } | Self::BigDecimal)
    }
}
