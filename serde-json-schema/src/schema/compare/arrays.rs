//! Arrays and tuples.

use super::{Check, Need, Pair, RestKeyword, accepts_anything, accepts_nothing, difference, scalars, unmet};
use crate::schema::node::{ArrayRules, Rest};

const ADDITIONAL: RestKeyword = RestKeyword {
    keyword: "additionalItems",
    removed: "ADDITIONAL_ITEMS_REMOVED",
    narrowed: "ADDITIONAL_ITEMS_NARROWED",
};
const UNEVALUATED: RestKeyword = RestKeyword {
    keyword: "unevaluatedItems",
    removed: "UNEVALUATED_ITEMS_REMOVED",
    narrowed: "UNEVALUATED_ITEMS_NARROWED",
};

impl Check<'_> {
    pub(super) fn arrays(&self, pair: Pair, read: &ArrayRules, written: &ArrayRules) -> Vec<Need> {
        let mut needs = Vec::new();
        needs.extend(read.items.map(|new| match written.items {
            Some(old) => Need::Pair("/items".to_owned(), pair.with(new, old), None),
            None => scalars::added("SCHEMA_ADDED", "items"),
        }));
        let positions = 0..read.tuple.len().max(written.tuple.len());
        needs.extend(positions.filter_map(|position| self.position(pair, read, written, position)));
        needs.extend(ADDITIONAL.need(pair, read.additional, written.additional));
        needs.extend(UNEVALUATED.need(pair, read.unevaluated, written.unevaluated));
        needs.extend(scalars::limits(&read.limits, &written.limits));
        needs.extend(
            (read.is_unique && !written.is_unique).then(|| scalars::added("UNIQUE_ITEMS_ADDED", "uniqueItems")),
        );
        needs
    }

    fn position(&self, pair: Pair, read: &ArrayRules, written: &ArrayRules, position: usize) -> Option<Need> {
        let (readers, writers) = self.tables(pair);
        let path = format!("/items/{position}");
        let fault = |kind, cause: &str, remedy| difference(kind, &path, format!("item {position} {cause}"), remedy);
        let (inner, uncovered) = match (read.tuple.get(position), written.tuple.get(position)) {
            (Some(&new), Some(&old)) => (pair.with(new, old), None),
            (Some(&new), None) => match written.additional.or(written.unevaluated) {
                Rest::Closed => return None,
                Rest::Open if accepts_anything(readers, new) => return None,
                Rest::Open => {
                    let description =
                        format!("the reader adds item {position}, where the writer's open tuple allows anything");
                    let remedy = "a closed tuple in the writer's schema would allow it";
                    return Some(unmet("ITEM_ADDED_TO_OPEN_CONTENT_MODEL", path, description, remedy));
                }
                Rest::Schema(cover) => {
                    let kind = "ITEM_ADDED_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL";
                    let remedy = "let it accept what the writer's schema for further items does";
                    (
                        pair.with(new, cover),
                        Some(fault(kind, "of the reader rejects what the writer allows there", remedy)),
                    )
                }
            },
            (None, old) => match (read.additional.or(read.unevaluated), *old?) {
                (Rest::Open, _) => return None,
                (Rest::Closed, old) if accepts_nothing(writers, old) => return None,
                (Rest::Closed, _) => {
                    let cause = "of the writer is missing from the reader's closed tuple";
                    return Some(Need::Unmet(fault("ITEM_REMOVED_FROM_CLOSED_CONTENT_MODEL", cause, "keep the item")));
                }
                (Rest::Schema(cover), old) => {
                    let kind = "ITEM_REMOVED_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL";
                    let cause = "of the writer does not fit the reader's schema for further items";
                    (pair.with(cover, old), Some(fault(kind, cause, "keep the item")))
                }
            },
        };
        Some(Need::Pair(path, inner, uncovered))
    }
}
