//! One registry's state, kept equal to its log.

mod commit;
mod local;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use arc_swap::ArcSwap;
use schemawire_registry_core::model::ErrorCode;
use schemawire_registry_core::{Error, Result};
use tokio::sync::oneshot;

use self::commit::PendingWrite;
pub(crate) use self::commit::{Appender, Command, apply_all, commit};
use self::local::{LocalLog, LocalWriter};
use crate::cluster::Cluster;
use crate::error::ApiError;
use crate::log::kafka::KafkaSettings;
use crate::log::{EmbeddedLog, MemoryLog, Record};
use crate::metrics::LogMetrics;
use crate::state::{Replay, State, Unreadable};

/// Which log a registry has.
#[derive(Clone)]
pub(crate) enum LogSettings {
    Memory(MemoryLog),
    Embedded(PathBuf),
    Kafka(Box<KafkaSettings>),
}

/// Reads and writes one registry. Its threads run until `close`.
#[derive(Clone)]
pub(crate) struct Store(Arc<Handles>);

struct Handles {
    published: Arc<Published>,
    writer: Sender<Command>,
    cluster: Option<Arc<Cluster>>,
}

impl Store {
    /// Replays the log, blocking meanwhile. `address` is where the other nodes of a cluster reach this one.
    pub fn open(log: &LogSettings, address: &str, metrics: LogMetrics) -> Result<Self> {
        let published = Arc::new(Published { metrics, ..Published::default() });
        let (writer, queue) = channel();
        let log = match log {
            LogSettings::Memory(log) => LocalLog::Memory(log.clone()),
            LogSettings::Embedded(path) => LocalLog::Embedded(EmbeddedLog::lock(path)?),
            LogSettings::Kafka(settings) => {
                let cluster = Cluster::start(settings, address, &published, writer.clone(), queue);
                let cluster = Some(cluster.inspect_err(|_| published.close())?);
                return Ok(Self(Arc::new(Handles { published, writer, cluster })));
            }
        };
        let local = LocalWriter::open(log, published.clone())?;
        published.spawn("log-writer", move || local.run(&queue))?;
        Ok(Self(Arc::new(Handles { published, writer, cluster: None })))
    }

    /// The latest state. It never waits for a write.
    pub fn state(&self) -> Arc<State> {
        self.0.published.state()
    }

    /// Waits until `state` holds every write that any node has acknowledged so far.
    pub async fn catch_up(&self) -> Result<(), ApiError> {
        match &self.0.cluster {
            Some(cluster) => cluster.catch_up().await,
            None => Ok(()),
        }
    }

    /// Runs `plan` against the state that all earlier writes lead to, and appends its records atomically.
    ///
    /// `NO_LEADER` means that nothing was written and that the request may be repeated on the leader. Dropping the
    /// future does not take the write back.
    pub async fn write<T: Send + 'static>(
        &self,
        plan: impl FnOnce(&State) -> Result<(Vec<Record>, T), ApiError> + Send + 'static,
    ) -> Result<T, ApiError> {
        if let Some(cluster) = &self.0.cluster {
            cluster.require_leading()?;
        }
        let (reply, answer) = oneshot::channel();
        // If the writer has stopped, the dropped write closes the reply.
        self.0.writer.send(Command::Write(Box::new(PendingWrite { plan: Some(plan), answer: None, reply }))).ok();
        let unanswered =
            |_| Err(ApiError::new(ErrorCode::STORE_FAILED, "The write was abandoned; see the server's log"));
        answer.await.unwrap_or_else(unanswered)
    }

    /// The other nodes, if the log is on Kafka.
    pub fn cluster(&self) -> Option<&Cluster> {
        self.0.cluster.as_deref()
    }

    /// Why this node should get no traffic, if there is a reason.
    pub fn unready(&self) -> Option<String> {
        if self.0.published.has_lost_a_thread() {
            return Some("a thread of the log has stopped".to_owned());
        }
        self.cluster()?.stall()
    }

    /// Stops the threads and blocks until they have let go of the log.
    pub fn close(&self) {
        self.0.published.closed.store(true, Ordering::Relaxed);
        self.0.writer.send(Command::Wake).ok();
        if let Some(cluster) = self.cluster() {
            cluster.wake_probe();
        }
        self.0.published.close();
    }
}

/// What a log's threads share with requests.
#[derive(Default)]
pub(crate) struct Published {
    state: ArcSwap<State>,
    closed: AtomicBool,
    threads: Mutex<Vec<JoinHandle<()>>>,
    pub metrics: LogMetrics,
}

impl Published {
    pub fn state(&self) -> Arc<State> {
        self.state.load_full()
    }

    pub fn publish(&self, state: State) {
        self.state.store(Arc::new(state));
    }

    /// Applies a record that was read from the log, and reports it if it makes no sense.
    pub fn apply(&self, state: &mut State, offset: i64, record: &Record) {
        if let Err(cause) = state.apply(record) {
            self.report_unreadable(offset, &cause);
        }
    }

    /// Starts a new state, for records from the start of the log. It reports those that make no sense.
    pub fn replay(&self) -> Replay<impl FnMut(i64, Unreadable)> {
        Replay::new(move |offset, cause| self.report_unreadable(offset, &cause))
    }

    fn report_unreadable(&self, offset: i64, cause: &Unreadable) {
        self.metrics.unreadable_records.inc();
        tracing::error!(offset, "skipped the record at offset {offset} of the log: {cause}");
    }

    /// Starts a thread, which must end soon after `is_closed` turns true.
    pub fn spawn(&self, name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
        let span = tracing::Span::current();
        let thread = thread::Builder::new().name(name.to_owned()).spawn(move || span.in_scope(work));
        let thread = thread.map_err(|cause| Error::config(format_args!("cannot start a thread: {cause}")))?;
        self.threads.lock().unwrap_or_else(PoisonError::into_inner).push(thread);
        Ok(())
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Relaxed)
    }

    fn has_lost_a_thread(&self) -> bool {
        self.threads.lock().unwrap_or_else(PoisonError::into_inner).iter().any(JoinHandle::is_finished)
    }

    fn close(&self) {
        self.closed.store(true, Ordering::Relaxed);
        let threads = std::mem::take(&mut *self.threads.lock().unwrap_or_else(PoisonError::into_inner));
        for thread in threads {
            // A panic was reported when it happened.
            thread.join().ok();
        }
    }
}
