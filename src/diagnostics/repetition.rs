//! A `count`, `for_each` or `enabled` that the engines refuse, and expansions past a limit.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Code, Diagnostic, Report};
use crate::{
    build::{MAX_INSTANCES, ModuleInstance, NodeId, RepetitionFault},
    coder::Build,
    eval::Repetition,
    model::Declaration,
    syntax::{Expr, ExprKind},
};

pub(super) fn check(evaluation: &Build<'_>, report: &mut Report<'_>) {
    let modules = evaluation.certain_modules();
    for (node, diagnostic) in refusals(evaluation, &modules) {
        report.add(node, diagnostic);
    }
    check_idle_modules(evaluation, &modules.iter().map(|it| it.node).collect(), report);
}

/// For a build that only some checks look at, after them. `build` completes "in".
pub(super) fn check_limits(evaluation: &Build<'_>, build: &str, report: &mut Report<'_>) {
    let mut faults = refusals(evaluation, &evaluation.certain_modules());
    faults.extend(overrun(evaluation));
    for (node, mut fault) in faults.into_iter().filter(|(_, it)| it.code == Code::InputLimit) {
        fault.message = format!("in {build}, {}", fault.message);
        report.add_limit(node, fault);
    }
}

fn refusals(evaluation: &Build<'_>, modules: &[Rc<ModuleInstance>]) -> Vec<(NodeId, Diagnostic)> {
    let mut found = Vec::new();
    for module in modules {
        for declaration in
            evaluation.declarations(module).declarations.iter().filter(|it| it.is_repeated())
        {
            let instances = evaluation.instances(module, declaration);
            let diagnostic = match &instances.refusal {
                None => continue,
                Some(RepetitionFault::ByEngine { message, span }) => {
                    Diagnostic::new(Code::InvalidRepetition, span.clone(), message)
                }
                Some(RepetitionFault::TooManyInstances(span)) => {
                    let message = format!(
                        "this takes the template past {MAX_INSTANCES} instances, so coder-ls does not check them"
                    );
                    Diagnostic::new(Code::InputLimit, span.clone(), message)
                }
            };
            found.push((module.node, diagnostic.resting_on(&module.basis().and(&instances.basis))));
        }
    }
    found
}

/// The engines validate a module even where it has no instances.
fn check_idle_modules(evaluation: &Build<'_>, busy: &FxHashSet<NodeId>, report: &mut Report<'_>) {
    for node in evaluation.root.tree.distinct_nodes().filter(|it| !busy.contains(&it.id)) {
        let mut fixed = node.module.declarations.iter().filter(|it| is_fixed(it)).peekable();
        let modules = fixed.peek().map(|_| evaluation.instances_of_node(node.id));
        let Some(module) = modules.iter().flatten().next() else { continue };
        for declaration in fixed {
            let refusal = &evaluation.instances(module, declaration).refusal;
            if let Some(RepetitionFault::ByEngine { message, span }) = refusal {
                report
                    .add(node.id, Diagnostic::new(Code::InvalidRepetition, span.clone(), message));
            }
        }
    }
}

/// Runs last, since any check may have spent the budget.
pub(super) fn check_budget(evaluation: &Build<'_>, report: &mut Report<'_>) {
    if let Some((node, fault)) = overrun(evaluation) {
        report.add_for_any_call(node, fault);
    }
}

fn overrun(evaluation: &Build<'_>) -> Option<(NodeId, Diagnostic)> {
    let (limit, span) = evaluation.budget.overrun()?;
    let tree = &evaluation.root.tree;
    let holder = tree.distinct_nodes().find(|node| node.module.file(span.path()).is_some());
    let message =
        format!("this is over the limit of {limit}, so coder-ls does not check what depends on it");
    Some((
        holder.map_or(NodeId::ROOT, |node| node.id),
        Diagnostic::new(Code::InputLimit, span, message),
    ))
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
