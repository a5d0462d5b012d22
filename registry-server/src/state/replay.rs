//! Builds a state from a whole log. Other threads decode the records, and this one applies them in order.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use super::{Decoded, State, Unreadable};
use crate::log::Record;

/// Large enough to hide the hand-over, and small enough to stay in a processor's cache.
const CHUNK_BYTES: usize = 128 << 10;
const CHUNKS_PER_THREAD: usize = 2;
/// With more, the thread that reads and applies cannot keep up.
const MAX_THREADS: usize = 3;

/// Records with their offsets.
type Chunk<T> = Vec<(i64, T)>;
type Job = (Chunk<Record>, Sender<Chunk<Decoded>>);

pub(crate) struct Replay<F> {
    state: State,
    /// Is told of each record that is left out.
    report: F,
    chunk: Chunk<Record>,
    chunk_bytes: usize,
    /// They take turns, and each ends when its sender is dropped.
    decoders: VecDeque<Sender<Job>>,
    pending: VecDeque<Receiver<Chunk<Decoded>>>,
}

impl<F: FnMut(i64, Unreadable)> Replay<F> {
    pub fn new(report: F) -> Self {
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        let decoders = (0..threads).filter_map(|_| start_decoder()).collect();
        Self { state: State::default(), report, chunk: Vec::new(), chunk_bytes: 0, decoders, pending: VecDeque::new() }
    }

    /// Adds the next record of the log.
    pub fn push(&mut self, offset: i64, record: Record) {
        self.chunk_bytes += record.size() + size_of::<Decoded>();
        self.chunk.push((offset, record));
        if self.chunk_bytes >= CHUNK_BYTES {
            self.hand_over();
            self.apply_all_but(CHUNKS_PER_THREAD * self.decoders.len());
        }
    }

    pub fn finish(mut self) -> State {
        self.hand_over();
        self.apply_all_but(0);
        self.state
    }

    fn hand_over(&mut self) {
        let (reply, decoded) = channel();
        let job = (std::mem::take(&mut self.chunk), reply);
        self.chunk_bytes = 0;
        self.pending.push_back(decoded);
        match self.decoders.pop_front() {
            Some(decoder) => {
                decoder.send(job).expect("a decoder ends only with its sender");
                self.decoders.push_back(decoder);
            }
            // The system had no thread to spare.
            None => decode(job),
        }
    }

    fn apply_all_but(&mut self, chunks: usize) {
        for decoded in self.pending.drain(..self.pending.len().saturating_sub(chunks)) {
            for (offset, record) in decoded.recv().expect("a decoder answers every job") {
                if let Err(cause) = self.state.apply_decoded(record) {
                    (self.report)(offset, cause);
                }
            }
        }
    }
}

fn start_decoder() -> Option<Sender<Job>> {
    let (sender, jobs) = channel();
    thread::Builder::new().name("log-decoder".to_owned()).spawn(|| jobs.into_iter().for_each(decode)).ok()?;
    Some(sender)
}

fn decode((records, reply): Job) {
    // The replay may have been given up.
    reply.send(records.into_iter().map(|(offset, record)| (offset, Decoded::new(record))).collect()).ok();
}
