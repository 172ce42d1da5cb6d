//! Values written out for people.

use std::fmt::{self, Write};

use super::{Data, Value};
use crate::syntax::is_identifier;

/// About how many characters are shown before the rest is left out.
const ROOM: usize = 400;

/// HCL for people to read: cut short when long, with `(sensitive)` and `(unknown)` in place of what
/// must not or cannot be shown.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        write_value(self, &mut text)?;
        f.write_str(&text)
    }
}

fn write_value(value: &Value, out: &mut String) -> fmt::Result {
    match &value.data {
        _ if value.is_secret() => out.write_str("(sensitive)"),
        Data::Unknown(_) => out.write_str("(unknown)"),
        Data::Null(_) => out.write_str("null"),
        Data::Bool(value) => write!(out, "{value}"),
        Data::Number(number) => write!(out, "{number}"),
        Data::String(text) => write_string(text, out),
        Data::Tuple(all) | Data::List(_, all) => {
            write_items(("[", "]"), all.iter(), out, write_value)
        }
        Data::Set(_, all) => write_items(("toset([", "])"), all.iter(), out, write_value),
        Data::Object(all) | Data::Map(_, all) if all.is_empty() => out.write_str("{}"),
        Data::Object(all) | Data::Map(_, all) => {
            write_items(("{ ", " }"), all.iter(), out, |(key, value), out| {
                if key.len() < ROOM && key != "for" && is_identifier(key) {
                    out.push_str(key);
                } else {
                    write_string(key, out)?;
                }
                out.push_str(" = ");
                write_value(value, out)
            })
        }
    }
}

fn write_items<T>(
    (open, close): (&str, &str),
    items: impl Iterator<Item = T>,
    out: &mut String,
    write_item: impl Fn(T, &mut String) -> fmt::Result,
) -> fmt::Result {
    out.push_str(open);
    for (position, item) in items.enumerate() {
        if position > 0 {
            out.push_str(", ");
        }
        if out.len() >= ROOM {
            out.push('…');
            break;
        }
        write_item(item, out)?;
    }
    out.write_str(close)
}

fn write_string(text: &str, out: &mut String) -> fmt::Result {
    out.push('"');
    for (at, c) in text.char_indices() {
        match c {
            _ if out.len() >= ROOM && at > 0 => return out.write_str("…\""),
            '"' | '\\' | '\n' | '\r' | '\t' => out.extend(c.escape_default()),
            '$' | '%' if text[at + 1..].starts_with('{') => out.extend([c, c]),
            // Controls, line separators and the marks that reorder text.
            '\0'..' ' | '\x7f'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                write!(out, "\\u{:04x}", u32::from(c))?;
            }
            _ => out.push(c),
        }
    }
    out.write_str("\"")
}
