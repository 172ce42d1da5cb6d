//! `check --fix` and `check --diff`: writes or shows the fixes that have only one right answer.

use super::{Verdict, report::shown_path, rewrites};
use crate::{
    diagnostics::Diagnostic,
    text::printable,
    workspace::{Find, FixNote, Fixed, Rewrite, Workspace},
};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct FixArgs {
    /// Apply the fixes that have only one right answer
    #[arg(long)]
    pub(super) fix: bool,
    /// Show what `--fix` would change instead of the findings, and write nothing
    #[arg(long)]
    diff: bool,
}

impl FixArgs {
    /// Fixes what was `found`, and then what `find` reports of the fixed texts. A verdict means that
    /// the diff was printed, and that the command is done.
    pub(super) fn run(
        &self,
        workspace: &Workspace,
        found: &[Diagnostic],
        find: Find<'_>,
    ) -> anyhow::Result<Option<Verdict>> {
        if !(self.fix || self.diff) || found.iter().all(|it| it.certain_fix().is_none()) {
            return Ok(self.diff.then_some(Verdict::Passed));
        }
        let Fixed { files, applied, withheld } = workspace.fix_all(found.to_vec(), find)?;
        if self.diff {
            rewrites::print_exactly(&Vec::from_iter(
                files.iter().flat_map(rewrites::unified_diff),
            ))?;
        } else {
            write_all(&files)?;
            applied.iter().for_each(|it| eprintln!("fixed {}", described(it)));
        }
        for (note, why) in &withheld {
            eprintln!("not fixed {}: {}", described(note), printable(why));
        }
        Ok(self.diff.then_some(if files.is_empty() { Verdict::Passed } else { Verdict::Failed }))
    }
}

fn described(FixNote { title, span }: &FixNote) -> String {
    let line = span.source.line_of(span.range.start()) + 1;
    printable(&format!("{}:{line}: {title}", shown_path(span.path())))
}

/// The fixes are known to be safe only together, so a write that fails undoes those before it.
fn write_all(files: &[Rewrite]) -> anyhow::Result<()> {
    for (index, Rewrite { path, old, new }) in files.iter().enumerate() {
        let Err(error) = rewrites::write(path, old, new) else { continue };
        for Rewrite { path, old, new } in &files[..index] {
            if let Err(error) = rewrites::write(path, new, old) {
                let message = format!("cannot undo the fixes of `{}`: {error:#}", shown_path(path));
                eprintln!("error: {}", printable(&message));
            }
        }
        return Err(error.context(format!("cannot fix `{}`", shown_path(path))));
    }
    Ok(())
}
