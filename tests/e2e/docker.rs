//! The server's binary, with the environment that the Dockerfile and `examples/docker-compose.yml` give it.

use std::process::{Child, Command};

use schemawire::Client;
use tempfile::NamedTempFile;

use crate::examples::{BROKERS, EXAMPLES, REGISTRY, assert_prints, built, run_example};
use crate::orders::{Order, register, request};
use crate::support::{brokers, eventually, fresh_name};

const DOCKERFILE: &str = include_str!("../../Dockerfile");
const COMPOSE: &str = include_str!("../../examples/docker-compose.yml");

fn instructions(name: &str) -> impl Iterator<Item = &'static str> {
    DOCKERFILE.lines().filter_map(move |line| line.strip_prefix(name)?.strip_prefix(' '))
}

fn image_variables() -> impl Iterator<Item = (&'static str, &'static str)> {
    instructions("ENV").map(|pair| pair.split_once('=').unwrap())
}

fn compose_variables() -> impl Iterator<Item = (&'static str, &'static str)> {
    let service = COMPOSE.lines().skip_while(|line| *line != "  registry:");
    let below = service.skip_while(|line| line.trim() != "environment:").skip(1);
    below.map_while(|line| line.strip_prefix("      ")?.split_once(": "))
}

/// The server's process, which is killed when this is dropped.
struct Container {
    process: Child,
    url: String,
}

impl Container {
    async fn start(variables: impl IntoIterator<Item = (&str, String)>) -> Self {
        let log = NamedTempFile::new().unwrap();
        let mut command = Command::new(built("registry-server"));
        let process = command.env_clear().envs(variables).stderr(log.reopen().unwrap()).spawn().unwrap();
        let mut container = Self { process, url: String::new() };
        eventually(async || {
            let printed = std::fs::read_to_string(&log).unwrap();
            assert!(container.process.try_wait().unwrap().is_none(), "the server stopped:\n{printed}");
            let address = printed.split_once("listening on ").and_then(|(_, rest)| rest.split_once('\n'));
            address.inspect(|(url, _)| container.url = url.to_string()).is_some()
        })
        .await;

        let probe = instructions("HEALTHCHECK").next().unwrap().split('"').nth_back(1).unwrap();
        let probe = probe.replace("http://127.0.0.1:8081", &container.url);
        let tls = schemawire_registry_core::https_config(&Default::default(), false, true).unwrap();
        let http = reqwest::Client::builder().tls_backend_preconfigured(tls).no_proxy().build().unwrap();
        eventually(async || http.get(&probe).send().await.unwrap().status().is_success()).await;
        container
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

#[tokio::test]
#[ignore = "needs Kafka: run scripts/test"]
async fn the_examples_run_against_the_compose_files_registry() {
    let variables = image_variables().chain(compose_variables()).map(|(name, value)| match value {
        "registry" => (name, "127.0.0.1".to_owned()),
        "http://0.0.0.0:8081" => (name, "http://127.0.0.1:0".to_owned()),
        "kafka:19092" => (name, brokers()),
        "_schemas" | "schema-registry" => (name, fresh_name("compose")),
        _ => (name, value.to_owned()),
    });
    let variables: Vec<_> = variables.collect();
    assert!(variables.contains(&("SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS", brokers())));
    let container = Container::start(variables).await;
    for (name, parts) in EXAMPLES {
        let printed = run_example(name, &[(BROKERS, &brokers()), (REGISTRY, &container.url)]);
        assert_prints(&printed, &["the one in SCHEMA_REGISTRY_URL"]);
        assert_prints(&printed, parts);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "needs the built server: run scripts/test"]
async fn without_kafka_the_image_keeps_its_schemas_in_the_volume() {
    let root = tempfile::tempdir().unwrap();
    let below_root = |path: &str| path.replace("/var/lib", root.path().to_str().unwrap());
    let variables = || {
        let listener = ("SCHEMA_REGISTRY_LISTENERS", "http://127.0.0.1:0");
        image_variables().chain([listener]).map(|(name, value)| (name, below_root(value)))
    };
    let first = Container::start(variables()).await;
    let id = register(&Client::new(&first.url).unwrap(), "orders-value", request::<Order>()).await.id;
    drop(first);

    assert_ne!(std::fs::read_dir(below_root(instructions("VOLUME").next().unwrap())).unwrap().count(), 0);
    let second = Container::start(variables()).await;
    assert_eq!(Client::new(&second.url).unwrap().latest("orders-value").await.unwrap().id, id);
}
