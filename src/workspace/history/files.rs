//! An earlier version's files, under the paths that they have today.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use dashmap::DashMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use semver::Version;

use super::{Checkout, Earlier, conversion::checked_out, revision::Found};
use crate::{
    build::{CachedSchema, Edition, Files, FolderEntry, Listing, file_names, is_in_module_cache},
    coder::Root,
    model::{File, FileSelection, Module, Package, ReadError},
    text::{Source, without_dots},
    workspace::Snapshot,
};

type Entries = Result<Arc<[FolderEntry]>, ReadError>;

pub(super) struct EarlierFiles {
    earlier: Earlier,
    /// The files of an earlier version that is a folder on disk.
    disk: Snapshot,
    today: Arc<dyn Files>,
    /// The paths that belong to no version: downloaded modules, and variables that Git does not
    /// track.
    unversioned: Vec<PathBuf>,
    listings: DashMap<PathBuf, Entries, FxBuildHasher>,
}

impl EarlierFiles {
    pub(super) fn new(earlier: Earlier, new: &Root) -> EarlierFiles {
        let mut readable = vec![earlier.old_top.clone()];
        readable.extend(new.tree.distinct_nodes().map(|it| earlier.old_path(&it.module.folder)));
        let disk = Snapshot::new(Arc::default(), readable);
        let mut unversioned = Vec::new();
        if earlier.revision.is_some()
            && new.variable_files().next().is_some()
            && let Ok(checkout) = Checkout::around(new.folder())
        {
            let paths = new.variable_files().map(|it| it.path().to_owned());
            unversioned.extend(paths.filter(|it| checkout.tracks(it) == Ok(false)));
        }
        let downloads = without_dots(&new.data_folder());
        if earlier.revision.is_some() || disk.list(&earlier.old_path(&downloads)).is_err() {
            unversioned.push(downloads);
        }
        let today = Arc::clone(&new.files);
        EarlierFiles { earlier, disk, today, unversioned, listings: DashMap::default() }
    }

    fn is_unversioned(&self, path: &Path) -> bool {
        is_in_module_cache(path) || self.unversioned.iter().any(|it| path.starts_with(it))
    }

    fn list_anew(&self, folder: &Path) -> Entries {
        let today = self.today.list(folder).unwrap_or_default();
        // A path that Git knows nothing of is listed, so that reading it fails with that reason.
        let of_git = |found: Found| {
            let mut entries = found.entries()?;
            for entry in today.iter() {
                if found.may_have_had(entry)? {
                    entries.push(entry.clone());
                }
            }
            Ok(entries.into())
        };
        let versioned = self.read(folder, |files, it| files.list(it), of_git)?;
        let others = today.iter().filter(|it| self.unversioned.contains(&folder.join(&it.name)));
        let all = versioned.iter().chain(others).cloned().sorted_by(|a, b| a.name.cmp(&b.name));
        Ok(all.dedup_by(|a, b| a.name == b.name).collect())
    }

    /// Reads a path from the disk or from Git, whichever holds its earlier version.
    fn read<T>(
        &self,
        path: &Path,
        of_disk: fn(&dyn Files, &Path) -> Result<T, ReadError>,
        of_git: impl FnOnce(Found) -> Result<T, ReadError>,
    ) -> Result<T, ReadError> {
        let (path, old) = (without_dots(path), self.earlier.old_path(path));
        match &self.earlier.revision {
            _ if self.is_unversioned(&path) => of_disk(&*self.today, &path),
            None => of_disk(&self.disk, &old),
            Some(revision) => of_git(revision.find(old)?),
        }
    }
}

impl Files for EarlierFiles {
    fn module(&self, folder: &Path, reads_tofu_files: bool) -> Result<Arc<Module>, ReadError> {
        if self.is_unversioned(folder) {
            return self.today.module(folder, reads_tofu_files);
        }
        let entries = self.list(folder)?;
        let FileSelection { counted, hidden } =
            FileSelection::new(&file_names(&entries), reads_tofu_files);
        let files = counted.iter().map(|name| self.file(&folder.join(name))).collect();
        Ok(Module::new(folder, files, hidden).into())
    }

    fn follow_source(&self, caller: &Path, source: &str) -> Result<PathBuf, ReadError> {
        if self.earlier.revision.is_none() {
            // Following the source makes a module beside the old folder readable.
            drop(self.disk.follow_source(&self.earlier.old_path(caller), source));
        }
        self.canonical(&caller.join(source.replace('\\', "/")))
    }

    fn canonical(&self, path: &Path) -> Result<PathBuf, ReadError> {
        self.read(path, |files, it| files.canonical(it).map(drop), |_| Ok(()))?;
        Ok(without_dots(path))
    }

    fn file(&self, path: &Path) -> Arc<File> {
        Arc::new(match self.bytes(path) {
            Ok(bytes) => File::parse(Source::from_bytes(path, bytes.to_vec())),
            Err(error) => File::unreadable(path, error),
        })
    }

    fn bytes(&self, path: &Path) -> Result<Arc<[u8]>, ReadError> {
        let of_git = |found| {
            let place = self.today.canonical(path).unwrap_or_else(|_| without_dots(path));
            Ok(checked_out(&found, &place, self.today.bytes(path).ok().as_deref())?.into())
        };
        self.read(path, |files, it| files.bytes(it), of_git)
    }

    fn size(&self, path: &Path) -> Result<u64, ReadError> {
        Ok(self.bytes(path)?.len() as u64)
    }

    fn list(&self, folder: &Path) -> Entries {
        self.listings.get(folder).map(|it| it.clone()).unwrap_or_else(|| {
            let entries = self.list_anew(folder);
            self.listings.insert(folder.to_owned(), entries.clone());
            entries
        })
    }

    fn cached_schema(
        &self,
        provider: &str,
        fits: &dyn Fn(&Edition) -> bool,
    ) -> Option<CachedSchema> {
        self.today.cached_schema(provider, fits)
    }

    fn cached_listing(&self, package: &Package) -> Option<Arc<Listing>> {
        self.today.cached_listing(package)
    }

    fn cached_release(&self, package: &Package, version: &Version) -> Option<PathBuf> {
        self.today.cached_release(package, version)
    }
}
