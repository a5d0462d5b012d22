//! Explaining how the program's schema differs from a registered one.

use crate::model::CompatibilityPolicy;
use crate::{Difference, ParsedSchema, Result};

const EXCERPT_CHARS: usize = 40;

pub(super) fn list(differences: &[Difference]) -> String {
    differences.iter().map(|difference| format!("\n  - {difference}")).collect()
}

/// Why a look-up of `own` does not find `latest`.
pub(super) fn describe<S: ParsedSchema>(own: &S, latest: &S) -> Result<String> {
    let mut lines = String::new();
    let (own_fields, latest_fields) = (own.field_names(), latest.field_names());
    for (fields, others, owner) in
        [(&own_fields, &latest_fields, "this program's"), (&latest_fields, &own_fields, "the registry's")]
    {
        let others: std::collections::HashSet<_> = others.iter().collect();
        for field in fields.iter().filter(|field| !others.contains(field)) {
            lines += &format!("\n  - only {owner} schema has the field {field:?}");
        }
    }
    lines += &list(&own.differences(latest, CompatibilityPolicy::Strict)?);
    if lines.is_empty() {
        lines = first_textual_difference(&own.stored_text(), &latest.stored_text());
    }
    Ok(lines)
}

fn first_textual_difference(own: &str, latest: &str) -> String {
    if own == latest {
        return "\n  - the texts are equal, so the references, metadata or rules differ".to_owned();
    }
    let shared = own.chars().zip(latest.chars()).take_while(|(left, right)| left == right).count();
    let excerpt = |text: &str| {
        text.chars().skip(shared.saturating_sub(EXCERPT_CHARS / 2)).take(2 * EXCERPT_CHARS).collect::<String>()
    };
    format!("\n  - this program's text has {:?} where the registry's has {:?}", excerpt(own), excerpt(latest))
}
