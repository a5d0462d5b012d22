//! The client's caches: bounded, one request for each miss, and no passing error kept.

use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::fetch::{Enrolment, ResolvedSchema, Selected, Selector};
use crate::lru::{LONGEST, Lru};
use crate::model::{RegisteredSchema, SchemaRequest};
use crate::{Error, Result, SchemaKey, Side};

#[derive(Clone, Debug)]
pub(super) struct CacheSettings {
    pub capacity: usize,
    pub latest_capacity: usize,
    pub latest_refresh: Option<Duration>,
    pub missing_capacity: usize,
    pub missing_id: Duration,
    pub missing_version: Duration,
    pub missing_schema: Duration,
}

impl Default for CacheSettings {
    fn default() -> Self {
        Self {
            capacity: 10_000,
            latest_capacity: 10_000,
            latest_refresh: Some(Duration::from_secs(60)),
            missing_capacity: 10_000,
            missing_id: Duration::from_secs(2),
            missing_version: Duration::ZERO,
            missing_schema: Duration::ZERO,
        }
    }
}

/// How one of the client's caches has fared.
///
/// A serializer asks it once for each topic and schema, and serves further messages from its own snapshot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheStats {
    /// Answers that needed no request of their own.
    pub hits: u64,
    /// Answers that did.
    pub misses: u64,
    /// What it holds now.
    pub entries: u64,
}

/// What a [`Client`](crate::Client) and its clones have done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClientStats {
    /// HTTP requests sent to the registry, retries included.
    pub requests: u64,
    /// Schemas by id or GUID.
    pub schemas: CacheStats,
    /// Ids of the program's own schemas.
    pub ids: CacheStats,
    /// Latest and pinned versions.
    pub latest: CacheStats,
}

pub(super) struct Caches {
    pub capacity: usize,
    pub latest_refresh: Option<Duration>,
    /// The subject is part of the key because it decides in which context the id is looked for.
    pub schemas: Cache<(SchemaKey, Option<String>), Arc<ResolvedSchema>>,
    pub ids: Cache<(String, Arc<SchemaRequest>, Enrolment), Arc<RegisteredSchema>>,
    pub latest: Cache<(String, Selector), Selected>,
    pub associations: Cache<(String, String, Side), Option<String>>,
}

impl Caches {
    pub fn new(settings: &CacheSettings) -> Self {
        let latest_refresh = settings.latest_refresh.map(|period| period.min(LONGEST));
        let missing = |lifetime| (settings.missing_capacity, lifetime);
        Self {
            capacity: settings.capacity,
            latest_refresh,
            schemas: Cache::new(settings.capacity, None, missing(settings.missing_id)),
            ids: Cache::new(settings.capacity, None, missing(settings.missing_schema)),
            latest: Cache::new(settings.latest_capacity, latest_refresh, missing(settings.missing_version)),
            associations: Cache::new(settings.capacity, None, missing(Duration::ZERO)),
        }
    }

    pub async fn stats(&self, requests: u64) -> ClientStats {
        let (schemas, ids, latest) = (self.schemas.stats().await, self.ids.stats().await, self.latest.stats().await);
        ClientStats { requests, schemas, ids, latest }
    }

    /// After a deletion, a subject may no longer hold what it did.
    pub fn forget_subjects(&self) {
        self.ids.found.clear();
        self.latest.found.clear();
    }
}

pub(super) struct Cache<K, V> {
    found: Lru<K, V>,
    missing: Option<Lru<K, Error>>,
    calls: AtomicU64,
    misses: AtomicU64,
}

impl<K: Hash + Eq + Clone + Send + Sync + 'static, V: Clone + Send + Sync + 'static> Cache<K, V> {
    fn new(
        capacity: usize,
        lifetime: Option<Duration>,
        (missing_capacity, missing_lifetime): (usize, Duration),
    ) -> Self {
        let missing = (!missing_lifetime.is_zero()).then(|| Lru::new(missing_capacity, Some(missing_lifetime)));
        Self { found: Lru::new(capacity, lifetime), missing, calls: 0.into(), misses: 0.into() }
    }

    /// See [`Lru::get_or_load`].
    pub async fn get(&self, key: K, load: impl Future<Output = Result<V>> + Send) -> Result<V> {
        self.calls.fetch_add(1, Relaxed);
        let load = async {
            if let Some(missing) = &self.missing
                && let Some(error) = missing.get(key.clone()).await
            {
                return Err(error);
            }
            self.misses.fetch_add(1, Relaxed);
            let outcome = load.await;
            if let (Some(missing), Err(error)) = (&self.missing, &outcome)
                && error.code().is_some_and(|code| code.status() == 404)
            {
                missing.insert(key.clone(), error.clone()).await;
            }
            outcome
        };
        self.found.get_or_load(key.clone(), load).await
    }

    pub async fn forget(&self, key: &K) {
        self.found.remove(key.clone()).await;
    }

    async fn stats(&self) -> CacheStats {
        let entries = self.found.count().await;
        let misses = self.misses.load(Relaxed);
        CacheStats { hits: self.calls.load(Relaxed).saturating_sub(misses), misses, entries }
    }
}
