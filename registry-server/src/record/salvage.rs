//! What can still be learnt from a record that is not valid JSON of the expected shape.

use schemawire_registry_core::model::{DEFAULT_CONTEXT, QualifiedSubject, SchemaId};

use super::MAX_NUMBER;
use crate::log::Record;

/// The id that an unreadable record may have given out.
pub(crate) struct Salvage {
    pub context: String,
    /// Absent if nothing that looks like an id is left.
    pub id: Option<SchemaId>,
}

impl Salvage {
    /// `None` if nothing suggests that the record registered a schema.
    pub fn from(record: &Record) -> Option<Self> {
        let key = String::from_utf8_lossy(&record.key);
        let value = String::from_utf8_lossy(record.value.as_deref().filter(|value| !value.is_empty())?);
        let id = values_of(&value, "\"id\"").filter_map(leading_id).max();
        let keytype = values_of(&key, "\"keytype\"").next();
        if id.is_none() && !keytype.is_some_and(|keytype| keytype.starts_with("\"SCHEMA\"")) {
            return None;
        }
        let subject = [&key, &value].into_iter().flat_map(|text| values_of(text, "\"subject\"")).find_map(leading_text);
        let context = subject.as_deref().map_or(DEFAULT_CONTEXT, |subject| QualifiedSubject::parse(subject).context);
        Some(Self { context: context.to_owned(), id })
    }
}

/// The text that follows each `name:`. Names inside the schema's own text have escaped quotes and do not match.
fn values_of<'a>(json: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    json.match_indices(name)
        .filter_map(move |(start, _)| Some(json[start + name.len()..].trim_start().strip_prefix(':')?.trim_start()))
}

fn leading_id(text: &str) -> Option<SchemaId> {
    let digits = text.trim_start_matches('"').split(|character: char| !character.is_ascii_digit()).next()?;
    digits.parse().ok().filter(|&id| id <= MAX_NUMBER).map(SchemaId)
}

fn leading_text(text: &str) -> Option<String> {
    serde_json::Deserializer::from_str(text).into_iter().next()?.ok()
}
