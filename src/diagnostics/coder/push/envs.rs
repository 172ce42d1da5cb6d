//! Environment variables that refuse to be set twice.

use itertools::Itertools;

use super::{Fault, Push, Stage, columns::storing_stage, quoted, repeats, title};
use crate::{
    build::Argument,
    coder::agent_behind,
    diagnostics::{Code, Severity},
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
