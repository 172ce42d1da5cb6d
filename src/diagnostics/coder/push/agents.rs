//! An agent's name and its nested blocks.

use itertools::Itertools;

use super::{Fault, Push, Stage, nested, provider_values::is_slug, quoted, repeats, title};
use crate::{
    build::BlockView, certainty::Existence, coder::hosts::runs_on, diagnostics::Code,
    schema::CoderType,
};

pub(in crate::diagnostics) fn check(push: &mut Push<'_, '_>) {
    let agents = push.blocks(CoderType::Agent);
    for agent in &agents {
        check_name(push, agent);
        check_module(push, agent);
        check_monitors(push, agent);
        push.require_distinct(Code::DuplicateMetadataKey, &nested(agent, "metadata"), "key");
    }
    check_containers(push, &agents);
    for (_, first, agent) in repeats(agents.iter().map(|it| (label(it).to_lowercase(), it))) {
        let problem = format!("Coder names this agent as it does {}", title(first));
        let fault = Fault::at(Code::DuplicateAgentName, &agent.span, problem)
            .remedy("give each agent a block and a label of its own")
            .pointing(first.node(), &first.span, format!("`{}` is declared here", first.address()));
        push.add(agent, fault.assuming(&first.basis));
    }
}

/// A dev container with an app, a script or a variable becomes an agent, named by its label.
fn check_containers(push: &mut Push<'_, '_>, agents: &[BlockView<'_>]) {
    let mut containers = push.blocks(CoderType::DevContainer);
    let all = agents.iter().chain(&containers);
    if all.map(label).all_unique() {
        return;
    }
    let users =
        [CoderType::App, CoderType::Script, CoderType::Env].map(|it| push.blocks(it)).concat();
    containers.retain(|it| users.iter().any(|user| runs_on(user, std::slice::from_ref(it))));
    let named = agents.iter().chain(&containers).map(|it| (label(it), it));
    for (_, first, container) in repeats(named) {
        if container
            .frame
            .instance
            .as_ref()
            .is_some_and(|it| it.declaration.name.is(CoderType::DevContainer))
        {
            let problem =
                format!("Coder names this dev container's agent as it does {}", title(first));
            let fault = Fault::at(Code::DuplicateAgentName, &container.span, problem)
                .failing(Stage::FirstBuild)
                .remedy("give each dev container a block and a label of its own");
            push.add_if_stored(
                container,
                fault.pointing(first.node(), &first.span, "it is declared here"),
            );
        }
    }
}

fn label<'a>(agent: &'a BlockView<'_>) -> &'a str {
    agent.block.labels.last().map_or("", |label| &label.text)
}

fn check_name(push: &mut Push<'_, '_>, agent: &BlockView<'_>) {
    if !is_slug(&label(agent).to_lowercase()) {
        let problem = format!("`{}` cannot be part of a host name", label(agent));
        let fault = Fault::at(Code::InvalidAgentName, &agent.span, problem)
            .remedy("name the agent with letters, digits and single hyphens between them");
        push.add(agent, fault);
    }
}

/// Coder cuts an address at its first `[` before it looks the agent up in the graph.
fn check_module(push: &mut Push<'_, '_>, agent: &BlockView<'_>) {
    let tree = &push.evaluation.root.tree;
    let Some((caller, call, repetition)) = tree.keyed_call(agent.node()) else {
        return;
    };
    let argument = &repetition.name.text;
    let problem =
        format!("Coder cannot find an agent under `{}`, which has `{argument}`", call.name);
    let fault = Fault::at(Code::AgentInRepeatedModule, &agent.span, problem)
        .remedy(format!("move the agent out of the module, or remove `{argument}` from the call"))
        .pointing(caller, &repetition.name_span(), "the call is repeated here");
    push.add(agent, fault);
}

fn check_monitors(push: &mut Push<'_, '_>, agent: &BlockView<'_>) {
    for monitoring in nested(agent, "resources_monitoring") {
        let monitors = [monitoring.nested("memory"), monitoring.nested("volume")].concat();
        if monitoring.damage().is_none()
            && monitoring.block.body.attributes.is_empty()
            && monitors.iter().all(|it| it.existence == Existence::SwitchedOff)
        {
            let problem =
                "the block holds no monitor, so each build after a workspace's first fails";
            let fault = Fault::at(Code::InvalidResourceMonitor, &monitoring.span, problem)
                .failing(Stage::Other)
                .remedy("add a `memory` or `volume` block, or remove it");
            push.add(&monitoring, fault.assuming(&monitors.iter().map(|it| &it.basis).collect()));
        }

        let volumes = nested(&monitoring, "volume");
        let by_path = volumes.iter().filter_map(|it| Some((it.argument("path").known_text()?, it)));
        for (path, first, volume) in repeats(by_path) {
            // The blocks are a set, in which two that are alike count once.
            let settings =
                ["enabled", "threshold"].map(|it| [first, volume].map(|v| v.argument(it)));
            let differing = settings.iter().find(|[one, other]| {
                one.known_text().zip(other.known_text()).is_some_and(|(one, other)| one != other)
            });
            let Some([one, other]) = differing else { continue };
            let problem = format!("{} monitors {} too", title(first), quoted(&path));
            let fault = Fault::of(Code::InvalidResourceMonitor, &volume.argument("path"), problem)
                .remedy("keep one")
                .clashing_with(first, &first.argument("path"));
            push.add(volume, fault.assuming(one.basis()).assuming(other.basis()));
        }
    }
}
