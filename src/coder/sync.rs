//! `coder exp sync`, by which the scripts of one agent wait for each other.
//!
//! `want` names the units that a unit needs, and never waits. `start` waits until all of those are
//! complete, or its time is out. So a wait belongs to a point in a script, and ends at a point in
//! another.

mod steps;
mod timeline;

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

pub(crate) use self::{
    steps::{Action, Step, UnitName},
    timeline::{Link, LinkKind, Timeline},
};
use super::{
    Build, Ordering, ScriptView,
    order::{Gap, ScriptId, Triggers},
};
use crate::{
    build::NodeId,
    certainty::{Basis, Existence, Known, Reason, Unknown},
    search::{components, numbered},
    text::Span,
};

/// All use of sync in one build.
#[derive(Debug, Default)]
pub(crate) struct Units {
    /// The scripts that may use sync, including those that are switched off. The list is empty
    /// unless some script names the command.
    pub(crate) members: Vec<Member>,
    /// The waits of the members that certainly exist, in the order of their steps.
    pub(crate) waits: Vec<UnitWait>,
    pub(crate) cyclic_wants: Vec<CyclicWant>,
    /// By a unit's name, each member's first step that completes it.
    completions: FxHashMap<SmolStr, Vec<StepId>>,
}

/// A script that uses sync, or may.
#[derive(Debug)]
pub(crate) struct Member {
    pub(crate) address: String,
    /// An agent's own script has no id, nor has a script that may not exist.
    pub(crate) id: Option<ScriptId>,
    pub(crate) node: NodeId,
    pub(crate) span: Span,
    pub(crate) agent: Known<Arc<str>>,
    pub(crate) triggers: Known<Triggers>,
    pub(crate) existence: Existence,
    pub(crate) basis: Basis,
    pub(crate) steps: Vec<Step>,
    /// Whether the text names the command. If not, only an unknown part of it may use sync.
    names_sync: bool,
    /// By a unit's name, the steps that want for it or start it.
    registrations: FxHashMap<SmolStr, Vec<usize>>,
    has_unknown_unit: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct StepId {
    pub(crate) member: usize,
    pub(crate) index: usize,
}

/// A `want` that certainly runs, and whose target wants `unit` too, directly or not.
#[derive(Debug)]
pub(crate) struct CyclicWant {
    pub(crate) member: usize,
    pub(crate) unit: SmolStr,
    pub(crate) wanted: UnitName,
}

/// One `start` that waits for one unit.
#[derive(Debug)]
pub(crate) struct UnitWait {
    pub(crate) start: StepId,
    /// The unit that starts.
    pub(crate) waiter: SmolStr,
    pub(crate) unit: SmolStr,
    /// The awaited unit as the `want` names it.
    pub(crate) wanted: UnitName,
    pub(crate) timeout: Option<SmolStr>,
    pub(crate) is_certain: bool,
    /// Whether the units want each other in a cycle, whose last `want` Coder refuses.
    pub(crate) is_cyclic: bool,
    /// The steps that can end the wait.
    pub(crate) ends: Vec<StepId>,
}

impl Build<'_> {
    pub(super) fn list_units(&self) -> Units {
        let scripts = self.scripts_where(|_| true, &|_, _| true);
        if !scripts.iter().any(ScriptView::mentions_sync) {
            return Units::default();
        }
        Units::new(scripts.iter().filter_map(ScriptView::member).collect(), self.ordering())
    }
}

impl ScriptView<'_> {
    pub(crate) fn mentions_sync(&self) -> bool {
        self.text().is_some_and(|it| steps::mentions_sync(&it.rendering))
    }

    fn member(&self) -> Option<Member> {
        let script = self.text()?;
        let names_sync = steps::mentions_sync(&script.rendering);
        if !names_sync && script.rendering.is_complete() {
            return None;
        }
        let steps = steps::read(&script.rendering, &self.span());
        let mut basis = self.block.basis.clone().and(script.argument.basis());
        steps.iter().any(|it| !matches!(it.action, Action::End)).then(|| Member {
            address: self.address(),
            id: None,
            node: self.block.node(),
            span: self.span(),
            agent: self.agent(),
            triggers: self.triggers(&mut basis),
            existence: self.block.existence.clone(),
            basis,
            registrations: registrations(&steps),
            has_unknown_unit: steps.iter().any(|step| match &step.action {
                Action::Start { unit, .. } | Action::Complete { unit } => unit.text.is_err(),
                action => matches!(action, Action::Unknown(_)),
            }),
            steps,
            names_sync,
        })
    }
}

