//! The path that `templatefile`, `file` and their like are given.

use super::{Completion, CompletionKind};
use crate::{
    build::EntryKind,
    ide::Document,
    model::{Cursor, FileFunction, FileKind},
    syntax::ExprKind,
    text::{TextRange, TextSize},
};

/// Returns `None` if the cursor is at another kind of place.
pub(super) fn complete(document: &Document<'_>, cursor: &Cursor<'_>) -> Option<Vec<Completion>> {
    let paths = cursor.expressions().filter_map(|it| match &it.kind {
        ExprKind::Call(call) => FileFunction::of(call).and(call.arguments.first()),
        _ => None,
    });
    let path = paths.last().filter(|it| it.range.contains_inclusive(cursor.offset))?;
    let text = document.file.source.text();
    let typed = text[TextRange::new(path.range.start(), cursor.offset)].strip_prefix('"')?;
    let (top, typed) = match typed.strip_prefix("${path.module}/") {
        Some(rest) => (&*document.module()?.folder, rest),
        None => (document.root().folder(), typed.trim_start_matches("${path.root}/")),
    };
    if typed.contains(['$', '"', '\\']) || typed.starts_with('/') {
        return None;
    }
    let (folder, name) = typed.rsplit_once('/').unwrap_or(("", typed));
    let rest = text[cursor.offset.into()..].split(['"', '/', '$', '\r', '\n', ')', ',']).next()?;
    let range =
        TextRange::new(cursor.offset - TextSize::of(name), cursor.offset + TextSize::of(rest));
    let entries = document.root().files.list(&top.join(folder)).unwrap_or_default();
    // A push leaves out hidden files, and the other names would need escapes.
    let entries = entries
        .iter()
        .filter(|it| !it.name.starts_with('.') && !it.name.contains(['"', '\\', '{', '\n']));
    let completions = entries.filter_map(|it| match it.kind {
        EntryKind::Folder => {
            Some(Completion::new(format!("{}/", it.name), CompletionKind::Folder, range))
        }
        EntryKind::File if FileKind::of(it.name.as_ref()).is_none() => {
            Some(Completion::new(&it.name, CompletionKind::File, range))
        }
        EntryKind::File | EntryKind::Other => None,
    });
    Some(completions.collect())
}
