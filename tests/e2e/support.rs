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
    use schemawire::kafka::rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};

    let admin: AdminClient<_> =
        schemawire::kafka::client_config(&[("bootstrap.servers", brokers())].into()).unwrap().create().unwrap();
    let name = fresh_name(prefix);
    let topic = NewTopic { config: config.to_vec(), ..NewTopic::new(&name, partitions, TopicReplication::Fixed(1)) };
    admin.create_topics([&topic], &AdminOptions::new()).await.unwrap().remove(0).unwrap();
    for partition in 0..partitions {
        // librdkafka remembers that a topic was unknown until it is made to ask again.
        let is_led = |_| {
            admin.inner().fetch_metadata(Some(&name), Duration::from_secs(5)).is_ok()
                && admin.inner().fetch_watermarks(&name, partition, Duration::from_secs(5)).is_ok()
        };
        assert!((0..600).inspect(|attempt| std::thread::sleep(Duration::from_millis(*attempt.min(&100)))).any(is_led));
    }
    name
}
