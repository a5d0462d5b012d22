//! Several nodes on one topic: forwarding, reading on followers, and handing leadership on.

use std::collections::BTreeSet;
use std::thread;

use serde_json::json;

use super::kafka::Topic;
use super::node::{Folder, Node, assert_mentions, wait_until};
use crate::fixtures::{record, user};
use crate::permissions::{Files, log_in};

/// A node that can only forward, on a log which says that the leader is at this address.
fn follower_of(topic: &Topic, address: impl FnOnce(&Node) -> String) -> (Node, String) {
    let settings = topic.usual_settings().with("kafkastore.timeout.ms", "10000").with("leader.eligibility", "false");
    let follower = Node::start(&settings);
    let address = address(&follower);
    let announcement = json!({ "address": address }).to_string();
    topic.produce(&[record(r#"{"keytype":"NOOP","magic":0,"schemawire":"leader"}"#, Some(&announcement))]);
    (follower, address)
}

#[test]
#[ignore = "needs Kafka"]
fn every_node_knows_an_id_as_soon_as_any_has_acknowledged_it() {
    let topic = Topic::fresh();
    let nodes = [Node::lead(&topic.settings()), Node::start(&topic.settings()), Node::start(&topic.settings())];
    for number in 1..=30 {
        let [writer, reader] = [number, number + 1].map(|at| &nodes[at as usize % 3]);
        assert_eq!(writer.register("users", user(number)), u64::from(number));
        // No miss prompts this one to catch up.
        assert_eq!(writer.get("/subjects/users/versions/latest").ok()["version"], number);
        assert_eq!(reader.get(&format!("/schemas/ids/{number}")).ok()["schema"], user(number));
    }
    // Nodes that join leave the leader in place.
    assert_eq!(nodes.each_ref().map(|node| node.process.log().contains("this node leads")), [true, false, false]);
}

#[test]
#[ignore = "needs Kafka"]
fn writers_on_all_nodes_at_once_get_distinct_ids_and_versions() {
    let topic = Topic::fresh();
    let nodes = [Node::lead(&topic.settings()), Node::start(&topic.settings())];
    let answers: Vec<_> = thread::scope(|scope| {
        let write = |number: u32| nodes[number as usize % 2].try_register("users", user(number)).ok();
        let writers: Vec<_> = (0..40).map(|number| scope.spawn(move || write(number))).collect();
        writers.into_iter().map(|writer| writer.join().unwrap()).collect()
    });
    for field in ["id", "version"] {
        let given: BTreeSet<_> = answers.iter().map(|answer| answer[field].as_u64().unwrap()).collect();
        assert_eq!(given, (1..=40).collect());
    }
}

#[test]
#[ignore = "needs Kafka"]
fn a_write_is_forwarded_once_as_its_caller_with_its_request_id() {
    let (topic, files) = (Topic::fresh(), Files::new());
    let rules = |subjects| json!([{ "who": ["user:ann"], "allow": ["create"], "subjects": [subjects] }]);
    let users = files.write("users", format!("ann:{}", bcrypt::hash("secret", 4).unwrap()));
    let settings = |name, subjects| {
        let rules = files.write(name, rules(subjects));
        topic.settings().with("authentication.users.file", &users).with("authorization.permissions.file", rules)
    };
    let leader = Node::lead(&settings("narrow", "ann-*"));
    let follower = Node::start(&settings("wide", "*"));

    let ann = log_in(&follower, "ann", "secret");
    assert_eq!(ann.with_header("x-request-id", "from-ann").register("ann-%2F..%20%F0%9F%98%80", user(1)), 1);
    assert_eq!(ann.get("/subjects").ok(), json!(["ann-/.. 😀"]));
    // The follower would allow this one.
    ann.try_register("bob-users", user(2)).refused(40301);
    follower.try_register("ann-users", user(2)).refused(401);

    assert_mentions(&leader.process.wait_for_line("changed the registry"), &["user:ann", "from-ann"]);
    assert!(!follower.stop().contains("changed the registry"));
    assert_eq!(leader.stop().matches("changed the registry").count(), 1);
}

#[test]
#[ignore = "needs Kafka"]
fn a_leaders_address_that_leads_back_or_nowhere_is_named_and_reads_go_on() {
    let topic = Topic::fresh();
    let (follower, address) = follower_of(&topic, |follower| follower.url.clone());
    assert_mentions(&follower.try_register("users", user(1)).refused(50003), &[&address, "back to this node"]);
    assert_eq!(follower.get("/subjects").ok(), json!([]));

    // A label of more than 63 letters cannot be put into a query, so no name server is asked.
    let (follower, address) = follower_of(&topic, |_| format!("http://{}.invalid:8081", "x".repeat(64)));
    assert_mentions(&follower.try_register("users", user(1)).refused(50003), &[&address, "host.name"]);
    assert_eq!(follower.get("/subjects").ok(), json!([]));
}

#[test]
#[ignore = "needs Kafka"]
fn another_registry_at_a_dead_leaders_address_takes_none_of_its_writes() {
    let (other_topic, folder) = (Topic::fresh(), Folder::new());
    thread::scope(|scope| {
        for settings in [other_topic.settings(), folder.settings()] {
            scope.spawn(move || {
                let (topic, stranger) = (Topic::fresh(), Node::start(&settings));
                let (follower, address) = follower_of(&topic, |_| stranger.url.clone());
                assert_mentions(&follower.try_register("users", user(1)).refused(50003), &[&address, "does not lead"]);
                assert_eq!(stranger.get("/subjects").ok(), json!([]));
            });
        }
    });
}

#[test]
#[ignore = "needs Kafka"]
fn a_leader_that_stops_hands_on_without_waiting_for_its_session_or_a_slow_client() {
    let topic = Topic::fresh();
    let settings = topic.settings().with("kafkagroup.session.timeout.ms", "250000");
    let patient = settings.clone().with("shutdown.graceful.ms", "600000").with("idle.timeout.ms", "600000");
    let mut leader = Node::lead(&patient);
    let follower = Node::start(&settings);
    assert_eq!(follower.register("users", user(1)), 1);

    let finish = leader.begin_registration("users", &user(3));
    leader.process.signal("TERM");
    wait_until("the follower to lead", || follower.leads());
    assert_eq!(follower.register("users", user(2)), 2);
    assert_mentions(&finish(), &["200 OK", r#""id":3"#]);
    assert!(leader.process.wait_for_exit().success());
}

#[test]
#[ignore = "needs Kafka"]
fn a_write_during_an_election_waits_for_the_new_leader() {
    let topic = Topic::fresh();
    let leader = Node::lead(&topic.settings().with("kafkagroup.session.timeout.ms", "6000"));
    let follower = Node::start(&topic.settings());
    drop(leader);
    assert_eq!(follower.register("users", user(1)), 1);
    assert!(follower.leads());
}

#[test]
#[ignore = "needs Kafka"]
fn of_the_writes_that_a_frozen_leader_never_answers_only_registrations_go_to_its_successor() {
    let topic = Topic::fresh();
    let leader = Node::lead(&topic.settings().with("kafkagroup.session.timeout.ms", "10000"));
    let follower = Node::start(&topic.settings());
    follower.register("old", user(1));
    leader.process.signal("STOP");
    thread::scope(|scope| {
        let deletion = scope.spawn(|| follower.delete("/subjects/old"));
        assert_eq!(follower.register("new", user(2)), 2);
        assert_mentions(&deletion.join().unwrap().refused(50003), &["may or may not have taken effect"]);
    });
    leader.process.signal("CONT");
    assert_eq!(leader.register_patiently("new", &user(3)), 3);
    assert_eq!(follower.get("/subjects").ok(), json!(["new", "old"]));
}

#[test]
#[ignore = "needs Kafka"]
fn leaders_of_two_groups_on_one_topic_stop_fencing_each_other_and_say_why() {
    let topic = Topic::fresh();
    let first = Node::lead(&topic.settings());
    let second = Node::lead(&topic.settings().with("schema.registry.group.id", format!("{}-other", topic.name)));
    let has_halted = |node: &Node| node.process.log().contains("stopped writing");
    wait_until("one of them to give up", || has_halted(&first) || has_halted(&second));
    let halted = if has_halted(&first) { &first } else { &second };
    assert_mentions(&halted.try_register("users", user(1)).refused(50001), &["schema.registry.group.id"]);
}
