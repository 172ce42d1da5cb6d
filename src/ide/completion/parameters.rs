//! The values in a `coder_parameter` that its schema does not list: `default` and `monotonic`.

use itertools::Itertools;

use super::{
    Completion,
    insertion::{Candidate, Insertion},
    presets::values_of,
};
use crate::{
    coder::{Field, parse_list},
    ide::Document,
    model::{Cursor, Name},
    schema::{CoderType, DIRECTIONS},
    syntax::ExprKind,
};

/// Returns `None` if the cursor is at another kind of place.
pub(super) fn complete(document: &Document<'_>, cursor: &Cursor<'_>) -> Option<Vec<Completion>> {
    let Cursor { file, offset, .. } = *cursor;
    let attribute = cursor.attribute.filter(|it| it.name.range.end() < offset)?;
    let name = Name::of_block(cursor.blocks.first()?).filter(|it| it.is(CoderType::Parameter))?;
    let encoded_list = match &attribute.value.kind {
        ExprKind::Call(call) if call.function() == "jsonencode" => {
            call.arguments.first().filter(|it| it.range.contains_inclusive(offset))
        }
        _ => None,
    };
    let value = encoded_list.unwrap_or(&attribute.value);
    let slot = Insertion::in_value(file, value, offset, encoded_list.is_some())?;
    let candidates = match (attribute.name.text.as_str(), cursor.blocks.len()) {
        ("monotonic", 2..) => DIRECTIONS.map(|it| Candidate::value(it, "")).into(),
        ("default", 1) => defaults(document, &name, encoded_list.is_some())?,
        _ => return None,
    };
    slot.fill_if_meant(file, offset, candidates)
}

/// `is_element` asks for the elements of a list, in place of whole values.
fn defaults(document: &Document<'_>, name: &Name, is_element: bool) -> Option<Vec<Candidate>> {
    let (build, node) = (document.root().evaluate(), document.nodes().next()?);
    let module = build.instances_of_node(node.id).into_iter().next()?;
    let instances = build.instances(&module, node.module.get(name)?);
    let parameter = build.view(instances.with_stand_in().next()?);
    if is_element && Field::of(&parameter).is_multi_select() != Some(true) {
        return None;
    }
    let values = values_of(&parameter).into_iter().filter_map(|(value, label)| {
        let value = if is_element { parse_list(&value)?.pop()? } else { value };
        Some(Candidate::value(value, label.unwrap_or_default()))
    });
    Some(values.unique_by(|it| it.value.clone()).collect())
}
