//! Where settings come from, and which stop start-up.

use schemawire_registry_core::Properties;
use serde_json::json;

use super::kafka::Topic;
use super::node::{Folder, Node, assert_mentions, command, refusal};
use crate::fixtures::user;
use crate::permissions::Files;

#[test]
fn flags_win_over_variables_which_win_over_the_file() {
    let (files, [in_file, in_variable, in_flag]) = (Files::new(), [(); 3].map(|()| Folder::new()));
    // As Windows saves it.
    let text = format!(
        "\u{feff}schema.compatibility.level = full \r\n# a comment\r\n\r\nmax.schemas: 5\r\ndata.dir={}\r\n",
        in_file.path()
    );
    let mut command = command(&in_variable.settings().with("max.schemas", "7").with("listeners", "nonsense"));
    command.args([&files.write("server.properties", text), "--data-dir", in_flag.path(), "--listen", "127.0.0.1:0"]);
    let node = Node::run(&mut command);
    assert_eq!(node.get("/config").ok()["compatibilityLevel"], "FULL");
    assert_eq!(node.get("/v1/usage").ok()["available"], 7);
    let is_used = |folder: Folder| std::fs::read_dir(folder.path()).unwrap().next().is_some();
    assert_eq!([in_file, in_variable, in_flag].map(is_used), [false, false, true]);
}

#[test]
fn with_no_folder_given_the_log_is_the_same_from_any_working_directory() {
    let home = Folder::new();
    for number in 1..=2 {
        let elsewhere = Folder::new();
        let node = Node::run(command(&Properties::new()).env("HOME", home.path()).current_dir(elsewhere.path()));
        assert_mentions(&node.process.wait_for_line("keeping the log in"), &[home.path()]);
        assert_eq!(node.register("users", user(number)), u64::from(number));
    }
}

#[test]
#[ignore = "needs Kafka"]
fn confluents_file_and_its_images_variables_work_as_they_are() {
    let (topic, files) = (Topic::fresh(), Files::new());
    let text = format!(
        "kafkastore.bootstrap.servers=PLAINTEXT://{}\nkafkastore.topic={}\nkafkastore.timeout.ms=60000\n\
         kafkastore.topic.replication.factor=3\nkafkastore.request.timeout.ms=60000\nmaster.eligibility=true\n\
         avro.compatibility.level=forward\ninter.instance.protocol=http\nleader.election.sticky=true\ndebug=false\n",
        topic.brokers, topic.name
    );
    let mut command = command(&Properties::new());
    command.arg(files.write("schema-registry.properties", text)).envs([
        ("SCHEMA_REGISTRY_HOST_NAME", "localhost"),
        ("SCHEMA_REGISTRY_SCHEMA_REGISTRY_GROUP_ID", &topic.name),
        ("SCHEMA_REGISTRY_HEAP_OPTS", "-Xmx1g"),
        // Kubernetes sets these for a service that is named schema-registry.
        ("SCHEMA_REGISTRY_PORT", "tcp://127.0.0.1:8081"),
        ("SCHEMA_REGISTRY_SERVICE_HOST", "127.0.0.1"),
    ]);
    let node = Node::run(&mut command);
    assert_eq!(node.register("users", user(1)), 1);
    assert_mentions(&node.process.wait_for_line("this node leads"), &["http://localhost:"]);
    assert_eq!(node.get("/config").ok()["compatibilityLevel"], "FORWARD");
    assert_eq!(node.get("/v1/metadata/id").ok()["scope"]["clusters"]["schema-registry-cluster"], *topic.name);
    node.stop();

    let mut command = super::node::command(&Properties::new());
    command.args(["--bootstrap-servers", &topic.brokers, "--topic", &topic.name, "--group-id", &topic.name]);
    assert_eq!(Node::run(&mut command).get("/subjects").ok(), json!(["users"]));
}

#[test]
fn a_setting_that_could_start_the_wrong_log_stops_start_up() {
    let folder = Folder::new();
    for (key, value, remedy) in [
        ("kafkastore.topic", "_schemas", "names no broker"),
        ("kafkastore.bootstrap.servers", "", "names no broker"),
        ("kafkastore.connection.url", "zookeeper", "names no broker"),
        ("kafka.bootstrap.servers", "broker", "brokers go in kafkastore.bootstrap.servers"),
        ("registry.p.l.unlisted.data.dir", "elsewhere", "listed in registries"),
    ] {
        assert_mentions(&refusal(&mut command(&folder.settings().with(key, value))), &[key, remedy]);
    }
    assert_mentions(&refusal(command(&folder.settings()).args(["--bootstrap-servers", ""])), &["is empty"]);
    assert_mentions(&refusal(command(&folder.settings()).arg("missing.properties")), &["missing.properties"]);
}

