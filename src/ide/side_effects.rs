//! What an edit would change beyond the place where it is made.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Document, edited::edited, place, references::files_of};
use crate::{
    build::Vertex,
    coder::{Role, Root, update},
    model::{Declaration, Name, Reference, is_configuration},
    text::{Edit, relative_path},
};

/// Finds a resource that reads, however indirectly, a value that changes. Coder's resources do not
/// count, since they hold nothing that a build could lose.
pub(super) fn first_replaced(
    root: &Root,
    is_changed: impl Fn(Vertex, &Reference) -> bool,
) -> Result<Option<&Declaration>, String> {
    let graph = root.dependencies().ok_or("the template is too large to tell what follows")?;
    let mut seen = FxHashSet::default();
    let mut resources =
        graph.vertices().iter().filter(|it| it.declaration(root).name.is_foreign_resource());
    let replaced = resources.find(|it| graph.reads(root, **it, &is_changed, &mut seen));
    Ok(replaced.map(|it| &**it.declaration(root)))
}

/// Refuses edits that change an argument of a resource which outlives a stop, as when it holds a
/// hash of a script.
pub(super) fn refuse_changed_resources(
    document: &Document<'_>,
    edits: &[Edit],
) -> Result<(), String> {
    for root in document.roots.iter().filter(|it| !it.module().kind.is_companion()) {
        if let Some(outcome) = update::outcomes(root, &edited(root, edits)?).first() {
            let (address, at) = (&outcome.address, place(document, &outcome.old_place));
            return Err(format!("`{address}` at {at} rests on this text, and may be replaced"));
        }
    }
    Ok(())
}

/// Coder keeps a variable's value under its name, so after a rename the default takes its place.
pub(super) fn refuse_lost_value(
    document: &Document<'_>,
    variable: &Name,
    edits: &[Edit],
) -> Result<(), String> {
    let templates = document.roots.iter().filter(|it| it.role == Role::Template);
    for root in templates.filter(|it| it.module().get(variable).is_some()) {
        let outcomes = update::outcomes(root, &edited(root, edits)?);
        if let Some(outcome) = outcomes.iter().find(|it| it.stake != update::Stake::Nothing) {
            let (address, at) = (&outcome.address, place(document, &outcome.old_place));
            return Err(format!(
                "a value that was pushed for `{variable}` would be lost, and `{address}` at {at} rests on it; \
                 set it in `terraform.tfvars` first"
            ));
        }
    }
    Ok(())
}

/// Refuses to change a file that a link makes part of a second module, for which nobody checked.
pub(super) fn refuse_linked_files(document: &Document<'_>, edits: &[Edit]) -> Result<(), String> {
    let changed = edits.iter().map(|it| &it.span).unique_by(|span| span.path());
    let changed = changed.filter(|span| is_configuration(span.path()));
    let changed = changed.collect_vec();
    if changed.is_empty() {
        return Ok(());
    }
    let nodes = document
        .roots
        .iter()
        .flat_map(|&root| root.tree.distinct_nodes().map(move |it| (root, it)));
    let mut modules = Vec::new();
    for (root, node) in nodes.filter(|it| !it.1.is_downloaded).unique_by(|it| &it.1.module.folder) {
        let paths = files_of(root, node).into_iter().map(|file| file.path().to_owned());
        let targets: FxHashMap<PathBuf, PathBuf> =
            paths.map(|path| (path.clone(), real_path(root, &path))).collect();
        modules.push((root.role.has_unknown_caller() && node.caller.is_none(), targets));
    }
    for span in changed {
        let Some((_, own)) = modules.iter().find(|it| it.1.contains_key(span.path())) else {
            continue;
        };
        for (is_unused, other) in &modules {
            // A folder that only stores what this module links to is no second module.
            if *is_unused && other.values().all(|target| own.values().contains(target)) {
                continue;
            }
            let twins = other.iter().filter(|it| it.0 != span.path() && *it.1 == own[span.path()]);
            if let Some(twin) = twins.map(|it| it.0).min() {
                let (at, twin) =
                    (place(document, span), relative_path(twin, document.root().folder()));
                return Err(format!(
                    "{at} is also `{twin}`, through a link, and would change there too"
                ));
            }
        }
    }
    Ok(())
}

pub(super) fn real_path(root: &Root, path: &Path) -> PathBuf {
    root.files.canonical(path).unwrap_or_else(|_| path.to_owned())
}
