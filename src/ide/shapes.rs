//! What may be written in the block at a cursor: by a schema, or by a module's variables.

use std::sync::Arc;

use super::Document;
use crate::{
    model::{Cursor, FileKind, Module, Name},
    schema::{self, Shape},
    syntax::Block,
};

impl<'a> Document<'a> {
    /// That of the last of `blocks`, which are outermost first, or else of the file.
    pub(super) fn shape_of(&self, blocks: &[&Arc<Block>]) -> Option<Shape<'a>> {
        let module = self.module()?;
        let file = Shape { language: Some(schema::configuration_file()), provider: None };
        Some(blocks.iter().fold(file, |outer, block| {
            let shape = outer.inside(&block.kind.text, block.labels.first().map(|it| &*it.text));
            let declaration = Name::of_block(block).and_then(|it| module.get(&it));
            let own = declaration.and_then(|it| self.root().providers().schema_of(module, it));
            Shape { provider: own.or(shape.provider), ..shape }
        }))
    }

    /// The module whose variables the body at the cursor sets: that of a call, or of a tfvars file.
    pub(super) fn module_set_at(&self, cursor: &Cursor<'_>) -> Option<&'a Module> {
        match (&cursor.blocks[..], FileKind::of(self.file.path())?) {
            ([block], FileKind::Configuration) => {
                let Name::Call(call) = Name::of_block(block)? else { return None };
                Some(&self.root().tree.callee(self.nodes().next()?.id, &call).ok()?.module)
            }
            ([], FileKind::Variables) => Some(self.root().module()),
            (_, FileKind::Configuration | FileKind::Variables | FileKind::Test) => None,
        }
    }
}
