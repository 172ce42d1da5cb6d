//! One analysis's view of the disk: it records what is read, and keeps to the workspace.
//!
//! A repository is not trusted. A path counts as inside only after its links are followed.

mod heredocs;

use std::{
    collections::BTreeSet,
    path::{Component, Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, OnceLock},
};

use rustc_hash::FxHashMap;

use super::{
    Disk,
    disk::read_error,
    lock,
    watch::{Change, ChangeKind, at_or_below},
};
use crate::{
    build::{Files, FolderEntry, file_names},
    model::{File, FileSelection, Module, ReadError, is_configuration},
};

pub(crate) struct Snapshot {
    disk: Arc<Disk>,
    state: Arc<Mutex<State>>,
    /// One reading of a folder's files, which stands in for them while its errors are counted.
    on_trial: Option<Arc<Module>>,
    /// See [`crate::plan::hash_of_sources`].
    pub(crate) hash_of_sources: OnceLock<String>,
}

struct State {
    /// Canonical folders and files.
    readable: Vec<PathBuf>,
    listings: FxHashMap<PathBuf, Result<Arc<[FolderEntry]>, ReadError>>,
    /// A path is added before it is read, so that no change falls between the two.
    reads: Reads,
}

/// The paths that an analysis looked at, those that were not there included.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Reads {
    pub(crate) paths: BTreeSet<PathBuf>,
    pub(crate) listed_folders: BTreeSet<PathBuf>,
}

impl Reads {
    pub(super) fn is_affected_by(&self, change: &Change) -> bool {
        let holds = |set| at_or_below(set, &change.path).next().is_some();
        match change.kind {
            ChangeKind::Content => self.paths.contains(&change.path),
            ChangeKind::Entry => {
                holds(&self.paths)
                    || holds(&self.listed_folders)
                    || change.path.parent().is_some_and(|it| self.listed_folders.contains(it))
            }
        }
    }
}

impl Snapshot {
    pub(crate) fn new(disk: Arc<Disk>, readable: Vec<PathBuf>) -> Snapshot {
        let state = State { readable, listings: FxHashMap::default(), reads: Reads::default() };
        let state = Arc::new(Mutex::new(state));
        Snapshot { disk, state, on_trial: None, hash_of_sources: OnceLock::new() }
    }

    pub(crate) fn reads(&self) -> Reads {
        self.state().reads.clone()
    }

    pub(super) fn is_affected_by(&self, change: &Change) -> bool {
        self.state().reads.is_affected_by(change)
    }

    /// Makes the analysis depend on a path that is about to be read some other way.
    pub(crate) fn record(&self, path: &Path) {
        self.disk.watch(path.parent().unwrap_or(path));
        self.state().reads.paths.insert(path.to_owned());
    }

    /// Lets what is at or below a canonical path be read.
    pub(crate) fn admit(&self, path: PathBuf) {
        self.state().readable.push(path);
    }

    pub(super) fn is_file(&self, path: &Path) -> bool {
        self.record(path);
        self.disk.size(path).is_ok()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    fn is_readable(&self, canonical: &Path) -> bool {
        self.state().readable.iter().any(|readable| canonical.starts_with(readable))
    }

    fn list_canonical(&self, folder: &Path) -> Result<Arc<[FolderEntry]>, ReadError> {
        if let Some(listing) = self.state().listings.get(folder) {
            return listing.clone();
        }
        self.disk.watch(folder);
        self.state().reads.listed_folders.insert(folder.to_owned());
        let listing = self.disk.list(folder);
        self.state().listings.insert(folder.to_owned(), listing.clone());
        listing
    }

    /// Whether a listing has shown the path to be there and no link, which saves asking the disk.
    fn is_known_canonical(&self, path: &Path) -> bool {
        let state = self.state();
        let listing = |folder| state.listings.get(folder).and_then(|it| it.as_ref().ok());
        let is_listed = |entries: &Arc<[FolderEntry]>, name: &std::ffi::OsStr| {
            let index =
                entries.binary_search_by(|entry| std::ffi::OsStr::new(&entry.name).cmp(name));
            index.is_ok_and(|index| !entries[index].is_link)
        };
        listing(path).is_some()
            || path
                .parent()
                .and_then(listing)
                .zip(path.file_name())
                .is_some_and(|(entries, name)| is_listed(entries, name))
    }
}

impl Files for Snapshot {
    fn module(&self, folder: &Path, reads_tofu_files: bool) -> Result<Arc<Module>, ReadError> {
        if let Some(module) = self.on_trial.as_ref().filter(|it| it.folder == folder) {
            return Ok(Arc::clone(module));
        }
        let entries = self.list_canonical(folder)?;
        let FileSelection { counted, hidden } =
            FileSelection::new(&file_names(&entries), reads_tofu_files);
        let files = counted.iter().map(|name| self.file(&folder.join(name))).collect();
        let module = self.disk.module(folder, files, hidden);
        Ok(if self.on_trial.is_some() {
            module
        } else {
            self.likelier_reading(module, reads_tofu_files)
        })
    }

    fn follow_source(&self, caller: &Path, source: &str) -> Result<PathBuf, ReadError> {
        let folder = without_dots(&caller.join(source.replace('\\', "/")));
        match self.canonical(&folder) {
            Err(ReadError::OutsideWorkspace) => {}
            inside => return inside,
        }
        // A module beside the workspace is the template's own, by its path or through a link. A
        // folder above it is not taken for one, or `../../..` would open the machine to `file()`.
        let folder = dunce::canonicalize(&folder).map_err(read_error)?;
        let entries = self.list_canonical(&folder)?;
        let configuration: Vec<_> = entries
            .iter()
            .filter(|it| is_configuration(&it.name))
            .map(|it| folder.join(&it.name))
            .collect();
        if configuration.is_empty() {
            return Err(ReadError::OutsideWorkspace);
        }
        match caller.starts_with(&folder) {
            true => self.state().readable.extend(configuration),
            false => self.admit(folder.clone()),
        }
        Ok(folder)
    }

    fn canonical(&self, path: &Path) -> Result<PathBuf, ReadError> {
        let path = without_dots(path);
        self.record(&path);
        let target = if self.is_known_canonical(&path) {
            Ok(path.clone())
        } else {
            match dunce::canonicalize(&path).inspect(|target| self.record(target)) {
                _ if self.disk.buffer(&path).is_some() => Ok(path.clone()),
                Err(_) if !self.disk.unsaved_entries(&path).is_empty() => Ok(path.clone()),
                target => target.map_err(read_error),
            }
        };
        // Whether something outside exists is not told either.
        if self.is_readable(target.as_ref().unwrap_or(&path)) {
            target
        } else {
            Err(ReadError::OutsideWorkspace)
        }
    }

    fn file(&self, path: &Path) -> Arc<File> {
        match self.canonical(path) {
            Ok(target) => self.disk.file(path, &target),
            Err(error) => Arc::new(File::unreadable(path, error)),
        }
    }

    fn bytes(&self, path: &Path) -> Result<Vec<u8>, ReadError> {
        self.disk.read(&self.canonical(path)?)
    }

    fn size(&self, path: &Path) -> Result<u64, ReadError> {
        self.disk.size(&self.canonical(path)?)
    }

    fn list(&self, folder: &Path) -> Result<Arc<[FolderEntry]>, ReadError> {
        self.list_canonical(&self.canonical(folder)?)
    }
}

/// As the engines clean a path: by its text, before any link is followed.
pub(crate) fn without_dots(path: &Path) -> PathBuf {
    let mut clean = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(clean.pop()),
            other => clean.push(other),
        }
    }
    clean
}
