//! The walk over all that a build certainly evaluates.

use std::{rc::Rc, sync::Arc};

use itertools::Itertools;

use super::{BlockView, Evaluated, Evaluation, Frame, ModuleInstance};
use crate::{
    certainty::{Basis, Existence},
    model::{Declaration, Definition, Name, is_meta},
    syntax::{Attribute, Block},
};

/// How many instances of a block are checked, since they mostly fail in the same way.
pub(crate) const MAX_ALIKE: usize = 256;

type ArgumentVisitor<'v, 'a> = dyn FnMut(&[&str], &BlockView<'a>, &Arc<Attribute>) + 'v;

/// An argument that a build evaluates, in one instance.
pub(crate) struct Visited<'a> {
    pub(crate) frame: Frame<'a>,
    pub(crate) attribute: Arc<Attribute>,
    /// The block that holds the argument, or `None` if the argument decides which blocks exist.
    pub(crate) block: Option<BlockView<'a>>,
    /// The assumptions under which the argument is evaluated.
    pub(crate) basis: Basis,
    /// The local value that the argument defines.
    local: Option<Arc<Declaration>>,
}

impl Visited<'_> {
    /// The value, or the engine's error.
    pub(crate) fn evaluate(&self) -> Evaluated {
        let mut evaluated = match &self.local {
            Some(local) => self.frame.evaluation.value_of(&self.frame.module, local),
            None => self.frame.argument(&self.attribute).evaluated,
        };
        evaluated.basis.merge(&self.basis);
        evaluated
    }
}

impl Evaluation<'_> {
    /// Lists a declaration's arguments. It evaluates only what decides which blocks exist.
    pub(crate) fn walk(
        &self,
        module: &Rc<ModuleInstance>,
        declaration: &Arc<Declaration>,
    ) -> Vec<Visited<'_>> {
        let once = |attribute: &Arc<Attribute>, local| Visited {
            frame: self.frame(module),
            attribute: Arc::clone(attribute),
            block: None,
            basis: module.basis(),
            local,
        };
        let mut found = Vec::new();
        let top = match &declaration.definition {
            Definition::Local(local) => return vec![once(local, Some(Arc::clone(declaration)))],
            Definition::Block(top) => top,
        };
        found.extend(declaration.repetitions.iter().map(|(_, it)| once(it, None)));
        for view in self.blocks_of(module, declaration) {
            view.walk(MAX_ALIKE, &mut |view, _| visit(view, top, &declaration.name, &mut found));
        }
        found
    }

    /// Returns the first instances of a block, or the block itself if its kind has no instances.
    pub(crate) fn blocks_of(
        &self,
        module: &Rc<ModuleInstance>,
        declaration: &Arc<Declaration>,
    ) -> Vec<BlockView<'_>> {
        match (&declaration.name, declaration.block()) {
            (Name::Output(_) | Name::Provider { .. }, Some(block)) => {
                vec![self.view_once(module, declaration, block)]
            }
            // What fails inside a `check` block is only a warning.
            (name, _) if name.has_instances() && declaration.check.is_none() => {
                let instances = self.instances(module, declaration);
                instances.listed.iter().take(MAX_ALIKE).map(|it| self.view(it)).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// Whether a data source may be read, and so checked, only at apply.
fn may_wait_for_apply(view: &BlockView<'_>) -> bool {
    let Some(instance) = view.frame.instance.as_ref().filter(|it| it.module.call.is_none()) else {
        return true;
    };
    let mut names = instance.declaration.references.iter().filter_map(|it| it.declared_name());
    names.any(|it| !matches!(it, Name::Variable(_)))
}

/// The engines read a `connection` only for a provisioner, whose own may override the resource's.
fn is_used_connection(connection: &Arc<Block>, resource: &Block) -> bool {
    resource.body.blocks_of("provisioner").any(|provisioner| {
        let own = provisioner.body.blocks_of("connection");
        let nearest = own.chain(resource.body.blocks_of("connection")).next();
        nearest.is_some_and(|it| Arc::ptr_eq(it, connection))
    })
}

/// Adds the arguments of a block in `top`, and tells whether the blocks inside it count.
fn visit<'a>(
    view: &BlockView<'a>,
    top: &Arc<Block>,
    name: &Name,
    found: &mut Vec<Visited<'a>>,
) -> bool {
    let (body, is_top) = (&view.block.body, Arc::ptr_eq(&view.block, top));
    let is_validating = view.frame.evaluation.platform.is_validating();
    let kind = view.block.kind.text.as_str();
    match kind {
        "lifecycle" => return true,
        "connection" if !is_validating || !is_used_connection(&view.block, top) => return false,
        // The other blocks of a `run` refer to names in the module under test.
        _ if name.is_run() && !is_top && kind != "variables" => return false,
        "provisioner" if !is_validating => return false,
        "postcondition" if !name.is_managed() && !is_validating && may_wait_for_apply(view) => {
            return false;
        }
        _ => {}
    }
    let is_evaluated = |it: &&Arc<Attribute>| match (kind, it.name.text.as_str()) {
        ("provisioner", "when" | "on_failure") => false,
        ("output", name) if is_top => name == "value",
        ("run", _) if is_top => false,
        (_, name) => !is_top || !is_meta(kind, name),
    };
    let arguments = body.attributes.iter().filter(is_evaluated).map(|it| (it, Some(view)));
    let collections = body.blocks_of("dynamic").filter_map(|it| it.body.attribute("for_each"));
    found.extend(arguments.chain(collections.map(|it| (it, None))).map(|(attribute, block)| {
        Visited {
            frame: view.frame.clone(),
            attribute: Arc::clone(attribute),
            block: block.cloned(),
            basis: view.basis.clone(),
            local: None,
        }
    }));
    true
}

impl<'a> BlockView<'a> {
    /// Visits each argument that a resource's provider gets. Its path is the names of the enclosing
    /// blocks, and then its own.
    pub(crate) fn for_each_argument(&self, visit: &mut ArgumentVisitor<'_, 'a>) {
        self.arguments_below(&[], visit);
    }

    fn arguments_below(&self, path: &[&str], visit: &mut ArgumentVisitor<'_, 'a>) {
        let counts = |name: &&str| !path.is_empty() || !is_meta("resource", name);
        let body = &self.block.body;
        for attribute in body.attributes.iter().filter(|it| counts(&&*it.name.text)) {
            visit(&[path, &[&attribute.name.text]].concat(), self, attribute);
        }
        // A `dynamic` with an unknown collection has one stand-in block, which hides that
        // collection.
        for dynamic in body.blocks_of("dynamic") {
            let is_unknown =
                || self.expand_dynamic(dynamic).iter().any(|it| it.existence.doubt().is_some());
            if let Some(collection) = dynamic.body.attribute("for_each").filter(|_| is_unknown()) {
                visit(&[path, &[dynamic.name_span().text()]].concat(), self, collection);
            }
        }
        let kinds = body.blocks.iter().filter_map(|it| match &*it.kind.text {
            "dynamic" => Some(&*it.labels.first()?.text),
            kind => Some(kind),
        });
        for kind in kinds.filter(counts).unique() {
            let blocks =
                self.nested(kind).into_iter().filter(|it| it.existence != Existence::SwitchedOff);
            blocks
                .take(MAX_ALIKE)
                .for_each(|it| it.arguments_below(&[path, &[kind]].concat(), visit));
        }
    }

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
                    pending.push((view.inner(block, block.name_span()), None));
                }
            }
        }
    }
}
