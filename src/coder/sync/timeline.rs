//! Rules and sync together, as a graph of the points in scripts and of what each has to wait for.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Action, StepId, UnitWait, Units};
use crate::{
    coder::{
        Ordering,
        order::{Dependency, ScriptId},
    },
    search::{components, numbered, reach, shortest_cycle},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Point {
    /// The start of a script. For a script without steps it is the end too.
    Start(ScriptId),
    Step(StepId),
}

/// `from` is passed only after `to`.
#[derive(Clone, Copy)]
pub(crate) struct Link<'a> {
    pub(crate) from: Point,
    pub(crate) to: Point,
    pub(crate) kind: LinkKind<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum LinkKind<'a> {
    InScript,
    Rule(&'a Dependency),
    Unit(&'a UnitWait),
}

pub(crate) struct Timeline<'a> {
    ordering: &'a Ordering,
    units: &'a Units,
    /// Whether the graph includes possible links as well as certain ones.
    has_possible_links: bool,
    member_of: FxHashMap<ScriptId, usize>,
}

impl<'a> Timeline<'a> {
    pub(crate) fn certain(ordering: &'a Ordering, units: &'a Units) -> Timeline<'a> {
        let members = units.members.iter().enumerate();
        let member_of = members.filter_map(|(index, it)| Some((it.id?, index))).collect();
        Timeline { ordering, units, has_possible_links: false, member_of }
    }

    pub(crate) fn possible(ordering: &'a Ordering, units: &'a Units) -> Timeline<'a> {
        Timeline { has_possible_links: true, ..Timeline::certain(ordering, units) }
    }

    pub(crate) fn address(&self, point: Point) -> &'a str {
        match point {
            Point::Start(script) => &self.ordering.inventory[script].address,
            Point::Step(step) => &self.units.members[step.member].address,
        }
    }

    fn links(&self, from: Point) -> Vec<Link<'a>> {
        let link = |to, kind| Link { from, to, kind };
        let step = match from {
            Point::Step(step) => step,
            Point::Start(script) => {
                let rules = self.ordering.outcome.graph.prerequisites(script).iter();
                return rules.map(|it| link(self.end(it.after), LinkKind::Rule(it))).collect();
            }
        };
        let before = match step.index.checked_sub(1) {
            Some(index) => Some(Point::Step(StepId { index, ..step })),
            None => self.units.members[step.member].id.map(Point::Start),
        };
        let waits = &self.units.waits[self.units.waits.partition_point(|it| it.start < step)..];
        let waits = waits.iter().take_while(|it| it.start == step).flat_map(|wait| {
            let ends = match self.has_possible_links {
                true => wait.ends.clone(),
                false if self.units.step(step).is_background => Vec::new(),
                false => self.units.end_of(wait).into_iter().flatten().collect(),
            };
            ends.into_iter().map(move |end| link(Point::Step(end), LinkKind::Unit(wait)))
        });
        before.map(|it| link(it, LinkKind::InScript)).into_iter().chain(waits).collect()
    }

    fn needs(&self, point: Point) -> impl Iterator<Item = Point> + use<'a> {
        self.links(point).into_iter().map(|it| it.to)
    }

    /// Returns the point that a rule waits for: the script's earliest end, or its latest if
    /// `has_possible_links`.
    fn end(&self, script: ScriptId) -> Point {
        let Some(&member) = self.member_of.get(&script) else { return Point::Start(script) };
        let steps = self.units.members[member].steps.iter();
        let mut ends = steps.positions(|it| matches!(it.action, Action::End));
        let index = if self.has_possible_links { ends.next_back() } else { ends.next() };
        Point::Step(StepId { member, index: index.unwrap_or_default() })
    }

    /// The last point of each script.
    fn last_points(&self) -> impl Iterator<Item = Point> {
        let scripts = self.ordering.inventory.certain_scripts().map(|it| it.0);
        let plain = scripts.filter(|it| !self.member_of.contains_key(it)).map(Point::Start);
        let members = self.units.members.iter().enumerate();
        let members = members.filter(|(_, it)| it.existence.is_certain());
        plain.chain(
            members.map(|(member, it)| Point::Step(StepId { member, index: it.steps.len() - 1 })),
        )
    }

    /// The scripts that must have started before all of `scripts` can end, those included.
    pub(crate) fn needed_by(
        &self,
        scripts: impl IntoIterator<Item = ScriptId>,
    ) -> FxHashSet<ScriptId> {
        let points = reach(scripts.into_iter().map(|it| self.end(it)), |it| self.needs(it));
        let starts = points.into_iter().filter_map(|point| match point {
            Point::Start(script) => Some(script),
            Point::Step(_) => None,
        });
        starts.collect()
    }

    /// Whether `step` can be passed only after `other`.
    pub(crate) fn comes_after(&self, step: StepId, other: StepId) -> bool {
        reach([Point::Step(step)], |it| self.needs(it)).contains(&Point::Step(other))
    }

    /// The addresses of the chosen scripts, and of all that they wait for.
    pub(crate) fn awaited_by(&self, is_chosen: impl Fn(&str) -> bool) -> FxHashSet<&'a str> {
        let chosen = self.last_points().filter(|it| is_chosen(self.address(*it)));
        reach(chosen, |it| self.needs(it)).into_iter().map(|it| self.address(it)).collect()
    }

    /// Returns the length of the longest chain of waits before each script's end, by address. It is
    /// `None` for a script that is on a cycle or waits for one.
    pub(crate) fn waves(&self) -> FxHashMap<&'a str, Option<usize>> {
        let mut depths = FxHashMap::<Point, usize>::default();
        for component in components(self.last_points(), |it| self.needs(it)) {
            let [point] = component[..] else { continue };
            let depth = self.links(point).into_iter().try_fold(0, |deepest: usize, link| {
                let crosses = self.address(link.to) != self.address(point);
                Some(deepest.max(depths.get(&link.to)? + usize::from(crosses)))
            });
            depths.extend(depth.map(|it| (point, it)));
        }
        self.last_points().map(|it| (self.address(it), depths.get(&it).copied())).collect()
    }

    /// The waits that lie on a cycle.
    pub(crate) fn endless_waits(&self) -> impl Iterator<Item = (&'a UnitWait, Link<'a>)> {
        let starts = self.units.waits.iter().map(|it| Point::Step(it.start)).dedup();
        let numbers = numbered(components(starts.clone(), |it| self.needs(it)));
        starts.flat_map(|it| self.links(it)).filter_map(move |link| match link.kind {
            LinkKind::Unit(wait) if numbers[&link.from] == numbers[&link.to] => Some((wait, link)),
            _ => None,
        })
    }

    /// Returns a shortest cycle that starts with `first`, a link from [`Self::endless_waits`].
    pub(crate) fn cycle(&self, first: Link<'a>) -> Vec<Link<'a>> {
        shortest_cycle(first, |it| (it.from, it.to), |it| self.links(it).into_iter())
    }
}
