//! Confluent's recipe for the GUID of a schema.

use std::collections::BTreeMap;

use md5::{Digest, Md5};

use super::{Guid, Metadata, Reference, Rule, RuleSet};

impl Guid {
    /// The GUID that a registry gives to a stored text with these references, metadata and rules.
    #[doc(hidden)]
    pub fn of(text: &str, references: &[Reference], metadata: Option<&Metadata>, rule_set: Option<&RuleSet>) -> Self {
        let mut digest = Md5::new_with_prefix(text);
        for reference in references {
            digest.update(&reference.name);
            digest.update(&reference.subject);
            digest.update((i64::from(reference.version) as i32).to_be_bytes());
        }
        if let Some(metadata) = metadata {
            digest.update([1]);
            for path in in_java_order(metadata.tags.keys()) {
                digest.update(path);
                add_names(&mut digest, &metadata.tags[path]);
            }
            add_pairs(&mut digest, &metadata.properties);
            add_names(&mut digest, &metadata.sensitive);
        }
        if let Some(rules) = rule_set {
            digest.update([1]);
            rules.rules().for_each(|rule| add_rule(&mut digest, rule));
            digest.update(rules.enable_at.as_deref().unwrap_or_default());
        }
        Self::from_bytes(digest.finalize().into())
    }
}

fn add_rule(digest: &mut Md5, rule: &Rule) {
    digest.update(&rule.name);
    digest.update(rule.doc.as_deref().unwrap_or_default());
    digest.update(rule.kind.as_str());
    digest.update(rule.mode.as_str());
    digest.update(rule.executor.as_deref().unwrap_or_default());
    add_names(digest, &rule.tags);
    add_pairs(digest, &rule.params);
    [&rule.expr, &rule.on_success, &rule.on_failure].into_iter().flatten().for_each(|text| digest.update(text));
    if rule.disabled {
        digest.update([1]);
    }
}

fn add_names<'a>(digest: &mut Md5, names: impl IntoIterator<Item = &'a String>) {
    in_java_order(names).into_iter().for_each(|name| digest.update(name));
}

fn add_pairs(digest: &mut Md5, pairs: &BTreeMap<String, String>) {
    for key in in_java_order(pairs.keys()) {
        digest.update(key);
        digest.update(&pairs[key]);
    }
}

/// Java sorts by UTF-16 code unit, which puts characters above U+FFFF before those from U+E000.
fn in_java_order<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<&'a String> {
    let mut names: Vec<_> = names.into_iter().collect();
    names.sort_by(|a, b| a.encode_utf16().cmp(b.encode_utf16()));
    names
}
