//! What `validate` lets through and Coder refuses, a file per family of faults.
//!
//! Only blocks that certainly exist are looked at, and only the values that a check needs: each
//! parameter that is read here is one more for the search of choices to vary.

mod agent_ids;
mod agents;
mod apps;
mod attachment;
mod columns;
mod cron;
mod envs;

mod fixes;

mod parameters;

mod presets;
mod provider_values;
mod schedules;
mod scripts;
mod stop;
mod tags;
mod upload;
mod validation;
mod variables;

use std::{collections::hash_map::Entry, hash::Hash, rc::Rc, sync::Arc};

use rustc_hash::FxHashMap;

pub(super) use self::parameters::Objection;
pub(crate) use self::provider_values::is_slug;
use super::{Code, Coverage, Fault, Report};
use crate::diagnostics::{
    Pass,
    fault::{Stage, alternatives, quoted},
};
use crate::{
    build::{Argument, BlockView, ModuleInstance, NodeId},
    coder::{Build, BuildKind, Role},
    schema::CoderType,
};

/// The checks whose answer depends on the build's parameters.
pub(super) fn check_build(evaluation: &Build<'_>, report: &mut Report<'_>) {
    let Some(push) = &mut Push::new(evaluation, report) else { return };
    agent_ids::check(push);
    agents::check(push);
    apps::check(push);
    attachment::check(push);
    columns::check(push);
    envs::check(push);
    parameters::check(push);
    provider_values::check(push);
    scripts::check(push);
}

/// The checks that Coder makes once for a template version.
pub(super) fn check_template(evaluation: &Build<'_>, report: &mut Report<'_>) {
    let Some(push) = &mut Push::new(evaluation, report) else { return };
    presets::check(push);
    provider_values::check_idle(push);
    if push.is_template() {
        tags::check(push);
        if push.report.pass == Pass::Whole {
            upload::check(push);
        }
        variables::check(push);
    }
}

pub(super) fn check_stop(import: &Build<'_>, coverage: &Coverage, report: &mut Report<'_>) {
    if let Some(push) = &mut Push::new(import, report).filter(Push::is_template) {
        stop::check(push, coverage);
    }
}

struct Push<'a, 'r> {
    evaluation: &'a Build<'a>,
    /// Those that certainly exist, callers first.
    modules: Vec<Rc<ModuleInstance>>,
    report: &'a mut Report<'r>,
}

impl<'a, 'r> Push<'a, 'r> {
    fn new(evaluation: &'a Build<'a>, report: &'a mut Report<'r>) -> Option<Self> {
        let is_for_coder = evaluation.root.is_for_coder();
        is_for_coder.then(|| Push { evaluation, modules: evaluation.certain_modules(), report })
    }

    /// False for a module on its own, of which a template holds more than can be seen.
    fn is_template(&self) -> bool {
        self.evaluation.root.role == Role::Template
    }

    /// False for the build of a workspace whose owner made other choices.
    fn is_import(&self) -> bool {
        self.evaluation.kind == BuildKind::Import
    }

    fn blocks(&self, ty: CoderType) -> Vec<BlockView<'a>> {
        self.evaluation.blocks_in(&self.modules, ty)
    }

    fn add(&mut self, block: &BlockView<'_>, fault: Fault) {
        self.add_in(block.node(), fault.assuming(&block.basis));
    }

    /// A fault that arises when Coder stores the block, which it does not for a dropped agent.
    fn add_if_stored(&mut self, block: &BlockView<'_>, fault: Fault) {
        let dropped = attachment::dropped_agents(self);
        if !attachment::runs_on(block, &dropped)
            && dropped.iter().all(|agent| address(agent) != address(block))
        {
            self.add(block, fault);
        }
    }

    /// It fails the import, unless it says otherwise.
    fn add_in(&mut self, node: NodeId, fault: Fault) {
        let stage = match fault.stage {
            Some(Stage::Other) => Stage::Other,
            _ if !self.is_import() => Stage::Workspace,
            stage => stage.unwrap_or(Stage::Import),
        };
        self.report.add(node, fault.failing(stage));
    }

    /// Refuses each block whose argument `name` has the value of an earlier one's.
    fn require_distinct(&mut self, code: Code, blocks: &[BlockView<'_>], name: &str) {
        if blocks.len() < 2 {
            return;
        }
        let keyed = blocks.iter().filter_map(|block| {
            let argument = block.argument(name);
            Some((argument.known_text()?, (block, argument)))
        });
        for (text, (first, taken), (block, argument)) in repeats(keyed) {
            let problem = format!("{} has the {name} {} too", title(first), quoted(&text));
            let fault = Fault::of(code, &argument, problem).remedy("give each its own");
            self.add(block, fault.clashing_with(first, &taken));
        }
    }
}

impl Fault {
    fn clashing_with(self, other: &BlockView<'_>, argument: &Argument) -> Fault {
        let message = format!("it clashes with {}", title(other));
        let fault = self.assuming(&other.basis).assuming(argument.basis());
        fault.pointing(other.node(), &argument.span, message)
    }
}

/// Each item whose key came before, after the first with that key.
fn repeats<K: Clone + Eq + Hash, T: Clone>(
    items: impl IntoIterator<Item = (K, T)>,
) -> Vec<(K, T, T)> {
    // A repeated block can clash with itself thousands of times.
    const MAX_REPEATS: usize = 200;

    let mut firsts = FxHashMap::default();
    let repeated = items.into_iter().filter_map(|(key, item)| match firsts.entry(key) {
        Entry::Vacant(entry) => {
            entry.insert(item);
            None
        }
        Entry::Occupied(first) => Some((first.key().clone(), first.get().clone(), item)),
    });
    repeated.take(MAX_REPEATS).collect()
}

/// The nested blocks of a type that certainly exist.
fn nested<'a>(block: &BlockView<'a>, kind: &str) -> Vec<BlockView<'a>> {
    let mut blocks = block.nested(kind);
    blocks.retain(|it| it.existence.is_certain());
    blocks
}

/// That of the instance which the block is, or is in.
fn address(block: &BlockView<'_>) -> String {
    block.frame.instance.as_ref().map(|instance| instance.address()).unwrap_or_default()
}

/// How a message about another block names this one.
fn title(block: &BlockView<'_>) -> String {
    let declared = block.frame.instance.as_ref().and_then(|it| it.declaration.block());
    match declared.is_some_and(|it| Arc::ptr_eq(it, &block.block)) {
        true => format!("`{}`", address(block)),
        false => format!("an earlier `{}` block", block.name()),
    }
}

fn is_true(argument: &Argument) -> bool {
    argument.flag() == Ok(Some(true))
}

/// Also where it is left out, but not where it is unknown.
fn is_false(argument: &Argument) -> bool {
    matches!(argument.flag(), Ok(None | Some(false)))
}

fn is_null(argument: &Argument) -> bool {
    argument.evaluated.value.is_null()
}

#[cfg(test)]
mod tests;
