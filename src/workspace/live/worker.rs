//! The loop of each lane: it is given a job, does it outside the lock, and hands the result back.

use std::{
    cell::Cell,
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc::Receiver,
    },
};

use rustc_hash::FxHashSet;

use super::{
    Live,
    agenda::Revision,
    job::{Admission, Assignment, Done, Job, Lane, LateJob, Redone, UnmatchedInputs},
};
use crate::{
    build::{Files, file_names},
    diagnostics::{Code, Diagnostic, Fault},
    model::is_code,
    text::Source,
    workspace::{Workspace, failed_analysis, hash_of_sources, lock},
};

impl Live {
    pub(super) fn work(&self, lane: Lane, jobs: Receiver<Assignment>) {
        for assignment in jobs {
            self.work_on(lane, assignment, |it| self.run(lane, it));
        }
    }

    fn work_on(&self, lane: Lane, assignment: Assignment, run: impl FnOnce(Assignment) -> Done) {
        let workspace = assignment.workspace.clone();
        let done = catch_unwind(AssertUnwindSafe(|| run(assignment)));
        let done = done.unwrap_or_else(|_| self.failure(lane, &workspace));
        // Freeing the trees of a replaced analysis takes time, so it happens outside the lock.
        let _replaced = self.update(|state| state.finish(lane, done));
    }

    fn run(&self, lane: Lane, Assignment { job, workspace, is_outdated }: Assignment) -> Done {
        match job {
            Job::Scan(scan) => {
                let found = scan.run(&workspace);
                Done::Scan(scan, found)
            }
            Job::Redo { folder, since } => self.redo(lane, &workspace, &folder, since),
            Job::Late(job) if lane == Lane::ShellCheck => shellcheck(&job, &is_outdated),
            Job::Late(job) => late_pass(job, &is_outdated),
            Job::Settings(unmatched) => Done::Settings(confirm(unmatched, &workspace)),
        }
    }

    /// After a panic, whose message is in the log, the folder is marked as unchecked. It is tried
    /// again when it changes, or anything that the job had read.
    fn failure(&self, lane: Lane, workspace: &Workspace) -> Done {
        let Some((folder, snapshot)) = lock(&self.state).folder_under_way(lane) else {
            return Done::Nothing;
        };
        tracing::error!("the analysis of {} failed", folder.display());
        let snapshot = snapshot.unwrap_or_else(|| workspace.snapshot(&folder).into());
        for entry in snapshot.list(&folder).unwrap_or_default().iter() {
            snapshot.record(&folder.join(&entry.name));
        }
        Done::Failure(snapshot.reads(), vec![failed_analysis(&folder)])
    }

    /// Loads the folder anew, learns its role, and checks it.
    fn redo(&self, lane: Lane, workspace: &Workspace, folder: &Path, since: Revision) -> Done {
        let (loaded, snapshot) = workspace.load(folder);
        // An open file of variables may lie in a folder without configuration.
        let has_code =
            file_names(&snapshot.list(folder).unwrap_or_default()).into_iter().any(is_code);
        let survey = loaded.as_ref().ok().filter(|_| has_code).map(|it| it.survey());
        let Admission { role, revision, failed_sources } =
            lock(&self.state).admit(lane, folder, survey, since, &snapshot);

        // Only typing cancels a pass. A file that changes all the time would hold back every result.
        let is_overtaken = Cell::new(false);
        let is_cancelled = || {
            is_overtaken.update(|it| it || lock(&self.state).is_edited_since(folder, revision));
            is_overtaken.get()
        };
        let mut redone = Redone::default();
        match (loaded, role) {
            (Ok(loaded), Some(role)) => {
                let analysis = workspace.analyse(loaded, role);
                redone.quick = analysis.quick_pass(&analysis.root.evaluate(), &is_cancelled);
                redone.found = analysis.findings_of(&redone.quick);
                redone.analysis = Some(Arc::new(analysis));
            }
            (Err(unreadable), _) if folder.is_dir() => redone.found.push(*unreadable),
            _ => {}
        }
        if is_overtaken.get() {
            return Done::Overtaken;
        }
        let outdated_sources = failed_sources
            .filter(|old| redone.analysis.as_deref().is_none_or(|it| hash_of_sources(it) != old));
        Done::Redo(Redone { reads: snapshot.reads(), outdated_sources, ..redone })
    }
}

