//! Whether a default fits its type.

use std::collections::HashMap;

use schemawire_registry_core::json::Value;
use schemawire_registry_core::{Error, Result};

use super::{Kind, MAX_SCHEMA_DEPTH, NodeId, Schema};

/// The most pairs of a type and a value that are tried for one schema.
const MAX_STEPS: usize = 5_000_000;

/// Refuses a schema in which a field's default does not fit the field.
pub(super) fn check(schema: &Schema) -> Result<()> {
    let mut fitting = Fitting::new(schema);
    for (_, node) in schema.nodes() {
        let Kind::Record(record) = &node.kind else { continue };
        for field in &record.fields {
            let Some(default) = &field.default else { continue };
            let place = |error: Error| error.in_field(&field.name).in_field(record.name.full());
            if !fitting.fits(field.schema, default, 0).map_err(place)? {
                let (shown, expected) = (default.to_string(), schema[field.schema].type_name());
                return Err(place(Error::schema(format_args!("the default {shown:.80} is not a valid {expected}"))));
            }
        }
    }
    Ok(())
}

/// Matches values against types as Java does, which asks only that bytes, fixed and enum values be strings.
pub(super) struct Fitting<'a> {
    schema: &'a Schema,
    /// By the value's address. Without it, unions of records would take exponential time.
    records: HashMap<(NodeId, *const Value), bool>,
    steps: usize,
}

impl<'a> Fitting<'a> {
    pub(super) fn new(schema: &'a Schema) -> Self {
        Self { schema, records: HashMap::new(), steps: 0 }
    }

    pub(super) fn type_of(&mut self, id: NodeId, value: &'a Value) -> Result<Option<NodeId>> {
        self.first_fit(id, value, 0)
    }

    fn first_fit(&mut self, id: NodeId, value: &'a Value, depth: usize) -> Result<Option<NodeId>> {
        let candidates = match &self.schema[id].kind {
            Kind::Union(branches) => branches,
            _ => std::slice::from_ref(&id),
        };
        let mut loose = None;
        for &candidate in candidates {
            if self.fits(candidate, value, depth)? {
                if self.is_exact(candidate, value) {
                    return Ok(Some(candidate));
                }
                loose = loose.or(Some(candidate));
            }
        }
        Ok(loose)
    }

    /// Whether a value that fits can also be written, as a string that is none of an enum's symbols cannot.
    fn is_exact(&self, id: NodeId, value: &Value) -> bool {
        let Some(text) = value.as_str() else { return true };
        let is_bytes = || text.chars().all(|c| u8::try_from(c).is_ok());
        match &self.schema[id].kind {
            Kind::Enum(enumeration) => enumeration.symbols.iter().any(|symbol| symbol == text),
            Kind::Fixed(fixed) => is_bytes() && text.chars().count() == fixed.size,
            Kind::Bytes => is_bytes(),
            kind => matches!(kind, Kind::String),
        }
    }

    fn fits(&mut self, id: NodeId, value: &'a Value, depth: usize) -> Result<bool> {
        self.steps += 1;
        if depth > MAX_SCHEMA_DEPTH || self.steps > MAX_STEPS {
            return Err(too_complex());
        }
        Ok(match (&self.schema[id].kind, value) {
            (Kind::Null, Value::Null) | (Kind::Boolean, Value::Bool(_)) => true,
            (Kind::String | Kind::Bytes | Kind::Enum(_) | Kind::Fixed(_), Value::String(_)) => true,
            (Kind::Int, _) => value.as_i64().is_some_and(|number| i32::try_from(number).is_ok()),
            (Kind::Long, _) => value.as_i64().is_some(),
            (Kind::Float | Kind::Double, _) => value.as_f64().is_some(),
            (Kind::Array(id), Value::Array(items)) => self.all(items.iter().map(|item| (*id, Some(item))), depth)?,
            (Kind::Map(id), Value::Object(map)) => self.all(map.values().map(|entry| (*id, Some(entry))), depth)?,
            (Kind::Union(_), _) => self.first_fit(id, value, depth + 1)?.is_some(),
            (Kind::Record(record), Value::Object(members)) => {
                let key = (id, std::ptr::from_ref(value));
                if let Some(&known) = self.records.get(&key) {
                    return Ok(known);
                }
                // A default that needs itself never ends, so it does not fit.
                self.records.insert(key, false);
                let fields = record.fields.iter();
                let fits = self.all(fields.map(|f| (f.schema, members.get(&f.name).or(f.default.as_ref()))), depth)?;
                self.records.insert(key, fits);
                fits
            }
            _ => false,
        })
    }

    fn all(&mut self, parts: impl Iterator<Item = (NodeId, Option<&'a Value>)>, depth: usize) -> Result<bool> {
        for (id, value) in parts {
            match value {
                Some(value) if self.fits(id, value, depth + 1)? => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }
}

fn too_complex() -> Error {
    Error::schema(format_args!("the defaults nest more than {MAX_SCHEMA_DEPTH} deep or need over {MAX_STEPS} checks"))
}
