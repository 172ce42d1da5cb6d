//! Texts and places in them. Offsets are bytes; lines and columns exist only at the edges.

mod lines;

use std::{
    cmp::Ordering,
    fmt,
    hash::{Hash, Hasher},
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

pub(crate) use lines::{ColumnUnit, LineColumn};
pub(crate) use text_size::{TextRange, TextSize};

/// One version of one file.
pub(crate) struct Source {
    path: PathBuf,
    text: String,
    line_starts: OnceLock<Box<[TextSize]>>,
}

impl Source {
    pub(crate) fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Arc<Source> {
        Arc::new(Source { path: path.into(), text: text.into(), line_starts: OnceLock::new() })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn span(self: &Arc<Self>, range: TextRange) -> Span {
        Span { source: Arc::clone(self), range }
    }

    /// Where to show what concerns the file as a whole.
    pub(crate) fn first_line(self: &Arc<Self>) -> Span {
        self.span(self.line_range(0))
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}

/// A range together with the very text it was measured in, so it can never be read against
/// another version of the file. Spans compare by path and range.
#[derive(Debug, Clone)]
pub(crate) struct Span {
    pub(crate) source: Arc<Source>,
    pub(crate) range: TextRange,
}

impl Span {
    pub(crate) fn path(&self) -> &Path {
        self.source.path()
    }

    pub(crate) fn text(&self) -> &str {
        &self.source.text()[self.range]
    }

    /// Another range of the same text.
    pub(crate) fn with_range(&self, range: TextRange) -> Span {
        self.source.span(range)
    }

    pub(crate) fn contains(&self, other: &Span) -> bool {
        self.range.contains_range(other.range) && self.path() == other.path()
    }

    /// Whether a cursor is inside the span or at one of its ends.
    pub(crate) fn touches(&self, path: &Path, offset: TextSize) -> bool {
        self.range.contains_inclusive(offset) && self.path() == path
    }

    fn key(&self) -> (&std::ffi::OsStr, TextSize, TextSize) {
        (self.path().as_os_str(), self.range.start(), self.range.end())
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Span) -> bool {
        self.range == other.range && self.key() == other.key()
    }
}

impl Eq for Span {}

impl Hash for Span {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl Ord for Span {
    fn cmp(&self, other: &Span) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl PartialOrd for Span {
    fn partial_cmp(&self, other: &Span) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
