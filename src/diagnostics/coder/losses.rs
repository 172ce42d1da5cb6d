//! `destroys-resource`: an edit that would cost existing workspaces a lasting resource.

use itertools::Itertools;

use super::{Code, Diagnostic, Fault, Fix, Report};
use crate::{
    build::NodeId,
    coder::{
        Root,
        lasting::{self, Doubt, Fate, Outcome, Rescue},
    },
    model::record_moves,
    text::Span,
};

/// `old` is the version in `HEAD`.
pub(crate) fn check(old: &Root, new: &Root) -> Vec<Diagnostic> {
    let mut report = Report::new(new);
    let faults = lasting::outcomes(old, new).into_iter().filter_map(|it| fault(new, &it));
    // The instances of one block are saved together.
    for (_, same) in faults.into_group_map_by(|it| it.0.span.clone()) {
        let rescues = same.iter().filter_map(|it| it.1.as_ref()).collect_vec();
        let fix = fix(new, &rescues);
        let fault = same.into_iter().next().map(|it| it.0.fixed_by(fix));
        fault.into_iter().for_each(|it| report.add_in_own_text(it));
    }
    report.finish()
}

impl Outcome {
    /// Of a loss or a replacement, as a sentence about the resource.
    pub(crate) fn message(&self) -> String {
        let (address, subject) = (&self.address, "existing workspaces");
        let subject = match &self.preset {
            Some(preset) => format!("{subject} with the preset `{preset}`"),
            None => subject.to_owned(),
        };
        let (text, doubt) = match &self.fate {
            Fate::Destroyed { doubt, .. } => {
                (format!("{subject} lose `{address}` at their next update"), doubt)
            }
            Fate::LostOnStop { doubt } => (
                format!(
                    "`{address}` no longer outlives a stop, so {subject} lose it at their next one"
                ),
                doubt,
            ),
            Fate::MayBeReplaced(names) => {
                let verb = if names.len() == 1 { "has" } else { "have" };
                let names = names.iter().join("`, `");
                return format!(
                    "`{names}` of `{address}` {verb} changed, so its provider may replace it in {subject}"
                );
            }
            Fate::Unknown(cause) => {
                return format!("whether {subject} keep `{address}` is unknown, because {cause}");
            }
        };
        match doubt {
            None => text,
            Some(Doubt::OnlyUnder(engine)) => {
                format!("{text}, if Coder runs `{}`", engine.program())
            }
            Some(Doubt::Existence(cause)) => format!("{text}, if they have it ({cause})"),
        }
    }
}

fn fault(new: &Root, outcome: &Outcome) -> Option<(Fault, Option<Rescue>)> {
    let (rescue, remedy) = match &outcome.fate {
        Fate::Destroyed { rescue: Some(rescue), .. } => {
            (Some(rescue.clone()), "a `moved` block keeps it")
        }
        Fate::Destroyed { .. } => (None, "it is in `HEAD`, and no block takes its place"),
        Fate::LostOnStop { .. } => (None, "take `start_count` out of what decides its instances"),
        Fate::MayBeReplaced(_) | Fate::Unknown(_) => return None,
    };
    let successor =
        rescue.as_ref().and_then(|it| Some(new.tree[it.node].module.get(&it.target)?.name_span()));
    let place = successor.or_else(|| outcome.place.clone()).filter(|it| new.tree.is_own(it));
    let place = place.or_else(|| former_place(new, outcome))?;
    Some((Fault::at(Code::DestroysResource, &place, outcome.message()).remedy(remedy), rescue))
}

/// The call that the resource was under, or else the top of its file.
fn former_place(new: &Root, outcome: &Outcome) -> Option<Span> {
    let call = outcome
        .address
        .modules
        .first()
        .and_then(|it| new.module().calls().find(|call| *call.name.label() == it.name));
    let own = new.tree.distinct_nodes().filter(|it| !it.is_downloaded);
    let file = own.filter_map(|it| it.module.file(outcome.old_place.path())).next();
    let top = || Some(new.tree[NodeId::ROOT].module.files.first()?.source.first_line());
    file.map(|it| it.source.first_line()).or(call.map(|it| it.name_span())).or_else(top)
}

fn fix(new: &Root, rescues: &[&Rescue]) -> Option<Fix> {
    let module = &new.tree[rescues.first()?.node].module;
    let block = module.get(&rescues[0].target)?.block()?;
    let moves = rescues.iter().map(|it| it.moved.clone()).unique().collect_vec();
    let edits = record_moves(module.file(block.span.path())?, block, &moves);
    Some(Fix::suggestion("Add a `moved` block".to_owned(), edits))
}
