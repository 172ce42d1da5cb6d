//! HCL's native and JSON syntax, parsed to one tree with real spans.
//!
//! Parsing never fails: it gives a tree and a list of faults, and a fault costs only the construct
//! it is in. This layer does not know Terraform's block types.

mod ast;

use std::sync::Arc;

pub(crate) use ast::*;

use crate::text::{Source, TextRange};

/// Deeper nesting is refused, so that no walk over a tree can overflow the stack.
pub(crate) const MAX_NESTING: usize = 256;

#[derive(Debug)]
pub(crate) struct Parse {
    pub(crate) body: Body,
    pub(crate) errors: Vec<SyntaxError>,
    /// Native syntax only, in order, each without its line end.
    pub(crate) comments: Vec<TextRange>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct SyntaxError {
    pub(crate) range: TextRange,
    pub(crate) message: String,
    /// The text may be valid, but nests deeper than [`MAX_NESTING`].
    pub(crate) is_limit: bool,
}

pub(crate) fn parse_native(_source: &Arc<Source>) -> Parse {
    todo!()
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
    _source: &Arc<Source>,
    _role: fn(&[BlockHeader], &str) -> JsonRole,
) -> Parse {
    todo!()
}

/// A whole text as one expression, such as the value of `--var`.
pub(crate) fn parse_expression(_text: &str) -> (Expr, Vec<SyntaxError>) {
    todo!()
}

/// A whole text as one template, as `templatefile` reads it.
pub(crate) fn parse_template(_text: &str) -> (Expr, Vec<SyntaxError>) {
    todo!()
}
