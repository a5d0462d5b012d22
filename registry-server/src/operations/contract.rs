//! How a new version comes by its metadata and rules.

use std::collections::HashSet;

use schemawire_registry_core::model::{Config, ErrorCode, Metadata, Rule, RuleMode, RuleSet, Version};

use super::Result;
use crate::error::ApiError;
use crate::state::Extras;

/// The property in which a version may record its own number.
pub(super) const VERSION_PROPERTY: &str = "confluent:version";

pub(super) fn config_adds_extras(config: &Config) -> bool {
    let adds_metadata = config.default_metadata.is_some() || config.override_metadata.is_some();
    adds_metadata || config.default_rule_set.is_some() || config.override_rule_set.is_some()
}

/// The config's defaults, then the schema's own or else the latest version's, then the config's overrides.
///
/// The latest version's number is left out, since it is not the new one's.
pub(super) fn inherit(own: &Extras, latest: Option<&Extras>, config: &Config) -> Extras {
    let metadata = own.metadata.clone().or_else(|| without_version(latest?.metadata.as_ref()?));
    let rule_set = own.rule_set.clone().or_else(|| latest?.rule_set.clone());
    let metadata = [config.default_metadata.clone(), metadata, config.override_metadata.clone()];
    let rule_sets = [config.default_rule_set.clone(), rule_set, config.override_rule_set.clone()];
    Extras {
        references: own.references.clone(),
        metadata: metadata.into_iter().flatten().reduce(merge_metadata),
        rule_set: rule_sets.into_iter().flatten().reduce(merge_rules),
        md5: None,
    }
}

pub(super) fn with_version(mut extras: Extras, version: Version) -> Extras {
    extras.metadata.get_or_insert_default().properties.insert(VERSION_PROPERTY.to_owned(), version.to_string());
    extras
}

/// `None` if the version's number was all that the metadata held.
fn without_version(metadata: &Metadata) -> Option<Metadata> {
    let mut rest = metadata.clone();
    let had_version = rest.properties.remove(VERSION_PROPERTY).is_some();
    (!had_version || rest != Metadata::default()).then_some(rest)
}

/// Whether a request's metadata and rules are those of a stored version. Either side may leave its number unsaid.
pub(super) fn describes(asked: &Extras, stored: &Extras, version: Version) -> bool {
    let rest = |extras: &Extras| extras.metadata.as_ref().and_then(without_version).unwrap_or_default();
    let same_metadata = match (asked.property(VERSION_PROPERTY), stored.property(VERSION_PROPERTY)) {
        (None, Some(_)) => rest(asked) == rest(stored),
        (Some(number), None) => number == version.to_string() && rest(asked) == rest(stored),
        _ => asked.metadata == stored.metadata,
    };
    same_metadata && asked.rule_set == stored.rule_set
}

fn merge_metadata(mut earlier: Metadata, later: Metadata) -> Metadata {
    earlier.tags.extend(later.tags);
    earlier.properties.extend(later.properties);
    earlier.sensitive.extend(later.sensitive);
    earlier
}

fn merge_rules(earlier: RuleSet, later: RuleSet) -> RuleSet {
    let merge = |mut earlier: Vec<Rule>, later: Vec<Rule>| {
        let replaced: HashSet<_> = later.iter().map(|rule| &rule.name).collect();
        earlier.retain(|rule| !replaced.contains(&rule.name));
        earlier.into_iter().chain(later).collect()
    };
    RuleSet {
        migration_rules: merge(earlier.migration_rules, later.migration_rules),
        domain_rules: merge(earlier.domain_rules, later.domain_rules),
        encoding_rules: merge(earlier.encoding_rules, later.encoding_rules),
        enable_at: later.enable_at.or(earlier.enable_at),
    }
}

/// A rule set with rules added or replaced by name, and then others removed.
pub(crate) fn edit_rules(rules: Option<RuleSet>, merge: Option<RuleSet>, remove: &[String]) -> Result<Option<RuleSet>> {
    merge.iter().try_for_each(check_rules)?;
    let remove: HashSet<_> = remove.iter().collect();
    Ok([rules, merge].into_iter().flatten().reduce(merge_rules).map(|mut rules| {
        for phase in [&mut rules.migration_rules, &mut rules.domain_rules, &mut rules.encoding_rules] {
            phase.retain(|rule| !remove.contains(&rule.name));
        }
        rules
    }))
}

fn check_rules(rules: &RuleSet) -> Result<()> {
    for (phase, migrates) in
        [(&rules.migration_rules, true), (&rules.domain_rules, false), (&rules.encoding_rules, false)]
    {
        let mut names = HashSet::new();
        for rule in phase {
            let fault = if rule.name.is_empty() || !names.insert(&rule.name) {
                "needs a name of its own"
            } else if rule.executor.as_deref().is_none_or(str::is_empty) {
                "needs a type"
            } else if migrates != matches!(rule.mode, RuleMode::Upgrade | RuleMode::Downgrade | RuleMode::UpDown) {
                "has the wrong mode: UPGRADE, DOWNGRADE and UPDOWN are for migration rules, the rest for the others"
            } else {
                continue;
            };
            return Err(ApiError::new(ErrorCode::INVALID_RULE_SET, format_args!("The rule {:?} {fault}", rule.name)));
        }
    }
    Ok(())
}
