//! The writer of an elected node.

use std::sync::mpsc::Receiver;
use std::thread;
use std::time::{Duration, Instant};

use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use schemawire_registry_core::blocking;
use schemawire_registry_core::model::ErrorCode;

use super::status::Writing;
use super::{Cluster, TICK, lagging, not_leading};
use crate::error::ApiError;
use crate::log::Record;
use crate::log::kafka::Writer;
use crate::state::State;
use crate::store::{Appender, Command, apply_all, commit};

/// Two heartbeats: time for a leader that was replaced to hear of it, rather than fence its successor in turn.
const RETRY_PAUSE: Duration = Duration::from_secs(1);
/// A predecessor that wakes from a pause may announce itself once more. One that keeps doing so is in another group.
const MAX_RIVALS: u32 = 3;

/// Why a term is over.
#[derive(Clone)]
enum Ending {
    /// The seat is lost, or the replica is being replayed.
    Interrupted,
    Failed(String),
    /// A node at this address has fenced this one and announced itself.
    Rival(String),
    /// The record at this offset came from a writer that fencing does not stop.
    Foreign(i64),
}

/// The time from one election of this node to the next. It has a new term after each failure.
struct Tenure {
    since: Instant,
    /// `None` once the node has halted.
    next_attempt: Option<Instant>,
    rivals: u32,
}

pub(super) fn run(cluster: &Cluster, queue: &Receiver<Command>, mut max_message_bytes: usize) {
    let mut tenure: Option<Tenure> = None;
    while !cluster.published.is_closed() {
        let elected = cluster.status.borrow().tenure();
        if tenure.as_ref().map(|tenure| tenure.since) != elected {
            tenure = elected.map(|since| Tenure { since, next_attempt: Some(since), rivals: 0 });
            cluster.update(|status| status.writing = Writing::Idle);
        }
        if let Some(tenure) = &mut tenure
            && tenure.next_attempt.is_some_and(|due| due <= Instant::now())
        {
            let ending = match Term::begin(cluster, tenure.since, &mut max_message_bytes) {
                Ok(term) => term.serve(queue),
                Err(ending) => ending,
            };
            let writing = tenure.after(ending, &cluster.settings.topic);
            cluster.update(|status| status.writing = writing);
        }
        for command in queue.recv_timeout(TICK).into_iter().chain(queue.try_iter()) {
            if let Command::Write(write) = command {
                write.finish(Some(not_leading()));
            }
        }
    }
}

impl Tenure {
    fn after(&mut self, ending: Ending, topic: &str) -> Writing {
        self.rivals += u32::from(matches!(ending, Ending::Rival(_)));
        let (halts, why) = match ending {
            Ending::Interrupted => {
                tracing::info!("stopped leading");
                self.next_attempt = Some(Instant::now() + RETRY_PAUSE);
                return Writing::Idle;
            }
            Ending::Failed(why) => (false, why),
            Ending::Rival(address) => (
                self.rivals >= MAX_RIVALS,
                format!(
                    "the node at {address} also leads the topic {topic}; all nodes need one schema.registry.group.id"
                ),
            ),
            Ending::Foreign(offset) => (
                true,
                format!(
                    "something else wrote to the topic {topic} at offset {offset}; stop it, then restart this node"
                ),
            ),
        };
        self.next_attempt = (!halts).then(|| Instant::now() + RETRY_PAUSE);
        if halts {
            tracing::error!("stopped writing: {why}");
            Writing::Halted(why.into())
        } else {
            tracing::warn!("cannot write, and will try again: {why}");
            Writing::Retrying(why.into())
        }
    }
}

/// The life of one transactional producer. While it lasts, the replica is the whole log.
struct Term<'a> {
    cluster: &'a Cluster,
    tenure: Instant,
    writer: Writer,
    max_message_bytes: &'a mut usize,
    replays: u64,
    /// Where the next transaction starts if nothing but the last one's marker comes between. `None` before the first.
    expected_offset: Option<i64>,
    ending: Option<Ending>,
}

