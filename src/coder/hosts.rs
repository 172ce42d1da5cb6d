//! Which resource Coder shows an agent or a `coder_metadata` on.
//!
//! Coder decides by the engine's graph alone. That graph is transitively reduced, so a reference to
//! a resource does not count when another reference also leads there.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Build, Role, agent_behind};
use crate::{
    build::{BlockView, Configuration, Dependencies, Instances, Vertex},
    certainty::{Assumption, Basis, Existence},
    model::{Name, Reference},
    schema::CoderType,
};

impl<'a> Build<'a> {
    /// The agents and dev containers that Coder certainly drops.
    pub(crate) fn dropped_agents(&'a self) -> Vec<BlockView<'a>> {
        Hosts::of(self).map(|it| it.dropped_agents()).unwrap_or_default()
    }
}

/// Whether a block's `agent_id` names one of `agents`.
pub(crate) fn runs_on(block: &BlockView<'_>, agents: &[BlockView<'_>]) -> bool {
    let agent = agent_behind(block.frame.evaluation, &block.argument("agent_id").evaluated.value);
    agent.is_some_and(|agent| agents.iter().any(|it| it.address() == *agent))
}

/// Whether a declaration reads the token or the init script of an agent that `is_wanted` accepts.
pub(crate) fn starts_agent(
    root: &Configuration,
    reader: Vertex,
    is_wanted: impl Fn(Vertex) -> bool,
) -> bool {
    let is_sought = |to: Vertex, reference: &Reference| {
        to.declaration(root).name.is(CoderType::Agent)
            && reference
                .first_attribute()
                .is_none_or(|it| matches!(&*it.text, "token" | "init_script"))
            && is_wanted(to)
    };
    root.dependencies()
        .is_some_and(|it| it.reads(root, reader, &is_sought, &mut FxHashSet::default()))
}

/// Whether an output leaves it to a caller to start an agent, and nothing here may start one.
pub(crate) fn hands_out_agent(root: &Configuration) -> bool {
    let top = root.tree.root();
    let mut outputs =
        top.module.declarations.iter().filter(|it| matches!(it.name, Name::Output(_)));
    let may_start = |vertex: &Vertex| match &vertex.declaration(root).name {
        name @ Name::Call(_) => {
            root.tree.callee(vertex.node(), name).is_err() && starts_agent(root, *vertex, |_| true)
        }
        name => {
            name.is(CoderType::ExternalAgent)
                || name.is_foreign_resource() && starts_agent(root, *vertex, |_| true)
        }
    };
    outputs.any(|it| starts_agent(root, Vertex::Declared(top.id, it.id), |_| true))
        && root.dependencies().is_some_and(|it| !it.vertices().iter().any(may_start))
}

/// Whether other inputs could change what is attached where.
pub(crate) fn depends_on_inputs(basis: &Basis) -> bool {
    basis.assumptions().iter().any(|it| *it != Assumption::Transition)
}

/// The resources that Coder attaches things to.
pub(crate) struct Hosts<'a> {
    evaluation: &'a Build<'a>,
    graph: &'a Dependencies,
}

