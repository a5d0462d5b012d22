//! The bookkeeping for comparing two schemas that may be recursive.

use std::collections::HashSet;
use std::hash::Hash;

use indexmap::IndexSet;

use crate::{Difference, Error, Result};

/// The most steps in one comparison. A step is a look at one field, property or branch.
const MAX_STEPS: usize = 2_000_000;
/// The bytes of a difference's text that count as one step, which bounds the size of a report.
const BYTES_PER_STEP: usize = 8;

/// Remembers the verdicts on pairs of types, and bounds the depth and the work of reaching them.
///
/// A pair that is met again while it is being compared counts as compatible, so recursion ends.
#[derive(Debug)]
pub struct Comparison<P> {
    /// The pairs being compared, and those found compatible on the assumption that these are.
    compatible: IndexSet<P>,
    incompatible: HashSet<P>,
    depth: usize,
    max_depth: usize,
    steps: usize,
}

impl<P: Copy + Eq + Hash> Comparison<P> {
    /// A comparison that nests at most `max_depth` deep.
    pub fn new(max_depth: usize) -> Self {
        Self { compatible: IndexSet::new(), incompatible: HashSet::new(), depth: 0, max_depth, steps: 0 }
    }

    /// The verdict on `pair`, if there is one. Otherwise the caller compares the pair and then calls [`Self::end`].
    ///
    /// # Errors
    /// A limit is exceeded.
    pub fn begin(&mut self, pair: P) -> Result<Option<bool>> {
        self.spend(1)?;
        if self.incompatible.contains(&pair) {
            return Ok(Some(false));
        }
        if !self.compatible.insert(pair) {
            return Ok(Some(true));
        }
        self.descend().map(|()| None)
    }

    /// Records the verdict on `pair`, and returns it.
    pub fn end(&mut self, pair: P, is_compatible: bool) -> bool {
        self.ascend();
        if !is_compatible && let Some(position) = self.compatible.get_index_of(&pair) {
            // Whatever passed since it began may have rested on it.
            self.compatible.truncate(position);
            self.incompatible.insert(pair);
        }
        is_compatible
    }

    /// Counts one more level of recursion.
    ///
    /// # Errors
    /// It is one too many.
    pub fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > self.max_depth {
            return Err(Error::schema(format_args!("comparing the schemas nests more than {} deep", self.max_depth)));
        }
        Ok(())
    }

    /// Leaves the level that [`Self::descend`] counted.
    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    /// Counts work.
    ///
    /// # Errors
    /// It exceeds the limit.
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MAX_STEPS {
            return Err(Error::schema(format_args!("comparing the schemas takes more than {MAX_STEPS} steps")));
        }
        Ok(())
    }

    /// Counts the work of reporting `difference`.
    ///
    /// # Errors
    /// It exceeds the limit.
    pub fn spend_on(&mut self, difference: &Difference) -> Result<()> {
        self.spend((difference.path.len() + difference.description.len() + difference.remedy.len()) / BYTES_PER_STEP)
    }
}
