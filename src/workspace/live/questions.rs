//! Gives a request the analyses that it needs, with every earlier change in them.
//!
//! These calls block, and may analyse on the caller's thread.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, MutexGuard},
    time::Duration,
};

use itertools::Itertools;

use super::{
    Live,
    focus::home_of,
    state::{Revision, State},
};
use crate::{
    analysis::Files,
    config::Module,
    diagnostics::Diagnostic,
    workspace::{Analysis, EngineChoice, lock},
};

/// Most workspaces are surveyed this soon after the start, and the answer is better then.
const SURVEY_GRACE: Duration = Duration::from_millis(500);

/// Which of a file's roots an answer needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// One, and soon, even if the file's callers are not known yet.
    Quick,
    /// One, in its final role.
    First,
    All,
}

impl Live {
    /// The roots that a file or a folder is part of, the nearest first.
    pub(crate) fn analyses(&self, path: &Path, reach: Reach) -> Vec<Arc<Analysis>> {
        let home = if path.is_dir() { Some(path) } else { home_of(path) };
        let (state, revision) = self.wait_for(path, reach);
        let own = home.into_iter().flat_map(|home| state.roots_of(home));
        let readers = state.readers.of_file(path).filter(|it| state.role(it).is_some());
        let count = if reach == Reach::All { usize::MAX } else { 1 };
        let roots = own.chain(readers).unique().take(count).filter_map(|folder| {
            let kept = state.folders.get(folder)?.analysis.clone();
            let kept = kept.filter(|_| state.is_current(folder, revision));
            Some((folder.to_owned(), state.role(folder)?, kept))
        });
        let (roots, workspace) = (roots.collect_vec(), state.workspace.clone());
        drop(state);

        if roots.is_empty() {
            let unfollowed = home.and_then(|home| workspace.analyse_folder(home).ok());
            let unfollowed = unfollowed.filter(|it| !it.root.module().files.is_empty());
            return unfollowed.map(Arc::new).into_iter().collect();
        }
        let analyses = roots.into_iter().filter_map(|(folder, role, kept)| {
            kept.or_else(|| {
                Some(Arc::new(workspace.analyse(workspace.load(&folder).0.ok()?, role)))
            })
        });
        analyses.collect()
    }

    /// `None` for a file that is not open.
    pub(crate) fn diagnostics_of(&self, path: &Path) -> Option<Vec<Diagnostic>> {
        let state = lock(&self.state);
        state.buffers.contains_key(path).then(|| state.diagnostics_of(path))
    }

    /// The user's own modules, by folder. Each is parsed when the iterator gets to it.
    pub(crate) fn modules(&self) -> impl Iterator<Item = Arc<Module>> + use<> {
        let state = self.wait_until(|state| !state.is_scanning());
        let folders: Vec<PathBuf> = state.folders.keys().cloned().collect();
        let workspace = state.workspace.clone();
        drop(state);
        let reads_tofu_files = workspace.settings.engine != Some(EngineChoice::Terraform);
        let module = move |it: PathBuf| workspace.snapshot(&it).module(&it, reads_tofu_files).ok();
        folders.into_iter().sorted().filter_map(module)
    }

    pub(crate) fn wait_until_idle(&self) {
        drop(self.wait_until(State::is_idle));
    }

    fn wait_for(&self, path: &Path, reach: Reach) -> (MutexGuard<'_, State>, Revision) {
        let state = lock(&self.state);
        let revision = state.revision;
        let grace =
            state.first_survey.as_ref().map(|it| SURVEY_GRACE.saturating_sub(it.start.elapsed()));
        let is_surveying = |state: &mut State| state.first_survey.is_some();
        drop(self.changed.wait_timeout_while(state, grace.unwrap_or_default(), is_surveying));

        let state = self.wait_until(|state| match reach {
            Reach::Quick => state.is_settled(path, revision),
            Reach::First => state.first_survey.is_none() && state.is_settled(path, revision),
            // Any folder that is behind may have begun to call this one.
            Reach::All => {
                let running = state.running.iter().flatten().filter_map(|it| it.folder());
                let mut behind = running.chain(state.stale.keys().map(PathBuf::as_path));
                state.first_survey.is_none()
                    && !state.is_scanning()
                    && behind.all(|folder| state.is_current(folder, revision))
            }
        });
        (state, revision)
    }
}
