//! Holds each schema text once, however many subjects, contexts and sets of metadata use it.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::quality::RandomState;
use imbl::OrdMap;
use schemawire_registry_core::model::SchemaType;

use super::{Content, Extras};

#[derive(Clone, Default)]
pub(super) struct Texts {
    hasher: RandomState,
    /// By the hash of the text. Of two texts that collide, the later is merely not shared.
    held: OrdMap<u64, Held>,
}

#[derive(Clone)]
struct Held {
    first: Arc<Content>,
    versions: usize,
}

impl Texts {
    /// A content with this text, if a version holds one.
    pub fn find(&self, text: &str) -> Option<&Arc<Content>> {
        self.held.get(&self.hasher.hash_one(text)).map(|held| &held.first).filter(|first| *first.text == *text)
    }

    pub fn content(&self, schema_type: SchemaType, text: &str, extras: Extras) -> Arc<Content> {
        match self.find(text) {
            Some(first) => variant(first, schema_type, extras),
            None => Arc::new(Content::new(schema_type, text.into(), extras)),
        }
    }

    pub fn hold(&mut self, content: &Arc<Content>) {
        let hash = self.hasher.hash_one(&*content.text);
        match self.held.get_mut(&hash) {
            Some(held) => held.versions += 1,
            None => drop(self.held.insert(hash, Held { first: content.clone(), versions: 1 })),
        }
    }

    pub fn release(&mut self, content: &Content) {
        let hash = self.hasher.hash_one(&*content.text);
        match self.held.get_mut(&hash) {
            Some(held) if held.versions > 1 => held.versions -= 1,
            _ => drop(self.held.remove(&hash)),
        }
    }
}

/// A content with the text of `first`.
pub(super) fn variant(first: &Arc<Content>, schema_type: SchemaType, extras: Extras) -> Arc<Content> {
    if first.schema_type == schema_type && *first.extras() == extras {
        return first.clone();
    }
    Arc::new(Content::new(schema_type, first.text.clone(), extras))
}
