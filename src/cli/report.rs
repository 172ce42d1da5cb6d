//! Diagnostics in the formats of `check`. Lines and columns start at 1; columns count characters.

mod excerpt;
mod github;
mod sarif;

use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use super::{Verdict, to_json};
use crate::{
    diagnostics::{Diagnostic, Severity, Unchecked, UncheckedKind},
    text::{ColumnUnit, Span, listed, relative_path},
    workspace::Analysis,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum ReportFormat {
    /// Source excerpts, for people
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

pub(super) fn render(
    diagnostics: &[Diagnostic],
    unchecked: &[Unchecked],
    format: ReportFormat,
) -> String {
    let sorted =
        diagnostics.iter().sorted_by_cached_key(|it| shown_path(it.span.path())).collect_vec();
    match format {
        ReportFormat::Text => excerpt::render(&sorted),
        ReportFormat::Json => json(&sorted, unchecked),
        ReportFormat::Github => sorted.into_iter().map(github::annotation).collect(),
        ReportFormat::Sarif => to_json(&sarif::log(&sorted, unchecked)),
    }
}

/// Prints the errors to standard error, for the commands whose output is not diagnostics.
pub(super) fn errors_of(analysis: &Analysis) -> Verdict {
    let errors = analysis.errors();
    anstream::eprint!("{}", render(&errors, &[], ReportFormat::Text));
    if errors.is_empty() { Verdict::Passed } else { Verdict::Failed }
}

/// Formats a fault that ends a command. A fault of a whole file has no text, and so no line number.
pub(super) fn in_one_line(fault: &Diagnostic) -> String {
    let (span, message) = (&fault.span, &fault.message);
    let path = shown_path(span.path());
    match span.source.text() {
        "" => format!("{path}: {message}"),
        _ => format!("{path}:{}: {message}", span.source.line_of(span.range.start()) + 1),
    }
}

pub(super) fn summary(diagnostics: &[Diagnostic], folders: usize, files: usize) -> String {
    let with = |severity| diagnostics.iter().filter(|it| it.severity == severity).count();
    let (errors, warnings) =
        (counted(with(Severity::Error), "error"), counted(with(Severity::Warning), "warning"));
    let subjects =
        [(folders, "folder"), (files, "file")].into_iter().filter(|(count, _)| *count > 0);
    let subjects = subjects.map(|(count, noun)| counted(count, noun)).join(" and ");
    format!("Checked {subjects}: {errors}, {warnings}\n")
}

/// Returns a line for each kind. `unchecked` must be sorted.
pub(super) fn unchecked_summary(unchecked: &[Unchecked]) -> String {
    const MAX_NAMED: usize = 5;

    let lines = unchecked.chunk_by(|a, b| a.kind == b.kind).map(|all| {
        let kind = all[0].kind;
        let names = all.iter().map(|it| format!("`{}`", it.address)).unique().collect_vec();
        let count = match kind {
            UncheckedKind::Module | UncheckedKind::IgnoredModule => counted(all.len(), "module"),
            UncheckedKind::Provider => counted(names.len(), "provider"),
            UncheckedKind::Inputs => counted(all.len(), "template"),
        };
        format!("Unchecked: {count} {} ({})\n", kind.reason(), listed(names.into_iter(), MAX_NAMED))
    });
    lines.collect()
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Returns the path relative to the working directory.
pub(super) fn shown_path(path: &Path) -> String {
    Some(relative_path(path, &dunce::canonicalize(".").unwrap_or_default()))
        .filter(|path| !path.is_empty())
        .unwrap_or_else(|| ".".to_owned())
}

#[derive(Serialize)]
struct Place {
    file: String,
    start: Position,
    end: Position,
}

#[derive(Serialize)]
struct Position {
    line: u32,
    column: u32,
}

impl From<&Span> for Place {
    fn from(span: &Span) -> Place {
        let position = |offset| {
            let position = span.source.line_column(offset, ColumnUnit::Character);
            Position { line: position.line + 1, column: position.column + 1 }
        };
        Place {
            file: shown_path(span.path()),
            start: position(span.range.start()),
            end: position(span.range.end()),
        }
    }
}

fn json(diagnostics: &[&Diagnostic], unchecked: &[Unchecked]) -> String {
    #[derive(Serialize)]
    struct Output<'a> {
        diagnostics: Vec<Finding<'a>>,
        unchecked: Vec<Gap<'a>>,
    }

    #[derive(Serialize)]
    struct Gap<'a> {
        kind: UncheckedKind,
        address: &'a str,
        reason: &'a str,
        #[serde(flatten)]
        place: Place,
    }

    #[derive(Serialize)]
    struct Finding<'a> {
        code: &'a str,
        severity: Severity,
        #[serde(flatten)]
        note: Note<'a>,
        related: Vec<Note<'a>>,
    }

    #[derive(Serialize)]
    struct Note<'a> {
        message: &'a str,
        #[serde(flatten)]
        place: Place,
    }

    let findings = diagnostics.iter().map(|it| Finding {
        code: it.code.name(),
        severity: it.severity,
        note: Note { message: &it.message, place: Place::from(&it.span) },
        related: it
            .related
            .iter()
            .map(|it| Note { message: &it.message, place: Place::from(&it.span) })
            .collect(),
    });
    let unchecked = unchecked.iter().map(|it| Gap {
        kind: it.kind,
        address: &it.address,
        reason: it.kind.reason(),
        place: Place::from(&it.span),
    });
    to_json(&Output { diagnostics: findings.collect(), unchecked: unchecked.collect() })
}
