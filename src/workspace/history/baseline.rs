//! The findings that an earlier version had already.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock},
};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Earlier, files::EarlierFiles};
use crate::{
    build::{EntryKind, Files, holds_configuration},
    coder::Root,
    diagnostics::{self, Diagnostic},
    model::{Module, ReadError, is_skipped_folder},
    workspace::{Analysis, Settings, Workspace, is_module},
};

/// How the findings of a root are made.
type Check<'a> = &'a dyn Fn(&Analysis) -> Vec<Diagnostic>;

pub(crate) struct Baseline {
    earlier: Earlier,
    /// The earlier modules whose folder holds none today.
    vanished: OnceLock<Vec<Arc<Module>>>,
}

impl Baseline {
    pub(crate) fn new(earlier: Earlier) -> Baseline {
        Baseline { earlier, vanished: OnceLock::new() }
    }

    pub(crate) fn covers(&self, folder: &Path) -> bool {
        folder.starts_with(&self.earlier.top)
    }

    /// Splits what `check` has `found` into the old and the new. All is new where the earlier
    /// version cannot be read.
    pub(crate) fn old_and_new(
        &self,
        workspace: &Workspace,
        analysis: &Analysis,
        found: Vec<Diagnostic>,
        check: Check<'_>,
    ) -> (Vec<Diagnostic>, Vec<Diagnostic>) {
        if found.is_empty() {
            return Default::default();
        }
        let moved = || workspace.as_it_was(analysis, &self.earlier_place_of(analysis)?);
        let Some(old) = workspace.as_it_was(analysis, &self.earlier).or_else(moved) else {
            return (Vec::new(), found);
        };
        if !analysis.differs_from(&old.root) && analysis.input_faults.is_empty() {
            return (found, Vec::new());
        }
        diagnostics::old_and_new(diagnostics::merge(found), &diagnostics::merge(check(&old)))
    }

    /// Like Git, this takes a folder for moved if it has half of the lines of one that is gone.
    fn earlier_place_of(&self, Analysis { root, .. }: &Analysis) -> Option<Earlier> {
        let vanished = self.vanished.get_or_init(|| {
            let files = EarlierFiles::new(self.earlier.clone(), root);
            let folders = folders_below(&files, &self.earlier.top).into_iter();
            let gone = folders
                .filter(|it| holds_configuration(&files, it) == Some(true) && !is_module(it));
            gone.filter_map(|it| files.module(&it, true).ok()).collect()
        });
        let today = lines_of(root.module());
        let alike = vanished.iter().filter_map(|old| {
            let lines = lines_of(old);
            let shared = lines.intersection(&today).count();
            (2 * shared >= lines.len().max(today.len())).then_some((shared, &old.folder))
        });
        let old_top = self.earlier.old_path(alike.max()?.1);
        Some(Earlier { top: root.folder().to_owned(), old_top, ..self.earlier.clone() })
    }
}

fn lines_of(module: &Module) -> FxHashSet<&str> {
    module.files.iter().flat_map(|it| it.source.text().lines()).map(str::trim).collect()
}

fn folders_below(files: &dyn Files, top: &Path) -> BTreeSet<PathBuf> {
    let entries = files.list(top).unwrap_or_default();
    let inner = entries
        .iter()
        .filter(|it| it.kind == EntryKind::Folder && !it.is_link && !is_skipped_folder(&it.name));
    inner.flat_map(|it| folders_below(files, &top.join(&it.name))).chain([top.to_owned()]).collect()
}

impl Workspace {
    /// Analyses the earlier version of a root with the inputs of that time, and today's ratings.
    fn as_it_was(&self, today: &Analysis, earlier: &Earlier) -> Option<Analysis> {
        let Analysis { root, snapshot, settings, .. } = today;
        let files = Arc::new(EarlierFiles::new(earlier.clone(), root));
        let read = |path: &Path| match files.bytes(path) {
            Err(ReadError::NotFound) => Ok(Arc::default()),
            bytes => bytes.or_else(|_| snapshot.bytes(path)),
        };
        let project = Settings::of_project_with(root.folder(), snapshot, &read).ok()?;
        let mut inputs = project.overridden_by(&self.settings).inputs(root.folder(), &*files);
        inputs.options.stands_for_caller = root.inputs.options.stands_for_caller;
        let old = Root::load(root.folder(), root.role, inputs, files).ok()?;
        (!old.module().files.is_empty()).then(|| Analysis {
            root: old,
            snapshot: Arc::clone(snapshot),
            settings: settings.clone(),
            input_faults: settings.notice.iter().cloned().collect_vec(),
            used_ignores: Mutex::default(),
        })
    }
}
