//! Calls that are wrong whatever their arguments are, where no build came to them.

use crate::{
    diagnostics::{Code, Fault, Severity, report::Report},
    engine::Dialect,
    eval::{self, ErrorKind, Signature},
    model::{FunctionCall, StatementKind},
    text::{Span, plain_typo_of},
};

pub(super) fn check(report: &mut Report<'_>) {
    let root = report.root;
    for node in report.modules().filter(|it| !it.is_downloaded) {
        let of_declarations =
            node.module.declarations.iter().flat_map(|it| &it.calls).map(|it| (it, false));
        let of_statements = node.module.statements.iter().flat_map(|statement| {
            let is_check = matches!(statement.kind, StatementKind::Check);
            statement.calls.iter().map(move |it| (it, is_check && !it.is_guarded))
        });
        for (call, is_evaluated) in of_declarations.chain(of_statements) {
            if let Some(fault) =
                fault(call, is_evaluated, root.dialect).filter(|it| !report.has_like(it))
            {
                report.add_for_any_call(node.id, fault);
            }
        }
    }
}

fn fault(call: &FunctionCall, is_evaluated: bool, dialect: Dialect) -> Option<Fault> {
    let name = call.name.text().trim_start_matches("core::");
    let fault = |code, problem: String| Fault::at(code, &call.name, problem);
    if let Some(error) = eval::call_fault(name, call.argument_count, dialect) {
        let fault = match error.kind {
            ErrorKind::UnknownFunction => unknown_function(&call.name),
            _ => fault(Code::InvalidExpression, error.message.into()),
        };
        let caveat = "an error wherever it is evaluated";
        return Some(if is_evaluated { fault } else { fault.uncertain(caveat.into()) });
    }
    match Signature::of(name).map(Signature::engine) {
        None if name.contains("::") => None,
        None => Some(
            unknown_function(&call.name)
                .uncertain("unless an engine newer than coder-ls has it".into()),
        ),
        Some(Some(engine)) if !dialect.allows(engine) => Some(
            fault(Code::UnknownFunction, format!("only {engine} has `{name}`"))
                .at_most(Severity::Warning),
        ),
        Some(_) => None,
    }
}

pub(super) fn unknown_function(name: &Span) -> Fault {
    let written = name.text().trim_start_matches("core::");
    let fault = Fault::at(Code::UnknownFunction, name, format!("there is no function `{written}`"));
    let is_certain = plain_typo_of(written, Signature::names()).is_some();
    fault
        .respelt(Signature::meant_by(written).map(|it| it.name).as_slice())
        .with_certain_fix_if(is_certain)
}
