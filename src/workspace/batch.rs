//! Analyses everything once, on all cores.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    sync::{Arc, Mutex},
};

use itertools::Itertools;
use rayon::{iter::Either, prelude::*};

use super::{
    Analysis, Discovery, Earlier, Workspace, failed_analysis, lock, named_inputs::InputLookups,
    survey::Surveys,
};
use crate::{
    coder::Role,
    diagnostics::{self, Diagnostic},
};

impl Workspace {
    /// Gives `visit` each root that was found, and collects what it returns.
    pub(crate) fn check(
        &self,
        discovery: &Discovery,
        visit: impl Fn(&Analysis) -> Vec<Diagnostic> + Sync,
    ) -> Vec<Diagnostic> {
        self.check_against(None, discovery, visit)
    }

    /// Does the same as [`Workspace::check`], but the settings may also name an input that only the
    /// earlier version of a root declares.
    pub(crate) fn check_against(
        &self,
        earlier: Option<&Earlier>,
        discovery: &Discovery,
        visit: impl Fn(&Analysis) -> Vec<Diagnostic> + Sync,
    ) -> Vec<Diagnostic> {
        let (loaded, mut found): (Vec<_>, Vec<_>) =
            discovery.modules.par_iter().partition_map(|folder| {
                let surveyed = contained(folder, || {
                    self.load(folder).0.map(|it| ((folder.as_path(), it.survey()), it))
                });
                surveyed.flatten().map_or_else(|fault| Either::Right(*fault), Either::Left)
            });
        let (surveys, loaded): (Vec<_>, Vec<_>) = loaded.into_iter().unzip();
        let (mut surveys, earlier_inputs) = (Surveys::from_iter(surveys), Mutex::new(Vec::new()));
        found.par_extend(loaded.into_par_iter().flat_map_iter(|loaded| {
            let folder = loaded.configuration.folder().to_owned();
            let Some(role) = surveys.role(&folder) else { return Vec::new() };
            let found = contained(&folder, || {
                let named = loaded.named_inputs.clone();
                let analysis = self.analyse(loaded, role);
                if let Some(earlier) = earlier.filter(|_| !named.is_empty())
                    && let Ok(old) = earlier.root(&analysis.root)
                {
                    let lookups = InputLookups::new(&old, &named, &analysis.settings.diagnostics);
                    lock(&earlier_inputs).push(lookups);
                }
                visit(&analysis)
            });
            found.unwrap_or_else(|fault| vec![*fault])
        }));
        surveys.earlier_inputs = std::mem::take(&mut lock(&earlier_inputs));
        found.extend(surveys.unchecked_links(discovery));
        found.extend(self.unmatched_inputs(surveys));
        diagnostics::merge(found)
    }

    /// Reports names in the settings that neither the root nor a template beside it declares.
    pub(crate) fn unmatched_inputs_of(&self, folder: &Path) -> Vec<Diagnostic> {
        let survey = self.load(folder).0.ok().map(|loaded| (folder, loaded.survey()));
        self.unmatched_inputs(survey.into_iter().collect())
    }

    /// A project's file also serves the templates below it that were not asked for.
    fn unmatched_inputs(&self, mut surveys: Surveys) -> Vec<Diagnostic> {
        let unmatched = surveys.unmatched_inputs();
        let files = unmatched.iter().map(|it| it.span.path()).unique().collect_vec();
        for top in files.iter().filter_map(|file| file.parent()) {
            // Flags are for the roots that were asked for.
            let project = Workspace {
                disk: Arc::clone(&self.disk),
                folders: [top.to_owned()].into(),
                settings: Arc::default(),
            };
            for folder in project.discover(top).modules {
                if !surveys.contains(&folder) {
                    let survey =
                        contained(&folder, || project.load(&folder).0.map(|it| it.survey()));
                    surveys.set(&folder, survey.flatten().ok());
                }
            }
        }
        let mut in_files = surveys.unmatched_inputs();
        in_files.retain(|it| it.span.source.is_file() && files.contains(&it.span.path()));
        unmatched.iter().filter(|it| !it.span.source.is_file()).cloned().chain(in_files).collect()
    }

    /// Analyses one canonical folder as if nothing called it.
    pub(crate) fn analyse_folder(&self, folder: &Path) -> Result<Analysis, Box<Diagnostic>> {
        let loaded = self.load(folder).0?;
        let role =
            Surveys::from_iter([(folder, loaded.survey())]).role(folder).unwrap_or(Role::Alone);
        Ok(self.analyse(loaded, role))
    }
}

/// Catches a panic, so that a bug fails one folder and not the others.
pub(super) fn contained<T>(folder: &Path, work: impl FnOnce() -> T) -> Result<T, Box<Diagnostic>> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| Box::new(failed_analysis(folder)))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use crate::{diagnostics::Code, fixture::Fixture};

    #[test]
    fn a_panic_is_an_error_of_its_folder_alone() {
        let fixture = Fixture::new("#- a/main.tf\nlocals {}\n#- b/main.tf\nlocals { x = var.y }\n");
        let folders = ["a", "b"].map(|name| fixture.folder.join(name));
        let found = fixture.workspace().check(&super::Discovery::of(folders), |analysis| {
            assert!(!analysis.root.folder().ends_with("a"), "a bug");
            analysis.diagnostics()
        });
        assert_eq!(
            found.iter().map(|it| (fixture.name_of(it.span.path()), it.code)).collect_vec(),
            [
                ("a/main.tf".to_owned(), Code::InternalError),
                ("b/main.tf".to_owned(), Code::UndeclaredReference)
            ]
        );
    }
}
