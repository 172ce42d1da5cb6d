//! Gives a request the analyses that it needs, with every earlier change in them.
//!
//! These calls block, and may analyse on the caller's thread.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, MutexGuard},
    time::Duration,
};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Live, agenda::Revision, focus::home_of, scheduler::Scheduler};
use crate::{
    build::Files,
    coder::Role,
    diagnostics::Diagnostic,
    model::Module,
    text::Source,
    workspace::{Analysis, EngineChoice, Fixed, Workspace, lock},
};

/// Most workspaces are surveyed this soon after the start, and the answer is better then.
const SURVEY_GRACE: Duration = Duration::from_millis(500);

/// Which of a file's roots an answer needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// The answer needs one root soon, even if the file's callers are not known yet.
    Quick,
    /// The answer needs one root, in its final role.
    First,
    /// The answer needs all roots, and those that share a module, a file or variables with the
    /// file, since a rename may touch them.
    All,
}

/// A root's analysis, or what it takes to make it outside the lock.
enum Pending {
    Kept(Arc<Analysis>),
    Unloaded(PathBuf, Role),
}

fn pending<'a>(
    state: &Scheduler,
    folders: impl Iterator<Item = &'a Path>,
    revision: Revision,
) -> Vec<Pending> {
    let pending = |folder: &Path| match &state.folders().get(folder)?.analysis {
        Some(kept) if state.agenda().is_current(folder, revision) => {
            Some(Pending::Kept(Arc::clone(kept)))
        }
        _ => Some(Pending::Unloaded(PathBuf::from(folder), state.role(folder)?)),
    };
    folders.filter_map(pending).collect()
}

fn complete(roots: Vec<Pending>, workspace: &Workspace) -> Vec<Arc<Analysis>> {
    let analysis = |root| match root {
        Pending::Kept(analysis) => Some(analysis),
        Pending::Unloaded(folder, role) => {
            Some(Arc::new(workspace.analyse(workspace.load(&folder).0.ok()?, role)))
        }
    };
    roots.into_iter().filter_map(analysis).collect()
}

/// Adds the real paths of the files of `home`, and of each module that has a file in `shared`.
/// Tells whether there were new ones.
fn add_linked_files(
    shared: &mut FxHashSet<PathBuf>,
    home: Option<&Path>,
    analyses: &[Arc<Analysis>],
) -> bool {
    let before = shared.len();
    let modules = analyses.iter().flat_map(|it| it.root.tree.nodes()).map(|node| &node.module);
    for module in modules.unique_by(|it| &it.folder) {
        let files = module.files.iter().filter_map(|it| dunce::canonicalize(it.path()).ok());
        let files = files.collect_vec();
        if home == Some(&module.folder) || files.iter().any(|it| shared.contains(it)) {
            shared.extend(files);
        }
    }
    shared.len() > before
}

impl Live {
    /// The roots that a file or a folder is part of, the nearest first.
    pub(crate) fn analyses(&self, path: &Path, extent: Extent) -> Vec<Arc<Analysis>> {
        let home = if path.is_dir() { Some(path) } else { home_of(path) };
        let (state, revision) = self.wait_for(path, extent);
        let own = home.into_iter().flat_map(|home| state.roots_of(home));
        let own = own.chain(state.roots_that_read(path));
        let roots = own.chain(home.into_iter().flat_map(|home| state.roots_beside(home)));
        let count = if extent == Extent::All { usize::MAX } else { 1 };
        let roots = pending(&state, roots.unique().take(count), revision);
        let workspace = state.workspace().clone();
        drop(state);

        let mut analyses = complete(roots, &workspace);
        if analyses.is_empty() {
            let unfollowed = home.and_then(|home| workspace.analyse_folder(home).ok());
            analyses
                .extend(unfollowed.filter(|it| !it.root.module().files.is_empty()).map(Arc::new));
        }
        if extent == Extent::All {
            let mut shared = FxHashSet::default();
            while add_linked_files(&mut shared, home, &analyses) {
                let sharing = self.other_readers(&shared, &analyses, revision);
                analyses.extend(complete(sharing, &workspace));
            }
            let with_variables = analyses.iter().filter(|it| !it.settings.variables.is_empty());
            let project_files = with_variables.flat_map(|it| it.root.inputs.settings_files.clone());
            let sharing = self.other_readers(&project_files.collect(), &analyses, revision);
            analyses.extend(complete(sharing, &workspace));
        }
        analyses
    }

