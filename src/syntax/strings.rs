//! How text is spelled in strings: reading escapes, writing them, and tracing a value back to them.

use std::{borrow::Cow, fmt::Write, iter::successors, ops::Range};

use super::{lexer, text_range};
use crate::text::TextRange;

/// Writes `text` as a quoted string of native syntax, in which nothing is interpolated.
pub(crate) fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in escape_markers(text).chars() {
        match character {
            '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(character.escape_default()),
            _ if character.is_control() => _ = write!(quoted, "\\u{:04x}", u32::from(character)),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

/// Quotes `text` for native syntax, or as a JSON string that is read as a template, so that nothing
/// in it is interpolated.
pub(crate) fn quote_for(is_json: bool, text: &str) -> String {
    if is_json { serde_json::Value::String(escape_markers(text)).to_string() } else { quote(text) }
}

pub(crate) fn is_identifier(text: &str) -> bool {
    !text.is_empty() && lexer::name_length(text) == text.len()
}

/// The escaping in `hcl-rs` misses a marker that follows another `$` or `%`, as in `${a} $${b}`.
fn escape_markers(text: &str) -> String {
    text.replace("${", "$${").replace("%{", "%%{")
}

/// The value of a template's text, and its first invalid escape, which is kept as written.
pub(super) fn decode(raw: &str, has_escapes: bool) -> (Cow<'_, str>, Option<Range<usize>>) {
    let bytes = raw.as_bytes();
    let (mut value, mut copied, mut invalid) = (String::new(), 0, None);
    for at in memchr::memchr2_iter(b'\\', b'{', bytes) {
        if bytes[at] == b'{' {
            if at >= copied + 2 && is_escaped_marker(&bytes[at - 2..]) {
                value += &raw[copied..at - 1];
                copied = at;
            }
        } else if has_escapes && at >= copied {
            match native_escape(&raw[at..]) {
                Some((character, length)) => {
                    value += &raw[copied..at];
                    value.push(character);
                    copied = at + length;
                }
                None => _ = invalid.get_or_insert(at..raw.ceil_char_boundary(at + 2)),
            }
        }
    }
    (if copied == 0 { raw.into() } else { (value + &raw[copied..]).into() }, invalid)
}

fn is_escaped_marker(bytes: &[u8]) -> bool {
    bytes.starts_with(b"$${") || bytes.starts_with(b"%%{")
}

/// The character and the length of the escape that `raw` starts with.
fn native_escape(raw: &str) -> Option<(char, usize)> {
    let by_code = |length| Some((char::from_u32(hexadecimal(raw.get(2..length)?)?)?, length));
    match raw.as_bytes() {
        [b'\\', b'n', ..] => Some(('\n', 2)),
        [b'\\', b'r', ..] => Some(('\r', 2)),
        [b'\\', b't', ..] => Some(('\t', 2)),
        [b'\\', same @ (b'"' | b'\\'), ..] => Some((char::from(*same), 2)),
        [b'\\', b'u', ..] => by_code(6),
        [b'\\', b'U', ..] => by_code(10),
        _ => None,
    }
}

fn hexadecimal(digits: &str) -> Option<u32> {
    digits.chars().try_fold(0, |value, digit| Some(value << 4 | digit.to_digit(16)?))
}

/// The escapes that separate a string as written from its value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Spelling {
    /// Whether native backslash escapes apply.
    pub(super) has_escapes: bool,
    /// Whether `$${` and `%%{` are escapes.
    pub(super) has_markers: bool,
    /// Whether the text is inside a JSON string, so that JSON's escapes apply as well.
    pub(super) is_in_json: bool,
}

impl Spelling {
    pub(crate) fn plain(is_in_json: bool) -> Spelling {
        Spelling { has_escapes: false, has_markers: false, is_in_json }
    }

    /// Where in `raw` a part of its `value` is written.
    pub(crate) fn locate(self, raw: &str, value: &str, part: Range<usize>) -> TextRange {
        Locator::new(self, raw, value).locate(raw, value, part)
    }

    /// Returns the position after the next character of `raw`.
    fn step(self, raw: &str, value: &str, from: Position) -> Option<Position> {
        let (character, length) = self.first_unit(&raw[from.in_raw..])?;
        // `<<-` and strip markers take away nothing but white space.
        let is_kept = !character.is_whitespace()
            || value.get(from.in_value..).is_some_and(|it| it.starts_with(character));
        let kept = if is_kept { character.len_utf8() } else { 0 };
        Some(Position { in_raw: from.in_raw + length, in_value: from.in_value + kept })
    }

    /// The first character of the value of `rest`, and its length as written.
    fn first_unit(self, rest: &str) -> Option<(char, usize)> {
        let first = rest.chars().next()?;
        if self.has_markers && is_escaped_marker(rest.as_bytes()) {
            return Some((first, 2));
        }
        native_escape(rest).filter(|_| self.has_escapes).or(Some((first, first.len_utf8())))
    }
}

/// One place in a string, as it is written and in its value.
#[derive(Debug, Clone, Copy, Default)]
struct Position {
    in_raw: usize,
    in_value: usize,
}

/// Traces many parts of one string's value back, without reading it from its start for each.
#[derive(Debug)]
pub(crate) struct Locator {
    spelling: Spelling,
    /// For a JSON string, its text without JSON's escapes. The milestones count in that text.
    json: Option<(String, Placement)>,
    milestones: Vec<Position>,
}

const CHARACTERS_PER_MILESTONE: usize = 32;

impl Locator {
    pub(crate) fn new(spelling: Spelling, raw: &str, value: &str) -> Locator {
        let json: Option<(String, _)> = spelling.is_in_json.then(|| {
            let decoded = serde_json::from_str(&format!("\"{raw}\"")).unwrap_or_default();
            (decoded, Placement::new(raw, 0))
        });
        let raw = json.as_ref().map_or(raw, |(decoded, _)| decoded);
        let positions = successors(Some(Position::default()), |it| spelling.step(raw, value, *it));
        let milestones = positions.step_by(CHARACTERS_PER_MILESTONE).collect();
        Locator { spelling, json, milestones }
    }

    /// `raw` and `value` are those that the locator was made of.
    pub(crate) fn locate(&self, raw: &str, value: &str, part: Range<usize>) -> TextRange {
        let raw = self.json.as_ref().map_or(raw, |(decoded, _)| decoded);
        let passed = self.milestones.partition_point(|it| it.in_value <= part.start);
        let (mut at, mut start) = (self.milestones[passed - 1], None);
        while let Some(next) = self.spelling.step(raw, value, at)
            && (start.is_none() || at.in_value < part.end)
        {
            if next.in_value > part.start && start.is_none() {
                start = Some(at.in_raw);
                if part.is_empty() {
                    break;
                }
            }
            at = next;
        }
        let found = start.unwrap_or(at.in_raw)..at.in_raw;
        match &self.json {
            Some((_, placement)) => placement.range(found),
            None => text_range(found),
        }
    }
}

/// Where the value of a JSON string is written in its file.
#[derive(Debug)]
pub(super) struct Placement {
    /// An offset in the value and its offset in the file: at the start, and after each escape.
    anchors: Vec<(usize, usize)>,
}

impl Placement {
    /// `raw` is what stands between the quotes of a valid string, from `start` in the file.
    pub(super) fn new(raw: &str, start: usize) -> Placement {
        let mut anchors = vec![(0, start)];
        let (mut offset, mut value_offset) = (0, 0);
        while let Some(plain) = raw.get(offset..).and_then(|rest| rest.find('\\')) {
            let escape = &raw[offset + plain..];
            let code = escape.strip_prefix("\\u").and_then(|rest| hexadecimal(rest.get(..4)?));
            let (length, value_length) = match code.map(char::from_u32) {
                None => (2, 1),
                Some(Some(character)) => (6, character.len_utf8()),
                // The first half of a surrogate pair.
                Some(None) => (12, 4),
            };
            offset += plain + length;
            value_offset += plain + value_length;
            anchors.push((value_offset, start + offset));
        }
        Placement { anchors }
    }

    pub(super) fn range(&self, range: Range<usize>) -> TextRange {
        let place = |offset: usize| {
            let (value, file) = self.anchors[self.anchors.partition_point(|it| it.0 <= offset) - 1];
            file + offset - value
        };
        text_range(place(range.start)..place(range.end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_of_a_long_string_is_located() {
        for (is_in_json, written) in [(false, r"é\n$${"), (true, r"\u00e9\\n$${")] {
            let spelling = Spelling { has_escapes: true, has_markers: true, is_in_json };
            let (raw, value) = (format!("  {written}").repeat(50), "é\n${".repeat(50));
            let (locator, length) = (Locator::new(spelling, &raw, &value), 2 + written.len());
            for index in 0..50 {
                let found = locator.locate(&raw, &value, 5 * index..5 * (index + 1));
                assert_eq!(found, text_range(length * index + 2..length * (index + 1)));
            }
        }
    }
}
