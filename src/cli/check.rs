//! `coder-ls check`.

mod output;
mod selection;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock},
};

use anyhow::{bail, ensure};
use itertools::Itertools;

use self::{output::OutputArgs, selection::Selection};
use super::{
    Verdict,
    fix::FixArgs,
    inputs::{InputArgs, folder_of, refuse_flags},
    report,
};
use crate::{
    diagnostics::{self, Code, Diagnostic, Severity, Unchecked},
    model::{FileKind, SETTINGS_FILE},
    workspace::{
        Analysis, Baseline, Discovery, Earlier, Workspace, find_shellcheck, is_module, lock,
        module_folder,
    },
};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Folders to search, or files, which stand for their folder
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Report only what is new since a Git revision, REVISION:PATH, or a folder
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// Fail if a module, a provider's blocks or some choices could not be checked
    #[arg(long)]
    deny_unchecked: bool,
    #[command(flatten)]
    fix: FixArgs,
    /// Also run `shellcheck`, from PATH, on the rendered scripts
    #[arg(long)]
    shellcheck: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    inputs: InputArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<Verdict> {
    let tops: Vec<_> = args.paths.iter().map(|path| top_of(path)).try_collect()?;
    if args.shellcheck {
        find_shellcheck().map_err(anyhow::Error::msg)?;
    }
    let workspace =
        args.selection.applied_to(args.inputs.workspace(tops.iter().unique().cloned().collect())?);
    let baselines = args.since.iter().cartesian_product(&*workspace.folders);
    let mut subjects = Subjects {
        runs_shellcheck: args.shellcheck,
        baselines: baselines
            .map(|(old, top)| Earlier::named(old, top).map(Baseline::new))
            .try_collect()?,
        selection: args.selection,
        ..Subjects::default()
    };
    for (path, top) in args.paths.iter().zip(&tops) {
        subjects.add(&workspace, path, top)?;
    }
    let mut outcome = subjects.check(&workspace)?;
    refuse_flags(&mut outcome.diagnostics)?;
    let refusal = outcome.diagnostics.iter().find(|it| it.code == Code::InvalidPlan);
    if let Some(fault) = refusal.filter(|_| workspace.settings.plan.is_some()) {
        bail!(report::in_one_line(fault));
    }
    let mut after_fixes = None;
    let mut find = |workspace: &Workspace| {
        let outcome = after_fixes.insert(subjects.check(workspace)?);
        // The faults of flags have been told already.
        outcome.diagnostics.retain(|it| it.span.source.is_file());
        Ok(outcome.diagnostics.clone())
    };
    if let Some(verdict) = args.fix.run(&workspace, &outcome.diagnostics, &mut find)? {
        return Ok(verdict);
    }
    let outcome = Outcome { offers_fixes: !args.fix.fix, ..after_fixes.unwrap_or(outcome) };

    let threshold = if args.deny_warnings { Severity::Warning } else { Severity::Error };
    args.output.print(&outcome, &subjects.selection, threshold)?;
    let has_failed = outcome.diagnostics.iter().any(|it| it.severity >= threshold)
        || (args.deny_unchecked && !outcome.unchecked.is_empty());
    Ok(if has_failed { Verdict::Failed } else { Verdict::Passed })
}

/// What a run has found.
struct Outcome {
    diagnostics: Vec<Diagnostic>,
    unchecked: Vec<Unchecked>,
    folders: usize,
    variable_files: usize,
    /// How many findings `--since` has left out, not counting hints.
    older: usize,
    /// How many findings `--select` and `--ignore` have left out.
    unselected: usize,
    /// This is false after `--fix`, since the fixes that are left were refused.
    offers_fixes: bool,
}

/// The canonical folder that a path stands for. A script in a folder of its own stands for the
/// module above.
fn top_of(path: &Path) -> anyhow::Result<PathBuf> {
    let folder = folder_of(path)?;
    if path.is_dir() || path.ends_with(SETTINGS_FILE) {
        return Ok(folder);
    }
    let file = folder.join(path.file_name().unwrap_or_default());
    let module = match FileKind::of(path) {
        Some(_) => module_folder(&file),
        None => folder.ancestors().find(|it| is_module(it)),
    };
    Ok(module.unwrap_or(&folder).to_owned())
}

/// What the paths on the command line select for checking.
#[derive(Default)]
struct Subjects {
    folders: Discovery,
    variable_files: BTreeSet<PathBuf>,
    runs_shellcheck: bool,
    /// With `--since`, there is one for each path.
    baselines: Vec<Baseline>,
    selection: Selection,
}

impl Subjects {
    /// `top` is the canonical folder that the path names or lies in.
    fn add(&mut self, workspace: &Workspace, path: &Path, top: &Path) -> anyhow::Result<()> {
        let kind = FileKind::of(path).filter(|_| !path.is_dir());
        let mut found = match kind {
            None | Some(FileKind::Variables) => workspace.discover(top),
            Some(_) => Discovery::of([top.to_owned()]),
        };
        if kind == Some(FileKind::Variables) {
            self.variable_files.extend(path.file_name().map(|name| top.join(name)));
        }
        // A file selects the module beside it, or else all modules below. The settings file always
        // selects all.
        if !path.is_dir() && !path.ends_with(SETTINGS_FILE) && found.modules.contains(top) {
            found = Discovery::of([top.to_owned()]);
        }
        ensure!(
            kind.is_some() || !found.modules.is_empty(),
            "there are no Terraform or OpenTofu files under `{}`, apart from any that are excluded, ignored or behind a link",
            path.display()
        );
        self.folders.modules.append(&mut found.modules);
        self.folders.links.append(&mut found.links);
        Ok(())
    }

    fn check(&self, workspace: &Workspace) -> anyhow::Result<Outcome> {
        let failure = OnceLock::new();
        let check = |analysis: &Analysis| {
            let mut found = analysis.all_diagnostics();
            match self.runs_shellcheck.then(|| analysis.shellcheck(&|| false)) {
                Some(Ok(more)) => found.extend(more),
                Some(Err(why)) => drop(failure.set(why)),
                None => {}
            }
            found
        };
        let (unchecked, older) = (Mutex::new(BTreeSet::new()), Mutex::new(Vec::new()));
        let mut found = workspace.check(&self.folders, |analysis| {
            let found = check(analysis);
            lock(&unchecked).extend(diagnostics::unchecked(&analysis.root, &found));
            let Some(baseline) = self.baselines.iter().find(|it| it.covers(analysis.root.folder()))
            else {
                return found;
            };
            let (old, new) = baseline.old_and_new(workspace, analysis, found, &check);
            lock(&older).extend(old);
            new
        });
        if let Some(why) = failure.into_inner() {
            bail!(why);
        }
        found.extend(self.variable_files.iter().flat_map(|it| workspace.check_variable_file(it)));
        let (diagnostics, unselected): (Vec<_>, Vec<_>) =
            diagnostics::merge(found).into_iter().partition(|it| self.selection.includes(it));
        // A call in a shared module has another address in each root.
        let unchecked =
            std::mem::take(&mut *lock(&unchecked)).into_iter().unique_by(|it| it.span.clone());
        let older = diagnostics::merge(std::mem::take(&mut *lock(&older)));
        Ok(Outcome {
            diagnostics,
            unchecked: unchecked.collect(),
            folders: self.folders.modules.len(),
            variable_files: self.variable_files.len(),
            older: older
                .iter()
                .filter(|it| it.severity > Severity::Hint && self.selection.includes(it))
                .count(),
            unselected: unselected.len(),
            offers_fixes: true,
        })
    }
}
