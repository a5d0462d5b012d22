//! Runs each example as a user would, and checks what it prints.

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use schemawire::testing::TestRegistry;
use schemawire_registry_server::Settings;

use crate::support::{brokers, fresh_name};

pub const BROKERS: &str = "KAFKA_BOOTSTRAP_SERVERS";
pub const REGISTRY: &str = "SCHEMA_REGISTRY_URL";

/// A program that Cargo built beside this test, such as `examples/quickstart`.
pub fn built(program: &str) -> PathBuf {
    let path = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join(program);
    let path = path.with_extension(std::env::consts::EXE_EXTENSION);
    assert!(path.exists(), "{path:?} is missing; `cargo build --workspace --bins --examples` builds it");
    path
}

/// What the example printed, with only the given broker and registry in its environment. It must succeed.
pub fn run_example(name: &str, variables: &[(&str, &str)]) -> String {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new(built(&format!("examples/{name}")));
    command.env_remove(BROKERS).env_remove(REGISTRY).envs(variables.iter().copied());
    let output = log.reopen().unwrap();
    let mut example = command.stdout(output.try_clone().unwrap()).stderr(output).spawn().unwrap();
    let deadline = Instant::now() + Duration::from_secs(180);
    while example.try_wait().unwrap().is_none() {
        if Instant::now() > deadline {
            example.kill().unwrap();
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    let (status, printed) = (example.wait().unwrap(), std::fs::read_to_string(log).unwrap());
    assert!(status.success(), "{name} ended with {status}:\n{printed}");
    printed
}

/// Fails unless `printed` holds each of `parts`, in that order.
#[track_caller]
pub fn assert_prints(printed: &str, parts: &[&str]) {
    let mut rest = printed;
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("{part:?} is missing or out of order in:\n{printed}")).1;
    }
}

const QUICKSTART: &[&str] = &[
    r#"1. Sent Order { id: 7, item: "teapot" }"#,
    r#"{"type":"record","name":"Order","fields":[{"name":"id","type":"long"},{"name":"item","type":"string"}]}"#,
    r#"3. A consumer with a newer struct read Order { id: 7, item: "teapot", note: None }"#,
    "4. A struct with a new required field was refused",
    "give `currency` a default",
];

/// The examples that take their registry from the environment, and what each prints.
pub const EXAMPLES: &[(&str, &[&str])] = &[
    (
        "producer_consumer",
        &[
            r#"AccountKey { id: 1 } is Account { owner: "Ann", cents: 1250 }"#,
            r#"AccountKey { id: 2 } is Account { owner: "Bob", cents: 40 }"#,
            "AccountKey { id: 1 } is deleted",
        ],
    ),
    (
        "evolution",
        &[
            r#"new reader: UserV2 { name: "Ann", email: None, language: "en" }"#,
            r#"old reader: UserV1 { name: "Bob", fax: "" }"#,
            "compatible? false",
            "TYPE_MISMATCH",
        ],
    ),
    (
        "references",
        &[
            r#"Customer { name: "Ann", home: Address { city: "Oslo" } }"#,
            "refers to trade.Address, version 1",
            r#"Supplier { company: "Acme", depot: Address { city: "Turin" } }"#,
            "refers to trade.Address, version 1",
            r#""home":{"city":"Oslo"}"#,
            "refers to address.proto, version 1",
            r#""depot":{"city":"Turin"}"#,
            "refers to address.proto, version 1",
        ],
    ),
    (
        "locked_down",
        &[
            "$ schemactl register",
            "The service wrote and read Invoice { number: 1 }",
            "as set up:",
            "Invoice.note: record Invoice has no such field",
            "auto-registering:",
            "as the release:",
            "error code 42205",
        ],
    ),
    (
        "subject_strategy",
        &[
            "eu.payments-",
            "{ cents: 100 }",
            "us.payments-",
            "{ cents: 250 }",
            r#"Subjects: ["payments-"#,
            r#"-value"]"#,
        ],
    ),
    (
        "pipeline",
        &[
            r#"Row: {"id":9007199254740993,"total":1234567890123456.78,"placed":20000}"#,
            "Tombstone for order-1",
            "Dead letter: ",
            "2 written, 1 dead-lettered",
        ],
    ),
];

#[test]
#[ignore = "needs the built examples: run scripts/test"]
fn the_quickstart_needs_no_broker() {
    let printed = run_example("quickstart", &[]);
    assert_prints(&printed, &["librdkafka's in-process cluster", "with its log in memory"]);
    assert_prints(&printed, QUICKSTART);
}

#[tokio::test]
#[ignore = "needs Kafka: run scripts/test"]
async fn the_quickstart_keeps_its_schema_in_kafka() {
    let printed = run_example("quickstart", &[(BROKERS, &brokers())]);
    assert_prints(&printed, &[&format!("Kafka at {}", brokers()), "with its log in the Kafka topic schemas-"]);
    assert_prints(&printed, QUICKSTART);

    let word_after = |lead: &str| printed.split_once(lead).unwrap().1.split([':', '\n']).next().unwrap();
    let settings = Settings::kafka(&brokers(), word_after("the Kafka topic "), &fresh_name("registry"));
    let restarted = TestRegistry::from_settings(settings.listen(([127, 0, 0, 1], 0).into())).unwrap();
    let latest = restarted.client().latest(word_after("schema under ")).await.unwrap();
    assert_eq!(latest.schema, QUICKSTART[1]);
}

#[test]
#[ignore = "needs the built examples: run scripts/test"]
fn the_examples_need_neither_broker_nor_registry() {
    for (name, parts) in EXAMPLES {
        let printed = run_example(name, &[]);
        assert_prints(&printed, &["with its log in memory"]);
        assert_prints(&printed, parts);
        // Only its own registry has the permissions.
        if *name == "locked_down" {
            assert_prints(&printed, &["auto-registering:", "error code 40301", "as the release:"]);
        }
    }
}

#[tokio::test]
#[ignore = "needs Kafka: run scripts/test"]
async fn keys_and_values_get_a_subject_each_in_the_given_registry() {
    let (registry, (name, parts)) = (TestRegistry::start(), EXAMPLES[0]);
    assert_prints(&run_example(name, &[(BROKERS, &brokers()), (REGISTRY, registry.url())]), parts);
    let subjects = registry.client().subjects(&Default::default()).await.unwrap();
    assert_eq!(
        subjects.iter().map(|subject| subject.rsplit('-').next().unwrap()).collect::<Vec<_>>(),
        ["key", "value"]
    );
}
