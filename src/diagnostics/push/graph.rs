//! The dependencies among a template's blocks, as `terraform graph` shows them to Coder.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::{
    analysis::{BlockView, ModuleTree, NodeId},
    model::{Declaration, DeclarationId, Name, Reference},
    schema::Usage,
    syntax::Attribute,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Vertex {
    /// That of a call stands for all that its module holds.
    Declared(NodeId, DeclarationId),
    /// What a called module waits for as a whole: its call's `count`, `for_each` and `depends_on`.
    Expansion(NodeId),
}

pub(super) struct Graph<'a>(pub(super) &'a ModuleTree);

impl<'a> Graph<'a> {
    pub(super) fn declarations(&self) -> impl Iterator<Item = Vertex> {
        self.0.nodes().iter().flat_map(|node| self.declared_in(node.id))
    }

    pub(super) fn declaration(&self, vertex: Vertex) -> Option<(NodeId, &'a Arc<Declaration>)> {
        let Vertex::Declared(node, id) = vertex else { return None };
        Some((node, &self.0[node].module.declarations[id.0]))
    }

    /// A call of a module that cannot be read. It is taken to depend on all its arguments.
    pub(super) fn is_opaque(&self, vertex: Vertex) -> bool {
        self.declaration(vertex).is_some_and(|(node, declaration)| {
            matches!(&declaration.name, Name::Call(name) if self.0.callee(node, name).is_err())
        })
    }

    /// `starts`, and all that they depend on past the vertices that `goes_on` accepts.
    pub(super) fn reach(
        &self,
        starts: impl IntoIterator<Item = Vertex>,
        mut goes_on: impl FnMut(Vertex) -> bool,
    ) -> FxHashSet<Vertex> {
        let (mut reached, mut pending) = (FxHashSet::default(), Vec::from_iter(starts));
        while let Some(vertex) = pending.pop() {
            if reached.insert(vertex) && goes_on(vertex) {
                pending.extend(self.dependencies(vertex));
            }
        }
        reached
    }

    pub(super) fn dependencies(&self, vertex: Vertex) -> Vec<Vertex> {
        let (Vertex::Declared(node, _) | Vertex::Expansion(node)) = vertex;
        let caller = self.0[node].caller.as_ref();
        let arguments = |is_wanted: &dyn Fn(&str) -> bool| {
            let Some((caller, call)) = caller else { return Vec::new() };
            self.targets(*caller, call.references.iter().filter(|it| is_wanted(&it.argument)))
        };
        let Some((_, declaration)) = self.declaration(vertex) else {
            let mut found =
                arguments(&|it| matches!(it, "count" | "for_each" | "depends_on" | "lifecycle"));
            found.extend(caller.map(|(caller, _)| Vertex::Expansion(*caller)));
            return found;
        };
        let mut found = match &declaration.name {
            Name::Variable(name) => arguments(&|it| it == name),
            Name::Call(name) if let Ok(callee) = self.0.callee(node, name) => {
                self.declared_in(callee.id).chain([Vertex::Expansion(callee.id)]).collect()
            }
            _ => self.targets(node, declaration.references.iter()),
        };
        found.retain(|it| *it != vertex);
        found.push(Vertex::Expansion(node));
        found
    }

    fn declared_in(&self, node: NodeId) -> impl Iterator<Item = Vertex> {
        self.0[node].module.declarations.iter().map(move |it| Vertex::Declared(node, it.id))
    }

    fn targets<'r>(
        &self,
        node: NodeId,
        references: impl Iterator<Item = &'r Reference>,
    ) -> Vec<Vertex> {
        let target = |reference: &Reference| {
            let declaration = self.0[node].module.get(reference.declared_name()?)?;
            Some(self.output(node, reference).unwrap_or(Vertex::Declared(node, declaration.id)))
        };
        references.filter_map(target).collect()
    }

    /// Past a splat or a computed key, the engines see a reference to the whole module.
    fn output(&self, node: NodeId, reference: &Reference) -> Option<Vertex> {
        let Name::Call(call) = reference.declared_name()? else { return None };
        let (callee, member) = (self.0.callee(node, call).ok()?, reference.first_attribute()?);
        let is_static = reference.is_static();
        let output = callee.module.get(&Name::Output(member.text.clone()))?;
        (is_static && reference.usage == Usage::Value)
            .then_some(Vertex::Declared(callee.id, output.id))
    }
}

pub(super) fn vertex_of(block: &BlockView<'_>) -> Option<Vertex> {
    Some(Vertex::Declared(block.node(), block.frame.instance.as_ref()?.declaration.id))
}

/// The nearest call around a module that has `count` or `for_each`, with its caller.
pub(super) fn repeated_call(
    tree: &ModuleTree,
    node: NodeId,
) -> Option<(NodeId, &Declaration, &Attribute)> {
    tree.ancestors(node).find_map(|node| {
        let (caller, call) = node.caller.as_ref()?;
        Some((*caller, &**call, repetition(call)?))
    })
}

pub(super) fn repetition(call: &Declaration) -> Option<&Attribute> {
    call.argument("count").or_else(|| call.argument("for_each")).map(|it| &**it)
}
