//! A small table that only grows, and that readers search without a lock.

use std::sync::OnceLock;

/// Keys are Rust types, and a program reads any one place into few of them.
const MAX_ENTRIES: usize = 32;

#[derive(Debug)]
pub(super) struct Memo<K, V> {
    entry: OnceLock<(K, V)>,
    more: OnceLock<Box<Self>>,
}

impl<K: Copy + Eq, V> Memo<K, V> {
    pub(super) fn new() -> Self {
        Self { entry: OnceLock::new(), more: OnceLock::new() }
    }

    #[inline]
    pub(super) fn get(&self, key: K) -> Option<&V> {
        let mut memo = self;
        loop {
            match memo.entry.get()? {
                (known, value) if *known == key => return Some(value),
                _ => memo = memo.more.get()?,
            }
        }
    }

    /// The value for `key`, or `None` if it has none and the table is full.
    #[cold]
    pub(super) fn get_or_insert(&self, key: K, make: impl Fn() -> V) -> Option<&V> {
        let mut memo = self;
        for _ in 0..MAX_ENTRIES {
            match memo.entry.get_or_init(|| (key, make())) {
                (known, value) if *known == key => return Some(value),
                _ => memo = memo.more.get_or_init(|| Box::new(Self::new())),
            }
        }
        None
    }
}
