//! Words Coder's verdict on the rules: phases, conflicts, cycles and agents.

use itertools::Itertools;

use super::{
    Code, Fault, MAX_RELATED, Report, Severity, rule_fixes, rule_schema, selectors::Unresolved,
};
use crate::{
    certainty::{Assumption, Existence},
    coder::{
        Build, Ordering, Root,
        order::{Dependency, Inventory, ORDER_LIMIT, Problem, ProblemKind, ScriptId},
    },
};

pub(super) fn check(evaluation: &Build<'_>, report: &mut Report<'_>) {
    let root = evaluation.root;
    if !root.has_rules() && root.facts.is_none() {
        return;
    }
    let ordering = evaluation.ordering();
    let problems =
        ordering.outcome.problems.iter().filter(|problem| !is_off_with_its_rule(problem));
    // One rule in a repeated block can fail for each of many instances; a few tell the story.
    let by_place = problems.into_group_map_by(|it| (&it.span, std::mem::discriminant(&it.kind)));
    for problem in by_place.into_values().flat_map(|mut same| {
        same.sort_by_key(|problem| !problem.existence.is_certain());
        same.into_iter().take(MAX_RELATED)
    }) {
        let node = ordering.nodes[problem.namespace.0];
        let fault =
            describe(problem, &ordering, root).fixed_by(rule_fixes::mend(problem, &ordering, root));
        report.add(node, qualify(fault, problem));
    }
    if let Some(contradiction) = &ordering.contradiction {
        let message = format!(
            "the plan and the files disagree on {}, so the files are taken; make a new plan",
            contradiction.subject
        );
        report
            .add(contradiction.node, Fault::at(Code::PlanOutOfDate, &contradiction.span, message));
    }
}

/// Whether the input that switches the rule off also causes the fault, which is then likely gone
/// by the time Coder reads the rule.
fn is_off_with_its_rule(problem: &Problem) -> bool {
    let switches = |it: &Assumption| {
        *it != Assumption::Transition && problem.existence_basis.assumptions().contains(it)
    };
    problem.existence == Existence::SwitchedOff && problem.basis.assumptions().iter().any(switches)
}

fn qualify(fault: Fault, problem: &Problem) -> Fault {
    let fault = match &problem.literal {
        Some(literal) if !problem.span.contains(literal) => {
            fault.related(literal, "the selector comes from here")
        }
        _ => fault,
    };
    if fault.severity < Severity::Error {
        return fault.assuming(&problem.basis);
    }
    let state = match problem.existence {
        Existence::Certain => {
            return fault.assuming(&problem.basis.clone().and(&problem.existence_basis));
        }
        Existence::Possible(_) => "may be",
        Existence::SwitchedOff => "is",
    };
    fault.uncertain(format!("the rule {state} switched off")).assuming(&problem.basis)
}

