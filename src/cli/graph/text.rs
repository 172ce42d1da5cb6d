//! The graph for people: what each resource and call of the root waits for.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::blocks::{Graph, GraphKind};
use crate::text::printable;

pub(super) fn render(graph: &Graph) -> String {
    let parts = (0..graph.nodes.len()).filter_map(|it| Some((shown_as(graph, it)?, it)));
    let mut text = String::new();
    for (address, mut pending) in parts.into_group_map().into_iter().sorted() {
        let is_orphan = graph.nodes[pending[0]].kind == GraphKind::Orphan;
        text += &format!("{}{}\n", printable(address), if is_orphan { " (orphan)" } else { "" });
        let (mut seen, mut awaited) = (BTreeSet::new(), BTreeSet::new());
        while let Some(node) = pending.pop() {
            for next in graph.awaited(node).filter(|it| seen.insert(*it)) {
                match shown_as(graph, next) {
                    Some(other) => awaited.extend((other != address).then_some(other)),
                    None => pending.push(next),
                }
            }
        }
        text.extend(awaited.iter().map(|it| format!("  waits for {}\n", printable(it))));
    }
    text
}

/// A module counts as its call. Values and providers only pass dependencies on.
fn shown_as(graph: &Graph, node: usize) -> Option<&str> {
    let node = &graph.nodes[node];
    match (node.kind, node.prefix.match_indices('.').nth(1)) {
        (GraphKind::Orphan, _)
        | (GraphKind::Resource | GraphKind::Data | GraphKind::Module, None) => Some(&node.address),
        (_, end_of_call) => Some(&node.prefix[..end_of_call?.0]),
    }
}
