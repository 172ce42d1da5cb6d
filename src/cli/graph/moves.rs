//! Which resources of a state the files no longer declare, once `moved` blocks are applied.

use rustc_hash::{FxHashMap, FxHashSet};

use super::state::StateResource;
use crate::{
    address::{InstanceAddress, InstanceKey, ModuleStep},
    build::{Callee, Node, NodeId},
    coder::Root,
    model::{Name, StatementKind},
};

/// The instances that the next apply certainly destroys for want of a block, each with its address
/// after the moves.
pub(super) fn orphans<'a>(
    root: &Root,
    resources: &'a [StateResource],
) -> Vec<(&'a StateResource, InstanceAddress)> {
    let statements = root.tree.nodes().iter().map(|node| (node.id, Statements::of(node))).collect();
    let tree = Tree { root, statements };
    let mut addresses: Vec<_> = resources.iter().map(|it| it.address.clone()).collect();
    let mut taken: FxHashSet<_> = addresses.iter().cloned().collect();
    // Each statement moves an object once, which also ends a circle of moves. One that is blocked
    // by an object at its target is tried again, since that object may move on.
    let mut applied = FxHashSet::default();
    loop {
        let before = applied.len();
        for (index, address) in addresses.iter_mut().enumerate() {
            while let Some((statement, moved)) = tree
                .moves_of(address)
                .into_iter()
                .find(|(it, moved)| !applied.contains(&(index, *it)) && !taken.contains(moved))
            {
                applied.insert((index, statement));
                taken.remove(address);
                taken.insert(moved.clone());
                *address = moved;
            }
        }
        if applied.len() == before {
            break;
        }
    }
    resources.iter().zip(addresses).filter(|(_, address)| tree.is_orphan(address)).collect()
}

struct Tree<'a> {
    root: &'a Root,
    statements: FxHashMap<NodeId, Statements>,
}

/// A module's, with addresses relative to it.
struct Statements {
    /// From and to; those of resources first, then of modules from the deepest.
    moves: Vec<(InstanceAddress, InstanceAddress)>,
    /// What `removed` blocks take out of the state without destroying it.
    forgotten: Vec<InstanceAddress>,
}

impl Statements {
    fn of(node: &Node) -> Statements {
        let (mut moves, mut forgotten) = (Vec::new(), Vec::new());
        for statement in &node.module.statements {
            match &statement.kind {
                StatementKind::Moved(ends) => moves.extend(ends.clone()),
                StatementKind::Removed { from, destroys: false } => forgotten.extend(from.clone()),
                _ => {}
            }
        }
        moves.sort_by_key(|(from, _)| (from.resource.is_none(), usize::MAX - from.modules.len()));
        Statements { moves, forgotten }
    }
}

impl Tree<'_> {
    /// The modules along an address, from the root and as far as their files are there.
    fn nodes_along(&self, address: &InstanceAddress) -> Vec<&Node> {
        let tree = &self.root.tree;
        let mut nodes = vec![tree.root()];
        for step in &address.modules {
            match nodes[nodes.len() - 1].callees.get(&step.name) {
                Some(&Callee::Loaded(callee)) => nodes.push(&tree[callee]),
                _ => break,
            }
        }
        nodes
    }

    /// Each statement that fits, with the address that it gives.
    fn moves_of(&self, address: &InstanceAddress) -> Vec<((NodeId, usize), InstanceAddress)> {
        let mut found = Vec::new();
        for (depth, node) in self.nodes_along(address).into_iter().enumerate() {
            for (index, (from, to)) in self.statements[&node.id].moves.iter().enumerate() {
                found.extend(moved(address, depth, from, to).map(|it| ((node.id, index), it)));
            }
        }
        found
    }

    fn is_orphan(&self, address: &InstanceAddress) -> bool {
        let nodes = self.nodes_along(address);
        let is_spared = nodes.iter().enumerate().any(|(depth, node)| {
            // A broken file may hold the block, or a move.
            !node.module.is_flawless()
                || self.statements[&node.id].forgotten.iter().any(|it| covers(it, address, depth))
        });
        let name = match (address.modules.get(nodes.len() - 1), &address.resource) {
            (Some(call), _) => Name::Call(call.name.clone()),
            (None, Some((resource, _))) => Name::Resource(resource.clone()),
            (None, None) => return false,
        };
        !is_spared && nodes[nodes.len() - 1].module.get(&name).is_none()
    }
}

/// Applies a move that is written `depth` calls down. With no key at the end of either side it
/// moves a whole block, and the instances keep their keys.
fn moved(
    address: &InstanceAddress,
    depth: usize,
    from: &InstanceAddress,
    to: &InstanceAddress,
) -> Option<InstanceAddress> {
    let moved_key = |key: &InstanceKey, from: &InstanceKey, to: &InstanceKey| match (from, to) {
        (InstanceKey::None, InstanceKey::None) => Some(key.clone()),
        _ => (key == from).then(|| to.clone()),
    };
    let (outside, inside) = address.modules.split_at(depth);
    match (&from.resource, &to.resource) {
        (Some((from_block, from_key)), Some((to_block, to_key))) => {
            let (block, key) = address.resource.as_ref()?;
            let key = moved_key(key, from_key, to_key)?;
            (inside == from.modules && block == from_block).then(|| InstanceAddress {
                modules: [outside, &to.modules].concat(),
                resource: Some((to_block.clone(), key)),
            })
        }
        (None, None) => {
            let (from_call, from_path) = from.modules.split_last()?;
            let (to_call, to_path) = to.modules.split_last()?;
            let (call, below) = inside.strip_prefix(from_path)?.split_first()?;
            let key = moved_key(&call.key, &from_call.key, &to_call.key)?;
            (call.name == from_call.name).then(|| InstanceAddress {
                modules: [outside, to_path, &[ModuleStep { key, ..to_call.clone() }], below]
                    .concat(),
                resource: address.resource.clone(),
            })
        }
        _ => None,
    }
}

/// Whether a `removed` block's address, which has no keys, holds the instance.
fn covers(removed: &InstanceAddress, address: &InstanceAddress, depth: usize) -> bool {
    let inside = address.modules[depth..].iter().map(|it| &it.name);
    let named = removed.modules.iter().map(|it| &it.name);
    match (&removed.resource, &address.resource) {
        (Some((removed, _)), Some((block, _))) => removed == block && inside.eq(named),
        _ => inside.take(removed.modules.len()).eq(named),
    }
}
