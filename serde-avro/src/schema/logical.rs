//! Logical types, and when they are valid.

use schemawire_registry_core::json::{Object, Value};

use super::Kind;

/// The meaning of a type beyond its form on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LogicalType {
    /// An unscaled two's-complement integer, on `bytes` or `fixed`.
    Decimal {
        /// The most digits.
        precision: u32,
        /// The digits after the point.
        scale: u32,
    },
    /// A decimal whose values carry their own scale, on `bytes`.
    BigDecimal,
    /// A UUID, on `string` or a `fixed` of 16 bytes.
    Uuid,
    /// Days since 1970, on `int`.
    Date,
    /// Milliseconds since midnight, on `int`.
    TimeMillis,
    /// Microseconds since midnight, on `long`.
    TimeMicros,
    /// Milliseconds since 1970 in UTC, on `long`.
    TimestampMillis,
    /// Microseconds since 1970 in UTC, on `long`.
    TimestampMicros,
    /// Nanoseconds since 1970 in UTC, on `long`.
    TimestampNanos,
    /// Milliseconds since 1970 in no time zone, on `long`.
    LocalTimestampMillis,
    /// Microseconds since 1970 in no time zone, on `long`.
    LocalTimestampMicros,
    /// Nanoseconds since 1970 in no time zone, on `long`.
    LocalTimestampNanos,
    /// Months, days and milliseconds, on a `fixed` of 12 bytes.
    Duration,
}

impl LogicalType {
    /// The logical type that `properties` give to `kind`, unless it is unknown or invalid there.
    pub(super) fn of(kind: &Kind, properties: &Object) -> Option<Self> {
        let word = properties.get("logicalType")?.as_str()?;
        let candidates: &[Self] = match kind {
            Kind::Bytes if word == "decimal" => return Self::decimal(properties, f64::INFINITY),
            Kind::Fixed(fixed) if word == "decimal" => {
                return Self::decimal(properties, (8.0 * fixed.size as f64 - 1.0) * std::f64::consts::LOG10_2);
            }
            Kind::Bytes => &[Self::BigDecimal],
            Kind::String => &[Self::Uuid],
            Kind::Fixed(fixed) if fixed.size == 16 => &[Self::Uuid],
            Kind::Fixed(fixed) if fixed.size == 12 => &[Self::Duration],
            Kind::Int => &[Self::Date, Self::TimeMillis],
            Kind::Long => &[
                Self::TimeMicros,
                Self::TimestampMillis,
                Self::TimestampMicros,
                Self::TimestampNanos,
                Self::LocalTimestampMillis,
                Self::LocalTimestampMicros,
                Self::LocalTimestampNanos,
            ],
            _ => &[],
        };
        candidates.iter().copied().find(|candidate| candidate.keyword() == word)
    }

    fn decimal(properties: &Object, max_digits: f64) -> Option<Self> {
        let count = |value: &Value| u32::try_from(i32::try_from(value.as_i64()?).ok()?).ok();
        let precision = count(properties.get("precision")?)?;
        let scale = properties.get("scale").map_or(Some(0), count)?;
        (precision > 0 && f64::from(precision) <= max_digits && scale <= precision)
            .then_some(Self::Decimal { precision, scale })
    }

    /// Its `logicalType` attribute, such as `timestamp-millis`.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Decimal { .. } => "decimal",
            Self::BigDecimal => "big-decimal",
            Self::Uuid => "uuid",
            Self::Date => "date",
            Self::TimeMillis => "time-millis",
            Self::TimeMicros => "time-micros",
            Self::TimestampMillis => "timestamp-millis",
            Self::TimestampMicros => "timestamp-micros",
            Self::TimestampNanos => "timestamp-nanos",
            Self::LocalTimestampMillis => "local-timestamp-millis",
            Self::LocalTimestampMicros => "local-timestamp-micros",
            Self::LocalTimestampNanos => "local-timestamp-nanos",
            Self::Duration => "duration",
        }
    }
}