impl<'a> Term<'a> {
    /// Fences earlier writers, reads all that they committed, and announces this node.
    fn begin(cluster: &'a Cluster, tenure: Instant, max_message_bytes: &'a mut usize) -> Result<Self, Ending> {
        let writer = Writer::new(&cluster.settings, *max_message_bytes);
        let writer = writer.map_err(|error| Ending::Failed(error.to_string()))?;
        writer.fence_others().map_err(|cause| Ending::Failed(explain(cluster, &cause)))?;
        read_to_end(cluster).map_err(Ending::Failed)?;
        let (mut state, replays) = {
            let mut applied = cluster.replica.lock();
            applied.foreign = None;
            (applied.state.clone(), applied.replays)
        };
        let mut term =
            Self { cluster, tenure, writer, max_message_bytes, replays, expected_offset: None, ending: None };
        let records = state.leadership_records(Some(&cluster.address));
        match apply_all(&mut state, &records, usize::MAX).and_then(|()| term.append(&records, state)) {
            Ok(()) => Ok(term),
            Err(error) => Err(term.ending.unwrap_or(Ending::Failed(error.message))),
        }
    }

    fn serve(mut self, queue: &Receiver<Command>) -> Ending {
        let cluster = self.cluster;
        cluster.update(|status| status.writing = Writing::Leading);
        tracing::info!(address = cluster.address, "this node leads");
        loop {
            match queue.recv_timeout(TICK) {
                Ok(Command::Write(write)) => commit(write, queue, &mut self, &cluster.published),
                _ => self.writer.serve_events(),
            }
            if let Some(ending) = self.ending() {
                // Dropping the writer can take a while, and no write should queue up meanwhile.
                cluster.update(|status| status.writing = Writing::Idle);
                return ending;
            }
        }
    }

    fn ending(&self) -> Option<Ending> {
        let cluster = self.cluster;
        if self.ending.is_some() {
            return self.ending.clone();
        }
        if cluster.published.is_closed() || cluster.status.borrow().tenure() != Some(self.tenure) {
            return Some(Ending::Interrupted);
        }
        let applied = cluster.replica.lock();
        if applied.is_suspect || applied.replays != self.replays {
            return Some(Ending::Interrupted);
        }
        let has_announced = self.expected_offset.is_some();
        let rival = applied.state.leader().filter(|leader| has_announced && *leader != cluster.address);
        rival.map(|address| Ending::Rival(address.to_owned())).or(applied.foreign.map(Ending::Foreign))
    }

    fn require_current(&mut self) -> Result<(), ApiError> {
        self.ending = self.ending();
        if self.ending.is_some() { Err(not_leading()) } else { Ok(()) }
    }

    /// Writes the records without committing them, and checks that they follow directly on the planned state.
    ///
    /// After an error nothing is written, so the request can be repeated under the next term.
    fn stage(&mut self, records: &[Record]) -> Result<(i64, i64), ApiError> {
        let cluster = self.cluster;
        let offsets = self.writer.stage(records).map_err(|cause| {
            if cause.rdkafka_error_code() == Some(RDKafkaErrorCode::MessageSizeTooLarge) {
                // The topic's limit is lower than we knew. The repeated request is refused before it gets here.
                *self.max_message_bytes = records.iter().map(Record::size).max().unwrap_or_default();
            }
            self.fail(explain(cluster, &cause), not_leading())
        })?;
        let (first, last) = (offsets[0], offsets[offsets.len() - 1]);
        if first < cluster.replica.progress() {
            let why = format!("the reader is past offset {first}: this node was fenced, or the topic has lost records");
            return Err(self.fail(why, not_leading()));
        }
        if self.expected_offset != Some(first) {
            read_to(cluster, first).map_err(|why| self.fail(why, not_leading()))?;
        }
        cluster.replica.lock().own = offsets;
        self.require_current()?;
        Ok((first, last))
    }

