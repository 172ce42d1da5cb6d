//! Go to definition.

mod members;

use itertools::Itertools;

use super::{
    Document, presets,
    references::{Sense, Subject, home, occurrences_in, under_cursor},
    template_files, units,
};
use crate::{
    model::{Cursor, Name},
    text::{Span, TextRange, TextSize},
};

pub(crate) struct Navigation {
    /// The range that the cursor is on.
    pub(crate) origin: TextRange,
    pub(crate) targets: Vec<Span>,
}

pub(crate) fn definition(document: &Document<'_>, offset: TextSize) -> Option<Navigation> {
    let cursor = &Cursor::new(&document.file, offset);
    if let Some(found) = presets::definition(document, cursor)
        .or_else(|| template_files::definition(document, offset))
        .or_else(|| units::definition(document, offset))
    {
        return Some(found);
    }
    let mut found = under_cursor(&occurrences_in(document), offset);
    found.retain(|it| document.general_features || it.sense == Sense::Selector);
    let Some(origin) = found.first().map(|it| it.extent) else {
        let found =
            called_module(document, cursor).or_else(|| members::definition(document, cursor));
        return found.filter(|_| document.general_features);
    };
    let targets = found.iter().filter_map(|it| place_of(&it.subject)).unique().collect_vec();
    (!targets.is_empty()).then_some(Navigation { origin, targets })
}

fn place_of(subject: &Subject<'_>) -> Option<Span> {
    match subject {
        Subject::Bound(binder) => Some(binder.clone()),
        Subject::Declared(node, name) => match (node.module.get(name), name) {
            (Some(declaration), _) => Some(declaration.name_span()),
            // The configuration is the caller's, or the provider's default.
            (None, Name::Provider { name, .. }) => {
                node.module.provider_requirement(name).map(|it| it.name_span())
            }
            (None, _) => None,
        },
    }
}

/// Goes from a call's `source` to the module's main file.
fn called_module(document: &Document<'_>, cursor: &Cursor<'_>) -> Option<Navigation> {
    let call = Name::of_block(cursor.blocks.first()?)?;
    let source =
        cursor.attribute.filter(|it| it.name.text == "source").and(cursor.expressions().next())?;
    let files = &document.root().tree.callee(home(document)?.id, &call).ok()?.module.files;
    let main = files.iter().find(|file| file.name().starts_with("main.")).or(files.first())?;
    let origin = source.as_string().map_or(source.range, |literal| literal.content);
    Some(Navigation { origin, targets: vec![main.source.first_line()] })
}
