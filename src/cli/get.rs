//! `coder-ls get`, and how any run of the engine looks in a terminal.

use std::{
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use anyhow::{anyhow, ensure};
use indicatif::ProgressBar;

use super::{
    Verdict,
    inputs::{Declared, InputArgs, check_names, folder_of},
    print,
};
use crate::{
    plan::{self, Failure, Run},
    text::printable,
    workspace::{Analysis, Settings, Workspace},
};

#[derive(clap::Args)]
#[group(id = "run")]
pub(super) struct Args {
    /// The template
    #[arg(default_value = ".", value_name = "DIR")]
    pub(super) folder: PathBuf,
    /// The program to run [default: `terraform` or `tofu` on PATH]
    #[arg(long, value_name = "PROGRAM")]
    engine_path: Option<PathBuf>,
    /// Stop the engine after this long [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,
    #[command(flatten)]
    inputs: InputArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<Verdict> {
    let analysis = args.analyse()?;
    conclude(with_progress(|run| plan::download_modules(&analysis, run))?)
}

impl Args {
    /// Faults of a named plan do not matter here, and nor does a preset that a module which is not
    /// there yet may declare.
    pub(super) fn analyse(self) -> anyhow::Result<Analysis> {
        let folder = folder_of(&self.folder)?;
        let workspace = self.inputs.workspace(vec![folder.clone()])?;
        // A path that is typed in a shell is relative to where it is typed.
        let anchored = |path: PathBuf| match path.parent() == Some(Path::new("")) {
            true => Ok(path),
            false => std::path::absolute(path),
        };
        let settings = Settings {
            engine_path: self.engine_path.map(anchored).transpose()?,
            plan_timeout: self.timeout,
            ignores_cache: true,
            ..Settings::clone(&workspace.settings)
        };
        let workspace = Workspace { settings: settings.into(), ..workspace };
        let analysis = workspace.analyse_folder(&folder).map_err(|fault| anyhow!(fault.message))?;
        let (shown, chosen) = (self.folder.display(), &workspace.settings);
        let has_files = !analysis.root.module().files.is_empty();
        ensure!(has_files, "`{shown}` holds no Terraform or OpenTofu files");
        if let Err(complaint) = check_names(chosen, &[Declared::in_root(&analysis.root, chosen)]) {
            eprintln!("warning: {}", printable(&complaint.to_string()));
        }
        Ok(analysis)
    }
}

/// A spinner in a terminal, and a line for each step in a log. Ctrl-C cancels.
pub(super) fn with_progress<T>(work: impl FnOnce(&Run<'_>) -> T) -> anyhow::Result<T> {
    static IS_CANCELLED: AtomicBool = AtomicBool::new(false);

    ctrlc::set_handler(|| IS_CANCELLED.store(true, Ordering::Relaxed))?;
    let spinner = ProgressBar::new_spinner();
    spinner.enable_steady_tick(Duration::from_millis(100));
    let report = |line: &str| match spinner.is_hidden() {
        true => eprintln!("{}", printable(line)),
        false => spinner.set_message(printable(line)),
    };
    let is_cancelled = || IS_CANCELLED.load(Ordering::Relaxed);
    let result = work(&Run { report: &report, is_cancelled: &is_cancelled });
    spinner.finish_and_clear();
    Ok(result)
}

pub(super) fn conclude(outcome: Result<String, Failure>) -> anyhow::Result<Verdict> {
    let sentence = outcome.map_err(|failure| anyhow!(failure.message))?;
    print(&(printable(&sentence) + "\n"))?;
    Ok(Verdict::Passed)
}
