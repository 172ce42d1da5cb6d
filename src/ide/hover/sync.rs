//! Hover on a unit's name and on an agent's own scripts, and what sync adds to a script's hover.

use itertools::Itertools;

use super::{Answer, Context, markdown};
use crate::{
    certainty::{Basis, Existence},
    coder::{
        ScriptSlot,
        sync::{Action, Member},
    },
    ide::{Schedule, matches::Direction, schedule::Details, units::UnitSite},
};

impl Context<'_> {
    pub(super) fn on_unit(&self) -> Option<Answer> {
        let site = UnitSite::at(self.document, self.cursor.offset)?;
        let link = |it: &Member| match &it.existence {
            Existence::Certain => self.link(&it.address, &it.span),
            Existence::Possible(_) => self.link(&it.address, &it.span) + " (may not exist)",
            Existence::SwitchedOff => self.link(&it.address, &it.span) + " (switched off)",
        };
        let mut roles = [("Started by", vec![]), ("Completed by", vec![]), ("Wanted by", vec![])];
        for (member, step, name) in site.uses() {
            let role = match &step.action {
                Action::Start { .. } => 0,
                Action::Complete { .. } => 1,
                Action::Want { unit, .. } if !std::ptr::eq(unit, name) => 2,
                _ => continue,
            };
            roles[role].1.push(link(member));
        }
        let mut paragraphs = vec![format!("The sync unit {}.", markdown::code(site.name))];
        for (title, links) in roles {
            let links = links.into_iter().unique().collect_vec();
            paragraphs.push(match links.len() {
                0 => format!("{title} no script that is known."),
                count => format!("{title} {}.", markdown::series(links.into_iter(), count)),
            });
        }
        paragraphs.push(self.provenance(&site.uses().map(|it| &it.0.basis).collect()));
        Some((site.range, paragraphs))
    }

    /// Answers on the name of `startup_script` or `shutdown_script`.
    pub(super) fn on_agent_script(&self) -> Option<Answer> {
        let name = self.cursor.attribute.map(|it| it.name_span()).filter(|it| self.is_on(it))?;
        let slots = [ScriptSlot::Startup, ScriptSlot::Shutdown];
        slots.iter().find(|it| it.argument() == name.text())?;
        let schedule = Schedule::new(self.root);
        let scripts = schedule.agent_scripts.iter().filter(|it| it.span == name).collect_vec();
        let first = scripts.first()?;
        let addresses = scripts.iter().map(|it| &*it.address).collect_vec();
        let mut paragraphs = vec![format!(
            "{} runs {}; {}.",
            markdown::code(&first.address),
            first.occasion,
            markdown::prose(Details::NOT_SELECTABLE)
        )];
        let mut basis = Basis::default();
        paragraphs.extend(self.sync_waits(&schedule, &addresses, &mut basis));
        paragraphs.extend(self.conduct(&schedule, &addresses, &mut basis));
        paragraphs.push(self.provenance(&basis));
        Some((name.range, paragraphs))
    }

    /// Describes the sync waits of the scripts at `addresses`, in both directions, and what is
    /// unknown of them.
    pub(super) fn sync_waits(
        &self,
        schedule: &Schedule<'_>,
        addresses: &[&str],
        basis: &mut Basis,
    ) -> Vec<String> {
        let units = self.root.units();
        let mut paragraphs = Vec::new();
        for direction in Direction::ALL {
            let waits = direction.sync_neighbours(schedule, addresses).collect_vec();
            let items = waits.iter().filter_map(|(other, wait)| {
                let member = units.members.iter().find(|it| it.address == *other)?;
                basis.merge(&member.basis);
                let terms = match direction {
                    Direction::WaitsFor => format!(" {}", wait.terms()),
                    Direction::AwaitedBy => format!(", which wants `{}`", wait.unit),
                };
                Some(self.link(other, &member.span) + &markdown::prose(&terms))
            });
            if !waits.is_empty() {
                let list = markdown::list(items, waits.len());
                paragraphs.push(format!("{}, through sync:\n{list}", direction.title()));
            }
        }
        let gap = units.gaps().into_iter().find(|it| addresses.contains(&&*it.address));
        paragraphs.extend(
            gap.map(|it| format!("A part of its sync is unknown, {}.", self.because(&it.cause))),
        );
        paragraphs
    }

    /// Describes how the scripts run: in one sentence if they are alike, or else as a list of those
    /// with remarks.
    pub(super) fn conduct(
        &self,
        schedule: &Schedule<'_>,
        addresses: &[&str],
        basis: &mut Basis,
    ) -> Option<String> {
        let details = addresses.iter().filter_map(|it| Some((it, schedule.details_of(it)?)));
        let told = details.map(|(address, it)| {
            basis.merge(it.basis());
            (address, markdown::prose(&it.remarks().into_iter().chain(it.log_remark()).join(", ")))
        });
        let told = told.filter(|it| !it.1.is_empty()).collect_vec();
        match told.iter().map(|it| &it.1).all_equal_value() {
            _ if told.is_empty() => None,
            Ok(text) if addresses.len() == 1 => Some(format!("It {text}.")),
            Ok(text) if addresses.len() == told.len() => Some(format!("Each {text}.")),
            _ => {
                let items = told
                    .iter()
                    .map(|(address, text)| format!("{} {text}", markdown::code(address)));
                Some(markdown::list(items, told.len()))
            }
        }
    }
}
