//! What the change from one version of a template to another does to existing workspaces.

mod modules;
mod order;
mod parameters;
#[cfg(test)]
mod tests;

use derive_more::Display;
use itertools::Itertools;
use serde::Serialize;

use crate::{
    coder::{
        Root,
        lasting::{self, Fate, Outcome, holds_data},
    },
    diagnostics::Severity,
    model::Move,
    text::relative_path,
};

#[derive(Debug, Serialize)]
pub(crate) struct Change {
    pub(crate) kind: ChangeKind,
    pub(crate) severity: Severity,
    pub(crate) address: String,
    pub(crate) message: String,
    /// The block that would save the resource.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) moved: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Display)]
#[serde(rename_all = "kebab-case")]
#[display(rename_all = "kebab-case")]
pub(crate) enum ChangeKind {
    Destroyed,
    LostOnStop,
    MayBeReplaced,
    Parameter,
    Unknown,
    Order,
}

impl Change {
    pub(crate) fn new(kind: ChangeKind, address: impl ToString, message: String) -> Change {
        let severity = match kind {
            ChangeKind::Destroyed | ChangeKind::LostOnStop => Severity::Error,
            ChangeKind::MayBeReplaced | ChangeKind::Parameter => Severity::Warning,
            ChangeKind::Unknown | ChangeKind::Order => Severity::Information,
        };
        Change { kind, severity, address: address.to_string(), message, moved: None }
    }
}

/// The gravest first.
pub(crate) fn changes(old: &Root, new: &Root) -> Vec<Change> {
    if let Some(broken) = broken(old, "old").or_else(|| broken(new, "new")) {
        return vec![broken];
    }
    let resources = lasting::outcomes(old, new).into_iter().map(|it| of_resource(new, it));
    let others =
        [parameters::changes(old, new), modules::changes(old, new), order::changes(old, new)];
    let all = resources.chain(others.into_iter().flatten());
    all.sorted_by_key(|it| (std::cmp::Reverse(it.severity), it.kind)).collect()
}

fn broken(root: &Root, which: &str) -> Option<Change> {
    let module = root.tree.distinct_nodes().map(|it| &it.module).find(|it| !it.is_flawless())?;
    let unparsed = module.files.iter().find_map(|file| {
        let (error, path) = (file.parse.errors.first()?, relative_path(file.path(), root.folder()));
        let line = file.source.line_of(error.range.start()) + 1;
        Some((format!("does not parse (`{path}:{line}`: {})", error.message), path))
    });
    let unread = || {
        module.damage.as_ref().map(|it| (format!("cannot be read ({it})"), it.subject().to_owned()))
    };
    let (fault, address) = unparsed.or_else(unread)?;
    let message = format!("the {which} version {fault}, so nothing was compared");
    Some(Change {
        severity: Severity::Warning,
        ..Change::new(ChangeKind::Unknown, address, message)
    })
}

fn of_resource(new: &Root, outcome: Outcome) -> Change {
    let change = |kind| Change::new(kind, &outcome.address, outcome.message());
    let has_data = outcome.address.resource.as_ref().is_some_and(|it| holds_data(&it.0));
    let (mut change, doubt) = match &outcome.fate {
        Fate::Destroyed { doubt, .. } => (change(ChangeKind::Destroyed), doubt.as_ref()),
        Fate::LostOnStop { doubt } => (change(ChangeKind::LostOnStop), doubt.as_ref()),
        Fate::MayBeReplaced(_) if has_data => (change(ChangeKind::MayBeReplaced), None),
        Fate::MayBeReplaced(_) => {
            (Change { severity: Severity::Information, ..change(ChangeKind::MayBeReplaced) }, None)
        }
        Fate::Unknown(_) => (change(ChangeKind::Unknown), None),
    };
    if doubt.is_some() {
        change.severity = Severity::Warning;
    }
    if let Fate::Destroyed { rescue: Some(rescue), .. } = &outcome.fate {
        let Move { from, to, .. } = &rescue.moved;
        change.moved = Some(format!("moved {{\n  from = {from}\n  to   = {to}\n}}"));
        change.message += &match relative_path(&new.tree[rescue.node].module.folder, new.folder()) {
            folder if folder.is_empty() => {
                format!("; a `moved` block from `{from}` to `{to}` keeps it")
            }
            folder => format!("; a `moved` block in `{folder}` from `{from}` to `{to}` keeps it"),
        };
    }
    change
}
