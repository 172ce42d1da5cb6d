//! The names inside a `${…}` or `%{…}` of a template file. The rest is another language's.

use itertools::Itertools;

use super::{
    Completion, CompletionKind,
    insertion::word_at,
    references::{functions, keys_of},
};
use crate::{
    eval::{Data, Value},
    ide::{Document, template_files::Builds},
    syntax::TemplateFile,
    text::{TextRange, TextSize},
};

pub(super) fn complete(document: &Document<'_>, offset: TextSize) -> Option<Vec<Completion>> {
    let (text, path) = (document.file.source.text(), document.file.path());
    let inside = TemplateFile::opener_before(text, offset.into())
        .map(|it| it + 2)
        .filter(|it| *it <= offset.into())?;
    let word = word_at(&document.file, offset);
    let typed = text.get(inside..offset.into())?;
    let is_name = |it: char| it.is_alphanumeric() || "_-.".contains(it);
    let traversal = &typed[typed.trim_end_matches(is_name).len()..];
    let (holder, name) = traversal.rsplit_once('.').unwrap_or(("", traversal));
    let range = TextRange::new(offset - TextSize::of(name), word.end().max(offset));
    if typed.matches('"').count() % 2 == 1 {
        return None;
    }

    let builds = Builds::of(document);
    let calls = builds.calls();
    let given = calls.iter().filter(|it| it.paths.iter().any(|it| it == path)).filter_map(|call| {
        let value = call.variables()?.value;
        Some(match holder {
            "" => call
                .variable_names()?
                .iter()
                .map(|it| Completion::new(it.as_str(), CompletionKind::Variable, range))
                .collect(),
            _ => keys_of(&holder.split('.').try_fold(value, attribute)?),
        })
    });
    let mut offers = given.flatten().collect_vec();
    if holder.is_empty() {
        let template = document.root().template(path).ok()?;
        let bound = template.binders.iter().filter(|it| it.range.end() < range.start());
        offers.extend(
            bound.map(|it| Completion::new(it.text.as_str(), CompletionKind::Variable, range)),
        );
        offers.extend(functions(document));
    }
    Some(
        offers
            .into_iter()
            .unique_by(|it| it.label.clone())
            .map(|it| Completion { range, ..it })
            .collect(),
    )
}

fn attribute(value: Value, name: &str) -> Option<Value> {
    match &value.data {
        Data::Object(all) | Data::Map(_, all) if !value.is_secret() => all.get(name).cloned(),
        _ => None,
    }
}
