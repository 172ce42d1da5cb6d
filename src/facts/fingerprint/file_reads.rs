//! The files behind `file()` and its kin.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
};

use itertools::Itertools;
use regex::bytes::Regex;

use super::digest::Hasher;
use crate::{
    build::{EntryKind, Evaluation, NodeId},
    coder::Root,
    eval::{Data, Value},
    model::{FileFunction, FileKind, ReadError},
    syntax::{Expr, ExprKind},
    text::{Source, relative_path},
};

/// Coder takes no template over 1 MiB, and these are hashed on each keystroke.
const MAX_BYTES: usize = 4 << 20;
const MAX_ENTRIES: usize = 2_000;

pub(super) enum Coverage {
    Hashed,
    /// An absolute path, which names something on the machine that plans.
    Provisioner,
    /// Only the plan knew the path.
    AnyFile,
}

/// Hashes what `expr` reads: a call of a [`FileFunction`], or else a path.
pub(super) fn add(
    hasher: &mut Hasher,
    evaluation: &Evaluation<'_>,
    node: NodeId,
    source: &Arc<Source>,
    expr: &Expr,
) -> Option<Coverage> {
    static FILE_CALL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)file[a-z0-9]*\s*\(").expect("the pattern is valid"));

    let (function, path) = match &expr.kind {
        ExprKind::Call(call) if let Some(function) = FileFunction::of(call) => {
            (function, call.arguments.first()?)
        }
        _ => (FileFunction::Content, expr),
    };
    if function == FileFunction::Listing {
        let listings = values(evaluation, node, source, expr);
        listings.iter().fold(hasher, Hasher::value);
        let is_known = listings.iter().all(|it| it.first_unknown().is_none());
        return Some(if is_known { Coverage::Hashed } else { Coverage::AnyFile });
    }
    let Some(paths) = paths(evaluation, node, source, path) else { return Some(Coverage::AnyFile) };
    let (root, mut reach) = (evaluation.configuration, Coverage::Hashed);
    for path in paths {
        if is_on_provisioner(&path) {
            reach = Coverage::Provisioner;
            continue;
        }
        match root.files.bytes(&root.folder().join(&*path)) {
            Ok(bytes) if function == FileFunction::Template && FILE_CALL.is_match(&bytes) => {
                reach = Coverage::AnyFile;
                hasher.add("file").add(bytes)
            }
            Ok(bytes) => hasher.add("file").add(bytes),
            Err(ReadError::NotFound) => hasher.add("no file"),
            Err(_) => return None,
        };
    }
    Some(reach)
}

fn is_on_provisioner(path: &str) -> bool {
    path.starts_with('~') || Path::new(path).has_root()
}

fn values(at: &Evaluation<'_>, node: NodeId, source: &Arc<Source>, expr: &Expr) -> Vec<Value> {
    let modules = at.instances_of_node(node);
    modules.iter().map(|module| at.frame(module).evaluate_expr(expr, source, "").value).collect()
}

fn paths(
    evaluation: &Evaluation<'_>,
    node: NodeId,
    source: &Arc<Source>,
    expr: &Expr,
) -> Option<Vec<Arc<str>>> {
    let text = |value: Value| match value.data {
        Data::String(text) => Some(Arc::from(&*text)),
        _ => None,
    };
    values(evaluation, node, source, expr).into_iter().map(text).dedup().collect()
}

/// Hashes the files of the template and of the module that Coder would upload, but not the
/// configuration, which has fingerprints of its own.
pub(super) fn add_any_file(hasher: &mut Hasher, root: &Root, node: NodeId) -> Option<()> {
    let own = &root.tree[node].module.folder;
    let mut pending = [root.folder(), own].into_iter().dedup().map(Path::to_owned).collect_vec();
    let (mut bytes_left, mut entries_left) = (MAX_BYTES, MAX_ENTRIES);
    while let Some(folder) = pending.pop() {
        let entries = root.files.list(&folder).ok()?;
        entries_left = entries_left.checked_sub(entries.len())?;
        for entry in entries.iter().filter(|it| !it.name.starts_with('.')) {
            let path = folder.join(&entry.name);
            if entry.kind == EntryKind::Folder {
                hasher.add(relative_path(&path, root.folder()));
                pending.push(path);
            } else if entry.kind == EntryKind::File
                && FileKind::of(&path).is_none_or(FileKind::is_companion)
            {
                let size = root.files.size(&path).ok()?.try_into().ok()?;
                bytes_left = bytes_left.checked_sub(size)?;
                hasher.add(relative_path(&path, root.folder()));
                hasher.add(root.files.bytes(&path).ok()?);
            }
        }
    }
    Some(())
}

/// The files and folders that the configuration's functions name, as far as it is known.
pub(crate) fn named_paths(root: &Root) -> Vec<PathBuf> {
    let (evaluation, mut named) = (root.evaluate(), Vec::new());
    for node in root.tree.nodes() {
        for file in &node.module.files {
            let mut found = Vec::new();
            file.body().for_each_expr(&mut |expr| {
                if let ExprKind::Call(call) = &expr.kind {
                    found.extend(FileFunction::of(call).and(call.arguments.first()));
                }
            });
            let known = found.iter().filter_map(|it| paths(&evaluation, node.id, &file.source, it));
            let own = known.flatten().filter(|path| !is_on_provisioner(path));
            named.extend(own.map(|path| root.folder().join(&*path)));
        }
    }
    named
}
