//! Changes to a text.

use itertools::Itertools;

use super::Span;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Edit {
    pub(crate) span: Span,
    pub(crate) text: String,
}

/// The edits are all measured in `text` and do not overlap. Those at one place keep their order.
pub(crate) fn apply_edits<'a>(text: &str, edits: impl IntoIterator<Item = &'a Edit>) -> String {
    let mut edited = String::with_capacity(text.len());
    let mut copied = 0;
    for edit in edits.into_iter().sorted_by_key(|edit| &edit.span) {
        edited += &text[copied..edit.span.range.start().into()];
        edited += &edit.text;
        copied = edit.span.range.end().into();
    }
    edited + &text[copied..]
}
