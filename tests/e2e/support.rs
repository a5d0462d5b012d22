//! What the end-to-end tests share.

use std::time::Duration;

use schemawire::Properties;
pub use test_support::{brokers, fresh_name};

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

/// Waits until `condition` holds.
pub async fn eventually(mut condition: impl AsyncFnMut() -> bool) {
    in_time(async {
        while !condition().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    })
    .await;
}

/// Creates a topic with a fresh name, and returns the name once every partition has a leader.
pub async fn create_topic(prefix: &str, partitions: i32, config: &[(&str, &str)]) -> String {
    let name = fresh_name(prefix);
    test_support::create_topic(&brokers(), &name, partitions, config).await.unwrap();
    name
}