    /// Analyses the root of `later` again, with one file as it was before the edits that `later`
    /// has seen.
    pub(crate) fn analysis_with(
        &self,
        later: &Analysis,
        source: &Arc<Source>,
    ) -> Option<Arc<Analysis>> {
        let (workspace, folder) = (lock(&self.state).workspace().clone(), later.root.folder());
        let snapshot = Arc::new(workspace.snapshot(folder));
        snapshot.pin(source);
        let loaded = workspace.load_through(&snapshot, folder).ok()?;
        Some(Arc::new(workspace.analyse(loaded, later.root.role)))
    }

    /// Returns what `check --fix` would do within one open file, for the text that is given.
    pub(crate) fn fix_file(&self, source: &Source) -> Fixed {
        let readers = self.analyses(source.path(), Extent::All);
        let workspace = lock(&self.state).workspace().clone();
        workspace.fix_file(source, &readers)
    }

    /// The roots that read one of `files` and are not among `analyses`.
    fn other_readers(
        &self,
        files: &FxHashSet<PathBuf>,
        analyses: &[Arc<Analysis>],
        revision: Revision,
    ) -> Vec<Pending> {
        let known: FxHashSet<_> = analyses.iter().map(|it| it.root.folder()).collect();
        let state = lock(&self.state);
        let readers = files.iter().flat_map(|file| state.roots_that_read(file));
        pending(&state, readers.filter(|it| !known.contains(it)).sorted().dedup(), revision)
    }

    /// Returns the diagnostics of an open file, or `None` if it is not open.
    pub(crate) fn diagnostics_of(&self, path: &Path) -> Option<Vec<Diagnostic>> {
        let state = lock(&self.state);
        state.is_open(path).then(|| state.diagnostics_of(path))
    }

    /// The user's own modules, by folder. Each is parsed when the iterator gets to it.
    pub(crate) fn modules(&self) -> impl Iterator<Item = Arc<Module>> + use<> {
        let state = self.wait_until(|state| !state.is_scanning());
        let folders = state.folders().paths();
        let workspace = state.workspace().clone();
        drop(state);
        let reads_tofu_files = workspace.settings.engine != Some(EngineChoice::Terraform);
        let module = move |it: PathBuf| workspace.snapshot(&it).module(&it, reads_tofu_files).ok();
        folders.into_iter().sorted().filter_map(module)
    }

    pub(crate) fn wait_until_idle(&self) {
        drop(self.wait_until(Scheduler::is_idle));
    }

    fn wait_for(&self, path: &Path, extent: Extent) -> (MutexGuard<'_, Scheduler>, Revision) {
        let state = lock(&self.state);
        let revision = state.agenda().revision();
        let grace = state.first_survey_start().map(|it| SURVEY_GRACE.saturating_sub(it.elapsed()));
        let is_surveying = |state: &mut Scheduler| state.first_survey_start().is_some();
        drop(self.changed.wait_timeout_while(state, grace.unwrap_or_default(), is_surveying));

        let state = self.wait_until(|state| match extent {
            Extent::Quick => state.is_settled(path, revision),
            Extent::First => {
                state.first_survey_start().is_none() && state.is_settled(path, revision)
            }
            // Any stale folder may have begun to call this one.
            Extent::All => {
                state.first_survey_start().is_none()
                    && !state.is_scanning()
                    && state.agenda().are_all_current(revision)
            }
        });
        (state, revision)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::{fs, os::unix::fs::symlink};

    use super::*;
    use crate::workspace::Settings;

    #[test]
    fn roots_that_share_a_file_through_links_reach_each_other() {
        let scratch = tempfile::tempdir().unwrap();
        let top = dunce::canonicalize(scratch.path()).unwrap();
        for name in ["a", "b", "c", "apart"] {
            fs::create_dir(top.join(name)).unwrap();
            fs::write(top.join(name).join("main.tf"), "").unwrap();
        }
        symlink("../a/main.tf", top.join("b/link.tf")).unwrap();
        symlink("../b/main.tf", top.join("c/link.tf")).unwrap();
        let live = Live::start(vec![top.clone()], Settings::default(), || {}).unwrap();
        live.set_buffer(Source::new(top.join("b/link.tf"), ""), 1);
        for names in [["a", "b", "c"], ["b", "c", "a"], ["c", "b", "a"]] {
            let analyses = live.analyses(&top.join(names[0]).join("main.tf"), Extent::All);
            let folders = analyses.iter().map(|it| it.root.folder()).collect_vec();
            assert_eq!(folders, names.map(|name| top.join(name)));
        }
    }
}
