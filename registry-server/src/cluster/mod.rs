//! Several nodes on one Kafka topic.
//!
//! Each node runs four threads. The reader keeps a replica of the state, the probe finds the end of the log, the
//! election holds a place in a consumer group, and the writer works while that place is the leader's. The election
//! only decides who should write: what keeps a second writer out is the fencing of Kafka's transactions.

mod election;
mod forward;
mod leader;
mod probe;
mod replica;
mod status;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use schemawire_registry_core::Result;
use schemawire_registry_core::model::ErrorCode;
use tokio::sync::watch;

pub(crate) use self::forward::{Forwarder, PeerSettings};
use self::probe::Probe;
use self::replica::Replica;
use self::status::{Seat, Status, Writing};
use crate::error::ApiError;
use crate::log::kafka::{KafkaSettings, Topic};
use crate::store::{Command, Published};

/// How soon a waiting thread notices that it should stop.
const TICK: Duration = Duration::from_millis(100);

pub(crate) struct Cluster {
    settings: KafkaSettings,
    /// Where the other nodes reach this one.
    address: String,
    kafka_cluster_id: Option<String>,
    published: Arc<Published>,
    status: watch::Sender<Status>,
    replica: Replica,
    probe: Probe,
    writer: Sender<Command>,
}

impl Cluster {
    /// Returns once the log is replayed. The election goes on in the background.
    pub fn start(
        settings: &KafkaSettings,
        address: &str,
        published: &Arc<Published>,
        writer: Sender<Command>,
        queue: Receiver<Command>,
    ) -> Result<Arc<Self>> {
        let topic = Topic::open(settings)?;
        let max_message_bytes = topic.max_message_bytes();
        let (probe, questions) = Probe::new();
        let seat = if settings.leader_eligible { Seat::Undecided } else { Seat::Lost(Instant::now()) };
        let status = Status { seat, writing: Writing::Idle, leader: None, outage: None, resigned: false };
        let cluster = Arc::new(Self {
            settings: settings.clone(),
            address: address.to_owned(),
            kafka_cluster_id: topic.cluster_id(),
            published: published.clone(),
            status: watch::Sender::new(status),
            replica: Replica::default(),
            probe,
            writer,
        });

        let reader = replica::replay(&cluster)?;
        let node = cluster.clone();
        published.spawn("log-reader", move || replica::follow(&node, reader))?;
        let node = cluster.clone();
        published.spawn("log-probe", move || probe::run(&node, &topic, &questions))?;
        if settings.leader_eligible {
            let candidate = election::join(&cluster)?;
            published.spawn("election", move || election::run(&candidate))?;
            let node = cluster.clone();
            published.spawn("log-writer", move || leader::run(&node, &queue, max_message_bytes))?;
        }
        Ok(cluster)
    }

    pub fn kafka_cluster_id(&self) -> Option<&str> {
        self.kafka_cluster_id.as_deref()
    }

    /// Waits until the replica holds all that is in the log now.
    ///
    /// A leader asks the broker too, since it may have been replaced without knowing it yet.
    pub async fn catch_up(&self) -> Result<(), ApiError> {
        let outage = self.status.borrow().outage.clone();
        let end = match outage {
            Some(why) => Err(why),
            None => self.probe.end().await,
        };
        let end = end.map_err(|why| lagging(&why))?;
        // A leader that dies inside a transaction holds readers up until the next one is elected.
        let caught_up = tokio::time::timeout(self.election_wait(), self.replica.reached(end)).await;
        caught_up.map_err(|_| lagging(&format!("it has not reached offset {end}")))
    }

    /// Fails with `NO_LEADER` unless this node's writer is at work.
    pub fn require_leading(&self) -> Result<(), ApiError> {
        if self.status.borrow().is_leading() { Ok(()) } else { Err(not_leading()) }
    }

    /// Why the replica may be out of date, if it has been so for a while.
    pub fn stall(&self) -> Option<String> {
        let outage = self.status.borrow().outage.as_deref().map(str::to_owned);
        outage.or_else(|| self.probe.is_stalled().then(|| "the reader is behind the log".to_owned()))
    }

    /// Leaves the election, so that another node takes over without waiting for the session to expire.
    pub fn resign(&self) {
        self.update(|status| status.resigned = true);
    }

    pub fn wake_probe(&self) {
        self.probe.wake();
    }

    /// Tells this registry's log from any other.
    fn log_name(&self) -> String {
        format!("{}/{}", self.kafka_cluster_id().unwrap_or_default(), self.settings.topic)
    }

    /// The longest that a request waits for a leader: a dead one's session, and time for the next to start.
    fn election_wait(&self) -> Duration {
        self.settings.session_timeout + self.settings.timeout
    }

    fn update(&self, change: impl FnOnce(&mut Status)) {
        let changed = self.status.send_if_modified(|status| {
            let before = status.clone();
            change(status);
            *status != before
        });
        if changed {
            // A node that does not stand for election has no writer to wake.
            self.writer.send(Command::Wake).ok();
        }
    }
}

fn not_leading() -> ApiError {
    ApiError::new(ErrorCode::NO_LEADER, "This node is not the leader")
}

fn lagging(why: &str) -> ApiError {
    ApiError::unavailable(format_args!("This node cannot catch up with the log: {why}"))
}
