//! `missing-on-stop`: the import plans a stop build too, in which most resources have no instances.

use std::{rc::Rc, sync::Arc};

use itertools::Itertools;

use super::{Fault, Push, graph::repetition, planned};
use crate::{
    analysis::{Evaluation, ModuleInstance, Scenario},
    certainty::Assumption,
    diagnostics::{Code, repetition::check_limits},
    eval::ErrorKind,
    model::{Declaration, Name, Reference},
    order::Phase,
    schema::Usage,
};

pub(super) fn check(push: &mut Push<'_, '_>) {
    let root = push.evaluation.root;
    let scenario = Scenario { transition: Phase::Stop, ..root.scenario.clone() };
    let evaluation = Evaluation::new(root, &scenario);
    for module in evaluation.certain_modules() {
        for declaration in &evaluation.declarations(&module).declarations {
            for fault in faults(&evaluation, &module, declaration) {
                push.add_in(module.node, fault);
            }
        }
    }
    check_limits(&evaluation, "the stop build", push.report);
}

fn faults(
    evaluation: &Evaluation<'_>,
    module: &Rc<ModuleInstance>,
    declaration: &Arc<Declaration>,
) -> Vec<Fault> {
    let suspects = declaration.references.iter();
    let suspects =
        suspects.filter_map(|it| Some((it, stopped(evaluation, module, it)?))).collect_vec();
    if suspects.is_empty() {
        return Vec::new();
    }
    let fault = |planned: planned::Planned<'_>| {
        suspects.iter().find(|(it, _)| planned.attribute.span.contains(&it.span))?;
        // Only the whole argument tells whether a condition or `try` guards the reference.
        let evaluated = planned.frame.evaluate(&planned.attribute);
        let error = evaluated.error.filter(|it| it.kind == ErrorKind::EmptyCollection)?;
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
        Some(fault.assuming(&evaluated.basis).assuming(&planned.basis))
    };
    planned::arguments(evaluation, module, declaration).into_iter().filter_map(fault).collect()
}

/// What a reference names, if the transition leaves it without instances.
fn stopped<'a>(
    evaluation: &'a Evaluation<'a>,
    module: &Rc<ModuleInstance>,
    reference: &Reference,
) -> Option<&'a Arc<Declaration>> {
    let name = reference.declared_name().filter(|_| reference.usage == Usage::Value)?;
    let (Name::Resource(_) | Name::Call(_)) = name else { return None };
    let target = evaluation.declarations(module).get(name)?;
    repetition(target)?;
    let instances = evaluation.instances(module, target);
    let is_empty = instances.listed.is_empty() && instances.unknown.is_none();
    (is_empty && instances.basis.assumptions().contains(&Assumption::Transition)).then_some(target)
}
