//! Why a script did not parse: a fault of its own, or something that the parser cannot do.

use std::{ops::Range, sync::LazyLock};

use brush_parser::{ParseError, SourcePosition, Token, TokenizerError};
use regex::Regex;

use super::Fragment;

/// The parser is slow, and its time doubles with each level of some constructs.
const MAX_SCRIPT_BYTES: usize = 1 << 20;
const MAX_BRACKET_DEPTH: usize = 10;
const MAX_BLOCK_DEPTH: usize = 64;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Unparsed {
    /// A syntax error that bash reports too. The message quotes nothing but the shell's own words.
    Syntax { range: Range<usize>, message: String },
    /// A heredoc that never ends, placed at the `<<` and its marker. bash takes all the rest as the
    /// heredoc.
    UnclosedHeredoc(Range<usize>),
    /// The script is beyond the parser, and may well be valid.
    Beyond,
}

/// Counts brackets whether or not they are quoted, since the text has no tokens yet.
pub(super) fn is_affordable(text: &str) -> bool {
    let mut depth = 0usize;
    text.len() <= MAX_SCRIPT_BYTES
        && text.bytes().all(|byte| {
            match byte {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            depth <= MAX_BRACKET_DEPTH
        })
}

/// The openers that nothing closes before the end of `tokens`, outermost first. `None` where they
/// nest too deep.
pub(super) fn open_blocks(tokens: &[Token]) -> Option<Vec<&Token>> {
    let (mut open, mut starts_command) = (Vec::<&Token>::new(), true);
    for (index, token) in tokens.iter().enumerate() {
        let follows_function_name = index >= 2 && tokens[index - 2].to_str() == "function";
        let (text, is_operator) = (token.to_str(), matches!(token, Token::Operator(..)));
        let counts = is_operator || starts_command || text == "{" && follows_function_name;
        if counts && open.last().and_then(|it| closer(it.to_str())) == Some(text) {
            open.pop();
        } else if counts && closer(text).is_some() {
            open.push(token);
        }
        let cases = open.iter().filter(|it| matches!(it.to_str(), "case" | "(")).count();
        if open.len() > MAX_BLOCK_DEPTH || cases > MAX_BRACKET_DEPTH {
            return None;
        }
        starts_command =
            is_operator || counts && leads_to_command(text) || counts && is_closer(text);
    }
    Some(open)
}

fn closer(opener: &str) -> Option<&'static str> {
    match opener {
        "if" => Some("fi"),
        "case" => Some("esac"),
        "for" | "while" | "until" => Some("done"),
        "{" => Some("}"),
        "(" => Some(")"),
        _ => None,
    }
}

fn is_closer(word: &str) -> bool {
    matches!(word, "fi" | "esac" | "done" | "}" | ")")
}

pub(super) fn leads_to_command(word: &str) -> bool {
    matches!(
        word,
        "if" | "then" | "elif" | "else" | "while" | "until" | "do" | "{" | "(" | "!" | "time"
    )
}

/// Whether the last token is a reserved word that cannot stand there. The parser blames the next.
fn ends_astray(tokens: &[Token]) -> bool {
    let Some((Token::Word(word, _), before)) = tokens.split_last() else { return false };
    let starts_command = before
        .last()
        .is_none_or(|it| matches!(it, Token::Operator(..)) || leads_to_command(it.to_str()));
    let open = open_blocks(before).unwrap_or_default().pop().map(Token::to_str);
    let fits = match &**word {
        "then" | "elif" | "else" => open == Some("if"),
        "do" => open.and_then(closer) == Some("done"),
        word => !is_closer(word) || open.and_then(closer) == Some(word),
    };
    let previous = before.iter().map(Token::to_str).rfind(|it| *it != "\n");
    let lacks_command = previous.is_some_and(leads_to_command) && ends_commands(word);
    starts_command && (!fits || lacks_command)
}

fn ends_commands(word: &str) -> bool {
    is_closer(word) || matches!(word, "else" | "elif")
}

/// Whether the text has syntax that bash takes and the parser refuses or misreads.
fn has_unsupported_syntax(text: &str) -> bool {
    static UNSUPPORTED: LazyLock<Regex> = LazyLock::new(|| {
        let constructs = [
            r"(^|[;&|({]|\b(do|then|else))\s*(select|coproc)\s",
            r"\bfor\s*\(\([^)]*;;",
            r"\bfor\s[^\n;]*(;\s*|\n\s*)\{\s",
            r"\bfor\s+\w+\s+in\s*;",
            r"\$\([^)]*\bcase\s",
            r"\$\([^)\n]*<<",
            r"[$\\]\$'",
            r"\$\{[^}\n]*['#][^}\n]*'",
            r"\$\{[\s|]",
        ];
        Regex::new(&format!("(?m){}", constructs.join("|"))).expect("the pattern is valid")
    });
    UNSUPPORTED.is_match(text)
}

