//! Which resource Coder shows an agent or a `coder_metadata` on.
//!
//! It goes by the engine's graph alone. That graph is transitively reduced, so a reference to a
//! resource does not count when another reference also leads there.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Fault, Push, Stage, address, nested, repeats, title};
use crate::{
    build::{BlockView, Dependencies, Vertex},
    certainty::{Assumption, Basis, Existence},
    coder::{Build, Ordering, agent_behind},
    diagnostics::Code,
    model::Name,
    schema::CoderType,
};

pub(super) fn check(push: &mut Push<'_, '_>) {
    let mut metadata = push.blocks(CoderType::Metadata);
    for block in &metadata {
        push.require_distinct(Code::DuplicateMetadataKey, &nested(block, "item"), "key");
    }

    let Some(hosts) = Hosts::of(push) else { return };
    let tree = &push.evaluation.root.tree;
    if push.is_import() {
        check_agents(push);
    }
    check_repeated_hosts(push, &hosts);
    metadata.retain(|block| tree.keyed_call(block.node()).is_none());
    if metadata.len() > usize::from(!push.is_import()) && !hosts.has_provider_on_resource() {
        check_metadata(push, &hosts, &metadata);
    }
}

/// The agents that no resource depends on, and their dev containers. Coder drops them with their
/// apps, scripts and variables.
pub(super) fn dropped_agents<'a>(push: &Push<'a, '_>) -> Vec<BlockView<'a>> {
    let Some(hosts) = Hosts::of(push) else { return Vec::new() };
    let (graph, root) = (hosts.graph, push.evaluation.root);
    let may_host = |vertex: &Vertex| match vertex.declaration(root) {
        call if hosts.is_opaque(*vertex) => {
            call.keyed_by().is_none() && root.tree.keyed_call(vertex.node()).is_none()
        }
        declaration if matches!(declaration.name, Name::Provider { .. }) => true,
        _ => hosts.state(*vertex).is_some_and(|(existence, basis)| {
            existence != Existence::SwitchedOff || depends_on_inputs(&basis)
        }),
    };
    let attached = graph.reach(graph.vertices().iter().copied().filter(may_host), |_| true);
    let mut dropped = push.blocks(CoderType::Agent);
    dropped.retain(|agent| {
        Vertex::of(agent).is_some_and(|it| !attached.contains(&it))
            && root.tree.keyed_call(agent.node()).is_none()
    });
    if !dropped.is_empty() {
        let mut containers = push.blocks(CoderType::DevContainer);
        containers.retain(|container| runs_on(container, &dropped));
        dropped.extend(containers);
    }
    dropped
}

/// Whether a block's `agent_id` names one of `agents`.
pub(super) fn runs_on(block: &BlockView<'_>, agents: &[BlockView<'_>]) -> bool {
    let agent = agent_behind(block.frame.evaluation, &block.argument("agent_id").evaluated.value);
    agent.is_some_and(|agent| agents.iter().any(|it| address(it) == *agent))
}

fn check_agents(push: &mut Push<'_, '_>) {
    for agent in dropped_agents(push) {
        let name = agent.frame.instance.as_ref().map(|it| &it.declaration.name);
        if name.is_some_and(|it| it.is(CoderType::Agent)) {
            let problem =
                "no resource depends on this agent, so Coder drops it with its apps and scripts";
            let fault = Fault::at(Code::UnattachedAgent, &agent.span, problem)
                .failing(Stage::Other)
                .remedy(
                    "use its `token` or `init_script` in the resource that runs it, \
                    outside any module with `count` or `for_each`",
                );
            push.add(&agent, fault);
        }
        check_rules_on(push, &agent);
    }
}

/// Coder stores an agent once for each instance of its resource, and takes each name only once.
fn check_repeated_hosts(push: &mut Push<'_, '_>, hosts: &Hosts<'_>) {
    let (root, graph) = (push.evaluation.root, hosts.graph);
    let candidates =
        graph.vertices().iter().copied().filter(|it| {
            matches!(it, Vertex::Declared(..)) && it.declaration(root).name.is_managed()
        });
    let candidates =
        candidates.filter(|it| !it.declaration(root).name.is_coder_block()).collect_vec();
    if !push.is_import() || !candidates.iter().any(|it| it.declaration(root).keyed_by().is_some()) {
        return;
    }
    let instances = |host: Vertex| {
        let module = push.evaluation.instances_of_node(host.node()).pop()?;
        Some(push.evaluation.instances(&module, host.declaration(root)))
    };
    if !candidates.iter().any(|it| instances(*it).is_some_and(|it| it.listed.len() > 1)) {
        return;
    }
    let is_candidate: FxHashSet<_> = candidates.iter().copied().collect();
    for agent in push
        .blocks(CoderType::Agent)
        .iter()
        .filter(|it| it.frame.instance.as_ref().is_some_and(|it| !it.declaration.is_repeated()))
    {
        let leads_to_agent = |host: &&Vertex| {
            let reached = graph.reach(graph.awaited(**host), |it| !is_candidate.contains(&it));
            Vertex::of(agent).is_some_and(|it| reached.contains(&it))
        };
        // Of several resources Coder takes the nearest, which differs between the engines' versions.
        let Ok(&host) = candidates.iter().filter(leads_to_agent).exactly_one() else { continue };
        let Some(instances) =
            instances(host).filter(|it| it.listed.len() > 1 && hosts.state(host).is_some())
        else {
            continue;
        };
        let problem = format!(
            "Coder stores this agent once for each of the {} instances of `{}`",
            instances.listed.len(),
            hosts.label(host)
        );
        let fault = Fault::at(Code::DuplicateAgentName, &agent.span, problem)
            .failing(Stage::FirstBuild)
            .remedy("give each machine an agent of its own");
        let fault = fault.pointing(
            host.node(),
            &host.declaration(root).name_span(),
            "the resource is declared here",
        );
        push.add(agent, fault.assuming(&instances.basis));
    }
}

