//! One root: its module tree, its inputs, and the instances that follow from them.
//!
//! A [`Root`] is immutable and shared. An [`Evaluation`] of it is cheap, lazy and short-lived, and
//! a root has many: the defaults, each choice of parameters, a stop build. Nothing here touches
//! the disk, the clock or a process; files come through [`Files`], which records what was read.

mod archive;
mod block;
mod dependencies;
mod evaluation;
mod facts;
mod files;
mod form;
mod frame;
mod instances;
mod inventory;
mod parameters;
mod planned_rules;
mod provider_configurations;
mod providers;
mod rules;
mod tree;
mod variables;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

pub(crate) use archive::{Obstacle, exclusion};
pub(crate) use block::{Argument, BlockView};
pub(crate) use dependencies::{Dependencies, Link, MAX_GRAPH_SIZE, Vertex};
pub(crate) use evaluation::{Evaluated, Evaluation, Scenario};
pub(crate) use facts::*;
pub(crate) use files::{EntryKind, Files, FolderEntry, file_names};
pub(crate) use form::{DeclaredParameters, Form, ParameterType, parse_list};
pub(crate) use frame::Frame;
pub(crate) use instances::{Instance, Instances, MAX_INSTANCES, ModuleInstance, Refusal};
pub(crate) use inventory::Ordering;
pub(crate) use parameters::Choice;
pub(crate) use provider_configurations::{
    ProviderConfiguration, ProviderConfigurations, provider_address,
};
use smol_str::SmolStr;
pub(crate) use tree::{CallFault, Callee, MAX_MODULE_DEPTH, MAX_MODULES, ModuleTree, Node, NodeId};
pub(crate) use variables::VariableSource;

use crate::{
    engine::{Dialect, Engine},
    model::{self, File, LOCK_FILE, Module, ReadError},
    text::Span,
};

/// How a folder is analysed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Pushed to Coder, and analysed with its inputs.
    Template,
    /// Run with the engine itself, and analysed with its inputs.
    PlainRoot,
    /// As if called once by an unknown caller: only what holds for any caller is known.
    Alone,
}

/// What the user chose for a root, through flags and settings.
#[derive(Debug, Clone, Default)]
pub(crate) struct Inputs {
    /// `None` leaves it to the root's files.
    pub(crate) engine: Option<Engine>,
    /// `TF_DATA_DIR`, which may be relative to the root.
    pub(crate) data_folder: Option<PathBuf>,
    /// Weakest first. All are stronger than the files that the engines load unasked.
    pub(crate) variables: Vec<VariableSource>,
    /// By the parameter's `name`. Stronger than the preset, unless they come from a plan.
    pub(crate) parameters: BTreeMap<SmolStr, Choice>,
    pub(crate) preset: Option<SmolStr>,
    /// Where a settings file has the values of `variables` and `parameters`.
    pub(crate) places: BTreeMap<InputName, Span>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum InputName {
    Preset(SmolStr),
    Parameter(SmolStr),
    Variable(SmolStr),
    Template(PathBuf),
}

impl Inputs {
    pub(crate) fn reads_tofu_files(&self) -> bool {
        self.engine != Some(Engine::Terraform)
    }
}

pub(crate) struct Root {
    pub(crate) role: Role,
    pub(crate) dialect: Dialect,
    pub(crate) tree: ModuleTree,
    pub(crate) inputs: Inputs,
    /// Weakest first: the files that the engines load unasked, then those of `inputs`.
    pub(crate) variables: Vec<VariableSource>,
    pub(crate) lock_file: Option<Arc<File>>,
    /// A start build with the chosen preset and parameters.
    pub(crate) scenario: Scenario,
    pub(crate) facts: Option<Facts>,
    pub(crate) files: Arc<dyn Files>,
    ordering: OnceLock<Ordering>,
}

impl Root {
    /// `folder` is canonical.
    pub(crate) fn load(
        folder: &Path,
        role: Role,
        inputs: Inputs,
        files: Arc<dyn Files>,
    ) -> Result<Root, ReadError> {
        let module = files.module(folder, inputs.reads_tofu_files())?;
        let entries = files.list(folder)?;
        let names = file_names(&entries);
        let lock_file = names.contains(&LOCK_FILE).then(|| files.file(&folder.join(LOCK_FILE)));
        let variables = model::auto_loaded_variable_files(&names)
            .into_iter()
            .map(|name| VariableSource::File(files.file(&folder.join(name))))
            .collect();
        let root = Root {
            role,
            dialect: dialect(inputs.engine, &module, lock_file.as_deref()),
            tree: ModuleTree::new(module),
            inputs: Inputs::default(),
            variables,
            lock_file,
            scenario: Scenario::default(),
            facts: None,
            files,
            ordering: OnceLock::new(),
        };
        Ok(root.settle(inputs))
    }

    pub(crate) fn with_role(self, role: Role) -> Root {
        let inputs = self.inputs.clone();
        Root { role, ..self }.with_inputs(inputs)
    }

    /// The same files under other variables, parameters or preset.
    pub(crate) fn with_inputs(mut self, inputs: Inputs) -> Root {
        self.variables.truncate(self.variables.len() - self.inputs.variables.len());
        if self.tree.is_computed {
            self.tree = ModuleTree::new(Arc::clone(self.module()));
        }
        self.settle(inputs)
    }

    /// Takes the inputs, and works out what follows from them.
    fn settle(mut self, inputs: Inputs) -> Root {
        self.variables.extend_from_slice(&inputs.variables);
        self.inputs = inputs;
        self.ordering.take();
        if self.tree.root().callees.is_empty() {
            tree::follow_calls(&mut self);
        }
        self.scenario = self.scenario_for(self.inputs.preset.as_deref());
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
        self.folder().join(self.inputs.data_folder.as_deref().unwrap_or(Path::new(".terraform")))
    }

    /// Whether Coder's own rules apply: a template, or a module written for one.
    pub(crate) fn is_for_coder(&self) -> bool {
        match self.role {
            Role::Template => true,
            Role::PlainRoot => false,
            Role::Alone => self.module().declarations.iter().any(|it| it.name.is_coder_block()),
        }
    }

    pub(crate) fn variable_files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.variables.iter().filter_map(|source| match source {
            VariableSource::File(file) => Some(file),
            _ => None,
        })
    }

    pub(crate) fn evaluate(&self) -> Evaluation<'_> {
        Evaluation::new(self, &self.scenario)
    }

    /// The scripts and rules of [`Root::scenario`], with Coder's verdict.
    pub(crate) fn ordering(&self) -> &Ordering {
        self.ordering.get_or_init(|| self.evaluate().ordering())
    }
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
