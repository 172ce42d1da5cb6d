//! `format` and `formatlist`.

use itertools::Itertools;

use super::{Arguments, json, text::characters};
use crate::eval::{
    Attempt, Budget, Data, Number, Stop, Type, Value, budget::check_string_size, fail,
    number::Decimal,
};

pub(super) fn format(arguments: &mut Arguments) -> Attempt<Value> {
    render(
        arguments[0].as_text()?,
        &arguments[1..].iter().collect_vec(),
        arguments.evaluator.budget,
    )
}

pub(super) fn formatlist(arguments: &mut Arguments) -> Attempt<Value> {
    let (template, budget) = (arguments[0].as_text()?, arguments.evaluator.budget);
    let columns = arguments[1..].iter().map(|it| match &it.data {
        Data::Unknown(unknown) if !unknown.ty.is_primitive() => Err(unknown.stop()),
        _ if it.is_sequence() => it.as_sequence().map(Some),
        _ => Ok(None),
    });
    let columns: Vec<Option<&[Value]>> = columns.try_collect()?;
    let Ok(rows) = columns.iter().flatten().map(|it| it.len()).dedup().at_most_one() else {
        return fail("the lists differ in length");
    };
    let lines = (0..rows.unwrap_or(1)).map(|row| {
        let cells = columns
            .iter()
            .zip(&arguments[1..])
            .map(|(list, it)| list.map_or(it, |list| &list[row]));
        match render(template, &cells.collect_vec(), budget) {
            Err(Stop::Unknown(cause)) => Ok(Value::unknown(cause, Type::String)),
            line => line,
        }
    });
    Ok(Data::List(Type::String, lines.try_collect()?).into())
}

fn render(template: &str, values: &[&Value], budget: &Budget) -> Attempt<Value> {
    values.iter().try_for_each(|value| value.wholly_known().map(drop))?;
    let (mut text, mut rest) = (String::new(), template);
    let (mut position, mut highest) = (0, 0);
    while let Some((literal, after)) = rest.split_once('%') {
        text.push_str(literal);
        if let Some(after) = after.strip_prefix('%') {
            text.push('%');
            rest = after;
            continue;
        }
        let verb;
        (verb, rest) = Verb::parse(after)?;
        position = verb.position.unwrap_or(position + 1);
        highest = highest.max(position);
        let Some(value) = values.get(position - 1) else { return fail("an argument is missing") };
        budget.spend(4 + value.bytes() / 32)?;
        text.push_str(&verb.apply(value)?);
        check_string_size(text.len())?;
    }
    if highest < values.len() {
        return fail("there are more arguments than the format uses");
    }
    text.push_str(rest);
    budget.walk(text.len() + template.len() + values.len() * size_of::<Value>())?;
    Ok(Value::string(&text))
}

/// What follows a `%`: flags, width, `.precision`, `[position]` and a letter.
struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    /// The position of the argument, counted from one.
    position: Option<usize>,
    letter: char,
}

