//! Searches of a graph that is given by each vertex's successors. Nothing here recurses.

use std::{collections::VecDeque, hash::Hash};

use rustc_hash::{FxHashMap, FxHashSet};

/// `starts`, and all that they lead to.
pub(crate) fn reach<V: Copy + Eq + Hash, I: IntoIterator<Item = V>>(
    starts: impl IntoIterator<Item = V>,
    mut next: impl FnMut(V) -> I,
) -> FxHashSet<V> {
    let (mut reached, mut pending) = (FxHashSet::default(), Vec::from_iter(starts));
    while let Some(vertex) = pending.pop() {
        pending.extend(reached.insert(vertex).then(|| next(vertex)).into_iter().flatten());
    }
    reached
}

/// The edges of a shortest circle that starts with `first`, which must lie on one.
pub(crate) fn shortest_circle<V: Copy + Eq + Hash, E: Copy, I: Iterator<Item = E>>(
    first: E,
    ends: impl Fn(E) -> (V, V),
    leaving: impl Fn(V) -> I,
) -> Vec<E> {
    let (start, second) = ends(first);
    let (mut reached_by, mut pending) = (FxHashMap::default(), VecDeque::from([second]));
    reached_by.insert(second, first);
    while let Some(vertex) = pending.pop_front().filter(|_| !reached_by.contains_key(&start)) {
        for edge in leaving(vertex) {
            reached_by.entry(ends(edge).1).or_insert_with_key(|&to| {
                pending.push_back(to);
                edge
            });
        }
    }
    let earlier = |&edge: &E| (ends(edge).0 != start).then(|| reached_by[&ends(edge).0]);
    let backwards: Vec<_> = std::iter::successors(Some(reached_by[&start]), earlier).collect();
    backwards.into_iter().rev().collect()
}
