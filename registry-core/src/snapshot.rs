//! The lock-free table that the per-message path reads, in front of the caches.
//!
//! A moka hit costs more than encoding a small record, and more still when threads share it.

use std::hash::{BuildHasher, Hash};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;

use crate::{ErrorKind, MessagePath, Result, SchemaKey, runtime};

/// Most programs use a few topics and ids. Those seen first get places that cost no hash and no atomic write to read.
const FRONT_PLACES: usize = 8;
/// The next ones get places that cost a hash, but still no atomic write.
const ANNEX_PLACES: usize = 4096;
/// How many neighbouring places of the annex an entry may take.
const ANNEX_PROBES: usize = 8;
const MOST_BUCKETS: usize = 512;
const SHORTEST_REFRESH: Duration = Duration::from_millis(100);
const RETRY_REFRESH: Duration = Duration::from_secs(5);

/// The slow path: works out what a topic, or a topic and a schema id, needs.
pub(crate) trait Resolve: Send + Sync + 'static {
    type Key: Key;
    type Value: Send + Sync + 'static;

    /// `first_seen` is the Protobuf message of the record that caused the call. An error here is not kept.
    fn resolve(
        &self,
        topic: &str,
        key: Self::Key,
        first_seen: &MessagePath,
    ) -> impl Future<Output = Result<Answer<Self::Value>>> + Send;
}

pub(crate) struct Answer<V> {
    /// An error here follows from the schemas, and stands until they change.
    pub value: Result<V>,
    /// When to ask again, if the answer can change.
    pub refresh_at: Option<Instant>,
}

impl<V> Answer<V> {
    pub fn lasting(value: V) -> Self {
        Self { value: Ok(value), refresh_at: None }
    }
}

pub(crate) trait Key: Copy + Eq + Hash + Send + Sync + 'static {
    /// A number that tends to differ between the keys of one topic.
    fn hint(self) -> usize;
}

impl Key for () {
    #[inline]
    fn hint(self) -> usize {
        0
    }
}

impl Key for SchemaKey {
    #[inline]
    fn hint(self) -> usize {
        match self {
            Self::Id(id) => id.0 as usize,
            Self::Guid(guid) => guid.as_bytes()[0].into(),
        }
    }
}

pub(crate) struct Entry<R: Resolve> {
    pub topic: Box<str>,
    key: R::Key,
    slot: Slot<R::Value>,
}

enum Slot<V> {
    Lasting(V),
    Refreshed(ArcSwap<Result<V>>),
}

impl<R: Resolve> Entry<R> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn is(&self, topic: &str, key: R::Key) -> bool {
        self.key == key && *self.topic == *topic
    }

    /// Runs `work` on the current value.
    #[inline]
    pub fn with<T>(&self, work: impl FnOnce(&R::Value) -> Result<T>) -> Result<T> {
        let current;
        let value = match &self.slot {
            Slot::Lasting(value) => value,
            Slot::Refreshed(slot) => {
                current = slot.load();
                (**current).as_ref().map_err(Clone::clone)?
            }
        };
        work(value)
    }
}

pub(crate) struct Snapshot<R: Resolve> {
    pub resolver: Arc<R>,
    front: [Place<R>; FRONT_PLACES],
    /// Allocated when first needed. It takes no entry that is refreshed, since that would go on for ever.
    annex: OnceLock<Box<[Place<R>]>>,
    /// Each bucket is copied on write, so an insert costs the same in a full table as in an empty one.
    buckets: Box<[Bucket<R>]>,
    hasher: foldhash::fast::RandomState,
    room: Mutex<Room>,
}

/// An entry here is never evicted.
type Place<R> = OnceLock<Arc<Entry<R>>>;

type Bucket<R> = ArcSwap<Vec<Arc<Entry<R>>>>;

struct Room {
    in_all: usize,
    in_places: usize,
    /// The bucket that last lost an entry.
    hand: usize,
}

impl<R: Resolve> Snapshot<R> {
    pub fn new(resolver: R, capacity: usize) -> Self {
        let empty = Arc::new(Vec::new());
        let buckets = capacity.clamp(1, MOST_BUCKETS).next_power_of_two();
        Self {
            resolver: Arc::new(resolver),
            front: Default::default(),
            annex: OnceLock::new(),
            buckets: (0..buckets).map(|_| ArcSwap::new(Arc::clone(&empty))).collect(),
            hasher: Default::default(),
            // Entries in places are never evicted, so they get only a share of the capacity.
            room: Mutex::new(Room { in_all: capacity.max(1), in_places: capacity / 4, hand: 0 }),
        }
    }

    /// The value for `topic` and `key`, if it can neither change nor be evicted.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn permanent(&self, topic: &str, key: R::Key) -> Option<&R::Value> {
        if let Slot::Lasting(value) = &self.placed(topic, key)?.slot { Some(value) } else { None }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn placed(&self, topic: &str, key: R::Key) -> Option<&Arc<Entry<R>>> {
        if let Some(entry) = self.front_place(topic, key).get()
            && entry.is(topic, key)
        {
            return Some(entry);
        }
        let places = self.annex_places(self.annex.get()?, topic, key.hint());
        places.iter().map_while(OnceLock::get).find(|entry| entry.is(topic, key))
    }

