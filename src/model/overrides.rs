//! How override files and `_` blocks change a declaration.

use std::sync::Arc;

use super::{Definition, is_meta};
use crate::syntax::Block;

pub(super) fn merge(original: &Definition, patch: Definition) -> Definition {
    match (original, patch) {
        (Definition::Block(original), Definition::Block(patch)) => {
            Definition::Block(merge_blocks(original, &patch))
        }
        (_, patch) => patch,
    }
}

/// What a `_` block holds belongs to the block around it. What would mean something else there
/// stays inside, which is what the block is for.
pub(super) fn unescaped(block: &Arc<Block>) -> Arc<Block> {
    let Some(escape) = block.body.blocks_of("_").next() else { return Arc::clone(block) };
    let is_reserved = |name: &str| is_meta(&block.kind.text, name);
    let (mut outer, mut inner) = (Block::clone(block), Block::clone(escape));
    let (body, escaped) = (&mut outer.body, &mut inner.body);
    body.is_damaged |= escaped.is_damaged;
    body.blocks.retain(|it| !Arc::ptr_eq(it, escape));
    body.attributes.extend(escaped.attributes.extract_if(.., |it| {
        !is_reserved(&it.name.text) && block.body.attribute(&it.name.text).is_none()
    }));
    body.blocks.extend(escaped.blocks.extract_if(.., |it| !is_reserved(&it.kind.text)));
    if !escaped.attributes.is_empty() || !escaped.blocks.is_empty() {
        body.blocks.push(Arc::new(inner));
    }
    Arc::new(outer)
}

/// Arguments replace arguments, and nested blocks replace all of their type.
fn merge_blocks(original: &Block, patch: &Block) -> Arc<Block> {
    let mut merged = original.clone();
    let body = &mut merged.body;
    body.is_damaged |= patch.body.is_damaged;
    body.attributes.retain(|attribute| patch.body.attribute(&attribute.name.text).is_none());
    body.attributes.extend_from_slice(&patch.body.attributes);

    body.blocks.retain(|old| patch.body.blocks.iter().all(|new| made_type(new) != made_type(old)));
    body.blocks.extend(patch.body.blocks.iter().map(|new| {
        match (new.kind.text.as_str(), original.body.blocks_of("lifecycle").next()) {
            ("lifecycle", Some(old)) => merge_blocks(old, new),
            _ => Arc::clone(new),
        }
    }));
    Arc::new(merged)
}

fn made_type(block: &Block) -> &str {
    match (block.kind.text.as_str(), block.labels.first()) {
        ("dynamic", Some(label)) => &label.text,
        (kind, _) => kind,
    }
}
