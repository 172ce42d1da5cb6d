//! Completion. Each kind of place has a file, and the first that recognises the cursor answers.

mod presets;
mod references;
mod rules;

use super::Document;
use crate::{
    model::Cursor,
    text::{TextRange, TextSize},
};

#[derive(Debug, Clone)]
pub(crate) struct Completion {
    pub(crate) label: String,
    pub(crate) kind: CompletionKind,
    pub(crate) detail: Option<String>,
    /// On the cursor's line, and around the cursor.
    pub(crate) range: TextRange,
    /// Replaces `range`. The editor matches what is typed in `range` against it too, or against
    /// `label` where there is a snippet.
    pub(crate) text: String,
    /// `text` with tab stops, for editors that take them.
    pub(crate) snippet: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CompletionKind {
    Script,
    Module,
    Resource,
    Variable,
    Argument,
    Value,
    Keyword,
    Snippet,
}

/// The best first.
pub(crate) fn completions(document: &Document<'_>, offset: TextSize) -> Vec<Completion> {
    let cursor = &Cursor::new(&document.file, offset);
    if cursor.is_in_comment() {
        return Vec::new();
    }
    rules::complete(document, cursor)
        .or_else(|| presets::complete(document, cursor))
        .or_else(|| document.general_features.then(|| references::complete(document, cursor))?)
        .unwrap_or_default()
}
