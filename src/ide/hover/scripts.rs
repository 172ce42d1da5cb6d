//! Lists script instances, and tells "there are none" from "they are unknown".

use itertools::Itertools;

use super::{Context, markdown};
use crate::{
    build::{BlockView, NodeId},
    coder::{
        order::{Phase, Script, ScriptId},
        triggers_of,
    },
    ide::matches::{Matches, script_blocks},
    model::Name,
};

/// Each gap takes a paragraph, so only the first few are shown.
const MAX_GAPS: usize = 3;

impl Context<'_> {
    pub(super) fn script_link(&self, script: ScriptId) -> String {
        let script = &self.root.ordering().inventory[script];
        self.link(&script.address, &script.span)
    }

    /// Lists the scripts, each with when it runs. `phase` is that of the rule that selects them.
    pub(super) fn script_list(&self, matches: &Matches, phase: Option<Phase>) -> Option<String> {
        let items = matches.scripts.iter().map(|&id| {
            let script = &self.root.ordering().inventory[id];
            let is_left_out = phase.is_some_and(|it| script.phase() == Some(it.other()));
            let note = if is_left_out { ", so this rule leaves it out" } else { "" };
            format!("{} {}{note}", self.script_link(id), self.occasion(script))
        });
        (!matches.scripts.is_empty()).then(|| markdown::list(items, matches.scripts.len()))
    }

    /// Tells when a script runs, as in "on start".
    pub(super) fn occasion(&self, script: &Script) -> String {
        match &script.triggers {
            Ok(triggers) => triggers.occasion().to_owned(),
            Err(cause) => format!("in an unknown phase, {}", self.because(cause)),
        }
    }

    /// Why `matches` may lack scripts, and the blocks that `names` declare there.
    pub(super) fn unknown_scripts(
        &self,
        matches: &Matches,
        names: impl Iterator<Item = (NodeId, Name)>,
    ) -> Vec<String> {
        if matches.is_complete() {
            return Vec::new();
        }
        let inventory = &self.root.ordering().inventory;
        let gaps = matches.gaps(inventory).unique_by(|gap| gap.cause.to_string()).take(MAX_GAPS);
        let reasons = gaps.map(|gap| {
            let what = match gap.address.ends_with(gap.cause.subject()) {
                true => "Its scripts are".to_owned(),
                false => format!("The instances of {} are", markdown::code(&gap.address)),
            };
            self.unknown_without_plan(&what, &gap.cause)
        });
        let is_listed = |block: &BlockView<'_>| {
            matches.scripts.iter().any(|&script| inventory[script].span == block.span)
        };
        let declared = names
            .flat_map(|(node, name)| self.blocks_of(node, &name))
            .filter(|block| block.existence.doubt().is_some())
            .unique_by(|block| block.span.clone())
            .filter(|block| !is_listed(block))
            .collect_vec();
        reasons.chain(self.declared_list(&declared)).collect()
    }

    /// Describes a script or call that has no script instance. `subject` is Markdown that names it.
    pub(super) fn no_scripts(&self, subject: &str, node: NodeId, name: &Name) -> String {
        if name.is_script() {
            return format!("{subject} is declared, but has no instances.");
        }
        match self.root.tree.callee(node, name) {
            Ok(callee) if !self.root.may_hold_scripts(callee) => {
                format!("{subject} declares no script.")
            }
            _ => format!("{subject} is declared, but has no script instances."),
        }
    }

    fn blocks_of(&self, node: NodeId, name: &Name) -> Vec<BlockView<'_>> {
        let Some(declaration) = self.root.tree[node].module.get(name) else { return Vec::new() };
        let modules = self.evaluation.instances_of_node(node);
        modules.iter().flat_map(|it| script_blocks(self.evaluation, it, declaration)).collect()
    }

    fn declared_list(&self, blocks: &[BlockView<'_>]) -> Option<String> {
        let items = blocks.iter().filter_map(|block| {
            let link = self.link(&block.frame.instance.as_ref()?.address(), &block.span);
            Some(match triggers_of(block, &mut Default::default()) {
                Ok(triggers) => format!("{link} {}", triggers.occasion()),
                Err(_) => link,
            })
        });
        (!blocks.is_empty()).then(|| format!("Declared:\n{}", markdown::list(items, blocks.len())))
    }
}
