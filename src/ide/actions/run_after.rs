//! "Run after…" on the first line of a script or call: one action for each valid choice.

use super::{Action, BlockSite, new_rule, pairing::Pairings};
use crate::ide::matches::selector_of;

/// A longer menu is of no use; completion in the rule offers the rest.
const MAX_CHOICES: usize = 50;

pub(super) fn actions(site: &BlockSite<'_>) -> Vec<Action> {
    if !site.touches(site.block.header_span().range) {
        return Vec::new();
    }
    let Some(pairings) = Pairings::of(site) else { return Vec::new() };
    let others = site.node.module.declarations.iter();
    let choices = others.flat_map(|it| pairings.with(it).into_iter().map(move |how| (it, how)));
    let actions = choices.take(MAX_CHOICES).filter_map(|(other, pairing)| {
        let title = match pairing.needs_phase {
            true => format!("Run after `{}` on {}", other.name, pairing.phase),
            false => format!("Run after `{}`", other.name),
        };
        Some(site.refactoring(title, new_rule::edits(site, &[selector_of(&other.name)?], pairing)?))
    });
    actions.collect()
}
