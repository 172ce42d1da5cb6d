//! The files of variables and of tests, which an engine reads when a command names them.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use itertools::Itertools;

use super::Root;
use crate::{
    build::{EntryKind, Node, file_names, holds_configuration},
    model::{File, FileKind, is_skipped_folder},
};

/// The files of the node's folder, those that only the other engine reads included, and the files
/// of variables that apply to it.
pub(crate) fn files_of(root: &Root, node: &Node) -> Vec<Arc<File>> {
    let mut files = node.module.files.clone();
    if node.module.kind.is_companion() {
        return files;
    }
    files.extend(root.variable_files().filter(|_| node.caller.is_none()).cloned());
    let folder = &node.module.folder;
    let entries = root.files.list(folder).unwrap_or_default();
    for path in file_names(&entries).into_iter().map(|name| folder.join(name)) {
        if FileKind::of(&path).is_some_and(|it| !it.is_companion())
            && files.iter().all(|file| file.path() != path)
        {
            files.push(root.files.file(&path));
        }
    }
    files
}

/// Returns [`files_of`] the node, and the files of variables in folders such as `env`.
pub(crate) fn files_and_inputs_of(root: &Root, node: &Node) -> Vec<Arc<File>> {
    if node.module.kind.is_companion() {
        return files_of(root, node);
    }
    let below = loose_files(root, &node.module.folder, usize::MAX).into_iter();
    let below = below.filter(|path| is_variables(path)).map(|path| root.files.file(&path));
    files_of(root, node).into_iter().chain(below).unique_by(|it| it.path().to_owned()).collect()
}

/// Files of variables near the root that are in no module, so that any root may be given them.
pub(crate) fn stray_inputs(root: &Root) -> Vec<Arc<File>> {
    const DEPTH: usize = 2;

    let above = root
        .folder()
        .ancestors()
        .skip(1)
        .take_while(|it| holds_configuration(&*root.files, it) == Some(false));
    let paths = above.flat_map(|folder| loose_files(root, folder, DEPTH)).unique();
    paths.filter(|path| is_variables(path)).map(|path| root.files.file(&path)).collect()
}

/// The tests that may run the node's module, each with the folder that they are run in.
pub(crate) fn tests_of<'a>(root: &Root, node: &'a Node) -> Vec<(&'a Path, Arc<File>)> {
    let mut found = Vec::new();
    for folder in node.module.folder.ancestors().filter(|_| !node.module.kind.is_companion()) {
        let Some(is_module) = holds_configuration(&*root.files, folder) else { break };
        let depth = if folder == node.module.folder { usize::MAX } else { 1 };
        let paths = if is_module { loose_files(root, folder, depth) } else { Vec::new() };
        found.extend(paths.iter().filter(|it| is_test(it)).map(|it| (folder, root.files.file(it))));
    }
    found
}

fn is_variables(path: &Path) -> bool {
    FileKind::of(path) == Some(FileKind::Variables)
}

fn is_test(path: &Path) -> bool {
    matches!(FileKind::of(path), Some(FileKind::Test | FileKind::Mock))
}

/// The files in a folder and down to `depth` below it, but for those of other modules.
fn loose_files(root: &Root, top: &Path, depth: usize) -> Vec<PathBuf> {
    let (mut files, mut pending) = (Vec::new(), vec![(top.to_owned(), depth)]);
    while let Some((folder, depth)) = pending.pop() {
        for entry in root.files.list(&folder).unwrap_or_default().iter() {
            let path = folder.join(&entry.name);
            let is_skipped = is_skipped_folder(&entry.name);
            if entry.kind == EntryKind::File {
                files.push(path);
            } else if depth > 0
                && !is_skipped
                && holds_configuration(&*root.files, &path) == Some(false)
            {
                // Links can loop.
                pending.push((path, if entry.is_link { 0 } else { depth - 1 }));
            }
        }
    }
    files
}
