//! The arguments of a declaration that a plan certainly evaluates.

use std::{rc::Rc, sync::Arc};

use crate::{
    analysis::{BlockView, Evaluation, Frame, ModuleInstance},
    certainty::Basis,
    model::{Declaration, Definition, Name},
    syntax::Attribute,
};

/// The instances of a block mostly fail alike.
const MAX_INSTANCES: usize = 16;

pub(super) struct Planned<'a> {
    pub(super) frame: Frame<'a>,
    pub(super) attribute: Arc<Attribute>,
    /// What its being evaluated rests on.
    pub(super) basis: Basis,
}

pub(super) fn arguments<'a>(
    evaluation: &'a Evaluation<'a>,
    module: &Rc<ModuleInstance>,
    declaration: &Arc<Declaration>,
) -> Vec<Planned<'a>> {
    let once = |attribute: &Arc<Attribute>| Planned {
        frame: evaluation.frame(module),
        attribute: Arc::clone(attribute),
        basis: module.basis(),
    };
    let named = |name| declaration.argument(name).map(once);
    match (&declaration.name, &declaration.definition) {
        (_, Definition::Local(local)) => vec![once(local)],
        (Name::Output(_), _) => Vec::from_iter(named("value")),
        // What fails inside a `check` block is only a warning.
        (Name::Resource(_) | Name::Call(_), _) if declaration.check.is_none() => {
            let mut found = ["count", "for_each"].into_iter().filter_map(named).collect();
            for instance in
                evaluation.instances(module, declaration).listed.iter().take(MAX_INSTANCES)
            {
                collect(&evaluation.view(instance), &mut found);
            }
            found
        }
        _ => Vec::new(),
    }
}

fn collect<'a>(view: &BlockView<'a>, found: &mut Vec<Planned<'a>>) {
    let planned = |attribute: &Arc<Attribute>| Planned {
        frame: view.frame.clone(),
        attribute: Arc::clone(attribute),
        basis: view.basis.clone(),
    };
    let is_meta =
        |name| matches!(name, "count" | "for_each" | "depends_on" | "provider" | "providers");
    let body = &view.block.body;
    found.extend(body.attributes.iter().filter(|it| !is_meta(it.name.text.as_str())).map(planned));
    for block in &body.blocks {
        match block.kind.text.as_str() {
            "lifecycle" | "provisioner" | "connection" => {}
            "dynamic" => {
                found.extend(block.body.attribute("for_each").map(planned));
                let contents = view.expand_dynamic(block).into_iter().take(MAX_INSTANCES);
                contents.filter(|it| it.existence.is_certain()).for_each(|it| collect(&it, found));
            }
            _ => collect(&BlockView { block: Arc::clone(block), ..view.clone() }, found),
        }
    }
}
