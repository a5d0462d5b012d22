//! Gives the examples a broker and a registry: those that the environment names, or else in-process ones.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use schemawire::Properties;
use schemawire::kafka::rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use schemawire::kafka::rdkafka::client::DefaultClientContext;
use schemawire::kafka::rdkafka::mocking::MockCluster;
use schemawire::kafka::rdkafka::producer::DefaultProducerContext;
use schemawire::testing::TestRegistry;
use schemawire_registry_server::Settings;

const PATIENCE: Duration = Duration::from_secs(20);

/// An example stops at any error.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Runs an example, and prints its error as a sentence.
#[tokio::main]
pub async fn run(example: impl Future<Output = Result>) -> ExitCode {
    example.await.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// A topic, group or subject name that no other run has used.
pub fn fresh_name(prefix: &str) -> String {
    format!("{prefix}-{:08x}", fastrand::u32(..))
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// A Kafka broker.
pub struct Broker {
    address: String,
    admin: AdminClient<DefaultClientContext>,
    in_process: Option<MockCluster<'static, DefaultProducerContext>>,
}

impl Broker {
    /// The one in `KAFKA_BOOTSTRAP_SERVERS`, or else librdkafka's in-process cluster. Prints which.
    pub fn find_or_start() -> Result<Self> {
        let (address, in_process) = match variable("KAFKA_BOOTSTRAP_SERVERS") {
            Some(address) => {
                println!("Broker:   Kafka at {address}");
                (address, None)
            }
            None => {
                println!("Broker:   librdkafka's in-process cluster; set KAFKA_BOOTSTRAP_SERVERS to use a real one");
                let cluster = MockCluster::new(1)?;
                (cluster.bootstrap_servers(), Some(cluster))
            }
        };
        let admin: AdminClient<_> =
            schemawire::kafka::client_config(&[("bootstrap.servers", &address)].into())?.create()?;
        admin.inner().fetch_metadata(None, PATIENCE).map_err(|cause| format!("no broker at {address}: {cause}"))?;
        Ok(Self { address, admin, in_process })
    }

    /// Creates a topic with a fresh name and one partition, and returns the name.
    pub async fn create_topic(&self, prefix: &str) -> Result<String> {
        let name = fresh_name(prefix);
        if let Some(cluster) = &self.in_process {
            cluster.create_topic(&name, 1, 1)?;
            return Ok(name);
        }
        // -1 is the cluster's own replication factor.
        let topic = NewTopic::new(&name, 1, TopicReplication::Fixed(-1));
        for outcome in self.admin.create_topics([&topic], &AdminOptions::new()).await? {
            outcome.map_err(|(_, cause)| format!("cannot create the topic {name}: {cause}"))?;
        }
        // A consumer that subscribes before the partition has a leader reports an unknown topic.
        let deadline = Instant::now() + PATIENCE;
        while !self.has_leader(&name)? {
            if Instant::now() > deadline {
                return Err(format!("the topic {name} has no leader").into());
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Ok(name)
    }

    fn has_leader(&self, topic: &str) -> Result<bool> {
        let metadata = self.admin.inner().fetch_metadata(Some(topic), PATIENCE)?;
        Ok(metadata.topics().iter().flat_map(|topic| topic.partitions()).any(|partition| partition.leader() >= 0))
    }

    /// Settings for a producer, and for a consumer in a new group that reads from the start.
    pub fn properties(&self, registry: &Registry) -> Properties {
        self.point_at(registry, Properties::from([("auto.offset.reset", "earliest")]))
    }

    /// Replaces the addresses and the group in `properties` with this run's.
    pub fn point_at(&self, registry: &Registry, properties: Properties) -> Properties {
        properties
            .with("bootstrap.servers", &self.address)
            .with("schema.registry.url", registry.url())
            .with("group.id", fresh_name("example"))
    }
}

/// A schema registry. One that the example started stops when this is dropped.
pub enum Registry {
    /// The URL of one that was already running.
    Found(String),
    /// Our server, in this process.
    Started(TestRegistry),
}

impl Registry {
    /// The one in `SCHEMA_REGISTRY_URL`, or else our server with its log in memory. Prints which.
    pub fn find_or_start() -> Result<Self> {
        Self::find_or_start_with(&Properties::new())
    }

    /// The same, with settings for the server if it has to be started.
    pub fn find_or_start_with(settings: &Properties) -> Result<Self> {
        let Some(url) = variable("SCHEMA_REGISTRY_URL") else { return Self::in_memory(settings) };
        // The URL may hold a password.
        println!("Registry: the one in SCHEMA_REGISTRY_URL");
        Ok(Self::Found(url))
    }

    /// Starts our server with its log in a new topic, or in memory if the broker is the in-process one.
    pub fn start_on(broker: &Broker) -> Result<Self> {
        // That cluster has neither compaction nor real transactions, and the Kafka log needs both.
        if broker.in_process.is_some() {
            return Self::in_memory(&Properties::new());
        }
        let topic = fresh_name("schemas");
        let settings = Settings::kafka(&broker.address, &topic, &topic).listen(([127, 0, 0, 1], 0).into());
        let server = TestRegistry::from_settings(settings)?;
        println!("Registry: {}, with its log in the Kafka topic {topic}", server.url());
        Ok(Self::Started(server))
    }

    fn in_memory(settings: &Properties) -> Result<Self> {
        let server = TestRegistry::start_with(settings)?;
        println!("Registry: {}, with its log in memory", server.url());
        Ok(Self::Started(server))
    }

    /// Where it listens.
    pub fn url(&self) -> &str {
        match self {
            Self::Found(url) => url,
            Self::Started(server) => server.url(),
        }
    }
}
