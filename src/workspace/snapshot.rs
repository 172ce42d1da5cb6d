//! One analysis's view of the disk: it records and pins what is read, and keeps to the workspace.
//!
//! A repository is not trusted. A path counts as inside only after its links are followed.

mod pins;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, OnceLock},
};

use ignore::gitignore::GitignoreBuilder;
use semver::Version;

use self::pins::{Pinned, Pins};
use super::{
    Disk,
    disk::read_error,
    lock,
    watch::{Change, ChangeKind, at_or_below},
};
use crate::{
    build::{CachedSchema, Edition, Files, FolderEntry, Listing, file_names},
    model::{File, FileKind, FileSelection, Module, Package, ReadError, is_code},
    syntax::TemplateFile,
    text::{Source, without_dots},
};

pub(crate) struct Snapshot {
    disk: Arc<Disk>,
    state: Mutex<Seen>,
    /// See [`super::hash_of_sources`].
    pub(super) hash_of_sources: OnceLock<String>,
}

#[derive(Default)]
struct Seen {
    /// The canonical folders and files that may be read.
    readable: Vec<PathBuf>,
    pins: Pins,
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
    pub(super) fn add(&mut self, other: &Reads) {
        self.paths.extend(other.paths.iter().cloned());
        self.listed_folders.extend(other.listed_folders.iter().cloned());
    }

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
        let state = Mutex::new(Seen { readable, ..Seen::default() });
        Snapshot { disk, state, hash_of_sources: OnceLock::new() }
    }

    /// Returns a snapshot that may read the same paths, and has read nothing yet.
    pub(crate) fn renewed(&self) -> Snapshot {
        Snapshot::new(Arc::clone(&self.disk), self.state().readable.clone())
    }

    /// Makes this snapshot return `file` for its path from now on.
    pub(super) fn pin_reading(&self, file: Arc<File>) {
        self.state().pins.files.insert(file.path().to_owned(), file);
    }

    /// Makes this snapshot use `source` for its file, whatever the buffer holds by now.
    pub(super) fn pin(&self, source: &Arc<Source>) {
        let path = source.path();
        let file = FileKind::of(path).map(|_| Arc::new(File::parse(Arc::clone(source))));
        let pins = &mut self.state().pins;
        pins.bytes.insert(path.to_owned(), Ok(source.text().as_bytes().into()));
        pins.files.extend(file.map(|it| (path.to_owned(), it)));
    }

    /// The folders of the schema cache and the module cache.
    pub(super) fn cache_folders(&self) -> impl Iterator<Item = &Path> {
        let schemas = self.disk.schemas.iter().map(|it| &*it.folder);
        schemas.chain(self.disk.modules.iter().map(|it| &*it.folder))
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

    pub(super) fn is_open(&self, path: &Path) -> bool {
        self.disk.open_buffer(path).is_some()
    }

    pub(super) fn is_file(&self, path: &Path) -> bool {
        self.record(path);
        self.pinned(|it| &mut it.sizes, path, || self.disk.size(path)).is_ok()
    }

    fn state(&self) -> MutexGuard<'_, Seen> {
        lock(&self.state)
    }

    fn is_readable(&self, canonical: &Path) -> bool {
        self.state().readable.iter().any(|readable| canonical.starts_with(readable))
    }

    fn pinned<T: Clone>(
        &self,
        kind: fn(&mut Pins) -> &mut Pinned<T>,
        path: &Path,
        read: impl FnOnce() -> T,
    ) -> T {
        if let Some(known) = kind(&mut self.state().pins).get(path) {
            return known.clone();
        }
        let found = read();
        kind(&mut self.state().pins).entry(path.to_owned()).or_insert(found).clone()
    }

    /// Whether a `.gitignore` of the checkout, or else of the workspace, excludes a folder.
    fn is_ignored(&self, folder: &Path) -> bool {
        let checkout = folder.ancestors().find(|it| it.join(".git").exists());
        let is_inside =
            |it: &&Path| checkout.map_or_else(|| self.is_readable(it), |top| it.starts_with(top));
        let mut verdicts = folder.ancestors().skip(1).take_while(is_inside).filter_map(|above| {
            let file = above.join(".gitignore");
            self.record(&file);
            // Git follows no link to such a file.
            let bytes = self.disk.read(&file).ok().filter(|_| !file.is_symlink())?;
            let mut patterns = GitignoreBuilder::new(above);
            for line in String::from_utf8_lossy(&bytes).lines() {
                // Git passes over a malformed pattern too.
                let _ = patterns.add_line(None, line);
            }
            let patterns = patterns.build().ok()?;
            let verdict = patterns.matched_path_or_any_parents(folder, true);
            (!verdict.is_none()).then(|| verdict.is_ignore())
        });
        verdicts.next().unwrap_or(false)
    }

    fn list_canonical(&self, folder: &Path) -> Result<Arc<[FolderEntry]>, ReadError> {
        self.disk.watch(folder);
        self.state().reads.listed_folders.insert(folder.to_owned());
        self.pinned(|it| &mut it.listings, folder, || self.disk.list(folder))
    }
}

