//! The crates whose types can stand for logical types.

use std::str::FromStr;

use schemawire_registry_core::{Error, Result};

use crate::schema::LogicalType;

/// The most digits that `rust_decimal` always holds.
const RUST_DECIMAL_DIGITS: u32 = 28;

/// A crate whose types the generated code may use. The program must depend on it, with its `serde` feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Library {
    /// Dates, times and timestamps.
    Chrono,
    /// Dates, times and timestamps.
    Jiff,
    /// Dates, times and timestamps.
    Time,
    /// Decimals of up to 28 digits.
    RustDecimal,
    /// All decimals.
    BigDecimal,
    /// UUIDs.
    Uuid,
}

impl Library {
    /// All of them.
    const ALL: &[Self] = &[Self::Chrono, Self::Jiff, Self::Time, Self::RustDecimal, Self::BigDecimal, Self::Uuid];

    /// The name of the crate.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Chrono => "chrono",
            Self::Jiff => "jiff",
            Self::Time => "time",
            Self::RustDecimal => "rust_decimal",
            Self::BigDecimal => "bigdecimal",
            Self::Uuid => "uuid",
        }
    }

    pub(super) fn type_for(self, logical: LogicalType) -> Option<&'static str> {
        use LogicalType::*;
        let [date, time, instant, local] = match (self, logical) {
            (Self::RustDecimal, Decimal { precision: ..=RUST_DECIMAL_DIGITS, .. }) => {
                return Some("rust_decimal::Decimal");
            }
            (Self::BigDecimal, Decimal { .. } | BigDecimal) => return Some("bigdecimal::BigDecimal"),
            (Self::Uuid, Uuid) => return Some("uuid::Uuid"),
            (Self::Chrono, _) => {
                ["chrono::NaiveDate", "chrono::NaiveTime", "chrono::DateTime<chrono::Utc>", "chrono::NaiveDateTime"]
            }
            (Self::Jiff, _) => ["jiff::civil::Date", "jiff::civil::Time", "jiff::Timestamp", "jiff::civil::DateTime"],
            (Self::Time, _) => ["time::Date", "time::Time", "time::OffsetDateTime", "time::PrimitiveDateTime"],
            _ => return None,
        };
        match logical {
            Date => Some(date),
            TimeMillis | TimeMicros => Some(time),
            TimestampMillis | TimestampMicros | TimestampNanos => Some(instant),
            LocalTimestampMillis | LocalTimestampMicros | LocalTimestampNanos => Some(local),
            Decimal { .. } | BigDecimal | Uuid | Duration => None,
        }
    }
}

impl FromStr for Library {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.iter().find(|library| library.name().eq_ignore_ascii_case(&name.replace('-', "_")));
        found.copied().ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|library| library.name()).collect();
            Error::config(format_args!("{name:?} is none of {}", names.join(", ")))
        })
    }
}
