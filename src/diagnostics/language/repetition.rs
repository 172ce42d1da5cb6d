//! A `count`, `for_each` or `enabled` that the engines refuse, and expansions past a limit.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Code, Fault, Report};
use crate::{
    build::{MAX_INSTANCES, ModuleInstance, NodeId, RepetitionFault},
    coder::Build,
    eval::Repetition,
    model::Declaration,
    syntax::{Expr, ExprKind},
};

pub(in crate::diagnostics) fn check(evaluation: &Build<'_>, report: &mut Report<'_>) {
    let mut modules = evaluation.certain_modules();
    modules.retain(|it| report.covers(it.node));
    for (node, fault) in refusals(evaluation, &modules) {
        report.add(node, fault);
    }
    check_idle_modules(evaluation, &modules.iter().map(|it| it.node).collect(), report);
}

/// Checks the limits of a build that only some checks look at, after those have run. `build` names
/// it after the word "in".
pub(in crate::diagnostics) fn check_limits(
    evaluation: &Build<'_>,
    build: &str,
    report: &mut Report<'_>,
) {
    let mut faults = refusals(evaluation, &evaluation.certain_modules());
    faults.extend(overrun(evaluation));
    for (node, fault) in faults.into_iter().filter(|(_, it)| it.code == Code::InputLimit) {
        report.add_limit(node, fault.in_build(&format!("in {build}")));
    }
}

fn refusals(evaluation: &Build<'_>, modules: &[Rc<ModuleInstance>]) -> Vec<(NodeId, Fault)> {
    let mut found = Vec::new();
    for module in modules {
        for declaration in
            evaluation.declarations(module).declarations.iter().filter(|it| it.is_repeated())
        {
            let instances = evaluation.instances(module, declaration);
            let fault = match &instances.refusal {
                None => continue,
                Some(RepetitionFault::ByEngine { message, span }) => {
                    Fault::at(Code::InvalidRepetition, span, message)
                }
                Some(RepetitionFault::TooManyInstances(span)) => {
                    let message = format!(
                        "this takes the template past {MAX_INSTANCES} instances, so coder-ls does not check them"
                    );
                    Fault::at(Code::InputLimit, span, message)
                }
            };
            found.push((module.node, fault.assuming(&module.basis().and(&instances.basis))));
        }
    }
    found
}

/// The engines validate a module even where it has no instances.
fn check_idle_modules(evaluation: &Build<'_>, busy: &FxHashSet<NodeId>, report: &mut Report<'_>) {
    for node in report.modules().filter(|it| !busy.contains(&it.id)) {
        let mut fixed = node.module.declarations.iter().filter(|it| is_fixed(it)).peekable();
        let modules = fixed.peek().map(|_| evaluation.instances_of_node(node.id));
        let Some(module) = modules.iter().flatten().next() else { continue };
        for declaration in fixed {
            let refusal = &evaluation.instances(module, declaration).refusal;
            if let Some(RepetitionFault::ByEngine { message, span }) = refusal {
                report.add(node.id, Fault::at(Code::InvalidRepetition, span, message));
            }
        }
    }
}

/// Runs last in each pass, since any check may have spent the budget.
pub(in crate::diagnostics) fn check_budget(evaluation: &Build<'_>, report: &mut Report<'_>) {
    if let Some((node, fault)) = overrun(evaluation) {
        report.add_for_any_call(node, fault);
    }
}

fn overrun(evaluation: &Build<'_>) -> Option<(NodeId, Fault)> {
    let (limit, span) = evaluation.budget.overrun()?;
    let tree = &evaluation.root.tree;
    let holder = tree.distinct_nodes().find(|node| node.module.file(span.path()).is_some());
    let message =
        format!("this is over the limit of {limit}, so coder-ls does not check what depends on it");
    Some((holder.map_or(NodeId::ROOT, |node| node.id), Fault::at(Code::InputLimit, &span, message)))
}

/// Whether validation alone decides. It does not look at the value of `enabled`.
fn is_fixed(declaration: &Declaration) -> bool {
    match &declaration.repetitions[..] {
        [] | [(Repetition::Enabled, _)] => false,
        [(_, only)] => is_constant(&only.value),
        _ => true,
    }
}

fn is_constant(expr: &Expr) -> bool {
    let mut all = !matches!(expr.kind, ExprKind::Variable { .. });
    expr.for_each_child(&mut |child| all = all && is_constant(child));
    all
}
