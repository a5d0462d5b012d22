//! For a program's own tests: the real registry in-process, and a check that a schema file matches its type.

use std::path::Path;

use schemawire_registry_core::{Checks, ParsedSchema, describe_mismatch};
pub use schemawire_registry_server::{Settings, TestRegistry};

use crate::{Error, Result, TypeSchema, schema_text};

/// The variable that makes [`assert_schema_file`] write the file.
const UPDATE: &str = "SCHEMAWIRE_UPDATE_SCHEMAS";

/// Fails the test unless the file holds the schema of the type: `assert_schema_file::<Avro<Order>>("order.avsc")`.
///
/// Layout and comments do not count. With `SCHEMAWIRE_UPDATE_SCHEMAS=1` in the environment, a file that is missing or
/// differs is written instead.
///
/// # Panics
/// If the file is missing or differs. The message lists the differences.
#[track_caller]
pub fn assert_schema_file<F: TypeSchema>(path: impl AsRef<Path>) {
    let path = path.as_ref();
    let Err(error) = compare::<F>(path) else { return };
    if std::env::var_os(UPDATE).is_none_or(|value| value != "1") {
        panic!("{path:?}: {}\nTo write the type's schema there, run the test with {UPDATE}=1.", error.message());
    }
    if let Err(error) = write::<F>(path) {
        panic!("cannot write {path:?}: {error}");
    }
}

fn compare<F: TypeSchema>(path: &Path) -> Result<()> {
    let source = F::type_schema()?.ok_or_else(|| Error::schema("a dynamic type has no schema"))?;
    let parse = |text: &str| F::Schema::parse(text, &source.imported_texts(), Checks::STORED);
    let file = std::fs::read_to_string(path).map_err(Error::config)?;
    let (own, checked_in) = (parse(&source.text)?, parse(file.trim_start_matches('\u{feff}'))?);
    if own.stored_text() == checked_in.stored_text() {
        return Ok(());
    }
    Err(Error::schema(format_args!(
        "it differs from the type's schema:{}",
        describe_mismatch(&own, &checked_in, "the file")?
    )))
}

fn write<F: TypeSchema>(path: &Path) -> Result<(), Box<dyn std::error::Error>> {
    path.parent().map(std::fs::create_dir_all).transpose()?;
    Ok(std::fs::write(path, format!("{}\n", schema_text::<F>()?.trim_end()))?)
}
