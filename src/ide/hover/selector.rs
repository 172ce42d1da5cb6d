//! Hover on a selector, or on an expression that yields selectors: the scripts that they match.

use itertools::Itertools;

use super::{Answer, Context, markdown};
use crate::{
    address::Selector,
    build::NodeId,
    certainty::{Existence, Unknown},
    coder::order::{Entry, Phase, Resolution, RuleId},
    ide::{
        matches::{Matches, counted, namespaces_of, selections},
        selectors::{Side, rule_around, site_around},
    },
    model::Name,
};

/// The combined result of some entries of rules.
#[derive(Default)]
struct Selected<'a> {
    matches: Matches,
    selectors: Vec<(NodeId, Selector)>,
    /// Why a selector itself is unknown.
    unknown: Option<&'a Unknown>,
    /// The phase of the rules, if they agree.
    phase: Option<Phase>,
    /// This is present when none of the rules certainly exists.
    absence: Option<&'a Existence>,
}

impl<'a> Context<'a> {
    pub(super) fn on_selector(&self) -> Option<Answer> {
        let site = site_around(self.root, &self.cursor)?;
        let ordering = self.root.ordering();
        let mut selected = self.selected(site.resolutions(ordering).collect());
        // In a broken list, or a branch that is not taken, the string is only text.
        if selected.selectors.is_empty() && selected.unknown.is_none() {
            let selector = Selector::parse(&site.text).ok()?;
            let namespaces = namespaces_of(self.root, [site.node.id]);
            selections(&ordering.inventory, &namespaces, &selector).next()?;
            selected.matches = Matches::of_selector(&ordering.inventory, &namespaces, &selector);
            selected.selectors.push((site.node.id, selector));
        }
        Some((site.span.range, self.describe(&markdown::code(&site.text), &selected)?))
    }

    /// Answers for the whole list on the word `run` or `after`.
    pub(super) fn on_computed_selectors(&self) -> Option<Answer> {
        let rule = rule_around(&self.cursor)?;
        let mut lists = Side::ALL.iter().filter_map(|it| rule.block.body.attribute(it.argument()));
        let list = lists.find(|list| self.is_on(&list.span))?;
        let is_on_name = self.is_on(&list.name_span());

        let ordering = self.root.ordering();
        let mut uses = Vec::new();
        for (id, outcome) in ordering.outcome.rules.iter().enumerate() {
            let entries = ordering.inventory[RuleId(id)].entries().zip(&outcome.resolutions);
            let wanted = entries.filter(|(entry, _)| {
                list.span.contains(&entry.span) && (is_on_name || self.is_on(&entry.span))
            });
            uses.extend(wanted.map(|(entry, resolution)| (RuleId(id), entry, resolution)));
        }
        let range = if is_on_name { list.name.range } else { uses.first()?.1.span.range };
        let subject = if is_on_name { markdown::code(&list.name.text) } else { "This".to_owned() };
        Some((range, self.describe(&subject, &self.selected(uses))?))
    }

    fn selected(&self, mut uses: Vec<(RuleId, &'a Entry, &'a Resolution)>) -> Selected<'a> {
        let ordering = self.root.ordering();
        let existence = |rule: RuleId| &ordering.inventory[rule].existence;
        if uses.iter().any(|it| existence(it.0).is_certain()) {
            uses.retain(|it| existence(it.0).is_certain());
        }
        let mut phases = uses.iter().map(|it| Some(ordering.outcome.rules[it.0.0].phase?.0));
        let mut selected = Selected {
            phase: phases.all_equal_value().ok().flatten(),
            absence: uses.first().map(|it| existence(it.0)).filter(|it| !it.is_certain()),
            ..Selected::default()
        };
        for (rule, entry, resolution) in uses {
            let rule = &ordering.inventory[rule];
            selected.matches.basis.merge(&entry.basis);
            selected.matches.basis.merge(&rule.basis);
            match resolution {
                Resolution::Selected(selection) => {
                    selected.matches.add(selection);
                    let node = ordering.nodes[rule.namespace.0];
                    selected.selectors.push((node, selection.selector.clone()));
                }
                Resolution::Unknown(cause) => _ = selected.unknown.get_or_insert(cause),
                Resolution::Refused => {}
            }
        }
        selected
    }

    /// Returns `None` if every selector is refused, which a diagnostic explains.
    fn describe(&self, subject: &str, selected: &Selected<'_>) -> Option<Vec<String>> {
        let Selected { matches, selectors, unknown, phase, absence } = selected;
        if selectors.is_empty() && unknown.is_none() {
            return None;
        }
        let names = selectors
            .iter()
            .map(|(node, it)| (*node, Name::selected_by(it)))
            .unique()
            .collect_vec();
        let is_complete = matches.is_complete() && unknown.is_none();

        let count = counted(matches.scripts.len(), "script");

        let mut paragraphs = Vec::new();
        match self.script_list(matches, *phase) {
            Some(list) if is_complete => {
                paragraphs.push(format!("{subject} matches {count}:\n{list}"))
            }
            Some(list) => paragraphs.push(format!("{subject} matches at least {count}:\n{list}")),
            None if is_complete => {
                let distinct = names.iter().unique_by(|it| &it.1).take(markdown::MAX_LISTED);
                let mut sentences = distinct.map(|(node, name)| {
                    self.no_scripts(&markdown::code(&name.to_string()), *node, name)
                });
                paragraphs.push(sentences.join(" "));
            }
            None => {}
        }
        let is_answered = !paragraphs.is_empty();
        paragraphs.extend(self.unknown_scripts(matches, names.into_iter()));
        let what = if paragraphs.is_empty() { "Its scripts are" } else { "Further scripts are" };
        paragraphs.extend(unknown.map(|cause| self.unknown_without_plan(what, cause)));
        paragraphs.extend(absence.and_then(|it| self.absence_of_rule(it)));
        paragraphs.extend(is_answered.then(|| self.provenance(&matches.basis)));
        Some(paragraphs)
    }
}
