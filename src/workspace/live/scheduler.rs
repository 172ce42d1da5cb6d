//! Decides what is redone, when and by which lane. Nothing here touches the disk.
//!
//! Each part of its state has an owner that keeps its own invariants. The scheduler passes on what a
//! change to one means for the others.

use std::{
    collections::BTreeSet,
    mem,
    path::{Path, PathBuf},
    sync::{Arc, atomic::Ordering},
    time::Instant,
};

use itertools::Itertools;

use super::{
    agenda::{Agenda, Revision, Running},
    findings::{FileDiagnostics, Finder, Findings, News},
    focus::{Focus, home_of},
    folders::Folders,
    job::{Assignment, Done, Job, Lane, LateJob, Redone, UnmatchedInputs},
    roles::Roles,
    scans::Scans,
};
use crate::{
    coder::Role,
    diagnostics::Diagnostic,
    model::SETTINGS_FILE,
    text::Source,
    workspace::{
        Analysis, Settings, Snapshot, Workspace,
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

/// What a worker learns once it has loaded a folder.
pub(super) struct Admission {
    pub(super) role: Option<Role>,
    pub(super) revision: Revision,
    pub(super) failed_sources: Option<String>,
}

/// These methods take in changes.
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

/// These methods hand out jobs and take their results.
impl Scheduler {
    /// Starts a lane's next job, unless the lane is busy.
    pub(super) fn assign(&mut self, lane: Lane) -> Option<Assignment> {
        if self.agenda.running(lane).is_some() {
            return None;
        }
        let job = self.next_job(lane)?;
        let is_outdated = self.agenda.start(lane, &job);
        Some(Assignment { job, workspace: self.workspace.clone(), is_outdated })
    }

    fn next_job(&mut self, lane: Lane) -> Option<Job> {
        let folder = match lane {
            Lane::Foreground => self.most_urgent()?.clone(),
            Lane::ShellCheck => return self.agenda.take_late(lane).map(Job::Late),
            Lane::Background => {
                // Late jobs come before other roots, since each holds a whole analysis.
                let scan = self.scans.next().map(Job::Scan);
                if let Some(job) = scan.or_else(|| self.agenda.take_late(lane).map(Job::Late)) {
                    return Some(job);
                } else if self.agenda.is_empty() && self.roles.take_news() {
                    return Some(Job::Settings(self.unmatched_inputs()));
                }
                self.agenda.due().find(|it| !self.focus.folders().contains(*it))?.clone()
            }
        };
        let since = self.agenda.forget(&folder)?;
        Some(Job::Redo { folder, since })
    }

    /// The stale folder in focus to redo next: one of the file that was edited last, if any.
    fn most_urgent(&self) -> Option<&PathBuf> {
        let (edited, _) = self.focus.edits().max_by_key(|it| it.1)?;
        let due =
            self.focus.folders().iter().filter_map(|it| Some((it, self.agenda.due_since(it)?)));
        Some(due.min_by_key(|(folder, since)| (!self.holds(folder, edited), *since))?.0)
    }

    fn unmatched_inputs(&self) -> UnmatchedInputs {
        let surveys = self.roles.surveys();
        let found =
            [surveys.unmatched_inputs(), surveys.unchecked_links(self.scans.discovery())].concat();
        let files = found.iter().filter(|it| it.span.source.is_file()).map(|it| it.span.path());
        let outer =
            files.filter(|file| !self.workspace.folders.iter().any(|top| file.starts_with(top)));
        let with_reader =
            |file: &Path| Some((file.to_owned(), self.roots_that_read(file).next()?.to_owned()));
        UnmatchedInputs { outer_files: outer.filter_map(with_reader).collect(), found }
    }

    /// Takes the survey of a folder that a lane has loaded.
    pub(super) fn admit(
        &mut self,
        lane: Lane,
        folder: &Path,
        survey: Option<Survey>,
        since: Revision,
        snapshot: &Arc<Snapshot>,
    ) -> Admission {
        self.agenda.note_loaded(lane, snapshot);
        let role = self.take_role(folder, survey, since);
        let failed_sources = self.folders.get(folder).and_then(|it| it.failed_sources.clone());
        Admission { role, revision: self.agenda.revision(), failed_sources }
    }

    fn take_role(
        &mut self,
        folder: &Path,
        survey: Option<Survey>,
        since: Revision,
    ) -> Option<Role> {
        self.folders.get(folder)?;
        self.set_survey(folder, survey, since);
        let role = self.role(folder);
        self.folders.get_mut(folder)?.role = role;
        role
    }

    /// Returns the folder that a lane works on, with its snapshot once it is loaded.
    pub(super) fn folder_under_way(&self, lane: Lane) -> Option<(PathBuf, Option<Arc<Snapshot>>)> {
        self.agenda.running(lane).and_then(|it| Some((it.folder.clone()?, it.snapshot.clone())))
    }

    /// Keeps a job's result, and gives the analysis that is no longer needed.
    pub(super) fn finish(&mut self, lane: Lane, done: Done) -> Option<Arc<Analysis>> {
        let (running, mut replaced) = (self.agenda.end(lane)?, None);
        let is_outdated = running.is_outdated.load(Ordering::Relaxed);
        match (done, &running.folder, running.since) {
            (Done::Scan(scan, found), ..) => {
                let rescanned = self.scans.finish(scan, found);
                if rescanned.has_other_links {
                    self.roles.note_news();
                }
                rescanned.folders.iter().for_each(|it| self.track(it));
            }
            // Faults of the settings belong to no root.
            (Done::Settings(found), ..) => self.findings.set(Path::new(""), Finder::Late, found),
            (Done::Overtaken, Some(folder), Some(since)) => self.mark_stale(folder, since),
            (Done::Redo(redone), Some(folder), _) => replaced = self.keep(folder, redone, &running),
            (Done::Late { reads, confirmed, found }, Some(folder), _) if !is_outdated => {
                self.keep_reads(folder, reads, &running);
                confirmed.into_iter().for_each(|it| self.findings.set(folder, Finder::Quick, it));
                let finder =
                    if lane == Lane::ShellCheck { Finder::ShellCheck } else { Finder::Late };
                self.findings.set(folder, finder, found);
            }
            (Done::Failure(reads, found), Some(folder), Some(since)) => {
                if running.snapshot.is_none() {
                    self.take_role(folder, None, since);
                }
                let failed = Redone { found, reads, ..Redone::default() };
                replaced = self.keep(folder, failed, &running);
            }
            (Done::Failure(reads, found), Some(folder), None) if !is_outdated => {
                self.keep_reads(folder, reads, &running);
                self.findings.set(folder, Finder::Late, found);
            }
            _ => {}
        }
        if !self.is_scanning() && self.roles.end_first_survey() {
            self.folders.paths().iter().for_each(|it| self.check_role(it, Revision::default()));
            self.refocus();
        }
        replaced
    }

    /// A change that the job missed makes the folder stale again, if the job read its path.
    fn keep_reads(&mut self, folder: &Path, reads: Reads, running: &Running) {
        running.first_missed(&reads).into_iter().for_each(|since| self.mark_stale(folder, since));
        self.set_reads(folder, reads);
    }

    fn keep(&mut self, folder: &Path, redone: Redone, running: &Running) -> Option<Arc<Analysis>> {
        let Redone { analysis, found, quick, mut reads, outdated_sources } = redone;
        let Some(entry) = self.folders.get_mut(folder) else { return analysis };
        if entry.failed_sources.take_if(|it| Some(&*it) == outdated_sources.as_ref()).is_some() {
            self.findings.set(folder, Finder::Engine, Vec::new());
        }
        // The late findings still depend on what the last late pass read.
        if analysis.is_some() {
            reads.add(entry.reads());
        }
        self.keep_reads(folder, reads, running);

        let is_in_focus = self.focus.folders().contains(folder);
        // A run of ShellCheck for each template of the workspace would keep the machine busy for long.
        let shellcheck = analysis.clone().filter(|it| it.settings.shellcheck && is_in_focus);
        let shellcheck = shellcheck.map(|analysis| LateJob { analysis, quick: Default::default() });
        let late = analysis.clone().map(|analysis| LateJob { analysis, quick });
        for (job, lane, finder) in [
            (late, Lane::Background, Finder::Late),
            (shellcheck, Lane::ShellCheck, Finder::ShellCheck),
        ] {
            match job {
                Some(job) => self.agenda.add_late(lane, folder, job),
                None => self.findings.set(folder, finder, Vec::new()),
            }
        }
        analysis.iter().for_each(|it| self.findings.note_redone(folder, it.root.template_paths()));
        self.findings.set(folder, Finder::Quick, found);
        match self.folders.get_mut(folder).filter(|_| is_in_focus) {
            Some(entry) => mem::replace(&mut entry.analysis, analysis),
            None => analysis,
        }
    }
}

/// These methods answer requests.
impl Scheduler {
    pub(super) fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    pub(super) fn agenda(&self) -> &Agenda {
        &self.agenda
    }

    pub(super) fn folders(&self) -> &Folders {
        &self.folders
    }

    pub(super) fn is_open(&self, file: &Path) -> bool {
        self.focus.edited_at(file).is_some()
    }

    pub(super) fn is_scanning(&self) -> bool {
        self.scans.are_pending() || self.agenda.is_busy_with_workspace()
    }

    pub(super) fn is_idle(&self) -> bool {
        self.agenda.is_empty() && !self.scans.are_pending() && !self.roles.has_news()
    }

    pub(super) fn first_survey_start(&self) -> Option<Instant> {
        self.roles.first_survey_start()
    }

    pub(super) fn role(&self, folder: &Path) -> Option<Role> {
        self.roles.of(folder, || self.focus.is_home(folder))
    }

    /// The roots that a folder is part of: itself, then those with open files. A root may be listed
    /// twice.
    pub(super) fn roots_of<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        let surveys = self.roles.surveys();
        let open_callers = self.focus.homes().filter(move |home| surveys.calls(home, folder));
        let candidates = [folder].into_iter().chain(open_callers).chain(surveys.callers(folder));
        candidates.filter(|it| self.role(it).is_some())
    }

    pub(super) fn roots_that_read<'a>(&'a self, file: &'a Path) -> impl Iterator<Item = &'a Path> {
        self.folders.readers_of(file).filter(|it| self.role(it).is_some())
    }

    /// The roots that call one of the modules that a folder calls.
    pub(super) fn roots_beside<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        self.roles.surveys().callees(folder).flat_map(|callee| self.roots_of(callee))
    }

    /// Whether the folders in focus that a file belongs to show all changes up to `revision`.
    pub(super) fn is_settled(&self, path: &Path, revision: Revision) -> bool {
        self.focus
            .folders()
            .iter()
            .all(|it| self.agenda.is_current(it, revision) || !self.holds(it, path))
    }

    pub(super) fn is_edited_since(&self, folder: &Path, revision: Revision) -> bool {
        self.focus.edits().any(|(path, edited_at)| edited_at > revision && self.holds(folder, path))
    }

    fn holds(&self, folder: &Path, file: &Path) -> bool {
        home_of(file).is_some_and(|home| home == folder || self.roles.surveys().calls(folder, home))
            || self.folders.get(folder).is_some_and(|it| it.reads().paths.contains(file))
    }

    /// An open file's diagnostics are held back until they are of its current text.
    fn is_ready(&self, path: &Path) -> bool {
        self.focus.edited_at(path).is_none_or(|it| self.is_settled(path, it))
    }

    pub(super) fn diagnostics_of(&self, path: &Path) -> Vec<Diagnostic> {
        let (edited_at, buffer) =
            self.focus.edited_at(path).zip(self.workspace.disk.open_buffer(path)).unzip();
        let is_current = |root: &Path| edited_at.is_some_and(|it| self.agenda.is_current(root, it));
        self.findings.of_file(path, buffer.as_ref().map(|it| &it.0), is_current)
    }

    pub(super) fn has_news(&self) -> bool {
        self.findings.has_news(|it| self.is_ready(it))
    }

    pub(super) fn take_news(&mut self) -> News {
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
