//! What `validate` lets through and Coder refuses, a file per family of faults.
//!
//! Only blocks that certainly exist are looked at, and only the values that a check needs: each
//! parameter that is read here is one more for the search of choices to vary.

pub(in crate::diagnostics) mod agent_ids;
pub(in crate::diagnostics) mod agents;
pub(in crate::diagnostics) mod apps;
pub(in crate::diagnostics) mod attachment;
pub(in crate::diagnostics) mod columns;
mod cron;
pub(in crate::diagnostics) mod envs;
pub(in crate::diagnostics) mod parameters;
pub(in crate::diagnostics) mod presets;
pub(in crate::diagnostics) mod provider_values;
pub(in crate::diagnostics) mod provisioner;
mod schedules;
pub(in crate::diagnostics) mod scripts;
pub(in crate::diagnostics) mod stop;
pub(in crate::diagnostics) mod upload;
mod urls;
mod validation;
pub(in crate::diagnostics) mod variables;

use std::{collections::hash_map::Entry, hash::Hash, rc::Rc, sync::Arc};

use rustc_hash::FxHashMap;

pub(super) use self::parameters::Objection;
pub(crate) use self::provider_values::is_slug;
pub(super) use self::upload::place_of_folder;
use super::{Code, Fault, Report, fixes};
use crate::diagnostics::fault::{Stage, alternatives, quoted};
use crate::{
    build::{Argument, BlockView, ModuleInstance, NodeId},
    coder::{Build, BuildKind, Role, hosts::runs_on},
    schema::CoderType,
    text::Span,
};

pub(in crate::diagnostics) struct Push<'a, 'r> {
    evaluation: &'a Build<'a>,
    /// The module instances that certainly exist, callers first.
    modules: Vec<Rc<ModuleInstance>>,
    report: &'a mut Report<'r>,
}

impl<'a, 'r> Push<'a, 'r> {
    pub(in crate::diagnostics) fn new(
        evaluation: &'a Build<'a>,
        report: &'a mut Report<'r>,
    ) -> Self {
        Push { evaluation, modules: evaluation.certain_modules(), report }
    }

    /// This is false for a module on its own, whose template may hold blocks that cannot be seen.
    fn is_template(&self) -> bool {
        self.evaluation.root.role == Role::Template
    }

    /// This is false for the build of a workspace whose owner made other choices.
    fn is_import(&self) -> bool {
        self.evaluation.kind == BuildKind::Import
    }

    fn blocks(&self, ty: CoderType) -> Vec<BlockView<'a>> {
        self.evaluation.blocks_in(&self.modules, ty)
    }

    fn modules_of_pass(&self) -> Vec<Rc<ModuleInstance>> {
        self.modules.iter().filter(|it| self.report.covers(it.node)).cloned().collect()
    }

    /// Returns the blocks that this pass checks one by one. A check that compares needs all of them.
    fn blocks_of_pass(&self, ty: CoderType) -> Vec<BlockView<'a>> {
        self.evaluation.blocks_in(&self.modules_of_pass(), ty)
    }

    fn add(&mut self, block: &BlockView<'_>, fault: Fault) {
        self.add_in(block.node(), fault.assuming(&block.basis));
    }

    /// Adds a fault that arises when Coder stores the block. Coder stores nothing of a dropped
    /// agent.
    fn add_if_stored(&mut self, block: &BlockView<'_>, fault: Fault) {
        let dropped = self.evaluation.dropped_agents();
        if !runs_on(block, &dropped)
            && dropped.iter().all(|agent| agent.address() != block.address())
        {
            self.add(block, fault);
        }
    }

    /// Adds a fault, which fails the import unless it names another stage.
    fn add_in(&mut self, node: NodeId, fault: Fault) {
        if self.evaluation.kind == BuildKind::Stop {
            // The import plans a stop too, and stores what that plan has.
            if matches!(fault.stage, None | Some(Stage::Import)) && !self.report.has_like(&fault) {
                self.report
                    .add(node, fault.in_build("when the workspace stops").failing(Stage::Import));
            }
            return;
        }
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
            let tree = &self.evaluation.root.tree;
            let is_uploaded = [first, block].iter().all(|it| !tree[it.node()].is_downloaded);
            let is_read_at_upload = code == Code::DuplicateParameterName && is_uploaded;
            let stage = if is_read_at_upload { Stage::Upload } else { Stage::Import };
            let fault =
                Fault::of(code, &argument, problem).remedy("give each its own").failing(stage);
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

/// Returns each item whose key came before, as the key, the first item with that key, and the item.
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

/// How a message about another block names this one.
fn title(block: &BlockView<'_>) -> String {
    let declared = block.frame.instance.as_ref().and_then(|it| it.declaration.block());
    match declared.is_some_and(|it| Arc::ptr_eq(it, &block.block)) {
        true => format!("`{}`", block.address()),
        false => format!("an earlier `{}` block", block.name()),
    }
}

/// Whether a place is in a file that Coder's own parser reads. That parser knows nothing of
/// OpenTofu's files.
pub(super) fn is_read_by_coder(place: &Span) -> bool {
    place.path().extension().is_some_and(|it| it == "tf")
}

fn is_true(argument: &Argument) -> bool {
    argument.flag() == Ok(Some(true))
}

/// An argument that is left out counts as false, and an unknown one does not.
fn is_false(argument: &Argument) -> bool {
    matches!(argument.flag(), Ok(None | Some(false)))
}

fn is_null(argument: &Argument) -> bool {
    argument.evaluated.value.is_null()
}

#[cfg(test)]
mod tests;
