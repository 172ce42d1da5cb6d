//! Whether one script or call can be made to wait for another without a fault.
//!
//! A rule holds in every instance of its module and under every input. So blocks and rules that are
//! switched off count too, and what is unknown counts against.

use std::{collections::BTreeSet, rc::Rc, sync::Arc};

use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;

use super::BlockSite;
use crate::{
    address::Selector,
    build::{BlockView, ModuleInstance, Node},
    certainty::{Basis, Existence, Known},
    coder::{
        Build, Root, agent_behind,
        order::{Entry, Phase},
        sync::Timeline,
        triggers_of,
    },
    ide::{
        matches::{Matches, namespaces_of, script_blocks, selector_of},
        selectors::{self, Side},
    },
    model::{Declaration, Module, Name},
    search::reach,
    text::Span,
};

/// A phase in which two scripts or calls can be ordered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Pairing {
    pub(super) phase: Phase,
    /// Whether a module has scripts of the other phase too, so that the rule must say which it means.
    pub(super) needs_phase: bool,
}

/// The scripts and calls that one script or call can wait for.
pub(super) struct Pairings<'a> {
    subject: &'a Arc<Declaration>,
    /// Each root that calls the module, with the module's instances there.
    builds: Vec<(Build<'a>, Vec<Rc<ModuleInstance>>)>,
    waits: Vec<NamedWait>,
}

/// A wait that a rule of the module declares, by names alone. Rules of other modules see the module
/// only as a whole, so they cannot close a cycle through it.
struct NamedWait {
    run: Name,
    after: Name,
    phase: Option<Phase>,
}

/// A script's phase and agent. Two agents that are unknown for the very same cause are one.
type PhaseAndAgent = (Phase, Known<Arc<str>>);

impl<'a> Pairings<'a> {
    pub(super) fn of(site: &BlockSite<'a>) -> Option<Pairings<'a>> {
        selector_of(&site.declaration.name)?;
        let module = &site.node.module;
        let mut pairings = Pairings { subject: site.declaration, builds: vec![], waits: vec![] };
        for &root in &site.document.roots {
            let nodes = root.tree.nodes_in(&module.folder).collect_vec();
            let Some(first) = nodes.first() else { continue };
            let evaluation = root.evaluate();
            let instances =
                nodes.iter().flat_map(|it| evaluation.instances_of_node(it.id)).collect();
            pairings.builds.push((evaluation, instances));
            pairings.waits.extend(waits(root, &first.module));
        }
        Some(pairings)
    }

    pub(super) fn with(&self, other: &Declaration) -> Vec<Pairing> {
        if other.name == self.subject.name || selector_of(&other.name).is_none() {
            return Vec::new();
        }
        let modules = self.builds.iter().flat_map(|(it, all)| all.iter().map(move |one| (it, one)));
        let sides = modules.map(|(evaluation, module)| {
            let placements = |name| placements(evaluation, module, name);
            Some([placements(&self.subject.name)?, placements(&other.name)?])
        });
        let Some(sides) = sides.collect::<Option<Vec<_>>>() else { return Vec::new() };
        let phases = |side: usize| -> BTreeSet<Phase> {
            sides.iter().flat_map(|both| &both[side]).map(|(phase, _)| *phase).collect()
        };
        let (own, others) = (phases(0), phases(1));
        // Only a module selector is filtered by phase.
        if [(self.subject.as_ref(), &own), (other, &others)]
            .iter()
            .any(|(declaration, phases)| declaration.name.is_script() && phases.len() > 1)
        {
            return Vec::new();
        }
        let shares_agent = |phase: Phase| {
            sides.iter().all(|both| both.iter().flatten().filter(|it| it.0 == phase).all_equal())
        };
        let needs_phase = own.len() > 1 || others.len() > 1;
        let common = own.intersection(&others).copied();
        common
            .filter(|&phase| shares_agent(phase) && self.is_open(&other.name, phase))
            .filter(|&phase| !self.closes_sync_cycle(&other.name, phase))
            .map(|phase| Pairing { phase, needs_phase })
            .collect()
    }

    /// Whether `other` cannot end before the subject has started.
    fn closes_sync_cycle(&self, other: &Name, phase: Phase) -> bool {
        let mut builds = self.builds.iter().filter(|(build, _)| !build.units().waits.is_empty());
        builds.any(|(build, modules)| {
            let (root, ordering) = (build.root, build.ordering());
            let namespaces = namespaces_of(root, modules.iter().map(|it| it.node));
            let scripts = |name| {
                let all = Matches::of_block(root, &namespaces, name).scripts.into_iter();
                all.filter(|it| ordering.inventory[*it].phase() == Some(phase))
            };
            let needed = Timeline::possible(ordering, build.units()).needed_by(scripts(other));
            scripts(&self.subject.name).any(|it| needed.contains(&it))
        })
    }

    /// Whether the subject does not list `other` yet, and `other` does not wait for the subject.
    fn is_open(&self, other: &Name, phase: Phase) -> bool {
        let waits = self.waits.iter().filter(|it| it.phase.is_none_or(|its| its == phase));
        let prerequisites = waits.map(|it| (&it.run, &it.after)).into_group_map();
        let of = |name| prerequisites.get(name).into_iter().flatten().copied();
        !reach(of(other), of).contains(&self.subject.name)
            && !of(&self.subject.name).contains(&other)
    }
}

/// Returns the phase and agent of each script, or `None` if one cannot be ordered or some may be
/// unknown.
fn placements(
    evaluation: &Build<'_>,
    module: &Rc<ModuleInstance>,
    name: &Name,
) -> Option<Vec<PhaseAndAgent>> {
    let root = evaluation.root;
    if let Name::Call(_) = name
        && !root.tree.is_wholly_seen(root.tree.callee(module.node, name).ok()?)
    {
        return None;
    }
    let placement = |script: &BlockView<'_>| {
        let phase = triggers_of(script, &mut Basis::default()).ok()?.phase()?;
        let id = script.argument("agent_id").evaluated.value;
        let agent = agent_behind(evaluation, &id).map(Ok);
        Some((phase, agent.or_else(|| id.first_unknown().cloned().map(Err))?))
    };
    let declaration = evaluation.declarations(module).get(name)?;
    let can_exist = |script: &&BlockView<'_>| {
        script.existence != Existence::SwitchedOff || script.basis != Basis::default()
    };
    script_blocks(evaluation, module, declaration).iter().filter(can_exist).map(placement).collect()
}

