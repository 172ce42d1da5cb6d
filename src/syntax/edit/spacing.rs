//! The blanks that `terraform fmt` puts before each token, until it lines things up.
//!
//! It goes by neighbouring tokens and not by the tree, with odd results such as `if - 1`. They are
//! kept, or `terraform fmt -check` would refuse the file.

use super::{
    alignment::Replacement,
    rows::{Row, opened_by, rows},
    tokens::Token,
};
use crate::syntax::lexer::Kind;

/// Returns replacements only for the blanks that are wrong.
pub(super) fn spacing(text: &str) -> Vec<Replacement> {
    let (mut changes, mut levels) = (Vec::new(), Levels::default());
    for row in rows(text) {
        let (indent, mut start) = (2 * levels.of(&row), row.start);
        for (index, token) in row.tokens.iter().enumerate() {
            let blanks = std::mem::replace(&mut start, token.range.end)..token.range.start;
            let width = match (token.kind, &row.tokens[..index]) {
                (Kind::Newline, _) => 0,
                (Kind::End, _) => blanks.len(),
                (_, []) => indent,
                (_, [earlier @ .., left]) => are_apart(text, earlier.last(), left, token).into(),
            };
            if blanks.len() != width || text[blanks.clone()].contains('\t') {
                changes.push((blanks, " ".repeat(width)));
            }
        }
    }
    changes
}

/// The brackets that each level of indentation has open. A row adds one level, however many it opens.
#[derive(Default)]
struct Levels(Vec<usize>);

impl Levels {
    /// Returns a row's indentation level. Rows must be given in order.
    fn of(&mut self, row: &Row) -> usize {
        let opened = opened_by(row.tokens.iter().take_while(|it| it.kind != Kind::Heredoc));
        let mut count = opened.unsigned_abs();
        if opened > 0 {
            self.0.push(count);
            return self.0.len() - 1;
        }
        while let Some(open) = self.0.pop_if(|open| *open <= count) {
            count -= open;
        }
        if let Some(open) = self.0.last_mut() {
            *open -= count;
        }
        self.0.len()
    }
}

/// `earlier` is the token before `left` in its row.
fn are_apart(text: &str, earlier: Option<&Token>, left: &Token, right: &Token) -> bool {
    use Kind::*;
    let earlier = earlier.map(|it| it.kind);
    match (left.kind, right.kind) {
        (Quote | Heredoc | Text | Dot, _) | (_, CloseQuote | Text | Dot | Comma | Ellipsis) => {
            false
        }
        (Name, OpenParen | DoubleColon) | (DoubleColon, Name) => false,
        (Comma, _) => true,
        (Name, _) if earlier == Some(Name) && &text[left.range.clone()] == "in" => true,
        (Name | Number, OpenBracket) | (Bang, _) => false,
        (_, OpenBracket) if left.nesting() < 0 => false,
        (Minus, _) => !earlier.is_none_or(precedes_negation),
        (OpenBrace, CloseBrace) | (CloseCode, OpenCode) => false,
        (OpenBrace, _) | (_, CloseBrace) | (OpenCode, OpenBrace) | (CloseBrace, CloseCode) => true,
        _ => left.nesting() <= 0 && right.nesting() >= 0,
    }
}

fn precedes_negation(kind: Kind) -> bool {
    use Kind::*;
    matches!(kind, OpenParen | OpenBrace | OpenBracket | Assign | Colon | Comma | Question)
        || matches!(kind, Plus | Minus | Star | Slash | Percent | And | Or | Bang)
        || matches!(kind, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
}
