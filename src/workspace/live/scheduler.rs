//! What is known of each folder, and which folders must be redone. Nothing here touches the disk.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use rustc_hash::FxHashMap;

use super::{
    agenda::{Agenda, Revision},
    findings::{Findings, Origin},
    focus::OpenFile,
    readers::Readers,
};
use crate::{
    coder::Role,
    model::FileKind,
    workspace::{
        Analysis, Settings, Workspace,
        discovery::Discovery,
        snapshot::Reads,
        survey::{Survey, Surveys},
        watch::{Change, ChangeKind},
    },
};

pub(super) struct Scheduler {
    pub(super) workspace: Workspace,
    pub(super) agenda: Agenda,
    pub(super) open_files: BTreeMap<PathBuf, OpenFile>,
    /// The folders that open files depend on.
    pub(super) focus: BTreeSet<PathBuf>,

    pub(super) discovery: Discovery,
    /// Paths at and below which `discovery` may be wrong.
    pub(super) scans: BTreeSet<PathBuf>,
    /// Present until every folder has been surveyed once, and so all callers are known.
    pub(super) first_survey: Option<FirstSurvey>,

    /// Those that were discovered or hold an open file.
    pub(super) folders: FxHashMap<PathBuf, FollowedFolder>,
    pub(super) surveys: Surveys,
    /// Whether a survey has changed since the names in the settings were looked up in them.
    pub(super) has_new_surveys: bool,
    pub(super) readers: Readers,
    pub(super) findings: Findings,
    /// Whether anything but typing has changed since the last news of a root in focus.
    pub(super) has_outside_change: bool,
}

pub(super) struct FirstSurvey {
    pub(super) start: Instant,
    remaining: BTreeSet<PathBuf>,
}

#[derive(Default)]
pub(super) struct FollowedFolder {
    /// The one it was last analysed in.
    pub(super) role: Option<Role>,
    pub(super) reads: Reads,
    /// Kept only in focus, since it holds every tree of the root.
    pub(super) analysis: Option<Arc<Analysis>>,
    /// The hash of the sources in which the engine found the errors that are shown.
    pub(super) failed_sources: Option<String>,
}

impl Scheduler {
    pub(super) fn new(workspace: Workspace) -> Scheduler {
        let first_survey = FirstSurvey { start: Instant::now(), remaining: BTreeSet::new() };
        Scheduler {
            agenda: Agenda::default(),
            open_files: BTreeMap::new(),
            focus: BTreeSet::new(),
            discovery: Discovery::default(),
            scans: workspace.folders.iter().cloned().collect(),
            first_survey: (!workspace.folders.is_empty()).then_some(first_survey),
            folders: FxHashMap::default(),
            surveys: Surveys::default(),
            has_new_surveys: false,
            readers: Readers::default(),

            findings: Findings::default(),
            has_outside_change: false,
            workspace,
        }
    }

    pub(super) fn configure(&mut self, folders: Vec<PathBuf>, settings: Settings) {
        if *self.workspace.folders != *folders {
            self.scans.insert(PathBuf::new());
        } else if *self.workspace.settings == settings {
            return;
        }
        self.workspace.folders = folders.into();
        self.workspace.settings = settings.into();
        self.has_outside_change = true;
        self.note(Change::of_everything());
    }

    pub(super) fn disk_changed(&mut self, change: Change, is_folder: bool) {
        self.plan_scan(&change, is_folder);
        if change.kind == ChangeKind::Entry || !self.open_files.contains_key(&change.path) {
            self.has_outside_change |= self.note(change);
        }
    }

    /// Tells whether any folder had read the path.
    pub(super) fn note(&mut self, change: Change) -> bool {
        let revision = self.agenda.note(&change);
        let mut affected = self.readers.affected_by(&change);
        // An analysis that is kept reads on, for the requests that it answers.
        let kept = self.focus.iter().filter_map(|it| self.folders.get(it)?.analysis.as_ref());
        let outdated = kept.filter(|it| it.snapshot.is_affected_by(&change));
        affected.extend(outdated.map(|it| it.root.folder().into()));
        for folder in &affected {
            self.mark_stale(folder, revision);
        }
        !affected.is_empty()
    }

    pub(super) fn mark_stale(&mut self, folder: &Path, since: Revision) {
        if self.folders.contains_key(folder) {
            self.agenda.mark_stale(folder, since);
        }
    }

    pub(super) fn is_idle(&self) -> bool {
        self.agenda.is_empty() && self.scans.is_empty() && !self.has_new_surveys
    }

    /// Until its callers are known, an open file gets what holds for any caller.
    pub(super) fn role(&self, folder: &Path) -> Option<Role> {
        match self.first_survey.is_none() || self.surveys.is_named_template(folder) {
            true => self.surveys.role(folder),
            false => self.is_home(folder).then_some(Role::Alone),
        }
    }

    /// Starts or stops following a folder, after it was found or lost, or opened or closed.
    pub(super) fn track(&mut self, folder: &Path) {
        let is_wanted = self.discovery.modules.contains(folder) || self.is_home(folder);
        match (is_wanted, self.folders.contains_key(folder)) {
            (true, false) => {
                self.folders.insert(folder.to_owned(), FollowedFolder::default());
                self.mark_stale(folder, self.agenda.revision());
                if let Some(survey) = &mut self.first_survey {
                    survey.remaining.insert(folder.to_owned());
                }
            }
            (false, true) => {
                self.set_reads(folder, Reads::default());
                self.folders.remove(folder);
                self.agenda.forget(folder);
                for origin in [Origin::Quick, Origin::Late, Origin::ShellCheck, Origin::Engine] {
                    self.findings.set(folder, origin, Vec::new());
                }
                self.set_survey(folder, None, self.agenda.revision());
            }
            _ => {}
        }
    }

    pub(super) fn set_reads(&mut self, folder: &Path, reads: Reads) {
        if let Some(entry) = self.folders.get_mut(folder).filter(|it| it.reads != reads) {
            let old = mem::replace(&mut entry.reads, reads);
            self.readers.replace(folder, &old, &entry.reads);
            let is_read = |reads: &Reads, file| reads.paths.contains(file);
            if self.open_files.keys().any(|it| {
                FileKind::of(it).is_none() && is_read(&old, it) != is_read(&entry.reads, it)
            }) {
                self.refocus();
            }
        }
    }

    /// `since` is the change that led to it. The folder's own role is for its job to take.
    pub(super) fn set_survey(&mut self, folder: &Path, survey: Option<Survey>, since: Revision) {
        if let Some(first_survey) = &mut self.first_survey {
            first_survey.remaining.remove(folder);
        }
        let touched = self.surveys.set(folder, survey);
        for other in touched.iter().filter(|it| *it != folder) {
            self.check_role(other, since);
        }
        if !touched.is_empty() {
            self.has_new_surveys = true;
            self.refocus();
        }
    }

    pub(super) fn check_role(&mut self, folder: &Path, since: Revision) {
        if self.folders.get(folder).is_some_and(|it| it.role != self.role(folder)) {
            self.has_outside_change = true;
            self.mark_stale(folder, since);
        }
    }

    pub(super) fn end_first_survey_if_complete(&mut self) {
        let is_complete = |survey: &FirstSurvey| survey.remaining.is_empty();
        if self.first_survey.as_ref().is_some_and(is_complete) && !self.is_scanning() {
            self.first_survey = None;
            for folder in self.folders.keys().cloned().collect::<Vec<_>>() {
                self.check_role(&folder, Revision::default());
            }
            self.refocus();
        }
    }
}
