//! Plans: reading their JSON, caching their facts, and running the engine.

use crate::{
    analysis::Root,
    diagnostics::Diagnostic,
    workspace::{Analysis, Settings, Snapshot, Workspace},
};

/// Gives the root the fresh facts of its named or cached plan, if it has one, and the variables
/// and parameters of a named one. Whatever it reads is recorded in `snapshot`.
pub(crate) fn attach(
    root: Root,
    _workspace: &Workspace,
    _settings: &Settings,
    _snapshot: &Snapshot,
    _faults: &mut Vec<Diagnostic>,
) -> Root {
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
