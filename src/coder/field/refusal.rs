//! The values that the provider certainly refuses for a parameter.

use std::sync::Arc;

use itertools::Itertools;

use super::{Field, parse_list};
use crate::{
    build::BlockView,
    certainty::Basis,
    eval::Data,
    schema::{ParameterType, Release},
    syntax,
    text::Source,
};

pub(crate) enum Refusal {
    WrongType(ParameterType),
    /// This holds what is not an option: the whole value, or an element of a multi-select.
    NoOption(String),
    /// A `validation` takes fewer spellings than the type does.
    NotTrueOrFalse,
    NotInteger,
    Below(i64),
    Above(i64),
    NoMatch(Arc<str>),
}

impl<'a> Field<'a> {
    /// Returns why the provider refuses a value, and what that rests on.
    pub(crate) fn refusal(&self, value: &str) -> Option<(Refusal, Basis)> {
        let ty = self.ty?;
        // Before 2.4 the provider treats an empty value as unset, and applies only the
        // `validation`.
        let provider = self.block.frame.evaluation.configuration.providers().coder();
        let is_none = value.is_empty()
            && provider.and_then(|it| it.release).is_some_and(|it| it < Release(2, 4, 0));
        if !is_none && !is_of_type(value, ty) {
            return Some((Refusal::WrongType(ty), self.basis.clone()));
        } else if let Some(stray) = self.stray_in(value).filter(|_| !is_none) {
            return Some((Refusal::NoOption(stray), self.basis.clone()));
        }
        let validation = self.validation()?;
        let (refusal, argument) = validate(value, ty, &validation)?;
        let mut basis = validation.basis.clone().and(&self.basis);
        argument.into_iter().for_each(|it| basis.merge(validation.argument(it).basis()));
        Some((refusal, basis))
    }

    pub(crate) fn validation(&self) -> Option<BlockView<'a>> {
        self.block.nested("validation").into_iter().rfind(|it| it.existence.is_certain())
    }

    /// The `min` and `max` of its `validation`.
    pub(crate) fn range(&self) -> [Option<i64>; 2] {
        let validation = self.validation();
        ["min", "max"].map(|it| limit(validation.as_ref()?, it))
    }
}

/// The form's evaluator ignores a limit that is a string.
fn limit(validation: &BlockView<'_>, name: &str) -> Option<i64> {
    let argument = validation.argument(name);
    let is_number = matches!(argument.evaluated.value.data, Data::Number(_));
    argument.integer().filter(|_| is_number || !validation.frame.evaluation.is_form())
}

/// Returns why a `validation` refuses the value, and which of its arguments does.
fn validate(
    value: &str,
    ty: ParameterType,
    validation: &BlockView<'_>,
) -> Option<(Refusal, Option<&'static str>)> {
    match ty {
        ParameterType::Bool if !matches!(value, "true" | "false") => {
            Some((Refusal::NotTrueOrFalse, None))
        }
        ParameterType::Number => {
            let Ok(number) = value.parse::<i64>() else { return Some((Refusal::NotInteger, None)) };
            match ["min", "max"].map(|it| limit(validation, it)) {
                [Some(least), _] if number < least => Some((Refusal::Below(least), Some("min"))),
                [_, Some(most)] if number > most => Some((Refusal::Above(most), Some("max"))),
                _ => None,
            }
        }
        ParameterType::String => {
            let pattern = validation.argument("regex").known_text()?;
            (!is_match(validation, &pattern, value)?)
                .then_some((Refusal::NoMatch(pattern), Some("regex")))
        }
        ParameterType::Bool | ParameterType::List => None,
    }
}

/// Matches by evaluating `regexall`, which has the provider's syntax and is unknown for a pattern
/// that the evaluator does not support.
fn is_match(block: &BlockView<'_>, pattern: &str, value: &str) -> Option<bool> {
    let call = format!("regexall({}, {})", syntax::quote(pattern), syntax::quote(value));
    let (expr, _) = syntax::parse_expression(&call);
    match block.frame.evaluate_expr(&expr, &Source::new("", call), "regex").value.data {
        Data::List(_, matches) => Some(!matches.is_empty()),
        _ => None,
    }
}

/// Whether the value parses as the type. Bools and numbers follow Go's `strconv`.
pub(crate) fn is_of_type(value: &str, ty: ParameterType) -> bool {
    match ty {
        ParameterType::String => true,
        ParameterType::List => parse_list(value).is_some(),
        ParameterType::Bool => {
            "1 t T TRUE true True 0 f F FALSE false False".split(' ').contains(value)
        }
        ParameterType::Number => {
            let text = value.replace('_', "").to_ascii_lowercase();
            let is_hexadecimal =
                text.trim_start_matches(['+', '-']).starts_with("0x") && text.contains('p');
            is_hexadecimal
                || text.parse::<f64>().is_ok_and(|it| !it.is_infinite() || text.contains("inf"))
        }
    }
}
