//! The selectors that can be written in a rule, those that Coder would accept there first.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use itertools::Itertools;

use super::Candidate;
use crate::{
    address::{InstanceKey, Selector},
    build::{BlockView, Node},
    certainty::{Basis, Existence},
    coder::{
        Ordering,
        order::{NamespaceId, Phase, Resolution, RuleId, Script, ScriptId},
        sync::Timeline,
        triggers_of,
    },
    ide::{
        CompletionKind, Document,
        matches::{
            Direction, Matches, counted, instances_of_rule, namespaces_of, script_blocks,
            selections, selector_of,
        },
        selectors::{RuleBlock, Side, for_each_literal},
    },
    model::Name,
    search::reach,
    text::{TextRange, printable},
};
use rustc_hash::FxHashSet;

/// Beyond this many keys, typing one is quicker than picking it.
const MAX_KEYS: usize = 500;

/// Where a selector is being typed.
pub(super) struct SelectorPlace<'a> {
    pub(super) node: &'a Node,
    pub(super) rule: Option<RuleBlock<'a>>,
    pub(super) side: Side,
    /// The range in the document that a completion replaces.
    pub(super) replaced: TextRange,
}

/// How well a selector fits its place, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Valid,
    Unknown,
    NoInstances,
    NoScripts,
    OtherAgent,
    OtherPhase,
    Unorderable,
    Covered,
    Cycle,
}

impl Fit {
    fn remark(self) -> Option<&'static str> {
        Some(match self {
            Fit::Valid => return None,
            Fit::Unknown => "instances unknown",
            Fit::NoInstances => "no instances",
            Fit::NoScripts => "declares no script",
            Fit::OtherAgent => "on another agent",
            Fit::OtherPhase => "not this rule's phase",
            Fit::Unorderable => "cannot be ordered",
            Fit::Covered => "already selected",
            Fit::Cycle => "would close a cycle",
        })
    }
}

/// Returns the selectors to offer, without those that the rule already lists.
pub(super) fn selectors(document: &Document<'_>, place: &SelectorPlace<'_>) -> Vec<Candidate> {
    let root = document.root();
    let rule = RuleSoFar::new(document, place);
    let inventory = &rule.ordering.inventory;
    let evaluation = root.evaluate();
    let module = evaluation.instances_of_node(place.node.id).into_iter().next();

    let mut ranked = Vec::new();
    for declaration in &place.node.module.declarations {
        let name = &declaration.name;
        let Some(whole) = selector_of(name) else { continue };
        let kind = if name.is_script() { CompletionKind::Script } else { CompletionKind::Module };
        let all = rule.matches(&whole);
        // A call with several scripts is described only by their number.
        let described = module.iter().filter(|_| name.is_script() || all.scripts.len() <= 1);
        let blocks =
            described.flat_map(|it| script_blocks(&evaluation, it, declaration)).collect_vec();
        let is_scriptless = matches!(name, Name::Call(_))
            && root.tree.callee(place.node.id, name).is_ok_and(|it| !root.may_hold_scripts(it));
        let keys = all.scripts.iter().map(|&script| &inventory[script].key);
        let keys = keys.filter(|key| name.is_script() && **key != InstanceKey::None).unique();
        let keyed = keys
            .take(MAX_KEYS)
            .map(|key| Selector::Script { name: name.label().clone(), key: key.clone() });

        for selector in
            [whole.clone()].into_iter().chain(keyed).filter(|it| !rule.listed.contains(it))
        {
            let matches = rule.matches(&selector);
            if rule.closes_sync_cycle(&matches) {
                continue;
            }
            let fit = if is_scriptless { Fit::NoScripts } else { rule.fit(&selector, &matches) };
            let scripts = matches.scripts.iter().map(|&script| &inventory[script]).collect_vec();
            let mut parts = describe(&selector, &scripts, &blocks);
            parts.extend(fit.remark().map(Into::into));
            let candidate =
                Candidate { value: selector.to_string(), kind, detail: parts.join(" · ") };
            ranked.push((fit, selector, candidate));
        }
    }
    ranked.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
    ranked.into_iter().map(|(_, _, candidate)| candidate).collect()
}

