//! The imports that need no reference.

use std::sync::LazyLock;

use prost_reflect::DescriptorPool;
use schemawire_protobuf_build::built_in;

use super::ast::File;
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

pub(super) fn units() -> &'static [Unit] {
    static UNITS: LazyLock<Vec<Unit>> = LazyLock::new(|| {
        let pool = DescriptorPool::global();
        let unit = |name: String| {
            let file = match built_in::text(&name) {
                Some(text) => parser::parse(&text).ok(),
                None => pool.get_file_by_name(&name).and_then(|file| descriptor::raise_compiled(&file).ok()),
            };
            Unit { is_root: false, name, origin: None, file: file.expect("built-ins are valid") }
        };
        WELL_KNOWN
            .iter()
            .map(|stem| format!("google/protobuf/{stem}.proto"))
            .chain(built_in::paths())
            .map(unit)
            .collect()
    });
    &UNITS
}

pub(super) fn find(path: &str) -> Option<&'static File> {
    units().iter().find(|unit| unit.name == path).map(|unit| &unit.file)
}

/// Whether every registry knows the import `path`, such as `google/protobuf/timestamp.proto`, without a reference.
pub fn is_built_in(path: &str) -> bool {
    find(path).is_some()
}
