//! The work of the two lanes. A job is taken and finished under the lock, and done outside it.

use std::{
    cell::Cell,
    collections::BTreeMap,
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
    sync::{
        Arc, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use rustc_hash::FxHashSet;

use super::{
    Live,
    agenda::{Revision, Running},
    findings::Origin,
    scans::Scan,
    scheduler::Scheduler,
};
use crate::{
    build::{Files, file_names},
    coder::Role,
    diagnostics::{Code, Diagnostic, Fault, Pass},
    model::is_code,
    text::Source,
    workspace::{
        Analysis, Workspace, failed_analysis, hash_of_sources, lock, snapshot::Reads,
        survey::Survey,
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Lane {
    Foreground,
    Background,
    /// It waits for another program, which may be slow.
    ShellCheck,
}

enum Job {
    Scan(Scan),
    Redo { folder: PathBuf, since: Revision },
    Late(LateJob),
    Settings(UnmatchedInputs),
}

/// The names in the settings that no folder of the workspace has, and the links that none calls.
struct UnmatchedInputs {
    found: Vec<Diagnostic>,
    /// The project files above the workspace that hold some, each with a folder that it serves.
    outer_files: BTreeMap<PathBuf, PathBuf>,
}

impl UnmatchedInputs {
    /// Such a file may name what a template beside the workspace has.
    fn confirmed(mut self, workspace: &Workspace) -> Vec<Diagnostic> {
        self.found.retain(|it| !self.outer_files.contains_key(it.span.path()));
        for (file, folder) in &self.outer_files {
            let found = workspace.unmatched_inputs_of(folder);
            self.found.extend(found.into_iter().filter(|it| it.span.path() == file));
        }
        self.found
    }
}

/// The diagnostics that take many evaluations, which follow the quick ones.
pub(super) struct LateJob {
    analysis: Arc<Analysis>,
    found: Vec<Diagnostic>,
    /// The one that `found` is of.
    pass: Pass,
}

/// What was known of a root before one file was edited.
struct BeforeEdit {
    analysis: Arc<Analysis>,
    found: Vec<Diagnostic>,
    file: PathBuf,
}

impl Live {
    pub(super) fn work(&self, lane: Lane) {
        loop {
            let (job, workspace, is_outdated) = self.wait_for_job(lane);
            self.contain_panic(lane, &workspace, || match job {
                Job::Scan(scan) => {
                    let found = scan.run(&workspace);
                    self.finish(lane, |state, _| state.finish_scan(scan, found));
                }
                Job::Redo { folder, since } => self.redo(lane, &workspace, &folder, since),
                Job::Late(job) => self.check_late(lane, job, &is_outdated),
                Job::Settings(unmatched) => {
                    // They belong to no root.
                    let (root, found) = (Path::new(""), unmatched.confirmed(&workspace));
                    self.finish(lane, |state, _| state.findings.set(root, Origin::Late, found));
                }
            });
        }
    }

    /// After a panic, whose message is in the log, the folder is marked as unchecked. It is tried
    /// again when it changes, or anything that the job had read.
    fn contain_panic(&self, lane: Lane, workspace: &Workspace, job: impl FnOnce()) {
        if catch_unwind(AssertUnwindSafe(job)).is_ok() {
            return;
        }
        let failed = lock(&self.state)
            .agenda
            .running(lane)
            .as_ref()
            .and_then(|it| Some((it.folder.clone()?, it.snapshot.clone())));
        let Some((folder, snapshot)) = failed else {
            return self.finish(lane, |_, _| ()).unwrap_or(());
        };
        tracing::error!("the analysis of {} failed", folder.display());
        let snapshot = snapshot.unwrap_or_else(|| workspace.snapshot(&folder).into());
        for entry in snapshot.list(&folder).unwrap_or_default().iter() {
            snapshot.record(&folder.join(&entry.name));
        }
        let found = vec![failed_analysis(&folder)];
        self.finish(lane, |state, running| state.give_up(&running, snapshot.reads(), found));
    }

    fn wait_for_job(&self, lane: Lane) -> (Job, Workspace, Arc<AtomicBool>) {
        let mut state = lock(&self.state);
        let job = loop {
            match state.next_job(lane) {
                Some(job) => break job,
                None => state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner),
            }
        };
        let running = state.agenda.start(lane);
        match &job {
            Job::Scan(_) | Job::Settings(_) => {}
            Job::Redo { folder, since } => {
                (running.folder, running.since) = (Some(folder.clone()), Some(*since))
            }
            Job::Late(LateJob { analysis, .. }) => {
                running.folder = Some(analysis.root.folder().to_owned());
                running.snapshot = Some(Arc::clone(&analysis.snapshot));
            }
        }
        let is_outdated = Arc::clone(&running.is_outdated);
        (job, state.workspace.clone(), is_outdated)
    }

    fn finish<T>(&self, lane: Lane, keep: impl FnOnce(&mut Scheduler, Running) -> T) -> Option<T> {
        self.update(|state| {
            let result = state.agenda.running(lane).take().map(|running| keep(state, running));
            state.end_first_survey_if_complete();
            result
        })
    }

    fn redo(&self, lane: Lane, workspace: &Workspace, folder: &Path, since: Revision) {
        let before_edit =
            lock(&self.state).before_edit(folder, since).filter(|_| lane == Lane::Foreground);
        let (loaded, snapshot) = match &before_edit {
            Some(before) => workspace.load_after_edit(&before.analysis, &before.file),
            None => workspace.load(folder),
        };
        // An open file of variables may lie in a folder without configuration.
        let entries = snapshot.list(folder).unwrap_or_default();
        let has_code = file_names(&entries).into_iter().any(is_code);
        let module = loaded.as_ref().ok().filter(|_| has_code);
        let survey = module.map(|it| it.survey());
        let mut state = lock(&self.state);
        let role = state.take_role(folder, survey, since);
        let failed_sources = state.folders.get(folder).and_then(|it| it.failed_sources.clone());
        if let Some(running) = state.agenda.running(lane) {
            running.snapshot = Some(Arc::clone(&snapshot));
        }
        // Something else may have changed while it loaded.
        let before_edit = before_edit.filter(|_| state.agenda.only_edited(since).is_some());
        let begun_at = state.agenda.revision();
        drop(state);
        let pass = if lane == Lane::Foreground { Pass::Quick } else { Pass::Whole };
        // Only typing cancels it. A file that changes all the time would hold back every result.
        let is_retyped = || lock(&self.state).is_edited_since(folder, begun_at);
        let (analysis, found) = match (loaded, role) {
            (Ok(loaded), Some(role)) => {
                let analysis = workspace.analyse(loaded, role);
                let is_cut_short = Cell::new(false);
                let within_reach = before_edit.as_ref().and_then(|it| {
                    analysis.diagnostics_after_edit(&it.analysis, &it.found, &it.file)
                });
                let found = within_reach.unwrap_or_else(|| {
                    analysis.diagnostics_in(pass, &analysis.root.evaluate(), &|| {
                        is_cut_short.set(is_cut_short.get() || is_retyped());
                        is_cut_short.get()
                    })
                });
                if is_cut_short.get() {
                    self.finish(lane, |state, _| state.mark_stale(folder, since));
                    return;
                }
                (Some(Arc::new(analysis)), found)
            }
            (Err(unreadable), _) if folder.is_dir() => (None, vec![*unreadable]),
            _ => (None, Vec::new()),
        };
        let changed_sources = failed_sources
            .filter(|old| analysis.as_deref().is_none_or(|it| hash_of_sources(it) != old));
        let (reads, is_partial) = (snapshot.reads(), pass == Pass::Quick && analysis.is_some());
        // Freeing the trees of the replaced analysis takes time, so it happens outside the lock.
        let _replaced = self.finish(lane, |state, running| {
            state.keep_reads(folder, reads, &running, is_partial);
            let is_changed = |it: &mut String| Some(&*it) == changed_sources.as_ref();
            if state
                .folders
                .get_mut(folder)
                .and_then(|it| it.failed_sources.take_if(is_changed))
                .is_some()
            {
                state.findings.set(folder, Origin::Engine, Vec::new());
            }
            state.keep_analysis(folder, analysis, found, pass)
        });
    }

    fn check_late(&self, lane: Lane, job: LateJob, is_outdated: &AtomicBool) {
        let is_cancelled = || is_outdated.load(Ordering::Relaxed);
        let mut confirmed = None;
        let (origin, found) = match lane {
            Lane::ShellCheck => {
                let failure = |why| {
                    vec![
                        Fault::at(Code::InvalidSetting, &Source::new("", "").first_line(), why)
                            .into(),
                    ]
                };
                (Origin::ShellCheck, job.analysis.shellcheck(&is_cancelled).unwrap_or_else(failure))
            }
            _ => {
                let import = job.analysis.root.evaluate();
                let whole = match job.pass {
                    Pass::Quick => job.analysis.diagnostics_in(Pass::Whole, &import, &is_cancelled),
                    Pass::Whole => job.found.clone(),
                };
                let late = job.analysis.late_diagnostics(import, &whole, &is_cancelled);
                // The whole pass has the last word on what the quick one found.
                let shown: FxHashSet<_> = job.found.iter().map(|it| (it.code, &it.span)).collect();
                let (quick, more): (Vec<_>, Vec<_>) =
                    whole.into_iter().partition(|it| shown.contains(&(it.code, &it.span)));
                confirmed = Some(quick);
                let losses = (!is_cancelled()).then(|| job.analysis.losses_since_head());
                (Origin::Late, [more, late, losses.unwrap_or_default()].concat())
            }
        };
        let (folder, reads) = (job.analysis.root.folder(), job.analysis.snapshot.reads());
        self.finish(lane, |state, running| {
            if !is_cancelled() {
                state.keep_reads(folder, reads, &running, false);
                confirmed.into_iter().for_each(|it| state.findings.set(folder, Origin::Quick, it));
                state.findings.set(folder, origin, found);
            }
        });
    }
}

impl Scheduler {
    pub(super) fn is_scanning(&self) -> bool {
        !self.scans.is_empty() || self.agenda.is_busy_with_workspace()
    }

    fn next_job(&mut self, lane: Lane) -> Option<Job> {
        let folder = match lane {
            Lane::Foreground => self.most_urgent()?.clone(),
            Lane::ShellCheck => return self.agenda.take_late(lane).map(Job::Late),
            Lane::Background => {
                if let Some(scan) = self.next_scan() {
                    return Some(Job::Scan(scan));
                }
                // Before other roots, since each late job holds a whole analysis.
                if let Some(job) = self.agenda.take_late(lane) {
                    return Some(Job::Late(job));
                }
                if self.agenda.is_empty() && std::mem::take(&mut self.has_new_surveys) {
                    return Some(Job::Settings(self.unmatched_inputs()));
                }
                self.agenda.due().find(|it| !self.focus.contains(*it))?.clone()
            }
        };
        let since = self.agenda.forget(&folder)?;
        Some(Job::Redo { folder, since })
    }

    fn unmatched_inputs(&self) -> UnmatchedInputs {
        let found =
            [self.surveys.unmatched_inputs(), self.surveys.unchecked_links(&self.discovery)]
                .concat();
        let files = found.iter().filter(|it| it.span.source.is_file()).map(|it| it.span.path());
        let outer =
            files.filter(|file| !self.workspace.folders.iter().any(|top| file.starts_with(top)));
        let with_reader = |file: &Path| {
            let reader = self.readers.of_file(file).find(|it| self.role(it).is_some())?;
            Some((file.to_owned(), reader.to_owned()))
        };
        UnmatchedInputs { outer_files: outer.filter_map(with_reader).collect(), found }
    }

    /// `None` if anything else has changed from `since` on.
    fn before_edit(&self, folder: &Path, since: Revision) -> Option<BeforeEdit> {
        Some(BeforeEdit {
            file: self.agenda.only_edited(since)?.to_owned(),
            analysis: self.folders.get(folder)?.analysis.clone()?,
            found: self.findings.of(folder, Origin::Quick),
        })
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

    /// The reads of a partial pass add to the earlier ones, on which other findings still rest.
    fn keep_reads(&mut self, folder: &Path, mut reads: Reads, running: &Running, is_partial: bool) {
        if let Some(since) = running.first_missed(&reads) {
            self.mark_stale(folder, since);
        }
        if let Some(entry) = self.folders.get(folder).filter(|_| is_partial) {
            if entry.reads.hold(&reads) {
                return;
            }
            reads.add(&entry.reads);
        }
        self.set_reads(folder, reads);
    }

    /// Gives the analysis that is no longer needed.
    fn keep_analysis(
        &mut self,
        folder: &Path,
        analysis: Option<Arc<Analysis>>,
        found: Vec<Diagnostic>,
        pass: Pass,
    ) -> Option<Arc<Analysis>> {
        let Some(entry) = self.folders.get_mut(folder) else { return analysis };
        let job = |analysis: &Arc<Analysis>| LateJob {
            analysis: Arc::clone(analysis),
            found: found.clone(),
            pass,
        };
        match &analysis {
            None => self.findings.set(folder, Origin::Late, Vec::new()),
            Some(analysis) => {
                self.agenda.add_late(Lane::Background, folder, job(analysis));
                self.findings
                    .redone_roots
                    .insert(folder.to_owned(), analysis.root.template_paths());
            }
        }
        // A run for each template of the workspace would keep the machine busy for long.
        match analysis.as_ref().filter(|it| it.settings.shellcheck && self.focus.contains(folder)) {
            None => self.findings.set(folder, Origin::ShellCheck, Vec::new()),
            Some(analysis) => self.agenda.add_late(Lane::ShellCheck, folder, job(analysis)),
        }
        self.findings.set(folder, Origin::Quick, found);
        if !self.focus.contains(folder) {
            return analysis;
        }
        std::mem::replace(&mut entry.analysis, analysis)
    }

    fn give_up(&mut self, running: &Running, reads: Reads, found: Vec<Diagnostic>) {
        let Some(folder) = &running.folder else { return };
        if let Some(since) = running.since {
            if running.snapshot.is_none() {
                self.take_role(folder, None, since);
            }
            self.keep_reads(folder, reads, running, false);
            self.keep_analysis(folder, None, found, Pass::Whole);
        } else if !running.is_outdated.load(Ordering::Relaxed) {
            self.keep_reads(folder, reads, running, false);
            self.findings.set(folder, Origin::Late, found);
        }
    }
}
#[cfg(test)]
mod tests {
    use std::sync::{Condvar, Mutex};

    use super::*;
    use crate::{
        diagnostics::Code,
        fixture::Fixture,
        text::Source,
        workspace::watch::{Change, ChangeKind},
    };

    #[test]
    fn a_panic_marks_the_folder_as_unchecked_until_it_changes() {
        let fixture = Fixture::template("locals {}");
        let (workspace, main) = (fixture.workspace(), fixture.folder.join("main.tf"));
        let state = Mutex::new(Scheduler::new(workspace.clone()));
        let live = Live { state, changed: Condvar::new(), on_news: Box::new(|| {}) };
        let codes = || -> Vec<_> {
            lock(&live.state).diagnostics_of(&main).iter().map(|it| it.code).collect()
        };
        let run_next = |lane, is_sound: bool| {
            let (job, _, is_outdated) = live.wait_for_job(lane);
            live.contain_panic(lane, &workspace, || match job {
                Job::Redo { folder, since } if is_sound => {
                    live.redo(lane, &workspace, &folder, since)
                }
                Job::Late(job) if is_sound => live.check_late(lane, job, &is_outdated),
                _ => panic!("a bug"),
            });
        };
        let change_a_file = || {
            let change =
                Change { path: fixture.folder.join("agent.tf"), kind: ChangeKind::Content };
            assert!(lock(&live.state).note(change));
        };
        lock(&live.state).scans.clear();
        lock(&live.state).end_first_survey_if_complete();
        live.set_buffer(Source::new(&main, "locals {}"), 1);

        run_next(Lane::Foreground, false);
        assert_eq!(codes(), [Code::InternalError]);
        change_a_file();
        run_next(Lane::Foreground, true);
        assert_eq!(codes(), []);

        run_next(Lane::Background, false);
        assert_eq!(codes(), [Code::InternalError]);
        change_a_file();
        run_next(Lane::Foreground, true);
        run_next(Lane::Background, true);
        assert_eq!(codes(), []);
    }
}
