//! Choosing the branch of a union: by name where the value has one, else by what the value is.

use std::fmt::Display;

use schemawire_registry_core::{Error, Result};

use super::output::Detour;
use super::plan::{Branch, Op, Union};
use super::{Output, Style, ValueWriter};
use crate::label::{Class, Form};
use crate::wire;

/// Unions of look-alike records inside each other take exponential time. This bounds the bytes thrown away.
const MAX_WASTED: usize = 1 << 27;

/// What an attempt counts for, beyond its bytes.
const ATTEMPT_COST: usize = 128;

type Attempt<'f, 'p> = &'f mut dyn FnMut(ValueWriter<'_, 'p>) -> Result<()>;

struct Fit<'p> {
    branch: &'p Branch,
    rank: u8,
    defaults_used: usize,
    bytes: Vec<u8>,
    rival: Option<&'p Branch>,
}

impl<'p> Output<'p> {
    /// Writes the branch's index.
    #[inline]
    pub(crate) fn select(&mut self, branch: &'p Branch) -> &'p Op {
        self.in_variant = false;
        if let Some(tag) = branch.tag {
            wire::put_count(&mut self.bytes, tag);
        }
        &branch.op
    }

    /// Writes a value that has no name with the best branch that it fits. A tie is an error.
    pub(crate) fn choose(&mut self, union: &'p Union, class: Class, attempt: Attempt<'_, 'p>) -> Result<()> {
        let mut candidates = union.candidates(class).peekable();
        let (start, spans, depth_left) = (self.bytes.len(), self.spans.len(), self.depth_left);
        let mut best: Option<Fit<'p>> = None;
        let mut failure: Option<Error> = None;
        while let Some((rank, branch)) =
            candidates.next_if(|(rank, _)| best.as_ref().is_none_or(|fit| fit.rank == *rank))
        {
            let defaults_before = self.defaults_used;
            let op = self.select(branch);
            match attempt(self.writer(op)) {
                Ok(()) => {
                    let is_last = candidates.peek().is_none_or(|(next, _)| *next != rank);
                    if self.style == Style::Default || is_last && best.is_none() {
                        return Ok(());
                    }
                    // A record that holds just the given fields is a better match than one that defaults fill up.
                    let defaults_used = self.defaults_used - defaults_before;
                    match &mut best {
                        Some(fit) if fit.defaults_used < defaults_used => {}
                        Some(fit) if fit.defaults_used == defaults_used => fit.rival = Some(branch),
                        _ => {
                            let bytes = self.bytes[start..].to_vec();
                            best = Some(Fit { branch, rank, defaults_used, bytes, rival: None });
                        }
                    }
                }
                // The branch that took the most of the value is most likely the one that was meant.
                Err(error) => failure = failure.filter(|old| old.path().len() >= error.path().len()).or(Some(error)),
            }
            self.wasted += self.bytes.len() - start + ATTEMPT_COST;
            if self.wasted > MAX_WASTED {
                return Err(Error::data("finding the branches of the unions takes too much work; name them instead"));
            }
            self.bytes.truncate(start);
            self.spans.truncate(spans);
            (self.depth_left, self.defaults_used) = (depth_left, defaults_before);
        }
        match best {
            Some(Fit { branch, rival: Some(rival), .. }) => {
                Err(Error::data(format_args!("the value fits both {} and {}", branch.label, rival.label)))
            }
            Some(fit) => {
                self.defaults_used += fit.defaults_used;
                self.bytes.extend(fit.bytes);
                Ok(())
            }
            None => Err(failure.unwrap_or_else(|| no_branch(union, class.noun()))),
        }
    }

    /// Runs `write` with `op` or, if that is a union, with its best branch.
    pub(crate) fn write_as(
        &mut self,
        op: &'p Op,
        class: Class,
        mut write: impl FnMut(ValueWriter<'_, 'p>) -> Result<()>,
    ) -> Result<()> {
        match op.as_union() {
            Some(union) => self.choose(union, class, &mut write),
            None => write(self.writer(op)),
        }
    }

    /// The op for a value that serde is about to pass piece by piece.
    pub(super) fn narrow(&mut self, op: &'p Op, class: Class) -> Result<&'p Op> {
        let Some(union) = op.as_union() else { return Ok(op) };
        let mut candidates = union.candidates(class);
        match (candidates.next(), candidates.len()) {
            (None, _) => Err(no_branch(union, class.noun())),
            (Some((_, only)), 0) => Ok(self.select(only)),
            _ => Err(self.take_detour(Detour::Branches(class))),
        }
    }

    /// The op for a struct. Only a plain struct may take a record of another name, and only if there is just one.
    pub(super) fn narrow_to_struct(&mut self, op: &'p Op, name: &str) -> Result<&'p Op> {
        let Some(union) = op.as_union() else { return Ok(op) };
        let only_record = || {
            let mut records = union.branches.iter().filter(|branch| branch.label.form == Form::Record);
            records.next().filter(|_| records.next().is_none() && !self.in_variant)
        };
        let branch = union.named(name).filter(|branch| branch.label.is_named()).or_else(only_record);
        Ok(self.select(branch.ok_or_else(|| no_branch(union, format_args!("struct {name}")))?))
    }

    /// The op as a union, for a variant with data, which must name even a record that stands alone.
    pub(super) fn as_branches(&self, op: &'p Op) -> &'p Op {
        match op {
            Op::Record(slot) => &self.plan.records[*slot].alone,
            _ => op,
        }
    }

    /// The op for a variant with fields.
    pub(super) fn narrow_to_variant(&mut self, op: &'p Op, name: &str, variant: &str) -> Result<&'p Op> {
        match self.as_branches(op).as_union().and_then(|union| union.named(variant)) {
            Some(branch) => Ok(self.select(branch)),
            None => Err(self.mismatch(op, format_args!("{name}::{variant}"))),
        }
    }

    /// The op for a variant without data: a symbol of the enum named like it, a branch named like it, or any symbol.
    pub(super) fn narrow_to_unit_variant(&mut self, op: &'p Op, name: &str, variant: &str) -> Result<&'p Op> {
        let Some(union) = self.as_branches(op).as_union() else { return Ok(op) };
        let has_symbol = |branch: &&Branch| matches!(&*branch.op, Op::Enum(all) if all.positions.contains_key(variant));
        let only_enum = || {
            let mut enums = union.branches.iter().filter(has_symbol);
            enums.next().filter(|_| enums.next().is_none())
        };
        let is_empty = |branch: &&Branch| matches!(branch.label.form, Form::Record | Form::Null);
        let nullable_string = || union.named("string").filter(|_| matches!(op, Op::Nullable { .. }));
        let branch = (union.named(name).filter(has_symbol))
            .or_else(|| union.named(variant).filter(is_empty))
            .or_else(only_enum)
            .or_else(nullable_string);
        Ok(self.select(branch.ok_or_else(|| no_branch(union, format_args!("{name}::{variant}")))?))
    }
}

fn no_branch(union: &Union, found: impl Display) -> Error {
    Error::data(format_args!("expected {union}, found {found}"))
}
