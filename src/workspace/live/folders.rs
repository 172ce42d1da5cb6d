//! The folders that are followed: each that was discovered, or holds an open file.

use std::{
    mem,
    path::{Path, PathBuf},
    sync::Arc,
};

use rustc_hash::FxHashMap;

use super::readers::Readers;
use crate::{
    coder::Role,
    workspace::{Analysis, snapshot::Reads, watch::Change},
};

/// The state of each folder. It keeps `readers` the inverse of each folder's reads.
#[derive(Default)]
pub(super) struct Folders {
    all: FxHashMap<PathBuf, Folder>,
    readers: Readers,
}

#[derive(Default)]
pub(super) struct Folder {
    /// The role in which it was last analysed.
    pub(super) role: Option<Role>,
    /// The analysis is kept only for a folder in focus, since it holds every tree of the root.
    pub(super) analysis: Option<Arc<Analysis>>,
    /// The hash of the sources in which the engine found the errors that are shown.
    pub(super) failed_sources: Option<String>,
    reads: Reads,
}

impl Folder {
    pub(super) fn reads(&self) -> &Reads {
        &self.reads
    }
}

impl Folders {
    pub(super) fn get(&self, folder: &Path) -> Option<&Folder> {
        self.all.get(folder)
    }

    pub(super) fn get_mut(&mut self, folder: &Path) -> Option<&mut Folder> {
        self.all.get_mut(folder)
    }

    pub(super) fn paths(&self) -> Vec<PathBuf> {
        self.all.keys().cloned().collect()
    }

    pub(super) fn add(&mut self, folder: &Path) {
        self.all.insert(folder.to_owned(), Folder::default());
    }

    pub(super) fn remove(&mut self, folder: &Path) {
        self.replace_reads(folder, Reads::default());
        self.all.remove(folder);
    }

    /// Replaces a folder's reads, and returns the earlier ones if they differ.
    pub(super) fn replace_reads(&mut self, folder: &Path, reads: Reads) -> Option<Reads> {
        let entry = self.all.get_mut(folder).filter(|it| it.reads != reads)?;
        let old = mem::replace(&mut entry.reads, reads);
        self.readers.replace(folder, &old, &entry.reads);
        Some(old)
    }

    pub(super) fn readers_of<'a>(&'a self, file: &'a Path) -> impl Iterator<Item = &'a Path> {
        self.readers.of_file(file)
    }

    /// A folder may be listed twice.
    pub(super) fn affected_by(&self, change: &Change) -> Vec<Arc<Path>> {
        self.readers.affected_by(change)
    }
}
