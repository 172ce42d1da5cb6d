//! Inlay hints, code lenses and the call hierarchy. Each has a setting that switches it off.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tower_lsp::{jsonrpc::Result, lsp_types::*};

use super::{
    commands,
    session::{Question, Session},
};
use crate::{
    coder::Root,
    ide::{self, HierarchyItem},
    text::{Span, TextSize},
    workspace::lock,
};

pub(super) fn inlay_hints(question: &Question<'_>, range: Range) -> Vec<InlayHint> {
    if question.analysis.settings.inlay_hints == Some(false) {
        return Vec::new();
    }
    let hints = ide::inlay_hints(&question.document, question.text_range(range)).into_iter();
    let hints = hints.map(|(offset, label)| InlayHint {
        position: question.session.position(&question.document.file.source, offset),
        label: label.into(),
        kind: None,
        text_edits: None,
        tooltip: None,
        padding_left: Some(true),
        padding_right: None,
        data: None,
    });
    hints.collect()
}

pub(super) fn code_lenses(question: &Question<'_>, uri: &Url) -> Vec<CodeLens> {
    if question.analysis.settings.code_lens == Some(false) {
        return Vec::new();
    }
    let lenses = ide::code_lenses(&question.document).into_iter().map(|(range, title)| CodeLens {
        range: question.range(range),
        command: Some(Command::new(title, commands::SHOW_ORDER.into(), Some(vec![json!(uri)]))),
        data: None,
    });
    // A test or a stack shares its folder with a module, so only a file names it.
    let module = question.document.root().module();
    let own_file = module.files.first().filter(|_| module.kind.is_companion());
    let root =
        lock(&question.session.documents).uri(own_file.map_or(&module.folder, |it| it.path()));
    let scripts = ide::script_lenses(&question.document).into_iter().map(|(range, addresses)| {
        let title = if addresses.len() == 1 { "Show script" } else { "Show scripts" };
        let arguments = [json!(root)].into_iter().chain(addresses.into_iter().map(Into::into));
        let command =
            Command::new(title.into(), commands::SHOW_SCRIPT.into(), Some(arguments.collect()));
        CodeLens { range: question.range(range), command: Some(command), data: None }
    });
    lenses.chain(scripts).collect()
}

/// The data that a call hierarchy item carries, since its file may belong to several roots.
#[derive(Serialize, Deserialize)]
struct ItemData {
    root: Url,
    address: String,
}

pub(super) fn hierarchy_items(
    question: &Question<'_>,
    offset: TextSize,
) -> Option<Vec<CallHierarchyItem>> {
    let Question { session, analysis, document } = question;
    if analysis.settings.call_hierarchy == Some(false) {
        return None;
    }
    let items = ide::hierarchy_items(document, offset).into_iter();
    let items: Vec<_> =
        items.filter_map(|it| hierarchy_item(session, document.root(), it)).collect();
    (!items.is_empty()).then_some(items)
}

pub(super) async fn waits_for(
    session: &Arc<Session>,
    item: CallHierarchyItem,
) -> Result<Option<Vec<CallHierarchyOutgoingCall>>> {
    let from = item.clone();
    let call =
        move |to, rule| CallHierarchyOutgoingCall { from_ranges: vec![seen_from(&from, rule)], to };
    neighbours(session, item, ide::waits_for, call).await
}

pub(super) async fn awaited_by(
    session: &Arc<Session>,
    item: CallHierarchyItem,
) -> Result<Option<Vec<CallHierarchyIncomingCall>>> {
    let call =
        |from, rule| CallHierarchyIncomingCall { from_ranges: vec![seen_from(&from, rule)], from };
    neighbours(session, item, ide::awaited_by, call).await
}

async fn neighbours<Call: Send + 'static>(
    session: &Arc<Session>,
    item: CallHierarchyItem,
    find: fn(&Root, &str) -> Vec<(HierarchyItem, Span)>,
    call: impl Fn(CallHierarchyItem, Option<Location>) -> Call + Send + 'static,
) -> Result<Option<Vec<Call>>> {
    let Ok(ItemData { root, address }) = serde_json::from_value(item.data.unwrap_or_default())
    else {
        return Ok(None);
    };
    let calls = session.ask_root(&root, move |session, analysis| {
        let calls = find(&analysis.root, &address).into_iter().filter_map(|(item, rule)| {
            Some(call(hierarchy_item(session, &analysis.root, item)?, session.location(&rule)))
        });
        calls.collect()
    });
    calls.await
}

/// The protocol wants a call's range in the caller's file, and the rule may be in another.
fn seen_from(caller: &CallHierarchyItem, rule: Option<Location>) -> Range {
    rule.filter(|rule| rule.uri == caller.uri).map_or(caller.selection_range, |rule| rule.range)
}

fn hierarchy_item(
    session: &Session,
    root: &Root,
    item: HierarchyItem,
) -> Option<CallHierarchyItem> {
    let Location { uri, range } = session.location(&item.span)?;
    let root = lock(&session.documents).uri(root.folder())?;
    Some(CallHierarchyItem {
        name: item.address.clone(),
        kind: SymbolKind::FUNCTION,
        tags: None,
        detail: Some(item.detail),
        uri,
        range,
        selection_range: range,
        data: Some(json!(ItemData { root, address: item.address })),
    })
}
