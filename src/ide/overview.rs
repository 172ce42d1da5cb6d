//! The order at a glance: inlay hints, code lenses and the call hierarchy.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{
    Details, Document, Schedule,
    matches::{Direction, Matches, counted, namespaces_of},
    selectors::{order_blocks, rule_blocks, site_around},
};
use crate::{
    address::Selector,
    build::{Run, Verdict},
    certainty::{Reason, Unknown},
    coder::{
        Ordering, Root,
        order::{PhaseSource, Resolution, RuleId, Script},
    },
    model::{Cursor, FileKind, Name},
    text::{Span, TextRange, TextSize, listed, printable},
};

/// A lens has one line, and shares it with those of other servers.
const MAX_NAMES_IN_LENS: usize = 3;

/// Returns the hints: how many scripts a selector matches, a rule's inferred phase after its `{`,
/// and in a test a mark after the `{` of each assertion that holds.
pub(crate) fn inlay_hints(document: &Document<'_>, range: TextRange) -> Vec<(TextSize, String)> {
    if document.module().is_some_and(|it| it.kind == FileKind::Test) {
        return assertion_hints(document.root(), range);
    }
    let written = order_blocks(&document.file).flat_map(|order| rule_blocks(order));
    let blocks = written
        .map(|rule| rule.block)
        .filter(|it| it.span.range.intersect(range).is_some())
        .collect_vec();
    if blocks.is_empty() {
        return Vec::new();
    }
    let ordering = document.root().ordering();
    let block_around = |span: &Span| {
        let index = blocks.partition_point(|block| block.span.range.end() < span.range.end());
        blocks.get(index)?.span.contains(span).then_some(index)
    };
    let mut instances = vec![Vec::new(); blocks.len()];
    for (id, rule) in ordering.inventory.rules.iter().enumerate() {
        let block = rule.entries().find_map(|entry| block_around(&entry.span));
        if let Some(block) = block.filter(|_| rule.existence.is_certain()) {
            instances[block].push(RuleId(id));
        }
    }

    let mut hints = Vec::new();
    for (block, rules) in blocks.iter().zip(instances) {
        hints.extend(phase_hint(ordering, &rules).map(|hint| (block.inside.start(), hint)));
        hints.extend(count_hints(ordering, &rules, &block.span));
    }
    hints.retain(|(offset, _)| range.contains_inclusive(*offset));
    hints
}

fn assertion_hints(test: &Root, range: TextRange) -> Vec<(TextSize, String)> {
    let build = test.evaluate();
    let runs =
        build.runs().filter(|it| it.block.span.range.intersect(range).is_some()).collect_vec();
    let held = runs.iter().flat_map(Run::assertions).filter(|it| matches!(it.1, Verdict::Holds));
    let places =
        held.map(|(block, _)| block.inside.start()).filter(|it| range.contains_inclusive(*it));
    places.map(|it| (it, "holds".to_owned())).collect()
}

fn phase_hint(ordering: &Ordering, rules: &[RuleId]) -> Option<String> {
    let mut phases = rules.iter().filter_map(|rule| ordering.outcome.rules[rule.0].phase);
    let (phase, source) = phases.next()?;
    (source != PhaseSource::Declared && phases.all(|(other, _)| other == phase))
        .then(|| format!("phase: {phase}"))
}

/// What the selectors at one place match, in all the instances of their rule.
#[derive(Default)]
struct Tally {
    matches: Matches,
    /// The `matches` that the rule's phase does not filter out.
    kept: FxHashSet<usize>,
    has_unknown_selector: bool,
}

fn count_hints(ordering: &Ordering, rules: &[RuleId], block: &Span) -> Vec<(TextSize, String)> {
    let mut tallies = BTreeMap::<TextSize, Tally>::new();
    for &rule in rules {
        let outcome = &ordering.outcome.rules[rule.0];
        let is_kept = |script: &usize| {
            let phase = ordering.inventory.scripts[*script].phase();
            outcome.phase.is_none_or(|(own, _)| phase != Some(own.other()))
        };
        for (entry, resolution) in ordering.inventory[rule].entries().zip(&outcome.resolutions) {
            if !block.contains(&entry.span) || entry.span == ordering.inventory[rule].span {
                continue;
            }
            let end = entry.span.range.end();
            let is_quoted = block.source.text()[end.into()..].starts_with('"');
            let offset = end + TextSize::new(is_quoted.into());
            match resolution {
                Resolution::Selected(selection) => {
                    let tally = tallies.entry(offset).or_default();
                    tally.matches.add(selection);
                    tally.kept.extend(selection.scripts.clone().filter(is_kept));
                }
                // A fault has its own mark, and a hint would jump about while the user types.
                Resolution::Unknown(cause) if !is_fault(cause) => {
                    tallies.entry(offset).or_default().has_unknown_selector = true;
                }
                Resolution::Unknown(_) | Resolution::Refused => {}
            }
        }
    }
    tallies.into_iter().map(|(offset, tally)| (offset, tally.label())).collect()
}

fn is_fault(cause: &Unknown) -> bool {
    matches!(cause.reason(), Reason::SyntaxError | Reason::Invalid(_) | Reason::AfterApply)
}

impl Tally {
    fn label(&self) -> String {
        let (kept, all) = (self.kept.len(), self.matches.scripts.len());
        match self.matches.is_complete() && !self.has_unknown_selector {
            true if kept == all => counted(all, "script"),
            true => format!("{kept} of {}", counted(all, "script")),
            false if kept == 0 => "scripts unknown".to_owned(),
            false => format!("at least {}", counted(kept, "script")),
        }
    }
}

