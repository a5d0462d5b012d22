//! The registries that the server hosts, and the paths that lead to them.

use std::time::Duration;

use schemawire_registry_core::Result;
use tokio::sync::SetOnce;

use crate::access::Access;
use crate::error::ApiError;
use crate::http::{Api, Identity};
use crate::metrics::{LogMetrics, Metrics};
use crate::settings::{HostedSettings, RegistryName};
use crate::store::Store;

/// Most logs are replayed within this time, and a short wait serves a client better than a refusal.
const REPLAY_WAIT: Duration = Duration::from_secs(5);

pub(crate) struct Hosted {
    settings: HostedSettings,
    metrics: LogMetrics,
    open: SetOnce<Open>,
}

/// A registry whose log is replayed.
pub(crate) struct Open {
    pub store: Store,
    pub api: Api,
}

impl Hosted {
    pub fn new(settings: HostedSettings, metrics: &Metrics) -> Self {
        Self { metrics: metrics.of_registry(&label(settings.name.as_ref())), settings, open: SetOnce::new() }
    }

    pub fn name(&self) -> Option<&RegistryName> {
        self.settings.name.as_ref()
    }

    /// Replays the log, blocking meanwhile.
    pub fn open(&self, address: &str, access: &Access) -> Result<()> {
        let HostedSettings { name, log, group_id, api } = &self.settings;
        let span = name.as_ref().map(|name| tracing::error_span!("registry", name = name.joined("/")));
        let _entered = span.map(tracing::Span::entered);
        let store = Store::open(log, address, self.metrics.clone())?;
        for change in store.state().inheritance_changes(&api.defaults) {
            tracing::warn!("{change}");
        }
        let identity = Identity {
            registry: name.as_ref().map(|name| name.joined("/")),
            kafka_cluster: store.cluster().and_then(|cluster| cluster.kafka_cluster_id().map(str::to_owned)),
            group: group_id.clone(),
        };
        let api = Api::new(store.clone(), api.clone(), access.clone(), identity);
        // A registry is opened only once.
        self.open.set(Open { store, api }).ok();
        Ok(())
    }

    pub fn store(&self) -> Option<&Store> {
        self.open.get().map(|open| &open.store)
    }

    pub async fn opened(&self) -> Result<&Open, ApiError> {
        if let Some(open) = self.open.get() {
            return Ok(open);
        }
        let wait = Box::pin(tokio::time::timeout(REPLAY_WAIT, self.open.wait()));
        wait.await.map_err(|_| ApiError::unavailable("This node is still replaying its log"))
    }

    /// Why this registry should get no traffic here, if there is a reason.
    pub fn unready(&self) -> Option<String> {
        let why = self.store().map_or(Some("it is replaying its log".to_owned()), Store::unready)?;
        Some(format!("The registry {} is not ready: {why}", label(self.name())))
    }

    /// Sets the figures that are not kept up as things happen.
    pub fn measure(&self) {
        self.metrics.ready.set(self.unready().is_none().into());
        let Some(store) = self.store() else { return };
        let usage = store.state().usage(None);
        self.metrics.live_versions.set(usage.live.cast_signed());
        self.metrics.soft_deleted_versions.set(usage.soft_deleted.cast_signed());
        self.metrics.leader.set(store.cluster().is_none_or(|cluster| cluster.require_leading().is_ok()).into());
    }
}

fn label(name: Option<&RegistryName>) -> String {
    name.map_or("default".to_owned(), |name| name.joined("/"))
}

/// What a path below `/projects/{project}/locations/{location}/schemaRegistries` asks for.
pub(super) enum NamedPath<'a> {
    List { project: &'a str, location: &'a str },
    Registry { name: [&'a str; 3], rest: &'a str },
}

impl<'a> NamedPath<'a> {
    pub fn parse(path: &'a str) -> Option<Self> {
        let (project, rest) = path.strip_prefix("/v1").unwrap_or(path).strip_prefix("/projects/")?.split_once('/')?;
        let (location, rest) = rest.strip_prefix("locations/")?.split_once('/')?;
        let rest = match rest.strip_prefix("schemaRegistries")? {
            "" | "/" => return Some(Self::List { project, location }),
            rest => rest.strip_prefix('/')?,
        };
        let (registry, rest) = rest.find('/').map_or((rest, "/"), |end| rest.split_at(end));
        Some(Self::Registry { name: [project, location, registry], rest })
    }
}
