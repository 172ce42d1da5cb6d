//! Spans, diagnostics and edits as LSP spells them, and positions back.

use std::collections::BTreeMap;

use tower_lsp::{
    jsonrpc::{Error, Result},
    lsp_types::{self as lsp, Location, Position, Range},
};

use super::session::{Question, Session, refusal};
use crate::{
    diagnostics::{Code, Diagnostic, Edit, Severity},
    text::{LineColumn, Source, Span, TextRange, TextSize},
    workspace::{is_downloaded, lock},
};

impl Session {
    pub(super) fn position(&self, source: &Source, offset: TextSize) -> Position {
        let LineColumn { line, column } = source.line_column(offset, self.capabilities.unit);
        let is_after_mark = line == 0 && offset > TextSize::new(0);
        Position::new(line, column + if is_after_mark { self.mark_width(source) } else { 0 })
    }

    pub(super) fn offset(&self, source: &Source, position: Position) -> TextSize {
        let Position { line, character } = position;
        let mark_width = if line == 0 { self.mark_width(source) } else { 0 };
        let position = LineColumn { line, column: character.saturating_sub(mark_width) };
        source.offset(position, self.capabilities.unit)
    }

    /// Editors drop a byte order mark from a file that they load. One that sends it counts it.
    fn mark_width(&self, source: &Source) -> u32 {
        let mark = source.text().chars().next().filter(|&first| first == '\u{feff}');
        let sent = mark.filter(|_| self.live.is_open(source.path()));
        sent.map_or(0, |mark| self.capabilities.unit.width(mark))
    }

    pub(super) fn range(&self, span: &Span) -> Range {
        let position = |offset| self.position(&span.source, offset);
        Range::new(position(span.range.start()), position(span.range.end()))
    }

    /// Returns `None` for a text that is not in a file.
    pub(super) fn location(&self, span: &Span) -> Option<Location> {
        let uri = lock(&self.documents).uri(span.path())?;
        Some(Location::new(uri, self.range(span)))
    }

    pub(super) fn diagnostic(&self, diagnostic: &Diagnostic) -> lsp::Diagnostic {
        let related = diagnostic.related.iter().filter_map(|it| {
            let (location, message) = (self.location(&it.span)?, it.message.clone());
            Some(lsp::DiagnosticRelatedInformation { location, message })
        });
        let has_related = self.capabilities.related_information && !diagnostic.related.is_empty();
        let tag = match diagnostic.code {
            Code::Deprecated => Some(lsp::DiagnosticTag::DEPRECATED),
            Code::UnusedTemplateVariable
            | Code::UnusedVariable
            | Code::UnusedLocal
            | Code::UnusedDataSource => Some(lsp::DiagnosticTag::UNNECESSARY),
            _ => None,
        };
        lsp::Diagnostic {
            range: self.range(&diagnostic.span),
            severity: Some(match diagnostic.severity {
                Severity::Error => lsp::DiagnosticSeverity::ERROR,
                Severity::Warning => lsp::DiagnosticSeverity::WARNING,
                Severity::Information => lsp::DiagnosticSeverity::INFORMATION,
                Severity::Hint => lsp::DiagnosticSeverity::HINT,
            }),
            code: Some(lsp::NumberOrString::String(diagnostic.code.to_string())),
            source: Some("coder-ls".into()),
            message: diagnostic.message.clone(),
            tags: tag
                .filter(|it| self.capabilities.diagnostic_tags.contains(it))
                .map(|it| vec![it]),
            related_information: has_related.then(|| related.collect()),
            ..Default::default()
        }
    }

    /// Fails if a buffer has changed since the edits were worked out. The versions let the editor
    /// refuse them if one changes later.
    pub(super) fn workspace_edit(&self, edits: &[Edit]) -> Result<lsp::WorkspaceEdit> {
        let documents = lock(&self.documents);
        let mut by_document = BTreeMap::<_, Vec<_>>::new();
        for Edit { span, text } in edits {
            let open = documents.at(span.path());
            if open.is_some_and(|open| open.rope != span.source.text()) {
                return Err(Error::content_modified());
            }
            let uri = documents.uri(span.path()).filter(|_| !is_downloaded(span.path()));
            let uri = uri.ok_or_else(|| refusal("this would change more than your own files"))?;
            if !documents.covers(span.path()) {
                let path = span.path().display();
                return Err(refusal(format!(
                    "this would change `{path}`, which is outside the workspace; open it first"
                )));
            }
            let edit = lsp::TextEdit::new(self.range(span), text.clone());
            by_document.entry((uri, open.map(|it| it.version))).or_default().push(edit);
        }
        if !self.capabilities.versioned_edits {
            let changes = by_document.into_iter().map(|((uri, _), edits)| (uri, edits));
            return Ok(lsp::WorkspaceEdit::new(changes.collect()));
        }
        let changes =
            by_document.into_iter().map(|((uri, version), edits)| lsp::TextDocumentEdit {
                text_document: lsp::OptionalVersionedTextDocumentIdentifier { uri, version },
                edits: edits.into_iter().map(lsp::OneOf::Left).collect(),
            });
        let document_changes = Some(lsp::DocumentChanges::Edits(changes.collect()));
        Ok(lsp::WorkspaceEdit { document_changes, ..Default::default() })
    }
}

impl Question<'_> {
    pub(super) fn offset(&self, position: Position) -> TextSize {
        self.session.offset(&self.document.file.source, position)
    }

    pub(super) fn text_range(&self, range: Range) -> TextRange {
        TextRange::empty(self.offset(range.start)).cover_offset(self.offset(range.end))
    }

    pub(super) fn range(&self, range: TextRange) -> Range {
        self.session.range(&self.document.file.source.span(range))
    }
}
