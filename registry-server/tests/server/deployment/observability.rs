//! Health, metrics, logs and request ids.

use std::net::TcpListener;

use schemawire_registry_core::Properties;
use serde_json::{Value, json};

use super::node::{Folder, Node, assert_mentions, command, refusal};
use crate::fixtures::user;

#[test]
fn until_the_log_is_replayed_a_node_is_live_and_unready_and_never_says_not_found() {
    let silent_broker = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent_broker.local_addr().unwrap().to_string();
    let settings = Properties::new().with("kafkastore.bootstrap.servers", &address);
    let node = Node::listening(&mut command(&settings.clone().with("kafkastore.init.timeout.ms", "600000")));
    node.get("/health/live").ok();
    assert_mentions(&node.get("/health/ready").refused(503), &["replaying"]);
    assert_eq!(node.metric("ready"), 0.0);
    node.get("/schemas/ids/1").refused(503);
    assert_mentions(&node.stop(), &["a request failed", "still replaying"]);

    let why = refusal(&mut command(&settings.with("kafkastore.init.timeout.ms", "1")));
    assert_mentions(&why, &[&address, "kafkastore.init.timeout.ms"]);
}

#[test]
fn metrics_count_versions_commits_and_requests() {
    let folder = Folder::new();
    let node = Node::start(&folder.settings());
    assert!(node.is_ready());
    node.register("users", user(1));
    node.register("users", user(2));
    node.delete("/subjects/users/versions/1").ok();
    node.get("/schemas/ids/9").refused(40403);
    node.send("BREW", "/subjects", &Value::Null).refused(405);

    let names = ["ready", "leader", "live_versions", "soft_deleted_versions", "commits_total", "failed_commits_total"];
    assert_eq!(names.map(|name| node.metric(name)), [1.0, 1.0, 1.0, 1.0, 3.0, 0.0]);
    for (method, status, count) in [("POST", 200, 2.0), ("GET", 404, 1.0), ("other", 405, 1.0)] {
        let name = format!("request_duration_seconds_count{{method=\"{method}\",status=\"{status}\"}}");
        assert_eq!(node.sample(&name), Some(count));
    }
}

#[test]
fn every_answer_has_a_request_id_that_the_structured_log_repeats() {
    let folder = Folder::new();
    let node = Node::run(command(&folder.settings()).args(["--log-format", "json"]));
    let id_of = |given: &str| {
        let client = if given.is_empty() { node.clone() } else { node.with_header("x-request-id", given) };
        client.get("/missing").headers["x-request-id"].to_str().unwrap().to_owned()
    };
    assert_ne!(id_of(""), id_of(""));
    assert_eq!(id_of("mine"), "mine");
    assert!(id_of(&"long".repeat(100)).len() < 100);

    let id = r#"one", "who": "someone else"#;
    node.with_header("x-request-id", id).put("/config", json!({ "compatibility": "FULL" })).ok();
    let lines: Vec<Value> = node.stop().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let change = lines.iter().find(|line| line["target"] == "audit").unwrap();
    assert_eq!((&change["span"]["request_id"], &change["request"]), (&json!(id), &json!("PUT /config")));
}
