//! Quoted strings, heredocs and template files, read to a flat list of pieces.

mod assembly;

use std::{borrow::Cow, mem, ops::Range};

use assembly::{Directive, Piece, Pieces};
use memchr::memchr_iter;

use super::{Parser, recovery::Checkpoint};
use crate::syntax::{
    Expr, ExprKind, StringLiteral, layout,
    lexer::{self, Kind},
    strings::{self, Spelling},
};

/// The kind of string that a `${` or `%{` stands in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Host {
    Quoted,
    Lines,
}

impl<'a> Parser<'a> {
    pub(in crate::syntax) fn whole_template(&mut self) -> Expr {
        let start = self.token.end;
        let mut pieces = Pieces::default();
        self.lines(None, &mut pieces);
        let content = start..self.text.len();
        self.is_quiet = !self.errors.is_empty();
        let kind = self.assemble(pieces, content.clone(), self.spelling(false));
        Expr { range: self.range(content), kind }
    }

    pub(super) fn quoted(&mut self) -> ExprKind {
        let opener = self.token_range();
        let mut pieces = Pieces::default();
        let mut plain = None;
        while !self.is_halted {
            let start = self.token.end;
            let end = lexer::quoted_text_end(self.text, start);
            let text = self.quoted_text(start..end);
            self.move_to(end);
            let is_last = !self.at_sequence();
            if is_last && start == opener.end {
                plain = Some(text);
            } else if start < end {
                pieces.push_text(text, start..end);
            }
            if is_last {
                break;
            }
            self.sequence(Host::Quoted, &mut pieces);
        }
        let content = opener.end..self.token.end;
        let is_closed = self.text[content.end..].starts_with('"');
        if !is_closed {
            self.error(
                opener.start..content.end,
                "expected `\"` on this line to close this string",
            );
        }
        let spelling = self.spelling(true);
        let kind = match plain {
            Some(text) => ExprKind::String(self.literal(&text, content.clone(), spelling)),
            None => self.assemble(pieces, content.clone(), spelling),
        };
        self.previous.start = opener.start;
        self.resume_at(content.end + usize::from(is_closed));
        kind
    }

