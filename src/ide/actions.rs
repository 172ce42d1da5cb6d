//! Refactorings, and the quick fixes that are one. The others come with their diagnostics.

mod depends_on;
mod new_rule;
mod pairing;
mod run_after;
mod startup_script;
mod sync_to_rules;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::{Document, edited::edited, place, rename, side_effects::refuse_linked_files};
use crate::{
    build::Node,
    diagnostics::{self, Code, Diagnostic, is_slug},
    model::{Cursor, Declaration, Name},
    syntax::Block,
    text::{Edit, Span, TextRange},
};

pub(crate) struct Action {
    pub(crate) title: String,
    /// The edits, which are empty if the action is refused.
    pub(crate) edits: Vec<Edit>,
    /// Why the action is refused, and where.
    pub(crate) refusal: Option<String>,
}

impl Action {
    fn new(title: String, edits: Result<Vec<Edit>, String>) -> Action {
        Action { title, refusal: edits.as_ref().err().cloned(), edits: edits.unwrap_or_default() }
    }
}

/// The block that the cursor is in.
struct BlockSite<'a> {
    document: &'a Document<'a>,
    node: &'a Node,
    declaration: &'a Arc<Declaration>,
    /// The block as written in this file, without what an override adds.
    block: &'a Block,
    selection: TextRange,
}

pub(crate) fn actions(document: &Document<'_>, selection: TextRange) -> Vec<Action> {
    let Some(site) = BlockSite::at(document, selection) else { return Vec::new() };
    let mut rules = Vec::from_iter(depends_on::action(&site));
    rules.extend(sync_to_rules::action(&site));
    rules.extend(run_after::actions(&site));
    if let Some(Err(reason)) = rules.first().map(|it| site.refuse_old_provider(&it.edits)) {
        rules = rules.into_iter().map(|it| Action::new(it.title, Err(reason.clone()))).collect();
    }
    startup_script::action(&site).into_iter().chain(rules).collect()
}

pub(crate) fn fix_by_refactoring(
    document: &Document<'_>,
    diagnostic: &Diagnostic,
) -> Option<Action> {
    match diagnostic.code {
        Code::InvalidAgentName => rename_agent(document, &diagnostic.span),
        Code::ScriptRace => run_after::fix(document, diagnostic),
        _ => None,
    }
}

fn rename_agent(document: &Document<'_>, span: &Span) -> Option<Action> {
    let name = Some(span.text().replace('_', "-")).filter(|it| is_slug(&it.to_lowercase()))?;
    // The fault of a downloaded module's agent is shown at the call.
    let mut agents = document.file.body().blocks_of("resource");
    agents.find(|it| it.name_span() == *span)?;
    let edits = rename(document, span.range.start(), &name);
    Some(Action::new(format!("Rename the agent to `{name}`"), edits))
}

impl<'a> BlockSite<'a> {
    fn at(document: &'a Document<'a>, selection: TextRange) -> Option<BlockSite<'a>> {
        let node = document.nodes().next().filter(|node| !node.is_downloaded)?;
        let ends = [selection.start(), selection.end()].map(|it| Cursor::new(&document.file, it));
        let block = *ends.iter().find_map(|it| it.blocks.first())?;
        let declaration = node.module.get(&Name::of_block(block)?)?;
        // A broken file may hold rules and names that are not seen.
        let is_sound = node.module.files.iter().all(|file| file.parse.errors.is_empty());
        let site = BlockSite { document, node, declaration, block, selection };
        (is_sound && node.module.damage.is_none()).then_some(site)
    }

    /// Whether the selection is on one of the lines of `range`.
    fn touches(&self, range: TextRange) -> bool {
        let line = |offset| self.document.file.source.line_of(offset);
        line(range.start()) <= line(self.selection.end())
            && line(self.selection.start()) <= line(range.end())
    }

    /// Whether new blocks can be written after this one: it is native, and no override.
    fn takes_siblings(&self) -> bool {
        !self.document.file.is_json() && *self.declaration.definition.span() == self.block.span
    }

    /// Refuses to add a root's first rule if its provider is too old for rules, since the plan
    /// would fail.
    fn refuse_old_provider(&self, edits: &[Edit]) -> Result<(), String> {
        for root in self.document.roots.iter().filter(|it| !it.has_rules()) {
            let faults = diagnostics::check(&edited(root, edits)?);
            if let Some(fault) = faults.iter().find(|it| it.code == Code::ProviderTooOld) {
                let pin = fault.related.first().map_or(&fault.span, |it| &it.span);
                return Err(format!("{}: {}", place(self.document, pin), fault.message));
            }
        }
        Ok(())
    }

    fn refactoring(&self, title: String, edits: Vec<Edit>) -> Action {
        Action::new(title, refuse_linked_files(self.document, &edits).map(|()| edits))
    }
}
