//! Finds the plan of a root: the one that the settings name, or else one in the cache.

mod cache;
#[cfg(test)]
mod tests;

use std::{
    fs,
    path::{Path, PathBuf},
};

pub(crate) use cache::PlanCache;

use super::{Analysis, Settings, Snapshot, Workspace, memo::FileMemo};
use crate::{
    build::Files,
    coder::Root,
    diagnostics::{Code, Diagnostic, Fault},
    facts::{
        self, check_fit, declared,
        json::{self, Plan},
    },
    model::ReadError,
    text::Source,
};

/// Gives the root the fresh facts of its named or cached plan, if it has one, and the variables
/// and parameters of a named one. Whatever it reads is recorded in `snapshot`.
pub(super) fn attach(
    mut root: Root,
    workspace: &Workspace,
    settings: &Settings,
    snapshot: &Snapshot,
    faults: &mut Vec<Diagnostic>,
) -> Root {
    if let Some(path) = &settings.plan {
        let refusal;
        (root, refusal) = attach_named(root, path, workspace, settings, snapshot);
        // The plan's text may be huge and secret, so the fault shows none of it.
        let place = || Source::new(path, "").first_line();
        faults
            .extend(refusal.map(|message| Fault::at(Code::InvalidPlan, &place(), message).into()));
    }
    if root.facts.is_some() || settings.ignores_cache {
        return root;
    }
    let Some(cache) = PlanCache::of(root.folder()) else { return root };
    snapshot.record(&cache.path);
    cache.attach(root, &workspace.disk.plans)
}

/// The last parsed contents of each plan file.
#[derive(Default)]
pub(crate) struct ParsedPlans {
    named: FileMemo<Result<Plan, String>>,
    caches: FileMemo<Option<cache::CacheContent>>,
}

/// Hashes all that a run of the engine takes from the user. An analysis keeps its first answer,
/// since the files may change while the engine runs.
pub(crate) fn hash_of_sources(analysis: &Analysis) -> &str {
    let Analysis { root, snapshot, .. } = analysis;
    let hash = || facts::fingerprint::of_sources(root, &facts::hash_of_inputs(&root.inputs, ""));
    snapshot.hash_of_sources.get_or_init(hash)
}

/// Attaches the plan that the settings name. If it is refused, the root is returned unchanged, with
/// the reason.
fn attach_named(
    root: Root,
    path: &Path,
    workspace: &Workspace,
    settings: &Settings,
    snapshot: &Snapshot,
) -> (Root, Option<String>) {
    let claim = claim(&root, path, workspace, settings, snapshot);
    if claim == Claim::None {
        return (root, None);
    }
    // `size` also refuses a pipe, and what a project's settings name outside the workspace.
    let loaded = snapshot.size(path).and_then(|_| {
        let loaded = workspace.disk.plans.named.get(path, || read_plan(path));
        loaded.map_err(|error| ReadError::Io(error.to_string()))
    });
    let plan = match loaded.as_deref() {
        Ok(Ok(plan)) => plan,
        Ok(Err(refusal)) => return (root, Some(refusal.clone())),
        Err(error) => return (root, Some(format!("the plan {error}"))),
    };
    if claim == Claim::IfAlike && declared(root.module()) != plan.declared {
        return (root, None);
    }
    if let Err(refusal) = check_fit(plan, root.module()) {
        return (root, Some(refusal));
    }

    (facts::with_plan(root, plan), None)
}

pub(crate) fn read_plan(path: &Path) -> Result<Plan, String> {
    let file = fs::File::open(path).map_err(|error| format!("the plan cannot be read: {error}"))?;
    let modified = file.metadata().and_then(|it| it.modified()).ok();
    json::read(file).map(|plan| Plan { made_at: plan.made_at.or(modified), ..plan })
}

/// How a named plan applies to one of the roots that share the setting.
#[derive(PartialEq, Eq)]
enum Claim {
    Certain,
    /// The plan applies only if the root declares the same resources and calls as the plan's root.
    IfAlike,
    None,
}

fn claim(
    root: &Root,
    plan: &Path,
    workspace: &Workspace,
    settings: &Settings,
    snapshot: &Snapshot,
) -> Claim {
    let folder = root.folder();
    let mut opened = workspace.folders.iter().filter(|top| folder.starts_with(top));
    let is_named_here = match workspace.settings.plan {
        Some(_) => opened.clone().any(|top| top == folder) || workspace.folders.is_empty(),
        None => settings.plan_named_in.as_deref() == Some(folder),
    };
    let is_root = |top: &PathBuf| snapshot.module(top, true).is_ok_and(|it| !it.files.is_empty());
    if is_named_here {
        Claim::Certain
    } else if root.role.has_unknown_caller()
        || (workspace.settings.plan.is_some() && opened.any(is_root))
    {
        Claim::None
    } else if plan.parent() == Some(folder) {
        Claim::Certain
    } else {
        Claim::IfAlike
    }
}
