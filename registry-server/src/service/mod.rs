//! What surrounds a registry's API: request ids, limits, health, metrics, named registries and forwarding.

mod body;
mod hosted;

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use axum::Json;
use axum::http::request::Parts;
use axum::http::{HeaderName, HeaderValue, Method, Request, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use hyper::body::Incoming;
use serde_json::json;
use tokio::sync::Semaphore;
use tower::{Layer, ServiceExt, service_fn};
use tower_http::cors::CorsLayer;
use tracing::{Instrument, Span};

use self::body::BodyReader;
use self::hosted::{Hosted, NamedPath, Open};
use crate::access::Access;
use crate::cluster::{Forwarder, PeerSettings};
use crate::error::ApiError;
use crate::listener::ClientCertificate;
use crate::metrics::{self, Metrics};
use crate::settings::{HostedSettings, Limits};

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const MAX_REQUEST_ID_BYTES: usize = 128;

pub(crate) struct Service {
    pub limits: Limits,
    pub access: Access,
    /// The default registry, then the named ones.
    pub registries: Vec<Hosted>,
    cors: Option<CorsLayer>,
    forwarder: Forwarder,
    metrics: Metrics,
    bodies: BodyReader,
    /// Apart, so that writes which wait for an election leave room for reads.
    gets_in_flight: Semaphore,
    others_in_flight: Semaphore,
    next_request_id: AtomicU64,
}

impl Service {
    pub fn new(
        registries: Vec<HostedSettings>,
        limits: Limits,
        access: Access,
        cors: Option<CorsLayer>,
        peers: PeerSettings,
    ) -> Self {
        let metrics = Metrics::new();
        Self {
            limits,
            access,
            registries: registries.into_iter().map(|settings| Hosted::new(settings, &metrics)).collect(),
            cors,
            forwarder: Forwarder::new(peers),
            metrics,
            bodies: BodyReader::new(limits),
            gets_in_flight: Semaphore::new(limits.requests_in_flight),
            others_in_flight: Semaphore::new(limits.requests_in_flight),
            // A random start keeps the ids of different nodes and runs apart.
            next_request_id: AtomicU64::new(fastrand::u64(..)),
        }
    }

    /// Hands leadership on, while requests are still answered.
    pub fn resign(&self) {
        self.registries.iter().filter_map(|hosted| hosted.store()?.cluster()).for_each(|cluster| cluster.resign());
    }

    pub async fn answer(&self, request: Request<Incoming>, peer: Option<&ClientCertificate>) -> Response {
        let Some(cors) = &self.cors else { return self.observed(request, peer).await };
        let inner = service_fn(|request| self.observed(request, peer).map(Ok::<_, Infallible>));
        let Ok(response) = cors.layer(inner).oneshot(request).boxed().await;
        response
    }

    /// Gives the request an id, and logs and counts its outcome.
    async fn observed(&self, request: Request<Incoming>, peer: Option<&ClientCertificate>) -> Response {
        let started = Instant::now();
        let (mut parts, body) = request.into_parts();
        let given = parts.headers.get(REQUEST_ID).filter(|id| id.len() <= MAX_REQUEST_ID_BYTES && id.to_str().is_ok());
        let id = given.cloned().unwrap_or_else(|| self.next_request_id.fetch_add(1, Ordering::Relaxed).into());
        // A span costs a tenth of a whole read, and only a write logs anything on its way.
        let span = if parts.method == Method::GET {
            Span::none()
        } else {
            parts.headers.insert(REQUEST_ID, id.clone());
            tracing::info_span!("request", request_id = id.to_str().ok())
        };
        let outcome = AssertUnwindSafe(self.route(&mut parts, body, peer)).catch_unwind().instrument(span).await;
        let panicked =
            |_| Err(ApiError::http(StatusCode::INTERNAL_SERVER_ERROR, "Internal error; see the server's log"));
        let mut response = outcome.unwrap_or_else(panicked).unwrap_or_else(|error| self.access.refusal(error));

        let (method, path, status, elapsed) = (&parts.method, parts.uri.path(), response.status(), started.elapsed());
        self.metrics.count_request(method, status, elapsed);
        let request_id = id.to_str().ok();
        if status.is_server_error() && !path.starts_with("/health/") {
            let why = response.extensions().get::<ApiError>().map(|error| error.message.as_str());
            tracing::warn!(request_id, %method, path, status = status.as_u16(), ?elapsed, why, "a request failed");
        } else {
            tracing::debug!(request_id, %method, path, status = status.as_u16(), ?elapsed, "answered a request");
        }
        response.headers_mut().insert(REQUEST_ID, id);
        response
    }

    async fn route(
        &self,
        parts: &mut Parts,
        body: Incoming,
        peer: Option<&ClientCertificate>,
    ) -> Result<Response, ApiError> {
        let caller = self.forwarder.caller(&parts.headers, peer);
        if let Ok(Some(certificate)) = &caller {
            parts.extensions.insert(certificate.clone());
        }
        let parts = &*parts;
        let is_get = matches!(parts.method, Method::GET | Method::HEAD);
        let (hosted, path) = match (parts.uri.path(), NamedPath::parse(parts.uri.path())) {
            ("/health/live", _) if is_get => return Ok(Json(json!({"status": "live"})).into_response()),
            ("/health/ready", _) if is_get => return self.readiness(),
            ("/metrics", _) if is_get => return Box::pin(self.metrics_page(parts)).await,
            (_, Some(NamedPath::List { project, location })) if is_get => {
                return Box::pin(self.list(parts, project, location)).await;
            }
            (_, Some(NamedPath::Registry { name, rest })) => (Box::pin(self.named(parts, name)).await?, rest),
            (path, _) => (&self.registries[0], path),
        };

        // The body comes first, so that slow senders do not use up the places in flight.
        let body = self.bodies.read(body).await?;
        let in_flight = if is_get { &self.gets_in_flight } else { &self.others_in_flight };
        let _place = in_flight
            .try_acquire()
            .map_err(|_| ApiError::unavailable("Too many requests are in flight; see max.requests.in.flight"))?;
        let Open { store, api } = hosted.opened().await?;
        if !is_get && Forwarder::is_for_another_log(&parts.headers, store.cluster()) {
            return Ok(StatusCode::MISDIRECTED_REQUEST.into_response());
        }
        let here = || api.handle(parts, path, body.bytes.clone());
        let mut response = here().await;
        if let Some(cluster) = store.cluster().filter(|_| Forwarder::is_needed_for(&response)) {
            response = Box::pin(self.forwarder.serve(cluster, parts, &body.bytes, here)).await;
        }
        // Without the certificate the caller was anonymous, and the operator should learn why.
        caller.err().filter(|_| response.status() == StatusCode::UNAUTHORIZED).map_or(Ok(response), Err)
    }

    fn readiness(&self) -> Result<Response, ApiError> {
        match self.registries.iter().find_map(Hosted::unready) {
            Some(why) => Err(ApiError::unavailable(why)),
            None => Ok(Json(json!({"status": "ready"})).into_response()),
        }
    }

    async fn metrics_page(&self, parts: &Parts) -> Result<Response, ApiError> {
        self.access.authenticate(parts).await?.require_metrics()?;
        self.registries.iter().for_each(Hosted::measure);
        let free = self.gets_in_flight.available_permits() + self.others_in_flight.available_permits();
        self.metrics.requests_in_flight.set((2 * self.limits.requests_in_flight - free) as i64);
        let head = [(header::CONTENT_TYPE, HeaderValue::from_static(metrics::CONTENT_TYPE))];
        Ok((head, self.metrics.to_text()).into_response())
    }

    async fn list(&self, parts: &Parts, project: &str, location: &str) -> Result<Response, ApiError> {
        let caller = self.access.authenticate(parts).await?;
        let names = self.registries.iter().filter_map(Hosted::name);
        let names =
            names.filter(|name| name.parts()[..2] == [project, location] && caller.sees_registry(&name.joined("/")));
        let parent = format!("projects/{project}/locations/{location}/schemaRegistries");
        let listed: Vec<_> = names.map(|name| json!({"name": format!("{parent}/{}", name.parts()[2])})).collect();
        Ok(Json(json!({"schemaRegistries": listed})).into_response())
    }

    async fn named(&self, parts: &Parts, wanted: [&str; 3]) -> Result<&Hosted, ApiError> {
        if let Some(hosted) =
            self.registries.iter().find(|hosted| hosted.name().is_some_and(|name| name.parts() == wanted))
        {
            return Ok(hosted);
        }
        // Strangers do not learn which names exist.
        self.access.authenticate(parts).await?;
        Err(ApiError::http(StatusCode::NOT_FOUND, format_args!("This server has no registry {}", wanted.join("/"))))
    }
}
