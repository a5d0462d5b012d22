//! What the end-to-end tests share.

use std::time::Duration;

use schemawire::Properties;

/// The address of the broker that `scripts/test` started.
pub fn brokers() -> String {
    std::env::var("KAFKA_BOOTSTRAP_SERVERS").expect("KAFKA_BOOTSTRAP_SERVERS must name a broker")
}

/// A topic or group name that no other run has used.
pub fn fresh_name(prefix: &str) -> String {
    format!("{prefix}-{:016x}", fastrand::u64(..))
}

/// Settings for a producer, and for a consumer in a new group that reads from the start.
pub fn client_properties(registry_url: &str) -> Properties {
    Properties::from([
        ("bootstrap.servers", brokers().as_str()),
        ("schema.registry.url", registry_url),
        ("group.id", &fresh_name("group")),
        ("auto.offset.reset", "earliest"),
    ])
}

/// Fails the test, rather than hang it, if `future` never ends.
pub async fn in_time<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), future).await.expect("nothing happened for a minute")
}
