//! Finds the end of the log: for requests that must catch up, and every second to notice a stall.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use tokio::sync::oneshot;

use super::{Cluster, TICK};
use crate::log::kafka::Topic;

const INTERVAL: Duration = Duration::from_secs(1);
/// Longer than a failover, during which a dead leader's open transaction holds every reader up.
const STALLED_AFTER: Duration = Duration::from_secs(10);
/// A node that was out of touch may have missed tombstones, which Kafka keeps only for `delete.retention.ms`.
const OUT_OF_TOUCH_AFTER: Duration = Duration::from_secs(5);

/// The offset after the last one in use, or why it is unknown.
type Answer = Result<i64, Arc<str>>;
/// `None` only wakes the thread.
type Question = Option<oneshot::Sender<Answer>>;

pub(super) struct Probe {
    questions: Sender<Question>,
    is_stalled: AtomicBool,
}

impl Probe {
    pub fn new() -> (Self, Receiver<Question>) {
        let (questions, receiver) = channel();
        (Self { questions, is_stalled: AtomicBool::new(false) }, receiver)
    }

    /// The end of the log at some moment after this call. Calls that wait together share one request.
    pub async fn end(&self) -> Answer {
        let (reply, answer) = oneshot::channel();
        // If the thread has stopped, the dropped question closes the reply.
        self.questions.send(Some(reply)).ok();
        answer.await.unwrap_or_else(|_| Err("the node is shutting down".into()))
    }

    pub fn is_stalled(&self) -> bool {
        self.is_stalled.load(Ordering::Relaxed)
    }

    pub fn wake(&self) {
        self.questions.send(None).ok();
    }
}

/// An end of the log, and when the broker was asked for it.
#[derive(Clone, Copy)]
struct Sighting {
    end: i64,
    at: Instant,
}

pub(super) fn run(cluster: &Cluster, topic: &Topic, questions: &Receiver<Question>) {
    let mut latest = Sighting { end: cluster.replica.progress(), at: Instant::now() };
    // The oldest end that the reader may not have reached.
    let mut pursued = latest;
    let mut is_failing = false;
    loop {
        let first = questions.recv_timeout(if is_failing { TICK } else { INTERVAL }).ok();
        let waiting: Vec<_> = first.into_iter().chain(questions.try_iter()).flatten().collect();
        if cluster.published.is_closed() {
            return;
        }
        let sighting = look(cluster, topic, latest);
        if let Ok(sighting) = sighting {
            latest = sighting;
        }
        let progress = cluster.replica.progress();
        if progress >= pursued.end {
            pursued = latest;
        }
        cluster.probe.is_stalled.store(pursued.at.elapsed() > STALLED_AFTER, Ordering::Relaxed);
        cluster.published.metrics.lag.set((latest.end - progress).max(0));

        let answer = sighting.map(|sighting| sighting.end);
        match (&answer, is_failing) {
            (Err(why), false) => tracing::error!("{why}; reads go on, and writes fail until it is back"),
            (Ok(_), true) => tracing::info!("Kafka is back"),
            _ => {}
        }
        is_failing = answer.is_err();
        cluster.update(|status| status.outage = answer.clone().err());
        for reply in waiting {
            // The caller may have hung up.
            reply.send(answer.clone()).ok();
        }
    }
}

fn look(cluster: &Cluster, topic: &Topic, previous: Sighting) -> Result<Sighting, Arc<str>> {
    let at = Instant::now();
    let end = topic.end().map_err(|why| format!("Kafka is unavailable ({why})"))?;
    if end < previous.end {
        let (name, known) = (&cluster.settings.topic, previous.end);
        let why = format!("the topic {name} ends at offset {end} but had reached {known}, so it has lost records");
        return Err(why.into());
    }
    if end > previous.end && previous.at.elapsed() > OUT_OF_TOUCH_AFTER {
        tracing::warn!("the log moved on while this node was out of touch; replaying it");
        cluster.replica.distrust();
    }
    Ok(Sighting { end, at })
}
