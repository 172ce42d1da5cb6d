//! `coder-ls plan`.

use std::path::PathBuf;

use super::{
    Verdict,
    get::{self, conclude, with_progress},
    inputs::{analyse, folder_of, refuse_inputs},
};
use crate::runner;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Run nothing, and cache this output of `terraform show -json` or `tofu show -json`
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Remove the template's cached plans
    #[arg(long, conflicts_with = "from")]
    clear: bool,
    #[command(flatten)]
    run: get::RunArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<Verdict> {
    if args.clear {
        return conclude(runner::forget_plans(&folder_of(&args.run.folder)?));
    }
    let (workspace, folder) = args.run.workspace()?;
    let analysis = analyse(&workspace, &folder)?;
    refuse_inputs(workspace.unmatched_inputs_of(&folder))?;
    conclude(match &args.from {
        Some(path) => runner::import_plan(&analysis, path),
        None => with_progress(|run| runner::make_plan(&analysis, run))?,
    })
}