fn late_pass(LateJob { analysis, quick }: LateJob, is_outdated: &AtomicBool) -> Done {
    let is_cancelled = || is_outdated.load(Ordering::Relaxed);
    let shown: FxHashSet<_> =
        analysis.findings_of(&quick).into_iter().map(|it| (it.code, it.span)).collect();
    let check_import = || analysis.late_pass(&analysis.root.evaluate(), quick, &is_cancelled);
    let ((whole, choices), head) = rayon::join(
        || analysis.beside_choices(check_import, &is_cancelled),
        || analysis.compare_with_head(&is_cancelled),
    );
    let late = analysis.beyond_import(choices, &whole, &is_cancelled);
    let (confirmed, more): (Vec<_>, Vec<_>) =
        whole.into_iter().partition(|it| shown.contains(&(it.code, it.span.clone())));
    let losses = head.filter(|_| !is_cancelled()).map_or(Vec::new(), |it| analysis.losses(it));
    Done::Late {
        reads: analysis.snapshot.reads(),
        confirmed: Some(confirmed),
        found: [more, late, losses].concat(),
    }
}

fn shellcheck(LateJob { analysis, .. }: &LateJob, is_outdated: &AtomicBool) -> Done {
    let failure =
        |why| vec![Fault::at(Code::InvalidSetting, &Source::new("", "").first_line(), why).into()];
    let found =
        analysis.shellcheck(&|| is_outdated.load(Ordering::Relaxed)).unwrap_or_else(failure);
    Done::Late { reads: analysis.snapshot.reads(), confirmed: None, found }
}

/// A project file above the workspace may name what a template beside the workspace has.
fn confirm(
    UnmatchedInputs { mut found, outer_files }: UnmatchedInputs,
    workspace: &Workspace,
) -> Vec<Diagnostic> {
    found.retain(|it| !outer_files.contains_key(it.span.path()));
    for (file, folder) in &outer_files {
        found.extend(
            workspace.unmatched_inputs_of(folder).into_iter().filter(|it| it.span.path() == file),
        );
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        fixture::Fixture,
        workspace::watch::{Change, ChangeKind},
    };

    #[test]
    fn a_panic_marks_the_folder_as_unchecked_until_it_changes() {
        let fixture = Fixture::template("locals {}");
        let workspace = Workspace { folders: [].into(), ..fixture.workspace() };
        let (live, jobs) = Live::new(workspace, Box::new(|| {}));
        let main = fixture.folder.join("main.tf");
        let codes = || -> Vec<_> {
            lock(&live.state).diagnostics_of(&main).iter().map(|it| it.code).collect()
        };
        let run_all = |lane, is_sound: bool| {
            let run = |it| if is_sound { live.run(lane, it) } else { panic!("a bug") };
            jobs[lane as usize].try_iter().for_each(|it| live.work_on(lane, it, run));
        };
        let change_a_file = || {
            live.disk_changed([Change {
                path: fixture.folder.join("agent.tf"),
                kind: ChangeKind::Content,
            }])
        };
        live.set_buffer(Source::new(&main, "locals {}"), 1);

        run_all(Lane::Foreground, false);
        assert_eq!(codes(), [Code::InternalError]);
        change_a_file();
        run_all(Lane::Foreground, true);
        assert_eq!(codes(), []);

        run_all(Lane::Background, false);
        assert_eq!(codes(), [Code::InternalError]);
        change_a_file();
        run_all(Lane::Foreground, true);
        run_all(Lane::Background, true);
        assert_eq!(codes(), []);
    }
}
