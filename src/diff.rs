//! Reports what the change from one version of a template to another does to existing workspaces.
//!
//! An error means that someone loses data or cannot update. No change at all is reported only where
//! every workspace that could exist has been compared.

mod interfaces;
mod modules;
mod order;
mod parameters;
mod providers;
mod resources;
#[cfg(test)]
mod tests;
mod variables;

use itertools::Itertools;
use serde::Serialize;

pub(crate) use self::resources::losses;
use crate::{
    coder::Root,
    diagnostics::{Code, Ratings, Severity, newly_ignored},
    text::{Span, relative_path},
};

#[derive(Debug, Serialize)]
pub(crate) struct Change {
    pub(crate) kind: Code,
    pub(crate) severity: Severity,
    pub(crate) address: String,
    pub(crate) message: String,
    /// This block would save the resource.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) moved: Option<String>,
    /// A comment at this place in the new version can accept the change.
    #[serde(skip)]
    place: Option<Span>,
}

impl Change {
    pub(crate) fn new(kind: Code, address: impl ToString, message: String) -> Change {
        let (severity, address) = (kind.severity(), address.to_string());
        Change { kind, severity, address, message, moved: None, place: None }
    }

    pub(crate) fn at_most(self, severity: Severity) -> Change {
        Change { severity: self.severity.min(severity), ..self }
    }

    pub(crate) fn rated(self, severity: Severity) -> Change {
        Change { severity, ..self }
    }

    fn at(self, place: impl Into<Option<Span>>) -> Change {
        Change { place: place.into(), ..self }
    }

    /// Whether the change is an error, or something that was not compared and may hide one.
    pub(crate) fn fails_the_run(&self) -> bool {
        self.severity == Severity::Error
            || (self.kind == Code::Unknown && self.severity == Severity::Warning)
    }
}

/// Returns the changes, the most severe first.
pub(crate) fn changes(old: &Root, new: &Root, ratings: &Ratings) -> Vec<Change> {
    let say = UsersSay::new(old, new, ratings);
    let all = match broken(old, "old").or_else(|| broken(new, "new")) {
        Some(broken) => vec![broken],
        None => {
            let resources = resources::outcomes(old, new, &say)
                .into_iter()
                .map(|it| resources::change(new, &it));
            let others = [
                providers::changes,
                parameters::changes,
                variables::changes,
                modules::changes,
                interfaces::changes,
                order::changes,
            ];
            resources.chain(others.into_iter().flat_map(|it| it(old, new))).collect()
        }
    };
    let all = all.into_iter().filter_map(|it| say.on(it));
    all.sorted_by_key(|it| (std::cmp::Reverse(it.severity), it.kind)).collect()
}

/// Returns the worst change that keeps an edit from being made unasked: one that fails `diff`, or
/// that may replace a resource. What the old version does to itself at every build does not count.
pub(crate) fn risk(old: &Root, new: &Root) -> Option<Change> {
    use Code::{Destroyed, LostOnStop, MayBeReplaced, Replaced, UpdateFails};

    let ratings = Ratings::default();
    let mut risks = changes(old, new, &ratings);
    risks.retain(|it| {
        it.fails_the_run()
            || matches!(it.kind, Destroyed | LostOnStop | MayBeReplaced | Replaced | UpdateFails)
    });
    let anyway = if risks.is_empty() { Vec::new() } else { changes(old, old, &ratings) };
    let is_new = |risk: &Change| anyway.iter().all(|it| it.message != risk.message);
    risks.into_iter().find(|it| it.kind == Code::Unknown || is_new(it))
}

/// The ratings in the settings, and the comments that accept a change.
struct UsersSay<'a> {
    ratings: &'a Ratings,
    accepted: Vec<(Code, Span)>,
}

impl<'a> UsersSay<'a> {
    fn new(old: &Root, new: &Root, ratings: &'a Ratings) -> UsersSay<'a> {
        UsersSay { ratings, accepted: newly_ignored(old, new) }
    }

    /// Rates a change, or returns `None` if its kind is switched off. An accepted change is still
    /// shown.
    fn on(&self, change: Change) -> Option<Change> {
        let severity = self.ratings.severity(change.kind, change.severity)?;
        let covers = |(kind, covered): &(Code, Span)| {
            *kind == change.kind && change.place.as_ref().is_some_and(|it| covered.contains(it))
        };
        Some(match self.accepted.iter().any(covers) {
            true => {
                let message = format!("{} (a comment accepts this)", change.message);
                Change { message, ..change }.at_most(Severity::Information)
            }
            false => change.rated(severity),
        })
    }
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
    Some(Change::new(Code::Unknown, address, message))
}
