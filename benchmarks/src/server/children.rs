//! This executable, run again as a floor.
//!
//! A child prints one line once it is ready, and ends when its standard input closes, so none outlives the benchmark.

use std::io::{self, BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{self, Command, ExitCode, Stdio};
use std::time::Instant;

use super::{Bench, floors};
use crate::Result;
use crate::broker::Topic;

/// The first argument of a child.
const MARK: &str = "--child";

pub struct Child {
    process: process::Child,
    /// What it printed when it was ready.
    line: String,
}

impl Child {
    fn start(arguments: &[&str]) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        let process = command.arg(MARK).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut child = Self { process, line: String::new() };
        let output = child.process.stdout.take().ok_or("a child has no output")?;
        let line = BufReader::new(output).lines().next();
        child.line = line.ok_or_else(|| format!("the child process {:?} failed", arguments[0]))??;
        Ok(child)
    }

    /// An axum route that answers every request with `reply`.
    pub fn bare_handler(route: &str, reply: &str) -> Result<Self> {
        Self::start(&["bare-handler", route, reply])
    }

    pub fn address(&self) -> Result<SocketAddr> {
        Ok(self.line.parse()?)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // `wait` closes its standard input first.
        if let Err(error) = self.process.wait() {
            eprintln!("cannot wait for a child process: {error}");
        }
    }
}

/// The nanoseconds that a new process takes to read a topic's first records.
pub(super) fn time_bare_read(bench: &Bench, topic: &Topic, records: u32) -> Result<f64> {
    let started = Instant::now();
    let _reader = Child::start(&["bare-read", bench.broker.address(), topic.name(), &records.to_string()])?;
    Ok(started.elapsed().as_nanos() as f64)
}

/// Plays the role that the arguments name, if they name one.
pub fn run_if_floor(arguments: &[String]) -> Option<ExitCode> {
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    let outcome = match arguments.strip_prefix(&[MARK])? {
        ["bare-handler", route, reply] => floors::serve_bytes(route, reply, ready_until_dismissed),
        ["bare-read", brokers, topic, records] => floors::read_topic(brokers, topic, records, ready_until_dismissed),
        other => Err(format!("there is no role {other:?}").into()),
    };
    Some(outcome.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    ))
}

fn ready_until_dismissed(line: &str) -> Result<()> {
    println!("{line}");
    io::copy(&mut io::stdin(), &mut io::sink())?;
    Ok(())
}
