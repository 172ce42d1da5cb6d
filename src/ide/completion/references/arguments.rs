//! Completes the variables that a module call, or a file of variables, has yet to set.

use itertools::Itertools;

use super::{Completion, CompletionKind, description};
use crate::{
    ide::Document,
    model::{Cursor, FileKind, Name},
    syntax::is_identifier,
    text::{TextRange, TextSize},
};

pub(super) fn complete(document: &Document<'_>, cursor: &Cursor<'_>) -> Option<Vec<Completion>> {
    let (Cursor { file, offset, .. }, root) = (cursor, document.root());
    let offset = *offset;
    let (body, module) = match cursor.enclosing_block() {
        Some(block) => {
            let Name::Call(call) = Name::of_block(block)? else { return None };
            (&block.body, &root.tree.callee(document.nodes().next()?.id, &call).ok()?.module)
        }
        None => match FileKind::of(file.path())? {
            FileKind::Variables => (file.body(), root.module()),
            FileKind::Configuration | FileKind::Test => return None,
        },
    };
    if file.is_json() || cursor.blocks.len() > 1 || cursor.expressions().next().is_some() {
        return None;
    }
    let text = file.source.text();
    let range = first_word(text, offset)?;
    let has_value = text[range.end().into()..].trim_start_matches([' ', '\t']).starts_with('=');

    let variables = module.variables();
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
