//! A parameter's `validation` block: whether it is sound, and what it refuses.

use super::{Fault, fixes, integer, nested, quoted};
use crate::{
    build::{Argument, BlockView},
    certainty::Basis,
    coder::Form,
    diagnostics::Code,
    eval::{self, Data},
    schema::ParameterType,
    syntax,
    text::{Source, nearest_name},
};

const DIRECTIONS: [&str; 2] = ["increasing", "decreasing"];

pub(super) fn faults(form: &Form<'_>) -> Vec<Fault> {
    let (Some(ty), Some(block)) = (form.ty, nested(&form.block, "validation").pop()) else {
        return Vec::new();
    };
    let fault = |(name, fits): (&str, ParameterType)| {
        let argument = block.argument(name);
        // The provider takes an empty string for none.
        let text = argument.known_text().filter(|it| !it.is_empty())?;
        let fault = |problem: String| Fault::of(Code::InvalidValidation, &argument, problem);
        Some(match name {
            _ if ty != fits => fault(format!("`{name}` does not apply to a `{}`", ty.name()))
                .remedy(format!("set `type = \"{}\"`, or remove it", fits.name()))
                .assuming(form.block.argument("type").basis()),
            "monotonic" if !DIRECTIONS.contains(&&*text) => {
                let meant = nearest_name(&text, DIRECTIONS);
                fault(format!("{} is neither \"increasing\" nor \"decreasing\"", quoted(&text)))
                    .fixed_by(meant.and_then(|it| fixes::replace_text(&argument, it)))
            }
            "regex" => return regex_fault(&block, &argument, &text),
            _ => return None,
        })
    };
    let arguments = ["min", "max", "monotonic"].map(|name| (name, ParameterType::Number));
    let arguments = arguments.into_iter().chain([("regex", ParameterType::String)]);
    arguments.filter_map(fault).map(|fault| fault.assuming(&block.basis)).collect()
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

/// Why the block refuses a value of the right type, as a clause about the value.
pub(super) fn refusal(value: &str, form: &Form<'_>) -> Option<(String, Basis)> {
    let block = nested(&form.block, "validation").pop()?;
    let refused = |clause: String, argument: &Argument| {
        Some((clause, block.basis.clone().and(argument.basis())))
    };
    match form.ty? {
        ParameterType::Bool if !matches!(value, "true" | "false") => {
            Some(("is not `true` or `false`, as `validation` requires".to_owned(), block.basis))
        }
        ParameterType::Number => {
            let Ok(number) = value.parse::<i64>() else {
                return Some((
                    "is not an integer, as `validation` requires".to_owned(),
                    block.basis,
                ));
            };
            let (min, max) = (block.argument("min"), block.argument("max"));
            match (integer(&min), integer(&max)) {
                (Some(least), _) if number < least => {
                    refused(format!("is below the `min` of {least}"), &min)
                }
                (_, Some(most)) if number > most => {
                    refused(format!("is above the `max` of {most}"), &max)
                }
                _ => None,
            }
        }
        ParameterType::String => {
            let regex = block.argument("regex");
            let pattern = regex.known_text()?;
            match is_match(&block, &pattern, value)? {
                true => None,
                false => refused(format!("does not match {}", quoted(&pattern)), &regex),
            }
        }
        ParameterType::Bool | ParameterType::List => None,
    }
}

/// The engines' `regexall` has the provider's syntax, and the evaluator knows where it can follow.
fn is_match(block: &BlockView<'_>, pattern: &str, value: &str) -> Option<bool> {
    let call = format!("regexall({}, {})", syntax::quote(pattern), syntax::quote(value));
    let (expr, _) = syntax::parse_expression(&call);
    match block.frame.evaluate_expr(&expr, &Source::new("", call), "regex").value.data {
        Data::List(_, matches) => Some(!matches.is_empty()),
        _ => None,
    }
}
