//! The open buffers, and the trees of files that are in use.
//!
//! A tree is reused only when the file's text is the same, so nothing here can go stale and
//! nothing needs invalidating. Trees are held weakly: they live as long as an analysis needs them.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::{Arc, Weak},
};

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use super::{FileId, ModuleCache, SchemaCache, drafts::Drafts, plans::ParsedPlans, watch::Watcher};
use crate::{
    build::{EntryKind, FolderEntry},
    model::{File, HiddenFile, MAX_FILE_SIZE, Module, ReadError},
    syntax::TemplateFile,
    text::{Source, common_start},
};

#[derive(Default)]
pub(crate) struct Disk {
    buffers: DashMap<PathBuf, Buffer, FxBuildHasher>,
    /// The texts that fixes would write. They win over buffers and files.
    drafts: Drafts,
    files: InUse<File>,
    templates: InUse<TemplateFile>,
    folders: InUse<Module>,
    pub(super) plans: Arc<ParsedPlans>,
    /// The cache of provider schemas, or `None` if cached schemas are not used.
    pub(super) schemas: Option<Arc<SchemaCache>>,
    pub(super) modules: Option<ModuleCache>,
    watcher: Option<Arc<Watcher>>,
}

type InUse<T> = DashMap<PathBuf, Weak<T>, FxBuildHasher>;

#[derive(Clone)]
struct Buffer {
    source: Arc<Source>,
    version: i32,
    /// The buffer's last text that matched the file on disk.
    saved: Option<Arc<Source>>,
    /// An unmodified buffer only mirrors its file, and is ignored once that is moved or deleted.
    is_modified: bool,
}

/// What the disk holds at a buffer's path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OnDisk {
    Same,
    Different,
    Nothing,
}

impl OnDisk {
    /// Editors change the encoding, the line ends and the last line of a file that they load.
    pub(super) fn compared_with(source: &Source) -> OnDisk {
        fn is_alike(file: &[u8], buffer: &[u8]) -> bool {
            let (file, buffer) = (file.trim_ascii_end(), buffer.trim_ascii_end());
            let (same, counts) =
                (common_start(file, buffer), |it: &&u8| it.is_ascii() && **it != b'\r');
            file[same..].iter().filter(counts).eq(buffer[same..].iter().filter(counts))
        }
        match read_file(source.path()) {
            Ok(bytes) if is_alike(&bytes, source.text().as_bytes()) => OnDisk::Same,
            Err(ReadError::NotFound) => OnDisk::Nothing,
            _ => OnDisk::Different,
        }
    }
}

impl Disk {
    pub(crate) fn with_caches(schemas: Option<SchemaCache>, modules: Option<ModuleCache>) -> Disk {
        Disk { schemas: schemas.map(Arc::new), modules, ..Disk::default() }
    }

    /// Returns a view with more drafts, and with the buffers as they are now.
    pub(super) fn with_drafts(&self, drafts: Drafts) -> Disk {
        Disk {
            buffers: self.buffers.clone(),
            drafts: self.drafts.clone().into_iter().chain(drafts).collect(),
            files: self.files.clone(),
            templates: self.templates.clone(),
            folders: self.folders.clone(),
            plans: Arc::clone(&self.plans),
            schemas: self.schemas.clone(),
            modules: self.modules.clone(),
            watcher: None,
        }
    }

    fn draft(&self, path: &Path) -> Option<&[u8]> {
        let file = (!self.drafts.is_empty()).then(|| FileId::of(path))?;
        self.drafts.get(&file).map(|it| &**it)
    }

    pub(super) fn watched_by(watcher: Arc<Watcher>) -> Disk {
        Disk {
            watcher: Some(watcher),
            ..Disk::with_caches(SchemaCache::of_user(), ModuleCache::of_user())
        }
    }

    /// This must be called before the folder is read, so that no change is missed in between.
    pub(super) fn watch(&self, folder: &Path) {
        if let Some(watcher) = &self.watcher {
            watcher.watch(folder);
        }
    }

    pub(super) fn watch_tree(&self, top: &Path) {
        if let Some(watcher) = &self.watcher {
            watcher.watch_tree(top);
        }
    }

    /// The source's path has a canonical folder. Tells whether the buffer has become modified, or
    /// ceased to be.
    pub(super) fn update_buffer(&self, source: Arc<Source>, version: i32, is_saved: bool) -> bool {
        let old = self.buffers.get(source.path()).map(|it| (it.saved.clone(), it.is_modified));
        let (saved, was_modified) = old.unwrap_or_default();
        let saved = if is_saved { Some(Arc::clone(&source)) } else { saved };
        let is_modified = saved.as_ref().is_none_or(|it| it.text() != source.text());
        self.buffers
            .insert(source.path().to_owned(), Buffer { source, version, saved, is_modified });
        is_modified != was_modified
    }

    #[cfg(fuzzing)]
    pub(crate) fn set_buffer(&self, source: Arc<Source>) {
        self.update_buffer(source, 0, false);
    }

    pub(crate) fn close_buffer(&self, path: &Path) {
        self.buffers.remove(path);
    }

    /// Returns the open buffer and its version, even if the analysis ignores that buffer.
    pub(super) fn open_buffer(&self, path: &Path) -> Option<(Arc<Source>, i32)> {
        self.buffers.get(path).map(|it| (Arc::clone(&it.source), it.version))
    }

