//! The tokens of native syntax. Every byte belongs to exactly one.
//!
//! The lexer has no state: the parser knows whether code or a template's text comes next, and asks
//! for one or the other.

use memchr::{memchr, memchr3, memmem};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Space,
    Comment,
    Newline,
    Name,
    Number,
    Quote,
    /// `<<MARKER` or `<<-MARKER`, with its line end.
    Heredoc,
    OpenBrace,
    CloseBrace,
    /// `~}`
    StripBrace,
    OpenBracket,
    CloseBracket,
    OpenParen,
    CloseParen,
    Comma,
    Dot,
    Ellipsis,
    Colon,
    DoubleColon,
    Question,
    Assign,
    Arrow,
    Bang,
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Plus,
    Minus,
    Star,
    Slash,
    Percent,
    /// A `/*` that nothing closes.
    OpenComment,
    Unknown,
    /// A template's text. This and the next three come only from `edit::tokens`.
    Text,
    CloseQuote,
    /// `${` or `%{`, with its `~`.
    OpenCode,
    /// The `}` or `~}` that goes with it.
    CloseCode,
    /// The end of the text, or of all that an unclosed bracket can hold. It has no length.
    End,
}

/// The kind and the end of the token of code that starts at `start`.
#[inline]
pub(super) fn token_at(text: &str, start: usize) -> (Kind, usize) {
    let rest = &text.as_bytes()[start..];
    let (kind, length) = match rest {
        [] => (Kind::End, 0),
        [b' ' | b'\t', ..] => (Kind::Space, count(rest, |byte| matches!(byte, b' ' | b'\t'))),
        [b'\n', ..] => (Kind::Newline, 1),
        [b'\r', b'\n', ..] => (Kind::Newline, 2),
        [b'0'..=b'9', ..] => (Kind::Number, number_length(rest)),
        [b'#', ..] | [b'/', b'/', ..] => (Kind::Comment, line_end(text, start) - start),
        [b'/', b'*', inside @ ..] => match memmem::find(inside, b"*/") {
            Some(length) => (Kind::Comment, length + 4),
            None => (Kind::OpenComment, line_end(text, start) - start),
        },
        [b'"', ..] => (Kind::Quote, 1),
        [b'{', ..] => (Kind::OpenBrace, 1),
        [b'}', ..] => (Kind::CloseBrace, 1),
        [b'~', b'}', ..] => (Kind::StripBrace, 2),
        [b'[', ..] => (Kind::OpenBracket, 1),
        [b']', ..] => (Kind::CloseBracket, 1),
        [b'(', ..] => (Kind::OpenParen, 1),
        [b')', ..] => (Kind::CloseParen, 1),
        [b',', ..] => (Kind::Comma, 1),
        [b'.', b'.', b'.', ..] => (Kind::Ellipsis, 3),
        [b'.', ..] => (Kind::Dot, 1),
        [b':', b':', ..] => (Kind::DoubleColon, 2),
        [b':', ..] => (Kind::Colon, 1),
        [b'?', ..] => (Kind::Question, 1),
        [b'=', b'=', ..] => (Kind::Equal, 2),
        [b'=', b'>', ..] => (Kind::Arrow, 2),
        [b'=', ..] => (Kind::Assign, 1),
        [b'!', b'=', ..] => (Kind::NotEqual, 2),
        [b'!', ..] => (Kind::Bang, 1),
        [b'|', b'|', ..] => (Kind::Or, 2),
        [b'&', b'&', ..] => (Kind::And, 2),
        [b'<', b'<', ..] => return heredoc_opener(text, start),
        [b'<', b'=', ..] => (Kind::LessOrEqual, 2),
        [b'<', ..] => (Kind::Less, 1),
        [b'>', b'=', ..] => (Kind::GreaterOrEqual, 2),
        [b'>', ..] => (Kind::Greater, 1),
        [b'+', ..] => (Kind::Plus, 1),
        [b'-', ..] => (Kind::Minus, 1),
        [b'*', ..] => (Kind::Star, 1),
        [b'/', ..] => (Kind::Slash, 1),
        [b'%', ..] => (Kind::Percent, 1),
        _ => match name_length(&text[start..]) {
            0 => return (Kind::Unknown, text.ceil_char_boundary(start + 1)),
            length => (Kind::Name, length),
        },
    };
    (kind, start + length)
}

