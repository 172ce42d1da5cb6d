//! What runs when. Serializes as the JSON of `coder-ls order`, and displays as its text.

mod details;
mod switched_off;
#[cfg(test)]
mod tests;
mod text;

use std::sync::Arc;

use derive_more::Display;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::Serialize;

pub(crate) use self::details::Details;
use crate::{
    certainty::{Assumption, Basis, Existence, Known, Reason},
    coder::{
        Root, ScriptSlot,
        order::{Gap, Phase, Requirement, Triggers},
        sync::Timeline,
    },
    text::Span,
};

/// Each list is sorted by address.
#[derive(Serialize)]
pub(crate) struct Schedule<'a> {
    pub(crate) scripts: Vec<ScheduledScript>,
    pub(crate) dependencies: Vec<RuleWait<'a>>,
    pub(crate) unknown: Vec<Absence>,
    pub(crate) agent_scripts: Vec<ScheduledScript>,
    pub(crate) waits: Vec<SyncWait<'a>>,
    pub(crate) switched_off: Vec<Absence>,
    pub(crate) details: Vec<Details>,
    #[serde(skip)]
    basis: Basis,
}

#[derive(Serialize)]
pub(crate) struct ScheduledScript {
    pub(crate) address: String,
    /// The phase is `None` if it is unknown, or the script runs in both phases or neither.
    pub(crate) phase: Option<Phase>,
    pub(crate) agent: Option<Arc<str>>,
    #[serde(skip)]
    pub(crate) span: Span,
    #[serde(skip)]
    turn: Turn,
    #[serde(skip)]
    pub(crate) occasion: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display)]
enum Turn {
    #[display("wave {_0}")]
    Wave(usize),
    #[display("on or behind a cycle")]
    BehindCycle,
    #[display("unordered")]
    Unordered,
}

#[derive(Serialize)]
pub(crate) struct RuleWait<'a> {
    pub(crate) run: &'a str,
    pub(crate) after: &'a str,
    pub(crate) requires: Requirement,
    pub(crate) phase: Phase,
    #[serde(skip)]
    pub(crate) is_on_cycle: bool,
    #[serde(skip)]
    pub(crate) rule_span: &'a Span,
}

/// A part of `run` waits for a unit that `after` completes.
#[derive(Serialize)]
pub(crate) struct SyncWait<'a> {
    pub(crate) run: &'a str,
    pub(crate) after: &'a str,
    pub(crate) unit: &'a str,
    #[serde(skip)]
    pub(crate) timeout: Option<&'a str>,
    #[serde(skip)]
    pub(crate) is_endless: bool,
    #[serde(skip)]
    pub(crate) span: &'a Span,
}

/// Something that is missing from the order, since it is unknown or switched off.
#[derive(Clone, Serialize)]
pub(crate) struct Absence {
    pub(crate) address: String,
    pub(crate) reason: String,
    #[serde(skip)]
    pub(crate) span: Option<Span>,
}

/// The scripts of one agent that run on one occasion.
#[derive(PartialEq, Eq, PartialOrd, Ord, Display)]
#[display("{}, {occasion}", agent.unwrap_or("agent unknown"))]
pub(crate) struct ScriptGroup<'a> {
    agent: Result<&'a str, ()>,
    occasion: &'static str,
}

