//! Accepts HTTP and HTTPS connections.

mod certificate;
mod tls;
mod write_timeout;

use std::convert::Infallible;
use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

pub(crate) use self::certificate::ClientCertificate;
pub(crate) use self::tls::{TLS_KEYS, asks_for_certificates, server_config};
use self::write_timeout::WriteTimeout;
use crate::service::Service;

/// Bounds a request's head, and what hyper buffers for one connection.
const BUFFER_BYTES: usize = 128 << 10;
/// An error of `accept` mostly means that file descriptors have run out, which takes a moment to mend.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub(crate) struct Listener {
    pub socket: TcpListener,
    pub tls: Option<TlsAcceptor>,
    pub service: Arc<Service>,
    /// Shared by all listeners. Past the limit, connections wait in the system's backlog.
    pub connections: Arc<Semaphore>,
}

impl Listener {
    /// Serves until `stop` changes or is dropped, then lets the requests in flight finish.
    pub async fn serve(self, mut stop: watch::Receiver<()>) {
        let (graceful, mut tasks) = (GracefulShutdown::new(), JoinSet::new());
        loop {
            let accept = async { (self.connections.clone().acquire_owned().await, self.socket.accept().await) };
            let (permit, accepted) = tokio::select! {
                accepted = accept => accepted,
                Some(_) = tasks.join_next() => continue,
                _ = stop.changed() => break,
            };
            match accepted {
                Ok((stream, peer)) => {
                    let connection = connection(stream, self.tls.clone(), self.service.clone(), graceful.watcher());
                    tasks.spawn(async move {
                        if let Err(cause) = connection.await {
                            tracing::debug!(%peer, "a connection ended badly: {cause}");
                        }
                        drop(permit);
                    });
                }
                Err(cause) => {
                    tracing::warn!("cannot accept a connection: {cause}");
                    sleep(ACCEPT_PAUSE).await;
                }
            }
        }
        drop(self.socket);
        if timeout(self.service.limits.drain_timeout, graceful.shutdown()).await.is_err() {
            tracing::warn!("closing connections that have not finished within shutdown.graceful.ms");
        }
    }
}

type Outcome = Result<(), Box<dyn Error + Send + Sync>>;

async fn connection(stream: TcpStream, tls: Option<TlsAcceptor>, service: Arc<Service>, watcher: Watcher) -> Outcome {
    stream.set_nodelay(true)?;
    let stream = WriteTimeout::new(stream, service.limits.idle_timeout);
    let Some(tls) = tls else { return http(stream, None, &service, watcher).await };
    let stream = timeout(service.limits.idle_timeout, tls.accept(stream)).await??;
    let peer = match stream.get_ref().1.peer_certificates() {
        Some([own, ..]) => Some(ClientCertificate::parse(own).ok_or("the client's certificate is unreadable")?),
        _ => None,
    };
    http(stream, peer, &service, watcher).await
}

async fn http(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    peer: Option<ClientCertificate>,
    service: &Service,
    watcher: Watcher,
) -> Outcome {
    let answer = service_fn(|request| service.answer(request, peer.as_ref()).map(Ok::<_, Infallible>));
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(service.limits.idle_timeout)
        .max_buf_size(BUFFER_BYTES)
        .serve_connection(TokioIo::new(stream), answer);
    Ok(watcher.watch(connection).await?)
}
