//! The options that every command takes, and the client that follows from them.

use std::cell::OnceCell;
use std::fmt::Display;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use schemawire_registry_core::{Client, Properties};
use serde::Serialize;

use crate::{input, output};

const URL_KEY: &str = "schema.registry.url";

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Options {
    /// The registry, or several with commas between them
    // A URL may hold a password.
    #[arg(long, global = true, value_name = "URL", env = "SCHEMA_REGISTRY_URL", hide_env_values = true)]
    registry: Option<String>,
    /// Settings for the registry client, the serializers and Kafka, as Java clients take them
    #[arg(long, global = true, value_name = "FILE.properties")]
    config: Option<PathBuf>,
    /// Print JSON in place of tables
    #[arg(long, global = true)]
    json: bool,
}

pub struct Session {
    pub properties: Properties,
    pub json: bool,
    client: OnceCell<Client>,
}

impl Session {
    pub fn new(Options { registry, config, json }: Options) -> Result<Self> {
        let mut properties = match config {
            Some(path) => input::read_file(&path)?.parse().with_context(|| path.display().to_string())?,
            None => Properties::new(),
        };
        properties.extend(registry.filter(|url| !url.is_empty()).map(|url| (URL_KEY, url)));
        Ok(Self { properties, json, client: OnceCell::new() })
    }

    pub fn has_registry(&self) -> bool {
        self.properties.non_empty(URL_KEY).is_some()
    }

    pub fn client(&self) -> Result<&Client> {
        if let Some(client) = self.client.get() {
            return Ok(client);
        }
        ensure!(
            self.has_registry(),
            "name the registry with --registry, SCHEMA_REGISTRY_URL, or {URL_KEY} in --config"
        );
        let client = Client::from_properties(&self.properties)?;
        Ok(self.client.get_or_init(|| client))
    }

    /// The client, for work that can do without one.
    pub fn client_if_any(&self) -> Result<Option<&Client>> {
        self.has_registry().then(|| self.client()).transpose()
    }

    /// Prints a command's result in the form that was asked for.
    pub fn show(&self, for_scripts: &impl Serialize, for_people: impl Display) -> Result<()> {
        match self.json {
            true => output::print(serde_json::to_string_pretty(for_scripts)?),
            false => output::print(for_people),
        }
    }
}
