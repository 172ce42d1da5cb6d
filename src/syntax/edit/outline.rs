//! How far an edit can move columns, so that lining it up need not read the whole file.

use std::ops::Range;

use super::{
    alignment::{Replacement, apply},
    rows::{Row, opened_by, rows},
};
use crate::syntax::lexer::Kind;

#[derive(Default)]
pub(super) struct Outline {
    /// The rows, with their line ends, that belong to no column and lie outside every string. The
    /// text between two of them is read and lined up without regard to the rest.
    dividers: Vec<Range<usize>>,
    heredocs: Vec<PlainHeredoc>,
}

/// A heredoc whose lines are each read on their own, and have no say in any column.
struct PlainHeredoc {
    start: usize,
    body: Range<usize>,
    end: usize,
}

impl PlainHeredoc {
    fn at_end_of(row: &Row) -> Option<PlainHeredoc> {
        let opener = row.tokens.iter().position(|it| it.kind == Kind::Heredoc)?;
        let [opener, inside @ .., marker, line_end] = &row.tokens[opener..] else { return None };
        let is_plain = opened_by(inside) == 0
            && inside
                .iter()
                .all(|it| !matches!(it.kind, Kind::Assign | Kind::Comment | Kind::Heredoc));
        is_plain.then_some(PlainHeredoc {
            start: opener.range.start,
            body: opener.range.end..marker.range.start,
            end: line_end.range.end,
        })
    }
}

impl Outline {
    pub(super) fn of(text: &str) -> Outline {
        let (mut outline, mut depth) = (Outline::default(), 0);
        for row in rows(text) {
            let starts_outside = depth == 0;
            for token in &row.tokens {
                // A comment that nothing closes would take in all up to a `*/` that is added later.
                depth += isize::from(matches!(token.kind, Kind::OpenCode | Kind::OpenComment));
                depth -= isize::from(token.kind == Kind::CloseCode);
            }
            let line_end = row.tokens.last().filter(|it| it.kind == Kind::Newline);
            let Some(line_end) = line_end.filter(|_| starts_outside && depth == 0) else {
                continue;
            };
            outline.heredocs.extend(PlainHeredoc::at_end_of(&row));
            if row.before_assign.is_none() && row.before_comment.is_none() {
                outline.dividers.push(row.start..line_end.range.end);
            }
        }
        outline
    }

    /// Returns the part of the text whose columns the sorted changes can move, or `None` if they
    /// move none.
    pub(super) fn window(&self, text: &str, changes: &[Replacement]) -> Option<Range<usize>> {
        if matches!(changes, [only] if self.stays_in_heredoc(text, only)) {
            return None;
        }
        let (all, first, last) = (&self.dividers, changes.first()?.0.start, changes.last()?.0.end);
        let before = &all[..all.partition_point(|it| it.end <= first)];
        let start = before.last().map_or(0, |it| it.start);
        // A change may open or close a string, which changes how all the rest is read.
        let still_divides = |divider: &&Range<usize>| {
            let new = apply(text, start..divider.end, changes);
            Outline::of(&new).dividers.last() == Some(&(new.len() - divider.len()..new.len()))
        };
        let next = all.get(all.partition_point(|it| it.start <= last)).filter(still_divides);
        Some(start..next.map_or(text.len(), |it| it.end))
    }

    /// Whether the changed lines make a plain heredoc, both before and after.
    fn stays_in_heredoc(&self, text: &str, change: &Replacement) -> bool {
        let (all, range) = (&self.heredocs, &change.0);
        let around = all.get(all.partition_point(|it| it.body.end <= range.end));
        let Some(heredoc) = around.filter(|it| it.body.start <= range.start) else { return false };
        let start = text[..range.start].rfind('\n').map_or(0, |it| it + 1);
        let end = text[range.end..].find('\n').map_or(text.len(), |it| range.end + it + 1);
        let (opener, closer) =
            (&text[heredoc.start..heredoc.body.start], &text[heredoc.body.end..heredoc.end]);
        [&[][..], std::slice::from_ref(change)].into_iter().all(|changes| {
            let lines = apply(text, start..end, changes);
            let alone = Outline::of(&[opener, &lines, closer].concat());
            alone.heredocs.first().is_some_and(|it| it.start == 0 && it.body.len() == lines.len())
        })
    }
}
