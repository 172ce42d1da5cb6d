//! The native parser's cursor: tokens, ranges, errors and limits. The grammar is in the submodules.
//!
//! Valid text is read once, with one token of lookahead, and indentation plays no part. Only after
//! a fault does the parser look at the layout of lines or read anything again, and that work is
//! rationed, so time is linear in the text.

mod body;
mod collection;
mod expression;
mod recovery;
mod template;

use std::{fmt::Display, mem, ops::Range};

use smol_str::SmolStr;

use super::{
    BYTE_ORDER_MARK, Expr, Ident, MAX_ERRORS, MAX_NESTING, SyntaxError,
    layout::Shape,
    lexer::{self, Kind},
    strings::Placement,
};
use crate::text::TextRange;

#[derive(Debug, Clone, Copy)]
struct Token {
    kind: Kind,
    start: usize,
    end: usize,
}

pub(super) struct Parser<'a> {
    /// The text, which is temporarily cut short to keep an unclosed construct from reading on.
    text: &'a str,
    /// Where the text stands in its file, if it is the value of a JSON string.
    placement: Option<&'a Placement>,
    token: Token,
    /// What was consumed last.
    previous: Range<usize>,
    /// Where the latest line end starts, or zero if it was moved back over.
    last_line_end: usize,
    /// Inside most brackets a line end is trivia.
    skips_newlines: bool,
    depth: usize,
    /// Where the attribute or block being read starts.
    item_start: usize,

    pub(super) errors: Vec<SyntaxError>,
    pub(super) comments: Vec<TextRange>,
    /// Every token read, trivia included.
    #[cfg(any(test, fuzzing))]
    pub(super) tokens: Vec<Range<usize>>,

    /// Counts faults, reported or not.
    faults: usize,
    /// The current item already has an error, and any more would likely follow from it.
    is_quiet: bool,
    /// Where the latest item with a fault ends.
    broken_item_end: Option<usize>,
    /// Counts the `{` of this top-level item that were never closed.
    unclosed_braces: usize,
    /// How many `{` may still be closed by indentation. This is zero on a first parse.
    braces_to_infer: usize,
    /// How many more bytes recovery may look at.
    recovery_budget: usize,
    /// A limit was reached, and the rest of the text is left unread.
    is_halted: bool,
    /// Whether a heredoc that holds an opener with its own marker counts as unclosed.
    cuts_heredocs: bool,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a str, placement: Option<&'a Placement>) -> Parser<'a> {
        let has_mark = placement.is_none() && text.starts_with(BYTE_ORDER_MARK);
        let start = if has_mark { BYTE_ORDER_MARK.len_utf8() } else { 0 };
        let mut parser = Parser {
            text,
            placement,
            token: Token { kind: Kind::Space, start: 0, end: start },
            previous: start..start,
            last_line_end: 0,
            skips_newlines: false,
            depth: 0,
            item_start: start,
            errors: Vec::new(),
            comments: Vec::new(),
            #[cfg(any(test, fuzzing))]
            tokens: Vec::new(),
            faults: 0,
            is_quiet: false,
            broken_item_end: None,
            unclosed_braces: 0,
            braces_to_infer: 0,
            recovery_budget: recovery::budget(text),
            is_halted: false,
            cuts_heredocs: false,
        };
        parser.record(0..start);
        parser
    }

    /// A parser for a text that lies `depth` levels deep in another.
    pub(super) fn at_depth(self, depth: usize) -> Parser<'a> {
        Parser { depth, ..self }
    }

    pub(super) fn cutting_heredocs(self) -> Parser<'a> {
        Parser { cuts_heredocs: true, ..self }
    }

    pub(super) fn whole_expression(&mut self) -> Expr {
        self.skips_newlines = true;
        self.advance();
        let expr = self.expression();
        if self.token.start < self.text.len() {
            self.expected("the end of the expression");
        }
        expr
    }

    fn at(&self, kind: Kind) -> bool {
        self.token.kind == kind
    }

    fn at_word(&self, word: &str) -> bool {
        self.at(Kind::Name) && self.token_text() == word
    }

    fn at_line_end(&self) -> bool {
        matches!(self.token.kind, Kind::Newline | Kind::End)
    }

    /// Whether the token closes any open bracket, not just the innermost.
    fn at_closer(&self) -> bool {
        use Kind::{CloseBrace, CloseBracket, CloseParen, End, StripBrace};
        matches!(self.token.kind, CloseBrace | CloseBracket | CloseParen | StripBrace | End)
    }

    fn token_text(&self) -> &'a str {
        &self.text[self.token.start..self.token.end]
    }

    fn token_range(&self) -> Range<usize> {
        self.token.start..self.token.end
    }

    fn bump(&mut self) {
        self.previous = self.token_range();
        self.advance();
    }

    fn eat(&mut self, kind: Kind) -> bool {
        let is_there = self.at(kind);
        if is_there {
            self.bump();
        }
        is_there
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.at_word(word) && self.eat(Kind::Name)
    }

    /// Consumes a name. A missing one is empty, at the place where it would be typed.
    fn name(&mut self, what: &str) -> Ident {
        if !self.at(Kind::Name) {
            self.expected(what);
            return Ident { text: SmolStr::default(), range: self.range_from(self.previous.end) };
        }
        let name = Ident { text: self.token_text().into(), range: self.range(self.token_range()) };
        self.bump();
        name
    }

    /// Reads the next token that is not trivia.
    fn advance(&mut self) {
        let mut start = self.token.end;
        while !self.is_halted {
            let (kind, end) = lexer::token_at(self.text, start);
            if kind == Kind::Newline {
                self.last_line_end = start;
                if self.skips_newlines && Shape::of(&self.text[end..]).is_item() {
                    break;
                }
            }
            self.record(start..end);
            match kind {
                Kind::Space => {}
                Kind::Newline if self.skips_newlines => {}
                Kind::Comment => self.comments.push(self.range(start..end)),
                _ => {
                    self.token = Token { kind, start, end };
                    if kind == Kind::OpenComment {
                        self.spend(self.text.len() - start);
                    }
                    return;
                }
            }
            start = end;
        }
        self.token = Token { kind: Kind::End, start, end: start };
    }

    /// Moves to `offset` without reading there. Text passed over counts as one token; text moved
    /// back over is forgotten.
    fn move_to(&mut self, offset: usize) {
        if offset < self.token.end {
            self.spend(self.token.end - offset);
            if self.last_line_end >= offset {
                self.last_line_end = 0;
            }
            let start = self.range(offset..offset).start();
            self.comments.truncate(self.comments.partition_point(|it| it.start() < start));
            #[cfg(any(test, fuzzing))]
            {
                self.tokens.truncate(self.tokens.partition_point(|it| it.start < offset));
                self.tokens.last_mut().into_iter().for_each(|it| it.end = it.end.min(offset));
            }
        } else {
            self.record(self.token.end..offset);
        }
        self.token = Token { kind: Kind::End, start: offset, end: offset };
    }

    /// Takes everything before `offset` as consumed, and reads on from there.
    fn resume_at(&mut self, offset: usize) {
        self.move_to(offset);
        self.previous = self.previous.start.min(offset)..offset;
        self.advance();
    }

    #[cfg(any(test, fuzzing))]
    fn record(&mut self, token: Range<usize>) {
        self.tokens.extend((!token.is_empty()).then_some(token));
    }

    #[cfg(not(any(test, fuzzing)))]
    fn record(&mut self, _token: Range<usize>) {}

    fn range(&self, range: Range<usize>) -> TextRange {
        match self.placement {
            Some(placement) => placement.range(range),
            None => super::text_range(range),
        }
    }

    /// Returns the range from `start` to the end of what was consumed.
    fn range_from(&self, start: usize) -> TextRange {
        self.range(start..self.previous.end.max(start))
    }

    /// Parses one level deeper. Past the limit the parser halts, so `parse` finds only the end.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth > MAX_NESTING && !self.is_halted {
            self.errors.push(SyntaxError::too_deep(self.range(self.previous.clone())));
            self.halt();
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn halt(&mut self) {
        self.is_halted = true;
        self.faults += 1;
        self.token.kind = Kind::End;
    }

    fn error(&mut self, range: Range<usize>, message: impl Display) {
        self.faults += 1;
        if !mem::replace(&mut self.is_quiet, true) && !self.is_halted {
            self.errors.push(SyntaxError::new(self.range(range), message));
            if self.errors.len() >= MAX_ERRORS {
                self.halt();
            }
        }
    }

    /// Reports that the token is not `what`. A line end cannot be underlined, so there the error
    /// goes on the token before.
    fn expected(&mut self, what: impl Display) {
        let range = self.token_range();
        match self.token.kind {
            Kind::OpenComment => {
                self.error(range.start..range.start + 2, "expected `*/` to close this comment");
            }
            Kind::Unknown => self.error(range, unknown_token_message(self.token_text(), &what)),
            _ if self.at_line_end() => {
                self.error(self.previous.clone(), format_args!("expected {what}"));
            }
            _ => self.error(range, format_args!("expected {what}")),
        }
    }
}

fn unknown_token_message(token: &str, expected: &dyn Display) -> String {
    match token.chars().next().unwrap_or_default() {
        '<' => "a heredoc starts with a marker such as `<<EOT`, with nothing after it".to_owned(),
        '\'' | '`' | '‘' | '’' | '“' | '”' => {
            "strings take straight double quotes: `\"`".to_owned()
        }
        '$' => "`${` works only inside a string; here write the expression alone".to_owned(),
        ';' => "unexpected `;`; a new line is what ends an argument".to_owned(),
        '&' | '|' => format!("there is no operator `{token}`; did you mean `{token}{token}`?"),
        other if other.is_ascii_graphic() => format!("expected {expected}"),
        other => format!("expected {expected}, not the character U+{:04X}", u32::from(other)),
    }
}
