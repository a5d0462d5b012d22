//! Gets a write to the leader: this node once it is ready, or another node in one hop.

use std::error::Error as StdError;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, Request, StatusCode, header};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use schemawire_registry_core::model::ErrorCode;
use tokio::time::{sleep, timeout, timeout_at};

use super::status::{Seat, Status, Writing};
use super::{Cluster, TICK};
use crate::error::ApiError;
use crate::listener::ClientCertificate;

/// Marks a forwarded request, which is never forwarded again. It holds the sending node's random name.
const FORWARDED_BY: HeaderName = HeaderName::from_static("schemawire-forwarded-by");
/// The log that a forwarded request is meant for.
const LOG: HeaderName = HeaderName::from_static("schemawire-log");
/// The certificate of the original caller, as base64 DER.
const CALLER: HeaderName = HeaderName::from_static("schemawire-caller-certificate");
/// Headers that describe one connection and not the request.
const HOP_HEADERS: [HeaderName; 7] = [
    header::HOST,
    header::CONNECTION,
    header::CONTENT_LENGTH,
    header::TRANSFER_ENCODING,
    header::TE,
    header::EXPECT,
    header::UPGRADE,
];

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
/// How long after an election the log may still name the previous leader.
const ANNOUNCEMENT_TIME: Duration = Duration::from_secs(3);
/// Time for a leader that has just been replaced to send the answers that it owes.
const LAST_ANSWER_TIME: Duration = Duration::from_secs(1);

/// How nodes talk to each other.
pub(crate) struct PeerSettings {
    pub tls: Arc<rustls::ClientConfig>,
    /// A peer that shows this certificate has this node's private key.
    pub own_certificate: Option<Bytes>,
    /// The subjects of the other nodes' certificates.
    pub subjects: Vec<String>,
    pub answer_timeout: Duration,
    /// The time for which a node keeps an idle connection open.
    pub idle_timeout: Duration,
}

pub(crate) struct Forwarder {
    /// Not reqwest, which would resolve a subject named `..` as a step in the path.
    client: Client<HttpsConnector<HttpConnector>, Body>,
    name: HeaderValue,
    settings: PeerSettings,
}

/// What one try at reaching the leader came to.
enum Attempt {
    Answered(Response),
    /// Nothing was written, and the end of an election would mend it.
    Early(ApiError),
    /// Nothing was written, and unless an election has just ended the settings are wrong.
    Misdirected(ApiError),
    /// The leader went away without answering, and may have made the change.
    Unanswered(ApiError),
}

impl Forwarder {
    pub fn new(settings: PeerSettings) -> Self {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        let client = Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            // A write sent just as the leader closes the connection would have an unknown outcome.
            .pool_idle_timeout(settings.idle_timeout / 2)
            .build(HttpsConnector::from((tcp, settings.tls.clone())));
        Self { client, name: fastrand::u64(..).into(), settings }
    }

    /// The certificate that a request acts under. `Err` means that it named a caller without the right to.
    ///
    /// A forwarded request never acts as the node that sent it.
    pub fn caller(
        &self,
        headers: &HeaderMap,
        peer: Option<&ClientCertificate>,
    ) -> Result<Option<ClientCertificate>, ApiError> {
        if !headers.contains_key(FORWARDED_BY) {
            return Ok(peer.cloned());
        }
        let Some(claimed) = headers.get(CALLER) else { return Ok(None) };
        let PeerSettings { own_certificate, subjects, .. } = &self.settings;
        let is_node = |peer: &ClientCertificate| {
            own_certificate.as_ref() == Some(&peer.der) || subjects.iter().any(|subject| **subject == *peer.subject)
        };
        if !peer.is_some_and(is_node) {
            let message = "Only a node may forward a caller's certificate; connect the nodes over HTTPS, \
                           and list the subjects of their certificates in inter.instance.principals";
            return Err(ApiError::http(StatusCode::FORBIDDEN, message));
        }
        Ok(BASE64_STANDARD.decode(claimed).ok().and_then(|der| ClientCertificate::parse(&der)))
    }

    /// Whether the request was forwarded within another registry, whose dead leader had this node's address.
    ///
    /// Answering it would hand that registry's client an id from this one.
    pub fn is_for_another_log(headers: &HeaderMap, cluster: Option<&Cluster>) -> bool {
        headers.get(LOG).is_some_and(|log| cluster.is_none_or(|cluster| *log != cluster.log_name()))
    }

