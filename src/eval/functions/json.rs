//! JSON, with every digit of its numbers.

use std::fmt::Write;

use jsonc_parser::{Scanner, ScannerOptions, tokens::Token};
use serde::de::IgnoredAny;

use super::Arguments;
use crate::eval::{
    Attempt, Budget, Data, Entries, Number, Stop, Value,
    budget::{Limit, MAX_VALUE_DEPTH, check_string_size},
    fail, normal_key,
};

pub(super) fn jsondecode(arguments: &mut Arguments) -> Attempt<Value> {
    let text = arguments[0].as_text()?;
    // `serde_json` judges the syntax, but would round the numbers.
    let mut documents = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let is_valid = matches!(documents.next(), Some(Ok(_)));
    // The engines stop reading at a stray closing bracket.
    let rest = text[documents.byte_offset()..].trim_start_matches([' ', '\t', '\r', '\n']);
    if !is_valid || !rest.is_empty() && !rest.starts_with([']', '}']) {
        return fail("the text is not valid JSON");
    }
    let scanner = Scanner::new(&text[..documents.byte_offset()], &ScannerOptions::default());
    Reader { scanner, budget: arguments.evaluator.budget }.value(0)?.ok_or(Stop::Unsupported)
}

/// Reads text that is known to be valid.
struct Reader<'a> {
    scanner: Scanner<'a>,
    budget: &'a Budget,
}

impl Reader<'_> {
    /// The next value, or `None` at a closing bracket.
    fn value(&mut self, depth: usize) -> Attempt<Option<Value>> {
        Limit::ValueDepth.check(depth <= MAX_VALUE_DEPTH)?;
        let value = match self.scanner.scan().ok().flatten().ok_or(Stop::Unsupported)? {
            Token::Comma | Token::Colon => return self.value(depth),
            Token::CloseBrace | Token::CloseBracket => return Ok(None),
            Token::Null => Value::null(),
            Token::Boolean(value) => Value::bool(value),
            Token::Number(text) => Number::parse(text)?.into(),
            Token::String(text) => Value::string(&text),
            Token::OpenBracket => {
                let elements = std::iter::from_fn(|| self.value(depth + 1).transpose());
                Data::Tuple(elements.collect::<Attempt<_>>()?).into()
            }
            Token::OpenBrace => self.object(depth + 1)?,
            _ => return Err(Stop::Unsupported),
        };
        self.budget.spend(4 + value.own_bytes() / 32)?;
        Ok(Some(value))
    }

    fn object(&mut self, depth: usize) -> Attempt<Value> {
        let mut entries = Entries::new();
        while let Some(key) = self.value(depth)? {
            let value = self.value(depth)?.ok_or(Stop::Unsupported)?;
            let key = normal_key(key.as_text()?);
            if entries.get(&key).is_some_and(|earlier| earlier.ty() != value.ty()) {
                return Err(Stop::Unsupported);
            }
            entries.insert(key, value);
        }
        Ok(Data::Object(entries.into()).into())
    }
}

pub(super) fn jsonencode(arguments: &mut Arguments) -> Attempt<Value> {
    arguments.evaluator.budget.spend(arguments[0].own_bytes() / 8)?;
    Ok(Value::string(&encode(&arguments[0])?))
}

pub(super) fn encode(value: &Value) -> Attempt<String> {
    let mut text = String::new();
    write_value(value.wholly_known()?, &mut text)?;
    Ok(text)
}

fn write_value(value: &Value, out: &mut String) -> Attempt<()> {
    match &value.data {
        Data::Unknown(unknown) => return Err(unknown.stop()),
        Data::Null(_) => out.push_str("null"),
        Data::Bool(value) => _ = write!(out, "{value}"),
        Data::Number(number) if number.is_infinite() => return fail("JSON has no infinity"),
        Data::Number(number) => _ = write!(out, "{number}"),
        Data::String(text) => write_string(text, out),
        Data::Tuple(all) | Data::List(_, all) | Data::Set(_, all) => {
            out.push('[');
            for (position, element) in all.iter().enumerate() {
                out.extend((position > 0).then_some(','));
                write_value(element, out)?;
            }
            out.push(']');
        }
        Data::Object(all) | Data::Map(_, all) => {
            out.push('{');
            for (position, (key, member)) in all.iter().enumerate() {
                out.extend((position > 0).then_some(','));
                write_string(key, out);
                out.push(':');
                write_value(member, out)?;
            }
            out.push('}');
        }
    }
    check_string_size(out.len())
}

/// The engines also escape what would be unsafe in HTML.
fn write_string(text: &str, out: &mut String) {
    out.push('"');
    for c in text.chars() {
        match c {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' | '\r' | '\t' => out.extend(c.escape_default()),
            '\x08' => out.push_str("\\b"),
            '\x0c' => out.push_str("\\f"),
            ..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                _ = write!(out, "\\u{:04x}", u32::from(c));
            }
            _ => out.push(c),
        }
    }
    out.push('"');
}
