//! Which program runs, and the environment and variables that it gets.

use std::{
    env,
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

use itertools::Itertools;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::Failure;
use crate::{
    build::VariableSource,
    coder::{Ownership, Role, Root},
    engine::Engine,
    eval::{Data, to_json},
    facts::fingerprint::hex,
    model::{Declaration, Name},
    syntax::ExprKind,
    workspace::find_program,
};

/// These environment variables would add flags, log secrets, or ask a question that nobody sees.
const CLEARED: [&str; 2] = ["TF_CLI_ARGS", "TF_LOG"];
/// These environment variables would give a build other inputs than Coder's import does. An author
/// who works in a Coder workspace has that workspace's `CODER_*`.
const CLEARED_FOR_PLANS: [&str; 4] = ["CODER_", "TF_VAR_", "TF_WORKSPACE", "TF_TEMP_LOG_PATH"];
/// The paths that the engine reads from its environment, but for `TF_DATA_DIR`, which is mirrored.
const PATHS: [&str; 3] = ["TF_CLI_CONFIG_FILE", "TERRAFORM_CONFIG", "TF_PLUGIN_CACHE_DIR"];
/// VS Code offers to open the setting that a message names in these words.
const WAYS_TO_NAME_ENGINE: &str = "`--engine-path` or the setting `enginePath`";

/// `chosen` comes from a flag or the editor. A relative path, there or in `PATH`, would let a file
/// in the repository be the engine.
pub(super) fn find_engine(root: &Root, chosen: Option<&Path>) -> Result<PathBuf, Failure> {
    if let Some(path) = chosen.filter(|it| !it.as_os_str().is_empty()) {
        let shown = path.display();
        let wrong = |fault| Failure::new(format!("{fault}; correct {WAYS_TO_NAME_ENGINE}"));
        if path.is_relative() && path.components().count() > 1 {
            return Err(wrong(format!("the engine's path `{shown}` must be absolute")));
        }
        let found = if path.is_absolute() { which::which(path).ok() } else { find_program(path) };
        return found.ok_or_else(|| wrong(format!("there is no program `{shown}`")));
    }
    let engines = [Engine::Terraform, Engine::Tofu].into_iter();
    let mut names = engines.filter(|it| root.dialect.allows(*it)).map(Engine::program);
    names.clone().find_map(|name| find_program(Path::new(name))).ok_or_else(|| {
        Failure::new(format!(
            "cannot find `{}` on PATH; install it, or name it with {WAYS_TO_NAME_ENGINE}",
            names.join("` or `")
        ))
    })
}

/// `folder` is that of `root`, or its copy.
pub(super) fn command(engine: &Path, root: &Root, folder: &Path) -> Command {
    let mut command = Command::new(engine);
    clear(&mut command, &CLEARED);
    command.envs(PATHS.into_iter().filter_map(|name| Some((name, anchored_path(name, root)?))));
    command.current_dir(folder).env("PWD", folder).envs([
        ("TF_IN_AUTOMATION", "1"),
        ("TF_INPUT", "0"),
        ("CHECKPOINT_DISABLE", "1"),
        ("GIT_TERMINAL_PROMPT", "0"),
    ]);
    command
}

/// Resolves a relative path in an environment variable. A shell's user means the current folder. An
/// editor may start the server anywhere, so a path that leads to nothing there starts at the
/// template.
fn anchored_path(variable: &str, root: &Root) -> Option<PathBuf> {
    let path = env::var_os(variable).filter(|it| !it.is_empty())?;
    let here = std::path::absolute(&path).ok().filter(|it| it.exists());
    Some(here.unwrap_or_else(|| root.folder().join(path)))
}

fn clear(command: &mut Command, prefixes: &[&str]) {
    for (name, _) in env::vars_os() {
        let upper = name.to_string_lossy().to_uppercase();
        if prefixes.iter().any(|prefix| upper.starts_with(prefix)) {
            command.env_remove(name);
        }
    }
}

/// The environment of the start build in Coder's import, with the chosen parameters, preset and
/// owner.
pub(super) struct ImportEnvironment(Vec<(String, String)>);

impl ImportEnvironment {
    pub(super) fn of(root: &Root) -> Result<ImportEnvironment, Failure> {
        let unusable =
            |cause| Failure::new(format!("cannot plan with the preset, because {cause}"));
        root.scenario.unknown_parameters.as_ref().map(unusable).map_or(Ok(()), Err)?;
        let Ownership { owner, groups, prebuild, .. } = root.scenario.ownership.as_planned();
        let mut variables = vec![
            ("CODER_WORKSPACE_TRANSITION".into(), "start".into()),
            ("CODER_WORKSPACE_OWNER_GROUPS".into(), json!(groups).to_string()),
        ];
        variables.extend(owner.map(|it| ("CODER_WORKSPACE_OWNER".into(), it.to_string())));
        variables.extend(prebuild.map(|it| ("CODER_WORKSPACE_IS_PREBUILD".into(), it.to_string())));
        for (name, choice) in &root.scenario.parameters {
            let variable = format!("CODER_PARAMETER_{}", hex(&Sha256::digest(name.as_bytes())));
            variables.push((variable, choice.value.as_ref().map_err(unusable)?.to_string()));
        }
        Ok(ImportEnvironment(variables))
    }

    pub(super) fn apply_to(&self, command: &mut Command) {
        clear(command, &CLEARED_FOR_PLANS);
        command.envs(self.0.iter().cloned());
    }
}

/// The chosen variables, weakest first. They go in files, since any user can read a command line.
pub(super) fn variable_flags(
    root: &Root,
    scratch: &Path,
    locate: impl Fn(&Path) -> PathBuf,
) -> io::Result<Vec<OsString>> {
    let mut flags = Vec::new();
    let sources = root.options.variables.iter().cloned().chain(untyped_variables(root));
    for (index, source) in sources.enumerate() {
        let write = |extension: &str, content: String| {
            let path = scratch.join(format!("chosen-{index}.{extension}"));
            fs::write(&path, content).map(|()| path)
        };
        let path = match &source {
            VariableSource::File(file) => locate(file.path()),
            VariableSource::Text { name, text } if takes_expression(root, name) => {
                write("tfvars", format!("{name} = (\n{text}\n)\n"))?
            }
            VariableSource::Text { name, text } => {
                write("tfvars.json", json!({ name.as_str(): text }).to_string())?
            }
            VariableSource::Json { name, value, .. } => {
                write("tfvars.json", json!({ name.as_str(): value }).to_string())?
            }
            VariableSource::OfRun { name, value, .. } if let Some(value) = to_json(value) => {
                write("tfvars.json", format!("{{{}: {value}}}", json!(name)))?
            }
            VariableSource::OfRun { .. } | VariableSource::Withheld(_) => continue,
        };
        flags.push(["-var-file=".into(), path.into_os_string()].into_iter().collect());
    }
    Ok(flags)
}

/// Coder passes a template's variables that have no type as text, whatever their defaults are.
fn untyped_variables(root: &Root) -> Vec<VariableSource> {
    let evaluation = root.evaluate();
    let untyped = root.module().declarations.iter().filter(|it| {
        root.role == Role::Template
            && matches!(it.name, Name::Variable(_))
            && it.argument("type").is_none()
    });
    let as_text = |variable: &Arc<Declaration>| {
        let value = evaluation.value_of(&evaluation.root_module(), variable).value;
        let Data::String(text) = value.data else { return None };
        Some(VariableSource::Text { name: variable.name.label().clone(), text: text.to_string() })
    };
    untyped.filter_map(as_text).collect()
}

/// Whether `-var` reads the variable's text as an expression.
fn takes_expression(root: &Root, name: &str) -> bool {
    let declaration = root.module().get(&Name::Variable(name.into()));
    declaration.and_then(|it| it.argument("type")).is_some_and(|ty| match &ty.value.kind {
        ExprKind::Variable { root, .. } => !matches!(&*root.text, "string" | "number" | "bool"),
        _ => true,
    })
}