fn registrations(steps: &[Step]) -> FxHashMap<SmolStr, Vec<usize>> {
    let named = steps.iter().enumerate().filter_map(|(index, step)| match &step.action {
        Action::Want { unit, .. } | Action::Start { unit, .. } => {
            Some((unit.text.clone().ok()?, index))
        }
        _ => None,
    });
    named.into_group_map().into_iter().collect()
}

impl Member {
    pub(crate) fn may_share_agent(&self, other: &Member) -> bool {
        self.agent == other.agent || self.agent.is_err() || other.agent.is_err()
    }

    /// Cron and stop scripts run only after all start scripts have ended.
    pub(crate) fn can_serve(&self, waiter: &Member) -> bool {
        let starts = |it: &Member| it.triggers.as_ref().ok().map(|it| it.start);
        self.existence != Existence::SwitchedOff
            && self.may_share_agent(waiter)
            && (starts(waiter), starts(self)) != (Some(true), Some(false))
    }

    /// Whether the script may start or complete a unit whose name is unknown.
    pub(crate) fn has_unknown_unit(&self) -> bool {
        self.has_unknown_unit
    }

    pub(crate) fn starts(&self, name: &str) -> impl Iterator<Item = &UnitName> {
        let steps = self.registrations.get(name).into_iter().flatten();
        steps.filter_map(|&index| match &self.steps[index].action {
            Action::Start { unit, .. } => Some(unit),
            _ => None,
        })
    }

    /// Coder knows a unit from its first `want` or `start`.
    pub(crate) fn registers(&self, name: &str) -> bool {
        self.registrations.contains_key(name)
    }
}

impl Units {
    fn new(mut members: Vec<Member>, ordering: &Ordering) -> Units {
        let scripts = ordering.inventory.certain_scripts();
        let ids: FxHashMap<_, _> = scripts.map(|(id, it)| (&it.address, id)).collect();
        for member in members.iter_mut().filter(|it| it.existence.is_certain()) {
            member.id = ids.get(&member.address).copied();
        }
        let mut units = Units { members, ..Units::default() };
        let completions = units.steps().filter_map(|(id, step)| match &step.action {
            Action::Complete { unit } => Some((unit.text.clone().ok()?, id)),
            _ => None,
        });
        let firsts = completions.unique_by(|(name, id)| (name.clone(), id.member));
        units.completions = firsts.into_group_map().into_iter().collect();
        let certain = units.members.iter().positions(|it| it.existence.is_certain());
        units.waits = certain.flat_map(|member| units.waits_of(member)).collect();
        units.mark_cyclic_wants();
        units
    }

    pub(crate) fn steps(&self) -> impl Iterator<Item = (StepId, &Step)> {
        self.members.iter().enumerate().flat_map(|(member, it)| {
            it.steps.iter().enumerate().map(move |(index, it)| (StepId { member, index }, it))
        })
    }

    pub(crate) fn step(&self, id: StepId) -> &Step {
        &self.members[id.member].steps[id.index]
    }

    /// Returns the steps that complete a unit, on any agent and even in scripts that are switched
    /// off.
    pub(crate) fn completions(&self, unit: &str) -> &[StepId] {
        self.completions.get(unit).map_or(&[], Vec::as_slice)
    }

    /// The units that a script can wait for, sorted.
    pub(crate) fn completed_for(&self, waiter: &Member) -> Vec<&SmolStr> {
        let serves = |it: &StepId| self.members[it.member].can_serve(waiter);
        let units = self.completions.iter().filter(|(_, all)| all.iter().any(serves));
        units.map(|(name, _)| name).sorted().collect()
    }

    fn waits_of(&self, member: usize) -> Vec<UnitWait> {
        let (mut waits, mut wanted) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        let waiting = &self.members[member];
        for (index, step) in waiting.steps.iter().enumerate() {
            match &step.action {
                Action::Want { unit: UnitName { text: Ok(unit), .. }, needs } => {
                    wanted.entry(unit).or_default().extend(needs.iter().map(|it| (it, step)));
                }
                Action::Start { unit: UnitName { text: Ok(waiter), .. }, timeout } => {
                    for (name, want) in wanted.remove(waiter).unwrap_or_default() {
                        let Ok(unit) = &name.text else { continue };
                        let ends = self.completions(unit).iter().copied();
                        waits.push(UnitWait {
                            start: StepId { member, index },
                            waiter: waiter.clone(),
                            unit: unit.clone(),
                            wanted: name.clone(),
                            timeout: timeout.clone(),
                            is_certain: step.is_certain && want.is_certain,
                            is_cyclic: false,
                            ends: ends
                                .filter(|it| self.members[it.member].can_serve(waiting))
                                .collect(),
                        });
                    }
                }
                _ => {}
            }
        }
        waits
    }

