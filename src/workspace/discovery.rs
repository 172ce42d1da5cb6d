//! Finds the folders that hold configuration.

use std::{
    collections::BTreeSet,
    ffi::OsStr,
    path::{Path, PathBuf},
};

use crate::config::FileKind;

#[derive(Debug, Default)]
pub(crate) struct Discovery {
    /// Those with a configuration file, and those that cannot be listed and so may have one.
    pub(crate) modules: BTreeSet<PathBuf>,
    /// Every folder that was looked into.
    pub(crate) visited: Vec<PathBuf>,
}

/// `top` is canonical, and links are not followed, so the results are canonical too.
pub(crate) fn discover(top: &Path) -> Discovery {
    let walk = ignore::WalkBuilder::new(top)
        .hidden(false)
        .ignore(false)
        .filter_entry(|entry| !is_skipped(entry.file_name()))
        .build();
    let mut discovery = Discovery::default();
    for entry in walk {
        match entry {
            Ok(entry) if entry.file_type().is_some_and(|it| it.is_dir()) => {
                discovery.visited.push(entry.into_path())
            }
            Ok(entry) if FileKind::of(entry.path()) == Some(FileKind::Configuration) => {
                discovery.modules.extend(entry.path().parent().map(Path::to_owned));
            }
            Ok(_) => {}
            Err(error) => discovery.modules.extend(unlisted_folder(&error)),
        }
    }
    discovery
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
