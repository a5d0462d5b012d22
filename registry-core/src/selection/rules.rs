//! Rules of a data contract. We run none, so a schema that needs one is refused rather than half obeyed.

use crate::model::{RegisteredSchema, Rule, RuleMode, RuleSet};
use crate::{Error, Properties, Result};

/// What is about to be done with a schema.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Write,
    Read,
    /// Reading with another version than the writer's.
    Migrate,
}

/// The `rule.executors.<name>.disabled` settings.
#[derive(Clone, Default)]
pub(crate) struct RuleSwitches(Properties);

impl RuleSwitches {
    pub(super) fn read(&mut self, properties: &Properties) -> Result<()> {
        for (key, _) in properties.iter().filter(|(key, _)| key.starts_with("rule.executors.")) {
            if let Some(name) = key["rule.executors.".len()..].strip_suffix(".disabled")
                && let Some(disabled) = properties.flag(key)?
            {
                self.set(name, disabled);
            }
        }
        Ok(())
    }

    pub(super) fn set(&mut self, name: &str, disabled: bool) {
        self.0.set(name, disabled.to_string());
    }

    pub(super) fn check(&self, schema: &RegisteredSchema, purpose: Use) -> Result<()> {
        let Some(rules) = schema.rule_set.as_ref().filter(|rules| runs_in_clients(rules)) else { return Ok(()) };
        let mut all = rules.domain_rules.iter().chain(&rules.encoding_rules).chain(&rules.migration_rules);
        match all.find(|rule| applies(rule.mode, purpose) && !self.is_disabled(rule)) {
            None => Ok(()),
            Some(Rule { name, executor, .. }) => Err(Error::schema(format_args!(
                "the schema carries the rule {name:?} of type {:?}, which this client cannot run; if it is safe to go \
                 without it, set rule.executors.{}.disabled=true",
                executor.as_deref().unwrap_or_default(),
                name.escape_debug(),
            ))),
        }
    }

    fn is_disabled(&self, rule: &Rule) -> bool {
        let by_type = format!("_{}_", rule.executor.as_deref().unwrap_or_default());
        let setting = [rule.name.as_str(), &by_type, "_default_"].into_iter().find_map(|name| self.0.get(name));
        setting.map_or(rule.disabled, |disabled| disabled == "true")
    }
}

fn runs_in_clients(rules: &RuleSet) -> bool {
    !matches!(rules.enable_at.as_deref(), Some("NONE" | "SERVER" | "GATEWAY"))
}

fn applies(mode: RuleMode, purpose: Use) -> bool {
    match mode {
        RuleMode::Write => purpose == Use::Write,
        RuleMode::Read => purpose == Use::Read,
        RuleMode::WriteRead => purpose != Use::Migrate,
        RuleMode::Upgrade | RuleMode::Downgrade | RuleMode::UpDown => purpose == Use::Migrate,
    }
}