/// Returns a lens for each script or call: what it waits for, or else what waits for it, and how it
/// is run.
pub(crate) fn code_lenses(document: &Document<'_>) -> Vec<(TextRange, String)> {
    let root = document.root();
    if !root.is_for_coder() && !root.has_rules() && root.facts.is_none() {
        return Vec::new();
    }
    let (ordering, schedule) = (root.ordering(), Schedule::new(root));
    let namespaces = namespaces_of(root, document.nodes().map(|node| node.id));
    let lens = |name: Name| {
        let own = Matches::of_block(root, &namespaces, &name);
        let by_rule = Direction::ALL.into_iter().find_map(|direction| {
            let others = own.neighbours(&ordering.outcome.graph, direction).map(|(it, _)| it);
            // The order inside a module is shown in that module.
            let others = others.filter(|it| name.is_script() || !own.scripts.contains(it));
            let names = others.sorted().dedup().map(|it| &*ordering.inventory[it].address);
            named(direction.title(), names.collect())
        });
        let addresses = own.addresses(&ordering.inventory);
        lens_title(by_rule.into_iter().chain(other_parts(&schedule, &addresses)))
    };
    let blocks = document.file.body().blocks.iter();
    let of_blocks =
        blocks.filter_map(|it| Some((it.name_span().range, lens(Name::of_block(it)?)?)));
    let of_agents =
        schedule.agent_scripts.iter().filter(|it| it.span.path() == document.file.path());
    let of_agents = of_agents.unique_by(|it| it.span.range).filter_map(|it| {
        let own = format!("runs {}, outside all rules", it.occasion);
        Some((
            it.span.range,
            lens_title([own].into_iter().chain(other_parts(&schedule, &[&it.address])))?,
        ))
    });
    of_blocks.chain(of_agents).collect()
}

/// Describes the sync waits of some scripts, and the remarks on any of them.
fn other_parts(schedule: &Schedule<'_>, addresses: &[&str]) -> Vec<String> {
    let by_sync = Direction::ALL.into_iter().find_map(|direction| {
        let others = direction.sync_neighbours(schedule, addresses).map(|it| it.0);
        let others = others.filter(|it| addresses.binary_search(it).is_err()).unique();
        named(&format!("sync: {}", direction.title().to_lowercase()), others.collect())
    });
    let remarks =
        addresses.iter().filter_map(|it| schedule.details_of(it)).flat_map(Details::remarks);
    by_sync
        .into_iter()
        .chain(remarks.unique().take(MAX_NAMES_IN_LENS).map(|it| it.replace('`', "")))
        .collect()
}

fn named(title: &str, names: Vec<&str>) -> Option<String> {
    let shown = listed(names.iter().map(|it| (*it).to_owned()), MAX_NAMES_IN_LENS);
    (!names.is_empty()).then(|| format!("{title} {shown}"))
}

fn lens_title(mut parts: impl Iterator<Item = String>) -> Option<String> {
    let mut title = printable(&parts.join(" · "));
    title.get_mut(..1)?.make_ascii_uppercase();
    Some(title)
}

/// A script instance.
pub(crate) struct HierarchyItem {
    pub(crate) address: String,
    pub(crate) detail: String,
    pub(crate) span: Span,
}

impl HierarchyItem {
    fn new(script: &Script) -> HierarchyItem {
        let occasion = script.triggers.iter().map(|triggers| triggers.occasion().to_owned());
        let agent = script.agent.iter().map(|agent| format!("in {agent}"));
        let detail = occasion.chain(agent).join(", ");
        HierarchyItem { address: script.address.clone(), detail, span: script.span.clone() }
    }
}

/// The scripts of the selector, script or call at the cursor.
pub(crate) fn hierarchy_items(document: &Document<'_>, offset: TextSize) -> Vec<HierarchyItem> {
    let root = document.root();
    let inventory = || &root.ordering().inventory;
    let cursor = Cursor::new(&document.file, offset);
    let matches = match site_around(root, &cursor) {
        Some(site) => Selector::parse(&site.text).ok().map(|selector| {
            Matches::of_selector(inventory(), &namespaces_of(root, [site.node.id]), &selector)
        }),
        None => cursor.declared_name().map(|(_, name)| {
            let namespaces = namespaces_of(root, document.nodes().map(|node| node.id));
            Matches::of_block(root, &namespaces, &name)
        }),
    };
    let scripts = matches.into_iter().flat_map(|matches| matches.scripts);
    let built = scripts.filter(|script| inventory().build.scripts.contains(&script.0));
    built.map(|script| HierarchyItem::new(&inventory()[script])).collect()
}

/// Returns the scripts that this one waits for, each with the rule that says so.
pub(crate) fn waits_for(root: &Root, address: &str) -> Vec<(HierarchyItem, Span)> {
    neighbours(root.ordering(), address, Direction::WaitsFor)
}

pub(crate) fn awaited_by(root: &Root, address: &str) -> Vec<(HierarchyItem, Span)> {
    neighbours(root.ordering(), address, Direction::AwaitedBy)
}

fn neighbours(
    ordering: &Ordering,
    address: &str,
    direction: Direction,
) -> Vec<(HierarchyItem, Span)> {
    let Ordering { inventory, outcome, .. } = ordering;
    let script =
        inventory.certain_scripts().find(|(_, it)| it.address == address).map(|(id, _)| id);
    let neighbours = script.into_iter().flat_map(|it| direction.neighbours(&outcome.graph, it));
    neighbours
        .map(|(other, it)| (HierarchyItem::new(&inventory[other]), inventory[it.rule].span.clone()))
        .collect()
}
