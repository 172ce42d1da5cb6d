//! Which folders' analyses read a path.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::workspace::{
    snapshot::Reads,
    watch::{Change, ChangeKind},
};

/// The inverse of every folder's [`Reads`].
#[derive(Default)]
pub(super) struct Readers {
    of_paths: Index,
    of_listings: Index,
}

/// Pairs of what was read and who read it.
#[derive(Default)]
struct Index(BTreeSet<(PathBuf, Arc<Path>)>);

impl Readers {
    pub(super) fn replace(&mut self, reader: &Path, old: &Reads, new: &Reads) {
        let reader = Arc::from(reader);
        self.of_paths.replace(&reader, &old.paths, &new.paths);
        self.of_listings.replace(&reader, &old.listed_folders, &new.listed_folders);
    }

    pub(super) fn of_file<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Path> {
        self.of_paths.at(path).map(|reader| &**reader)
    }

    /// Agrees with [`Reads::is_affected_by`]. A folder may be listed twice.
    pub(super) fn affected_by(&self, change: &Change) -> Vec<Arc<Path>> {
        let path = &change.path;
        match change.kind {
            ChangeKind::Content => self.of_paths.at(path).cloned().collect(),
            ChangeKind::Entry => {
                let listers = path.parent().into_iter().flat_map(|it| self.of_listings.at(it));
                let below =
                    self.of_paths.at_or_below(path).chain(self.of_listings.at_or_below(path));
                below.chain(listers).cloned().collect()
            }
        }
    }
}

impl Index {
    fn replace(&mut self, reader: &Arc<Path>, old: &BTreeSet<PathBuf>, new: &BTreeSet<PathBuf>) {
        let pair = |path: &PathBuf| (path.clone(), Arc::clone(reader));
        for gone in old.difference(new) {
            self.0.remove(&pair(gone));
        }
        self.0.extend(new.difference(old).map(pair));
    }

    fn at<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Arc<Path>> {
        self.starting_at(path).map_while(move |(read, reader)| (read == path).then_some(reader))
    }

    fn at_or_below<'a>(&'a self, top: &'a Path) -> impl Iterator<Item = &'a Arc<Path>> {
        self.starting_at(top)
            .map_while(move |(read, reader)| read.starts_with(top).then_some(reader))
    }

    fn starting_at(&self, path: &Path) -> impl Iterator<Item = &(PathBuf, Arc<Path>)> + use<'_> {
        self.0.range((path.to_owned(), Arc::from(Path::new("")))..)
    }
}
