//! The function whose arguments are being typed.

use super::Document;
use crate::{
    eval::Signature,
    model::Cursor,
    syntax::ExprKind,
    text::{TextRange, TextSize},
};

/// Returns the signature of the call at the cursor, and the position of the current parameter.
pub(crate) fn signature(
    document: &Document<'_>,
    offset: TextSize,
) -> Option<(&'static Signature, usize)> {
    let text = document.file.source.text();
    // A call that is not closed ends with its last token.
    let offset = TextSize::of(text[..offset.into()].trim_end());
    let cursor = Cursor::new(&document.file, offset);
    let calls = cursor.expressions().filter_map(|expr| {
        let ExprKind::Call(call) = &expr.kind else { return None };
        let last = call.arguments.last().map_or(call.name.range, |it| it.range);
        let is_left =
            offset == expr.range.end() && last.end() < offset && text[expr.range].ends_with(')');
        (call.name.range.end() < offset && !is_left).then_some(call)
    });
    let call = calls.last().filter(|_| document.general_features)?;
    let signature = Signature::of(call.function())?;
    let ends = call.arguments.iter().map(|it| it.range.end()).filter(|end| *end < offset);
    let passed = ends.filter(|end| text[TextRange::new(*end, offset)].contains(',')).count();
    let last = signature.parameter_names().count().saturating_sub(1);
    Some((signature, if signature.parameters.ends_with("...") { passed.min(last) } else { passed }))
}

#[cfg(test)]
mod tests {
    use crate::ide::tests::Cursors;

    #[test]
    fn the_innermost_open_call_and_its_parameter() {
        for (expression, expected) in [
            ("lookup(§)", "lookup 0"),
            ("lookup(§", "lookup 0"),
            ("lookup({ a = 1, b = 2 }§, \"a\")", "lookup 0"),
            ("lookup(a, §", "lookup 1"),
            ("lookup(\n  a,\n  \"x, y\",\n  §\n)", "lookup 2"),
            ("lookup(a, lower(b§))", "lower 0"),
            ("lookup(a, lower(b)§)", "lookup 1"),
            ("lookup(a, lower(b)§", "lookup 1"),
            ("\"${format(a, b, c, §)}\"", "format 1"),
            ("lower(a)§", ""),
            ("low§er(a)", ""),
            ("nothing(§)", ""),
        ] {
            let found =
                Cursors::new(&format!("locals {{\na = {expression}\n}}")).answers(|it, at| {
                    super::signature(it, at)
                        .map_or(String::new(), |it| format!("{} {}", it.0.name, it.1))
                });
            assert_eq!(found, format!("--- {expected}\n"), "{expression}");
        }
    }
}
