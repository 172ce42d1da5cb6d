//! The scripts that a selector or a block stands for, over all the instances of its module.

use std::{collections::BTreeSet, rc::Rc, sync::Arc};

use itertools::Itertools;

use super::schedule::{Schedule, SyncWait};
use crate::{
    address::{InstanceKey, Selector},
    build::{BlockView, ModuleInstance, NodeId},
    certainty::Basis,
    coder::{
        Build, Root,
        order::{
            Dependency, Gap, Graph, Inventory, NamespaceId, Rule, RuleId, ScriptId, Selection,
        },
    },
    model::{Declaration, Name},
    syntax::Block,
};

#[derive(Default)]
pub(super) struct Matches {
    pub(super) scripts: BTreeSet<ScriptId>,
    /// Positions in the inventory's `script_gaps`. Empty when `scripts` is complete.
    gaps: BTreeSet<usize>,
    pub(super) basis: Basis,
}

impl Matches {
    pub(super) fn of_selector(
        inventory: &Inventory,
        namespaces: &[NamespaceId],
        selector: &Selector,
    ) -> Matches {
        let mut matches = Matches::default();
        selections(inventory, namespaces, selector).for_each(|it| matches.add(&it));
        matches
    }

    /// Returns the scripts of a script block, or under a call, in the given instances of its
    /// module.
    pub(super) fn of_block(root: &Root, namespaces: &[NamespaceId], name: &Name) -> Matches {
        let inventory = &root.ordering().inventory;
        let mut matches = selector_of(name)
            .map(|it| Matches::of_selector(inventory, namespaces, &it))
            .unwrap_or_default();
        matches.scripts.retain(|script| inventory.build.scripts.contains(&script.0));
        matches.gaps.retain(|gap| inventory.build.gaps.contains(gap));
        matches
    }

    pub(super) fn add(&mut self, selection: &Selection) {
        self.scripts.extend(selection.scripts.clone().map(ScriptId));
        self.gaps.extend(selection.gaps.clone());
        self.basis.merge(&selection.basis);
    }

    /// Returns the scripts' addresses, sorted.
    pub(super) fn addresses<'a>(&self, inventory: &'a Inventory) -> Vec<&'a str> {
        self.scripts.iter().map(|&it| &*inventory[it].address).sorted().collect()
    }

    pub(super) fn is_complete(&self) -> bool {
        self.gaps.is_empty()
    }

    pub(super) fn gaps<'a>(&self, inventory: &'a Inventory) -> impl Iterator<Item = &'a Gap> {
        self.gaps.iter().map(|&gap| &inventory.script_gaps[gap])
    }

    /// The dependencies that lead from these scripts to others.
    pub(super) fn neighbours<'a>(
        &self,
        graph: &'a Graph,
        direction: Direction,
    ) -> impl Iterator<Item = (ScriptId, &'a Dependency)> {
        self.scripts.iter().flat_map(move |&script| direction.neighbours(graph, script))
    }
}

/// Returns a selection for each namespace that has the selector's name and key.
pub(super) fn selections(
    inventory: &Inventory,
    namespaces: &[NamespaceId],
    selector: &Selector,
) -> impl Iterator<Item = Selection> {
    namespaces.iter().filter_map(|&id| inventory.select(inventory[id].group(selector)?, selector))
}

/// Which way to follow dependencies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    WaitsFor,
    AwaitedBy,
}

impl Direction {
    pub(super) const ALL: [Direction; 2] = [Direction::WaitsFor, Direction::AwaitedBy];

    pub(super) fn title(self) -> &'static str {
        match self {
            Direction::WaitsFor => "Waits for",
            Direction::AwaitedBy => "Awaited by",
        }
    }

    /// The script at the other end of each sync wait of the scripts at the sorted `addresses`.
    pub(super) fn sync_neighbours<'s, 'a>(
        self,
        schedule: &'s Schedule<'a>,
        addresses: &[&str],
    ) -> impl Iterator<Item = (&'a str, &'s SyncWait<'a>)> {
        schedule.waits.iter().filter_map(move |it| {
            let (own, other) =
                if self == Direction::WaitsFor { (it.run, it.after) } else { (it.after, it.run) };
            addresses.binary_search(&own).is_ok().then_some((other, it))
        })
    }

    /// The script at the other end of each dependency.
    pub(super) fn neighbours(
        self,
        graph: &Graph,
        script: ScriptId,
    ) -> impl Iterator<Item = (ScriptId, &Dependency)> {
        let dependencies = match self {
            Direction::WaitsFor => graph.prerequisites(script),
            Direction::AwaitedBy => graph.dependents(script),
        };
        dependencies.iter().map(move |it| (if it.run == script { it.after } else { it.run }, it))
    }
}

/// The selector for all the scripts of a declaration, if it is a script or a call.
pub(super) fn selector_of(name: &Name) -> Option<Selector> {
    let label = name.label().clone();
    match name {
        Name::Call(_) => Some(Selector::Module { name: label }),
        _ => name.is_script().then_some(Selector::Script { name: label, key: InstanceKey::None }),
    }
}

/// Returns a namespace for each instance of the nodes, including stand-ins that hold rules.
pub(super) fn namespaces_of(
    root: &Root,
    nodes: impl IntoIterator<Item = NodeId>,
) -> Vec<NamespaceId> {
    let (ordering, nodes) = (root.ordering(), BTreeSet::from_iter(nodes));
    // A module that only a plan knows is listed under its caller's node, but with a different
    // `damage`.
    let is_of_nodes = |id: &NamespaceId| {
        let node = ordering.nodes[id.0];
        nodes.contains(&node) && ordering.inventory[*id].damage == root.tree[node].module.damage
    };
    (0..ordering.nodes.len()).map(NamespaceId).filter(is_of_nodes).collect()
}

/// The first script blocks of a script or under a call, as the files tell them: a block that has
/// no known instance is there as its stand-in.
pub(super) fn script_blocks<'a>(
    evaluation: &'a Build<'a>,
    module: &Rc<ModuleInstance>,
    declaration: &Arc<Declaration>,
) -> Vec<BlockView<'a>> {
    const ENOUGH: usize = 1000;

    let callee = || evaluation.root.tree.callee(module.node, &declaration.name);
    if declaration.name.is_script() {
        let instances = evaluation.instances(module, declaration);
        return instances.with_stand_in().take(ENOUGH).map(|it| evaluation.view(it)).collect();
    }
    if !matches!(declaration.name, Name::Call(_))
        || !callee().is_ok_and(|it| evaluation.root.may_hold_scripts(it))
    {
        return Vec::new();
    }
    let calls = evaluation.instances(module, declaration);
    let modules = calls.with_stand_in().filter_map(|call| evaluation.called_module(call).ok());
    let blocks = modules.flat_map(|module| {
        let declarations = evaluation.declarations(&module).declarations.iter();
        declarations.flat_map(move |it| script_blocks(evaluation, &module, it))
    });
    blocks.take(ENOUGH).collect()
}

/// The rules that one written block makes, stand-ins included. In JSON several blocks share the key
/// `rule`, so they are told apart by their lists.
pub(super) fn instances_of_rule<'a>(
    inventory: &'a Inventory,
    block: &'a Block,
) -> impl Iterator<Item = RuleId> {
    let is_made_by_block = |rule: &Rule| rule.entries().any(|it| block.span.contains(&it.span));
    inventory.rules.iter().positions(is_made_by_block).map(RuleId)
}

/// Formats a count: "no scripts", "1 script", "2 scripts".
pub(super) fn counted(count: usize, noun: &str) -> String {
    match count {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}
