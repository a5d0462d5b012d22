//! The REST API of one registry.

mod body;
mod media;
mod openapi;
mod query;
mod reply;
mod request;
mod route;
mod routes;
mod spellings;
mod target;

use std::sync::Arc;

use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::Response;
use bytes::Bytes;
use tokio::sync::Semaphore;

use self::query::Query;
use self::reply::{Answer, Reply};
use self::request::{Call, Request};
use self::route::{Action, Effort};
use self::spellings::Spellings;
use self::target::Target;
use crate::access::Access;
use crate::error::ApiError;
pub(crate) use crate::operations::RegistrySettings;
use crate::operations::Result;
use crate::state::{Batch, State};
use crate::store::Store;

/// The largest body that is read on an async worker, where it delays other requests by some 100 µs.
const MAX_QUICK_BODY: usize = 64 << 10;
/// How many of a change's record keys its line in the log shows.
const LOGGED_KEYS: usize = 5;

/// What a registry says about itself.
#[derive(Clone, Debug, Default)]
pub(crate) struct Identity {
    /// The name of a named registry.
    pub registry: Option<String>,
    pub kafka_cluster: Option<String>,
    pub group: String,
}

/// Answers the requests to one registry. Cheap to clone.
#[derive(Clone)]
pub(crate) struct Api(Arc<Shared>);

struct Shared {
    store: Store,
    settings: RegistrySettings,
    access: Access,
    identity: Identity,
    spellings: Spellings,
    /// Bound the threads, and with them the memory, at work on requests. They are apart so that no read queues
    /// behind compatibility checks.
    read_turns: Arc<Semaphore>,
    check_turns: Arc<Semaphore>,
}

impl Api {
    pub fn new(store: Store, settings: RegistrySettings, access: Access, identity: Identity) -> Self {
        let turns = || Arc::new(Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from) + 2));
        let spellings = Spellings::default();
        Self(Arc::new(Shared {
            store,
            settings,
            access,
            identity,
            spellings,
            read_turns: turns(),
            check_turns: turns(),
        }))
    }

    /// Answers a request. `path` is its path below the registry's base, still percent-encoded.
    pub async fn handle(&self, parts: &Parts, path: &str, body: Bytes) -> Response {
        let media_type = media::negotiate(&parts.headers);
        let mut response = match self.answer(parts, path, body, media_type.is_some()).await {
            Ok(reply) => reply.into_response(),
            Err(error) => self.0.access.refusal(error),
        };
        if let Some(media_type) = media_type.filter(|_| response.status() != StatusCode::NO_CONTENT) {
            response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
        }
        response
    }

    async fn answer(&self, parts: &Parts, path: &str, body: Bytes, is_acceptable: bool) -> Result<Reply> {
        let caller = self.0.access.authenticate(parts).await?.within(self.0.identity.registry.as_deref());
        let target = Target::find(&parts.method, path)?;
        let route = target.route;
        if !is_acceptable {
            return Err(media::not_acceptable());
        }
        if matches!(parts.method, Method::POST | Method::PUT) && !body.is_empty() {
            media::check_content_type(&parts.headers)?;
        }
        let call = Call::new(self.0.clone(), caller, target, Query::parse(parts.uri.query()), body);

        if let Some(shortcut) = route.shortcut.filter(|_| call.body.len() <= MAX_QUICK_BODY && !call.needs_parsing())
            && let Some(view) = shortcut(&call.against(&self.0.store.state())?)
        {
            return Ok(view.into_reply());
        }
        // The futures of all but quick reads are boxed, so that those do not pay for moving them.
        match &route.action {
            Action::Read(handler) if route.effort == Effort::Quick && !call.needs_parsing() => {
                let answer = call.run(&self.0.store.state(), handler);
                if !call.is_doubtful(&answer) {
                    return answer;
                }
                Box::pin(self.0.store.catch_up()).await?;
                call.run(&self.0.store.state(), handler)
            }
            action => Box::pin(self.perform(parts, Arc::new(call), action)).await,
        }
    }

    async fn perform(&self, parts: &Parts, call: Arc<Call>, action: &'static Action) -> Result<Reply> {
        match action {
            Action::Read(handler) => self.read(&call, handler).await,
            Action::Write(handler) => self.write(parts, &call, handler).await,
            Action::Register(handler) => {
                let registration = self.read(&call, handler).await?;
                let entry = match registration.existing() {
                    Some(found) => found.entry.clone(),
                    None => {
                        let register =
                            |request: &Request, batch: &mut Batch| request.registry.register(registration, batch);
                        self.write(parts, &call, register).await?.entry
                    }
                };
                let reply = move |request: &Request| Ok(routes::registered(request, &entry)?.into_reply());
                if call.needs_parsing() {
                    self.read(&call, reply).await
                } else {
                    call.run(&self.0.store.state(), &reply)
                }
            }
        }
    }

    /// Runs a handler off the async workers, and again after catching up if this node may be behind.
    async fn read<T: Send + 'static>(
        &self,
        call: &Arc<Call>,
        handler: impl Fn(&Request) -> Result<T> + Clone + Send + 'static,
    ) -> Result<T> {
        let snapshot = self.0.store.state();
        let answer = self.on_thread(call, snapshot.clone(), handler.clone()).await;
        if !call.is_doubtful(&answer) {
            return answer;
        }
        self.0.store.catch_up().await?;
        match self.0.store.state() {
            current if Arc::ptr_eq(&current, &snapshot) => answer,
            current => self.on_thread(call, current, handler).await,
        }
    }

    async fn on_thread<T: Send + 'static>(
        &self,
        call: &Arc<Call>,
        state: Arc<State>,
        handler: impl Fn(&Request) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let turns = if call.target.route.effort == Effort::Check { &self.0.check_turns } else { &self.0.read_turns };
        let turn = turns.clone().acquire_owned().await;
        let call = call.clone();
        let work = tokio::task::spawn_blocking(move || {
            // Held here, since the work goes on even if the client hangs up.
            let _turn = turn;
            call.run(&state, &handler)
        });
        work.await.unwrap_or_else(|cause| Err(ApiError::http(StatusCode::INTERNAL_SERVER_ERROR, cause)))
    }

    async fn write<T: Send + 'static>(
        &self,
        parts: &Parts,
        call: &Arc<Call>,
        handler: impl FnOnce(&Request, &mut Batch) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        // A caller without permission takes up neither the writer's time nor the leader's.
        call.against(&self.0.store.state())?;
        let (store, call) = (self.0.store.clone(), call.clone());
        let request = format!("{} {}", parts.method, parts.uri);
        let write = async move {
            let who = call.caller.clone();
            let plan = move |state: &State| {
                let mut batch = Batch::new(state);
                let answer = handler(&call.against(state)?, &mut batch)?;
                let records = batch.into_records();
                let keys = records.iter().take(LOGGED_KEYS).map(|record| String::from_utf8_lossy(&record.key));
                let summary = (records.len(), keys.collect::<Vec<_>>().join(" "));
                Ok((records, (answer, summary)))
            };
            let (answer, (records, keys)) = store.write(plan).await?;
            if records > 0 {
                tracing::info!(target: "audit", who = who.name(), request, records, keys, "changed the registry");
            }
            Ok(answer)
        };
        // In a task of its own, so that a change is logged even if its client has hung up.
        let task = tokio::spawn(tracing::Instrument::in_current_span(write));
        task.await.unwrap_or_else(|cause| Err(ApiError::unavailable(cause)))
    }
}
