//! Terraform's meaning of a folder: its module tree, what depends on what, and its values.
//!
//! A [`Configuration`] is immutable and shared. An [`Evaluation`] of it is cheap, lazy and
//! short-lived. Files come through [`Files`], and what the language leaves open from a
//! [`Platform`].

mod attributes;
mod block;
mod breach;
mod companions;
mod dependencies;
mod dynamic;
mod evaluation;
mod file_calls;
mod files;
mod frame;
mod instances;
mod loader;
mod meaning;
mod memo;
mod mocks;
mod moves;
mod overlay;
mod platform;
mod provider_configurations;
mod providers;
mod registry;
mod runs;
mod tree;
mod variables;
mod walk;

use std::{
    path::{Path, PathBuf},
    rc::Rc,
    sync::{Arc, OnceLock},
};

pub(crate) use attributes::AttributeLookup;
pub(crate) use block::{Argument, BlockView};
pub(crate) use breach::Breach;
pub(crate) use companions::Companion;
use dashmap::DashMap;
pub(crate) use dependencies::{Dependencies, Link, MAX_GRAPH_SIZE, Vertex};
pub(crate) use evaluation::{Evaluated, Evaluation};
pub(crate) use file_calls::{FileCall, keys_in};
pub(crate) use files::{
    CachedSchema, Edition, EntryKind, Files, FolderEntry, file_names, holds_configuration,
    override_key,
};
pub(crate) use frame::Frame;
pub(crate) use instances::{
    Instance, Instances, MAX_INSTANCES, ModuleInstance, RepetitionFault, about,
};
use itertools::Itertools;
pub(crate) use meaning::{ArgumentMeaning, ArgumentMeanings, Identity, Meaning, Meanings};
pub(crate) use moves::Moves;
pub(crate) use overlay::Overlay;
pub(crate) use platform::{Platform, Presence, Symbol};
pub(crate) use provider_configurations::{
    ProviderConfiguration, ProviderConfigurations, configuration_name, provider_address,
};
pub(crate) use providers::{Provider, Providers, WrittenConstraint, provider_name};
pub(crate) use registry::{
    Download, Listing, MODULE_CACHE_FOLDER, RegistryCall, Wish, is_in_module_cache,
};
pub(crate) use runs::{Run, Verdict};
pub(crate) use tree::{CallFault, Callee, MAX_MODULE_DEPTH, MAX_MODULES, ModuleTree, Node, NodeId};
pub(crate) use variables::VariableSource;
pub(crate) use walk::{MAX_ALIKE, Visited};

use self::mocks::Overrides;
use crate::{
    address::InstanceAddress,
    engine::{Dialect, Engine},
    model::{self, Declaration, File, LOCK_FILE, Module, Name, ReadError},
    syntax::TemplateFile,
    text::without_dots,
};

/// What the engine is told besides the folder.
#[derive(Debug, Clone, Default)]
pub(crate) struct EngineOptions {
    /// The chosen engine, or `None` to infer it from the files.
    pub(crate) engine: Option<Engine>,
    /// `TF_DATA_DIR`, which may be relative to the root.
    pub(crate) data_folder: Option<PathBuf>,
    /// The sources of variables, weakest first. All override the files that the engines load
    /// automatically.
    pub(crate) variables: Vec<VariableSource>,
    /// Whether `variables` and the defaults stand for what an unknown caller would pass.
    pub(crate) stands_for_caller: bool,
}

impl EngineOptions {
    pub(crate) fn reads_tofu_files(&self) -> bool {
        self.engine != Some(Engine::Terraform)
    }
}

pub(crate) struct Configuration {
    pub(crate) dialect: Dialect,
    pub(crate) tree: ModuleTree,
    pub(crate) options: EngineOptions,
    pub(crate) lock_file: Option<Arc<File>>,
    pub(crate) files: Arc<dyn Files>,
    /// The variable files that the engines load automatically, weakest first.
    pub(crate) auto_loaded: Vec<VariableSource>,
    /// For a test, the top-level override blocks of all test files. OpenTofu leaves them in place
    /// for the files that it runs later.
    stray_overrides: Arc<Overrides>,
    /// Whether a test has only one obvious folder to run in. A flag can name any other.
    knows_what_is_tested: bool,
    dependencies: OnceLock<Option<Dependencies>>,
    providers: OnceLock<Providers>,
    /// The parsed template files. Each build renders them again.
    templates: DashMap<PathBuf, Arc<TemplateFile>>,
}

impl Configuration {
    /// Loads a canonical folder as the engine would without a platform.
    pub(crate) fn load(
        folder: &Path,
        options: EngineOptions,
        files: Arc<dyn Files>,
    ) -> Result<Configuration, ReadError> {
        let module = files.module(folder, options.reads_tofu_files())?;
        let found = FoundFiles::in_folder(&*files, &module.folder);
        let mut configuration = Configuration::new(module, found, options, files);
        loader::follow_calls(&mut configuration, Rc::new(platform::Bare));
        Ok(configuration)
    }

    /// Makes the configuration of one module, without following its calls.
    fn new(
        module: Arc<Module>,
        found: FoundFiles,
        options: EngineOptions,
        files: Arc<dyn Files>,
    ) -> Configuration {
        let FoundFiles { lock_file, auto_loaded } = found;
        Configuration {
            dialect: dialect(options.engine, &module, lock_file.as_deref()),
            auto_loaded,
            tree: ModuleTree::new(module),
            options,
            lock_file,
            files,
            stray_overrides: Arc::default(),
            knows_what_is_tested: true,
            dependencies: OnceLock::new(),
            providers: OnceLock::new(),
            templates: DashMap::with_shard_amount(2),
        }
    }

