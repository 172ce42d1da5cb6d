//! Analyses everything once, on all cores.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use rayon::prelude::*;

use super::{Analysis, Workspace, survey::Surveys};
use crate::{
    analysis::Role,
    diagnostics::{self, Diagnostic},
};

impl Workspace {
    /// Gives `visit` each root among the canonical `folders`, and collects what it returns.
    pub(crate) fn check(
        &self,
        folders: BTreeSet<PathBuf>,
        visit: impl Fn(&Analysis) -> Vec<Diagnostic> + Sync,
    ) -> Vec<Diagnostic> {
        let (loaded, mut found): (Vec<_>, Vec<_>) =
            folders.par_iter().partition_map(|folder| match self.load(folder).0 {
                Ok(loaded) => {
                    rayon::iter::Either::Left(((folder.as_path(), loaded.survey()), loaded))
                }
                Err(unreadable) => rayon::iter::Either::Right(*unreadable),
            });
        let (surveys, loaded): (Vec<_>, Vec<_>) = loaded.into_iter().unzip();
        let surveys = Surveys::from_iter(surveys);
        found.par_extend(loaded.into_par_iter().flat_map_iter(|loaded| {
            match surveys.role(loaded.root.folder()) {
                Some(role) => visit(&self.analyse(loaded, role)),
                None => Vec::new(),
            }
        }));
        diagnostics::merge(found)
    }

    /// One canonical folder, as if nothing called it.
    pub(crate) fn analyse_folder(&self, folder: &Path) -> Result<Analysis, Box<Diagnostic>> {
        let loaded = self.load(folder).0?;
        let role =
            Surveys::from_iter([(folder, loaded.survey())]).role(folder).unwrap_or(Role::Alone);
        Ok(self.analyse(loaded, role))
    }
}

impl Analysis {
    pub(crate) fn all_diagnostics(&self) -> Vec<Diagnostic> {
        let found = self.diagnostics();
        [self.late_diagnostics(&found, &|| false), found].concat()
    }
}
