//! Configs and modes, and how a subject inherits them.

use std::borrow::Cow;
use std::collections::BTreeSet;

use schemawire_registry_core::model::{CompatibilityLevel, Config, DEFAULT_CONTEXT, Mode, QualifiedSubject};

use super::{State, starting_with};
use crate::record::Name;

/// The scope of bare `/config` and `/mode`.
pub(crate) const REGISTRY_SCOPE: &str = "";
/// The context that stands for all contexts, and its scope.
pub(crate) const GLOBAL_CONTEXT: &str = ".__GLOBAL";
pub(crate) const GLOBAL_SCOPE: &str = ":.__GLOBAL:";

/// What the server's settings put at the end of the chain of inheritance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Defaults {
    pub level: CompatibilityLevel,
    pub validate_fields: bool,
    pub validate_new_schemas: bool,
}

impl Default for Defaults {
    fn default() -> Self {
        Self { level: CompatibilityLevel::default(), validate_fields: false, validate_new_schemas: true }
    }
}

impl State {
    pub fn own_config(&self, scope: &str) -> Option<&Config> {
        self.configs.get(scope).map(|config| &**config)
    }

    pub fn own_mode(&self, scope: &str) -> Option<Mode> {
        self.modes.get(scope).copied()
    }

    /// The scopes that start with `prefix` and have a config or a mode of their own.
    pub fn scopes(&self, prefix: &str) -> BTreeSet<&Name> {
        let configured = starting_with(&self.configs, prefix).map(|(scope, _)| scope);
        configured.chain(starting_with(&self.modes, prefix).map(|(scope, _)| scope)).collect()
    }

    /// The qualified subject for which `subject` is an alias.
    pub fn alias_target(&self, subject: &str) -> Option<String> {
        let alias = self.own_config(subject)?.alias.as_deref().filter(|alias| !alias.is_empty())?;
        Some(QualifiedSubject::parse_in(QualifiedSubject::parse(subject).context, alias).to_string())
    }

    /// Each field from the narrowest scope that sets it. The server's defaults are not filled in.
    pub fn config(&self, scope: &str) -> Config {
        let mut config =
            Config { alias: self.own_config(scope).and_then(|own| own.alias.clone()), ..Config::default() };
        for wider in chain(scope).filter_map(|scope| self.own_config(&scope)) {
            macro_rules! inherit {
                ($($field:ident),+) => { $(config.$field = config.$field.or_else(|| wider.$field.clone());)+ };
            }
            inherit!(alias_for_deks, normalize, validate_fields, validate_new_schemas, validate_rules);
            inherit!(compatibility_level, compatibility_policy, compatibility_group);
            inherit!(default_metadata, override_metadata, default_rule_set, override_rule_set);
        }
        config
    }

    pub fn level(&self, scope: &str, defaults: &Defaults) -> CompatibilityLevel {
        chain(scope).find_map(|scope| self.own_config(&scope)?.compatibility_level).unwrap_or(defaults.level)
    }

    pub fn mode(&self, scope: &str) -> Mode {
        chain(scope).find_map(|scope| self.own_mode(&scope)).unwrap_or_default()
    }

    /// One sentence for each subject whose level or mode Confluent, reading the same log, would take to be another.
    pub fn inheritance_changes(&self, defaults: &Defaults) -> Vec<String> {
        let mut changes = Vec::new();
        for subject in self.subjects.keys() {
            // Confluent takes the first record whole, and keeps the registry's from named contexts.
            let in_default_context = QualifiedSubject::parse(subject).context == DEFAULT_CONTEXT;
            let theirs = || chain(subject).filter(|scope| in_default_context || scope != REGISTRY_SCOPE);
            let config = theirs().find_map(|scope| self.own_config(&scope));
            let level = config.and_then(|config| config.compatibility_level).unwrap_or(defaults.level);
            let mode = theirs().find_map(|scope| self.own_mode(&scope)).unwrap_or_default();
            let levels = ("compatibility level", self.level(subject, defaults).as_str(), level.as_str());
            for (what, ours, theirs) in [levels, ("mode", self.mode(subject).as_str(), mode.as_str())] {
                if ours != theirs {
                    changes.push(format!("subject {subject:?} has {what} {ours} here, and {theirs} under Confluent"));
                }
            }
        }
        changes
    }
}

/// The scope itself and those that it inherits from, narrowest first.
fn chain(scope: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let QualifiedSubject { context, name } = QualifiedSubject::parse(scope);
    let named =
        (context != DEFAULT_CONTEXT && !name.is_empty()).then(|| QualifiedSubject { context, name: "" }.to_text());
    let registry = (context != GLOBAL_CONTEXT).then_some(REGISTRY_SCOPE.into());
    [Some(scope.into()), named, registry, Some(GLOBAL_SCOPE.into())].into_iter().flatten()
}
