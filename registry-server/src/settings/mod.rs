//! From Confluent's properties to what the server runs with.

mod kafka;
mod keys;
mod listeners;
mod registries;

use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::time::Duration;

use axum::http::{HeaderName, HeaderValue, Method};
use schemawire_registry_core::{Error, Properties, Result};
use tower_http::cors::{AllowOrigin, CorsLayer};

pub(crate) use self::listeners::Network;
pub(crate) use self::registries::{HostedSettings, RegistryName};
use crate::access::Access;
use crate::log::MemoryLog;

/// What a [`Server`](crate::Server) starts with. The keys are those of the binary's properties file.
///
/// ```
/// # use schemawire_registry_server::Settings;
/// let settings = Settings::kafka("localhost:9092", "_schemas", "schema-registry")
///     .listen(([127, 0, 0, 1], 0).into())
///     .with("schema.compatibility.level", "FULL");
/// ```
#[derive(Clone)]
pub struct Settings {
    properties: Properties,
    /// The default registry's log, if the logs are in memory.
    pub(crate) memory: Option<MemoryLog>,
}

impl Settings {
    /// Keeps the log on Kafka if `kafkastore.bootstrap.servers` is set, and otherwise in `data.dir`.
    pub fn from_properties(properties: &Properties) -> Self {
        Self { properties: properties.clone(), memory: None }
    }

    /// Keeps the log in a Kafka topic, which is created if it is missing. The nodes of one registry share `group_id`.
    pub fn kafka(bootstrap_servers: &str, topic: &str, group_id: &str) -> Self {
        let keys = [(kafka::BROKERS, bootstrap_servers), (kafka::TOPIC, topic), (kafka::GROUP_ID, group_id)];
        Self::from_properties(&keys.into())
    }

    /// Keeps the log in memory, so ids start at 1 each time. For tests only.
    pub fn in_memory() -> Self {
        Self { properties: Properties::new(), memory: Some(MemoryLog::default()) }
    }

    /// Serves HTTP at this address and no other. Port 0 takes a free port.
    #[must_use]
    pub fn listen(self, address: SocketAddr) -> Self {
        self.with(listeners::LISTENERS, format!("http://{address}"))
    }

    /// Sets any key.
    #[must_use]
    pub fn with(mut self, key: impl Into<String>, value: impl AsRef<str>) -> Self {
        self.properties.set(key, value);
        self
    }

    /// Checks every key and reads the files that they name.
    pub(crate) fn resolve(&self) -> Result<Resolved> {
        let properties = &self.properties;
        let limits = Limits::from_properties(properties)?;
        let registries = registries::from_properties(properties, self.memory.as_ref())?;
        keys::check(properties, &registries)?;
        Ok(Resolved {
            network: Network::from_properties(properties, limits.idle_timeout)?,
            access: Access::from_properties(properties)?,
            cors: cors(properties)?,
            limits,
            registries,
        })
    }
}

impl std::fmt::Debug for Settings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Settings").field("keys", &self.properties).field("in_memory", &self.memory.is_some()).finish()
    }
}

pub(crate) struct Resolved {
    pub network: Network,
    pub limits: Limits,
    pub access: Access,
    pub cors: Option<CorsLayer>,
    /// The default registry, then the named ones.
    pub registries: Vec<HostedSettings>,
}

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub body_bytes: usize,
    pub connections: usize,
    pub requests_in_flight: usize,
    /// How long a client may take over a handshake, a request's head or its body, or leave an answer unread.
    pub idle_timeout: Duration,
    /// How long a shutdown waits for the requests in flight.
    pub drain_timeout: Duration,
}

impl Limits {
    fn from_properties(properties: &Properties) -> Result<Self> {
        // Confluent's 0 for "no limit" leaves ours in place.
        let count = |key, usual: u32| -> Result<usize> {
            Ok(properties.parsed(key)?.and_then(NonZeroU32::new).map_or(usual, NonZeroU32::get) as usize)
        };
        let is_size_filtered = properties.flag("size.limit.filter.enabled")? == Some(true);
        Ok(Self {
            body_bytes: count(
                "size.limit.filter.max.request.body.size",
                if is_size_filtered { 1 << 20 } else { 8 << 20 },
            )?,
            connections: count("server.connection.limit", 10_000)?,
            requests_in_flight: count("max.requests.in.flight", 1024)?,
            idle_timeout: Duration::from_millis(count("idle.timeout.ms", 30_000)? as u64),
            drain_timeout: properties.millis("shutdown.graceful.ms")?.unwrap_or(Duration::from_secs(10)),
        })
    }
}

fn cors(properties: &Properties) -> Result<Option<CorsLayer>> {
    fn parsed<T: std::str::FromStr>(properties: &Properties, key: &str, usual: &str) -> Result<Vec<T>> {
        let parse = |item: &str| item.parse().map_err(|_| Error::config(format_args!("{key} cannot hold {item:?}")));
        items(properties.non_empty(key).unwrap_or(usual)).map(parse).collect()
    }
    let origins: Vec<HeaderValue> = parsed(properties, "access.control.allow.origin", "")?;
    let methods: Vec<Method> = parsed(properties, "access.control.allow.methods", "GET,POST,HEAD")?;
    let headers: Vec<HeaderName> = parsed(properties, "access.control.allow.headers", "Accept,Content-Type")?;
    Ok((!origins.is_empty()).then(|| {
        let origins = if origins.iter().any(|origin| origin == "*") { AllowOrigin::any() } else { origins.into() };
        CorsLayer::new().allow_origin(origins).allow_methods(methods).allow_headers(headers)
    }))
}

/// The items of a comma-separated value.
fn items(value: &str) -> impl Iterator<Item = &str> {
    value.split(',').map(str::trim).filter(|item| !item.is_empty())
}
