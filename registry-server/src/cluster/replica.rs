//! This node's copy of the state, and the thread that reads the topic into it.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use rdkafka::error::RDKafkaErrorCode;
use schemawire_registry_core::{Error, ErrorKind, Result};
use tokio::sync::watch;

use super::{Cluster, TICK};
use crate::log::kafka::{Event, Reader};
use crate::record::is_noop;
use crate::state::State;

#[derive(Default)]
pub(super) struct Replica {
    applied: Mutex<Applied>,
    /// `Applied::next` as of the last published state.
    progress: watch::Sender<i64>,
}

#[derive(Default)]
pub(super) struct Applied {
    pub state: State,
    /// The state holds every record below this offset.
    pub next: i64,
    /// The state may lack records that compaction has removed, so the log must be replayed.
    pub is_suspect: bool,
    /// Counts replays, so that the writer can tell if one has come between its plan and its commit.
    pub replays: u64,
    /// The offsets of the transaction that this node is committing.
    pub own: Vec<i64>,
    /// The latest record that changes the registry and that this node did not write.
    pub foreign: Option<i64>,
}

impl Replica {
    pub fn lock(&self) -> MutexGuard<'_, Applied> {
        self.applied.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn progress(&self) -> i64 {
        *self.progress.borrow()
    }

    pub async fn reached(&self, offset: i64) {
        // `self` holds the sender, so the wait cannot fail.
        self.progress.subscribe().wait_for(|next| *next >= offset).await.ok();
    }

    /// Has the reader start over. Until it is done, reads get the old state and nothing counts as caught up.
    pub fn distrust(&self) {
        let mut applied = self.lock();
        applied.is_suspect = true;
        self.progress.send_replace(-1);
    }
}

impl Cluster {
    /// Shows the replica to requests. Taking the lock's contents keeps publications in the order of the log.
    pub(super) fn publish(&self, applied: &Applied) {
        self.published.publish(applied.state.clone());
        let leader = applied.state.leader();
        if self.status.borrow().leader.as_deref() != leader {
            self.update(|status| status.leader = leader.map(Into::into));
        }
        if !applied.is_suspect {
            self.replica.progress.send_replace(applied.next);
        }
    }
}

/// Reads the log from its start into a new state, publishes that, and returns the reader that got there.
pub(super) fn replay(cluster: &Cluster) -> Result<Reader> {
    let (reader, offsets) = Reader::open(&cluster.settings)?;
    let topic = &cluster.settings.topic;
    let failed = |why: &str| Error::new(ErrorKind::Kafka, format_args!("cannot read the topic {topic}: {why}"));
    let (mut replay, mut next, mut records) = (cluster.published.replay(), offsets.start, 0);
    let (mut waited, mut last_failure) = (Duration::ZERO, "no record arrived".to_owned());
    while next < offsets.end {
        let event = reader.poll(Duration::ZERO).or_else(|| match reader.position() {
            Some(position) if position >= offsets.end => Some(Event::End),
            _ => reader.poll(TICK),
        });
        match event {
            Some(Event::Record(offset, record)) => {
                replay.push(offset, record);
                (next, records, waited) = (offset + 1, records + 1, Duration::ZERO);
            }
            Some(Event::End) => next = offsets.end,
            Some(Event::Failed(cause))
                if cause.rdkafka_error_code() == Some(RDKafkaErrorCode::TopicAuthorizationFailed) =>
            {
                return Err(failed("allow this principal Read on it"));
            }
            Some(Event::Failed(cause)) => last_failure = cause.to_string(),
            None if waited > cluster.settings.init_timeout || cluster.published.is_closed() => {
                return Err(failed(&last_failure));
            }
            None => waited += TICK,
        }
    }
    let state = replay.finish();
    let mut applied = cluster.replica.lock();
    *applied = Applied { state, next, replays: applied.replays + 1, ..Applied::default() };
    cluster.publish(&applied);
    tracing::info!(topic, records, "replayed the topic");
    Ok(reader)
}

/// Applies records as they are committed, until the store closes.
pub(super) fn follow(cluster: &Cluster, mut reader: Reader) {
    while !cluster.published.is_closed() {
        let event = reader.poll(TICK);
        let mut applied = cluster.replica.lock();
        if !applied.is_suspect {
            apply_available(cluster, &reader, event, &mut applied);
            continue;
        }
        drop(applied);
        match replay(cluster) {
            Ok(fresh) => reader = fresh,
            Err(error) => {
                tracing::warn!("{error}");
                thread::sleep(TICK);
            }
        }
    }
}

/// Publishes once for all that has been fetched, so that a transaction's records appear together.
fn apply_available(cluster: &Cluster, reader: &Reader, first: Option<Event>, applied: &mut Applied) {
    let (started, before) = (Instant::now(), applied.next);
    let more = std::iter::from_fn(|| (started.elapsed() < TICK).then(|| reader.poll(Duration::ZERO)).flatten());
    for event in first.into_iter().chain(more) {
        match event {
            // The leader has applied its own records already.
            Event::Record(offset, record) if offset >= applied.next => {
                if applied.own.binary_search(&offset).is_err() && !is_noop(&record) {
                    applied.foreign = Some(offset);
                }
                cluster.published.apply(&mut applied.state, offset, &record);
                applied.next = offset + 1;
            }
            Event::Record(..) | Event::End => {}
            Event::Failed(cause) => tracing::debug!("the reader is retrying: {cause}"),
        }
    }
    applied.next = applied.next.max(reader.position().unwrap_or_default());
    if applied.next > before {
        cluster.publish(applied);
    }
}
