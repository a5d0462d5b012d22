//! Strings, numbers, enums and limits.

use bigdecimal::{BigDecimal, Zero};
use indexmap::IndexSet;

use super::{Need, unmet};
use crate::schema::node::{Limits, NumberRules, StringRules};

pub(super) fn limits(read: &Limits, written: &Limits) -> Vec<Need> {
    let mut needs = Vec::new();
    for (bound, limit) in read {
        let keyword = bound.keyword;
        match written.iter().find(|(other, _)| other.keyword == keyword) {
            None => needs.push(added(bound.added, keyword)),
            Some((_, other)) if if bound.is_upper { limit < other } else { limit > other } => {
                let description = format!("the reader's `{keyword}` is {limit} and the writer's {other}");
                let remedy =
                    format!("keep `{keyword}` at {other} or {}", if bound.is_upper { "above" } else { "below" });
                needs.push(unmet(bound.tightened, format!("/{keyword}"), description, remedy));
            }
            Some(_) => {}
        }
    }
    needs
}

pub(super) fn added(kind: &'static str, keyword: &str) -> Need {
    let description = format!("the reader sets `{keyword}` and the writer does not");
    unmet(kind, format!("/{keyword}"), description, format!("leave `{keyword}` out"))
}

pub(super) fn strings(read: &StringRules, written: &StringRules) -> Vec<Need> {
    let mut needs = limits(&read.limits, &written.limits);
    match (&read.pattern, &written.pattern) {
        (Some(_), None) => needs.push(added("PATTERN_ADDED", "pattern")),
        (Some(read), Some(written)) if read != written => {
            let description = format!("the reader's `pattern` is {read:?} and the writer's {written:?}");
            needs.push(unmet("PATTERN_CHANGED", "/pattern", description, "keep the pattern, or leave it out"));
        }
        _ => {}
    }
    needs
}

pub(super) fn numbers(read: &NumberRules, written: &NumberRules) -> Vec<Need> {
    let mut needs = limits(&read.limits, &written.limits);
    match (&read.multiple_of, &written.multiple_of) {
        (Some(_), None) => needs.push(added("MULTIPLE_OF_ADDED", "multipleOf")),
        (Some(read), Some(written)) if !divides(read, written) => {
            let kind = if divides(written, read) { "MULTIPLE_OF_EXPANDED" } else { "MULTIPLE_OF_CHANGED" };
            let description = format!("the reader's `multipleOf` is {read} and the writer's {written}");
            needs.push(unmet(kind, "/multipleOf", description, format!("use {written} or a number that divides it")));
        }
        _ => {}
    }
    if read.is_integer && !written.is_integer {
        let description = "the reader expects an integer where the writer has any number";
        needs.push(unmet("TYPE_NARROWED", "", description, "keep the type `number`"));
    }
    needs
}

fn divides(divisor: &BigDecimal, number: &BigDecimal) -> bool {
    divisor == number || !divisor.is_zero() && (number % divisor).is_zero()
}

pub(super) fn enums(read: &IndexSet<String>, written: &IndexSet<String>) -> Vec<Need> {
    let missing: Vec<_> = written.difference(read).map(String::as_str).collect();
    if missing.is_empty() {
        return Vec::new();
    }
    let kind = if read.is_subset(written) { "ENUM_ARRAY_NARROWED" } else { "ENUM_ARRAY_CHANGED" };
    let description = format!("the reader's `enum` lacks the writer's {}", missing.join(", "));
    vec![unmet(kind, "/enum", description, "keep those values in the `enum`")]
}

pub(super) fn constants(read: &str, written: &str) -> Vec<Need> {
    if read == written {
        return Vec::new();
    }
    let description = format!("the reader's `const` is {read} and the writer's {written}");
    vec![unmet("ENUM_ARRAY_CHANGED", "/const", description, "keep the value, or offer both in an `anyOf`")]
}
