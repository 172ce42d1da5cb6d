//! Hover on a rule: its phase, how Coder arrives at it, and the pairs that it adds.

use itertools::{Itertools, iproduct};

use super::{Answer, Context, markdown};
use crate::{
    certainty::{Basis, Existence, Unknown},
    coder::order::{PhaseSource, Requirement, Resolution, RuleId, ScriptId},
    ide::{
        matches::{counted, instances_of_rule},
        selectors::{order_blocks, rule_blocks},
    },
};

impl<'a> Context<'a> {
    /// Answers on the word `rule`, `phase` or `requires`.
    pub(super) fn on_rule(&self) -> Option<Answer> {
        let mut range = None;
        let mut rules = Vec::new();
        // In JSON, several rules share the key `rule`.
        for rule in order_blocks(&self.document.file).flat_map(|order| rule_blocks(order)) {
            let settings = ["phase", "requires"].map(|name| rule.block.body.attribute(name));
            let names = settings.into_iter().flatten().map(|it| it.name_span());
            if let Some(word) = names.chain([rule.span.clone()]).find(|it| self.is_on(it)) {
                range = Some(word.range);
                rules.extend(instances_of_rule(&self.root.ordering().inventory, rule.block));
            }
        }
        let range = range?;
        let ordering = self.root.ordering();
        let absence = &ordering.inventory[*rules.first()?].existence;
        let certain =
            rules.iter().copied().filter(|&id| ordering.inventory[id].existence.is_certain());
        let certain = certain.collect_vec();

        let shown = if certain.is_empty() { &rules } else { &certain };
        let phases = shown.iter().filter_map(|&id| Some((ordering.outcome.rules[id.0].phase?, id)));
        let phases = phases.unique_by(|((phase, _), _)| *phase);
        let mut paragraphs = phases.filter_map(|(_, id)| self.phase(id)).collect_vec();
        match certain.is_empty() {
            true => paragraphs.extend(self.absence_of_rule(absence)),
            false => paragraphs.extend(self.pairs(&certain)),
        }
        let bases = shown.iter().flat_map(|&id| {
            [&ordering.outcome.rules[id.0].basis, &ordering.inventory[id].requires.basis]
        });
        paragraphs.push(self.provenance(&bases.collect::<Basis>()));
        Some((range, paragraphs))
    }

    pub(super) fn absence_of_rule(&self, existence: &Existence) -> Option<String> {
        match existence {
            Existence::Certain => None,
            Existence::Possible(cause) => {
                Some(self.unknown_without_plan("Whether the rule applies is", cause))
            }
            Existence::SwitchedOff => Some("The rule is switched off.".to_owned()),
        }
    }

    /// Why a rule may add more pairs than it is known to.
    pub(super) fn doubt_about_rule(&self, id: RuleId) -> Option<&'a Unknown> {
        let ordering = self.root.ordering();
        let (inventory, rule) = (&ordering.inventory, &ordering.inventory[id]);
        let doubt_about = |resolution: &'a Resolution| match resolution {
            Resolution::Selected(selection) => {
                let gaps = inventory.script_gaps[selection.gaps.clone()].iter().map(|it| &it.cause);
                let scripts = inventory.scripts[selection.scripts.clone()].iter();
                gaps.chain(scripts.filter_map(|it| it.triggers.as_ref().err())).next()
            }
            Resolution::Unknown(cause) => Some(cause),
            Resolution::Refused => None,
        };
        (rule.existence.doubt())
            .or_else(|| ordering.outcome.rules[id.0].resolutions.iter().find_map(doubt_about))
            .or(rule.phase.value.as_ref().err())
    }

    fn phase(&self, id: RuleId) -> Option<String> {
        let ordering = self.root.ordering();
        let outcome = &ordering.outcome.rules[id.0];
        let (phase, source) = outcome.phase?;
        let deciding = outcome.resolutions.iter().filter_map(Resolution::selection);
        let witness = deciding
            .filter(|it| it.is_of_module() == (source == PhaseSource::ModuleSelectors))
            .flat_map(|it| it.scripts.clone().map(ScriptId))
            .find(|&script| ordering.inventory[script].phase() == Some(phase));
        let how = match source {
            PhaseSource::Declared => "as declared".to_owned(),
            PhaseSource::ScriptSelectors => format!("inferred from {}", self.script_link(witness?)),
            PhaseSource::ModuleSelectors => format!(
                "inferred from {}, as only module selectors match a script",
                self.script_link(witness?)
            ),
        };
        Some(format!("Phase **{phase}**, {how}."))
    }

    fn pairs(&self, rules: &[RuleId]) -> Vec<String> {
        let ordering = self.root.ordering();
        let outcome = |id: RuleId| &ordering.outcome.rules[id.0];
        let total = rules.iter().map(|&id| outcome(id).run.len() * outcome(id).after.len()).sum();
        let pairs =
            rules.iter().flat_map(|&id| iproduct!([id], &outcome(id).run, &outcome(id).after));
        let items = pairs.map(|(id, &run, &after)| {
            let requires = ordering.inventory[id].requires.value.as_ref().ok().copied();
            let (run, after) = (self.script_link(run), self.script_link(after));
            format!("{run} waits for {after}{}", awaited_end(requires))
        });
        let doubt = rules.iter().find_map(|&id| self.doubt_about_rule(id));

        let mut paragraphs = Vec::new();
        if total > 0 {
            let list = markdown::list(items, total);
            paragraphs.push(format!("Adds {}:\n{list}", counted(total, "pair")));
        } else if doubt.is_none() {
            paragraphs.push(format!("Adds no pair, {}.", self.why_no_pair(rules[0])));
        }
        let what = if total > 0 { "Further pairs are" } else { "Its pairs are" };
        paragraphs.extend(doubt.map(|cause| self.unknown_without_plan(what, cause)));
        paragraphs
    }

    fn why_no_pair(&self, id: RuleId) -> String {
        let ordering = self.root.ordering();
        let outcome = &ordering.outcome.rules[id.0];
        let (run, after) = outcome.resolutions.split_at(ordering.inventory[id].run.len());
        let phase = outcome.phase.map(|(phase, _)| phase);
        let is_left_out = |script: usize| {
            phase.is_some_and(|it| ordering.inventory.scripts[script].phase() == Some(it.other()))
        };
        let is_empty = |side: &[Resolution]| {
            side.iter()
                .all(|it| it.selection().is_some_and(|it| it.scripts.clone().all(is_left_out)))
        };
        let scripts = phase.map_or("script".to_owned(), |phase| format!("{phase} script"));
        match [("run", run), ("after", after)].into_iter().find(|(_, side)| is_empty(side)) {
            Some((name, _)) => format!("because `{name}` matches no {scripts}"),
            None => "because Coder refuses it".to_owned(),
        }
    }
}

/// Completes "waits for NAME".
pub(super) fn awaited_end(requires: Option<Requirement>) -> &'static str {
    match requires {
        Some(Requirement::Success) => " to succeed",
        Some(Requirement::Completion) => " to end, even in failure",
        None => "",
    }
}
