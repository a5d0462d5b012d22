//! Remembers which stored text a submitted one comes to, so that clients repeating a look-up cost no parsing.

use std::sync::Arc;

use moka::sync::Cache;
use sha2::{Digest, Sha256};

use crate::operations::Submission;

/// Counts the stored texts, which are shared with the state for as long as a version holds them.
const CAPACITY_BYTES: u64 = 32 << 20;
const BYTES_PER_ENTRY: usize = 256;

pub(super) struct Spellings(Cache<[u8; 32], Arc<str>, foldhash::fast::RandomState>);

impl Default for Spellings {
    fn default() -> Self {
        let weigh = |_: &_, text: &Arc<str>| u32::try_from(text.len() + BYTES_PER_ENTRY).unwrap_or(u32::MAX);
        Self(Cache::builder().max_capacity(CAPACITY_BYTES).weigher(weigh).build_with_hasher(Default::default()))
    }
}

impl Spellings {
    pub fn get(&self, submission: &Submission, normalized: bool) -> Option<Arc<str>> {
        self.0.get(&key(submission, normalized)?)
    }

    pub fn insert(&self, submission: &Submission, normalized: bool, stored: &Arc<str>) {
        if let Some(key) = key(submission, normalized) {
            self.0.insert(key, stored.clone());
        }
    }
}

/// `None` where the stored text depends on more than the submitted one.
fn key(submission: &Submission, normalized: bool) -> Option<[u8; 32]> {
    let stands_alone =
        submission.extras.references.is_empty() && submission.edits.is_none() && !submission.propagate_tags;
    let digest = Sha256::new_with_prefix([submission.schema_type as u8, normalized.into()]);
    (stands_alone && !submission.text.trim().is_empty())
        .then(|| digest.chain_update(&submission.text).finalize().into())
}