    /// The same files with other variables. A computed `source` may then lead elsewhere.
    pub(crate) fn given(
        mut self,
        options: EngineOptions,
        platform: Rc<dyn Platform + '_>,
    ) -> Configuration {
        self.options = options;
        if self.tree.is_computed {
            self.tree = ModuleTree::new(Arc::clone(self.module()));
            self.dependencies.take();
            self.providers.take();
            loader::follow_calls(&mut self, platform);
        }
        self
    }

    pub(crate) fn module(&self) -> &Arc<Module> {
        &self.tree.root().module
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.module().folder
    }

    /// Where the engine keeps downloaded modules and providers.
    pub(crate) fn data_folder(&self) -> PathBuf {
        self.folder().join(self.options.data_folder.as_deref().unwrap_or(Path::new(".terraform")))
    }

    /// Whether a path is among the engine's downloads or in the module cache.
    pub(crate) fn is_download(&self, path: &Path) -> bool {
        without_dots(path).starts_with(without_dots(&self.data_folder()))
            || is_in_module_cache(path)
    }

    /// Returns all sources of variables, weakest first.
    pub(crate) fn variables(&self) -> impl DoubleEndedIterator<Item = &VariableSource> {
        self.auto_loaded.iter().chain(&self.options.variables)
    }

    /// Whether a file or the user gives a variable of the root its value.
    pub(crate) fn sets_variable(&self, wanted: &str) -> bool {
        self.variables().any(|source| match source {
            VariableSource::File(file) => file.entry(wanted).is_some(),
            VariableSource::Text { name, .. }
            | VariableSource::Json { name, .. }
            | VariableSource::OfRun { name, .. }
            | VariableSource::Withheld(name) => name == wanted,
        })
    }

    pub(crate) fn variable_files(&self) -> impl DoubleEndedIterator<Item = &Arc<File>> {
        self.variables().filter_map(|source| match source {
            VariableSource::File(file) => Some(file),
            _ => None,
        })
    }

    /// The block of the resource at an address, whatever its instances.
    pub(crate) fn declaration_at(&self, address: &InstanceAddress) -> Option<&Arc<Declaration>> {
        let mut calls = address.modules.iter();
        let node = calls.try_fold(self.tree.root(), |node, it| {
            self.tree.callee(node.id, &Name::Call(it.name.clone())).ok()
        })?;
        node.module.get(&Name::Resource(address.resource.as_ref()?.0.clone()))
    }

    /// Starts an evaluation that takes no values from a platform.
    pub(crate) fn evaluate_bare(&self) -> Evaluation<'_> {
        Evaluation::new(self, Rc::new(platform::Bare))
    }

    pub(crate) fn providers(&self) -> &Providers {
        self.providers.get_or_init(|| Providers::new(self))
    }

    pub(crate) fn template(&self, path: &Path) -> Result<Arc<TemplateFile>, ReadError> {
        let path = &without_dots(path);
        if let Some(known) = self.templates.get(path) {
            return Ok(Arc::clone(&known));
        }
        let template = self.files.template(path)?;
        Ok(Arc::clone(&self.templates.entry(path.to_owned()).or_insert(template)))
    }

    /// The template files that have been read so far. A check reads all those of the user's own
    /// modules.
    pub(crate) fn template_paths(&self) -> Vec<PathBuf> {
        self.templates.iter().map(|it| it.key().clone()).sorted().collect()
    }

    /// Returns the dependency graph, or `None` if it is larger than [`MAX_GRAPH_SIZE`].
    pub(crate) fn dependencies(&self) -> Option<&Dependencies> {
        self.dependencies.get_or_init(|| Dependencies::new(self)).as_ref()
    }
}

/// What the engines read without being told, in the folder that they are run in.
#[derive(Clone)]
struct FoundFiles {
    lock_file: Option<Arc<File>>,
    auto_loaded: Vec<VariableSource>,
}

impl FoundFiles {
    fn in_folder(files: &dyn Files, folder: &Path) -> FoundFiles {
        let entries = files.list(folder).unwrap_or_default();
        let has_lock_file = file_names(&entries).contains(&LOCK_FILE);
        FoundFiles {
            lock_file: has_lock_file.then(|| files.file(&folder.join(LOCK_FILE))),
            auto_loaded: auto_loaded(files, folder),
        }
    }
}

fn auto_loaded(files: &dyn Files, folder: &Path) -> Vec<VariableSource> {
    let entries = files.list(folder).unwrap_or_default();
    let names = model::auto_loaded_variable_files(&file_names(&entries));
    names.into_iter().map(|name| VariableSource::File(files.file(&folder.join(name)))).collect()
}

fn dialect(chosen: Option<Engine>, module: &Module, lock_file: Option<&File>) -> Dialect {
    let mut locked = lock_file.into_iter().flat_map(model::locked_providers);
    match chosen {
        Some(engine) => Dialect::Only(engine),
        None if module.has_tofu_files() || locked.any(|it| it.is_from_tofu_registry()) => {
            Dialect::Only(Engine::Tofu)
        }
        None => Dialect::Either,
    }
}
