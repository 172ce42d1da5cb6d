//! The place of some scripts in the order: what they wait for, and what hangs on them.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Context, markdown, rule::awaited_end};
use crate::{
    certainty::{Basis, Existence, Unknown},
    coder::order::{Dependency, Requirement, Resolution, RuleId, ScriptId, Selection},
    ide::{
        Schedule,
        matches::{Direction, Matches},
    },
};

impl<'a> Context<'a> {
    /// `matches` are the instances of one script, or all under one call. The answer's assumptions
    /// are added to `basis`.
    pub(super) fn place_in_order(&self, matches: &Matches, basis: &mut Basis) -> Vec<String> {
        let ordering = self.root.ordering();
        let graph = &ordering.outcome.graph;
        let mut paragraphs = Vec::new();
        for direction in Direction::ALL {
            let mut neighbours = BTreeMap::<_, Vec<_>>::new();
            for (script, dependency) in matches.neighbours(graph, direction) {
                neighbours.entry(script).or_default().push(dependency);
                basis.merge(&ordering.outcome.rules[dependency.rule.0].basis);
                basis.merge(&ordering.inventory[dependency.rule].requires.basis);
            }
            let items = neighbours.iter().map(|(&script, dependencies)| {
                self.script_link(script) + &self.terms(dependencies, direction, matches)
            });
            if !neighbours.is_empty() {
                let list = markdown::list(items, neighbours.len());
                paragraphs.push(format!("{}:\n{list}", direction.title()));
            }
        }

        let needs_success = |it: &Dependency| it.requires == Some(Requirement::Success);
        let skipped = graph.downstream(matches.scripts.iter().copied(), needs_success);
        if !skipped.is_empty() {
            let subject = if matches.scripts.len() == 1 { "it fails" } else { "they fail" };
            let links = skipped.iter().map(|&script| self.script_link(script));
            paragraphs
                .push(format!("Skipped if {subject}: {}.", markdown::series(links, skipped.len())));
            let rules = skipped.iter().flat_map(|&it| graph.prerequisites(it)).map(|it| it.rule);
            rules.unique().for_each(|rule| basis.merge(&ordering.outcome.rules[rule.0].basis));
        }

        paragraphs.extend(self.switched_off_prerequisites(matches, basis));
        match self.doubt_about_order(matches) {
            Some(cause) => {
                paragraphs.push(self.unknown_without_plan("A part of the order is", cause))
            }
            None if paragraphs.is_empty() => paragraphs.push("No rule orders it.".to_owned()),
            None => {}
        }
        let schedule = Schedule::new(self.root);
        let addresses = matches.addresses(&ordering.inventory);
        paragraphs.extend(self.sync_waits(&schedule, &addresses, basis));
        paragraphs.extend(self.conduct(&schedule, &addresses, basis));
        paragraphs
    }

    fn switched_off_prerequisites(&self, matches: &Matches, basis: &mut Basis) -> Option<String> {
        let ordering = self.root.ordering();
        let is_own = |it: &Selection| {
            matches
                .scripts
                .range(ScriptId(it.scripts.start)..ScriptId(it.scripts.end))
                .next()
                .is_some()
        };
        let rules = ordering.inventory.rules.iter().positions(|it| it.existence.is_certain());
        let rules =
            rules.map(RuleId).filter(|it| ordering.selections(*it).0.any(|it| is_own(it.1)));
        let after = rules.flat_map(|it| ordering.selections(it).1).map(|it| it.1);
        let off =
            after.filter(|it| it.is_switched_off()).unique_by(|it| &it.selector).collect_vec();
        off.iter().for_each(|it| basis.merge(&it.basis));
        let names = off.iter().map(|it| markdown::code(&it.selector.to_string()));
        let names = markdown::series(names, off.len());
        (!off.is_empty()).then(|| format!("A rule puts it after {names}, of which no script runs."))
    }

    /// Returns the words that follow the name of the script at the other end of `dependencies`.
    fn terms(&self, dependencies: &[&Dependency], direction: Direction, own: &Matches) -> String {
        let requires = dependencies.iter().map(|it| it.requires).all_equal_value().ok().flatten();
        let end = match (direction, requires) {
            (Direction::WaitsFor, _) => awaited_end(requires),
            (Direction::AwaitedBy, Some(Requirement::Completion)) => {
                ", which runs even after a failure"
            }
            (Direction::AwaitedBy, _) => "",
        };
        match dependencies {
            _ if dependencies.len() == own.scripts.len() => end.to_owned(),
            [only] => {
                let script = if direction == Direction::WaitsFor { only.run } else { only.after };
                let address = &self.root.ordering().inventory[script].address;
                format!("{end} (for {} only)", markdown::code(address))
            }
            _ => format!("{end} (for {} of the {})", dependencies.len(), own.scripts.len()),
        }
    }

    /// Why a rule that can see the scripts may order them further.
    fn doubt_about_order(&self, matches: &Matches) -> Option<&'a Unknown> {
        let (ordering, tree) = (self.root.ordering(), &self.root.tree);
        let callers = self.document.nodes().flat_map(|node| tree.ancestors(node.id)).collect_vec();
        let may_select = |resolution: &Resolution| match resolution {
            Resolution::Selected(selection) => {
                let range = ScriptId(selection.scripts.start)..ScriptId(selection.scripts.end);
                matches.scripts.range(range).next().is_some()
            }
            Resolution::Unknown(_) => true,
            Resolution::Refused => false,
        };
        let rules = ordering.inventory.rules.iter().zip(&ordering.outcome.rules).enumerate();
        let mut concerned = rules.filter(|(_, (rule, outcome))| {
            rule.existence != Existence::SwitchedOff
                && callers.iter().any(|node| node.id == ordering.nodes[rule.namespace.0])
                && outcome.resolutions.iter().any(may_select)
        });
        concerned
            .find_map(|(id, _)| self.doubt_about_rule(RuleId(id)))
            .or_else(|| callers.iter().find_map(|node| node.module.damage.as_ref()))
    }
}
