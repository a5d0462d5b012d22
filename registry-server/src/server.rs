//! Starts and stops the whole server.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use schemawire_registry_core::{Error, Result};
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, oneshot, watch};
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::timeout;

use crate::listener::Listener;
use crate::service::Service;
use crate::settings::{Network, Resolved, Settings};

/// With Kafka down, leaving the group can take a whole session, and is not worth the wait.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(3);
/// How long a stopping leader goes on writing for the requests in flight. A slow client must not hold up its successor.
const LAST_WRITES_TIME: Duration = Duration::from_millis(500);

/// A running registry server. Dropping it starts a shutdown without waiting for the end.
#[derive(Debug)]
pub struct Server {
    url: String,
    stop: watch::Sender<()>,
    stopped: JoinHandle<()>,
}

impl Server {
    /// Starts serving on the current tokio runtime, and returns once every log is replayed.
    ///
    /// Health checks are answered meanwhile. On Kafka the election may still be going on; writes wait for it.
    ///
    /// # Errors
    /// A `Config` error for a bad setting, a taken port, or an unusable folder or topic. A `Kafka` error if the
    /// brokers cannot be reached.
    pub async fn start(settings: Settings) -> Result<Self> {
        let Resolved { network, limits, access, cors, registries } = settings.resolve()?;
        let Network { listeners, peer_listener, advertised, peers } = network;
        let service = Arc::new(Service::new(registries, limits, access, cors, peers));
        let connections = Arc::new(Semaphore::new(limits.connections));
        let (stop, mut stopping) = watch::channel(());

        let (mut serving, mut bound) = (JoinSet::new(), Vec::new());
        for settings in listeners {
            let taken = |cause| Error::config(format_args!("cannot listen on {}: {cause}", settings.address));
            let socket = TcpListener::bind(&settings.address).await.map_err(taken)?;
            bound.push((settings.scheme(), socket.local_addr().map_err(taken)?));
            let tls = settings.tls.map(Into::into);
            let listener = Listener { socket, tls, service: service.clone(), connections: connections.clone() };
            serving.spawn(listener.serve(stopping.clone()));
        }
        bound.iter().for_each(|(scheme, address)| tracing::info!("listening on {scheme}://{address}"));

        let (scheme, address) = bound[peer_listener];
        let address = advertised.url(scheme, address);
        let (report, opened) = oneshot::channel();
        // One task owns all that follows, so that the logs are closed even if this future is dropped.
        let stopped = tokio::spawn(async move {
            report.send(open_logs(&service, &address).await).ok();
            stopping.changed().await.ok();
            timeout(LAST_WRITES_TIME, async { while serving.join_next().await.is_some() {} }).await.ok();
            service.resign();
            serving.join_all().await;
            let closed = on_thread(move || {
                service.registries.iter().filter_map(|hosted| hosted.store()).for_each(|store| store.close())
            });
            timeout(CLOSE_TIMEOUT, closed).await.ok();
        });
        let server = Self { url: local_url(bound[0]), stop, stopped };
        match opened.await.unwrap_or_else(|_| Err(Error::config("the server failed to start"))) {
            Ok(()) => {
                tracing::info!("ready to serve");
                Ok(server)
            }
            Err(error) => {
                server.shutdown().await;
                Err(error)
            }
        }
    }

    /// The URL of the first listener, for a client on this machine.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Finishes the requests in flight, hands leadership on and closes the logs.
    pub async fn shutdown(self) {
        drop(self.stop);
        // The task fails only by a panic, which was reported when it happened.
        self.stopped.await.ok();
    }
}

async fn open_logs(service: &Arc<Service>, address: &str) -> Result<()> {
    let open = |index: usize| {
        let (service, address) = (service.clone(), address.to_owned());
        on_thread(move || service.registries[index].open(&address, &service.access))
    };
    let opening: Vec<_> = (0..service.registries.len()).map(open).collect();
    // Waits for all even after a failure, so that each log that opens is also closed.
    let mut outcome = Ok(());
    for opened in opening {
        outcome = outcome.and(opened.await.unwrap_or_else(|_| Err(Error::config("the log could not be replayed"))));
    }
    outcome
}

/// Not on the runtime's blocking threads: a runtime that shuts down waits for those, however long Kafka takes.
fn on_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> oneshot::Receiver<T> {
    let (report, outcome) = oneshot::channel();
    thread::spawn(move || report.send(work()).ok());
    outcome
}

fn local_url((scheme, mut address): (&str, SocketAddr)) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("{scheme}://{address}")
}
