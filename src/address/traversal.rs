//! An address as HCL reads it: names and keys, with blanks and comments between them.
//!
//! Where a typo leaves no doubt about what was meant, reading goes on, so a fix can be offered.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use super::{AddressError, InstanceKey};

pub(super) enum AddressStep<'a> {
    Name(&'a str),
    Key(InstanceKey),
}

pub(super) struct Traversal<'a> {
    pub(super) steps: Vec<AddressStep<'a>>,
    /// The first fault. With one, `steps` are what was plainly meant, or else empty.
    pub(super) error: Option<AddressError>,
}

pub(super) fn read(text: &str) -> Traversal<'_> {
    let mut reader = Reader::new(text);
    let steps = reader.steps().unwrap_or_default();
    Traversal { steps, error: reader.error }
}

/// The first name of `text`, and where the second stands, which may be yet to be typed.
pub(super) fn first_names(text: &str) -> Option<(&str, Range<usize>)> {
    let mut reader = Reader::new(text);
    let first = reader.name();
    reader.eat('.').then(|| {
        let second = reader.name();
        let end = text.len() - reader.rest.len();
        (first, end - second.len()..end)
    })
}

const KEY_FORMS: &str = "a key is a whole number, as in `[0]`, or a string, as in `[\"name\"]`";

