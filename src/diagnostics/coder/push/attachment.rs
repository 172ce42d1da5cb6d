//! The agents and metadata that Coder drops, or attaches twice.

use super::{Fault, Push, Stage, nested, repeats, title};
use crate::{
    build::{BlockView, Vertex},
    coder::{
        Ordering,
        hosts::{Hosts, depends_on_inputs},
    },
    diagnostics::Code,
    schema::CoderType,
};

pub(in crate::diagnostics) fn check(push: &mut Push<'_, '_>) {
    let mut metadata = push.blocks(CoderType::Metadata);
    for block in &metadata {
        push.require_distinct(Code::DuplicateMetadataKey, &nested(block, "item"), "key");
    }

    let Some(hosts) = Hosts::of(push.evaluation) else { return };
    let tree = &push.evaluation.root.tree;
    if push.is_import() {
        check_agents(push);
        check_repeated_hosts(push, &hosts);
    }
    metadata.retain(|block| tree.keyed_call(block.node()).is_none());
    if metadata.len() > usize::from(!push.is_import()) && !hosts.has_provider_on_resource() {
        check_metadata(push, &hosts, &metadata);
    }
}

fn check_agents(push: &mut Push<'_, '_>) {
    for agent in push.evaluation.dropped_agents() {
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
    let (root, agents) = (push.evaluation.root, push.blocks(CoderType::Agent));
    let is_single = |it: &&BlockView<'_>| {
        it.frame.instance.as_ref().is_some_and(|it| !it.declaration.is_repeated())
    };
    for agent in agents.iter().filter(is_single) {
        let Some((host, instances)) = hosts.repeated_host(agent) else { continue };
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
    let agent = dropped.address();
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
            .pointing(first.node(), &first.span, format!("`{}` is declared here", first.address()));
        push.add(block, fault.assuming(&basis.and(&first_basis).and(&first.basis)));
    }
}
