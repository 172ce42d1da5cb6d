//! What the client can take, and what the server offers.

use serde_json::{Value as Json, json};
use tower_lsp::{jsonrpc::Request, lsp_types::*};

use super::{commands, editing::FIX_ALL};
use crate::text::ColumnUnit;

/// The client's capabilities. Whatever it did not announce is false.
pub(super) struct Capabilities {
    pub(super) unit: ColumnUnit,
    pub(super) related_information: bool,
    pub(super) diagnostic_tags: Vec<DiagnosticTag>,
    pub(super) markdown_hover: bool,
    pub(super) label_offsets: bool,
    pub(super) deprecated_completion_tag: bool,
    /// Whether the client takes kinds beyond those of the protocol's first version.
    pub(super) any_completion_kind: bool,
    pub(super) snippets: bool,
    pub(super) definition_links: bool,
    pub(super) nested_symbols: bool,
    pub(super) action_literals: bool,
    pub(super) preferred_actions: bool,
    pub(super) disabled_actions: bool,
    pub(super) prepare_rename: bool,
    pub(super) dynamic_formatting: bool,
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
    if params["rootUri"].is_null() {
        params["rootUri"] =
            json!(all["rootPath"].as_str().and_then(|it| Url::from_file_path(it).ok()));
    }
    Request::build("initialize").id(id.clone()).params(params).finish()
}

impl Capabilities {
    /// `client` has been through [`readable`].
    pub(super) fn new(client: &ClientCapabilities) -> Capabilities {
        let client = client.experimental.as_ref().unwrap_or(&Json::Null);
        let has = |path| client.pointer(path).is_some_and(|it| it != false && !it.is_null());
        let lists = |path, item: Json| {
            let items = client.pointer(path).and_then(Json::as_array);
            items.is_some_and(|it| it.contains(&item))
        };
        let takes_utf8 = lists("/general/positionEncodings", json!("utf-8"));
        let takes_tag =
            |tag: &_| lists("/textDocument/publishDiagnostics/tagSupport/valueSet", json!(tag));
        let tags = [DiagnosticTag::UNNECESSARY, DiagnosticTag::DEPRECATED];
        Capabilities {
            unit: if takes_utf8 { ColumnUnit::Utf8 } else { ColumnUnit::Utf16 },
            related_information: has("/textDocument/publishDiagnostics/relatedInformation"),
            diagnostic_tags: tags.into_iter().filter(takes_tag).collect(),
            markdown_hover: lists("/textDocument/hover/contentFormat", json!("markdown")),
            label_offsets: has(
                "/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport",
            ),
            deprecated_completion_tag: lists(
                "/textDocument/completion/completionItem/tagSupport/valueSet",
                json!(CompletionItemTag::DEPRECATED),
            ),
            any_completion_kind: has("/textDocument/completion/completionItemKind/valueSet"),
            snippets: has("/textDocument/completion/completionItem/snippetSupport"),
            definition_links: has("/textDocument/definition/linkSupport"),
            nested_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            action_literals: has("/textDocument/codeAction/codeActionLiteralSupport"),
            disabled_actions: has("/textDocument/codeAction/disabledSupport"),
            preferred_actions: has("/textDocument/codeAction/isPreferredSupport"),
            prepare_rename: has("/textDocument/rename/prepareSupport"),
            dynamic_formatting: has("/textDocument/formatting/dynamicRegistration"),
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
        let actions = json!({ "codeActionKinds": [CodeActionKind::QUICKFIX, CodeActionKind::REFACTOR, FIX_ALL] });
        let if_able = |is_able, options| if is_able { options } else { json!(true) };
        let offered = json!({
            "positionEncoding": if self.unit == ColumnUnit::Utf8 { "utf-8" } else { "utf-16" },
            "textDocumentSync":
                { "openClose": true, "change": TextDocumentSyncKind::INCREMENTAL, "save": true },
            "hoverProvider": true,
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
            "completionProvider": { "triggerCharacters": ["\"", ".", "/"] },
            "definitionProvider": true,
            "referencesProvider": true,
            "documentHighlightProvider": true,
            "documentLinkProvider": {},
            "documentSymbolProvider": true,
            "workspaceSymbolProvider": true,
            "codeActionProvider": if_able(self.action_literals, actions),
            "renameProvider": if_able(self.prepare_rename, json!({ "prepareProvider": true })),
            "documentFormattingProvider": (!self.dynamic_formatting).then_some(true),
            "foldingRangeProvider": true,
            "selectionRangeProvider": true,
            "inlayHintProvider": true,
            "codeLensProvider": {},
            "callHierarchyProvider": true,
            "executeCommandProvider": { "commands": commands::ALL, "workDoneProgress": true },
            "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
        });
        serde_json::from_value(offered).expect("these are the protocol's names")
    }
}
