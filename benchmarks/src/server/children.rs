//! This executable, run again as the server or as a floor.
//!
//! A child prints one line once it is ready, and ends when its standard input closes, so none outlives the benchmark.

use std::io::{self, BufRead, BufReader};
use std::net::{Ipv4Addr, SocketAddr};
use std::process::{self, Command, ExitCode, Stdio};
use std::time::Instant;

use schemawire_registry_server::{Server, Settings};
use tracing_subscriber::filter::LevelFilter;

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

    /// The server on a topic, with further settings as pairs of a key and a value.
    pub fn server(bench: &Bench, topic: &Topic, settings: &[[&str; 2]]) -> Result<Self> {
        Self::start(&[&["server", bench.broker.address(), topic.name()], settings.as_flattened()].concat())
    }

    /// An axum route that answers every request with `reply`.
    pub fn bare_handler(route: &str, reply: &str) -> Result<Self> {
        Self::start(&["bare-handler", route, reply])
    }

    pub fn address(&self) -> Result<SocketAddr> {
        Ok(self.line.trim_start_matches("http://").parse()?)
    }

    pub fn resident_bytes(&self) -> Result<u64> {
        let output = Command::new("ps").args(["-o", "rss=", "-p", &self.process.id().to_string()]).output()?;
        Ok(String::from_utf8(output.stdout)?.trim().parse::<u64>()? * 1024)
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
pub fn run_if_child(arguments: &[String]) -> Option<ExitCode> {
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    let outcome = match arguments.strip_prefix(&[MARK])? {
        ["server", brokers, topic, settings @ ..] => serve(brokers, topic, settings),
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

fn serve(brokers: &str, topic: &str, further: &[&str]) -> Result<()> {
    // The binary logs each change by default, so this does too.
    tracing_subscriber::fmt()
        .with_max_level(LevelFilter::INFO)
        .with_ansi(false)
        .with_writer(tempfile::tempfile()?)
        .try_init()?;
    let usual = Settings::kafka(brokers, topic, topic).listen((Ipv4Addr::LOCALHOST, 0).into());
    let settings = further.as_chunks().0.iter().fold(usual, |settings, [key, value]| settings.with(*key, value));
    let runtime = tokio::runtime::Runtime::new()?;
    let server = runtime.block_on(Server::start(settings))?;
    ready_until_dismissed(server.url())?;
    runtime.block_on(server.shutdown());
    Ok(())
}
