//! The values of a template's variables, as `coder templates push` collects them.

use std::sync::Arc;

use super::{Fault, Push, Stage, fixes};
use crate::{
    build::{Argument, Evaluated, NodeId},
    certainty::{Assumption, InputOrigin, Reason},
    coder::{Build, form::evaluator},
    diagnostics::Code,
    eval::{self, Data, Value},
    model::Declaration,
    syntax::{self, ExprKind},
    text::Source,
};

pub(in crate::diagnostics) fn check(push: &mut Push<'_, '_>) {
    let evaluation = push.evaluation;
    let (root, module) = (evaluation.root, evaluation.root_module());
    let files = root.variable_files().take(root.auto_loaded.len()).filter(|it| !it.is_json());
    for attribute in files.flat_map(|file| &file.body().attributes) {
        let argument = evaluation.frame(&module).argument(attribute);
        if let Some(fault) = rounded(&argument) {
            push.add_in(NodeId::ROOT, fault.failing(Stage::Other));
        }
        let Some(kind) = unsupported(&argument.evaluated.value) else { continue };
        let problem = format!("Coder's CLI cannot read {kind} from a `.tfvars` file");
        let fault = Fault::at(Code::UnsupportedTfvarsValue, &attribute.value_span(), problem)
            .failing(Stage::Upload)
            .remedy(
                "write a string, a number or a list of strings, \
                or move it to a `.tfvars.json` file",
            );
        push.add_in(
            NodeId::ROOT,
            fault.fixed_by(fixes::quote_literal(&argument.span, &attribute.value)),
        );
    }

    for declaration in root.module().variables() {
        if let Some(fault) = altered(evaluation, declaration) {
            push.add_in(NodeId::ROOT, fault.failing(Stage::Other));
        }
        for fault in
            [ephemeral(declaration), unquoted(evaluation, declaration)].into_iter().flatten()
        {
            push.add_in(NodeId::ROOT, fault);
        }
    }
    // Coder treats a default of null as no default.
    let is_required = |variable: &&Arc<Declaration>| {
        variable.argument("default").is_none_or(|it| matches!(it.value.kind, ExprKind::Null))
    };
    for declaration in root.module().variables().filter(is_required) {
        let is_empty = match evaluation.value_of(&module, declaration).value.data {
            Data::Unknown(placeholder) => *placeholder.cause.reason() == Reason::NoValue,
            Data::String(text) => text.is_empty(),
            Data::Null(_) => !root.sets_variable(declaration.name.label()),
            _ => false,
        };
        if is_empty {
            let problem = format!(
                "`{}` has no default, or one of null, and no value here, so the push fails at import unless it is given one or the active version has one",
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

/// The message leaves out the value, since such files hold secrets.
fn rounded(entry: &Argument) -> Option<Fault> {
    let is_kept = evaluator::text(entry).ok()? == entry.text().ok()?;
    let digits = entry.known_text()?.trim_end_matches('0').matches(char::is_numeric).count();
    (!is_kept && digits > 10).then(|| {
        Fault::at(
            Code::AlteredVariableValue,
            &entry.span,
            "Coder's CLI rounds this number to ten digits",
        )
        .remedy("write it as a string")
        .fixed_by(fixes::stringify(entry))
    })
}

fn ephemeral(variable: &Declaration) -> Option<Fault> {
    let flag = variable
        .argument("ephemeral")
        .filter(|it| matches!(it.value.kind, ExprKind::Bool(true)))?;
    let problem =
        "Coder gives variables to the plan only, and the apply needs an ephemeral one too";
    let fault =
        Fault::at(Code::UnsupportedVariable, &flag.span, problem).failing(Stage::FirstBuild);
    Some(fault.remedy("use `sensitive = true`"))
}

/// Coder passes a string with no quotes, and under `type = any` the engine reads an expression.
fn unquoted(build: &Build<'_>, variable: &Arc<Declaration>) -> Option<Fault> {
    let ty = variable.argument("type").filter(|it| it.value_span().text() == "any")?;
    let (module, span) = (build.root_module(), ty.value_span());
    let Evaluated { value, basis, .. } = build.value_of(&module, variable);
    let (
        Data::String(text),
        [Assumption::Variable { origin: InputOrigin::Default | InputOrigin::File(_), .. }],
    ) = (&value.data, basis.assumptions())
    else {
        return None;
    };
    let (expr, errors) = syntax::parse_expression(text);
    let read = build.frame(&module).evaluate_expr(&expr, &Source::new("", &**text), "");
    (!errors.is_empty() || read.value.first_unknown().is_some()).then(|| {
        let problem = "Coder passes a string with no quotes, which under `any` the engine reads as an expression";
        let fault = Fault::at(Code::UnsupportedVariable, &span, problem).remedy("set `type = string`");
        fault.replaced_by(&span, "string").assuming(&basis)
    })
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
