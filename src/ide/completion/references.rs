use super::Completion;
use crate::{ide::Document, text::TextSize};

/// `None` where the cursor is at another kind of place.
pub(super) fn complete(_document: &Document<'_>, _offset: TextSize) -> Option<Vec<Completion>> {
    None
}
