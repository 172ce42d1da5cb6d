//! Refactorings. Quick fixes come with their diagnostics.

use super::Document;
use crate::{diagnostics::Fix, text::TextRange};

pub(crate) fn actions(_document: &Document<'_>, _selection: TextRange) -> Vec<Fix> {
    Vec::new()
}
