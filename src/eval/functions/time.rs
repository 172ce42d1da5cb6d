//! Timestamps and durations.

use std::fmt::Write;

use chrono::{DateTime, Datelike, FixedOffset, SecondsFormat, TimeDelta, Timelike};

use super::Arguments;
use crate::eval::{Attempt, Stop, Value, fail};

pub(super) fn timecmp(arguments: &mut Arguments) -> Attempt<Value> {
    Ok(Value::integer(timestamp(&arguments[0])?.cmp(&timestamp(&arguments[1])?) as i64))
}

pub(super) fn timeadd(arguments: &mut Arguments) -> Attempt<Value> {
    let sum = timestamp(&arguments[0])?.checked_add_signed(duration(arguments[1].as_text()?)?);
    let sum = sum.filter(|it| (0..=9999).contains(&it.year())).ok_or(Stop::Unsupported)?;
    Ok(Value::string(&sum.to_rfc3339_opts(SecondsFormat::Secs, true)))
}

pub(super) fn formatdate(arguments: &mut Arguments) -> Attempt<Value> {
    let (mut rest, time) = (arguments[0].as_text()?, timestamp(&arguments[1])?);
    let mut text = String::new();
    while let Some(first) = rest.chars().next() {
        if let Some(after) = rest.strip_prefix("''") {
            text.push('\'');
            rest = after;
        } else if first == '\'' {
            rest = quoted(&rest[1..], &mut text)?;
        } else if first.is_ascii_alphabetic() {
            let after = rest.trim_start_matches(first);
            let field =
                field(&rest[..rest.len() - after.len()], time.offset().local_minus_utc() == 0)?;
            _ = write!(text, "{}", time.format(field));
            rest = after;
        } else {
            text.push(first);
            rest = &rest[first.len_utf8()..];
        }
    }
    Ok(Value::string(&text))
}

/// Copies up to the closing quote, and returns what follows it.
fn quoted<'a>(mut rest: &'a str, out: &mut String) -> Attempt<&'a str> {
    loop {
        let (text, after) = rest.split_once('\'').ok_or(Stop::Unsupported)?;
        out.push_str(text);
        let Some(after) = after.strip_prefix('\'') else { return Ok(after) };
        out.push('\'');
        rest = after;
    }
}

/// The `strftime` form of a run of one letter.
fn field(letters: &str, is_utc: bool) -> Attempt<&'static str> {
    Ok(match letters {
        "YYYY" => "%Y",
        "YY" => "%y",
        "MMMM" => "%B",
        "MMM" => "%b",
        "MM" => "%m",
        "M" => "%-m",
        "DD" => "%d",
        "D" => "%-d",
        "EEEE" => "%A",
        "EEE" => "%a",
        "hh" => "%H",
        "h" => "%-H",
        "HH" => "%I",
        "H" => "%-I",
        "AA" => "%p",
        "aa" => "%P",
        "mm" => "%M",
        "m" => "%-M",
        "ss" => "%S",
        "s" => "%-S",
        "Z" if is_utc => "Z",
        "ZZZ" if is_utc => "UTC",
        "Z" | "ZZZZZ" => "%:z",
        "ZZZ" | "ZZZZ" => "%z",
        _ => return fail("the format has an unknown field"),
    })
}

/// Each of the engines' functions tolerates different malformed timestamps, so only text with no
/// time in it is an error.
fn timestamp(value: &Value) -> Attempt<DateTime<FixedOffset>> {
    let text = value.as_text()?;
    if !text.contains('T') || !text.starts_with(|c: char| c.is_ascii_digit()) {
        return fail("an RFC 3339 timestamp is required");
    }
    let time = DateTime::parse_from_rfc3339(text).ok();
    let is_leap_second = |time: &DateTime<_>| time.nanosecond() >= 1_000_000_000;
    time.filter(|it| !is_leap_second(it) && text.is_ascii() && !text.ends_with('z'))
        .ok_or(Stop::Unsupported)
}

/// Parses Go's notation, such as `-1h30m` or `1.5s`.
fn duration(text: &str) -> Attempt<TimeDelta> {
    let is_numeral = |c: char| c.is_ascii_digit() || c == '.';
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Ok(TimeDelta::zero());
    }
    let mut total = 0i64;
    loop {
        let (amount, after) = rest.split_at(rest.find(|c| !is_numeral(c)).unwrap_or(rest.len()));
        let (unit, after) = after.split_at(after.find(is_numeral).unwrap_or(after.len()));
        let nanoseconds: i64 = match unit {
            "ns" => 1,
            "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
            "ms" => 1_000_000,
            "s" => 1_000_000_000,
            "m" => 60_000_000_000,
            "h" => 3_600_000_000_000,
            _ => return fail("a duration such as `1h30m` is required"),
        };
        // A fraction is handled only if each decimal place is whole nanoseconds, so that nothing is
        // rounded.
        let (whole, fraction) = amount.split_once('.').unwrap_or((amount, ""));
        let scale = 10i64.checked_pow(fraction.len() as u32).filter(|it| nanoseconds % it == 0);
        let digits = [whole, fraction].concat().parse::<i64>().ok();
        let part =
            digits.zip(scale).and_then(|(digits, scale)| digits.checked_mul(nanoseconds / scale));
        total = part.and_then(|part| total.checked_add(part)).ok_or(Stop::Unsupported)?;
        rest = after;
        if rest.is_empty() {
            return Ok(TimeDelta::nanoseconds(if text.starts_with('-') { -total } else { total }));
        }
    }
}