    fn quoted_text(&mut self, range: Range<usize>) -> Cow<'a, str> {
        let (text, bad_escape) = strings::decode(&self.text[range.clone()], true);
        if let Some(bad) = bad_escape {
            let message = "invalid escape; use `\\\\` for a backslash, or `\\n`, `\\r`, \
                           `\\t`, `\\\"`, `\\uNNNN` or `\\UNNNNNNNN`";
            self.error(range.start + bad.start..range.start + bad.end, message);
        }
        text
    }

    pub(super) fn heredoc(&mut self) -> ExprKind {
        let (start, opener) = (self.token.start, self.token_text().trim_end());
        let marker = opener.trim_start_matches(['<', '-']);
        let content_start = self.token.end;
        let checkpoint = self.checkpoint(content_start);
        let mut pieces = Pieces::default();
        let closer = self.lines(Some(marker), &mut pieces);
        if closer.is_none() {
            self.unclosed_heredoc(start..start + opener.len(), marker, checkpoint, &mut pieces);
        }
        let mut content = content_start..self.token.end;
        if closer.is_none() && content.is_empty() {
            // The opener's line end is needed to end the argument.
            content = start + opener.len()..start + opener.len();
        }
        if opener.starts_with("<<-") {
            pieces.remove_indent();
        }
        let kind = self.assemble(pieces, content.clone(), self.spelling(false));
        self.previous.start = start;
        self.resume_at(closer.unwrap_or(content.end));
        kind
    }

    /// Reads the heredoc again, only as far as its lines look like its own.
    fn unclosed_heredoc(
        &mut self,
        opener: Range<usize>,
        marker: &str,
        content: Checkpoint,
        pieces: &mut Pieces<'a>,
    ) {
        let last_line = self.text.rsplit('\n').next().unwrap_or_default();
        if self.token.end == self.text.len() && last_line.trim() == marker {
            return self.error(opener, "expected a new line after this heredoc's closing marker");
        }
        let message = "expected this heredoc's marker on a line of its own to close it";
        self.error(opener.clone(), message);
        if self.rewind(content) {
            self.error(opener.clone(), message);
            let end = self.end_by_layout(opener.end).max(self.token.end);
            *pieces = Pieces::default();
            self.up_to(end, |parser| parser.lines(None, pieces));
        }
    }

    /// Reads up to the line that holds only `marker`, and gives the end of that line.
    fn lines(&mut self, marker: Option<&str>, pieces: &mut Pieces<'a>) -> Option<usize> {
        while self.token.end < self.text.len() && !self.is_halted {
            if self.at_sequence() {
                // A template file has no arguments, whose ends would let the next error through.
                self.is_quiet &= marker.is_some();
                self.sequence(Host::Lines, pieces);
                continue;
            }
            let start = self.token.end;
            let mut end = lexer::line_text_end(self.text, start);
            let text = &self.text[start..end];
            if text.ends_with('\n')
                && Some(text.trim()) == marker
                && self.text[..start].ends_with('\n')
            {
                return Some(lexer::line_end(self.text, start));
            }
            if self.cuts_heredocs && marker.is_some() && layout::opened_marker(text) == marker {
                return None;
            }
            let is_lone = |at: &usize| !self.text[start + at..].starts_with("\r\n");
            match memchr_iter(b'\r', text.as_bytes()).find(is_lone) {
                Some(at) if marker.is_some() => {
                    let message = "a carriage return must be followed by a line feed";
                    self.error(start + at..start + at + 1, message);
                }
                // HCL stops reading a template file here, and takes the rest as text.
                Some(_) => end = self.text.len(),
                None => {}
            }
            pieces.push_text(strings::decode(&self.text[start..end], false).0, start..end);
            self.move_to(end);
        }
        None
    }

    fn at_sequence(&self) -> bool {
        matches!(self.text.as_bytes()[self.token.end..], [b'$' | b'%', b'{', ..])
    }

    /// Reads `${…}` or `%{…}`. One that is not closed is given no more than the rest of its line.
    fn sequence(&mut self, host: Host, pieces: &mut Pieces<'a>) {
        let start = self.token.end;
        let strips = self.text[start + 2..].starts_with('~');
        let opener = start..start + 2 + usize::from(strips);
        if strips {
            pieces.strip_before();
        }
        self.move_to(opener.end);
        let skipped_newlines = mem::replace(&mut self.skips_newlines, true);
        let checkpoint = self.checkpoint(opener.end);
        let depth = self.depth;
        self.depth += pieces.depth;
        let mut piece = self.sequence_inside(opener.clone());
        if self.at_sequence_end(host) {
            pieces.push(piece, self.at(Kind::StripBrace));
        } else {
            let end = lexer::line_end(self.text, start);
            self.spend(end - start);
            let has_left_line = self.token.end > end;
            if has_left_line && self.rewind(checkpoint) {
                piece = self.up_to(end, |parser| parser.sequence_inside(opener.clone()));
            }
            self.skip_rest_of_sequence(host, opener, end);
            pieces.push(piece, false);
        }
        (self.skips_newlines, self.depth) = (skipped_newlines, depth);
    }

    /// A `}` that ends a line cannot be followed by the rest of a quoted string. If it also starts
    /// the line, it is a block's.
    fn at_sequence_end(&self, host: Host) -> bool {
        let is_alone_on_line = || {
            self.cut_off_point() < self.token.start
                && matches!(lexer::token_at(self.text, self.token.end).0, Kind::Newline | Kind::End)
        };
        matches!(self.token.kind, Kind::CloseBrace | Kind::StripBrace)
            && !(host == Host::Quoted && is_alone_on_line())
    }

    fn sequence_inside(&mut self, opener: Range<usize>) -> Piece<'a> {
        self.previous = opener.clone();
        self.advance();
        if self.text[opener.start..].starts_with('$') {
            return Piece::Interpolation(self.expression());
        }
        let range = opener.start..self.token.end;
        let directive = if self.at_word("for") {
            let (bindings, collection) = self.for_header();
            Directive::For(Box::new(bindings), collection)
        } else if self.eat_word("if") {
            Directive::If(self.expression())
        } else if self.eat_word("else") {
            Directive::Else
        } else if self.eat_word("endif") {
            Directive::EndIf
        } else if self.eat_word("endfor") {
            Directive::EndFor
        } else {
            self.expected("`if`, `else`, `endif`, `for` or `endfor`; for a plain `%{` write `%%{`");
            return Piece::Unreadable;
        };
        Piece::Directive(Box::new(directive), range)
    }

    /// The rest may be another language's, as in `${HOME:-/root}`, so it is not read as tokens.
    fn skip_rest_of_sequence(&mut self, host: Host, opener: Range<usize>, line_end: usize) {
        let start = self.token.start;
        let rest = self.text.get(start..line_end).unwrap_or_default();
        let marker = &self.text[opener.start..=opener.start];
        let length = if let Some(brace) = rest.find('}') {
            let message =
                format!("expected `}}`; for a plain `{marker}{{` write `{marker}{marker}{{`");
            self.error(self.token_range(), message);
            brace + 1
        } else {
            self.error(opener, format_args!("expected `}}` to close this `{marker}{{`"));
            rest.rfind('"').filter(|_| host == Host::Quoted).unwrap_or(rest.len())
        };
        if !self.is_halted {
            self.move_to(start);
            self.move_to(start + length);
        }
    }

    fn spelling(&self, has_escapes: bool) -> Spelling {
        Spelling { has_escapes, has_markers: true, is_in_json: self.placement.is_some() }
    }

    fn literal(&self, text: &str, content: Range<usize>, spelling: Spelling) -> StringLiteral {
        StringLiteral { value: text.into(), content: self.range(content), spelling }
    }
}
