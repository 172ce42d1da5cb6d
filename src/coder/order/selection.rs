//! Step 1: from a selector to the scripts it matches.

use std::ops::Range;

use super::{Entry, Group, Inventory, Namespace, OrderChecker, Problem, ProblemKind, RuleId};
use crate::{
    address::{InstanceKey, Selector},
    certainty::{Basis, Reason, Unknown},
};

#[derive(Debug)]
pub(crate) enum Resolution {
    Selected(Selection),
    /// The string is unknown, or names something that a broken file may declare.
    Unknown(Unknown),
    Refused,
}

impl Resolution {
    pub(crate) fn selection(&self) -> Option<&Selection> {
        match self {
            Resolution::Selected(selection) => Some(selection),
            Resolution::Unknown(_) | Resolution::Refused => None,
        }
    }
}

/// What a selector matches, before any filtering by phase.
#[derive(Debug)]
pub(crate) struct Selection {
    pub(crate) selector: Selector,
    /// Positions in the inventory's `scripts`.
    pub(crate) scripts: Range<usize>,
    /// Positions in the inventory's `script_gaps`. Empty when `scripts` is complete.
    pub(crate) gaps: Range<usize>,
    pub(crate) basis: Basis,
}

impl Selection {
    /// Whether it certainly matches no script.
    pub(crate) fn is_switched_off(&self) -> bool {
        self.scripts.is_empty() && self.gaps.is_empty()
    }

    pub(crate) fn is_of_module(&self) -> bool {
        matches!(self.selector, Selector::Module { .. })
    }
}

impl Namespace {
    pub(crate) fn group(&self, selector: &Selector) -> Option<&Group> {
        match selector {
            Selector::Script { name, .. } => self.scripts.get(name),
            Selector::Module { name } => self.calls.get(name),
        }
    }
}

impl Inventory {
    /// What a selector matches of its group. `None` for a key that no instance has.
    pub(crate) fn select(&self, group: &Group, selector: &Selector) -> Option<Selection> {
        let mut scripts = group.scripts.clone();
        if let Selector::Script { key, .. } = selector
            && *key != InstanceKey::None
            && group.gaps.is_empty()
        {
            let index =
                self.scripts[scripts.clone()].binary_search_by(|it| it.key.cmp(key)).ok()?;
            scripts = scripts.start + index..scripts.start + index + 1;
        }
        let (gaps, basis) = (group.gaps.clone(), group.basis.clone());
        Some(Selection { selector: selector.clone(), scripts, gaps, basis })
    }
}

impl OrderChecker<'_> {
    pub(super) fn resolve(&mut self, id: RuleId, entry: &Entry) -> Resolution {
        let text = match &entry.value {
            Ok(text) => text,
            Err(cause) => {
                if cause.is_after_apply() {
                    self.report_entry(id, entry, ProblemKind::UnknownAtImport(cause.clone()), None);
                }
                return Resolution::Unknown(cause.clone());
            }
        };
        let selector = match Selector::parse(text) {
            Ok(selector) => selector,
            Err(error) => {
                self.report_entry(id, entry, ProblemKind::Selector(text.clone(), error), None);
                return Resolution::Refused;
            }
        };
        let namespace = &self.inventory[self.inventory[id].namespace];
        match (namespace.group(&selector), &namespace.damage) {
            (Some(group), _) => self.select(id, entry, selector, group),
            (None, Some(damage)) => Resolution::Unknown(damage.clone()),
            (None, None) => {
                self.report_entry(id, entry, ProblemKind::Undeclared(selector), None);
                Resolution::Refused
            }
        }
    }

    fn select(
        &mut self,
        id: RuleId,
        entry: &Entry,
        selector: Selector,
        group: &Group,
    ) -> Resolution {
        let Some(selection) = self.inventory.select(group, &selector) else {
            if let Selector::Script { name, key } = selector {
                self.report_entry(
                    id,
                    entry,
                    ProblemKind::UnknownInstance(name, key),
                    Some(&group.basis),
                );
            }
            return Resolution::Refused;
        };
        let scripts = &selection.scripts;

        let mut causes =
            self.inventory.script_gaps[group.gaps.clone()].iter().map(|gap| &gap.cause);
        if let Some(cause) = causes.find(|cause| *cause.reason() == Reason::ModuleNotInstalled) {
            self.report_entry(id, entry, ProblemKind::ModuleNotInstalled(cause.clone()), None);
        }
        if let Some(script) = self.outcome.by_trigger.first_unorderable(scripts) {
            self.report_entry(id, entry, ProblemKind::Unorderable(script), Some(&group.basis));
        }
        if group.is_scriptless || (scripts.is_empty() && self.is_fixed(id, group)) {
            let fault = ProblemKind::OrdersNothing(selector, None);
            self.report_entry(id, entry, fault, None);
        } else if let Ok(Some(phase)) = self.inventory[id].phase.value
            && matches!(selector, Selector::Module { .. })
            && self.outcome.by_trigger.in_phase(scripts, phase.other()).len() == scripts.len()
            && self.inventory[id].phase.basis == Basis::default()
            && self.is_fixed(id, group)
        {
            self.report_entry(id, entry, ProblemKind::OrdersNothing(selector, Some(phase)), None);
        }
        Resolution::Selected(selection)
    }

    /// Whether no input could change the group. In a called module, another call could.
    fn is_fixed(&self, id: RuleId, group: &Group) -> bool {
        self.inventory[id].namespace.0 == 0
            && group.gaps.is_empty()
            && group.basis == Basis::default()
    }

    fn report_entry(
        &mut self,
        id: RuleId,
        entry: &Entry,
        fault: ProblemKind,
        basis: Option<&Basis>,
    ) {
        let basis = basis.into_iter().chain([&entry.basis]).collect();
        let problem = Problem::in_rule(&self.inventory[id], fault, entry.span.clone(), &basis);
        self.outcome.problems.push(Problem { literal: entry.literal.clone(), ..problem });
    }
}
