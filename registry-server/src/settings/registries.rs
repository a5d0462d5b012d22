//! The registries that one server hosts, and where each keeps its log.

use std::collections::HashSet;
use std::path::PathBuf;

use schemawire_registry_core::{Error, Properties, Result};

use super::items;
use super::kafka::{self, DEFAULT_GROUP_ID, DEFAULT_TOPIC, GROUP_ID, TOPIC};
use crate::http::RegistrySettings;
use crate::log::MemoryLog;
use crate::store::LogSettings;

const DATA_DIR: &str = "data.dir";
pub(super) const REGISTRIES: &str = "registries";

pub(crate) struct HostedSettings {
    /// `None` for the registry at the root.
    pub name: Option<RegistryName>,
    pub log: LogSettings,
    pub group_id: String,
    pub api: RegistrySettings,
}

/// Written `project/location/registry`.
#[derive(Clone)]
pub(crate) struct RegistryName([String; 3]);

impl RegistryName {
    fn parse(text: &str) -> Result<Self> {
        // What a URL, a file name and a topic name can all hold, less the dot that joins the parts.
        let is_plain =
            |part: &&str| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        match <[&str; 3]>::try_from(text.split('/').collect::<Vec<_>>()) {
            Ok(parts) if parts.iter().all(is_plain) => Ok(Self(parts.map(str::to_owned))),
            _ => Err(Error::config(format_args!(
                "{REGISTRIES} cannot hold {text:?}; write PROJECT/LOCATION/REGISTRY, in letters, digits, - and _"
            ))),
        }
    }

    pub fn parts(&self) -> [&str; 3] {
        self.0.each_ref().map(String::as_str)
    }

    pub fn joined(&self, separator: &str) -> String {
        self.0.join(separator)
    }

    /// What goes in front of a key to set it for this registry alone.
    pub(super) fn key_prefix(&self) -> String {
        format!("registry.{}.", self.joined("."))
    }
}

/// The default registry, then the named ones.
pub(super) fn from_properties(properties: &Properties, memory: Option<&MemoryLog>) -> Result<Vec<HostedSettings>> {
    let mut registries = vec![hosted(None, properties, memory.cloned())?];
    for name in items(properties.get(REGISTRIES).unwrap_or_default()) {
        let name = RegistryName::parse(name)?;
        let suffixed = |key, usual| format!("{}.{}", properties.non_empty(key).unwrap_or(usual), name.joined("."));
        let mut own = properties.clone().with(GROUP_ID, suffixed(GROUP_ID, DEFAULT_GROUP_ID));
        if properties.non_empty(kafka::BROKERS).is_some() {
            own.set(TOPIC, suffixed(TOPIC, DEFAULT_TOPIC));
        }
        own.extend(properties.below(&name.key_prefix()).iter());
        let context = format!("in the registry {}", name.joined("/"));
        registries
            .push(hosted(Some(name), &own, memory.map(|_| MemoryLog::default())).map_err(|e| e.context(context))?);
    }
    require_distinct(&registries)?;
    Ok(registries)
}

fn hosted(name: Option<RegistryName>, properties: &Properties, memory: Option<MemoryLog>) -> Result<HostedSettings> {
    let data_dir = properties.non_empty(DATA_DIR).map(PathBuf::from);
    let file = format!("{}.redb", name.as_ref().map_or("schemas".to_owned(), |name| name.joined(".")));
    let log = match (kafka::from_properties(properties)?, data_dir, memory) {
        // The topic would start its ids at 1, beside those that the file has issued.
        (Some(_), Some(folder), None) if folder.join(&file).exists() => {
            return Err(Error::config(format_args!(
                "brokers are set, but {DATA_DIR} holds the embedded log {}; drop one of the two settings. To move its \
                 schemas to Kafka, use schemactl export and import",
                folder.join(&file).display()
            )));
        }
        (Some(kafka), _, None) => LogSettings::Kafka(Box::new(kafka)),
        (None, None, Some(memory)) => LogSettings::Memory(memory),
        (None, data_dir, None) => LogSettings::Embedded(data_dir.map_or_else(default_data_dir, Ok)?.join(file)),
        (_, _, Some(_)) => {
            return Err(Error::config(format_args!("a log in memory takes neither {} nor {DATA_DIR}", kafka::BROKERS)));
        }
    };
    let group_id = properties.non_empty(GROUP_ID).unwrap_or(DEFAULT_GROUP_ID).to_owned();
    Ok(HostedSettings { name, log, group_id, api: RegistrySettings::from_properties(properties)? })
}

/// The same wherever the server is started from, so that another working directory does not start ids at 1.
fn default_data_dir() -> Result<PathBuf> {
    let folder = dirs::data_local_dir().map(|data| data.join("schemawire"));
    folder.ok_or_else(|| Error::config("this user has no home folder to keep the log in; set --data-dir"))
}

fn require_distinct(registries: &[HostedSettings]) -> Result<()> {
    let mut taken = HashSet::new();
    for HostedSettings { name, log, .. } in registries {
        // Some file systems do not tell letter case apart.
        let name = name.as_ref().map(|name| format!("the name {}", name.joined("/").to_ascii_lowercase()));
        let topic = match log {
            LogSettings::Kafka(kafka) => Some(format!(
                "the topic {} at {}",
                kafka.topic,
                kafka.client.get("bootstrap.servers").unwrap_or_default()
            )),
            _ => None,
        };
        if let Some(shared) = name.into_iter().chain(topic).find(|claim| !taken.insert(claim.clone())) {
            return Err(Error::config(format_args!("two registries have {shared}; each needs its own")));
        }
    }
    Ok(())
}
