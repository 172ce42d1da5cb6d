//! Requests that lead to edits: completion, code actions and rename.

use std::{fs, sync::Arc};

use itertools::Itertools;
use serde_json::json;
use similar::{Algorithm, DiffTag};
use tower_lsp::{jsonrpc::Result, lsp_types::*};

use super::{
    commands,
    session::{Question, refusal},
};
use crate::{
    diagnostics::{self, Code},
    ide::{self, Action, Completion, CompletionKind, Document},
    text::{Edit, Source, TextSize},
    workspace::{Extent, is_downloaded},
};

pub(super) const FIX_ALL: CodeActionKind = CodeActionKind::new("source.fixAll.coder-ls");

pub(super) fn completions(question: &Question<'_>, offset: TextSize) -> Option<CompletionResponse> {
    if is_downloaded(question.document.file.path()) {
        return None;
    }
    let completions = ide::completions(&question.document, offset);
    let is_incomplete = completions.iter().any(|it| it.is_guess);
    let ranked = completions.into_iter().enumerate();
    let items = ranked.map(|(rank, it)| completion_item(question, rank, it)).collect();
    Some(match is_incomplete {
        true => CompletionList { is_incomplete, items }.into(),
        false => CompletionResponse::Array(items),
    })
}

fn completion_item(question: &Question<'_>, rank: usize, completion: Completion) -> CompletionItem {
    let Completion {
        label,
        kind,
        detail,
        range,
        text,
        snippet,
        other_edits,
        keyword,
        is_deprecated,
        ..
    } = completion;
    let other_edits =
        other_edits.into_iter().map(|it| TextEdit::new(question.range(it.span.range), it.text));
    let filter_text =
        keyword.or_else(|| Some(if snippet.is_some() { &label } else { &text }.clone()));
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
            // The editors' clients show the kind `FUNCTION` as a script.
            CompletionKind::Function => CompletionItemKind::METHOD,
            CompletionKind::Keyword => CompletionItemKind::KEYWORD,
            CompletionKind::Folder if question.session.capabilities.any_completion_kind => {
                CompletionItemKind::FOLDER
            }
            CompletionKind::File | CompletionKind::Folder => CompletionItemKind::FILE,
            CompletionKind::Snippet => CompletionItemKind::SNIPPET,
        }),
        detail,
        tags: (is_deprecated && question.session.capabilities.deprecated_completion_tag)
            .then(|| vec![CompletionItemTag::DEPRECATED]),
        sort_text: Some(format!("{rank:06}")),
        filter_text,
        insert_text_format: snippet.is_some().then_some(InsertTextFormat::SNIPPET),
        text_edit: Some(TextEdit::new(question.range(range), snippet.unwrap_or(text)).into()),
        additional_text_edits: Some(other_edits.collect_vec()).filter(|it| !it.is_empty()),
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
        let offer = |document: &Document<'_>| ide::actions(document, selection);
        let refactorings = for_all_readers(question, offer, edits_of).into_iter();
        actions.extend(refactorings.map(|it| action(question, it, CodeActionKind::REFACTOR)));
    }
    // This one takes several analyses, so it is left out unless its kind or one above is named.
    let is_above = |kind: &CodeActionKind| {
        let rest = FIX_ALL.as_str().strip_prefix(kind.as_str()).map(|it| it.chars().next());
        matches!(rest, Some(None | Some('.')))
    };
    if params.context.only.iter().flatten().any(is_above) {
        actions.extend(fix_all(question));
    }
    actions.into_iter().filter_map(|action| as_client_takes_it(question, action)).collect()
}

fn fix_all(question: &Question<'_>) -> Option<CodeAction> {
    let source = &question.document.file.source;
    let mut fixed = question.session.live.fix_file(source);
    for (note, why) in &fixed.withheld {
        let place = ide::place(&question.document, &note.span);
        tracing::warn!("not fixed {place}: {}: {why}", note.title);
    }
    let edits = line_edits(source, &String::from_utf8(fixed.files.pop()?.new).ok()?);
    let title = "Fix all that has one right answer".to_owned();
    Some(action(question, Action { title, edits, refusal: None }, FIX_ALL))
}

/// Returns edits that touch only the lines which differ, so that cursors stay.
fn line_edits(source: &Arc<Source>, new: &str) -> Vec<Edit> {
    let [old, new] = [source.text(), new].map(|it| it.split_inclusive('\n').collect_vec());
    let offset = |line: usize| old[..line].iter().map(|it| it.len()).sum::<usize>();
    let steps = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    let changes = steps.iter().filter(|it| it.tag() != DiffTag::Equal).map(|step| Edit {
        span: source.byte_span(offset(step.old_range().start)..offset(step.old_range().end)),
        text: new[step.new_range()].concat(),
    });
    changes.collect()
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
    let fixes = diagnostic.fixes.iter().map(|fix| {
        let is_preferred = fix.is_certain && question.session.capabilities.preferred_actions;
        let fix = Action { title: fix.title.clone(), edits: fix.edits(), refusal: None };
        let is_preferred = is_preferred.then_some(true);
        CodeAction { is_preferred, ..action(question, fix, CodeActionKind::QUICKFIX) }
    });
    let offer =
        |document: &Document<'_>| Vec::from_iter(ide::fix_by_refactoring(document, diagnostic));
    let renames = for_all_readers(question, offer, edits_of).into_iter();
    let fixes = fixes.chain(renames.map(|it| action(question, it, CodeActionKind::QUICKFIX)));
    let for_diagnostic = |action| CodeAction {
        diagnostics: Some(vec![question.session.diagnostic(diagnostic)]),
        ..action
    };
    fixes.chain(download).map(for_diagnostic).collect()
}