impl<'a> Verb<'a> {
    fn parse(text: &'a str) -> Attempt<(Verb<'a>, &'a str)> {
        let rest = text.trim_start_matches(['0', '#', '-', '+', ' ']);
        let flags = &text[..text.len() - rest.len()];
        let (width, mut rest) = leading_number(rest);
        let (mut precision, mut position) = (None, None);
        if let Some((number, after)) = rest.strip_prefix('.').map(leading_number) {
            (precision, rest) = (Some(number), after);
        }
        if let Some((number @ 1.., after)) = rest.strip_prefix('[').map(leading_number)
            && !rest.starts_with("[0")
            && let Some(after) = after.strip_prefix(']')
        {
            (position, rest) = (Some(number), after);
        }
        let Some(letter) = rest.chars().next().filter(char::is_ascii_alphabetic) else {
            return fail("the format is malformed");
        };
        check_string_size(width.max(precision.unwrap_or(0)))?;
        Ok((Verb { flags, width, precision, position, letter }, &rest[1..]))
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn apply(&self, value: &Value) -> Attempt<String> {
        match (self.letter, &value.data) {
            ('v', Data::String(text)) if !self.has('#') => self.pad(text),
            ('v', Data::Number(number)) if !self.has('#') => {
                let sign = if number.has_minus() { "-" } else { "" };
                self.pad(&[sign, &Decimal::general(number.finite()?, None)].concat())
            }
            ('v', _) => self.pad(&json::encode(value)?),
            ('t', _) => Ok(value.cast(&Type::Bool)?.as_bool()?.to_string()),
            ('s' | 'q', _) => {
                let text = value.cast(&Type::String)?;
                let text = match self.precision {
                    Some(length @ 1..) => Value::string(
                        &characters(text.as_text()?)?.take(length).collect::<String>(),
                    ),
                    _ => text,
                };
                let plain = text.as_text()?;
                if self.letter == 'q' { self.pad(&json::encode(&text)?) } else { self.pad(plain) }
            }
            // Go's formatter prints a complaint of its own for a width this large.
            _ if self.width.max(self.precision.unwrap_or(0)) > 1_000_000 => Err(Stop::Unsupported),
            ('b' | 'd' | 'o' | 'x' | 'X', _) => {
                self.integer(value.cast(&Type::Number)?.as_number()?)
            }
            ('e' | 'E' | 'f' | 'g' | 'G', _) => {
                Ok(self.float(value.cast(&Type::Number)?.as_number()?.finite()?))
            }
            _ => fail("the format has an unknown verb"),
        }
    }

    fn pad(&self, text: &str) -> Attempt<String> {
        let length = if self.width == 0 { 0 } else { characters(text)?.take(self.width).count() };
        let padding = if self.has('0') { "0" } else { " " }.repeat(self.width - length);
        Ok(if self.has('-') { [text, &padding] } else { [&padding, text] }.concat())
    }

    fn integer(&self, number: &Number) -> Attempt<String> {
        let Some(integer) = number.to_integer() else { return fail("a whole number is required") };
        if number.is_zero() && self.precision == Some(0) {
            return Ok(String::new());
        }
        let (radix, prefix) = match self.letter {
            'b' => (2, "0b"),
            'o' => (8, "0"),
            'd' => (10, ""),
            _ => (16, "0x"),
        };
        let digits = integer.magnitude().to_str_radix(radix);
        let digits = "0".repeat(self.precision.unwrap_or(0).saturating_sub(digits.len())) + &digits;
        let sign = self.sign(number.has_minus() && !number.is_zero());
        let front = [sign, if self.has('#') { prefix } else { "" }].concat();
        Ok(self.align(&front, &digits, self.has('0') && !self.has('-') && self.precision.is_none()))
    }

    fn float(&self, number: &Number) -> String {
        let digits = match self.letter {
            'f' => Decimal::exact(number).fixed(self.precision.unwrap_or(6)),
            'e' | 'E' => Decimal::exact(number).scientific(self.precision.unwrap_or(6)),
            _ => Decimal::general(number, self.precision),
        };
        self.align(self.sign(number.has_minus()), &digits, self.has('0'))
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        let asked = ["+", " "].into_iter().find(|sign| self.flags.contains(sign));
        if is_negative { "-" } else { asked.unwrap_or("") }
    }

    fn align(&self, front: &str, digits: &str, with_zeros: bool) -> String {
        let missing = self.width.saturating_sub(front.len() + digits.len());
        let text = match (with_zeros, self.has('-')) {
            (true, _) => [front, &"0".repeat(missing), digits].concat(),
            (false, true) => [front, digits, &" ".repeat(missing)].concat(),
            (false, false) => [&" ".repeat(missing), front, digits].concat(),
        };
        if self.letter.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }
    }
}

/// Splits off the leading number, which is zero if there are no digits.
fn leading_number(text: &str) -> (usize, &str) {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = &text[..text.len() - rest.len()];
    (if digits.is_empty() { 0 } else { digits.parse().unwrap_or(usize::MAX) }, rest)
}
