//! Finds the `moved` block that would save a resource from being destroyed.

use std::{collections::BTreeSet, rc::Rc};

use itertools::Itertools;

use super::{Fate, Outcome, arguments, comparison::Comparison};
use crate::{
    address::{InstanceAddress, InstanceKey, ModuleStep},
    build::{Instance, MAX_ALIKE, NodeId},
    model::{Move, Name, Statement, StatementKind},
};

#[derive(Clone)]
pub(crate) struct Rescue {
    pub(crate) moved: Move,
    /// The block goes into this module, and leads to the declaration `target` there.
    pub(crate) node: NodeId,
    pub(crate) target: Name,
    /// A change to these arguments may replace the resource even after the move.
    pub(crate) changed: Vec<String>,
}

/// `taken` are the addresses that the state's objects already move to.
pub(super) fn attach(
    update: &Comparison<'_>,
    taken: &BTreeSet<&InstanceAddress>,
    outcomes: &mut [Outcome],
) {
    let is_lost = |it: &&mut Outcome| matches!(it.fate, Fate::Destroyed(_));
    let lost = outcomes.iter_mut().filter(is_lost).take(MAX_ALIKE).collect_vec();
    if lost.is_empty() {
        return;
    }
    let new = update.new.resources().into_iter().map(|it| (it.full_address(), it));
    let free = new
        .filter(|(it, _)| !taken.contains(it) && update.new.may_persist(it))
        .take(MAX_ALIKE)
        .collect_vec();
    let old_arguments = lost.iter().map(|it| update.old_arguments(&it.address)).collect_vec();
    let new_arguments =
        free.iter().map(|it| update.new_arguments(&it.0, &Default::default())).collect_vec();
    let both =
        |old: usize, new: usize| old_arguments[old].as_ref().zip(new_arguments[new].as_ref());
    let likeness = |old: usize, new: usize| {
        let ((from, from_key), (to, to_key)) =
            lost[old].address.resource.as_ref().zip(free[new].0.resource.as_ref())?;
        let keys = |it: &InstanceAddress| it.modules.iter().map(|it| it.key.clone()).collect_vec();
        (from.type_name == to.type_name).then(|| {
            let has_same_keys =
                from_key == to_key && keys(&lost[old].address) == keys(&free[new].0);
            (
                both(old, new).is_some_and(|(old, new)| old.equals(new)),
                from.name == to.name,
                has_same_keys,
                from_key == to_key,
            )
        })
    };
    // A wrong guess would hand one disk to another block, so each must be the other's only best.
    let best = |count: usize, score: &dyn Fn(usize) -> Option<_>| {
        let all = (0..count).filter_map(|it| Some((it, score(it)?))).max_set_by_key(|it| it.1);
        all.into_iter().exactly_one().ok().map(|it: (usize, (bool, bool, bool, bool))| it.0)
    };
    let successors = (0..lost.len()).map(|old| {
        let new = best(free.len(), &|it| likeness(old, it))?;
        let changes =
            both(old, new).map(|(old, new)| arguments::changes(old, new)).unwrap_or_default();
        (best(lost.len(), &|it| likeness(it, new)) == Some(old))
            .then(|| (&free[new], changes.all()))
    });
    for (successor, outcome) in successors.collect_vec().into_iter().zip(lost) {
        let Some(((to, instance), changed)) = successor else { continue };
        let rescue = rescue(update, outcome.relocated.clone(), to.clone(), instance);
        outcome.fate = Fate::Destroyed(rescue.map(|it| Rescue { changed, ..it }));
    }
}

/// The block goes into the deepest of the user's modules that holds both addresses. It moves a whole
/// call or resource where all its instances have moved together.
fn rescue(
    update: &Comparison<'_>,
    mut from: InstanceAddress,
    mut to: InstanceAddress,
    instance: &Rc<Instance>,
) -> Option<Rescue> {
    let root = update.new.start.root;
    let nodes =
        root.tree.ancestors(instance.module.node).collect_vec().into_iter().rev().collect_vec();
    let shared = from.modules.iter().zip(&to.modules).zip(&nodes[1..]);
    let depth = shared.take_while(|((from, to), node)| from == to && !node.is_downloaded).count();
    let is_gone = root.declaration_at(&from).is_none();
    let is_call_gone =
        |step: &ModuleStep| nodes[depth].module.get(&Name::Call(step.name.clone())).is_none();
    from.modules.drain(..depth);
    to.modules.drain(..depth);
    let target = match to.modules.first() {
        Some(call) => Name::Call(call.name.clone()),
        None => instance.declaration.name.clone(),
    };
    let is_whole_call =
        from.resource == to.resource && from.modules.get(1..) == to.modules.get(1..);
    match (&mut from.modules[..], &mut to.modules[..], &mut from.resource, &mut to.resource) {
        ([old, ..], [new, ..], ..)
            if is_whole_call && (old.name == new.name || is_call_gone(old)) =>
        {
            if old.key == new.key {
                (old.key, new.key) = (InstanceKey::None, InstanceKey::None);
            }
            for end in [&mut from, &mut to] {
                end.modules.truncate(1);
                end.resource = None;
            }
        }
        (.., Some((_, old)), Some((_, new))) if old == new && is_gone => {
            (*old, *new) = (InstanceKey::None, InstanceKey::None);
        }
        _ => {}
    }
    // The engines take one move from an address, one move to it, and none away from what is declared.
    let clashes = |it: &Statement| {
        matches!(&it.kind, StatementKind::Moved(Some((start, end)))
            if *start == from || *start == to || *end == to)
    };
    let moved = Move { from: from.to_string(), to: to.to_string(), comment: None };
    let is_valid = from != to && !nodes[depth].module.statements.iter().any(clashes);
    is_valid.then_some(Rescue { moved, node: nodes[depth].id, target, changed: Vec::new() })
}
