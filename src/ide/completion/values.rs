//! The values that an argument's schema allows, icons, and the words of a type.

use itertools::Itertools;

use super::{
    Completion, CompletionKind,
    insertion::{Candidate, Insertion, word_at},
};
use crate::{
    eval::Type,
    ide::Document,
    model::Cursor,
    schema::{ICONS, Need, Restriction},
    syntax::ExprKind,
    text::TextRange,
};

/// Returns `None` if the cursor is at another kind of place.
pub(super) fn complete(document: &Document<'_>, cursor: &Cursor<'_>) -> Option<Vec<Completion>> {
    let Cursor { file, offset, .. } = *cursor;
    let attribute = cursor.attribute.filter(|it| it.name.range.end() < offset)?;
    let (name, word) = (attribute.name.text.as_str(), word_at(file, offset));
    let strings = |all: Vec<String>| {
        let candidate = |value| Candidate::value(value, "");
        let slot = Insertion::in_value(file, &attribute.value, offset, false)?;
        slot.fill_if_meant(file, offset, all.into_iter().map(candidate).collect())
    };
    let words = |all: &[&str]| {
        let all = all.iter().map(|it| Completion::new(*it, CompletionKind::Keyword, word));
        (!file.is_json()).then(|| all.collect())
    };
    let before = file.source.text()[..word.start().into()].trim_end();
    let is_in_string = cursor.expressions().any(|it| matches!(it.kind, ExprKind::String(_)));
    let is_first = word.start() <= attribute.value.range.start() || before.ends_with('=');
    if name == "icon" && is_in_string {
        return strings(ICONS.split_whitespace().map(|it| format!("/icon/{it}")).collect());
    }
    let schema = document.shape_of(&cursor.blocks)?.argument(name)?;
    match (schema.restriction, schema.usage, name) {
        (Some(Restriction::OneOf(all)), Some(_), _) => {
            strings(all.iter().map(|&it| it.into()).collect())
        }
        _ if is_in_string => None,
        (Some(Restriction::OneOf(all)), None, _) => words(all),
        (_, None, "type") if before.ends_with(['=', '(', '[', ',']) && !file.is_json() => {
            Some(Type::WORDS.map(|it| type_word(document, it, word)).into())
        }
        (_, None, "ignore_changes") if before.ends_with('=') => words(&["all"]),
        (_, None, "ignore_changes") => {
            let resource = document.shape_of(&cursor.blocks[..1])?.provider?;
            let settable = resource.arguments.iter().filter(|it| it.need != Need::ReadOnly);
            let names =
                settable.map(|it| &it.name).chain(resource.blocks.iter().map(|it| &it.name));
            words(&names.map(|it| it.as_str()).collect_vec())
        }
        _ if schema.ty == Type::Bool && is_first => words(&["true", "false"]),
        _ => None,
    }
}

fn type_word(document: &Document<'_>, word: &str, range: TextRange) -> Completion {
    let completion = Completion::new(word, CompletionKind::Keyword, range);
    let inside = match word {
        _ if document.file.source.text()[range.end().into()..].starts_with('(') => {
            return completion;
        }
        "list" | "map" | "set" | "optional" => "${1:string}",
        "object" => "{ $1 }",
        "tuple" => "[$1]",
        _ => return completion,
    };
    completion.expanding_to(format!("{word}({inside})"), &document.file)
}
