//! The first label of a block: a type of resource, a provider, or what a `dynamic` makes.

use std::sync::Arc;

use itertools::Itertools;

use super::{Completion, CompletionKind, insertion::word_at, line::around, snippets};
use crate::{
    address::ResourceMode,
    ide::Document,
    model::Cursor,
    schema::{ProviderSchema, Release},
    text::{TextRange, TextSize},
};

/// This uses the line's text, since a header that is being typed does not parse as a block yet.
pub(super) fn complete(document: &Document<'_>, cursor: &Cursor<'_>) -> Option<Vec<Completion>> {
    let word = word_at(cursor.file, cursor.offset);
    let (before, after) = around(cursor.file, word)?;
    let (kind, module) = (before.strip_suffix('"')?.trim(), document.module()?);
    let is_in_value = cursor.attribute.is_some_and(|it| it.value.range.start() < word.start());
    if is_in_value {
        return None;
    }
    let mut all = match kind {
        "provider" => {
            let names = module.provider_requirements().map(|it| it.entry.name.text.as_str());
            names.map(|it| Completion::new(it, CompletionKind::Module, word)).collect()
        }
        "dynamic" => {
            let made = document.shape_of(cursor.enclosing_blocks())?.provider?.blocks.iter();
            made.map(|it| Completion::of(it, CompletionKind::Keyword, word)).collect()
        }
        _ => {
            let mode = ResourceMode::ALL.into_iter().find(|it| it.keyword() == kind)?;
            // With nothing after the type, the rest of the block comes with it.
            let quote = ["\"", ""].into_iter().find(|it| after.trim_end() == *it);
            let whole = quote.map(|it| TextRange::new(word.start(), word.end() + TextSize::of(it)));
            types(document, mode, word, whole)
        }
    };
    all.sort_by_key(|it| it.is_deprecated);
    Some(all)
}

fn types(
    document: &Document<'_>,
    mode: ResourceMode,
    word: TextRange,
    whole: Option<TextRange>,
) -> Vec<Completion> {
    /// Reading the schema of each of a cloud's thousand types would take too long.
    const MAX_DESCRIBED: usize = 200;
    let providers = document.root().providers();
    let coder = providers.coder().is_none().then(|| ProviderSchema::of_coder(Release::NEWEST));
    let known = providers.all.iter().filter_map(|it| it.schema.clone());
    let schemas: Vec<Arc<ProviderSchema>> =
        coder.into_iter().chain(known).chain([ProviderSchema::built_in()]).collect();
    let completions = schemas.iter().flat_map(|provider| {
        let is_small = provider.type_names(mode).count() <= MAX_DESCRIBED;
        provider.type_names(mode).map(move |name| {
            let (schema, range) =
                (is_small.then(|| provider.resource(mode, name)).flatten(), whole.unwrap_or(word));
            let completion = match schema {
                Some(schema) => Completion::of(schema, CompletionKind::Resource, range),
                None => Completion::new(name, CompletionKind::Resource, range),
            };
            let rest =
                || format!("{name}\" \"${{1:name}}\" {}", snippets::body(document, schema, 2));
            match whole {
                Some(_) => completion.expanding_to(rest(), &document.file),
                None => completion,
            }
        })
    });
    completions.unique_by(|it| it.label.clone()).collect()
}
