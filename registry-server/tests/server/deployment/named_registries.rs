//! Several isolated registries in one server.

use schemawire_registry_core::Properties;
use serde_json::json;

use super::kafka::Topic;
use super::node::{Folder, Node, assert_mentions, command, refusal};
use crate::fixtures::user;
use crate::http_client::Http;
use crate::permissions::{Files, log_in};
use crate::recordings::replay;

const PARENT: &str = "projects/shop/locations/eu/schemaRegistries";

fn with_registries(settings: Properties) -> Properties {
    let settings = settings.with("registries", "shop/eu/live, shop/eu/test, shop/us/live");
    settings.with("registry.shop.eu.test.schema.compatibility.level", "NONE")
}

fn named(node: &Node, name: &str) -> Http {
    Http::new(&format!("{}/v1/{PARENT}/{name}", node.url))
}

fn assert_isolated_and_durable(settings: &Properties) {
    let node = Node::start(settings);
    for (registry, number) in [(Http::clone(&node), 1), (named(&node, "live"), 2), (named(&node, "test"), 3)] {
        assert_eq!(registry.register("users", user(number)), 1);
    }
    named(&node, "live").put("/mode", json!({ "mode": "READONLY" })).ok();
    node.stop();

    let node = Node::start(settings);
    for (registry, number, level, mode) in [
        (Http::clone(&node), 1, "BACKWARD", "READWRITE"),
        (named(&node, "live"), 2, "BACKWARD", "READONLY"),
        (named(&node, "test"), 3, "NONE", "READWRITE"),
    ] {
        assert_eq!(registry.get("/schemas/ids/1").ok()["schema"], user(number));
        assert_eq!(registry.get("/config").ok()["compatibilityLevel"], level);
        assert_eq!(registry.get("/mode").ok()["mode"], mode);
    }
}

#[test]
fn each_has_its_own_file_ids_config_and_mode() {
    let folder = Folder::new();
    assert_isolated_and_durable(&with_registries(folder.settings()));
}

#[test]
#[ignore = "needs Kafka"]
fn each_has_its_own_topic_ids_config_and_mode() {
    let topic = Topic::fresh();
    assert_isolated_and_durable(&with_registries(topic.settings()));
}

#[test]
#[ignore = "needs Kafka"]
fn a_follower_forwards_to_the_same_registry_on_the_leader() {
    let topic = Topic::fresh();
    let settings = topic.settings().with("registries", "shop/eu/live");
    let leader = Node::start(&settings);
    assert_eq!(named(&leader, "live").register("users", user(1)), 1);
    let follower = Node::start(&settings);
    assert_eq!(named(&follower, "live").register("users", user(2)), 2);
    assert_eq!(leader.get("/subjects").ok(), json!([]));
}

#[test]
fn each_is_listed_and_has_the_whole_api_with_or_without_v1() {
    let folder = Folder::new();
    let node = Node::start(&with_registries(folder.settings()));
    let names = ["live", "test"].map(|name| json!({ "name": format!("{PARENT}/{name}") }));
    for base in [format!("/v1/{PARENT}"), format!("/{PARENT}")] {
        assert_eq!(node.get(&base).ok(), json!({ "schemaRegistries": names }));
        node.get(&format!("{base}/missing/subjects")).refused(404);
    }
    replay(&named(&node, "live"), "rest/contexts.jsonl");
    replay(&Http::new(&format!("{}/projects/shop/locations/us/schemaRegistries/live", node.url)), "rest/basics.jsonl");
    assert_eq!(node.get("/subjects?subjectPrefix=:*:").ok(), json!([]));
}

#[test]
fn a_rule_reaches_only_the_registries_that_it_names() {
    let (folder, files) = (Folder::new(), Files::new());
    let rules = json!([{ "who": ["user:ann"], "allow": ["admin"], "subjects": ["*"], "registries": ["shop/eu/test"] }]);
    let settings = with_registries(folder.settings())
        .with("authentication.users.file", files.write("users", format!("ann:{}", bcrypt::hash("secret", 4).unwrap())))
        .with("authorization.permissions.file", files.write("rules", rules));
    let node = Node::start(&settings);
    let ann = |registry: &Http| log_in(registry, "ann", "secret");
    assert_eq!(ann(&named(&node, "test")).register("users", user(1)), 1);
    ann(&named(&node, "live")).try_register("users", user(1)).refused(40301);
    ann(&node).try_register("users", user(1)).refused(40301);
    let listed = ann(&node).get(&format!("/{PARENT}")).ok();
    assert_eq!(listed, json!({ "schemaRegistries": [{ "name": format!("{PARENT}/test") }] }));
    named(&node, "missing").get("/subjects").refused(401);
}

#[test]
fn a_name_that_is_malformed_or_would_share_a_log_stops_start_up() {
    let folder = Folder::new();
    for (names, why) in [("shop/live", "PROJECT/LOCATION"), ("../eu/live", "PROJECT/LOCATION"), ("a/b/c,A/b/c", "two")]
    {
        assert_mentions(&refusal(&mut command(&folder.settings().with("registries", names))), &[why]);
    }
}
