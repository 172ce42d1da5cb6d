//! The builds after the start: the stop, which the import plans too, and the deletion. In both,
//! most resources have no instances.

use std::{rc::Rc, sync::Arc};

use itertools::Itertools;

use super::{Fault, Push, agents, apps, attachment, columns};
use crate::{
    build::{ModuleInstance, Visited},
    certainty::{Assumption, Basis},
    coder::{Build, BuildKind, Root, Scenario},
    diagnostics::language::evaluation,
    diagnostics::{Code, language::repetition::check_limits},
    eval::ErrorKind,
    model::{Declaration, Name, Reference},
    schema::{CoderType, Usage},
};

pub(in crate::diagnostics) fn check(push: &mut Push<'_, '_>) {
    let scenario = Scenario { kind: BuildKind::Stop, ..push.evaluation.scenario().clone() };
    let evaluation = Build::new(push.evaluation.root, &scenario);
    for module in evaluation.certain_modules() {
        for declaration in &evaluation.declarations(&module).declarations {
            if push.report.is_touched(module.node, declaration) {
                for fault in faults(&evaluation, &module, declaration) {
                    push.add_in(module.node, fault);
                }
            }
        }
    }
    if !push.is_import() {
        return;
    }
    let coverage = std::mem::take(&mut push.report.progress.coverage);
    // A refused variable explains other faults, so variables are always looked at.
    let may_differ = |node, declaration: &Declaration| {
        let is_of_start = |it: &Basis| it.assumptions().contains(&Assumption::Transition);
        matches!(declaration.name, Name::Variable(_))
            || coverage.get(&(node, declaration.id)).is_none_or(|all| all.iter().any(is_of_start))
    };
    evaluation::check_build(&evaluation, &may_differ, push.report);
    check_limits(&evaluation, "the stop build", push.report);
    // Agents and metadata move to the resources that are left, and other blocks may appear.
    for check in [agents::check, apps::check_slugs, apps::check, attachment::check, columns::check]
    {
        check(&mut Push::new(&evaluation, push.report));
    }
    if reads_transition(evaluation.root) {
        let deletion = Scenario { kind: BuildKind::Deletion, ..scenario.clone() };
        evaluation::check_build(&Build::new(evaluation.root, &deletion), &may_differ, push.report);
    }
}

/// Only `transition` distinguishes a deletion from a stop.
fn reads_transition(root: &Root) -> bool {
    root.reads(|name| name.is(CoderType::Workspace), &["transition"])
}

fn faults(
    evaluation: &Build<'_>,
    module: &Rc<ModuleInstance>,
    declaration: &Arc<Declaration>,
) -> Vec<Fault> {
    let suspects = declaration.references.iter();
    let suspects =
        suspects.filter_map(|it| Some((it, stopped(evaluation, module, it)?))).collect_vec();
    if suspects.is_empty() {
        return Vec::new();
    }
    let fault = |visited: Visited<'_>| {
        suspects.iter().find(|(it, _)| visited.attribute.span.contains(&it.span))?;
        // Only the whole argument tells whether a condition or `try` guards the reference.
        let evaluated = visited.evaluate();
        let error = evaluated.error.filter(|it| matches!(it.kind, ErrorKind::EmptyCollection))?;
        let span = error.span.as_ref()?;
        let (_, target) = suspects.iter().find(|(it, _)| {
            span.contains(&it.span) && span.range.start() == it.span.range.start()
        })?;
        let problem = format!(
            "`{}` has no instances when the workspace stops, and this is still evaluated",
            target.name
        );
        let remedy = match declaration.name {
            Name::Resource(_) | Name::Call(_) => "give this block the same `count`, or use `try`",
            _ => "use `try`, or `one` with a splat",
        };
        let fault = Fault::at(Code::MissingOnStop, span, problem).remedy(remedy);
        let fault = fault.pointing(module.node, &target.name_span(), "it is declared here");
        Some(fault.assuming(&evaluated.basis))
    };
    evaluation.walk(module, declaration).into_iter().filter_map(fault).collect()
}

/// What a reference names, if the transition leaves it without instances.
fn stopped<'a>(
    evaluation: &'a Build<'a>,
    module: &Rc<ModuleInstance>,
    reference: &Reference,
) -> Option<&'a Arc<Declaration>> {
    let name = reference.declared_name().filter(|_| reference.usage == Usage::Value)?;
    let target = evaluation.declarations(module).get(name).filter(|it| it.is_repeated())?;
    evaluation.instances(module, target).is_stopped().then_some(target)
}
