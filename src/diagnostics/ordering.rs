//! Words Coder's verdict on the rules: phases, conflicts, cycles and agents.

use itertools::Itertools;

use super::{
    Code, Diagnostic, Report, Severity, diagnostic::MAX_RELATED, rule_fixes, rule_schema, selectors,
};
use crate::{
    certainty::{Assumption, Existence},
    coder::{
        Build, Ordering, Root,
        order::{Dependency, Fault, Inventory, ORDER_LIMIT, Problem, ScriptId},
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
    let by_place = problems.into_group_map_by(|it| (&it.span, std::mem::discriminant(&it.fault)));
    for problem in by_place.into_values().flat_map(|mut same| {
        same.sort_by_key(|problem| !problem.existence.is_certain());
        same.into_iter().take(MAX_RELATED)
    }) {
        let node = ordering.nodes[problem.namespace.0];
        let diagnostic = describe(problem, &ordering, root)
            .with_fixes(rule_fixes::mend(problem, &ordering, root));
        report.add(node, qualify(diagnostic, problem));
    }
    if let Some(contradiction) = &ordering.contradiction {
        let message = format!(
            "the plan and the files disagree on {}, so the files are taken; make a new plan",
            contradiction.subject
        );
        report.add(
            contradiction.node,
            Diagnostic::new(Code::PlanOutOfDate, contradiction.span.clone(), message),
        );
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

fn qualify(diagnostic: Diagnostic, problem: &Problem) -> Diagnostic {
    let mut diagnostic = match &problem.literal {
        Some(literal) if !problem.span.contains(literal) => {
            diagnostic.related(literal, "the selector comes from here")
        }
        _ => diagnostic,
    };
    if diagnostic.severity < Severity::Error {
        return diagnostic.resting_on(&problem.basis);
    }
    let state = match problem.existence {
        Existence::Certain => {
            return diagnostic.resting_on(&problem.basis.clone().and(&problem.existence_basis));
        }
        Existence::Possible(_) => "may be",
        Existence::SwitchedOff => "is",
    };
    diagnostic.message += &format!(" (the rule {state} switched off)");
    diagnostic.resting_on(&problem.basis).at_most(Severity::Warning)
}

fn describe(problem: &Problem, ordering: &Ordering, root: &Root) -> Diagnostic {
    let inventory = &ordering.inventory;
    let new = |code, message: String| Diagnostic::new(code, problem.span.clone(), message);
    let name = |script: &ScriptId| &inventory[*script].address;
    let pointing = |diagnostic: Diagnostic, scripts: &[ScriptId]| {
        scripts.iter().fold(diagnostic, |it, id| {
            it.related(&inventory[*id].span, format!("`{}` is declared here", name(id)))
        })
    };
    match &problem.fault {
        Fault::InvalidRule(fault) => rule_schema::describe(fault, problem),
        Fault::UnknownAtImport(cause) => selectors::unknown_at_import(cause, problem),
        Fault::Selector { text, error } => {
            selectors::refused(text, error, problem, inventory).at(problem, root)
        }
        Fault::UnknownScript { name, key } => {
            selectors::unknown_script(name, key, problem, inventory).at(problem, root)
        }
        Fault::UnknownModule { name } => {
            let module = &root.tree[ordering.nodes[problem.namespace.0]].module;
            selectors::unknown_module(name, problem, inventory, module).at(problem, root)
        }
        Fault::UnknownInstance { name, key } => {
            let instances = inventory[problem.namespace].scripts[name].scripts.clone();
            let diagnostic =
                selectors::unknown_instance(name, key, problem, inventory).at(problem, root);
            pointing(diagnostic, &instances.take(1).map(ScriptId).collect_vec())
        }
        Fault::ModuleNotInstalled(cause) => new(
            Code::ModuleNotInstalled,
            format!("{cause}, so its scripts are unknown; download the modules"),
        ),
        Fault::OrdersNothing { selector, phase } => {
            let scripts = phase.map_or("script".to_owned(), |phase| format!("{phase} script"));
            new(
                Code::RuleOrdersNothing,
                format!("`{selector}` never matches a {scripts}, so it orders nothing"),
            )
        }
        Fault::Unorderable(script) => {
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
        Fault::MixedPhases(scripts @ [start, stop]) => {
            let message = format!(
                "`{}` runs on start and `{}` on stop; a rule orders the scripts of one phase",
                name(start),
                name(stop)
            );
            pointing(new(Code::PhaseMismatch, message), scripts)
        }
        Fault::PhaseContradicted { script, declared } => {
            let message = format!(
                "the rule's phase is {declared}, but `{}` runs on {}",
                name(script),
                declared.other()
            );
            pointing(new(Code::PhaseMismatch, message), &[*script])
        }
        Fault::AmbiguousPhase(scripts @ [start, stop]) => {
            let message = format!(
                "`{}` runs on start and `{}` on stop; set `phase` to \"start\" or \"stop\"",
                name(start),
                name(stop)
            );
            pointing(new(Code::AmbiguousPhase, message), scripts)
        }
        Fault::InferredPhase { phase, first_dropped, dropped } => {
            let others =
                if *dropped > 1 { format!(" and {} more", dropped - 1) } else { String::new() };
            let message = format!(
                "the inferred phase, {phase}, leaves out `{}`{others}; set `phase = \"{phase}\"` if that is meant",
                name(first_dropped)
            );
            pointing(new(Code::InferredPhase, message), &[*first_dropped])
        }
        Fault::SelfDependency(script) => {
            let message = format!(
                "`{}` is in both `run` and `after`, so it would wait for itself",
                name(script)
            );
            pointing(new(Code::SelfDependency, message), &[*script])
        }
        Fault::OrderLimit { pairs, scripts } => {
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
        Fault::ConflictingRequires { dependency, other } => {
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
        Fault::Cycle(steps) => steps.iter().take(MAX_RELATED).fold(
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
        Fault::Unbound(script) => {
            let message = format!(
                "the `agent_id` of `{}` is no agent's `id` or dev container's `subagent_id`, so the first workspace would fail",
                name(script)
            );
            let agent_id = inventory[*script].stray_agent_id.iter();
            agent_id.fold(new(Code::UnboundScript, message), |it, span| {
                it.related(span, "it is set here")
            })
        }
        Fault::CrossAgent(scripts) => {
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
