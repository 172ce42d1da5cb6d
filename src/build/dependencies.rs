//! What must be evaluated before what, in a whole module tree and regardless of instances.
//!
//! As in the engines, a call is not one thing. Each variable waits for its own argument, all that
//! the module makes or gives waits for the call's [`Vertex::Start`], and the call itself stands for
//! the finished module. So a module's output may feed one of its own variables.

use std::{ops::Range, sync::Arc};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{BlockView, Callee, Configuration, ModuleTree, Node, NodeId, ProviderConfigurations};
use crate::{
    model::{Declaration, DeclarationId, Name, Reference},
    schema::Usage,
    search::reach,
};
use itertools::Itertools;

/// The limit on vertices and links together. Calls multiply, so small files can describe a huge
/// graph.
pub(crate) const MAX_GRAPH_SIZE: usize = 10_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Vertex {
    Declared(NodeId, DeclarationId),
    /// A call's `count`, `for_each`, `enabled` and `depends_on`.
    Start(NodeId, DeclarationId),
}

#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub(crate) to: Vertex,
    /// The reference that makes the link: its module, its declaration and its index there.
    written: Option<(NodeId, DeclarationId, usize)>,
    /// Whether every engine waits for `to`, whatever an unread file or module holds.
    pub(crate) is_certain: bool,
}

impl Link {
    /// Returns the link's reference and the module that it is written in, or `None` for a link that
    /// the language implies.
    pub(crate) fn reference(self, tree: &ModuleTree) -> Option<(NodeId, &Reference)> {
        let (node, holder, index) = self.written?;
        Some((node, &tree[node].module.declarations[holder.0].references[index]))
    }
}

pub(crate) struct Dependencies {
    vertices: Vec<Vertex>,
    /// The index of each node's first vertex. A node's declarations precede its starts.
    first_vertices: Vec<usize>,
    starts: FxHashMap<Vertex, usize>,
    links: Vec<Link>,
    /// Each vertex's part of `links`.
    ranges: Vec<Range<usize>>,
}

impl Dependencies {
    pub(super) fn new(root: &Configuration) -> Option<Dependencies> {
        let mut linker =
            Linker { root, providers: ProviderConfigurations::new(root), links: Vec::new() };
        let (mut vertices, mut ranges, mut first_vertices) = (Vec::new(), Vec::new(), Vec::new());
        let mut starts = FxHashMap::default();
        for node in root.tree.nodes() {
            first_vertices.push(vertices.len());
            let arguments = CallArguments::of(node);
            for declaration in &node.module.declarations {
                vertices.push(Vertex::Declared(node.id, declaration.id));
                ranges.push(linker.links_of(|it| it.declaration(node, declaration, &arguments)));
            }
            for call in node.module.calls() {
                starts.insert(Vertex::Start(node.id, call.id), vertices.len());
                vertices.push(Vertex::Start(node.id, call.id));
                ranges.push(linker.links_of(|it| it.start(node, call)));
            }
            if vertices.len() + linker.links.len() > MAX_GRAPH_SIZE {
                return None;
            }
        }
        Some(Dependencies { vertices, first_vertices, starts, links: linker.links, ranges })
    }

    pub(crate) fn vertices(&self) -> &[Vertex] {
        &self.vertices
    }

    /// The position in [`Dependencies::vertices`].
    pub(crate) fn index(&self, vertex: Vertex) -> usize {
        match vertex {
            Vertex::Declared(node, id) => self.first_vertices[node.index()] + id.0,
            Vertex::Start(..) => self.starts[&vertex],
        }
    }

    pub(crate) fn links(&self, from: Vertex) -> &[Link] {
        &self.links[self.ranges[self.index(from)].clone()]
    }

    /// What a vertex waits for directly.
    pub(crate) fn awaited(&self, from: Vertex) -> impl Iterator<Item = Vertex> {
        self.links(from).iter().map(|link| link.to)
    }

    /// Whether a resource's arguments hold a reference that `is_sought` accepts, directly or
    /// through named values. The vertices in `seen` are not searched again.
    pub(crate) fn reads(
        &self,
        root: &Configuration,
        resource: Vertex,
        is_sought: &dyn Fn(Vertex, &Reference) -> bool,
        seen: &mut FxHashSet<Vertex>,
    ) -> bool {
        let mut pending = vec![resource];
        while let Some(from) = pending.pop() {
            for link in self.links(from) {
                let name = &link.to.declaration(root).name;
                let is_read = match link.reference(&root.tree) {
                    Some((_, it)) if it.argument == "depends_on" => false,
                    Some((_, it)) if is_sought(link.to, it) => return true,
                    Some(_) => !name.is_managed(),
                    // A reference that names no output may read any of them.
                    None => matches!(name, Name::Output(_)),
                };
                pending.extend((is_read && seen.insert(link.to)).then_some(link.to));
            }
        }
        false
    }

    /// Returns `starts` and all that they wait for. The search continues only through the vertices
    /// that `goes_on` accepts.
    pub(crate) fn reach(
        &self,
        starts: impl IntoIterator<Item = Vertex>,
        mut goes_on: impl FnMut(Vertex) -> bool,
    ) -> FxHashSet<Vertex> {
        reach(starts, |vertex| goes_on(vertex).then(|| self.awaited(vertex)).into_iter().flatten())
    }
}

