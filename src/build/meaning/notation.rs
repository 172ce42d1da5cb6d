//! The notation of a [`Meaning`](super::Meaning), and the operations that need only its text.
//!
//! A string stands as it is. An unknown part is in `⟦⟧`, a sequence in `⟬⟭`, and an object or map in
//! `⦃⦄`. A tag in `⟪⟫` gives a type that the text does not show. Templates do not use these
//! brackets, so a string cannot be mistaken for a collection.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::eval::{Data, Type, Value};

pub(super) const NULL: &str = "⟪null⟫";
pub(super) const SEPARATOR: &str = "⸴";
/// This starts an unknown part that `lower` was applied to.
pub(super) const LOWERED: &str = "⟦↓";

pub(super) fn of_known(value: &Value) -> String {
    let text = match &value.data {
        Data::Tuple(all) | Data::List(_, all) | Data::Set(_, all) => {
            sequence(all.iter().map(of_known))
        }
        Data::Object(all) | Data::Map(_, all) => {
            object(all.iter().map(|(key, it)| (key.to_string(), of_known(it))))
        }
        _ => match value.convert(&Type::String).map(|it| it.data) {
            Ok(Data::String(text)) => text.to_string(),
            _ => return NULL.to_owned(),
        },
    };
    let tag = match &value.data {
        Data::Bool(_) => "bool",
        Data::Number(_) => "number",
        Data::List(..) => "list",
        Data::Set(..) => "set",
        Data::Map(..) => "map",
        _ => return text,
    };
    format!("⟪{tag}⟫{text}")
}

/// Gives the text of an unknown value the tag of its primitive type, which a variable may have set.
pub(super) fn with_type(text: String, ty: &Type) -> String {
    match ty {
        Type::String => converted(&text),
        Type::Bool | Type::Number => format!("⟪{ty}⟫{}", converted(&text)),
        _ => text,
    }
}

pub(super) fn sequence(mut elements: impl Iterator<Item = String>) -> String {
    format!("⟬{}⟭", elements.join(SEPARATOR))
}

/// The last entry with a key wins.
pub(super) fn object(entries: impl Iterator<Item = (String, String)>) -> String {
    let entries = BTreeMap::from_iter(entries);
    format!("⦃{}⦄", entries.iter().map(|(key, it)| format!("{key}⩴{it}")).join(SEPARATOR))
}

/// Returns the elements, or `None` if the text is not a sequence.
pub(super) fn elements(text: &str) -> Option<Vec<&str>> {
    members(text, '⟬', '⟭')
}

/// Returns the entries, or `None` if the text is not an object whose keys are all known.
pub(super) fn entries(text: &str) -> Option<Vec<(&str, &str)>> {
    let entries = members(text, '⦃', '⦄')?.into_iter().map(|it| it.split_once('⩴'));
    entries.map(|it| it.filter(|(key, _)| !key.contains('⟦'))).collect()
}

fn members(text: &str, open: char, close: char) -> Option<Vec<&str>> {
    let untagged = text.strip_prefix('⟪').and_then(|it| it.split_once('⟫')).map_or(text, |it| it.1);
    let inside = untagged.strip_prefix(open)?.strip_suffix(close)?;
    let mut depth = 0;
    let members = inside.split(|it| {
        depth += i32::from("⟦⟬⦃".contains(it)) - i32::from("⟧⟭⦄".contains(it));
        depth == 0 && SEPARATOR.contains(it)
    });
    Some(if inside.is_empty() { Vec::new() } else { members.collect() })
}

/// Returns the element or attribute that a known key selects.
pub(super) fn member<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    match entries(text) {
        Some(entries) => Some(entries.iter().find(|it| it.0 == key)?.1),
        None => elements(text)?.get(key.parse::<usize>().ok()?).copied(),
    }
}

/// Splits a text into its outermost unknown parts and the known text between them.
pub(super) fn parts(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut depth = 0;
        let end = match text.find('⟦') {
            Some(0) => text.char_indices().find_map(|(at, it)| {
                depth += i32::from(it == '⟦') - i32::from(it == '⟧');
                (depth == 0).then_some(at + it.len_utf8())
            }),
            start => start,
        };
        let part;
        (part, text) = text.split_at(end.unwrap_or(text.len()));
        (!part.is_empty()).then_some(part)
    })
}

pub(super) fn is_unknown(part: &str) -> bool {
    part.starts_with('⟦')
}

/// Drops the types that a conversion loses, so that `1` is `"1"` and a tuple is a list. Those in an
/// unknown part stay, because a function such as `jsonencode` can tell them apart.
pub(super) fn converted(text: &str) -> String {
    let untagged = |part: &str| match is_unknown(part) {
        true => part.to_owned(),
        false => part.split('⟪').map(|it| it.split_once('⟫').map_or(it, |it| it.1)).collect(),
    };
    parts(text).map(untagged).collect()
}

/// Returns what `lower` was applied to, or else the part itself.
pub(super) fn unlowered(part: &str) -> &str {
    part.strip_prefix(LOWERED).and_then(|it| it.strip_suffix('⟧')).unwrap_or(part)
}
