//! Putting a string at the cursor, with the quotes and brackets that are not there yet.

use super::{Completion, CompletionKind, LITERALS};
use crate::{
    model::File,
    syntax::{Expr, ExprKind, quote_for},
    text::{TextRange, TextSize},
};

/// Something that can stand in a string.
pub(super) struct Candidate {
    pub(super) value: String,
    pub(super) kind: CompletionKind,
    pub(super) detail: String,
}

impl Candidate {
    pub(super) fn value(value: impl Into<String>, detail: impl Into<String>) -> Candidate {
        Candidate { value: value.into(), kind: CompletionKind::Value, detail: detail.into() }
    }
}

/// Where a candidate goes, and what must be written around it.
pub(super) struct Insertion {
    pub(super) range: TextRange,
    before: &'static str,
    after: &'static str,
    is_json: bool,
}

impl Insertion {
    /// `content` is the range that the parser took for the string's content.
    pub(super) fn in_string(file: &File, content: TextRange, offset: TextSize) -> Insertion {
        let source = &file.source;
        let line = source.line_range(source.line_of(offset));
        let content = content
            .intersect(line)
            .filter(|it| it.contains_inclusive(offset))
            .unwrap_or(TextRange::empty(offset));
        let rest = &source.text()[TextRange::new(offset, content.end())];
        // A string that lacks its quote runs to the line's end, or to the next string's start.
        let is_closed =
            source.text()[content.end().into()..].starts_with('"') && rest.trim() != ",";
        let is_heredoc = content.start() == line.start();
        let (end, after) = match is_closed || is_heredoc {
            true => (content.end(), ""),
            false => (word_at(file, offset).end().min(content.end()), "\""),
        };
        Insertion {
            range: TextRange::new(content.start(), end),
            before: "",
            after,
            is_json: file.is_json(),
        }
    }

    /// `is_list` tells whether the argument takes a list of strings, or one.
    pub(super) fn in_value(
        file: &File,
        expr: &Expr,
        offset: TextSize,
        is_list: bool,
    ) -> Option<Insertion> {
        let bare = |before, after| {
            Some(Insertion { range: word_at(file, offset), before, after, is_json: file.is_json() })
        };
        let inside = |expr: &Expr, is_list| Insertion::in_value(file, expr, offset, is_list);
        let has_cursor = |expr: &&Expr| expr.range.contains_inclusive(offset);
        match &expr.kind {
            ExprKind::Missing | ExprKind::Variable { .. } if file.is_json() => None,
            ExprKind::Variable { .. } if word_at(file, offset).start() != expr.range.start() => {
                None
            }
            ExprKind::Missing | ExprKind::Variable { .. } if is_list => bare("[\"", "\"]"),
            ExprKind::Missing | ExprKind::Variable { .. } => bare("\"", "\""),
            ExprKind::String(it) if it.content.contains_inclusive(offset) => {
                Some(Insertion::in_string(file, it.content, offset))
            }
            ExprKind::Tuple(items) if is_list => match items.iter().find(has_cursor) {
                Some(item) => inside(item, false),
                None => {
                    let is_past_end =
                        offset == expr.range.end() && file.source.text()[expr.range].ends_with(']');
                    bare("\"", "\"").filter(|_| expr.range.start() < offset && !is_past_end)
                }
            },
            ExprKind::Wrapped(inner) if file.source.text()[expr.range].starts_with('(') => {
                Some(&**inner).filter(has_cursor).and_then(|it| inside(it, is_list))
            }
            ExprKind::Conditional { then, otherwise, .. } => {
                inside([&**then, otherwise].into_iter().find(has_cursor)?, is_list)
            }
            ExprKind::Call(call) if is_list && call.name.text == "concat" => {
                inside(call.arguments.iter().find(has_cursor)?, true)
            }
            _ => None,
        }
    }

    /// A bare word that starts no candidate is a reference being typed.
    pub(super) fn fill_if_meant(
        &self,
        file: &File,
        offset: TextSize,
        mut candidates: Vec<Candidate>,
    ) -> Option<Vec<Completion>> {
        // A bare `true` is complete as it is.
        candidates.retain(|it| !self.is_bare() || !LITERALS.contains(&&*it.value));
        let typed = &file.source.text()[TextRange::new(self.range.start(), offset)];
        let fits = !self.is_bare() || candidates.iter().any(|it| it.value.starts_with(typed));
        fits.then(|| self.fill(candidates))
    }

    fn is_bare(&self) -> bool {
        !self.before.is_empty()
    }

    pub(super) fn fill(&self, candidates: Vec<Candidate>) -> Vec<Completion> {
        let complete = |Candidate { value, kind, detail }| {
            let quoted = quote_for(self.is_json, &value);
            let text = [self.before, &quoted[1..quoted.len() - 1], self.after].concat();
            // What is typed lacks the opening quote, and as a snippet it is matched to the label.
            let snippet = self.is_bare().then(|| as_snippet(&text));
            Completion {
                text,
                snippet,
                ..Completion::new(value, kind, self.range).described(&detail)
            }
        };
        candidates.into_iter().map(complete).collect()
    }
}

pub(super) fn as_snippet(text: &str) -> String {
    text.replace('\\', r"\\").replace('$', r"\$")
}

/// The name, or the dotted names, that the cursor touches.
pub(super) fn word_at(file: &File, offset: TextSize) -> TextRange {
    let is_in_word = |it: char| it.is_alphanumeric() || matches!(it, '_' | '-' | '.');
    let (before, after) = file.source.text().split_at(offset.into());
    let end = offset + TextSize::of(after) - TextSize::of(after.trim_start_matches(is_in_word));
    TextRange::new(TextSize::of(before.trim_end_matches(is_in_word)), end)
}