    pub(crate) fn buffer(&self, path: &Path) -> Option<Arc<Source>> {
        let (source, is_modified) =
            self.buffers.get(path).map(|it| (Arc::clone(&it.source), it.is_modified))?;
        (is_modified || path.is_file()).then_some(source)
    }

    pub(super) fn read(&self, path: &Path) -> Result<Vec<u8>, ReadError> {
        if let Some(draft) = self.draft(path) {
            return Ok(draft.into());
        }
        match self.buffer(path) {
            Some(it) if it.text().len() as u64 > MAX_FILE_SIZE => Err(ReadError::TooLarge),
            Some(buffer) => Ok(buffer.text().into()),
            None => read_file(path),
        }
    }

    pub(super) fn size(&self, path: &Path) -> Result<u64, ReadError> {
        if let Some(draft) = self.draft(path) {
            return Ok(draft.len() as u64);
        }
        self.buffer(path).map_or_else(|| file_size(path), |it| Ok(it.text().len() as u64))
    }

    /// Returns the file known as `path`, whose text is at `target`. The two differ for a link.
    pub(super) fn file(&self, path: &Path, target: &Path) -> Arc<File> {
        let bytes = match self.read(if self.buffer(path).is_some() { path } else { target }) {
            Ok(bytes) => bytes,
            Err(error) => return Arc::new(File::unreadable(path, error)),
        };
        let source = Source::from_bytes(path, bytes);
        reused(&self.files, path, source, |it, new| it.source.is_like(new), File::parse)
    }

    pub(super) fn template(&self, source: Arc<Source>) -> Arc<TemplateFile> {
        let is_unchanged = |it: &TemplateFile, new: &Arc<Source>| it.source.is_like(new);
        reused(
            &self.templates,
            source.path(),
            Arc::clone(&source),
            is_unchanged,
            TemplateFile::parse,
        )
    }

    pub(super) fn module(
        &self,
        folder: &Path,
        files: Vec<Arc<File>>,
        hidden: Vec<HiddenFile>,
    ) -> Arc<Module> {
        let is_unchanged = |module: &Module, (files, hidden): &(Vec<_>, Vec<_>)| {
            module.hidden == *hidden
                && module.files.iter().map(Arc::as_ptr).eq(files.iter().map(Arc::as_ptr))
        };
        let make = |(files, hidden)| Module::new(folder, files, hidden);
        reused(&self.folders, folder, (files, hidden), is_unchanged, make)
    }

    /// Lists a folder, including the buffers that are not saved yet.
    pub(super) fn list(&self, folder: &Path) -> Result<Arc<[FolderEntry]>, ReadError> {
        let unsaved = self.unsaved_entries(folder);
        let mut entries: Vec<_> = match fs::read_dir(folder) {
            Ok(listing) => listing.filter_map(|entry| folder_entry(entry.ok()?)).collect(),
            Err(_) if !unsaved.is_empty() => Vec::new(),
            Err(error) => return Err(read_error(error)),
        };
        entries.extend(unsaved);
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        entries.dedup_by(|a, b| a.name == b.name);
        Ok(entries.into())
    }

    /// Lists the entries that the open buffers imply in a folder, which may not exist on disk.
    pub(super) fn unsaved_entries(&self, folder: &Path) -> Vec<FolderEntry> {
        let entry = |path: &Path| {
            let mut names = path.strip_prefix(folder).ok()?.iter();
            let name = names.next()?.to_str()?.to_owned();
            let kind = if names.next().is_some() { EntryKind::Folder } else { EntryKind::File };
            Some(FolderEntry { name, kind, is_link: false })
        };
        self.buffers
            .iter()
            .filter(|it| it.is_modified)
            .filter_map(|buffer| entry(buffer.key()))
            .collect()
    }
}

/// Returns what was last made for a path, if it is still in use and of the same input.
fn reused<Input, T>(
    in_use: &InUse<T>,
    path: &Path,
    input: Input,
    is_unchanged: impl FnOnce(&T, &Input) -> bool,
    make: impl FnOnce(Input) -> T,
) -> Arc<T> {
    let known = in_use.get(path).and_then(|it| it.upgrade());
    known.filter(|it| is_unchanged(it, &input)).unwrap_or_else(|| {
        let made = Arc::new(make(input));
        in_use.insert(path.to_owned(), Arc::downgrade(&made));
        made
    })
}

/// Checks the file's type before opening it, since opening a pipe blocks.
pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>, ReadError> {
    if file_size(path)? > MAX_FILE_SIZE {
        return Err(ReadError::TooLarge);
    }
    fs::read(path).map_err(read_error)
}

fn file_size(path: &Path) -> Result<u64, ReadError> {
    let metadata = fs::metadata(path).map_err(read_error)?;
    if metadata.is_file() { Ok(metadata.len()) } else { Err(ReadError::NotRegular) }
}

fn folder_entry(entry: fs::DirEntry) -> Option<FolderEntry> {
    let own_type = entry.file_type().ok()?;
    let is_link = own_type.is_symlink();
    let file_type = if is_link {
        fs::metadata(entry.path()).ok().map(|it| it.file_type())
    } else {
        Some(own_type)
    };
    let kind = match file_type {
        Some(it) if it.is_file() => EntryKind::File,
        Some(it) if it.is_dir() => EntryKind::Folder,
        _ => EntryKind::Other,
    };
    Some(FolderEntry { name: entry.file_name().into_string().ok()?, kind, is_link })
}

pub(super) fn read_error(error: io::Error) -> ReadError {
    match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => ReadError::NotFound,
        _ => ReadError::Io(error.to_string()),
    }
}
