//! Plans: reading their JSON, caching their facts, and running the engine.

mod fingerprint;
mod freshness;
mod json;
mod memo;
mod named;
mod record;
mod secrets;

use crate::{
    analysis::Root,
    diagnostics::{Code, Diagnostic},
    text::Source,
    workspace::{Analysis, Settings, Snapshot, Workspace},
};

/// Gives the root the fresh facts of its named or cached plan, if it has one, and the variables
/// and parameters of a named one. Whatever it reads is recorded in `snapshot`.
pub(crate) fn attach(
    root: Root,
    workspace: &Workspace,
    settings: &Settings,
    snapshot: &Snapshot,
    faults: &mut Vec<Diagnostic>,
) -> Root {
    let Some(path) = &settings.plan else { return root };
    let (root, refusal) = named::attach(root, path, workspace, snapshot);
    // The plan's text may be huge and secret, so the fault shows none of it.
    let place = || Source::new(path, "").first_line();
    faults.extend(refusal.map(|message| Diagnostic::new(Code::InvalidPlan, place(), message)));
    root
}

/// How a long run talks to whoever asked for it.
pub(crate) struct Run<'a> {
    pub(crate) report: &'a (dyn Fn(&str) + Sync),
    pub(crate) is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

#[derive(Debug)]
pub(crate) struct Failure {
    /// The engine's own reason, where it gave one.
    pub(crate) message: String,
    /// For the engine's errors that have a place in the user's files.
    pub(crate) diagnostics: Vec<Diagnostic>,
}

/// Runs the engine's `get`. Success is told in a sentence.
pub(crate) fn download_modules(_analysis: &Analysis, _run: &Run<'_>) -> Result<String, Failure> {
    todo!()
}

/// Plans as Coder's import would, and caches the facts. Success is told in a sentence.
pub(crate) fn make_plan(_analysis: &Analysis, _run: &Run<'_>) -> Result<String, Failure> {
    todo!()
}
