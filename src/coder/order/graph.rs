//! The certain dependencies between scripts, and what follows from them.

use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};
use rustc_hash::FxHashSet;

use super::{Inventory, Problem, ProblemKind, Requirement, RuleId, RuleOutcome, ScriptId};
use crate::search::reach;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Dependency {
    pub(crate) run: ScriptId,
    pub(crate) after: ScriptId,
    /// The first rule that declares the pair.
    pub(crate) rule: RuleId,
    /// The requirement, if it is known.
    pub(crate) requires: Option<Requirement>,
}

#[derive(Debug, Default)]
pub(crate) struct Graph {
    by_run: Vec<Dependency>,
    by_after: Vec<Dependency>,
}

impl Graph {
    /// Step 4: merges repeated pairs, and finds those declared with both requirements.
    pub(super) fn build(
        inventory: &Inventory,
        rules: &[RuleOutcome],
        problems: &mut Vec<Problem>,
    ) -> Graph {
        let mut declared = Vec::new();
        for (index, outcome) in rules.iter().enumerate() {
            let (rule, requires) =
                (RuleId(index), inventory.rules[index].requires.value.clone().ok());
            let pairs = iproduct!(&outcome.run, &outcome.after);
            declared.extend(pairs.map(|(&run, &after)| Dependency { run, after, rule, requires }));
        }
        declared.sort_unstable();

        let mut by_run = Vec::new();
        let mut conflicting_rules = FxHashSet::default();
        for pair in declared.chunk_by(|a, b| (a.run, a.after) == (b.run, b.after)) {
            let known = || pair.iter().filter(|it| it.requires.is_some());
            let first = *known().next().unwrap_or(&pair[0]);
            by_run.push(first);
            for &second in known().filter(|it| it.requires != first.requires) {
                if conflicting_rules.insert((first.rule, second.rule)) {
                    problems.push(conflict(inventory, rules, first, second.rule));
                    problems.push(conflict(inventory, rules, second, first.rule));
                }
            }
        }
        let by_after = by_run.iter().copied().sorted_by_key(|it| it.after).collect();
        Graph { by_run, by_after }
    }

    /// Returns the dependencies sorted, with each pair once.
    pub(crate) fn dependencies(&self) -> &[Dependency] {
        &self.by_run
    }

    pub(crate) fn prerequisites(&self, script: ScriptId) -> &[Dependency] {
        run_of(&self.by_run, script, |it| it.run)
    }

    pub(crate) fn dependents(&self, script: ScriptId) -> &[Dependency] {
        run_of(&self.by_after, script, |it| it.after)
    }

    /// The scripts that wait for any of `scripts`, directly or not, along the chosen dependencies.
    pub(crate) fn downstream(
        &self,
        scripts: impl IntoIterator<Item = ScriptId>,
        follows: impl Fn(&Dependency) -> bool,
    ) -> BTreeSet<ScriptId> {
        let next =
            |script| self.dependents(script).iter().filter(|it| follows(it)).map(|it| it.run);
        reach(scripts.into_iter().flat_map(next), next).into_iter().collect()
    }
}

fn run_of(
    sorted: &[Dependency],
    script: ScriptId,
    key: fn(&Dependency) -> ScriptId,
) -> &[Dependency] {
    let start = sorted.partition_point(|it| key(it) < script);
    &sorted[start..sorted.partition_point(|it| key(it) <= script)]
}

fn conflict(
    inventory: &Inventory,
    rules: &[RuleOutcome],
    dependency: Dependency,
    other: RuleId,
) -> Problem {
    let (rule, both) = (&inventory[dependency.rule], [dependency.rule, other]);
    let span = rule.requires.span.as_ref().unwrap_or(&rule.span).clone();
    let basis = both.iter().flat_map(|&id| [&rules[id.0].basis, &inventory[id].requires.basis]);
    let kind = ProblemKind::ConflictingRequires(dependency, other);
    Problem::in_rule(rule, kind, span, &basis.collect())
}
