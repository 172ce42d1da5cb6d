//! Settings, from `.coder-ls.toml`, the editor or flags.
//!
//! A project's file comes with the repository, so it can never name a program to run.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use serde_json::Value as Json;
use smol_str::SmolStr;

use super::{Snapshot, snapshot::without_dots};
pub(crate) use crate::config::SETTINGS_FILE;
use crate::{
    analysis::{Choice, Files, Inputs, VariableSource},
    certainty::InputOrigin,
    diagnostics::{Code, Diagnostic, Ratings},
    engine::Engine,
    text::{Source, TextRange},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum EngineChoice {
    Auto,
    Terraform,
    Tofu,
}

/// Deserializes from the editor's section. What is `None` or empty is not set.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Settings {
    pub(crate) engine: Option<EngineChoice>,
    /// Absolute by the time it is used, as are `templates`.
    pub(crate) plan: Option<PathBuf>,
    pub(crate) templates: Vec<PathBuf>,
    pub(crate) preset: Option<SmolStr>,
    pub(crate) parameters: BTreeMap<SmolStr, Json>,
    /// A string is read as `-var` reads it.
    pub(crate) variables: BTreeMap<SmolStr, Json>,
    /// Relative to each template.
    pub(crate) var_files: Vec<PathBuf>,
    pub(crate) diagnostics: Ratings,

    /// By the template's folder. They win over all else.
    pub(crate) choices: BTreeMap<PathBuf, TemplateChoices>,
    pub(crate) engine_path: Option<PathBuf>,
    /// In seconds.
    pub(crate) plan_timeout: Option<u64>,
    pub(crate) general_features: Option<bool>,
    pub(crate) inlay_hints: Option<bool>,
    pub(crate) code_lens: Option<bool>,
    pub(crate) call_hierarchy: Option<bool>,
    #[serde(skip)]
    pub(crate) ignores_cache: bool,
}

/// What someone picked in the editor for one template. A null value stands for the default.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TemplateChoices {
    /// A name, or `false` for none.
    preset: Option<Json>,
    parameters: BTreeMap<SmolStr, Json>,
    variables: BTreeMap<SmolStr, Json>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ProjectFile {
    engine: Option<EngineChoice>,
    plan: Option<PathBuf>,
    templates: Vec<PathBuf>,
    preset: Option<SmolStr>,
    parameters: BTreeMap<SmolStr, Json>,
    variables: BTreeMap<SmolStr, Json>,
    var_files: Vec<PathBuf>,
    diagnostics: Ratings,
}

impl Settings {
    pub(super) fn of_project(
        folder: &Path,
        snapshot: &Snapshot,
    ) -> Result<Settings, Box<Diagnostic>> {
        let Some(path) = project_file(folder, snapshot) else { return Ok(Settings::default()) };
        let fault = |text: &str, range, message: &str| {
            let message =
                format!("{message}; until the settings are mended, all inputs count as unknown");
            Box::new(Diagnostic::new(
                Code::InvalidSetting,
                Source::new(&path, text).span(range),
                message,
            ))
        };
        snapshot.admit(path.clone());
        let bytes = snapshot
            .bytes(&path)
            .map_err(|error| fault("", TextRange::default(), &format!("the file {error}")))?;
        let text = String::from_utf8(bytes)
            .map_err(|_| fault("", TextRange::default(), "the file is not UTF-8"))?;
        let file: ProjectFile = toml::from_str(&text).map_err(|error| {
            let span = error.span().unwrap_or_default();
            let offset = |index| crate::text::TextSize::new(text.floor_char_boundary(index) as u32);
            fault(&text, TextRange::new(offset(span.start), offset(span.end)), error.message())
        })?;
        let ProjectFile {
            engine,
            plan,
            templates,
            preset,
            parameters,
            variables,
            var_files,
            diagnostics,
        } = file;
        let settings = Settings {
            engine,
            plan,
            templates,
            preset,
            parameters,
            variables,
            var_files,
            diagnostics,
            ..Settings::default()
        };
        Ok(settings.anchored_at(path.parent().unwrap_or(folder)))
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
        self.templates.extend(stronger.templates);
        self.parameters.extend(stronger.parameters);
        self.variables.extend(stronger.variables);
        self.var_files.extend(stronger.var_files);
        self.diagnostics.0.extend(stronger.diagnostics.0);
        Settings {
            engine: stronger.engine.or(self.engine),
            plan: stronger.plan.or(self.plan),
            preset: stronger.preset.or(self.preset),
            templates: self.templates,
            parameters: self.parameters,
            variables: self.variables,
            var_files: self.var_files,
            diagnostics: self.diagnostics,
            ..stronger
        }
    }

    /// With the choices for the template in a canonical folder applied.
    pub(super) fn chosen_for(mut self, folder: &Path) -> Settings {
        let is_meant = |path: &Path| dunce::canonicalize(path).is_ok_and(|it| it == folder);
        let mut all = std::mem::take(&mut self.choices).into_iter();
        let Some((_, choices)) = all.find(|(path, _)| is_meant(path)) else { return self };
        if let Some(preset) = choices.preset {
            self.preset = preset.as_str().map(SmolStr::new);
        }
        for (values, chosen) in
            [(&mut self.parameters, choices.parameters), (&mut self.variables, choices.variables)]
        {
            for (name, value) in chosen {
                match value {
                    Json::Null => values.remove(&name),
                    value => values.insert(name, value),
                };
            }
        }
        self
    }

    /// What the user names in person may lie anywhere. Not to be called on a project's settings.
    pub(super) fn admit_named_files(&self, folder: &Path, snapshot: &Snapshot) {
        let named = self.var_files.iter().chain(&self.plan).cloned().chain(data_folder());
        named
            .filter_map(|path| dunce::canonicalize(folder.join(path)).ok())
            .for_each(|it| snapshot.admit(it));
    }

    pub(crate) fn inputs(&self, folder: &Path, snapshot: &Snapshot) -> Inputs {
        let files =
            self.var_files.iter().map(|path| snapshot.file(&without_dots(&folder.join(path))));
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
            engine: match self.engine {
                None | Some(EngineChoice::Auto) => None,
                Some(EngineChoice::Terraform) => Some(Engine::Terraform),
                Some(EngineChoice::Tofu) => Some(Engine::Tofu),
            },
            data_folder: data_folder(),
            variables: files.map(VariableSource::File).chain(variables).collect(),
            parameters: parameters.collect(),
            preset: self.preset.clone(),
        }
    }
}

/// The nearest at or above `folder`.
pub(super) fn project_file(folder: &Path, snapshot: &Snapshot) -> Option<PathBuf> {
    folder.ancestors().map(|it| it.join(SETTINGS_FILE)).find(|it| snapshot.is_file(it))
}

pub(super) fn data_folder() -> Option<PathBuf> {
    std::env::var_os("TF_DATA_DIR").filter(|path| !path.is_empty()).map(PathBuf::from)
}
