//! What may be written in the block at a cursor: by a schema, or by a module's variables.

use std::sync::Arc;

use super::Document;
use crate::{
    model::{Cursor, FileKind, Module, Name},
    schema::Shape,
    syntax::Block,
};

impl<'a> Document<'a> {
    /// Returns the shape of the last of `blocks`, which are outermost first, or else of the file.
    pub(super) fn shape_of(&self, blocks: &[&Arc<Block>]) -> Option<Shape<'a>> {
        let module = self.module()?;
        let file = Shape { language: Some(module.kind.schema()), provider: None };
        Some(blocks.iter().fold(file, |outer, block| {
            let shape = outer.inside(&block.kind.text, block.labels.first().map(|it| &*it.text));
            let declaration = Name::of_block(block).and_then(|it| module.get(&it));
            let own = declaration.and_then(|it| self.root().providers().schema_of(module, it));
            Shape { provider: own.or(shape.provider), ..shape }
        }))
    }

    /// Returns the module whose variables are set at the cursor, by a call, a run or a whole file.
    pub(super) fn module_set_at(&self, cursor: &Cursor<'_>) -> Option<&'a Module> {
        let (tree, kind) = (&self.root().tree, FileKind::of(self.file.path())?);
        let callee = |call: &Block| {
            Some(&*tree.callee(self.nodes().next()?.id, &Name::of_block(call)?).ok()?.module)
        };
        let is_variables = |it: &Block| it.kind.text == "variables";
        match (&cursor.blocks[..], kind) {
            ([], FileKind::Variables) => Some(self.root().module()),
            ([call], FileKind::Configuration) => callee(call),
            ([run, inner], FileKind::Test) if is_variables(inner) => callee(run),
            ([shared], FileKind::Test) if is_variables(shared) => {
                let own = tree.nodes_in(self.root().folder()).next();
                Some(&own.or(tree.nodes().get(1))?.module)
            }
            ([call], FileKind::Stack | FileKind::Deployments) => {
                cursor.attribute.filter(|it| it.name.text == "inputs").and_then(|_| callee(call))
            }
            _ => None,
        }
    }
}
