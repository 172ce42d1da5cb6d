//! "Run after…" on the first line of a script or call: one action for each valid choice.

use itertools::{Itertools, iproduct};

use super::{
    Action, BlockSite, new_rule,
    pairing::{Pairing, Pairings},
};
use crate::{
    coder::{
        ServerVersion,
        order::{Phase, Requirement},
    },
    diagnostics::Diagnostic,
    ide::{Document, matches::selector_of},
    model::Declaration,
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
    let all = iproduct!(Requirement::ALL, choices);
    all.filter_map(|(requires, (other, pairing))| action(site, other, pairing, requires)).collect()
}

/// The action for a race, which is shown in the block that must wait and points at the other.
pub(super) fn fix(document: &Document<'_>, race: &Diagnostic) -> Option<Action> {
    let is_here = race.span.path() == document.file.path();
    let site = BlockSite::at(document, race.span.range).filter(|_| is_here)?;
    let mut others = site.node.module.declarations.iter();
    let other =
        others.find(|it| race.related.first().is_some_and(|to| to.span == it.name_span()))?;
    let pairing =
        Pairings::of(&site)?.with(other).into_iter().find(|it| it.phase == Phase::Start)?;
    let action = action(&site, other, pairing, Requirement::Success)?;
    Some(match site.refuse_old_provider(&action.edits) {
        Ok(()) => action,
        Err(reason) => Action::new(action.title, Err(reason)),
    })
}

fn action(
    site: &BlockSite<'_>,
    other: &Declaration,
    pairing: Pairing,
    requires: Requirement,
) -> Option<Action> {
    let phase = if pairing.needs_phase { format!(" on {}", pairing.phase) } else { String::new() };
    let end = if requires == Requirement::Completion { ", even if it fails" } else { "" };
    let need = site.document.roots[0].server_without_rules();
    let need =
        need.map(|_| format!(" (needs Coder {})", ServerVersion::WITH_RULES)).unwrap_or_default();
    let edits = new_rule::edits(site, &[selector_of(&other.name)?], pairing, requires)?;
    Some(site.refactoring(format!("Run after `{}`{phase}{end}{need}", other.name), edits))
}
