//! Coder's ordering rules: an inventory of scripts and rules in, a graph and problems out.
//!
//! The checks follow Coder's steps, but go on past the first fault. Whatever a fault spoils is
//! treated as unknown from then on, so no fault is reported that only follows from another.
//! They do not know whether the inventory came from files or from a plan.

mod cycles;
mod graph;
mod inventory;
mod phase;
mod problem;
mod selection;

use std::ops::Range;

pub(crate) use graph::{Dependency, Graph};
pub(crate) use inventory::*;
use itertools::Itertools;
pub(crate) use phase::PhaseSource;
pub(crate) use problem::{InvalidRule, Problem, ProblemKind};
pub(crate) use selection::{Resolution, Selection};

use self::phase::ScriptsByTrigger;
use crate::certainty::{Basis, Known, Reason, Unknown};

/// Coder's limit on run × after pairs in a template, and on the matches of all its selectors.
pub(crate) const ORDER_LIMIT: usize = 100_000;

#[derive(Debug, Default)]
pub(crate) struct Outcome {
    /// One for each rule of the inventory.
    pub(crate) rules: Vec<RuleOutcome>,
    pub(crate) graph: Graph,
    pub(crate) by_trigger: ScriptsByTrigger,
    pub(crate) problems: Vec<Problem>,
    /// Why the graph may lack dependencies, beyond the inventory's own gaps.
    pub(crate) gaps: Vec<Gap>,
}

#[derive(Debug)]
pub(crate) struct RuleOutcome {
    /// One for each of [`Rule::entries`].
    pub(crate) resolutions: Vec<Resolution>,
    /// The rule's phase. It is `None` if it is unknown or invalid, or if the rule selects nothing.
    pub(crate) phase: Option<(Phase, PhaseSource)>,
    /// The scripts that certainly wait, sorted. Empty, like `after`, if the rule adds no pair.
    pub(crate) run: Vec<ScriptId>,
    pub(crate) after: Vec<ScriptId>,
    /// All that the above rests on.
    pub(crate) basis: Basis,
}

pub(crate) fn check(inventory: &Inventory) -> Outcome {
    let mut checker = OrderChecker {
        inventory,

        pairs: 0,
        selected: 0,
        outcome: Outcome {
            by_trigger: ScriptsByTrigger::new(&inventory.scripts),
            ..Outcome::default()
        },
    };
    for id in (0..inventory.rules.len()).map(RuleId) {
        let outcome = checker.rule(id);
        checker.outcome.rules.push(outcome);
    }
    let mut outcome = checker.outcome;
    outcome.graph = Graph::build(inventory, &outcome.rules, &mut outcome.problems);
    outcome.problems.extend(cycles::find(inventory, &outcome.graph, &outcome.rules));
    outcome
}

struct OrderChecker<'a> {
    inventory: &'a Inventory,

    pairs: usize,
    selected: usize,
    outcome: Outcome,
}

