//! The real binary in a process of its own.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::ops::Deref;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use schemawire_registry_core::Properties;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::http_client::{Answer, Http};

pub const BINARY: &str = env!("CARGO_BIN_EXE_registry-server");
/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Polls until `attempt` gives a value.
#[track_caller]
pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(50));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// Repeats a request for as long as the server says that it cannot answer now, as a client would.
#[track_caller]
pub fn retried(mut request: impl FnMut() -> Answer) -> Answer {
    wait_for("an answer below 500", || Some(request()).filter(|answer| answer.status < 500))
}

/// Gives the command these settings as `SCHEMA_REGISTRY_*` variables, a free port, and no other environment.
pub fn configured(mut command: Command, settings: &Properties) -> Command {
    command.env_clear().env("SCHEMA_REGISTRY_LISTENERS", "http://127.0.0.1:0");
    for (key, value) in settings.iter() {
        let name = key.replace('_', "__").replace('-', "___").replace('.', "_").to_uppercase();
        command.env(format!("SCHEMA_REGISTRY_{name}"), value);
    }
    command
}

pub fn command(settings: &Properties) -> Command {
    configured(Command::new(BINARY), settings)
}

/// A folder for an embedded log.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &str {
        self.0.path().to_str().unwrap()
    }

    pub fn settings(&self) -> Properties {
        Properties::new().with("data.dir", self.path())
    }
}

/// A server's process. Dropping it is `kill -9`.
pub struct Process {
    child: Child,
    log: Arc<Mutex<String>>,
    log_reader: Option<JoinHandle<()>>,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let log = Arc::new(Mutex::new(String::new()));
        let written = log.clone();
        let log_reader = thread::spawn(move || lines.for_each(|line| written.lock().unwrap().push_str(&(line + "\n"))));
        Self { child, log, log_reader: Some(log_reader) }
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    /// The first line of the log that holds `text`.
    #[track_caller]
    pub fn wait_for_line(&self, text: &str) -> String {
        wait_for(&format!("{text:?} in the log"), || {
            let has_ended = self.log_reader.as_ref().is_none_or(JoinHandle::is_finished);
            let line = self.log().lines().find(|line| line.contains(text)).map(str::to_owned);
            assert!(line.is_some() || !has_ended, "the server ended without logging {text:?}");
            line
        })
    }

    /// Sends a signal such as `TERM`.
    pub fn signal(&self, name: &str) {
        let sent = Command::new("sh").args(["-c", &format!("kill -{name} {}", self.child.id())]).status();
        assert!(sent.unwrap().success());
    }

    pub fn wait_for_exit(&mut self) -> ExitStatus {
        let status = wait_for("the server to exit", || self.child.try_wait().unwrap());
        self.log_reader.take().into_iter().for_each(|reader| reader.join().unwrap());
        status
    }

    pub fn resident_bytes(&self) -> usize {
        let output = Command::new("ps").args(["-o", "rss=", "-p", &self.child.id().to_string()]).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().parse::<usize>().unwrap() * 1024
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
        if thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().filter(|line| !line.contains("request_id")).collect();
            eprintln!("--- process {}\n{}", self.child.id(), lines[lines.len().saturating_sub(40)..].join("\n"));
        }
    }
}

/// What the server says as it refuses to start.
pub fn refusal(command: &mut Command) -> String {
    let mut process = Process::spawn(command);
    assert_eq!(process.wait_for_exit().code(), Some(1));
    process.log()
}

/// A server that listens, with a client for its first listener.
pub struct Node {
    pub process: Process,
    pub url: String,
    http: Http,
}

impl Node {
    pub fn start(settings: &Properties) -> Self {
        Self::run(&mut command(settings))
    }

    /// Returns once the log is replayed.
    pub fn run(command: &mut Command) -> Self {
        let node = Self::listening(command);
        node.process.wait_for_line("ready to serve");
        node
    }

    pub fn listening(command: &mut Command) -> Self {
        let process = Process::spawn(command);
        let line = process.wait_for_line("listening on ");
        let url = line.split("listening on ").nth(1).unwrap().split('"').next().unwrap().to_owned();
        Self { http: Http::new(&url), url, process }
    }

    /// Starts the first node of a registry on Kafka, and waits until it leads.
    pub fn lead(settings: &Properties) -> Self {
        let node = Self::start(settings);
        node.process.wait_for_line("this node leads");
        node
    }

    /// Stops it gracefully, and returns its log.
    pub fn stop(mut self) -> String {
        self.process.signal("TERM");
        assert!(self.process.wait_for_exit().success());
        self.process.log()
    }

    /// A sample of `/metrics`, such as `leader{registry="default"}`.
    pub fn sample(&self, name: &str) -> Option<f64> {
        let page = self.get("/metrics").ok();
        let prefix = format!("schemawire_{name} ");
        page.as_str().unwrap().lines().find_map(|line| line.strip_prefix(&prefix)?.parse().ok())
    }

    /// A figure of the registry at the root.
    pub fn metric(&self, name: &str) -> f64 {
        self.sample(&format!("{name}{{registry=\"default\"}}")).unwrap()
    }

    pub fn leads(&self) -> bool {
        self.metric("leader") == 1.0
    }

    pub fn is_ready(&self) -> bool {
        self.get("/health/ready").status == 200
    }

    /// Registers a schema, waiting out an election or an outage.
    #[track_caller]
    pub fn register_patiently(&self, subject: &str, schema: &str) -> u64 {
        retried(|| self.try_register(subject, schema)).ok()["id"].as_u64().unwrap()
    }

    /// Every version, live or not.
    pub fn versions(&self) -> Vec<Value> {
        const PAGE: usize = 1000;
        let mut versions = Vec::new();
        loop {
            let path = format!("/schemas?deleted=true&subjectPrefix=:*:&limit={PAGE}&offset={}", versions.len());
            let page: Vec<Value> = serde_json::from_value(retried(|| self.get(&path)).ok()).unwrap();
            let is_last = page.len() < PAGE;
            versions.extend(page);
            if is_last {
                return versions;
            }
        }
    }

    /// Opens a connection and sends these bytes, which need not be a whole request.
    pub fn send_raw(&self, text: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.url.split_once("://").unwrap().1).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }

    /// Starts a registration, and returns once the server waits for its body. The closure sends that, and gives the reply.
    pub fn begin_registration(&self, subject: &str, schema: &str) -> impl FnOnce() -> String + use<> {
        let body = json!({ "schema": schema }).to_string();
        let mut stream = self.send_raw(&format!(
            "POST /subjects/{subject}/versions HTTP/1.1\r\nHost: registry\r\nContent-Type: application/json\r\n\
             Connection: close\r\nExpect: 100-continue\r\nContent-Length: {}\r\n\r\n",
            body.len()
        ));
        stream.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
        move || {
            stream.write_all(body.as_bytes()).unwrap();
            std::io::read_to_string(stream).unwrap()
        }
    }
}

impl Deref for Node {
    type Target = Http;

    fn deref(&self) -> &Http {
        &self.http
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in: {text}");
    }
}
