//! Timing short calls on a machine that is doing other things too.

use std::hint::black_box;
use std::time::{Duration, Instant};

use assert_no_alloc::{AllocDisabler, assert_no_alloc, reset_violation_count, violation_count};
use tokio::runtime::Runtime;

// Outside `allocator_calls` it adds one thread-local read to the system allocator.
#[global_allocator]
static ALLOCATOR: AllocDisabler = AllocDisabler;

/// Short enough that many batches escape the scheduler, and long enough to hide the clock.
const BATCH: Duration = Duration::from_micros(500);
const ROUNDS: usize = 200;

/// Calls that take milliseconds get fewer rounds: as many as fit in this time, and no fewer than [`LEAST_ROUNDS`].
const LONGEST_RACE: Duration = Duration::from_secs(1);
const LEAST_ROUNDS: usize = 20;

/// Something to time. It is told how many calls to make, so that its loop has no indirect call.
pub struct Contender<'a>(Box<dyn FnMut(usize) + 'a>);

impl<'a> Contender<'a> {
    /// Calls `work` on each of `inputs` in turn, and drops each result.
    pub fn new<I, R>(inputs: &'a [I], mut work: impl FnMut(&'a I) -> R + 'a) -> Self {
        Self(Box::new(move |calls| {
            for input in inputs.iter().cycle().take(calls) {
                black_box(&work(black_box(input)));
            }
        }))
    }

    /// The same for async work. The runtime is entered once for each batch.
    pub fn awaiting<I, F: Future>(
        runtime: &'a Runtime,
        inputs: &'a [I],
        mut work: impl FnMut(&'a I) -> F + 'a,
    ) -> Self {
        Self(Box::new(move |calls| {
            runtime.block_on(async {
                for input in inputs.iter().cycle().take(calls) {
                    black_box(&work(black_box(input)).await);
                }
            });
        }))
    }

    /// `work` makes as many calls as it is told.
    pub fn batched(work: impl FnMut(usize) + 'a) -> Self {
        Self(Box::new(work))
    }

    fn time(&mut self, calls: usize) -> Duration {
        let start = Instant::now();
        (self.0)(calls);
        start.elapsed()
    }

    fn calls_per_batch(&mut self) -> usize {
        let mut calls = 1;
        while self.time(calls).min(self.time(calls)) < BATCH {
            calls *= 2;
        }
        calls
    }
}

/// The nanoseconds that one call of each contender takes.
///
/// They take turns, so that a slow spell hits them all, and each is judged by its best batch, since noise only adds.
pub fn race<const N: usize>(mut contenders: [Contender<'_>; N]) -> [f64; N] {
    let calls = contenders.each_mut().map(Contender::calls_per_batch);
    let mut best = [f64::INFINITY; N];
    let start = Instant::now();
    for _ in (0..ROUNDS).take_while(|&round| round < LEAST_ROUNDS || start.elapsed() < LONGEST_RACE) {
        for ((contender, calls), best) in contenders.iter_mut().zip(calls).zip(&mut best) {
            *best = best.min(contender.time(calls).as_nanos() as f64 / calls as f64);
        }
    }
    best
}

/// How often `work` calls the allocator on this thread.
pub fn allocator_calls(work: impl FnOnce()) -> u32 {
    reset_violation_count();
    assert_no_alloc(work);
    violation_count()
}
