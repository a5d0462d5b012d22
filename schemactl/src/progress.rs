//! A counter on standard error for work that takes a while.

use std::cell::Cell;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use crate::output::note;

const QUIET_START: Duration = Duration::from_secs(1);
const TERMINAL_PERIOD: Duration = Duration::from_millis(100);
const LOG_PERIOD: Duration = Duration::from_secs(5);
const CLEAR_LINE: &str = "\r\x1b[K";

/// On a terminal it rewrites one line. In a log it adds a line now and then. Quick work shows nothing.
pub struct Progress {
    doing: &'static str,
    total: Option<usize>,
    done: Cell<usize>,
    due: Cell<Instant>,
    is_on_screen: Cell<bool>,
}

impl Progress {
    pub fn new(doing: &'static str, total: Option<usize>) -> Self {
        Self { doing, total, done: 0.into(), due: (Instant::now() + QUIET_START).into(), is_on_screen: false.into() }
    }

    pub fn advance(&self, steps: usize) {
        self.done.set(self.done.get() + steps);
        let now = Instant::now();
        if now < self.due.get() {
            return;
        }
        let total = self.total.map(|total| format!(" of {total}")).unwrap_or_default();
        let line = format!("{}: {}{total}", self.doing, self.done.get());
        if io::stderr().is_terminal() {
            write!(io::stderr(), "{CLEAR_LINE}{line}").ok();
            self.is_on_screen.set(true);
            self.due.set(now + TERMINAL_PERIOD);
        } else {
            note(line);
            self.due.set(now + LOG_PERIOD);
        }
    }

    /// Makes room for a message.
    pub fn clear(&self) {
        if self.is_on_screen.take() {
            write!(io::stderr(), "{CLEAR_LINE}").ok();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}
