//! Texts and places in them. Offsets are bytes; lines and columns exist only at the edges.

mod edit;
mod lines;
mod retyping;
mod spelling;

use std::{
    cmp::Ordering,
    fmt,
    hash::{Hash, Hasher},
    path::Component,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

pub(crate) use edit::{Edit, apply_edits};
pub(crate) use lines::{ColumnUnit, LineColumn};
pub(crate) use retyping::{Retyping, common_start};
pub(crate) use spelling::{NameIndex, near_miss, nearest_name, nearest_names, plain_typo_of};
pub(crate) use text_size::{TextRange, TextSize};

/// One version of one file.
pub(crate) struct Source {
    path: PathBuf,
    text: String,
    /// Where the file has bytes that are not UTF-8.
    stray_bytes: Box<[TextSize]>,
    line_starts: OnceLock<Box<[TextSize]>>,
    is_ascii: OnceLock<bool>,
}

impl Source {
    pub(crate) fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Arc<Source> {
        Source::with_stray_bytes(path.into(), text.into(), Vec::new())
    }

    /// Each byte that is not UTF-8 becomes one `?`, so that offsets stay those of the file.
    pub(crate) fn from_bytes(path: impl Into<PathBuf>, bytes: Vec<u8>) -> Arc<Source> {
        let bytes = match String::from_utf8(bytes) {
            Ok(text) => return Source::new(path, text),
            Err(error) => error.into_bytes(),
        };
        let (mut text, mut stray_bytes) = (String::new(), Vec::new());
        for chunk in bytes.utf8_chunks() {
            text += chunk.valid();
            for _ in chunk.invalid() {
                stray_bytes.push(TextSize::of(&text));
                text.push('?');
            }
        }
        Source::with_stray_bytes(path.into(), text, stray_bytes)
    }

    fn with_stray_bytes(path: PathBuf, text: String, stray_bytes: Vec<TextSize>) -> Arc<Source> {
        let stray_bytes = stray_bytes.into();
        Arc::new(Source {
            path,
            text,
            stray_bytes,
            line_starts: OnceLock::new(),
            is_ascii: OnceLock::new(),
        })
    }

    /// Whether both have the same text, with the same stray bytes.
    pub(crate) fn is_like(&self, other: &Source) -> bool {
        self.text == other.text && self.stray_bytes == other.stray_bytes
    }

    /// Whether the text differs from the file's bytes.
    pub(crate) fn is_lossy(&self) -> bool {
        !self.stray_bytes.is_empty()
    }

    /// The places where it does.
    pub(crate) fn stray_bytes(&self) -> impl Iterator<Item = TextRange> {
        self.stray_bytes.iter().map(|&start| TextRange::at(start, TextSize::new(1)))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// False for a text that was given on the command line or in a setting.
    pub(crate) fn is_file(&self) -> bool {
        !self.path.as_os_str().is_empty()
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn span(self: &Arc<Self>, range: TextRange) -> Span {
        Span { source: Arc::clone(self), range }
    }

    /// For a range that another parser gives.
    pub(crate) fn byte_span(self: &Arc<Self>, range: std::ops::Range<usize>) -> Span {
        let offset = |index| TextSize::new(self.text.floor_char_boundary(index) as u32);
        self.span(TextRange::new(offset(range.start), offset(range.end)))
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

/// A class for the characters of a name in a pattern. It compiles much sooner than Unicode's `\w`.
pub(crate) const NAME_CHARACTER: &str = r"[0-9A-Za-z_\x{80}-\x{10FFFF}]";

/// `path` as seen from `folder`, with `/` on every platform.
pub(crate) fn relative_path(path: &Path, folder: &Path) -> String {
    let relative = pathdiff::diff_paths(path, folder).unwrap_or_else(|| path.to_owned());
    relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// As [`Path::starts_with`] for clean paths, and much faster.
pub(crate) fn is_inside(path: &Path, folder: &Path) -> bool {
    let bytes = |it| Path::as_os_str(it).as_encoded_bytes();
    bytes(path).starts_with(bytes(folder)) && path.starts_with(folder)
}

/// At most `most` of the items, and then one such as "3 more".
pub(crate) fn cut_short(items: impl ExactSizeIterator<Item = String>, most: usize) -> Vec<String> {
    let more = (items.len() > most).then(|| format!("{} more", items.len() - most));
    items.take(most).chain(more).collect()
}

/// As in "a, b and 3 more".
pub(crate) fn listed(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let shown = cut_short(items, most);
    let (named, more) = shown.split_at(shown.len().min(most));
    [&[named.join(", ")], more].concat().join(" and ")
}

/// As the engines clean a path: by its text, before any link is followed.
pub(crate) fn without_dots(path: &Path) -> PathBuf {
    let mut clean = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(clean.pop()),
            other => clean.push(other),
        }
    }
    clean
}

/// Users' text for a terminal: control characters, line feeds aside, are spelt out.
pub(crate) fn printable(text: &str) -> String {
    let is_control =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().fold(String::new(), |mut shown, character| {
        match character != '\n' && is_control(character) {
            true => shown.extend(character.escape_default()),
            false => shown.push(character),
        }
        shown
    })
}

/// As [`printable`], but tabs stay too.
pub(crate) fn printable_script(text: &str) -> String {
    text.split('\t').map(printable).collect::<Vec<_>>().join("\t")
}

/// `name` if it is free, or else with the first number after it that makes it so.
pub(crate) fn numbered(name: &str, separator: char, is_free: impl Fn(&str) -> bool) -> String {
    let mut free = name.to_owned();
    for number in 2.. {
        if is_free(&free) {
            break;
        }
        free = format!("{name}{separator}{number}");
    }
    free
}