impl OrderChecker<'_> {
    fn rule(&mut self, id: RuleId) -> RuleOutcome {
        let rule = &self.inventory[id];
        let resolutions: Vec<_> = rule.entries().map(|entry| self.resolve(id, entry)).collect();
        let selections = resolutions.iter().filter_map(Resolution::selection);
        let basis = [&rule.basis, &rule.phase.basis]
            .into_iter()
            .chain(rule.entries().map(|entry| &entry.basis))
            .chain(selections.map(|selection| &selection.basis))
            .collect();
        let phase = self.phase(id, &resolutions, &basis);
        let mut outcome = RuleOutcome { resolutions, phase, run: vec![], after: vec![], basis };
        self.note_gaps(id, &outcome);
        self.count_matches(id, &outcome);
        self.pair(id, &mut outcome);
        outcome
    }

    /// Counts a rule's matches before any filtering, so a rule that orders nothing counts too. A
    /// string that is repeated in one list counts once.
    fn count_matches(&mut self, id: RuleId, outcome: &RuleOutcome) {
        let rule = &self.inventory[id];
        if !rule.existence.is_certain() || self.is_over_limit() {
            return;
        }
        let entries = rule.entries().zip(&outcome.resolutions).enumerate();
        let distinct = entries.unique_by(|(index, (entry, _))| {
            (*index < rule.run.len(), entry.value.as_deref().ok())
        });
        let selections = distinct.filter_map(|(_, (_, resolution))| resolution.selection());
        self.selected += selections.map(|it| it.scripts.len()).sum::<usize>();
        self.check_limit(id, &outcome.basis);
    }

    /// Reports the rule if Coder's limit is exceeded, and returns true if it is not.
    fn check_limit(&mut self, id: RuleId, basis: &Basis) -> bool {
        if self.is_over_limit() {
            let rule = &self.inventory[id];
            let fault = ProblemKind::OrderLimit { pairs: self.pairs, scripts: self.selected };
            self.report_rule(id, fault, basis);
            let cause = Unknown::new(Reason::OverLimit, "rule", Some(rule.span.clone()));
            self.outcome.gaps.push(Gap { address: rule.data_source.to_string(), cause });
        }
        !self.is_over_limit()
    }

    /// Steps 3, 4 and 6: the checks that need the scripts of both `run` and `after`.
    fn pair(&mut self, id: RuleId, outcome: &mut RuleOutcome) {
        let rule = &self.inventory[id];
        let Some((phase, _)) = outcome.phase else { return };
        let (run, after) = outcome.resolutions.split_at(rule.run.len());
        let (run, after) = (ranges(run), ranges(after));
        let is_empty = |side: &[Range<usize>]| {
            side.iter().all(|range| self.outcome.by_trigger.in_phase(range, phase).is_empty())
        };
        if self.is_over_limit() || is_empty(&run) || is_empty(&after) {
            return;
        }
        let scripts = |side: Vec<Range<usize>>| -> Vec<ScriptId> {
            let all = side.iter().flat_map(|range| self.outcome.by_trigger.in_phase(range, phase));
            all.copied().sorted_unstable().dedup().collect()
        };
        let (run, after) = (scripts(run), scripts(after));

        if let Some(scripts) = self.scripts_on_two_agents(run.iter().chain(&after)) {
            let agents = scripts.iter().map(|&script| &self.inventory[script].agent_basis);
            let basis = agents.chain([&outcome.basis]).collect();
            self.report_rule(id, ProblemKind::CrossAgent(scripts), &basis);
        }
        let mut all = run.iter().chain(&after);
        if let Some(&script) = all.find(|&&it| self.inventory[it].stray_agent_id.is_some()) {
            let basis = outcome.basis.clone().and(&self.inventory[script].agent_basis);
            self.report_rule(id, ProblemKind::Unbound(script), &basis);
        }
        if let Some(&script) = run.iter().find(|script| after.binary_search(script).is_ok()) {
            return self.report_rule(id, ProblemKind::SelfDependency(script), &outcome.basis);
        }
        if !rule.existence.is_certain() {
            return;
        }
        self.pairs = self.pairs.saturating_add(run.len().saturating_mul(after.len()));
        if self.check_limit(id, &outcome.basis) {
            (outcome.run, outcome.after) = (run, after);
        }
    }

    fn is_over_limit(&self) -> bool {
        self.pairs > ORDER_LIMIT || self.selected > ORDER_LIMIT
    }

    fn scripts_on_two_agents<'s>(
        &self,
        scripts: impl Iterator<Item = &'s ScriptId>,
    ) -> Option<[ScriptId; 2]> {
        let mut placed =
            scripts.filter_map(|&id| Some((id, self.inventory[id].agent.as_ref().ok()?)));
        let (first, agent) = placed.next()?;
        placed.find(|(_, other)| *other != agent).map(|(second, _)| [first, second])
    }

    fn note_gaps(&mut self, id: RuleId, outcome: &RuleOutcome) {
        let rule = &self.inventory[id];
        if !rule.existence.is_certain() {
            return;
        }
        let selections = outcome.resolutions.iter().filter_map(Resolution::selection);
        let scripts =
            selections.filter_map(|it| self.outcome.by_trigger.first_unknown(&it.scripts));
        let causes = rule
            .entries()
            .filter_map(|entry| unknown(&entry.value))
            .chain(unknown(&rule.phase.value))
            .chain(unknown(&rule.requires.value))
            .chain(scripts.filter_map(|script| unknown(&self.inventory[script].triggers)));
        let gaps = causes.map(|cause| Gap { address: rule.data_source.to_string(), cause });
        self.outcome.gaps.extend(gaps);
    }

    fn report_rule(&mut self, id: RuleId, fault: ProblemKind, basis: &Basis) {
        let rule = &self.inventory[id];
        self.outcome.problems.push(Problem::in_rule(rule, fault, rule.span.clone(), basis));
    }
}

fn ranges(side: &[Resolution]) -> Vec<Range<usize>> {
    side.iter().filter_map(Resolution::selection).map(|it| it.scripts.clone()).unique().collect()
}

fn unknown<T>(known: &Known<T>) -> Option<Unknown> {
    known.as_ref().err().cloned()
}
