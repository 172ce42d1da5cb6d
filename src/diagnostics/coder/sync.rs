//! Waits of `coder exp sync` that cannot end.
//!
//! Something else in the workspace could complete a unit, so all these faults are warnings.

#[cfg(test)]
mod tests;

use std::cell::OnceCell;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Code, Fault, MAX_RELATED, Report};
use crate::{
    certainty::Existence,
    coder::{
        Build, Role,
        sync::{
            Action, CyclicWant, Link, LinkKind, Member, StepId, Timeline, UnitName, UnitWait, Units,
        },
    },
    coder::{BuildKind, ScriptView},
    text::{NameIndex, Span, cut_short, nearest_name},
};

/// Each cycle costs a search, and reporting more would not help.
const MAX_CYCLES: usize = 100;
const MAX_CYCLE_SHOWN: usize = 8;

pub(in crate::diagnostics) fn check(build: &Build<'_>, report: &mut Report<'_>) {
    // Listing the units renders every script, so it is skipped for a choice that adds no use of
    // sync.
    let brings_sync = || {
        build.scripts(&|node, it| report.is_about(node, it)).iter().any(ScriptView::mentions_sync)
    };
    let is_unused =
        build.kind == BuildKind::Choice && build.root.units().members.is_empty() && !brings_sync();
    if is_unused || build.units().members.is_empty() {
        return;
    }
    let mut checker =
        SyncChecker { build, units: build.units(), report, shown: FxHashSet::default() };
    for member in checker.units.members.iter().filter(|it| it.existence.is_certain()) {
        checker.check_own_units(member);
    }
    checker.check_second_starts();
    for want in &checker.units.cyclic_wants {
        checker.report_cyclic_want(want);
    }
    for waits in checker.units.waits.chunk_by(|a, b| a.start.member == b.start.member) {
        let completed = OnceCell::new();
        waits.iter().for_each(|it| checker.check_wait(it, &completed));
    }
    let timeline = Timeline::certain(build.ordering(), checker.units);
    for (wait, first) in timeline.endless_waits().take(MAX_CYCLES) {
        checker.report_cycle(wait, &timeline, &timeline.cycle(first));
    }
}

struct SyncChecker<'a, 'r> {
    build: &'a Build<'a>,
    units: &'a Units,
    report: &'a mut Report<'r>,
    shown: FxHashSet<(Code, Span)>,
}