/// The end of the text that starts at `start` in a quoted string: before a quote, a line end, `${`
/// or `%{`.
pub(super) fn quoted_text_end(text: &str, start: usize) -> usize {
    let bytes = text.as_bytes();
    let mut end = start;
    loop {
        end += count(&bytes[end..], |b| !matches!(b, b'"' | b'\\' | b'$' | b'%' | b'\n' | b'\r'));
        end += match &bytes[end..] {
            [] | [b'"' | b'\n' | b'\r', ..] | [b'$' | b'%', b'{', ..] => return end,
            [b'\\', b'"' | b'\\', ..] => 2,
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => 3,
            _ => 1,
        };
    }
}

/// The end of the text that starts at `start` in a heredoc or template file: before `${` or `%{`,
/// or after the line end.
pub(super) fn line_text_end(text: &str, start: usize) -> usize {
    let bytes = text.as_bytes();
    let mut end = start;
    while let Some(length) = memchr3(b'$', b'%', b'\n', &bytes[end..]) {
        end += length;
        end += match &bytes[end..] {
            [b'\n', ..] => return end + 1,
            [_, b'{', ..] => return end,
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => 3,
            // HCL ends a piece here too, which keeps a strip marker from reaching this byte.
            [_, _, b'\n', ..] | [_, _, b'\r', b'\n', ..] => return end + 2,
            _ => 1,
        };
    }
    text.len()
}

/// Where the line that holds `offset` ends, before its `\n` or `\r\n`.
pub(super) fn line_end(text: &str, offset: usize) -> usize {
    let rest = &text.as_bytes()[offset..];
    match memchr(b'\n', rest) {
        Some(length) => offset + length - usize::from(rest[..length].ends_with(b"\r")),
        None => text.len(),
    }
}

/// The length of the name that `text` starts with, or zero.
#[inline]
pub(super) fn name_length(text: &str) -> usize {
    if !text.starts_with(|first| first == '_' || unicode_ident::is_xid_start(first)) {
        return 0;
    }
    let ascii = count(text.as_bytes(), |b| b.is_ascii_alphanumeric() || matches!(b, b'_' | b'-'));
    if text.as_bytes().get(ascii).is_none_or(u8::is_ascii) {
        return ascii;
    }
    text.find(|next| next != '-' && !unicode_ident::is_xid_continue(next)).unwrap_or(text.len())
}

/// Like HCL, this takes all of `1.2.3` as one token, which the parser then refuses.
fn number_length(bytes: &[u8]) -> usize {
    let (mut seen, mut length) = (0, 0);
    loop {
        seen += match &bytes[seen..] {
            [b'0'..=b'9' | b'.', ..] => 1,
            [b'e' | b'E', b'0'..=b'9', ..] => 2,
            [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 3,
            _ => return length,
        };
        if bytes[seen - 1] != b'.' {
            length = seen;
        }
    }
}

/// An opener with no marker, or with more on its line, is unknown.
fn heredoc_opener(text: &str, start: usize) -> (Kind, usize) {
    let marker = start + if text[start..].starts_with("<<-") { 3 } else { 2 };
    let end = marker + name_length(&text[marker..]);
    match &text.as_bytes()[end..] {
        [b'\n', ..] if end > marker => (Kind::Heredoc, end + 1),
        [b'\r', b'\n', ..] if end > marker => (Kind::Heredoc, end + 2),
        _ => (Kind::Unknown, end),
    }
}

#[inline]
fn count(bytes: &[u8], accepts: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|&byte| !accepts(byte)).unwrap_or(bytes.len())
}
