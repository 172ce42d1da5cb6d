//! A `count`, `for_each` or `enabled` that the engines refuse, and expansions past a limit.

use super::{Code, Diagnostic, Report};
use crate::{
    analysis::{Evaluation, MAX_INSTANCES, NodeId, Refusal},
    config::{Declaration, Name},
};

pub(super) fn check(evaluation: &Evaluation<'_>, report: &mut Report<'_>) {
    for module in evaluation.certain_modules() {
        for declaration in
            evaluation.declarations(&module).declarations.iter().filter(|it| is_repeated(it))
        {
            let instances = evaluation.instances(&module, declaration);
            let diagnostic = match &instances.refusal {
                None => continue,
                Some(Refusal::ByEngine { message, span }) => {
                    Diagnostic::new(Code::InvalidRepetition, span.clone(), message)
                }
                Some(Refusal::TooManyInstances(span)) => {
                    let message = format!(
                        "this takes the template past {MAX_INSTANCES} instances, so coder-ls does not check them"
                    );
                    Diagnostic::new(Code::InputLimit, span.clone(), message)
                }
            };
            report.add(module.node, diagnostic.resting_on(&module.basis().and(&instances.basis)));
        }
    }
}

/// Runs last, since any check may have spent the budget.
pub(super) fn check_budget(evaluation: &Evaluation<'_>, report: &mut Report<'_>) {
    let Some((limit, span)) = evaluation.budget.overrun() else { return };
    let tree = &evaluation.root.tree;
    let holder = tree.distinct_nodes().find(|node| node.module.file(span.path()).is_some());
    let message =
        format!("this is over the limit of {limit}, so coder-ls does not check what depends on it");
    report.add_for_any_call(
        holder.map_or(NodeId::ROOT, |node| node.id),
        Diagnostic::new(Code::InputLimit, span, message),
    );
}

fn is_repeated(declaration: &Declaration) -> bool {
    let arguments = [
        declaration.argument("count"),
        declaration.argument("for_each"),
        declaration.enabled_argument(),
    ];
    matches!(declaration.name, Name::Resource(_) | Name::Call(_))
        && arguments.iter().any(Option::is_some)
}
