//! What the client can take, and what the server offers.

use serde_json::{Value as Json, json};
use tower_lsp::{jsonrpc::Request, lsp_types::*};

use super::commands;
use crate::text::ColumnUnit;

/// Whatever the client did not announce is false.
pub(super) struct Capabilities {
    pub(super) unit: ColumnUnit,
    pub(super) related_information: bool,
    pub(super) markdown_hover: bool,
    pub(super) snippets: bool,
    pub(super) definition_links: bool,
    pub(super) nested_symbols: bool,
    pub(super) action_literals: bool,
    pub(super) preferred_actions: bool,
    pub(super) disabled_actions: bool,
    pub(super) prepare_rename: bool,
    pub(super) apply_edit: bool,
    pub(super) versioned_edits: bool,
    pub(super) configuration: bool,
    pub(super) progress: bool,
    pub(super) inlay_hint_refresh: bool,
    pub(super) code_lens_refresh: bool,
    pub(super) did_analyse: bool,
}

/// tower-lsp refuses an `initialize` with any value that is newer than its types. So it gets only
/// the fields that are used, and the capabilities in the one field that may hold anything.
pub(super) fn readable(request: Request) -> Request {
    let ("initialize", Some(id), Some(all)) = (request.method(), request.id(), request.params())
    else {
        return request;
    };
    let mut params = json!({ "capabilities": { "experimental": all["capabilities"] } });
    for name in ["rootUri", "workspaceFolders", "initializationOptions"] {
        params[name] = all[name].clone();
    }
    Request::build("initialize").id(id.clone()).params(params).finish()
}

impl Capabilities {
    /// `client` has been through [`readable`].
    pub(super) fn new(client: &ClientCapabilities) -> Capabilities {
        let client = client.experimental.as_ref().unwrap_or(&Json::Null);
        let has = |path| client.pointer(path).is_some_and(|it| it != false && !it.is_null());
        let lists = |path, item: &str| {
            client
                .pointer(path)
                .and_then(Json::as_array)
                .is_some_and(|it| it.contains(&json!(item)))
        };
        let takes_utf8 = lists("/general/positionEncodings", "utf-8");
        Capabilities {
            unit: if takes_utf8 { ColumnUnit::Utf8 } else { ColumnUnit::Utf16 },
            related_information: has("/textDocument/publishDiagnostics/relatedInformation"),
            markdown_hover: lists("/textDocument/hover/contentFormat", "markdown"),
            snippets: has("/textDocument/completion/completionItem/snippetSupport"),
            definition_links: has("/textDocument/definition/linkSupport"),
            nested_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            action_literals: has("/textDocument/codeAction/codeActionLiteralSupport"),
            disabled_actions: has("/textDocument/codeAction/disabledSupport"),
            preferred_actions: has("/textDocument/codeAction/isPreferredSupport"),
            prepare_rename: has("/textDocument/rename/prepareSupport"),
            apply_edit: has("/workspace/applyEdit"),
            versioned_edits: has("/workspace/workspaceEdit/documentChanges"),
            configuration: has("/workspace/configuration"),
            progress: has("/window/workDoneProgress"),
            inlay_hint_refresh: has("/workspace/inlayHint/refreshSupport"),
            code_lens_refresh: has("/workspace/codeLens/refreshSupport"),
            did_analyse: has("/experimental/coderLsDidAnalyse"),
        }
    }

    pub(super) fn of_server(&self) -> ServerCapabilities {
        let strings = |all: &[&str]| all.iter().map(ToString::to_string).collect();
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(TextDocumentSyncSaveOptions::Supported(true)),
            ..Default::default()
        };
        let actions = CodeActionOptions {
            code_action_kinds: Some(vec![CodeActionKind::QUICKFIX, CodeActionKind::REFACTOR]),
            ..Default::default()
        };
        let rename = RenameOptions {
            prepare_provider: Some(true),
            work_done_progress_options: Default::default(),
        };
        ServerCapabilities {
            position_encoding: Some(match self.unit {
                ColumnUnit::Utf8 => PositionEncodingKind::UTF8,
                _ => PositionEncodingKind::UTF16,
            }),
            text_document_sync: Some(sync.into()),
            hover_provider: Some(true.into()),
            completion_provider: Some(CompletionOptions {
                trigger_characters: Some(strings(&["\"", ".", "["])),
                ..Default::default()
            }),
            definition_provider: Some(OneOf::Left(true)),
            references_provider: Some(OneOf::Left(true)),
            document_highlight_provider: Some(OneOf::Left(true)),
            document_symbol_provider: Some(OneOf::Left(true)),
            workspace_symbol_provider: Some(OneOf::Left(true)),
            code_action_provider: Some(if self.action_literals {
                actions.into()
            } else {
                true.into()
            }),
            rename_provider: Some(if self.prepare_rename {
                OneOf::Right(rename)
            } else {
                OneOf::Left(true)
            }),
            inlay_hint_provider: Some(OneOf::Left(true)),
            code_lens_provider: Some(CodeLensOptions { resolve_provider: None }),
            call_hierarchy_provider: Some(true.into()),
            execute_command_provider: Some(ExecuteCommandOptions {
                commands: strings(&commands::ALL),
                work_done_progress_options: WorkDoneProgressOptions {
                    work_done_progress: Some(true),
                },
            }),
            workspace: Some(WorkspaceServerCapabilities {
                workspace_folders: Some(WorkspaceFoldersServerCapabilities {
                    supported: Some(true),
                    change_notifications: Some(OneOf::Left(true)),
                }),
                file_operations: None,
            }),
            ..Default::default()
        }
    }
}
