//! `allOf`, `anyOf` and `oneOf`.

use std::collections::VecDeque;

use schemawire_registry_core::{Difference, Result};

use super::{Check, Need, Pair, difference, unmet};
use crate::schema::node::{Criterion, Kind, NodeId};

/// Members of the reader and of the writer. Each in the shorter list needs a compatible partner of its own.
pub(super) struct Choice {
    outer: Pair,
    criterion: Criterion,
    readers: Vec<NodeId>,
    writers: Vec<NodeId>,
}

/// A member of the shorter list that has no partner, and the members of the longer list that are still free.
pub(super) struct Unpaired {
    member: usize,
    free: Vec<usize>,
}

impl Choice {
    fn lengths(&self) -> (usize, usize) {
        (self.readers.len().min(self.writers.len()), self.readers.len().max(self.writers.len()))
    }

    fn pair(&self, short: usize, long: usize) -> Pair {
        let (reader, writer) = if self.writers.len() <= self.readers.len() { (long, short) } else { (short, long) };
        self.outer.with(self.readers[reader], self.writers[writer])
    }
}

/// The need of a pair of which exactly one is a combination.
pub(super) fn one_sided(outer: Pair, read: &Kind, written: &Kind, type_changed: Difference) -> Need {
    let (criterion, readers, writers) = match (read, written) {
        (Kind::Combined(criterion, members), _) if members.len() == 1 || *criterion != Criterion::All => {
            (*criterion, members.clone(), vec![outer.writer])
        }
        (_, Kind::Combined(criterion, members)) if members.len() == 1 || *criterion == Criterion::All => {
            (*criterion, vec![outer.reader], members.clone())
        }
        _ => return Need::Unmet(type_changed),
    };
    match (&readers[..], &writers[..]) {
        ([], _) | (_, []) => Need::Unmet(type_changed),
        (&[reader], &[writer]) => Need::Pair(String::new(), outer.with(reader, writer), None),
        _ => Need::Choice(Choice { outer, criterion, readers, writers }, type_changed),
    }
}

pub(super) fn both(
    outer: Pair,
    (read, readers): (Criterion, &[NodeId]),
    (written, writers): (Criterion, &[NodeId]),
) -> Vec<Need> {
    let (new, old) = (read.keyword(), written.keyword());
    let keyword_may_change = read == Criterion::Any
        || writers.len() == 1 && (readers.len() == 1 || read == Criterion::One)
        || readers.len() == 1 && written == Criterion::All;
    if read != written && !keyword_may_change {
        let description = format!("the reader combines its schemas as `{new}` and the writer as `{old}`");
        return vec![unmet("COMBINED_TYPE_CHANGED", "", description, format!("keep `{old}`, or use `anyOf`"))];
    }
    let mut needs = Vec::new();
    let sizes =
        || format!("the reader's `{new}` has {} members and the writer's `{old}` {}", readers.len(), writers.len());
    if readers.len() > writers.len() && read == Criterion::All {
        needs.push(unmet("PRODUCT_TYPE_EXTENDED", "", sizes(), "leave out the added constraints"));
    } else if readers.len() < writers.len() && written != Criterion::All {
        needs.push(unmet("SUM_TYPE_NARROWED", "", sizes(), "keep every choice that the writer has"));
    }
    let description =
        format!("a member of the writer's `{old}` has no compatible one of its own in the reader's `{new}`");
    let changed =
        difference("COMBINED_TYPE_SUBSCHEMAS_CHANGED", "", description, "change each member only in compatible ways");
    needs.push(Need::Choice(
        Choice { outer, criterion: read, readers: readers.to_vec(), writers: writers.to_vec() },
        changed,
    ));
    needs
}

/// A matching between the two lists of a [`Choice`].
struct Matching {
    /// For each member of the longer list, its partner.
    partners: Vec<Option<usize>>,
    /// Where the search for a free partner starts. Lists mostly keep their order, so it rarely goes far.
    next: usize,
}

impl Check<'_> {
    /// Looks for a matching that covers the shorter list, comparing as few pairs as it can.
    pub(super) fn unpaired(&mut self, choice: &Choice) -> Result<Option<Unpaired>> {
        let (short, long) = choice.lengths();
        let mut matching = Matching { partners: vec![None; long], next: 0 };
        let mut waiting = Vec::new();
        for member in 0..short {
            if !self.take_free_partner(choice, member, &mut matching)? {
                waiting.push(member);
            }
        }
        for member in waiting {
            if !self.displace(choice, member, &mut matching.partners)? {
                let free = (0..long).filter(|&other| matching.partners[other].is_none()).collect();
                return Ok(Some(Unpaired { member, free }));
            }
        }
        Ok(None)
    }

    fn take_free_partner(&mut self, choice: &Choice, member: usize, matching: &mut Matching) -> Result<bool> {
        for other in (matching.next..matching.partners.len()).chain(0..matching.next) {
            self.comparison.spend(1)?;
            if matching.partners[other].is_none() && self.accepts(choice.pair(member, other))? {
                (matching.partners[other], matching.next) = (Some(member), other + 1);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Frees a partner for `member` by moving other members along an augmenting path.
    fn displace(&mut self, choice: &Choice, member: usize, partners: &mut [Option<usize>]) -> Result<bool> {
        // For each member of the longer list that was reached: who wants it, and which one that frees.
        let mut reached: Vec<Option<(usize, Option<usize>)>> = vec![None; partners.len()];
        let mut seekers = VecDeque::from([(member, None)]);
        while let Some((seeker, held)) = seekers.pop_front() {
            self.comparison.spend(partners.len())?;
            for other in 0..partners.len() {
                if reached[other].is_some() || !self.accepts(choice.pair(seeker, other))? {
                    continue;
                }
                reached[other] = Some((seeker, held));
                if let Some(holder) = partners[other] {
                    seekers.push_back((holder, Some(other)));
                    continue;
                }
                let mut taken = Some(other);
                while let Some((position, (seeker, freed))) = taken.and_then(|at| Some((at, reached[at]?))) {
                    (partners[position], taken) = (Some(seeker), freed);
                }
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The free member that was probably meant as the partner of an unpaired one, with the path of the two.
    pub(super) fn nearest(&self, choice: &Choice, unpaired: &Unpaired) -> Option<(String, Pair)> {
        let (readers, writers) = self.tables(choice.outer);
        let is_alike = |pair: Pair| readers[pair.reader].kind.is_like(&writers[pair.writer].kind);
        let mut pairs = unpaired.free.iter().map(|&other| choice.pair(unpaired.member, other));
        let pair = pairs.find(|&pair| is_alike(self.follow_refs(pair)))?;
        let position = choice.readers.iter().position(|&id| id == pair.reader)?;
        let is_written_out = choice.readers.len() > 1 && !readers[pair.reader].is_implied;
        Some((if is_written_out { format!("/{}/{position}", choice.criterion.keyword()) } else { String::new() }, pair))
    }
}
