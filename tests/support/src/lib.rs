//! Kafka brokers and topics for the tests and the benchmark.

use std::io::{Error, Result};
use std::process::Command;
use std::time::{Duration, Instant};

use rdkafka::ClientConfig;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use tempfile::TempDir;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/kafka");
const PATIENCE: Duration = Duration::from_secs(60);

/// The address of the broker that all tests share.
///
/// # Panics
/// If `KAFKA_BOOTSTRAP_SERVERS` is not set.
pub fn brokers() -> String {
    std::env::var("KAFKA_BOOTSTRAP_SERVERS").expect("KAFKA_BOOTSTRAP_SERVERS must name a broker")
}

/// A topic or group name that no other run has used.
pub fn fresh_name(prefix: &str) -> String {
    format!("{prefix}-{:016x}", fastrand::u64(..))
}

/// Creates a topic, and then blocks the thread until every partition has a leader.
pub async fn create_topic(brokers: &str, name: &str, partitions: i32, config: &[(&str, &str)]) -> Result<()> {
    let failed = |cause: &dyn std::error::Error| Error::other(format!("cannot create the topic {name}: {cause}"));
    let admin: AdminClient<_> = ClientConfig::new().set("bootstrap.servers", brokers).create().map_err(Error::other)?;
    let topic = NewTopic { config: config.to_vec(), ..NewTopic::new(name, partitions, TopicReplication::Fixed(1)) };
    let options = AdminOptions::new().request_timeout(Some(PATIENCE));
    for outcome in admin.create_topics([&topic], &options).await.map_err(|cause| failed(&cause))? {
        outcome.map_err(|(_, cause)| failed(&cause))?;
    }
    let (client, deadline) = (admin.inner(), Instant::now() + PATIENCE);
    for partition in 0..partitions {
        // librdkafka remembers that a topic was unknown until it is made to ask again.
        while let Err(cause) =
            client.fetch_metadata(Some(name), PATIENCE).and_then(|_| client.fetch_watermarks(name, partition, PATIENCE))
        {
            if Instant::now() > deadline {
                return Err(failed(&cause));
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }
    Ok(())
}

/// A broker that one test or benchmark has to itself. It stops when this is dropped.
pub struct OwnBroker {
    folder: TempDir,
    address: String,
}

impl OwnBroker {
    /// The arguments are those of `scripts/kafka start`.
    pub fn start(arguments: &[&str]) -> Result<Self> {
        let mut broker = Self { folder: TempDir::new()?, address: String::new() };
        broker.address = run(broker.script("start").args(arguments))?;
        Ok(broker)
    }

    /// The value for `bootstrap.servers`.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Stops the broker, and keeps its data.
    pub fn stop(&self) -> Result<()> {
        run(&mut self.script("stop")).map(drop)
    }

    /// Starts it again, with the same data and address.
    pub fn resume(&self) -> Result<()> {
        run(&mut self.script("start")).map(drop)
    }

    fn script(&self, action: &str) -> Command {
        let mut command = Command::new(SCRIPT);
        command.arg(action).arg(self.folder.path());
        command
    }
}

impl Drop for OwnBroker {
    fn drop(&mut self) {
        if let Err(error) = self.stop() {
            eprintln!("{error}");
        }
    }
}

/// Runs a command to its end, and returns what it printed.
pub fn run(command: &mut Command) -> Result<String> {
    Ok(output(command)?.0.trim().to_owned())
}

/// The same, with standard output and standard error as they are.
pub fn output(command: &mut Command) -> Result<(String, String)> {
    let output = command.output()?;
    let messages = String::from_utf8_lossy(&output.stderr).into_owned();
    if !output.status.success() {
        return Err(Error::other(format!("{command:?}: {messages}")));
    }
    Ok((String::from_utf8(output.stdout).map_err(Error::other)?, messages))
}
