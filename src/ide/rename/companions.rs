//! What a rename must not do from a test, or in a stack.

use super::{Document, Rename};
use crate::{
    build::Node,
    model::{CallInputs, FileKind, Name},
};

/// Refuses a name that is also used in a place which the document's roots do not reach.
pub(super) fn refuse_outside_name(
    document: &Document<'_>,
    owner: &Node,
    name: &Name,
) -> Result<(), String> {
    let mut roots = document.roots.iter().filter(|it| it.module().kind != FileKind::Test);
    let is_reached = owner.module.kind == FileKind::Test
        || roots.any(|root| root.tree.nodes().iter().any(|it| it.module.is(&owner.module)));
    Err(match name {
        _ if !is_reached => {
            format!("other modules may use `{name}`; rename it where it is declared")
        }
        _ if name.is_block("publish_output") => format!("other stacks read `{name}` by its name"),
        _ if name.is_block("symbols") => format!("calls of `{name}` cannot be followed"),
        _ if name.is_block("deployment") => format!("the state of `{name}` is kept under its name"),
        _ => return Ok(()),
    })
}

impl Rename<'_> {
    /// Refuses a computed `inputs`, which may set the variable and which the rename would miss.
    pub(super) fn refuse_computed_inputs(&self) -> Result<(), String> {
        let nodes =
            self.owners().flat_map(|(root, _)| root.tree.nodes()).filter(|it| self.is_owner(it));
        let calls = nodes.filter_map(|it| it.caller.as_ref()?.1.block());
        let mut computed = calls.filter_map(|it| CallInputs::of(it).computed);
        match computed.next().filter(|_| matches!(self.old, Name::Variable(_))) {
            Some(it) => Err(format!(
                "the `inputs` at {} are computed, and may set `{}`",
                self.place(&it.name_span()),
                self.old
            )),
            None => Ok(()),
        }
    }
}
