//! Step 1: from a selector to the scripts it matches.

use std::ops::Range;

use super::{Checker, Entry, Fault, Group, Problem, RuleId};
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
    pub(crate) fn is_of_module(&self) -> bool {
        matches!(self.selector, Selector::Module { .. })
    }
}

impl Checker<'_> {
    pub(super) fn resolve(&mut self, id: RuleId, entry: &Entry) -> Resolution {
        let text = match &entry.value {
            Ok(text) => text,
            Err(cause) => {
                if cause.is_after_apply() {
                    self.report_entry(id, entry, Fault::UnknownAtImport(cause.clone()), None);
                }
                return Resolution::Unknown(cause.clone());
            }
        };
        let selector = match Selector::parse(text) {
            Ok(selector) => selector,
            Err(error) => {
                self.report_entry(id, entry, Fault::Selector { text: text.clone(), error }, None);
                return Resolution::Refused;
            }
        };
        let namespace = &self.inventory[self.inventory[id].namespace];
        let group = match &selector {
            Selector::Script { name, .. } => namespace.scripts.get(name),
            Selector::Module { name } => namespace.calls.get(name),
        };
        match (group, &namespace.damage) {
            (Some(group), _) => self.select(id, entry, selector, group),
            (None, Some(damage)) => Resolution::Unknown(damage.clone()),
            (None, None) => {
                let fault = match selector {
                    Selector::Script { name, key } => Fault::UnknownScript { name, key },
                    Selector::Module { name } => Fault::UnknownModule { name },
                };
                self.report_entry(id, entry, fault, None);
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
        let mut scripts = group.scripts.clone();
        if let Selector::Script { name, key } = &selector
            && *key != InstanceKey::None
            && group.gaps.is_empty()
        {
            let instances = &self.inventory.scripts[scripts.clone()];
            let Ok(index) = instances.binary_search_by(|script| script.key.cmp(key)) else {
                let fault = Fault::UnknownInstance { name: name.clone(), key: key.clone() };
                self.report_entry(id, entry, fault, Some(&group.basis));
                return Resolution::Refused;
            };
            scripts = scripts.start + index..scripts.start + index + 1;
        }

        let mut causes =
            self.inventory.script_gaps[group.gaps.clone()].iter().map(|gap| &gap.cause);
        if let Some(cause) = causes.find(|cause| *cause.reason() == Reason::ModuleNotInstalled) {
            self.report_entry(id, entry, Fault::ModuleNotInstalled(cause.clone()), None);
        }
        if let Some(script) = self.census.first_unorderable(&scripts) {
            self.report_entry(id, entry, Fault::Unorderable(script), Some(&group.basis));
        }
        if group.is_barren || (scripts.is_empty() && self.is_fixed(id, group)) {
            let fault = Fault::OrdersNothing { selector: selector.to_string().into(), phase: None };
            self.report_entry(id, entry, fault, None);
        } else if let Ok(Some(phase)) = self.inventory[id].phase.value
            && matches!(selector, Selector::Module { .. })
            && self.census.in_phase(&scripts, phase.other()).len() == scripts.len()
            && self.inventory[id].phase.basis == Basis::default()
            && self.is_fixed(id, group)
        {
            let selector = selector.to_string().into();
            self.report_entry(
                id,
                entry,
                Fault::OrdersNothing { selector, phase: Some(phase) },
                None,
            );
        }
        let (gaps, basis) = (group.gaps.clone(), group.basis.clone());
        Resolution::Selected(Selection { selector, scripts, gaps, basis })
    }

    /// Whether no input could change the group. Below the root, another call could.
    fn is_fixed(&self, id: RuleId, group: &Group) -> bool {
        self.inventory[id].namespace.0 == 0
            && group.gaps.is_empty()
            && group.basis == Basis::default()
    }

    fn report_entry(&mut self, id: RuleId, entry: &Entry, fault: Fault, basis: Option<&Basis>) {
        let basis = basis.into_iter().chain([&entry.basis]).collect();
        let problem = Problem::in_rule(&self.inventory[id], fault, entry.span.clone(), &basis);
        self.outcome.problems.push(Problem { literal: entry.literal.clone(), ..problem });
    }
}
