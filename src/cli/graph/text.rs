//! The graph for people: what each resource and call of the root waits for.

use itertools::Itertools;

use super::blocks::{BlockGraph, GraphKind};
use crate::{search::reach, text::printable};

pub(super) fn render(graph: &BlockGraph) -> String {
    let parts = (0..graph.nodes.len()).filter_map(|it| Some((shown_as(graph, it)?, it)));
    let mut text = String::new();
    for (address, parts) in parts.into_group_map().into_iter().sorted() {
        let is_orphan = graph.nodes[parts[0]].kind == GraphKind::Orphan;
        text += &format!("{}{}\n", printable(address), if is_orphan { " (orphan)" } else { "" });
        let passes_on = |node| shown_as(graph, node).is_none_or(|it| it == address);
        let reached = reach(parts, |node| graph.awaited(node).filter(move |_| passes_on(node)));
        let awaited = reached.into_iter().filter_map(|it| shown_as(graph, it)).sorted().dedup();
        let awaited = awaited.filter(|it| *it != address);
        text.extend(awaited.map(|it| format!("  waits for {}\n", printable(it))));
    }
    text
}

/// A module counts as its call. Values and providers only pass dependencies on.
fn shown_as(graph: &BlockGraph, node: usize) -> Option<&str> {
    let node = &graph.nodes[node];
    match (node.kind, node.prefix.match_indices('.').nth(1)) {
        (GraphKind::Orphan, _)
        | (GraphKind::Resource | GraphKind::Data | GraphKind::Module, None) => Some(&node.address),
        (_, end_of_call) => Some(&node.prefix[..end_of_call?.0]),
    }
}
