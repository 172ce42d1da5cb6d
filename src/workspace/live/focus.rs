//! The open files, and the few folders that are redone first and kept in memory for their sake.

use std::{
    collections::BTreeSet,
    mem,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{agenda::Revision, scheduler::Scheduler};
use crate::{
    model::{FileKind, SETTINGS_FILE},
    text::Source,
    workspace::{
        disk::OnDisk,
        module_folder,
        settings::data_folder,
        watch::{Change, ChangeKind},
    },
};

pub(super) struct OpenFile {
    /// Edits to the text of a comment do not count.
    pub(super) edited_at: Revision,
    home: Option<PathBuf>,
}

impl Scheduler {
    pub(super) fn set_buffer(&mut self, source: Arc<Source>, version: i32, on_disk: OnDisk) {
        let path = source.path().to_owned();
        let was_open = self.open_files.contains_key(&path);
        // What was found stays true and in its place, so it is told at once for the new version.
        let unchanged_since = self.open_files.get(&path).map(|it| it.edited_at);
        let unchanged_since =
            unchanged_since.filter(|_| self.workspace.disk.changes_only_a_comment(&source));
        let has_turned =
            self.workspace.disk.update_buffer(source, version, on_disk == OnDisk::Same);
        // The buffer of a file that is gone counts only while it is modified.
        if was_open && !(has_turned && on_disk == OnDisk::Nothing) {
            self.note_buffer(&path, ChangeKind::Content);
        } else {
            self.note_opened_or_closed(&path);
        }

        let home = home_of(&path).map(Path::to_owned);
        let edited_at = unchanged_since.unwrap_or(self.agenda.revision());
        let buffer = OpenFile { edited_at, home: home.clone() };
        self.open_files.insert(path.clone(), buffer);
        if let Some(home) = &home {
            self.track(home);
            // Also when its last job panicked before it could tell what it read.
            self.mark_stale(home, self.agenda.revision());
        }
        if !was_open {
            self.refocus();
        }
        self.findings.touch(path);
    }

    pub(super) fn close_buffer(&mut self, path: &Path) {
        let Some(buffer) = self.open_files.remove(path) else { return };
        self.workspace.disk.close_buffer(path);
        self.has_outside_change = true;
        self.note_opened_or_closed(path);
        if let Some(home) = &buffer.home {
            self.track(home);
        }
        self.refocus();
        self.findings.touch(path.to_owned());
    }

    /// The file may be only in the editor, and so may the folders above it.
    fn note_opened_or_closed(&mut self, path: &Path) {
        self.note_buffer(path, ChangeKind::Entry);
        for folder in path.ancestors().skip(1) {
            self.note(Change { path: folder.to_owned(), kind: ChangeKind::Content });
        }
    }

    fn note_buffer(&mut self, path: &Path, kind: ChangeKind) {
        let change = Change { path: path.to_owned(), kind };
        // The settings say which folders are left out.
        if path.ends_with(SETTINGS_FILE) {
            self.plan_scan(&change, false);
        }
        self.note(change);
    }

    pub(super) fn is_home(&self, folder: &Path) -> bool {
        self.homes().any(|home| home == folder)
    }

    /// Of a module's many callers, one is enough to answer for it while the user types.
    pub(super) fn refocus(&mut self) {
        let homes: BTreeSet<_> = self.homes().collect();
        let roots = homes.iter().filter_map(|home| self.roots_of(home).next());
        let included = self
            .open_files
            .keys()
            .filter(|it| FileKind::of(it).is_none() && !it.ends_with(SETTINGS_FILE));
        let readers =
            included.filter_map(|it| self.readers.of_file(it).find(|it| self.role(it).is_some()));
        let focus = homes.iter().copied().chain(roots).chain(readers).map(Path::to_owned).collect();
        let old = mem::replace(&mut self.focus, focus);
        for folder in old.difference(&self.focus) {
            self.folders.get_mut(folder).map(|it| it.analysis.take());
        }
        for folder in self.focus.difference(&old).cloned().collect::<Vec<_>>() {
            self.mark_stale(&folder, Revision::default());
        }
    }

    /// The roots that a folder is part of: itself, then those with open files. Some come twice.
    pub(super) fn roots_of<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        let open_callers = self.homes().filter(move |home| self.surveys.calls(home, folder));
        let candidates =
            [folder].into_iter().chain(open_callers).chain(self.surveys.callers(folder));
        candidates.filter(|it| self.role(it).is_some())
    }

    /// Whether the folders in focus that a file belongs to show all changes up to `revision`.
    pub(super) fn is_settled(&self, path: &Path, revision: Revision) -> bool {
        self.focus.iter().all(|it| self.agenda.is_current(it, revision) || !self.holds(it, path))
    }

    pub(super) fn is_edited_since(&self, folder: &Path, revision: Revision) -> bool {
        self.open_files.iter().any(|(path, it)| it.edited_at > revision && self.holds(folder, path))
    }

    /// The stale folder in focus to redo next: one of the file that was edited last, if any.
    pub(super) fn most_urgent(&self) -> Option<&PathBuf> {
        let edited = self.open_files.iter().max_by_key(|(_, it)| it.edited_at)?.0;
        let due = self.focus.iter().filter_map(|it| Some((it, self.agenda.due_since(it)?)));
        Some(due.min_by_key(|(folder, since)| (!self.holds(folder, edited), *since))?.0)
    }

    fn holds(&self, folder: &Path, file: &Path) -> bool {
        home_of(file).is_some_and(|home| home == folder || self.surveys.calls(folder, home))
            || self.folders.get(folder).is_some_and(|it| it.reads.paths.contains(file))
    }

    fn homes(&self) -> impl Iterator<Item = &Path> {
        self.open_files.values().filter_map(|buffer| buffer.home.as_deref())
    }
}

/// The folder that a file is analysed from: its own, or the one that downloaded it.
pub(super) fn home_of(file: &Path) -> Option<&Path> {
    FileKind::of(file)?;
    match download_folder(file) {
        Some((folder, name)) if name.is_relative() => folder.ancestors().nth(name.iter().count()),
        Some(_) => None,
        None => module_folder(file),
    }
}

/// Whether the engine put the file there, so that it is not the user's to mend.
pub(crate) fn is_downloaded(file: &Path) -> bool {
    download_folder(file).is_some()
}

/// The outermost above `file`, and its name as seen from the root.
fn download_folder(file: &Path) -> Option<(&Path, PathBuf)> {
    let data_folders = data_folder().into_iter().chain([".terraform".into()]);
    let names: Vec<_> =
        data_folders.map(|it| it.strip_prefix(".").unwrap_or(&it).join("modules")).collect();
    let name_of = |folder: &Path| names.iter().find(|name| folder.ends_with(name)).cloned();
    file.ancestors().filter_map(|folder| Some((folder, name_of(folder)?))).last()
}
