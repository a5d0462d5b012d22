//! Objects: their properties, content models and dependencies.

use schemawire_registry_core::Result;

use super::{Check, Need, Pair, RestKeyword, accepts_anything, accepts_nothing, difference, scalars, unmet};
use crate::schema::node::{NodeId, ObjectRules, Rest};
use crate::schema::pattern::Pattern;
use crate::schema::walk::pointer_step;

/// The work of compiling one pattern, in steps.
const PATTERN_STEPS: usize = 2_000;

const ADDITIONAL: RestKeyword = RestKeyword {
    keyword: "additionalProperties",
    removed: "ADDITIONAL_PROPERTIES_REMOVED",
    narrowed: "ADDITIONAL_PROPERTIES_NARROWED",
};
const UNEVALUATED: RestKeyword = RestKeyword {
    keyword: "unevaluatedProperties",
    removed: "UNEVALUATED_PROPERTIES_REMOVED",
    narrowed: "UNEVALUATED_PROPERTIES_NARROWED",
};

impl<'a> Check<'a> {
    pub(super) fn objects(&mut self, pair: Pair, read: &'a ObjectRules, written: &'a ObjectRules) -> Result<Vec<Need>> {
        let mut needs = Vec::new();
        for (name, &old) in &written.properties {
            let Some(&new) = read.properties.get(name) else {
                let rest = self.rest_for(read, name)?;
                needs.extend(self.removed_property(pair, name, old, rest));
                continue;
            };
            needs.push(Need::Pair(property_path(name), pair.with(new, old), None));
            if self.must_be_present(pair, read, name) && !written.required.contains(name) {
                let path = format!("/required/{}", pointer_step(name));
                let description = format!("the reader requires `{name}` and the writer does not");
                needs.push(unmet("REQUIRED_ATTRIBUTE_ADDED", path, description, optional_or_default(name)));
            }
        }
        for name in read.properties.keys().filter(|&name| !written.properties.contains_key(name)) {
            let rest = self.rest_for(written, name)?;
            needs.extend(self.added_property(pair, read, name, rest).into_iter().flatten());
        }
        let rests = [
            ADDITIONAL.need(pair, read.additional, written.additional),
            UNEVALUATED.need(pair, read.unevaluated, written.unevaluated),
        ];
        needs.extend(rests.into_iter().flatten().filter(|need| !(self.is_lenient && matches!(need, Need::Unmet(_)))));
        needs.extend(scalars::limits(&read.limits, &written.limits));
        needs.extend(dependencies(pair, read, written));
        Ok(needs)
    }

    /// What `rules` allow for a property that they do not list.
    fn rest_for(&mut self, rules: &'a ObjectRules, name: &str) -> Result<Rest> {
        for (pattern, &id) in &rules.patterns {
            let is_compiled = self.patterns.contains_key(pattern.as_str());
            self.comparison.spend(if is_compiled { 1 + name.len() / 8 } else { PATTERN_STEPS })?;
            let compiled = self.patterns.entry(pattern).or_insert_with(|| Pattern::compile(pattern));
            if compiled.as_ref().is_some_and(|pattern| pattern.is_match(name)) {
                return Ok(Rest::Schema(id));
            }
        }
        Ok(rules.additional.or(rules.unevaluated).or(if rules.patterns.is_empty() { Rest::Open } else { Rest::Closed }))
    }

    fn must_be_present(&self, pair: Pair, read: &ObjectRules, name: &str) -> bool {
        read.required.contains(name) && !self.tables(pair).0[read.properties[name]].has_default
    }

    fn removed_property(&self, pair: Pair, name: &str, old: NodeId, rest: Rest) -> Option<Need> {
        let (path, remedy) = (property_path(name), format!("keep `{name}`, as an optional property"));
        match rest {
            Rest::Open => None,
            Rest::Closed if self.is_lenient || accepts_nothing(self.tables(pair).1, old) => None,
            Rest::Closed => {
                let description = format!("the writer has `{name}`, and the reader's object is closed and lacks it");
                Some(unmet("PROPERTY_REMOVED_FROM_CLOSED_CONTENT_MODEL", path, description, remedy))
            }
            Rest::Schema(cover) => {
                let kind = "PROPERTY_REMOVED_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL";
                let description = format!("the reader's schema for unlisted properties rejects the writer's `{name}`");
                let uncovered = (!self.is_lenient).then(|| difference(kind, &path, description, remedy));
                Some(Need::Pair(path, pair.with(cover, old), uncovered))
            }
        }
    }

