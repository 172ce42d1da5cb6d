//! How a file ends and indents its lines, and new blocks written in that way.

use std::sync::Arc;

use itertools::Itertools;

use crate::text::{Source, TextSize};

pub(super) const BLANKS: [char; 2] = [' ', '\t'];

#[derive(Clone, Copy)]
pub(super) struct Style<'a> {
    pub(super) line_end: &'static str,
    /// One level of indentation.
    pub(super) step: &'a str,
}

impl<'a> Style<'a> {
    pub(super) fn of(source: &'a Arc<Source>) -> Style<'a> {
        let text = source.text();
        let is_crlf = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        let opens = |line: &str| leading_blanks(line).is_empty() && line.trim_end().ends_with('{');
        let firsts = text.lines().tuple_windows().filter(|(header, _)| opens(header));
        let step = firsts.map(|(_, line)| leading_blanks(line)).find(|step| !step.is_empty());
        Style { line_end: if is_crlf { "\r\n" } else { "\n" }, step: step.unwrap_or("  ") }
    }
}

/// Returns the indentation of the line that holds `offset`.
pub(super) fn indentation(source: &Source, offset: TextSize) -> &str {
    leading_blanks(&source.text()[source.line_range(source.line_of(offset))])
}

fn leading_blanks(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches(BLANKS).len()]
}

/// A block to be written in native syntax.
#[derive(Debug, Clone)]
pub(crate) struct NewBlock {
    comment: Option<&'static str>,
    header: String,
    arguments: Vec<(String, String)>,
    blocks: Vec<NewBlock>,
}

impl NewBlock {
    /// `header` is the kind and the quoted labels.
    pub(crate) fn new(header: impl Into<String>) -> NewBlock {
        NewBlock { comment: None, header: header.into(), arguments: Vec::new(), blocks: Vec::new() }
    }

    /// Adds a whole comment line above the block.
    pub(crate) fn comment(self, comment: Option<&'static str>) -> NewBlock {
        NewBlock { comment, ..self }
    }

    /// `value` is written as it is.
    pub(crate) fn argument(mut self, name: &str, value: impl Into<String>) -> NewBlock {
        self.arguments.push((name.to_owned(), value.into()));
        self
    }

    pub(crate) fn block(mut self, nested: NewBlock) -> NewBlock {
        self.blocks.push(nested);
        self
    }

    /// Writes the block, without the first line's indentation and the last line's end.
    pub(super) fn write(&self, style: Style<'_>, outer: &str) -> String {
        let inner = format!("{outer}{}", style.step);
        let arguments = self.arguments.iter().map(|(name, value)| format!("{name} = {value}"));
        let blocks = self.blocks.iter().map(|block| block.write(style, &inner));
        let Style { line_end, .. } = style;
        let body = arguments.chain(blocks).map(|item| format!("{inner}{item}{line_end}")).join("");
        let comment = self.comment.map(|it| [it, line_end, outer].concat()).unwrap_or_default();
        let inside = if body.is_empty() { body } else { [line_end, &body, outer].concat() };
        format!("{comment}{} {{{inside}}}", self.header)
    }
}
