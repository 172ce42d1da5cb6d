//! The order at a glance: inlay hints, code lenses and the call hierarchy.

use super::Document;
use crate::text::{Span, TextRange, TextSize};

pub(crate) fn inlay_hints(_document: &Document<'_>, _range: TextRange) -> Vec<(TextSize, String)> {
    Vec::new()
}

pub(crate) fn code_lenses(_document: &Document<'_>) -> Vec<(TextRange, String)> {
    Vec::new()
}

/// A script instance.
pub(crate) struct HierarchyItem {
    pub(crate) address: String,
    pub(crate) detail: String,
    pub(crate) span: Span,
}

pub(crate) fn hierarchy_items(_document: &Document<'_>, _offset: TextSize) -> Vec<HierarchyItem> {
    Vec::new()
}

/// Each with the rule that says so.
pub(crate) fn waits_for(
    _root: &crate::analysis::Root,
    _address: &str,
) -> Vec<(HierarchyItem, Span)> {
    Vec::new()
}

pub(crate) fn awaited_by(
    _root: &crate::analysis::Root,
    _address: &str,
) -> Vec<(HierarchyItem, Span)> {
    Vec::new()
}
