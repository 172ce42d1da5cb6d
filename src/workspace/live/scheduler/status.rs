//! What requests learn from the scheduler: whose root a folder is, what is current, and what is new.

use std::{mem, path::Path, time::Instant};

use itertools::Itertools;

use super::Scheduler;
use crate::{
    coder::Role,
    diagnostics::Diagnostic,
    workspace::{
        Workspace,
        live::{
            agenda::{Agenda, Revision},
            findings::{FileDiagnostics, News},
            focus::home_of,
            folders::Folders,
        },
    },
};

impl Scheduler {
    pub(in crate::workspace::live) fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    pub(in crate::workspace::live) fn agenda(&self) -> &Agenda {
        &self.agenda
    }

    pub(in crate::workspace::live) fn folders(&self) -> &Folders {
        &self.folders
    }

    pub(in crate::workspace::live) fn is_open(&self, file: &Path) -> bool {
        self.focus.edited_at(file).is_some()
    }

    pub(in crate::workspace::live) fn is_scanning(&self) -> bool {
        self.scans.are_pending() || self.agenda.is_busy_with_workspace()
    }

    pub(in crate::workspace::live) fn is_idle(&self) -> bool {
        self.agenda.is_empty() && !self.scans.are_pending() && !self.roles.has_news()
    }

    pub(in crate::workspace::live) fn first_survey_start(&self) -> Option<Instant> {
        self.roles.first_survey_start()
    }

    pub(in crate::workspace::live) fn role(&self, folder: &Path) -> Option<Role> {
        self.roles.of(folder, || self.focus.is_home(folder))
    }

    /// The roots that a folder is part of: itself, then those with open files. A root may be listed
    /// twice.
    pub(in crate::workspace::live) fn roots_of<'a>(
        &'a self,
        folder: &'a Path,
    ) -> impl Iterator<Item = &'a Path> {
        let surveys = self.roles.surveys();
        let open_callers = self.focus.homes().filter(move |home| surveys.calls(home, folder));
        let candidates = [folder].into_iter().chain(open_callers).chain(surveys.callers(folder));
        candidates.filter(|it| self.role(it).is_some())
    }

    pub(in crate::workspace::live) fn roots_that_read<'a>(
        &'a self,
        file: &'a Path,
    ) -> impl Iterator<Item = &'a Path> {
        self.folders.readers_of(file).filter(|it| self.role(it).is_some())
    }

    /// The roots that call one of the modules that a folder calls.
    pub(in crate::workspace::live) fn roots_beside<'a>(
        &'a self,
        folder: &'a Path,
    ) -> impl Iterator<Item = &'a Path> {
        self.roles.surveys().callees(folder).flat_map(|callee| self.roots_of(callee))
    }

    /// Whether the folders in focus that a file belongs to show all changes up to `revision`.
    pub(in crate::workspace::live) fn is_settled(&self, path: &Path, revision: Revision) -> bool {
        self.focus
            .folders()
            .iter()
            .all(|it| self.agenda.is_current(it, revision) || !self.holds(it, path))
    }

    pub(in crate::workspace::live) fn is_edited_since(
        &self,
        folder: &Path,
        revision: Revision,
    ) -> bool {
        self.focus.edits().any(|(path, edited_at)| edited_at > revision && self.holds(folder, path))
    }

    pub(super) fn holds(&self, folder: &Path, file: &Path) -> bool {
        home_of(file).is_some_and(|home| home == folder || self.roles.surveys().calls(folder, home))
            || self.folders.get(folder).is_some_and(|it| it.reads().paths.contains(file))
    }

    /// An open file's diagnostics are held back until they are of its current text.
    fn is_ready(&self, path: &Path) -> bool {
        self.focus.edited_at(path).is_none_or(|it| self.is_settled(path, it))
    }

    pub(in crate::workspace::live) fn diagnostics_of(&self, path: &Path) -> Vec<Diagnostic> {
        let (edited_at, buffer) =
            self.focus.edited_at(path).zip(self.workspace.disk.open_buffer(path)).unzip();
        let is_current = |root: &Path| edited_at.is_some_and(|it| self.agenda.is_current(root, it));
        self.findings.of_file(path, buffer.as_ref().map(|it| &it.0), is_current)
    }

    pub(in crate::workspace::live) fn has_news(&self) -> bool {
        self.findings.has_news(|it| self.is_ready(it))
    }

    pub(in crate::workspace::live) fn take_news(&mut self) -> News {
        let files =
            self.findings.touched().filter(|it| self.is_ready(it)).map(|path| FileDiagnostics {
                version: self.workspace.disk.open_buffer(path).map(|(_, version)| version),
                diagnostics: self.diagnostics_of(path),
                path: path.clone(),
            });
        let files = files.sorted_by_key(|file| file.version.is_none()).collect_vec();
        let redone_roots = self.findings.take_news(&files);
        let outdates_answers = self.focus.folders().iter().any(|it| redone_roots.contains_key(it))
            && (mem::take(&mut self.has_outside_change) || self.focus.edits().count() > 1);
        News { files, redone_roots, outdates_answers }
    }
}
