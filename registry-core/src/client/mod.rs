//! The REST client and its caches.

mod auth;
mod builder;
mod cache;
mod fetch;
mod from_properties;
mod https;
mod oauth;
mod queries;
mod request;
mod routes;
mod transport;

use std::fmt;
use std::sync::Arc;

pub use auth::{Token, TokenProvider};
pub use builder::ClientBuilder;
pub use cache::{CacheStats, ClientStats};
pub use fetch::ResolvedSchema;
pub(crate) use fetch::{Enrolment, Selected, Selector};
pub use https::{crypto_provider, https_config};
pub use oauth::OAuthClientCredentials;
pub use queries::{Cleanup, Deleted, Listing, ReadOptions, SchemaSearch, WriteOptions};

use crate::{Properties, Result};

/// A connection to a schema registry. Clones share connections and caches.
///
/// It has a typed call for every route. Those calls always ask the registry; the caches serve serializers and
/// deserializers. Every call may be cancelled, although a write that has been sent may still take effect.
///
/// # Errors
/// A call fails with [`Rejected`](crate::ErrorKind::Rejected) and the registry's [`code`](crate::Error::code) if the
/// registry refuses it, and with [`Unavailable`](crate::ErrorKind::Unavailable) if no address gave a usable answer.
#[derive(Clone)]
pub struct Client {
    transport: Arc<transport::Transport>,
    caches: Arc<cache::Caches>,
}

impl Client {
    /// A client with default settings. `urls` is one address, or several with commas between them.
    ///
    /// # Errors
    /// A `Config` error if an address is not an HTTP or HTTPS URL.
    pub fn new(urls: &str) -> Result<Self> {
        Self::builder(urls).build()
    }

    /// Starts a client with other settings.
    pub fn builder(urls: &str) -> ClientBuilder {
        ClientBuilder::new(urls)
    }

    /// A client configured by Confluent's keys, among them `schema.registry.url`.
    ///
    /// # Errors
    /// A `Config` error naming the key that is missing, misspelt or invalid.
    pub fn from_properties(properties: &Properties) -> Result<Self> {
        ClientBuilder::from_properties(properties)?.build()
    }

    /// How the caches have fared, and how many requests were sent.
    pub async fn stats(&self) -> ClientStats {
        self.caches.stats(self.transport.requests_sent()).await
    }

    pub(crate) fn cache_capacity(&self) -> usize {
        self.caches.capacity
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("urls", &self.transport.urls()).finish_non_exhaustive()
    }
}
