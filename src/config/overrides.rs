//! How a declaration in an override file changes the original.

use std::sync::Arc;

use super::Definition;
use crate::syntax::Block;

pub(super) fn merge(original: &Definition, patch: Definition) -> Definition {
    match (original, patch) {
        (Definition::Block(original), Definition::Block(patch)) => {
            Definition::Block(merge_blocks(original, &patch))
        }
        (_, patch) => patch,
    }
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
