//! Completes the variables that a module call, or a file of variables, has yet to set.

use itertools::Itertools;

use super::{Completion, CompletionKind, description};
use crate::{
    config::{FileKind, Name},
    ide::Document,
    syntax::{Block, is_identifier},
    text::{TextRange, TextSize},
};

/// `block` is the top-level one around the cursor.
pub(super) fn complete(
    document: &Document<'_>,
    block: Option<&Block>,
    offset: TextSize,
) -> Option<Vec<Completion>> {
    let (file, root) = (&document.file, document.root());
    let (body, module) = match block {
        Some(block) => {
            let Name::Call(call) = Name::of_block(block)? else { return None };
            (&block.body, &root.tree.callee(document.nodes().next()?.id, &call).ok()?.module)
        }
        None if FileKind::of(file.path())? == FileKind::Variables => (file.body(), root.module()),
        None => return None,
    };
    let values = body.attributes.iter().map(|it| it.value.range);
    let nested = body.blocks.iter().map(|it| it.inside);
    if file.is_json() || values.chain(nested).any(|range| range.contains_inclusive(offset)) {
        return None;
    }
    let text = file.source.text();
    let range = first_word(text, offset)?;
    let has_value = text[range.end().into()..].trim_start_matches([' ', '\t']).starts_with('=');

    let variables = module.declarations.iter().filter(|it| matches!(it.name, Name::Variable(_)));
    let unset = variables.filter(|it| {
        let name = it.name.label();
        is_identifier(name) && body.attribute(name).is_none_or(|set| set.name.range == range)
    });
    let completions = unset.sorted_by_key(|it| (!it.is_required_variable(), &it.name)).map(|it| {
        let label = it.name.label().to_string();
        let required = it.is_required_variable().then(|| "required".to_owned());
        Completion {
            text: if has_value { label.clone() } else { format!("{label} = ") },
            label,
            kind: CompletionKind::Argument,
            detail: required.into_iter().chain(description(it)).reduce(|a, b| format!("{a}: {b}")),
            range,
            snippet: None,
        }
    });
    Some(completions.collect())
}

/// The word around the cursor, which may be empty, if it is the first on its line.
fn first_word(text: &str, offset: TextSize) -> Option<TextRange> {
    let is_in_word = |it: char| it.is_alphanumeric() || matches!(it, '_' | '-');
    let (before, after) = text.split_at(offset.into());
    let (before, after) =
        (before.trim_end_matches(is_in_word), after.trim_start_matches(is_in_word));
    let line = before.trim_end_matches([' ', '\t', '\u{feff}']);
    (line.is_empty() || line.ends_with('\n'))
        .then(|| TextRange::new(TextSize::of(before), TextSize::of(text) - TextSize::of(after)))
}
