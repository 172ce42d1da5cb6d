//! Requests that lead to edits: completion, code actions and rename.

use serde_json::json;
use tower_lsp::{jsonrpc::Result, lsp_types::*};

use super::{
    commands,
    session::{Question, refusal},
};
use crate::{
    diagnostics::{self, Code, Fix},
    ide::{self, Completion, CompletionKind},
    text::TextSize,
    workspace::is_downloaded,
};

pub(super) fn completions(question: &Question<'_>, offset: TextSize) -> Option<CompletionResponse> {
    if is_downloaded(question.document.file.path()) {
        return None;
    }
    let completions = ide::completions(&question.document, offset).into_iter().enumerate();
    let items = completions.map(|(rank, completion)| completion_item(question, rank, completion));
    Some(CompletionResponse::Array(items.collect()))
}

fn completion_item(question: &Question<'_>, rank: usize, completion: Completion) -> CompletionItem {
    let Completion { label, kind, detail, range, text, snippet } = completion;
    let filter_text = Some(if snippet.is_some() { label.clone() } else { text.clone() });
    let snippet = snippet.filter(|_| question.session.capabilities.snippets);
    CompletionItem {
        label,
        kind: Some(match kind {
            CompletionKind::Script => CompletionItemKind::FUNCTION,
            CompletionKind::Module => CompletionItemKind::MODULE,
            CompletionKind::Resource => CompletionItemKind::CLASS,
            CompletionKind::Variable => CompletionItemKind::VARIABLE,
            CompletionKind::Argument => CompletionItemKind::PROPERTY,
            CompletionKind::Value => CompletionItemKind::VALUE,
            CompletionKind::Keyword => CompletionItemKind::KEYWORD,
            CompletionKind::Snippet => CompletionItemKind::SNIPPET,
        }),
        detail,
        sort_text: Some(format!("{rank:06}")),
        filter_text,
        insert_text_format: snippet.is_some().then_some(InsertTextFormat::SNIPPET),
        text_edit: Some(TextEdit::new(question.range(range), snippet.unwrap_or(text)).into()),
        ..Default::default()
    }
}

pub(super) fn actions(question: &Question<'_>, params: CodeActionParams) -> CodeActionResponse {
    let Question { session, analysis, document } = question;
    let (path, selection) = (document.file.path(), question.text_range(params.range));
    let is_wanted = |kind: CodeActionKind| {
        !is_downloaded(path) && params.context.only.as_ref().is_none_or(|it| it.contains(&kind))
    };
    let mut actions = Vec::new();
    if is_wanted(CodeActionKind::QUICKFIX) {
        let found = session.live.diagnostics_of(path).unwrap_or_else(|| analysis.diagnostics());
        let is_selected = |it: &&diagnostics::Diagnostic| {
            it.span.path() == path && it.span.range.intersect(selection).is_some()
        };
        for diagnostic in found.iter().filter(is_selected) {
            for action in quick_fixes(question, diagnostic, &params.text_document.uri) {
                add_once(&mut actions, action);
            }
        }
    }
    if is_wanted(CodeActionKind::REFACTOR) {
        let refactorings = ide::actions(document, selection).into_iter();
        actions
            .extend(refactorings.filter_map(|it| action(question, &it, CodeActionKind::REFACTOR)));
    }
    actions.into_iter().filter_map(|action| as_client_takes_it(question, action)).collect()
}

fn quick_fixes(
    question: &Question<'_>,
    diagnostic: &diagnostics::Diagnostic,
    uri: &Url,
) -> Vec<CodeAction> {
    let download = (diagnostic.code == Code::ModuleNotInstalled).then(|| {
        let title = "Download modules".to_owned();
        let command = Command::new(title.clone(), commands::GET.into(), Some(vec![json!(uri)]));
        let kind = Some(CodeActionKind::QUICKFIX);
        CodeAction { title, kind, command: Some(command), ..Default::default() }
    });
    let fixes =
        diagnostic.fixes.iter().filter_map(|it| action(question, it, CodeActionKind::QUICKFIX));
    let for_diagnostic = |action| CodeAction {
        diagnostics: Some(vec![question.session.diagnostic(diagnostic)]),
        ..action
    };
    fixes.chain(download).map(for_diagnostic).collect()
}

/// One fix may mend several diagnostics.
fn add_once(actions: &mut Vec<CodeAction>, new: CodeAction) {
    match actions.iter_mut().find(|it| it.title == new.title && it.edit == new.edit) {
        Some(same) => {
            same.diagnostics.get_or_insert_default().extend(new.diagnostics.into_iter().flatten())
        }
        None => actions.push(new),
    }
}

fn action(question: &Question<'_>, fix: &Fix, kind: CodeActionKind) -> Option<CodeAction> {
    let is_preferred = fix.is_certain && question.session.capabilities.preferred_actions;
    Some(CodeAction {
        title: fix.title.clone(),
        kind: Some(kind),
        edit: Some(question.session.workspace_edit(&fix.edits).ok()?),
        is_preferred: is_preferred.then_some(true),
        ..Default::default()
    })
}

/// A client that knows only commands gets one that sends the edit back to it.
fn as_client_takes_it(question: &Question<'_>, action: CodeAction) -> Option<CodeActionOrCommand> {
    let capabilities = &question.session.capabilities;
    if capabilities.action_literals {
        return Some(action.into());
    }
    let edit = action.edit.filter(|_| capabilities.apply_edit).map(|edit| {
        Command::new(action.title, commands::APPLY_EDIT.into(), Some(vec![json!(edit)]))
    });
    edit.or(action.command).map(Into::into)
}

pub(super) fn prepare_rename(
    question: &Question<'_>,
    offset: TextSize,
) -> Result<PrepareRenameResponse> {
    let range = ide::prepare_rename(&question.document, offset).map_err(refusal)?;
    Ok(PrepareRenameResponse::Range(question.range(range)))
}

pub(super) fn rename(
    question: &Question<'_>,
    offset: TextSize,
    name: &str,
) -> Result<WorkspaceEdit> {
    let edits = ide::rename(&question.document, offset, name).map_err(refusal)?;
    question.session.workspace_edit(&edits)
}
