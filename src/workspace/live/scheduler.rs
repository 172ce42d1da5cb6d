//! Decides what is redone, when and by which lane. Nothing here touches the disk.
//!
//! Each part of its state has an owner that keeps its own invariants. The scheduler passes on what a
//! change to one means for the others.

mod dispatch;
mod status;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use itertools::Itertools;

use super::{
    agenda::{Agenda, Revision},
    findings::{Finder, Findings},
    focus::{Focus, home_of},
    folders::Folders,
    roles::Roles,
    scans::Scans,
};
use crate::{
    diagnostics::Diagnostic,
    model::SETTINGS_FILE,
    text::Source,
    workspace::{
        Settings, Workspace,
        disk::OnDisk,
        snapshot::Reads,
        survey::Survey,
        watch::{Change, ChangeKind},
    },
};

pub(super) struct Scheduler {
    workspace: Workspace,
    agenda: Agenda,
    focus: Focus,
    scans: Scans,
    folders: Folders,
    roles: Roles,
    findings: Findings,
    /// Whether anything but typing has changed since the last news of a root in focus.
    has_outside_change: bool,
}

impl Scheduler {
    pub(super) fn new(workspace: Workspace) -> Scheduler {
        Scheduler {
            agenda: Agenda::default(),
            focus: Focus::default(),
            scans: Scans::new(&workspace.folders),
            folders: Folders::default(),
            roles: Roles::new(!workspace.folders.is_empty()),
            findings: Findings::default(),
            has_outside_change: false,
            workspace,
        }
    }

    pub(super) fn configure(&mut self, folders: Vec<PathBuf>, settings: Settings) {
        if *self.workspace.folders != *folders {
            self.scans.plan_all();
        } else if *self.workspace.settings == settings {
            return;
        }
        self.workspace.folders = folders.into();
        self.workspace.settings = settings.into();
        self.has_outside_change = true;
        self.note(Change::of_everything());
    }

    pub(super) fn disk_changed(&mut self, change: Change, is_folder: bool) {
        self.scans.plan(&change, is_folder || self.is_scanning());
        if change.kind == ChangeKind::Entry || !self.is_open(&change.path) {
            self.has_outside_change |= self.note(change);
        }
    }

    pub(super) fn set_buffer(&mut self, source: Arc<Source>, version: i32, on_disk: OnDisk) {
        let (path, was_open) = (source.path().to_owned(), self.is_open(source.path()));
        let has_turned =
            self.workspace.disk.update_buffer(source, version, on_disk == OnDisk::Same);
        // The buffer of a file that is gone counts only while it is modified.
        let stays = was_open && !(has_turned && on_disk == OnDisk::Nothing);
        self.note_buffer(&path, if stays { ChangeKind::Content } else { ChangeKind::Entry });
        self.focus.note_edit(&path, self.agenda.revision());
        if let Some(home) = home_of(&path) {
            self.track(home);
            // The folder's last job may have panicked before it could tell what it read.
            self.mark_stale(home, self.agenda.revision());
        }
        if !was_open {
            self.refocus();
        }
        self.findings.touch(path);
    }

    pub(super) fn close_buffer(&mut self, path: &Path) {
        if self.focus.close(path) {
            self.workspace.disk.close_buffer(path);
            self.has_outside_change = true;
            self.note_buffer(path, ChangeKind::Entry);
            home_of(path).into_iter().for_each(|it| self.track(it));
            self.refocus();
            self.findings.touch(path.to_owned());
        }
    }

    /// `written` are the folders that the engine wrote to, which must count before the watcher gets
    /// to report them.
    pub(super) fn engine_ran(
        &mut self,
        folder: &Path,
        errors: Vec<Diagnostic>,
        failed_sources: Option<String>,
    ) {
        if let Some(entry) = self.folders.get_mut(folder) {
            entry.failed_sources = failed_sources;
            self.findings.set(folder, Finder::Engine, errors);
        }
        self.written([folder].into_iter());
    }

