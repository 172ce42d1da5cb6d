//! The first answer for each path, which stays, so that an analysis sees one version of each file.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
    sync::Arc,
};

use rustc_hash::FxHashMap;

use crate::{
    build::{FolderEntry, Listing},
    model::{File, FileSelection, ReadError},
};

pub(super) type Pinned<T> = FxHashMap<PathBuf, T>;

#[derive(Default)]
pub(super) struct Pins {
    /// Where a path leads once its links are followed.
    pub(super) targets: Pinned<Result<PathBuf, ReadError>>,
    pub(super) listings: Pinned<Result<Arc<[FolderEntry]>, ReadError>>,
    /// The files of a listing that Terraform reads. Each test of a module asks for them again.
    pub(super) terraform_files: Pinned<Arc<FileSelection>>,
    pub(super) tofu_files: Pinned<Arc<FileSelection>>,
    pub(super) files: Pinned<Arc<File>>,
    pub(super) bytes: Pinned<Result<Arc<[u8]>, ReadError>>,
    pub(super) sizes: Pinned<Result<u64, ReadError>>,
    pub(super) version_lists: Pinned<Option<Arc<Listing>>>,
}

impl Pins {
    /// Whether a listing has shown the path to be there and no link, which saves asking the disk.
    pub(super) fn is_known_canonical(&self, path: &Path) -> bool {
        let listing = |folder| self.listings.get(folder).and_then(|it| it.as_ref().ok());
        let is_listed = |(entries, name): (&Arc<[FolderEntry]>, &OsStr)| {
            let index = entries.binary_search_by(|entry| OsStr::new(&entry.name).cmp(name));
            index.is_ok_and(|index| !entries[index].is_link)
        };
        listing(path).is_some()
            || path.parent().and_then(listing).zip(path.file_name()).is_some_and(is_listed)
    }
}
