//! Shell scripts, lowered from `brush-parser`'s tree to the little that is asked of them.
//!
//! Ranges are bytes of the text. This layer knows neither Terraform nor Coder.

mod backtracking;
mod contained;
mod faults;
pub(crate) mod flow;
pub(crate) mod folders;
mod lower;
mod memo;
mod quoted;
#[cfg(test)]
mod tests;
mod words;

use std::{
    ops::Range,
    sync::{Arc, LazyLock},
};

use brush_parser::{ParserOptions, SourcePosition, SourceSpan};

pub(crate) use self::faults::Unparsed;
use self::memo::TextMemo;

pub(crate) struct Program {
    pub(crate) statements: Vec<Statement>,
    /// The oddities, in the order of the text.
    pub(crate) oddities: Vec<(Range<usize>, Oddity)>,
    /// The words at any depth, except heredocs.
    pub(crate) words: Vec<Range<usize>>,
    /// Whether the inside of a word did not parse. The parser finds only its end at first.
    pub(crate) has_unread_word: bool,
}

/// Code that parses, but may not be what was meant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Oddity {
    /// Syntax that only bash has, with a phrase that names it.
    BashOnly(&'static str),
    /// `$$` before a name or `(`. The range covers both.
    ProcessIdBeforeName,
    /// `2&>1` or `2>1`.
    RedirectToFileOne,
    /// `$BASH_SOURCE`, with nothing to fall back on.
    OwnFileName,
}

/// Pipelines with `&&` or `||` between them.
#[derive(Debug)]
pub(crate) struct Statement {
    pub(crate) pipelines: Vec<Pipeline>,
    /// The `&` that sends it to the background.
    pub(crate) ampersand: Option<Range<usize>>,
}

#[derive(Debug)]
pub(crate) struct Pipeline {
    /// Whether it runs after a success or after a failure. `None` for the first.
    pub(crate) needs_success: Option<bool>,
    pub(crate) is_negated: bool,
    pub(crate) commands: Vec<Command>,
}

#[derive(Debug)]
pub(crate) struct Command {
    pub(crate) kind: CommandKind,
    pub(crate) redirects: Vec<Redirect>,
    /// The range of a simple command's words, or of another command's first token.
    pub(crate) range: Range<usize>,
}

#[derive(Debug)]
pub(crate) enum CommandKind {
    /// A simple `[[ ]]` stands here as `[ ]`.
    Simple {
        assignments: Vec<(String, Word)>,
        words: Vec<Word>,
    },
    Group(Vec<Statement>),
    Subshell(Vec<Statement>),
    /// Conditions with their bodies. An `else` has no statement for its condition.
    If(Vec<(Vec<Statement>, Vec<Statement>)>),
    For {
        variable: String,
        values: Option<Vec<Word>>,
        body: Vec<Statement>,
    },
    /// The arms of a `case`, or the parts of another loop: each may or may not run.
    Maybe(Vec<Vec<Statement>>),
    Function(String, Arc<Command>),
}

#[derive(Debug)]
pub(crate) enum Redirect {
    /// Output goes into a file or a process.
    Write { descriptor: i32, target: Option<Word> },
    /// A `source` of `None` closes the descriptor, or is not a number.
    Duplicate { descriptor: i32, source: Option<i32> },
    /// A heredoc or a `<<<`.
    Input(Word),
}

#[derive(Debug, Clone)]
pub(crate) struct Word {
    pub(crate) range: Range<usize>,
    pub(crate) parts: Vec<WordPart>,
}

#[derive(Debug, Clone)]
pub(crate) enum WordPart {
    /// Literal text, without its quotes.
    Text(Range<usize>),
    /// `$NAME`, `$1` or `$@`.
    Variable {
        name: String,
        is_quoted: bool,
    },
    /// `$(…)`.
    Substitution(Arc<[Statement]>),
    Other,
}

impl Word {
    /// Its text, if it is one literal. `script` is what it was parsed from.
    pub(crate) fn literal<'a>(&self, script: &'a str) -> Option<&'a str> {
        match &self.parts[..] {
            [WordPart::Text(range)] => Some(&script[range.clone()]),
            _ => None,
        }
    }
}

