//! The parameter names and the option values in a preset's `parameters`.

use itertools::Itertools;

use super::{Completion, CompletionKind};
use crate::{
    build::BlockView,
    coder::{DeclaredNames, Field},
    ide::{Document, presets::Assignments},
    model::Cursor,
    schema::{CoderType, ParameterType},
    syntax::{self, Expr, ExprKind},
    text::{TextRange, TextSize},
};

/// Returns `None` if the cursor is at another kind of place.
pub(super) fn complete(document: &Document<'_>, cursor: &Cursor<'_>) -> Option<Vec<Completion>> {
    let (evaluation, offset) = (document.root().evaluate(), cursor.offset);
    let assignments = Assignments::at(document, &evaluation, cursor)?;
    let text = document.file.source.text();
    let spelling = Quoting { text, offset, is_json: document.file.is_json() };
    let before = text[..offset.into()].trim_end_matches([' ', '\t']);
    let last = assignments.items.iter().rfind(|it| it.key.range.start() <= offset);

    // A closing quote opens the list as well, and there the string is complete.
    let ends_here = |it: &Expr| {
        it.range.end() == offset && it.as_string().is_some_and(|it| it.content.end() < offset)
    };
    if last.is_some_and(|it| ends_here(&it.key) || ends_here(&it.value)) {
        return None;
    }
    let key = match last {
        Some(item) if item.key.range.contains_inclusive(offset) => {
            Some(item.key.as_string().and(Some(&item.key))?)
        }
        Some(item)
            if item.value.range.contains_inclusive(offset) || before.ends_with(['=', ':']) =>
        {
            let values = assignments.parameters_of(item).iter().flat_map(values_of).collect_vec();
            let place = match &item.value.kind {
                ExprKind::String(_) if item.value.range.contains_inclusive(offset) => {
                    Some(&item.value)
                }
                ExprKind::Missing => None,
                _ => return None,
            };
            let values = values.into_iter().unique_by(|(value, _)| value.clone());
            let values = values.map(|(value, detail)| {
                spelling.completion(place, value, detail, CompletionKind::Value)
            });
            return Some(values.collect_vec()).filter(|it| !it.is_empty());
        }
        _ if before.ends_with(['{', ',', '\n']) => None,
        _ => return None,
    };
    let others =
        assignments.items.iter().filter(|it| key.is_none_or(|key| key.range != it.key.range));
    let taken = others.filter_map(|it| assignments.key_of(it)).collect_vec();
    let declared = DeclaredNames::of(&evaluation, CoderType::Parameter).known.into_iter();
    let free =
        declared.filter(|(name, _)| !taken.contains(name)).unique_by(|(name, _)| name.clone());
    let names = free.map(|(name, block)| {
        let detail = block.argument("display_name").known_text().map(|it| it.to_string());
        spelling.completion(key, name.to_string(), detail, CompletionKind::Argument)
    });
    Some(names.collect())
}

/// Returns a parameter's values, each with the name that the form shows for it.
pub(super) fn values_of(parameter: &BlockView<'_>) -> Vec<(String, Option<String>)> {
    let field = Field::of(parameter);
    if field.options.is_empty() && field.ty == Some(ParameterType::Bool) {
        return vec![("true".to_owned(), None), ("false".to_owned(), None)];
    }
    let values = field.options.iter().filter_map(|(option, value)| {
        let value = match field.is_multi_select() {
            Some(true) => serde_json::json!([value.known_text()?]).to_string(),
            _ => value.known_text()?.to_string(),
        };
        Some((value, option.argument("name").known_text().map(|it| it.to_string())))
    });
    values.collect()
}

struct Quoting<'a> {
    text: &'a str,
    offset: TextSize,
    is_json: bool,
}

impl Quoting<'_> {
    /// Puts `label` in place of the string or bare key `written`, or else at the cursor.
    fn completion(
        &self,
        written: Option<&Expr>,
        label: String,
        detail: Option<String>,
        kind: CompletionKind,
    ) -> Completion {
        let quoted = syntax::quote_for(self.is_json, &label);
        let content =
            written.filter(|it| self.text[it.range].starts_with('"')).and_then(Expr::as_string);
        let (range, text) = match content.map(|it| it.content) {
            Some(content) if content.contains_inclusive(self.offset) => {
                (content, quoted[1..quoted.len() - 1].to_owned())
            }
            _ => {
                let is_bare = kind == CompletionKind::Argument
                    && !self.is_json
                    && syntax::is_identifier(&label)
                    && !matches!(&*label, "for" | "null");
                let range = written.map_or(TextRange::empty(self.offset), |it| it.range);
                (range, if is_bare { label.clone() } else { quoted })
            }
        };
        Completion { detail, text, ..Completion::new(label, kind, range) }
    }
}
