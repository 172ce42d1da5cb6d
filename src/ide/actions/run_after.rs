//! "Run after…" on the first line of a script or call: one action for each valid choice.

use itertools::{Itertools, iproduct};

use super::{Action, BlockSite, new_rule, pairing::Pairings};
use crate::{
    coder::{ServerVersion, order::Requirement},
    ide::matches::selector_of,
};

/// A longer menu is of no use; completion in the rule offers the rest.
const MAX_CHOICES: usize = 50;

pub(super) fn actions(site: &BlockSite<'_>) -> Vec<Action> {
    if !site.touches(site.block.header_span().range) {
        return Vec::new();
    }
    let Some(pairings) = Pairings::of(site) else { return Vec::new() };
    let others = site.node.module.declarations.iter();
    let choices = others.flat_map(|it| pairings.with(it).into_iter().map(move |how| (it, how)));
    let choices = choices.take(MAX_CHOICES).collect_vec();
    let need = site.document.roots[0].server_without_rules();
    let need =
        need.map(|_| format!(" (needs Coder {})", ServerVersion::WITH_RULES)).unwrap_or_default();
    let actions =
        iproduct!(Requirement::ALL, choices).filter_map(|(requires, (other, pairing))| {
            let phase =
                if pairing.needs_phase { format!(" on {}", pairing.phase) } else { String::new() };
            let end = if requires == Requirement::Completion { ", even if it fails" } else { "" };
            let edits = new_rule::edits(site, &[selector_of(&other.name)?], pairing, requires)?;
            Some(site.refactoring(format!("Run after `{}`{phase}{end}{need}", other.name), edits))
        });
    actions.collect()
}
