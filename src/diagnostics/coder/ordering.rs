//! The messages for Coder's verdict on the rules: phases, conflicts, cycles and agents.

use std::iter::repeat_n;

use itertools::Itertools;

use super::{
    Code, Fault, MAX_RELATED, Report, Severity, chains, rule_fixes, rule_schema,
    selectors::Unresolved,
};
use crate::{
    address::Selector,
    certainty::{Assumption, Existence},
    coder::{
        Build, Contradiction, Ordering, Root,
        order::{ORDER_LIMIT, Problem, ProblemKind, Script, ScriptId},
    },
    model::Name,
    text::{cut_short, listed},
};

const MAX_CYCLE_SHOWN: usize = 8;

pub(in crate::diagnostics) fn check(evaluation: &Build<'_>, report: &mut Report<'_>) {
    let root = evaluation.root;
    if !root.has_rules() && root.facts.is_none() {
        return;
    }
    let ordering = evaluation.ordering();
    let problems =
        ordering.outcome.problems.iter().filter(|problem| !is_off_with_its_rule(problem));
    // One rule in a repeated block can fail for each of many instances, and a few are enough to
    // show.
    let by_place = problems.into_group_map_by(|it| (&it.span, std::mem::discriminant(&it.kind)));
    for problem in by_place.into_values().flat_map(|mut same| {
        same.sort_by_key(|problem| !problem.existence.is_certain());
        same.into_iter().take(MAX_RELATED)
    }) {
        let node = ordering.nodes[problem.namespace.0];
        let fault =
            describe(problem, ordering, root).fixed_by(rule_fixes::fix(problem, ordering, root));
        report.add(node, qualify(fault, problem));
    }
    chains::check(ordering, report);
    if let Some(Contradiction { node, span, subject }) = &ordering.contradiction {
        let message =
            format!("the plan and the files disagree on {subject}, so the files are taken");
        report.add(*node, Fault::at(Code::PlanOutOfDate, span, message).remedy("make a new plan"));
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
    let in_both_phases = |code, scripts @ [start, stop]: &[ScriptId; 2]| {
        let message = format!("`{}` runs on start and `{}` on stop", name(start), name(stop));
        pointing(new(code, message), scripts)
    };
    match &problem.kind {
        ProblemKind::InvalidRule(fault) => rule_schema::describe(fault, problem),
        ProblemKind::UnknownAtImport(cause) => {
            new(Code::UnknownAtImport, format!("{cause}, but Coder reads selectors at import"))
                .remedy("write one as a string, such as \"coder_script.NAME\"")
        }
        ProblemKind::Selector(text, error) => selector.refused(text, error),
        ProblemKind::Undeclared(Selector::Script { name, key }) => {
            selector.unknown_script(name, key)
        }
        ProblemKind::Undeclared(Selector::Module { name }) => {
            selector.unknown_module(name, &root.tree[ordering.nodes[problem.namespace.0]].module)
        }
        ProblemKind::UnknownInstance(name, key) => {
            let first = selector.namespace.scripts[name].scripts.clone().next().map(ScriptId);
            pointing(selector.unknown_instance(name, key), first.as_slice())
        }
        ProblemKind::ModuleNotInstalled(cause) => {
            new(Code::ModuleNotInstalled, format!("{cause}, so its scripts are unknown"))
                .remedy("download the modules")
        }
        ProblemKind::OrdersNothing(selector, phase) => {
            let scripts = phase.map_or("script".to_owned(), |phase| format!("{phase} script"));
            let message = format!("`{selector}` never matches a {scripts}, so it orders nothing");
            let caller = ordering.nodes[problem.namespace.0];
            let callee = root.tree.callee(caller, &Name::selected_by(selector)).map(|it| it.id);
            callee
                .into_iter()
                .fold(new(Code::RuleOrdersNothing, message), Fault::curable_by_release_of)
        }
        ProblemKind::Unorderable(script) => {
            let has_both = inventory[*script].triggers.as_ref().is_ok_and(|it| it.start);
            let (both, and) = if has_both { ("both", "and") } else { ("neither", "nor") };
            let message =
                format!("`{}` sets {both} `run_on_start` {and} `run_on_stop`", name(script));
            pointing(new(Code::UnorderableScript, message), &[*script])
                .remedy("an ordered script needs exactly one")
        }
        ProblemKind::MixedPhases(scripts) => in_both_phases(Code::PhaseMismatch, scripts)
            .remedy("a rule orders the scripts of one phase"),
        ProblemKind::AmbiguousPhase(scripts) => in_both_phases(Code::AmbiguousPhase, scripts)
            .remedy("set `phase` to \"start\" or \"stop\""),
        ProblemKind::PhaseContradicted(id, phase) => {
            let (script, other) = (name(id), phase.other());
            let message = format!("the rule's phase is {phase}, but `{script}` runs on {other}");
            pointing(new(Code::PhaseMismatch, message), &[*id])
        }
        ProblemKind::InferredPhase { phase, first_dropped, dropped } => {
            let names = listed(repeat_n(format!("`{}`", name(first_dropped)), *dropped), 1);
            let message = format!("the inferred phase, {phase}, leaves out {names}");
            pointing(new(Code::InferredPhase, message), &[*first_dropped])
                .remedy(format!("set `phase = \"{phase}\"` if that is meant"))
        }
        ProblemKind::SelfDependency(script) => {
            let clause = "is in both `run` and `after`, so it would wait for itself";
            pointing(new(Code::SelfDependency, format!("`{}` {clause}", name(script))), &[*script])
        }
        ProblemKind::OrderLimit { pairs, scripts } => {
            let total = match *pairs > ORDER_LIMIT {
                true => format!("{pairs} run × after pairs"),
                false => format!("{scripts} matches of selectors"),
            };
            new(Code::OrderLimit, format!("this rule brings the template to {total}"))
                .remedy(format!("Coder allows {ORDER_LIMIT}"))
        }
        ProblemKind::ConflictingRequires(dependency, other) => {
            let (run, after, other) =
                (name(&dependency.run), name(&dependency.after), &inventory[*other]);
            let (requires, others) =
                (dependency.requires.iter().join(""), other.requires.value.iter().join(""));
            let message = format!(
                "`{run}` waits for the {requires} of `{after}` here, and for its {others} in another rule"
            );
            let there = other.requires.span.as_ref().unwrap_or(&other.span);
            new(Code::ConflictingRequires, message)
                .remedy("keep one")
                .related(there, format!("this rule requires {others}"))
        }
        ProblemKind::Cycle(steps) => {
            let path =
                cut_short(steps.iter().map(|it| format!("`{}`", name(&it.run))), MAX_CYCLE_SHOWN);
            let message = format!(
                "the scripts wait for each other in a cycle: {} → {}",
                path.join(" → "),
                path[0]
            );
            steps.iter().take(MAX_RELATED).fold(new(Code::DependencyCycle, message), |it, step| {
                let wait = format!("`{}` waits for `{}`", name(&step.run), name(&step.after));
                it.related(&inventory[step.rule].span, wait)
            })
        }
        ProblemKind::Unbound(id) => {
            let Script { address, stray_agent_id, .. } = &inventory[*id];
            let message = format!(
                "the `agent_id` of `{address}` is no agent's `id` or dev container's `subagent_id`, so the first workspace would fail"
            );
            stray_agent_id.iter().fold(new(Code::UnboundScript, message), |it, span| {
                it.related(span, "it is set here")
            })
        }
        ProblemKind::CrossAgent(scripts) => {
            let [one, other] = scripts.map(|it| {
                format!("`{}` runs on `{}`", name(&it), inventory[it].agent.iter().join(""))
            });
            pointing(new(Code::CrossAgent, format!("{one}, but {other}")), scripts)
                .remedy("a rule cannot cross agents, and the first workspace would fail")
        }
    }
}
