//! The table of the protocol's methods. An edit is applied before its handler's first `await`.

use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use serde_json::Value as Json;
use tower_lsp::{Client, ClientSocket, LanguageServer, LspService, jsonrpc::Result, lsp_types::*};

use super::{
    documents::OpenDocument,
    editing, layout, navigation, overview,
    session::{Session, internal_error, refusal},
    status,
};
use crate::{
    ide::RenderedScript,
    workspace::{
        Extent::{All, Quick},
        lock,
    },
};

pub(super) struct Handlers {
    client: Client,
    session: OnceLock<Arc<Session>>,
    /// This stays locked until the editor has answered, so that it gets the changes in order.
    offers_formatting: tokio::sync::Mutex<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DocumentParams {
    text_document: TextDocumentIdentifier,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RenderParams {
    text_document: TextDocumentIdentifier,
    address: String,
}

/// The handler of this method gives its result as JSON text, in a string. tower-lsp would make a
/// tree of values of any other result, which for a large order takes ten times the memory.
pub(super) const METHOD_WITH_TEXT_RESULT: &str = "coder-ls/order";

pub(super) fn service() -> (LspService<Handlers>, ClientSocket) {
    LspService::build(|client| Handlers {
        client,
        session: OnceLock::new(),
        offers_formatting: false.into(),
    })
    .custom_method("coder-ls/status", Handlers::status)
    .custom_method(METHOD_WITH_TEXT_RESULT, Handlers::order)
    .custom_method("coder-ls/form", Handlers::form)
    .custom_method("coder-ls/render", Handlers::render)
    .custom_method("coder-ls/waitUntilIdle", Handlers::wait_until_idle)
    .custom_method("window/workDoneProgress/cancel", Handlers::cancel_progress)
    .finish()
}

impl Handlers {
    pub(super) async fn stop_engines(&self) {
        if let Some(session) = self.session.get() {
            session.runs.stop_all().await;
        }
    }

    fn session(&self) -> &Arc<Session> {
        self.session.get().expect("tower-lsp lets nothing through before `initialize`")
    }

    fn set_buffer(&self, document: Option<&OpenDocument>) {
        if let Some(document) = document {
            self.session().live.set_buffer(document.source(), document.version);
        }
    }

    fn paths_changed<'a>(&self, uris: impl Iterator<Item = &'a Url>) {
        let session = self.session();
        session.live.paths_changed(uris.filter_map(|uri| lock(&session.documents).path(uri)));
    }

    async fn configure(&self, settings: Json) {
        self.session().configuration_changed(settings).await;
        self.session().offer_formatting(&mut *self.offers_formatting.lock().await).await;
    }

    async fn status(&self, params: DocumentParams) -> Result<Option<Json>> {
        let uri = params.text_document.uri;
        self.session().ask_root(&uri, |session, it| status::status(session, &it.root)).await
    }

    async fn order(&self, params: DocumentParams) -> Result<Option<String>> {
        let uri = params.text_document.uri;
        let text = self
            .session()
            .ask_root(&uri, |session, it| serde_json::to_string(&status::order(session, it)));
        text.await?.transpose().map_err(|_| internal_error())
    }

    async fn form(&self, params: DocumentParams) -> Result<Option<Json>> {
        let uri = params.text_document.uri;
        self.session().ask_root(&uri, |session, it| status::form(session, &it.root)).await
    }

    async fn render(&self, params: RenderParams) -> Result<RenderedScript> {
        self.session().render(params.text_document.uri, params.address).await
    }

    async fn wait_until_idle(&self) -> Result<Json> {
        self.session().wait_until_idle().await.map(|()| Json::Null)
    }

    async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        self.session().runs.cancel(&params.token);
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Handlers {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let session = Session::start(self.client.clone(), params)
            .map_err(|error| refusal(format!("cannot start a thread: {error}")))?;
        let version = Some(env!("CARGO_PKG_VERSION").into());
        Ok(InitializeResult {
            capabilities: self.session.get_or_init(|| session).capabilities.of_server(),
            server_info: Some(ServerInfo { name: "coder-ls".into(), version }),
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        self.configure(Json::Null).await;
    }

    async fn shutdown(&self) -> Result<()> {
        self.stop_engines().await;
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let TextDocumentItem { uri, text, version, .. } = params.text_document;
        self.set_buffer(lock(&self.session().documents).open(uri, text, version));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        let VersionedTextDocumentIdentifier { uri, version } = params.text_document;
        let (changes, unit) = (params.content_changes, self.session().capabilities.unit);
        self.set_buffer(lock(&self.session().documents).edit(uri, changes, version, unit));
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.set_buffer(lock(&self.session().documents).get(&params.text_document.uri));
        self.paths_changed([&params.text_document.uri].into_iter());
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        let mut documents = lock(&self.session().documents);
        let Some(path) = documents.close(&params.text_document.uri) else { return };
        match documents.at(&path) {
            None => self.session().live.close_buffer(&path),
            twin => self.set_buffer(twin),
        }
    }

    async fn did_change_watched_files(&self, params: DidChangeWatchedFilesParams) {
        self.paths_changed(params.changes.iter().map(|change| &change.uri));
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        self.configure(params.settings).await;
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        let documents = &self.session().documents;
        params.event.removed.iter().for_each(|it| lock(documents).remove_folder(&it.uri));
        params.event.added.iter().for_each(|it| lock(documents).add_folder(&it.uri));
        self.session().reconfigure().await;
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Json>> {
        self.session().execute(params).await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let place = params.text_document_position_params;
        self.session().ask_at(place, Quick, |it, at| Ok(navigation::hover(it, at))).await
    }

    async fn signature_help(&self, params: SignatureHelpParams) -> Result<Option<SignatureHelp>> {
        let place = params.text_document_position_params;
        self.session().ask_while_typing(place, navigation::signature).await
    }

    async fn goto_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        let place = params.text_document_position_params;
        self.session().ask_at(place, Quick, |it, at| Ok(navigation::definition(it, at))).await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        let ReferenceParams { text_document_position: place, context, .. } = params;
        self.session()
            .ask_at(place, All, move |it, at| Ok(Some(navigation::references(it, at, context))))
            .await
    }

    async fn document_highlight(
        &self,
        params: DocumentHighlightParams,
    ) -> Result<Option<Vec<DocumentHighlight>>> {
        let place = params.text_document_position_params;
        self.session().ask_at(place, Quick, |it, at| Ok(Some(navigation::highlights(it, at)))).await
    }

    async fn document_link(&self, params: DocumentLinkParams) -> Result<Option<Vec<DocumentLink>>> {
        self.session()
            .ask(&params.text_document.uri, Quick, |it| Ok(Some(navigation::links(it))))
            .await
    }

    async fn document_symbol(
        &self,
        params: DocumentSymbolParams,
    ) -> Result<Option<DocumentSymbolResponse>> {
        let uri = params.text_document.uri;
        self.session().ask(&uri, Quick, |it| Ok(navigation::document_symbols(it))).await
    }

    async fn symbol(
        &self,
        params: WorkspaceSymbolParams,
    ) -> Result<Option<Vec<SymbolInformation>>> {
        self.session().compute(move |it| Ok(navigation::workspace_symbols(it, &params.query))).await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let place = params.text_document_position;
        self.session().ask_while_typing(place, editing::completions).await
    }

    async fn code_action(
        &self,
        mut params: CodeActionParams,
    ) -> Result<Option<CodeActionResponse>> {
        // The empty kind includes every other kind.
        params.context.only.take_if(|kinds| kinds.contains(&CodeActionKind::EMPTY));
        let uri = params.text_document.uri.clone();
        self.session().ask(&uri, Quick, |it| Ok(Some(editing::actions(it, params)))).await
    }

    async fn prepare_rename(
        &self,
        place: TextDocumentPositionParams,
    ) -> Result<Option<PrepareRenameResponse>> {
        self.session().ask_at(place, Quick, editing::prepare_rename).await
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        let RenameParams { text_document_position: place, new_name: name, .. } = params;
        self.session()
            .ask_at(place, All, move |it, at| editing::rename(it, at, &name).map(Some))
            .await
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.session().ask_text(&params.text_document.uri, layout::format).await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        let uri = params.text_document.uri;
        self.session().ask_text(&uri, |_, file| Some(layout::folds(file))).await
    }

    async fn selection_range(
        &self,
        params: SelectionRangeParams,
    ) -> Result<Option<Vec<SelectionRange>>> {
        let (uri, positions) = (params.text_document.uri, params.positions.into_iter());
        self.session()
            .ask_text(&uri, |it, file| {
                positions.map(|at| layout::selection(it, file, at)).collect()
            })
            .await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        let (uri, range) = (params.text_document.uri, params.range);
        self.session().ask(&uri, Quick, move |it| Ok(Some(overview::inlay_hints(it, range)))).await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        let uri = params.text_document.uri;
        self.session()
            .ask(&uri.clone(), Quick, move |it| Ok(Some(overview::code_lenses(it, &uri))))
            .await
    }

    async fn prepare_call_hierarchy(
        &self,
        params: CallHierarchyPrepareParams,
    ) -> Result<Option<Vec<CallHierarchyItem>>> {
        let place = params.text_document_position_params;
        self.session().ask_at(place, Quick, |it, at| Ok(overview::hierarchy_items(it, at))).await
    }

    async fn incoming_calls(
        &self,
        params: CallHierarchyIncomingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyIncomingCall>>> {
        overview::awaited_by(self.session(), params.item).await
    }

    async fn outgoing_calls(
        &self,
        params: CallHierarchyOutgoingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyOutgoingCall>>> {
        overview::waits_for(self.session(), params.item).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::server::session::internal_error;

    #[tokio::test]
    async fn a_panic_fails_only_its_request() {
        let (service, _socket) = service();
        service.inner().initialize(InitializeParams::default()).await.unwrap();
        let session = service.inner().session();
        let failed = session.compute(|session| -> Result<()> {
            let _held = lock(&session.documents);
            panic!("a bug")
        });
        assert_eq!(failed.await, Err(internal_error()));
        let next = session.compute(|session| Ok(lock(&session.documents).folders()));
        assert_eq!(next.await, Ok(Vec::new()));
    }
}
