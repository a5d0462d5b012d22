//! Plans the writes that are waiting, one after another, and gives them one commit.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use schemawire_registry_core::model::ErrorCode;
use tokio::sync::oneshot;

use super::Published;
use crate::error::ApiError;
use crate::log::Record;
use crate::state::State;

/// A commit takes no further writes past either bound, so that the first one is not kept waiting.
const COMMIT_BYTES: usize = 4 << 20;
const PLANNING_TIME: Duration = Duration::from_millis(20);

/// The end of a log that is written to.
pub(crate) trait Appender {
    /// The state to plan against: the result of all that the log holds.
    fn state(&mut self) -> Result<State, ApiError>;

    fn max_record_bytes(&self) -> usize;

    /// Appends all of the records or none, and publishes `outcome`, the state that they lead to.
    ///
    /// With no records, it confirms that the state was current.
    fn append(&mut self, records: &[Record], outcome: State) -> Result<(), ApiError>;
}

/// What a writer's thread is asked to do.
pub(crate) enum Command {
    Write(Box<dyn Write>),
    /// Look at the status again: it has changed.
    Wake,
}

/// A write with its result type erased.
pub(crate) trait Write: Send {
    /// The records to append; none for a refusal. The answer is kept for `finish`.
    fn plan(&mut self, state: &State) -> Vec<Record>;

    /// Sends the planned answer, or this error in its place.
    fn finish(self: Box<Self>, failure: Option<ApiError>);
}

pub(super) struct PendingWrite<P, T> {
    pub plan: Option<P>,
    pub answer: Option<Result<T, ApiError>>,
    pub reply: oneshot::Sender<Result<T, ApiError>>,
}

impl<P, T> Write for PendingWrite<P, T>
where
    P: FnOnce(&State) -> Result<(Vec<Record>, T), ApiError> + Send,
    T: Send,
{
    fn plan(&mut self, state: &State) -> Vec<Record> {
        // A panic leaves no answer, which fails this write and spares the writer's thread.
        let planned = self.plan.take().and_then(|plan| catch_unwind(AssertUnwindSafe(|| plan(state))).ok());
        let mut records = Vec::new();
        self.answer = planned.map(|planned| {
            planned.map(|(planned, answer)| {
                records = planned;
                answer
            })
        });
        records
    }

    fn finish(self: Box<Self>, failure: Option<ApiError>) {
        if let Some(answer) = failure.map(Err).or(self.answer) {
            // The caller may have hung up.
            self.reply.send(answer).ok();
        }
    }
}

/// Commits `first` together with the writes that wait behind it.
pub(crate) fn commit(first: Box<dyn Write>, queue: &Receiver<Command>, log: &mut impl Appender, to: &Published) {
    let mut state = match log.state() {
        Ok(state) => state,
        Err(error) => return first.finish(Some(error)),
    };
    let started = Instant::now();
    let (mut writes, mut records, mut bytes) = (Vec::new(), Vec::new(), 0);
    let waiting = queue.try_iter().filter_map(|command| match command {
        Command::Write(write) => Some(write),
        Command::Wake => None,
    });
    for mut write in std::iter::once(first).chain(waiting) {
        let planned = write.plan(&state);
        match apply_all(&mut state, &planned, log.max_record_bytes()) {
            Ok(()) => {
                bytes += planned.iter().map(Record::size).sum::<usize>();
                records.extend(planned);
                writes.push(write);
            }
            Err(error) => write.finish(Some(error)),
        }
        if bytes > COMMIT_BYTES || started.elapsed() > PLANNING_TIME {
            break;
        }
    }
    // Refusals wait for the commit too: they may rest on an earlier write of it, which may yet fail.
    let failure = log.append(&records, state).err();
    if !records.is_empty() {
        to.metrics.count_commit(failure.is_none());
    }
    writes.into_iter().for_each(|write| write.finish(failure.clone()));
}

/// Leaves the state as it was unless every record fits in the log and can be read back.
pub(crate) fn apply_all(state: &mut State, records: &[Record], max_record_bytes: usize) -> Result<(), ApiError> {
    if let Some(size) = records.iter().map(Record::size).find(|size| *size > max_record_bytes) {
        let message = format!(
            "The record of {size} bytes is too large for the log, which takes {max_record_bytes}; \
             split the schema with references, or raise the topic's max.message.bytes and restart the registry"
        );
        return Err(ApiError::new(ErrorCode::SCHEMA_TOO_LARGE, message));
    }
    let mut changed = state.clone();
    for record in records {
        changed.apply(record).map_err(|cause| {
            ApiError::new(ErrorCode::STORE_FAILED, format_args!("The write would not be readable: {cause}"))
        })?;
    }
    *state = changed;
    Ok(())
}
