//! The writer of a registry that has one node.

use std::sync::Arc;
use std::sync::mpsc::Receiver;

use schemawire_registry_core::model::ErrorCode;
use schemawire_registry_core::{Error, Result};

use super::{Appender, Command, Published, apply_all, commit};
use crate::error::ApiError;
use crate::log::{EmbeddedLog, MemoryLog, Record};
use crate::state::State;

pub(super) enum LocalLog {
    Memory(MemoryLog),
    Embedded(EmbeddedLog),
}

pub(super) struct LocalWriter {
    log: LocalLog,
    published: Arc<Published>,
}

impl LocalWriter {
    pub fn open(log: LocalLog, published: Arc<Published>) -> Result<Self> {
        let mut writer = Self { log, published };
        let mut state = writer.replay()?;
        let records = state.leadership_records(None);
        let led = apply_all(&mut state, &records, usize::MAX).and_then(|()| writer.append(&records, state));
        // They only restate the log, so a full disk need not keep it from being read.
        if let Err(error) = led {
            tracing::error!("{error}");
        }
        Ok(writer)
    }

    pub fn run(mut self, queue: &Receiver<Command>) {
        let published = self.published.clone();
        while !published.is_closed() {
            match queue.recv() {
                Ok(Command::Write(write)) => commit(write, queue, &mut self, &published),
                Ok(Command::Wake) => {}
                Err(_) => return,
            }
        }
    }

    fn replay(&mut self) -> Result<State> {
        let mut replay = self.published.replay();
        let mut push = |offset, record: &Record| replay.push(offset, record.clone());
        match &mut self.log {
            LocalLog::Memory(log) => (0..).zip(log.records()).for_each(|(offset, record)| push(offset, &record)),
            LocalLog::Embedded(log) => {
                let file = log.path().to_owned();
                log.replay(push).map_err(|cause| Error::config(format_args!("cannot open {file:?}: {cause}")))?;
            }
        }
        let state = replay.finish();
        if let LocalLog::Embedded(log) = &self.log {
            tracing::info!(versions = state.usage(None).used, "keeping the log in {}", log.path().display());
        }
        self.published.publish(state.clone());
        Ok(state)
    }
}

impl Appender for LocalWriter {
    fn state(&mut self) -> Result<State, ApiError> {
        match &self.log {
            LocalLog::Embedded(log) if log.needs_replay() => self.replay().map_err(not_written),
            _ => Ok(State::clone(&self.published.state())),
        }
    }

    fn max_record_bytes(&self) -> usize {
        usize::MAX
    }

    fn append(&mut self, records: &[Record], outcome: State) -> Result<(), ApiError> {
        match &mut self.log {
            _ if records.is_empty() => return Ok(()),
            LocalLog::Memory(log) => log.append(records),
            LocalLog::Embedded(log) => log.append(records).map_err(not_written)?,
        }
        self.published.publish(outcome);
        Ok(())
    }
}

fn not_written(cause: impl std::fmt::Display) -> ApiError {
    ApiError::new(ErrorCode::STORE_FAILED, format_args!("Cannot write to the data folder: {cause}"))
}
