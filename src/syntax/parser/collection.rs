//! What stands in brackets: lists, objects, `for` expressions and the arguments of calls.

use std::mem;

use super::Parser;
use crate::syntax::{
    Bindings, Call, Expr, ExprKind, For, Ident, ObjectItem, StringLiteral, layout::Shape,
    lexer::Kind, strings::Spelling,
};

/// An open bracket.
#[derive(Clone, Copy)]
pub(super) struct Bracket {
    start: usize,
    closer: Kind,
    /// What messages call the bracket.
    noun: &'static str,
    skipped_newlines: bool,
}

impl Bracket {
    fn closer_text(self) -> char {
        match self.closer {
            Kind::CloseBracket => ']',
            Kind::CloseParen => ')',
            _ => '}',
        }
    }
}

impl Parser<'_> {
    pub(super) fn parenthesized(&mut self) -> ExprKind {
        let bracket = self.open(Kind::CloseParen, "parenthesis");
        let inner = Box::new(self.expression());
        self.close(bracket);
        ExprKind::Wrapped(inner)
    }

    pub(super) fn list(&mut self) -> ExprKind {
        let bracket = self.open(Kind::CloseBracket, "list");
        if self.at_word("for") {
            return self.for_expression(bracket);
        }
        let items = self.separated(bracket);
        self.close(bracket);
        ExprKind::Tuple(items)
    }

    pub(super) fn call(&mut self, name: Ident) -> ExprKind {
        let mut call = Box::new(Call { name, arguments: Vec::new(), expands_last: false });
        if self.at(Kind::OpenParen) {
            let bracket = self.open(Kind::CloseParen, "call");
            call.arguments = self.separated(bracket);
            call.expands_last = self.eat(Kind::Ellipsis);
            self.close(bracket);
        } else {
            self.expected("`(` after the function's name");
        }
        ExprKind::Call(call)
    }

    fn separated(&mut self, bracket: Bracket) -> Vec<Expr> {
        let mut items = Vec::new();
        while !self.at_closer() {
            let start = self.token.start;
            items.push(self.expression());
            let expands = self.at(Kind::Ellipsis) && bracket.closer == Kind::CloseParen;
            if self.at_closer() || expands {
                break;
            }
            if !self.eat(Kind::Comma) {
                self.expected(format_args!("`,` or `{}`", bracket.closer_text()));
                if self.token.start == start {
                    self.bump();
                }
            }
        }
        items
    }

    pub(super) fn object(&mut self) -> ExprKind {
        let skipped_newlines = mem::replace(&mut self.skips_newlines, false);
        let (start, closer) = (self.token.start, Kind::CloseBrace);
        let bracket = Bracket { start, closer, noun: "object", skipped_newlines };
        self.bump();
        let mut items = Vec::new();
        loop {
            let is_new_line = self.at(Kind::Newline);
            while self.at(Kind::Newline) {
                self.advance();
            }
            if self.previous.start == start && self.at_word("for") {
                self.skips_newlines = true;
                return self.for_expression(bracket);
            }
            if self.is_past_object(start, is_new_line) {
                self.abandon(bracket);
                break;
            }
            if self.at_closer() {
                self.close(bracket);
                break;
            }
            items.extend(self.object_item());
        }
        ExprKind::Object(items)
    }

    /// Whether the token cannot be part of the object, whose `}` is then missing.
    fn is_past_object(&mut self, opener: usize, is_new_line: bool) -> bool {
        if is_new_line && self.infers_close_brace(opener, false) {
            return true;
        }
        let is_header = is_new_line
            && matches!(Shape::of(&self.text[self.token.start..]), Shape::Header { .. });
        let is_past = self.at(Kind::End)
            || (is_header && self.indent_at(self.token.start) <= self.indent_at(opener));
        self.unclosed_braces += usize::from(is_past);
        is_past
    }

    fn object_item(&mut self) -> Option<ObjectItem> {
        let key = self.object_key();
        let is_assigned = self.eat(Kind::Assign) || self.eat(Kind::Colon);
        let value = self.expression_if(is_assigned, "`=` after the key");
        while !self.eat(Kind::Comma) && !self.at(Kind::Newline) && !self.at_closer() {
            self.expected("`,`, a new line or `}`");
            self.skip_one();
        }
        (!matches!(key.kind, ExprKind::Missing)).then_some(ObjectItem { key, value })
    }

    fn object_key(&mut self) -> Expr {
        let first = self.token;
        let mut key = self.expression();
        if first.kind == Kind::Name && self.previous.end == first.end {
            let value = self.text[first.start..first.end].into();
            let spelling = Spelling::plain(self.placement.is_some());
            key.kind = ExprKind::String(StringLiteral { value, content: key.range, spelling });
        }
        key
    }

    fn for_expression(&mut self, bracket: Bracket) -> ExprKind {
        let (bindings, collection) = self.for_header();
        let has_colon = self.eat(Kind::Colon);
        let mut value = self.expression_if(has_colon, "`:` after the collection");
        let (mut key, mut is_grouped) = (None, false);
        if bracket.closer == Kind::CloseBrace {
            let has_arrow = self.eat(Kind::Arrow);
            key = Some(value);
            value = self.expression_if(has_arrow, "`=>` and a value after the key");
            is_grouped = self.eat(Kind::Ellipsis);
        } else if matches!(self.token.kind, Kind::Arrow | Kind::Ellipsis) {
            self.error(
                self.token_range(),
                "only a `for` in braces has keys; this one makes a list",
            );
        }
        let condition = self.eat_word("if").then(|| self.expression());
        self.close(bracket);
        ExprKind::For(Box::new(For { bindings, collection, key, value, is_grouped, condition }))
    }

    /// `for k, v in collection`
    pub(super) fn for_header(&mut self) -> (Bindings, Expr) {
        self.bump();
        let mut bindings = Bindings { key: None, value: self.name("a name after `for`") };
        if self.eat(Kind::Comma) {
            let value = self.name("a name after `,`");
            bindings = Bindings { key: Some(bindings.value), value };
        }
        let has_in = self.eat_word("in");
        (bindings, self.expression_if(has_in, "`in` and a collection"))
    }

    fn open(&mut self, closer: Kind, noun: &'static str) -> Bracket {
        let skipped_newlines = mem::replace(&mut self.skips_newlines, true);
        let start = self.token.start;
        self.bump();
        Bracket { start, closer, noun, skipped_newlines }
    }

    /// Like `open`, for a bracket at `start` that is already consumed.
    pub(super) fn enter(&mut self, start: usize, closer: Kind, noun: &'static str) -> Bracket {
        let skipped_newlines = mem::replace(&mut self.skips_newlines, true);
        if self.at(Kind::Newline) {
            self.move_to(self.token.start);
            self.advance();
        }
        Bracket { start, closer, noun, skipped_newlines }
    }

    pub(super) fn close(&mut self, bracket: Bracket) {
        while !self.at_closer() {
            self.expected(format_args!("`{}`", bracket.closer_text()));
            self.skip_one();
        }
        if !self.at(bracket.closer) {
            return self.abandon(bracket);
        }
        self.skips_newlines = bracket.skipped_newlines;
        self.bump();
    }

    fn abandon(&mut self, bracket: Bracket) {
        let (start, closer, noun) = (bracket.start, bracket.closer_text(), bracket.noun);
        self.error(start..start + 1, format_args!("expected `{closer}` to close this {noun}"));
        self.skips_newlines = bracket.skipped_newlines;
        self.resume_at(self.cut_off_point());
    }
}
