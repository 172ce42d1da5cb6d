//! `coder-ls check`.

use std::{
    collections::BTreeSet,
    path::PathBuf,
    sync::{Mutex, PoisonError},
};

use anyhow::{bail, ensure};
use itertools::Itertools;

use super::{
    Verdict, fix,
    inputs::{Declared, InputArgs, check_names, folder_of},
    print,
    report::{self, Format},
};
use crate::{
    diagnostics::{Code, Diagnostic, Severity},
    workspace::{Workspace, discover},
};

/// One fix can uncover the next, as when a string is put in a list and is then seen to be misspelt.
const MAX_FIX_ROUNDS: usize = 10;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Folders to search, or files, which stand for their folder
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[arg(long, default_value = "text")]
    format: Format,
    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// Apply the fixes that have only one right answer
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    inputs: InputArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<Verdict> {
    let tops: Vec<_> = args.paths.iter().map(|path| folder_of(path)).try_collect()?;
    let mut folders = BTreeSet::new();
    for (path, top) in args.paths.iter().zip(&tops) {
        match path.is_dir() {
            true => folders.append(&mut discover(top).modules),
            false => drop(folders.insert(top.clone())),
        }
    }
    let named = args.paths.iter().map(|path| path.display()).join("`, `");
    ensure!(!folders.is_empty(), "there are no Terraform or OpenTofu files under `{named}`");
    let workspace = args.inputs.workspace(tops.into_iter().unique().collect())?;

    let (mut diagnostics, declared) = check(&workspace, &folders);
    check_names(&workspace.settings, &declared)?;
    if let Some(fault) = diagnostics
        .iter()
        .find(|it| it.code == Code::InvalidPlan && workspace.settings.plan.is_some())
    {
        bail!(report::in_one_line(fault));
    }
    for _ in (0..MAX_FIX_ROUNDS).filter(|_| args.fix) {
        if fix::apply(&diagnostics, &workspace.folders)? == 0 {
            break;
        }
        diagnostics = check(&workspace, &folders).0;
    }

    print(&report::render(&diagnostics, args.format))?;
    if args.format == Format::Text {
        print(&report::summary(&diagnostics, folders.len()))?;
    }
    let threshold = if args.deny_warnings { Severity::Warning } else { Severity::Error };
    Ok(if diagnostics.iter().any(|it| it.severity >= threshold) {
        Verdict::Failed
    } else {
        Verdict::Passed
    })
}

fn check(workspace: &Workspace, folders: &BTreeSet<PathBuf>) -> (Vec<Diagnostic>, Vec<Declared>) {
    let declared = Mutex::new(Vec::new());
    let diagnostics = workspace.check(folders.clone(), |analysis| {
        let names = Declared::in_root(&analysis.root, &workspace.settings);
        declared.lock().unwrap_or_else(PoisonError::into_inner).push(names);
        analysis.all_diagnostics()
    });
    (diagnostics, declared.into_inner().unwrap_or_else(PoisonError::into_inner))
}
