//! The options that all analysing commands share.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use itertools::Itertools;
use serde_json::Value as Json;
use smol_str::SmolStr;

use super::report;
use crate::{
    coder::ServerVersion,
    diagnostics::{Code, Diagnostic, Severity},
    text::printable,
    workspace::{Analysis, Disk, EngineChoice, ModuleCache, SchemaCache, Settings, Workspace},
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
    /// Take the variables of a `run` in a module's tests
    #[arg(long, value_name = "NAME")]
    run: Option<SmolStr>,
    /// The user name of the workspace's owner
    #[arg(long, value_name = "NAME")]
    owner: Option<SmolStr>,
    /// A group of the owner; give it once for each
    #[arg(long = "group", value_name = "NAME")]
    groups: Option<Vec<SmolStr>>,
    /// Whether the workspace is a prebuild
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    prebuild: Option<bool>,
    /// The version of the Coder server [default: the newest known]
    #[arg(long, value_name = "VERSION")]
    coder_version: Option<ServerVersion>,
    /// Ignore cached plans and schemas
    #[arg(long)]
    no_cache: bool,
    #[arg(skip)]
    ignores_plans: bool,
}

fn assignment(text: &str) -> Result<(SmolStr, Json), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.into(), value.into()))
}

impl InputArgs {
    /// A plan describes only one version, so it would make two equal versions differ.
    pub(super) fn without_plans(self) -> InputArgs {
        InputArgs { plan: None, ignores_plans: true, ..self }
    }

    /// `folders` are canonical.
    pub(super) fn workspace(self, folders: Vec<PathBuf>) -> anyhow::Result<Workspace> {
        let settings = Settings {
            engine: self.engine,
            plan: self.plan.as_deref().map(existing).transpose()?,
            preset: self.preset,
            run: self.run,
            owner: self.owner,
            groups: self.groups,
            prebuild: self.prebuild,
            coder_version: self.coder_version,
            parameters: self.parameters.into_iter().collect(),
            variables: self.variables.into_iter().collect(),
            var_files: self.var_files.iter().map(|path| existing(path)).try_collect()?,
            ignores_cache: self.no_cache || self.ignores_plans,
            ..Settings::default()
        };
        Ok(Workspace {
            disk: Disk::with_caches(
                SchemaCache::of_user().filter(|_| !self.no_cache),
                ModuleCache::of_user(),
            )
            .into(),
            folders: folders.into(),
            settings: settings.into(),
        })
    }

    /// Analyses one folder, and fails if the inputs are invalid.
    pub(super) fn analyse(self, path: &Path) -> anyhow::Result<Analysis> {
        let folder = folder_of(path)?;
        let workspace = self.workspace(vec![folder.clone()])?;
        let analysis = analyse(&workspace, &folder)?;
        refuse_inputs([analysis.input_faults(), &workspace.unmatched_inputs_of(&folder)].concat())?;
        Ok(analysis)
    }
}

pub(super) fn analyse(workspace: &Workspace, folder: &Path) -> anyhow::Result<Analysis> {
    let analysis = workspace.analyse_folder(folder).map_err(|fault| anyhow!(fault.message))?;
    let has_files = !analysis.root.module().files.is_empty();
    ensure!(has_files, "`{}` holds no Terraform or OpenTofu files", report::shown_path(folder));
    Ok(analysis)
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

/// Removes the faults of flags, which have no place in a file. A misspelt input would leave the
/// default in place, so it ends the run, unless an unread file or module may declare it.
pub(super) fn refuse_flags(found: &mut Vec<Diagnostic>) -> anyhow::Result<()> {
    for fault in found.extract_if(.., |it| !it.span.source.is_file()) {
        ensure!(fault.severity < Severity::Error, fault.message);
        eprintln!("warning: {}", printable(&fault.message));
    }
    Ok(())
}

/// Fails on invalid inputs, since the command would answer for other inputs than the user meant.
pub(super) fn refuse_inputs(mut faults: Vec<Diagnostic>) -> anyhow::Result<()> {
    refuse_flags(&mut faults)?;
    for fault in
        faults.iter().filter(|it| it.code == Code::InvalidSetting || it.severity == Severity::Error)
    {
        ensure!(fault.severity < Severity::Error, report::in_one_line(fault));
        eprintln!("warning: {}", printable(&report::in_one_line(fault)));
    }
    Ok(())
}
