//! Plans: reading their JSON, caching their facts, and running the engine.
//!
//! `json` reduces a plan to a `record`. `fingerprint` hashes what each fact in it could depend on,
//! and `freshness` keeps the facts whose hash still fits. A plan is `named` by the user, or `stored`
//! in the `cache` by one of the `commands`, which alone run a program.

mod cache;
mod commands;
mod complaints;
mod fingerprint;
mod freshness;
mod invocation;
mod json;
mod memo;
mod mirror;
mod named;
mod process;
mod record;
mod secrets;
mod stored;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub(crate) use commands::{download_modules, forget_plans, import_plan, make_plan};
#[cfg(fuzzing)]
pub(crate) use json::read as read_json;
pub(crate) use process::{GUARD_COMMAND, guard};

use crate::{
    coder::Root,
    diagnostics::{Code, Diagnostic},
    text::Source,
    workspace::{Analysis, Settings, Snapshot, Workspace},
};

/// Gives the root the fresh facts of its named or cached plan, if it has one, and the variables
/// and parameters of a named one. Whatever it reads is recorded in `snapshot`.
pub(crate) fn attach(
    mut root: Root,
    workspace: &Workspace,
    settings: &Settings,
    snapshot: &Snapshot,
    faults: &mut Vec<Diagnostic>,
) -> Root {
    if let Some(path) = &settings.plan {
        let refusal;
        (root, refusal) = named::attach(root, path, workspace, snapshot);
        // The plan's text may be huge and secret, so the fault shows none of it.
        let place = || Source::new(path, "").first_line();
        faults.extend(refusal.map(|message| Diagnostic::new(Code::InvalidPlan, place(), message)));
    }
    if root.facts.is_some() || settings.ignores_cache {
        return root;
    }
    let Some(cache) = cache::Cache::of(root.folder()) else { return root };
    snapshot.record(&cache.path);
    stored::attach(root, &cache, &workspace.disk.plans)
}

/// What the files of plans were last found to hold.
#[derive(Default)]
pub(crate) struct ParsedPlans {
    named: memo::Memo<Result<json::Plan, json::Refusal>>,
    caches: memo::Memo<Option<Arc<cache::Content>>>,
}

/// Changes with all that a run of the engine takes from the user. An analysis keeps its first
/// answer, since the files may change while the engine runs.
pub(crate) fn hash_of_sources(analysis: &Analysis) -> &str {
    let Analysis { root, snapshot, .. } = analysis;
    let hash = || fingerprint::of_sources(root, &stored::hash_of(&root.inputs, ""));
    snapshot.hash_of_sources.get_or_init(hash)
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

impl Failure {
    fn new(message: impl Into<String>) -> Failure {
        Failure { message: message.into(), diagnostics: Vec::new() }
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Failure {
        Failure::new(error.to_string())
    }
}
