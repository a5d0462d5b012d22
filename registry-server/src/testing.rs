//! The real server inside a test.

use std::net::Ipv4Addr;
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use schemawire_registry_core::{Client, Error, Properties, Result};
use tokio::sync::oneshot;

use crate::log::{MemoryLog, Record};
use crate::{Server, Settings};

/// A registry for one test: the real server, on a free loopback port, with its log in memory. It stops when dropped.
///
/// It has a thread and a runtime of its own, so it suits blocking and async tests alike.
///
/// ```
/// # use schemawire_registry_server::TestRegistry;
/// let registry = TestRegistry::start();
/// assert!(registry.url().starts_with("http://127.0.0.1:"));
/// let client = registry.client();
/// ```
pub struct TestRegistry {
    url: String,
    log: Option<MemoryLog>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl TestRegistry {
    /// Starts an empty registry with the default settings.
    ///
    /// # Panics
    /// If the system has no thread or port to spare.
    pub fn start() -> Self {
        Self::start_with(&Properties::new()).expect("a registry with the default settings starts")
    }

    /// Starts an empty registry with the server's own keys, such as `schema.compatibility.level`.
    ///
    /// # Errors
    /// A `Config` error for a bad setting.
    pub fn start_with(properties: &Properties) -> Result<Self> {
        Self::start_on(&[], properties)
    }

    /// Starts a registry whose log already holds these records.
    #[doc(hidden)]
    pub fn start_on(records: &[Record], properties: &Properties) -> Result<Self> {
        let settings = Settings::in_memory().listen((Ipv4Addr::LOCALHOST, 0).into());
        settings.memory.iter().for_each(|log| log.append(records));
        Self::from_settings(properties.iter().fold(settings, |settings, (key, value)| settings.with(key, value)))
    }

    /// Starts a server with any log and listeners, for example on a test's Kafka broker.
    ///
    /// # Errors
    /// Those of [`Server::start`].
    pub fn from_settings(settings: Settings) -> Result<Self> {
        let log = settings.memory.clone();
        let (report, started) = mpsc::channel();
        let (stop, stopping) = oneshot::channel();
        let serve = async move {
            let server = Server::start(settings).await;
            report.send(server.as_ref().map(|server| server.url().to_owned()).map_err(Error::clone)).ok();
            if let Ok(server) = server {
                stopping.await.ok();
                server.shutdown().await;
            }
        };
        let thread = thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.expect("the system has resources for a runtime").block_on(serve);
        });
        let url = started.recv().unwrap_or_else(|_| Err(Error::config("the registry's thread has stopped")))?;
        Ok(Self { url, log, running: Some((stop, thread)) })
    }

    /// Where it listens, such as `http://127.0.0.1:40123`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// A new client, with empty caches.
    ///
    /// # Panics
    /// If the listener is HTTPS and the system has no certificates.
    pub fn client(&self) -> Client {
        Client::new(&self.url).expect("the server's own URL is valid")
    }

    /// Every record of the default registry's log, if that is in memory.
    #[doc(hidden)]
    pub fn records(&self) -> Vec<Record> {
        self.log.as_ref().map(MemoryLog::records).unwrap_or_default()
    }
}

impl Drop for TestRegistry {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            // A panic was reported when it happened.
            thread.join().ok();
        }
    }
}

impl std::fmt::Debug for TestRegistry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("TestRegistry").field(&self.url).finish()
    }
}
