//! A bounded cache over moka, with the types of its keys and values erased.
//!
//! Generic and async code is compiled in the crate that uses it. Each kind of moka cache would add several seconds to
//! every optimized build of a user's program, so there is one kind, behind functions that are compiled here.

use std::any::Any;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use moka::future::Cache;
use moka::policy::EvictionPolicy;

use crate::Result;

/// As good as for ever, and within what moka and the clocks accept.
pub(crate) const LONGEST: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

pub(crate) struct Lru<K, V> {
    store: Box<dyn Store>,
    hasher: RandomState,
    types: PhantomData<fn(K) -> V>,
}

impl<K: Hash + Eq + Send + Sync + 'static, V: Clone + Send + Sync + 'static> Lru<K, V> {
    pub fn new(capacity: usize, lifetime: Option<Duration>) -> Self {
        Self { store: store(capacity, lifetime), hasher: RandomState::new(), types: PhantomData }
    }

    pub async fn get(&self, key: K) -> Option<V> {
        self.store.get(self.key(key)).await.map(Self::value)
    }

    /// Callers that miss together share one `load`; if its caller is cancelled, another one's runs. No error is kept.
    pub async fn get_or_load(&self, key: K, load: impl Future<Output = Result<V>> + Send) -> Result<V> {
        let load = Box::pin(async { Ok(Arc::new(load.await?) as Erased) });
        self.store.get_or_load(self.key(key), load).await.map(Self::value)
    }

    pub async fn insert(&self, key: K, value: V) {
        self.store.insert(self.key(key), Arc::new(value)).await;
    }

    pub async fn remove(&self, key: K) {
        self.store.remove(self.key(key)).await;
    }

    pub fn clear(&self) {
        self.store.clear();
    }

    pub async fn count(&self) -> u64 {
        self.store.count().await
    }

    fn key(&self, key: K) -> Key {
        let equals = |left: &Erased, right: &Erased| left.downcast_ref::<K>() == right.downcast_ref();
        Key { hash: self.hasher.hash_one(&key), value: Arc::new(key), equals }
    }

    fn value(erased: Erased) -> V {
        erased.downcast_ref::<V>().expect("only values of one type are put in").clone()
    }
}

type Erased = Arc<dyn Any + Send + Sync>;

struct Key {
    hash: u64,
    value: Erased,
    equals: fn(&Erased, &Erased) -> bool,
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        (self.equals)(&self.value, &other.value)
    }
}

impl Eq for Key {}

trait Store: Send + Sync {
    fn get(&self, key: Key) -> BoxFuture<'_, Option<Erased>>;
    fn get_or_load<'a>(&'a self, key: Key, load: BoxFuture<'a, Result<Erased>>) -> BoxFuture<'a, Result<Erased>>;
    fn insert(&self, key: Key, value: Erased) -> BoxFuture<'_, ()>;
    fn remove(&self, key: Key) -> BoxFuture<'_, ()>;
    fn clear(&self);
    fn count(&self) -> BoxFuture<'_, u64>;
}

fn store(capacity: usize, lifetime: Option<Duration>) -> Box<dyn Store> {
    // moka's default policy may refuse a new entry when full, and new schemas are the ones about to be used.
    let builder = Cache::builder().max_capacity(capacity as u64).eviction_policy(EvictionPolicy::lru());
    Box::new(match lifetime {
        Some(lifetime) => builder.time_to_live(lifetime.min(LONGEST)).build(),
        None => builder.build(),
    })
}

impl Store for Cache<Key, Erased> {
    fn get(&self, key: Key) -> BoxFuture<'_, Option<Erased>> {
        Box::pin(async move { self.get(&key).await })
    }

    fn get_or_load<'a>(&'a self, key: Key, load: BoxFuture<'a, Result<Erased>>) -> BoxFuture<'a, Result<Erased>> {
        Box::pin(async { self.try_get_with(key, load).await.map_err(Arc::unwrap_or_clone) })
    }

    fn insert(&self, key: Key, value: Erased) -> BoxFuture<'_, ()> {
        Box::pin(self.insert(key, value))
    }

    fn remove(&self, key: Key) -> BoxFuture<'_, ()> {
        Box::pin(async move { self.invalidate(&key).await })
    }

    fn clear(&self) {
        self.invalidate_all();
    }

    fn count(&self) -> BoxFuture<'_, u64> {
        Box::pin(async {
            self.run_pending_tasks().await;
            self.entry_count()
        })
    }
}
