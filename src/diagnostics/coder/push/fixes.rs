//! Quick fixes. Only what is written out in place is changed, never a computed value.

use super::quoted;
use crate::{
    build::{Argument, BlockView},
    diagnostics::Fix,
    model::is_json,
    syntax::{self, Expr, ExprKind, edit},
    text::{Edit, Span},
};

/// `text` as a string in the syntax of the file at `place`.
pub(super) fn string_at(place: &Span, text: &str) -> String {
    syntax::quote_for(is_json(place.path()), text)
}

pub(super) fn replace_text(argument: &Argument, text: &str) -> Option<Fix> {
    replace_literal(&argument.span, &argument.attribute.as_ref()?.value, text)
}

/// `place` is any span of the file that holds `literal`.
pub(super) fn replace_literal(place: &Span, literal: &Expr, text: &str) -> Option<Fix> {
    literal.as_string()?;
    let edit = Edit { span: place.with_range(literal.range), text: string_at(place, text) };
    Some(Fix::suggestion(format!("Change to {}", quoted(text)), vec![edit]))
}

/// `value` is source text.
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

fn is_literal(expr: &Expr) -> bool {
    matches!(
        expr.kind,
        ExprKind::Null | ExprKind::Bool(_) | ExprKind::Number(_) | ExprKind::String(_)
    )
}
