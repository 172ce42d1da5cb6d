//! Quick fixes. Only what is written out in place is changed, never a computed value.

use crate::{
    build::{Argument, BlockView},
    diagnostics::{Fix, fault::quoted},
    model::{is_configuration, is_json},
    syntax::{self, Expr, ExprKind, edit},
    text::{Edit, Span, nearest_name, plain_typo_of},
};

/// `text` as a string in the syntax of the file at `place`.
pub(super) fn string_at(place: &Span, text: &str) -> String {
    syntax::quote_for(is_json(place.path()), text)
}

pub(super) fn replace_text(argument: &Argument, text: &str) -> Option<Fix> {
    replace_literal(&argument.span, &argument.attribute.as_ref()?.value, text)
}

/// Replaces a text with the nearest of the values that the provider takes.
pub(super) fn correct(argument: &Argument, values: &[&str]) -> Option<Fix> {
    let (text, values) = (argument.known_text()?, values.iter().copied());
    let is_certain = plain_typo_of(&text, values.clone()).is_some();
    Some(replace_text(argument, nearest_name(&text, values)?)?.certain_if(is_certain))
}

/// `place` is any span of the file that holds `literal`.
pub(super) fn replace_literal(place: &Span, literal: &Expr, text: &str) -> Option<Fix> {
    literal.as_string()?;
    let edit = Edit { span: place.with_range(literal.range), text: string_at(place, text) };
    Some(Fix::suggestion(format!("Change to {}", quoted(text)), vec![edit]))
}

/// Sets an argument to `value`, which is source text, unless the argument is computed.
pub(super) fn set(block: &BlockView<'_>, name: &str, value: &str) -> Option<Fix> {
    let is_open = block.block.body.attribute(name).is_none_or(|it| is_literal(&it.value));
    let edits = || edit::set_argument(&block.block, name, value);
    is_open.then(|| Fix::suggestion(format!("Set `{name} = {value}`"), edits()))
}

pub(super) fn remove(block: &BlockView<'_>, argument: &Argument) -> Option<Fix> {
    let attribute = argument.attribute.as_ref().filter(|it| is_literal(&it.value))?;
    let edits = edit::remove_argument(&block.block, attribute);
    Some(Fix::suggestion(format!("Remove `{}`", attribute.name.text), edits))
}

/// Puts a number or bool literal in quotes. `place` is any span of its file.
pub(super) fn quoting(place: &Span, literal: &Expr) -> Option<Edit> {
    let span = place.with_range(literal.range);
    matches!(literal.kind, ExprKind::Bool(_) | ExprKind::Number(_))
        .then(|| Edit { text: string_at(&span, span.text()), span })
}

pub(super) fn quote_literal(place: &Span, literal: &Expr) -> Option<Fix> {
    let edit = quoting(place, literal)?;
    // The engines spell a number such as `1.0` in another way, and a variable's type may rest on
    // the type of its value.
    let written = edit.span.text();
    let is_same = matches!(literal.kind, ExprKind::Bool(_))
        || written.parse::<u64>().is_ok_and(|it| it.to_string() == written);
    let is_certain = is_same && is_configuration(place.path());
    Some(Fix::suggestion(format!("Change to {}", edit.text), vec![edit]).certain_if(is_certain))
}

pub(super) fn stringify(argument: &Argument) -> Option<Fix> {
    quote_literal(&argument.span, &argument.attribute.as_ref()?.value)
        .or_else(|| convert(argument, "tostring"))
}

/// Gives a value the type that `function` converts to. A string literal loses its quotes instead,
/// if that is enough.
pub(super) fn convert(argument: &Argument, function: &str) -> Option<Fix> {
    let value = &argument.attribute.as_ref()?.value;
    let is_bare = |text: &str| text.parse::<i32>().is_ok() || text.parse::<bool>().is_ok();
    let text = match value.as_string() {
        Some(literal) if function != "tostring" && is_bare(&literal.value) => {
            literal.value.to_string()
        }
        _ if is_json(argument.span.path()) || argument.span.text().contains('\n') => return None,
        _ => format!("{function}({})", argument.span.text()),
    };
    let title = format!("Change to `{text}`");
    // The engines make the same conversion unasked.
    let fix = Fix::suggestion(title, vec![Edit { span: argument.span.clone(), text }]);
    Some(fix.certain_if(is_configuration(argument.span.path())))
}

fn is_literal(expr: &Expr) -> bool {
    matches!(
        expr.kind,
        ExprKind::Null | ExprKind::Bool(_) | ExprKind::Number(_) | ExprKind::String(_)
    )
}
