//! From the parser's words to their parts.
//!
//! A word is read again from the script, since the parser's copy has lost white space.

use std::ops::Range;

use brush_parser::{
    ast,
    word::{self, Parameter, ParameterExpr, SpecialParameter, WordPiece, WordPieceWithSource},
};

use super::{Oddity, Word, WordPart, lower::Lowering, options};

impl Lowering<'_> {
    pub(super) fn word(&mut self, word: &ast::Word) -> Word {
        match &word.loc {
            Some(place) => self.word_at(self.range(place)),
            None => Word { range: 0..0, parts: vec![WordPart::Other] },
        }
    }

    pub(super) fn word_at(&mut self, range: Range<usize>) -> Word {
        let text = &self.script[range.clone()];
        let mut parts = Vec::new();
        if !text.contains(['$', '"', '\'', '`', '\\']) {
            parts.push(WordPart::Text(range.clone()));
        } else if let Ok(pieces) = word::parse(text, &options()) {
            self.pieces(&pieces, range.start, false, &mut parts);
        } else {
            parts.push(self.unread());
        }
        self.words.push(range.clone());
        Word { range, parts }
    }

    pub(super) fn heredoc(&mut self, heredoc: &ast::IoHereDocument) -> Word {
        let whole = heredoc.doc.loc.as_ref().map_or(0..0, |it| self.range(it));
        // The place holds the closing marker too.
        let body =
            self.script[whole.clone()].trim_end_matches('\n').rfind('\n').map_or(0, |it| it + 1);
        let range = whole.start..whole.start + body;
        let mut parts = Vec::new();
        match heredoc
            .requires_expansion
            .then(|| word::parse_heredoc(&self.script[range.clone()], &options()))
        {
            None => parts.push(WordPart::Text(range.clone())),
            Some(Ok(pieces)) => self.pieces(&pieces, range.start, true, &mut parts),
            Some(Err(_)) => parts.push(self.unread()),
        }
        Word { range, parts }
    }

    /// The pieces' places count from `base`.
    fn pieces(
        &mut self,
        pieces: &[WordPieceWithSource],
        base: usize,
        is_quoted: bool,
        parts: &mut Vec<WordPart>,
    ) {
        for piece in pieces {
            let range = base + piece.start_index..base + piece.end_index;
            let part = match &piece.piece {
                WordPiece::Text(_) => WordPart::Text(range),
                WordPiece::SingleQuotedText(_) => WordPart::Text(range.start + 1..range.end - 1),
                WordPiece::EscapeSequence(text) if text == "\\\n" => continue,
                WordPiece::EscapeSequence(_) => WordPart::Text(range.start + 1..range.end),
                WordPiece::DoubleQuotedSequence(inner)
                | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    self.pieces(inner, base, true, parts);
                    if !inner.is_empty() {
                        continue;
                    }
                    WordPart::Text(range.start..range.start)
                }
                WordPiece::ParameterExpansion(expansion) => {
                    self.parameter(expansion, range, is_quoted)
                }
                WordPiece::CommandSubstitution(_) => {
                    self.substitution(range.start + 2..range.end - 1)
                }
                WordPiece::BackquotedCommandSubstitution(_) => {
                    self.substitution(range.start + 1..range.end - 1)
                }
                WordPiece::AnsiCQuotedText(_)
                | WordPiece::TildeExpansion(_)
                | WordPiece::ArithmeticExpression(_) => WordPart::Other,
            };
            parts.push(part);
        }
    }

    fn substitution(&mut self, inside: Range<usize>) -> WordPart {
        self.script(inside).map_or_else(|_| self.unread(), |it| WordPart::Substitution(it.into()))
    }

    fn unread(&mut self) -> WordPart {
        self.has_unread_word = true;
        WordPart::Other
    }

    fn parameter(
        &mut self,
        expansion: &ParameterExpr,
        range: Range<usize>,
        is_quoted: bool,
    ) -> WordPart {
        use ParameterExpr as Expansion;

        let variable = |name: String| WordPart::Variable { name, is_quoted };
        if let Expansion::Parameter {
            parameter: Parameter::Named(name) | Parameter::NamedWithIndex { name, .. },
            ..
        } = expansion
            && name == "BASH_SOURCE"
        {
            self.oddities.push((range.clone(), Oddity::OwnFileName));
        }
        let bash_only = match expansion {
            Expansion::Parameter { indirect: true, .. } | Expansion::VariableNames { .. } => {
                "`${!name}`"
            }
            Expansion::Parameter { parameter, .. }
            | Expansion::ParameterLength { parameter, .. }
                if matches!(
                    parameter,
                    Parameter::NamedWithIndex { .. } | Parameter::NamedWithAllIndices { .. }
                ) =>
            {
                "an array"
            }
            Expansion::Parameter { parameter, .. } => {
                return match parameter {
                    Parameter::Named(name) => variable(name.clone()),
                    Parameter::Positional(number) => variable(number.to_string()),
                    Parameter::Special(SpecialParameter::AllPositionalParameters { .. }) => {
                        variable("@".to_owned())
                    }
                    Parameter::Special(SpecialParameter::ProcessId) => self.process_id(range),
                    _ => WordPart::Other,
                };
            }
            Expansion::MemberKeys { .. } => "an array",
            Expansion::Substring { .. } => "`${name:offset}`",
            Expansion::ReplaceSubstring { .. } => "`${name/old/new}`",
            Expansion::Transform { .. } => "`${name@operator}`",
            Expansion::UppercaseFirstChar { .. }
            | Expansion::UppercasePattern { .. }
            | Expansion::LowercaseFirstChar { .. }
            | Expansion::LowercasePattern { .. } => "changing the case of a variable",
            _ => return WordPart::Other,
        };
        // `${NAME/#\~/$HOME}` names the same folder as `$NAME`.
        let replaced = self.script[range.clone()].strip_prefix("${").and_then(|it| {
            let (name, rest) = it.split_once("/#\\~/")?;
            matches!(rest, "$HOME}" | "${HOME}}").then(|| variable(name.to_owned()))
        });
        self.bash_only(range, bash_only);
        replaced.unwrap_or(WordPart::Other)
    }

    pub(super) fn process_id(&mut self, range: Range<usize>) -> WordPart {
        let rest = &self.script[range.end..];
        let length = match rest.chars().next() {
            Some('(') => 1,
            Some(first) if first.is_ascii_alphabetic() => {
                rest.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(rest.len())
            }
            _ => 0,
        };
        if length > 0 && &self.script[range.clone()] == "$$" {
            self.oddities.push((range.start..range.end + length, Oddity::ProcessIdBeforeName));
        }
        WordPart::Other
    }
}
