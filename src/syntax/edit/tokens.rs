//! The tokens of a whole text, templates included, without a parser to tell code from text.

use std::ops::Range;

use crate::syntax::lexer::{self, Kind};

#[derive(Debug)]
pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) range: Range<usize>,
}

impl Token {
    /// Returns 1 for a token that opens a bracket, and -1 for one that closes a bracket.
    pub(super) fn nesting(&self) -> isize {
        match self.kind {
            Kind::OpenBrace | Kind::OpenBracket | Kind::OpenParen | Kind::OpenCode => 1,
            Kind::CloseBrace | Kind::CloseBracket | Kind::CloseParen | Kind::CloseCode => -1,
            _ => 0,
        }
    }
}

#[derive(Clone, Copy)]
enum Inside<'a> {
    Braces,
    /// The code in a template's `${…}` or `%{…}`.
    Code,
    Quotes,
    Heredoc {
        marker: &'a str,
    },
}

/// Returns all tokens from `offset` on, except the blanks in code.
pub(super) fn tokens(text: &str, mut offset: usize) -> impl Iterator<Item = Token> {
    let mut enclosing = Vec::new();
    let all = std::iter::from_fn(move || {
        let rest = text.get(offset..).filter(|rest| !rest.is_empty())?;
        let opens_code = rest.starts_with("${") || rest.starts_with("%{");
        let (kind, end) = match enclosing.last().copied() {
            None | Some(Inside::Braces) => lexer::token_at(text, offset),
            Some(Inside::Code) => match lexer::token_at(text, offset) {
                (Kind::CloseBrace | Kind::StripBrace, end) => (Kind::CloseCode, end),
                token => token,
            },
            Some(_) if opens_code => {
                (Kind::OpenCode, offset + 2 + usize::from(rest[2..].starts_with('~')))
            }
            Some(Inside::Quotes) if rest.starts_with(['"', '\r', '\n']) => {
                (Kind::CloseQuote, offset + usize::from(rest.starts_with('"')))
            }
            Some(Inside::Quotes) => (Kind::Text, lexer::quoted_text_end(text, offset)),
            Some(Inside::Heredoc { marker }) => {
                let line_end = lexer::line_end(text, offset);
                if text[..offset].ends_with('\n') && text[offset..line_end].trim() == marker {
                    enclosing.pop();
                    (Kind::Text, line_end)
                } else {
                    (Kind::Text, lexer::line_text_end(text, offset))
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
            Kind::OpenCode => enclosing.push(Inside::Code),
            Kind::CloseBrace | Kind::CloseCode | Kind::CloseQuote => _ = enclosing.pop(),
            _ => {}
        }
        Some(Token { kind, range: std::mem::replace(&mut offset, end)..end })
    });
    all.filter(|token| token.kind != Kind::Space)
}

/// The comments in a piece of code.
pub(super) fn comments(code: &str) -> impl Iterator<Item = &str> {
    tokens(code, 0).filter(|it| it.kind == Kind::Comment).map(|it| &code[it.range])
}