/// Several diagnostics may share one fix.
fn add_once(actions: &mut Vec<CodeAction>, new: CodeAction) {
    match actions.iter_mut().find(|it| it.title == new.title && it.edit == new.edit) {
        Some(same) => {
            same.diagnostics.get_or_insert_default().extend(new.diagnostics.into_iter().flatten())
        }
        None => actions.push(new),
    }
}

fn edits_of(action: &Action) -> &[Edit] {
    &action.edits
}

fn action(question: &Question<'_>, action: Action, kind: CodeActionKind) -> CodeAction {
    let edit = match action.refusal {
        Some(reason) => Err(reason),
        None => workspace_edit(question, &action.edits).map_err(|error| error.message.into()),
    };
    CodeAction {
        title: action.title,
        kind: Some(kind),
        disabled: edit.as_ref().err().map(|reason| CodeActionDisabled { reason: reason.clone() }),
        edit: edit.ok(),
        ..Default::default()
    }
}

/// Works the edits out again if the files that they change are part of roots that were not asked.
fn for_all_readers<T>(
    question: &Question<'_>,
    work: impl Fn(&Document<'_>) -> Vec<T>,
    edits: impl Fn(&T) -> &[Edit],
) -> Vec<T> {
    let Document { file, roots, general_features } = &question.document;
    let first = work(&question.document);
    let changed = first.iter().flat_map(edits).map(|it| it.span.path()).unique();
    let names = changed.flat_map(|path| [Some(path.to_owned()), dunce::canonicalize(path).ok()]);
    let readers =
        names.flatten().unique().flat_map(|it| question.session.live.analyses(&it, Extent::All));
    let readers = readers.collect_vec();
    let all = roots.iter().copied().chain(readers.iter().map(|it| &it.root));
    let all = all.unique_by(|root| root.folder()).collect_vec();
    if all.len() == roots.len() {
        return first;
    }
    work(&Document { file: Arc::clone(file), roots: all, general_features: *general_features })
}

/// An editor that reads a file as UTF-8 saves U+FFFD for each byte that is not. One that has the
/// file open in its real encoding does not.
fn workspace_edit(question: &Question<'_>, edits: &[Edit]) -> Result<WorkspaceEdit> {
    let edit = question.session.workspace_edit(edits)?;
    for source in edits.iter().map(|it| &it.span.source).unique_by(|it| it.path()) {
        if (source.is_lossy() || source.text().contains(char::REPLACEMENT_CHARACTER))
            && source.path().is_file()
            && let Ok(bytes) = fs::read(source.path())
            && let Err(error) = str::from_utf8(&bytes)
        {
            let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
            let at =
                ide::place(&question.document, &source.span(source.line_range(line as u32 - 1)));
            return Err(refusal(format!(
                "{at} holds a byte that is not UTF-8, which the editor would lose; open the file \
                 in its own encoding first"
            )));
        }
    }
    Ok(edit)
}

/// A client that knows only commands gets one that sends the edit back to it.
fn as_client_takes_it(question: &Question<'_>, action: CodeAction) -> Option<CodeActionOrCommand> {
    let capabilities = &question.session.capabilities;
    if capabilities.action_literals {
        return (capabilities.disabled_actions || action.disabled.is_none()).then(|| action.into());
    }
    let edit = action.edit.filter(|_| capabilities.apply_edit).map(|edit| {
        Command::new(action.title, commands::APPLY_EDIT.into(), Some(vec![json!(edit)]))
    });
    edit.or(action.command).map(Into::into)
}

pub(super) fn prepare_rename(
    question: &Question<'_>,
    offset: TextSize,
) -> Result<Option<PrepareRenameResponse>> {
    match ide::prepare_rename(&question.document, offset) {
        Ok(range) => Ok(Some(PrepareRenameResponse::Range(question.range(range)))),
        // The name may be a shell variable, which another server can rename.
        Err(_) if question.document.is_template_file() => Ok(None),
        Err(reason) => Err(refusal(reason)),
    }
}

pub(super) fn rename(
    question: &Question<'_>,
    offset: TextSize,
    name: &str,
) -> Result<WorkspaceEdit> {
    let work = |document: &Document<'_>| vec![ide::rename(document, offset, name)];
    let edits = for_all_readers(question, work, |it| it.as_deref().unwrap_or_default()).remove(0);
    workspace_edit(question, &edits.map_err(refusal)?)
}
