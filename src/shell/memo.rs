//! Keeps what was made of a script's text, since each keystroke, each choice of parameters and each
//! caller of a module asks about the same scripts again.

use std::{
    borrow::Borrow,
    hash::Hash,
    sync::atomic::{AtomicUsize, Ordering},
};

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

/// Past this many bytes of text, all is forgotten.
const MAX_BYTES: usize = 512 << 10;

pub(super) struct TextMemo<K, V> {
    bytes: AtomicUsize,
    known: DashMap<K, V, FxBuildHasher>,
}

impl<K: Hash + Eq, V> Default for TextMemo<K, V> {
    fn default() -> Self {
        TextMemo { bytes: AtomicUsize::new(0), known: DashMap::default() }
    }
}

impl<K: Hash + Eq, V: Clone> TextMemo<K, V> {
    /// `bytes` is the size of the text in `key`.
    pub(super) fn get<Q>(&self, key: &Q, bytes: usize, make: impl FnOnce() -> V) -> V
    where
        K: Borrow<Q>,
        Q: ToOwned<Owned = K> + Hash + Eq + ?Sized,
    {
        if let Some(known) = self.known.get(key) {
            return known.clone();
        }
        let made = make();
        if self.bytes.fetch_add(bytes, Ordering::Relaxed) > MAX_BYTES {
            self.bytes.store(bytes, Ordering::Relaxed);
            self.known.clear();
        }
        self.known.insert(key.to_owned(), made.clone());
        made
    }
}
