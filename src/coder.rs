//! Coder's meaning of a configuration: how it is pushed and built, its parameters and presets, its
//! scripts and their order.
//!
//! A [`Root`] is immutable and shared. It has many [`Build`]s: the import, a stop build, and one
//! for each choice of parameters.

mod archive;
mod builds;
pub(crate) mod choices;
mod companions;
mod conduct;
mod field;
pub(crate) mod form;
pub(crate) mod hosts;
pub(crate) mod input_files;
mod listing;
pub(crate) mod order;
mod ownership;
mod parameters;
mod planned;
mod provider;
pub(crate) mod registry;
mod scripts;
pub(crate) mod sync;
pub(crate) mod update;
mod version;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    rc::Rc,
    sync::{Arc, OnceLock},
};

pub(crate) use archive::{Archive, Obstacle};
pub(crate) use builds::{Build, BuildKind, Scenario};
pub(crate) use companions::run_names;
pub(crate) use conduct::Conduct;
use derive_more::Deref;
pub(crate) use field::{DeclaredNames, Field, Refusal, is_of_type, parse_list};
pub(crate) use listing::{Contradiction, Ordering, triggers_of};
pub(crate) use ownership::Ownership;
pub(crate) use parameters::{Choice, is_masking_style, masked, masks_input};
pub(crate) use planned::*;
pub(crate) use provider::{EMPTY_AT_IMPORT, agent_behind, is_no_agent};
pub(crate) use scripts::{ScriptLanguage, ScriptSlot, ScriptText, ScriptView};
use smol_str::SmolStr;
pub(crate) use version::ServerVersion;

use self::{builds::Provisioner, companions::LazyCompanion, sync::Units};
use crate::{
    build::{Callee, Configuration, EngineOptions, Files, Node},
    model::{Name, ReadError, Target},
    schema::CoderType,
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
    /// Analysed like `Alone`, for a module that a stack calls. Coder cannot run a stack.
    Component,
}

impl Role {
    pub(crate) fn has_unknown_caller(self) -> bool {
        matches!(self, Role::Alone | Role::Component)
    }
}

/// What the user chose for a root, through flags and settings.
#[derive(Debug, Clone, Default)]
pub(crate) struct Inputs {
    pub(crate) options: EngineOptions,
    /// The values by the parameter's `name`. They override the preset, unless they come from a
    /// plan.
    pub(crate) parameters: BTreeMap<SmolStr, Choice>,
    pub(crate) preset: Option<SmolStr>,
    /// The name of a test's `run`. The variables in `options` override the run's.
    pub(crate) run: Option<SmolStr>,
    pub(crate) ownership: Ownership,
    /// The server's version, or `None` for the newest.
    pub(crate) coder_version: Option<ServerVersion>,
    /// Each `.coder-ls.toml` that applies, the nearest first.
    pub(crate) settings_files: Vec<PathBuf>,
    /// Where a settings file has the values of `variables` and `parameters`.
    pub(crate) places: BTreeMap<InputName, Span>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum InputName {
    Preset(SmolStr),
    Run(SmolStr),
    Parameter(SmolStr),
    Variable(SmolStr),
    Template(PathBuf),
}

#[derive(Deref)]
pub(crate) struct Root {
    #[deref]
    configuration: Configuration,
    pub(crate) role: Role,
    pub(crate) inputs: Inputs,
    /// The import, with the chosen preset and parameters.
    pub(crate) scenario: Scenario,
    pub(crate) facts: Option<Facts>,
    /// For each node, whether it or a module below declares a script, or may because it cannot be
    /// read.
    with_scripts: Vec<bool>,
    /// For each node, whether it or a module below declares a `coder_script_order`.
    with_rules: Vec<bool>,
    /// The rules and sync units of the import.
    orders: Orders,
    archive: OnceLock<Archive>,
    companions: OnceLock<Vec<LazyCompanion>>,
}

/// The rules and sync units of a build, which are computed on first use.
#[derive(Default)]
struct Orders {
    rules: OnceLock<Ordering>,
    units: OnceLock<Units>,
}

impl Root {
    /// `folder` is canonical.
    pub(crate) fn load(
        folder: &Path,
        role: Role,
        inputs: Inputs,
        files: Arc<dyn Files>,
    ) -> Result<Root, ReadError> {
        Ok(Root::new(Configuration::load(folder, inputs.options.clone(), files)?, role, inputs))
    }

