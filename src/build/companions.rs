//! The files that are written around a module: its tests, a stack, and a stack's deployments.
//!
//! Each is a configuration of its own, in which a `run`, a `component` or a `deployment` is a call.

use std::{
    path::{Path, PathBuf},
    rc::Rc,
    sync::{Arc, OnceLock},
};

use super::{
    Configuration, EngineOptions, Files, FoundFiles, Overrides, VariableSource, auto_loaded,
    file_names, holds_configuration, loader, platform,
};
use crate::{
    engine::{Dialect, Engine},
    model::{FileKind, HiddenFile, Module, TEST_FOLDER},
};

/// The paths of the files that are read together as one companion.
pub(crate) struct Companion {
    pub(crate) kind: FileKind,
    /// The folder that the engine is run in.
    pub(crate) folder: PathBuf,
    pub(crate) paths: Vec<PathBuf>,
    /// The test file that OpenTofu ignores in favour of this one.
    hides: Option<HiddenFile>,
    shared: Arc<Shared>,
}

/// What is the same for all companions of a folder, of which there can be hundreds.
#[derive(Default)]
struct Shared {
    found: OnceLock<FoundFiles>,
    /// The variable files in the folder of tests.
    variables_below: OnceLock<Vec<VariableSource>>,
    overrides: OnceLock<Arc<Overrides>>,
    is_module: OnceLock<bool>,
    is_module_below: OnceLock<bool>,
}

impl Companion {
    /// All the files of a kind in a folder, if there are any.
    pub(crate) fn of_kind(files: &dyn Files, folder: &Path, kind: FileKind) -> Option<Companion> {
        let paths = paths_of(files, folder, kind);
        (!paths.is_empty()).then(|| Companion {
            kind,
            folder: folder.to_owned(),
            paths,
            hides: None,
            shared: Arc::default(),
        })
    }

    pub(super) fn module(&self, files: &dyn Files) -> Arc<Module> {
        let all = self.paths.iter().map(|path| files.file(path)).collect();
        Arc::new(Module::new(&self.folder, all, Vec::from_iter(self.hides.clone())))
    }
}

impl Configuration {
    /// Finds the companions of the module or stack in a folder.
    pub(crate) fn companions_in(&self, folder: &Path) -> Vec<Companion> {
        let files = &*self.files;
        let whole = [FileKind::Stack, FileKind::Deployments];
        let mut found =
            Vec::from_iter(whole.iter().filter_map(|it| Companion::of_kind(files, folder, *it)));
        let is_of_parent = folder.ends_with(TEST_FOLDER)
            && folder.parent().is_some_and(|it| holds_configuration(files, it) == Some(true));
        let has_tests =
            files.list(folder).is_ok_and(|all| all.iter().any(|it| it.name == TEST_FOLDER));
        let below = (has_tests && holds_configuration(files, folder) == Some(true))
            .then(|| folder.join(TEST_FOLDER));
        let shared = Arc::default();
        for place in (!is_of_parent).then(|| folder.to_owned()).into_iter().chain(below) {
            for kind in [FileKind::Test, FileKind::Mock] {
                let all = paths_of(files, &place, kind);
                found.extend(
                    all.iter().filter_map(|path| self.single(kind, folder, path, &all, &shared)),
                );
            }
        }
        found
    }

    /// Returns `None` for a file that the engine does not read. While the engine is unknown, a test
    /// file and its OpenTofu variant both count. `all` is sorted.
    fn single(
        &self,
        kind: FileKind,
        folder: &Path,
        path: &Path,
        all: &[PathBuf],
        shared: &Arc<Shared>,
    ) -> Option<Companion> {
        let relative = |it: &Path| crate::text::relative_path(it, folder);
        let twin = |from, to| {
            let twin = path.with_file_name(path.file_name()?.to_str()?.replace(from, to));
            (twin != path
                && all.binary_search(&twin).is_ok()
                && !self.dialect.allows(Engine::Terraform))
            .then_some(twin)
        };
        let is_unread = is_tofu_test(path) && !self.dialect.allows(Engine::Tofu);
        let hides = twin(".tofutest.", ".tftest.")
            .map(|it| HiddenFile { name: relative(&it), hidden_by: relative(path) });
        (!is_unread && twin(".tftest.", ".tofutest.").is_none()).then(|| Companion {
            kind,
            folder: folder.to_owned(),
            paths: vec![path.to_owned()],
            hides,
            shared: Arc::clone(shared),
        })
    }

    /// A companion does not inherit the variables that the user chose for this configuration.
    pub(crate) fn load_companion(&self, companion: &Companion) -> Configuration {
        let (files, Companion { kind, folder, paths, shared, .. }) = (&self.files, companion);
        let (engine, dialect) = match kind {
            FileKind::Stack | FileKind::Deployments => {
                (Some(Engine::Terraform), Dialect::Only(Engine::Terraform))
            }
            _ if paths.iter().any(|it| is_tofu_test(it)) => {
                (self.options.engine, Dialect::Only(Engine::Tofu))
            }
            _ => (self.options.engine, self.dialect),
        };
        let data_folder = self.options.data_folder.clone();
        let options = EngineOptions { engine, data_folder, ..EngineOptions::default() };
        let found = shared.found.get_or_init(|| FoundFiles::in_folder(&**files, folder)).clone();
        let mut configuration =
            Configuration::new(companion.module(&**files), found, options, Arc::clone(files));
        configuration.dialect = dialect;
        let below = paths[0].parent().filter(|it| it != folder);
        match below {
            _ if *kind != FileKind::Test => configuration.auto_loaded.clear(),
            Some(tests) => configuration.auto_loaded.extend_from_slice(
                shared.variables_below.get_or_init(|| auto_loaded(&**files, tests)),
            ),
            None => {}
        }
        if *kind == FileKind::Test && dialect.allows(Engine::Tofu) {
            let overrides = shared.overrides.get_or_init(|| self.overrides_in(folder).into());
            configuration.stray_overrides = Arc::clone(overrides);
        }
        let is_module = |known: &OnceLock<bool>, place: &Path| {
            *known.get_or_init(|| holds_configuration(&**files, place) == Some(true))
        };
        configuration.knows_what_is_tested = is_module(&shared.is_module, folder)
            && below.is_none_or(|it| !is_module(&shared.is_module_below, it));
        loader::follow_calls(&mut configuration, Rc::new(platform::Bare));
        configuration
    }

    fn overrides_in(&self, folder: &Path) -> Overrides {
        let tests = self.companions_in(folder).into_iter().filter(|it| it.kind == FileKind::Test);
        Overrides::among(tests.flat_map(|it| self.files.file(&it.paths[0]).body().blocks.clone()))
    }
}

fn paths_of(files: &dyn Files, folder: &Path, kind: FileKind) -> Vec<PathBuf> {
    let entries = files.list(folder).unwrap_or_default();
    let names =
        file_names(&entries).into_iter().filter(|it| FileKind::of(it.as_ref()) == Some(kind));
    names.map(|name| folder.join(name)).collect()
}

fn is_tofu_test(path: &Path) -> bool {
    path.with_extension("").extension().is_some_and(|it| it == "tofutest")
}
