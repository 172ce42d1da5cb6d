//! Words what becomes of the resources that outlive a stop, for `diff` and as `destroys-resource`.

use itertools::Itertools;

use super::{Change, UsersSay};
use crate::{
    coder::{
        Root,
        update::{self, Doubt, Fate, Outcome, Rescue, Stake},
    },
    diagnostics::{Code, Diagnostic, Fault, Fix, Ratings, Severity, merge},
    model::{Move, record_moves},
    text::{Span, relative_path},
};

pub(super) fn change(new: &Root, outcome: &Outcome) -> Change {
    let kind = match (&outcome.fate, outcome.stake) {
        (Fate::MayBeReplaced(_), _) => Code::MayBeReplaced,
        (Fate::Unknown(_), _) => Code::Unknown,
        (_, Stake::Update) => Code::UpdateFails,
        (Fate::Destroyed(_) | Fate::GivenUp, _) => Code::Destroyed,
        (Fate::LostOnStop, _) => Code::LostOnStop,
        (Fate::Replaced(_), _) => Code::Replaced,
    };
    let most = match (&outcome.fate, outcome.stake) {
        (Fate::GivenUp, _) | (_, Stake::Nothing) | (Fate::MayBeReplaced(_), Stake::Unknown) => {
            Severity::Information
        }
        _ if outcome.is_supposed() => Severity::Warning,
        _ => Severity::Error,
    };
    let message =
        message(outcome) + &remedy(new, outcome).map(|it| format!("; {it}")).unwrap_or_default();
    let moved = rescue_of(outcome).map(|Rescue { moved: Move { from, to, .. }, .. }| {
        format!("moved {{\n  from = {from}\n  to   = {to}\n}}")
    });
    Change { moved, ..Change::new(kind, &outcome.address, message) }
        .at_most(most)
        .at(place(new, outcome))
}

/// Returns the worst outcome of each instance, taking ratings and ignore comments into account.
pub(super) fn outcomes(old: &Root, new: &Root, say: &UsersSay<'_>) -> Vec<Outcome> {
    update::outcomes_accepting(old, new, &|outcome| {
        let change = change(new, outcome);
        let severity = change.severity;
        say.on(change).is_none_or(|it| it.severity < severity)
    })
}

/// Returns `diff`'s errors about resources. `old` is the version in `HEAD`.
pub(crate) fn losses(old: &Root, new: &Root, ratings: &Ratings) -> Vec<Diagnostic> {
    let say = UsersSay::new(old, new, ratings);
    let outcomes = outcomes(old, new, &say);
    let errors = outcomes.iter().filter_map(|outcome| {
        let change = say.on(change(new, outcome)).filter(|it| it.severity == Severity::Error)?;
        Some((change.place?, (change.message, outcome)))
    });
    // The instances of one block are saved together.
    let faults = errors.into_group_map().into_iter().map(|(place, same)| {
        let rescues = same.iter().filter_map(|it| rescue_of(it.1)).collect_vec();
        Fault::at(Code::DestroysResource, &place, &same[0].0).fixed_by(fix(new, &rescues)).into()
    });
    merge(faults.collect())
}

fn rescue_of(outcome: &Outcome) -> Option<&Rescue> {
    match &outcome.fate {
        Fate::Destroyed(rescue) => rescue.as_ref(),
        _ => None,
    }
}

fn message(outcome: &Outcome) -> String {
    let (address, subject) = (&outcome.address, outcome.picks.workspaces());
    let mut text = match &outcome.fate {
        Fate::Destroyed(_) => format!("{subject} lose `{address}` at their next update"),
        Fate::GivenUp => {
            format!("{subject} lose `{address}` at their next update, as a `removed` block says")
        }
        Fate::LostOnStop => {
            format!("`{address}` no longer outlives a stop, so {subject} lose it at their next one")
        }
        Fate::Replaced(names) => {
            format!("{}, so {subject} get a new one at their next update", changed(names, outcome))
        }
        Fate::MayBeReplaced(names) => {
            format!("{}, so its provider may replace it in {subject}", changed(names, outcome))
        }
        Fate::Unknown(cause) => {
            return format!("whether {subject} keep `{address}` is unknown, because {cause}");
        }
    };
    match &outcome.doubt {
        None => {}
        Some(Doubt::OnlyUnder(engine)) => {
            text += &format!(", if Coder runs `{}`", engine.program())
        }
        Some(Doubt::Existence(cause)) => text += &format!(", if they have it ({cause})"),
    }
    text + match outcome.stake {
        Stake::Update => "; `prevent_destroy` makes that build fail instead",
        Stake::Nothing => "; it holds no data",
        Stake::Data | Stake::Unknown => "",
    }
}

fn changed(arguments: &[String], outcome: &Outcome) -> String {
    let verb = if arguments.len() == 1 { "changes" } else { "change" };
    format!("`{}` of `{}` {verb}", arguments.join("`, `"), outcome.address)
}

fn remedy(new: &Root, outcome: &Outcome) -> Option<String> {
    let Some(Rescue { moved: Move { from, to, .. }, node, changed, .. }) = rescue_of(outcome)
    else {
        return match (&outcome.fate, outcome.stake) {
            (_, Stake::Nothing) => None,
            (Fate::LostOnStop, _) => {
                Some("take `start_count` out of what decides its instances".into())
            }
            (Fate::Replaced(_), _) => Some("keep the old value, or use `ignore_changes`".into()),
            _ => None,
        };
    };
    let folder = relative_path(&new.tree[*node].module.folder, new.folder());
    let folder = if folder.is_empty() { folder } else { format!(" in `{folder}`") };
    let block = format!("a `moved` block{folder} from `{from}` to `{to}`");
    Some(match changed.is_empty() {
        true => format!("{block} keeps it"),
        false => format!("it needs {block}, and the old value of `{}` too", changed.join("`, `")),
    })
}

/// Chooses where to report: the block that succeeds the resource, its own block, the call that it
/// was under, or the top of its file.
fn place(new: &Root, outcome: &Outcome) -> Option<Span> {
    let successor = rescue_of(outcome).and_then(|it| new.tree[it.node].module.get(&it.target));
    let block = successor.map(|it| it.name_span()).or_else(|| outcome.place.clone());
    let step = outcome.address.modules.first();
    let call =
        || new.module().calls().find(|it| step.is_some_and(|step| step.name == *it.name.label()));
    let own = new.tree.distinct_nodes().filter(|it| !it.is_downloaded);
    let file = || {
        { own }
            .find_map(|it| it.module.file(outcome.old_place.path()))
            .or(new.module().files.first())
    };
    (block.filter(|it| new.tree.is_own(it)))
        .or_else(|| Some(call()?.name_span()))
        .or_else(|| Some(file()?.source.first_line()))
}

fn fix(new: &Root, rescues: &[&Rescue]) -> Option<Fix> {
    let module = &new.tree[rescues.first()?.node].module;
    let block = module.get(&rescues[0].target)?.block()?;
    let moves = rescues.iter().map(|it| it.moved.clone()).unique().collect_vec();
    let edits = record_moves(module.file(block.span.path())?, block, &moves);
    Some(Fix::suggestion("Add a `moved` block".to_owned(), edits))
}
