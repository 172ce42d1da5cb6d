//! The walk over all that a build certainly evaluates.
use std::{rc::Rc, sync::Arc};

use super::{BlockView, Evaluated, Evaluation, Frame, ModuleInstance};
use crate::{
    certainty::Basis,
    model::{Declaration, Definition, Name, is_meta},
    syntax::{Attribute, Block},
};

/// The instances of a block mostly fail alike.
const MAX_ALIKE: usize = 16;

/// An argument that a build evaluates, in one instance.
pub(crate) struct Visited<'a> {
    pub(crate) frame: Frame<'a>,
    pub(crate) attribute: Arc<Attribute>,
    /// What its being evaluated rests on.
    pub(crate) basis: Basis,
}

impl Visited<'_> {
    /// The value, or the engine's error.
    pub(crate) fn evaluate(&self) -> Evaluated {
        let mut evaluated = self.frame.evaluate(&self.attribute);
        evaluated.basis.merge(&self.basis);
        evaluated
    }
}

impl Evaluation<'_> {
    /// Nothing is evaluated but what tells which blocks exist.
    pub(crate) fn walk(
        &self,
        module: &Rc<ModuleInstance>,
        declaration: &Arc<Declaration>,
    ) -> Vec<Visited<'_>> {
        let once = |attribute: &Arc<Attribute>| Visited {
            frame: self.frame(module),
            attribute: Arc::clone(attribute),
            basis: module.basis(),
        };
        match (&declaration.name, &declaration.definition) {
            (_, Definition::Local(local)) => vec![once(local)],
            (Name::Output(_), Definition::Block(block)) => {
                let conditions =
                    block.body.blocks_of("precondition").flat_map(|it| &it.body.attributes);
                block.body.attribute("value").into_iter().chain(conditions).map(once).collect()
            }
            // What fails inside a `check` block is only a warning.
            (name, Definition::Block(block))
                if name.has_instances() && declaration.check.is_none() =>
            {
                let mut found = declaration.repetitions.iter().map(|(_, it)| once(it)).collect();
                for instance in self.instances(module, declaration).listed.iter().take(MAX_ALIKE) {
                    self.view(instance)
                        .walk(MAX_ALIKE, &mut |view, _| visit(view, block, name, &mut found));
                }
                found
            }
            _ => Vec::new(),
        }
    }
}

/// Adds the arguments of a block in `top`, and tells whether the blocks inside it count.
fn visit<'a>(
    view: &BlockView<'a>,
    top: &Arc<Block>,
    name: &Name,
    found: &mut Vec<Visited<'a>>,
) -> bool {
    let (body, is_top) = (&view.block.body, Arc::ptr_eq(&view.block, top));
    match view.block.kind.text.as_str() {
        "lifecycle" => return true,
        "provisioner" | "connection" => return false,
        // A data source may be read, and so checked, only at apply.
        "postcondition" if !name.is_managed() => return false,
        _ => {}
    }
    let arguments =
        body.attributes.iter().filter(|it| !is_top || !is_meta(&top.kind.text, &it.name.text));
    let collections = body.blocks_of("dynamic").filter_map(|it| it.body.attribute("for_each"));
    found.extend(arguments.chain(collections).map(|attribute| Visited {
        frame: view.frame.clone(),
        attribute: Arc::clone(attribute),
        basis: view.basis.clone(),
    }));
    true
}

impl<'a> BlockView<'a> {
    /// Visits this block and those in it that certainly exist, at most `breadth` of each `dynamic`.
    /// `enter` also gets the `dynamic` that made a block, and tells whether to go inside.
    pub(crate) fn walk(
        &self,
        breadth: usize,
        enter: &mut dyn FnMut(&BlockView<'a>, Option<&Arc<Block>>) -> bool,
    ) {
        let mut pending = vec![(self.clone(), None)];
        while let Some((view, dynamic)) = pending.pop() {
            if !view.existence.is_certain() || !enter(&view, dynamic.as_ref()) {
                continue;
            }
            for block in view.block.body.blocks.iter().rev() {
                if block.kind.text == "dynamic" {
                    let made = view.expand_dynamic(block).into_iter().take(breadth).rev();
                    pending.extend(made.map(|it| (it, Some(Arc::clone(block)))));
                } else {
                    pending.push((BlockView { block: Arc::clone(block), ..view.clone() }, None));
                }
            }
        }
    }
}
