//! How text is spelled in strings: reading escapes, writing them, and tracing a value back to them.

use std::{borrow::Cow, fmt::Write, ops::Range};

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
#[derive(Debug, Clone, Copy)]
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
        if self.is_in_json {
            let decoded: String = serde_json::from_str(&format!("\"{raw}\"")).unwrap_or_default();
            let inner = Spelling { is_in_json: false, ..self }.locate(&decoded, value, part);
            return Placement::new(raw, 0).range(inner.into());
        }
        let (mut offset, mut value_offset, mut start) = (0, 0, None);
        while let Some((character, length)) = self.first_unit(&raw[offset..])
            && (start.is_none() || value_offset < part.end)
        {
            // `<<-` and strip markers take away nothing but white space.
            let is_kept = !character.is_whitespace()
                || value.get(value_offset..).is_some_and(|it| it.starts_with(character));
            value_offset += if is_kept { character.len_utf8() } else { 0 };
            if value_offset > part.start && start.is_none() {
                start = Some(offset);
                if part.is_empty() {
                    break;
                }
            }
            offset += length;
        }
        text_range(start.unwrap_or(offset)..offset)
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

/// Where the value of a JSON string is written in its file.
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
