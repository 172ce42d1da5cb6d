//! Gets a root's modules: from registries where they serve archives, and else with the engine.

use itertools::Itertools;

use super::{
    Failure, Progress, Registries,
    commands::{get_with_engine, name_of, with_new_downloads},
    registry::Setback,
    time_limit,
};
use crate::{
    build::Download,
    coder::Root,
    model::ReadError,
    workspace::{Analysis, Earlier},
};

/// Whether `get` has work to do. A cached module counts, since a newer version may fit by now.
pub(crate) fn lacks_modules(root: &Root) -> bool {
    root.tree.missing_modules().next().is_some()
        || root.tree.registry_calls().any(|(.., call)| call.is_cached())
}

/// On success it returns a sentence for the user.
pub(crate) fn download_modules(
    analysis: &Analysis,
    registries: &Registries,
    run: &Progress<'_>,
) -> Result<String, Failure> {
    let root = registries.complete(|| with_new_downloads(analysis), run, time_limit(analysis))?;
    let missing = missing_calls(&root, registries);
    let is_for_engine = |(_, setback): &MissingCall| setback.needs_engine;
    if !missing.iter().all(is_for_engine) {
        return Err(Failure::new(explain(&missing)));
    }
    // The engine may know the value of a `source` that is unknown here.
    if missing.is_empty() && !root.tree.has_unknown_source() {
        return Ok(success(&root, registries));
    }
    let command = get_with_engine(analysis, run).map_err(|failure| {
        let lines = [explain(&missing), failure.message];
        Failure { message: lines.iter().filter(|it| !it.is_empty()).join("\n"), ..failure }
    })?;
    let root = with_new_downloads(analysis)?;
    Ok(match missing_calls(&root, registries).first() {
        None => success(&root, registries),
        Some((address, _)) => format!("`{command}` has run, but `{address}` is still missing."),
    })
}

/// Downloads what `registries` serve as archives. No engine runs, and other calls are left alone.
pub(crate) fn download_from_registries(
    analysis: &Analysis,
    registries: &Registries,
    run: &Progress<'_>,
) -> Result<(), Failure> {
    let root = registries.complete(|| with_new_downloads(analysis), run, time_limit(analysis))?;
    // What is unpublished has a diagnostic, and is usually a name that is still being typed.
    let calls = root
        .tree
        .registry_calls()
        .map(|(.., call)| call)
        .filter(|it| it.download == Download::Missing);
    match calls.filter_map(|it| registries.setback(it)).next() {
        Some(setback) => Err(Failure::new(setback.message)),
        None => Ok(()),
    }
}

/// Downloads the modules of an earlier version, and returns a sentence if some are still missing.
/// That is no failure: the change may be the one that repairs a call, and `diff` names what it lacks.
pub(crate) fn download_earlier_modules(
    analysis: &Analysis,
    earlier: &Earlier,
    registries: &Registries,
    run: &Progress<'_>,
) -> Result<Option<String>, Failure> {
    if matches!(earlier.root(&analysis.root), Err(ReadError::NotFound)) {
        return Ok(None);
    }
    let load = || {
        let old = earlier.root(&with_new_downloads(analysis)?);
        old.map_err(|error| Failure::new(format!("the earlier version {error}")))
    };
    let missing = missing_calls(&registries.complete(load, run, time_limit(analysis))?, registries);
    Ok((!missing.is_empty()).then(|| format!("In the earlier version, {}.", explain(&missing))))
}

/// A call's address, and why it has no module.
type MissingCall = (String, Setback);

fn missing_calls(root: &Root, registries: &Registries) -> Vec<MissingCall> {
    let missing = root.tree.missing_modules().map(|(caller, cause)| {
        let mut calls = root.tree[caller].registry_calls.iter();
        let call = calls.find(|(name, _)| name.to_string() == cause.subject());
        let setback = call.and_then(|(_, call)| registries.setback(call));
        let setback =
            setback.unwrap_or_else(|| Setback::for_engine("only an engine can fetch its source"));
        (root.tree.prefix(caller) + cause.subject(), setback)
    });
    missing.collect()
}

/// Gives one line for each reason.
fn explain(missing: &[MissingCall]) -> String {
    let reasons = missing.iter().map(|(_, setback)| &setback.message).unique();
    let mut lines = reasons.map(|reason| {
        let calls = missing.iter().filter(|(_, setback)| setback.message == *reason).collect_vec();
        let addresses = calls.iter().map(|(address, _)| format!("`{address}`")).join(", ");
        format!(
            "{addresses} {} not downloaded: {reason}",
            if calls.len() == 1 { "is" } else { "are" }
        )
    });
    lines.join("\n")
}

fn success(root: &Root, registries: &Registries) -> String {
    let cached = root.tree.registry_calls().filter(|(.., it)| it.is_cached());
    match cached.filter_map(|(.., call)| registries.setback(call)).next() {
        None if root.tree.nodes().iter().all(|it| !it.is_downloaded) => {
            format!("`{}` has no module to download.", name_of(root))
        }
        None => format!("The modules of `{}` are downloaded.", name_of(root)),
        Some(Setback { message, .. }) => {
            format!(
                "The modules of `{}` are in the cache, but may be out of date: {message}.",
                name_of(root)
            )
        }
    }
}
