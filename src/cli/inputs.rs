//! The options that all analysing commands share.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use itertools::Itertools;
use serde_json::Value as Json;
use smol_str::SmolStr;

use super::report;
use crate::{
    analysis::{Role, Root},
    config::Name,
    diagnostics::Severity,
    text::nearest_name,
    workspace::{Analysis, EngineChoice, Settings, Workspace},
};

#[derive(clap::Args)]
#[command(next_help_heading = "Inputs")]
pub(super) struct InputArgs {
    /// Whose rules apply [default: auto]
    #[arg(long)]
    engine: Option<EngineChoice>,
    /// The output of `terraform show -json` or `tofu show -json`, for what the files cannot tell
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Set a root variable; wins over every file
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = assignment)]
    variables: Vec<(SmolStr, Json)>,
    /// Set root variables from a file
    #[arg(long = "var-file", value_name = "FILE")]
    var_files: Vec<PathBuf>,
    /// Set a parameter, by its `name` argument
    #[arg(long = "parameter", value_name = "NAME=VALUE", value_parser = assignment)]
    parameters: Vec<(SmolStr, Json)>,
    /// Take a preset's parameters, by its `name` argument
    #[arg(long, value_name = "NAME")]
    preset: Option<SmolStr>,
    /// Ignore cached plans
    #[arg(long)]
    no_cache: bool,
}

fn assignment(text: &str) -> Result<(SmolStr, Json), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.into(), value.into()))
}

impl InputArgs {
    /// `folders` are canonical.
    pub(super) fn workspace(self, folders: Vec<PathBuf>) -> anyhow::Result<Workspace> {
        let settings = Settings {
            engine: self.engine,
            plan: self.plan.as_deref().map(existing).transpose()?,
            preset: self.preset,
            parameters: self.parameters.into_iter().collect(),
            variables: self.variables.into_iter().collect(),
            var_files: self.var_files.iter().map(|path| existing(path)).try_collect()?,
            ignores_cache: self.no_cache,
            ..Settings::default()
        };
        Ok(Workspace {
            disk: Default::default(),
            folders: folders.into(),
            settings: settings.into(),
        })
    }

    /// For the commands that take one folder. Fails where the inputs are at fault.
    pub(super) fn analyse(self, path: &Path) -> anyhow::Result<Analysis> {
        let folder = folder_of(path)?;
        let workspace = self.workspace(vec![folder.clone()])?;
        let analysis = workspace.analyse_folder(&folder).map_err(|fault| anyhow!(fault.message))?;
        ensure!(
            !analysis.root.module().files.is_empty(),
            "`{}` holds no Terraform or OpenTofu files",
            path.display()
        );
        if let Some(fault) =
            analysis.input_faults().iter().find(|it| it.severity == Severity::Error)
        {
            bail!(report::in_one_line(fault));
        }
        check_names(
            &workspace.settings,
            &[Declared::in_root(&analysis.root, &workspace.settings)],
        )?;
        Ok(analysis)
    }
}

fn existing(path: &Path) -> anyhow::Result<PathBuf> {
    dunce::canonicalize(path).with_context(|| format!("cannot open `{}`", path.display()))
}

/// The canonical folder that a path names or lies in.
pub(super) fn folder_of(path: &Path) -> anyhow::Result<PathBuf> {
    let canonical = existing(path)?;
    match path.parent() {
        Some(parent) if !canonical.is_dir() => existing(&Path::new(".").join(parent)),
        _ => Ok(canonical),
    }
}

/// The names that one root offers for the kinds of input that the user set.
#[derive(Default)]
pub(super) struct Declared {
    variables: Vec<String>,
    parameters: Vec<String>,
    presets: Vec<String>,
}

impl Declared {
    pub(super) fn in_root(root: &Root, chosen: &Settings) -> Declared {
        if chosen.variables.is_empty() && chosen.parameters.is_empty() && chosen.preset.is_none() {
            return Declared::default();
        }
        let evaluation = root.evaluate();
        let names = root.module().declarations.iter().map(|it| &it.name);
        let variables =
            names.filter(|name| root.role != Role::Alone && matches!(name, Name::Variable(_)));
        Declared {
            variables: variables.map(|name| name.label().to_string()).collect(),
            parameters: evaluation.parameters().iter().map(|(name, _)| name.to_string()).collect(),
            presets: evaluation.presets().iter().map(|(name, _)| name.to_string()).collect(),
        }
    }
}

/// A misspelt input would silently leave the default in place. Variables and parameters may be
/// declared where coder-ls cannot see, so they only get a warning.
pub(super) fn check_names(chosen: &Settings, roots: &[Declared]) -> anyhow::Result<()> {
    let complaint = |kind: &str, name: &str, offered: fn(&Declared) -> &[String]| {
        let offered =
            roots.iter().flat_map(offered).map(String::as_str).sorted().dedup().collect_vec();
        (!offered.contains(&name)).then(|| match nearest_name(name, offered.iter().copied()) {
            Some(near) => format!("no template has a {kind} `{name}`; did you mean `{near}`?"),
            None if offered.is_empty() => format!("no template has a {kind} `{name}`"),
            None => {
                format!("no template has a {kind} `{name}`; there are `{}`", offered.join("`, `"))
            }
        })
    };
    let variables =
        chosen.variables.keys().filter_map(|name| complaint("variable", name, |it| &it.variables));
    let parameters = chosen
        .parameters
        .keys()
        .filter_map(|name| complaint("parameter", name, |it| &it.parameters));
    variables
        .chain(parameters)
        .for_each(|it| eprintln!("warning: {}", crate::text::printable(&it)));
    match chosen.preset.as_ref().and_then(|name| complaint("preset", name, |it| &it.presets)) {
        Some(complaint) => Err(anyhow!(complaint)),
        None => Ok(()),
    }
}
