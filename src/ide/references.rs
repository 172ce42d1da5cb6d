//! Find references, and highlight them.

use super::Document;
use crate::text::{Span, TextSize};

pub(crate) struct Mention {
    pub(crate) span: Span,
    pub(crate) is_declaration: bool,
}

pub(crate) fn references(_document: &Document<'_>, _offset: TextSize) -> Vec<Mention> {
    Vec::new()
}

/// Those in the document itself.
pub(crate) fn highlights(_document: &Document<'_>, _offset: TextSize) -> Vec<Mention> {
    Vec::new()
}