#[test]
fn a_security_setting_that_cannot_be_honoured_stops_start_up_with_the_remedy() {
    let folder = Folder::new();
    for (key, value, remedy) in [
        ("resource.extension.class", "com.example.Authorizer", "Java plug-ins cannot run"),
        ("metadata.encoder.secret", "hunter2", "plain text"),
        ("authentication.methods", "BASIC", "spelling"),
        ("security.protocol", "SSL", "put kafkastore. in front"),
        ("ssl.client.authentication", "REQUIRED", "https://"),
        ("listener.name.http.ssl.client.authentication", "REQUIRED", "no HTTPS listener is named"),
        ("listeners", "https://127.0.0.1:0", "ssl.keystore.location"),
    ] {
        let why = refusal(&mut command(&folder.settings().with(key, value)));
        assert!(why.contains(remedy) && !why.contains("hunter2"), "{key}: {why}");
    }

    let files = Files::new();
    let java_store = files.write("trust.jks", "");
    std::fs::write(&java_store, [0xfe, 0xed, 0xfe, 0xed, 0, 0, 0, 2]).unwrap();
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let kafka = Properties::new().with("kafkastore.bootstrap.servers", silent.local_addr().unwrap().to_string());
    for (protocol, key, value, remedy) in [
        ("SSL", "kafkastore.ssl.truststore.location", &*java_store, "keytool -importkeystore"),
        ("SASL_PLAINTEXT", "kafkastore.sasl.kerberos.service.name", "kafka", "SCRAM-SHA-512"),
        ("", "kafkastore.sasl.jaas.config", "PlainLoginModule required password='hunter2';", "security.protocol"),
    ] {
        let why = refusal(&mut command(&kafka.clone().with("kafkastore.security.protocol", protocol).with(key, value)));
        assert!(why.contains(remedy) && !why.contains("hunter2"), "{key}: {why}");
    }
}

#[test]
fn a_secret_that_is_parsed_as_a_key_is_named_only_by_its_line() {
    let (files, folder) = (Files::new(), Folder::new());
    let with_file = |text: &str| {
        let mut command = command(&folder.settings());
        command.args([&files.write("server.properties", text), "--listen", "127.0.0.1:0"]);
        command
    };
    let log = Node::run(&mut with_file("ssl.key.password=\nhunter2\nleader.election.sticky=true")).stop();
    assert_mentions(&log, &["line 2", "leader.election.sticky"]);
    assert!(!log.contains("hunter2"), "{log}");

    for stray in ["hunter2-fips:x", "registry.hunter2", "kafkastore.sasl.passwordhunter2", "oauthbearer.hunter2/x=y"] {
        let why = refusal(&mut with_file(&format!("debug=false\n{stray}")));
        assert!(why.contains("line 2") && !why.contains("hunter2"), "{why}");
    }
}

#[test]
fn a_bad_value_or_a_taken_port_is_named() {
    let folder = Folder::new();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = taken.local_addr().unwrap().to_string();
    for (key, value, named) in [
        ("schema.compatibility.level", "SIDEWAYS", "SIDEWAYS"),
        ("idle.timeout.ms", "30s", "idle.timeout.ms"),
        ("listeners", "http://127.0.0.1", "http://HOST:PORT"),
        ("listeners", &format!("http://{taken}"), &taken),
    ] {
        assert_mentions(&refusal(&mut command(&folder.settings().with(key, value))), &[named]);
    }
}

#[test]
fn browsers_are_let_in_only_from_the_allowed_origins() {
    let folder = Folder::new();
    let node = Node::start(&folder.settings().with("access.control.allow.origin", "https://ui.example"));
    let allowed = |origin| {
        let answer = node.with_header("origin", origin).get("/subjects");
        answer.headers.get("access-control-allow-origin").is_some_and(|allowed| allowed == origin)
    };
    assert_eq!(["https://ui.example", "https://other.example"].map(allowed), [true, false]);
}

#[test]
#[ignore = "needs Kafka"]
fn brokers_win_over_a_folder_unless_it_holds_a_log() {
    let (topic, folder) = (Topic::fresh(), Folder::new());
    let mut both = topic.settings();
    both.extend(folder.settings().iter());
    Node::lead(&both).stop();
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);

    Node::start(&folder.settings()).stop();
    assert_mentions(&refusal(&mut command(&both)), &["schemas.redb", "export and import"]);
}