    /// Takes the folders that coder-ls has written to, or had the engine write to.
    pub(super) fn written<'a>(&mut self, folders: impl Iterator<Item = &'a Path>) {
        folders
            .for_each(|it| _ = self.note(Change { path: it.to_owned(), kind: ChangeKind::Entry }));
        self.has_outside_change = true;
    }

    fn note_buffer(&mut self, path: &Path, kind: ChangeKind) {
        let change = Change { path: path.to_owned(), kind };
        // The settings say which folders are left out.
        if path.ends_with(SETTINGS_FILE) {
            self.scans.plan(&change, false);
        }
        self.note(change);
        // The file may be only in the editor, and so may the folders above it.
        for folder in path.ancestors().skip(1).filter(|_| kind == ChangeKind::Entry) {
            self.note(Change { path: folder.to_owned(), kind: ChangeKind::Content });
        }
    }

    /// Makes each folder stale that has read the path, and tells whether there was one.
    fn note(&mut self, change: Change) -> bool {
        let revision = self.agenda.note(&change);
        let mut affected = self.folders.affected_by(&change);
        // A kept analysis goes on reading files for the requests that it answers.
        let kept =
            self.focus.folders().iter().filter_map(|it| self.folders.get(it)?.analysis.as_ref());
        let outdated = kept.filter(|it| it.snapshot.is_affected_by(&change));
        affected.extend(outdated.map(|it| it.root.folder().into()));
        affected.iter().for_each(|it| self.mark_stale(it, revision));
        !affected.is_empty()
    }

    fn mark_stale(&mut self, folder: &Path, since: Revision) {
        if self.folders.get(folder).is_some() {
            self.agenda.mark_stale(folder, since);
        }
    }

    /// Starts or stops following a folder, after it was found or lost, or opened or closed.
    fn track(&mut self, folder: &Path) {
        let is_wanted =
            self.scans.discovery().modules.contains(folder) || self.focus.is_home(folder);
        match (is_wanted, self.folders.get(folder).is_some()) {
            (true, false) => {
                self.folders.add(folder);
                self.roles.await_survey(folder);
                self.mark_stale(folder, self.agenda.revision());
            }
            (false, true) => {
                self.set_reads(folder, Reads::default());
                self.folders.remove(folder);
                self.agenda.forget(folder);
                self.findings.clear(folder);
                self.set_survey(folder, None, self.agenda.revision());
            }
            _ => {}
        }
    }

    /// `since` is the change that led to the survey. The folder's own job takes its role.
    fn set_survey(&mut self, folder: &Path, survey: Option<Survey>, since: Revision) {
        let touched = self.roles.set_survey(folder, survey);
        touched.iter().filter(|it| *it != folder).for_each(|it| self.check_role(it, since));
        if !touched.is_empty() {
            self.refocus();
        }
    }

    fn check_role(&mut self, folder: &Path, since: Revision) {
        if self.folders.get(folder).is_some_and(|it| it.role != self.role(folder)) {
            self.has_outside_change = true;
            self.mark_stale(folder, since);
        }
    }

    fn set_reads(&mut self, folder: &Path, reads: Reads) {
        let is_read = |reads: &Reads| {
            self.focus.included_files().map(|it| reads.paths.contains(it)).collect_vec()
        };
        let now = is_read(&reads);
        if self.folders.replace_reads(folder, reads).is_some_and(|old| is_read(&old) != now) {
            self.refocus();
        }
    }

    /// Chooses the folders in focus. One caller of a module is enough to answer for it while the
    /// user types.
    fn refocus(&mut self) {
        let homes: BTreeSet<_> = self.focus.homes().collect();
        let roots = homes.iter().filter_map(|home| self.roots_of(home).next());
        let readers = self.focus.included_files().filter_map(|it| self.roots_that_read(it).next());
        let folders =
            homes.iter().copied().chain(roots).chain(readers).map(Path::to_owned).collect();
        let [left, entered] = self.focus.set_folders(folders);
        for folder in left {
            self.folders.get_mut(&folder).map(|it| it.analysis.take());
        }
        entered.iter().for_each(|it| self.mark_stale(it, Revision::default()));
    }
}
