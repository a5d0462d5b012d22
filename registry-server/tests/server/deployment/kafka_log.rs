//! One node whose log is a Kafka topic.

use std::thread;

use rdkafka::Offset;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::producer::{BaseProducer, Producer};
use serde_json::json;

use super::kafka::Topic;
use super::node::{Node, PATIENCE, assert_mentions, command, refusal, retried, wait_until};
use crate::fixtures::{referrer, schema_record, user};
use crate::recordings::{files, replay};

/// An Avro record of about this many bytes.
fn schema_of_size(bytes: usize) -> String {
    format!(r#"{{"type":"record","name":"Large","doc":"{}","fields":[]}}"#, "x".repeat(bytes))
}

#[test]
#[ignore = "needs Kafka"]
fn a_missing_topic_is_created_compacted_whatever_the_settings_say() {
    let topic = Topic::fresh();
    let settings = topic.settings().with("kafkastore.topic.config.cleanup.policy", "delete");
    let node = Node::start(&settings.with("kafkastore.topic.config.segment.ms", "3600000"));
    // Sent before the election is over.
    assert_eq!(node.register("users", user(1)), 1);
    assert_eq!(topic.config("cleanup.policy").unwrap(), "compact");
    assert_eq!(topic.config("segment.ms").unwrap(), "3600000");
    let client: BaseConsumer = topic.client().create().unwrap();
    assert_eq!(client.fetch_metadata(Some(&topic.name), PATIENCE).unwrap().topics()[0].partitions().len(), 1);
}

#[test]
#[ignore = "needs Kafka"]
fn a_topic_that_would_lose_records_or_their_order_is_refused() {
    for (partitions, policy, why) in [
        (1, "delete", "set cleanup.policy=compact"),
        (1, "compact,delete", "set cleanup.policy=compact"),
        (3, "compact", "has 3 partitions"),
    ] {
        let topic = Topic::fresh();
        topic.create(partitions, policy);
        assert_mentions(&refusal(&mut command(&topic.settings())), &[&topic.name, why]);
    }
}

#[test]
#[ignore = "needs Kafka"]
fn killed_and_restarted_it_has_the_same_state_and_carries_on() {
    let topic = Topic::fresh();
    let node = Node::lead(&topic.settings().with("kafkagroup.session.timeout.ms", "10000"));
    node.register("users", user(1));
    node.register("users", user(2));
    node.register("orders", referrer("Order", "users", 1));
    node.register(":.eu:users", user(3));
    node.delete("/subjects/users/versions/2").ok();
    node.put("/config/orders", json!({ "compatibility": "FULL" })).ok();
    node.put("/mode/orders", json!({ "mode": "READONLY" })).ok();
    let state = |node: &Node| {
        let paths = ["/config/orders", "/mode/orders", "/contexts", "/subjects/users/versions", "/v1/usage"];
        (node.versions(), paths.map(|path| node.get(path).ok()))
    };
    let before = state(&node);
    assert_eq!(before.0.len(), 4);
    drop(node);

    let node = Node::start(&topic.settings());
    assert_eq!(state(&node), before);
    // This waits for the dead node's session to end.
    assert_eq!(node.register("users", user(4)), 4);
}

#[test]
#[ignore = "needs Kafka"]
fn recorded_requests_get_the_recorded_answers() {
    thread::scope(|scope| {
        for file in files("rest") {
            scope.spawn(move || {
                let topic = Topic::fresh();
                replay(&Node::start(&topic.settings()), &file);
            });
        }
    });
}

#[test]
#[ignore = "needs Kafka"]
fn compaction_frees_what_a_cleanup_removed_and_its_ids_stay_used() {
    let topic = Topic::fresh();
    let node = Node::start(&topic.settings());
    for number in 1..=3 {
        node.register("users", user(number));
    }
    assert_eq!(node.register("highest", user(4)), 4);
    node.delete("/cleanup/by/latest/version").ok();
    node.send("DELETE", "/cleanup/by/timestamp?subjectPrefix=highest", &json!({ "timestamp": 1_u64 << 50 })).ok();
    topic.compact();

    let records = topic.records();
    let schemas = records.iter().filter(|record| record.key.starts_with(br#"{"keytype":"SCHEMA""#));
    let keys: Vec<_> = schemas.map(|record| &record.key).collect();
    assert_eq!(keys, [r#"{"keytype":"SCHEMA","subject":"users","version":3,"magic":1}"#]);
    node.stop();

    let node = Node::start(&topic.settings());
    assert_eq!(node.get("/subjects/users/versions").ok(), json!([3]));
    node.get("/schemas/ids/4").refused(40403);
    assert_eq!(node.register("highest", user(5)), 5);
}

#[test]
#[ignore = "needs Kafka"]
fn replay_starts_at_the_beginning_whatever_the_group_has_committed() {
    let topic = Topic::fresh();
    topic.create(1, "compact");
    topic.produce(&[schema_record("users", 1, 1, &user(1)), schema_record("users", 2, 2, &user(2))]);
    let earlier_reader: BaseConsumer = topic.client().set("group.id", &topic.name).create().unwrap();
    wait_until("the commit", || earlier_reader.commit(&topic.position(Offset::Offset(2)), CommitMode::Sync).is_ok());

    let node = Node::start(&topic.settings().with("kafkastore.auto.offset.reset", "latest"));
    assert_eq!(node.get("/subjects/users/versions").ok(), json!([1, 2]));
}

#[test]
#[ignore = "needs Kafka"]
fn a_predecessors_open_transaction_is_aborted_and_never_read() {
    let topic = Topic::fresh();
    topic.create(1, "compact");
    let mut config = topic.client();
    config.set("transactional.id", format!("schemawire-{}", topic.name)).set("transaction.timeout.ms", "600000");
    let predecessor: BaseProducer = config.create().unwrap();
    predecessor.init_transactions(PATIENCE).unwrap();
    predecessor.begin_transaction().unwrap();
    topic.send(&predecessor, &[schema_record("late", 1, 1, &user(1))]);

    let node = Node::start(&topic.settings().with("kafkastore.isolation.level", "read_uncommitted"));
    assert_eq!(node.register("users", user(2)), 1);
    assert!(predecessor.commit_transaction(PATIENCE).is_err());
    node.stop();
    assert_eq!(Node::start(&topic.settings()).get("/subjects").ok(), json!(["users"]));
}

#[test]
#[ignore = "needs Kafka"]
fn a_schema_too_large_for_the_topic_is_refused_even_if_the_limit_was_just_lowered() {
    let topic = Topic::fresh();
    let node = Node::start(&topic.settings());
    assert_eq!(node.register("fits", schema_of_size(1_000_000)), 1);
    assert_mentions(&node.try_register("large", schema_of_size(1_100_000)).refused(42209), &["max.message.bytes"]);

    topic.configure(&[("max.message.bytes", "10000")]);
    let mut size = 20_000;
    // The broker shows a new limit a moment before it enforces it.
    wait_until("a refusal", || {
        size += 1;
        let answer = node.try_register("large", schema_of_size(size));
        answer.status != 200 && answer.refused(42209).contains("max.message.bytes")
    });
    node.register("small", user(1));
}

#[test]
#[ignore = "needs Kafka"]
fn thousands_of_subjects_that_share_a_large_schema_hold_it_once() {
    const SUBJECTS: usize = 5000;
    const BYTES: usize = 16_000;
    let topic = Topic::fresh();
    let settings = topic.settings().with("leader.eligibility", "false");
    let empty = Node::start(&settings).process.resident_bytes();
    let schema = schema_of_size(BYTES);
    topic.produce(&Vec::from_iter((0..SUBJECTS).map(|at| schema_record(&format!("s{at:04}"), 1, 1, &schema))));

    let node = Node::start(&settings);
    let grown = node.process.resident_bytes().saturating_sub(empty);
    assert!(grown < SUBJECTS * BYTES / 2, "the replay took {grown} bytes");
    assert_eq!(node.get("/v1/usage").ok()["live"], SUBJECTS);
    assert_eq!(retried(|| node.get("/subjects?offset=4998&limit=5")).ok(), json!(["s4998", "s4999"]));
}
