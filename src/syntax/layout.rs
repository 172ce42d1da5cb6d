//! What a line looks like on its own. Recovery goes by this where brackets have failed.

use super::{
    MAX_NESTING,
    lexer::{line_end, name_length, quoted_text_end},
};

const BLANKS: [char; 2] = [' ', '\t'];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// `name =`
    Attribute,
    /// `kind "label" {`
    Header {
        has_labels: bool,
    },
    /// The line starts with `}`.
    CloseBrace,
    /// The line starts with `]` or `)`.
    CloseBracket,
    Other,
}

impl Shape {
    /// The shape of the line that `text` starts with.
    pub(super) fn of(text: &str) -> Shape {
        let text = text.trim_start_matches(BLANKS);
        let (name, rest) = text.split_at(name_length(text));
        let rest = rest.trim_start_matches(BLANKS);
        match (name, rest.as_bytes()) {
            ("", [b'}', ..]) => Shape::CloseBrace,
            ("", [b']' | b')', ..]) => Shape::CloseBracket,
            ("", _) | (_, [b'=', b'=' | b'>', ..]) => Shape::Other,
            (_, [b'=', ..]) => Shape::Attribute,
            _ if is_keyword(name) => Shape::Other,
            _ => Shape::after_block_kind(rest),
        }
    }

    fn after_block_kind(mut rest: &str) -> Shape {
        let mut has_labels = false;
        while !rest.starts_with('{') {
            let length = if rest.starts_with('"') {
                let end = quoted_text_end(rest, 1);
                if rest[end..].starts_with('"') { end + 1 } else { 0 }
            } else {
                name_length(rest)
            };
            if length == 0 || is_keyword(&rest[..length]) {
                return Shape::Other;
            }
            has_labels = true;
            rest = rest[length..].trim_start_matches(BLANKS);
        }
        Shape::Header { has_labels }
    }

    /// No valid line of a list, call, `for` or interpolation has such a shape.
    pub(super) fn is_item(self) -> bool {
        matches!(self, Shape::Attribute | Shape::Header { .. })
    }
}

/// Two words can follow each other in an expression only if one is such a keyword.
fn is_keyword(name: &str) -> bool {
    matches!(name, "for" | "in" | "if")
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Line {
    pub(super) start: usize,
    /// The offset before the line end.
    pub(super) end: usize,
    pub(super) indent: usize,
    pub(super) shape: Shape,
}

/// The lines after the one that holds `offset`, but for blank lines and comments.
pub(super) fn lines_after(text: &str, offset: usize) -> impl Iterator<Item = Line> {
    let mut next = offset;
    text[offset..].split_inclusive('\n').filter_map(move |line| {
        let start = next;
        next += line.len();
        let content = line.trim_start();
        let is_blank = content.is_empty() || content.starts_with('#') || content.starts_with("//");
        (start > offset && !is_blank).then(|| Line {
            start,
            end: start + line_end(line, 0),
            indent: indent(line),
            shape: Shape::of(line),
        })
    })
}

/// The width of the blanks that `line` starts with.
pub(super) fn indent(line: &str) -> usize {
    let blanks = line.chars().take_while(|next| BLANKS.contains(next));
    blanks.map(|blank| if blank == '\t' { 4 } else { 1 }).sum()
}

/// The marker of the heredoc whose opener the line seems to end with.
pub(super) fn opened_marker(line: &str) -> Option<&str> {
    let start = memchr::memrchr(b'<', line.as_bytes()).filter(|it| line[..*it].ends_with('<'))?;
    let marker = line[start + 1..].trim_end().trim_start_matches('-');
    (name_length(marker) == marker.len() && !marker.is_empty()).then_some(marker)
}

/// Whether a heredoc seems to hold the opener of another with the same marker.
pub(super) fn reopens_heredoc(text: &str) -> bool {
    let openers = memchr::memmem::find_iter(text.as_bytes(), b"<<");
    let mut openers =
        openers.filter(|at| text[*at..].lines().next().and_then(opened_marker).is_some());
    let (Some(first), Some(_)) = (openers.next(), openers.next()) else { return false };
    let mut open = Vec::new();
    text[first..].lines().any(|line| {
        // An opener in a comment, or in the text of a script, may never be closed.
        open.truncate(open.iter().position(|it| *it == line.trim()).unwrap_or(open.len()));
        let Some(marker) = opened_marker(line) else { return false };
        let is_reopened = open.contains(&marker);
        open.extend((open.len() < MAX_NESTING).then_some(marker));
        is_reopened
    })
}
