//! Diagnostics in the formats of `check`. Lines and columns start at 1; columns count characters.

mod excerpt;
mod github;
mod gitlab;
mod json;
mod junit;
mod sarif;

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use itertools::Itertools;
use serde::Serialize;

use super::{Verdict, to_json};
use crate::{
    diagnostics::{Diagnostic, Severity, Unchecked},
    text::{ColumnUnit, Span, printable, relative_path},
    workspace::Analysis,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum ReportFormat {
    /// Source excerpts, for people
    Text,
    /// One line for each finding
    Concise,
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// A Code Quality report for GitLab
    Gitlab,
    /// JUnit's XML
    Junit,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

/// A finding fails the run from `threshold` on.
pub(super) fn render(
    mut findings: Vec<&Diagnostic>,
    unchecked: &[Unchecked],
    format: ReportFormat,
    threshold: Severity,
) -> String {
    findings.sort_by_cached_key(|it| shown_path(it.span.path()));
    match format {
        ReportFormat::Text => excerpt::render(&findings),
        ReportFormat::Concise => findings.into_iter().map(|it| concise(it) + "\n").collect(),
        ReportFormat::Json => json::render(&findings, unchecked),
        ReportFormat::Github => findings.into_iter().map(github::annotation).collect(),
        ReportFormat::Gitlab => gitlab::render(&findings, unchecked),
        ReportFormat::Junit => junit::render(&findings, unchecked, threshold),
        ReportFormat::Sarif => to_json(&sarif::log(&findings, unchecked)),
    }
}

fn concise(Diagnostic { code, severity, message, span, .. }: &Diagnostic) -> String {
    let Place { file, start, .. } = Place::from(span);
    let line = format!("{file}:{}:{}: {severity}[{code}]: {message}", start.line, start.column);
    printable(&line).replace('\n', "\\n")
}

fn unchecked_message(it: &Unchecked) -> String {
    format!("Unchecked: the {} `{}`, {}", it.kind, it.address, it.kind.reason())
}

/// Prints the errors to standard error, for the commands whose output is not diagnostics.
pub(super) fn errors_of(analysis: &Analysis) -> Verdict {
    let errors = analysis.errors();
    anstream::eprint!("{}", excerpt::render(&errors.iter().collect_vec()));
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

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Returns the path relative to the working directory.
pub(super) fn shown_path(path: &Path) -> String {
    static HERE: LazyLock<PathBuf> = LazyLock::new(|| dunce::canonicalize(".").unwrap_or_default());
    Some(relative_path(path, &HERE))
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
