//! Taking over a topic from Confluent's registry, and running beside it.

use std::collections::HashSet;
use std::time::Duration;

use rdkafka::consumer::{BaseConsumer, Consumer};
use schemawire_registry_server::Record;
use serde_json::{Value, json};

use super::kafka::{NOOP, Topic};
use super::node::{Node, PATIENCE, assert_mentions, wait_until};
use crate::fixtures::{record, recorded_log, schema_key, schema_record, user};
use crate::recordings::{cases, replay};

fn topic_with(records: &[Record]) -> Topic {
    let topic = Topic::fresh();
    topic.create(1, "compact");
    topic.produce(records);
    topic
}

fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}

#[test]
#[ignore = "needs Kafka"]
fn confluents_topic_gives_confluents_answers_and_stays_readable_for_it() {
    let theirs = recorded_log();
    let topic = topic_with(&theirs);
    let node = Node::start(&topic.settings());
    replay(&node, "takeover/answers.jsonl");
    assert_eq!(node.metric("unreadable_records_total"), 0.0);

    let records = topic.records();
    assert_eq!(records[..theirs.len()], theirs);
    let (noops, changes): (Vec<_>, Vec<_>) =
        records[theirs.len()..].iter().partition(|record| record.key.starts_with(br#"{"keytype":"NOOP","magic":0,"#));
    // Compaction would drop ours if they had no value.
    assert!(!noops.is_empty() && noops.iter().all(|record| record.value.is_some()));
    let their_keys: HashSet<_> = theirs.iter().map(|record| &record.key).collect();
    let new_keys: Vec<_> = changes.iter().map(|record| &record.key).filter(|key| !their_keys.contains(key)).collect();
    assert_eq!(new_keys, ["again", "fresh", ":.eu:fresh"].map(|subject| schema_key(subject, 1)).each_ref());
    assert!(changes.iter().any(|record| text(&record.key) == schema_key("Größe", 1) && record.value.is_none()));
}

#[test]
#[ignore = "needs Kafka"]
fn confluents_topic_gives_the_same_answers_after_compaction() {
    let topic = topic_with(&recorded_log());
    Node::lead(&topic.settings()).stop();
    topic.compact();
    assert!(topic.records().len() < cases("takeover/log.jsonl").len());
    replay(&Node::start(&topic.settings()), "takeover/answers.jsonl");
}

#[test]
#[ignore = "needs Kafka"]
fn what_is_deleted_under_an_older_spelling_of_its_key_stays_deleted() {
    let old_key = r#"{"subject":"old","version":1,"magic":0,"keytype":"SCHEMA"}"#;
    let topic = topic_with(&[Record { key: old_key.into(), ..schema_record("old", 1, 7, &user(1)) }]);
    let node = Node::start(&topic.settings());
    node.purge("/subjects/old");
    node.stop();
    topic.compact();

    let node = Node::start(&topic.settings());
    assert_eq!(node.get("/subjects?deleted=true").ok(), json!([]));
    assert_eq!(node.register("new", user(2)), 8);
}

#[test]
#[ignore = "needs Kafka"]
fn start_up_reports_unreadable_records_and_changed_inheritance() {
    let topic = topic_with(&[
        record(r#"{"keytype":"CONFIG","magic":0}"#, Some(r#"{"compatibilityLevel":"FULL"}"#)),
        schema_record(":.eu:users", 1, 1, &user(1)),
        record(&schema_key("broken", 1), Some(r#"{"subject":"broken","version":1,"id":41,"schema":"{\"ty"#)),
        schema_record("users", 1, 2, &user(2)),
    ]);
    let node = Node::start(&topic.settings());
    assert_mentions(&node.process.wait_for_line("at offset 2"), &["ERROR", "malformed"]);
    assert_mentions(&node.process.wait_for_line(":.eu:users"), &["FULL here", "BACKWARD under Confluent"]);
    assert_eq!(node.metric("unreadable_records_total"), 1.0);
    assert_eq!(node.get("/subjects/users/versions/1").ok()["id"], 2);
    assert_eq!(node.register("new", user(3)), 42);
}

#[test]
#[ignore = "needs Kafka"]
fn while_another_registry_holds_the_group_reads_work_and_writes_say_why_not() {
    let topic = topic_with(&[schema_record("users", 1, 1, &user(1))]);
    // It shares no protocol with our nodes, so Kafka refuses them just as it does beside Confluent's.
    let mut config = topic.client();
    let confluent: BaseConsumer =
        config.set("group.id", &topic.name).set("partition.assignment.strategy", "range").create().unwrap();
    confluent.subscribe(&[&topic.name]).unwrap();
    wait_until("the group", || {
        confluent.poll(Duration::from_millis(50));
        confluent.assignment().unwrap().count() == 1
    });

    let node = Node::start(&topic.settings());
    assert_mentions(&node.try_register("users", user(9)).refused(50004), &[&topic.name, "Confluent"]);
    assert!(node.is_ready());
    topic.produce(&[schema_record("users", 2, 2, &user(2))]);
    assert_eq!(node.get("/schemas/ids/2").ok()["schema"], user(2));
    assert_eq!(topic.records().len(), 2);

    drop(confluent);
    assert_eq!(node.register_patiently("users", &user(3)), 3);
}

#[test]
#[ignore = "needs Kafka"]
fn an_ineligible_node_neither_joins_the_group_nor_writes() {
    let topic = topic_with(&[schema_record("users", 1, 1, &user(1))]);
    let observer = Node::start(&topic.settings().with("leader.eligibility", "false"));
    assert_eq!(observer.register("users", user(1)), 1);
    assert_mentions(&observer.try_register("users", user(2)).refused(50004), &["leader.eligibility=false"]);
    assert_eq!(topic.records().len(), 1);
    let client: BaseConsumer = topic.client().create().unwrap();
    let groups = client.fetch_group_list(Some(&topic.name), PATIENCE).unwrap();
    assert!(groups.groups().iter().all(|group| group.members().is_empty()));

    let _leader = Node::lead(&topic.settings());
    assert_eq!(observer.register("users", user(2)), 2);
    assert!(!observer.leads());
}

#[test]
#[ignore = "needs Kafka"]
fn a_leader_puts_up_with_foreign_noops_and_stops_at_anything_else() {
    let topic = Topic::fresh();
    let node = Node::lead(&topic.settings());
    topic.produce(&[record(NOOP, None)]);
    assert_eq!(node.register("users", user(1)), 1);

    topic.produce(&[schema_record("theirs", 1, 2, &user(2))]);
    let why = node.put("/config", json!({ "compatibility": "NONE" })).refused(50001);
    assert_mentions(&why, &["something else wrote", &topic.name, "offset"]);
    node.try_register("users", user(3)).refused(50001);
    assert_eq!(node.get("/schemas/ids/2").ok()["schema"], Value::from(user(2)));
    node.stop();

    let node = Node::start(&topic.settings());
    assert_eq!(node.get("/config").ok()["compatibilityLevel"], "BACKWARD");
    assert_eq!(node.register("users", user(3)), 3);
}
