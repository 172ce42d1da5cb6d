//! Step 5: cycles. Nothing here recurses, since a chain can be as long as Coder's limit.

use std::{collections::VecDeque, sync::Arc};

use itertools::Itertools;
use petgraph::{algo::kosaraju_scc, graph::DiGraph};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Dependency, Graph, Inventory, Problem, ProblemKind, RuleOutcome, ScriptId};

/// Each cycle costs a search of its component, and more than this help nobody.
const MAX_CYCLES: usize = 100;

/// A shortest cycle through every rule that lies on one.
pub(super) fn find(inventory: &Inventory, graph: &Graph, rules: &[RuleOutcome]) -> Vec<Problem> {
    let components = graph.components();
    let mut problems = Vec::new();
    let mut reported = FxHashSet::default();
    let mut cycles = 0;
    for &first in graph.dependencies() {
        if components[first.run.0] != components[first.after.0]
            || reported.contains(&inventory[first.rule].span)
        {
            continue;
        }
        let cycle: Arc<[Dependency]> = shortest_cycle(graph, &components, first).into();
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
    /// A number for each script that a dependency names. A dependency lies on a cycle when its two
    /// scripts have the same.
    pub(crate) fn components(&self) -> Vec<usize> {
        let edges = self.dependencies().iter().map(|it| (it.run.0 as u32, it.after.0 as u32));
        let graph = DiGraph::<(), ()>::from_edges(edges);
        let mut components = vec![0; graph.node_count()];
        for (number, members) in kosaraju_scc(&graph).into_iter().enumerate() {
            members.into_iter().for_each(|member| components[member.index()] = number);
        }
        components
    }
}

fn shortest_cycle(graph: &Graph, components: &[usize], first: Dependency) -> Vec<Dependency> {
    let mut reached_by = FxHashMap::<ScriptId, Dependency>::from_iter([(first.after, first)]);
    let mut pending = VecDeque::from([first.after]);
    while let Some(script) = pending.pop_front().filter(|_| !reached_by.contains_key(&first.run)) {
        for &step in graph.prerequisites(script) {
            if components[step.after.0] == components[script.0]
                && !reached_by.contains_key(&step.after)
            {
                reached_by.insert(step.after, step);
                pending.push_back(step.after);
            }
        }
    }
    let last = reached_by[&first.run];
    let backwards =
        std::iter::successors(Some(last), |step| (*step != first).then(|| reached_by[&step.run]));
    backwards.collect_vec().into_iter().rev().collect()
}
