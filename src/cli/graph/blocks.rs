//! Which blocks refer to which, including the blocks inside called modules.
//!
//! One block leads to another here when it does in the engines' own graph.

use std::collections::{BTreeMap, BTreeSet};

use super::state::State;
use itertools::Itertools;
use petgraph::{Incoming, algo::kosaraju_scc, graph::DiGraph};
use serde::Serialize;

use crate::{
    address::ResourceMode,
    build::{
        Callee, Dependencies, Moves, NodeId, ProviderConfiguration, ProviderConfigurations, Vertex,
        provider_address,
    },
    coder::Root,
    model::Name,
    schema::Usage,
};

const ROOT: &str = "root";

#[derive(Serialize)]
pub(super) struct BlockGraph {
    /// The nodes, sorted by address.
    pub(super) nodes: Vec<GraphNode>,
    /// The edges, sorted.
    pub(super) edges: Vec<GraphEdge>,
    /// What keeps the lists from being complete.
    pub(super) unknown: Vec<GraphGap>,
}

#[derive(Serialize)]
pub(super) struct GraphNode {
    pub(super) address: String,
    pub(super) kind: GraphKind,
    /// An orphan's addresses in the state.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) instances: Vec<String>,
    /// The part of `address` that names the module.
    #[serde(skip)]
    pub(super) prefix: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum GraphKind {
    Resource,
    Data,
    Module,
    Variable,
    Local,
    Output,
    Provider,
    Orphan,
    Root,
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct GraphEdge {
    pub(super) from: String,
    pub(super) to: String,
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct GraphGap {
    pub(super) address: String,
    pub(super) reason: String,
}

impl BlockGraph {
    /// Returns `None` if the root's dependency graph is over the size limit.
    pub(super) fn new(root: &Root, state: Option<&State>) -> Option<BlockGraph> {
        let prefixes = root.tree.nodes().iter().map(|node| root.tree.prefix(node.id)).collect();
        let mut builder = Builder {
            root,
            prefixes,
            providers: ProviderConfigurations::new(root),
            nodes: BTreeMap::new(),
            edges: BTreeSet::new(),
        };
        builder.declarations(root.dependencies()?);
        if let Some(state) = state {
            builder.orphans(state);
        }
        builder.root();
        let unknown = builder.gaps();
        let Builder { nodes, edges, .. } = builder;
        Some(BlockGraph {
            nodes: nodes.into_values().collect(),
            edges: Vec::from_iter(edges),
            unknown,
        })
    }

    pub(super) fn position(&self, address: &str) -> usize {
        self.nodes.partition_point(|node| *node.address < *address)
    }

    /// Returns the positions of the nodes that `node` has an edge to.
    pub(super) fn awaited(&self, node: usize) -> impl Iterator<Item = usize> {
        let from = &self.nodes[node].address;
        let edges = &self.edges[self.edges.partition_point(|it| it.from < *from)..];
        edges.iter().take_while(move |it| it.from == *from).map(|it| self.position(&it.to))
    }
}

struct Builder<'a> {
    root: &'a Root,
    /// The address prefix of each node of the module tree.
    prefixes: Vec<String>,
    providers: ProviderConfigurations<'a>,
    nodes: BTreeMap<String, GraphNode>,
    edges: BTreeSet<GraphEdge>,
}

impl Builder<'_> {
    fn node(&mut self, prefix: &str, name: &str, kind: GraphKind) -> String {
        let address = format!("{prefix}{name}");
        self.nodes.entry(address.clone()).or_insert_with(|| GraphNode {
            address: address.clone(),
            kind,
            instances: Vec::new(),
            prefix: prefix.to_owned(),
        });
        address
    }

    fn edge(&mut self, from: &str, to: &str) {
        self.edges.insert(GraphEdge { from: from.to_owned(), to: to.to_owned() });
    }

    fn declarations(&mut self, graph: &Dependencies) {
        let addresses = graph.vertices().iter().map(|&it| self.declaration(it)).collect_vec();
        for (&vertex, from) in graph.vertices().iter().zip(&addresses) {
            if matches!(vertex, Vertex::Start(..)) {
                continue;
            }
            // A `Vertex::Start` is not drawn, so what waits for it inherits its edges. A reference
            // to it also links to the whole call, which makes those edges redundant.
            let mut pending = vec![vertex];
            while let Some(next) = pending.pop() {
                for link in graph.links(next) {
                    match link.to {
                        Vertex::Declared(..) => self.edge(from, &addresses[graph.index(link.to)]),
                        Vertex::Start(..) if link.reference(&self.root.tree).is_none() => {
                            pending.push(link.to)
                        }
                        Vertex::Start(..) => {}
                    }
                }
            }
            for provider in self.providers_of(vertex) {
                let to = self.provider(&provider);
                self.edge(from, &to);
            }
        }
    }

    fn declaration(&mut self, vertex: Vertex) -> String {
        let name = &vertex.declaration(self.root).name;
        let kind = match name {
            Name::Variable(_) => GraphKind::Variable,
            Name::Local(_) => GraphKind::Local,
            Name::Output(_) => GraphKind::Output,
            Name::Call(_) | Name::Block { .. } => GraphKind::Module,
            Name::Resource(address) if address.mode == ResourceMode::Data => GraphKind::Data,
            Name::Resource(_) => GraphKind::Resource,
            Name::Provider { name, alias } => {
                let provider = self.providers.named(vertex.node(), name, alias.as_deref());
                return self.provider(&provider);
            }
        };
        self.node(&self.prefixes[vertex.node().index()].clone(), &name.to_string(), kind)
    }

    /// Returns the provider configuration of a resource, or those that a call passes.
    fn providers_of(&mut self, vertex: Vertex) -> Vec<ProviderConfiguration> {
        let (node, declaration) = (vertex.node(), vertex.declaration(self.root));
        if let Some(provider) = self.providers.of_resource(node, declaration) {
            return vec![provider];
        }
        let passed = declaration.references.iter().filter(|it| it.usage == Usage::Provider);
        let passed = passed.filter_map(|it| match it.declared_name()? {
            Name::Provider { name, alias } => {
                Some(self.providers.named(node, name, alias.as_deref()))
            }
            _ => None,
        });
        passed.collect()
    }

    fn provider(&mut self, provider: &ProviderConfiguration) -> String {
        let prefix = self.prefixes[provider.node.index()].clone();
        self.provider_node(&prefix, &provider.source, provider.alias.as_deref())
    }

    fn provider_node(&mut self, prefix: &str, source: &str, alias: Option<&str>) -> String {
        let alias = alias.map(|alias| format!(".{alias}")).unwrap_or_default();
        self.node(prefix, &format!("provider[\"{source}\"]{alias}"), GraphKind::Provider)
    }

    fn orphans(&mut self, state: &State) {
        let mut dependencies = Vec::new();
        let moves = Moves::new(&self.root.tree, self.root.dialect);
        let moved = moves.apply(state.resources.iter().map(|it| it.address.clone()).collect());
        for (resource, address) in
            state.resources.iter().zip(moved).filter(|it| moves.is_orphan(&it.1))
        {
            let Some((name, _)) = &address.resource else { continue };
            let prefix = address.modules.iter().map(|it| format!("module.{}.", it.name)).join("");
            let orphan = self.node(&prefix, &name.to_string(), GraphKind::Orphan);
            if let Some(node) = self.nodes.get_mut(&orphan) {
                node.instances.push(resource.address.to_string());
            }
            if let Some(provider) = &resource.provider {
                let source = provider_address(&provider.source, self.root.dialect);
                let to = self.provider_node(&provider.prefix, &source, provider.alias.as_deref());
                self.edge(&orphan, &to);
            }
            dependencies.extend(resource.dependencies.iter().map(|to| (orphan.clone(), to)));
        }
        for (from, to) in dependencies {
            if self.nodes.contains_key(to) {
                self.edge(&from, to);
            }
        }
    }

    /// Links the root to each node that nothing else leads to, so that it reaches every node.
    fn root(&mut self) {
        let addresses = self.nodes.keys().collect_vec();
        let index = |address| addresses.partition_point(|it| *it < address) as u32;
        let mut graph = DiGraph::<(), ()>::new();
        addresses.iter().for_each(|_| _ = graph.add_node(()));
        graph.extend_with_edges(self.edges.iter().map(|edge| (index(&edge.from), index(&edge.to))));
        let mut tops = Vec::new();
        for component in kosaraju_scc(&graph) {
            let component = BTreeSet::from_iter(component);
            let mut users = component.iter().flat_map(|&it| graph.neighbors_directed(it, Incoming));
            if users.all(|user| component.contains(&user)) {
                tops.extend(component.first().map(|it| addresses[it.index()].clone()));
            }
        }
        self.node("", ROOT, GraphKind::Root);
        tops.iter().for_each(|top| self.edge(ROOT, top));
    }

    fn gaps(&self) -> Vec<GraphGap> {
        let mut gaps = Vec::new();
        for (node, prefix) in self.root.tree.nodes().iter().zip(&self.prefixes) {
            if let Some(cause) = &node.module.damage {
                let address =
                    if node.id == NodeId::ROOT { ROOT } else { prefix.trim_end_matches('.') };
                gaps.push(GraphGap { address: address.to_owned(), reason: cause.to_string() });
            }
            for (name, callee) in &node.callees {
                if let Callee::Opaque { cause, .. } = callee {
                    let address = format!("{prefix}{name}");
                    gaps.push(GraphGap { address, reason: cause.to_string() });
                }
            }
        }
        gaps.sort();
        gaps
    }
}
