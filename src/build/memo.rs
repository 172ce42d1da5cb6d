//! What an evaluation has worked out so far, and which of it varies.
//!
//! A result **varies** if computing it read something that the platform may change, such as a
//! parameter, or another result that varies. All other results survive
//! [`Evaluation::restart`](super::Evaluation::restart).

use std::{
    cell::{Cell, RefCell},
    collections::hash_map::Entry,
    hash::Hash,
};

use rustc_hash::FxHashMap;

/// Whether the result being computed varies.
#[derive(Default)]
pub(super) struct Variance(Cell<bool>);

impl Variance {
    pub(super) fn varies(&self) -> bool {
        self.0.get()
    }

    pub(super) fn add(&self, varies: bool) {
        self.0.update(|it| it || varies);
    }
}

/// Results by key, each with whether it varies. An entry without a result is being computed.
pub(super) struct Memo<K, V> {
    results: RefCell<FxHashMap<K, Option<(V, bool)>>>,
    varying: RefCell<Vec<K>>,
}

impl<K: Clone + Eq + Hash, V: Clone> Memo<K, V> {
    /// Returns the result for `key`, computing it on first use. Returns `None` on a cycle.
    pub(super) fn get(
        &self,
        key: K,
        variance: &Variance,
        compute: impl FnOnce() -> V,
    ) -> Option<V> {
        match self.results.borrow_mut().entry(key.clone()) {
            Entry::Occupied(known) => {
                // Whether there is a cycle may vary too.
                variance.add(known.get().as_ref().is_none_or(|(_, varies)| *varies));
                return known.get().as_ref().map(|(result, _)| result.clone());
            }
            Entry::Vacant(entry) => entry.insert(None),
        };
        let outer = variance.0.replace(false);
        let (result, varies) = (compute(), variance.varies());
        variance.add(outer);
        if varies {
            self.varying.borrow_mut().push(key.clone());
        }
        self.results.borrow_mut().insert(key, Some((result.clone(), varies)));
        Some(result)
    }

    pub(super) fn forget_varying(&mut self) {
        for key in self.varying.get_mut().drain(..) {
            self.results.get_mut().remove(&key);
        }
    }
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo { results: RefCell::default(), varying: RefCell::default() }
    }
}

/// A count of things that results hold, such as instances, and of how many of them vary.
#[derive(Default)]
pub(super) struct Tally {
    total: Cell<usize>,
    varying: Cell<usize>,
}

impl Tally {
    pub(super) fn total(&self) -> usize {
        self.total.get()
    }

    pub(super) fn add(&self, count: usize, variance: &Variance) {
        self.total.update(|it| it + count);
        self.varying.update(|it| if variance.varies() { it + count } else { it });
    }

    pub(super) fn forget_varying(&mut self) {
        *self.total.get_mut() -= self.varying.take();
    }
}
