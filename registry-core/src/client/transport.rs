//! Sending a request: credentials, failover and retries.

use std::fmt::Write;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{Response, StatusCode};
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;

use super::auth::Credentials;
use super::request::Request;
use crate::model::ErrorBody;
use crate::{Error, ErrorKind, Result};

const MEDIA_TYPE: &str = "application/vnd.schemaregistry.v1+json";
const MAX_REQUESTS_IN_FLIGHT: usize = 32;
const MAX_REPLY_BYTES: usize = 256 << 20;

pub(super) struct Address {
    /// Without credentials or a trailing slash.
    pub base: String,
    /// The credentials that its URL held.
    pub authorization: Option<HeaderValue>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Retries {
    pub count: u32,
    pub first_wait: Duration,
    pub longest_wait: Duration,
}

pub(super) struct Transport {
    http: reqwest::Client,
    addresses: Vec<Address>,
    headers: HeaderMap,
    credentials: Credentials,
    retries: Retries,
    /// The address that answered last.
    preferred: AtomicUsize,
    in_flight: Semaphore,
    sent: AtomicU64,
}

/// An attempt that gave no result.
struct Failure {
    error: Error,
    retry: Retry,
    retry_after: Option<Duration>,
}

#[derive(PartialEq)]
enum Retry {
    Never,
    /// The registry may have acted on the request.
    IfRepeatable,
    /// It has not.
    Always,
}

impl Transport {
    pub fn new(
        http: reqwest::Client,
        addresses: Vec<Address>,
        headers: HeaderMap,
        credentials: Credentials,
        retries: Retries,
    ) -> Self {
        let in_flight = Semaphore::new(MAX_REQUESTS_IN_FLIGHT);
        Self { http, addresses, headers, credentials, retries, preferred: 0.into(), in_flight, sent: 0.into() }
    }

    pub fn urls(&self) -> Vec<&str> {
        self.addresses.iter().map(|address| address.base.as_str()).collect()
    }

    pub fn requests_sent(&self) -> u64 {
        self.sent.load(Relaxed)
    }

    /// Tries every address before it waits, so that one dead node costs no backoff.
    #[tracing::instrument(name = "registry_request", level = "debug", skip_all, fields(method = %request.method, target = request.target))]
    pub async fn send(&self, request: Request) -> Result<Vec<u8>> {
        let mut ceiling = self.retries.first_wait;
        let mut rounds_left = self.retries.count;
        loop {
            let failure = match self.try_each_address(&request).await {
                Ok(body) => return Ok(body),
                Err(failure) => failure,
            };
            let asked_wait = failure.retry_after.unwrap_or_default();
            if !failure.allows_retry(&request) || rounds_left == 0 || asked_wait > self.retries.longest_wait {
                return Err(failure.error);
            }
            ceiling = ceiling.min(self.retries.longest_wait);
            let wait = ceiling.mul_f64(fastrand::f64()).max(asked_wait);
            tracing::warn!(error = %failure.error, ?wait, "retrying a registry request");
            tokio::time::sleep(wait).await;
            ceiling = ceiling.saturating_mul(2);
            rounds_left -= 1;
        }
    }

    async fn try_each_address(&self, request: &Request) -> Result<Vec<u8>, Failure> {
        let first = self.preferred.load(Relaxed);
        let mut position = first;
        loop {
            let outcome = self.try_address(&self.addresses[position], request).await;
            let next = (position + 1) % self.addresses.len();
            let answered = !outcome.as_ref().is_err_and(|failure| failure.retry != Retry::Never);
            self.preferred.store(if answered { position } else { next }, Relaxed);
            match outcome {
                Err(failure) if failure.allows_retry(request) && next != first => position = next,
                outcome => return outcome,
            }
        }
    }

    async fn try_address(&self, address: &Address, request: &Request) -> Result<Vec<u8>, Failure> {
        let no_token = |error| Failure { error, retry: Retry::Always, retry_after: None };
        let authorization = self.credentials.header().await.map_err(no_token)?;
        let outcome = self.exchange(address, request, authorization.clone()).await;
        let refused = outcome.as_ref().is_err_and(|failure| failure.error.status() == Some(401));
        if refused && self.credentials.discard(authorization).await {
            return self.exchange(address, request, self.credentials.header().await.map_err(no_token)?).await;
        }
        outcome
    }

