//! `config` and `mode`.

use anyhow::{Context, Result, anyhow, bail};
use clap::Args;
use schemawire_registry_core::Error;
use schemawire_registry_core::blocking::wait;
use schemawire_registry_core::model::{CompatibilityLevel, CompatibilityPolicy, Config, Mode};
use serde_json::{Map, Value, json};

use crate::output::Table;
use crate::registry::if_found;
use crate::session::Session;

#[derive(Args)]
pub struct ConfigCommand {
    /// A subject, or a context such as `:.eu:`. The registry by default
    subject: Option<String>,
    /// Set a compatibility level, or any field as FIELD=VALUE
    #[arg(long, value_name = "LEVEL|FIELD=VALUE", visible_alias = "compatibility", value_parser = config_field)]
    set: Vec<Map<String, Value>>,
    /// Remove the config, so that it is inherited again
    #[arg(long, conflicts_with = "set")]
    unset: bool,
}

impl ConfigCommand {
    pub fn run(self, session: &Session) -> Result<()> {
        let (client, scope) = (session.client()?, self.subject.as_deref());
        if self.unset {
            if_found(wait(client.delete_config(scope)))?;
        } else if !self.set.is_empty() {
            let config = serde_json::from_value(self.set.into_iter().flatten().collect())?;
            wait(client.set_config(scope, &config))?;
        } else {
            refuse_as_subject(scope, CompatibilityLevel::ALL.iter().map(|level| level.as_str()))?;
        }
        let config = wait(client.config(scope, true))?;
        let mut table = Table::default();
        for (field, value) in &fields(&config) {
            table.row(&[field, &value.as_str().map_or_else(|| value.to_string(), str::to_owned)]);
        }
        session.show(&config, table)
    }
}

/// The fields that are set, by their names in the REST API.
pub fn fields(config: &Config) -> Map<String, Value> {
    json!(config).as_object().cloned().unwrap_or_default()
}

/// The one field that `text` sets.
fn config_field(text: &str) -> Result<Map<String, Value>> {
    let (name, text) = text.split_once('=').unwrap_or(("compatibility", text));
    let value = match name {
        "compatibility" | "compatibilityLevel" => json!(text.parse::<CompatibilityLevel>()?),
        "compatibilityPolicy" => json!(text.parse::<CompatibilityPolicy>()?),
        "alias" | "aliasForDeks" | "compatibilityGroup" => json!(text),
        _ => serde_json::from_str(text).with_context(|| {
            format!("{name:?} is no field of a config, or is one that takes true, false or a JSON object")
        })?,
    };
    match fields(&serde_json::from_value(json!({ name: value }))?) {
        none if none.is_empty() => bail!("a config has no field {name:?} that can be set to {text}"),
        field => Ok(field),
    }
}

#[derive(Args)]
pub struct ModeCommand {
    /// A subject, or a context such as `:.eu:`. The registry by default
    subject: Option<String>,
    /// Set READWRITE, READONLY or IMPORT
    #[arg(long, value_name = "MODE")]
    set: Option<Mode>,
    /// Enter IMPORT although there are schemas
    #[arg(long, requires = "set")]
    force: bool,
    /// Remove the mode, so that it is inherited again
    #[arg(long, conflicts_with = "set")]
    unset: bool,
}

impl ModeCommand {
    pub fn run(self, session: &Session) -> Result<()> {
        let (client, scope) = (session.client()?, self.subject.as_deref());
        if self.unset {
            if_found(wait(client.delete_mode(scope, false)))?;
        } else if let Some(mode) = self.set {
            let in_our_terms = |error: Error| anyhow!(error.to_string().replace("force=true", "--force"));
            wait(client.set_mode(scope, mode, self.force)).map_err(in_our_terms)?;
        } else {
            refuse_as_subject(scope, Mode::ALL.iter().map(|mode| mode.as_str()))?;
        }
        let mode = wait(client.mode(scope, true))?;
        session.show(&json!({ "mode": mode }), mode)
    }
}

/// Any name inherits settings, so `mode READONLY` would succeed and leave the user believing that it was set.
fn refuse_as_subject<'a>(scope: Option<&str>, mut values: impl Iterator<Item = &'a str>) -> Result<()> {
    match values.find(|value| Some(*value) == scope) {
        Some(value) => bail!("to set it, write --set {value}; for a subject of that name, write :.:{value}"),
        None => Ok(()),
    }
}
