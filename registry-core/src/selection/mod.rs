//! Choosing the schema for a topic: the slow path behind every serializer and deserializer.

mod builder;
mod from_properties;
mod migration;
mod mismatch;
mod own;
mod reading;
mod rules;
mod settings;
mod writing;

pub use builder::{Builder, Built, DeserializerBuilder, SerializerBuilder};
pub use mismatch::describe_mismatch;
pub(crate) use reading::ReadSelection;
pub use settings::IdPlacement;
pub(crate) use writing::{WriteSelection, WriteTarget};

use crate::{ResolvedReference, ResolvedSchema};

/// All that decides how a schema parses, so that topics with the same schema share one plan.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Content {
    text: String,
    references: Vec<ResolvedReference>,
}

impl Content {
    fn of(schema: &ResolvedSchema) -> Self {
        Self { text: schema.registered.schema.clone(), references: schema.references.clone() }
    }
}
