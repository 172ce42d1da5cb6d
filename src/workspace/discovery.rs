//! Finds the folders that hold configuration.

use std::{
    collections::BTreeSet,
    ffi::OsStr,
    path::{Path, PathBuf},
};

use ignore::DirEntry;

use super::Disk;
use crate::config::FileKind;

#[derive(Debug, Default)]
pub(crate) struct Discovery {
    /// Those with a configuration file, and those that cannot be listed and so may have one.
    pub(crate) modules: BTreeSet<PathBuf>,
    /// Every folder that was looked into.
    pub(super) visited: BTreeSet<PathBuf>,
}

/// `top` is canonical, and links are not followed, so the results are canonical too.
pub(crate) fn discover(top: &Path) -> Discovery {
    let mut discovery = Discovery::default();
    discovery.walk(top, None, &Disk::default());
    discovery
}

impl Discovery {
    /// With `only`, looks into no other folder directly in `top`. Starting there instead would not
    /// tell whether Git ignores it.
    pub(super) fn walk(&mut self, top: &Path, only: Option<&Path>, disk: &Disk) {
        let only = only.map(Path::to_owned);
        let is_left_out = move |entry: &DirEntry| {
            entry.depth() == 1
                && is_folder(entry)
                && only.as_ref().is_some_and(|it| it != entry.path())
        };
        disk.watch(top);
        let walk = ignore::WalkBuilder::new(top)
            .hidden(false)
            .ignore(false)
            .filter_entry(move |entry| !is_skipped(entry.file_name()) && !is_left_out(entry))
            .build();
        for entry in walk {
            match entry {
                Ok(entry) if is_folder(&entry) => {
                    disk.watch(entry.path());
                    self.visited.insert(entry.into_path());
                }
                Ok(entry) if FileKind::of(entry.path()) == Some(FileKind::Configuration) => {
                    self.modules.extend(entry.path().parent().map(Path::to_owned));
                }
                Ok(_) => {}
                Err(error) => self.modules.extend(unlisted_folder(&error)),
            }
        }
    }
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|it| it.is_dir())
}

pub(crate) fn is_skipped(folder_name: &OsStr) -> bool {
    [".terraform", ".git", "node_modules"].iter().any(|skipped| folder_name == *skipped)
}

fn unlisted_folder(error: &ignore::Error) -> Option<PathBuf> {
    match error {
        ignore::Error::WithDepth { err, .. } => unlisted_folder(err),
        ignore::Error::WithPath { path, .. } => path.is_dir().then(|| path.clone()),
        _ => None,
    }
}
