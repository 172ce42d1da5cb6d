//! The JSON of `check`, whose keys the manual lists.

use serde::Serialize;

use super::Place;
use crate::{
    cli::to_json,
    diagnostics::{Code, Diagnostic, Severity, Unchecked, UncheckedKind},
    syntax::edit::Aligner,
};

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
    code: Code,
    severity: Severity,
    #[serde(flatten)]
    note: Note<'a>,
    related: Vec<Note<'a>>,
    fixes: Vec<Fix<'a>>,
}

#[derive(Serialize)]
struct Note<'a> {
    message: &'a str,
    #[serde(flatten)]
    place: Place,
}

#[derive(Serialize)]
struct Fix<'a> {
    title: &'a str,
    safe: bool,
    edits: Vec<Edit>,
}

#[derive(Serialize)]
struct Edit {
    #[serde(flatten)]
    place: Place,
    text: String,
}

pub(super) fn render(diagnostics: &[&Diagnostic], unchecked: &[Unchecked]) -> String {
    let unchecked = unchecked.iter().map(|it| Gap {
        kind: it.kind,
        address: &it.address,
        reason: it.kind.reason(),
        place: Place::from(&it.span),
    });
    let mut aligner = Aligner::default();
    let diagnostics = diagnostics.iter().map(|it| finding(it, &mut aligner)).collect();
    to_json(&Output { diagnostics, unchecked: unchecked.collect() })
}

fn finding<'a>(diagnostic: &'a Diagnostic, aligner: &mut Aligner) -> Finding<'a> {
    let Diagnostic { code, severity, message, span, related, fixes, .. } = diagnostic;
    let related =
        related.iter().map(|it| Note { message: &it.message, place: Place::from(&it.span) });
    let fixes = fixes.iter().map(|fix| {
        let edits = fix.edits_through(aligner).into_iter();
        let edits = edits.map(|it| Edit { place: Place::from(&it.span), text: it.text });
        Fix {
            title: &fix.title,
            safe: diagnostic.certain_fix() == Some(fix),
            edits: edits.collect(),
        }
    });
    Finding {
        code: *code,
        severity: *severity,
        note: Note { message, place: Place::from(span) },
        related: related.collect(),
        fixes: fixes.collect(),
    }
}
