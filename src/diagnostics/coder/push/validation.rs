//! The faults of a parameter's `validation` block.

use super::{Fault, Objection, Stage, fixes, is_true, quoted};
use crate::{
    build::{Argument, BlockView},
    coder::Field,
    diagnostics::{Code, Severity},
    eval,
    schema::{DIRECTIONS, ParameterType},
};

pub(super) fn faults(field: &Field<'_>) -> Vec<Fault> {
    let (Some(ty), Some(block)) = (field.ty, field.validation()) else {
        return Vec::new();
    };
    let fault = |(name, fits): (&str, ParameterType)| {
        let argument = block.argument(name);
        // The provider treats an empty string as unset.
        let text = argument.known_text().filter(|it| !it.is_empty())?;
        let fault = |problem: String| Fault::of(Code::InvalidValidation, &argument, problem);
        Some(match name {
            _ if ty != fits => fault(format!("`{name}` does not apply to a `{}`", ty.name()))
                .remedy(format!("set `type = \"{}\"`, or remove it", fits.name()))
                .assuming(field.block.argument("type").basis()),
            "monotonic" if !DIRECTIONS.contains(&&*text) => {
                fault(format!("{} is neither \"increasing\" nor \"decreasing\"", quoted(&text)))
                    .fixed_by(fixes::correct(&argument, &DIRECTIONS))
            }
            "regex" => return regex_fault(&block, &argument, &text),
            _ => return None,
        })
    };
    let arguments = ["min", "max", "monotonic"].map(|name| (name, ParameterType::Number));
    let arguments = arguments.into_iter().chain([("regex", ParameterType::String)]);
    let faults = arguments.filter_map(fault).chain(unmet(field, &block));
    faults.map(|fault| fault.assuming(&block.basis)).collect()
}

/// Finds validations that pass the push, but that some option or later build can never meet.
fn unmet(field: &Field<'_>, block: &BlockView<'_>) -> Vec<Fault> {
    let options = field.options.iter().filter(|_| field.is_multi_select() == Some(false));
    let default = field.block.argument("default").known_text();
    let options = options.filter_map(|(_, value)| {
        let text = value.known_text().filter(|it| Some(it) != default.as_ref())?;
        let Objection { clause, basis, .. } = Objection::to(&text, field)?;
        let problem = format!("the option {} {clause}, so nobody can pick it", field.shown(&text));
        Some(Fault::of(Code::InvalidValidation, value, problem).assuming(&basis))
    });
    let monotonic = block.argument("monotonic");
    let falls_back = is_true(&field.block.argument("ephemeral"))
        && monotonic.known_text().is_some_and(|it| DIRECTIONS.contains(&&*it));
    let problem = "an ephemeral value returns to its default, which this refuses, \
        so once it is changed the next build fails, even a stop";
    let monotonic = falls_back.then(|| Fault::of(Code::InvalidValidation, &monotonic, problem));
    options.chain(monotonic).map(|it| it.failing(Stage::Other).at_most(Severity::Warning)).collect()
}

fn regex_fault(block: &BlockView<'_>, regex: &Argument, pattern: &str) -> Option<Fault> {
    if let Some(flaw) = eval::pattern_flaw(pattern) {
        let problem = format!("Go's regular expressions do not allow {flaw}");
        return Some(Fault::of(Code::InvalidValidation, regex, problem));
    }
    let error = block.argument("error");
    error.text().ok()?.is_none_or(|it| it.is_empty()).then(|| {
        let text = fixes::string_at(&block.span, &format!("The value must match {pattern}"));
        Fault::of(Code::InvalidValidation, regex, "the `regex` has no `error` to show")
            .assuming(error.basis())
            .fixed_by(fixes::set(block, "error", &text))
    })
}
