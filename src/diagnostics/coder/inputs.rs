//! Chosen values that their parameter or variable refuses, so that no build could have them.

use super::{Code, Diagnostic, Fault, Report, push::Objection};
use crate::{
    build::{BlockView, NodeId, VariableSource},
    certainty::InputOrigin,
    coder::{Build, Field, InputName, choices::Input},
    model::{Declaration, Name},
    text::Span,
};

pub(in crate::diagnostics) fn check(evaluation: &Build<'_>, report: &mut Report<'_>) {
    let root = evaluation.root;
    if !root.inputs.parameters.is_empty() {
        check_parameters(evaluation, report);
    }
    for declaration in root.module().declarations.iter().filter(|it| it.duplicate.is_none()) {
        let Name::Variable(name) = &declaration.name else { continue };
        // The strongest source decides. `Some(None)` is a choice that no file holds.
        let place = root.inputs.options.variables.iter().rev().find_map(|source| match source {
            VariableSource::File(file) => Some(Some(file.entry(name)?.value_span())),
            VariableSource::Text { name: set, .. }
            | VariableSource::Json { name: set, origin: InputOrigin::Chosen, .. }
                if set == name =>
            {
                Some(root.inputs.places.get(&InputName::Variable(name.clone())).cloned())
            }
            _ => None,
        });
        if let Some(fault) = place.and_then(|it| variable_fault(evaluation, declaration, it)) {
            report.add(NodeId::ROOT, fault);
        }
    }
}

/// The error of the value that a build has for an input, if it is refused.
pub(crate) fn objection_to(build: &Build<'_>, input: &Input) -> Option<Diagnostic> {
    let fault = match input {
        Input::Variable(name) => {
            variable_fault(build, build.root.module().get(&Name::Variable(name.clone()))?, None)
        }
        Input::Parameter(name) => {
            let (_, block) = build.parameters().into_iter().find(|it| *it.0 == **name)?;
            parameter_fault(build, name, &block, None)
        }
        Input::Membership(_) => None,
    };
    fault.map(Diagnostic::from)
}

fn variable_fault(build: &Build<'_>, variable: &Declaration, place: Option<Span>) -> Option<Fault> {
    let clause = build.frame(&build.root_module()).breach(variable).0?.clause()?;
    Some(fault(
        place,
        variable.name_span(),
        format!("the value chosen for `{}` {clause}", variable.name),
    ))
}

fn check_parameters(evaluation: &Build<'_>, report: &mut Report<'_>) {
    for (name, block) in evaluation.parameters() {
        let place =
            evaluation.root.inputs.places.get(&InputName::Parameter((*name).into())).cloned();
        let node = if place.is_some() { NodeId::ROOT } else { block.node() };
        if let Some(fault) = parameter_fault(evaluation, &name, &block, place) {
            report.add_for_any_call(node, fault);
        }
    }
}

fn parameter_fault(
    build: &Build<'_>,
    name: &str,
    block: &BlockView<'_>,
    place: Option<Span>,
) -> Option<Fault> {
    let choice =
        build.scenario().parameters.get(name).filter(|it| it.origin == InputOrigin::Chosen)?;
    let Objection { clause, remedy, basis, .. } =
        Objection::to(choice.value.as_ref().ok()?, &Field::of(block))?;
    let message = format!("the value chosen for the parameter `{name}` {clause}");
    let fault = remedy.into_iter().fold(fault(place, block.span.clone(), message), Fault::remedy);
    Some(fault.assuming(&basis.and(&block.basis)))
}

/// Places the fault at the value if a file holds it, and otherwise at the declaration that refuses
/// it.
fn fault(value: Option<Span>, declaration: Span, message: String) -> Fault {
    match value {
        Some(value) => {
            Fault::at(Code::InvalidSetting, &value, message).related(&declaration, "declared here")
        }
        None => Fault::at(Code::InvalidSetting, &declaration, message),
    }
}