    pub(crate) fn new(configuration: Configuration, role: Role, inputs: Inputs) -> Root {
        let defaults = Scenario::default();
        let of_run =
            inputs.run.as_ref().and_then(|it| companions::variables_of(&configuration, it));
        let options = EngineOptions {
            stands_for_caller: role.has_unknown_caller()
                && (inputs.options.stands_for_caller || of_run.is_some()),
            variables: [of_run.unwrap_or_default(), inputs.options.variables.clone()].concat(),
            ..configuration.options.clone()
        };
        let configuration =
            configuration.given(options, Rc::new(Provisioner::new(role, &defaults)));
        let with_scripts = configuration.tree.at_or_below(|node| {
            node.module.damage.is_some()
                || node.module.resources(CoderType::Script).next().is_some()
                || node.callees.values().any(|it| matches!(it, Callee::Opaque { .. }))
        });
        let with_rules = configuration.tree.at_or_below(|node| {
            let mut resources =
                node.module.declarations.iter().filter_map(|it| it.name.as_resource());
            resources.any(|it| it.type_name == CoderType::ScriptOrder.name())
        });
        let scenario = Scenario::chosen(&configuration, role, &inputs, inputs.preset.as_deref());
        let scenario = Scenario { kind: BuildKind::Import, ..scenario };
        Root {
            configuration,
            role,
            inputs,
            scenario,
            facts: None,
            with_scripts,
            with_rules,
            orders: Orders::default(),
            archive: OnceLock::new(),
            companions: OnceLock::new(),
        }
    }

    /// The same files under other variables, parameters or preset, and without a plan.
    pub(crate) fn with_inputs(self, inputs: Inputs) -> Root {
        Root::new(self.configuration, self.role, inputs)
    }

    pub(crate) fn with_facts(self, facts: Facts) -> Root {
        Root { facts: Some(facts), orders: Orders::default(), ..self }
    }

    /// Whether Coder's own rules apply: a template, or a module written for one.
    pub(crate) fn is_for_coder(&self) -> bool {
        match self.role {
            Role::Template => true,
            Role::PlainRoot | Role::Component => false,
            Role::Alone => self.module().declarations.iter().any(|it| it.name.is_coder_block()),
        }
    }

    /// Whether any module reads one of `attributes` from a block that `is_wanted` accepts.
    pub(crate) fn reads(&self, is_wanted: impl Fn(&Name) -> bool, attributes: &[&str]) -> bool {
        let mut declarations = self.tree.distinct_nodes().flat_map(|it| &it.module.declarations);
        declarations.any(|declaration| {
            declaration.references.iter().any(|it| {
                let own = (it.target == Target::Own).then_some(&declaration.name);
                it.declared_name().or(own).is_some_and(&is_wanted)
                    && it.first_attribute().is_some_and(|it| attributes.contains(&it.text.as_str()))
            })
        })
    }

    pub(crate) fn may_hold_scripts(&self, node: &Node) -> bool {
        self.with_scripts[node.id.index()]
    }

    pub(crate) fn holds_rules(&self, node: &Node) -> bool {
        self.with_rules[node.id.index()]
    }

    /// The version of the chosen server, if that ignores rules.
    pub(crate) fn server_without_rules(&self) -> Option<ServerVersion> {
        self.inputs.coder_version.filter(|it| *it < ServerVersion::WITH_RULES)
    }

    pub(crate) fn has_rules(&self) -> bool {
        self.holds_rules(self.tree.root())
    }

    /// Whether nothing in a module, or below it, bears on the order.
    pub(crate) fn is_orderless(&self, node: &Node) -> bool {
        !self.may_hold_scripts(node) && !self.holds_rules(node)
    }

    pub(crate) fn evaluate(&self) -> Build<'_> {
        Build::new(self, &self.scenario)
    }

    /// The scripts and rules of the import, with Coder's verdict.
    pub(crate) fn ordering(&self) -> &Ordering {
        self.orders.rules.get_or_init(|| self.evaluate().list_order())
    }

    /// The import's use of `coder exp sync`.
    pub(crate) fn units(&self) -> &Units {
        self.orders.units.get_or_init(|| self.evaluate().list_units())
    }
}