/// The phase that Coder would infer.
pub(super) fn phase_of_selectors(
    document: &Document<'_>,
    place: &SelectorPlace<'_>,
) -> Option<Phase> {
    RuleSoFar::new(document, place).inferred_phase
}

/// The display name, or else the number of scripts, and when they run.
fn describe(selector: &Selector, scripts: &[&Script], blocks: &[BlockView<'_>]) -> Vec<String> {
    let is_selected = |block: &&BlockView<'_>| match (selector, &block.frame.instance) {
        (Selector::Script { key, .. }, Some(instance)) if instance.key != InstanceKey::None => {
            *key == InstanceKey::None || *key == instance.key
        }
        _ => scripts.is_empty() || block.existence != Existence::SwitchedOff,
    };
    let blocks = blocks.iter().filter(is_selected).collect_vec();
    let mut names = blocks.iter().map(|block| block.argument("display_name").text().ok().flatten());
    let name = names.all_equal_value().ok().flatten().map(|it| it.split_whitespace().join(" "));
    let count = (scripts.len() > 1).then(|| counted(scripts.len(), "script"));

    let triggers = match scripts {
        [] => {
            blocks.iter().map(|block| triggers_of(block, &mut Basis::default()).ok()).collect_vec()
        }
        _ => scripts.iter().map(|script| script.triggers.clone().ok()).collect_vec(),
    };
    let occasions =
        triggers.into_iter().flatten().map(|it| it.occasion()).sorted().dedup().join(", ");
    let parts = [name.as_deref().map(printable), count, Some(occasions)];
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect()
}

/// The constraints that the rest of a rule puts on one more selector.
struct RuleSoFar<'a> {
    ordering: &'a Ordering,
    namespaces: Vec<NamespaceId>,
    listed: Vec<Selector>,
    declared_phase: Option<Phase>,
    inferred_phase: Option<Phase>,
    agents: BTreeSet<&'a Arc<str>>,
    /// The scripts on the side that is being typed.
    covered: BTreeSet<ScriptId>,
    /// The scripts that would end up waiting for themselves.
    cyclic: FxHashSet<ScriptId>,
    /// The timeline, if any script waits through `coder exp sync`.
    timeline: Option<Timeline<'a>>,
    side: Side,
    opposite: BTreeSet<ScriptId>,
}

impl<'a> RuleSoFar<'a> {
    fn new(document: &Document<'a>, place: &SelectorPlace<'_>) -> RuleSoFar<'a> {
        let (ordering, units) = (document.root().ordering(), document.root().units());
        let inventory = &ordering.inventory;
        let instances =
            place.rule.iter().flat_map(|it| instances_of_rule(inventory, it.block)).collect_vec();
        let [own, other] =
            [place.side, place.side.other()].map(|it| listed(document, place, &instances, it));
        let mut rule = RuleSoFar {
            ordering,
            namespaces: namespaces_of(document.root(), [place.node.id]),
            listed: [&own[..], &other].concat(),
            declared_phase: instances
                .iter()
                .find_map(|&it| inventory[it].phase.value.clone().ok()?),
            inferred_phase: None,
            agents: BTreeSet::new(),
            covered: BTreeSet::new(),
            cyclic: FxHashSet::default(),
            timeline: (!units.waits.is_empty()).then(|| Timeline::possible(ordering, units)),
            side: place.side,
            opposite: BTreeSet::new(),
        };

        let selected = rule
            .listed
            .iter()
            .flat_map(|it| selections(inventory, &rule.namespaces, it))
            .collect_vec();
        let (firsts, _) = ordering.outcome.by_trigger.infer(&selected.iter().collect_vec(), true);
        rule.inferred_phase =
            firsts.into_iter().flatten().exactly_one().ok().and_then(|it| inventory[it].phase());
        let [own, other] = [own, other].map(|selectors| -> BTreeSet<_> {
            selectors.iter().flat_map(|it| rule.in_phase(&rule.matches(it))).collect()
        });
        rule.agents =
            own.iter().chain(&other).filter_map(|&it| inventory[it].agent.as_ref().ok()).collect();
        rule.covered = own;

