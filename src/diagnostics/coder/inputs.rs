//! Chosen values that their parameter or variable refuses, so that no build could have them.

use super::{Code, Fault, Report, push::Objection};
use crate::{
    build::{NodeId, VariableSource},
    certainty::InputOrigin,
    coder::{Build, Form, InputName},
    model::Name,
    text::Span,
};

pub(super) fn check(evaluation: &Build<'_>, report: &mut Report<'_>) {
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
        if let Some(place) = place
            && let Some(clause) = evaluation
                .frame(&evaluation.root_module())
                .breach(declaration)
                .0
                .and_then(|it| it.clause())
        {
            let message = format!("the value chosen for `{}` {clause}", declaration.name);
            report.add(NodeId::ROOT, fault(place, declaration.name_span(), message));
        }
    }
}

fn check_parameters(evaluation: &Build<'_>, report: &mut Report<'_>) {
    let inputs = &evaluation.root.inputs;
    for (name, block) in evaluation.parameters() {
        let choice = inputs.parameters.get(&*name).filter(|it| it.origin == InputOrigin::Chosen);
        let Some(Ok(value)) = choice.map(|it| &it.value) else { continue };
        let Some(Objection { clause, remedy, basis, .. }) = Objection::to(value, &Form::of(&block))
        else {
            continue;
        };

        let message = format!("the value chosen for the parameter `{name}` {clause}");
        let place = inputs.places.get(&InputName::Parameter((*name).into())).cloned();
        let node = if place.is_some() { NodeId::ROOT } else { block.node() };
        let basis = basis.and(&block.basis);
        let fault = remedy.into_iter().fold(fault(place, block.span, message), Fault::remedy);
        report.add_for_any_call(node, fault.assuming(&basis));
    }
}

/// At the value where a file holds it, and else at what refuses it.
fn fault(value: Option<Span>, declaration: Span, message: String) -> Fault {
    match value {
        Some(value) => {
            Fault::at(Code::InvalidSetting, &value, message).related(&declaration, "declared here")
        }
        None => Fault::at(Code::InvalidSetting, &declaration, message),
    }
}