    /// Whether this node's own answer says that the request is a write, and that nothing was written.
    pub fn is_needed_for(response: &Response) -> bool {
        response.extensions().get::<ApiError>().is_some_and(|error| error.code == ErrorCode::NO_LEADER)
    }

    /// Waits for a leader and has it answer. `here` runs the request on this node, in case it comes to lead.
    pub async fn serve<F: Future<Output = Response>>(
        &self,
        cluster: &Cluster,
        request: &Parts,
        body: &Bytes,
        here: impl Fn() -> F,
    ) -> Response {
        let deadline = Instant::now() + cluster.election_wait();
        let mut changes = cluster.status.subscribe();
        let mut unanswered = None;
        let response = loop {
            let status = changes.borrow_and_update().clone();
            let attempt = if status.is_leading() {
                let response = here().await;
                if Self::is_needed_for(&response) {
                    Attempt::Early(no_leader(cluster, &status))
                } else {
                    Attempt::Answered(response)
                }
            } else {
                self.elsewhere(cluster, &status, request, body).await
            };
            let is_settled = matches!(status.seat, Seat::Lost(since) if since.elapsed() > ANNOUNCEMENT_TIME);
            match attempt {
                Attempt::Answered(response) => break response,
                // Only once, in case it is this request that brings leaders down.
                Attempt::Unanswered(error) if unanswered.is_none() && is_repeatable(request) => {
                    unanswered = Some(error)
                }
                Attempt::Unanswered(error) => break error.into_response(),
                Attempt::Misdirected(error) if is_settled => break error.into_response(),
                Attempt::Early(error) | Attempt::Misdirected(error) if Instant::now() >= deadline => {
                    break error.into_response();
                }
                // A node can become ready with no change of status here, so a timeout also leads to another try.
                _ => drop(timeout(TICK, changes.changed()).await),
            }
        };
        // A later failure would claim that nothing was written.
        unanswered.filter(|_| response.status().is_server_error()).map_or(response, IntoResponse::into_response)
    }

    async fn elsewhere(&self, cluster: &Cluster, status: &Status, request: &Parts, body: &Bytes) -> Attempt {
        let refused = |code, why: &str| {
            Attempt::Answered(ApiError::new(code, format_args!("This node cannot write: {why}")).into_response())
        };
        let sender = request.headers.get(FORWARDED_BY);
        match (status, sender) {
            (Status { seat: Seat::Won(_), writing: Writing::Halted(why), .. }, _) => {
                refused(ErrorCode::STORE_FAILED, why)
            }
            (Status { outage: Some(why), .. }, _) => refused(ErrorCode::STORE_FAILED, why),
            _ if status.tenure().is_some() => Attempt::Early(no_leader(cluster, status)),
            (_, Some(sender)) if *sender == self.name => Attempt::Answered(StatusCode::LOOP_DETECTED.into_response()),
            (_, Some(_)) => Attempt::Answered(StatusCode::MISDIRECTED_REQUEST.into_response()),
            (Status { resigned: true, leader: Some(leader), .. }, _) if **leader == cluster.address => {
                Attempt::Answered(ApiError::unavailable("This node is shutting down").into_response())
            }
            (Status { seat: Seat::Barred(why), .. }, _) => refused(ErrorCode::NO_LEADER, why),
            (Status { leader: Some(leader), .. }, _) => self.forward(cluster, leader, request, body).await,
            _ if cluster.settings.leader_eligible => Attempt::Early(no_leader(cluster, status)),
            _ => Attempt::Misdirected(no_leader(cluster, status)),
        }
    }