        // A cycle would close if `after` named a script that waits for `run`, or `run` named one
        // that `after` waits for.
        let direction =
            if place.side == Side::After { Direction::AwaitedBy } else { Direction::WaitsFor };
        let next = |script| {
            let steps = direction.neighbours(&ordering.outcome.graph, script);
            steps.filter(|(_, it)| instances.binary_search(&it.rule).is_err()).map(|(next, _)| next)
        };
        rule.cyclic = reach(other.iter().copied(), next);
        rule.opposite = other;
        rule
    }

    /// No error would show such a cycle, so it is not offered at all.
    fn closes_sync_cycle(&self, matches: &Matches) -> bool {
        let Some(timeline) = &self.timeline else { return false };
        let (own, opposite) = (self.in_phase(matches), Vec::from_iter(self.opposite.clone()));
        let is_cycle = own.iter().any(|it| self.cyclic.contains(it));
        let (run, after) = if self.side == Side::Run { (own, opposite) } else { (opposite, own) };
        let needed = timeline.needed_by(after);
        !is_cycle && run.iter().any(|it| needed.contains(it))
    }

    fn matches(&self, selector: &Selector) -> Matches {
        Matches::of_selector(&self.ordering.inventory, &self.namespaces, selector)
    }

    fn in_phase(&self, matches: &Matches) -> Vec<ScriptId> {
        let other = self.declared_phase.or(self.inferred_phase).map(Phase::other);
        let is_kept =
            |it: &ScriptId| other.is_none() || self.ordering.inventory[*it].phase() != other;
        matches.scripts.iter().copied().filter(is_kept).collect()
    }

    fn fit(&self, selector: &Selector, matches: &Matches) -> Fit {
        let script = |id: &ScriptId| &self.ordering.inventory[*id];
        if matches.scripts.is_empty() {
            return if matches.is_complete() { Fit::NoInstances } else { Fit::Unknown };
        }
        let kept = self.in_phase(matches);
        // Only a module selector is filtered to the rule's phase.
        let fewest =
            if matches!(selector, Selector::Module { .. }) { 1 } else { matches.scripts.len() };
        let is_unorderable = |it: &Script| it.triggers.is_ok() && it.phase().is_none();
        let mut agents = kept.iter().filter_map(|it| script(it).agent.as_ref().ok());
        if kept.iter().any(|it| self.cyclic.contains(it)) {
            Fit::Cycle
        } else if matches.scripts.iter().map(script).any(is_unorderable) {
            Fit::Unorderable
        } else if kept.len() < fewest {
            Fit::OtherPhase
        } else if kept.iter().all(|it| self.covered.contains(it)) {
            Fit::Covered
        } else if !self.agents.is_empty() && agents.any(|it| !self.agents.contains(it)) {
            Fit::OtherAgent
        } else {
            Fit::Valid
        }
    }
}

/// The selectors of one side, but for the one being typed. The text gives those of a broken list,
/// and the evaluation the computed ones.
fn listed(
    document: &Document<'_>,
    place: &SelectorPlace<'_>,
    rules: &[RuleId],
    side: Side,
) -> Vec<Selector> {
    let ordering = document.root().ordering();
    let is_replaced = |path: &Path, range: TextRange| {
        path == document.file.path() && range.contains_range(place.replaced)
    };
    let mut written = Vec::new();
    if let Some(list) = place.rule.as_ref().and_then(|it| it.block.body.attribute(side.argument()))
    {
        for_each_literal(document.root(), place.node, list, |holder, literal| {
            if !is_replaced(holder.span.path(), literal.content) {
                written.extend(Selector::parse(&literal.value));
            }
        });
    }
    let evaluated = rules.iter().flat_map(|&id| {
        let rule = &ordering.inventory[id];
        let entries = rule.entries().zip(&ordering.outcome.rules[id.0].resolutions);
        let range = if side == Side::Run {
            (0, rule.run.len())
        } else {
            (rule.run.len(), rule.after.len())
        };
        entries.skip(range.0).take(range.1)
    });
    let evaluated = evaluated
        .filter(|(entry, _)| {
            !entry.literal.as_ref().is_some_and(|it| is_replaced(it.path(), it.range))
        })
        .filter_map(|(_, resolution)| Resolution::selection(resolution))
        .map(|selection| selection.selector.clone());
    written.into_iter().chain(evaluated).unique().collect()
}
