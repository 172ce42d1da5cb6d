//! The values of a template's variables, as `coder templates push` collects them.

use std::sync::Arc;

use super::{Fault, Push, Stage};
use crate::{
    build::{Evaluated, NodeId},
    certainty::{Assumption, InputOrigin, Reason},
    coder::Build,
    diagnostics::{Code, Fix},
    eval::{self, Data, Value},
    model::Declaration,
    syntax::{Attribute, ExprKind},
    text::Edit,
};

pub(in crate::diagnostics) fn check(push: &mut Push<'_, '_>) {
    let evaluation = push.evaluation;
    let (root, module) = (evaluation.root, evaluation.root_module());
    let files = root.variable_files().take(root.auto_loaded.len()).filter(|it| !it.is_json());
    for attribute in files.flat_map(|file| &file.body().attributes) {
        let Some(kind) = unsupported(&evaluation.frame(&module).evaluate(attribute).value) else {
            continue;
        };
        let problem = format!("Coder's CLI cannot read {kind} from a `.tfvars` file");
        let fault = Fault::at(Code::UnsupportedTfvarsValue, &attribute.value_span(), problem)
            .failing(Stage::Upload)
            .remedy(
                "write a string, a number or a list of strings, \
                or move it to a `.tfvars.json` file",
            );
        push.add_in(NodeId::ROOT, fault.fixed_by(quote_bool(attribute)));
    }

    for declaration in root.module().variables() {
        if let Some(fault) = altered(evaluation, declaration) {
            push.add_in(NodeId::ROOT, fault.failing(Stage::Other));
        }
    }
    for declaration in root.module().variables().filter(|it| it.argument("default").is_none()) {
        let is_empty = match evaluation.value_of(&module, declaration).value.data {
            Data::Unknown(placeholder) => *placeholder.cause.reason() == Reason::NoValue,
            Data::String(text) => text.is_empty(),
            _ => false,
        };
        if is_empty {
            let problem = format!(
                "`{}` has no default and no value here, so the push fails at import unless it is given one or the active version has one",
                declaration.name
            );
            let fault = Fault::at(Code::MissingVariableValue, &declaration.name_span(), problem);
            push.add_in(NodeId::ROOT, fault.failing(Stage::Other));
        }
    }
}

/// Coder passes a collection as JSON, which the engine reads as an expression.
fn altered(build: &Build<'_>, variable: &Arc<Declaration>) -> Option<Fault> {
    variable.argument("type")?;
    let Evaluated { value, basis, .. } = build.value_of(&build.root_module(), variable);
    let Assumption::Variable { origin: InputOrigin::Default | InputOrigin::File(_), span, .. } =
        basis.assumptions().first()?
    else {
        return None;
    };
    let fault = |problem| Fault::at(Code::AlteredVariableValue, span, problem);
    if value.is_null() && span.text().starts_with('[') {
        return Some(
            fault("Coder's CLI passes an empty list as null")
                .remedy("make `[]` the default, or set it in a `.tfvars.json` file"),
        );
    }
    let json = eval::to_json(&value).filter(|it| it.starts_with(['[', '{']))?;
    let is_template = ["${", "%{"].iter().any(|opening| json.contains(opening));
    let problem = "Coder passes this value on without escaping it, \
        so the engine evaluates its `${` or `%{` and the import likely fails";
    is_template.then(|| fault(problem).remedy("put the text in a local value"))
}

fn unsupported(value: &Value) -> Option<&'static str> {
    let is_text = |it: &Value| matches!(it.data, Data::String(_) | Data::Unknown(_));
    match &value.data {
        Data::Bool(_) => Some("a bool"),
        Data::Null(_) => Some("null"),
        Data::Object(_) => Some("a map"),
        Data::Tuple(elements) if !elements.iter().all(is_text) => {
            Some("a list of other things than strings")
        }
        _ => None,
    }
}

fn quote_bool(attribute: &Attribute) -> Option<Fix> {
    let ExprKind::Bool(value) = attribute.value.kind else { return None };
    let edit = Edit { span: attribute.value_span(), text: format!("\"{value}\"") };
    Some(Fix::suggestion(format!("Change to {}", edit.text), vec![edit]))
}