    async fn exchange(
        &self,
        address: &Address,
        request: &Request,
        authorization: Option<HeaderValue>,
    ) -> Result<Vec<u8>, Failure> {
        let url = format!("{}{}", address.base, request.target);
        let mut builder = self.http.request(request.method.clone(), &url);
        if let Some(body) = &request.body {
            builder = builder.header(CONTENT_TYPE, MEDIA_TYPE).body(body.clone());
        }
        if let Some(value) = authorization.or_else(|| address.authorization.clone()) {
            builder = builder.header(AUTHORIZATION, value);
        }
        let _permit = self.in_flight.acquire().await;
        self.sent.fetch_add(1, Relaxed);
        let outcome = async {
            let response = builder.headers(self.headers.clone()).send().await.map_err(Failure::no_answer)?;
            let (status, retry_after) = (response.status(), retry_after(response.headers()));
            let body = read_body(response).await.map_err(|error| Failure::new(error, Retry::IfRepeatable))?;
            if status.is_success() { Ok(body) } else { Err(Failure { retry_after, ..Failure::refusal(status, &body) }) }
        };
        outcome.await.map_err(|failure| Failure {
            error: failure.error.context(format_args!("{} {url}", request.method)),
            ..failure
        })
    }
}

impl Failure {
    fn new(error: Error, retry: Retry) -> Self {
        Self { error, retry, retry_after: None }
    }

    fn no_answer(cause: reqwest::Error) -> Self {
        let retry = if cause.is_connect() { Retry::Always } else { Retry::IfRepeatable };
        Self::new(unreachable_error(cause), retry)
    }

    fn refusal(status: StatusCode, body: &[u8]) -> Self {
        let retry = match status.as_u16() {
            408 | 429 => Retry::Always,
            500 | 502 | 503 | 504 => Retry::IfRepeatable,
            _ => Retry::Never,
        };
        let error = match serde_json::from_slice::<ErrorBody>(body) {
            Ok(ErrorBody { error_code, message }) => {
                let is_verdict =
                    status.is_client_error() && retry == Retry::Never && !matches!(status.as_u16(), 401 | 403);
                let kind = if is_verdict { ErrorKind::Rejected } else { ErrorKind::Unavailable };
                Error::new(kind, format_args!("{message} (error code {error_code})"))
                    .with_reply(status.as_u16(), Some(error_code))
            }
            Err(_) => {
                Error::new(ErrorKind::Unavailable, format_args!("HTTP {status}, without a registry's error body"))
                    .with_reply(status.as_u16(), None)
            }
        };
        Self::new(error, retry)
    }

    fn allows_retry(&self, request: &Request) -> bool {
        self.retry == Retry::Always || (self.retry == Retry::IfRepeatable && request.repeatable)
    }
}

/// Spells out the chain of causes, since reqwest's own message is only "error sending request".
pub(super) fn unreachable_error(cause: reqwest::Error) -> Error {
    let cause = cause.without_url();
    let mut message = cause.to_string();
    for deeper in std::iter::successors(std::error::Error::source(&cause), |error| error.source()) {
        let _ = write!(message, ": {deeper}");
    }
    Error::new(ErrorKind::Unavailable, message).with_source(cause)
}

pub(super) async fn read_body(mut response: Response) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(unreachable_error)? {
        if body.len() + chunk.len() > MAX_REPLY_BYTES {
            return Err(unreadable_reply(format_args!("it is longer than {MAX_REPLY_BYTES} bytes")));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

pub(super) fn parse_reply<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(unreadable_reply)
}

pub(super) fn unreadable_reply(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Unavailable, format_args!("the registry's reply is unreadable: {cause}"))
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(RETRY_AFTER)?.to_str().ok()?;
    let until_date = || httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok();
    value.parse().ok().map(Duration::from_secs).or_else(until_date)
}