impl Fragment {
    pub(super) fn lexical_fault(&self, script: &str, error: &TokenizerError) -> Unparsed {
        let unclosed = |position: &SourcePosition, what: &str| {
            let start = self.offset(position);
            let message = format!("this {what} is never closed");
            Unparsed::Syntax { range: start..script.ceil_char_boundary(start + 1), message }
        };
        match error {
            _ if has_unsupported_syntax(script) => Unparsed::Beyond,
            TokenizerError::UnterminatedSingleQuote(at)
            | TokenizerError::UnterminatedAnsiCQuote(at)
            | TokenizerError::UnterminatedDoubleQuote(at) => unclosed(at, "quote"),
            TokenizerError::UnterminatedBackquote(at) => unclosed(at, "backquote"),
            TokenizerError::UnterminatedExpansion => last_unclosed(script, "$(", '(', ')'),
            TokenizerError::UnterminatedVariable => last_unclosed(script, "${", '{', '}'),
            // Within `$(…)`, the tokenizer takes a second blank after `<<` for the marker.
            TokenizerError::UnterminatedHereDocuments(markers, places)
                if !markers.split(',').any(|it| it.trim().is_empty()) =>
            {
                unclosed_heredoc(script, places)
            }
            _ => Unparsed::Beyond,
        }
    }

    pub(super) fn grammar_fault(
        &self,
        script: &str,
        tokens: &[Token],
        error: &ParseError,
    ) -> Unparsed {
        let index = match error {
            ParseError::ParsingNear(at) => {
                tokens.iter().position(|it| it.location().start.index == at.index)
            }
            _ => None,
        };
        let index = index.unwrap_or(tokens.len());
        let (before, culprit) = tokens.split_at(index - usize::from(ends_astray(&tokens[..index])));
        let mut words = before.iter().rev().filter(|it| it.to_str() != "\n");
        let (previous, open) = (words.next(), open_blocks(before).unwrap_or_default().pop());
        let shown = |token: &Token| {
            let text = token.to_str();
            let is_reserved = closer(text).is_some() || is_closer(text) || leads_to_command(text);
            match token {
                _ if text == "\n" => "the end of the line".to_owned(),
                Token::Word(..) if !is_reserved => "this word".to_owned(),
                _ => format!("`{text}`"),
            }
        };
        let (token, message) = match (culprit.first(), previous, open) {
            (Some(next), Some(previous), _)
                if leads_to_command(previous.to_str()) && ends_commands(next.to_str()) =>
            {
                (next, format!("no command stands between {} and {}", shown(previous), shown(next)))
            }
            (Some(next), Some(previous), _) if next.to_str() == "\n" => {
                (previous, "the line cannot end here".to_owned())
            }
            (Some(next), ..) => (next, format!("{} is not expected here", shown(next))),
            (None, _, Some(open)) => {
                let closer = closer(open.to_str()).unwrap_or_default();
                (open, format!("no `{closer}` closes this {}", shown(open)))
            }
            (None, Some(last), None) => {
                (last, format!("the script cannot end with {}", shown(last)))
            }
            (None, None, None) => return Unparsed::Beyond,
        };
        let range = self.token(script, token.location());
        let line = &script[script[..range.start].rfind('\n').map_or(0, |it| it + 1)..range.end];
        // bash reads a pattern, and the inside of `[[ ]]`, by rules of its own.
        if has_unsupported_syntax(script) || line.contains("=~") || line.contains("((") {
            return Unparsed::Beyond;
        }
        Unparsed::Syntax { range, message }
    }
}

/// The parser does not tell where the fault is, so this finds the last opener whose brackets never
/// balance.
fn last_unclosed(script: &str, opener: &str, open: char, close: char) -> Unparsed {
    let is_unclosed = |start: &usize| {
        let brackets = script[*start..].chars().filter(|it| [open, close].contains(it));
        let mut depths = brackets.scan(0, |depth, it| {
            *depth += if it == open { 1 } else { -1 };
            Some(*depth)
        });
        depths.all(|depth| depth > 0)
    };
    let start = script.rmatch_indices(opener).map(|it| it.0).find(is_unclosed);
    start.map_or(Unparsed::Beyond, |start| Unparsed::Syntax {
        range: start..start + opener.len(),
        message: format!("no `{close}` closes this `{opener}`"),
    })
}

/// `places` starts with the marker's line.
fn unclosed_heredoc(script: &str, places: &str) -> Unparsed {
    static OPENER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"<<-?[ \t]*[^\s<>|;&]+").expect("the pattern is valid"));
    let line = places.split(',').next().and_then(|it| it.parse::<usize>().ok()).unwrap_or(0);
    let earlier: usize =
        script.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    let opener = OPENER.find(script[earlier..].lines().next().unwrap_or_default());
    opener.map_or(Unparsed::Beyond, |it| {
        Unparsed::UnclosedHeredoc(earlier + it.start()..earlier + it.end())
    })
}
