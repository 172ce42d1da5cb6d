//! What `check` prints: the findings or their counts, and then a summary.

use std::cmp::Reverse;

use anyhow::bail;
use itertools::Itertools;
use serde::Serialize;

use super::{Outcome, Selection};
use crate::{
    cli::{
        print,
        report::{self, ReportFormat, counted},
        to_json,
    },
    diagnostics::{Code, Diagnostic, Severity, Unchecked, UncheckedKind},
    text::{listed, printable},
};

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct OutputArgs {
    #[arg(long, default_value = "text")]
    format: ReportFormat,
    /// Show each hint, where text only counts them
    #[arg(long)]
    hints: bool,
    /// Count the findings by code
    #[arg(long)]
    statistics: bool,
    /// Print the findings and no summary
    #[arg(long, short)]
    quiet: bool,
}

impl OutputArgs {
    /// A finding fails the run from `threshold` on.
    pub(super) fn print(
        &self,
        outcome: &Outcome,
        selection: &Selection,
        threshold: Severity,
    ) -> anyhow::Result<()> {
        let is_text = self.format == ReportFormat::Text;
        let counts_hints = is_text && !self.hints && !self.statistics;
        // A hidden file is unchecked, and so is always named.
        let (counted_hints, shown): (Vec<_>, Vec<_>) = outcome.diagnostics.iter().partition(|it| {
            counts_hints
                && it.severity == Severity::Hint
                && !selection.names(it.code)
                && it.code != Code::HiddenFile
        });
        print(&match self.statistics {
            true => statistics(&outcome.diagnostics, self.format)?,
            false => report::render(shown, &outcome.unchecked, self.format, threshold),
        })?;
        let has_summary = !self.quiet && (is_text || self.format == ReportFormat::Concise);
        let summary =
            if has_summary { summary(outcome, counted_hints.len()) } else { String::new() };
        let closing = summary + &printable(&unchecked_summary(&outcome.unchecked));
        match is_text && !self.quiet {
            true => print(&closing)?,
            false => eprint!("{closing}"),
        }
        Ok(())
    }
}

fn summary(outcome: &Outcome, hints: usize) -> String {
    let Outcome { diagnostics, folders, variable_files, older, unselected, .. } = outcome;
    let with = |severity| diagnostics.iter().filter(|it| it.severity == severity).count();
    let (errors, warnings) =
        (counted(with(Severity::Error), "error"), counted(with(Severity::Warning), "warning"));
    let subjects = [(*folders, "folder"), (*variable_files, "file")]
        .into_iter()
        .filter(|(count, _)| *count > 0);
    let subjects = subjects.map(|(count, noun)| counted(count, noun)).join(" and ");
    let mut lines = vec![format!("Checked {subjects}: {errors}, {warnings}\n")];

    let left_out = [
        (hints, "hint", "(`--hints`)"),
        (*older, "older finding", "(`--since`)"),
        (*unselected, "finding", "of other codes"),
    ];
    let left_out = left_out.into_iter().filter(|(count, ..)| *count > 0);
    let left_out = left_out
        .map(|(count, noun, reason)| format!("{} {reason}", counted(count, noun)))
        .join(", ");
    if !left_out.is_empty() {
        lines.push(format!("Not shown: {left_out}\n"));
    }
    let fixable = diagnostics.iter().filter(|it| it.certain_fix().is_some()).count();
    if fixable > 0 && outcome.offers_fixes {
        lines.push(format!(
            "Fixable: {} (`--diff` shows how, `--fix` applies it)\n",
            counted(fixable, "finding")
        ));
    }
    lines.concat()
}

/// Returns a line for each kind. `unchecked` must be sorted.
fn unchecked_summary(unchecked: &[Unchecked]) -> String {
    const MAX_NAMED: usize = 5;

    let lines = unchecked.chunk_by(|a, b| a.kind == b.kind).map(|all| {
        let kind = all[0].kind;
        let names = all.iter().map(|it| format!("`{}`", it.address)).unique().collect_vec();
        let count = match kind {
            UncheckedKind::Module | UncheckedKind::IgnoredModule => counted(all.len(), "module"),
            UncheckedKind::Provider => counted(names.len(), "provider"),
            UncheckedKind::Inputs => counted(all.len(), "template"),
            UncheckedKind::Script => counted(all.len(), "script"),
        };
        format!("Unchecked: {count} {} ({})\n", kind.reason(), listed(names.into_iter(), MAX_NAMED))
    });
    lines.collect()
}

fn statistics(diagnostics: &[Diagnostic], format: ReportFormat) -> anyhow::Result<String> {
    #[derive(Serialize)]
    struct Row {
        code: Code,
        /// The highest severity among the findings.
        severity: Severity,
        count: usize,
        fixable: usize,
    }

    let rows =
        diagnostics.iter().into_group_map_by(|it| it.code).into_iter().map(|(code, all)| Row {
            code,
            severity: all.iter().map(|it| it.severity).fold(Severity::Hint, Severity::max),
            count: all.len(),
            fixable: all.iter().filter(|it| it.certain_fix().is_some()).count(),
        });
    let rows = rows.sorted_by_key(|it| (Reverse(it.count), it.code.name())).collect_vec();
    let width = rows.first().map_or(0, |it| it.count.to_string().len());
    let line = |Row { code, severity, count, fixable }: &Row| {
        let fixable = if *fixable > 0 { format!(" ({fixable} fixable)") } else { String::new() };
        format!("{count:>width$}  {:<11}  {code}{fixable}\n", severity.to_string())
    };
    match format {
        ReportFormat::Text | ReportFormat::Concise => Ok(rows.iter().map(line).collect()),
        ReportFormat::Json => Ok(to_json(&serde_json::json!({ "statistics": rows }))),
        _ => bail!("`--statistics` takes the format `text`, `concise` or `json`"),
    }
}
