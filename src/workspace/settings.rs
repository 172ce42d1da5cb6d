//! Settings, from `.coder-ls.toml`, the editor or flags.
//!
//! A project's file comes with the repository, so it can never name a program to run.

mod project_file;
mod schema;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value as Json;
use smol_str::SmolStr;

pub(super) use self::project_file::exclusions;
pub(crate) use self::schema::settings_schema;
use super::Snapshot;
use crate::{
    build::{EngineOptions, Files, VariableSource},
    certainty::InputOrigin,
    coder::{Choice, InputName, Inputs, Ownership, ServerVersion},
    diagnostics::{Code, Diagnostic, Rating, Ratings},
    engine::Engine,
    text::{Span, without_dots},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum EngineChoice {
    Auto,
    Terraform,
    Tofu,
}

/// The settings, as deserialized from the editor's section. A field that is `None` or empty is not
/// set.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Settings {
    pub(crate) engine: Option<EngineChoice>,
    /// This path is absolute by the time it is used, as are `templates`.
    pub(crate) plan: Option<PathBuf>,
    pub(crate) templates: Vec<PathBuf>,
    pub(crate) preset: Option<SmolStr>,
    pub(crate) parameters: BTreeMap<SmolStr, Json>,
    /// A string is read as `-var` reads it.
    pub(crate) variables: BTreeMap<SmolStr, Json>,
    /// These paths are relative to each template.
    pub(crate) var_files: Vec<PathBuf>,
    pub(crate) owner: Option<SmolStr>,
    pub(crate) groups: Option<Vec<SmolStr>>,
    pub(crate) prebuild: Option<bool>,
    pub(crate) coder_version: Option<ServerVersion>,
    pub(crate) diagnostics: Ratings,

    /// The editor's choices, keyed by the template's folder. They win over all other settings.
    pub(crate) choices: BTreeMap<PathBuf, TemplateChoices>,
    pub(crate) engine_path: Option<PathBuf>,
    /// The time limit of a plan, in seconds.
    pub(crate) plan_timeout: Option<u64>,
    pub(crate) shellcheck: bool,
    pub(crate) general_features: Option<bool>,
    pub(crate) inlay_hints: Option<bool>,
    pub(crate) code_lens: Option<bool>,
    pub(crate) call_hierarchy: Option<bool>,
    /// The name of a test's `run`. It is for one module, so only a flag or a choice sets it.
    #[serde(skip)]
    pub(crate) run: Option<SmolStr>,
    #[serde(skip)]
    pub(crate) has_chosen_variables: bool,
    /// These codes are on, even if weaker settings switch them off.
    #[serde(skip)]
    pub(crate) selected: Vec<Code>,
    #[serde(skip)]
    pub(crate) ignores_cache: bool,
    /// Where the project's file sets each of its inputs.
    #[serde(skip)]
    pub(crate) places: BTreeMap<InputName, InputPlace>,
    /// The project's files that count, the nearest first.
    #[serde(skip)]
    pub(crate) files: Vec<PathBuf>,
    /// The folder of the project's file that names `plan`.
    #[serde(skip)]
    pub(crate) plan_named_in: Option<PathBuf>,
    /// This tells of a file further up that does not count.
    #[serde(skip)]
    pub(crate) notice: Option<Diagnostic>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct InputPlace {
    pub(super) name: Span,
    value: Span,
}

/// What someone picked in the editor for one template. A null value stands for the default.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TemplateChoices {
    /// The name of a preset, or `false` for none.
    preset: Option<Json>,
    /// The name of a test's `run`, or `false` for none.
    run: Option<Json>,
    parameters: BTreeMap<SmolStr, Json>,
    variables: BTreeMap<SmolStr, Json>,
    /// The values are as the user typed them, so commas separate the groups.
    ownership: BTreeMap<OwnershipPart, Option<SmolStr>>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
enum OwnershipPart {
    Owner,
    Groups,
    Prebuild,
}

impl Settings {
    /// The preset, run, parameters and variables that are set.
    pub(super) fn input_names(&self) -> impl Iterator<Item = InputName> {
        let preset = self.preset.iter().cloned().map(InputName::Preset);
        let preset = preset.chain(self.run.clone().map(InputName::Run));
        let parameters = self.parameters.keys().cloned().map(InputName::Parameter);
        preset.chain(parameters).chain(self.variables.keys().cloned().map(InputName::Variable))
    }

    /// Makes `plan` and `templates` absolute.
    pub(crate) fn anchored_at(mut self, folder: &Path) -> Settings {
        for path in self.plan.iter_mut().chain(&mut self.templates) {
            *path = without_dots(&folder.join(&*path));
        }
        self
    }

    pub(super) fn overridden_by(mut self, stronger: &Settings) -> Settings {
        let stronger = stronger.clone();
        stronger.input_names().for_each(|input| drop(self.places.remove(&input)));
        self.places.extend(stronger.places);
        self.templates.extend(stronger.templates);
        self.parameters.extend(stronger.parameters);
        self.variables.extend(stronger.variables);
        self.var_files.extend(stronger.var_files);
        self.diagnostics
            .0
            .retain(|code, it| *it != Rating::Off || !stronger.selected.contains(code));
        self.diagnostics.0.extend(stronger.diagnostics.0);
        Settings {
            engine: stronger.engine.or(self.engine),
            plan: stronger.plan.or(self.plan),
            preset: stronger.preset.or(self.preset),
            owner: stronger.owner.or(self.owner),
            groups: stronger.groups.or(self.groups),
            prebuild: stronger.prebuild.or(self.prebuild),
            coder_version: stronger.coder_version.or(self.coder_version),
            templates: self.templates,
            parameters: self.parameters,
            variables: self.variables,
            var_files: self.var_files,
            diagnostics: self.diagnostics,
            places: self.places,
            files: [stronger.files, self.files].concat(),
            plan_named_in: stronger.plan_named_in.or(self.plan_named_in),
            notice: self.notice,
            ..stronger
        }
    }

    /// Applies the choices for the template in a canonical folder.
    pub(super) fn chosen_for(mut self, folder: &Path) -> Settings {
        let is_meant = |path: &Path| dunce::canonicalize(path).is_ok_and(|it| it == folder);
        let mut all = std::mem::take(&mut self.choices).into_iter();
        let Some((_, choices)) = all.find(|(path, _)| is_meant(path)) else { return self };
        if let Some(preset) = choices.preset {
            self.preset = preset.as_str().map(SmolStr::new);
        }
        self.run = choices.run.and_then(|it| it.as_str().map(SmolStr::new));
        self.has_chosen_variables = choices.variables.values().any(|it| !it.is_null());
        for (part, text) in choices.ownership {
            let names = |it: SmolStr| {
                it.split(',').map(str::trim).filter(|it| !it.is_empty()).map_into().collect()
            };
            match part {
                OwnershipPart::Owner => self.owner = text,
                OwnershipPart::Groups => self.groups = text.map(names),
                OwnershipPart::Prebuild => self.prebuild = text.map(|it| it == "true"),
            }
        }
        let mut choose =
            |values: &mut BTreeMap<_, _>, chosen: BTreeMap<_, _>, input: fn(_) -> _| {
                for (name, value) in chosen {
                    self.places.remove(&input(SmolStr::clone(&name)));
                    match value {
                        Json::Null => values.remove(&name),
                        value => values.insert(name, value),
                    };
                }
            };
        choose(&mut self.parameters, choices.parameters, InputName::Parameter);
        choose(&mut self.variables, choices.variables, InputName::Variable);
        self
    }

    /// Makes the files that the user named readable, wherever they lie. This must not be called on
    /// a project's settings.
    pub(super) fn admit_named_files(&self, folder: &Path, snapshot: &Snapshot) {
        let named = self.var_files.iter().chain(&self.plan).cloned().chain(data_folder());
        named
            .filter_map(|path| dunce::canonicalize(folder.join(path)).ok())
            .for_each(|it| snapshot.admit(it));
    }

    pub(crate) fn inputs(&self, folder: &Path, files: &dyn Files) -> Inputs {
        let files = self.var_files.iter().map(|path| files.file(&without_dots(&folder.join(path))));
        let variables = self.variables.iter().map(|(name, value)| match value {
            Json::String(text) => VariableSource::Text { name: name.clone(), text: text.clone() },
            _ => VariableSource::Json {
                name: name.clone(),
                value: value.clone(),
                origin: InputOrigin::Chosen,
            },
        });
        // Coder passes every parameter as text, and a list as its JSON.
        let parameters = self.parameters.iter().map(|(name, value)| {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            (name.clone(), Choice { value: Ok(text.into()), origin: InputOrigin::Chosen })
        });
        Inputs {
            settings_files: self.files.clone(),
            options: EngineOptions {
                engine: match self.engine {
                    None | Some(EngineChoice::Auto) => None,
                    Some(EngineChoice::Terraform) => Some(Engine::Terraform),
                    Some(EngineChoice::Tofu) => Some(Engine::Tofu),
                },
                data_folder: data_folder(),
                variables: files.map(VariableSource::File).chain(variables).collect(),
                stands_for_caller: self.has_chosen_variables,
            },
            parameters: parameters.collect(),
            preset: self.preset.clone(),
            run: self.run.clone(),
            coder_version: self.coder_version,
            ownership: Ownership {
                roles: None,
                owner: self.owner.clone(),
                groups: self.groups.clone(),
                prebuild: self.prebuild,
            },
            places: self
                .places
                .iter()
                .map(|(input, it)| (input.clone(), it.value.clone()))
                .collect(),
        }
    }
}

pub(super) fn data_folder() -> Option<PathBuf> {
    std::env::var_os("TF_DATA_DIR").filter(|path| !path.is_empty()).map(PathBuf::from)
}