impl Command {
    /// The lists of statements directly inside it.
    pub(crate) fn bodies(&self) -> Vec<&[Statement]> {
        match &self.kind {
            CommandKind::Simple { .. } => Vec::new(),
            CommandKind::Group(body)
            | CommandKind::Subshell(body)
            | CommandKind::For { body, .. } => {
                vec![body]
            }
            CommandKind::If(arms) => arms.iter().flat_map(|(a, b)| [&**a, &**b]).collect(),
            CommandKind::Maybe(bodies) => bodies.iter().map(|it| &**it).collect(),
            CommandKind::Function(_, body) => body.bodies(),
        }
    }

    pub(crate) fn words(&self) -> &[Word] {
        match &self.kind {
            CommandKind::Simple { words, .. } => words,
            _ => &[],
        }
    }
}

/// Parses a script as bash does.
pub(crate) fn parse(text: &str) -> Parsed {
    static PARSED: LazyLock<TextMemo<String, Parsed>> = LazyLock::new(TextMemo::default);
    PARSED.get(text, text.len(), || parse_anew(text).map(Arc::new))
}

type Parsed = Result<Arc<Program>, Unparsed>;

fn parse_anew(text: &str) -> Result<Program, Unparsed> {
    let mut lowering = lower::Lowering::new(text);
    let statements = lowering.script(0..text.len())?;
    Ok(lowering.finish(statements))
}

/// Whether a command could start right after a text.
pub(crate) fn starts_command(before: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default().trim_end();
    let last = line.rsplit([' ', '\t', ';']).next().unwrap_or_default();
    line.is_empty() || line.ends_with([';', '&', '|', '(', ')']) || faults::leads_to_command(last)
}

/// The first line of a script, where that names a program.
pub(crate) struct Shebang<'a> {
    /// The line's range, without the white space around it.
    pub(crate) range: Range<usize>,
    /// The program's name without its folder. After `env`, it is the program that `env` runs.
    pub(crate) program: &'a str,
}

impl Shebang<'_> {
    /// Looks past white space, as Coder's agent does and a kernel does not.
    pub(crate) fn of(script: &str) -> Option<Shebang<'_>> {
        let start = script.len() - script.trim_start().len();
        let line = script[start..].lines().next()?.trim_end();
        let words = line.strip_prefix("#!")?.split_whitespace();
        let mut names = words.map(|word| word.rsplit('/').next().unwrap_or(word));
        let program = names.find(|it| *it != "env" && !it.starts_with('-') && !it.contains('='))?;
        Some(Shebang { range: start..start + line.len(), program })
    }

    pub(crate) fn dialect(&self) -> Option<ShellDialect> {
        match self.program {
            "bash" => Some(ShellDialect::Bash),
            "sh" | "dash" => Some(ShellDialect::Posix),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ShellDialect {
    Bash,
    Posix,
}

fn options() -> ParserOptions {
    ParserOptions { tilde_expansion_at_word_start: false, ..ParserOptions::default() }
}

/// A part of the script that is parsed by itself. The parser counts characters from its start.
struct Fragment {
    range: Range<usize>,
    /// The byte offset of each character, or `None` for ASCII text.
    offsets: Option<Vec<usize>>,
}

impl Fragment {
    fn new(script: &str, range: Range<usize>) -> Fragment {
        let text = &script[range.clone()];
        let offsets = (!text.is_ascii()).then(|| text.char_indices().map(|it| it.0).collect());
        Fragment { range, offsets }
    }

    fn offset(&self, position: &SourcePosition) -> usize {
        let offset = self
            .offsets
            .as_ref()
            .map_or(Some(position.index), |all| all.get(position.index).copied());
        offset.map_or(self.range.end, |it| (self.range.start + it).min(self.range.end))
    }

    /// The parser's start of a token falls short by the line continuations before it.
    fn token(&self, script: &str, place: &SourceSpan) -> Range<usize> {
        let end = self.offset(&place.end);
        let mut text = &script[self.offset(&place.start).min(end)..end];
        while let Some(rest) = text.strip_prefix("\\\n").or(text.strip_prefix([' ', '\t', '\n'])) {
            text = rest;
        }
        end - text.len()..end
    }
}
