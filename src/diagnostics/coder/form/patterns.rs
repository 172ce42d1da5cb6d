//! Ways of linking parameters that go wrong over time, or by the order in which the form's
//! evaluator works. No single evaluation shows them.

use super::{Code, Edit, Fault, Fix, Report, declares};
use crate::{
    build::BlockView,
    certainty::{Assumption, Basis, Reason},
    coder::{
        Build, DeclaredNames,
        form::{EarlyRead, early_reads},
    },
    model::is_json,
    schema::CoderType,
    syntax::{BinaryOperator, ExprKind},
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
            [frozen_data(import, block), forgotten(block, &declared)].into_iter().flatten();
        for fault in faults.chain(early_reads(block).iter().map(early_read)) {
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

fn early_read(read: &EarlyRead<'_>) -> Fault {
    let span = read.attribute.span.with_range(read.call.range);
    let problem = format!(
        "Coder's form settles this before it knows `{}`, so the field does not follow it",
        read.parameter
    );
    let fix = splat_for(read).map(|text| {
        Fix::suggestion(format!("Change to `{text}`"), vec![Edit { span: span.clone(), text }])
    });
    Fault::at(Code::FormDiffers, &span, problem)
        .remedy(format!("read it as `one({}[*].value)`", read.parameter))
        .fixed_by(fix)
}

/// Suggests a splat only where null would do as the fallback: in a `try` that is compared with
/// another string.
fn splat_for(EarlyRead { attribute, call, parameter }: &EarlyRead<'_>) -> Option<String> {
    let ExprKind::Call(function) = &call.kind else { return None };
    let [value, fallback] = &function.arguments[..] else { return None };
    let is_first = attribute.span.with_range(value.range).text().ends_with("[0].value");
    let is_only_compared = attribute.value.parts_around(call.range).any(|it| match &it.kind {
        ExprKind::Binary { first, rest } if first.range == call.range => {
            let (operator, other) = &rest[0];
            let texts = other.as_string().zip(fallback.as_string());
            matches!(operator, BinaryOperator::Equal | BinaryOperator::NotEqual)
                && texts.is_some_and(|(one, other)| one.value != other.value)
        }
        _ => false,
    });
    (is_first && is_only_compared && !is_json(attribute.span.path()))
        .then(|| format!("one({parameter}[*].value)"))
}

/// Finds options or a default that come from another provider's data source, which in turn depends
/// on a parameter.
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
