//! Faults of the resource that runs an agent, which show when the workspace stops.

use rustc_hash::FxHashSet;

use super::{Code, Fault, Report, resources};
use crate::{
    build::{BlockView, Vertex},
    coder::{
        Build, Root,
        hosts::{Hosts, runs_on, starts_agent},
    },
    model::Reference,
    schema::CoderType,
};

pub(in crate::diagnostics) fn check(import: &Build<'_>, report: &mut Report<'_>) {
    let root = import.root;
    let agents = import.blocks_in(&import.certain_modules(), CoderType::Agent);
    for (container, facts) in resources(import, |it| it.is_container) {
        let block = import.view(&container);
        let Some(vertex) = Vertex::of(&block) else { continue };
        let mut inside = agents.clone();
        inside.retain(|agent| starts_agent(root, vertex, |it| Some(it) == Vertex::of(agent)));
        if inside.is_empty() {
            continue;
        }
        let killed = facts.grace.and_then(|it| no_grace_period(import, &block, it, &inside));
        for fault in outlives_stop(root, vertex).into_iter().chain(killed) {
            report.add(block.node(), fault);
        }
    }
    let Some(hosts) = Hosts::of(import) else { return };
    for agent in agents.iter().filter_map(Vertex::of) {
        if let Some((helper, fault)) = misplaced_agent(root, &hosts, agent) {
            report.add(helper.node(), fault);
        }
    }
}

/// Whether no `count` or `for_each`, on the block or on a call above it, can switch the block off.
fn always_exists(root: &Root, vertex: Vertex) -> bool {
    let declaration = vertex.declaration(root);
    declaration.repetitions.is_empty()
        && declaration.block().is_some_and(|it| !it.body.is_damaged)
        && root
            .tree
            .ancestors(vertex.node())
            .flat_map(|it| &it.caller)
            .all(|it| it.1.repetitions.is_empty())
}

fn outlives_stop(root: &Root, container: Vertex) -> Option<Fault> {
    // An argument such as `replicas` may stop the container.
    let is_transition = |to: Vertex, reference: &Reference| {
        to.declaration(root).name.is(CoderType::Workspace)
            && reference
                .first_attribute()
                .is_none_or(|it| matches!(&*it.text, "start_count" | "transition"))
    };
    let may_stop =
        root.dependencies()?.reads(root, container, &is_transition, &mut FxHashSet::default());
    (always_exists(root, container) && !may_stop).then(|| {
        let problem =
            "this runs the agent and has no `count`, so it keeps running when the workspace stops";
        Fault::at(Code::OutlivesStop, &container.declaration(root).name_span(), problem)
            .remedy("set `count` to the workspace's `start_count`, once its files are on a volume")
    })
}

fn no_grace_period(
    import: &Build<'_>,
    container: &BlockView<'_>,
    grace: &str,
    agents: &[BlockView<'_>],
) -> Option<Fault> {
    let seconds = container.argument(grace);
    if !seconds.evaluated.value.is_null() && seconds.integer() != Some(0) {
        return None;
    }
    let scripts = import.blocks_in(&import.certain_modules(), CoderType::Script);
    let of_scripts =
        scripts.iter().filter(|it| runs_on(it, agents)).map(|it| (it, it.argument("run_on_stop")));
    let of_agents = agents.iter().map(|it| (it, it.argument("shutdown_script")));
    let (owner, script) = of_scripts
        .filter(|it| it.1.flag() == Ok(Some(true)))
        .chain(of_agents.filter(|it| it.1.known_text().is_some_and(|it| !it.trim().is_empty())))
        .next()?;
    let problem = format!(
        "a stop kills this container at once, so the stop script of `{}` has no time to run",
        owner.address()
    );
    let fault = Fault::at(Code::NoGracePeriod, &seconds.span, problem)
        .remedy(format!("set `{grace}` to the time that it needs"))
        .pointing(owner.node(), &script.span, "the stop script");
    Some(fault.assuming(&script.basis().clone().and(&owner.basis).and(seconds.basis())))
}

/// A helper resource that stops with the machine changes only the name that the agent is shown
/// under, so it is not reported.
fn misplaced_agent(root: &Root, hosts: &Hosts<'_>, agent: Vertex) -> Option<(Vertex, Fault)> {
    let (helper, basis) = hosts.adjacent_host(agent)?;
    let starts = |it: Vertex| starts_agent(root, it, |to| to == agent);
    if starts(helper) || !always_exists(root, helper) || !always_exists(root, agent) {
        return None;
    }
    let machine = root.dependencies()?.vertices().iter().copied().find(|&it| {
        it.declaration(root).name.is_foreign_resource() && !always_exists(root, it) && starts(it)
    })?;
    let problem = format!(
        "Coder shows `{}` on this resource and not on `{}`, also while the workspace is stopped",
        hosts.label(agent),
        hosts.label(machine)
    );
    let fault = Fault::at(Code::MisplacedAgent, &helper.declaration(root).name_span(), problem)
        .remedy("give it the machine's `count` and make it depend on the machine, or remove its reference to the agent")
        .pointing(machine.node(), &machine.declaration(root).name_span(), "this runs the agent");
    Some((helper, fault.assuming(&basis)))
}