    fn added_property(&self, pair: Pair, read: &ObjectRules, name: &str, rest: Rest) -> [Option<Need>; 2] {
        let (new, must_be_present) = (read.properties[name], self.must_be_present(pair, read, name));
        let path = property_path(name);
        let missing = must_be_present.then(|| {
            let description = format!("the reader requires `{name}`, which the writer lacks");
            unmet("REQUIRED_PROPERTY_ADDED_TO_UNOPEN_CONTENT_MODEL", &path, description, optional_or_default(name))
        });
        match rest {
            Rest::Closed => [missing, None],
            Rest::Schema(cover) => {
                let kind = "PROPERTY_ADDED_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL";
                let description =
                    format!("the reader's `{name}` rejects values that the writer allows under that name");
                let remedy = format!("let `{name}` accept what the writer's schema for unlisted properties does");
                let uncovered = (!self.is_lenient).then(|| difference(kind, &path, description, remedy));
                [Some(Need::Pair(path, pair.with(new, cover), uncovered)), missing]
            }
            Rest::Open if accepts_anything(self.tables(pair).0, new) || self.is_lenient && !must_be_present => {
                [None, None]
            }
            Rest::Open => [Some(added_to_open_object(name, read.required.contains(name), must_be_present)), None],
        }
    }
}

fn added_to_open_object(name: &str, is_required: bool, must_be_present: bool) -> Need {
    let kind = match (is_required, must_be_present) {
        (false, _) => "OPTIONAL_PROPERTY_ADDED_TO_OPEN_CONTENT_MODEL",
        (true, false) => "REQUIRED_PROPERTY_WITH_DEFAULT_ADDED_TO_OPEN_CONTENT_MODEL",
        (true, true) => "REQUIRED_PROPERTY_ADDED_TO_OPEN_CONTENT_MODEL",
    };
    let description = format!(
        "the reader adds `{name}`, but the writer's object is open, so its data may hold a `{name}` of any type"
    );
    let first = if must_be_present { format!("{}; then ", optional_or_default(name)) } else { String::new() };
    let remedy = format!(
        "{first}a closed object (`\"additionalProperties\": false` in the writer's schema) would allow it, \
         as would the LENIENT compatibility policy"
    );
    unmet(kind, property_path(name), description, remedy)
}

fn dependencies(pair: Pair, read: &ObjectRules, written: &ObjectRules) -> Vec<Need> {
    let path = |name: &str| format!("/dependencies/{}", pointer_step(name));
    let demands_more = |kind, name: &str| {
        let description = format!("when `{name}` is present, the reader demands more than the writer does");
        unmet(kind, path(name), description, format!("keep what depends on `{name}` as the writer has it"))
    };
    let mut needs = Vec::new();
    for (name, new) in &read.dependent_required {
        let kind = match written.dependent_required.get(name) {
            None => "DEPENDENCY_ARRAY_ADDED",
            Some(old) if new.is_subset(old) => continue,
            Some(old) if old.is_subset(new) => "DEPENDENCY_ARRAY_EXTENDED",
            Some(_) => "DEPENDENCY_ARRAY_CHANGED",
        };
        needs.push(demands_more(kind, name));
    }
    needs.extend(read.dependent_schemas.iter().map(|(name, &new)| match written.dependent_schemas.get(name) {
        None => demands_more("DEPENDENCY_SCHEMA_ADDED", name),
        Some(&old) => Need::Pair(path(name), pair.with(new, old), None),
    }));
    needs
}

fn property_path(name: &str) -> String {
    format!("/properties/{}", pointer_step(name))
}

fn optional_or_default(name: &str) -> String {
    format!("make `{name}` optional, or give it a default")
}
