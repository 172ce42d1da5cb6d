//! Keeps what was made of a script's text, since each keystroke and each choice of parameters asks
//! about the same scripts again.

use std::{
    borrow::Borrow,
    cell::{Cell, RefCell},
    hash::Hash,
};

use rustc_hash::FxHashMap;

/// Past this many bytes of text, all is forgotten.
const MAX_BYTES: usize = 256 << 10;

/// Each thread has its own.
pub(super) struct TextMemo<K, V> {
    bytes: Cell<usize>,
    known: RefCell<FxHashMap<K, V>>,
}

impl<K, V> Default for TextMemo<K, V> {
    fn default() -> Self {
        TextMemo { bytes: Cell::new(0), known: RefCell::default() }
    }
}

impl<K: Hash + Eq, V: Clone> TextMemo<K, V> {
    /// `bytes` is the size of the text in `key`.
    pub(super) fn get<Q>(&self, key: &Q, bytes: usize, make: impl FnOnce() -> V) -> V
    where
        K: Borrow<Q>,
        Q: ToOwned<Owned = K> + Hash + Eq + ?Sized,
    {
        if let Some(known) = self.known.borrow().get(key) {
            return known.clone();
        }
        let made = make();
        if self.bytes.get() > MAX_BYTES {
            self.bytes.take();
            self.known.take();
        }
        self.bytes.update(|it| it + bytes);
        self.known.borrow_mut().insert(key.to_owned(), made.clone());
        made
    }
}
