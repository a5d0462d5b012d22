//! The one background thread on which all registry I/O runs.
//!
//! With a runtime of our own, the SDK's futures work on any executor or none, a caller that blocks its own runtime
//! cannot starve the request that it waits for, and pooled connections never outlive the runtime that opened them.

use std::sync::LazyLock;
use std::time::Duration;

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::task::JoinSet;
use tracing::Instrument;

/// Refreshing "latest" compiles schemas here, as deeply nested as on a main thread.
const STACK_SIZE: usize = 8 << 20;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread()
        .worker_threads(1)
        .thread_name("schemawire")
        .thread_stack_size(STACK_SIZE)
        .enable_all()
        .build()
        .expect("the system refused to start a thread")
});

/// The background runtime.
pub fn handle() -> &'static Handle {
    RUNTIME.handle()
}

/// A timer that can be awaited on any executor.
pub fn sleep(duration: Duration) -> impl Future<Output = ()> + Send + 'static {
    let _context = RUNTIME.enter();
    tokio::time::sleep(duration)
}

/// Runs `task` on the background thread until it ends or the returned future is dropped.
pub(crate) async fn run<T: Send + 'static>(task: impl Future<Output = T> + Send + 'static) -> T {
    let mut tasks = JoinSet::new();
    tasks.spawn_on(task.in_current_span(), handle());
    join(&mut tasks).await
}

/// Runs a call that blocks on a thread of its own.
pub async fn run_blocking<T: Send + 'static>(call: impl FnOnce() -> T + Send + 'static) -> T {
    let mut tasks = JoinSet::new();
    tasks.spawn_blocking_on(call, handle());
    join(&mut tasks).await
}

/// Waits for the one task in `tasks`, and passes its panic on.
pub async fn join<T: 'static>(tasks: &mut JoinSet<T>) -> T {
    match tasks.join_next().await.expect("the set holds one task") {
        Ok(output) => output,
        Err(failure) => std::panic::resume_unwind(failure.into_panic()),
    }
}
