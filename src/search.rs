//! Searches of a graph that is given by each vertex's successors. Nothing here recurses.

use std::{collections::VecDeque, hash::Hash};

use petgraph::{algo::kosaraju_scc, graph::DiGraph};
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

/// The edges of a shortest cycle that starts with `first`, which must lie on one.
pub(crate) fn shortest_cycle<V: Copy + Eq + Hash, E: Copy, I: Iterator<Item = E>>(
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

/// The strongly connected components of all that `starts` lead to, each after those that it leads to.
pub(crate) fn components<V: Copy + Eq + Hash, I: IntoIterator<Item = V>>(
    starts: impl IntoIterator<Item = V>,
    next: impl Fn(V) -> I,
) -> Vec<Vec<V>> {
    let vertices = Vec::from_iter(reach(starts, &next));
    let mut graph = DiGraph::<V, ()>::new();
    let indexes: FxHashMap<_, _> = vertices.iter().map(|&it| (it, graph.add_node(it))).collect();
    for from in vertices {
        for to in next(from) {
            graph.add_edge(indexes[&from], indexes[&to], ());
        }
    }
    let members = |all: Vec<_>| all.into_iter().map(|it| graph[it]).collect();
    kosaraju_scc(&graph).into_iter().map(members).collect()
}

/// A number for each vertex. An edge lies on a cycle when its two ends have the same.
pub(crate) fn numbered<V: Eq + Hash>(components: Vec<Vec<V>>) -> FxHashMap<V, usize> {
    let all = components.into_iter().enumerate();
    all.flat_map(|(number, members)| members.into_iter().map(move |it| (it, number))).collect()
}
