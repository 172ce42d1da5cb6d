//! The names of sync units: where one is completed, and where else it is named.

#[cfg(test)]
mod tests;

use itertools::Itertools;

use super::{Document, definition::Navigation, references::Mention};
use crate::{
    coder::sync::{Action, Member, Step, UnitName, Units},
    text::{TextRange, TextSize},
};

pub(super) struct UnitSite<'a> {
    pub(super) units: &'a Units,
    pub(super) name: &'a str,
    pub(super) range: TextRange,
    /// The script that names it here.
    member: &'a Member,
}

impl<'a> UnitSite<'a> {
    pub(super) fn at(document: &Document<'a>, offset: TextSize) -> Option<UnitSite<'a>> {
        let units = document.root().units();
        units.steps().find_map(|(id, step)| {
            step.names().find_map(|it| {
                let literal =
                    it.literal.as_ref().filter(|it| it.touches(document.file.path(), offset))?;
                let (name, member) = (it.text.as_ref().ok()?, &units.members[id.member]);
                Some(UnitSite { units, name, range: literal.range, member })
            })
        })
    }

    /// Returns the unit's uses in the scripts of the same agent, including those that are switched
    /// off.
    pub(super) fn uses(&self) -> impl Iterator<Item = (&'a Member, &'a Step, &'a UnitName)> {
        let peers = self.units.members.iter().filter(|it| it.may_share_agent(self.member));
        let steps = peers.flat_map(|member| member.steps.iter().map(move |step| (member, step)));
        steps.flat_map(|(member, step)| {
            step.names().filter(|it| it.is(self.name)).map(move |it| (member, step, it))
        })
    }
}

/// Leads to where the unit is completed, or else started.
pub(super) fn definition(document: &Document<'_>, offset: TextSize) -> Option<Navigation> {
    let site = UnitSite::at(document, offset)?;
    let rank = |step: &Step| match step.action {
        Action::Complete { .. } => Some(0),
        Action::Start { .. } => Some(1),
        _ => None,
    };
    let ranked = site.uses().filter_map(|(_, step, name)| Some((rank(step)?, &name.span)));
    let targets =
        ranked.min_set_by_key(|it| it.0).into_iter().map(|it| it.1.clone()).unique().collect_vec();
    (!targets.is_empty()).then_some(Navigation { origin: site.range, targets })
}

pub(super) fn references(document: &Document<'_>, offset: TextSize) -> Option<Vec<Mention>> {
    let site = UnitSite::at(document, offset)?;
    let mentions = site.uses().flat_map(|(_, step, name)| {
        let is_declaration = matches!(step.action, Action::Complete { .. });
        let literal = name.literal.iter().filter(|it| **it != name.span);
        let literal = literal.map(|it| Mention { span: it.clone(), is_declaration: false });
        [Mention { span: name.span.clone(), is_declaration }].into_iter().chain(literal)
    });
    Some(mentions.sorted_by(|a, b| a.span.cmp(&b.span)).dedup_by(|a, b| a.span == b.span).collect())
}
