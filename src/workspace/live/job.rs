//! What passes between the scheduler and its workers. A job is taken and its result is kept under the
//! lock, and it is done outside it.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{Arc, atomic::AtomicBool},
};

use derive_more::Display;

use super::{agenda::Revision, scans::Scan};
use crate::{
    coder::Role,
    diagnostics::Diagnostic,
    workspace::{Analysis, Workspace, discovery::Discovery, passes::QuickPass, snapshot::Reads},
};

/// A thread of work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
#[display(rename_all = "lowercase")]
pub(super) enum Lane {
    Foreground,
    Background,
    /// This lane waits for another program, which may be slow.
    ShellCheck,
}

impl Lane {
    pub(super) const ALL: [Lane; 3] = [Lane::Foreground, Lane::Background, Lane::ShellCheck];
}

pub(super) struct Assignment {
    pub(super) job: Job,
    pub(super) workspace: Workspace,
    /// The scheduler sets it when the job's folder goes stale.
    pub(super) is_outdated: Arc<AtomicBool>,
}

/// What a worker learns once it has loaded a folder.
pub(super) struct Admission {
    pub(super) role: Option<Role>,
    pub(super) revision: Revision,
    pub(super) failed_sources: Option<String>,
}

pub(super) enum Job {
    Scan(Scan),
    Redo { folder: PathBuf, since: Revision },
    Late(LateJob),
    Settings(UnmatchedInputs),
}

/// The checks that follow those of a redone folder.
pub(super) struct LateJob {
    pub(super) analysis: Arc<Analysis>,
    pub(super) quick: QuickPass,
}

/// The names in the settings that no folder of the workspace declares, and the links that no folder
/// calls.
pub(super) struct UnmatchedInputs {
    pub(super) found: Vec<Diagnostic>,
    /// The project files above the workspace that hold such names, each with a folder that it
    /// serves.
    pub(super) outer_files: BTreeMap<PathBuf, PathBuf>,
}

pub(super) enum Done {
    Scan(Scan, Discovery),
    Settings(Vec<Diagnostic>),
    Redo(Redone),
    /// A newer edit has overtaken the redo.
    Overtaken,
    Late {
        reads: Reads,
        /// The findings of the quick pass that the late pass has kept.
        confirmed: Option<Vec<Diagnostic>>,
        found: Vec<Diagnostic>,
    },
    /// The job has panicked, and its folder is to be marked as unchecked.
    Failure(Reads, Vec<Diagnostic>),
    /// A job about the whole workspace has panicked.
    Nothing,
}

#[derive(Default)]
pub(super) struct Redone {
    /// The analysis, or `None` for a folder that is not a root.
    pub(super) analysis: Option<Arc<Analysis>>,
    pub(super) found: Vec<Diagnostic>,
    pub(super) quick: QuickPass,
    pub(super) reads: Reads,
    /// The hash of the sources that the engine's errors are about, if those have changed since.
    pub(super) outdated_sources: Option<String>,
}
