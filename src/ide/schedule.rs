//! What runs when. Serializes as the JSON of `coder-ls order`, and displays as its text.

use std::{collections::BTreeMap, fmt};

use derive_more::Display;
use itertools::Itertools;
use serde::Serialize;

use crate::{
    certainty::{Assumption, Basis, Reason},
    coder::{
        Root,
        order::{Gap, Phase, Requirement},
    },
    text::Span,
};

/// Each list is sorted by address.
#[derive(Serialize)]
pub(crate) struct Schedule<'a> {
    pub(crate) scripts: Vec<ScheduledScript<'a>>,
    pub(crate) dependencies: Vec<Wait<'a>>,
    pub(crate) unknown: Vec<UnknownPart<'a>>,
    #[serde(skip)]
    basis: Basis,
}

#[derive(Serialize)]
pub(crate) struct ScheduledScript<'a> {
    pub(crate) address: &'a str,
    /// `None` where it is unknown, or the script runs in both phases or neither.
    pub(crate) phase: Option<Phase>,
    pub(crate) agent: Option<&'a str>,
    #[serde(skip)]
    pub(crate) span: &'a Span,
    #[serde(skip)]
    stage: Turn,
    #[serde(skip)]
    occasion: &'static str,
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
pub(crate) struct Wait<'a> {
    pub(crate) run: &'a str,
    pub(crate) after: &'a str,
    pub(crate) requires: Requirement,
    pub(crate) phase: Phase,
    #[serde(skip)]
    pub(crate) is_on_cycle: bool,
    #[serde(skip)]
    pub(crate) rule_span: &'a Span,
}

#[derive(Serialize)]
pub(crate) struct UnknownPart<'a> {
    pub(crate) address: &'a str,
    pub(crate) reason: String,
    #[serde(skip)]
    pub(crate) span: Option<&'a Span>,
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
        let ordering = root.ordering();
        let (inventory, graph) = (&ordering.inventory, &ordering.outcome.graph);
        let (waves, components) = (graph.waves(inventory.build.scripts.end), graph.components());

        let scripts = inventory.certain_scripts().map(|(id, script)| ScheduledScript {
            address: &script.address,
            phase: script.phase(),
            agent: script.agent.as_deref().ok(),
            span: &script.span,
            stage: match waves[id.0] {
                Some(0) if graph.dependents(id).is_empty() => Turn::Unordered,
                Some(wave) => Turn::Wave(wave + 1),
                None => Turn::BehindCycle,
            },
            occasion: script.triggers.as_ref().map_or("phase unknown", |it| it.occasion()),
        });
        let dependencies = graph.dependencies().iter().filter_map(|it| {
            Some(Wait {
                run: &inventory[it.run].address,
                after: &inventory[it.after].address,
                requires: it.requires?,
                phase: inventory[it.run].phase()?,
                is_on_cycle: components[it.run.0] == components[it.after.0],
                rule_span: &inventory[it.rule].span,
            })
        });
        let unknown = ordering.gaps().map(UnknownPart::new);
        let unknown = unknown.unique_by(|it| (it.address, it.reason.clone()));
        let rules = ordering.outcome.rules.iter().map(|rule| &rule.basis);
        Schedule {
            scripts: scripts.sorted_by_key(|script| script.address).collect(),
            dependencies: dependencies.sorted_by_key(|it| (it.run, it.after)).collect(),
            unknown: unknown.sorted_by_key(|it| it.address).collect(),
            basis: rules.chain([&inventory.build.basis]).collect(),
        }
    }

    fn waits_of(&self, script: &str) -> &[Wait<'a>] {
        let start = self.dependencies.partition_point(|it| it.run < script);
        &self.dependencies[start..self.dependencies.partition_point(|it| it.run <= script)]
    }
}

impl<'a> ScheduledScript<'a> {
    pub(crate) fn lane(&self) -> ScriptGroup<'a> {
        ScriptGroup { agent: self.agent.ok_or(()), occasion: self.occasion }
    }
}

impl<'a> UnknownPart<'a> {
    fn new(gap: &'a Gap) -> UnknownPart<'a> {
        let reason = match gap.cause.reason() {
            Reason::ModuleNotInstalled if gap.address.ends_with(gap.cause.subject()) => {
                "not installed".to_owned()
            }
            _ => gap.cause.to_string(),
        };
        UnknownPart { address: &gap.address, reason, span: gap.cause.span() }
    }
}

impl fmt::Display for Schedule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lanes = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
        for script in &self.scripts {
            let stages = lanes.entry(script.lane()).or_default();
            stages.entry(script.stage).or_default().push(script.address);
        }
        if lanes.is_empty() {
            writeln!(f, "No script certainly exists.")?;
        }
        for (index, (lane, stages)) in lanes.iter().enumerate() {
            writeln!(f, "{}{lane}", if index == 0 { "" } else { "\n" })?;
            for (stage, scripts) in stages {
                writeln!(f, "  {stage}")?;
                for script in scripts {
                    writeln!(f, "    {script}")?;
                    for wait in self.waits_of(script) {
                        let needs_success = wait.requires == Requirement::Success;
                        let end = if needs_success { "succeeds" } else { "ends, even in failure" };
                        writeln!(f, "      after {} {end}", wait.after)?;
                    }
                }
            }
        }
        let assumptions =
            self.basis.assumptions().iter().filter(|it| **it != Assumption::Transition);
        let unknown =
            self.unknown.iter().map(|it| format!("{}: {}", it.address, it.reason)).collect_vec();
        for (title, lines) in
            [("Unknown", unknown), ("Assuming", assumptions.map(ToString::to_string).collect())]
        {
            if !lines.is_empty() {
                writeln!(f, "\n{title}\n  {}", lines.join("\n  "))?;
            }
        }
        Ok(())
    }
}