impl<'a> SyncChecker<'a, '_> {
    /// The scripts of the same agent that exist or may, with `member` itself.
    fn peers(&self, member: &'a Member) -> impl Iterator<Item = &'a Member> + use<'a> {
        let members = self.units.members.iter();
        members.filter(|it| it.existence != Existence::SwitchedOff && it.may_share_agent(member))
    }

    /// Whether an unread module or unknown code may start or complete any unit.
    fn is_blind(&self, member: &'a Member) -> bool {
        !self.build.root.tree.is_wholly_seen(self.build.root.tree.root())
            || self.peers(member).any(Member::has_unknown_unit)
    }

    fn is_own(&self, name: &UnitName) -> bool {
        self.build.root.tree.is_own(&name.span)
    }

    fn check_own_units(&mut self, member: &'a Member) {
        let is_completed = |name: &str| {
            let completers =
                self.units.completions(name).iter().map(|it| &self.units.members[it.member]);
            { completers }
                .any(|it| it.existence != Existence::SwitchedOff && it.may_share_agent(member))
        };
        let is_registered =
            |name: &str| member.registers(name) || self.peers(member).any(|it| it.registers(name));
        let (mut open, mut strays) = (Vec::new(), Vec::new());
        for step in &member.steps {
            match (&step.action, step.names().next().map(|it| &it.text)) {
                (Action::Start { unit, .. }, Some(Ok(name))) if !is_completed(name) => {
                    open.push((unit, &**name))
                }
                (Action::Complete { unit }, Some(Ok(name))) if !is_registered(name) => {
                    strays.push((unit, name))
                }
                _ => {}
            }
        }
        if open.is_empty() && strays.is_empty() || self.is_blind(member) {
            return;
        }
        for (unit, name) in strays {
            let meant = nearest_name(name, open.iter().map(|it| it.1));
            open.retain(|it| Some(it.1) != meant);
            let problem = format!(
                "no script of this agent starts the unit `{name}`, so Coder refuses to complete it"
            );
            let fault = Fault::at(Code::UnknownUnit, &unit.span, problem)
                .remedy(format!("run `coder exp sync start {name}` first"));
            if self.is_own(unit) {
                self.add(member, respelt(fault, unit, meant));
            }
        }
        for (unit, name) in open {
            let problem = format!(
                "the unit `{name}` is started and never completed, so whatever wants it waits until its time is out"
            );
            let remedy = format!(
                "add `trap 'coder exp sync complete {name}' EXIT`, which a later `trap` or `exec` must not replace"
            );
            if self.is_own(unit) {
                self.add(
                    member,
                    Fault::at(Code::UnitNeverCompleted, &unit.span, problem).remedy(remedy),
                );
            }
        }
    }

    /// Coder refuses to start a unit that is running, but takes one that is complete.
    fn check_second_starts(&mut self) {
        let units = self.units;
        let starts = units.steps().filter_map(|(id, step)| {
            let (member, Action::Start { unit, .. }) = (&units.members[id.member], &step.action)
            else {
                return None;
            };
            let runs = member.triggers.as_ref().is_ok_and(|it| it.start);
            (step.is_certain && member.existence.is_certain() && runs).then_some(())?;
            Some(((member.agent.as_ref().ok()?, unit.text.as_ref().ok()?), (id, unit)))
        });
        let groups = starts.into_group_map().into_iter().sorted_by_key(|it| it.1[0].0);
        let pairs = groups.flat_map(|(key, all)| {
            all.into_iter().tuple_windows().map(move |(first, second)| (key.1, first, second))
        });
        let timeline = Timeline::possible(self.build.ordering(), units);
        for (name, first, second) in pairs.take(MAX_CYCLES) {
            let completions = units
                .steps()
                .filter(|(_, it)| matches!(&it.action, Action::Complete { unit } if unit.is(name)));
            let is_between = |end: StepId| {
                [(first.0, second.0), (second.0, first.0)].into_iter().any(|(early, late)| {
                    timeline.comes_after(late, end) && !timeline.comes_after(early, end)
                })
            };
            let (shown, other) =
                if self.is_own(second.1) { (second, first) } else { (first, second) };
            let [member, peer] = [shown, other].map(|it| &units.members[it.0.member]);
            let has_gaps = !self.build.ordering().inventory.rule_gaps.is_empty();
            if has_gaps
                || self.peers(member).any(Member::has_unknown_unit)
                || completions.map(|it| it.0).any(is_between)
            {
                continue;
            }
            let problem = format!(
                "`{}` starts the unit `{name}` too, and Coder refuses to start a unit that is running",
                peer.address
            );
            let fault = Fault::at(Code::UnitStartedTwice, &shown.1.span, problem)
                .remedy("give each its own name")
                .assuming(&peer.basis)
                .pointing(peer.node, &other.1.span, "it is started here too");
            self.add(member, fault);
        }
    }

    fn report_cyclic_want(&mut self, CyclicWant { member, unit, wanted }: &CyclicWant) {
        let problem = match wanted.text.as_ref().ok().filter(|it| *it != unit) {
            None => format!("the unit `{unit}` wants itself, which Coder refuses"),
            Some(name) => format!(
                "`{unit}` wants `{name}`, which in the end wants it back; Coder refuses the `want` that closes the cycle"
            ),
        };
        self.add(&self.units.members[*member], Fault::at(Code::EndlessWait, &wanted.span, problem));
    }

    /// `completed` keeps the units that the waiting script can wait for.
    fn check_wait(&mut self, wait: &UnitWait, completed: &OnceCell<NameIndex>) {
        let (member, name) = (&self.units.members[wait.start.member], &wait.unit);
        if wait.is_cyclic || !wait.ends.is_empty() || self.is_blind(member) {
            return;
        }
        let known =
            completed.get_or_init(|| NameIndex::new(self.units.completed_for(member).into_iter()));
        let is_other = |it: &str| it != wait.waiter;
        // A module's caller may add the script, and a condition may ask whether it is there.
        let is_doubtful = self.build.root.role != Role::Template || !wait.is_certain;
        let meant = if is_doubtful {
            known.near_miss(name, is_other)
        } else {
            known.nearest_of(name, is_other).first().copied()
        };
        let other = self.units.completions(name).first().map(|it| &self.units.members[it.member]);
        let mut starts = self.peers(member).flat_map(|it| it.starts(name));
        if is_doubtful && (meant.is_none() || other.is_some())
            || other.is_none() && starts.any(|it| self.is_own(it))
        {
            return;
        }
        let why = match other {
            None => format!("no script of this agent completes the unit `{name}`"),
            Some(other) => format!(
                "`{}` completes the unit `{name}`, but {}",
                other.address,
                match other {
                    _ if other.existence == Existence::SwitchedOff => "is switched off",
                    _ if !other.may_share_agent(member) => "runs on another agent",
                    _ => "runs only after all start scripts have ended",
                }
            ),
        };
        let problem = format!("{why}, so {}", outcome(wait));
        let fault = Fault::at(Code::UnknownUnit, &wait.wanted.span, problem);
        self.add(
            member,
            match other {
                Some(other) => fault.assuming(&other.basis).pointing(
                    other.node,
                    &other.span,
                    "it is declared here",
                ),
                None => respelt(fault, &wait.wanted, meant),
            },
        );
    }

    /// Reports a cycle at the `want`, and at each rule on it.
    fn report_cycle(&mut self, wait: &UnitWait, timeline: &Timeline<'_>, cycle: &[Link<'_>]) {
        let (member, ordering) = (&self.units.members[wait.start.member], self.build.ordering());
        if self.peers(member).any(Member::has_unknown_unit) {
            return;
        }
        let hops = cycle.iter().filter_map(|link| {
            let (run, after) = (timeline.address(link.from), timeline.address(link.to));
            match link.kind {
                LinkKind::InScript => None,
                LinkKind::Rule(it) => {
                    let rule = &ordering.inventory[it.rule];
                    let basis = &ordering.outcome.rules[it.rule.0].basis;
                    Some((
                        run,
                        ordering.nodes[rule.namespace.0],
                        &rule.span,
                        basis,
                        format!("`{run}` runs after `{after}`"),
                    ))
                }
                LinkKind::Unit(it) => {
                    let own = &self.units.members[it.start.member];
                    let text = format!("`{run}` waits for `{after}` to complete `{}`", it.unit);
                    Some((run, own.node, &it.wanted.span, &own.basis, text))
                }
            }
        });
        let hops = hops.collect_vec();
        let path = cut_short(hops.iter().map(|it| format!("`{}`", it.0)), MAX_CYCLE_SHOWN);
        let why = match &hops[..] {
            [_] => "this script completes it only afterwards".to_owned(),
            _ => format!("the scripts wait for each other: {} → {}", path.join(" → "), path[0]),
        };
        let problem = format!(
            "the wait for the unit `{}` can never end, since {why}; {}",
            wait.unit,
            outcome(wait)
        );
        let rules = cycle.iter().filter_map(|it| match it.kind {
            LinkKind::Rule(it) => Some(&ordering.inventory[it.rule].span),
            _ => None,
        });
        let tree = &self.build.root.tree;
        let has_own_place = hops.iter().any(|it| tree.is_own(it.2));
        let places = [&wait.wanted.span].into_iter().chain(rules);
        for place in places.filter(|it| tree.is_own(it) || !has_own_place) {
            let fault = hops.iter().take(MAX_RELATED).fold(
                Fault::at(Code::EndlessWait, place, &problem),
                |fault, (_, node, span, basis, text)| {
                    fault.assuming(basis).pointing(*node, span, text)
                },
            );
            self.add(member, fault);
        }
    }

    fn add(&mut self, member: &Member, mut fault: Fault) {
        if !self.shown.insert((fault.code, fault.span.clone())) {
            return;
        }
        if fault.span.path() != member.span.path() {
            fault = fault.pointing(member.node, &member.span, "it is part of this script");
            fault.related.rotate_right(1);
        }
        match self.build.root.tree.is_own(&fault.span) {
            true => self.report.add_in_own_text(fault.assuming(&member.basis)),
            false => self.report.add(member.node, fault.assuming(&member.basis)),
        }
    }
}

fn outcome(wait: &UnitWait) -> String {
    match &wait.timeout {
        Some(timeout) => format!("`start` fails after {timeout}"),
        None => "`start` waits until its time is out".to_owned(),
    }
}

fn respelt(fault: Fault, name: &UnitName, meant: Option<&str>) -> Fault {
    match name.literal.as_ref() == Some(&name.span) {
        true => fault.respelt(meant.as_slice()),
        false => fault.suggesting(meant.as_slice()),
    }
}
