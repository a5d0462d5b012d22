//! The imports that need no reference.

use std::sync::LazyLock;

use prost_reflect::DescriptorPool;

use super::{Unit, descriptor, parser};

/// Under `google/protobuf/`. prost-reflect holds their descriptors.
const WELL_KNOWN: [&str; 11] = [
    "any",
    "api",
    "descriptor",
    "duration",
    "empty",
    "field_mask",
    "source_context",
    "struct",
    "timestamp",
    "type",
    "wrappers",
];

/// The others, by path. Each is proto3, and its folder gives its package.
const DECLARED: [(&str, &str); 20] = [
    (
        "google/type/calendar_period",
        "enum CalendarPeriod { CALENDAR_PERIOD_UNSPECIFIED = 0; DAY = 1; WEEK = 2; FORTNIGHT = 3; MONTH = 4;
           QUARTER = 5; HALF = 6; YEAR = 7; }",
    ),
    (
        "google/type/color",
        "import 'google/protobuf/wrappers.proto';
         message Color { float red = 1; float green = 2; float blue = 3; google.protobuf.FloatValue alpha = 4; }",
    ),
    ("google/type/date", "message Date { int32 year = 1; int32 month = 2; int32 day = 3; }"),
    (
        "google/type/datetime",
        "import 'google/protobuf/duration.proto';
         message DateTime { int32 year = 1; int32 month = 2; int32 day = 3; int32 hours = 4; int32 minutes = 5;
           int32 seconds = 6; int32 nanos = 7;
           oneof time_offset { google.protobuf.Duration utc_offset = 8; TimeZone time_zone = 9; } }
         message TimeZone { string id = 1; string version = 2; }",
    ),
    (
        "google/type/dayofweek",
        "enum DayOfWeek { DAY_OF_WEEK_UNSPECIFIED = 0; MONDAY = 1; TUESDAY = 2; WEDNESDAY = 3; THURSDAY = 4;
           FRIDAY = 5; SATURDAY = 6; SUNDAY = 7; }",
    ),
    ("google/type/decimal", "message Decimal { string value = 1; }"),
    (
        "google/type/expr",
        "message Expr { string expression = 1; string title = 2; string description = 3; string location = 4; }",
    ),
    ("google/type/fraction", "message Fraction { int64 numerator = 1; int64 denominator = 2; }"),
    (
        "google/type/interval",
        "import 'google/protobuf/timestamp.proto';
         message Interval { google.protobuf.Timestamp start_time = 1; google.protobuf.Timestamp end_time = 2; }",
    ),
    ("google/type/latlng", "message LatLng { double latitude = 1; double longitude = 2; }"),
    ("google/type/money", "message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }"),
    (
        "google/type/month",
        "enum Month { MONTH_UNSPECIFIED = 0; JANUARY = 1; FEBRUARY = 2; MARCH = 3; APRIL = 4; MAY = 5; JUNE = 6;
           JULY = 7; AUGUST = 8; SEPTEMBER = 9; OCTOBER = 10; NOVEMBER = 11; DECEMBER = 12; }",
    ),
    (
        "google/type/phone_number",
        "message PhoneNumber { oneof kind { string e164_number = 1; ShortCode short_code = 2; } string extension = 3;
           message ShortCode { string region_code = 1; string number = 2; } }",
    ),
    (
        "google/type/postal_address",
        "message PostalAddress { int32 revision = 1; string region_code = 2; string language_code = 3;
           string postal_code = 4; string sorting_code = 5; string administrative_area = 6; string locality = 7;
           string sublocality = 8; repeated string address_lines = 9; repeated string recipients = 10;
           string organization = 11; }",
    ),
    ("google/type/quaternion", "message Quaternion { double x = 1; double y = 2; double z = 3; double w = 4; }"),
    (
        "google/type/timeofday",
        "message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }",
    ),
    (
        "confluent/meta",
        "import 'google/protobuf/descriptor.proto';
         message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3;
           repeated Rule rules = 4; }
         message Rule { string name = 1; string doc = 2; string expr = 3; string sql = 4; }
         extend google.protobuf.FileOptions { Meta file_meta = 1088; }
         extend google.protobuf.MessageOptions { Meta message_meta = 1088; }
         extend google.protobuf.FieldOptions { Meta field_meta = 1088; }
         extend google.protobuf.EnumOptions { Meta enum_meta = 1088; }
         extend google.protobuf.EnumValueOptions { Meta enum_value_meta = 1088; }",
    ),
    ("confluent/type/decimal", "message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }"),
    ("confluent/type/variant", "message Variant { bytes metadata = 1; bytes value = 2; }"),
    // Confluent's Python client also knows the decimal by this path, and sends no reference for it.
    ("confluent/types/decimal", "import public 'confluent/type/decimal.proto';"),
];

pub(super) fn units() -> &'static [Unit] {
    static UNITS: LazyLock<Vec<Unit>> = LazyLock::new(|| {
        let pool = DescriptorPool::global();
        let well_known = WELL_KNOWN.iter().map(|stem| {
            let name = format!("google/protobuf/{stem}.proto");
            let file = pool.get_file_by_name(&name).expect("prost-reflect holds the well-known files");
            (name, descriptor::raise_compiled(&file))
        });
        let declared = DECLARED.iter().map(|(path, body)| {
            let package = path.rsplit_once('/').map_or_else(String::new, |(folder, _)| folder.replace('/', "."));
            (format!("{path}.proto"), parser::parse(&format!("syntax = 'proto3'; package {package}; {body}")))
        });
        let unit =
            |(name, file): (_, Result<_, _>)| Unit { name, origin: None, file: file.expect("built-ins are valid") };
        well_known.chain(declared).map(unit).collect()
    });
    &UNITS
}

/// Whether every registry knows the import `path`, such as `google/protobuf/timestamp.proto`, without a reference.
pub fn is_built_in(path: &str) -> bool {
    path.strip_suffix(".proto").is_some_and(|stem| {
        stem.strip_prefix("google/protobuf/").is_some_and(|stem| WELL_KNOWN.contains(&stem))
            || DECLARED.iter().any(|(declared, _)| *declared == stem)
    })
}

/// The text of a built-in import.
#[cfg(feature = "build")]
pub(crate) fn text(path: &str) -> Option<String> {
    units().iter().find(|unit| unit.name == path).map(|unit| super::print(&unit.file))
}