impl<'a> Schedule<'a> {
    pub(crate) fn new(root: &'a Root) -> Schedule<'a> {
        let build = root.evaluate();
        let (ordering, units) = (root.ordering(), root.units());
        let (inventory, timeline) = (&ordering.inventory, Timeline::certain(ordering, units));

        let views = build.scripts_where(|_| true, &|_, _| true);
        let views =
            views.iter().filter(|it| it.slot == ScriptSlot::Resource || it.text().is_some());
        let (certain, others): (Vec<_>, Vec<_>) =
            views.partition(|it| it.block.existence.is_certain());
        let dropped = switched_off::on_dropped_agents(&build, &certain);
        let runs = |address: &str| !dropped.contains_key(address);
        let certain = certain.into_iter().filter(|it| runs(&it.address())).collect_vec();
        let (mut dependencies, mut waits) = (rule_waits(root), sync_waits(root, &timeline));
        dependencies.retain(|it| runs(it.run) && runs(it.after));
        waits.retain(|it| runs(it.run) && runs(it.after));
        let details = details::of_all(&certain, &timeline);
        let switched_off = others.iter().filter_map(|it| switched_off::explain(root, it));
        let switched_off = switched_off.chain(dropped.values().cloned());

        let pairs = dependencies.iter().map(|it| [it.run, it.after]);
        let ordered: FxHashSet<_> =
            pairs.chain(waits.iter().map(|it| [it.run, it.after])).flatten().collect();
        let waves = timeline.waves();
        let scheduled = |address: String, span, agent: Known<_>, triggers: Known<Triggers>| {
            let has_cron = Details::find(&details, &address).is_some_and(Details::has_cron);
            ScheduledScript {
                phase: triggers.as_ref().ok().and_then(|it| it.phase()),
                agent: agent.ok(),
                span,
                turn: match waves.get(&*address) {
                    Some(None) => Turn::BehindCycle,
                    Some(Some(wave)) if ordered.contains(&*address) => Turn::Wave(wave + 1),
                    _ => Turn::Unordered,
                },
                occasion: match triggers {
                    Ok(Triggers { start: false, stop: false }) if has_cron => "on a schedule",
                    triggers => triggers.map_or("phase unknown", Triggers::occasion),
                },
                address,
            }
        };
        let scripts =
            inventory.certain_scripts().filter(|(_, it)| runs(&it.address)).map(|(_, it)| {
                scheduled(
                    it.address.clone(),
                    it.span.clone(),
                    it.agent.clone(),
                    it.triggers.clone(),
                )
            });
        let of_agents = certain.iter().filter(|it| it.slot != ScriptSlot::Resource);
        let of_agents = of_agents.map(|it| {
            scheduled(it.address(), it.span(), it.agent(), it.triggers(&mut Basis::default()))
        });
        let doubts = others.iter().filter(|it| it.slot != ScriptSlot::Resource).filter_map(|it| {
            Some(Gap { address: it.address(), cause: it.block.existence.doubt()?.clone() })
        });
        let gaps = ordering.gaps().cloned().chain(doubts).chain(units.gaps());
        let unknown =
            gaps.map(Absence::of_gap).unique_by(|it| (it.address.clone(), it.reason.clone()));

        let rules = ordering.outcome.rules.iter().map(|rule| &rule.basis);
        let members = units.members.iter().filter(|it| it.existence != Existence::SwitchedOff);
        let bases = rules.chain([&inventory.build.basis]).chain(members.map(|it| &it.basis));
        let by_address = |a: &ScheduledScript, b: &ScheduledScript| a.address.cmp(&b.address);
        let sorted =
            |all: Vec<Absence>| all.into_iter().sorted_by_key(|it| it.address.clone()).collect();
        Schedule {
            scripts: scripts.sorted_by(by_address).collect(),
            agent_scripts: of_agents.sorted_by(by_address).collect(),
            unknown: sorted(unknown.collect()),
            switched_off: sorted(switched_off.collect()),
            basis: bases.chain(details.iter().map(Details::basis)).collect(),
            dependencies,
            waits,
            details,
        }
    }

    /// Returns all scripts, including an agent's own.
    pub(crate) fn all_scripts(&self) -> impl Iterator<Item = &ScheduledScript> {
        self.agent_scripts.iter().chain(&self.scripts)
    }

    pub(crate) fn rests_on_plan(&self) -> bool {
        self.basis.assumptions().iter().any(|it| matches!(it, Assumption::Plan { .. }))
    }

    pub(crate) fn details_of(&self, address: &str) -> Option<&Details> {
        Details::find(&self.details, address)
    }
}

fn rule_waits(root: &Root) -> Vec<RuleWait<'_>> {
    let ordering = root.ordering();
    let (inventory, graph) = (&ordering.inventory, &ordering.outcome.graph);
    let components = graph.components();
    let waits = graph.dependencies().iter().filter_map(|it| {
        Some(RuleWait {
            run: &inventory[it.run].address,
            after: &inventory[it.after].address,
            requires: it.requires?,
            phase: inventory[it.run].phase()?,
            is_on_cycle: components[&it.run] == components[&it.after],
            rule_span: &inventory[it.rule].span,
        })
    });
    waits.sorted_by_key(|it| (it.run, it.after)).collect()
}

fn sync_waits<'a>(root: &'a Root, timeline: &Timeline<'a>) -> Vec<SyncWait<'a>> {
    let endless: FxHashSet<_> =
        timeline.endless_waits().map(|(it, _)| (it.start, &it.unit)).collect();
    let waits = root.units().pairs().map(|(wait, run, after)| SyncWait {
        run: &run.address,
        after: &after.address,
        unit: &wait.unit,
        timeout: wait.timeout.as_deref(),
        is_endless: endless.contains(&(wait.start, &wait.unit)),
        span: &wait.wanted.span,
    });
    let key = |it: &SyncWait<'a>| (it.run, it.after, it.unit);
    waits.sorted_by_key(key).unique_by(key).collect()
}

impl ScheduledScript {
    pub(crate) fn lane(&self) -> ScriptGroup<'_> {
        ScriptGroup { agent: self.agent.as_deref().ok_or(()), occasion: self.occasion }
    }
}

impl Absence {
    fn of_gap(Gap { address, cause }: Gap) -> Absence {
        let reason = match cause.reason() {
            Reason::ModuleNotInstalled if address.ends_with(cause.subject()) => {
                "not installed".to_owned()
            }
            _ => cause.to_string(),
        };
        Absence { address, reason, span: cause.span().cloned() }
    }
}
