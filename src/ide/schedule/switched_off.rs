//! Why a script that is declared does not run.

use std::iter::successors;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Absence;
use crate::{
    certainty::{Assumption, Existence},
    coder::{Build, Root, ScriptSlot, ScriptView},
    eval::excerpt,
};

/// Tells why a script is switched off, or returns `None` if it may run.
pub(super) fn explain(root: &Root, script: &ScriptView<'_>) -> Option<Absence> {
    let (address, own) = (script.address(), script.block.frame.instance.as_ref()?);
    let around = successors(Some(own), |it| it.module.call.as_ref());
    let cause = around.take_while(|it| it.existence == own.existence).last()?;
    let (_, switch) = cause.declaration.repetitions.first()?;
    let written = format!("`{} = {}`", switch.name.text, excerpt(&switch.value_span()));
    let whose = match cause.address() {
        block if block == own.address() => String::new(),
        block => format!(" of `{block}`"),
    };
    let inputs = cause.basis.assumptions().iter().filter(|it| **it != Assumption::Transition);
    let inputs = Some(inputs.format(" and ").to_string()).filter(|it| !it.is_empty());
    let with = match &own.existence {
        Existence::SwitchedOff => inputs.map(|it| format!(", with {it}")).unwrap_or_default(),
        _ if is_settled_by_plan(root, script) => " in the plan".to_owned(),
        _ => return None,
    };
    let reason = format!("{written}{whose} gives no instance{with}");
    Some(Absence { address, reason, span: Some(switch.name_span()) })
}

/// The scripts that Coder drops with their agent, by address.
pub(super) fn on_dropped_agents(
    build: &Build<'_>,
    scripts: &[&ScriptView<'_>],
) -> FxHashMap<String, Absence> {
    let dropped = build.dropped_agents();
    let absence = |script: &&ScriptView<'_>| {
        let own = script.agent().ok()?;
        let agent = dropped.iter().find(|it| it.address() == *own)?;
        let reason = format!("Coder drops `{own}`, since no resource depends on it");
        Some((
            script.address(),
            Absence { address: script.address(), reason, span: Some(agent.span.clone()) },
        ))
    };
    scripts.iter().filter(|_| !dropped.is_empty()).filter_map(absence).collect()
}

fn is_settled_by_plan(root: &Root, script: &ScriptView<'_>) -> bool {
    let ordering = root.ordering();
    root.facts.is_some()
        && script.slot == ScriptSlot::Resource
        && ordering.gaps().all(|it| Some(&it.cause) != script.block.existence.doubt())
        && ordering.inventory.certain_scripts().all(|(_, it)| it.span != script.block.span)
}