fn describe(problem: &Problem, ordering: &Ordering, root: &Root) -> Fault {
    let inventory = &ordering.inventory;
    let selector =
        Unresolved { problem, inventory, namespace: &inventory[problem.namespace], root };
    let new = |code, message: String| Fault::at(code, &problem.span, message);
    let name = |script: &ScriptId| &inventory[*script].address;
    let pointing = |fault: Fault, scripts: &[ScriptId]| {
        scripts.iter().fold(fault, |it, id| {
            it.related(&inventory[*id].span, format!("`{}` is declared here", name(id)))
        })
    };
    match &problem.kind {
        ProblemKind::InvalidRule(fault) => rule_schema::describe(fault, problem),
        ProblemKind::UnknownAtImport(cause) => {
            new(Code::UnknownAtImport, format!("{cause}, but Coder reads selectors at import"))
                .remedy("write one as a string, such as \"coder_script.NAME\"")
        }
        ProblemKind::Selector { text, error } => selector.refused(text, error),
        ProblemKind::UnknownScript { name, key } => selector.unknown_script(name, key),
        ProblemKind::UnknownModule { name } => {
            selector.unknown_module(name, &root.tree[ordering.nodes[problem.namespace.0]].module)
        }
        ProblemKind::UnknownInstance { name, key } => {
            let first = selector.namespace.scripts[name].scripts.clone().next().map(ScriptId);
            pointing(selector.unknown_instance(name, key), first.as_slice())
        }
        ProblemKind::ModuleNotInstalled(cause) => new(
            Code::ModuleNotInstalled,
            format!("{cause}, so its scripts are unknown; download the modules"),
        ),
        ProblemKind::OrdersNothing { selector, phase } => {
            let scripts = phase.map_or("script".to_owned(), |phase| format!("{phase} script"));
            new(
                Code::RuleOrdersNothing,
                format!("`{selector}` never matches a {scripts}, so it orders nothing"),
            )
        }
        ProblemKind::Unorderable(script) => {
            let flags = match &inventory[*script].triggers {
                Ok(triggers) if triggers.start => "both `run_on_start` and",
                _ => "neither `run_on_start` nor",
            };
            let message = format!(
                "`{}` sets {flags} `run_on_stop`; an ordered script needs exactly one",
                name(script)
            );
            pointing(new(Code::UnorderableScript, message), &[*script])
        }
        ProblemKind::MixedPhases(scripts @ [start, stop]) => {
            let message = format!(
                "`{}` runs on start and `{}` on stop; a rule orders the scripts of one phase",
                name(start),
                name(stop)
            );
            pointing(new(Code::PhaseMismatch, message), scripts)
        }
        ProblemKind::PhaseContradicted { script, declared } => {
            let message = format!(
                "the rule's phase is {declared}, but `{}` runs on {}",
                name(script),
                declared.other()
            );
            pointing(new(Code::PhaseMismatch, message), &[*script])
        }
        ProblemKind::AmbiguousPhase(scripts @ [start, stop]) => {
            let message = format!(
                "`{}` runs on start and `{}` on stop; set `phase` to \"start\" or \"stop\"",
                name(start),
                name(stop)
            );
            pointing(new(Code::AmbiguousPhase, message), scripts)
        }
        ProblemKind::InferredPhase { phase, first_dropped, dropped } => {
            let others =
                if *dropped > 1 { format!(" and {} more", dropped - 1) } else { String::new() };
            let message = format!(
                "the inferred phase, {phase}, leaves out `{}`{others}; set `phase = \"{phase}\"` if that is meant",
                name(first_dropped)
            );
            pointing(new(Code::InferredPhase, message), &[*first_dropped])
        }
        ProblemKind::SelfDependency(script) => {
            let message = format!(
                "`{}` is in both `run` and `after`, so it would wait for itself",
                name(script)
            );
            pointing(new(Code::SelfDependency, message), &[*script])
        }
        ProblemKind::OrderLimit { pairs, scripts } => {
            let total = if *pairs > ORDER_LIMIT {
                format!("{pairs} run × after pairs")
            } else {
                format!("{scripts} matches of selectors")
            };
            new(
                Code::OrderLimit,
                format!("this rule brings the template to {total}; Coder allows {ORDER_LIMIT}"),
            )
        }
        ProblemKind::ConflictingRequires { dependency, other } => {
            let (run, after) = (name(&dependency.run), name(&dependency.after));
            let other = &inventory[*other];
            let requires = dependency.requires.iter().join("");
            let others = other.requires.value.iter().join("");
            let message = format!(
                "`{run}` waits for the {requires} of `{after}` here, and for its {others} in another rule; keep one"
            );
            new(Code::ConflictingRequires, message).related(
                other.requires.span.as_ref().unwrap_or(&other.span),
                format!("this rule requires {others}"),
            )
        }
        ProblemKind::Cycle(steps) => steps.iter().take(MAX_RELATED).fold(
            new(
                Code::DependencyCycle,
                format!(
                    "the scripts wait for each other in a cycle: {}",
                    cycle_path(steps, inventory)
                ),
            ),
            |it, step| {
                it.related(
                    &inventory[step.rule].span,
                    format!("`{}` waits for `{}`", name(&step.run), name(&step.after)),
                )
            },
        ),
        ProblemKind::Unbound(script) => {
            let message = format!(
                "the `agent_id` of `{}` is no agent's `id` or dev container's `subagent_id`, so the first workspace would fail",
                name(script)
            );
            let agent_id = inventory[*script].stray_agent_id.iter();
            agent_id.fold(new(Code::UnboundScript, message), |it, span| {
                it.related(span, "it is set here")
            })
        }
        ProblemKind::CrossAgent(scripts) => {
            let [one, other] = scripts.map(|it| {
                format!("`{}` runs on `{}`", name(&it), inventory[it].agent.iter().join(""))
            });
            let message = format!(
                "{one}, but {other}; a rule cannot cross agents, and the first workspace would fail"
            );
            pointing(new(Code::CrossAgent, message), scripts)
        }
    }
}

fn cycle_path(steps: &[Dependency], inventory: &Inventory) -> String {
    const MAX_SHOWN: usize = 8;

    let name = |step: &Dependency| format!("`{}`", inventory[step.run].address);
    let left_out = (steps.len() > MAX_SHOWN).then(|| format!("{} more", steps.len() - MAX_SHOWN));
    steps
        .iter()
        .take(MAX_SHOWN)
        .map(name)
        .chain(left_out)
        .chain(steps.first().map(name))
        .join(" → ")
}
