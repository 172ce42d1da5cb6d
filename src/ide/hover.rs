//! Hover.

use super::Document;
use crate::text::{Span, TextRange, TextSize};

pub(crate) struct Hover {
    pub(crate) range: TextRange,
    pub(crate) markdown: String,
}

/// What hover needs from outside the analysis.
pub(crate) struct Surroundings<'a> {
    /// The percent-encoded URI, with `#L…`, that opens a place.
    pub(crate) link: &'a dyn Fn(&Span) -> String,
    pub(crate) now: std::time::SystemTime,
}

pub(crate) fn hover(_: &Document<'_>, _offset: TextSize, _: &Surroundings<'_>) -> Option<Hover> {
    None
}