    /// Coder refuses the `want` that closes a cycle, whether or not any of its units starts.
    fn mark_cyclic_wants(&mut self) {
        let mut wants = Vec::new();
        for (id, step) in self.steps() {
            let member = &self.members[id.member];
            if let Action::Want { unit: UnitName { text: Ok(unit), .. }, needs } = &step.action
                && step.is_certain
                && member.existence.is_certain()
            {
                let agent = member.agent.as_ref().ok();
                let needs = needs.iter().filter_map(|it| Some((it, it.text.as_ref().ok()?)));
                wants.extend(needs.map(|(name, it)| (id, name, (agent, unit), (agent, it))));
            }
        }
        let needs = wants.iter().map(|it| (it.2, it.3)).into_group_map();
        let next = |unit| needs.get(&unit).into_iter().flatten().copied();
        let numbers = numbered(components(needs.keys().copied(), next));
        let cyclic = wants.iter().filter(|it| numbers[&it.2] == numbers[&it.3]);
        let cyclic = cyclic.map(|(id, name, (_, unit), _)| CyclicWant {
            member: id.member,
            unit: SmolStr::clone(unit),
            wanted: UnitName::clone(name),
        });
        self.cyclic_wants = cyclic.collect();
        let key = |member, unit: &SmolStr, name: &UnitName| {
            (member, unit.clone(), name.text.clone().ok())
        };
        let keys: FxHashSet<_> =
            self.cyclic_wants.iter().map(|it| key(it.member, &it.unit, &it.wanted)).collect();
        let is_cyclic =
            |it: &UnitWait| keys.contains(&key(it.start.member, &it.waiter, &it.wanted));
        for index in self.waits.iter().positions(is_cyclic).collect_vec() {
            self.waits[index].is_cyclic = true;
        }
    }

    /// The one step that ends a wait, if the wait certainly happens. `Ok(None)` where none can.
    pub(crate) fn end_of(&self, wait: &UnitWait) -> Known<Option<StepId>> {
        let doubt = |clause| {
            let span = Some(wait.wanted.span.clone());
            Err(Unknown::new(Reason::AtRunTime(clause), wait.unit.clone(), span))
        };
        match wait.ends[..] {
            _ if !wait.is_certain => doubt("is awaited only under a condition"),
            _ if wait.is_cyclic => doubt("is wanted in a cycle, which Coder refuses"),
            [] => Ok(None),
            [end] => {
                let [own, other] = [wait.start, end].map(|it| &self.members[it.member]);
                let mut agents =
                    [&own.agent, &other.agent].into_iter().filter_map(|it| it.as_ref().err());
                let agent = agents.next().filter(|_| own.agent != other.agent);
                other.existence.doubt().or(agent).cloned().map_or(Ok(Some(end)), Err)
            }
            _ => doubt("is completed by several scripts, of which the first counts"),
        }
    }

    /// Returns each wait between two scripts, with the waiting script and the awaited one.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (&UnitWait, &Member, &Member)> {
        self.waits.iter().filter_map(|wait| {
            let end = self.end_of(wait).ok()?.filter(|it| it.member != wait.start.member)?;
            Some((wait, &self.members[wait.start.member], &self.members[end.member]))
        })
    }

    /// All that keeps [`Units::pairs`] from being complete.
    pub(crate) fn gaps(&self) -> Vec<Gap> {
        let gap =
            |id: StepId, cause| Gap { address: self.members[id.member].address.clone(), cause };
        let waits = self.waits.iter().filter_map(|it| Some(gap(it.start, self.end_of(it).err()?)));
        let exists = |it: &Member| it.existence != Existence::SwitchedOff;
        let is_used = self.members.iter().any(|it| exists(it) && it.names_sync);
        let existing = self.steps().filter(|it| is_used && exists(&self.members[it.0.member]));
        let steps = existing.filter_map(|(id, step)| Some(gap(id, self.doubt_about(id, step)?)));
        waits.chain(steps).collect()
    }

    fn doubt_about(&self, id: StepId, step: &Step) -> Option<Unknown> {
        if let Some(cause) = step.names().find_map(|it| it.text.clone().err()) {
            return Some(cause);
        }
        match &step.action {
            Action::Unknown(cause) => Some(cause.clone()),
            Action::Want { unit: UnitName { text: Ok(name), span, .. }, .. } => {
                let starts = |it: &Member| it.starts(name).next().is_some();
                let own = &self.members[id.member];
                let reason =
                    Reason::AtRunTime("gets its wants in one script and starts in another");
                let mut others = self.members.iter().filter(|it| it.may_share_agent(own));
                (!starts(own) && others.any(starts))
                    .then(|| Unknown::new(reason, name.clone(), Some(span.clone())))
            }
            _ => None,
        }
    }
}
