//! Go to definition.

use super::Document;
use crate::text::{Span, TextRange, TextSize};

pub(crate) struct Navigation {
    /// What the cursor is on.
    pub(crate) origin: TextRange,
    pub(crate) targets: Vec<Span>,
}

pub(crate) fn definition(_document: &Document<'_>, _offset: TextSize) -> Option<Navigation> {
    None
}
