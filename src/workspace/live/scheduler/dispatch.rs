//! Hands out jobs to the lanes, and takes their results.

use std::{
    mem,
    path::{Path, PathBuf},
    sync::{Arc, atomic::Ordering},
};

use super::Scheduler;
use crate::{
    coder::Role,
    workspace::{
        Analysis, Snapshot,
        live::{
            agenda::{Revision, Running},
            findings::Finder,
            job::{Admission, Assignment, Done, Job, Lane, LateJob, Redone, UnmatchedInputs},
        },
        snapshot::Reads,
        survey::Survey,
    },
};

impl Scheduler {
    /// Starts a lane's next job, unless the lane is busy.
    pub(in crate::workspace::live) fn assign(&mut self, lane: Lane) -> Option<Assignment> {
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
    pub(in crate::workspace::live) fn admit(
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
    pub(in crate::workspace::live) fn folder_under_way(
        &self,
        lane: Lane,
    ) -> Option<(PathBuf, Option<Arc<Snapshot>>)> {
        self.agenda.running(lane).and_then(|it| Some((it.folder.clone()?, it.snapshot.clone())))
    }

    /// Keeps a job's result, and gives the analysis that is no longer needed.
    pub(in crate::workspace::live) fn finish(
        &mut self,
        lane: Lane,
        done: Done,
    ) -> Option<Arc<Analysis>> {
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
