//! Explaining how the program's schema differs from another.

use std::collections::HashSet;

use crate::model::CompatibilityPolicy;
use crate::{Difference, ParsedSchema, Result};

const EXCERPT_CHARS: usize = 80;
const LEAD_CHARS: usize = 20;

pub(super) fn list(differences: &[Difference]) -> String {
    differences.iter().map(|difference| format!("\n  - {difference}")).collect()
}

/// Lists how `own` differs from `other`, which lies in `place`. Each item starts a new line.
///
/// # Errors
/// Those of [`ParsedSchema::differences`].
pub fn describe_mismatch<S: ParsedSchema>(own: &S, other: &S, place: &str) -> Result<String> {
    let mut lines = String::new();
    let (own_fields, other_fields) = (own.field_names(), other.field_names());
    for (fields, others, owner) in [(&own_fields, &other_fields, "the program"), (&other_fields, &own_fields, place)] {
        let others: HashSet<_> = others.iter().collect();
        for field in fields.iter().filter(|field| !others.contains(field)) {
            lines += &format!("\n  - only {owner} has the field {field:?}");
        }
    }
    lines += &list(&own.differences(other, CompatibilityPolicy::Strict)?);
    if lines.is_empty() {
        lines = first_textual_difference(&own.stored_text(), &other.stored_text(), place);
    }
    Ok(lines)
}

fn first_textual_difference(own: &str, other: &str, place: &str) -> String {
    if own == other {
        return "\n  - the texts are equal, so the references, metadata or rules differ".to_owned();
    }
    let shared = own.chars().zip(other.chars()).take_while(|(left, right)| left == right).count();
    let excerpt = |text: &str| {
        let chars = text.chars().skip(shared.saturating_sub(LEAD_CHARS)).take(EXCERPT_CHARS);
        chars.map(|next| if next.is_control() { ' ' } else { next }).collect::<String>()
    };
    format!("\n  - the program has `{}` where {place} has `{}`", excerpt(own), excerpt(other))
}
