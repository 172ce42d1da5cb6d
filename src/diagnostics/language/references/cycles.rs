//! Values and blocks that refer to each other in a cycle. Nothing here recurses.

use itertools::Itertools;
use petgraph::{algo::kosaraju_scc, graph::DiGraph};
use rustc_hash::FxHashSet;

use super::{Code, Fault, Report, severity_in};
use crate::{
    build::{Dependencies, Link, MAX_GRAPH_SIZE, NodeId, Vertex},
    coder::Root,
    diagnostics::diagnostic::MAX_RELATED,
    search::shortest_cycle,
    text::cut_short,
};

/// A link with the vertex that it leaves.
type Hop = (Vertex, Link);

/// Reports each strongly connected component once, with a shortest cycle through its outermost
/// reference.
pub(super) fn check(report: &mut Report<'_>) {
    let root = report.root;
    let Some(graph) = root.dependencies() else { return over_limit(report) };
    for component in strong_components(graph) {
        let leaving = |from| steps(graph, from).filter(|(_, link)| component.contains(&link.to));
        let inside = component.iter().copied().flat_map(leaving);
        let written = inside.filter_map(|step| Some((step, step.1.reference(&root.tree)?)));
        // A call repeats the references of its arguments; the variable's link tells more.
        let first = written.min_by_key(|((from, _), (node, reference))| {
            (*node, &reference.span, std::cmp::Reverse(graph.index(*from)))
        });
        if let Some((first, (node, reference))) = first {
            let cycle = shortest_cycle(first, |(from, link)| (from, link.to), leaving);
            let message = format!("references go in a cycle: {}", path(root, node, &cycle));
            let mut fault = Fault::at(Code::ReferenceCycle, &reference.span, message);
            let others = cycle[1..].iter().filter_map(|(_, link)| link.reference(&root.tree));
            for (_, next) in others.take(MAX_RELATED) {
                fault = fault.related(&next.span, "the cycle goes on here");
            }
            let modules = cycle.iter().map(|(from, _)| from.node()).unique();
            let fault =
                modules.fold(fault, |it, id| it.at_most(severity_in(&root.tree[id].module, root)));
            report.add_for_any_call(node, fault);
        }
    }
}

fn over_limit(report: &mut Report<'_>) {
    if let Some(file) = report.root.module().files.first() {
        let message = format!(
            "the modules hold more than {MAX_GRAPH_SIZE} blocks and references in all their calls, so coder-ls does not look for cycles"
        );
        report.add(NodeId::ROOT, Fault::at(Code::InputLimit, &file.source.first_line(), message));
    }
}

fn steps(graph: &Dependencies, from: Vertex) -> impl Iterator<Item = Hop> {
    graph.links(from).iter().filter(|link| link.is_certain).map(move |link| (from, *link))
}

/// Returns the strongly connected components.
fn strong_components(graph: &Dependencies) -> Vec<FxHashSet<Vertex>> {
    let vertices = graph.vertices();
    let links = vertices.iter().flat_map(|&from| steps(graph, from));
    let edges = links.map(|(from, link)| (graph.index(from) as u32, graph.index(link.to) as u32));
    let components = kosaraju_scc(&DiGraph::<(), ()>::from_edges(edges));
    let is_loop = |vertex| steps(graph, vertex).any(|(from, link)| from == link.to);
    components
        .into_iter()
        .filter(|members| members.len() > 1 || is_loop(vertices[members[0].index()]))
        .map(|members| members.iter().map(|it| vertices[it.index()]).collect())
        .collect()
}

/// The addresses as seen from `viewpoint`, so that all calls of a module give one message.
fn path(root: &Root, viewpoint: NodeId, cycle: &[Hop]) -> String {
    const MAX_NAMED: usize = 10;

    let outside = root.tree.prefix(viewpoint);
    let address = |vertex: Vertex| {
        let prefix = root.tree.prefix(vertex.node());
        let prefix = prefix.strip_prefix(&outside).unwrap_or(&prefix);
        format!("`{prefix}{}`", vertex.declaration(root).name)
    };
    cut_short(cycle.iter().map(|(from, _)| address(*from)), MAX_NAMED)
        .into_iter()
        .dedup()
        .chain([address(cycle[0].0)])
        .join(" → ")
}
