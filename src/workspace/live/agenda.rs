//! What is left to do and what is under way. It alone counts revisions.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use super::job::{Job, Lane, LateJob};
use crate::workspace::{Snapshot, snapshot::Reads, watch::Change};

/// A counter of changes. A request waits for the changes up to one revision, and not for later
/// ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Revision(u64);

#[derive(Default)]
pub(super) struct Agenda {
    revision: Revision,
    /// The stale folders, each with the oldest change that it has not seen.
    stale: BTreeMap<PathBuf, Revision>,
    /// The waiting late jobs, indexed by lane as `running` is.
    late_jobs: [BTreeMap<PathBuf, LateJob>; 3],
    running: [Option<Running>; 3],
}

/// A job that is under way.
#[derive(Default)]
pub(super) struct Running {
    /// The job's folder, or `None` for a job about the whole workspace.
    pub(super) folder: Option<PathBuf>,
    /// The oldest change that the job catches up with, if it redoes a folder.
    pub(super) since: Option<Revision>,
    /// The job's snapshot, once the folder is loaded and surveyed.
    pub(super) snapshot: Option<Arc<Snapshot>>,
    pub(super) is_outdated: Arc<AtomicBool>,
    /// The changes since the job began. They are kept because its reads are not known until it
    /// ends.
    missed: BTreeMap<Change, Revision>,
}

impl Running {
    pub(super) fn first_missed(&self, reads: &Reads) -> Option<Revision> {
        self.missed.iter().filter(|(change, _)| reads.is_affected_by(change)).map(|it| *it.1).min()
    }
}

impl Agenda {
    pub(super) fn revision(&self) -> Revision {
        self.revision
    }

    pub(super) fn note(&mut self, change: &Change) -> Revision {
        self.revision.0 += 1;
        for running in self.running.iter_mut().flatten() {
            running.missed.entry(change.clone()).or_insert(self.revision);
        }
        self.revision
    }

    pub(super) fn mark_stale(&mut self, folder: &Path, since: Revision) {
        let oldest = self.forget(folder).map_or(since, |it| it.min(since));
        self.stale.insert(folder.to_owned(), oldest);
    }

    /// Drops a folder, cancels its late job, and returns the revision since which it was stale.
    pub(super) fn forget(&mut self, folder: &Path) -> Option<Revision> {
        self.late_jobs.iter_mut().for_each(|jobs| drop(jobs.remove(folder)));
        self.running_in(folder).for_each(|it| it.is_outdated.store(true, Ordering::Relaxed));
        self.stale.remove(folder)
    }

    /// Queues a late job, unless its folder is stale again.
    pub(super) fn add_late(&mut self, lane: Lane, folder: &Path, job: LateJob) {
        if !self.stale.contains_key(folder) {
            self.late_jobs[lane as usize].insert(folder.to_owned(), job);
        }
    }

    pub(super) fn take_late(&mut self, lane: Lane) -> Option<LateJob> {
        self.late_jobs[lane as usize].pop_first().map(|(_, job)| job)
    }

    /// Returns the revision since which a folder is stale, unless a lane is redoing it.
    pub(super) fn due_since(&self, folder: &Path) -> Option<Revision> {
        self.stale
            .get(folder)
            .copied()
            .filter(|_| self.running_in(folder).all(|it| it.since.is_none()))
    }

    pub(super) fn due(&self) -> impl Iterator<Item = &PathBuf> {
        self.stale.keys().filter(|it| self.due_since(it).is_some())
    }

    /// Starts a job, and returns the flag that is set when its folder goes stale.
    pub(super) fn start(&mut self, lane: Lane, job: &Job) -> Arc<AtomicBool> {
        let running = self.running[lane as usize].insert(Running::default());
        match job {
            Job::Scan(_) | Job::Settings(_) => {}
            Job::Redo { folder, since } => {
                (running.folder, running.since) = (Some(folder.clone()), Some(*since))
            }
            Job::Late(LateJob { analysis, .. }) => {
                running.folder = Some(analysis.root.folder().to_owned());
                running.snapshot = Some(Arc::clone(&analysis.snapshot));
            }
        }
        Arc::clone(&running.is_outdated)
    }

    pub(super) fn note_loaded(&mut self, lane: Lane, snapshot: &Arc<Snapshot>) {
        if let Some(running) = &mut self.running[lane as usize] {
            running.snapshot = Some(Arc::clone(snapshot));
        }
    }

    pub(super) fn running(&self, lane: Lane) -> Option<&Running> {
        self.running[lane as usize].as_ref()
    }

    pub(super) fn end(&mut self, lane: Lane) -> Option<Running> {
        self.running[lane as usize].take()
    }

    /// Whether the folder's results show all changes up to `revision`.
    pub(super) fn is_current(&self, folder: &Path, revision: Revision) -> bool {
        let redoing = self.running_in(folder).filter_map(|it| it.since);
        redoing.chain(self.stale.get(folder).copied()).all(|since| since > revision)
    }

    pub(super) fn are_all_current(&self, revision: Revision) -> bool {
        let redoing = self.running.iter().flatten().filter_map(|it| it.since);
        redoing.chain(self.stale.values().copied()).all(|since| since > revision)
    }

    pub(super) fn is_busy_with_workspace(&self) -> bool {
        self.running.iter().flatten().any(|it| it.folder.is_none())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.stale.is_empty()
            && self.late_jobs.iter().all(BTreeMap::is_empty)
            && self.running.iter().all(Option::is_none)
    }

    fn running_in(&self, folder: &Path) -> impl Iterator<Item = &Running> {
        self.running.iter().flatten().filter(move |it| it.folder.as_deref() == Some(folder))
    }
}
