//! The schemas of other crates' types.

use super::Description;
use super::standard::describe_as;
use crate::schema::LogicalType;

describe_as! {
    Description::primitive("bytes") => bytes::Bytes, bytes::BytesMut;
    Description::logical(LogicalType::Duration) => apache_avro::Duration;
}

/// What most warehouses call `NUMERIC`, for a decimal whose field gives no precision.
const NUMERIC: LogicalType = LogicalType::Decimal { precision: 38, scale: 9 };

/// Whether `logical` has the unit or scale that a type below gets when its field names none.
pub(crate) fn is_default_unit(logical: LogicalType) -> bool {
    matches!(
        logical,
        NUMERIC | LogicalType::TimeMicros | LogicalType::TimestampMicros | LogicalType::LocalTimestampMicros
    )
}

#[cfg(feature = "bigdecimal")]
describe_as! {
    Description::logical(NUMERIC) => bigdecimal::BigDecimal;
}

#[cfg(feature = "rust_decimal")]
describe_as! {
    Description::logical(NUMERIC) => rust_decimal::Decimal;
}

#[cfg(feature = "uuid")]
describe_as! {
    Description::logical(LogicalType::Uuid) => uuid::Uuid;
}

#[cfg(feature = "chrono")]
describe_as! {
    Description::logical(LogicalType::Date) => chrono::NaiveDate;
    Description::logical(LogicalType::TimeMicros) => chrono::NaiveTime;
    Description::logical(LogicalType::LocalTimestampMicros) => chrono::NaiveDateTime;
    Description::logical(LogicalType::Duration) => chrono::TimeDelta;
}

#[cfg(feature = "chrono")]
impl<Zone: chrono::TimeZone> crate::AvroSchema for chrono::DateTime<Zone> {
    fn describe(_: &mut crate::Definitions) -> schemawire_registry_core::Result<Description> {
        Ok(Description::logical(LogicalType::TimestampMicros))
    }
}

#[cfg(feature = "time")]
describe_as! {
    Description::logical(LogicalType::Date) => time::Date;
    Description::logical(LogicalType::TimeMicros) => time::Time;
    Description::logical(LogicalType::TimestampMicros) => time::OffsetDateTime, time::UtcDateTime;
    Description::logical(LogicalType::LocalTimestampMicros) => time::PrimitiveDateTime;
    Description::logical(LogicalType::Duration) => time::Duration;
}

#[cfg(feature = "jiff")]
describe_as! {
    Description::logical(LogicalType::Date) => jiff::civil::Date;
    Description::logical(LogicalType::TimeMicros) => jiff::civil::Time;
    Description::logical(LogicalType::TimestampMicros) => jiff::Timestamp;
    Description::logical(LogicalType::LocalTimestampMicros) => jiff::civil::DateTime;
    Description::logical(LogicalType::Duration) => jiff::Span, jiff::SignedDuration;
}