    /// Runs `work` on the entry for `topic` and `key`, if there is one.
    #[inline]
    pub fn peek<T>(&self, topic: &str, key: R::Key, work: impl FnOnce(&Arc<Entry<R>>) -> T) -> Option<T> {
        let bucket;
        let entry = match self.placed(topic, key) {
            Some(entry) => entry,
            None => {
                bucket = self.bucket(topic, key).load();
                bucket.iter().find(|entry| entry.is(topic, key))?
            }
        };
        Some(work(entry))
    }

    /// Resolves and stores the entry, and keeps it fresh for as long as anyone holds it.
    pub async fn load(&self, topic: &str, key: R::Key, first_seen: MessagePath) -> Result<Arc<Entry<R>>> {
        let Answer { value, refresh_at } = self.resolver.resolve(topic, key, &first_seen).await?;
        let slot = match refresh_at {
            None => Slot::Lasting(value?),
            Some(_) => Slot::Refreshed(ArcSwap::from_pointee(value)),
        };
        let entry = Arc::new(Entry { topic: topic.into(), key, slot });
        if let Some(earlier) = self.insert(&entry) {
            return Ok(earlier);
        }
        if let Some(due) = refresh_at {
            runtime::handle().spawn(refresh(Arc::clone(&self.resolver), Arc::downgrade(&entry), first_seen, due));
        }
        Ok(entry)
    }

    /// Returns the entry that another caller stored first, if one did.
    fn insert(&self, entry: &Arc<Entry<R>>) -> Option<Arc<Entry<R>>> {
        let mut room = self.room.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(earlier) = self.peek(&entry.topic, entry.key, Arc::clone) {
            return Some(earlier);
        }
        while room.in_all == 0 {
            room.hand = (room.hand + 1) % self.buckets.len();
            let bucket = &self.buckets[room.hand];
            if let [_oldest, rest @ ..] = bucket.load_full().as_slice() {
                bucket.store(Arc::new(rest.to_vec()));
                room.in_all += 1;
            }
        }
        room.in_all -= 1;
        if room.in_places > 0 && self.place(entry) {
            room.in_places -= 1;
            return None;
        }
        let bucket = self.bucket(&entry.topic, entry.key);
        bucket.store(Arc::new(bucket.load().iter().chain([entry]).cloned().collect()));
        None
    }

    /// Whether the entry found a free place.
    fn place(&self, entry: &Arc<Entry<R>>) -> bool {
        let take = |place: &Place<R>| place.set(Arc::clone(entry)).is_ok();
        let annex = || self.annex.get_or_init(|| (0..ANNEX_PLACES + ANNEX_PROBES).map(|_| Place::new()).collect());
        take(self.front_place(&entry.topic, entry.key))
            || matches!(entry.slot, Slot::Lasting(_))
                && self.annex_places(annex(), &entry.topic, entry.key.hint()).iter().any(take)
    }

    #[inline]
    fn annex_places<'a>(&self, annex: &'a [Place<R>], topic: &str, hint: usize) -> &'a [Place<R>] {
        &annex[self.hasher.hash_one((topic, hint)) as usize % ANNEX_PLACES..][..ANNEX_PROBES]
    }

    #[inline]
    fn front_place(&self, topic: &str, key: R::Key) -> &Place<R> {
        &self.front[topic.len().wrapping_add(key.hint()) % FRONT_PLACES]
    }

    #[inline]
    fn bucket(&self, topic: &str, key: R::Key) -> &Bucket<R> {
        &self.buckets[self.hasher.hash_one((topic, key.hint())) as usize & (self.buckets.len() - 1)]
    }
}

async fn refresh<R: Resolve>(resolver: Arc<R>, entry: Weak<Entry<R>>, first_seen: MessagePath, mut due: Instant) {
    let retry = due.saturating_duration_since(Instant::now()).min(RETRY_REFRESH);
    loop {
        tokio::time::sleep(due.saturating_duration_since(Instant::now()).max(SHORTEST_REFRESH)).await;
        let Some(entry) = entry.upgrade() else { return };
        let Slot::Refreshed(slot) = &entry.slot else { return };
        due = match resolver.resolve(&entry.topic, entry.key, &first_seen).await {
            Ok(Answer { value, refresh_at }) => {
                slot.store(Arc::new(value));
                let Some(next) = refresh_at else { return };
                next
            }
            Err(error) => {
                if error.kind() == ErrorKind::Schema {
                    slot.store(Arc::new(Err(error)));
                } else {
                    tracing::warn!(topic = ?entry.topic, %error, "cannot refresh the schema; the last answer still serves");
                }
                Instant::now() + retry
            }
        };
    }
}
