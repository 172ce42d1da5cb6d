//! `broken-chain`: with `c` after `b` after `a` and `b` switched off, `c` does not wait for `a`.

#[cfg(test)]
mod tests;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Code, Fault, Report, rule_fixes};
use crate::{
    address::Selector,
    build::MAX_ALIKE,
    coder::{
        Ordering,
        order::{Entry, NamespaceId, Requirement, RuleId, ScriptId, Selection},
    },
    search::reach,
};

pub(super) fn check(ordering: &Ordering, report: &mut Report<'_>) {
    let rules = ordering.inventory.rules.iter().positions(|it| it.existence.is_certain());
    let rules = rules.map(RuleId).collect_vec();
    let mut chains = Chains { ordering, holding_back: FxHashMap::default() };
    for &rule in &rules {
        for (_, run) in ordering.selections(rule).0.filter(|it| it.1.is_switched_off()) {
            let key = (ordering.inventory[rule].namespace, &run.selector);
            chains.holding_back.entry(key).or_default().push(rule);
        }
    }
    for rule in rules.into_iter().take_while(|_| !chains.holding_back.is_empty()) {
        let links = ordering.selections(rule).1.filter(|it| it.1.is_switched_off());
        for fault in
            links.filter_map(|(entry, link)| chains.fault(rule, entry, link, report)).collect_vec()
        {
            report.add(ordering.nodes[ordering.inventory[rule].namespace.0], fault);
        }
    }
}

struct Chains<'a> {
    ordering: &'a Ordering,
    /// For each selector that is switched off, the rules that have it in `run`.
    holding_back: FxHashMap<(NamespaceId, &'a Selector), Vec<RuleId>>,
}

impl<'a> Chains<'a> {
    fn rules_before(&self, rule: RuleId, link: &'a Selection) -> Vec<RuleId> {
        let Ordering { inventory, outcome, .. } = self.ordering;
        let phase = |it: RuleId| outcome.rules[it.0].phase.map(|it| it.0);
        let all = self.holding_back.get(&(inventory[rule].namespace, &link.selector));
        let fits = |it: &RuleId| phase(*it).zip(phase(rule)).is_none_or(|(a, b)| a == b);
        all.into_iter().flatten().copied().filter(fits).collect()
    }

    fn fault(
        &self,
        rule: RuleId,
        entry: &Entry,
        link: &'a Selection,
        report: &Report<'_>,
    ) -> Option<Fault> {
        let Ordering { inventory, .. } = self.ordering;
        let after = |it: RuleId| self.ordering.selections(it).1.map(|it| it.1);
        let earlier = reach(self.rules_before(rule, link), |it| {
            after(it).flat_map(|link| self.rules_before(rule, link)).collect_vec()
        });
        let earlier = earlier.into_iter().sorted().collect_vec();
        let lost = earlier.iter().flat_map(|&it| after(it)).unique_by(|it| &it.selector);
        let lost = lost.filter_map(|it| Some((it, self.unordered_pair(rule, it)?))).collect_vec();
        let &(_, (run, first)) = lost.first()?;
        let problem = format!(
            "`{}` is switched off, so `{}` no longer waits for `{}`",
            link.selector, inventory[run].address, inventory[first].address
        );
        let selectors = lost.iter().map(|it| &it.0.selector).collect_vec();
        let needs_success = |it: &RuleId| inventory[*it].requires.value == Ok(Requirement::Success);
        let is_weaker = needs_success(&rule) && !earlier.iter().all(needs_success);
        let fault = Fault::at(Code::BrokenChain, &entry.span, problem)
            .remedy(format!("list `{}` in `after` too", selectors.iter().join("` and `")))
            .assuming(&link.basis)
            .related(
                &inventory[earlier[0]].span,
                format!("`{}` would wait by this rule", link.selector),
            );
        Some(fault.fixed_by(rule_fixes::also_after(
            &inventory[rule],
            &selectors,
            is_weaker,
            report.root,
        )))
    }

    /// Finds a script in the rule's `run` and one in `earlier`, neither of which waits for the
    /// other.
    fn unordered_pair(&self, rule: RuleId, earlier: &Selection) -> Option<(ScriptId, ScriptId)> {
        let Ordering { inventory, outcome, .. } = self.ordering;
        let phase = outcome.rules[rule.0].phase?.0;
        let in_phase = |it: &Selection| {
            it.scripts.clone().map(ScriptId).filter(|it| inventory[*it].phase() == Some(phase))
        };
        let held = self.ordering.selections(rule).0.flat_map(|it| in_phase(it.1)).collect_vec();
        let behind = outcome.graph.downstream(held.iter().copied(), |_| true);
        let mut firsts = in_phase(earlier)
            .filter(|it| !behind.contains(it) && !held.contains(it))
            .take(MAX_ALIKE);
        firsts.find_map(|first| {
            let waiting = outcome.graph.downstream([first], |_| true);
            let is_free = |it: &&ScriptId| {
                !waiting.contains(it) && inventory[**it].agent == inventory[first].agent
            };
            Some((*held.iter().find(is_free)?, first))
        })
    }
}
