//! The `parameters` of a preset, whose keys name parameters and whose values name options.

use std::sync::Arc;

use super::{Document, definition::Navigation};
use crate::{
    build::{BlockView, Evaluation, Frame},
    coder::{DeclaredNames, Field},
    model::{Cursor, Name},
    schema::CoderType,
    syntax::{Attribute, ExprKind, ObjectItem},
};

/// The object around a cursor.
pub(super) struct Assignments<'a> {
    frame: Frame<'a>,
    attribute: &'a Attribute,
    pub(super) items: &'a [ObjectItem],
}

impl<'a> Assignments<'a> {
    pub(super) fn at(
        document: &Document<'a>,
        evaluation: &'a Evaluation<'a>,
        cursor: &Cursor<'a>,
    ) -> Option<Assignments<'a>> {
        let node = document.nodes().next()?;
        let ([block], Some(attribute), offset) =
            (&cursor.blocks[..], cursor.attribute, cursor.offset)
        else {
            return None;
        };
        Name::of_block(block)
            .filter(|it| it.is(CoderType::Preset) && attribute.name.text == "parameters")?;
        let ExprKind::Object(items) = &attribute.value.kind else { return None };
        let range = attribute.value.range;
        let is_past_end = offset == range.end() && attribute.span.text().ends_with('}');
        if offset <= range.start() || is_past_end {
            return None;
        }
        let frame = evaluation.frame(evaluation.instances_of_node(node.id).first()?);
        Some(Assignments { frame, attribute, items })
    }

    pub(super) fn key_of(&self, item: &ObjectItem) -> Option<Arc<str>> {
        self.frame.key_of(self.attribute, item)
    }

    /// The blocks that declare the parameter which an item sets.
    pub(super) fn parameters_of(&self, item: &ObjectItem) -> Vec<BlockView<'a>> {
        let key = self.key_of(item);
        let declared =
            DeclaredNames::of(self.frame.evaluation, CoderType::Parameter).known.into_iter();
        declared.filter(|(name, _)| Some(name) == key.as_ref()).map(|(_, block)| block).collect()
    }
}

pub(super) fn definition(document: &Document<'_>, cursor: &Cursor<'_>) -> Option<Navigation> {
    let (evaluation, offset) = (document.root().evaluate(), cursor.offset);
    let assignments = Assignments::at(document, &evaluation, cursor)?;
    let item = assignments
        .items
        .iter()
        .find(|it| it.key.range.cover(it.value.range).contains_inclusive(offset))?;
    let parameters = assignments.parameters_of(item).into_iter();
    let (origin, mut targets): (_, Vec<_>) = if item.key.range.contains_inclusive(offset) {
        item.key.as_string()?;
        (item.key.range, parameters.map(|it| it.argument("name").span).collect())
    } else {
        let written = match &item.value.kind {
            _ if offset < item.value.range.start() => return None,
            ExprKind::String(literal) => &*literal.value,
            ExprKind::Number(_) | ExprKind::Bool(_) => {
                &document.file.source.text()[item.value.range]
            }
            _ => return None,
        };
        let values = parameters.flat_map(|it| Field::of(&it).options).map(|(_, value)| value);
        let values = values.filter(|it| it.known_text().as_deref() == Some(written));
        (item.value.range, values.map(|it| it.span).collect())
    };
    targets.sort();
    targets.dedup();
    (!targets.is_empty()).then_some(Navigation { origin, targets })
}

#[cfg(test)]
mod tests;
