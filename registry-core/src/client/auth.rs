//! The `Authorization` header, and the renewal of tokens.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::future::BoxFuture;
use reqwest::header::HeaderValue;
use tokio::sync::Mutex;

use crate::{Error, ErrorKind, Result};

/// The share of a token's life after which it is renewed.
const RENEW_AFTER: f64 = 0.8;

/// A bearer token.
#[derive(Clone)]
pub struct Token {
    value: String,
    lifetime: Option<Duration>,
}

impl Token {
    /// A token that serves until the registry refuses it.
    pub fn new(value: impl Into<String>) -> Self {
        Self { value: value.into(), lifetime: None }
    }

    /// Says how long the token lasts from now. It is renewed after 80% of that.
    #[must_use]
    pub fn expires_in(mut self, lifetime: Duration) -> Self {
        self.lifetime = Some(lifetime);
        self
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token").field("lifetime", &self.lifetime).finish_non_exhaustive()
    }
}

/// A source of bearer tokens, such as a cloud provider's credentials.
///
/// The client keeps each token, and asks again when it nears its end or the registry answers 401. Calls come one at a
/// time, on the SDK's own tokio thread, so they must not block.
pub trait TokenProvider: Send + Sync + 'static {
    /// Gets a fresh token. A failure counts as an outage, and its text appears in the error.
    fn token(&self) -> impl Future<Output = Result<Token, Box<dyn std::error::Error + Send + Sync>>> + Send;
}

/// A [`TokenProvider`] with its type erased. It is lent the client's HTTP settings.
pub(super) type FetchToken = Arc<dyn Fn(reqwest::Client) -> BoxFuture<'static, Result<Token>> + Send + Sync>;

pub(super) fn erase(provider: impl TokenProvider) -> FetchToken {
    let provider = Arc::new(provider);
    Arc::new(move |_| {
        let provider = Arc::clone(&provider);
        Box::pin(async move { provider.token().await.map_err(|cause| Error::new(ErrorKind::Unavailable, cause)) })
    })
}

pub(super) enum Credentials {
    None,
    Fixed(HeaderValue),
    Renewed(Renewal),
}

pub(super) struct Renewal {
    fetch: FetchToken,
    http: reqwest::Client,
    timeout: Duration,
    held: Mutex<Option<HeldToken>>,
}

struct HeldToken {
    header: HeaderValue,
    obtained: Instant,
    lifetime: Duration,
}

impl Credentials {
    pub fn renewed(fetch: FetchToken, http: reqwest::Client, timeout: Duration) -> Self {
        Self::Renewed(Renewal { fetch, http, timeout, held: Mutex::new(None) })
    }

    pub async fn header(&self) -> Result<Option<HeaderValue>> {
        match self {
            Self::None => Ok(None),
            Self::Fixed(header) => Ok(Some(header.clone())),
            Self::Renewed(renewal) => renewal.header().await.map(Some),
        }
    }

    /// Forgets a token that the registry refused. Returns whether another can be had.
    pub async fn discard(&self, refused: Option<HeaderValue>) -> bool {
        let Self::Renewed(renewal) = self else { return false };
        renewal.held.lock().await.take_if(|held| Some(&held.header) == refused.as_ref());
        true
    }
}

impl Renewal {
    async fn header(&self) -> Result<HeaderValue> {
        let mut held = self.held.lock().await;
        let younger_than = |held: &Option<HeldToken>, share: f64| {
            let is_young =
                |token: &&HeldToken| token.obtained.elapsed().as_secs_f64() < token.lifetime.as_secs_f64() * share;
            held.as_ref().filter(is_young).map(|token| token.header.clone())
        };
        if let Some(header) = younger_than(&held, RENEW_AFTER) {
            return Ok(header);
        }
        match self.obtain().await {
            Ok(token) => Ok(held.insert(token).header.clone()),
            Err(error) => younger_than(&held, 1.0).ok_or_else(|| error.context("cannot get a bearer token")),
        }
    }

    async fn obtain(&self) -> Result<HeldToken> {
        let obtained = Instant::now();
        let late = |_| Error::new(ErrorKind::Unavailable, format_args!("none came within {:?}", self.timeout));
        let token = tokio::time::timeout(self.timeout, (self.fetch)(self.http.clone())).await.map_err(late)??;
        let header = bearer(&token.value).map_err(|error| error.with_kind(ErrorKind::Unavailable))?;
        Ok(HeldToken { header, obtained, lifetime: token.lifetime.unwrap_or(Duration::MAX) })
    }
}

pub(super) fn basic(user: &str, password: &str) -> HeaderValue {
    let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
    secret_header(&format!("Basic {encoded}")).expect("base64 is valid in a header")
}

pub(super) fn bearer(token: &str) -> Result<HeaderValue> {
    secret_header(&format!("Bearer {}", token.trim()))
        .ok_or_else(|| Error::config("the bearer token has a control character"))
}

pub(super) fn secret_header(value: &str) -> Option<HeaderValue> {
    let mut header = HeaderValue::from_str(value).ok()?;
    header.set_sensitive(true);
    Some(header)
}
