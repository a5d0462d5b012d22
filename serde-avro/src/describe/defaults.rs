//! Turning the defaults of Rust fields into those of a schema, by writing each with the codec and reading it as JSON.

use schemawire_registry_core::json::{self, Syntax, Value};
use schemawire_registry_core::{Error, Result};

use super::definitions::{Body, FieldDefault};
use super::description::{NULL, Outline};
use super::{Definitions, Description};
use crate::decode::{FromAvro, ValueReader};
use crate::dynamic::json_text;
use crate::encode::Style;
use crate::schema::{Kind, MAX_SCHEMA_DEPTH};
use crate::{Decoder, Encoder, Schema};

const SYNTAX: Syntax = Syntax { relaxed: true, max_depth: MAX_SCHEMA_DEPTH };

struct DefaultText(String);

impl FromAvro<'_> for DefaultText {
    fn read(reader: ValueReader<'_, '_, '_>) -> Result<Self> {
        json_text(reader, Style::Default).map(Self)
    }
}

impl Definitions {
    /// Goes through the records from the innermost out, since a default may leave out fields that have their own.
    pub(super) fn evaluate_defaults(&mut self) -> Result<()> {
        for index in (0..self.by_name.len()).rev() {
            let Some((name, definition)) = self.by_name.get_index(index) else { continue };
            let Body::Record(fields) = &definition.body else { continue };
            let mut fields = fields.clone();
            for (field, outline, default) in &mut fields {
                let place = |error: Error| Error::schema(error).in_field(field.name).in_field(name.simple());
                *default = self.evaluate(field.default, outline).map_err(place)?;
            }
            self.by_name[index].body = Body::Record(fields);
        }
        Ok(())
    }

    fn evaluate(&self, default: FieldDefault, outline: &mut Outline) -> Result<Option<Value>> {
        let schema = || self.print(&Description(outline.clone())).to_string().parse::<Schema>();
        let (schema, value) = match default {
            FieldDefault::Absent => return Ok(None),
            FieldDefault::Implied => {
                return Ok(matches!(outline, Outline::Union(all) if all.first() == Some(&NULL)).then_some(Value::Null));
            }
            FieldDefault::Json(text) => (schema()?, json::parse(text, SYNTAX)?),
            FieldDefault::Serde(write) => {
                let schema = schema()?;
                let encoder = Encoder::new(&schema);
                let (mut bytes, mut again) = (Vec::new(), Vec::new());
                [&mut bytes, &mut again].into_iter().try_for_each(|out| encoder.run(Style::Typed, out, write))?;
                if bytes != again {
                    return Err(Error::schema("the default differs from call to call; add #[avro(no_default)]"));
                }
                let DefaultText(text) = Decoder::new(&schema)?.decode(&bytes)?;
                if let Outline::Union(branches) = outline {
                    move_to_front(branches, crate::wire::take_long(&mut &bytes[..]).map(|index| index as usize));
                }
                return json::parse(&text, SYNTAX).map(Some);
            }
        };
        if let (Outline::Union(branches), Kind::Union(ids)) = (outline, &schema[schema.root()].kind) {
            let chosen = schema.type_of_default(schema.root(), &value);
            move_to_front(branches, ids.iter().position(|id| Some(*id) == chosen));
        }
        Ok(Some(value))
    }
}

/// A default says nothing of its branch, and is taken for the first that it fits.
fn move_to_front(branches: &mut [Outline], position: Option<usize>) {
    branches[..position.map_or(0, |position| position + 1)].rotate_right(position.map_or(0, |_| 1));
}
