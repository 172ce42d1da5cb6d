//! Document and workspace symbols.

use crate::{
    config::{File, Module},
    text::{Span, TextRange},
};

pub(crate) struct Symbol {
    /// Never empty.
    pub(crate) name: String,
    pub(crate) kind: SymbolKind,
    pub(crate) span: Span,
    /// Inside `span`.
    pub(crate) name_range: TextRange,
    pub(crate) children: Vec<Symbol>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SymbolKind {
    Resource,
    Module,
    Variable,
    Local,
    Output,
    Block,
}

pub(crate) fn document_symbols(_file: &File) -> Vec<Symbol> {
    Vec::new()
}

/// The declarations that match what the user typed in the workspace's symbol search.
pub(crate) fn module_symbols(_module: &Module, _query: &str) -> Vec<Symbol> {
    Vec::new()
}
