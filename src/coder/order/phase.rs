//! Step 2: the phase of a rule.
//!
//! Inference is not monotonic: one more script behind a script selector can overrule all the module
//! selectors. So module selectors decide only when the script selectors certainly match nothing.

use std::ops::Range;

use itertools::Itertools;

use super::{
    OrderChecker, Phase, Problem, ProblemKind, Resolution, RuleId, Script, ScriptId, Selection,
};
use crate::certainty::Basis;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PhaseSource {
    Declared,
    ScriptSelectors,
    ModuleSelectors,
}

impl OrderChecker<'_> {
    pub(super) fn phase(
        &mut self,
        id: RuleId,
        resolutions: &[Resolution],
        basis: &Basis,
    ) -> Option<(Phase, PhaseSource)> {
        let rule = &self.inventory[id];
        let (modules, scripts): (Vec<_>, Vec<_>) =
            resolutions.iter().filter_map(Resolution::selection).partition(|it| it.is_of_module());

        if let (Ok(Some(declared)), Some(span)) = (&rule.phase.value, &rule.phase.span) {
            let Some(script) = self.outcome.by_trigger.first_in_phase(&scripts, declared.other())
            else {
                return Some((*declared, PhaseSource::Declared));
            };
            let fault = ProblemKind::PhaseContradicted(script, *declared);
            self.outcome.problems.push(Problem::in_rule(rule, fault, span.clone(), basis));
            return None;
        }

        let is_inferred = rule.phase.value.is_ok();
        let all = [&scripts[..], &modules].concat();
        let (firsts, source) =
            self.outcome.by_trigger.infer(&all, is_inferred && all.len() == resolutions.len());
        let phase = match firsts {
            [None, None] => return None,
            [Some(_), None] => Phase::Start,
            [None, Some(_)] => Phase::Stop,
            [Some(start), Some(stop)] => {
                let fault = match source {
                    PhaseSource::ModuleSelectors => ProblemKind::AmbiguousPhase([start, stop]),
                    _ => ProblemKind::MixedPhases([start, stop]),
                };
                self.report_rule(id, fault, basis);
                return None;
            }
        };
        if is_inferred
            && let Some(first_dropped) =
                self.outcome.by_trigger.first_in_phase(&modules, phase.other())
        {
            let ranges = modules.iter().map(|it| &it.scripts).unique();
            let dropped =
                ranges.map(|it| self.outcome.by_trigger.in_phase(it, phase.other()).len()).sum();
            self.report_rule(
                id,
                ProblemKind::InferredPhase { phase, first_dropped, dropped },
                basis,
            );
        }
        Some((phase, source))
    }
}

/// The scripts sorted by what triggers them, so that no selector costs more than a binary search.
#[derive(Debug, Default)]
pub(crate) struct ScriptsByTrigger {
    start: Vec<ScriptId>,
    stop: Vec<ScriptId>,
    unorderable: Vec<ScriptId>,
    unknown: Vec<ScriptId>,
}

impl ScriptsByTrigger {
    pub(super) fn new(scripts: &[Script]) -> ScriptsByTrigger {
        let mut sorted = ScriptsByTrigger::default();
        for (index, script) in scripts.iter().enumerate() {
            let list = match script.triggers.as_ref().map(|triggers| triggers.phase()) {
                Ok(Some(Phase::Start)) => &mut sorted.start,
                Ok(Some(Phase::Stop)) => &mut sorted.stop,
                Ok(None) => &mut sorted.unorderable,
                Err(_) => &mut sorted.unknown,
            };
            list.push(ScriptId(index));
        }
        sorted
    }

    /// The first script of each phase among the selectors that decide a rule's phase.
    pub(crate) fn infer(
        &self,
        selections: &[&Selection],
        are_all: bool,
    ) -> ([Option<ScriptId>; 2], PhaseSource) {
        let (modules, scripts): (Vec<_>, Vec<_>) =
            selections.iter().partition(|it| it.is_of_module());
        let (deciding, source) = match are_all
            && scripts.iter().all(|it: &&Selection| it.scripts.is_empty() && it.gaps.is_empty())
        {
            true => (modules, PhaseSource::ModuleSelectors),
            false => (scripts, PhaseSource::ScriptSelectors),
        };
        (Phase::ALL.map(|phase| self.first_in_phase(&deciding, phase)), source)
    }
    fn first_in_phase(&self, selections: &[&Selection], phase: Phase) -> Option<ScriptId> {
        selections.iter().find_map(|it| self.in_phase(&it.scripts, phase).first().copied())
    }

    pub(super) fn in_phase(&self, range: &Range<usize>, phase: Phase) -> &[ScriptId] {
        within(if phase == Phase::Start { &self.start } else { &self.stop }, range)
    }

    pub(super) fn first_unorderable(&self, range: &Range<usize>) -> Option<ScriptId> {
        within(&self.unorderable, range).first().copied()
    }

    pub(super) fn first_unknown(&self, range: &Range<usize>) -> Option<ScriptId> {
        within(&self.unknown, range).first().copied()
    }
}

fn within<'a>(scripts: &'a [ScriptId], range: &Range<usize>) -> &'a [ScriptId] {
    let position = |bound| scripts.partition_point(|script| script.0 < bound);
    &scripts[position(range.start)..position(range.end)]
}
