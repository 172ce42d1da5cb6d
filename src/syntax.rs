//! HCL's native and JSON syntax, parsed to one tree with real spans.
//!
//! Parsing never fails: it gives a tree and a list of faults, and a fault costs only the construct
//! it is in. This layer does not know Terraform's block types.

mod ast;
pub(crate) mod edit;
#[cfg(any(test, fuzzing))]
pub(crate) mod invariants;
mod json;
mod layout;
mod lexer;
mod parser;
mod strings;
mod template_file;
#[cfg(test)]
mod tests;

use std::{fmt::Display, ops::Range, sync::Arc};

pub(crate) use ast::*;
use parser::Parser;
pub(crate) use strings::{Locator, Spelling, is_identifier, quote, quote_for};
pub(crate) use template_file::TemplateFile;

use crate::text::{Source, TextRange, TextSize};

/// Deeper nesting is refused, so that no walk over a tree can overflow the stack.
pub(crate) const MAX_NESTING: usize = 256;

/// A text with this many faults is not configuration, and more errors would help nobody.
const MAX_ERRORS: usize = 1000;

const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Debug)]
pub(crate) struct Parse {
    pub(crate) body: Body,
    pub(crate) errors: Vec<SyntaxError>,
    /// The comments of native syntax, in order, each without its line end.
    pub(crate) comments: Vec<TextRange>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct SyntaxError {
    pub(crate) range: TextRange,
    /// The message quotes none of the text, since any broken line may be part of a pasted secret.
    pub(crate) message: String,
    /// The text may be valid, but nests deeper than [`MAX_NESTING`].
    pub(crate) is_limit: bool,
}

impl SyntaxError {
    fn new(range: TextRange, message: impl Display) -> SyntaxError {
        SyntaxError { range, message: message.to_string(), is_limit: false }
    }

    fn too_deep(range: TextRange) -> SyntaxError {
        let message = format!("this nests more than {MAX_NESTING} levels deep");
        SyntaxError { range, message, is_limit: true }
    }
}

/// The keyword for a word that other languages use in its place, such as `False` or `None`.
pub(crate) fn keyword_meant(word: &str) -> Option<&'static str> {
    let spellings =
        [("true", "true"), ("false", "false"), ("null", "null"), ("none", "null"), ("nil", "null")];
    spellings.into_iter().find(|it| it.0.eq_ignore_ascii_case(word)).map(|it| it.1)
}

pub(crate) fn parse_native(source: &Arc<Source>) -> Parse {
    let parse = parse_file(Parser::new(source.text(), None), source);
    let cut = if parse.errors.is_empty() { None } else { parse_with_cut_heredocs(source) };
    cut.filter(|cut| cut.errors.len() <= parse.errors.len()).unwrap_or(parse)
}

/// A heredoc that is not closed yet ends at the marker of the next one, which is often valid. This
/// reads such a heredoc as unclosed. It returns `None` if there is none.
pub(crate) fn parse_with_cut_heredocs(source: &Arc<Source>) -> Option<Parse> {
    let parse = || parse_file(Parser::new(source.text(), None).cutting_heredocs(), source);
    layout::reopens_heredoc(source.text()).then(parse)
}

fn parse_file(mut parser: Parser<'_>, source: &Arc<Source>) -> Parse {
    let body = parser.file(source);
    parser.errors.sort_by_key(|error| error.range.start());
    Parse { body, errors: parser.errors, comments: parser.comments }
}

/// What a property of a JSON body stands for. JSON alone cannot tell, so the caller does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum JsonRole {
    Block {
        labels: usize,
    },
    /// An attribute whose strings and object keys are templates.
    Template,
    /// An attribute whose strings are plain text.
    Literal,
    /// An attribute whose strings and object keys hold native expressions, as in `depends_on`.
    Expression,
}

/// The kind and labels of a block that encloses a JSON property.
#[derive(Debug)]
pub(crate) struct BlockHeader {
    pub(crate) kind: Ident,
    pub(crate) labels: Vec<Ident>,
}

/// `role` is given the enclosing blocks, outermost first, and the property's name.
pub(crate) fn parse_json(
    source: &Arc<Source>,
    role: &dyn Fn(&[BlockHeader], &str) -> JsonRole,
) -> Parse {
    json::parse(source, role)
}

/// A whole text as one expression, such as the value of `--var`.
pub(crate) fn parse_expression(text: &str) -> (Expr, Vec<SyntaxError>) {
    let mut parser = Parser::new(text, None);
    (parser.whole_expression(), parser.errors)
}

fn parse_template(text: &str) -> (Expr, Vec<SyntaxError>) {
    let mut parser = Parser::new(text, None);
    (parser.whole_template(), parser.errors)
}

/// Files are far smaller than the 4 GiB that an offset can hold.
fn text_range(range: Range<usize>) -> TextRange {
    TextRange::new(TextSize::new(range.start as u32), TextSize::new(range.end as u32))
}
