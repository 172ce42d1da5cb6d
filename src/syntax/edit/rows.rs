//! A text as `terraform fmt` sees it when it lines things up.
//!
//! A row ends at a line end in code, so a whole heredoc is part of one row.

use std::ops::Range;

use crate::syntax::{
    BYTE_ORDER_MARK,
    lexer::{self, Kind},
};

#[derive(Debug, Default)]
pub(super) struct Row {
    pub(super) start: usize,
    /// The blanks before the first `=`, if the brackets after it are balanced.
    pub(super) before_assign: Option<Range<usize>>,
    /// The blanks between code and a line comment.
    pub(super) before_comment: Option<Range<usize>>,
}

pub(super) fn rows(text: &str) -> Vec<Row> {
    let start = text.len() - text.trim_start_matches(BYTE_ORDER_MARK).len();
    let mut rows = Vec::new();
    let (mut row, mut code_end, mut open) = (Row { start, ..Row::default() }, start, 0);
    for (kind, range) in tokens(text, start).chain([(Kind::Newline, text.len()..text.len())]) {
        let blanks = (code_end > row.start).then_some(code_end..range.start);
        match kind {
            Kind::Space => continue,
            Kind::Newline => {
                row.before_assign.take_if(|_| open != 0);
                rows.push(std::mem::replace(&mut row, Row { start: range.end, ..Row::default() }));
            }
            Kind::Assign if row.before_assign.is_none() => (row.before_assign, open) = (blanks, 0),
            Kind::Comment if !text[range.clone()].starts_with("/*") => row.before_comment = blanks,
            Kind::OpenBrace | Kind::OpenBracket | Kind::OpenParen => open += 1,
            Kind::CloseBrace | Kind::StripBrace | Kind::CloseBracket | Kind::CloseParen => {
                open -= 1;
            }
            _ => {}
        }
        code_end = range.end;
    }
    rows
}

/// The comments in a piece of code.
pub(super) fn comments(code: &str) -> impl Iterator<Item = &str> {
    tokens(code, 0).filter(|(kind, _)| *kind == Kind::Comment).map(|(_, range)| &code[range])
}

#[derive(Clone, Copy)]
enum Inside<'a> {
    Braces,
    Quotes,
    Heredoc { marker: &'a str },
}

/// A template's text is [`Kind::Unknown`], and its `${` and `%{` are braces.
fn tokens(text: &str, mut offset: usize) -> impl Iterator<Item = (Kind, Range<usize>)> {
    let mut enclosing = Vec::new();
    std::iter::from_fn(move || {
        let rest = text.get(offset..).filter(|rest| !rest.is_empty())?;
        let opens_code = rest.starts_with("${") || rest.starts_with("%{");
        let (kind, end) = match enclosing.last().copied() {
            None | Some(Inside::Braces) => lexer::token_at(text, offset),
            Some(_) if opens_code => (Kind::OpenBrace, offset + 2),
            Some(Inside::Quotes) if rest.starts_with(['"', '\r', '\n']) => {
                enclosing.pop();
                (Kind::Unknown, offset + usize::from(rest.starts_with('"')))
            }
            Some(Inside::Quotes) => (Kind::Unknown, lexer::quoted_text_end(text, offset)),
            Some(Inside::Heredoc { marker }) => {
                let line_end = lexer::line_end(text, offset);
                if text[..offset].ends_with('\n') && text[offset..line_end].trim() == marker {
                    enclosing.pop();
                    (Kind::Unknown, line_end)
                } else {
                    (Kind::Unknown, lexer::line_text_end(text, offset))
                }
            }
        };
        match kind {
            Kind::Quote => enclosing.push(Inside::Quotes),
            Kind::Heredoc => {
                let marker = text[offset..end].trim_start_matches(['<', '-']).trim_end();
                enclosing.push(Inside::Heredoc { marker });
            }
            Kind::OpenBrace => enclosing.push(Inside::Braces),
            Kind::CloseBrace | Kind::StripBrace => _ = enclosing.pop(),
            _ => {}
        }
        Some((kind, std::mem::replace(&mut offset, end)..end))
    })
}
