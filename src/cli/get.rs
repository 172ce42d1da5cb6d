//! `coder-ls get`, and how any run of the engine looks in a terminal.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::{anyhow, ensure};
use indicatif::ProgressBar;
use itertools::Itertools;

use super::{
    Verdict,
    inputs::{InputArgs, analyse, folder_of},
    print,
    report::shown_path,
};
use crate::{
    coder::Role,
    runner::{self, Failure, Progress, Registries, Task},
    text::printable,
    workspace::{Analysis, Earlier, Settings, Workspace, lock},
};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Also cache the schemas of the providers, to check and complete their blocks
    #[arg(long)]
    providers: bool,
    /// Also download the modules of an earlier version, for `diff`
    #[arg(long, value_name = "OLD")]
    against: Option<String>,
    #[command(flatten)]
    run: RunArgs,
}

#[derive(clap::Args)]
pub(super) struct RunArgs {
    /// The template; for `get`, also a folder of templates
    #[arg(default_value = ".", value_name = "DIR")]
    pub(super) folder: PathBuf,
    /// The program to run [default: `terraform` or `tofu` on PATH]
    #[arg(long, value_name = "PROGRAM")]
    engine_path: Option<PathBuf>,
    /// Stop the engine or a download after this long [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,
    #[command(flatten)]
    inputs: InputArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<Verdict> {
    let (workspace, top) = args.run.workspace()?;
    let download = Download {
        task: if args.providers { runner::get_providers } else { runner::download_modules },
        earlier: args.against.map(|old| Earlier::named(&old, &top)).transpose()?,
        registries: Registries::any(),
    };
    let is_template = workspace.analyse_folder(&top).is_ok_and(|it| it.root.role == Role::Template);
    let found = workspace.discover(&top);
    if is_template || found.modules.iter().all(|folder| *folder == top) {
        let analysis = analyse(&workspace, &top)?;
        return conclude(with_progress(|run| download.of(&analysis, run))?);
    }
    let incomplete = Mutex::new(BTreeSet::from_iter(found.modules.get(&top).cloned()));
    let earlier = download.earlier.as_ref();
    workspace.check(&found, |Analysis { root, .. }| {
        let wants_schemas = args.providers && !root.role.has_unknown_caller();
        let old = earlier.filter(|_| root.role == Role::Template).and_then(|it| it.root(root).ok());
        if wants_schemas || old.iter().chain([root]).any(runner::lacks_modules) {
            lock(&incomplete).insert(root.folder().to_owned());
        }
        Vec::new()
    });
    let incomplete = std::mem::take(&mut *lock(&incomplete));
    let failures = with_progress(|run| {
        let pending = incomplete.iter().take_while(|_| !(run.is_cancelled)());
        pending.filter(|folder| !download.and_report(&workspace, folder, run)).count()
    })?;
    ensure!(failures == 0, "{failures} of {} folders failed", incomplete.len());
    if incomplete.is_empty() {
        print(if args.providers { "No template is here\n" } else { "No module is missing\n" })?;
    }
    Ok(Verdict::Passed)
}

/// What is done for each folder.
struct Download {
    task: Task,
    earlier: Option<Earlier>,
    registries: Registries,
}

impl Download {
    fn of(&self, analysis: &Analysis, run: &Progress<'_>) -> Result<String, Failure> {
        let remark = match &self.earlier {
            Some(old) => runner::download_earlier_modules(analysis, old, &self.registries, run)?,
            None => None,
        };
        let sentence = (self.task)(analysis, &self.registries, run)?;
        Ok([sentence].into_iter().chain(remark).join(" "))
    }

    /// Tells whether it went well. A failure does not keep the other folders from their turn.
    fn and_report(&self, workspace: &Workspace, folder: &Path, run: &Progress<'_>) -> bool {
        let outcome = analyse(workspace, folder).and_then(|analysis| {
            let sentence = self.of(&analysis, run).map_err(|it| anyhow!(it.message))?;
            Ok(print(&printable(&format!("{}: {sentence}\n", shown_path(folder))))?)
        });
        let complain =
            |error| eprintln!("error: {}", printable(&format!("{}: {error}", shown_path(folder))));
        outcome.map_err(complain).is_ok()
    }
}

impl RunArgs {
    /// Returns the workspace and its canonical folder.
    pub(super) fn workspace(self) -> anyhow::Result<(Workspace, PathBuf)> {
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
        Ok((Workspace { settings: settings.into(), ..workspace }, folder))
    }
}

/// A spinner in a terminal, and a line for each step in a log. Ctrl-C cancels.
pub(super) fn with_progress<T>(work: impl FnOnce(&Progress<'_>) -> T) -> anyhow::Result<T> {
    let is_interrupted = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&is_interrupted);
    ctrlc::set_handler(move || flag.store(true, Ordering::Relaxed))?;
    let spinner = ProgressBar::new_spinner();
    spinner.enable_steady_tick(Duration::from_millis(100));
    let report = |line: &str| match spinner.is_hidden() {
        true => eprintln!("{}", printable(line)),
        false => spinner.set_message(printable(line)),
    };
    let is_cancelled = || is_interrupted.load(Ordering::Relaxed);
    let result = work(&Progress { report: &report, is_cancelled: &is_cancelled });
    spinner.finish_and_clear();
    Ok(result)
}

pub(super) fn conclude(outcome: Result<String, Failure>) -> anyhow::Result<Verdict> {
    let sentence = outcome.map_err(|failure| anyhow!(failure.message))?;
    print(&(printable(&sentence) + "\n"))?;
    Ok(Verdict::Passed)
}
