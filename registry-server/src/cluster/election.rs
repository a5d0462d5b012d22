//! Elects the leader: the member of a consumer group to which Kafka assigns the log's one partition.

use std::sync::Arc;
use std::time::Instant;

use rdkafka::TopicPartitionList;
use rdkafka::client::ClientContext;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::types::RDKafkaRespErr;
use schemawire_registry_core::{Error, ErrorKind, Result};

use super::status::Seat;
use super::{Cluster, TICK};
use crate::log::kafka::Diagnostics;

pub(super) struct Candidate {
    cluster: Arc<Cluster>,
    diagnostics: Diagnostics,
}

pub(super) fn join(cluster: &Arc<Cluster>) -> Result<BaseConsumer<Candidate>> {
    let settings = &cluster.settings;
    let fixed = [
        ("group.id", &*settings.group_id),
        ("group.protocol", "classic"),
        // The leader keeps the partition, and goes on writing, while other members come and go.
        ("partition.assignment.strategy", "cooperative-sticky"),
        ("session.timeout.ms", &settings.session_timeout.as_millis().to_string()),
        ("heartbeat.interval.ms", &settings.heartbeat_interval.as_millis().to_string()),
        ("enable.auto.commit", "false"),
    ];
    let candidate = Candidate { cluster: cluster.clone(), diagnostics: Diagnostics::default() };
    let consumer: BaseConsumer<Candidate> = settings.create(&fixed, candidate)?;
    consumer.subscribe(&[&settings.topic]).map_err(|cause| {
        Error::new(ErrorKind::Kafka, format_args!("cannot join the group {}: {cause}", settings.group_id))
    })?;
    Ok(consumer)
}

/// Serves the group's events until the node resigns. Dropping the consumer then leaves the group.
pub(super) fn run(consumer: &BaseConsumer<Candidate>) {
    let cluster = &consumer.context().cluster;
    while !cluster.published.is_closed() && !cluster.status.borrow().resigned {
        // librdkafka tries to join again every second, so a bar lifts by itself once its cause is gone.
        if let Some(Err(cause)) = consumer.poll(TICK)
            && let Some(why) = bar(&cluster.settings.group_id, &cause)
        {
            let barred = Seat::Barred(why.as_str().into());
            if cluster.status.borrow().seat != barred {
                tracing::error!("this node serves reads but no writes: {why}");
                cluster.update(|status| status.seat = barred);
            }
        }
    }
}

fn bar(group: &str, cause: &KafkaError) -> Option<String> {
    Some(match cause.rdkafka_error_code()? {
        RDKafkaErrorCode::InconsistentGroupProtocol => format!(
            "the group {group} is held by a Confluent or Karapace registry, or another kind of client; \
             this node takes over once all of them have stopped"
        ),
        RDKafkaErrorCode::GroupAuthorizationFailed => {
            format!("Kafka does not let this node join the group {group}; allow its principal Read on that group")
        }
        RDKafkaErrorCode::InvalidSessionTimeout => {
            "the broker's group.min.session.timeout.ms or group.max.session.timeout.ms rules out this node's session; \
             change kafkagroup.session.timeout.ms"
                .to_owned()
        }
        _ => return None,
    })
}

impl ClientContext for Candidate {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        self.diagnostics.log(level, facility, message);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.diagnostics.error(error, reason);
    }
}

impl ConsumerContext for Candidate {
    fn rebalance(&self, consumer: &BaseConsumer<Self>, event: RDKafkaRespErr, change: &mut TopicPartitionList) {
        let is_assignment = event == RDKafkaRespErr::RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
        // An assignment lists only what is new, so the sitting leader gets an empty one when others join.
        self.cluster.update(|status| match (is_assignment, change.count() > 0, &status.seat) {
            (true, true, _) => status.seat = Seat::Won(Instant::now()),
            (true, false, Seat::Won(_)) | (false, false, _) => {}
            (true, false, _) => status.seat = Seat::Lost(Instant::now()),
            (false, true, _) => status.seat = Seat::Undecided,
        });
        // The group waits for an answer. Taking nothing keeps this consumer from fetching the log a second time.
        let nothing = TopicPartitionList::new();
        let answered =
            if is_assignment { consumer.incremental_assign(&nothing) } else { consumer.incremental_unassign(&nothing) };
        if let Err(cause) = answered {
            tracing::warn!("cannot finish a rebalance: {cause}");
        }
    }
}
