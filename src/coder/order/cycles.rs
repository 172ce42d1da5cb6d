//! Step 5: cycles. Nothing here recurses, since a chain can be as long as Coder's limit.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Dependency, Graph, Inventory, Problem, ProblemKind, RuleOutcome, ScriptId};
use crate::search::{components, numbered, shortest_cycle};

/// Each cycle costs a search of its component, and reporting more would not help.
const MAX_CYCLES: usize = 100;

/// A shortest cycle through every rule that lies on one.
pub(super) fn find(inventory: &Inventory, graph: &Graph, rules: &[RuleOutcome]) -> Vec<Problem> {
    let components = graph.components();
    let mut problems = Vec::new();
    let mut reported = FxHashSet::default();
    let mut cycles = 0;
    for &first in graph.dependencies() {
        if components[&first.run] != components[&first.after]
            || reported.contains(&inventory[first.rule].span)
        {
            continue;
        }
        let is_inside = |it: &Dependency| components[&it.after] == components[&first.run];
        let leaving = |script| graph.prerequisites(script).iter().copied().filter(is_inside);
        let cycle = Arc::<[_]>::from(shortest_cycle(first, |it| (it.run, it.after), leaving));
        let basis = cycle.iter().map(|step| &rules[step.rule.0].basis).collect();
        for rule in cycle.iter().map(|step| &inventory[step.rule]) {
            if reported.insert(&rule.span) {
                let fault = ProblemKind::Cycle(Arc::clone(&cycle));
                problems.push(Problem::in_rule(rule, fault, rule.span.clone(), &basis));
            }
        }
        cycles += 1;
        if cycles == MAX_CYCLES {
            break;
        }
    }
    problems
}

impl Graph {
    /// Numbers the strongly connected components. A dependency lies on a cycle when its two scripts
    /// have the same number.
    pub(crate) fn components(&self) -> FxHashMap<ScriptId, usize> {
        let next = |script| self.prerequisites(script).iter().map(|it| it.after);
        numbered(components(self.dependencies().iter().map(|it| it.run), next))
    }
}
