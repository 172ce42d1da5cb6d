//! Finding the way back after a fault. Nothing here changes how valid text is read.

use std::{mem, ops::Range};

use memchr::memrchr;

use super::Parser;
use crate::syntax::{
    layout::{self, Line, Shape},
    lexer::Kind,
};

/// The budget is enough to parse a huge file again for a few unclosed constructs, and an ordinary
/// file for a hundred.
pub(super) fn budget(text: &str) -> usize {
    4 * text.len() + (4 << 20)
}

/// A place to read again from.
#[derive(Clone, Copy)]
pub(super) struct Checkpoint {
    offset: usize,
    errors: usize,
    is_quiet: bool,
    unclosed_braces: usize,
}

impl Parser<'_> {
    /// Counts bytes against the budget, and halts when it is spent.
    pub(super) fn spend(&mut self, bytes: usize) {
        self.recovery_budget = self.recovery_budget.saturating_sub(bytes);
        if self.recovery_budget == 0 && !self.errors.is_empty() {
            self.halt();
        }
    }

    pub(super) fn checkpoint(&self, offset: usize) -> Checkpoint {
        let Parser { is_quiet, unclosed_braces, .. } = *self;
        Checkpoint { offset, errors: self.errors.len(), is_quiet, unclosed_braces }
    }

    /// Forgets what was read since the checkpoint, unless reading it again cannot be afforded.
    pub(super) fn rewind(&mut self, checkpoint: Checkpoint) -> bool {
        if self.is_halted || self.recovery_budget <= 2 * (self.token.end - checkpoint.offset) {
            return false;
        }
        self.move_to(checkpoint.offset);
        self.previous = checkpoint.offset..checkpoint.offset;
        self.errors.truncate(checkpoint.errors);
        self.is_quiet = checkpoint.is_quiet;
        self.unclosed_braces = checkpoint.unclosed_braces;
        true
    }

    /// Parses as if the text stopped at `end`. The caller reads the next token anew.
    pub(super) fn up_to<T>(&mut self, end: usize, parse: impl FnOnce(&mut Self) -> T) -> T {
        let shortened = &self.text[..end];
        let text = mem::replace(&mut self.text, shortened);
        let parsed = parse(self);
        self.text = text;
        parsed
    }

    /// Skips a token, or all of the string or bracket that it opens.
    pub(super) fn skip_one(&mut self) {
        use Kind::{Heredoc, OpenBrace, OpenBracket, OpenParen, Quote};
        match self.token.kind {
            Quote | Heredoc | OpenBrace | OpenBracket | OpenParen => drop(self.expression()),
            _ => self.bump(),
        }
    }

    /// Where something ends that is cut short by the token: before it, or before its line. The
    /// blanks are included, since that is where the cursor is.
    pub(super) fn cut_off_point(&self) -> usize {
        let is_on_later_line = (self.previous.end..self.token.start).contains(&self.last_line_end)
            && !self.at(Kind::End);
        if is_on_later_line { self.last_line_end } else { self.token.start }
    }

    /// The indentation of the line that holds `offset`.
    pub(super) fn indent_at(&mut self, offset: usize) -> usize {
        let start = memrchr(b'\n', &self.text.as_bytes()[..offset]).map_or(0, |it| it + 1);
        self.spend(offset - start);
        layout::indent(&self.text[start..])
    }

    /// The first line after that of `offset` for which `is_wanted` holds.
    fn find_line(&mut self, offset: usize, is_wanted: impl FnMut(&Line) -> bool) -> Option<Line> {
        let line = layout::lines_after(self.text, offset).find(is_wanted);
        self.spend(line.map_or(self.text.len(), |line| line.end) - offset);
        line
    }

    /// Whether the `{` at `opener` should have been closed before the token, which starts a line.
    /// Only a second reading, of an item known to lack a `}`, ever says so.
    pub(super) fn infers_close_brace(&mut self, opener: usize, is_block: bool) -> bool {
        if self.braces_to_infer == 0 {
            return false;
        }
        let (outer, inner) = (self.indent_at(opener), self.indent_at(self.token.start));
        let is_outside = match Shape::of(&self.text[self.token.start..]) {
            Shape::CloseBrace | Shape::CloseBracket => inner < outer,
            _ if inner > outer => false,
            // At the margin, the body may simply not be indented.
            Shape::Attribute => outer > 0 || (!is_block && self.is_indented(opener)),
            Shape::Header { has_labels } => outer > 0 || has_labels || self.is_indented(opener),
            Shape::Other => false,
        };
        self.braces_to_infer -= usize::from(is_outside);
        is_outside
    }

    /// Whether the line after that of `opener` is indented, or a blank one sets it apart.
    fn is_indented(&mut self, opener: usize) -> bool {
        let text = self.text;
        self.find_line(opener, |_| true)
            .is_some_and(|line| line.indent > 0 || text[opener..line.start].lines().count() > 1)
    }

    /// Whether the token, a `}` in the middle of a broken line, ends the block opened at `opener`.
    pub(super) fn is_end_of_block(&mut self, opener: usize) -> bool {
        let indent = self.indent_at(opener);
        self.find_line(self.token.start, |_| true).is_none_or(|next| {
            next.indent < indent || (next.indent == indent && next.shape != Shape::CloseBrace)
        })
    }

    /// Guesses from the lines after `offset` where the item ends, for a heredoc with no end marker.
    pub(super) fn end_by_layout(&mut self, offset: usize) -> usize {
        let indent = self.indent_at(self.item_start);
        let next = self.find_line(offset, |line| match line.shape {
            Shape::Attribute => line.indent == indent,
            Shape::Header { .. } => line.indent <= indent,
            Shape::CloseBrace => line.indent < indent,
            Shape::CloseBracket | Shape::Other => false,
        });
        next.map_or(self.text.len(), |line| {
            let before = self.text[..line.start - 1].trim_end_matches('\r');
            before.len().max(offset)
        })
    }

    /// Skips the lines that belong to the broken item at `start`, as the inside of a bracket whose
    /// opener was lost does. `block` is the `{` around the item. Says whether there were any.
    pub(super) fn skip_orphaned_lines(&mut self, start: usize, block: Option<usize>) -> bool {
        let (text, indent) = (self.text, self.indent_at(start));
        let (mut continuation_end, mut has_items) = (None, false);
        let next = self.find_line(self.token.start, |line| {
            let is_opener = line.indent == indent && text[line.start..line.end].trim() == "{";
            let is_inside = line.indent > indent || is_opener;
            has_items |= is_inside && line.shape != Shape::Other;
            if is_inside && !has_items {
                continuation_end = Some(line.end);
            }
            !is_inside
        });
        let has_inside = has_items || continuation_end.is_some();
        let closer = next.filter(|line| line.indent == indent).filter(|line| match line.shape {
            Shape::CloseBracket => true,
            Shape::CloseBrace => block.is_none_or(|it| has_inside && self.indent_at(it) < indent),
            _ => false,
        });
        let end = closer.map(|line| line.end).or(continuation_end);
        end.inspect(|&end| self.resume_at(end)).is_some()
    }

    /// Whether a broken item ran over a line that looks like its sibling.
    pub(super) fn may_hide_sibling(
        &mut self,
        item: Range<usize>,
        is_sibling: fn(Shape) -> bool,
    ) -> bool {
        let indent = self.indent_at(item.start);
        layout::lines_after(&self.text[..item.end], item.start)
            .any(|line| is_sibling(line.shape) && line.indent <= indent)
    }
}
