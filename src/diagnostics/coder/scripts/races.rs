//! `script-race`: a start script counts on a folder that another makes, and both run at once.

use std::{iter::successors, sync::Arc};

use itertools::Itertools;

use crate::{
    build::{MAX_ALIKE, NodeId},
    certainty::Basis,
    coder::{
        Build, ScriptSlot, ScriptText, ScriptView,
        sync::{Timeline, UnitWait},
    },
    diagnostics::{Code, Fault, Report},
    model::Declaration,
    shell::folders::{Access, AccessKind, is_within},
};

struct Starter<'a> {
    view: ScriptView<'a>,
    text: ScriptText,
    agent: Arc<str>,
    accesses: Vec<Access>,
    basis: Basis,
}

pub(in crate::diagnostics) fn check(build: &Build<'_>, report: &mut Report<'_>) {
    let scripts = build.scripts(&|_, _| true);
    if scripts.len() < 2 {
        return;
    }
    let starters = scripts.into_iter().take(MAX_ALIKE).filter_map(Starter::new).collect_vec();
    for user in &starters {
        let peers = starters.iter().filter(|it| it.agent == user.agent);
        let made = peers.flat_map(|maker| maker.accesses.iter().map(move |it| (maker, it)));
        let made = made.filter(|(_, it)| is_made_anew(it)).take(MAX_ALIKE).collect_vec();
        let races = user.accesses.iter().take(MAX_ALIKE).filter_map(|used| {
            let makers = made.iter().filter(|(_, made)| needs(used, made)).collect_vec();
            // A clone makes a clearer message than the `mkdir` before it.
            let &&(maker, made) = makers.iter().min_by_key(|it| it.1.kind != AccessKind::Clones)?;
            let is_safe = makers.iter().any(|(maker, made)| {
                user.looks_after(&made.path) || may_be_ordered(build, user, maker)
            });
            (!is_safe).then_some((used, maker, made))
        });
        for (used, maker, made) in races.unique_by(|it| it.1.view.address()) {
            if let Some((node, fault)) = fault(build, user, used, maker, made) {
                report.add(node, fault);
            }
        }
    }
}

impl<'a> Starter<'a> {
    fn new(view: ScriptView<'a>) -> Option<Starter<'a>> {
        let mut basis = view.block.basis.clone();
        let starts = view.block.existence.is_certain() && view.triggers(&mut basis).ok()?.start;
        let (agent, text) = (view.agent().ok().filter(|_| starts)?, view.text()?);
        basis.merge(text.argument.basis());
        Some(Starter { accesses: text.accesses(), view, text, agent, basis })
    }

    /// Whether the script tests for a folder or makes it itself, or has unknown code that may.
    fn looks_after(&self, folder: &str) -> bool {
        let is_care = |it: &&Access| !matches!(it.kind, AccessKind::Enters | AccessKind::Reads);
        self.accesses.iter().filter(is_care).any(|it| is_within(&it.path, folder))
            || super::may_hide_code(&self.text.rendering)
    }

    /// Returns the script's block and then each call that leads to it, each with its module.
    fn blocks(&self, build: &Build<'_>) -> Vec<(NodeId, Arc<Declaration>)> {
        let own = self.view.block.frame.instance.as_ref();
        let own = own.map(|it| (self.view.block.node(), Arc::clone(&it.declaration)));
        successors(own, |(node, _)| build.root.tree[*node].caller.clone()).collect()
    }
}

/// Whether an access makes a new folder. Scripts often create one that the image already has, such
/// as `/workspace` or `~/.config`.
fn is_made_anew(access: &Access) -> bool {
    let depth = access.path.matches('/').count();
    match access.kind {
        AccessKind::Clones => depth > 0,
        AccessKind::Creates => {
            let is_shared =
                ["/.", "/usr/", "/etc/", "/var/"].iter().any(|it| access.path.contains(it));
            !is_shared && depth > usize::from(access.path.starts_with('/'))
        }
        AccessKind::Tests | AccessKind::Enters | AccessKind::Reads => false,
    }
}

fn needs(used: &Access, made: &Access) -> bool {
    match (used.kind, made.kind) {
        (AccessKind::Enters | AccessKind::Reads, AccessKind::Clones) => {
            is_within(&used.path, &made.path)
        }
        (AccessKind::Enters, AccessKind::Creates) => used.path == made.path,
        _ => false,
    }
}

fn may_be_ordered(build: &Build<'_>, user: &Starter<'_>, maker: &Starter<'_>) -> bool {
    let (ordering, units) = (build.ordering(), build.units());
    let [user, maker] = [user, maker].map(|it| it.view.address());
    let timeline = Timeline::possible(ordering, units);
    let awaited = timeline.awaited_by(|it| it == user);
    // No visible script completes such a unit, and whatever does may itself wait for the folder.
    let is_open = |wait: &UnitWait| {
        wait.ends.is_empty() && awaited.contains(&*units.members[wait.start.member].address)
    };
    user == maker
        || units.waits.iter().any(is_open)
        || awaited.contains(&*maker)
        || !ordering.inventory.rule_gaps.is_empty()
        || !ordering.outcome.gaps.is_empty()
        || !ordering.outcome.problems.is_empty()
        || units.gaps().iter().any(|it| it.address == maker || awaited.contains(&*it.address))
}

/// The fault is placed in the block that should wait. Its first related place is the block to wait
/// for.
fn fault(
    build: &Build<'_>,
    user: &Starter<'_>,
    used: &Access,
    maker: &Starter<'_>,
    made: &Access,
) -> Option<(NodeId, Fault)> {
    let sides = user.blocks(build).into_iter().rev().zip(maker.blocks(build).into_iter().rev());
    let ((node, run), (_, after)) = { sides }.find(|(a, b)| a.1.name != b.1.name)?;
    if build.root.tree[node].is_downloaded {
        return None;
    }
    let texts = user.text.rendering.with_encoded();
    let places = used.word.origins().flat_map(|it| texts[it.text].0.places(&it.range));
    let place = { places }.find(|it| run.definition.span().contains(it));
    let verb = if made.kind == AccessKind::Clones { "clones" } else { "creates" };
    let problem = format!(
        "`{}` uses `{}`, which `{}` {verb} at the same time, so it may not be there yet",
        user.view.address(),
        made.path,
        maker.view.address()
    );
    let remedy = match [user, maker].iter().all(|it| it.view.slot == ScriptSlot::Resource) {
        true => format!("run `{}` after `{}`, or wait for the folder", run.name, after.name),
        false => {
            "wait for the folder, or move `startup_script` to a `coder_script` and order the two"
                .to_owned()
        }
    };
    let fault = Fault::at(Code::ScriptRace, &place.unwrap_or_else(|| run.name_span()), problem)
        .remedy(remedy)
        .related(&after.name_span(), format!("this {verb} the folder"));
    Some((node, fault.assuming(&user.basis).assuming(&maker.basis)))
}
