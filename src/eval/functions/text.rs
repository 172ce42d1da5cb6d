//! Functions on strings. A character is a grapheme cluster.

use itertools::Itertools;
use unicode_segmentation::{Graphemes, UnicodeSegmentation};

use super::{Arguments, pattern};
use crate::eval::{
    Attempt, Budget, Stop, Type, Value,
    budget::{MAX_ELEMENTS, check_element_count, check_string_size},
    fail,
};

pub(super) fn bytes<'a>(arguments: &'a Arguments) -> Attempt<&'a [u8]> {
    arguments[0].as_text().map(str::as_bytes)
}

pub(super) fn part(arguments: &Arguments, choose: fn(&str) -> &str) -> Attempt<Value> {
    Ok(Value::string(choose(arguments[0].as_text()?)))
}

pub(in crate::eval) fn chomp(text: &str) -> &str {
    text.trim_end_matches(['\r', '\n'])
}

pub(super) fn test(arguments: &Arguments, holds: fn(&str, &str) -> bool) -> Attempt<Value> {
    Ok(Value::bool(holds(arguments[0].as_text()?, arguments[1].as_text()?)))
}

/// The first argument, for a function that is slow because it looks at each character.
pub(super) fn spelled_out<'a>(arguments: &'a Arguments) -> Attempt<&'a str> {
    let text = arguments[0].as_text()?;
    arguments.evaluator.budget.spend(text.len() / 4).map(|()| text)
}

pub(super) fn characters(text: &str) -> Attempt<Graphemes<'_>> {
    // Unicode has changed how these scripts' conjuncts join since the version in the engines.
    let may_join =
        |c| matches!(c, '\u{900}'..='\u{dff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{1bbf}');
    if text.contains(may_join) { Err(Stop::Unsupported) } else { Ok(text.graphemes(true)) }
}

pub(super) fn trim(arguments: &mut Arguments) -> Attempt<Value> {
    let unwanted: rustc_hash::FxHashSet<char> = arguments[1].as_text()?.chars().collect();
    Ok(Value::string(arguments[0].as_text()?.trim_matches(|c| unwanted.contains(&c))))
}

pub(super) fn trimprefix(arguments: &mut Arguments) -> Attempt<Value> {
    let text = arguments[0].as_text()?;
    Ok(Value::string(text.strip_prefix(arguments[1].as_text()?).unwrap_or(text)))
}

pub(super) fn trimsuffix(arguments: &mut Arguments) -> Attempt<Value> {
    let text = arguments[0].as_text()?;
    Ok(Value::string(text.strip_suffix(arguments[1].as_text()?).unwrap_or(text)))
}

pub(super) fn lower(arguments: &mut Arguments) -> Attempt<Value> {
    let lowered = spelled_out(arguments)?.chars().flat_map(|c| c.to_lowercase().take(1));
    Ok(Value::string(&lowered.collect::<String>()))
}

pub(super) fn upper(arguments: &mut Arguments) -> Attempt<Value> {
    Ok(Value::string(&spelled_out(arguments)?.chars().map(capital).collect::<Attempt<String>>()?))
}

/// The engines map one code point to one, which the standard library cannot always tell us.
fn capital(c: char) -> Attempt<char> {
    if c == 'ß' { Ok(c) } else { c.to_uppercase().exactly_one().map_err(|_| Stop::Unsupported) }
}

pub(super) fn title(arguments: &mut Arguments) -> Attempt<Value> {
    let text = spelled_out(arguments)?;
    let separates = |c: char| c.is_whitespace() || c.is_ascii() && !c.is_alphanumeric() && c != '_';
    let titled = " ".chars().chain(text.chars()).tuple_windows().map(|(before, c)| match c {
        _ if !separates(before) => Ok(c),
        // Digraphs and Georgian, whose title case is not their upper case.
        'Ǆ'..='ǌ' | 'Ǳ'..='ǳ' | 'ა'..='ჿ' => Err(Stop::Unsupported),
        _ => capital(c),
    });
    Ok(Value::string(&titled.collect::<Attempt<String>>()?))
}

pub(super) fn strrev(arguments: &mut Arguments) -> Attempt<Value> {
    Ok(Value::string(&characters(spelled_out(arguments)?)?.rev().collect::<String>()))
}

pub(super) fn substr(arguments: &mut Arguments) -> Attempt<Value> {
    let all = characters(spelled_out(arguments)?)?;
    let (offset, length) = (arguments[1].as_i64()?, arguments[2].as_i64()?);
    let start = if offset < 0 { (offset + all.clone().count() as i64).max(0) } else { offset };
    // With an offset from the end, the engines read a length of zero as "all the rest".
    let length = if length < 0 || length == 0 && offset < 0 { i64::MAX } else { length };
    Ok(Value::string(&all.skip(start as usize).take(length as usize).collect::<String>()))
}

pub(super) fn indent(arguments: &mut Arguments) -> Attempt<Value> {
    let Ok(spaces) = usize::try_from(arguments[0].as_i64()?) else {
        return fail("the indentation is negative");
    };
    check_string_size(spaces)?;
    arguments.evaluator.budget.walk(spaces)?;
    let new = ["\n", &" ".repeat(spaces)].concat();
    replace_text(arguments[1].as_text()?, "\n", &new, arguments.evaluator.budget)
}

pub(super) fn replace(arguments: &mut Arguments) -> Attempt<Value> {
    let [text, old, new] =
        [arguments[0].as_text()?, arguments[1].as_text()?, arguments[2].as_text()?];
    match old.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
        Some(regex) => pattern::replace(text, regex, new, arguments.evaluator.budget),
        None => replace_text(text, old, new, arguments.evaluator.budget),
    }
}

fn replace_text(text: &str, old: &str, new: &str, budget: &Budget) -> Attempt<Value> {
    let matches = text.matches(old).count();
    check_string_size(matches.saturating_mul(new.len()))?;
    budget.spend(matches)?;
    Ok(Value::string(&text.replace(old, new)))
}

pub(super) fn join(arguments: &mut Arguments) -> Attempt<Value> {
    let separator = arguments[0].as_text()?;
    let elements = arguments[1..].iter().map(Value::as_list).flatten_ok();
    let parts: Vec<&str> = elements.map(|element| element?.as_text()).try_collect()?;
    check_string_size(parts.len().saturating_mul(separator.len()))?;
    Ok(Value::string(&parts.join(separator)))
}

pub(super) fn split(arguments: &mut Arguments) -> Attempt<Value> {
    let (separator, text) = (arguments[0].as_text()?, arguments[1].as_text()?);
    // An empty separator also matches at both ends, where the engines do not split.
    let parts = text.split(separator).filter(|part| !separator.is_empty() || !part.is_empty());
    check_element_count(parts.clone().take(MAX_ELEMENTS + 1).count())?;
    Ok(Value::list(Type::String, parts.map(Value::string)))
}