/// Returns the waits that the rules give now, and those that their text gives under other inputs.
fn waits(root: &Root, module: &Module) -> Vec<NamedWait> {
    let ordering = root.ordering();
    let is_here = |node: &Node| node.module.folder == module.folder;
    let place = |rule: &Span| (rule.path().to_owned(), rule.range);
    let mut named: FxHashMap<(_, Side), BTreeSet<Name>> = FxHashMap::default();
    let mut phases: FxHashMap<_, BTreeSet<Option<Phase>>> = FxHashMap::default();
    for (rule, outcome) in ordering.inventory.rules.iter().zip(&ordering.outcome.rules) {
        if is_here(&root.tree[ordering.nodes[rule.namespace.0]]) {
            phases.entry(place(&rule.span)).or_default().insert(outcome.phase.map(|it| it.0));
            for (side, entries) in Side::ALL.into_iter().zip([&rule.run, &rule.after]) {
                let names = named.entry((place(&rule.span), side)).or_default();
                names.extend(entries.iter().filter_map(selected));
            }
        }
    }
    let sites = module.files.iter().flat_map(|file| selectors::sites(root, file));
    for site in sites.filter(|site| is_here(site.node)) {
        named.entry((place(&site.rule), site.side)).or_default().extend(site.target());
    }
    let mut waits = Vec::new();
    for ((rule, _), run) in named.iter().filter(|((_, side), _)| *side == Side::Run) {
        let after = named.get(&(rule.clone(), Side::After)).into_iter().flatten();
        let phase = phases.get(rule).and_then(|all| *all.iter().exactly_one().ok()?);
        let wait = |(run, after): (&Name, &Name)| NamedWait {
            run: run.clone(),
            after: after.clone(),
            phase,
        };
        waits.extend(iproduct!(run, after).map(wait));
    }
    waits
}

fn selected(entry: &Entry) -> Option<Name> {
    Some(Name::selected_by(&Selector::parse(entry.value.as_ref().ok()?).ok()?))
}
