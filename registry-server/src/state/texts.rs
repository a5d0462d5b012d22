//! Holds each schema text once, however many subjects, contexts and sets of metadata use it.

use std::hash::BuildHasher;
use std::sync::{Arc, LazyLock};

use foldhash::quality::RandomState;
use imbl::OrdMap;
use schemawire_registry_core::model::SchemaType;

use super::{Content, Extras};

#[derive(Clone, Default)]
pub(super) struct Texts {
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
        self.held.get(&hash(text)).map(|held| &held.first).filter(|first| *first.text == *text)
    }

    pub fn content(&self, schema_type: SchemaType, text: &str, extras: Extras) -> Arc<Content> {
        match self.find(text) {
            Some(first) => variant(first, schema_type, extras),
            None => Arc::new(Content::new(schema_type, text.into(), extras)),
        }
    }

    /// Counts one more version, and returns an equal content that shares what it can with those already held.
    pub fn hold(&mut self, mut content: Arc<Content>) -> Arc<Content> {
        let Some(Held { first, versions }) = self.held.get_mut(&content.text_hash) else {
            self.held.insert(content.text_hash, Held { first: content.clone(), versions: 1 });
            return content;
        };
        *versions += 1;
        if *first == content {
            return first.clone();
        }
        // One that others point to has been through here before.
        if let Some(fresh) = Arc::get_mut(&mut content).filter(|fresh| fresh.text == first.text) {
            fresh.text = first.text.clone();
        }
        content
    }

    pub fn release(&mut self, content: &Content) {
        match self.held.get_mut(&content.text_hash) {
            Some(held) if held.versions > 1 => held.versions -= 1,
            _ => drop(self.held.remove(&content.text_hash)),
        }
    }
}

pub(super) fn hash(text: &str) -> u64 {
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);
    HASHER.hash_one(text)
}

/// A content with the text of `first`.
pub(super) fn variant(first: &Arc<Content>, schema_type: SchemaType, extras: Extras) -> Arc<Content> {
    if first.schema_type == schema_type && *first.extras() == extras {
        return first.clone();
    }
    Arc::new(Content::new(schema_type, first.text.clone(), extras))
}
