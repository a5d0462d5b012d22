//! Brokers that are down, locked or set up wrongly.

use std::net::TcpListener;

use serde_json::json;

use super::certificates::Authority;
use super::kafka::{Broker, Operation, Resource};
use super::node::{Node, assert_mentions, command, refusal, wait_for, wait_until};
use crate::fixtures::user;
use crate::permissions::Files;

/// Repeats a write until it fails for this reason. On a busy machine, the first tries may fail for another.
#[track_caller]
fn wait_for_refusal(node: &Node, reason: &str) {
    wait_until(reason, || {
        let answer = node.try_register("refused", user(0));
        assert!(answer.status >= 500, "{}", answer.body);
        answer.body["message"].as_str().unwrap().contains(reason)
    });
}

#[test]
#[ignore = "needs Kafka"]
fn while_its_own_broker_is_down_reads_go_on_and_writes_fail_until_it_is_back() {
    let broker = Broker::start(&[]);
    let topic = broker.topic();
    let settings = topic.usual_settings();
    let nodes = [Node::lead(&settings), Node::start(&settings), Node::start(&settings)];
    for node in &nodes {
        assert_eq!(node.register_patiently("users", &user(1)), 1);
    }

    broker.stop();
    for node in &nodes {
        wait_until("the node to turn unready", || !node.is_ready());
        node.get("/health/live").ok();
        assert_eq!(node.get("/schemas/ids/1").ok()["schema"], user(1));
        assert_eq!(node.register("users", user(1)), 1);
        // The id may exist for all that this node can tell.
        node.get("/schemas/ids/2").refused(503);
        wait_for_refusal(node, "Kafka is unavailable");
        let why = node.put("/config", json!({ "compatibility": "NONE" })).body;
        assert_mentions(why["message"].as_str().unwrap(), &["Kafka is unavailable"]);
    }
    let [first, second, third] = nodes;
    third.stop();

    broker.resume();
    for (node, number) in [(&first, 2), (&second, 3)] {
        assert_eq!(node.register_patiently("users", &user(number)), u64::from(number));
        wait_until("the node to turn ready", || node.is_ready());
    }
}

#[test]
#[ignore = "needs Kafka"]
fn if_its_own_broker_cannot_run_transactions_writes_name_the_setting() {
    // Kafka's defaults, which one broker cannot meet.
    let broker = Broker::start(&["transaction.state.log.replication.factor=3", "transaction.state.log.min.isr=2"]);
    let topic = broker.topic();
    let node = Node::start(&topic.usual_settings());
    assert_eq!(node.get("/subjects").ok(), json!([]));
    node.process.wait_for_line("transaction.state.log.replication.factor");
    wait_for_refusal(&node, "transaction.state.log.replication.factor");
}

#[test]
#[ignore = "needs Kafka"]
fn its_own_broker_is_reached_over_sasl_ssl_and_refusals_name_the_remedy() {
    const MODULES: &str = "org.apache.kafka.common.security";
    let (files, authority) = (Files::new(), Authority::new());
    let (server, client) = (authority.issue("127.0.0.1"), authority.issue("registry"));
    let trusted = files.write("authority.pem", authority.pem());
    // Below the ephemeral range, where nothing takes the port while the broker starts.
    let free = || TcpListener::bind(("127.0.0.1", fastrand::u16(10_000..12_000))).ok()?.local_addr().ok();
    let address = wait_for("a free port", free);
    let broker = Broker::start(&[
        "--scram",
        "registry=secret",
        &format!("listeners=SASL_SSL://{address}"),
        "listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
        "sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512",
        &format!(
            "listener.name.sasl_ssl.plain.sasl.jaas.config={MODULES}.plain.PlainLoginModule required \
             user_registry=\"secret\" user_guest=\"secret\";"
        ),
        &format!("listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config={MODULES}.scram.ScramLoginModule required;"),
        "listener.name.sasl_ssl.ssl.client.auth=required",
        "ssl.keystore.type=PEM",
        &format!("ssl.keystore.location={}", files.write("server.pem", server.key + &server.certificate)),
        "ssl.truststore.type=PEM",
        &format!("ssl.truststore.location={trusted}"),
        "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users=User:ANONYMOUS;User:registry",
    ]);
    let key_store = files.write("registry.p12", "");
    std::fs::write(&key_store, client.key_store("opens")).unwrap();
    let topic = broker.topic();
    let settings = |mechanism: &str, module: &str, name: &str, password: &str| {
        let login = format!("{MODULES}.{module} required username=\"{name}\" password=\"{password}\";");
        let mut settings = topic.settings();
        settings.extend([
            ("kafkastore.bootstrap.servers", &*format!("SASL_SSL://{address}")),
            ("kafkastore.security.protocol", "SASL_SSL"),
            ("kafkastore.sasl.mechanism", mechanism),
            ("kafkastore.sasl.jaas.config", &login),
            ("kafkastore.ssl.truststore.type", "PEM"),
            ("kafkastore.ssl.truststore.location", &trusted),
            ("kafkastore.ssl.keystore.location", &key_store),
            ("kafkastore.ssl.keystore.password", "opens"),
        ]);
        settings
    };
    let plain = |name, password| settings("PLAIN", "plain.PlainLoginModule", name, password);

    let leader = Node::lead(&settings("SCRAM-SHA-512", "scram.ScramLoginModule", "registry", "secret"));
    let follower = Node::start(&plain("registry", "secret"));
    assert_eq!(follower.register("users", user(1)), 1);
    assert!(!leader.stop().contains("secret"));

    let why = refusal(&mut command(&plain("registry", "hunter2")));
    assert!(why.contains("check the kafkastore.sasl settings") && !why.contains("hunter2"), "{why}");
    let stranger = files.write("stranger.pem", Authority::new().pem());
    let distrustful = plain("registry", "secret").with("kafkastore.ssl.truststore.location", stranger);
    assert_mentions(&refusal(&mut command(&distrustful)), &["check the kafkastore.ssl settings"]);

    // Each missing permission is named in turn, and a running node notices when it is granted.
    follower.stop();
    let guest = plain("guest", "secret").with("kafkastore.timeout.ms", "15000");
    let guest = guest.with("kafkagroup.session.timeout.ms", "10000");
    for (operation, remedy) in [
        (Operation::Write, "Describe, DescribeConfigs, Read and Write on the topic"),
        (Operation::DescribeConfigs, "DescribeConfigs on it"),
        (Operation::Read, "Read on it"),
    ] {
        wait_until(remedy, || refusal(&mut command(&guest)).contains(remedy));
        broker.allow("guest", operation, Resource::Topic, &topic.name);
    }
    let node = Node::start(&guest);
    wait_for_refusal(&node, "Read on that group");
    broker.allow("guest", Operation::Read, Resource::Group, &topic.name);
    let transactional_id = format!("schemawire-{}", topic.name);
    node.process.wait_for_line(&format!("Write and Describe on the transactional id {transactional_id}"));
    broker.allow("guest", Operation::Write, Resource::TransactionalId, &transactional_id);
    assert_eq!(node.register_patiently("users", &user(2)), 2);
}
