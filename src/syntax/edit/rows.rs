//! A text as `terraform fmt` sees it when it lays things out.
//!
//! A row ends at a line end in code, so a whole heredoc is part of one row.

use std::ops::Range;

use super::tokens::{Token, tokens};
use crate::syntax::{BYTE_ORDER_MARK, lexer::Kind};

#[derive(Debug, Default)]
pub(super) struct Row {
    pub(super) start: usize,
    /// The tokens, without blanks. The last is the line end, or the end of the text.
    pub(super) tokens: Vec<Token>,
    /// The blanks before the first `=`, if the brackets after it are balanced.
    pub(super) before_assign: Option<Range<usize>>,
    /// The blanks between code and a comment that reaches to the row's end.
    pub(super) before_comment: Option<Range<usize>>,
}

impl Row {
    fn new(text: &str, start: usize, tokens: Vec<Token>) -> Row {
        let blanks_before = |index: usize| tokens[index - 1].range.end..tokens[index].range.start;
        let assign = tokens.iter().skip(1).position(|it| it.kind == Kind::Assign).map(|it| it + 1);
        let before_assign = assign.filter(|&it| opened_by(&tokens[it..]) == 0).map(blanks_before);
        let before_comment = match &tokens[..] {
            [.., _, Token { kind: Kind::Comment, range }, end]
                if end.kind == Kind::End || !text[range.clone()].starts_with("/*") =>
            {
                Some(blanks_before(tokens.len() - 2))
            }
            _ => None,
        };
        Row { start, tokens, before_assign, before_comment }
    }
}

pub(super) fn rows(text: &str) -> Vec<Row> {
    let mut start = text.len() - text.trim_start_matches(BYTE_ORDER_MARK).len();
    let (mut rows, mut row) = (Vec::new(), Vec::new());
    let end = Token { kind: Kind::End, range: text.len()..text.len() };
    for token in tokens(text, start).chain([end]) {
        let next_start = matches!(token.kind, Kind::Newline | Kind::End).then_some(token.range.end);
        row.push(token);
        if let Some(next_start) = next_start {
            rows.push(Row::new(text, start, std::mem::take(&mut row)));
            start = next_start;
        }
    }
    rows
}

/// How many more brackets the tokens open than they close.
pub(super) fn opened_by<'a>(tokens: impl IntoIterator<Item = &'a Token>) -> isize {
    tokens.into_iter().map(Token::nesting).sum()
}
