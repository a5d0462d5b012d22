//! Reports the keys that nothing reads. Passing over one that protects the registry would leave it open.

use schemawire_registry_core::{Error, Properties, Result};

use super::HostedSettings;
use super::kafka::BROKERS;
use crate::access::Access;
use crate::http::RegistrySettings;
use crate::listener::TLS_KEYS;

/// Keys that a named registry can set for itself, besides `kafkastore.*` and those of its API.
const LOG_KEYS: [&str; 6] = [
    "data.dir",
    "kafkagroup.heartbeat.interval.ms",
    "kafkagroup.session.timeout.ms",
    "leader.eligibility",
    "master.eligibility",
    "schema.registry.group.id",
];

const SERVER_KEYS: [&str; 20] = [
    "access.control.allow.headers",
    "access.control.allow.methods",
    "access.control.allow.origin",
    "host.name",
    "host.port",
    "idle.timeout.ms",
    "inter.instance.listener.name",
    "inter.instance.principals",
    "inter.instance.protocol",
    "leader.read.timeout.ms",
    "listener.protocol.map",
    "listeners",
    "max.requests.in.flight",
    "port",
    "registries",
    "schema.registry.inter.instance.protocol",
    "server.connection.limit",
    "shutdown.graceful.ms",
    "size.limit.filter.enabled",
    "size.limit.filter.max.request.body.size",
];

const PLUGIN_REMEDY: &str = "Java plug-ins cannot run here; use authentication.users.file or \
                             oauthbearer.jwks.endpoint.url with authorization.permissions.file, and remove it";
const PROXY_REMEDY: &str = "have a proxy in front of the server do this, and remove it";
const SPELLING_REMEDY: &str = "check its spelling against the manual, or remove it";

/// Parts of keys that concern security, with what to do instead.
const SECURITY_WORDS: [(&str, &str); 15] = [
    ("resource.extension.class", PLUGIN_REMEDY),
    ("servlet.initializor.classes", PLUGIN_REMEDY),
    ("confluent.schema.registry.auth", PLUGIN_REMEDY),
    ("authorizer", PLUGIN_REMEDY),
    ("metadata.encoder.", "sensitive metadata would be stored in plain text; remove it if that is acceptable"),
    ("csrf.", PROXY_REMEDY),
    ("sni.", PROXY_REMEDY),
    ("response.http.headers.config", PROXY_REMEDY),
    ("authenticat", SPELLING_REMEDY),
    ("authoriz", SPELLING_REMEDY),
    ("oauthbearer.", SPELLING_REMEDY),
    ("fips", "use a build whose cryptography is certified, or remove it"),
    ("sasl.", "put kafkastore. in front of it if it is meant for Kafka, or remove it"),
    ("security.", "put kafkastore. in front of it if it is meant for Kafka, or remove it"),
    ("ssl.", SPELLING_REMEDY),
];

pub(super) fn check(properties: &Properties, registries: &[HostedSettings]) -> Result<()> {
    let prefixes: Vec<_> = registries.iter().filter_map(|hosted| Some(hosted.name.as_ref()?.key_prefix())).collect();
    let is_embedded = properties.non_empty(BROKERS).is_none();
    for (key, value) in properties.iter() {
        let is_known = match prefixes.iter().find_map(|prefix| key.strip_prefix(prefix)) {
            Some(own_key) => is_registry_key(own_key),
            None => is_registry_key(key) || is_server_key(key),
        };
        if is_known {
            continue;
        }
        let asks_for_nothing = value.is_empty() || value.eq_ignore_ascii_case("false");
        let lower_case = key.to_ascii_lowercase();
        let printable_key = properties.printable(key);
        if let Some((_, remedy)) =
            SECURITY_WORDS.iter().find(|(word, _)| !asks_for_nothing && lower_case.contains(word))
        {
            return Err(Error::config(format_args!(
                "the security setting {printable_key:?} cannot be honoured: {remedy}"
            )));
        }
        // Misspelt, either would start an empty registry in the place of the intended one.
        if key.starts_with("registry.") || is_embedded && lower_case.ends_with("bootstrap.servers") {
            return Err(Error::config(format_args!(
                "the setting {printable_key:?} is unknown; brokers go in kafkastore.bootstrap.servers, and a named registry's \
                 own settings in registry.PROJECT.LOCATION.REGISTRY.KEY, for a name that is listed in registries"
            )));
        }
        tracing::warn!(key = &*printable_key, "ignoring a setting that this server does not have");
    }
    Ok(())
}

fn is_registry_key(key: &str) -> bool {
    key.starts_with("kafkastore.") || LOG_KEYS.contains(&key) || RegistrySettings::KEYS.contains(&key)
}

fn is_server_key(key: &str) -> bool {
    let of_one_listener = key.strip_prefix("listener.name.").and_then(|rest| Some(rest.split_once('.')?.1));
    SERVER_KEYS.contains(&key) || Access::KEYS.contains(&key) || TLS_KEYS.contains(&of_one_listener.unwrap_or(key))
}
