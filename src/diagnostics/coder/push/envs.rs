//! Environment variables that conflict when set twice, or that break every process.

use itertools::Itertools;

use super::{Fault, Push, Stage, columns::storing_stage, quoted, repeats, title};
use crate::{
    build::{Argument, BlockView},
    certainty::{Basis, Existence},
    coder::{Build, agent_behind},
    diagnostics::{Code, Severity, coder::scripts::launch::ARGUMENT_LIMIT},
    eval::{Data, Rendering, Value},
    schema::CoderType,
};

pub(in crate::diagnostics) fn check(push: &mut Push<'_, '_>) {
    let mut envs = push.blocks(CoderType::Env);
    let refuses = |it: &Argument| it.known_text().as_deref() == Some("error");
    if !envs.iter().any(|env| refuses(&env.argument("merge_strategy"))) {
        return;
    }
    // Coder merges them in this order.
    envs.sort_by_cached_key(|it| it.address());
    let keyed = envs.iter().filter_map(|env| {
        let agent = agent_behind(push.evaluation, &env.argument("agent_id").evaluated.value)?;
        Some(((agent, env.argument("name").known_text()?), env))
    });
    for ((_, name), first, env) in repeats(keyed.collect_vec()) {
        let [earlier, strategy] = [first, env].map(|it| it.argument("merge_strategy"));
        let problem = format!("{} sets {} on this agent too", title(first), quoted(&name));
        let fault =
            |reason| Fault::of(Code::ConflictingEnv, &env.argument("name"), problem + reason);
        let fault = if refuses(&strategy) {
            let is_stored = [first, env].iter().all(|it| storing_stage(it) == Stage::Import);
            fault(", and `merge_strategy` here is \"error\"").failing(if is_stored {
                Stage::Import
            } else {
                Stage::FirstBuild
            })
        } else if refuses(&earlier) {
            fault(", and its `merge_strategy` of \"error\" forbids that")
                .failing(Stage::Other)
                .at_most(Severity::Warning)
        } else {
            continue;
        };
        let deciding = [earlier, strategy, first.argument("agent_id"), env.argument("agent_id")];
        let fault = fault.remedy("keep one, or choose another strategy");
        let fault = fault.assuming(&deciding.iter().map(|it| it.basis()).collect());
        push.add_if_stored(env, fault.clashing_with(first, &first.argument("name")));
    }
}

/// The agent hands every variable to every process.
pub(in crate::diagnostics) fn check_sizes(push: &mut Push<'_, '_>) {
    let (build, mut variables) = (push.evaluation, Vec::new());
    for env in push.blocks(CoderType::Env) {
        let (name, value) = (env.argument("name").known_text(), env.argument("value"));
        let agent = agent_behind(build, &env.argument("agent_id").evaluated.value);
        let entry = name.map(|it| (it.to_string(), value.evaluated.value.clone()));
        variables.push((agent, Vec::from_iter(entry), value, env));
    }
    for agent in push.blocks(CoderType::Agent) {
        let env = agent.argument("env");
        variables.push((
            Some(agent.address().into()),
            entries(&env).unwrap_or_default(),
            env,
            agent,
        ));
    }
    let systems = build.agent_systems();
    for (agent, entries, argument, block) in variables {
        for (name, value) in entries {
            let rendering = Rendering::new(&value, &argument.span, build.configuration.folder());
            let length = name.len() + "=".len() + rendering.known_length();
            if length >= ARGUMENT_LIMIT && agent.as_ref().is_some_and(|it| systems.is_linux(it)) {
                let problem = format!(
                    "{} takes {length} bytes, and Linux starts no script or shell with a variable of 128 KiB",
                    quoted(&name)
                );
                let fault = Fault::of(Code::TooLargeToStart, &argument, problem);
                push.add(&block, fault.remedy("put the data in a file").failing(Stage::Other));
            }
        }
    }
}

/// Coder merges only what the template sets, and the result replaces the image's `PATH`.
pub(in crate::diagnostics) fn check_path(push: &mut Push<'_, '_>) {
    let build = push.evaluation;
    if !build.root.tree.is_wholly_seen(build.root.tree.root()) {
        return;
    }
    let mut paths = Vec::new();
    for module in build.modules_where(|it| *it != Existence::SwitchedOff) {
        for declaration in build.declarations(&module).resources(CoderType::Env) {
            let instances = build.instances(&module, declaration);
            paths.extend(instances.with_stand_in().map(|it| build.view(it)).filter(|it| {
                it.existence != Existence::SwitchedOff
                    && it.argument("name").known_text().is_none_or(|it| &*it == "PATH")
            }));
        }
    }
    for agent in push.blocks(CoderType::Agent) {
        let is_its = |env: &&BlockView<'_>| {
            let behind = agent_behind(build, &env.argument("agent_id").evaluated.value);
            behind.is_none_or(|it| *it == *agent.address())
        };
        let own = paths.iter().filter(is_its).collect_vec();
        let Some(first) = own.iter().min_by_key(|it| build.root.tree[it.node()].is_downloaded)
        else {
            continue;
        };
        let env = agent.argument("env");
        let lacks_path = entries(&env).is_some_and(|all| all.iter().all(|it| it.0 != "PATH"));
        let bases: Option<Vec<_>> = own.iter().map(|it| mere_addition(build, it)).collect();
        if let Some(bases) = bases.filter(|_| lacks_path) {
            let problem = "nothing gives the `PATH` that this adds to, so it replaces the image's, and the workspace loses `/usr/bin`";
            let fault = Fault::of(Code::PathWithoutBase, &first.argument("value"), problem)
                .remedy(format!("put `PATH = \"$PATH\"` in the `env` of {}", title(&agent)))
                .assuming(&bases.iter().chain([env.basis()]).collect());
            push.add(first, fault.failing(Stage::Other));
        }
    }
}

/// If a `coder_env` adds to `PATH` and includes none of the system's folders, returns what that
/// rests on.
fn mere_addition(build: &Build<'_>, env: &BlockView<'_>) -> Option<Basis> {
    let arguments = ["name", "value", "merge_strategy", "agent_id"].map(|it| env.argument(it));
    let [name, value, strategy, agent] = &arguments;
    name.known_text().and(agent_behind(build, &agent.evaluated.value))?;
    let is_base =
        |it: &str| it.contains("PATH") || matches!(it.trim_end_matches('/'), "/bin" | "/usr/bin");
    let adds = matches!(&*strategy.known_text()?, "append" | "prepend");
    (adds && env.existence.is_certain() && !value.known_text()?.split(':').any(is_base))
        .then(|| arguments.iter().map(Argument::basis).chain([&env.basis]).collect())
}

/// The variables of an agent's `env`, if their names are known.
fn entries(env: &Argument) -> Option<Vec<(String, Value)>> {
    let value = &env.evaluated.value;
    match &value.data {
        Data::Object(all) | Data::Map(_, all) if !value.is_secret() => {
            Some(all.iter().map(|(name, value)| (name.to_string(), value.clone())).collect())
        }
        _ => value.is_null().then(Vec::new),
    }
}
