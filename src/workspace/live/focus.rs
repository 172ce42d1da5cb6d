//! The open files, and the few folders that are redone first and kept in memory for their sake.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    path::{Path, PathBuf},
};

use super::agenda::Revision;
use crate::{
    build::is_in_module_cache,
    model::{FileKind, SETTINGS_FILE},
    workspace::{module_folder, settings::data_folder},
};

#[derive(Default)]
pub(super) struct Focus {
    open_files: BTreeMap<PathBuf, OpenFile>,
    /// The folders that open files depend on.
    folders: BTreeSet<PathBuf>,
}

struct OpenFile {
    edited_at: Revision,
    home: Option<PathBuf>,
}

impl Focus {
    pub(super) fn note_edit(&mut self, file: &Path, edited_at: Revision) {
        let home = home_of(file).map(Path::to_owned);
        self.open_files.insert(file.to_owned(), OpenFile { edited_at, home });
    }

    /// Tells whether the file was open.
    pub(super) fn close(&mut self, file: &Path) -> bool {
        self.open_files.remove(file).is_some()
    }

    /// Returns the revision of a file's last edit, or `None` if it is not open.
    pub(super) fn edited_at(&self, file: &Path) -> Option<Revision> {
        self.open_files.get(file).map(|it| it.edited_at)
    }

    /// Each open file, with its last edit.
    pub(super) fn edits(&self) -> impl Iterator<Item = (&Path, Revision)> {
        self.open_files.iter().map(|(path, it)| (&**path, it.edited_at))
    }

    /// The open files that matter only if a root reads them, such as scripts.
    pub(super) fn included_files(&self) -> impl Iterator<Item = &Path> {
        let files = self.open_files.keys().map(PathBuf::as_path);
        files.filter(|it| FileKind::of(it).is_none() && !it.ends_with(SETTINGS_FILE))
    }

    /// The folders that the open files are analysed from. A folder may be listed twice.
    pub(super) fn homes(&self) -> impl Iterator<Item = &Path> {
        self.open_files.values().filter_map(|it| it.home.as_deref())
    }

    pub(super) fn is_home(&self, folder: &Path) -> bool {
        self.homes().any(|home| home == folder)
    }

    pub(super) fn folders(&self) -> &BTreeSet<PathBuf> {
        &self.folders
    }

    /// Gives the folders that leave the focus, and those that enter it.
    pub(super) fn set_folders(&mut self, folders: BTreeSet<PathBuf>) -> [BTreeSet<PathBuf>; 2] {
        let old = mem::replace(&mut self.folders, folders);
        [&old - &self.folders, &self.folders - &old]
    }
}

/// The folder that a file is analysed from: its own, or the one that downloaded it.
pub(super) fn home_of(file: &Path) -> Option<&Path> {
    FileKind::of(file).filter(|_| !is_in_module_cache(file))?;
    match download_folder(file) {
        Some((folder, name)) if name.is_relative() => folder.ancestors().nth(name.iter().count()),
        Some(_) => None,
        None => module_folder(file),
    }
}

/// Whether `get` or the engine put the file there, so that it is not the user's to fix.
pub(crate) fn is_downloaded(file: &Path) -> bool {
    is_in_module_cache(file) || download_folder(file).is_some()
}

/// Returns the outermost download folder above `file`, and its name as seen from the root.
fn download_folder(file: &Path) -> Option<(&Path, PathBuf)> {
    let data_folders = data_folder().into_iter().chain([".terraform".into()]);
    let names: Vec<_> =
        data_folders.map(|it| it.strip_prefix(".").unwrap_or(&it).join("modules")).collect();
    let name_of = |folder: &Path| names.iter().find(|name| folder.ends_with(name)).cloned();
    file.ancestors().filter_map(|folder| Some((folder, name_of(folder)?))).last()
}