    async fn forward(&self, cluster: &Cluster, leader: &str, request: &Parts, body: &Bytes) -> Attempt {
        let failed = |why: &str| {
            ApiError::new(ErrorCode::FORWARDING_FAILED, format_args!("Cannot forward to the leader at {leader}: {why}"))
        };
        let uncertain = |why: &str| failed(&format!("{why}; the write may or may not have taken effect"));
        let Some(outgoing) = self.outgoing(cluster, leader, request, body) else {
            return Attempt::Misdirected(failed("that is not a URL; check its host.name"));
        };
        let replaced = async {
            cluster.status.subscribe().wait_for(|status| status.leader.as_deref() != Some(leader)).await.ok();
            sleep(LAST_ANSWER_TIME).await;
        };
        let deadline = tokio::time::Instant::now() + self.settings.answer_timeout;
        let answer = tokio::select! {
            answer = timeout_at(deadline, self.client.request(outgoing)) => answer,
            () = replaced => return Attempt::Unanswered(uncertain("it was replaced before it answered")),
        };
        let response = match answer {
            Ok(Ok(response)) => response.map(Body::new),
            Ok(Err(cause)) if cause.is_connect() && may_be_down(&cause) => {
                return Attempt::Early(failed(&root(&cause)));
            }
            Ok(Err(cause)) if cause.is_connect() => {
                return Attempt::Misdirected(failed(&format!("{}; check its host.name and listeners", root(&cause))));
            }
            Ok(Err(cause)) => return Attempt::Unanswered(uncertain(&root(&cause))),
            Err(_) => {
                return Attempt::Answered(uncertain("no answer came within leader.read.timeout.ms").into_response());
            }
        };
        match response.status() {
            StatusCode::MISDIRECTED_REQUEST => Attempt::Early(failed("that node does not lead")),
            StatusCode::LOOP_DETECTED => {
                Attempt::Misdirected(failed("that address leads back to this node; give each node its own host.name"))
            }
            // Whoever got an acknowledgement from this node must find the write here.
            status if status.is_success() => Attempt::Answered(match cluster.catch_up().await {
                Ok(()) => without_hop_headers(response),
                Err(error) => {
                    ApiError::unavailable(format_args!("The leader made the change. {error}")).into_response()
                }
            }),
            _ => Attempt::Answered(without_hop_headers(response)),
        }
    }

    fn outgoing(&self, cluster: &Cluster, leader: &str, request: &Parts, body: &Bytes) -> Option<Request<Body>> {
        let mut outgoing = Request::new(Body::from(body.clone()));
        *outgoing.method_mut() = request.method.clone();
        *outgoing.uri_mut() = format!("{leader}{}", request.uri.path_and_query()?).parse().ok()?;
        let headers = outgoing.headers_mut();
        *headers = request.headers.clone();
        remove_hop_headers(headers);
        headers.remove(CALLER);
        headers.insert(FORWARDED_BY, self.name.clone());
        headers.insert(LOG, cluster.log_name().try_into().ok()?);
        if let Some(caller) = request.extensions.get::<ClientCertificate>() {
            headers.insert(CALLER, BASE64_STANDARD.encode(&caller.der).try_into().ok()?);
        }
        Some(outgoing)
    }
}

/// Registering a schema again gives the same id, and clients retry it anyway.
/// Any other write could act twice, or report a miss.
fn is_repeatable(request: &Parts) -> bool {
    request.method == Method::POST && request.uri.path().ends_with("/versions")
}

fn no_leader(cluster: &Cluster, status: &Status) -> ApiError {
    let group = &cluster.settings.group_id;
    let why = match (&status.seat, &status.writing) {
        (Seat::Won(_), Writing::Retrying(why)) => format!("this node is elected, but cannot write: {why}"),
        (Seat::Won(_), _) => "this node is elected, but is still starting to write".to_owned(),
        (Seat::Undecided, _) => format!(
            "this node has not been able to join the group {group}; if that lasts, check that the broker's \
             offsets.topic.replication.factor does not exceed the number of live brokers"
        ),
        _ if !cluster.settings.leader_eligible => {
            "this node has leader.eligibility=false, and no other has announced itself in the log".to_owned()
        }
        _ => "the elected node has not announced itself; its log says why".to_owned(),
    };
    ApiError::new(ErrorCode::NO_LEADER, format_args!("No node leads: {why}"))
}

fn causes<'a>(error: &'a (dyn StdError + 'static)) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    std::iter::successors(Some(error), |error| (*error).source())
}

fn root(error: &(dyn StdError + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

/// Tells a dead leader from a name that does not resolve or a certificate that does not fit.
fn may_be_down(error: &(dyn StdError + 'static)) -> bool {
    use io::ErrorKind::{ConnectionRefused, ConnectionReset, HostUnreachable, TimedOut, UnexpectedEof};
    let mut kinds = causes(error).filter_map(|cause| cause.downcast_ref().map(io::Error::kind));
    kinds.any(|kind| matches!(kind, ConnectionRefused | ConnectionReset | HostUnreachable | TimedOut | UnexpectedEof))
}

fn remove_hop_headers(headers: &mut HeaderMap) {
    for name in HOP_HEADERS {
        headers.remove(name);
    }
}

fn without_hop_headers(mut response: Response) -> Response {
    remove_hop_headers(response.headers_mut());
    response
}
