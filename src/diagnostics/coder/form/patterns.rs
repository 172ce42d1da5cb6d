//! Ways of linking parameters that go wrong over time, or by the order in which the form's
//! evaluator works. No single evaluation shows them.

use super::{Code, Edit, Fault, Fix, Report, declares};
use crate::{
    build::BlockView,
    certainty::{Assumption, Basis, Reason},
    coder::{Build, DeclaredNames},
    model::{Name, Target, is_json},
    schema::CoderType,
    syntax::{BinaryOperator, Expr, ExprKind, Step},
    text::{Span, TextRange},
};

pub(in crate::diagnostics) fn check(import: &Build<'_>, report: &mut Report<'_>) {
    if !declares(import.root, CoderType::Parameter) {
        return;
    }
    let declared = DeclaredNames::of(import, CoderType::Parameter);
    for (_, block) in
        declared.known.iter().filter(|it| !import.root.tree[it.1.node()].is_downloaded)
    {
        let faults =
            [early_fallback(block), frozen_data(import, block), forgotten(block, &declared)];
        for fault in faults.into_iter().flatten() {
            report.add_for_any_call(block.node(), fault);
        }
    }
}

fn parameters_in(basis: &Basis) -> impl Iterator<Item = &str> {
    basis.assumptions().iter().filter_map(|it| match it {
        Assumption::Parameter { name, .. } => Some(name.as_str()),
        _ => None,
    })
}

/// A `count` that tries a parameter which another parameter reveals.
fn early_fallback(block: &BlockView<'_>) -> Option<Fault> {
    let (instance, evaluation) = (block.frame.instance.as_ref()?, block.frame.evaluation);
    let count = instance.declaration.argument("count")?;
    let mut calls = Vec::new();
    count.value.for_each_part(&mut |expr| calls.extend(tried(expr).map(|it| (expr, it))));
    calls.into_iter().find_map(|(call, (name, value, index))| {
        let target = evaluation.declarations(&instance.module).get(&name)?;
        parameters_in(&evaluation.instances(&instance.module, target).basis).next()?;
        let problem = format!(
            "Coder's form settles on this fallback before it knows `{name}`, so the field never follows it"
        );
        let span = count.span.with_range(call.range);
        let fix = is_only_compared(&count.value, call, &span).then(|| {
            let part = |start, end| span.with_range(TextRange::new(start, end));
            let before = part(value.range.start(), index.start());
            let after = part(index.end(), value.range.end());
            let text = format!("one({}[*]{})", before.text(), after.text());
            Fix::suggestion(format!("Change to `{text}`"), vec![Edit { span: span.clone(), text }])
        });
        let fault = Fault::at(Code::FormDiffers, &span, problem);
        Some(fault.remedy("use `one` with a splat").fixed_by(fix))
    })
}

/// For `try(PARAMETER[0].value, …)`: the parameter, the reference, and the range of its index.
fn tried(expr: &Expr) -> Option<(Name, &Expr, TextRange)> {
    let ExprKind::Call(call) = &expr.kind else { return None };
    let value = call.arguments.first().filter(|_| call.function() == "try")?;
    let ExprKind::Variable { root, steps } = &value.kind else { return None };
    let (Target::Declared(name), length) = Target::of(root, steps) else { return None };
    let [Step::Index { range, .. }, Step::Attribute(_)] = &steps[length..] else { return None };
    name.is(CoderType::Parameter).then_some((name, value, *range))
}

/// Whether null would do as the fallback: the `try` is compared with another string than its own.
fn is_only_compared(whole: &Expr, call: &Expr, place: &Span) -> bool {
    let ExprKind::Call(function) = &call.kind else { return false };
    let [_, fallback] = &function.arguments[..] else { return false };
    !is_json(place.path())
        && whole.parts_around(call.range).any(|it| match &it.kind {
            ExprKind::Binary { first, rest } if first.range == call.range => {
                let (operator, other) = &rest[0];
                let texts = other.as_string().zip(fallback.as_string());
                matches!(operator, BinaryOperator::Equal | BinaryOperator::NotEqual)
                    && texts.is_some_and(|(one, other)| one.value != other.value)
            }
            _ => false,
        })
}

/// Options or a default from another provider's data source, which a parameter steers.
fn frozen_data(import: &Build<'_>, block: &BlockView<'_>) -> Option<Fault> {
    let options = block.nested("option");
    let of_options =
        options.iter().filter_map(|it| Some((it.span.clone(), it.existence.doubt()?.clone())));
    let default = block.argument("default");
    let of_default = default.text().err().map(|cause| (default.span.clone(), cause));
    let mut causes =
        of_options.chain(of_default).filter(|it| *it.1.reason() == Reason::NeedsProvider);
    causes.find_map(|(span, cause)| {
        let label = cause.span()?;
        let module = import.certain_modules().into_iter().find(|it| import.declarations(it).file(label.path()).is_some())?;
        let source = import.declarations(&module).declarations.iter().find(|it| it.name_span() == *label)?;
        let is_data = !source.name.is_managed() && !source.name.is_coder_block();
        let basis = import.walk(&module, source).iter().fold(Basis::default(), |all, it| all.and(&it.evaluate().basis));
        let steering = parameters_in(&basis).next().filter(|_| is_data)?;
        let problem = format!(
            "the form keeps `{}` as it was at import, so this does not follow `{steering}`, and a build with another value may fail",
            source.name
        );
        Some(Fault::at(Code::FormDiffers, &span, problem).remedy("read the data for all values, and pick from it here"))
    })
}

fn forgotten(block: &BlockView<'_>, declared: &DeclaredNames<'_>) -> Option<Fault> {
    let mutable =
        |block: &BlockView<'_>| block.argument("mutable").flag().map(|it| it == Some(true));
    let switch = parameters_in(&block.basis)
        .find(|it| declared.block(it).is_some_and(|it| mutable(it) == Ok(true)))?;
    let problem = format!(
        "`{switch}` can change and hide this immutable parameter, which then loses its value, and comes back with any other"
    );
    let fault = Fault::at(Code::ForgottenParameter, &block.span, problem)
        .remedy(format!("make `{switch}` immutable, or this one mutable"));
    (mutable(block) == Ok(false)).then_some(fault)
}