impl Vertex {
    /// Returns the vertex of the resource or call that a block is, or is nested in.
    pub(crate) fn of(block: &BlockView<'_>) -> Option<Vertex> {
        Some(Vertex::Declared(block.node(), block.frame.instance.as_ref()?.declaration.id))
    }

    pub(crate) fn node(self) -> NodeId {
        let (Vertex::Declared(node, _) | Vertex::Start(node, _)) = self;
        node
    }

    pub(crate) fn declaration(self, root: &Configuration) -> &Arc<Declaration> {
        let (Vertex::Declared(node, id) | Vertex::Start(node, id)) = self;
        &root.tree[node].module.declarations[id.0]
    }
}

/// The references in a module call, each as its argument's name and its index.
struct CallArguments<'a>(Vec<(&'a str, usize)>);

impl<'a> CallArguments<'a> {
    fn of(node: &'a Node) -> CallArguments<'a> {
        let references = node.caller.iter().flat_map(|it| &it.1.references);
        CallArguments(references.map(|it| it.argument.as_str()).zip(0..).sorted().collect())
    }

    fn named(&self, name: &str) -> impl Iterator<Item = usize> {
        let first = self.0.partition_point(|it| it.0 < name);
        self.0[first..].iter().take_while(move |it| it.0 == name).map(|it| it.1)
    }
}

struct Linker<'a> {
    root: &'a Configuration,
    providers: ProviderConfigurations<'a>,
    links: Vec<Link>,
}

impl<'a> Linker<'a> {
    fn links_of(&mut self, add: impl FnOnce(&mut Self)) -> Range<usize> {
        let first = self.links.len();
        add(self);
        first..self.links.len()
    }

    fn declaration(&mut self, node: &'a Node, it: &'a Declaration, arguments: &CallArguments<'a>) {
        for index in 0..it.references.len() {
            self.reference(node, it, index);
        }
        match &it.name {
            Name::Variable(name) => {
                let Some((caller, call)) = &node.caller else { return };
                for index in arguments.named(name) {
                    self.reference(&self.root.tree[*caller], call, index);
                }
            }
            Name::Call(_) => {
                self.imply(Vertex::Start(node.id, it.id));
                if let Some(&Callee::Loaded(callee)) = node.callees.get(&it.name) {
                    for inner in &self.root.tree[callee].module.declarations {
                        self.imply(Vertex::Declared(callee, inner.id));
                    }
                }
            }
            Name::Resource(_) => {
                self.await_start(node);
                if let Some(provider) = self.providers.of_resource(node.id, it)
                    && let Some(id) = provider.declaration
                {
                    // A broken file on the way up may hold a nearer configuration.
                    let mut between = self.root.tree.ancestors(node.id);
                    let is_certain = between.all(|it| it.module.is_flawless());
                    let to = Vertex::Declared(provider.node, id);
                    self.links.push(Link { to, written: None, is_certain });
                }
            }
            Name::Output(_) => self.await_start(node),
            // From outside the module, these are reached only through one of the kinds above.
            Name::Local(_) | Name::Provider { .. } | Name::Block { .. } => {}
        }
    }

    fn start(&mut self, node: &'a Node, call: &'a Declaration) {
        self.await_start(node);
        for (index, reference) in call.references.iter().enumerate() {
            if matches!(&*reference.argument, "count" | "for_each" | "depends_on" | "lifecycle") {
                self.reference(node, call, index);
            }
        }
    }

    fn await_start(&mut self, node: &Node) {
        if let Some((caller, call)) = &node.caller {
            self.imply(Vertex::Start(*caller, call.id));
        }
    }

    fn imply(&mut self, to: Vertex) {
        self.links.push(Link { to, written: None, is_certain: true });
    }

    fn reference(&mut self, node: &'a Node, holder: &Declaration, index: usize) {
        let reference = &holder.references[index];
        let named = reference.declared_name().filter(|_| reference.usage != Usage::Provider);
        let Some(target) = named.and_then(|name| node.module.get(name)) else { return };
        let is_sound = !reference.is_damaged
            && holder.duplicate.is_none()
            && !node.module.has_damaged_override();
        let mut link = |to, is_certain: bool| {
            let is_certain = is_certain && is_sound;
            self.links.push(Link { to, written: Some((node.id, holder.id, index)), is_certain });
        };
        let whole = Vertex::Declared(node.id, target.id);
        let call @ Name::Call(_) = &target.name else {
            // A validation names its variable and a provisioner its resource, and neither waits.
            if target.id != holder.id || matches!(target.name, Name::Local(_)) {
                link(whole, true);
            }
            return;
        };
        // The engines see an output only behind a literal key, and else wait for the whole module.
        let Some(member) = reference.first_attribute().filter(|_| reference.is_static()) else {
            return link(whole, true);
        };
        let is_output = reference.member_of(target) == Some(member);
        if let Some(&Callee::Loaded(callee)) = node.callees.get(call)
            && is_output
            && let Some(output) =
                self.root.tree[callee].module.get(&Name::Output(member.text.clone()))
        {
            return link(Vertex::Declared(callee, output.id), true);
        }
        link(whole, false);
        // Whichever output is meant, it waits for the start.
        link(Vertex::Start(node.id, target.id), is_output);
    }
}
