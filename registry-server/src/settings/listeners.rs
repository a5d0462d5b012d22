//! Where the server listens, and how the other nodes reach it.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use schemawire_registry_core::{Error, Properties, Result, TlsMaterial, https_config};

use super::items;
use crate::cluster::PeerSettings;
use crate::listener::{asks_for_certificates, server_config};

pub(super) const LISTENERS: &str = "listeners";

pub(crate) struct Network {
    pub listeners: Vec<ListenerSettings>,
    /// Which listener the other nodes use.
    pub peer_listener: usize,
    pub advertised: Advertised,
    pub peers: PeerSettings,
}

pub(crate) struct ListenerSettings {
    /// `host:port`, to be resolved.
    pub address: String,
    pub tls: Option<Arc<rustls::ServerConfig>>,
    name: String,
    /// The server's settings, under this listener's own.
    properties: Properties,
}

pub(crate) struct Advertised {
    host: Option<String>,
    port: Option<u16>,
}

impl Network {
    pub(super) fn from_properties(properties: &Properties, idle_timeout: Duration) -> Result<Self> {
        let listeners = match (properties.non_empty(LISTENERS), properties.non_empty("port")) {
            (Some(listeners), _) => listeners.to_owned(),
            // Kubernetes sets SCHEMA_REGISTRY_PORT to a tcp:// address if a service is named schema-registry.
            (None, Some(port)) if !port.starts_with("tcp://") => format!("http://0.0.0.0:{port}"),
            (None, _) => "http://127.0.0.1:8081".to_owned(),
        };
        let listeners = items(&listeners).map(|url| ListenerSettings::parse(url, properties));
        let listeners = listeners.collect::<Result<Vec<_>>>()?;
        require_use_of_tls_settings(&listeners, properties)?;
        let peer_listener = peer_listener(&listeners, properties)?;
        let advertised = Advertised {
            host: properties.non_empty("host.name").map(str::to_owned),
            port: properties.parsed("host.port")?,
        };
        let peers = listeners[peer_listener].peer_settings(idle_timeout)?;
        Ok(Self { listeners, peer_listener, advertised, peers })
    }
}

fn require_use_of_tls_settings(listeners: &[ListenerSettings], properties: &Properties) -> Result<()> {
    let secure = || listeners.iter().filter(|listener| listener.tls.is_some());
    let has_key = ["ssl.keystore.location", "ssl.keystore.key"].iter().any(|key| properties.non_empty(key).is_some());
    if secure().next().is_none() && (has_key || asks_for_certificates(properties)?.is_some()) {
        return Err(Error::config(
            "the ssl settings have no effect without an https:// entry in listeners; add one, or remove them",
        ));
    }
    for (key, _) in properties.below("listener.name.").iter() {
        let name = key.split('.').next().unwrap_or_default();
        if !secure().any(|listener| listener.name == name) {
            return Err(Error::config(format_args!(
                "listener.name.{name}.* has no effect, since no HTTPS listener is named {name:?}; \
                 write a listener's name in lower case, or remove the setting"
            )));
        }
    }
    Ok(())
}

fn peer_listener(listeners: &[ListenerSettings], properties: &Properties) -> Result<usize> {
    let name = properties.non_empty("inter.instance.listener.name");
    let protocol = properties.non_empty("inter.instance.protocol");
    let protocol = protocol.or(properties.non_empty("schema.registry.inter.instance.protocol"));
    let speaks = |scheme: &str| listeners.iter().rposition(|listener| listener.scheme().eq_ignore_ascii_case(scheme));
    let found = match (name, protocol) {
        (Some(name), _) => listeners.iter().position(|listener| listener.name.eq_ignore_ascii_case(name)),
        (None, Some(protocol)) => speaks(protocol),
        (None, None) => speaks("http").or(speaks("https")),
    };
    found.ok_or_else(|| {
        Error::config("no entry of listeners fits inter.instance.listener.name or inter.instance.protocol")
    })
}

impl ListenerSettings {
    /// Reads `http://host:port`, `https://host:port`, or `NAME://host:port` with a name from `listener.protocol.map`.
    fn parse(url: &str, server: &Properties) -> Result<Self> {
        let invalid = |why| Error::config(format_args!("{LISTENERS} cannot hold {url:?}: {why}"));
        let parts = url.trim_end_matches('/').split_once("://").and_then(|(name, address)| {
            let (host, port) = address.rsplit_once(':')?;
            Some((name.to_ascii_lowercase(), if host.is_empty() { "0.0.0.0" } else { host }, port.parse::<u16>().ok()?))
        });
        let (name, host, port) = parts.ok_or_else(|| invalid("write it as http://HOST:PORT"))?;
        let mut mapped =
            items(server.get("listener.protocol.map").unwrap_or_default()).filter_map(|pair| pair.split_once(':'));
        let scheme = mapped.find(|(mapped, _)| mapped.eq_ignore_ascii_case(&name)).map_or(&*name, |(_, scheme)| scheme);
        let mut properties = server.clone();
        properties.extend(server.below(&format!("listener.name.{name}.")).iter());
        let tls = match scheme.to_ascii_lowercase().as_str() {
            "http" => None,
            "https" => Some(Arc::new(server_config(&properties).map_err(|error| error.context(url))?)),
            _ => return Err(invalid("use http, https or a name from listener.protocol.map")),
        };
        Ok(Self { address: format!("{host}:{port}"), tls, name, properties })
    }

    pub fn scheme(&self) -> &'static str {
        if self.tls.is_some() { "https" } else { "http" }
    }

    /// A node shows the leader the certificate that it serves with, and trusts what its listener trusts.
    fn peer_settings(&self, idle_timeout: Duration) -> Result<PeerSettings> {
        let properties = &self.properties;
        let material =
            if self.tls.is_some() { TlsMaterial::from_properties(properties)? } else { TlsMaterial::default() };
        let is_clustered = properties.non_empty(super::kafka::BROKERS).is_some();
        let checks_host =
            material.trusted.is_empty() || properties.get("ssl.endpoint.identification.algorithm") != Some("");
        let subjects = properties.get("inter.instance.principals").unwrap_or_default().split(';').map(str::trim);
        Ok(PeerSettings {
            tls: Arc::new(https_config(&material, self.tls.is_some() && is_clustered, checks_host)?),
            own_certificate: material.identity.map(|identity| Bytes::copy_from_slice(&identity.chain[0])),
            subjects: subjects.filter(|subject| !subject.is_empty()).map(str::to_owned).collect(),
            answer_timeout: properties.millis("leader.read.timeout.ms")?.unwrap_or(Duration::from_secs(60)),
            idle_timeout,
        })
    }
}

impl Advertised {
    /// This node's URL for the others, given where their listener is bound.
    pub fn url(&self, scheme: &str, bound: SocketAddr) -> String {
        let host = self.host.clone().unwrap_or_else(|| match hostname::get() {
            Ok(name) if bound.ip().is_unspecified() => name.to_string_lossy().into_owned(),
            _ => bound.ip().to_string(),
        });
        let port = self.port.unwrap_or(bound.port());
        match host.parse::<IpAddr>() {
            Ok(ip) => format!("{scheme}://{}", SocketAddr::new(ip, port)),
            Err(_) => format!("{scheme}://{host}:{port}"),
        }
    }
}