impl<'a> Hosts<'a> {
    /// Returns `None` if a caller, a syntax error or a wrong name may hide a reference.
    pub(crate) fn of(build: &'a Build<'a>) -> Option<Hosts<'a>> {
        let tree = &build.root.tree;
        let is_whole = build.root.role == Role::Template
            && tree
                .distinct_nodes()
                .all(|it| it.module.is_flawless() && !it.module.has_dangling_reference());
        let graph = build.root.dependencies().filter(|_| is_whole)?;
        Some(Hosts { evaluation: build, graph })
    }

    /// Whether a vertex calls a module that cannot be read. Such a call is assumed to depend on all
    /// its arguments.
    fn is_opaque(&self, vertex: Vertex) -> bool {
        let (root, Vertex::Declared(node, _)) = (self.evaluation.root, vertex) else {
            return false;
        };
        matches!(&vertex.declaration(root).name, name @ Name::Call(_) if root.tree.callee(node, name).is_err())
    }

    fn can_host(&self, vertex: Vertex) -> bool {
        let (root, Vertex::Declared(node, _)) = (self.evaluation.root, vertex) else {
            return false;
        };
        let name = &vertex.declaration(root).name;
        (name.is_foreign_resource() || name.is(CoderType::ExternalAgent))
            && root.tree.keyed_call(node).is_none()
    }

    fn instances(&self, host: Vertex) -> Option<Rc<Instances>> {
        let module = self.evaluation.instances_of_node(host.node()).pop()?;
        Some(self.evaluation.instances(&module, host.declaration(self.evaluation.root)))
    }

    /// The agents that no resource depends on, and their dev containers. Coder drops them with
    /// their apps, scripts and variables.
    fn dropped_agents(&self) -> Vec<BlockView<'a>> {
        let (build, graph, root) = (self.evaluation, self.graph, self.evaluation.root);
        let may_host = |vertex: &Vertex| match vertex.declaration(root) {
            call if self.is_opaque(*vertex) => {
                call.keyed_by().is_none() && root.tree.keyed_call(vertex.node()).is_none()
            }
            declaration if matches!(declaration.name, Name::Provider { .. }) => true,
            _ => self.state(*vertex).is_some_and(|(existence, basis)| {
                existence != Existence::SwitchedOff || depends_on_inputs(&basis)
            }),
        };
        let attached = graph.reach(graph.vertices().iter().copied().filter(may_host), |_| true);
        let blocks = |ty| build.blocks_in(&build.certain_modules(), ty);
        let mut dropped = blocks(CoderType::Agent);
        dropped.retain(|agent| {
            Vertex::of(agent).is_some_and(|it| !attached.contains(&it))
                && root.tree.keyed_call(agent.node()).is_none()
        });
        if !dropped.is_empty() {
            let mut containers = blocks(CoderType::DevContainer);
            containers.retain(|container| runs_on(container, &dropped));
            dropped.extend(containers);
        }
        dropped
    }

    /// The host of an agent with its instances, if it has several. Of several resources Coder takes
    /// the nearest, which differs between the engines' versions, so that gives `None`.
    pub(crate) fn repeated_host(&self, agent: &BlockView<'_>) -> Option<(Vertex, Rc<Instances>)> {
        let (graph, agent) = (self.graph, Vertex::of(agent)?);
        let hosts = || graph.vertices().iter().copied().filter(|it| self.can_host(*it));
        let is_keyed = |it: &Vertex| it.declaration(self.evaluation.root).keyed_by().is_some();
        hosts()
            .filter(is_keyed)
            .find(|it| self.instances(*it).is_some_and(|it| it.listed.len() > 1))?;
        let leads_to_agent = |host: &Vertex| {
            graph.reach(graph.awaited(*host), |it| !self.can_host(it)).contains(&agent)
        };
        let host = hosts().filter(leads_to_agent).exactly_one().ok()?;
        Some((host, self.instances(host).filter(|it| it.listed.len() > 1)?))
    }

    /// The host of an agent, where it is certain: of the resources that are a single step away,
    /// Coder takes the first by name.
    pub(crate) fn adjacent_host(&self, agent: Vertex) -> Option<(Vertex, Basis)> {
        let graph = self.graph;
        let referrers =
            graph.vertices().iter().copied().filter(|it| graph.awaited(*it).contains(&agent));
        for host in referrers.filter(|it| self.can_host(*it)).sorted_by_key(|it| self.label(*it)) {
            let (existence, basis) = self.state(host)?;
            let others = graph.awaited(host).filter(|it| *it != agent);
            let indirect = graph.reach(others, |_| true);
            if existence == Existence::SwitchedOff || indirect.contains(&agent) {
                continue;
            }
            let is_known = existence.is_certain() && !indirect.iter().any(|it| self.is_opaque(*it));
            return is_known.then_some((host, basis));
        }
        None
    }

    /// Returns whether a host exists and what that rests on, or `None` for what is never a host.
    fn state(&self, vertex: Vertex) -> Option<(Existence, Basis)> {
        if !self.can_host(vertex) {
            return None;
        }
        let instances = self.instances(vertex)?;
        match instances.with_stand_in().next() {
            Some(instance) => Some((instance.existence.clone(), instance.basis.clone())),
            None => Some((Existence::Possible(instances.unknown.clone()?), Basis::default())),
        }
    }

    pub(crate) fn label(&self, host: Vertex) -> String {
        let root = self.evaluation.root;
        format!("{}{}", root.tree.prefix(host.node()), host.declaration(root).name)
    }

    /// Whether a provider's configuration may depend on a resource. All of that provider's blocks
    /// then depend on the resource, by edges that are not modelled.
    pub(crate) fn has_provider_on_resource(&self) -> bool {
        let name = |vertex: Vertex| &vertex.declaration(self.evaluation.root).name;
        let providers = self
            .graph
            .vertices()
            .iter()
            .copied()
            .filter(|it| matches!(name(*it), Name::Provider { .. }));
        self.graph
            .reach(providers, |_| true)
            .into_iter()
            .any(|it| self.is_opaque(it) || name(it).is_managed())
    }

    /// The host of a `coder_metadata`, if it has one, and what that rests on. `None` where it is
    /// unknown.
    pub(crate) fn nearest(&self, metadata: Vertex) -> Option<(Option<Vertex>, Basis)> {
        let (graph, direct) = (self.graph, self.graph.awaited(metadata).collect_vec());
        let (mut firsts, mut basis, mut is_known) = (Vec::new(), Basis::default(), true);
        graph.reach(direct.clone(), |vertex| {
            is_known &= !self.is_opaque(vertex);
            let Some((existence, rests_on)) = self.state(vertex) else { return true };
            basis.merge(&rests_on);
            is_known &= existence.doubt().is_none();
            firsts.extend(existence.is_certain().then_some(vertex));
            !existence.is_certain()
        });
        if !is_known || firsts.len() < 2 {
            return is_known.then_some((firsts.pop(), basis));
        }
        // The length of a longer path differs between the engines' versions, so of several hosts
        // only one that is a single step away is certain.
        let indirect = graph.reach(direct.iter().flat_map(|it| graph.awaited(*it)), |_| true);
        if indirect.iter().any(|it| self.is_opaque(*it)) {
            return None;
        }
        firsts.retain(|it| direct.contains(it) && !indirect.contains(it));
        Some((Some(firsts.into_iter().min_by_key(|it| self.label(*it))?), basis))
    }
}