/// Coder binds each ordered script to its agent after the apply.
fn check_rules_on(push: &mut Push<'_, '_>, dropped: &BlockView<'_>) {
    let Ordering { inventory, outcome, nodes, .. } = push.evaluation.root.ordering();
    let agent = address(dropped);
    for (rule, outcome) in inventory.rules.iter().zip(&outcome.rules) {
        let mut scripts = outcome.run.iter().chain(&outcome.after).map(|&it| &inventory[it]);
        let Some(script) = scripts.find(|it| it.agent.as_deref() == Ok(&*agent)) else { continue };
        let problem = format!("`{}` runs on `{agent}`, which Coder drops", script.address);
        let fault = Fault::at(Code::UnboundScript, &rule.span, problem)
            .failing(Stage::FirstBuild)
            .remedy("make a resource depend on the agent")
            .pointing(dropped.node(), &dropped.span, "no resource depends on it")
            .assuming(&outcome.basis.clone().and(&script.agent_basis));
        push.add_in(nodes[rule.namespace.0], fault);
    }
}

fn check_metadata(push: &mut Push<'_, '_>, hosts: &Hosts<'_>, metadata: &[BlockView<'_>]) {
    let mut attached = Vec::new();
    for instances in metadata.chunk_by(|a, b| Vertex::of(a) == Vertex::of(b)) {
        let block = &instances[0];
        match Vertex::of(block).and_then(|it| hosts.nearest(it)) {
            Some((Some(host), basis)) => {
                attached.extend(instances.iter().map(|it| (host, (it, basis.clone()))));
            }
            Some((None, basis)) if !depends_on_inputs(&basis) => {
                let problem =
                    "this metadata depends on no resource outside Coder's own, so Coder drops it";
                let fault = Fault::at(Code::UnattachedMetadata, &block.span, problem)
                    .failing(Stage::Other)
                    .remedy("set `resource_id` to the `id` of the resource that it describes");
                push.add(block, fault);
            }
            _ => {}
        }
    }
    for (host, (first, first_basis), (block, basis)) in repeats(attached) {
        let problem =
            format!("Coder attaches both this and {} to `{}`", title(first), hosts.label(host));
        let fault = Fault::at(Code::DuplicateMetadata, &block.span, problem)
            .remedy("a resource block takes one, and any reference counts as much as `resource_id`")
            .pointing(first.node(), &first.span, format!("`{}` is declared here", address(first)));
        push.add(block, fault.assuming(&basis.and(&first_basis).and(&first.basis)));
    }
}

/// What other inputs would attach is not worth a warning.
fn depends_on_inputs(basis: &Basis) -> bool {
    basis.assumptions().iter().any(|it| *it != Assumption::Transition)
}

/// The resources that Coder attaches things to.
struct Hosts<'a> {
    evaluation: &'a Build<'a>,
    graph: &'a Dependencies,
}

impl<'a> Hosts<'a> {
    /// `None` where a caller, a syntax error or a wrong name may hide any reference.
    fn of(push: &Push<'a, '_>) -> Option<Hosts<'a>> {
        let tree = &push.evaluation.root.tree;
        let is_whole = push.is_template()
            && tree
                .distinct_nodes()
                .all(|it| it.module.is_flawless() && !it.module.has_dangling_reference());
        let graph = push.evaluation.root.dependencies().filter(|_| is_whole)?;
        Some(Hosts { evaluation: push.evaluation, graph })
    }

    /// A call of a module that cannot be read. It is taken to depend on all its arguments.
    fn is_opaque(&self, vertex: Vertex) -> bool {
        let (root, Vertex::Declared(node, _)) = (self.evaluation.root, vertex) else {
            return false;
        };
        matches!(&vertex.declaration(root).name, name @ Name::Call(_) if root.tree.callee(node, name).is_err())
    }

    /// `None` for what is never a host.
    fn state(&self, vertex: Vertex) -> Option<(Existence, Basis)> {
        let root = self.evaluation.root;
        let (node, declaration) = (vertex.node(), vertex.declaration(root));
        if !declaration.name.is_managed()
            || (declaration.name.is_coder_block() && !declaration.name.is(CoderType::ExternalAgent))
            || root.tree.keyed_call(node).is_some()
        {
            return None;
        }
        let module = self.evaluation.instances_of_node(node).pop()?;
        let instances = self.evaluation.instances(&module, declaration);
        match instances.with_stand_in().next() {
            Some(instance) => Some((instance.existence.clone(), instance.basis.clone())),
            None => Some((Existence::Possible(instances.unknown.clone()?), Basis::default())),
        }
    }

    fn label(&self, host: Vertex) -> String {
        let root = self.evaluation.root;
        format!("{}{}", root.tree.prefix(host.node()), host.declaration(root).name)
    }

    /// Then all of that provider's blocks depend on the resource, by edges that are not modelled.
    fn has_provider_on_resource(&self) -> bool {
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
    fn nearest(&self, metadata: Vertex) -> Option<(Option<Vertex>, Basis)> {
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
