//! Diagnostics in the formats of `check`. Lines and columns start at 1; columns count characters.

mod excerpt;
mod github;
mod sarif;

use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use super::{Verdict, to_json};
use crate::{
    diagnostics::{Diagnostic, Severity},
    text::{ColumnUnit, Span, relative_path},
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

pub(super) fn render(diagnostics: &[Diagnostic], format: ReportFormat) -> String {
    let sorted =
        diagnostics.iter().sorted_by_cached_key(|it| shown_path(it.span.path())).collect_vec();
    match format {
        ReportFormat::Text => excerpt::render(&sorted),
        ReportFormat::Json => json(&sorted),
        ReportFormat::Github => sorted.into_iter().map(github::annotation).collect(),
        ReportFormat::Sarif => to_json(&sarif::log(&sorted)),
    }
}

/// For the commands whose result is something else: the errors go to standard error.
pub(super) fn errors_of(analysis: &Analysis) -> Verdict {
    let errors = analysis.errors();
    anstream::eprint!("{}", render(&errors, ReportFormat::Text));
    if errors.is_empty() { Verdict::Passed } else { Verdict::Failed }
}

/// For a fault that ends a command. One about a whole file has no text, and so no line.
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

pub(super) fn missing_modules(count: usize) -> String {
    match count {
        0 => String::new(),
        _ => {
            format!("Unchecked: {} not downloaded; run `coder-ls get`\n", counted(count, "module"))
        }
    }
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Relative to the working directory.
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

fn json(diagnostics: &[&Diagnostic]) -> String {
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
    to_json(&std::collections::BTreeMap::from([("diagnostics", findings.collect_vec())]))
}
