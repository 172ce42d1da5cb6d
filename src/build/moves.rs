//! Where the next plan moves the objects of a state: `moved` and `removed` blocks, and implied
//! moves.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Callee, ModuleTree, Node, NodeId};
use crate::{
    address::{InstanceAddress, InstanceKey, ModuleStep},
    engine::{Dialect, Engine},
    eval::Repetition,
    model::{Declaration, Name, StatementKind},
};

pub(crate) struct Moves<'a> {
    tree: &'a ModuleTree,
    /// If the engine is unknown, only the moves that both engines make are applied.
    dialect: Dialect,
    statements: FxHashMap<NodeId, Statements>,
}

impl Moves<'_> {
    pub(crate) fn new(tree: &ModuleTree, dialect: Dialect) -> Moves<'_> {
        let statements = tree.nodes().iter().map(|it| (it.id, Statements::of(it, dialect)));
        Moves { tree, dialect, statements: statements.collect() }
    }

    /// The addresses of a state's instances after all moves, in the same order.
    pub(crate) fn apply(&self, state: Vec<InstanceAddress>) -> Vec<InstanceAddress> {
        let mut addresses: Vec<_> = state.into_iter().map(|it| self.implied(it)).collect();
        let mut taken: FxHashSet<_> = addresses.iter().cloned().collect();
        // Each statement moves an object once, which also ends a cycle of moves. A move that is
        // blocked by an object at its target is tried again, since that object may move on.
        let mut applied = FxHashSet::default();
        loop {
            let before = applied.len();
            for (index, address) in addresses.iter_mut().enumerate() {
                while let Some((statement, moved)) = self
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
        addresses
    }

    /// When `count` is added or removed, the only instance moves implicitly, unless a statement
    /// names its block. Only OpenTofu does so for a call.
    fn implied(&self, mut address: InstanceAddress) -> InstanceAddress {
        let (nodes, written) = (self.nodes_along(&address), address.clone());
        let is_named = |depth: usize| {
            nodes.iter().take(depth + 1).enumerate().any(|(at, node)| {
                let mut ends = self.statements[&node.id].moves.iter().flat_map(|it| [&it.0, &it.1]);
                ends.any(|it| names_block(it, &written, at, depth))
            })
        };
        for (depth, node) in nodes.iter().enumerate() {
            let (name, key) = match (address.modules.get_mut(depth), &mut address.resource) {
                (Some(call), _) if self.dialect == Dialect::Only(Engine::Tofu) => {
                    (Name::Call(call.name.clone()), &mut call.key)
                }
                (None, Some((resource, key))) => (Name::Resource(resource.clone()), key),
                _ => continue,
            };
            let implied = node.module.get(&name).and_then(|it| implied_key(it, key));
            if let Some(implied) = implied.filter(|_| !is_named(depth)) {
                *key = implied;
            }
        }
        address
    }
}

fn implied_key(block: &Declaration, key: &InstanceKey) -> Option<InstanceKey> {
    match key {
        InstanceKey::None => block.repeated_by(Repetition::Count).map(|_| InstanceKey::Index(0)),
        InstanceKey::Index(0) => block.keyed_by().is_none().then_some(InstanceKey::None),
        _ => None,
    }
}

/// Whether `end`, one side of a statement in the module at depth `at`, names the block at `depth`
/// in `address`, with or without a key.
fn names_block(end: &InstanceAddress, address: &InstanceAddress, at: usize, depth: usize) -> bool {
    let around = &address.modules[at..depth];
    match (address.modules.get(depth), &end.resource, &address.resource) {
        (None, Some((named, _)), Some((block, _))) => named == block && end.modules == around,
        (Some(call), None, _) => {
            end.modules.split_last().is_some_and(|it| it.0.name == call.name && it.1 == around)
        }
        _ => false,
    }
}

/// The `moved` and `removed` blocks of one module, with addresses relative to it.
struct Statements {
    /// Each move's `from` and `to`. Resources come first, then modules from the deepest.
    moves: Vec<(InstanceAddress, InstanceAddress)>,
    /// What `removed` blocks take out of the state without destroying it.
    forgotten: Vec<InstanceAddress>,
    /// What `removed` blocks destroy with `destroy = true`.
    given_up: Vec<InstanceAddress>,
}

impl Statements {
    fn of(node: &Node, dialect: Dialect) -> Statements {
        let (mut moves, mut forgotten, mut given_up) = (Vec::new(), Vec::new(), Vec::new());
        for statement in &node.module.statements {
            match &statement.kind {
                StatementKind::Moved(ends) => moves.extend(ends.clone()),
                StatementKind::Removed { from, destroys: Some(true) } => {
                    given_up.extend(from.clone())
                }
                StatementKind::Removed { from, destroys }
                    if !destroys.unwrap_or(!dialect.allows(Engine::Tofu)) =>
                {
                    forgotten.extend(from.clone())
                }
                _ => {}
            }
        }
        moves.sort_by_key(|(from, _)| (from.resource.is_none(), usize::MAX - from.modules.len()));
        Statements { moves, forgotten, given_up }
    }
}

impl Moves<'_> {
    /// The modules along an address, from the root and as far as their files are there.
    fn nodes_along(&self, address: &InstanceAddress) -> Vec<&Node> {
        let tree = self.tree;
        let mut nodes = vec![tree.root()];
        for step in &address.modules {
            match nodes[nodes.len() - 1].callees.get(&Name::Call(step.name.clone())) {
                Some(&Callee::Loaded(callee)) => nodes.push(&tree[callee]),
                _ => break,
            }
        }
        nodes
    }

    /// Returns each move that matches an address, with the new address.
    fn moves_of(&self, address: &InstanceAddress) -> Vec<((NodeId, usize), InstanceAddress)> {
        let mut found = Vec::new();
        for (depth, node) in self.nodes_along(address).into_iter().enumerate() {
            for (index, (from, to)) in self.statements[&node.id].moves.iter().enumerate() {
                found.extend(moved(address, depth, from, to).map(|it| ((node.id, index), it)));
            }
        }
        found
    }

    /// Whether a `removed` block keeps the object from being destroyed, or a broken file may.
    pub(crate) fn is_spared(&self, address: &InstanceAddress) -> bool {
        self.nodes_along(address).iter().enumerate().any(|(depth, node)| {
            // A broken file may hold the block, or a move.
            !node.module.is_flawless()
                || self.statements[&node.id].forgotten.iter().any(|it| covers(it, address, depth))
        })
    }

    /// Whether a `removed` block explicitly asks for the object to be destroyed.
    pub(crate) fn is_given_up(&self, address: &InstanceAddress) -> bool {
        let mut nodes = self.nodes_along(address).into_iter().enumerate();
        nodes.any(|(depth, node)| {
            self.statements[&node.id].given_up.iter().any(|it| covers(it, address, depth))
        })
    }

    /// Whether the next apply certainly destroys the object because no block declares it.
    pub(crate) fn is_orphan(&self, address: &InstanceAddress) -> bool {
        let nodes = self.nodes_along(address);
        let name = match (address.modules.get(nodes.len() - 1), &address.resource) {
            (Some(call), _) => Name::Call(call.name.clone()),
            (None, Some((resource, _))) => Name::Resource(resource.clone()),
            (None, None) => return false,
        };
        !self.is_spared(address) && nodes[nodes.len() - 1].module.get(&name).is_none()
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
