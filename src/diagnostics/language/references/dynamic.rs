//! Whether a fault in a `dynamic` block's content is certain.
//!
//! The engines look at the references there only in the blocks that it makes, so widely used
//! modules hold such faults. Nothing is evaluated until one is found.

use std::{
    cell::{Cell, OnceCell, RefCell},
    sync::Arc,
};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Fault;
use crate::{
    build::{Node, NodeId},
    certainty::Basis,
    coder::{Build, Root},
    diagnostics::Code,
    model::{Declaration, DeclarationId, Reference},
    syntax::is_identifier,
    text::Span,
};

/// Nested blocks multiply, so those beyond this number count as uncertain.
const MAX_BLOCKS: usize = 100_000;

pub(super) struct Expansions<'a> {
    root: &'a Root,
    evaluation: OnceCell<Build<'a>>,
    searched: RefCell<FxHashSet<(NodeId, DeclarationId)>>,
    /// By its label, each `dynamic` that certainly makes a block, with what that assumes.
    made: RefCell<FxHashMap<Span, Basis>>,
    blocks_seen: Cell<usize>,
}

impl<'a> Expansions<'a> {
    pub(super) fn new(root: &'a Root) -> Expansions<'a> {
        Expansions {
            root,
            evaluation: OnceCell::new(),
            searched: RefCell::default(),
            made: RefCell::default(),
            blocks_seen: Cell::new(0),
        }
    }

    pub(super) fn rate(
        &self,
        fault: Fault,
        reference: &Reference,
        node: &Node,
        holder: &Arc<Declaration>,
    ) -> Fault {
        let dynamic = reference.dynamic.filter(|_| fault.code != Code::Deprecated);
        let Some(label) = dynamic.map(|it| reference.span.with_range(it)) else {
            return fault;
        };
        if holder.name.as_resource().is_some()
            && self.searched.borrow_mut().insert((node.id, holder.id))
        {
            self.search_instances(node, holder);
        }
        if let Some(basis) = self.made.borrow().get(&label) {
            return fault.assuming(basis);
        }
        // In JSON, the label of a `dynamic` inside a provider's block is not available.
        let name = Some(label.text()).filter(|it| is_identifier(it));
        let dynamic = name.map_or("the `dynamic`".to_owned(), |it| format!("`dynamic \"{it}\"`"));
        fault.uncertain(format!("an error once {dynamic} makes a block"))
    }

    fn search_instances(&self, node: &Node, resource: &Arc<Declaration>) {
        let evaluation = self.evaluation.get_or_init(|| self.root.evaluate());
        let calls =
            self.root.tree.nodes().iter().filter(|it| Arc::ptr_eq(&it.module, &node.module));
        for module in calls.flat_map(|call| evaluation.instances_of_node(call.id)) {
            for instance in &evaluation.instances(&module, resource).listed {
                evaluation.view(instance).walk(usize::MAX, &mut |view, dynamic| {
                    if let Some(dynamic) = dynamic {
                        self.made
                            .borrow_mut()
                            .entry(dynamic.name_span())
                            .or_insert_with(|| view.basis.clone());
                    }
                    self.blocks_seen.replace(self.blocks_seen.get() + 1) < MAX_BLOCKS
                });
            }
        }
    }
}
