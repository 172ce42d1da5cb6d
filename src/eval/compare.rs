//! Equality of values, and the order of a set's members.

use std::{cmp::Ordering, fmt::Write};

use super::{Attempt, Data, Marks, Stop, Type, Value, number::Decimal};

/// What `==` gives. Nulls are equal whatever their types, but only at the top.
pub(super) fn equals(left: &Value, right: &Value) -> Attempt<bool> {
    if left.is_null() && right.is_null() { Ok(true) } else { same(left, right) }
}

fn same(left: &Value, right: &Value) -> Attempt<bool> {
    use Data::*;
    match (&left.data, &right.data) {
        (Unknown(unknown), Null(_)) | (Null(_), Unknown(unknown)) if unknown.handle.is_some() => {
            Ok(false)
        }
        (Unknown(unknown), _) | (_, Unknown(unknown)) => Err(unknown.stop()),
        (Null(a), Null(b)) => same_type(a, b),
        (Bool(a), Bool(b)) => Ok(a == b),
        (Number(a), Number(b)) => Ok(a.equals(b)),
        (String(a), String(b)) => Ok(a == b),
        (Set(_, a), Set(_, b)) => {
            if a.is_empty() == b.is_empty() {
                left.wholly_known()?;
                right.wholly_known()?;
            }
            same_elements(left, right, a.iter(), b.iter())
        }
        (Tuple(a) | List(_, a), Tuple(b) | List(_, b)) => {
            same_elements(left, right, a.iter(), b.iter())
        }
        (Object(a) | Map(_, a), Object(b) | Map(_, b)) if a.keys().eq(b.keys()) => {
            same_elements(left, right, a.values(), b.values())
        }
        _ => Ok(false),
    }
}

fn same_elements<'a>(
    left: &Value,
    right: &Value,
    ours: impl ExactSizeIterator<Item = &'a Value>,
    theirs: impl ExactSizeIterator<Item = &'a Value>,
) -> Attempt<bool> {
    if ours.len() != theirs.len() {
        return Ok(false);
    }
    let element = |value: &Value| match &value.data {
        Data::List(ty, _) | Data::Set(ty, _) | Data::Map(ty, _) => Some(ty.clone()),
        _ => None,
    };
    let kinds = match (element(left), element(right)) {
        (None, None) => Ok(true),
        (Some(a), Some(b)) => same_type(&a, &b),
        (Some(Type::Open), None) | (None, Some(Type::Open)) => Err(Stop::Unsupported),
        _ => Ok(false),
    };
    let differences = ours.zip(theirs).map(|(a, b)| same(a, b)).chain([kinds]);
    any(differences.map(|is_same| is_same.map(|it| !it))).map(|differs| !differs)
}

fn same_type(left: &Type, right: &Type) -> Attempt<bool> {
    if left.mentions(&Type::Open) || right.mentions(&Type::Open) {
        return Err(Stop::Unsupported);
    }
    Ok(left == right)
}

/// Returns true if one answer is true, even if others are undecided.
pub(super) fn any(answers: impl Iterator<Item = Attempt<bool>>) -> Attempt<bool> {
    let mut result = Ok(false);
    for answer in answers {
        match answer {
            Ok(true) => return Ok(true),
            Err(stop) if result.is_ok() => result = Err(stop),
            _ => {}
        }
    }
    result
}

/// Negative zero equals `0`, and yet is a different member of a set.
pub(super) fn is_negative_zero(data: &Data) -> bool {
    matches!(data, Data::Number(it) if it.is_zero() && it.has_minus())
}

/// Sorts and drops repeats. The marks of the members move to the set.
pub(super) fn set_of(element: Type, members: Vec<Value>) -> Value {
    let marks: Marks = members.iter().map(Value::marks_as_element).collect();
    let members = distinct_in_set_order(&members).into_iter().map(|at| members[at].without_marks());
    Value::from(Data::Set(element, members.collect())).marked(marks)
}

/// The position of the first of each group of equal values, in the order of a set of them.
pub(super) fn distinct_in_set_order(values: &[Value]) -> Vec<usize> {
    let keys: Vec<String> = values.iter().map(sort_key).collect();
    let order = |&a: &usize, &b: &usize| match (&values[a].data, &values[b].data) {
        (Data::String(a), Data::String(b)) => a.cmp(b),
        (Data::Number(a), Data::Number(b)) if a.equals(b) => Ordering::Equal,
        (Data::Number(a), Data::Number(b)) => a.compare(b),
        _ => keys[a].cmp(&keys[b]),
    };
    let mut positions: Vec<usize> = (0..values.len()).collect();
    positions.sort_by(order);
    positions.dedup_by(|a, b| {
        order(a, b).is_eq()
            && values[*a].first_unknown().is_none()
            && !matches!(equals(&values[*a], &values[*b]), Ok(false))
    });
    positions
}

/// The engines order collections by a text that they hash. Strings and numbers go by value.
fn sort_key(value: &Value) -> String {
    let mut key = String::new();
    match value.data {
        Data::String(_) => {}
        Data::Number(_) => key.push('0'),
        _ => write_key(value, &mut key),
    }
    key
}

fn write_key(value: &Value, key: &mut String) {
    let mut enclose = |open, close, items: &mut dyn Iterator<Item = (Option<&str>, &Value)>| {
        key.push(open);
        for (name, item) in items {
            if let Some(name) = name {
                write_quoted(name, key);
                key.push(':');
            }
            write_key(item, key);
            key.push(';');
        }
        key.push(close);
    };
    match &value.data {
        Data::Tuple(all) => enclose('<', '>', &mut all.iter().map(|it| (None, it))),
        Data::List(_, all) | Data::Set(_, all) => {
            enclose('[', ']', &mut all.iter().map(|it| (None, it)))
        }
        Data::Object(all) => enclose('<', '>', &mut all.values().map(|it| (None, it))),
        Data::Map(_, all) => enclose('{', '}', &mut all.iter().map(|(k, it)| (Some(&**k), it))),
        Data::Unknown(_) => key.push('?'),
        Data::Null(_) => key.push('~'),
        Data::Bool(value) => key.push(if *value { 'T' } else { 'F' }),
        Data::String(text) => write_quoted(text, key),
        Data::Number(number) if number.is_infinite() => _ = write!(key, "{number}"),
        Data::Number(number) => {
            key.extend(number.has_minus().then_some('-'));
            key.push_str(&Decimal::general(number, Some(10)));
        }
    }
}

/// Quotes the text as Go's `%q` does.
fn write_quoted(text: &str, key: &mut String) {
    use unicode_general_category::get_general_category;
    key.push('"');
    for c in text.chars() {
        let is_printable =
            c == ' ' || !get_general_category(c).abbreviation().starts_with(['C', 'Z']);
        let code = u32::from(c);
        _ = match c {
            '"' | '\\' => write!(key, "\\{c}"),
            _ if is_printable => key.write_char(c),
            '\x07'..='\r' => write!(key, "\\{}", char::from(b"abtnvfr"[code as usize - 7])),
            ..='\x7f' => write!(key, "\\x{code:02x}"),
            ..='\u{ffff}' => write!(key, "\\u{code:04x}"),
            _ => write!(key, "\\U{code:08x}"),
        };
    }
    key.push('"');
}