    fn fail(&mut self, why: String, error: ApiError) -> ApiError {
        self.ending = Some(Ending::Failed(why));
        error
    }
}

impl Appender for Term<'_> {
    fn state(&mut self) -> Result<State, ApiError> {
        self.require_current()?;
        Ok(self.cluster.replica.lock().state.clone())
    }

    fn max_record_bytes(&self) -> usize {
        Writer::max_record_bytes(*self.max_message_bytes)
    }

    fn append(&mut self, records: &[Record], outcome: State) -> Result<(), ApiError> {
        let cluster = self.cluster;
        if records.is_empty() {
            read_to_end(cluster).map_err(|why| lagging(&why))?;
            return self.require_current();
        }
        let (first, last) = self.stage(records)?;
        let uncertain = |term: &mut Self, why: String| {
            let message = format!("The write may or may not have taken effect: {why}");
            term.fail(why, ApiError::new(ErrorCode::STORE_TIMEOUT, message))
        };
        self.writer.commit().map_err(|cause| uncertain(self, explain(cluster, &cause)))?;
        self.expected_offset = Some(last + 2);

        // With nothing in between, the outcome is what the reader would arrive at, a round trip later.
        let mut applied = cluster.replica.lock();
        let is_unbroken = usize::try_from(last - first) == Ok(records.len() - 1);
        if is_unbroken && applied.next <= last && applied.replays == self.replays {
            (applied.state, applied.next) = (outcome, last + 1);
            cluster.publish(&applied);
            return Ok(());
        }
        drop(applied);
        read_to(cluster, last + 1).map_err(|why| uncertain(self, why))?;
        if !is_unbroken && self.require_current().is_err() {
            return Err(ApiError::new(ErrorCode::STORE_FAILED, "Another writer's records are mixed with this write"));
        }
        Ok(())
    }
}

fn read_to_end(cluster: &Cluster) -> Result<(), String> {
    let end = blocking::wait(cluster.probe.end()).map_err(|why| why.to_string())?;
    read_to(cluster, end)
}

fn read_to(cluster: &Cluster, offset: i64) -> Result<(), String> {
    let started = Instant::now();
    while cluster.replica.progress() < offset {
        if started.elapsed() > cluster.settings.timeout || cluster.published.is_closed() {
            return Err(format!("the reader has not reached offset {offset}"));
        }
        thread::sleep(Duration::from_micros(200));
    }
    Ok(())
}

/// A producer's failure, with what the operator can do about it.
fn explain(cluster: &Cluster, cause: &KafkaError) -> String {
    use RDKafkaErrorCode as Code;
    let topic = &cluster.settings.topic;
    let code = match cause {
        KafkaError::Transaction(error) => Some(error.code()),
        other => other.rdkafka_error_code(),
    };
    let is_starting = matches!(cause, KafkaError::Transaction(_)) && !cluster.status.borrow().is_leading();
    let remedy = match code {
        Some(Code::TransactionalIdAuthorizationFailed | Code::ClusterAuthorizationFailed) => format!(
            "allow this principal Write and Describe on the transactional id {}",
            Writer::transactional_id(topic)
        ),
        Some(Code::TopicAuthorizationFailed) => format!("allow this principal Write on the topic {topic}"),
        Some(Code::InvalidTransactionTimeout) => "set the broker's transaction.max.timeout.ms to 30000 or more".into(),
        Some(Code::UnsupportedFeature) => "the registry needs a broker that supports transactions".into(),
        Some(Code::OperationTimedOut) if is_starting => {
            "if Kafka is up, it cannot run transactions: the broker settings \
             transaction.state.log.replication.factor and transaction.state.log.min.isr must not exceed the number \
             of live brokers"
                .into()
        }
        _ => return cause.to_string(),
    };
    format!("{cause}; {remedy}")
}
