//! The assertions of a test that are certainly false, and the failures that certainly do not come.

use itertools::Itertools;

use super::{Code, Fault, Report, evaluation::authors_words};
use crate::{
    build::{Frame, Run, Verdict},
    coder::Build,
    eval::Data,
    syntax::{Attribute, BinaryOperator, Block, Expr, ExprKind},
    text::cut_short,
};

pub(in crate::diagnostics) fn check(build: &Build<'_>, report: &mut Report<'_>) {
    for run in build.runs() {
        // A run with an error in its inputs does not get as far as its assertions.
        let mut inputs =
            run.block.body.blocks_of("variables").chain(build.root.module().blocks_of("variables"));
        if inputs.any(|it| report.has_error_in(&it.span)) {
            continue;
        }
        let failed = run.assertions().filter_map(|(block, verdict)| match verdict {
            Verdict::Fails(basis) => {
                Some(failure(&build.frame(&run.module().ok()?), block)?.assuming(&basis))
            }
            Verdict::Holds | Verdict::Unknown => None,
        });
        failed.chain(missing_failures(&run)).for_each(|it| report.add_in_own_text(it));
    }
}

fn failure(frame: &Frame<'_>, assertion: &Block) -> Option<Fault> {
    const MAX_SHOWN: usize = 4;

    let condition = assertion.body.attribute("condition")?;
    let problem = match frame.evaluate(condition).error {
        Some(error) => format!("the assertion cannot be evaluated: {}", error.message),
        None => {
            let compared =
                compared(frame, condition, &condition.value).into_iter().unique().collect_vec();
            match cut_short(compared.into_iter(), MAX_SHOWN).join(" and ") {
                values if values.is_empty() => {
                    format!("the assertion is false{}", authors_words(frame, assertion))
                }
                values => format!("the assertion is false, since {values}"),
            }
        }
    };
    Some(Fault::at(Code::FailedAssertion, &condition.value_span(), problem))
}

/// A clause for each computed operand of the parts that are false.
fn compared(frame: &Frame<'_>, holder: &Attribute, condition: &Expr) -> Vec<String> {
    let value_of = |it: &Expr| frame.evaluate_expr(it, holder.source(), "condition").value;
    let clause = |it: &Expr| {
        let text = holder.source().text()[it.range].split_whitespace().join(" ");
        it.refers().then(|| format!("`{text}` is {}", value_of(it)))
    };
    let mut parts = Vec::new();
    match &condition.kind {
        ExprKind::Wrapped(inner) | ExprKind::Unary { operand: inner, .. } => {
            return compared(frame, holder, inner);
        }
        ExprKind::Binary { rest, .. }
            if matches!(rest[0].0, BinaryOperator::And | BinaryOperator::Or) =>
        {
            condition.for_each_child(&mut |it| {
                if matches!(value_of(it).data, Data::Bool(false)) {
                    parts.extend(compared(frame, holder, it));
                }
            });
        }
        ExprKind::Binary { .. } | ExprKind::Call(_) => {
            condition.for_each_child(&mut |it| parts.extend(clause(it)))
        }
        _ => parts.extend(clause(condition)),
    }
    parts
}

fn missing_failures(run: &Run<'_>) -> Vec<Fault> {
    let faults = run.instance.declaration.expected_failures().filter_map(|expected| {
        let name = expected.declared_name()?;
        let problem = format!("no condition of `{name}` fails in this run, so the test does");
        Some(Fault::at(Code::MissingFailure, &expected.span, problem).assuming(&run.passes(name)?))
    });
    faults.collect()
}
