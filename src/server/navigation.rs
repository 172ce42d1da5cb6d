//! Requests that only look: hover, definition, references and symbols.

use std::time::SystemTime;

use tower_lsp::lsp_types::*;

use super::session::{Question, Session};
use crate::{
    ide::{self, Surroundings, Symbol},
    text::{Span, TextSize},
    workspace::lock,
};

/// Editors ask again as the user types on.
const MAX_WORKSPACE_SYMBOLS: usize = 500;

pub(super) fn hover(question: &Question<'_>, offset: TextSize) -> Option<Hover> {
    let link = |span: &Span| match question.session.location(span) {
        Some(Location { uri, range }) => format!("{uri}#L{}", range.start.line + 1),
        None => String::new(),
    };
    let surroundings = Surroundings { link: &link, now: SystemTime::now() };
    let hover = ide::hover(&question.document, offset, &surroundings)?;
    let contents = match question.session.capabilities.markdown_hover {
        true => HoverContents::Markup(MarkupContent {
            kind: MarkupKind::Markdown,
            value: hover.markdown,
        }),
        // Every client takes this form, and it is Markdown too.
        false => HoverContents::Scalar(MarkedString::String(hover.markdown)),
    };
    Some(Hover { contents, range: Some(question.range(hover.range)) })
}

pub(super) fn signature(question: &Question<'_>, offset: TextSize) -> Option<SignatureHelp> {
    let (signature, active) = ide::signature(&question.document, offset)?;
    // Parameters are given by offset: by name, an editor would mark the first `text` in
    // `textencodebase64(text, …)`.
    let mut start = signature.name.len() as u32 + 1;
    let parameters = signature.parameter_names().map(|name| {
        let range = [start, start + name.len() as u32];
        start = range[1] + ", ".len() as u32;
        let label = match question.session.capabilities.label_offsets {
            true => ParameterLabel::LabelOffsets(range),
            false => ParameterLabel::Simple(name.to_string()),
        };
        ParameterInformation { label, documentation: None }
    });
    let information = SignatureInformation {
        label: signature.to_string(),
        documentation: Some(Documentation::String(signature.description.into())),
        parameters: Some(parameters.collect()),
        active_parameter: None,
    };
    let (active_signature, active_parameter) = (Some(0), Some(active as u32));
    Some(SignatureHelp { signatures: vec![information], active_signature, active_parameter })
}

pub(super) fn definition(
    question: &Question<'_>,
    offset: TextSize,
) -> Option<GotoDefinitionResponse> {
    let navigation = ide::definition(&question.document, offset)?;
    let targets = navigation.targets.iter().filter_map(|span| question.session.location(span));
    if !question.session.capabilities.definition_links {
        return Some(GotoDefinitionResponse::Array(targets.collect()));
    }
    let links = targets.map(|Location { uri, range }| LocationLink {
        origin_selection_range: Some(question.range(navigation.origin)),
        target_uri: uri,
        target_range: range,
        target_selection_range: range,
    });
    Some(GotoDefinitionResponse::Link(links.collect()))
}

pub(super) fn references(
    question: &Question<'_>,
    offset: TextSize,
    context: ReferenceContext,
) -> Vec<Location> {
    let mentions = ide::references(&question.document, offset).into_iter();
    let wanted = mentions.filter(|it| context.include_declaration || !it.is_declaration);
    wanted.filter_map(|it| question.session.location(&it.span)).collect()
}

pub(super) fn highlights(question: &Question<'_>, offset: TextSize) -> Vec<DocumentHighlight> {
    let mentions = ide::highlights(&question.document, offset).into_iter();
    let highlights = mentions.map(|it| DocumentHighlight {
        range: question.session.range(&it.span),
        kind: Some(if it.is_declaration {
            DocumentHighlightKind::WRITE
        } else {
            DocumentHighlightKind::READ
        }),
    });
    highlights.collect()
}

pub(super) fn links(question: &Question<'_>) -> Vec<DocumentLink> {
    let links = ide::file_links(&question.document).into_iter().map(|(range, path)| {
        let target = lock(&question.session.documents).uri(&path);
        DocumentLink { range: question.range(range), target, tooltip: None, data: None }
    });
    links.collect()
}

pub(super) fn document_symbols(question: &Question<'_>) -> Option<DocumentSymbolResponse> {
    let Question { session, document, .. } = question;
    let symbols = (document.general_features && !document.is_template_file())
        .then(|| ide::document_symbols(&document.file))?;
    Some(match session.capabilities.nested_symbols {
        true => DocumentSymbolResponse::Nested(nested(session, symbols)),
        false => DocumentSymbolResponse::Flat(flat(session, symbols, None)),
    })
}

pub(super) fn workspace_symbols(session: &Session, query: &str) -> Option<Vec<SymbolInformation>> {
    if !session.has_general_features() {
        return None;
    }
    let symbols = session.live.modules().flat_map(|module| {
        let folder = module.folder.file_name().map(|name| name.to_string_lossy());
        flat(session, ide::module_symbols(&module, query), folder.as_deref())
    });
    Some(symbols.take(MAX_WORKSPACE_SYMBOLS).collect())
}

#[expect(deprecated, reason = "the field `deprecated` must be given")]
fn nested(session: &Session, symbols: Vec<Symbol>) -> Vec<DocumentSymbol> {
    let convert = |symbol: Symbol| DocumentSymbol {
        name: symbol.name,
        detail: None,
        kind: symbol_kind(symbol.kind),
        tags: None,
        deprecated: None,
        range: session.range(&symbol.span),
        selection_range: session.range(&symbol.span.with_range(symbol.name_range)),
        children: Some(nested(session, symbol.children)),
    };
    symbols.into_iter().map(convert).collect()
}

#[expect(deprecated, reason = "the field `deprecated` must be given")]
fn flat(
    session: &Session,
    symbols: Vec<Symbol>,
    container: Option<&str>,
) -> Vec<SymbolInformation> {
    let mut all = Vec::new();
    for symbol in symbols {
        let children = flat(session, symbol.children, Some(&symbol.name));
        all.extend(session.location(&symbol.span).map(|location| SymbolInformation {
            name: symbol.name,
            kind: symbol_kind(symbol.kind),
            tags: None,
            deprecated: None,
            location,
            container_name: container.map(str::to_owned),
        }));
        all.extend(children);
    }
    all
}

/// Uses only kinds from the protocol's first version, which every client knows.
fn symbol_kind(kind: ide::SymbolKind) -> SymbolKind {
    match kind {
        ide::SymbolKind::Resource => SymbolKind::CLASS,
        ide::SymbolKind::Module => SymbolKind::MODULE,
        ide::SymbolKind::Variable => SymbolKind::VARIABLE,
        ide::SymbolKind::Local => SymbolKind::CONSTANT,
        ide::SymbolKind::Output => SymbolKind::PROPERTY,
        ide::SymbolKind::Block => SymbolKind::NAMESPACE,
    }
}
