//! `coder-ls check`.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock},
};

use anyhow::{bail, ensure};
use itertools::Itertools;

use super::{
    Verdict, fix,
    inputs::{InputArgs, folder_of, refuse_flags},
    print,
    report::{self, ReportFormat},
};
use crate::{
    diagnostics::{self, Code, Diagnostic, Severity, Unchecked},
    model::{FileKind, SETTINGS_FILE},
    text::printable,
    workspace::{Discovery, Workspace, find_shellcheck, is_module, lock, module_folder},
};

/// One fix can uncover the next, as when a string is put in a list and is then seen to be misspelt.
const MAX_FIX_ROUNDS: usize = 10;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Folders to search, or files, which stand for their folder
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[arg(long, default_value = "text")]
    format: ReportFormat,
    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,
    /// Fail if a module, a provider's blocks or some choices could not be checked
    #[arg(long)]
    deny_unchecked: bool,
    /// Apply the fixes that have only one right answer
    #[arg(long)]
    fix: bool,
    /// Also run `shellcheck`, from PATH, on the rendered scripts
    #[arg(long)]
    shellcheck: bool,
    #[command(flatten)]
    inputs: InputArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<Verdict> {
    let tops: Vec<_> = args.paths.iter().map(|path| top_of(path)).try_collect()?;
    if args.shellcheck {
        find_shellcheck().map_err(anyhow::Error::msg)?;
    }
    let workspace = args.inputs.workspace(tops.iter().unique().cloned().collect())?;
    let mut subjects = Subjects { runs_shellcheck: args.shellcheck, ..Subjects::default() };
    for (path, top) in args.paths.iter().zip(&tops) {
        subjects.add(&workspace, path, top)?;
    }
    let (mut diagnostics, unchecked) = subjects.check(&workspace)?;
    refuse_flags(&mut diagnostics)?;
    let refusal = diagnostics.iter().find(|it| it.code == Code::InvalidPlan);
    if let Some(fault) = refusal.filter(|_| workspace.settings.plan.is_some()) {
        bail!(report::in_one_line(fault));
    }
    for _ in (0..MAX_FIX_ROUNDS).filter(|_| args.fix) {
        if fix::apply(&diagnostics, &workspace.folders)? == 0 {
            break;
        }
        diagnostics = subjects.check(&workspace)?.0;
        diagnostics.retain(|it| it.span.source.is_file());
    }

    print(&report::render(&diagnostics, &unchecked, args.format))?;
    let gaps = printable(&report::unchecked_summary(&unchecked));
    if args.format == ReportFormat::Text {
        let (folders, files) = (subjects.folders.modules.len(), subjects.variable_files.len());
        print(&(report::summary(&diagnostics, folders, files) + &gaps))?;
    } else {
        eprint!("{gaps}");
    }
    let threshold = if args.deny_warnings { Severity::Warning } else { Severity::Error };
    let has_failed = diagnostics.iter().any(|it| it.severity >= threshold)
        || (args.deny_unchecked && !unchecked.is_empty());
    Ok(if has_failed { Verdict::Failed } else { Verdict::Passed })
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

    fn check(&self, workspace: &Workspace) -> anyhow::Result<(Vec<Diagnostic>, Vec<Unchecked>)> {
        let (unchecked, failure) = (Mutex::new(BTreeSet::new()), OnceLock::new());
        let mut found = workspace.check(&self.folders, |analysis| {
            let mut found = analysis.all_diagnostics();
            lock(&unchecked).extend(diagnostics::unchecked(&analysis.root, &found));
            match self.runs_shellcheck.then(|| analysis.shellcheck(&|| false)) {
                Some(Ok(more)) => found.extend(more),
                Some(Err(why)) => drop(failure.set(why)),
                None => {}
            }
            found
        });
        if let Some(why) = failure.into_inner() {
            bail!(why);
        }
        found.extend(self.variable_files.iter().flat_map(|it| workspace.check_variable_file(it)));
        // A call in a shared module has another address in each root.
        let unchecked = std::mem::take(&mut *lock(&unchecked)).into_iter();
        Ok((diagnostics::merge(found), unchecked.unique_by(|it| it.span.clone()).collect()))
    }
}
