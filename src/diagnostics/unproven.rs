//! Spares a downloaded module the checks of its text, once it has passed them.
//!
//! The wording and severity of a fault may rest on the whole root, so no fault is remembered. That
//! there is none rests only on the module and its [`Surroundings`].

use rustc_hash::FxHashMap;

use crate::{
    build::{Callee, Node, NodeId},
    coder::Root,
    model::{Identity, Module, Surroundings, UsedProvider},
};

/// The downloaded modules whose text has yet to pass in this root.
#[derive(Default)]
pub(super) struct Unproven(FxHashMap<NodeId, Trial>);

struct Trial {
    surroundings: Surroundings,
    has_fault: bool,
}

impl Unproven {
    pub(super) fn new<'a>(root: &Root, downloaded: impl Iterator<Item = &'a Node>) -> Unproven {
        let trial = |node: &Node| {
            let surroundings = surroundings_of(root, node);
            let is_proven = node.module.soundness.holds_in(&surroundings);
            (!is_proven).then_some((node.id, Trial { surroundings, has_fault: false }))
        };
        Unproven(downloaded.filter_map(trial).collect())
    }

    pub(super) fn contains(&self, node: NodeId) -> bool {
        self.0.contains_key(&node)
    }

    pub(super) fn note_fault(&mut self, node: NodeId) {
        self.0.entry(node).and_modify(|it| it.has_fault = true);
    }

    /// Call this only after every check has run. An error of any check may have hidden a fault.
    pub(super) fn conclude(self, root: &Root, has_error: impl Fn(&Module) -> bool) {
        for (node, Trial { surroundings, has_fault }) in self.0 {
            let module = &root.tree[node].module;
            if !has_fault && !has_error(module) {
                module.soundness.record(surroundings);
            }
        }
    }
}

fn surroundings_of(root: &Root, node: &Node) -> Surroundings {
    let module = &node.module;
    let users = module.provider_users().filter_map(|it| root.providers().of(module, it));
    let providers = users.map(|it| UsedProvider {
        source: it.source.clone(),
        is_locked: it.locked.is_some(),
        schema: it.schema.as_ref().map(Identity::of),
    });
    let callees = module.calls().map(|call| match node.callees.get(&call.name)? {
        Callee::Loaded(id) => Some(Identity::of(&root.tree[*id].module)),
        Callee::Opaque { .. } => None,
    });
    Surroundings {
        dialect: root.dialect,
        providers: providers.collect(),
        callees: callees.collect(),
    }
}

#[cfg(test)]
mod tests;