struct Reader<'a> {
    rest: &'a str,
    error: Option<AddressError>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str) -> Reader<'a> {
        Reader { rest: text.strip_prefix('\u{feff}').unwrap_or(text), error: None }
    }

    fn steps(&mut self) -> Option<Vec<AddressStep<'a>>> {
        let first = self.name();
        if first.is_empty() {
            return self.give_up("it must start with a name, such as `coder_script` or `module`");
        }
        let mut steps = vec![AddressStep::Name(first)];
        loop {
            if self.eat('.') {
                steps.push(self.after_dot()?);
            } else if self.eat('[') {
                steps.push(AddressStep::Key(self.key()?));
                if !self.eat(']') {
                    self.note("the key needs a closing `]`");
                }
            } else {
                return match self.rest.chars().next() {
                    None => Some(steps),
                    Some(',') => self.give_up("each selector needs a string of its own"),
                    Some(other) => {
                        self.give_up(format!("expected `.` or `[`, not `{}`", other.escape_debug()))
                    }
                };
            }
        }
    }

    fn after_dot(&mut self) -> Option<AddressStep<'a>> {
        if self.eat('*') {
            return Some(AddressStep::Key(self.splat()));
        }
        if let Ok(index) = self.take_while(|it| it.is_ascii_digit()).parse() {
            self.note(format!("an index goes in brackets, as in `[{index}]`"));
            return Some(AddressStep::Key(InstanceKey::Index(index)));
        }
        match self.name() {
            "" => self.give_up("a name must follow the `.`"),
            name => Some(AddressStep::Name(name)),
        }
    }

    fn key(&mut self) -> Option<InstanceKey> {
        if self.eat('*') {
            Some(self.splat())
        } else if self.eat('"') {
            self.string('"')
        } else if self.eat('\'') {
            self.note("a key takes double quotes, as in `[\"name\"]`");
            self.string('\'')
        } else if self.rest.starts_with(|first: char| first.is_ascii_digit()) {
            let number = self.take_while(|it| it.is_ascii_digit() || ".eE+-".contains(it));
            whole_number(number).map(InstanceKey::Index).or_else(|| self.give_up(KEY_FORMS))
        } else {
            let name = self.name();
            self.note(KEY_FORMS);
            (!name.is_empty() && self.rest.starts_with(']')).then(|| name_key(name))
        }
    }

    fn splat(&mut self) -> InstanceKey {
        self.note("`*` is not a key; leave the key out to select every instance");
        InstanceKey::None
    }

    fn string(&mut self, quote: char) -> Option<InstanceKey> {
        let mut value = String::new();
        loop {
            let Some(character) = self.next() else {
                return self.give_up("the key needs a closing `\"`");
            };
            match (character, self.rest.as_bytes()) {
                _ if character == quote => return Some(name_key(&value)),
                ('\\', _) => {
                    value.push(self.escape()?);
                    continue;
                }
                ('$', [b'$', b'{', ..]) | ('%', [b'%', b'{', ..]) => {
                    value.extend([character, '{']);
                    self.rest = &self.rest[2..];
                    continue;
                }
                ('$' | '%', [b'{', ..]) => self.note(format!(
                    "a key cannot hold a bare `{character}{{`; in the selector's value it is \
                     `{character}{character}{{`"
                )),
                ('\n' | '\r', _) => self.note(
                    "a key cannot hold a raw line break; in the selector's value it is \
                     `\\n` or `\\r`",
                ),
                _ => {}
            }
            value.push(character);
        }
    }

    fn escape(&mut self) -> Option<char> {
        let character = match self.next() {
            Some('n') => Some('\n'),
            Some('r') => Some('\r'),
            Some('t') => Some('\t'),
            Some(same @ ('"' | '\\')) => Some(same),
            Some('u') => self.code_point(4),
            Some('U') => self.code_point(8),
            _ => None,
        };
        character.or_else(|| {
            self.give_up(
                "the key has an invalid escape; in the selector's value a backslash is `\\\\`",
            )
        })
    }

    fn code_point(&mut self, digits: usize) -> Option<char> {
        let code = (0..digits).try_fold(0, |code, _| Some(code << 4 | self.next()?.to_digit(16)?));
        char::from_u32(code?)
    }

    /// Empty if there is none.
    fn name(&mut self) -> &'a str {
        self.skip_trivia();
        if !self.rest.starts_with(|first| first == '_' || unicode_ident::is_xid_start(first)) {
            return "";
        }
        self.take_while(|next| next == '-' || unicode_ident::is_xid_continue(next))
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.skip_trivia();
        self.rest.strip_prefix(wanted).map(|rest| self.rest = rest).is_some()
    }

    fn skip_trivia(&mut self) {
        loop {
            self.rest = match self.rest.as_bytes() {
                [b' ' | b'\t' | b'\n', ..] | [b'\r', b'\n', ..] => &self.rest[1..],
                [b'#', ..] | [b'/', b'/', ..] => self.rest.trim_start_matches(|it| it != '\n'),
                [b'/', b'*', ..] => match self.rest[2..].split_once("*/") {
                    Some((_, rest)) => rest,
                    None => return,
                },
                _ => return,
            };
        }
    }

    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn take_while(&mut self, accepts: impl Fn(char) -> bool) -> &'a str {
        let length = self.rest.find(|next| !accepts(next)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn note(&mut self, message: impl Into<String>) {
        self.error.get_or_insert_with(|| AddressError::new(message));
    }

    fn give_up<T>(&mut self, message: impl Into<String>) -> Option<T> {
        self.note(message);
        None
    }
}

fn name_key(text: &str) -> InstanceKey {
    InstanceKey::Name(text.nfc().collect())
}

/// The value of a number such as `30e-1`, if it is whole and fits Go's `int`.
fn whole_number(text: &str) -> Option<u64> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent: i32 = exponent.parse().ok().filter(|_| !text.ends_with('.'))?;
    let digits = [whole, fraction].concat();
    let significant = digits.trim_end_matches('0');
    let value = significant.chars().try_fold(0u64, |value, digit| {
        Some(value.saturating_mul(10).saturating_add(digit.to_digit(10)?.into()))
    })?;
    if value == 0 {
        return Some(0);
    }
    let zeros = i64::from(exponent) + whole.len() as i64 - significant.len() as i64;
    let value = value.saturating_mul(10u64.saturating_pow(zeros.try_into().ok()?));
    i64::try_from(value).is_ok().then_some(value)
}
