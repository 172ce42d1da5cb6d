//! A diagnostic with the line it is about.

mod secrets;

use std::{cell::LazyCell, sync::Arc};

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};

use super::Place;
use crate::{
    diagnostics::{Code, Diagnostic, Severity, Trait},
    model::FileKind,
    text::{TextRange, TextSize, printable},
};

/// A longer one is a program's output, and no help to a reader.
const LONGEST_LINE: TextSize = TextSize::new(1000);

pub(super) fn render(diagnostics: &[&Diagnostic]) -> String {
    let by_file = diagnostics.chunk_by(|a, b| Arc::ptr_eq(&a.span.source, &b.span.source));
    by_file
        .flat_map(|found| {
            let secrets = LazyCell::new(|| secrets::ranges_in(&found[0].span.source));
            found.iter().map(move |it| {
                render_one(it, |line| secrets.iter().any(|it| it.intersect(line).is_some()))
            })
        })
        .collect()
}

fn render_one(diagnostic: &Diagnostic, is_secret: impl Fn(TextRange) -> bool) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Information => Level::INFO,
        Severity::Hint => Level::HELP.with_name("hint"),
    };
    let span = &diagnostic.span;
    let place = Place::from(span);
    let path = printable(&place.file);
    let title = level.primary_title(printable(&diagnostic.message)).id(diagnostic.code.name());

    // Only the first line is shown, so that a fault of a block does not print the values in it.
    let line = span.source.line_range(place.start.line - 1);
    let marked = line.intersect(span.range).unwrap_or(line) - line.start();
    // Files of variables are where secrets are kept.
    let is_code = match FileKind::of(span.path()) {
        Some(kind) => kind == FileKind::Configuration,
        None => diagnostic.code.is(Trait::OfScript) || diagnostic.code == Code::InvalidTemplate,
    };
    let group = if span.source.text().is_empty()
        || !is_code
        || line.len() > LONGEST_LINE
        || is_secret(line)
    {
        title.element(
            Origin::path(&path)
                .line(place.start.line as usize)
                .char_column(place.start.column as usize),
        )
    } else {
        let snippet = Snippet::source(&span.source.text()[line])
            .line_start(place.start.line as usize)
            .path(&path);
        title.element(snippet.annotation(AnnotationKind::Primary.span(marked.into())))
    };
    let notes = diagnostic.related.iter().map(|related| {
        let Place { file, start, .. } = Place::from(&related.span);
        Level::NOTE.message(printable(&format!(
            "{file}:{}:{}: {}",
            start.line, start.column, related.message
        )))
    });
    Renderer::styled().render(&[group.elements(notes)]) + "\n\n"
}
