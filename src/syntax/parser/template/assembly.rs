//! From a template's flat pieces to its tree: strip markers, then indentation, then directives.
//!
//! The order is HCL's, and it shows. A heredoc's text comes in lines, so a strip marker reaches no
//! further than one line, and a line whose start was stripped away keeps its indentation.

use std::{borrow::Cow, iter::Peekable, mem, ops::Range, vec};

use crate::syntax::{Bindings, Expr, ExprKind, TemplatePart, parser::Parser, strings::Spelling};

pub(super) enum Piece<'a> {
    /// Literal text, with the range that it was read from.
    Text(Cow<'a, str>, Range<usize>),
    Interpolation(Expr),
    /// A directive, with the range from `%{` to the keyword.
    Directive(Box<Directive>, Range<usize>),
    /// A `%{` with no keyword.
    Unreadable,
}

pub(super) enum Directive {
    If(Expr),
    For(Box<Bindings>, Expr),
    Else,
    EndIf,
    EndFor,
}

#[derive(Default)]
pub(super) struct Pieces<'a> {
    list: Vec<Piece<'a>>,
    strips_next: bool,
    /// How many directives are open.
    pub(super) depth: usize,
}

impl<'a> Pieces<'a> {
    pub(super) fn push_text(&mut self, mut text: Cow<'a, str>, range: Range<usize>) {
        if mem::take(&mut self.strips_next) {
            narrow(&mut text, str::trim_start);
        }
        self.list.push(Piece::Text(text, range));
    }

    pub(super) fn push(&mut self, piece: Piece<'a>, strips_next: bool) {
        if let Piece::Directive(directive, _) = &piece {
            match **directive {
                Directive::If(_) | Directive::For(..) => self.depth += 1,
                Directive::EndIf | Directive::EndFor => self.depth = self.depth.saturating_sub(1),
                Directive::Else => {}
            }
        }
        self.list.push(piece);
        self.strips_next = strips_next;
    }

    pub(super) fn strip_before(&mut self) {
        if let Some(Piece::Text(text, _)) = self.list.last_mut() {
            narrow(text, str::trim_end);
        }
    }

    /// Removes the indentation that all lines but blank ones share.
    pub(super) fn remove_indent(&mut self) {
        let mut indent = usize::MAX;
        let mut lines = Vec::new();
        let mut starts_line = true;
        for piece in &mut self.list {
            let ends_line = matches!(piece, Piece::Text(text, _) if text.ends_with('\n'));
            match piece {
                _ if !starts_line => {}
                Piece::Text(text, _) if ends_line && text.trim_start().is_empty() => {}
                Piece::Text(text, _) => {
                    indent = indent.min(text.chars().take_while(|it| it.is_whitespace()).count());
                    lines.push(text);
                }
                _ => return,
            }
            starts_line = ends_line;
        }
        for line in lines {
            let length: usize = line.chars().take(indent).map(char::len_utf8).sum();
            narrow(line, |text| &text[length..]);
        }
    }
}

fn narrow(text: &mut Cow<'_, str>, to: impl Fn(&str) -> &str) {
    match text {
        Cow::Borrowed(text) => *text = to(text),
        Cow::Owned(text) => *text = to(text).to_owned(),
    }
}

/// The pieces that are not in the tree yet.
struct Rest<'a> {
    pieces: Peekable<vec::IntoIter<Piece<'a>>>,
    spelling: Spelling,
}

impl Parser<'_> {
    pub(super) fn assemble(
        &mut self,
        pieces: Pieces<'_>,
        content: Range<usize>,
        spelling: Spelling,
    ) -> ExprKind {
        let is_plain = pieces.list.iter().all(|piece| matches!(piece, Piece::Text(..)));
        let is_lone = pieces.list.len() == 1;
        let mut rest = Rest { pieces: pieces.list.into_iter().peekable(), spelling };
        if is_plain {
            let (text, _) = join_text(Cow::Borrowed(""), 0..0, &mut rest);
            return ExprKind::String(self.literal(&text, content, spelling));
        }
        if let Some(Piece::Interpolation(expr)) =
            rest.pieces.next_if(|piece| is_lone && matches!(piece, Piece::Interpolation(_)))
        {
            return ExprKind::Wrapped(Box::new(expr));
        }
        let mut parts = Vec::with_capacity(rest.pieces.len().min(4));
        while let Some((_, range)) = self.parts(&mut rest, &mut parts) {
            self.error(range, "no `%{ if }` or `%{ for }` is open here");
        }
        ExprKind::Template(parts)
    }

    /// Reads up to an `else`, `endif` or `endfor`, and gives that.
    fn parts(
        &mut self,
        rest: &mut Rest<'_>,
        parts: &mut Vec<TemplatePart>,
    ) -> Option<(Directive, Range<usize>)> {
        loop {
            match rest.pieces.next()? {
                Piece::Text(first, range) => {
                    let (text, range) = join_text(first, range, rest);
                    if !text.is_empty() {
                        parts.push(TemplatePart::Text(self.literal(&text, range, rest.spelling)));
                    }
                }
                Piece::Interpolation(expr) => parts.push(TemplatePart::Interpolation(expr)),
                Piece::Unreadable => {}
                Piece::Directive(directive, range) => match *directive {
                    Directive::If(condition) => parts.push(self.if_part(condition, range, rest)),
                    Directive::For(bindings, collection) => {
                        parts.push(self.for_part(*bindings, collection, range, rest));
                    }
                    end => return Some((end, range)),
                },
            }
        }
    }

    fn if_part(
        &mut self,
        condition: Expr,
        opener: Range<usize>,
        rest: &mut Rest<'_>,
    ) -> TemplatePart {
        let (mut then, mut otherwise) = (Vec::new(), Vec::new());
        let mut end = self.parts(rest, &mut then);
        if let Some((Directive::Else, _)) = end {
            end = self.parts(rest, &mut otherwise);
        }
        match end {
            Some((Directive::EndIf, _)) => {}
            Some((_, range)) => self.error(range, "expected `%{ endif }`"),
            None => self.error(opener, "expected `%{ endif }` to close this `if`"),
        }
        TemplatePart::If { condition, then, otherwise }
    }

    fn for_part(
        &mut self,
        bindings: Bindings,
        collection: Expr,
        opener: Range<usize>,
        rest: &mut Rest<'_>,
    ) -> TemplatePart {
        let mut body = Vec::new();
        match self.parts(rest, &mut body) {
            Some((Directive::EndFor, _)) => {}
            Some((_, range)) => self.error(range, "expected `%{ endfor }`"),
            None => self.error(opener, "expected `%{ endfor }` to close this `for`"),
        }
        TemplatePart::For { bindings, collection, body }
    }
}

/// Joins `text` with the pieces of text that come next.
fn join_text<'a>(
    mut text: Cow<'a, str>,
    mut range: Range<usize>,
    rest: &mut Rest<'a>,
) -> (Cow<'a, str>, Range<usize>) {
    while let Some(Piece::Text(more, place)) =
        rest.pieces.next_if(|piece| matches!(piece, Piece::Text(..)))
    {
        text += more;
        range.end = place.end;
    }
    (text, range)
}
