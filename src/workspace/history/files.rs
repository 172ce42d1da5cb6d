//! An earlier version's files, under the paths that they have today.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use gix::object::tree::EntryKind as GitKind;
use itertools::Itertools;

use super::{Earlier, Revision};
use crate::{
    build::{CachedSchema, Edition, EntryKind, Files, FolderEntry, file_names},
    coder::Root,
    model::{File, FileSelection, MAX_FILE_SIZE, Module, ReadError},
    text::{Source, without_dots},
    workspace::{Snapshot, discovery::tracked_files},
};

const MAX_LINKS: usize = 40;

pub(super) struct EarlierFiles {
    earlier: Earlier,
    /// For an earlier version in a folder.
    disk: Snapshot,
    today: Arc<dyn Files>,
    /// What is no part of any version: downloaded modules, and variables that Git does not track.
    unversioned: Vec<PathBuf>,
}

impl EarlierFiles {
    pub(super) fn new(earlier: Earlier, new: &Root) -> EarlierFiles {
        let mut readable = vec![earlier.old_top.clone()];
        readable.extend(new.tree.distinct_nodes().map(|it| earlier.old_path(&it.module.folder)));
        let disk = Snapshot::new(Arc::default(), readable);
        let mut unversioned = Vec::new();
        if earlier.revision.is_some() && new.variable_files().next().is_some() {
            let tracked = tracked_files(new.folder(), |_| true).unwrap_or_default();
            let paths = new.variable_files().map(|it| it.path().to_owned());
            unversioned.extend(paths.filter(|it| !tracked.contains(it)));
        }
        let downloads = without_dots(&new.data_folder());
        if earlier.revision.is_some() || disk.list(&earlier.old_path(&downloads)).is_err() {
            unversioned.push(downloads);
        }
        EarlierFiles { earlier, disk, today: Arc::clone(&new.files), unversioned }
    }

    /// Asks the disk, or else Git.
    fn read<T>(
        &self,
        path: &Path,
        of_disk: fn(&dyn Files, &Path) -> Result<T, ReadError>,
        of_git: fn(gix::Object<'_>) -> Result<T, ReadError>,
    ) -> Result<T, ReadError> {
        let (path, old) = (without_dots(path), self.earlier.old_path(path));
        match &self.earlier.revision {
            _ if self.unversioned.iter().any(|it| path.starts_with(it)) => {
                of_disk(&*self.today, &path)
            }
            None => of_disk(&self.disk, &old),
            Some(revision) => {
                let repository = revision.repository.to_thread_local();
                of_git(revision.find(&repository, old)?)
            }
        }
    }
}

impl Revision {
    /// Follows links, as far as they stay in the tree.
    fn find<'r>(
        &self,
        repository: &'r gix::Repository,
        mut path: PathBuf,
    ) -> Result<gix::Object<'r>, ReadError> {
        'links: for _ in 0..MAX_LINKS {
            let inside = path
                .strip_prefix(&self.work_tree)
                .map_err(|_| ReadError::OutsideWorkspace)?
                .to_owned();
            let (mut object, mut folder) =
                (repository.find_object(self.tree).map_err(failure)?, self.work_tree.clone());
            let mut names = inside.iter();
            while let Some(name) = names.next() {
                let tree = object.try_into_tree().map_err(|_| ReadError::NotFound)?;
                let entry = tree.find_entry(name.as_encoded_bytes()).ok_or(ReadError::NotFound)?;
                if entry.kind() == GitKind::Commit {
                    return Err(ReadError::Io("it is in a Git submodule".to_owned()));
                } else if repository.find_header(entry.object_id()).map_err(failure)?.size()
                    > MAX_FILE_SIZE
                {
                    return Err(ReadError::TooLarge);
                }
                object = repository.find_object(entry.object_id()).map_err(failure)?;
                if entry.kind() == GitKind::Link {
                    path = without_dots(
                        &folder.join(&*String::from_utf8_lossy(&object.data)).join(names.as_path()),
                    );
                    continue 'links;
                }
                folder.push(name);
            }
            return Ok(object);
        }
        Err(ReadError::NotRegular)
    }
}

fn failure(error: impl ToString) -> ReadError {
    ReadError::Io(error.to_string())
}

fn entries(object: gix::Object<'_>) -> Result<Arc<[FolderEntry]>, ReadError> {
    let tree = object.try_into_tree().map_err(|_| ReadError::NotFound)?;
    let entries = tree.iter().flatten().map(|it| FolderEntry {
        name: it.filename().to_string(),
        kind: if matches!(it.kind(), GitKind::Tree | GitKind::Commit) {
            EntryKind::Folder
        } else {
            EntryKind::File
        },
        is_link: it.kind() == GitKind::Link,
    });
    Ok(entries.collect())
}

impl Files for EarlierFiles {
    fn module(&self, folder: &Path, reads_tofu_files: bool) -> Result<Arc<Module>, ReadError> {
        let entries = self.list(folder)?;
        let FileSelection { counted, hidden } =
            FileSelection::new(&file_names(&entries), reads_tofu_files);
        let files = counted.iter().map(|name| self.file(&folder.join(name))).collect();
        Ok(Module::new(folder, files, hidden).into())
    }

    fn follow_source(&self, caller: &Path, source: &str) -> Result<PathBuf, ReadError> {
        if self.earlier.revision.is_none() {
            // It lets a module beside the old folder be read.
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
        let of_git = |it: gix::Object<'_>| {
            Ok(it.try_into_blob().map_err(|_| ReadError::NotRegular)?.data[..].into())
        };
        self.read(path, |files, it| files.bytes(it), of_git)
    }

    fn size(&self, path: &Path) -> Result<u64, ReadError> {
        Ok(self.bytes(path)?.len() as u64)
    }

    fn list(&self, folder: &Path) -> Result<Arc<[FolderEntry]>, ReadError> {
        let versioned = self.read(folder, |files, it| files.list(it), entries)?;
        let today = self.today.list(folder).unwrap_or_default();
        let others = today.iter().filter(|it| self.unversioned.contains(&folder.join(&it.name)));
        let all = versioned.iter().chain(others).cloned().sorted_by(|a, b| a.name.cmp(&b.name));
        Ok(all.dedup_by(|a, b| a.name == b.name).collect())
    }

    fn cached_schema(
        &self,
        provider: &str,
        fits: &dyn Fn(&Edition) -> bool,
    ) -> Option<CachedSchema> {
        self.today.cached_schema(provider, fits)
    }
}