impl Files for Snapshot {
    fn module(&self, folder: &Path, reads_tofu_files: bool) -> Result<Arc<Module>, ReadError> {
        let entries = self.list_canonical(folder)?;
        let select = || Arc::new(FileSelection::new(&file_names(&entries), reads_tofu_files));
        let selection = match reads_tofu_files {
            true => self.pinned(|it| &mut it.tofu_files, folder, select),
            false => self.pinned(|it| &mut it.terraform_files, folder, select),
        };
        let FileSelection { counted, hidden } = &*selection;
        let files = counted.iter().map(|name| self.file(&folder.join(name))).collect();
        Ok(self.disk.module(folder, files, hidden.clone()))
    }

    fn follow_source(&self, caller: &Path, source: &str) -> Result<PathBuf, ReadError> {
        let folder = without_dots(&caller.join(source.replace('\\', "/")));
        match self.canonical(&folder) {
            Err(ReadError::OutsideWorkspace) => {}
            // Where Git ignores the caller too, the pattern tells nothing of this folder.
            Err(ReadError::NotFound) if self.is_ignored(&folder) && !self.is_ignored(caller) => {
                return Err(ReadError::Ignored);
            }
            inside => return inside,
        }
        // A module beside the workspace is the template's own, by its path or through a link. A
        // folder above it is not taken for one, or `../../..` would open the machine to `file()`.
        let folder = dunce::canonicalize(&folder).map_err(read_error)?;
        let entries = self.list_canonical(&folder)?;
        let configuration: Vec<_> =
            entries.iter().filter(|it| is_code(&it.name)).map(|it| folder.join(&it.name)).collect();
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
        let target = if self.state().pins.is_known_canonical(&path) {
            Ok(path.clone())
        } else {
            let follow = || dunce::canonicalize(&path).map_err(read_error);
            match self.pinned(|it| &mut it.targets, &path, follow).inspect(|it| self.record(it)) {
                _ if self.disk.buffer(&path).is_some() => Ok(path.clone()),
                Err(_) if !self.disk.unsaved_entries(&path).is_empty() => Ok(path.clone()),
                target => target,
            }
        };
        // The error does not reveal whether a path outside exists.
        if self.is_readable(target.as_ref().unwrap_or(&path)) {
            target
        } else {
            Err(ReadError::OutsideWorkspace)
        }
    }

    fn file(&self, path: &Path) -> Arc<File> {
        match self.canonical(path) {
            Ok(target) => self.pinned(|it| &mut it.files, path, || self.disk.file(path, &target)),
            Err(error) => Arc::new(File::unreadable(path, error)),
        }
    }

    fn bytes(&self, path: &Path) -> Result<Arc<[u8]>, ReadError> {
        let path = &self.canonical(path)?;
        self.pinned(|it| &mut it.bytes, path, || self.disk.read(path).map(Arc::from))
    }

    fn template(&self, path: &Path) -> Result<Arc<TemplateFile>, ReadError> {
        Ok(self.disk.template(Source::from_bytes(path, self.bytes(path)?.to_vec())))
    }

    fn size(&self, path: &Path) -> Result<u64, ReadError> {
        let path = &self.canonical(path)?;
        self.pinned(|it| &mut it.sizes, path, || self.disk.size(path))
    }

    fn list(&self, folder: &Path) -> Result<Arc<[FolderEntry]>, ReadError> {
        self.list_canonical(&self.canonical(folder)?)
    }

    fn cached_schema(
        &self,
        provider: &str,
        fits: &dyn Fn(&Edition) -> bool,
    ) -> Option<CachedSchema> {
        let cache = self.disk.schemas.as_ref()?;
        cache.choose(&self.list_canonical(&cache.folder).ok()?, provider, fits)
    }

    fn cached_listing(&self, package: &Package) -> Option<Arc<Listing>> {
        let cache = self.disk.modules.as_ref()?;
        let path = cache.listing_path(package);
        self.record(&path);
        self.pinned(|it| &mut it.version_lists, &path, || cache.listing(package).map(Arc::new))
    }

    fn cached_release(&self, package: &Package, version: &Version) -> Option<PathBuf> {
        let entry = self.disk.modules.as_ref()?.entry(package, version);
        self.record(&entry.folder);
        let entry = entry.canonical().ok()?;
        self.admit(entry.folder.clone());
        entry.module_folder(&self.bytes(&entry.note_path()).ok()?)
    }
}

#[cfg(test)]
mod tests {
    use crate::fixture::Fixture;

    #[test]
    fn what_was_read_stays_as_it_was() {
        let fixture = Fixture::template("locals {}");
        fixture.write("run.sh", "old");
        let (files, script) =
            (fixture.analysis().root.files.clone(), fixture.folder.join("run.sh"));
        let read = || {
            (
                files.bytes(&script),
                files.size(&script),
                files.file(&fixture.folder.join("main.tf")).source.text().to_owned(),
            )
        };
        let before = read();
        fixture.write("run.sh", "newer");
        fixture.write("main.tf", "# changed");
        assert_eq!(read(), before);
        assert_eq!(before.1, Ok(3));
    }
}
