//! The format of the `_schemas` topic, as Confluent and Karapace write it.

mod key;
mod salvage;
mod value;

use std::time::{SystemTime, UNIX_EPOCH};

pub(crate) use key::{Key, Name, VersionKey};
pub(crate) use salvage::Salvage;
pub(crate) use value::{
    ConfigValue, ContextValue, DeleteSubjectValue, HighestIdValue, LeaderValue, ModeValue, SchemaValue,
};

use crate::log::Record;

/// The highest id and the highest version: Java holds both in an `int`.
pub(crate) const MAX_NUMBER: u32 = i32::MAX.unsigned_abs();

/// Whether Confluent takes the record for one that changes nothing.
pub(crate) fn is_noop(record: &Record) -> bool {
    Key::decode(&record.key).is_ok_and(|key| key.is_noop())
}

/// The time in milliseconds since 1970.
pub(crate) fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as i64)
}
